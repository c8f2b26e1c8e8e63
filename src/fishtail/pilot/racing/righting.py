"""Rolls a car that lies on its roof or its side back onto its wheels, with a hop."""

import math

from fishtail.compute.elementary import atan2
from fishtail.compute.kernels import kernel
from fishtail.compute.vectors import UP, Axes, Vec3, clamp, length, put, vec
from fishtail.pilot.tables import PilotState
from fishtail.vehicle.tables import BodyParams, BodyState

_OVERTURNED_UP_Z = 0.35
_PATIENCE = 1.5  # s
_STILL = 2.0  # m/s


@kernel
def right_car(
    pilot: PilotState,
    body: BodyState,
    params: BodyParams,
    axes: Axes,
    scale: float,
    gravity: float,
    dt: float,
) -> bool:
    """Return whether it set the car's velocities."""
    rise = math.sqrt(2.0 * gravity * (params.box_half[1] + 0.3 * scale))
    flight, velocity = 2.0 * rise / max(gravity, 1e-3), vec(body.velocity)
    if pilot.righting_time <= 0.0:
        is_overturned = axes.up.z < _OVERTURNED_UP_Z and length(velocity) < _STILL * math.sqrt(scale)
        pilot.overturned_time = (pilot.overturned_time + dt) * is_overturned
        if pilot.overturned_time < _PATIENCE:
            return False
        pilot.overturned_time, pilot.righting_time, velocity = 0.0, 0.85 * flight, UP * rise
    roll, pitch = atan2(axes.left.z, axes.up.z), clamp(axes.forward.z, -1.0, 1.0)
    seconds, pilot.righting_time = max(pilot.righting_time, 3.0 * dt), pilot.righting_time - dt
    level = Vec3(-axes.forward.y, axes.forward.x, 0.0) if abs(pitch) < 0.9 else axes.left
    put(body.previous_velocity, vec(body.previous_velocity) + (velocity - vec(body.velocity)))
    put(body.velocity, velocity)
    body.still_time = 0.0
    put(body.angular_velocity, (level * pitch - axes.forward * roll) * (1.0 / seconds))
    return True
