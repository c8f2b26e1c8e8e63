"""Drag and downforce. Drag acts at the centre of mass, so it adds no yaw."""

from fishtail.common.kernels import kernel
from fishtail.common.vectors import Vec3, length, vec
from fishtail.dynamics.chassis import push
from fishtail.dynamics.sim.tables import Setup
from fishtail.dynamics.tables import Build, Motion


@kernel
def meet_air(setup: Setup, build: Build, motion: Motion, dt: float) -> None:
    velocity = vec(motion.velocity)
    rate = setup.drag_factor * length(velocity)
    drag = velocity * (-rate / (1.0 + rate * build.inverse_mass * dt))  # Implicit, so it never overshoots.
    down = setup.downforce_factor * max(velocity.x, 0.0) ** 2
    push(build, motion, drag - Vec3(0.0, 0.0, down), Vec3(0.0, down * setup.downforce_x, 0.0), dt)
