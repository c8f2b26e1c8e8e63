"""The ISO 3888-2 lane change, with the line optimised for each vehicle.

One fixed line would measure the driver as much as the vehicle. So each iteration takes finite differences
over the line's parameters and the speed, and then a Levenberg-Marquardt step toward more speed with every
cone clear.
"""

import math

import numpy as np

from fishtail.bench.manoeuvres import lane_change_course
from fishtail.bench.manoeuvres.tables import LANE_CHANGE
from fishtail.bench.manoeuvres.trials import Log, Manoeuvre, Trial
from fishtail.bench.measurements import KMH, Measurements, NotMeasurableError
from fishtail.compute import array_math, elementary
from fishtail.compute.elementary import square
from fishtail.compute.records import Floats
from fishtail.level.level import STANDARD_GRAVITY

_ITERATIONS = 14
_NEWTON_STEPS = 20
_SCALES = np.array([2.0, 2.0, 2.0, 2.0, 0.25, 0.25, 0.06, 0.15])  # of the line's numbers, and of log speed
_DIFFERENCE_STEP = 0.05  # scales
_MARGIN = 0.04  # m that the driver tries to leave
_SPEED_WEIGHT = 0.005  # m^2 of lost margin that a scale of speed is worth
_UNREACHED_CLEARANCE = -3.0  # m: the clearance of cones that it never got to
_EASY_CURVATURE = 0.06  # 1/m; the first speed is that at which this would use all the grip
_SLOWEST = 15 * KMH


def lane_change(measurements: Measurements) -> Manoeuvre:
    measurements.require_speed(_SLOWEST)
    width = max(
        measurements.spec.width, measurements.spec.trailer.width if measurements.spec.trailer else 0.0
    )
    limits = np.array([elementary.log(speed) for speed in (_SLOWEST, measurements.top_speed)]) / _SCALES[-1]
    plan = _first_plan(measurements, width)
    plan[-1] = np.clip(plan[-1], *limits)
    tried, least_cost, damping = plan, math.inf, 0.003
    clean: list[Log] = []
    for _ in range(_ITERATIONS):
        (log,) = yield [_trial(measurements, tried, width)]
        if _gaps(log).min() >= 0:
            clean.append(log)
        if (cost := _cost(_gaps(log), tried[-1])) < least_cost:
            plan, gaps, least_cost, damping = tried, _gaps(log), cost, damping / 2
            logs = yield [
                _trial(measurements, plan - delta, width) for delta in np.eye(len(plan)) * _DIFFERENCE_STEP
            ]
            slopes = np.transpose([(gaps - _gaps(log)) / _DIFFERENCE_STEP for log in logs])
        else:
            damping *= 4
        tried = plan + _step(gaps, slopes, damping, limits - plan[-1])
    if not clean:
        raise NotMeasurableError("no speed takes it through the cones")
    fastest = max(clean, key=_entry_speed)
    measurements.figures["lane_change_kmh"] = _entry_speed(fastest) / KMH
    measurements.add_curve(
        "lane_change", fastest.samples["x"] - lane_change_course.ENTRY, fastest.samples["y"]
    )


def _first_plan(measurements: Measurements, width: float) -> Floats:
    """The numbers of a line, and the log of a speed, all over their scales."""
    _, side, last = (lane_change_course.lane(number, width) for number in range(3))
    grip = max(measurements.spec.friction * measurements.grip, 0.01) * STANDARD_GRAVITY
    ends = np.array([10.5, 29.0, 33.0, 53.0]) + lane_change_course.ENTRY
    middles = ((side[2] + side[3]) / 2 - 0.1, (last[2] + last[3]) / 2)
    plan: Floats = np.array([*ends, *middles, 0.1, elementary.log(grip / _EASY_CURVATURE) / 2]) / _SCALES
    return plan


def _trial(measurements: Measurements, plan: Floats, width: float) -> Trial:
    *line, log_speed = plan * _SCALES
    return Trial(
        measurements.unlimited_spec,
        measurements.assist,
        30.0,
        LANE_CHANGE,
        elementary.exp(log_speed),
        width,
        line=line,
    )


def _gaps(log: Log) -> Floats:
    gaps: Floats = np.maximum(
        np.where(np.isinf(log.clearances), _UNREACHED_CLEARANCE, log.clearances), _UNREACHED_CLEARANCE
    )
    if log.failure or log.samples["x"][-1] < lane_change_course.EXIT:
        gaps[-1] = _UNREACHED_CLEARANCE
    return gaps


def _entry_speed(log: Log) -> float:
    return float(log.samples["speed"][np.argmax(log.samples["x"] >= lane_change_course.THROTTLE_OFF)])


def _cost(gaps: Floats, speed: float) -> float:
    return float(np.square(np.minimum(gaps - _MARGIN, 0)).sum() - _SPEED_WEIGHT * speed)


def _step(gaps: Floats, slopes: Floats, damping: float, room: Floats) -> Floats:
    """The step that minimises `_cost` with the gaps linearised. `room` bounds the change of speed."""
    step = _newton_minimum(gaps, slopes, damping, np.eye(slopes.shape[1])[-1] * _SPEED_WEIGHT / 2)
    if room[0] <= step[-1] <= room[1]:
        return step
    speed = np.clip(step[-1], *room)
    return np.append(
        _newton_minimum(gaps + slopes[:, -1] * speed, slopes[:, :-1], damping, np.zeros(len(step) - 1)), speed
    )


def _newton_minimum(gaps: Floats, slopes: Floats, damping: float, pull: Floats) -> Floats:
    """Newton's method, on a cost that is quadratic for as long as the same cones are too near."""
    step, shares = np.zeros(len(pull)), 1 / (1 << np.arange(12)[:, None])
    for _ in range(_NEWTON_STEPS):
        is_near = gaps + array_math.matmul(slopes, step) < _MARGIN
        near = slopes[is_near]
        goal = array_math.solve(
            array_math.matmul(near.T, near) + damping * np.eye(len(pull)),
            pull + array_math.matmul(near.T, _MARGIN - gaps[is_near]),
        )
        if np.array_equal(gaps + array_math.matmul(slopes, goal) < _MARGIN, is_near):
            return np.asarray(goal, np.float64)
        tries = step + shares * (goal - step)
        lost = np.minimum(gaps + array_math.matmul(tries, slopes.T) - _MARGIN, 0)
        step = tries[np.argmin(square(lost).sum(axis=1) + (tries * (damping * tries - 2 * pull)).sum(axis=1))]
    return step
