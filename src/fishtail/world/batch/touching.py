"""Whether a body's hull really touches the level, which is what stops a row."""

import math

from fishtail.collision.box_overlap import box_meets_face, box_meets_level, box_reach, next_leaf_near
from fishtail.collision.gjk import Capsule, offset_to_hull
from fishtail.collision.rays import OrientedBox
from fishtail.collision.terrain import Face, Terrain, subtree_round
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Floats
from fishtail.compute.vectors import ZERO, Vec3, absolute, length, put, to_local, to_world, vec
from fishtail.vehicle.dynamic_ground import box_of
from fishtail.vehicle.tables import BodyParams, BodyState

UNTOUCHED = -1.0

_MOST_LOOKS = 64.0
_TOUCH = 1e-9  # m


@kernel
def touch_share(
    terrain: Terrain, body: BodyState, params: BodyParams, hull: Floats, scratch: Floats
) -> float:
    """The share of its last move that the body made after it touched, or `UNTOUCHED`.

    A body that moved more than half its own size is also tried along the way, or it could pass a thin wall.
    """
    box, travel = box_of(body, params), vec(body.position) - vec(body.previous_position)
    local, looks = absolute(to_local(box.axes, travel)), 1
    if local.x > box.half.x or local.y > box.half.y or local.z > box.half.z:
        looks = math.ceil(
            min(max(local.x / box.half.x, local.y / box.half.y, local.z / box.half.z), _MOST_LOOKS)
        )
    for look in range(looks - 1, -1, -1):
        earlier = OrientedBox(box.centre - travel * (look / looks), box.axes, box.half)
        if box_meets_level(terrain, earlier) and _hull_meets_level(
            terrain, earlier, vec(params.box_centre), hull, scratch
        ):
            return look / looks
    return UNTOUCHED


@outlined_kernel
def _hull_meets_level(
    terrain: Terrain, box: OrientedBox, middle: Vec3, hull: Floats, scratch: Floats
) -> bool:
    """`middle` is the centre of the box, among the points of the hull."""
    for i in range(len(hull)):
        if box.centre.z + to_world(box.axes, vec(hull[i]) - middle).z <= terrain.extent[0].plane_height:
            return True
    reach = box_reach(box)
    top, end = subtree_round(terrain.nodes, box.centre, reach)
    at = next_leaf_near(terrain.nodes, top, end, box, reach)
    while at != end:
        leaf = terrain.nodes[at]
        for slot in range(leaf.first, leaf.first + leaf.count):
            face = terrain.faces[terrain.leaf_faces[slot]]
            if box_meets_face(box, face) and _hull_meets_face(box, middle, hull, face, scratch):
                return True
        at = next_leaf_near(terrain.nodes, leaf.after, end, box, reach)
    return False


@kernel
def _hull_meets_face(box: OrientedBox, middle: Vec3, hull: Floats, face: Face, scratch: Floats) -> bool:
    """Two convex shapes meet if the hull of the differences of their corners holds the origin."""
    first, count = vec(face.corner) - box.centre, 0
    for corner in (first, first + vec(face.edge_1), first + vec(face.edge_2)):
        local: Vec3 = to_local(box.axes, corner)
        for i in range(len(hull)):
            put(scratch[count], vec(hull[i]) - middle - local)
            count += 1
    return length(offset_to_hull(scratch[:count], Capsule(ZERO, ZERO, 0.0))) < _TOUCH
