"""Manifolds between a shape and the level, with no ghost collisions.

Walls and floors are pieced together from triangles and boxes, whose buried faces and inner edges would each
catch a sliding body. So a triangle does not simply get its own normal. The one that the body meets first,
and most nearly flat, founds a patch. The body lies wholly on one side of that patch's plane, so it cannot hit
a triangle that is behind the plane: each such triangle is covered, and only adds points along the patch's
normal. A patch whose founder is covered by a later patch is dissolved. What stands out from every plane by
more than the tolerance, such as a post or the next length of a bend, founds a patch of its own.

All is in the shape's frame, and normals point from the shape to the level.
"""

import math
from typing import NamedTuple

from fishtail.collision.box_overlap import box_reach, next_leaf_near
from fishtail.collision.level_triangles import Triangle, as_convex, list_face, note_axis
from fishtail.collision.manifolds import (
    MOST_CORNERS,
    POINT_RANGE,
    Clipping,
    add_point,
    add_points,
    reduce_points,
)
from fishtail.collision.rays import OrientedBox
from fishtail.collision.sat import (
    FACE_OF_A,
    FACE_OF_B,
    NO_WITNESS,
    Axis,
    RelativeMotion,
    first_touch,
    least_separation,
)
from fishtail.collision.shapes import HULL, Corner, Edges, Faces, ShapeRange, Shapes, Vertices
from fishtail.collision.support import Convex, Transform, advanced, reach_of, support_polygon
from fishtail.collision.terrain import Terrain, jump_cell
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Record, Table, Vector, Wide, WideVector
from fishtail.compute.simd import LANES, lane
from fishtail.compute.spans import window
from fishtail.compute.vectors import (
    UP,
    WORLD_AXES,
    ZERO,
    Vec3,
    absolute,
    dot,
    length,
    put,
    to_local,
    to_world,
    vec,
)

MOST_PATCHES = 8  # the least urgent of any more are left to a later step

_MOST_TRIANGLES = 128  # at a time
_WAITING, _DROPPED, _PLANE = -1, -2, -1
_FACING = 0.7  # the cosine from which a covered triangle is the reference face
_BEND = 0.9  # the cosine from which a triangle may carry a patch's surface on
_BEND_TOLERANCE = 0.25  # of the tolerance, by which such a one may rise and still be covered
_FIRST = 1e3  # m off the remoteness of a bend
_HERE = Transform(WORLD_AXES, ZERO)


class ContactPatch(Record):
    founder: int
    normal: Vector
    offset: float  # of its plane, as the step begins
    time: float  # the share of the step at which its points are taken
    count: int
    at: WideVector
    separation: Wide


class LevelScratch(NamedTuple):
    triangles: Table[Triangle]
    patches: Table[ContactPatch]
    shape: Shapes  # one triangle


def new_level_scratch() -> LevelScratch:
    ranges, faces = ShapeRange.table(1), Faces.table(1)
    ranges["vertex_rows"] = ranges["face_rows"] = ranges["edge_rows"] = 1
    ranges["corner_rows"] = faces["corner_count"] = 3
    shape = Shapes._make((ranges, Vertices.table(1), faces, Edges.table(1), Corner.table(3)))
    return LevelScratch._make((Triangle.table(_MOST_TRIANGLES), ContactPatch.table(MOST_PATCHES), shape))


@outlined_kernel
def find_patches(
    terrain: Terrain,
    shape: Convex,
    frame: Transform,
    bounds: OrientedBox,
    sweep: RelativeMotion,
    scratch: LevelScratch,
    clipping: Clipping,
) -> int:
    """Fill `scratch.patches` for a shape at `frame`, and count them. `bounds` is its AABB."""
    extent, down = terrain.extent[0], to_local(frame.axes, UP * -1.0)
    plane = Axis(down, frame.origin.z - extent.plane_height - reach_of(shape, down), FACE_OF_B, NO_WITNESS)
    half = bounds.half + absolute(sweep.travel) * 0.5 + Vec3(sweep.margin, sweep.margin, sweep.margin)
    box = OrientedBox(bounds.centre - to_world(frame.axes, sweep.travel) * 0.5, bounds.axes, half)
    reach, x, y, count = box_reach(box), box.centre.x - extent.low_x, box.centre.y - extent.low_y, 0
    last_row = jump_cell(extent, x + reach.x) if extent.cells else -2
    for row in range(jump_cell(extent, x - reach.x), last_row + 1):
        for column in range(jump_cell(extent, y - reach.y), jump_cell(extent, y + reach.y) + 1):
            top = terrain.jumps[row * extent.cells + column]
            end = terrain.nodes[top].after
            at = next_leaf_near(terrain.nodes, top, end, box, reach)
            while at != end:
                leaf = terrain.nodes[at]
                for face in window(terrain.leaf_faces, leaf.first, leaf.count):
                    count += list_face(terrain, face, shape, frame, box, sweep, scratch.triangles, count)
                    if count == len(scratch.triangles):
                        _resolve(shape, plane, sweep, scratch, count, clipping)
                        count = _thin_out(scratch.triangles)
                at = next_leaf_near(terrain.nodes, leaf.after, end, box, reach)
    return _resolve(shape, plane, sweep, scratch, count, clipping)


@kernel
def _sweep_triangle(shape: Convex, triangle: Triangle, sweep: RelativeMotion, tables: Shapes) -> None:
    axis, time = first_touch(shape, as_convex(triangle, tables), _HERE, sweep)
    triangle.swept = True
    if least_separation(axis, sweep, time) > sweep.margin:
        triangle.patch = _DROPPED
        return
    # Where a ramp or the next length of a barrier begins, its face counts, and not its leading edge.
    normal = vec(triangle.normal)
    separation = dot(normal, vec(triangle.a) + sweep.travel * time) - reach_of(shape, normal)
    is_gentler = dot(sweep.heading, normal - axis.normal) > -0.05 * length(sweep.heading)
    if is_gentler and separation > axis.separation - sweep.tolerance and dot(normal, axis.normal) > 0.0:
        is_edge_on = (
            separation < axis.separation - 0.1 * sweep.tolerance and dot(normal, axis.normal) > _FACING
        )
        axis = axis if is_edge_on else Axis(normal, separation, FACE_OF_B, axis.witness)
    note_axis(triangle, axis, time, axis.feature == FACE_OF_B, sweep)


@kernel
def _nearest(triangle: Triangle, normal: Vec3) -> float:
    return min(dot(normal, vec(triangle.a)), dot(normal, vec(triangle.b)), dot(normal, vec(triangle.c)))


@kernel
def _covers(patch: ContactPatch, triangle: Triangle, tolerance: float) -> bool:
    is_alike = dot(vec(triangle.normal), vec(patch.normal)) > _BEND
    return _nearest(triangle, vec(patch.normal)) > patch.offset - tolerance * (
        _BEND_TOLERANCE if is_alike else 1.0
    )


@outlined_kernel
def _resolve(
    shape: Convex, plane: Axis, sweep: RelativeMotion, scratch: LevelScratch, count: int, clipping: Clipping
) -> int:
    """Share the triangles out among patches, and find their points. Return how many patches have any."""
    triangles, patches, found = window(scratch.triangles, 0, count), scratch.patches, 0
    for triangle in triangles:
        triangle.patch, triangle.has_founded, triangle.kept = _WAITING, False, False
    if least_separation(plane, sweep, 0.0) < sweep.margin:
        put(patches[0].normal, plane.normal)
        patches[0].founder, patches[0].time, found = _PLANE, 0.0, 1
        patches[0].offset = plane.separation + reach_of(shape, plane.normal)
    while count:
        founder = _most_urgent(triangles, window(patches, 0, found), sweep.tolerance)
        if founder < 0 or found == MOST_PATCHES:
            break
        if not triangles[founder].swept:
            _sweep_triangle(shape, triangles[founder], sweep, scratch.shape)
        else:
            found = _found_patch(triangles, founder, patches, found, sweep.tolerance)
    kept = 0
    for number in range(found):
        _find_points(shape, triangles, number, sweep, scratch, clipping)
        if patches[number].count:
            patches[kept] = patches[number]
            kept += 1
    return kept


@kernel
def _most_urgent(triangles: Table[Triangle], patches: Table[ContactPatch], tolerance: float) -> int:
    """Give each waiting triangle to a patch that covers it. Return the least remote of the rest, or -1."""
    best, least = -1, math.inf
    for row in range(len(triangles)):
        triangle = triangles[row]
        for number in range(len(patches) if triangle.patch == _WAITING else 0):
            if _covers(patches[number], triangle, tolerance):
                triangle.patch = number
                break
            # The inside of a bend needs no sweep, which would take the shape straight on into what is buried.
            is_alike = dot(vec(triangle.normal), vec(patches[number].normal)) > _BEND
            if (
                is_alike
                and not triangle.swept
                and triangle.separation > -tolerance
                and len(patches) < MOST_PATCHES - 2
            ):
                triangle.swept, triangle.is_bend, triangle.remoteness = (
                    True,
                    True,
                    triangle.remoteness - _FIRST,
                )
        if triangle.patch == _WAITING and not triangle.has_founded and triangle.remoteness < least:
            best, least = row, triangle.remoteness
    return best


@kernel
def _found_patch(
    triangles: Table[Triangle], founder: int, patches: Table[ContactPatch], found: int, tolerance: float
) -> int:
    """Return how many patches there are now."""
    triangle, new, kept = triangles[founder], patches[found], 0
    put(new.normal, vec(triangle.axis))
    new.founder, new.time, new.offset = founder, triangle.time, _nearest(triangle, vec(triangle.axis))
    triangle.has_founded, triangle.patch = True, found
    for number in range(found + 1):
        first = patches[number].founder
        stays = number == found or first == _PLANE or not _covers(new, triangles[first], tolerance)
        if kept != number or not stays:
            for member in triangles:
                if member.patch == number:
                    member.patch = kept if stays else _WAITING
            patches[kept] = patches[number]
        kept += stays
    return kept


@kernel
def _find_points(
    shape: Convex,
    triangles: Table[Triangle],
    number: int,
    sweep: RelativeMotion,
    scratch: LevelScratch,
    clipping: Clipping,
) -> None:
    patch, points, count = scratch.patches[number], clipping.points, 0
    normal, frame = vec(patch.normal), advanced(_HERE, sweep.travel, patch.time)
    start = reach_of(shape, normal) - dot(normal, frame.origin)
    limit = max(patch.offset - start, 0.0) + POINT_RANGE * sweep.margin
    if patch.founder == _PLANE:
        count = _points_on_plane(shape, patch, limit, clipping)
    for row in range(len(triangles)):
        triangle, first = triangles[row], count
        if triangle.patch != number or _nearest(triangle, normal) - start > limit:
            continue
        axis = Axis(normal, triangle.separation, triangle.feature, vec(triangle.witness))
        if row != patch.founder:
            axis = Axis(
                normal,
                0.0,
                FACE_OF_B if dot(normal, vec(triangle.normal)) > _FACING else FACE_OF_A,
                NO_WITNESS,
            )
        triangle.kept = row == patch.founder
        spread = sweep.tolerance * (1.0 if row == patch.founder and axis.feature == FACE_OF_B else 0.05)
        spread += length(sweep.travel) * (1.0 - patch.time) * (row == patch.founder and triangle.is_bend)
        count = add_points(
            shape, as_convex(triangle, scratch.shape), frame, axis, limit, spread, clipping, count
        )
        for i in range(first, count):
            points[i].source = row
        if count > MOST_CORNERS // 2:
            count = reduce_points(points, count, normal, sweep)
    patch.count = reduce_points(points, count, normal, sweep)
    for i in range(LANES if count else 0):
        point = points[min(i, patch.count - 1)]
        patch.at[0, i], patch.at[1, i], patch.at[2, i] = vec(point.at)
        patch.separation[i] = point.separation
        if point.source != _PLANE:
            triangles[point.source].kept = True


@kernel
def _points_on_plane(shape: Convex, patch: ContactPatch, limit: float, clipping: Clipping) -> int:
    normal, count = vec(patch.normal), 0
    corners = len(shape.vertices) * LANES
    if shape.form != HULL:
        corners = support_polygon(shape, normal, 0.0, clipping.corners)[0]
    for i in range(corners):
        at = (
            lane(vec(shape.vertices[i // LANES].at), i % LANES)
            if shape.form == HULL
            else vec(clipping.corners[i].at)
        )
        separation = patch.offset - dot(normal, at)
        if separation < limit:
            clipping.points[count].source = _PLANE
            count = add_point(clipping.points, count, at, separation)
    return count


@kernel
def _thin_out(triangles: Table[Triangle]) -> int:
    """On a fine mesh, keep only those that the patches so far rest on, to make room for more."""
    count = 0
    for triangle in triangles:
        if triangle.kept:
            triangles[count] = triangle
            count += 1
    return count
