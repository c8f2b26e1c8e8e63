"""What a `City` reports beside a world's own events. They live here so that any recording can be read.

`by` is the id of the person who caused it, or None. Where a person and a vehicle are both possible,
`id` is either.
"""

from typing import Literal

from fishtail.spec.shapes import Point
from fishtail.world.event import Event

Cause = Literal["car", "crash", "fall", "bail", "fire", "lava", "blast", "punch", "shot", "other"]


class Hurt(Event, frozen=True):
    """A person or a vehicle was hit for `damage`, which may be 0, and is left with `health`."""

    id: int
    damage: float
    health: float
    cause: Cause
    by: int | None
    point: Point
    direction: Point  # of the blow; zero if it has none


class KnockedDown(Event, frozen=True):
    """The person `id` was thrown off their feet."""

    id: int


class Died(Event, frozen=True):
    """The person `id` ran out of health."""

    id: int
    cause: Cause
    by: int | None


class Respawned(Event, frozen=True):
    """The person `id`, who was dead, is back at a spawn point."""

    id: int


class Crashed(Event, frozen=True):
    """A vehicle's velocity changed by `impact`, in m/s, at a blow."""

    id: int
    impact: float


class Wrecked(Event, frozen=True):
    """The vehicle `id` ran out of health, and drives no more."""

    id: int
    cause: Cause
    by: int | None


class CaughtFire(Event, frozen=True):
    """The vehicle `id` began to burn. It explodes unless the fire is put out."""

    id: int
    by: int | None


class Exploded(Event, frozen=True):
    """A blast: of the vehicle `id`, or with none of a rocket or a grenade."""

    point: Point
    radius: float
    id: int | None
    by: int | None


class TyreBurst(Event, frozen=True):
    """The tyre of `wheels[wheel]` on the vehicle or trailer `id` was punctured."""

    id: int
    wheel: int


class GotIn(Event, frozen=True):
    """The person `id` sat down in a `vehicle`. Seat 0 is the driver's."""

    id: int
    vehicle: int
    seat: int


class GotOut(Event, frozen=True):
    """`door` is the doorway's name, or None for an open seat."""

    id: int
    vehicle: int
    seat: int
    door: str | None


class Carjacked(Event, frozen=True):
    """The person `by` pulled the `driver` out of a `vehicle`."""

    vehicle: int
    driver: int
    by: int


class Shot(Event, frozen=True):
    """One pellet, from the muzzle to where it stopped, or a punch, or the launch of a rocket or a grenade.

    `hit` is the id of what stopped it, `LEVEL_ID` for the level, or None. `surface` is the level's there.
    """

    by: int
    weapon: str
    pellet: int
    origin: Point
    end: Point
    hit: int | None
    surface: str | None


Crime = Literal["gunfire", "assault", "killing", "carjack", "ramming", "explosion"]


class CrimeReported(Event, frozen=True):
    """A `crime` of the player `by` was seen or heard. It added `heat`, and leaves the player with `stars`."""

    by: int
    crime: Crime
    heat: float
    stars: int


class Arrested(Event, frozen=True):
    """The officer `by` arrested the player `id`, who paid a `fine` and is now at a spawn point."""

    id: int
    by: int
    fine: int


class PickedUp(Event, frozen=True):
    """The player `id` took an `amount` of an `item`, from the ground or from a trunk."""

    id: int
    item: str
    amount: int


class Stowed(Event, frozen=True):
    """The player `id` put an `amount` of an `item` in the trunk of a `vehicle`."""

    id: int
    vehicle: int
    item: str
    amount: int


class Garaged(Event, frozen=True):
    """The player `id` left a `vehicle` in a garage, which now keeps it."""

    id: int
    vehicle: int


class Resprayed(Event, frozen=True):
    """The player `id` paid a `price` to have a `vehicle` resprayed."""

    id: int
    vehicle: int
    price: int


class MissionAdvanced(Event, frozen=True):
    """The player `id` began a `step` of a `mission`, counted from 0, or passed one of its checkpoints."""

    id: int
    mission: str
    step: int
    checkpoint: int


class MissionEnded(Event, frozen=True):
    """The player `id` `passed` a `mission` and was paid a `reward`, or else failed it for a `reason`."""

    id: int
    mission: str
    passed: bool
    reason: str
    reward: int


CityEvent = (
    Hurt | KnockedDown | Died | Respawned | Crashed | Wrecked | CaughtFire | Exploded | TyreBurst
    | GotIn | GotOut | Carjacked | Shot | CrimeReported | Arrested | PickedUp | Stowed | Garaged
    | Resprayed | MissionAdvanced | MissionEnded
)  # fmt: skip
