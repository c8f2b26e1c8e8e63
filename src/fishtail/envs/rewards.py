"""A step's reward, and the end of an episode. docs/agents.md gives the same rules in words."""

import math

from fishtail.compute.elementary import hypot
from fishtail.compute.kernels import kernel
from fishtail.compute.vectors import clamp, length
from fishtail.envs.route_queries import across_road, locate, offset_from, spot_at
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

_FOR_A_METRE, _FOR_FAILING, _FOR_FINISHING = 0.1, -5.0, 5.0

_RUN_OFF = 1.0  # m that the chassis centre may be past an edge
_BACK_OFF = 5.0  # m that it may be behind the start of an open route
_OVERTURNED = 0.2  # the height of the tip of its up axis
_LEEWAY = 2.0  # m in a step beyond what its speed explains, past which it was moved by other means

_DRIFT_FULL, _DRIFT_FADES, _SPUN = (math.radians(angle) for angle in (30, 60, 90))
_DRIFT_SPEED = 5.0  # m/s
_WITHOUT_DRIFT = 0.2  # With nothing for plain driving, a learner settles for standing still.


@kernel
def score(course: TaskTables, episode: Episode, car: VehicleMotion, is_stopped: bool) -> None:
    """Judge the step that has just been taken."""
    rules, episode.reward = course.rules[0], 0.0
    if episode.ending != RUNNING:
        return
    gain = _follow(course, episode, car)
    if episode.fresh:
        episode.fresh = False
        return
    episode.steps += 1
    _count_laps(rules, episode, gain)
    spot = spot_at(course, episode.distance)
    offset = offset_from(spot, car.centre.x, car.centre.y)
    past_edge = max(offset - spot.left, -offset - spot.right)
    is_on_road = past_edge + car.half_width <= 0
    episode.off_road_time += 0.0 if is_on_road else rules.seconds
    # Going back costs in full, or a car could earn by going to and fro.
    merit = _merit(rules, car, is_on_road, across_road(spot, offset)) if gain > 0 else 1.0
    episode.reward = _FOR_A_METRE * gain * merit

    if is_stopped or car.axes.up.z < _OVERTURNED:
        episode.ending = CRASHED
    elif past_edge > _RUN_OFF or (not rules.closed and episode.distance < -_BACK_OFF):
        episode.ending = OFF_COURSE
    elif episode.distance >= episode.goal:
        episode.ending = FINISHED
    if episode.ending != RUNNING:
        episode.reward += _FOR_FINISHING if episode.ending == FINISHED else _FOR_FAILING


@kernel
def _follow(course: TaskTables, episode: Episode, car: VehicleMotion) -> float:
    """Find the car on the route, and return the metres that it has driven along it."""
    rules, speed, before = course.rules[0], length(car.velocity), episode.distance
    moved = 0.0 if episode.fresh else hypot(car.centre.x - episode.x, car.centre.y - episode.y)
    was_placed = moved > 2 * max(speed, episode.speed) * rules.seconds + _LEEWAY
    spot = spot_at(course, before)
    within = rules.length if was_placed else 2 * moved + spot.left + spot.right
    episode.distance = locate(course, car.centre.x, car.centre.y, before, within)
    episode.x, episode.y, episode.speed = car.centre.x, car.centre.y, speed
    if episode.fresh and episode.origin == before:
        episode.origin = episode.distance
    elif was_placed and rules.closed:  # A jump is no part of a lap.
        episode.origin += episode.distance - before
    if rules.closed:
        episode.goal = episode.origin + rules.laps * rules.length
    return 0.0 if was_placed else episode.distance - before


@kernel
def _count_laps(rules: TaskParams, episode: Episode, gain: float) -> None:
    line = episode.origin + (episode.laps + 1) * rules.length if rules.closed else episode.goal
    if episode.distance >= line and gain > 0:
        crossed = (episode.steps - min((episode.distance - line) / gain, 1.0)) * rules.seconds
        episode.laps += 1
        episode.lap_time, episode.lap_began = crossed - episode.lap_began, crossed


@kernel
def _merit(rules: TaskParams, car: VehicleMotion, is_on_road: bool, across: float) -> float:
    """What a metre driven like this is worth, from 0 to 1."""
    if not is_on_road:
        return 0.0
    if rules.task == RACE:
        return 1.0
    if rules.task == DRIFT:
        angle = abs(car.slip_angle)
        rising = angle / _DRIFT_FULL
        falling = (_SPUN - angle) / (_SPUN - _DRIFT_FADES)
        slide = clamp(min(rising, falling), 0.0, 1.0) if length(car.velocity) >= _DRIFT_SPEED else 0.0
        return _WITHOUT_DRIFT + (1.0 - _WITHOUT_DRIFT) * slide
    return (1.0 - across * across) * car.grounded
