"""Compiled rays, sweeps and overlaps against the level and the hulls of bodies."""

import math
from typing import NamedTuple

from fishtail.collision.gjk import Capsule, offset_to_hull, sweep_at_hull
from fishtail.collision.rays import Hit, cast_at_level
from fishtail.collision.terrain import NO_SURFACE, Face, Terrain, span_in_slab
from fishtail.compute.kernels import entry_kernel, kernel, outlined_kernel
from fishtail.compute.records import Floats, Ints, Record, Table, Vector
from fishtail.compute.vectors import (
    UP,
    Vec3,
    absolute,
    axes_of,
    clamp,
    dot,
    length,
    put,
    quat,
    to_local,
    to_world,
    vec,
)
from fishtail.vehicle.tables import LEVEL_ID, BodyParams, BodyState

NOTHING = -1


class HullRange(Record):
    first: int
    end: int
    rounding: float


class Targets(NamedTuple):
    """The bodies that pass a query's filter."""

    rows: Ints
    bodies: Table[BodyState]
    body_params: Table[BodyParams]
    hulls: Table[HullRange]
    points: Floats


class Probe(Record):
    origin: Vector
    direction: Vector
    ignored: int  # the id of a vehicle, prop or platform
    distance: float  # the reach, and then the result
    normal: Vector  # these stay as they are unless it hits
    id: int
    surface: int


@entry_kernel
def cast_probes(
    terrain: Terrain,
    with_level: bool,
    targets: Targets,
    radius: float,
    half_axis: float,
    corners: Floats,
    probes: Table[Probe],
) -> None:
    for row in range(len(probes)):
        probe = probes[row]
        capsule, direction = Capsule(vec(probe.origin), UP * half_axis, radius), vec(probe.direction)
        hit = Hit(probe.distance, vec(probe.normal), probe.surface)
        if with_level and radius == 0.0:
            hit = cast_at_level(terrain, capsule.centre, direction, hit.distance)
        elif with_level:
            hit = _sweep_level(terrain, capsule, direction, hit, corners)
        if with_level and hit.surface != NO_SURFACE:
            probe.id = LEVEL_ID
        for target in targets.rows:
            body, params, hull = targets.bodies[target], targets.body_params[target], targets.hulls[target]
            offset = vec(body.position) - capsule.centre
            beside = offset - direction * clamp(dot(offset, direction), 0.0, hit.distance)
            if (
                dot(beside, beside) > (params.radius + radius + half_axis) ** 2
                or params.owner == probe.ignored
            ):
                continue
            axes, points = axes_of(quat(body.orientation)), targets.points[hull.first : hull.end]
            local = seen_from(body, capsule, hull.rounding)
            if hull.rounding and length(local.centre) < hull.rounding:  # It began inside a ball.
                continue
            distance, normal = sweep_at_hull(points, local, to_local(axes, direction), hit.distance)
            if distance <= hit.distance:
                hit, probe.id = Hit(distance, to_world(axes, normal), NO_SURFACE), params.id
        probe.distance, probe.surface = hit.distance, hit.surface
        put(probe.normal, hit.normal)


@entry_kernel
def find_overlaps(
    terrain: Terrain,
    targets: Targets,
    centre: Floats,
    radius: float,
    half_axis: float,
    corners: Floats,
    touched: Ints,
) -> bool:
    """Set `touched` for each target that the capsule meets, and return whether it meets the level."""
    capsule = Capsule(vec(centre), UP * half_axis, radius)
    for slot in range(len(targets.rows)):
        row = targets.rows[slot]
        body, hull = targets.bodies[row], targets.hulls[row]
        if (
            length(vec(body.position) - capsule.centre)
            <= targets.body_params[row].radius + radius + half_axis
        ):
            local = seen_from(body, capsule, hull.rounding)
            touched[slot] = (
                length(offset_to_hull(targets.points[hull.first : hull.end], local)) <= local.radius
            )
    if capsule.centre.z - half_axis - radius < terrain.extent[0].plane_height:
        return True
    at = next_leaf(terrain, 0, capsule, UP, 0.0)
    while at >= 0:
        leaf = terrain.nodes[at]
        for slot in range(leaf.first, leaf.first + leaf.count):
            copy_corners(terrain.faces[terrain.leaf_faces[slot]], corners)
            if length(offset_to_hull(corners, capsule)) <= radius:
                return True
        at = next_leaf(terrain, leaf.after, capsule, UP, 0.0)
    return False


@kernel
def seen_from(body: BodyState, capsule: Capsule, rounding: float) -> Capsule:
    axes = axes_of(quat(body.orientation))
    centre = to_local(axes, capsule.centre - vec(body.position))
    return Capsule(centre, to_local(axes, capsule.half_axis), capsule.radius + rounding)


@kernel
def _sweep_level(terrain: Terrain, capsule: Capsule, direction: Vec3, hit: Hit, corners: Floats) -> Hit:
    extent = terrain.extent[0]
    height = capsule.centre.z - extent.plane_height
    if direction.z < 0.0 <= height < math.inf:
        distance = max(height - capsule.half_axis.z - capsule.radius, 0.0) / -direction.z
        if distance <= hit.distance:
            hit = Hit(distance, UP, extent.plane_surface)
    at = next_leaf(terrain, 0, capsule, direction, hit.distance)
    while at >= 0:
        leaf = terrain.nodes[at]
        for slot in range(leaf.first, leaf.first + leaf.count):
            face = terrain.faces[terrain.leaf_faces[slot]]
            copy_corners(face, corners)
            distance, normal = sweep_at_hull(corners, capsule, direction, hit.distance)
            if distance <= hit.distance:
                hit = Hit(distance, normal, face.surface)
        at = next_leaf(terrain, leaf.after, capsule, direction, hit.distance)
    return hit


@outlined_kernel
def next_leaf(terrain: Terrain, at: int, capsule: Capsule, direction: Vec3, reach: float) -> int:
    """The first leaf from node `at` on that the capsule may touch on its way, or -1."""
    while at >= 0:
        node = terrain.nodes[at]
        start = capsule.centre - Vec3(node.x, node.y, node.lid_height)
        along_x = span_in_slab(start.x, direction.x, node.half + capsule.radius)
        along_y = span_in_slab(start.y, direction.y, node.half + capsule.radius)
        enters, leaves = max(along_x[0], along_y[0], 0.0), min(along_x[1], along_y[1], reach)
        rise = Vec3(-node.lid_slope_x, -node.lid_slope_y, 1.0)
        lowest = dot(rise, start) + min(dot(rise, direction) * enters, dot(rise, direction) * leaves)
        if enters > leaves or lowest > dot(absolute(rise), capsule.half_axis) + length(rise) * capsule.radius:
            at = node.after
        elif node.children:
            at = node.children
        else:
            break
    return at if terrain.extent[0].cells else -1


@outlined_kernel
def copy_corners(face: Face, corners: Floats) -> None:
    for axis in range(3):
        corners[0, axis] = face.corner[axis]
        corners[1, axis] = face.corner[axis] + face.edge_1[axis]
        corners[2, axis] = face.corner[axis] + face.edge_2[axis]
