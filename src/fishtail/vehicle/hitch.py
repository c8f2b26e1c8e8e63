"""The ball joint between a tractor and its trailer, and the stop that a jackknife ends on."""

import math

from fishtail.compute.elementary import atan2
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.vectors import Vec3, axes_of, cross, dot, put, quat, to_local, to_world, vec
from fishtail.vehicle.chassis import axes_in, push
from fishtail.vehicle.linear import Equations, diagonal, solve, with_force
from fishtail.vehicle.tables import BodyParams, BodyState, Motion

_STOP_RECOVERY = 5.0  # 1/s


@outlined_kernel
def pull_hitch(
    body_params: tuple[BodyParams, BodyParams], motions: tuple[Motion, Motion], force: Vec3, dt: float
) -> None:
    """Apply a world-frame force to the trailer, and its reaction to the tractor."""
    for member in range(2):
        local = to_local(axes_in(motions[member]), force) * (2.0 * member - 1.0)
        push(body_params[member], motions[member], local, cross(vec(body_params[member].hitch), local), dt)


@outlined_kernel
def hitch_correction(
    body_params: tuple[BodyParams, BodyParams], motions: tuple[Motion, Motion], dt: float
) -> Vec3:
    """The further force on the trailer that makes both sides of the joint move alike."""
    parting = _hitch_velocity(body_params[0], motions[0]) - _hitch_velocity(body_params[1], motions[1])
    mobility = body_params[0].inverse_mass + body_params[1].inverse_mass
    system = diagonal(Vec3(mobility, mobility, mobility), parting * (1.0 / dt))
    for member in range(2):
        system = _with_turning(system, body_params[member], motions[member])
    return solve(system)


@kernel
def _hitch_velocity(params: BodyParams, motion: Motion) -> Vec3:
    return to_world(axes_in(motion), vec(motion.velocity) + cross(vec(motion.spin), vec(params.hitch)))


@kernel
def _with_turning(system: Equations, params: BodyParams, motion: Motion) -> Equations:
    axes = axes_in(motion)
    arm = to_world(axes, vec(params.hitch))
    for axis in range(3):
        system = with_force(system, cross(axes[axis], arm), 0.0, params.inverse_inertia[axis])
    return system


@outlined_kernel
def stop_jackknife(
    body_params: tuple[BodyParams, BodyParams], motions: tuple[Motion, Motion], limit: float, dt: float
) -> None:
    """The two bodies have no contacts with each other, so this keeps the trailer out of the cab."""
    tractor, trailer = motions
    pointing = vec(trailer.forward)
    angle = atan2(dot(pointing, vec(tractor.left)), dot(pointing, vec(tractor.forward)))
    side, room = math.copysign(1.0, angle), limit - abs(angle)
    excess = side * (trailer.spin[2] - tractor.spin[2]) - (room / dt if room > 0.0 else room * _STOP_RECOVERY)
    if excess > 0.0:
        impulse = side * excess / (body_params[0].inverse_inertia[2] + body_params[1].inverse_inertia[2])
        tractor.spin[2] += impulse * body_params[0].inverse_inertia[2]
        trailer.spin[2] -= impulse * body_params[1].inverse_inertia[2]


@kernel
def hitch_point(body: BodyState, params: BodyParams) -> Vec3:
    return vec(body.position) + to_world(axes_of(quat(body.orientation)), vec(params.hitch))


@outlined_kernel
def close_hitch(
    tractor: BodyState, tractor_params: BodyParams, trailer: BodyState, trailer_params: BodyParams
) -> None:
    """Equal velocities still part a little along two arcs. Move the trailer back onto the ball."""
    gap = hitch_point(tractor, tractor_params) - hitch_point(trailer, trailer_params)
    put(trailer.position, vec(trailer.position) + gap)
