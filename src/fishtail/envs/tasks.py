"""The three tasks, and the arguments that all the environments share."""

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

_GATE_SPACING, _MIN_GATES, _MAX_GATES = 1.0, 16, 200_000
_CIRCLE_HALF_WIDTH = 5.0  # m, as it is painted
_SHORT_OF_END = 1.0  # m from the end of an open route, where it counts as reached


class _TaskDefaults(NamedTuple):
    code: int
    vehicle: str
    level: str
    speed_unit: float  # m/s
    reach: float  # m
    controls: tuple[str, ...] = ("throttle", "steer")


_DEFAULTS = {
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
        if name not in _DEFAULTS:
            raise InputError(unknown_name("task", name, _DEFAULTS))
        defaults = self._defaults = _DEFAULTS[name]
        self.ticks = checks.whole_number("ticks_per_step", ticks_per_step, 1, HZ)
        self.assist, self.random_start = checks.number("assist", assist, 0, 1), bool(random_start)
        self.randomiser = VehicleRandomiser(
            load_vehicle(defaults.vehicle if vehicle is None else vehicle), mass_scale, grip_scale
        )
        self.level = load_level(defaults.level if level is None else level)
        pull = self.level.gravity if gravity is None else gravity
        self.gravity = checks.number("gravity", pull, 0, MAX_GRAVITY)
        self.route = _chosen_route(self.level, route, defaults)
        self.has_heights = bool(self.route.points[:, 2].any())
        self._laps = math.inf if laps is None else checks.whole_number("laps", laps, 1, 10**6)
        if not self.route.closed and laps not in (None, 1):
            raise InputError(f"the route is open, so it cannot be driven for {laps} laps")
        self.task_tables = self._build_tables()

    @property
    def seconds(self) -> float:
        """The duration of one step."""
        return self.ticks / HZ

    def action_space(self) -> "Box[Any]":
        return Box(-1.0, 1.0, (len(self._defaults.controls),), np.float32)

    def checked_actions(self, name: str, actions: Any, *rows: int) -> Floats:
        """Check the shape, and clip to the action space, as an unsquashed policy needs."""
        values, controls = checks.finite_array(name, actions, np.finfo(float).max), self._defaults.controls
        if values.shape != (shape := (*rows, len(controls))):
            raise InputError(
                f"{name} must have the shape {shape}, for {', '.join(controls)}; got {values.shape}"
            )
        return np.minimum(np.maximum(values, -1.0), 1.0)

    def apply(self, actions: Floats, controls: BulkControls, rows: Any = slice(None)) -> None:
        for name, column in zip(self._defaults.controls, actions.T, strict=True):
            getattr(controls, name)[rows] = column

    def new_episodes(self, distances: Floats, origins: Floats) -> Rows:
        """New episodes, of cars set down at `distances`, whose laps count from `origins`."""
        episodes = tables.Episode.table(len(distances))
        episodes["distance"], episodes["origin"], episodes["fresh"] = distances, origins, True
        episodes["goal"] = math.inf if self.route.closed else self.route.length - _SHORT_OF_END
        return episodes

    def _build_tables(self) -> TaskTables:
        route, defaults, task_params = self.route, self._defaults, TaskParams.table(1)
        cells = min(max(round(route.length / _GATE_SPACING), _MIN_GATES), _MAX_GATES)
        along, spacing = np.linspace(0, route.length, cells + 1, retstep=True)
        chords = route.sample(along + spacing) - route.sample(along - spacing)
        gates, headings = Gate.table(cells + 1), np.arctan2(chords[:, 1], chords[:, 0])
        gates["x"], gates["y"], _ = route.sample(along).T
        gates["cos"], gates["sin"] = np.cos(headings), np.sin(headings)
        gates["left"], gates["right"] = route.widths(along)
        task_params["task"], task_params["speed_unit"], task_params["reach"] = (
            defaults.code,
            defaults.speed_unit,
            defaults.reach,
        )
        task_params["length"], task_params["spacing"], task_params["closed"] = (
            route.length,
            spacing,
            route.closed,
        )
        task_params["seconds"], task_params["laps"], task_params["max_height"] = (
            self.seconds,
            self._laps,
            _highest_point(self.level),
        )
        parts: Any = (task_params, gates)
        return TaskTables(*parts)


def observation_space(size: int) -> "Box[Any]":
    return Box(-LIMIT, LIMIT, (size,), np.float32)


def episode_info(episodes: Rows) -> dict[str, Any]:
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


def _chosen_route(level: Level, route: Any, defaults: _TaskDefaults) -> Route:
    if isinstance(route, Route):
        return route
    if route is not None and not isinstance(route, str):
        raise InputError(f"route must be a Route or the name of one, got {brief(route)}")
    if route is not None or level.routes:
        return level.routes[0 if route is None else route]
    if defaults.code != tables.DRIFT:
        raise LevelError(
            f"the level {level.name!r} has no route; give route=, or try level={defaults.level!r}"
        )
    # A left turn from the first spawn, which on the drift pad is its painted circle.
    spawn = level.spawns[0]
    turns = 1j * CIRCLE_RADIUS * (1 - np.exp(1j * np.linspace(0, math.tau, 256, endpoint=False)))
    points = complex(*spawn.at[:2]) + turns * np.exp(1j * spawn.heading)
    widths = (_CIRCLE_HALF_WIDTH, _CIRCLE_HALF_WIDTH)
    return Route(np.column_stack([points.real, points.imag]), *widths, closed=True)


def _highest_point(level: Level) -> float:
    faces: Any = level.terrain.faces
    rises = np.maximum(np.maximum(faces["edge_1"][:, 2], faces["edge_2"][:, 2]), 0)
    return float((faces["corner"][:, 2] + rises).max(initial=-math.inf))
