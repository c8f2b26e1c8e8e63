"""Drag and downforce. Drag acts at the centre of mass, so it adds no yaw."""

from fishtail.compute.kernels import kernel
from fishtail.compute.vectors import Vec3, length
from fishtail.vehicle.chassis import push
from fishtail.vehicle.sim.tables import SimParams
from fishtail.vehicle.tables import BodyParams, Motion


@kernel
def apply_aerodynamics(
    setup: SimParams, params: BodyParams, motion: Motion, velocity: Vec3, dt: float
) -> None:
    rate = setup.drag_factor * length(velocity)
    drag = velocity * (-rate / (1.0 + rate * params.inverse_mass * dt))  # Implicit, so it never overshoots.
    down = setup.downforce_factor * max(velocity.x, 0.0) ** 2
    push(params, motion, drag - Vec3(0.0, 0.0, down), Vec3(0.0, down * setup.downforce_x, 0.0), dt)
