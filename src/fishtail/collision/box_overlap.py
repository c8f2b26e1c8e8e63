"""Whether a box reaches the level."""

import math

from fishtail.collision.rays import OrientedBox
from fishtail.collision.terrain import Face, QuadtreeNode, Terrain, jump_cell
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.spans import prefetch
from fishtail.compute.vectors import WORLD_AXES, Vec3, absolute, cross, dot, to_local, unit, vec


@kernel
def reach_along(box: OrientedBox, direction: Vec3) -> float:
    """How far the box extends from its centre along `direction`."""
    return dot(absolute(to_local(box.axes, direction)), box.half)


@kernel
def box_reach(box: OrientedBox) -> Vec3:
    """How far the box extends along each of the world's axes."""
    forward, left, up = box.axes
    return absolute(forward) * box.half.x + absolute(left) * box.half.y + absolute(up) * box.half.z


@kernel
def box_meets_level(terrain: Terrain, box: OrientedBox) -> bool:
    if box.centre.z - box_reach(box).z < terrain.extent[0].plane_height:
        return True
    return box_meets_faces(terrain, box, math.inf)


@kernel
def box_meets_faces(terrain: Terrain, box: OrientedBox, upright: float) -> bool:
    """Only faces whose unit normal has less z than `upright` count, which is all of them at infinity."""
    extent, reach = terrain.extent[0], box_reach(box)
    if not extent.cells:
        return False
    x, y = box.centre.x - extent.low_x, box.centre.y - extent.low_y
    for row in range(jump_cell(extent, x - reach.x), jump_cell(extent, x + reach.x) + 1):
        for column in range(jump_cell(extent, y - reach.y), jump_cell(extent, y + reach.y) + 1):
            if _meets_subtree(terrain, terrain.jumps[row * extent.cells + column], box, reach, upright):
                return True
    return False


@kernel
def prefetch_nodes(terrain: Terrain, centre: Vec3, reach: float) -> None:
    """Start to load the nodes that `box_meets_level` will try first."""
    extent = terrain.extent[0]
    x, y = centre.x - extent.low_x, centre.y - extent.low_y
    for row in (jump_cell(extent, x - reach), jump_cell(extent, x + reach)):
        for column in (jump_cell(extent, y - reach), jump_cell(extent, y + reach)):
            prefetch(terrain.nodes, terrain.jumps[row * extent.cells + column])


@kernel
def _meets_subtree(terrain: Terrain, top: int, box: OrientedBox, reach: Vec3, upright: float) -> bool:
    end = terrain.nodes[top].after
    at = next_leaf_near(terrain.nodes, top, end, box, reach)
    while at != end:
        leaf = terrain.nodes[at]
        for slot in range(leaf.first, leaf.first + leaf.count):
            face = terrain.faces[terrain.leaf_faces[slot]]
            counts = upright == math.inf or abs(unit(vec(face.normal)).z) < upright
            if counts and box_meets_face(box, face):
                return True
        at = next_leaf_near(terrain.nodes, leaf.after, end, box, reach)
    return False


@kernel
def next_leaf_near(nodes: Table[QuadtreeNode], at: int, end: int, box: OrientedBox, reach: Vec3) -> int:
    """The first leaf from node `at` on that may hold something in the box, or `end`."""
    while at != end:
        node = nodes[at]
        beside = max(abs(node.x - box.centre.x) - reach.x, abs(node.y - box.centre.y) - reach.y) > node.half
        if beside or _clears_lid(box, node):
            at = node.after
        elif node.children:
            at = node.children
        else:
            break
    return at


@kernel
def _clears_lid(box: OrientedBox, node: QuadtreeNode) -> bool:
    """The box is above the lid's plane, as in a dip, or the lid is under the box's floor, as on a crest."""
    offset = box.centre - Vec3(node.x, node.y, node.lid_height)
    up = box.axes.up
    tilt = abs(up.x + up.z * node.lid_slope_x) + abs(up.y + up.z * node.lid_slope_y)
    if up.z > 0.0 and dot(up, offset) - tilt * node.half > box.half.z:
        return True
    rise = Vec3(-node.lid_slope_x, -node.lid_slope_y, 1.0)
    return dot(rise, offset) > reach_along(box, rise)


@outlined_kernel
def box_meets_face(box: OrientedBox, face: Face) -> bool:
    """The separating axis test, in the box's frame."""
    corner = to_local(box.axes, vec(face.corner) - box.centre)
    edge_1, edge_2 = to_local(box.axes, vec(face.edge_1)), to_local(box.axes, vec(face.edge_2))
    if _separates(cross(edge_1, edge_2), box.half, corner, edge_1, edge_2):
        return False
    for axis in WORLD_AXES:
        if _separates(axis, box.half, corner, edge_1, edge_2):
            return False
    for axis in WORLD_AXES:
        for edge in (edge_1, edge_2, edge_2 - edge_1):
            if _separates(cross(axis, edge), box.half, corner, edge_1, edge_2):
                return False
    return True


@kernel
def _separates(axis: Vec3, half: Vec3, corner: Vec3, edge_1: Vec3, edge_2: Vec3) -> bool:
    start, reach = dot(axis, corner), dot(absolute(axis), half)
    a, b = dot(axis, edge_1), dot(axis, edge_2)
    return start + min(0.0, a, b) > reach or start + max(0.0, a, b) < -reach
