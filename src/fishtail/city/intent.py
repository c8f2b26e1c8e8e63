"""A player's input for one frame as plain data, for a local city or a remote one."""

import math

import msgspec

from fishtail.city.person import Person
from fishtail.spec.loading import vehicle_names

_MAGAZINES, _MAGAZINES_WITH_PICKUPS = 10, 2


class Intent(msgspec.Struct, omit_defaults=True):
    # When driving: the arguments of `Vehicle.drive`, and the assist level.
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
    slot: int | None = None  # an index into `Person.weapons`
    reset: bool = False
    use_trunk: bool = False
    abandon_mission: bool = False
    change_class: str | None = None  # a class name from the catalogue


def apply_intent(player: Person, intent: Intent) -> None:
    """Apply the input. What does not apply, such as a throttle on foot or an empty slot, is ignored."""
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
    if intent.use_trunk:
        player.use_trunk()
    if intent.abandon_mission:
        player.abandon_mission()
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
    """Give the player every weapon with spare ammunition, and select fists."""
    magazines = _MAGAZINES_WITH_PICKUPS if player._context.fixtures.pickups else _MAGAZINES
    for weapon in player._context.weapons:
        player.give(weapon.name, weapon.rounds * magazines)
    player.select(0)
