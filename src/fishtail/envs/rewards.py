"""A step's reward, and the end of an episode. docs/agents.md gives the same rules in words."""

import math

from fishtail.compute.elementary import hypot
from fishtail.compute.kernels import kernel
from fishtail.compute.vectors import clamp, length
from fishtail.envs.tables import (
    CRASHED,
    DRIFT,
    FINISHED,
    OFF_COURSE,
    RACE,
    RUNNING,
    Episode,
    TaskParams,
    TaskTables,
)
from fishtail.envs.vehicle_motion import VehicleMotion
from fishtail.race.cones import CONE_PENALTY
from fishtail.race.course import across_road, offset_from, route_point_at
from fishtail.race.laps import follow, share_before

_REWARD_PER_METRE, _FAILURE_REWARD, _FINISH_REWARD = 0.1, -5.0, 5.0

_MAX_PAST_EDGE = 1.0  # m that the chassis centre may be past an edge
_MAX_BEHIND_START = 5.0  # m that it may be behind the start of an open route
_OVERTURNED_UP_Z = 0.2  # the z of the car's up axis
_STUCK_SPEED, _STUCK_TIME = 0.5, 3.0  # m/s and s
_TELEPORT_MARGIN = 2.0  # m in a step, beyond what the speed explains

_DRIFT_FULL, _DRIFT_FADES, _SPUN = (math.radians(angle) for angle in (30, 60, 90))
_DRIFT_SPEED = 5.0  # m/s
_NO_DRIFT_FACTOR = 0.2  # With nothing for plain driving, a learner settles for standing still.
_BEND_AHEAD, _LEAST_BEND = 10.0, 0.05  # m, and rad within them


@kernel
def score(
    task_tables: TaskTables, episode: Episode, car: VehicleMotion, is_stopped: bool, is_touching: bool
) -> None:
    """Set the reward and the ending for the step that was just taken."""
    task_params, episode.reward = task_tables.task_params[0], 0.0
    if episode.ending != RUNNING:
        return
    gain = _update_progress(task_tables, episode, car)
    if episode.fresh:
        episode.fresh = False
        return
    episode.steps += 1
    cones, episode.new_cones = episode.new_cones, 0
    episode.cones += cones
    episode.lap_penalty += CONE_PENALTY * cones
    _count_laps(task_tables, episode, gain)
    point = route_point_at(task_tables.course, episode.distance)
    offset = offset_from(point, car.centre.x, car.centre.y)
    past_edge = max(offset - point.left, -offset - point.right)
    is_on_road = past_edge + car.half_width <= 0
    episode.off_road_time += 0.0 if is_on_road else task_params.seconds
    # Going back costs in full, or a car could earn by going to and fro.
    factor = _reward_factor(task_params, car, is_on_road, across_road(point, offset)) if gain > 0 else 1.0
    if task_params.task == DRIFT and task_params.version > 0 and gain > 0 and is_on_road:
        factor = _steady_drift_factor(task_tables, episode, car)
    episode.reward = _REWARD_PER_METRE * gain * factor
    if cones:  # They cost the metres that the car would drive in their penalty.
        episode.reward -= _REWARD_PER_METRE * CONE_PENALTY * cones * episode.speed

    is_stuck = (
        task_params.ends_when_stuck
        and is_touching
        and episode.speed < _STUCK_SPEED * math.sqrt(task_params.scale)
    )
    episode.stuck_time = episode.stuck_time + task_params.seconds if is_stuck else 0.0
    if (
        is_stopped
        or episode.hit_level
        or episode.stuck_time > _STUCK_TIME
        or car.axes.up.z < _OVERTURNED_UP_Z
    ):
        episode.ending = CRASHED
    elif past_edge > _MAX_PAST_EDGE * task_params.scale or (
        not task_tables.course.closed and episode.distance < -_MAX_BEHIND_START * task_params.scale
    ):
        episode.ending = OFF_COURSE
    elif episode.distance >= episode.goal:
        episode.ending = FINISHED
    if episode.ending != RUNNING:
        episode.reward += _FINISH_REWARD if episode.ending == FINISHED else _FAILURE_REWARD


@kernel
def _update_progress(task_tables: TaskTables, episode: Episode, car: VehicleMotion) -> float:
    """Find the car on the route, and return the metres that it has driven along it."""
    task_params, speed, before = task_tables.task_params[0], length(car.velocity), episode.distance
    moved = 0.0 if episode.fresh else hypot(car.centre.x - episode.x, car.centre.y - episode.y)
    teleported = (
        moved > 2 * max(speed, episode.speed) * task_params.seconds + _TELEPORT_MARGIN * task_params.scale
    )
    episode.distance = follow(
        task_tables.course,
        before,
        task_tables.course.length if teleported else moved,
        car.centre.x,
        car.centre.y,
    )
    episode.x, episode.y, episode.speed = car.centre.x, car.centre.y, speed
    if episode.fresh and episode.origin == before:
        episode.origin = episode.distance
    elif teleported and task_tables.course.closed:  # A jump is no part of a lap.
        episode.origin += episode.distance - before
    if task_tables.course.closed:
        episode.goal = episode.origin + task_params.laps * task_tables.course.length
    return 0.0 if teleported else episode.distance - before


@kernel
def _count_laps(task_tables: TaskTables, episode: Episode, gain: float) -> None:
    task_params = task_tables.task_params[0]
    line = (
        episode.origin + (episode.laps + 1) * task_tables.course.length
        if task_tables.course.closed
        else episode.goal
    )
    if episode.distance >= line and gain > 0:
        crossed = (episode.steps - share_before(line, episode.distance, gain)) * task_params.seconds
        episode.laps += 1
        episode.lap_time, episode.lap_began = crossed - episode.lap_began + episode.lap_penalty, crossed
        episode.lap_penalty = 0.0


@kernel
def _reward_factor(task_params: TaskParams, car: VehicleMotion, is_on_road: bool, across: float) -> float:
    """The share of the progress reward that this driving earns, from 0 to 1."""
    if not is_on_road:
        return 0.0
    if task_params.task == RACE:
        return 1.0
    if task_params.task == DRIFT:
        return _drift_factor(car, abs(car.slip_angle), task_params.scale)
    return (1.0 - across * across) * car.grounded


@kernel
def _steady_drift_factor(task_tables: TaskTables, episode: Episode, car: VehicleMotion) -> float:
    """In a bend only a slide with the nose to the inside counts, so that weaving does not pay."""
    here = route_point_at(task_tables.course, episode.distance)
    ahead = route_point_at(
        task_tables.course, episode.distance + _BEND_AHEAD * task_tables.task_params[0].scale
    )
    bend = here.cos * ahead.sin - here.sin * ahead.cos
    angle = abs(car.slip_angle) if abs(bend) < _LEAST_BEND else -car.slip_angle * math.copysign(1.0, bend)
    return _drift_factor(car, angle, task_tables.task_params[0].scale)


@kernel
def _drift_factor(car: VehicleMotion, angle: float, scale: float) -> float:
    rising, falling = angle / _DRIFT_FULL, (_SPUN - angle) / (_SPUN - _DRIFT_FADES)
    slide = (
        clamp(min(rising, falling), 0.0, 1.0)
        if length(car.velocity) >= _DRIFT_SPEED * math.sqrt(scale)
        else 0.0
    )
    return _NO_DRIFT_FACTOR + (1.0 - _NO_DRIFT_FACTOR) * slide
