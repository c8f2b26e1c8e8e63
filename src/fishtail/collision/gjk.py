"""Distances by GJK, and sweeps by advancing on them.

Queries are a capsule against the hull of some points: a ray is a capsule of no size, a ball is one point with
a radius, and a triangle is three points. Contacts need it only where a shape is round.
"""

import math
from typing import NamedTuple

from fishtail.collision.support import Convex, Transform, core_support, point_in
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Floats
from fishtail.compute.vectors import ZERO, Vec3, clamp, cross, dot, length, to_local

_TOUCH = 1e-5
_FLAT = 1e-9  # the sine below which a simplex has lost a dimension
_MOST_STEPS = 48
_CURVED_TOLERANCE = 1e-7  # of the distance; a curved shape is only ever approached


class _Simplex(NamedTuple):
    """A triangle of the Minkowski difference, and its point that is nearest the origin."""

    a: Vec3
    b: Vec3
    c: Vec3
    nearest: Vec3
    is_final: bool


class Capsule(NamedTuple):
    centre: Vec3
    half_axis: Vec3
    radius: float


@outlined_kernel
def offset_to_hull(points: Floats, capsule: Capsule) -> Vec3:
    """The shortest way from the capsule's axis to the hull; zero if they meet."""
    first = _support(points, capsule, ZERO)
    simplex = _Simplex(first, first, first, first, False)
    for _ in range(_MOST_STEPS):
        simplex = _improved(simplex, _support(points, capsule, simplex.nearest * -1.0), 1e-12)
        if simplex.is_final:
            break
    return simplex.nearest


@outlined_kernel
def offset_between(a: Convex, b: Convex, frame: Transform, guess: Vec3) -> tuple[Vec3, Vec3]:
    """The shortest way from the core of `a` to that of `b`, which is at `frame`, and its start on `a`.

    The way is zero if they meet.
    """
    simplex, on_a = _Simplex(guess, guess, guess, guess, False), (guess, guess, guess)
    for step in range(_MOST_STEPS):
        earlier, own = simplex, core_support(a, simplex.nearest)
        new = point_in(frame, core_support(b, to_local(frame.axes, simplex.nearest * -1.0))) - own
        simplex = _improved(simplex, new, _CURVED_TOLERANCE) if step else _Simplex(new, new, new, new, False)
        on_a = (
            _source(simplex.a, earlier, on_a, new, own),
            _source(simplex.b, earlier, on_a, new, own),
            _source(simplex.c, earlier, on_a, new, own),
        )
        if simplex.is_final:
            break
    x, y, z = _weights_of(simplex)
    return simplex.nearest, on_a[0] * x + on_a[1] * y + on_a[2] * z


@kernel
def _source(corner: Vec3, earlier: _Simplex, on_a: tuple[Vec3, Vec3, Vec3], new: Vec3, own: Vec3) -> Vec3:
    """The point of `a` that gave a corner, which is the new one or one of the earlier simplex's."""
    for known, point in ((new, own), (earlier.a, on_a[0]), (earlier.b, on_a[1])):
        if dot(corner - known, corner - known) == 0.0:
            return point
    return on_a[2]


@kernel
def _weights_of(simplex: _Simplex) -> Vec3:
    """The barycentric coordinates of its nearest point."""
    a, b, c = simplex.a - simplex.nearest, simplex.b - simplex.nearest, simplex.c - simplex.nearest
    areas = Vec3(length(cross(b, c)), length(cross(c, a)), length(cross(a, b)))
    if areas.x + areas.y + areas.z > _FLAT * (dot(a, a) + dot(b, b) + dot(c, c)):
        return areas * (1.0 / (areas.x + areas.y + areas.z))
    # On a line, the newest corner is at one end.
    is_a = dot(a, c) <= dot(b, c)
    share = length(c) / max(length(c) + length(a if is_a else b), 1e-300)
    return Vec3(share * is_a, share * (not is_a), 1.0 - share)


@outlined_kernel
def _improved(simplex: _Simplex, new: Vec3, tolerance: float) -> _Simplex:
    """Take in the furthest point toward the origin."""
    a, b, c, nearest, _ = simplex
    before = squared = dot(nearest, nearest)
    if squared - dot(nearest, new) <= tolerance * squared:
        return _Simplex(a, b, c, nearest, True)
    if squared < 1e-20 or _encloses_origin(a, b, c, new):
        return _Simplex(a, b, c, ZERO, True)
    for p, q in ((a, b), (b, c), (c, a)):
        candidate = _nearest_on_triangle(p, q, new)
        if dot(candidate, candidate) < squared:
            a, b, c, nearest, squared = p, q, new, candidate, dot(candidate, candidate)
    return _Simplex(a, b, c, nearest, squared == before)


@outlined_kernel
def sweep_at_hull(points: Floats, capsule: Capsule, direction: Vec3, reach: float) -> tuple[float, Vec3]:
    """How far the capsule moves before it touches, and the normal. Infinite if it never does."""
    travelled = 0.0
    for _ in range(_MOST_STEPS):
        moved = Capsule(capsule.centre + direction * travelled, capsule.half_axis, capsule.radius)
        offset = offset_to_hull(points, moved)
        if dot(offset, direction) <= 0.0:  # It is moving away, or began inside.
            break
        normal = offset * (-1.0 / length(offset))
        gap, closing = length(offset) - capsule.radius, -dot(normal, direction)
        if travelled + gap / closing > reach:
            break
        if gap < _TOUCH:
            return max(travelled + gap / closing, 0.0), normal
        # Stop just short, where the offset is still long enough to give a normal.
        travelled += (gap - _TOUCH / 2) / closing
    return math.inf, ZERO


@kernel
def _support(points: Floats, capsule: Capsule, direction: Vec3) -> Vec3:
    """The point of the hull less the capsule's axis that lies furthest along `direction`."""
    best, furthest = ZERO, -math.inf
    for row in range(len(points)):
        point = Vec3(points[row, 0], points[row, 1], points[row, 2]) - capsule.centre
        if dot(point, direction) > furthest:
            best, furthest = point, dot(point, direction)
    return best + capsule.half_axis * math.copysign(1.0, dot(capsule.half_axis, direction))


@kernel
def _encloses_origin(a: Vec3, b: Vec3, c: Vec3, d: Vec3) -> bool:
    whole = dot(b - a, cross(c - a, d - a))
    if abs(whole) <= _FLAT * length(b - a) * length(c - a) * length(d - a):
        return False
    parts = Vec3(dot(a, cross(d, c)), dot(a, cross(b, d)), dot(a, cross(c, b))) * whole
    return min(parts.x, parts.y, parts.z, dot(b, cross(c, d)) * whole) >= 0.0


@outlined_kernel
def _nearest_on_triangle(a: Vec3, b: Vec3, c: Vec3) -> Vec3:
    normal = cross(b - a, c - a)
    has_area = length(normal) > _FLAT * length(b - a) * length(c - a)
    if has_area and min(dot(normal, cross(a, b)), dot(normal, cross(b, c)), dot(normal, cross(c, a))) > 0.0:
        return normal * (dot(a, normal) / dot(normal, normal))
    nearest = c
    for start, edge in ((a, b - a), (b, c - b), (c, a - c)):
        candidate = start + edge * clamp(-dot(start, edge) / max(dot(edge, edge), 1e-300), 0.0, 1.0)
        if dot(candidate, candidate) < dot(nearest, nearest):
            nearest = candidate
    return nearest
