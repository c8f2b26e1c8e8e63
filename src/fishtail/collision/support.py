"""What a convex shape shows in a direction: how far it reaches, its furthest point, and its polygon."""

import math
from typing import NamedTuple

from fishtail.collision.shapes import (
    BALL,
    BARREL,
    CAPSULE,
    CONE,
    HULL,
    Corner,
    Edges,
    Faces,
    Shapes,
    Vertices,
)
from fishtail.compute.elementary import cos, hypot, sin
from fishtail.compute.expressions import expression
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.simd import LANES, first_of, greatest, lane, load, where
from fishtail.compute.spans import window
from fishtail.compute.vectors import UP, ZERO, Axes, Vec3, add_scaled, dot, put, to_local, to_world, vec

_CAP_CORNERS = 12
_CAP_COSINE, _CAP_SINE = cos(math.tau / _CAP_CORNERS), sin(math.tau / _CAP_CORNERS)
_LEVEL_CAP = 1e-4  # the sine of a tilt, under which a cap has no lowest point
_ON_FACE = 1e-5  # m


class Convex(NamedTuple):
    """One shape's rows. Only a `HULL` has edges and corners. It and a `CAPSULE` have vertices."""

    form: int
    radius: float
    bottom: float
    top: float
    vertices: Table[Vertices]
    faces: Table[Faces]
    edges: Table[Edges]
    corners: Table[Corner]


class Transform(NamedTuple):
    """Where one shape is, as another sees it."""

    axes: Axes
    origin: Vec3


@kernel
def convex_at(shapes: Shapes, row: int) -> Convex:
    shape = shapes.ranges[row]
    return Convex(
        shape.form,
        shape.radius,
        shape.bottom,
        shape.top,
        window(shapes.vertices, shape.vertices, shape.vertex_rows),
        window(shapes.faces, shape.faces, shape.face_rows),
        window(shapes.edges, shape.edges, shape.edge_rows),
        window(shapes.corners, shape.corners, shape.corner_rows),
    )


@expression
def point_in(frame: Transform, local: Vec3) -> Vec3:
    return to_world(frame.axes, local) + frame.origin


@expression
def inverse(frame: Transform) -> Transform:
    x, y, z = frame.axes
    axes = Axes(Vec3(x.x, y.x, z.x), Vec3(x.y, y.y, z.y), Vec3(x.z, y.z, z.z))
    return Transform(axes, to_local(frame.axes, frame.origin) * -1.0)


@kernel
def advanced(frame: Transform, travel: Vec3, share: float) -> Transform:
    return Transform(frame.axes, add_scaled(frame.origin, travel, share))


@kernel
def rounding_of(shape: Convex) -> float:
    """By which its core is grown."""
    return shape.radius if shape.form in (BALL, CAPSULE) else 0.0


@kernel
def _round_reach(shape: Convex, direction: Vec3) -> float:
    if shape.form == CAPSULE:
        ends = vec(shape.vertices[0].at)
        return max(dot(direction, lane(ends, 0)), dot(direction, lane(ends, 1))) + shape.radius
    rim = shape.radius * hypot(direction.x, direction.y)
    top = rim * (1.0 if shape.form == BARREL else 0.0) + shape.top * direction.z
    return shape.radius if shape.form == BALL else max(rim + shape.bottom * direction.z, top)


@kernel
def reach_of(shape: Convex, direction: Vec3) -> float:
    """How far it extends along a unit `direction`."""
    if shape.form != HULL:
        return _round_reach(shape, direction)
    furthest = dot(vec(shape.vertices[0].at), direction)
    for row in range(1, len(shape.vertices)):
        furthest = max(furthest, dot(vec(shape.vertices[row].at), direction))
    return greatest(furthest)


@kernel
def reaches_of(shape: Convex, directions: Vec3) -> float:
    """As `reach_of`, with a direction in each lane."""
    if shape.form != HULL:
        return _round_reach(shape, directions)
    furthest = dot(directions, lane(vec(shape.vertices[0].at), 0))
    for four in shape.vertices:
        at = vec(four.at)
        first, second = dot(directions, lane(at, 0)), dot(directions, lane(at, 1))
        third, fourth = dot(directions, lane(at, 2)), dot(directions, lane(at, 3))
        furthest = max(furthest, max(max(first, second), max(third, fourth)))
    return furthest


@kernel
def _radial(direction: Vec3, least: float) -> Vec3:
    across = hypot(direction.x, direction.y)
    return Vec3(direction.x / across, direction.y / across, 0.0) if across > least else Vec3(1.0, 0.0, 0.0)


@outlined_kernel
def core_support(shape: Convex, direction: Vec3) -> Vec3:
    """Its furthest point along `direction`, of any length, without its `rounding_of`."""
    if shape.form == BALL:
        return ZERO
    if shape.form >= BARREL:
        rim = _radial(direction, 0.0) * shape.radius
        low, high = rim + UP * shape.bottom, rim * (1.0 if shape.form == BARREL else 0.0) + UP * shape.top
        return low if dot(low, direction) >= dot(high, direction) else high
    best = vec(shape.vertices[0].at)
    furthest = dot(best, direction)
    for row in range(1, len(shape.vertices)):
        at = vec(shape.vertices[row].at)
        reach = dot(at, direction)
        best, furthest = where(reach > furthest, at, best), max(furthest, reach)
    return lane(best, first_of(furthest == greatest(furthest)) % LANES)


@outlined_kernel
def support_polygon(shape: Convex, direction: Vec3, width: float, corners: Table[Corner]) -> tuple[int, Vec3]:
    """Write the corners of the face that it shows along a unit `direction`. Return count and normal.

    A curved side is a line, or with some `width`, a strip of the plane that touches it there.
    """
    if shape.form == BALL:
        put(corners[0].at, direction * shape.radius)
        return 1, direction
    if shape.form == CAPSULE:
        for i in range(2):
            put(corners[i].at, add_scaled(lane(vec(shape.vertices[0].at), i), direction, shape.radius))
        return 2, direction
    if shape.form != HULL:
        return _round_polygon(shape, direction, width, corners)
    furthest, best, row, number = core_support(shape, direction), -math.inf, 0, 0
    for i in range(len(shape.faces)):
        normals = vec(shape.faces[i].normal)
        has_it = dot(normals, furthest) > load(shape.faces[i].offset) - _ON_FACE
        facing = dot(normals, direction) - where(has_it, 0.0, 2.0)
        most = greatest(facing)
        if most > best:
            best, row, number = most, i, first_of(facing == most)
    faces = shape.faces[row]
    first, count = int(lane(load(faces.first_corner), number)), int(lane(load(faces.corner_count), number))
    for i in range(count):
        put(corners[i].at, vec(shape.corners[first + i].at))
    return count, lane(vec(faces.normal), number)


@kernel
def _round_polygon(shape: Convex, direction: Vec3, width: float, corners: Table[Corner]) -> tuple[int, Vec3]:
    radial, height = _radial(direction, _LEVEL_CAP), shape.top - shape.bottom
    taper = shape.radius if shape.form == CONE else 0.0
    side = (radial * height + UP * taper) * (1.0 / hypot(height, taper))
    end = 1.0 if direction.z > 0.0 and shape.form == BARREL else -1.0
    if direction.z * end > dot(direction, side):
        # The first corner is the rim's furthest point, so a tilted cap rolls on its rim.
        x, y, z = radial.x * shape.radius, radial.y * shape.radius, shape.top if end > 0.0 else shape.bottom
        for i in range(_CAP_CORNERS):
            put(corners[i].at, Vec3(x, y, z))
            x, y = x * _CAP_COSINE - y * _CAP_SINE * end, y * _CAP_COSINE + x * _CAP_SINE * end
        return _CAP_CORNERS, UP * end
    low, high = radial * shape.radius + UP * shape.bottom, radial * (shape.radius - taper) + UP * shape.top
    aside = Vec3(-radial.y, radial.x, 0.0) * (width * shape.radius)
    put(corners[0].at, low + aside)
    high_aside = ZERO if taper else aside
    put(corners[1].at, high + high_aside)
    put(corners[2].at, high - high_aside)
    put(corners[3].at, low - aside)
    return 4 if width else 2, side
