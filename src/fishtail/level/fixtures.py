"""What a level holds for a `City`: things to climb and ride, hazards, streets and posts.

A plain `World` takes no notice of them. As for a box, `at` is the middle of the base.
"""

import dataclasses
import itertools
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from fishtail.common import checks
from fishtail.common.errors import LevelError, unknown_name
from fishtail.spec.loading import vehicle_names

MAX_FIXTURES = 20_000


@dataclass(frozen=True)
class Fixture:
    at: tuple[float, ...]
    _: KW_ONLY
    heading: float = 0.0

    def __post_init__(self) -> None:
        self._settle(at=checks.vector("at", self.at), heading=checks.number("heading", self.heading))

    def _settle(self, **fields: Any) -> None:
        for name, value in fields.items():
            object.__setattr__(self, name, value)

    def _moved(self, place: Any, heading: float) -> "Fixture":
        """With `place` applied to its points, and turned by `heading`."""
        return dataclasses.replace(self, at=tuple(place(self.at)), heading=self.heading + heading)


@dataclass(frozen=True)
class Ladder(Fixture):
    """`at` is its foot, on the wall, and `heading` points into the wall."""

    height: float

    def __post_init__(self) -> None:
        super().__post_init__()
        self._settle(height=checks.number("height", self.height, 0.5, 1e3))


@dataclass(frozen=True)
class Lift(Fixture):
    """A deck that calls at each of `stops`, which are the heights of its top over `at`."""

    size: tuple[float, ...]
    stops: tuple[float, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        stops = checks.finite_array("stops", self.stops, 1e4)
        if stops.ndim != 1 or not 2 <= len(stops) <= 200 or any(a >= b for a, b in itertools.pairwise(stops)):
            raise LevelError("stops must be 2 to 200 heights, from the lowest to the highest")
        self._settle(size=checks.numbers("size", self.size, (2,), 0.5, 100), stops=tuple(stops.tolist()))


@dataclass(frozen=True)
class Volume(Fixture):
    size: tuple[float, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        self._settle(size=checks.numbers("size", self.size, (3,), 0.001, 1e5))


@dataclass(frozen=True)
class Pool(Volume):
    """Water, which puts fires out, or lava. The top of the box is its surface."""

    liquid: Literal["water", "lava"] = "water"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.liquid not in ("water", "lava"):
            raise LevelError(unknown_name("liquid", self.liquid, ("water", "lava")))


@dataclass(frozen=True)
class SafeZone(Volume):
    """A player inside it takes no harm from anyone."""


@dataclass(frozen=True)
class NailStrip(Fixture):
    """It lies along its heading, so across a road that runs at a right angle to that."""

    length: float

    def __post_init__(self) -> None:
        super().__post_init__()
        self._settle(length=checks.number("length", self.length, 0.1, 1e3))


@dataclass(frozen=True)
class Dummy(Fixture):
    """The post of a target that stands still."""


@dataclass(frozen=True)
class Spawner(Fixture):
    """Keeps a parked vehicle of the catalogue here."""

    vehicle: str = "compact"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.vehicle not in vehicle_names():
            raise LevelError(unknown_name("vehicle", self.vehicle, vehicle_names()))


@dataclass(frozen=True)
class Street(Fixture):
    """A straight road from `at` to `to`, with a lane each way. Streets that share an end make a crossing."""

    to: tuple[float, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        self._settle(to=checks.vector("to", self.to))
        if (self.at[0] - self.to[0]) ** 2 + (self.at[1] - self.to[1]) ** 2 < SHORTEST_STREET**2:
            raise LevelError(f"a street must be at least {SHORTEST_STREET:g} m long")

    def _moved(self, place: Any, heading: float) -> "Street":
        return Street(tuple(place(self.at)), tuple(place(self.to)))


SHORTEST_STREET = 24.0  # m: two crossings, and a car between them

FIXTURE_KINDS: dict[str, type[Fixture]] = {
    "ladders": Ladder,
    "lifts": Lift,
    "pools": Pool,
    "safe_zones": SafeZone,
    "nail_strips": NailStrip,
    "dummies": Dummy,
    "spawners": Spawner,
    "streets": Street,
}
