"""Rays against the level, and against boxes."""

import math
from typing import NamedTuple

from fishtail.collision.cached_rays import NO_FACE
from fishtail.collision.terrain import NO_SURFACE, Extent, Face, Terrain, leaf_at, span_in_slab
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.vectors import UP, Axes, Vec3, cross, dot, to_local, unit, vec

_EDGE_SLACK = 1e-9  # in barycentric units; it closes the seams between triangles
_BORDER_STEP = 1e-6


class Hit(NamedTuple):
    """The nearest thing found so far. Until there is one, `distance` is the query's reach."""

    distance: float
    normal: Vec3
    surface: int


class OrientedBox(NamedTuple):
    centre: Vec3
    axes: Axes
    half: Vec3


@kernel
def cast_at_level(terrain: Terrain, origin: Vec3, direction: Vec3, reach: float) -> Hit:
    """The first surface along a unit `direction`, with its normal turned toward the ray."""
    extent = terrain.extent[0]
    hit = cast_at_plane(extent, origin, direction, reach)
    if not extent.cells:
        return hit
    struck, distance = first_face(terrain, origin, direction, hit.distance)
    return hit if struck == NO_FACE else hit_on(terrain.faces[struck], direction, distance)


@outlined_kernel
def level_ray(terrain: Terrain, origin: Vec3, direction: Vec3, reach: float) -> Hit:
    """`cast_at_level` as a call, for kernels that cast in many places."""
    return cast_at_level(terrain, origin, direction, reach)


@kernel
def hit_on(face: Face, direction: Vec3, distance: float) -> Hit:
    normal = unit(vec(face.normal))
    return Hit(distance, normal * math.copysign(1.0, -dot(normal, direction)), face.surface)


@kernel
def cast_at_plane(extent: Extent, origin: Vec3, direction: Vec3, reach: float) -> Hit:
    height = origin.z - extent.plane_height
    if 0.0 <= height <= -direction.z * reach and direction.z < 0.0:
        return Hit(height / -direction.z, UP, extent.plane_surface)
    return Hit(reach, UP, NO_SURFACE)


@kernel
def first_face(terrain: Terrain, origin: Vec3, direction: Vec3, reach: float) -> tuple[int, float]:
    """Go through the leaves under the ray, for the nearest face and its distance."""
    root = terrain.nodes[0]
    travelled, nearest, struck = 0.0, reach, NO_FACE
    if max(abs(origin.x - root.x), abs(origin.y - root.y)) > root.half:
        travelled = _span_over_square(origin, direction, root.x, root.y, root.half)[0]
    while 0.0 <= travelled <= nearest:
        leaf = leaf_at(terrain, origin.x + direction.x * travelled, origin.y + direction.y * travelled)
        for slot in range(leaf.first, leaf.first + leaf.count):
            distance = _distance_to_face(terrain.faces[terrain.leaf_faces[slot]], origin, direction)
            if distance <= nearest:
                nearest, struck = distance, terrain.leaf_faces[slot]
        end = origin + direction * nearest
        if max(abs(end.x - leaf.x), abs(end.y - leaf.y)) <= leaf.half:
            break
        leaves = _span_over_square(origin, direction, leaf.x, leaf.y, leaf.half + _BORDER_STEP)[1]
        if leaves <= travelled:  # It is off the level's edge.
            break
        travelled = leaves
    return struck, nearest


@outlined_kernel
def _span_over_square(origin: Vec3, direction: Vec3, x: float, y: float, half: float) -> tuple[float, float]:
    enters_x, leaves_x = span_in_slab(origin.x - x, direction.x, half)
    enters_y, leaves_y = span_in_slab(origin.y - y, direction.y, half)
    enters, leaves = max(enters_x, enters_y), min(leaves_x, leaves_y)
    return (enters, leaves) if enters <= leaves else (math.inf, -math.inf)


@kernel
def _distance_to_face(face: Face, origin: Vec3, direction: Vec3) -> float:
    """Moeller-Trumbore from either side, with no division unless it hits."""
    normal, offset = vec(face.normal), origin - vec(face.corner)
    facing = -dot(direction, normal)
    side, size = math.copysign(1.0, facing), abs(facing)
    swept = cross(offset, direction)
    u, v = side * dot(vec(face.edge_2), swept), -side * dot(vec(face.edge_1), swept)
    if min(u, v, size - u - v) <= -_EDGE_SLACK * size:
        return math.inf
    distance = dot(offset, normal) / facing
    return distance if distance >= 0.0 else math.inf


@outlined_kernel
def cast_at_box(box: OrientedBox, origin: Vec3, direction: Vec3) -> tuple[float, Vec3]:
    """The distance, infinite for a miss or a ray from inside, and the normal."""
    start, step = to_local(box.axes, origin - box.centre), to_local(box.axes, direction)
    enters, leaves, normal = -math.inf, math.inf, UP
    for axis in range(3):
        near, far = span_in_slab(start[axis], step[axis], box.half[axis])
        if near > enters:
            enters, normal = near, box.axes[axis] * math.copysign(1.0, -step[axis])
        leaves = min(leaves, far)
    return (enters if 0.0 <= enters <= leaves else math.inf), normal
