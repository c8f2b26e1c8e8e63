"""The level's triangles that a shape may reach in a step, in the shape's frame."""

from fishtail.collision.rays import OrientedBox
from fishtail.collision.sat import (
    FACE_OF_B,
    NO_WITNESS,
    Axis,
    RelativeMotion,
)
from fishtail.collision.shapes import Shapes
from fishtail.collision.support import Convex, Transform, convex_at, reach_of
from fishtail.collision.terrain import NO_SOLID, SOLID_PLANES, Face, Terrain
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Record, Table, Vector
from fishtail.compute.simd import lane_numbers, store, where
from fishtail.compute.spans import window
from fishtail.compute.vectors import (
    Vec3,
    cross,
    dot,
    length,
    put,
    to_local,
    unit,
    vec,
)

_NOT_FLAT = 3.0  # tolerances, by which an edge or a corner counts as further away than a face


class Triangle(Record):
    face: int
    a: Vector  # anticlockwise, as the shape sees them
    b: Vector
    c: Vector
    normal: Vector
    remoteness: float  # m; the least founds the next patch
    patch: int
    # Once it is swept:
    axis: Vector
    separation: float
    feature: int
    witness: Vector
    time: float
    swept: bool
    is_bend: bool
    has_founded: bool
    kept: bool


@kernel
def list_face(
    terrain: Terrain,
    row: int,
    shape: Convex,
    frame: Transform,
    box: OrientedBox,
    sweep: RelativeMotion,
    triangles: Table[Triangle],
    count: int,
) -> int:
    """List a face if the shape may reach it. Return 1 if so."""
    for earlier in window(triangles, 0, count):
        if earlier.face == row:
            return 0
    face = terrain.faces[row]
    offset = vec(face.corner) - frame.origin
    is_behind = dot(offset, vec(face.normal)) > 0.0
    if is_behind and face.solid != NO_SOLID and not _is_way_out(terrain, face, frame.origin):
        return 0
    a = to_local(frame.axes, offset)
    b, c = a + to_local(frame.axes, vec(face.edge_1)), a + to_local(frame.axes, vec(face.edge_2))
    middle = to_local(frame.axes, box.centre - frame.origin)
    low = Vec3(min(a.x, b.x, c.x), min(a.y, b.y, c.y), min(a.z, b.z, c.z)) - (middle + box.half)
    high = Vec3(max(a.x, b.x, c.x), max(a.y, b.y, c.y), max(a.z, b.z, c.z)) - (middle - box.half)
    if max(low.x, low.y, low.z) > 0.0 or min(high.x, high.y, high.z) < 0.0:
        return 0
    normal = to_local(frame.axes, unit(vec(face.normal)))
    if is_behind and face.solid == NO_SOLID:
        b, c = c, b
    else:
        normal = normal * -1.0
    separation, closing = dot(normal, a) - reach_of(shape, normal), -dot(normal, sweep.travel)
    if separation - max(closing, 0.0) > sweep.margin:
        return 0
    triangle = triangles[count]
    put(triangle.a, a)
    put(triangle.b, b)
    put(triangle.c, c)
    put(triangle.normal, normal)
    triangle.is_bend = False
    triangle.face, triangle.swept = row, is_behind and face.solid != NO_SOLID
    time = separation / closing if 0.0 < separation < closing else 0.0
    axis = Axis(normal, separation - closing * time, FACE_OF_B, NO_WITNESS)
    note_axis(triangle, axis, time, separation > -sweep.tolerance, sweep)
    return 1


@kernel
def _is_way_out(terrain: Terrain, face: Face, centre: Vec3) -> bool:
    """Whether `centre` is inside the face's solid, and nearest to this face of all that do not look down."""
    own = dot(vec(face.corner) - centre, unit(vec(face.normal)))
    for plane in window(terrain.solids, face.solid * SOLID_PLANES, SOLID_PLANES):
        depth = plane.offset - dot(vec(plane.normal), centre)
        if depth < 0.0 or (depth < own - 1e-6 and plane.normal[2] >= 0.0):
            return False
    return bool(face.normal[2] >= 0.0)


@kernel
def note_axis(triangle: Triangle, axis: Axis, time: float, is_flat: bool, sweep: RelativeMotion) -> None:
    put(triangle.axis, axis.normal)
    put(triangle.witness, axis.witness)
    triangle.separation, triangle.feature, triangle.time = axis.separation, axis.feature, time
    head_on = max(-dot(sweep.heading, axis.normal), 0.0) / (length(sweep.heading) + 1e-9)
    distance = time * length(sweep.travel) + max(axis.separation, 0.0)
    triangle.remoteness = distance + sweep.tolerance * (head_on + (0.0 if is_flat else _NOT_FLAT))


@outlined_kernel
def as_convex(triangle: Triangle, tables: Shapes) -> Convex:
    a, b, c, outward = vec(triangle.a), vec(triangle.b), vec(triangle.c), vec(triangle.normal) * -1.0
    number, edges = lane_numbers(), tables.edges[0]
    starts = where(number < 1, a, where(number < 2, b, c))
    steps = where(number < 1, b, where(number < 2, c, a)) - starts
    put(tables.vertices[0].at, starts)
    put(tables.faces[0].normal, outward)
    store(tables.faces[0].offset, dot(outward, a))
    put(edges.start, starts)
    put(edges.step, steps)
    put(edges.into_left, cross(outward, steps))
    put(edges.into_right, cross(outward, steps))
    put(tables.corners[0].at, a)
    put(tables.corners[1].at, b)
    put(tables.corners[2].at, c)
    return convex_at(tables, 0)
