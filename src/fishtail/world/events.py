"""What a step reports."""

import math
from typing import Literal

from fishtail.spec.shapes import Point
from fishtail.world.city_events import CityEvent
from fishtail.world.event import Event
from fishtail.world.race_events import RaceEvent


class Collision(Event, frozen=True):
    """Two bodies met, or struck each other again while touching.

    `ids` is in rising order, except that the level, as `LEVEL_ID`, comes second. `normal` points from the
    second to the first. `impulse` is in N s, and `velocities` are the two bodies' from before the step.
    """

    ids: tuple[int, int]
    point: Point
    normal: Point
    impulse: float
    velocities: tuple[Point, Point]

    @property
    def closing_speed(self) -> float:
        """How fast their centres were closing along the normal, or 0 if they were not."""
        return max(math.fsum((b - a) * n for a, b, n in zip(*self.velocities, self.normal, strict=True)), 0.0)


class Landed(Event, frozen=True):
    """A vehicle's wheels met the ground after a fall at `speed`."""

    id: int
    speed: float


class JointBroke(Event, frozen=True):
    """The joint `id` broke, since it would have had to bear `force`, in N."""

    id: int
    force: float


class ZoneEntered(Event, frozen=True):
    """The centre of the body `id` came into the zone of this name."""

    id: int
    zone: str


class ZoneLeft(Event, frozen=True):
    """The centre of the body `id` went out of the zone of this name."""

    id: int
    zone: str


class VehicleReset(Event, frozen=True):
    """The vehicle `id` was stood at a spawn point, as `Vehicle.reset` asked."""

    id: int


class ClassChanged(Event, frozen=True):
    """The vehicle `id` became the class `name`, as `Vehicle.change_class` asked."""

    id: int
    name: str


class Decision(Event, frozen=True):
    """What came of a director's request about the vehicle `id`, which it saw at `observed_tick`.

    An accepted `intent` acts from this tick, for `lease` seconds. `reason` says why another was not.
    """

    id: int
    source: str
    outcome: Literal["accepted", "stale", "failed"]
    intent: str | None
    reason: str
    observed_tick: int
    latency: float
    lease: float


AnyEvent = (
    Collision
    | Landed
    | JointBroke
    | ZoneEntered
    | ZoneLeft
    | VehicleReset
    | ClassChanged
    | Decision
    | CityEvent
    | RaceEvent
)
