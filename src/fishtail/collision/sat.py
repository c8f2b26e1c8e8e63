"""The separating axis test, and the first touch of two shapes in straight motion.

All is in the frame of shape `a`. The separation along a unit axis n, from a to b, is min(n . b) - max(n . a),
and the test finds the axis on which it is greatest. For two hulls that is a face's normal, or the cross
product of two edges. Where a shape is round, GJK improves on the best face.
"""

import math
from typing import NamedTuple

from fishtail.collision.gjk import offset_between
from fishtail.collision.shapes import BALL, CAPSULE, HULL
from fishtail.collision.support import (
    Convex,
    Transform,
    advanced,
    inverse,
    point_in,
    reach_of,
    reaches_of,
    rounding_of,
)
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.simd import LANES, any_of, first_of, greatest, lane, load, where
from fishtail.compute.vectors import UP, ZERO, Vec3, clamp, cross, dot, length, to_local, to_world, vec

FACE_OF_A, FACE_OF_B, NO_FACE = range(3)
NO_WITNESS = Vec3(math.inf, 0.0, 0.0)

_FACE_BIAS = 0.02  # of the tolerance: a face's axis is kept unless another is better by this
_TOUCH = 0.01  # of the tolerance
_PARALLEL = 1e-8  # the squared sine between two edges
_MOST_ADVANCES = 8
_ROUND_PASSES = 8
_STEEP = 0.2  # the share of its motion at which a body closes, past which a catch would be felt
_GRAZING = 0.3  # of that, the most at which it may close on an axis that lets it slide by


class Axis(NamedTuple):
    normal: Vec3  # from a to b
    separation: float
    feature: int
    witness: Vec3  # the point of a that is nearest to b, where clipping two faces might miss it


class RelativeMotion(NamedTuple):
    """How b moves during a step, as a sees it, and how near counts."""

    travel: Vec3
    heading: Vec3  # `travel`, without the part that is only a resting body's weight
    turn: Vec3  # its rotation vector
    pivot: Vec3  # about which
    margin: float  # m within which points are kept
    tolerance: float  # m of unevenness that a body slides over


@kernel
def separation_along(a: Convex, b: Convex, frame: Transform, normal: Vec3) -> float:
    return dot(normal, frame.origin) - reach_of(b, to_local(frame.axes, normal * -1.0)) - reach_of(a, normal)


@outlined_kernel
def _best_face(
    a: Convex, b: Convex, frame: Transform, heading: Vec3, depth: float
) -> tuple[float, Vec3, float]:
    """The score, normal and separation of the face of `a` that parts them most.

    Given a `depth`, it is instead the one most nearly along `heading`, of those that overlap by less.
    """
    score, normal, separation = -math.inf, UP, -math.inf
    for faces in a.faces:
        normals = vec(faces.normal)
        apart = dot(normals, frame.origin) - load(faces.offset)
        apart -= reaches_of(b, to_local(frame.axes, normals * -1.0))
        scores = where(apart > -depth, -abs(dot(normals, heading)), -math.inf) if depth else apart
        most = greatest(scores)
        if most > score:
            number = first_of(scores == most)
            score, normal, separation = most, lane(normals, number), lane(apart, number)
    return score, normal, separation


@outlined_kernel
def _face_axis(a: Convex, b: Convex, frame: Transform, heading: Vec3, depth: float, bias: float) -> Axis:
    score, normal, separation = _best_face(a, b, frame, heading, depth)
    other = _best_face(b, a, inverse(frame), to_local(frame.axes, heading), depth)
    if other[0] > score - bias:
        return Axis(to_world(frame.axes, other[1]) * -1.0, other[2], FACE_OF_B, NO_WITNESS)
    return Axis(normal, separation, FACE_OF_A, NO_WITNESS)


@kernel
def _edge_axis(a: Convex, b: Convex, frame: Transform, face: Axis, slack: float) -> Axis:
    """Of the pairs of edges that are each their hull's furthest along the axis across both."""
    best = Axis(face.normal, face.separation, NO_FACE, NO_WITNESS)
    # Only an edge that comes near the plane between them can touch.
    down, height = to_local(frame.axes, face.normal), reach_of(a, face.normal) + slack
    height -= dot(face.normal, frame.origin)
    for four in b.edges:
        starts, steps = vec(four.start), vec(four.step)
        lowest = dot(starts, down) + min(dot(steps, down), 0.0)
        for number in range(LANES if any_of(lowest < height) else 0):
            if lane(lowest, number) < height:
                start, step = point_in(frame, lane(starts, number)), to_world(frame.axes, lane(steps, number))
                left = to_world(frame.axes, lane(vec(four.into_left), number))
                right = to_world(frame.axes, lane(vec(four.into_right), number))
                best = _across_edge(a, start, step, cross(step, left), cross(step, right), best)
    return best


@kernel
def _across_edge(a: Convex, start: Vec3, step: Vec3, left: Vec3, right: Vec3, best: Axis) -> Axis:
    """Against one edge of b. `left` and `right` are the normals of its faces, but for a sign each."""
    for edges in a.edges:
        own = vec(edges.step)
        b_left, b_right = dot(own, left), dot(own, right)
        across = cross(own, step)
        a_left, a_right = dot(across, vec(edges.into_left)), dot(across, vec(edges.into_right))
        is_pair = (b_left * b_right >= 0.0) & (a_left * a_right >= 0.0)
        is_pair &= (a_left + a_right) * (b_left + b_right) < 0.0
        squared = dot(across, across)
        normals = across * math.copysign(1.0 / math.sqrt(squared), b_left + b_right)
        is_pair &= squared > _PARALLEL * dot(own, own) * dot(step, step)
        apart = where(is_pair, dot(normals, start - vec(edges.start)), -math.inf)
        # One test at the end, since the processor could not predict earlier ones.
        if any_of(apart > best.separation):
            most = greatest(apart)
            number = first_of(apart == most)
            own_start, side = lane(vec(edges.start), number), cross(step, lane(across, number))
            share = clamp(dot(start - own_start, side) / dot(lane(own, number), side), 0.0, 1.0)
            best = Axis(lane(normals, number), most, NO_FACE, own_start + lane(own, number) * share)
    return best


@kernel
def _round_axis(a: Convex, b: Convex, frame: Transform, face: Axis, gap: float) -> Axis:
    """GJK needs them apart, so b first moves out along the best axis yet, until `gap` parts their cores."""
    normal, separation, distance = face.normal, face.separation, length(frame.origin)
    between = frame.origin * (1.0 / distance) if distance > 0.0 else UP
    apart = separation_along(a, b, frame, between)
    if apart > separation:
        normal, separation = between, apart
    witness = NO_WITNESS
    rounding, has_capsule = rounding_of(a) + rounding_of(b), a.form == CAPSULE or b.form == CAPSULE
    for turn in range(_ROUND_PASSES + has_capsule):
        # A long capsule has no good first axis, but its core is seldom inside the other.
        shift = 0.0 if has_capsule and turn == 0 else max(gap - separation - rounding, 0.0)
        offset, witness = offset_between(a, b, advanced(frame, normal, shift), normal)
        if has_capsule and not length(offset) > 0.0:
            continue
        nearest = offset * (1.0 / length(offset))
        gain = separation_along(a, b, frame, nearest) - separation
        if gain > 0.0:
            normal, separation = nearest, separation + gain
        if not (shift and gain > 1e-3 * gap):
            break
    if b.form == BALL:
        witness = frame.origin - normal * (b.radius + separation)
    elif a.form == BALL:
        witness = normal * a.radius
    elif a.form == CAPSULE:
        witness += normal * a.radius
    return Axis(normal, separation, NO_FACE, witness)


@outlined_kernel
def best_axis(a: Convex, b: Convex, frame: Transform, margin: float, tolerance: float) -> Axis:
    """Past `margin`, any axis that parts them will do."""
    bias = _FACE_BIAS * tolerance
    face = _face_axis(a, b, frame, ZERO, 0.0, bias)
    if face.separation > margin:
        return face
    is_round = a.form != HULL or b.form != HULL
    if is_round:
        other = _round_axis(a, b, frame, face, 0.5 * tolerance)
    else:
        other = _edge_axis(a, b, frame, face, margin)
    if other.separation > face.separation + bias:
        return other
    witness = other.witness if is_round and other.separation > face.separation - bias else NO_WITNESS
    return Axis(face.normal, face.separation, face.feature, witness)


@outlined_kernel
def first_touch(a: Convex, b: Convex, frame: Transform, sweep: RelativeMotion) -> tuple[Axis, float]:
    """The axis on which they first touch, and the share of the step at which they do.

    If they never touch, it is an axis that parts them from that share on. A contact that was found from
    further away would stop bodies that pass each other by.
    """
    time, touch = 0.0, _TOUCH * sweep.tolerance
    axis = best_axis(a, b, frame, sweep.margin, sweep.tolerance)
    for _ in range(_MOST_ADVANCES):
        closing = -dot(sweep.travel, axis.normal)
        if axis.separation >= max(closing, 0.0) * (1.0 - time):
            return axis, time
        # The last bit of the way is not worth another test.
        if axis.separation <= touch or axis.separation * length(sweep.travel) < closing * sweep.tolerance / 4:
            break
        time += axis.separation / closing
        axis = best_axis(a, b, advanced(frame, sweep.travel, time), sweep.margin, sweep.tolerance)
    closing = -dot(sweep.heading, axis.normal)
    if closing > _STEEP * length(sweep.heading) + touch:
        # What catches a body by less than the tolerance, as a seam does, only turns it aside.
        graze = _face_axis(a, b, advanced(frame, sweep.travel, time), sweep.heading, sweep.tolerance, 0.0)
        if graze.separation > -sweep.tolerance and abs(dot(sweep.heading, graze.normal)) < _GRAZING * closing:
            return graze, time
    return axis, time


@kernel
def least_separation(axis: Axis, sweep: RelativeMotion, time: float) -> float:
    """During the rest of the step."""
    return axis.separation + min(dot(sweep.travel, axis.normal), 0.0) * (1.0 - time)
