"""Steering: the slew that gives the wheel weight, and a lock that shrinks with speed."""

from fishtail.compute.elementary import atan, tan
from fishtail.compute.kernels import kernel
from fishtail.compute.vectors import Vec3, clamp
from fishtail.vehicle.tables import Controls, VehicleParams, VehicleState, WheelParams

_GRAVITY = 9.81


@kernel
def steer(
    controls: Controls,
    vehicle: VehicleState,
    tuning: VehicleParams,
    speed: float,
    authority: float,
    dt: float,
) -> None:
    slew_steering(controls, vehicle, tuning, dt)
    vehicle.previous_curvature = vehicle.curvature
    point_wheels(vehicle, tuning, vehicle.steering * _street_lock(tuning, speed) * authority)


@kernel
def slew_steering(controls: Controls, vehicle: VehicleState, tuning: VehicleParams, dt: float) -> None:
    most = tuning.steer_rate * dt
    vehicle.steering += clamp(clamp(controls.steer, -1.0, 1.0) - vehicle.steering, -most, most)


@kernel
def point_wheels(vehicle: VehicleState, tuning: VehicleParams, angle: float) -> None:
    # tan(angle) by its Pade approximant, good to 1e-7 within the greatest lock.
    squared = angle * angle
    rise, run = angle * (945.0 + squared * (squared - 105.0)), 945.0 + squared * (15.0 * squared - 420.0)
    vehicle.curvature = rise / (run * tuning.steer_base)


@kernel
def lock_at(tuning: VehicleParams, speed: float) -> float:
    """The angle of the wheels at full steering."""
    if not tuning.sim:
        return _street_lock(tuning, speed)
    if not tuning.steering_limit:
        return tuning.steer_lock
    if abs(speed) < tuning.town_speed:
        # Down to full lock, the angle that asks as much of the tyres as town_lock does at town_speed.
        return min(tuning.steer_lock, tuning.town_lock * tuning.town_speed**2 / max(speed * speed, 1e-6))
    pace = min((abs(speed) - tuning.town_speed) / (tuning.fast_speed - tuning.town_speed), 1.0)
    return min(tuning.steer_lock, tuning.town_lock + (tuning.steer_lock_high_speed - tuning.town_lock) * pace)


@kernel
def steer_for(
    tuning: VehicleParams, vehicle: VehicleState, curvature: float, speed: float, full_lock: bool = False
) -> float:
    """The steer control that holds a steady path, as far as the tyres allow."""
    if tuning.turn_assisted and vehicle.assist > 0.0:
        return clamp(curvature / max(assisted_curvature(tuning, vehicle.assist, speed, 1.0), 1e-6), -1.0, 1.0)
    angle = atan(curvature * tuning.steer_base) + tuning.understeer * curvature * speed * speed
    return clamp(angle / max(tuning.steer_lock if full_lock else lock_at(tuning, speed), 1e-3), -1.0, 1.0)


@kernel
def assisted_curvature(tuning: VehicleParams, assist: float, speed: float, grip: float) -> float:
    """Of the path at full steering. The dial takes it from the bare car's to the turn assist's."""
    squared = max(speed * speed, 1e-6)
    bare = tan(lock_at(tuning, speed)) / (tuning.steer_base + tuning.understeer * squared)
    bare = min(bare, tuning.friction * grip * _GRAVITY / squared)
    assisted = min(tan(tuning.steer_lock) / tuning.steer_base, tuning.turn_acceleration * grip / squared)
    return bare + (assisted - bare) * assist


@kernel
def _street_lock(tuning: VehicleParams, speed: float) -> float:
    pace = min(abs(speed) / tuning.top_speed, 1.0)
    return tuning.steer_lock + (tuning.steer_lock_high_speed - tuning.steer_lock) * pace


@kernel
def pointing_of(mount: WheelParams, curvature: float) -> Vec3:
    """With Ackermann steering, every wheel's axis points at the centre of the turn. Not of unit length."""
    return Vec3(1.0 - curvature * mount.ackermann_arm, curvature * mount.steer_arm, 0.0)
