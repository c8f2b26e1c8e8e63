"""What a player asks for on one frame, as plain data, whether its city is here or on a server."""

import math

import msgspec

from fishtail.city.person import Person
from fishtail.spec.loading import vehicle_names

_MAGAZINES = 10


class Intent(msgspec.Struct, omit_defaults=True):
    # At a wheel: the arguments of `Vehicle.drive`, and the assist dial.
    throttle: float = 0.0
    steer: float = 0.0
    brake: float = 0.0
    handbrake: bool = False
    boost: bool = False
    drift: bool = False
    siren: bool = False
    gear: int | None = None
    assist: float = 1.0

    # The arguments of `Person.control`.
    move: tuple[float, float] = (0.0, 0.0)
    aim: float | None = None
    fire: bool = False
    interact: bool = False
    jump: bool = False
    sprint: bool = False
    cover: bool = False
    pop_up: bool = False
    target: int = 0
    throw_distance: float | None = None

    # These act each time that they are applied.
    slot: int | None = None  # a place in `Person.weapons`
    reset: bool = False
    change_class: str | None = None  # of the catalogue


def apply_intent(player: Person, intent: Intent) -> None:
    """What does not fit where the player is, such as a throttle on foot or an empty slot, is passed over."""
    car = player.vehicle
    player.control(
        (0.0, 0.0) if car else intent.move,
        intent.aim,
        intent.fire,
        intent.interact,
        jump=intent.jump,
        sprint=intent.sprint,
        cover=intent.cover,
        pop_up=intent.pop_up,
        target=intent.target,
        throw_distance=intent.throw_distance,
    )
    if intent.slot is not None and 0 <= intent.slot < len(player.weapons):
        player.select(intent.slot)
    if car is None or player.seat or player.health <= 0.0:
        return
    pedals = (intent.throttle, intent.steer, intent.brake, intent.handbrake)
    car.drive(*pedals, intent.boost, intent.drift, intent.siren, intent.gear)
    if not math.isclose(car.assist, intent.assist):
        car.set_assist(intent.assist)
    if intent.reset:
        car.reset()
    if intent.change_class and intent.change_class in vehicle_names():  # Never a path.
        car.change_class(intent.change_class)


def arm(player: Person) -> None:
    """Hand over every weapon of its city with plenty to fire, and leave its hands empty."""
    for name, weapon in player._city.weapons.items():
        player.give(name, weapon.rounds * _MAGAZINES)
    player.select(0)
