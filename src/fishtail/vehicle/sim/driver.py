"""From the controls to the steering, the pedals and the gear."""

from typing import NamedTuple

from fishtail.compute.elementary import atan
from fishtail.compute.kernels import kernel
from fishtail.compute.simd import any_of, load
from fishtail.compute.vectors import Vec3, clamp
from fishtail.vehicle.pedals import PARKING_SPEED, TURNAROUND_SPEED, is_down, update_boost
from fishtail.vehicle.sim.gearbox import automatic_gear, manual_gear, shift_to, start_engine, would_hunt
from fishtail.vehicle.sim.tables import ENGINE, NEUTRAL, SimParams
from fishtail.vehicle.steering import assisted_curvature, lock_at, point_wheels, slew_steering
from fishtail.vehicle.tables import AUTOMATIC_GEAR, Controls, VehicleParams, VehicleState

_LIMITER_FADE = 0.01  # the share of the top speed over which the throttle closes
_SLIDE_FROM = 0.1  # rad: in a greater slide, the steering limit gives way to let the driver catch it
_OPPOSITE_LOCK = 0.6  # of a drift's angle
_BRAKING_EAGERNESS = 0.7


class DriverInput(NamedTuple):
    throttle: float  # from 0 to 1, in whatever gear
    brake: float
    handbrake: bool
    limiter: float  # the share of any drive that the top speed leaves
    has_torques: bool  # whether it asks for any `wheel_torque`


@kernel
def update_steering(
    controls: Controls,
    vehicle: VehicleState,
    tuning: VehicleParams,
    velocity: Vec3,
    yaw_rate: float,
    dt: float,
) -> None:
    slew_steering(controls, vehicle, tuning, dt)
    lock = tuning.steer_lock if is_down(controls.full_lock) else lock_at(tuning, velocity.x)
    rear_sideways = velocity.y + yaw_rate * tuning.rear_x
    if rear_sideways * vehicle.steering > 0.0 and abs(rear_sideways) > _SLIDE_FROM * velocity.x > 0.0:
        lock = min(lock + atan(abs(rear_sideways) / velocity.x) - _SLIDE_FROM, max(tuning.steer_lock, lock))
    angle = vehicle.steering * lock
    if vehicle.assist > 0.0:
        angle = _assisted_angle(vehicle, tuning, velocity, lock)
    point_wheels(vehicle, tuning, angle * authority_of(vehicle, tuning))


@kernel
def _assisted_angle(vehicle: VehicleState, tuning: VehicleParams, velocity: Vec3, lock: float) -> float:
    """The front wheels follow the path that the arcade layer makes, or they would scrub against it."""
    if tuning.turn_assisted:
        lock = max(
            lock, atan(tuning.steer_base * assisted_curvature(tuning, vehicle.assist, velocity.x, 1.0))
        )
    angle = vehicle.steering * lock
    if vehicle.drift > 0.0 and velocity.x > 0.0:
        opposite = clamp(
            _OPPOSITE_LOCK * atan(velocity.y / velocity.x), -tuning.steer_lock, tuning.steer_lock
        )
        angle += (opposite - angle) * vehicle.drift * vehicle.assist
    return angle


@kernel
def authority_of(vehicle: VehicleState, tuning: VehicleParams) -> float:
    return tuning.landing_control if vehicle.stun_time > 0.0 else 1.0


@kernel
def work_pedals(
    controls: Controls,
    vehicle: VehicleState,
    tuning: VehicleParams,
    setup: SimParams,
    speed: float,
    wheel_rate: float,
    top_speed: float,
    dt: float,
) -> DriverInput:
    """`wheel_rate` is how fast the driven wheels would turn if they did not slip."""
    axis, brake = clamp(controls.throttle, -1.0, 1.0), clamp(controls.brake, 0.0, 1.0)
    has_torques = any_of(load(controls.wheel_torque) != 0.0) and not vehicle.stalled
    if vehicle.engine_speed <= 0.0:
        start_engine(setup, vehicle, axis, wheel_rate)
    vehicle.gear = min(vehicle.gear, setup.gear_count)

    if controls.gear <= AUTOMATIC_GEAR + 0.5:
        slowing = axis * speed < 0.0 and abs(speed) > TURNAROUND_SPEED * setup.speed_scale
        direction = 0.0 if slowing else axis
        effort = vehicle.eagerness if has_torques else direction
        gear = automatic_gear(setup, vehicle, direction, slowing or brake > 0.0, wheel_rate)
        if NEUTRAL < vehicle.gear < gear and would_hunt(setup, vehicle, effort, speed):
            gear = vehicle.gear
    else:
        gear = manual_gear(setup, vehicle, controls.gear, speed, wheel_rate)
        slowing = axis < 0.0 and gear >= NEUTRAL
    throttle, brake = (0.0, max(brake, abs(axis))) if slowing else (abs(axis), brake)
    shift_to(setup, vehicle, gear, max(throttle, _BRAKING_EAGERNESS * brake * (speed > PARKING_SPEED)), dt)

    can_boost = vehicle.assist * setup.nitro_acceleration > 0.0 and brake == 0.0 and axis >= 0.0
    throttle, can_boost = 0.0 if vehicle.stalled else throttle, can_boost and not vehicle.stalled
    update_boost(vehicle, tuning, is_down(controls.boost), can_boost and gear >= NEUTRAL, dt)
    vehicle.parked &= axis == 0.0 and not vehicle.boosting and not has_torques
    if vehicle.parked and abs(speed) < PARKING_SPEED:
        brake = 1.0
    # Motors can drive against their gear, by `wheel_torque`.
    is_backward = gear < NEUTRAL or (setup.layout != ENGINE and speed < 0.0)
    headroom = 1.0 - speed / (-min(tuning.reverse_speed, top_speed) if is_backward else top_speed)
    limiter = clamp(headroom * (1.0 / _LIMITER_FADE), 0.0, 1.0)
    throttle *= authority_of(vehicle, tuning) * (limiter if gear != NEUTRAL else 1.0)
    return DriverInput(throttle, brake, is_down(controls.handbrake), limiter, has_torques)
