"""The steps of a mission, as data."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from fishtail.common import checks
from fishtail.common.errors import FishtailError, LevelError, brief, unknown_name
from fishtail.common.toml_files import plain_key
from fishtail.spec.loading import vehicle_names

MAX_STEPS, MAX_CHECKPOINTS, MAX_CAST = 100, 200, 16

# By kind: the keys that it needs, and those that only some kinds take.
_KEYS = {
    "go-to": (("at",), ("radius",)),
    "steal": (("at",), ("vehicle",)),
    "deliver": (("at",), ("radius",)),
    "chase": (("at",), ("vehicle",)),
    "destroy": (("at",), ("vehicle",)),
    "race": (("points",), ("points", "radius", "rivals", "vehicle")),
    "survive": (("time",), ("radius",)),
}
_RADII = {"race": 12.0, "survive": 60.0}
_USUAL_RADIUS = 7.0


@dataclass(frozen=True)
class MissionStep:
    """One goal of a `Mission`: "go-to", "steal", "deliver", "chase", "destroy", "race" or "survive".

    `at` and `heading` place the goal, or its `vehicle`, or a race's `rivals`. `points` are a race's
    checkpoints, and `radius` is how near counts, in metres. `time` is the limit in seconds, or how long to
    survive. `guards` stand round the goal and `chasers` come by car, both with `weapon`. The player is given
    at least `stars`, and is shown `text`.
    """

    kind: str
    at: tuple[float, ...] | None = None
    _: KW_ONLY
    heading: float = 0.0
    text: str = ""
    time: float | None = None
    radius: float | None = None
    vehicle: str | None = None
    points: tuple[tuple[float, ...], ...] = ()
    rivals: int = 0
    guards: int = 0
    chasers: int = 0
    weapon: str = "pistol"
    stars: int = 0

    def __post_init__(self) -> None:
        for name, value in self._checked_fields().items():
            object.__setattr__(self, name, value)
        if self.kind not in _KEYS:
            raise LevelError(unknown_name("kind of step", self.kind, _KEYS))
        if self.vehicle is not None and self.vehicle not in vehicle_names():
            raise LevelError(unknown_name("vehicle", self.vehicle, vehicle_names()))
        needed, own = _KEYS[self.kind]
        for name in (*needed, *("at",) * bool(self.rivals or self.guards)):
            if not getattr(self, name):
                raise LevelError(f"{name} is missing")
        for name in ("radius", "vehicle", "points", "rivals"):
            if getattr(self, name) and name not in own:
                raise LevelError(f"a {self.kind} step takes no {name}")

    @property
    def reach(self) -> float:
        """The `radius`, or the usual one for this kind of step."""
        return self.radius or _RADII.get(self.kind, _USUAL_RADIUS)

    @property
    def caption(self) -> str:
        """The `text`, or a plain one for this kind of step."""
        plain = {"go-to": "Go to the marker", "deliver": "Deliver it", "race": "Race", "survive": "Survive"}
        return self.text or plain.get(self.kind) or f"{self.kind.title()} the {self.vehicle or 'sedan'}"

    def _checked_fields(self) -> dict[str, Any]:
        if not isinstance(self.points, list | tuple) or len(self.points) > MAX_CHECKPOINTS:
            raise LevelError(f"points must be a list of up to {MAX_CHECKPOINTS} places, such as [[0, 50]]")
        if abs(heading := checks.number("heading", self.heading)) > math.tau + 0.01:
            raise LevelError(
                f"heading is in radians; for {heading:g} degrees, write {math.radians(heading):.4f}"
            )
        counts = {"rivals": MAX_CAST, "guards": MAX_CAST, "chasers": MAX_CAST, "stars": 5}
        return {
            "kind": _plain_name("kind", self.kind).replace("goto", "go-to"),
            "at": None if self.at is None else checks.vector("at", self.at),
            "heading": heading,
            "text": checks.text("text", self.text, 100) if self.text != "" else "",
            "time": None if self.time is None else checks.number("time", self.time, 0.1, 1e5),
            "radius": None if self.radius is None else checks.number("radius", self.radius, 1, 1e4),
            "vehicle": None if self.vehicle is None else _plain_name("vehicle", self.vehicle),
            "points": tuple(checks.vector("each of points", point) for point in self.points),
            "weapon": _plain_name("weapon", self.weapon),
            **{
                name: checks.whole_number(name, getattr(self, name), 0, most) for name, most in counts.items()
            },
        }

    def _moved(self, place: Any, heading: float) -> "MissionStep":
        return dataclasses.replace(
            self,
            at=self.at and tuple(place(self.at)),
            heading=math.remainder(self.heading + heading, math.tau),
            points=tuple(tuple(place(point)) for point in self.points),
        )


def checked_steps(given: Any) -> tuple[MissionStep, ...]:
    if not isinstance(given, list | tuple) or not 0 < len(given) <= MAX_STEPS:
        raise LevelError(f"steps must be a list of 1 to {MAX_STEPS} steps, each under [[missions.steps]]")
    steps: list[MissionStep] = []
    for number, each in enumerate(given, 1):
        try:
            steps.append(each if isinstance(each, MissionStep) else _step_from(each))
            if steps[-1].kind == "deliver" and not any(step.kind == "steal" for step in steps):
                raise LevelError("there is nothing to deliver; put a steal step before it")
        except FishtailError as error:
            raise LevelError(f"step {number}: {error}") from None
    return tuple(steps)


def _step_from(table: Any) -> MissionStep:
    if not isinstance(table, Mapping):
        raise LevelError(f"expected a table of keys and values, got {brief(table)}")
    known, entry = [field.name for field in dataclasses.fields(MissionStep)], {}
    for key, value in table.items():
        if (name := plain_key(str(key))) not in known:
            raise LevelError(unknown_name("key", key, known))
        if name in entry or isinstance(value, bool):
            raise LevelError(f"{name} is given twice" if name in entry else f"{name} cannot be true or false")
        entry[name] = value
    if "kind" not in entry:
        raise LevelError("kind is missing")
    return MissionStep(**entry)


def _plain_name(what: str, name: Any) -> str:
    return plain_key(checks.text(what, name, 40)).replace("_", "-")
