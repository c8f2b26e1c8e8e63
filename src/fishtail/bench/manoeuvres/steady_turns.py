"""Steady turns: the turning circle, the skidpad and the understeer gradient."""

import math

import numpy as np

from fishtail.bench.manoeuvres.tables import CIRCLE, HZ, SPIRAL, STEP
from fishtail.bench.manoeuvres.trials import Log, Manoeuvre, Trial
from fishtail.bench.measurements import (
    KMH,
    NOT_SIM,
    Measurements,
    NotMeasurableError,
    require_no_failure,
    running_mean,
)
from fishtail.compute import array_math
from fishtail.compute.elementary import square
from fishtail.level.level import STANDARD_GRAVITY
from fishtail.vehicle.parameters import blueprint_of

_WALKING_SPEED = 1.5  # m/s
_SKIDPAD_SPEED = 80 * KMH
_NEAR_LIMIT = 0.98  # of the most lateral acceleration
_RADIUS = 100.0  # m, of the understeer test
_LATERALS = (1.0, 2.0, 3.0, 4.0)  # m/s^2
_CIRCLE_TOLERANCE = 0.03  # of a circle's speed and lateral acceleration, if it never quite settles


def turning_circle(measurements: Measurements) -> Manoeuvre:
    measurements.require_speed(_WALKING_SPEED)
    seconds = 3.0 + 1 / measurements.spec.steer_rate
    (log,) = yield [Trial(measurements.spec, measurements.assist, seconds, STEP, _WALKING_SPEED, 1.0)]
    require_no_failure(log)
    speed, side_speed, yaw_rate = (
        log.mean(name, seconds - 1) for name in ("speed", "side_speed", "yaw_rate")
    )
    if yaw_rate < 1e-4:
        raise NotMeasurableError("it does not steer")
    wheels = blueprint_of(measurements.spec).wheel_params["position"][: measurements.spec.wheel_count, :2]
    centre = np.array([-side_speed, speed]) / yaw_rate
    measurements.figures["turning_circle_m"] = 2 * float(np.linalg.norm(wheels - centre, axis=1).max())
    front = measurements.spec.axles[0]
    if not (front.steered and front.track):
        raise NotMeasurableError("it has no pair of steered wheels in front")
    # The wheels' axes meet at the turn's centre when cot(outer) - cot(inner) is the track over the wheelbase.
    inner, outer = 1 / array_math.tan(log.wheel_steer[:2])
    base = blueprint_of(measurements.spec).wheel_params["steer_arm"][0]
    measurements.figures["ackermann_pct"] = 100 * float((outer - inner) * base / front.track)


def skidpad(measurements: Measurements) -> Manoeuvre:
    measurements.require_speed(_SKIDPAD_SPEED)
    limit = max(measurements.spec.friction * measurements.grip, 0.01) * STANDARD_GRAVITY
    (log,) = yield [
        Trial(
            measurements.unlimited_spec, measurements.assist, 45.0, SPIRAL, _SKIDPAD_SPEED, limit, lead_in=1.0
        )
    ]
    lateral = running_mean(log.samples["lateral"], HZ) / STANDARD_GRAVITY
    if log.time[-1] < 2.0:
        raise NotMeasurableError(log.failure or "it cannot hold 80 km/h in a turn")
    measurements.figures["skidpad_g"] = float(lateral.max())
    measurements.add_curve("skidpad", np.degrees(running_mean(log.samples["steer_angle"], HZ)), lateral)
    if measurements.spec.model != "sim":
        raise NotMeasurableError(NOT_SIM)
    torque = -running_mean(log.samples["steering_torque"], HZ)[
        : np.argmax(lateral >= _NEAR_LIMIT * lateral.max()) + 1
    ]
    if torque.max() <= 0:
        raise NotMeasurableError("its steering has no weight")
    measurements.figures["steering_lightening_pct"] = 100 * float(1 - torque[-1] / torque.max())


def circle(measurements: Measurements, speed: float, lateral: float) -> Trial:
    return Trial(measurements.unlimited_spec, measurements.assist, 12.0, CIRCLE, speed, lateral)


def steady_state(trial: Trial, log: Log) -> tuple[float, float, float]:
    """The steering angle, the speed and the yaw rate on which a circle ended."""
    start = require_no_failure(log).time[-1] - 0.5
    angle, speed, yaw_rate = (log.mean(name, start) for name in ("steer_angle", "speed", "yaw_rate"))
    if max(abs(speed * yaw_rate / trial.amount - 1), abs(speed / trial.speed - 1)) > _CIRCLE_TOLERANCE:
        raise NotMeasurableError(
            f"it cannot hold {abs(trial.amount):.2g} m/s² at {trial.speed / KMH:.0f} km/h"
        )
    return angle, speed, yaw_rate


def understeer(measurements: Measurements) -> Manoeuvre:
    measurements.require_speed(20 * KMH)
    radius = min(_RADIUS, square(0.8 * measurements.top_speed) / max(_LATERALS))
    trials = [
        circle(measurements, math.sqrt(pull * radius), side * pull) for side in (1, -1) for pull in _LATERALS
    ]
    logs = yield trials
    angle, speed, yaw_rate = np.array([steady_state(*pair) for pair in zip(trials, logs, strict=True)]).T
    base = blueprint_of(measurements.spec).tuning["steer_base"][0]
    lateral = np.abs(speed * yaw_rate) / STANDARD_GRAVITY
    extra = np.degrees(np.abs(angle) - array_math.arctan(base * np.abs(yaw_rate) / speed))
    measurements.figures["understeer_deg_g"] = float(
        array_math.least_squares(np.array([lateral, np.ones_like(lateral)]), extra)[0]
    )
    measurements.add_curve(
        "understeer", lateral.reshape(2, -1).mean(axis=0), extra.reshape(2, -1).mean(axis=0)
    )
