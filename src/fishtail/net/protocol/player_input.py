"""A player's controls, their datagram, and the one function by which server and client act on them."""

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple

from fishtail.city.person import Person
from fishtail.common.errors import NetError
from fishtail.vehicle.tables import AUTOMATIC_GEAR

MOST_CHANGES = 6  # in one datagram, so that a lost one costs nothing
MOST_GEARS = 32
MOST_TARGETS = 2**15 - 1
FURTHEST_THROW = 1e4

ORDERS = struct.Struct("<I6efbhH")
_HEADER = struct.Struct("<dB")
_LONGEST = _HEADER.size + MOST_CHANGES * ORDERS.size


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


Change = tuple[int, PlayerInput]  # they hold from this tick until the next change

BRAKED = PlayerInput(brake=1.0)

_NUMBERS = PlayerInput._fields.index("handbrake")
_BUTTONS = len(PlayerInput._fields) - _NUMBERS
_BOUNDS = (
    *((-1, 1), (-1, 1), (0, 1), (-1, 1), (-1, 1), (0, FURTHEST_THROW), (-math.tau, math.tau)),
    *((AUTOMATIC_GEAR, MOST_GEARS), (-MOST_TARGETS, MOST_TARGETS)),
)


def obey(person: Person, orders: PlayerInput) -> None:
    at_wheel = person.seat == 0
    person.control(
        (0.0, 0.0) if at_wheel else (orders.move_x, orders.move_y),
        orders.aim if orders.aiming else None,
        orders.fire,
        orders.interact,
        jump=orders.jump,
        sprint=orders.sprint,
        cover=orders.cover,
        pop_up=orders.pop_up,
        target=orders.target,
        throw_distance=orders.throw_distance or None,
    )
    if at_wheel and (car := person.vehicle):
        gear = None if orders.gear == AUTOMATIC_GEAR else orders.gear
        car.drive(*orders[:3], orders.handbrake, orders.boost, orders.drift, orders.siren, gear)


def as_sent(orders: PlayerInput) -> PlayerInput:
    """Rounded as the wire rounds them, so that a prediction uses what the server will."""
    return _unpack(_pack((0, orders)), 0)[1]


def write_input(moment: float, changes: Sequence[Change]) -> bytes:
    return _HEADER.pack(moment, len(changes)) + b"".join(map(_pack, changes))


def read_input(datagram: bytes) -> tuple[float, list[Change]]:
    if len(datagram) > _LONGEST:
        raise NetError(f"it sent an input of {len(datagram):,} bytes, and the limit is {_LONGEST}")
    moment, count = _HEADER.unpack_from(datagram) if len(datagram) >= _HEADER.size else (0.0, 0)
    if len(datagram) != _HEADER.size + count * ORDERS.size:
        raise NetError("it sent a malformed input")
    if not math.isfinite(moment):
        raise NetError("it sent a time that is not finite")
    return moment, [_unpack(datagram, _HEADER.size + i * ORDERS.size) for i in range(count)]


def _pack(change: Change) -> bytes:
    tick, orders = change
    buttons = sum(bool(down) << bit for bit, down in enumerate(orders[_NUMBERS:]))
    return ORDERS.pack(tick, *orders[:_NUMBERS], buttons)


def _unpack(content: bytes, start: int) -> Change:
    tick, *numbers, buttons = ORDERS.unpack_from(content, start)
    for name, value, (low, high) in zip(PlayerInput._fields, numbers, _BOUNDS, strict=False):
        if not low <= value <= high:
            raise NetError(
                f"it sent a {name} that is {'out of range' if math.isfinite(value) else 'not finite'}"
            )
    if buttons >> _BUTTONS:
        raise NetError("it sent a malformed input")
    return tick, PlayerInput._make((*numbers, *(bool(buttons >> bit & 1) for bit in range(_BUTTONS))))
