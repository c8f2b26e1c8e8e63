"""ABS, traction control and stability control: how much slip each allows, and what it asks of the brakes."""

import math

from fishtail.compute.kernels import kernel
from fishtail.compute.simd import where
from fishtail.compute.vectors import clamp
from fishtail.vehicle.sim.tables import WheelScratch
from fishtail.vehicle.steering import assisted_curvature
from fishtail.vehicle.tables import VehicleParams, VehicleState

_ABS_FROM = 1.0  # m/s; slower than this, wheels may lock
_ABS_REAR = 0.7  # of the front's slip, which leaves the rear its side grip
_LEAST_SLIP_SHARE = 0.3  # of the best slip, however hard the tyre corners
_LAUNCH_SLIDING = 0.4  # m/s that traction control always allows
_AIRBORNE_SLIDING = 2.0

_ALERT_FROM, _ALERT_FULL = 0.4, 0.7  # the rear's slip angle, over that of its most force
_ACTIVE_FROM = 4.0  # m/s
_YAW_TOLERANCE = 0.03  # rad/s
_YAW_GAIN = 14.0  # 1/s
_SLIDE_GAIN = 0.15  # rad/s of excess yaw that each further best slip angle of the rear counts as
_FULL_CUT = 3.0  # rad/s^2 of correction at which the engine is cut altogether


@kernel
def abs_floor(corner: WheelScratch, front: bool, speed_scale: float) -> float:
    """The least spin that ABS lets a wheel be braked to, or 0."""
    speed = abs(corner.roll_speed)
    sliding = corner.best_sliding * where(front, 1.0, _ABS_REAR * _left_by_cornering(corner))
    floor = math.copysign(max(speed - sliding, 0.5 * speed), corner.roll_speed) / corner.radius
    return where(speed < _ABS_FROM * speed_scale, 0.0, floor)


@kernel
def traction_sliding(corner: WheelScratch, speed_scale: float) -> float:
    """How much faster than the road traction control lets a tread run, in m/s."""
    launching = _LAUNCH_SLIDING * min(corner.best_sliding * 20, speed_scale)
    sliding = max(corner.best_sliding * _left_by_cornering(corner), launching)
    return where(corner.loaded, sliding, 0.1 * abs(corner.roll_speed) + _AIRBORNE_SLIDING)


@kernel
def _left_by_cornering(corner: WheelScratch) -> float:
    return max(1.0 - corner.side_use, _LEAST_SLIP_SHARE)


@kernel
def stabilising_yaw(
    vehicle: VehicleState,
    tuning: VehicleParams,
    speed: float,
    yaw_rate: float,
    rear_use: float,
    grip: float,
    speed_scale: float,
) -> float:
    """The yaw acceleration that stability control wants of a front brake.

    `rear_use` is the rear's `side_use`, positive if the tail slides to the right. `grip` is in m/s^2.
    """
    alert = clamp((abs(rear_use) - _ALERT_FROM) * (1.0 / (_ALERT_FULL - _ALERT_FROM)), 0.0, 1.0)
    if alert == 0.0 or speed < _ACTIVE_FROM * speed_scale:
        return 0.0
    asked, side = clamp(speed * vehicle.curvature, -grip / speed, grip / speed), math.copysign(1.0, rear_use)
    if tuning.turn_assisted and vehicle.assist > 0.0:
        assisted = vehicle.steering * assisted_curvature(tuning, vehicle.assist, speed, 1.0) * speed
        asked = max(asked * side, assisted * side) * side
    excess = (yaw_rate - asked) * side - _YAW_TOLERANCE + _SLIDE_GAIN * clamp(abs(rear_use) - 1.0, 0.0, 3.0)
    return -side * alert * _YAW_GAIN * max(excess, 0.0)


@kernel
def throttle_left(correction: float) -> float:
    return max(1.0 - abs(correction) * (1.0 / _FULL_CUT), 0.0)
