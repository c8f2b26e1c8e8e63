"""A capsule against the convex hull of some points: distance by GJK, and sweeps by advancing on it.

A ray is a capsule of no size, a ball is one point with a radius, and a triangle is three points, so
this serves every pairing.
"""

import math
from typing import NamedTuple

from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Floats
from fishtail.compute.vectors import ZERO, Vec3, clamp, cross, dot, length

_TOUCH = 1e-5
_FLAT = 1e-9  # the sine below which a simplex has lost a dimension
_MOST_STEPS = 48


class Capsule(NamedTuple):
    centre: Vec3
    half_axis: Vec3
    radius: float


@outlined_kernel
def offset_to_hull(points: Floats, capsule: Capsule) -> Vec3:
    """The shortest way from the capsule's axis to the hull; zero if they meet."""
    a = b = c = nearest = _support(points, capsule, ZERO)
    for _ in range(_MOST_STEPS):
        new = _support(points, capsule, nearest * -1.0)
        squared = dot(nearest, nearest)
        if squared - dot(nearest, new) <= 1e-12 * squared:
            break
        if squared < 1e-20 or _encloses_origin(a, b, c, new):
            return ZERO
        before = squared
        for p, q in ((a, b), (b, c), (c, a)):
            candidate = _nearest_on_triangle(p, q, new)
            if dot(candidate, candidate) < squared:
                a, b, c, nearest, squared = p, q, new, candidate, dot(candidate, candidate)
        if squared == before:
            break
    return nearest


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
