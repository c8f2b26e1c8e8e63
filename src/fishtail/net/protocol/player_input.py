"""A player's controls, their datagram, and the one function by which server and client act on them."""

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple

from fishtail.city.person import Person
from fishtail.common.errors import NetError
from fishtail.vehicle.tables import AUTOMATIC_GEAR

MAX_CHANGES = 6  # in one datagram, so that a lost one costs nothing
MAX_INPUT_GEAR = 32
MAX_TARGET = 2**15 - 1
MAX_LAG = 255  # ticks
MAX_THROW_DISTANCE = 1e4

INPUT_RECORD = struct.Struct("<I6efbhBH")
_HEADER = struct.Struct("<dB")
_MAX_BYTES = _HEADER.size + MAX_CHANGES * INPUT_RECORD.size


class PlayerInput(NamedTuple):
    """As for `Vehicle.drive` and `Person.control`."""

    throttle: float = 0.0
    steer: float = 0.0
    brake: float = 0.0
    move_x: float = 0.0
    move_y: float = 0.0
    throw_distance: float = 0.0  # 0 leaves it to the weapon
    aim: float = 0.0
    gear: int = AUTOMATIC_GEAR
    target: int = 0
    lag: int = 0  # ticks by which what it fires at is behind
    handbrake: bool = False
    boost: bool = False
    drift: bool = False
    siren: bool = False
    aiming: bool = False
    fire: bool = False
    interact: bool = False
    jump: bool = False
    sprint: bool = False
    cover: bool = False
    pop_up: bool = False


InputChange = tuple[int, PlayerInput]  # a tick, and the input that holds from then on

BRAKED = PlayerInput(brake=1.0)

_NUMBERS = PlayerInput._fields.index("handbrake")
_BUTTONS = len(PlayerInput._fields) - _NUMBERS
_BOUNDS = (
    *((-1, 1), (-1, 1), (0, 1), (-1, 1), (-1, 1), (0, MAX_THROW_DISTANCE), (-math.tau, math.tau)),
    *((AUTOMATIC_GEAR, MAX_INPUT_GEAR), (-MAX_TARGET, MAX_TARGET), (0, MAX_LAG)),
)


def apply_input(person: Person, player_input: PlayerInput) -> None:
    at_wheel = person.seat == 0
    person.control(
        (0.0, 0.0) if at_wheel else (player_input.move_x, player_input.move_y),
        player_input.aim if player_input.aiming else None,
        player_input.fire,
        player_input.interact,
        jump=player_input.jump,
        sprint=player_input.sprint,
        cover=player_input.cover,
        pop_up=player_input.pop_up,
        target=player_input.target,
        throw_distance=player_input.throw_distance or None,
    )
    state = person._state
    # A press that is released before the tick still fires, so its lag is kept.
    state.remote, state.lag = True, player_input.lag if player_input.fire else state.lag * state.fire_pressed
    if at_wheel and (car := person.vehicle):
        gear = None if player_input.gear == AUTOMATIC_GEAR else player_input.gear
        car.drive(
            *player_input[:3],
            player_input.handbrake,
            player_input.boost,
            player_input.drift,
            player_input.siren,
            gear,
        )


def quantise_input(player_input: PlayerInput) -> PlayerInput:
    """Rounded as the wire rounds them, so that a prediction uses what the server will."""
    return _unpack(_pack((0, player_input)), 0)[1]


def write_input(now: float, changes: Sequence[InputChange]) -> bytes:
    return _HEADER.pack(now, len(changes)) + b"".join(map(_pack, changes))


def read_input(datagram: bytes) -> tuple[float, list[InputChange]]:
    if len(datagram) > _MAX_BYTES:
        raise NetError(f"it sent an input of {len(datagram):,} bytes, and the limit is {_MAX_BYTES}")
    now, count = _HEADER.unpack_from(datagram) if len(datagram) >= _HEADER.size else (0.0, 0)
    if len(datagram) != _HEADER.size + count * INPUT_RECORD.size:
        raise NetError("it sent a malformed input")
    if not math.isfinite(now):
        raise NetError("it sent a time that is not finite")
    return now, [_unpack(datagram, _HEADER.size + i * INPUT_RECORD.size) for i in range(count)]


def _pack(change: InputChange) -> bytes:
    tick, player_input = change
    buttons = sum(bool(down) << bit for bit, down in enumerate(player_input[_NUMBERS:]))
    return INPUT_RECORD.pack(tick, *player_input[:_NUMBERS], buttons)


def _unpack(content: bytes, start: int) -> InputChange:
    tick, *numbers, buttons = INPUT_RECORD.unpack_from(content, start)
    for name, value, (low, high) in zip(PlayerInput._fields, numbers, _BOUNDS, strict=False):
        if not low <= value <= high:
            raise NetError(
                f"it sent a {name} that is {'out of range' if math.isfinite(value) else 'not finite'}"
            )
    if buttons >> _BUTTONS:
        raise NetError("it sent a malformed input")
    return tick, PlayerInput._make((*numbers, *(bool(buttons >> bit & 1) for bit in range(_BUTTONS))))
