"""Stick-slip brakes: each stops its wheel dead if it can, and otherwise drags with all its torque."""

import math

from fishtail.compute.kernels import kernel
from fishtail.compute.simd import any_of, where
from fishtail.compute.vectors import clamp
from fishtail.vehicle.sim.tables import WheelScratch


@kernel
def brake_wheel(corner: WheelScratch, dt: float) -> bool:
    """Brake for a substep, in place of what this substep has braked so far. Return whether ABS eased any."""
    momentum = corner.spin * corner.inertia + corner.brake_impulse
    drag, service, floor = corner.drag_torque * dt, corner.brake_torque * dt, corner.brake_floor
    eases = any_of(floor != 0.0)
    if eases:
        allowed = max(momentum * math.copysign(1.0, floor) - abs(floor) * corner.inertia - drag, 0.0)
        eased = (floor != 0.0) & (allowed < service)
        eases, service = any_of(eased), where(eased, allowed, service)
    corner.brake_impulse = clamp(momentum, -drag - service, drag + service)
    corner.spin = (momentum - corner.brake_impulse) * corner.mobility
    return eases
