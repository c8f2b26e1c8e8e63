"""Compiled rays, sweeps and overlaps against the level and the hulls of bodies."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fishtail.collision.gjk import Capsule, offset_to_hull, sweep_at_hull
from fishtail.collision.rays import Hit, cast_at_level
from fishtail.collision.shapes import HullRange, hulls_of
from fishtail.collision.terrain import NO_SURFACE, Face, Terrain, span_in_slab
from fishtail.collision.tree import Tree, bounds_round, cast_of, find_rows, next_row, root_of
from fishtail.compute.kernels import entry_kernel, kernel, outlined_kernel
from fishtail.compute.records import Floats, Record, Table, Vector
from fishtail.compute.vectors import (
    UP,
    ZERO,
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

_TIE = 1e-6  # m, so that rounding hides none of two bodies that are as near


class Targets(NamedTuple):
    """The bodies that pass a query's filter."""

    passes: NDArray[np.bool_]  # for each row, or empty if none does
    bodies: Table[BodyState]
    body_params: Table[BodyParams]
    hulls: Table[HullRange]
    points: Floats
    tree: Tree  # if it is empty, every row is tried
    group: int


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
        if len(targets.passes):
            hit, target = _cast_at_bodies(targets, capsule, direction, hit, probe.ignored)
            probe.id = probe.id if target < 0 else targets.body_params[target].id
        probe.distance, probe.surface = hit.distance, hit.surface
        put(probe.normal, hit.normal)


@kernel
def _extent_of(capsule: Capsule) -> Vec3:
    return absolute(capsule.half_axis) + Vec3(capsule.radius, capsule.radius, capsule.radius)


@kernel
def _cast_at_bodies(
    targets: Targets, capsule: Capsule, direction: Vec3, hit: Hit, ignored: int
) -> tuple[Hit, int]:
    """Also return the row that it hit, or -1. Of two as near, it is the later, whichever was tried first."""
    tree, depth, row, struck = targets.tree, 1, -1, -1
    cast, tree.stack[0] = (
        cast_of(bounds_round(capsule.centre, _extent_of(capsule), targets.group), direction),
        root_of(tree),
    )
    while True:
        if root_of(tree) >= 0:
            row, depth = next_row(tree, depth, cast, hit.distance + _TIE)
        else:
            row += 1
        if not 0 <= row < len(targets.passes):
            return hit, struck
        body, params = targets.bodies[row], targets.body_params[row]
        if not targets.passes[row] or params.owner == ignored:
            continue
        offset = vec(body.position) - capsule.centre
        beside = offset - direction * clamp(dot(offset, direction), 0.0, hit.distance)
        if dot(beside, beside) > (params.radius + capsule.radius + capsule.half_axis.z + _TIE) ** 2:
            continue
        axes = axes_of(quat(body.orientation))
        for hull in hulls_of(targets.hulls, row, True):
            points, local = targets.points[hull.first : hull.end], seen_from(body, capsule, hull.rounding)
            if hull.rounding and _from_core(points, local.centre) < hull.rounding:  # It began inside.
                continue
            distance, normal = sweep_at_hull(points, local, to_local(axes, direction), hit.distance + _TIE)
            if distance < hit.distance or (distance == hit.distance and row > struck):
                hit, struck = Hit(distance, to_world(axes, normal), NO_SURFACE), row


@kernel
def _from_core(points: Floats, point: Vec3) -> float:
    return length(offset_to_hull(points, Capsule(point, ZERO, 0.0)))


@entry_kernel
def find_overlaps(
    terrain: Terrain, targets: Targets, centre: Floats, radius: float, half_axis: float, corners: Floats
) -> tuple[bool, int]:
    """Whether a capsule meets the level, and how many targets, whose rows go to `targets.tree.found`."""
    capsule, found, count = Capsule(vec(centre), UP * half_axis, radius), targets.tree.found, 0
    has_tree, tried = root_of(targets.tree) >= 0, len(targets.passes)
    if has_tree and tried:
        tried = find_rows(targets.tree, bounds_round(capsule.centre, _extent_of(capsule), targets.group))
    for slot in range(tried):
        row = found[slot] if has_tree else slot
        body, meets = targets.bodies[row], False
        reach = targets.body_params[row].radius + radius + half_axis
        if targets.passes[row] and length(vec(body.position) - capsule.centre) <= reach:
            for hull in hulls_of(targets.hulls, row, True):
                local = seen_from(body, capsule, hull.rounding)
                meets |= length(offset_to_hull(targets.points[hull.first : hull.end], local)) <= local.radius
            found[count], count = row, count + meets
    return _meets_level(terrain, capsule, corners), count


@kernel
def _meets_level(terrain: Terrain, capsule: Capsule, corners: Floats) -> bool:
    half_axis, radius = capsule.half_axis.z, capsule.radius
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
