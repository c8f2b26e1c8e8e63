"""The three tasks, and what every kind of environment makes of its arguments."""

import math
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box

from fishtail.common import checks
from fishtail.common.errors import InputError, LevelError, brief, unknown_name
from fishtail.compute.records import Floats, Rows
from fishtail.envs import tables
from fishtail.envs.observations import LIMIT
from fishtail.envs.randomisation import VehicleRandomiser
from fishtail.envs.tables import Gate, TaskParams, TaskTables
from fishtail.level.built_in.drift_pad import CIRCLE_RADIUS
from fishtail.level.level import MAX_GRAVITY, Level
from fishtail.level.loading import LevelLike, load_level
from fishtail.level.routes import Route
from fishtail.spec.loading import VehicleLike, load_vehicle
from fishtail.world.bulk import BulkControls

HZ = 60

_GATE_SPACING, _FEWEST_GATES, _MOST_GATES = 1.0, 16, 200_000
_CIRCLE_HALF_WIDTH = 5.0  # m, as it is painted
_SHORT_OF_END = 1.0  # m from the end of an open route, where it counts as reached


class _TaskDefaults(NamedTuple):
    code: int
    vehicle: str
    level: str
    speed_unit: float  # m/s
    reach: float  # m
    controls: tuple[str, ...] = ("throttle", "steer")


_KINDS = {
    "race": _TaskDefaults(tables.RACE, "sports", "circuit", 40.0, 120.0),
    "drift": _TaskDefaults(
        tables.DRIFT, "muscle", "drift-pad", 15.0, 40.0, ("throttle", "steer", "handbrake")
    ),
    "trail": _TaskDefaults(tables.TRAIL, "offroader", "trail", 8.0, 20.0),
}


class Task:
    def __init__(
        self,
        name: str,
        *,
        vehicle: VehicleLike | None = None,
        level: LevelLike | None = None,
        route: Route | str | None = None,
        laps: int | None = None,
        mass_scale: float | tuple[float, float] = 1.0,
        grip_scale: float | tuple[float, float] = 1.0,
        random_start: bool = True,
        assist: float = 0.0,
        gravity: float | None = None,
        ticks_per_step: int = 4,
    ) -> None:
        if name not in _KINDS:
            raise InputError(unknown_name("task", name, _KINDS))
        kind = self._kind = _KINDS[name]
        self.ticks = checks.whole_number("ticks_per_step", ticks_per_step, 1, HZ)
        self.assist, self.random_start = checks.number("assist", assist, 0, 1), bool(random_start)
        self.garage = VehicleRandomiser(
            load_vehicle(kind.vehicle if vehicle is None else vehicle), mass_scale, grip_scale
        )
        self.level = load_level(kind.level if level is None else level)
        pull = self.level.gravity if gravity is None else gravity
        self.gravity = checks.number("gravity", pull, 0, MAX_GRAVITY)
        self.route = _chosen_route(self.level, route, kind)
        self.has_heights = bool(self.route.points[:, 2].any())
        self._laps = math.inf if laps is None else checks.whole_number("laps", laps, 1, 10**6)
        if not self.route.closed and laps not in (None, 1):
            raise InputError(f"the route is open, so it cannot be driven for {laps} laps")
        self.course = self._compiled_course()

    @property
    def seconds(self) -> float:
        """Of a step."""
        return self.ticks / HZ

    def action_space(self) -> "Box[Any]":
        return Box(-1.0, 1.0, (len(self._kind.controls),), np.float32)

    def checked_actions(self, name: str, actions: Any, *rows: int) -> Floats:
        """Within the action space. What lies outside it is clipped, as an unsquashed policy needs."""
        values, controls = checks.finite_array(name, actions, np.finfo(float).max), self._kind.controls
        if values.shape != (shape := (*rows, len(controls))):
            raise InputError(
                f"{name} must have the shape {shape}, for {', '.join(controls)}; got {values.shape}"
            )
        return np.minimum(np.maximum(values, -1.0), 1.0)

    def apply(self, actions: Floats, controls: BulkControls, rows: Any = slice(None)) -> None:
        for name, column in zip(self._kind.controls, actions.T, strict=True):
            getattr(controls, name)[rows] = column

    def begun(self, distances: Floats, origins: Floats) -> Rows:
        """New episodes, of cars set down at `distances`, whose laps count from `origins`."""
        episodes = tables.Episode.table(len(distances))
        episodes["distance"], episodes["origin"], episodes["fresh"] = distances, origins, True
        episodes["goal"] = math.inf if self.route.closed else self.route.length - _SHORT_OF_END
        return episodes

    def _compiled_course(self) -> TaskTables:
        route, kind, rules = self.route, self._kind, TaskParams.table(1)
        cells = min(max(round(route.length / _GATE_SPACING), _FEWEST_GATES), _MOST_GATES)
        along, spacing = np.linspace(0, route.length, cells + 1, retstep=True)
        chords = route.sample(along + spacing) - route.sample(along - spacing)
        gates, headings = Gate.table(cells + 1), np.arctan2(chords[:, 1], chords[:, 0])
        gates["x"], gates["y"], _ = route.sample(along).T
        gates["cos"], gates["sin"] = np.cos(headings), np.sin(headings)
        gates["left"], gates["right"] = route.widths(along)
        rules["task"], rules["speed_unit"], rules["reach"] = kind.code, kind.speed_unit, kind.reach
        rules["length"], rules["spacing"], rules["closed"] = route.length, spacing, route.closed
        rules["seconds"], rules["laps"], rules["skyline"] = self.seconds, self._laps, _skyline(self.level)
        parts: Any = (rules, gates)
        return TaskTables(*parts)


def observation_space(size: int) -> "Box[Any]":
    return Box(-LIMIT, LIMIT, (size,), np.float32)


def facts_of(episodes: Rows) -> dict[str, Any]:
    """What `info` holds, as new arrays."""
    ending = episodes["ending"]
    return {
        "progress_m": episodes["distance"] - episodes["origin"],
        "laps": episodes["laps"].copy(),
        "lap_time_s": episodes["lap_time"].copy(),
        "off_road_s": episodes["off_road_time"].copy(),
        "crashed": ending == tables.CRASHED,
        "off_course": ending == tables.OFF_COURSE,
        "finished": ending == tables.FINISHED,
    }


def checked_seed(seed: Any) -> int | None:
    return None if seed is None else checks.whole_number("seed", seed, 0)


def _chosen_route(level: Level, route: Any, kind: _TaskDefaults) -> Route:
    if isinstance(route, Route):
        return route
    if route is not None and not isinstance(route, str):
        raise InputError(f"route must be a Route or the name of one, got {brief(route)}")
    if route is not None or level.routes:
        return level.routes[0 if route is None else route]
    if kind.code != tables.DRIFT:
        raise LevelError(f"the level {level.name!r} has no route; give route=, or try level={kind.level!r}")
    # A left turn from the first spawn, which on the drift pad is its painted circle.
    spawn = level.spawns[0]
    turns = 1j * CIRCLE_RADIUS * (1 - np.exp(1j * np.linspace(0, math.tau, 256, endpoint=False)))
    points = complex(*spawn.at[:2]) + turns * np.exp(1j * spawn.heading)
    widths = (_CIRCLE_HALF_WIDTH, _CIRCLE_HALF_WIDTH)
    return Route(np.column_stack([points.real, points.imag]), *widths, closed=True)


def _skyline(level: Level) -> float:
    faces: Any = level.terrain.faces
    rises = np.maximum(np.maximum(faces["edge_1"][:, 2], faces["edge_2"][:, 2]), 0)
    return float((faces["corner"][:, 2] + rises).max(initial=-math.inf))
