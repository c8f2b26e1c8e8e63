"""What the suspension's and the steering's geometry do in a steady turn."""

import math

import numpy as np

from fishtail.bench.manoeuvres.steady_turns import circle, steady_state
from fishtail.bench.manoeuvres.trials import Manoeuvre
from fishtail.bench.measurements import KMH, NOT_SIM, Measurements, NotMeasurableError
from fishtail.compute import elementary
from fishtail.level.level import STANDARD_GRAVITY
from fishtail.vehicle.parameters import blueprint_of
from fishtail.world.readings import wheel_steer

_SPEED, _LATERAL = 60 * KMH, 4.0


def steady_corner(measurements: Measurements) -> Manoeuvre:
    """To the left, so the outer wheels are the right ones."""
    measurements.require_speed(20 * KMH)
    spec, trial = measurements.spec, circle(measurements, min(_SPEED, 0.6 * measurements.top_speed), _LATERAL)
    (log,) = yield [trial]
    _, speed, yaw_rate = steady_state(trial, log)
    measurements.figures["roll_deg_g"] = math.degrees(log.roll) / (speed * yaw_rate / STANDARD_GRAVITY)
    if spec.model != "sim":
        raise NotMeasurableError(NOT_SIM)
    blueprint = blueprint_of(spec)
    mounts = blueprint.wheel_params
    curvature = elementary.tan(log.samples["steer_angle"][-1]) / blueprint.tuning["steer_base"][0]
    steered = wheel_steer(curvature, mounts["steer_arm"], mounts["ackermann_arm"], 0.0)
    toes = np.degrees(log.wheel_steer[: len(mounts)] - steered)
    for end, wheel in (("front", 1 if spec.axles[0].track else 0), ("rear", len(mounts) - 1)):
        measurements.figures[f"camber_{end}_deg"] = math.degrees(log.wheel_camber[wheel])
        measurements.figures[f"toe_{end}_deg"] = float(toes[wheel])
    measurements.figures["steering_torque_nm"] = -log.mean("steering_torque", log.time[-1] - 0.5)
