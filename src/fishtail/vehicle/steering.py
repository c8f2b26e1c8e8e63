"""Steering: the slew that gives the wheel weight, and a lock that shrinks with speed."""

from fishtail.compute.elementary import atan, tan
from fishtail.compute.kernels import kernel
from fishtail.compute.simd import where
from fishtail.compute.vectors import Vec3, clamp
from fishtail.vehicle.tables import Controls, VehicleParams, VehicleState, WheelParams

_GRAVITY = 9.81


@kernel
def steer(
    controls: Controls, vehicle: VehicleState, tune: VehicleParams, speed: float, authority: float, dt: float
) -> None:
    slew_steering(controls, vehicle, tune, dt)
    vehicle.previous_curvature = vehicle.curvature
    point_wheels(vehicle, tune, vehicle.steering * _street_lock(tune, speed) * authority)


@kernel
def slew_steering(controls: Controls, vehicle: VehicleState, tune: VehicleParams, dt: float) -> None:
    most = tune.steer_rate * dt
    vehicle.steering += clamp(clamp(controls.steer, -1.0, 1.0) - vehicle.steering, -most, most)


@kernel
def point_wheels(vehicle: VehicleState, tune: VehicleParams, angle: float) -> None:
    # tan(angle) by its Pade approximant, good to 1e-7 within the greatest lock.
    squared = angle * angle
    rise, run = angle * (945.0 + squared * (squared - 105.0)), 945.0 + squared * (15.0 * squared - 420.0)
    vehicle.curvature = rise / (run * tune.steer_base)


@kernel
def lock_at(tune: VehicleParams, speed: float) -> float:
    """The angle of the wheels at full steering."""
    if not tune.sim:
        return _street_lock(tune, speed)
    if not tune.steering_limit:
        return tune.steer_lock
    if abs(speed) < tune.town_speed:
        # Down to full lock, the angle that asks as much of the tyres as town_lock does at town_speed.
        return min(tune.steer_lock, tune.town_lock * tune.town_speed**2 / max(speed * speed, 1e-6))
    pace = min((abs(speed) - tune.town_speed) / (tune.fast_speed - tune.town_speed), 1.0)
    return min(tune.steer_lock, tune.town_lock + (tune.steer_lock_high_speed - tune.town_lock) * pace)


@kernel
def steer_for(tune: VehicleParams, vehicle: VehicleState, curvature: float, speed: float) -> float:
    """The steer control that holds a steady path, as far as the tyres allow."""
    if tune.turn_assisted and vehicle.assist > 0.0:
        return clamp(curvature / max(assisted_curvature(tune, vehicle.assist, speed, 1.0), 1e-6), -1.0, 1.0)
    angle = atan(curvature * tune.steer_base) + tune.understeer * curvature * speed * speed
    return clamp(angle / max(lock_at(tune, speed), 1e-3), -1.0, 1.0)


@kernel
def assisted_curvature(tune: VehicleParams, assist: float, speed: float, grip: float) -> float:
    """Of the path at full steering. The dial takes it from the bare car's to the turn assist's."""
    squared = max(speed * speed, 1e-6)
    bare = tan(lock_at(tune, speed)) / (tune.steer_base + tune.understeer * squared)
    bare = min(bare, tune.friction * grip * _GRAVITY / squared)
    assisted = min(tan(tune.steer_lock) / tune.steer_base, tune.turn_acceleration * grip / squared)
    return bare + (assisted - bare) * assist


@kernel
def _street_lock(tune: VehicleParams, speed: float) -> float:
    pace = min(abs(speed) / tune.top_speed, 1.0)
    return tune.steer_lock + (tune.steer_lock_high_speed - tune.steer_lock) * pace


@kernel
def pointing_of(mount: WheelParams, curvature: float) -> Vec3:
    """Ackermann steering: every wheel's axis points at the centre of the turn. Not of unit length."""
    return Vec3(
        1.0 - where(mount.front, curvature * mount.position[1], 0.0), curvature * mount.steer_arm, 0.0
    )
