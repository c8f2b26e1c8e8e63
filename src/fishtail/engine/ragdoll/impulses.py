"""What a ragdoll's joints and contacts do to a limb."""

import math

from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.vectors import Vec3, add_scaled, cross, dot, put, vec
from fishtail.engine.ragdoll.tables import LimbBody

_PARTING_SPEED = 2.0  # m/s at which an overlap is undone, so that it launches nothing


@kernel
def velocity_of(limb: LimbBody, arm: Vec3) -> Vec3:
    return vec(limb.velocity) + cross(vec(limb.spin), arm)


@kernel
def push(limb: LimbBody, arm: Vec3, impulse: Vec3) -> None:
    put(limb.velocity, add_scaled(vec(limb.velocity), impulse, limb.inverse_mass))
    put(limb.spin, add_scaled(vec(limb.spin), cross(arm, impulse), limb.inverse_inertia))


@kernel
def mobility(limb: LimbBody, arm: Vec3, way: Vec3) -> float:
    """The speed along `way` that an impulse of `way` gives the point at `arm`, times the length of `way`."""
    lever = cross(arm, way)
    return dot(way, way) * limb.inverse_mass + dot(lever, lever) * limb.inverse_inertia


@kernel
def axis_after(limb: LimbBody, substep: float) -> tuple[Vec3, Vec3]:
    """The start of its capsule's axis and the step to its end, if it keeps its velocities."""
    half = add_scaled(vec(limb.up), cross(vec(limb.spin), vec(limb.up)), substep) * limb.half_length
    return add_scaled(vec(limb.position), vec(limb.velocity), substep) - half, half * 2.0


@outlined_kernel
def press(limb: LimbBody, share: float, normal: Vec3, speed: float, surface: Vec3, friction: float) -> None:
    """A contact at a `share` of its axis, which must gain `speed` along `normal` to end up clear."""
    arm = vec(limb.up) * ((2.0 * share - 1.0) * limb.half_length) - normal * limb.radius
    closing = max(dot(surface - velocity_of(limb, arm), normal), 0.0)
    impulse = min(speed, closing + _PARTING_SPEED) / mobility(limb, arm, normal)
    push(limb, arm, normal * impulse)
    slip = velocity_of(limb, arm) - surface
    slip = add_scaled(slip, normal, -dot(slip, normal))
    squared = dot(slip, slip) + 1e-30
    share = min(squared / (mobility(limb, arm, slip) + 1e-30), friction * impulse / math.sqrt(squared))
    push(limb, arm, slip * -share)
