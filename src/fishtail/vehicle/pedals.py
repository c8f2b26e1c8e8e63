"""The throttle axis, the brakes and the boost: from controls to the forces that the driver wants."""

from typing import NamedTuple

from fishtail.compute.kernels import kernel
from fishtail.compute.vectors import clamp
from fishtail.vehicle.tables import Controls, VehicleParams, VehicleState

PURSUIT_ENGINE, PURSUIT_TOP_SPEED, PURSUIT_FRICTION = 1.25, 1.2, 1.1

TURNAROUND_SPEED = 0.5  # m/s: faster than this, throttle against the travel brakes
PARKING_SPEED = 2.0  # m/s: a parked vehicle going faster rolls on
_REVERSE_FADE = 0.05  # the share of its top speed over which reverse fades
_FLAT_TYRE_SLOWING = 0.15
_MOST_SLOWING = 0.6


class Pedals(NamedTuple):
    engine: float  # N, signed
    brake: float  # N
    handbrake: bool


@kernel
def is_down(button: float) -> bool:
    return button >= 0.5


@kernel
def top_speed_of(vehicle: VehicleState, tuning: VehicleParams, flats: int) -> float:
    tuned = tuning.top_speed * PURSUIT_TOP_SPEED if vehicle.pursuit else tuning.top_speed
    return tuned * (1.0 - min(flats * _FLAT_TYRE_SLOWING, _MOST_SLOWING))


@kernel
def read_pedals(
    controls: Controls,
    vehicle: VehicleState,
    tuning: VehicleParams,
    speed: float,
    top_speed: float,
    mass: float,
    dt: float,
) -> Pedals:
    throttle = clamp(controls.throttle, -1.0, 1.0)
    brake, engine = clamp(controls.brake, 0.0, 1.0) * tuning.brake_force, 0.0
    vehicle.parked &= throttle == 0.0
    if throttle == 0.0:
        holding = vehicle.parked and abs(speed) < PARKING_SPEED
        brake = max(brake, tuning.coast_deceleration * mass, tuning.brake_force if holding else 0.0)
    elif throttle * speed < 0.0 and abs(speed) > TURNAROUND_SPEED:
        brake = max(brake, abs(throttle) * tuning.brake_force)
    elif throttle > 0.0:
        engine = throttle * tuning.engine_force * max(1.0 - (speed / top_speed) ** 2, 0.0)
        engine *= PURSUIT_ENGINE if vehicle.pursuit else 1.0
    else:
        headroom = 1.0 + speed / min(tuning.reverse_speed, top_speed)
        engine = throttle * tuning.reverse_force * clamp(headroom / _REVERSE_FADE, 0.0, 1.0)

    engine = 0.0 if vehicle.stalled else engine
    update_boost(vehicle, tuning, is_down(controls.boost), engine > 0.0, dt)
    engine *= tuning.boost_factor if vehicle.boosting else 1.0
    return Pedals(engine, brake, is_down(controls.handbrake))


@kernel
def update_boost(
    vehicle: VehicleState, tuning: VehicleParams, pressed: bool, accelerating: bool, dt: float
) -> None:
    vehicle.boost_spent &= pressed
    vehicle.boosting = pressed and accelerating and not vehicle.boost_spent
    if vehicle.boosting:
        vehicle.boost_meter -= dt / tuning.boost_seconds
        if vehicle.boost_meter < 1e-9:
            vehicle.boost_meter, vehicle.boost_spent = 0.0, True
    elif vehicle.boost_meter < 1.0:
        vehicle.boost_meter = min(vehicle.boost_meter + dt / tuning.boost_recharge, 1.0)
