"""The ball joint between a tractor and its trailer, and the stop that a jackknife ends on."""

import math

from fishtail.common.kernels import kernel, outlined_kernel
from fishtail.common.vectors import Vec3, axes_of, cross, dot, put, quat, to_local, to_world, vec
from fishtail.dynamics.chassis import axes_in, push
from fishtail.dynamics.linear import Equations, diagonal, solve, with_force
from fishtail.dynamics.tables import Body, Build, Motion

_STOP_RECOVERY = 5.0  # 1/s


@outlined_kernel
def pull_hitch(builds: tuple[Build, Build], motions: tuple[Motion, Motion], force: Vec3, dt: float) -> None:
    """Apply a world-frame force to the trailer, and its reaction to the tractor."""
    for member in range(2):
        local = to_local(axes_in(motions[member]), force) * (2.0 * member - 1.0)
        push(builds[member], motions[member], local, cross(vec(builds[member].hitch), local), dt)


@outlined_kernel
def hitch_correction(builds: tuple[Build, Build], motions: tuple[Motion, Motion], dt: float) -> Vec3:
    """The further force on the trailer that makes both sides of the joint move alike."""
    parting = _hitch_velocity(builds[0], motions[0]) - _hitch_velocity(builds[1], motions[1])
    mobility = builds[0].inverse_mass + builds[1].inverse_mass
    system = diagonal(Vec3(mobility, mobility, mobility), parting * (1.0 / dt))
    for member in range(2):
        system = _with_turning(system, builds[member], motions[member])
    return solve(system)


@kernel
def _hitch_velocity(build: Build, motion: Motion) -> Vec3:
    return to_world(axes_in(motion), vec(motion.velocity) + cross(vec(motion.spin), vec(build.hitch)))


@kernel
def _with_turning(system: Equations, build: Build, motion: Motion) -> Equations:
    axes = axes_in(motion)
    arm = to_world(axes, vec(build.hitch))
    for axis in range(3):
        system = with_force(system, cross(axes[axis], arm), 0.0, build.inverse_inertia[axis])
    return system


@outlined_kernel
def stop_jackknife(
    builds: tuple[Build, Build], motions: tuple[Motion, Motion], limit: float, dt: float
) -> None:
    """The two bodies have no contacts with each other, so this keeps the trailer out of the cab."""
    tractor, trailer = motions
    pointing = vec(trailer.forward)
    angle = math.atan2(dot(pointing, vec(tractor.left)), dot(pointing, vec(tractor.forward)))
    side, room = math.copysign(1.0, angle), limit - abs(angle)
    excess = side * (trailer.spin[2] - tractor.spin[2]) - (room / dt if room > 0.0 else room * _STOP_RECOVERY)
    if excess > 0.0:
        impulse = side * excess / (builds[0].inverse_inertia[2] + builds[1].inverse_inertia[2])
        tractor.spin[2] += impulse * builds[0].inverse_inertia[2]
        trailer.spin[2] -= impulse * builds[1].inverse_inertia[2]


@kernel
def hitch_point(body: Body, build: Build) -> Vec3:
    return vec(body.position) + to_world(axes_of(quat(body.orientation)), vec(build.hitch))


@outlined_kernel
def close_hitch(tractor: Body, tractor_build: Build, trailer: Body, trailer_build: Build) -> None:
    """Equal velocities still part a little along two arcs. Move the trailer back onto the ball."""
    gap = hitch_point(tractor, tractor_build) - hitch_point(trailer, trailer_build)
    put(trailer.position, vec(trailer.position) + gap)
