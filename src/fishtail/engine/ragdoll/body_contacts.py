"""A ragdoll's limbs against vehicles, props and platforms, which it is too light to move."""

import math
from typing import NamedTuple

from fishtail.collision.gjk import Capsule, offset_to_hull
from fishtail.collision.shapes import hulls_of
from fishtail.collision.support import Transform, point_in
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Floats, Table
from fishtail.compute.vectors import (
    UP,
    ZERO,
    Vec3,
    absolute,
    axes_of,
    blend,
    clamp,
    dot,
    length,
    quat,
    to_local,
    to_world,
    unit,
    vec,
)
from fishtail.engine.ragdoll.impulses import axis_after, press
from fishtail.engine.ragdoll.tables import LIMB_COUNT, TORSO, LimbBody, Obstacles
from fishtail.vehicle.tables import NO_BODY, PROP, BodyState

_LEVEL_WITH = 0.02  # the sine of the angle within which a limb's side, and not its end, meets a hull


class BodyContact(NamedTuple):
    """The deepest so far."""

    row: int
    depth: float  # infinite if the torso is inside
    normal: Vec3
    surface: Vec3  # the velocity of the body there


@kernel
def no_contact() -> BodyContact:
    return BodyContact(NO_BODY, 0.0, UP, ZERO)


@kernel
def _frame_at(body: BodyState, share: float) -> Transform:
    turn = blend(quat(body.previous_orientation), quat(body.orientation), share)
    return Transform(axes_of(turn), vec(body.previous_position) * (1.0 - share) + vec(body.position) * share)


@outlined_kernel
def meet_bodies(
    limbs: Table[LimbBody],
    obstacles: Obstacles,
    times: tuple[float, float],
    substep: float,
    friction: float,
    slick_speed: float,
    deepest: BodyContact,
) -> BodyContact:
    """`times` are the substep's ends, as shares of the tick. Past `slick_speed` a vehicle has no friction."""
    due = 0
    for number in range(LIMB_COUNT):
        if limbs[number].travelled > limbs[number].hull_clearance:
            due, limbs[number].hull_clearance = due | 1 << number, math.inf
    for row in obstacles.rows[: len(obstacles.rows) * (due > 0)]:
        body, params = obstacles.bodies[row], obstacles.params[row]
        before, frame = _frame_at(body, times[0]), _frame_at(body, times[1])
        is_slick = params.kind < PROP and length(vec(body.velocity)) > slick_speed
        for number in range(LIMB_COUNT):
            limb = limbs[number]
            for hull in (
                hulls_of(obstacles.hulls, row, params.kind == PROP)
                if due >> number & 1
                else obstacles.hulls[:0]
            ):
                start, step = axis_after(limb, substep)
                centre = to_local(frame.axes, start + step * 0.5 - frame.origin)
                core = Capsule(centre, to_local(frame.axes, step * 0.5), 0.0)
                x, y, z = (
                    absolute(centre - vec(params.box_centre))
                    - vec(params.box_half)
                    - absolute(core.half_axis)
                )
                points, gap = obstacles.points[hull.first : hull.end], max(x, y, z) - limb.radius
                if gap <= 0.0:
                    offset = offset_to_hull(points, core)
                    gap = length(offset) - limb.radius - hull.rounding
                limb.hull_clearance = min(limb.hull_clearance, limb.travelled + gap if gap > 0.0 else -1.0)
                if gap >= 0.0:
                    continue
                if length(offset) > 0.0:
                    normal, share = to_world(frame.axes, unit(offset) * -1.0), _share_at(points, core, offset)
                elif number == TORSO:
                    deepest = BodyContact(row, math.inf, UP, ZERO)
                    continue
                else:  # The torso shows the way out.
                    normal, share = unit(vec(limbs[TORSO].position) - vec(limb.position) + UP * 1e-9), 0.5
                surface = (point_in(frame, centre) - point_in(before, centre)) * (1.0 / substep)
                press(limb, share, normal, -gap / substep, surface, 0.0 if is_slick else friction)
                if -gap > deepest.depth:
                    deepest = BodyContact(row, -gap, normal, surface)
    return deepest


@kernel
def _share_at(points: Floats, core: Capsule, offset: Vec3) -> float:
    """Where along the limb's axis the hull is nearest."""
    axis = core.half_axis
    lean = dot(axis, offset) / (length(axis) * length(offset))
    if abs(lean) > _LEVEL_WITH:
        return 1.0 if lean > 0.0 else 0.0
    along = 0.0
    for _ in range(2):
        along += dot(offset_to_hull(points, Capsule(core.centre + axis * along, ZERO, 0.0)), axis) / dot(
            axis, axis
        )
    return 0.5 + 0.5 * clamp(along, -1.0, 1.0)
