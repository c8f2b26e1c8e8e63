"""Contact manifolds: one polygon is clipped against the other, and the four best points are kept."""

import math
from typing import NamedTuple

from fishtail.collision.sat import FACE_OF_A, NO_FACE, Axis, RelativeMotion
from fishtail.collision.shapes import HULL, Corner
from fishtail.collision.support import Convex, Transform, point_in, rounding_of, support_polygon
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Record, Table, Vector
from fishtail.compute.simd import LANES, first_of, greatest, where
from fishtail.compute.simd_records import gathered
from fishtail.compute.spans import window
from fishtail.compute.vectors import ZERO, Vec3, add_scaled, cross, dot, length, put, to_local, to_world, vec
from fishtail.spec.chassis import MAX_HULL_POINTS

MOST_CORNERS = 2 * MAX_HULL_POINTS + 2  # of one polygon that is clipped by another
POINT_RANGE = 2.0  # margins: a body that pivots on one end swings the other twice as far

_STRIP_WIDTH = 0.03  # of a round shape's radius
_LEAST_FACING = 0.2  # the cosine between a reference face and the normal
_DEPTH_SCALE = 0.25  # of the tolerance: a point this much further away counts half


class ContactPoint(Record):
    at: Vector  # on a, in its frame
    separation: float
    rank: float  # the least separation that turning may bring it to
    source: int  # which triangle gave it


class Clipping(NamedTuple):
    """Scratch."""

    corners: Table[Corner]  # three polygons
    points: Table[ContactPoint]


def new_clipping() -> Clipping:
    return Clipping._make((Corner.table(3 * MOST_CORNERS), ContactPoint.table(2 * MOST_CORNERS)))


@kernel
def add_point(points: Table[ContactPoint], count: int, at: Vec3, separation: float) -> int:
    put(points[count].at, at)
    points[count].separation = separation
    return count + 1


@kernel
def is_a_the_reference(a: Convex, b: Convex, axis: Axis) -> bool:
    """Whether it is the face of `a` that the other's is clipped against."""
    if axis.feature != NO_FACE:
        return axis.feature == FACE_OF_A
    return rounding_of(b) > 0.0 or (rounding_of(a) == 0.0 and (a.form != HULL or b.form == HULL))


@outlined_kernel
def add_points(
    a: Convex,
    b: Convex,
    frame: Transform,
    axis: Axis,
    limit: float,
    spread: float,
    clipping: Clipping,
    count: int,
) -> int:
    """Add the points that are nearer than `limit` along the axis, and return the new count.

    The reference face is taken to be wider by `spread` on every side.
    """
    normal, points, on_a = axis.normal, clipping.points, is_a_the_reference(a, b, axis)
    own, other = (
        window(clipping.corners, 0, MOST_CORNERS),
        window(clipping.corners, MOST_CORNERS, MOST_CORNERS),
    )
    own_count, own_normal = support_polygon(a, normal, _STRIP_WIDTH * on_a, own)
    other_count, other_normal = support_polygon(
        b, to_local(frame.axes, normal * -1.0), _STRIP_WIDTH * (not on_a), other
    )
    for i in range(other_count):
        put(other[i].at, point_in(frame, vec(other[i].at)))
    reference, incident, incident_count = window(own, 0, own_count), other, other_count
    outward, facing = normal, own_normal
    if not on_a:
        reference, incident, incident_count = window(other, 0, other_count), own, own_count
        outward, facing = normal * -1.0, to_world(frame.axes, other_normal)
    least = math.inf
    if len(reference) > 2 and dot(facing, outward) > _LEAST_FACING:
        spare, slope = (
            window(clipping.corners, 2 * MOST_CORNERS, MOST_CORNERS),
            facing * (1.0 / dot(facing, outward)),
        )
        for corner in _clip(reference, outward, spread, incident, incident_count, spare):
            at = vec(corner.at)
            separation = dot(at - vec(reference[0].at), slope)
            if separation < limit:
                least = min(least, separation)
                count = add_point(points, count, add_scaled(at, normal, -separation * on_a), separation)
    if axis.witness.x < math.inf and axis.separation < min(limit, least - abs(spread)):
        count = add_point(points, count, axis.witness, axis.separation)
    return count


@kernel
def _clip(
    reference: Table[Corner],
    outward: Vec3,
    spread: float,
    polygon: Table[Corner],
    count: int,
    spare: Table[Corner],
) -> Table[Corner]:
    """The part of a polygon of `count` corners that lies over `reference` (Sutherland-Hodgman)."""
    start = vec(reference[len(reference) - 1].at)
    for end in reference:
        if not count:
            break
        side, corners = cross(vec(end.at) - start, outward), window(polygon, 0, count)
        offset, before = dot(side, start) + spread * length(side), vec(corners[count - 1].at)
        was_out, start, count = dot(side, before) - offset, vec(end.at), 0
        for corner in corners:
            at = vec(corner.at)
            out = dot(side, at) - offset
            # Rounding can make a sliver cross a side many times.
            if (out > 0.0) != (was_out > 0.0) and count < MOST_CORNERS:
                put(spare[count].at, add_scaled(before, at - before, was_out / (was_out - out)))
                count += 1
            if out <= 0.0 and count < MOST_CORNERS:
                put(spare[count].at, at)
                count += 1
            before, was_out = at, out
        polygon, spare = spare, polygon
    return window(polygon, 0, count)


@outlined_kernel
def reduce_points(points: Table[ContactPoint], count: int, normal: Vec3, sweep: RelativeMotion) -> int:
    """Bring the best four to the front: the deepest, then those that span most. Return how many.

    The last row of `points` is used to swap two.
    """
    if count <= LANES:
        return count
    tolerance, tilt = sweep.tolerance, cross(normal, sweep.turn)
    deepest, middle, scale = math.inf, ZERO, 1.0 / (_DEPTH_SCALE * tolerance)
    for point in window(points, 0, count):
        point.rank = point.separation + min(dot(vec(point.at) - sweep.pivot, tilt), 0.0)
        deepest, middle = min(deepest, point.rank), add_scaled(middle, vec(point.at), 1.0 / count)
    for kept in range(LANES):
        best, most = -1, 1e-6 * tolerance**2 if kept else -1.0
        for first in range(kept, count, LANES):
            four = gathered(window(points, 0, count), first)
            at, excess = vec(four.at), (four.rank - deepest) * scale
            if kept:
                scores = _gain(points, kept, at, normal) / (1.0 + excess)
            else:
                scores = where(excess < 0.1, dot(at - middle, at - middle), -1.0)
            if greatest(scores) > most:
                best, most = first + first_of(scores == greatest(scores)), greatest(scores)
        if best < 0:
            return kept
        last = len(points) - 1
        points[last] = points[kept]
        points[kept] = points[best]
        points[best] = points[last]
    return LANES


@kernel
def _gain(points: Table[ContactPoint], kept: int, at: Vec3, normal: Vec3) -> float:
    """The length, squared, or the area that a point would add to those that are kept."""
    a, b, c = vec(points[0].at) - at, vec(points[1].at) - at, vec(points[2].at) - at
    if kept == 1:
        return dot(a, a)
    first = dot(cross(a, b), normal)
    if kept == 2:
        return abs(first)
    second, third = dot(cross(b, c), normal), dot(cross(c, a), normal)
    return abs(first) + abs(second) + abs(third) - abs(first + second + third)
