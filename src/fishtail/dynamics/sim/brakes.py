"""Stick-slip brakes: each stops its wheel dead if it can, and otherwise drags with all its torque."""

import math

from fishtail.common.kernels import kernel
from fishtail.common.vectors import clamp
from fishtail.dynamics.sim.tables import Corner


@kernel
def brake_wheel(corner: Corner, dt: float) -> bool:
    """Brake for a substep, in place of what this substep has braked so far. Return whether ABS eased it."""
    momentum = corner.spin / corner.mobility + corner.brake_impulse
    drag, service = corner.drag_torque * dt, corner.brake_torque * dt
    eased = False
    if corner.brake_floor:
        onward = momentum * math.copysign(1.0, corner.brake_floor)
        allowed = max(onward - abs(corner.brake_floor) / corner.mobility - drag, 0.0)
        eased, service = allowed < service, min(allowed, service)
    corner.brake_impulse = clamp(momentum, -drag - service, drag + service)
    corner.spin = (momentum - corner.brake_impulse) * corner.mobility
    return eased
