"""The three tasks, and the arguments that all the environments share."""

import inspect
import math
import warnings
from typing import Any, NamedTuple

import numpy as np

from fishtail.common import checks
from fishtail.common.errors import InputError, LevelError, brief, unknown_name
from fishtail.compute.complex_plane import direction, rotated
from fishtail.compute.records import Floats, Ints, Rows
from fishtail.envs import tables
from fishtail.envs.actions import Actions
from fishtail.envs.free_places import VehicleBounds
from fishtail.envs.observation_parts import Observer
from fishtail.envs.randomisation import VehicleRandomiser
from fishtail.envs.tables import TaskParams, TaskTables
from fishtail.level.built_in.drift_pad import CIRCLE_RADIUS
from fishtail.level.level import MAX_GRAVITY, Level
from fishtail.level.loading import LevelLike, load_level
from fishtail.level.options import OPTION_NAMES
from fishtail.level.roads.centre_line import MODEL_WIDTH
from fishtail.level.routes import Route
from fishtail.race.cones import CONE_PENALTY, prop_homes
from fishtail.race.course import course_of
from fishtail.spec.loading import VehicleLike, load_vehicle
from fishtail.spec.scale import scale_of
from fishtail.spec.vehicle import tail_reach
from fishtail.world.simulation import HZ_RANGE

MAX_CARS, LATEST_VERSION = 64, 1

_STEPS_A_SECOND = 15
_CIRCLE_HALF_WIDTH = 5.0  # m, as it is painted
_SHORT_OF_END = 1.0  # m from the end of an open route, where it counts as reached
_LOWEST_WALL = 0.4  # m
_MISPLACED = {"max_episode_steps": "parallel_env calls it max_cycles"}


class _TaskDefaults(NamedTuple):
    code: int
    vehicle: str
    level: str
    speed_unit: float  # m/s
    reach: float  # m
    has_handbrake: bool = False


_DEFAULTS = {
    "race": _TaskDefaults(tables.RACE, "sports", "circuit", 40.0, 120.0),
    "drift": _TaskDefaults(tables.DRIFT, "muscle", "drift-pad", 15.0, 40.0, has_handbrake=True),
    "trail": _TaskDefaults(tables.TRAIL, "offroader", "trail", 8.0, 20.0),
}


class Task:
    """One task on one level. With `cars`, it is a race of so many."""

    def __init__(
        self,
        name: str,
        *,
        version: int = 0,
        cars: int | None = None,
        vehicle: VehicleLike | list[VehicleLike] | None = None,
        level: LevelLike | None = None,
        route: Route | str | None = None,
        laps: int | None = None,
        mass_scale: float | tuple[float, float] = 1.0,
        grip_scale: float | tuple[float, float] = 1.0,
        random_start: bool = True,
        assist: float = 0.0,
        gravity: float | None = None,
        hz: float = 60,
        ticks_per_step: int | None = None,
        observation: Any = None,
        action: str = "pedals",
    ) -> None:
        if name not in _DEFAULTS:
            raise InputError(unknown_name("task", name, _DEFAULTS))
        defaults = self._defaults = _DEFAULTS[name]
        self.version = checks.whole_number("version", version, 0, LATEST_VERSION)
        self.cars = None if cars is None else checks.whole_number("cars", cars, 1, MAX_CARS)
        self.hz = checks.number("hz", hz, *HZ_RANGE)
        ticks = round(self.hz / _STEPS_A_SECOND) if ticks_per_step is None else ticks_per_step
        self.ticks = checks.whole_number("ticks_per_step", ticks, 1, self.hz)
        self.assist, self.random_start = checks.number("assist", assist, 0, 1), bool(random_start)
        vehicles = _listed("vehicle", _usual_vehicle(defaults, self.version) if vehicle is None else vehicle)
        specs = [load_vehicle(each) for each in vehicles]
        self.scale = max(map(scale_of, specs))
        self.randomiser = VehicleRandomiser(specs, mass_scale, grip_scale)
        sizes = [(spec.length / 2, tail_reach(spec), spec.width / 2) for spec in specs]
        self.footprint = VehicleBounds(*np.max(sizes, axis=0).tolist())
        self.observer = Observer(observation, has_rivals=cars is not None)
        self.actions = Actions(action, defaults.has_handbrake, specs, self.seconds)
        self.level = load_level(defaults.level if level is None else level)
        pull = self.level.gravity if gravity is None else gravity
        self.gravity = checks.number("gravity", pull, 0, MAX_GRAVITY)
        self.route = _chosen_route(self.level, route, defaults)
        self.has_heights = bool(self.route.points[:, 2].any())
        self._laps = math.inf if laps is None else checks.whole_number("laps", laps, 1, 10**6)
        if not self.route.closed and laps not in (None, 1):
            raise InputError(f"the route is open, so it cannot be driven for {laps} laps")
        self.task_tables = self._build_tables()
        self._warn_of_props()
        self._warn_of_mismatches()

    @property
    def seconds(self) -> float:
        """The duration of one step."""
        return self.ticks / self.hz

    def info(self, episodes: Rows) -> dict[str, Any]:
        """What `info` holds, as new arrays."""
        ending = episodes["ending"]
        info = {
            "progress_m": episodes["distance"] - episodes["origin"],
            "laps": episodes["laps"].copy(),
            "lap_time_s": episodes["lap_time"].copy(),
            "off_road_s": episodes["off_road_time"].copy(),
            "crashed": ending == tables.CRASHED,
            "off_course": ending == tables.OFF_COURSE,
            "finished": ending == tables.FINISHED,
        }
        return info | {"cones": episodes["cones"].copy()} if self.version else info

    def new_episodes(self, distances: Floats, origins: Floats) -> Rows:
        """New episodes, of cars set down at `distances`, whose laps count from `origins`."""
        episodes = tables.Episode.table(len(distances))
        episodes["distance"], episodes["origin"], episodes["fresh"] = distances, origins, True
        episodes["goal"] = math.inf if self.route.closed else self.route.length - _SHORT_OF_END * self.scale
        return episodes

    def _warn_of_props(self) -> None:
        props, name = self.level.props, self.level.name
        if self.version or not props:
            return
        if self.cars is None:
            fate = f"leaves out the {len(props)} props of the level {name!r}, so cars drive through them"
        elif cones := sum(prop.shape == "cone" for prop in props):
            fate = f"gives no penalty for the {cones} cones of the level {name!r}"
        else:
            return
        advice = "A -v1 task, or parallel_env(version=1), has every prop and counts the cones"
        warnings.warn(f"Version 0 of this task {fate}. {advice}.", stacklevel=2)

    def _warn_of_mismatches(self) -> None:
        name, width = self.level.name, float(np.median(self.route.left + self.route.right))
        if self.scale == 1 and 0 < width < min(MODEL_WIDTH, 4 * self.footprint.half_width):
            advice = 'give vehicle="f1tenth", or load the level with scale=10'
            warnings.warn(
                f"The road of {name!r} is {width:.1f} m wide, for model cars; {advice}.", stacklevel=2
            )
        if self.observer.has_flat_lidar and not (self.level.props or _has_walls(self.level, self.scale)):
            advice = "a track's file and random_circuit take wall_height="
            warnings.warn(f"The level {name!r} has no walls for a lidar to see; {advice}.", stacklevel=2)

    def _build_tables(self) -> TaskTables:
        defaults, task_params = self._defaults, TaskParams.table(1)
        task_params["task"], task_params["scale"] = defaults.code, self.scale
        task_params["speed_unit"] = defaults.speed_unit * math.sqrt(self.scale)
        task_params["reach"] = defaults.reach * self.scale
        task_params["seconds"], task_params["laps"], task_params["max_height"] = (
            self.seconds,
            self._laps,
            _highest_point(self.level),
        )
        task_params["ends_when_stuck"] = self.version > 0 and self.cars is not None
        task_params["version"], task_params["sees_route"] = self.version, self.observer.sees_route
        parts: Any = (
            task_params,
            course_of(self.route),
            prop_homes(self.level, counts_cones=self.version > 0),
        )
        return TaskTables(*parts)


def tasks_for(name: str, *, level: Any = None, **options: Any) -> list[Task]:
    """The task on each of a list of levels, or on the one."""
    known = inspect.signature(Task).parameters
    if unknown := options.keys() - known:
        option = min(unknown)
        hint = _MISPLACED.get(option) or ("give it to load_level" if option in OPTION_NAMES else "")
        raise InputError(
            f"unknown argument {option!r}; {hint}" if hint else unknown_name("argument", option, known)
        )
    return [Task(name, level=each, **options) for each in _listed("level", level)]


def places_in_race(episodes: Rows, progress: Floats) -> Ints:
    """Along the last axis, from 1: those that have finished by their times with penalties, then the rest."""
    has_finished = episodes["ending"] == tables.FINISHED
    times = np.where(has_finished, episodes["lap_began"] + CONE_PENALTY * episodes["cones"], np.inf)
    places: Ints = np.lexsort((-progress.reshape(times.shape), times)).argsort() + 1
    return places


def checked_seed(seed: Any) -> int | None:
    return None if seed is None else checks.whole_number("seed", seed, 0)


def _usual_vehicle(defaults: _TaskDefaults, version: int) -> VehicleLike:
    """The `muscle` slides only in swings. The `gt` can hold a slide, once its aids allow one."""
    if defaults.code != tables.DRIFT or version == 0:
        return defaults.vehicle
    aids = dict.fromkeys(("traction_control", "stability_control", "steering_limit"), False)
    return load_vehicle("gt").replace(aids=aids)


def _listed(name: str, given: Any) -> list[Any]:
    if not isinstance(given, list | tuple):
        return [given]
    if not given or any(each is None for each in given):
        raise InputError(f"{name} must be one {name} or a list of at least one, got {brief(given)}")
    return list(given)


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
    turns = 1j * CIRCLE_RADIUS * (1 - direction(np.linspace(0, math.tau, 256, endpoint=False)))
    points = complex(*spawn.at[:2]) + rotated(turns, spawn.heading)
    widths = (_CIRCLE_HALF_WIDTH, _CIRCLE_HALF_WIDTH)
    return Route(np.column_stack([points.real, points.imag]), *widths, closed=True)


def _has_walls(level: Level, scale: float) -> bool:
    faces: Any = level.terrain.faces
    rises = np.maximum(np.abs(faces["edge_1"][:, 2]), np.abs(faces["edge_2"][:, 2]))
    return bool((rises > _LOWEST_WALL * scale).any())


def _highest_point(level: Level) -> float:
    faces: Any = level.terrain.faces
    rises = np.maximum(np.maximum(faces["edge_1"][:, 2], faces["edge_2"][:, 2]), 0)
    return float((faces["corner"][:, 2] + rises).max(initial=-math.inf))
