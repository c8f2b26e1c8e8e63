"""A ragdoll's joints, and the contacts between its own limbs.

Every joint is a point and two cones: one holds the limb's z, and the other its y. A knee or an elbow is the
case in which the second has no width.
"""

import math

from fishtail.collision.segments import nearest_on_segments
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.vectors import Axes, Vec3, add_scaled, cross, dot, length, put, to_world, vec
from fishtail.engine.ragdoll.impulses import axis_after, mobility, push, velocity_of
from fishtail.engine.ragdoll.skeleton import SELF_CONTACTS
from fishtail.engine.ragdoll.tables import LIMB_COUNT, LimbBody, LimbParams

_DAMPING = 10.0  # 1/s
_FRICTION = 25.0  # rad/s^2, which lets it come to rest
_IN_FLIGHT = 0.25  # of both, so that it flails in the air and lands like a sack
_PARTING_SPEED = 3.0  # m/s, of two limbs


@outlined_kernel
def solve_joints(limbs: Table[LimbBody], params: Table[LimbParams], is_held: bool, substep: float) -> None:
    """Limits first, since an open joint shows more."""
    drag = substep * (1.0 if is_held else _IN_FLIGHT)
    for number in range(1, LIMB_COUNT):
        _limit(limbs[params[number].parent], limbs[number], params[number], drag, substep)
    for a, b in SELF_CONTACTS:
        _part(limbs[a], limbs[b], substep)
    # The limbs' ends first. Those share no body, so the processor can work on them together.
    for number in (3, 7, 5, 9, 1, 2, 6, 4, 8):
        _close(limbs[params[number].parent], limbs[number], params[number], substep)


@kernel
def _axes_of(limb: LimbBody) -> Axes:
    return Axes(vec(limb.forward), vec(limb.left), vec(limb.up))


@kernel
def _limit(parent: LimbBody, limb: LimbBody, params: LimbParams, drag: float, substep: float) -> None:
    before = vec(limb.spin) - vec(parent.spin)
    spin = before * max(1.0 - drag * (_DAMPING + _FRICTION / (length(before) + 1e-12)), 0.0)
    middle = to_world(_axes_of(parent), vec(params.swing_axis))
    spin = _within_cone(spin, middle, vec(limb.up), params.swing_cos, params.swing_sin, substep)
    spin = _within_cone(spin, vec(parent.left), vec(limb.left), params.side_cos, params.side_sin, substep)
    impulse = (spin - before) * (1.0 / (limb.inverse_inertia + parent.inverse_inertia))
    put(limb.spin, add_scaled(vec(limb.spin), impulse, limb.inverse_inertia))
    put(parent.spin, add_scaled(vec(parent.spin), impulse, -parent.inverse_inertia))


@kernel
def _within_cone(spin: Vec3, middle: Vec3, way: Vec3, cos: float, sin: float, substep: float) -> Vec3:
    """The nearest spin to `spin` that leaves `way` in the cone after the substep."""
    way = add_scaled(way, cross(spin, way), substep)
    across = cross(middle, way)
    size = length(across)
    excess = size * cos - dot(middle, way) * sin  # the sine of the angle past the limit
    return add_scaled(spin, across, -max(excess, 0.0) / (size * substep + 1e-30))


@kernel
def _close(parent: LimbBody, limb: LimbBody, params: LimbParams, substep: float) -> None:
    arm, parent_arm = vec(limb.up) * params.anchor, to_world(_axes_of(parent), vec(params.parent_anchor))
    gap = vec(limb.position) - vec(parent.position) + arm - parent_arm
    opening = add_scaled(velocity_of(limb, arm) - velocity_of(parent, parent_arm), gap, 1.0 / substep)
    share = dot(opening, opening) / (
        mobility(limb, arm, opening) + mobility(parent, parent_arm, opening) + 1e-30
    )
    push(limb, arm, opening * -share)
    push(parent, parent_arm, opening * share)


@kernel
def _part(a: LimbBody, b: LimbBody, substep: float) -> None:
    apart, radius = vec(a.position) - vec(b.position), a.radius + b.radius
    if dot(apart, apart) > (radius + a.half_length + b.half_length) ** 2:
        return
    (start, step), (other, other_step) = axis_after(a, substep), axis_after(b, substep)
    share, offset = nearest_on_segments(start, step, other, other_step)
    if not 0.0 < dot(offset, offset) < radius * radius:
        return
    distance = math.sqrt(dot(offset, offset))
    normal, arm = offset * (1.0 / distance), step * (share - 0.5)
    other_arm = add_scaled(start, step, share) - offset - add_scaled(other, other_step, 0.5)
    closing = max(dot(velocity_of(b, other_arm) - velocity_of(a, arm), normal), 0.0)
    speed = min((radius - distance) / substep, closing + _PARTING_SPEED)
    impulse = speed / (mobility(a, arm, normal) + mobility(b, other_arm, normal))
    push(a, arm, normal * impulse)
    push(b, other_arm, normal * -impulse)
