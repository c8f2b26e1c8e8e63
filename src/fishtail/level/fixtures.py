"""What a level holds for a `City`: things to climb and ride, hazards, streets and posts.

A plain `World` takes no notice of them. As for a box, `at` is the middle of the base.
"""

import dataclasses
import itertools
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from fishtail.common import checks
from fishtail.common.errors import LevelError, unknown_name
from fishtail.common.toml_files import plain_key
from fishtail.compute.elementary import square
from fishtail.level.mission_steps import MissionStep, checked_steps
from fishtail.spec.loading import vehicle_names

MAX_FIXTURES = 20_000


@dataclass(frozen=True)
class Fixture:
    at: tuple[float, ...]
    _: KW_ONLY
    heading: float = 0.0

    def __post_init__(self) -> None:
        self._set_fields(at=checks.vector("at", self.at), heading=checks.number("heading", self.heading))

    def _set_fields(self, **fields: Any) -> None:
        for name, value in fields.items():
            object.__setattr__(self, name, value)

    def _moved(self, place: Any, heading: float) -> "Fixture":
        """With `place` applied to its points, and turned by `heading`."""
        return dataclasses.replace(self, at=tuple(place(self.at)), heading=self.heading + heading)


@dataclass(frozen=True)
class Ladder(Fixture):
    """A ladder of `height` metres. `at` is its foot on the wall, and `heading` points into the wall."""

    height: float

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set_fields(height=checks.number("height", self.height, 0.5, 1e3))


@dataclass(frozen=True)
class Lift(Fixture):
    """A platform that carries people and vehicles between `stops`, and waits at each.

    `size` is its length and width. `stops` are 2 to 200 rising heights of its top above `at`. All are in
    metres.
    """

    size: tuple[float, ...]
    stops: tuple[float, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        stops = checks.finite_array("stops", self.stops, 1e4)
        if stops.ndim != 1 or not 2 <= len(stops) <= 200 or any(a >= b for a, b in itertools.pairwise(stops)):
            raise LevelError("stops must be 2 to 200 heights, from the lowest to the highest")
        self._set_fields(size=checks.numbers("size", self.size, (2,), 0.5, 100), stops=tuple(stops.tolist()))


@dataclass(frozen=True)
class Volume(Fixture):
    size: tuple[float, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set_fields(size=checks.numbers("size", self.size, (3,), 0.001, 1e5))


@dataclass(frozen=True)
class Pool(Volume):
    """A box of `liquid`: "water", in which things float and fires go out, or "lava".

    `at` is the middle of its base, and `size` is its length, width and depth, in metres. `current` is the
    water's velocity in the world, (x, y) in m/s.
    """

    liquid: Literal["water", "lava"] = "water"
    current: tuple[float, ...] = (0.0, 0.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.liquid not in ("water", "lava"):
            raise LevelError(unknown_name("liquid", self.liquid, ("water", "lava")))
        self._set_fields(current=checks.numbers("current", self.current, (2,), -50, 50))
        if self.liquid == "lava" and any(self.current):
            raise LevelError("lava has no current")


@dataclass(frozen=True)
class SafeZone(Volume):
    """A box in which nobody can harm a player. `at` is the middle of its base, and `size` is in metres."""


@dataclass(frozen=True)
class NailStrip(Fixture):
    """A strip that bursts tyres. It is `length` metres long, centred on `at`, and lies along `heading`."""

    length: float

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set_fields(length=checks.number("length", self.length, 0.1, 1e3))


@dataclass(frozen=True)
class Dummy(Fixture):
    """The place where a city keeps a target dummy standing."""


@dataclass(frozen=True)
class Spawner(Fixture):
    """The place where a city keeps a parked `vehicle`, which is the name of a built-in class."""

    vehicle: str = "compact"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.vehicle not in vehicle_names():
            raise LevelError(unknown_name("vehicle", self.vehicle, vehicle_names()))


@dataclass(frozen=True)
class Street(Fixture):
    """A straight street for traffic from `at` to `to`, at least 24 m long, with one lane each way.

    Streets that share an end make a crossing. It adds no ground of its own.
    """

    to: tuple[float, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set_fields(to=checks.vector("to", self.to))
        if square(self.at[0] - self.to[0]) + square(self.at[1] - self.to[1]) < square(SHORTEST_STREET):
            raise LevelError(f"a street must be at least {SHORTEST_STREET:g} m long")

    def _moved(self, place: Any, heading: float) -> "Street":
        return Street(tuple(place(self.at)), tuple(place(self.to)))


@dataclass(frozen=True)
class Pickup(Fixture):
    """Something for a player to collect: "health", "ammo", "money" or a weapon's name.

    `amount` is in hit points, rounds or money. Without it, the item comes in its usual amount.
    """

    item: str
    amount: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        amount = None if self.amount is None else checks.whole_number("amount", self.amount, 0, 10**9)
        self._set_fields(item=plain_key(checks.text("item", self.item, 40)).replace("_", "-"), amount=amount)


@dataclass(frozen=True)
class Garage(Volume):
    """A box whose `kind` is "parking", which keeps a player's car, or "respray". It adds no walls."""

    kind: Literal["parking", "respray"] = "parking"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.kind not in ("parking", "respray"):
            raise LevelError(unknown_name("kind of garage", self.kind, ("parking", "respray")))


@dataclass(frozen=True)
class Mission(Fixture):
    """A job that starts when a player stops at `at`, and pays `reward` once all its `steps` are done.

    Each step is a `MissionStep`, or a dict of its fields.
    """

    name: str
    steps: tuple[MissionStep, ...]
    reward: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        reward = checks.whole_number("reward", self.reward, 0, 10**9)
        self._set_fields(
            name=checks.text("name", self.name, 60), steps=checked_steps(self.steps), reward=reward
        )

    def _moved(self, place: Any, heading: float) -> "Mission":
        steps = tuple(step._moved(place, heading) for step in self.steps)
        return dataclasses.replace(self, at=tuple(place(self.at)), steps=steps)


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
    "pickups": Pickup,
    "garages": Garage,
    "missions": Mission,
}
