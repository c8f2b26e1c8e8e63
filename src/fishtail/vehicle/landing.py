"""A hard landing dulls the steering and the engine for a moment, so a jump is committed to in the air."""

from fishtail.compute.kernels import kernel
from fishtail.vehicle.tables import VehicleParams, VehicleState

_GENTLE_FALL = 4.0  # m/s
_FULL_STUN_FALL = 10.0
_NOTICED_FALL = 1.0  # a slower touchdown is no event


@kernel
def track_landing(
    vehicle: VehicleState, tuning: VehicleParams, grounded: bool, climb_rate: float, dt: float
) -> float:
    """Return the share of the steering and the engine that answers."""
    vehicle.stun_time = max(vehicle.stun_time - dt, 0.0)
    if not grounded:
        vehicle.fall_speed = max(-climb_rate, 0.0)
    elif vehicle.fall_speed > 0.0:
        if vehicle.fall_speed > _NOTICED_FALL:
            vehicle.landing_speed = vehicle.fall_speed
        if vehicle.fall_speed > _GENTLE_FALL:
            stun = tuning.landing_stun * min(vehicle.fall_speed / _FULL_STUN_FALL, 1.0)
            vehicle.stun_time = max(vehicle.stun_time, stun)
        vehicle.fall_speed = 0.0
    return tuning.landing_control if vehicle.stun_time > 0.0 else 1.0
