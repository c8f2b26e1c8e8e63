"""Each axle's side grip, which drops at once to the lowest target that applies and recovers slowly."""

from fishtail.compute.kernels import kernel
from fishtail.compute.vectors import Vec3
from fishtail.vehicle.tables import VehicleParams, VehicleState

_SCRUB_SPEED = 1.0  # m/s
_SCRUB_RATIO = 2.0  # sideways over forward speed: a slip angle of 63 degrees, which no drift reaches


@kernel
def update_grip(
    vehicle: VehicleState, tuning: VehicleParams, handbrake: bool, drift: bool, rear_slip: float, dt: float
) -> None:
    front = _while_spinning(tuning.grip_front, tuning, vehicle.wheelspin_front)
    rear = _while_spinning(tuning.grip_rear, tuning, vehicle.wheelspin_rear)
    if handbrake:
        rear = min(rear, tuning.handbrake_grip)
    elif drift or abs(rear_slip) > tuning.drift_threshold:
        rear = min(rear, tuning.drift_grip)
    vehicle.grip_front = min(front, vehicle.grip_front + tuning.grip_recovery * dt)
    vehicle.grip_rear = min(rear, vehicle.grip_rear + tuning.grip_recovery * dt)


@kernel
def _while_spinning(grip: float, tuning: VehicleParams, wheelspin: float) -> float:
    return grip + min(tuning.wheelspin_grip - grip, 0.0) * wheelspin


@kernel
def is_scrubbing(velocity: Vec3) -> bool:
    """Whether a body is being shoved sideways. At its full friction it would trip over its far wheels."""
    return abs(velocity.y) > max(_SCRUB_SPEED, _SCRUB_RATIO * abs(velocity.x))
