"""The arcade layer: turn assist, the drift mode, brake assist and nitro.

Every push acts at the centre of mass. Only the turn assist and the drift's heading controller add yaw, and
a push that bends the path leaves the speed alone.
"""

import math

from fishtail.compute.elementary import atan2
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.simd import LANES, total, where
from fishtail.compute.simd_records import packed
from fishtail.compute.vectors import Vec3, clamp, put, vec
from fishtail.level.level import STANDARD_GRAVITY
from fishtail.vehicle.chassis import Chassis
from fishtail.vehicle.pedals import is_down
from fishtail.vehicle.sim.driver import DriverInput
from fishtail.vehicle.sim.tables import SimParams
from fishtail.vehicle.steering import assisted_curvature
from fishtail.vehicle.tables import BodyParams, BodyState, Controls, Motion, VehicleParams, VehicleState

_TURNING_FROM, _TURNING_FULL = 1.0, 5.0  # m/s; a parked car is left to its tyres
_MOST_YAW_ACCELERATION = 9.0  # rad/s^2, so that a crash still spins the car
_SHORT_WHEELBASE = 1.5  # m
_MOST_PUSH = 1.2  # times turn_acceleration
_TYRES_SHARE = 0.8  # of their friction that the turn assist leaves to the tyres, which keeps the body's roll
_DRIFT_ENTRY, _DRIFT_EXIT = 5.0, 2.5  # 1/s
_DRIFT_KEPT = 0.8  # of drift_speed, down to which a drift goes on
_DRIFT_YAW_RESPONSE = 14.0  # 1/s
_NITRO_FADE = 0.1  # of nitro_speed


@kernel
def update_drift(
    controls: Controls, vehicle: VehicleState, setup: SimParams, velocity: Vec3, dt: float
) -> None:
    least = setup.drift_speed * (_DRIFT_KEPT if vehicle.drift > 0.0 else 1.0)
    vehicle.drifting = (
        vehicle.assist > 0.0
        and is_down(controls.drift)
        and abs(vehicle.steering) >= setup.drift_steering
        and velocity.x > 0.0
        and velocity.x**2 + velocity.y**2 > least**2
    )
    vehicle.drift = clamp(vehicle.drift + dt * (_DRIFT_ENTRY if vehicle.drifting else -_DRIFT_EXIT), 0.0, 1.0)


@outlined_kernel
def assist(
    body: BodyState,
    params: BodyParams,
    motion: Motion,
    vehicle: VehicleState,
    tuning: VehicleParams,
    setup: SimParams,
    driver: DriverInput,
    grip: float,
    earlier: Vec3,
    yaw_rate: float,
    dt: float,
) -> None:
    """`grip` is `ground_grip`. `earlier` and `yaw_rate` are the body's as the step began."""
    velocity = vec(motion.velocity) - vec(motion.ground_velocity)
    speed = math.sqrt(velocity.x**2 + velocity.y**2)
    gain = bend = yaw = 0.0  # accelerations: along the path, to its left, and of the heading
    if speed > _TURNING_FROM:
        drifting = vehicle.drift * min(motion.contacts / 2, 1.0)
        turning = min((speed - _TURNING_FROM) / (_TURNING_FULL - _TURNING_FROM), 1.0) * (1.0 - vehicle.drift)
        if not driver.handbrake and setup.turn_response > 0.0:
            bend, yaw = _turn(body, params, vehicle, tuning, setup, velocity, yaw_rate, grip)
            # The dial has lowered its target already, so its strength falls more slowly than the others'.
            turning *= 2.0 - vehicle.assist
            bend, yaw = bend * turning, yaw * turning
        if drifting > 0.0:
            felt = (vec(motion.velocity) - earlier) * (1.0 / dt)
            wanted = _drift(body, params, vehicle, setup, driver, velocity, felt, yaw_rate, grip) * drifting
            gain, bend, yaw = wanted.x, bend + wanted.y, yaw + wanted.z
    gain -= driver.brake * setup.brake_assist * grip

    share = vehicle.assist * dt
    if speed > 0.0:
        turn, scale = clamp(bend * share / speed, -0.5, 0.5), max(1.0 + gain * share / speed, 0.0)
        scale /= math.sqrt(1.0 + turn * turn)
        x, y = (velocity.x - turn * velocity.y) * scale, (velocity.y + turn * velocity.x) * scale
        put(motion.velocity, vec(motion.velocity) + Vec3(x - velocity.x, y - velocity.y, 0.0))
    motion.spin[2] += yaw * share
    if vehicle.boosting:
        fade = clamp((1.0 - velocity.x / setup.nitro_speed) / _NITRO_FADE, 0.0, 1.0)
        motion.velocity[0] += setup.nitro_acceleration * fade * share


@kernel
def ground_grip(chassis: Chassis) -> float:
    """The mean of the ground's grip under the wheels, which the assists follow. In the air there is none."""
    grip = 0.0
    for first in range(0, len(chassis.wheels), LANES):
        patch = packed(chassis.patches, first)
        grip += total(where(patch.contact, patch.grip, 0.0))
    return grip / max(chassis.motion.contacts, 0.75 * len(chassis.wheels))


@kernel
def _turn(
    body: BodyState,
    params: BodyParams,
    vehicle: VehicleState,
    tuning: VehicleParams,
    setup: SimParams,
    velocity: Vec3,
    yaw_rate: float,
    grip: float,
) -> tuple[float, float]:
    target = vehicle.steering * assisted_curvature(tuning, vehicle.assist, velocity.x, grip) * velocity.x
    yaw = setup.turn_response * (target - yaw_rate) - body.tyre_torque[2] * params.inverse_inertia[2]

    speed = math.sqrt(velocity.x**2 + velocity.y**2)
    needed, by_tyres = yaw_rate * speed, _TYRES_SHARE * tuning.friction * grip * STANDARD_GRAVITY
    sliding = (velocity.y + yaw_rate * tuning.rear_x) * math.copysign(1.0, velocity.x)
    bend = needed - clamp(needed, -by_tyres, by_tyres) - setup.side_response * sliding
    most_bend, most_yaw = _MOST_PUSH * tuning.turn_acceleration * grip, _MOST_YAW_ACCELERATION * grip
    most_yaw *= max(_SHORT_WHEELBASE / tuning.steer_base, 1.0)  # A model car's tyres turn it far more keenly.
    return clamp(bend, -most_bend, most_bend), clamp(yaw, -most_yaw, most_yaw)


@kernel
def _drift(
    body: BodyState,
    params: BodyParams,
    vehicle: VehicleState,
    setup: SimParams,
    driver: DriverInput,
    velocity: Vec3,
    felt: Vec3,
    yaw_rate: float,
    grip: float,
) -> Vec3:
    """What must be added to the acceleration that the body has `felt`: along, to the left, and of yaw."""
    speed = math.sqrt(velocity.x**2 + velocity.y**2)
    along, left = (
        (felt.x * velocity.x + felt.y * velocity.y) / speed,
        (felt.y * velocity.x - felt.x * velocity.y) / speed,
    )
    slowing = setup.drift_slowing * (1.0 - driver.throttle)
    # No tighter than the steering turns it at the speed where drifts begin.
    arc = vehicle.steering * setup.drift_acceleration * grip * min(speed / (2.0 * setup.drift_speed), 1.0)
    angle = -atan2(velocity.y, velocity.x)
    target = arc / speed + setup.drift_response * (vehicle.steering * setup.drift_angle - angle)
    yaw = _DRIFT_YAW_RESPONSE * (target - yaw_rate) - body.tyre_torque[2] * params.inverse_inertia[2]
    most = 2.0 * _MOST_YAW_ACCELERATION
    return Vec3(-slowing - along, arc - left, clamp(yaw, -most, most))
