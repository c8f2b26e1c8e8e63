"""A ragdoll's limbs against the level.

The triangles near each limb are listed once a tick. A substep acts only on real overlaps at its end, so an
inner edge of a floor or a wall catches nothing.
"""

import math

from fishtail.collision.box_overlap import next_leaf_near
from fishtail.collision.rays import OrientedBox
from fishtail.collision.segments import nearest_on_segments
from fishtail.collision.terrain import NO_SOLID, Face, Terrain, subtree_round
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.spans import window
from fishtail.compute.vectors import UP, WORLD_AXES, ZERO, Vec3, absolute, cross, dot, length, put, vec
from fishtail.engine.ragdoll.impulses import axis_after, press
from fishtail.engine.ragdoll.tables import (
    FACE_SLOTS,
    LIMB_COUNT,
    TORSO,
    LevelFace,
    LimbBody,
    NearFace,
    RagdollScratch,
)

FLOOR_NORMAL_Z = 0.7

_SLOP = 1e-4  # m


@kernel
def _bounds_of(limb: LimbBody, margin: float) -> tuple[Vec3, Vec3]:
    reach = limb.radius + margin
    half = absolute(vec(limb.up)) * limb.half_length + Vec3(reach, reach, reach)
    return vec(limb.position) - half, vec(limb.position) + half


@kernel
def _least(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(min(a.x, b.x), min(a.y, b.y), min(a.z, b.z))


@kernel
def _greatest(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(max(a.x, b.x), max(a.y, b.y), max(a.z, b.z))


@kernel
def _gap_between(low: Vec3, high: Vec3, other_low: Vec3, other_high: Vec3) -> float:
    x, y, z = _greatest(low - other_high, other_low - high)
    return max(x, y, z)


@outlined_kernel
def find_near_faces(terrain: Terrain, scratch: RagdollScratch, margin: float) -> Table[NearFace]:
    """The triangles within `margin` of each limb."""
    low, high = _bounds_of(scratch.bodies[TORSO], margin)
    for limb in scratch.bodies:
        own_low, own_high = _bounds_of(limb, margin)
        low, high = _least(low, own_low), _greatest(high, own_high)
    faces, count = window(scratch.faces, 0, _list_faces(terrain, scratch, low, high)), 0
    for number in range(LIMB_COUNT):
        limb = scratch.bodies[number]
        low, high = _bounds_of(limb, 0.0)
        for row in range(len(faces)):
            face = faces[row]
            clearance = _gap_between(low, high, vec(face.low), vec(face.high))
            if clearance < margin and count < len(scratch.near):
                height = abs(dot(vec(limb.position) - vec(face.corner), vec(face.normal)))
                height -= abs(dot(vec(limb.up), vec(face.normal))) * limb.half_length + limb.radius
                near = scratch.near[count]
                near.limb, near.face, near.clearance = number, row, max(clearance, height)
                count += height < margin
    return window(scratch.near, 0, count)


@kernel
def _list_faces(terrain: Terrain, scratch: RagdollScratch, low: Vec3, high: Vec3) -> int:
    box, count = OrientedBox((low + high) * 0.5, WORLD_AXES, (high - low) * 0.5), 0
    top, end = subtree_round(terrain.nodes, box.centre, box.half)
    at = next_leaf_near(terrain.nodes, top, end, box, box.half)
    while at != end:
        leaf = terrain.nodes[at]
        for row in window(terrain.leaf_faces, leaf.first, leaf.count):
            # A face is in many leaves. One that this misses is listed twice, which does no harm.
            face, slot = terrain.faces[row], scratch.slots[row % FACE_SLOTS]
            if slot < count and scratch.faces[slot].row == row:
                continue
            height = dot(box.centre - vec(face.corner), vec(face.normal))
            if abs(height) > dot(box.half, absolute(vec(face.normal))):
                continue
            own_low = vec(face.corner) + _least(_least(vec(face.edge_1), vec(face.edge_2)), ZERO)
            own_high = vec(face.corner) + _greatest(_greatest(vec(face.edge_1), vec(face.edge_2)), ZERO)
            if _gap_between(low, high, own_low, own_high) > 0.0:
                continue
            distance = _gap_between(box.centre, box.centre, own_low, own_high)
            slot = count if count < len(scratch.faces) else _furthest(scratch.faces)
            if slot == count or distance < scratch.faces[slot].distance:
                listed, count = scratch.faces[slot], max(count, slot + 1)
                listed.row, listed.distance, scratch.slots[row % FACE_SLOTS] = row, distance, slot
                put(listed.low, own_low)
                put(listed.high, own_high)
                _load_face(listed, face, vec(scratch.bodies[TORSO].position))
        at = next_leaf_near(terrain.nodes, leaf.after, end, box, box.half)
    return count


@kernel
def _furthest(faces: Table[LevelFace]) -> int:
    furthest = 0
    for slot in range(len(faces)):
        furthest = slot if faces[slot].distance > faces[furthest].distance else furthest
    return furthest


@kernel
def _load_face(listed: LevelFace, face: Face, torso: Vec3) -> None:
    normal, listed.is_solid = vec(face.normal), face.solid != NO_SOLID
    scale = 1.0 / dot(normal, normal)
    side = 1.0 if listed.is_solid else math.copysign(1.0, dot(torso - vec(face.corner), normal))
    put(listed.corner, vec(face.corner))
    put(listed.edge_1, vec(face.edge_1))
    put(listed.edge_2, vec(face.edge_2))
    put(listed.normal, normal * (side * math.sqrt(scale)))
    put(listed.dual_1, cross(vec(face.edge_2), normal) * scale)
    put(listed.dual_2, cross(normal, vec(face.edge_1)) * scale)


@outlined_kernel
def meet_level(
    scratch: RagdollScratch, near_faces: Table[NearFace], plane: float, friction: float, substep: float
) -> bool:
    """Return whether a floor holds it up."""
    is_held = False
    for near in near_faces:
        limb = scratch.bodies[near.limb]
        if limb.travelled > near.clearance:
            gap, is_floor = _meet_face(limb, scratch.faces[near.face], friction, substep)
            near.clearance, is_held = limb.travelled + gap if gap > 0.0 else -1.0, is_held or is_floor
    for limb in scratch.bodies:
        if limb.position[2] - limb.half_length - limb.radius - limb.travelled < plane:
            for end in (0.0, 1.0):
                start, step = axis_after(limb, substep)
                depth = plane + limb.radius - start.z - step.z * end
                if depth > 0.0:
                    press(limb, end, UP, depth / substep, ZERO, friction)
                    is_held = True
    return is_held


@kernel
def _shares_of(face: LevelFace, point: Vec3) -> Vec3:
    """Barycentric coordinates, each of which is negative beyond one edge."""
    first, second = dot(point, vec(face.dual_1)), dot(point, vec(face.dual_2))
    return Vec3(1.0 - first - second, first, second)


@kernel
def _meet_face(limb: LimbBody, face: LevelFace, friction: float, substep: float) -> tuple[float, bool]:
    """Return at most the gap between them, and whether it stands on the face."""
    start, step = axis_after(limb, substep)
    start, normal = start - vec(face.corner), vec(face.normal)
    first, second = dot(start, normal), dot(start + step, normal)
    gap = max(min(first, second), -max(first, second)) - limb.radius
    if gap > 0.0:
        return gap, False
    own, other = _shares_of(face, start), _shares_of(face, start + step)
    is_pierced = first * second < 0.0
    if is_pierced:
        x, y, z = own + (other - own) * (first / (first - second))
        is_pierced = min(x, y, z) >= 0.0
    gap, is_floor = math.inf, False
    for end, height, shares in ((0.0, first, own), (1.0, second, other)):
        if min(shares.x, shares.y, shares.z) >= 0.0 or (is_pierced and height < 0.0):
            side = 1.0 if face.is_solid or is_pierced else math.copysign(1.0, height)
            gap = min(gap, abs(height) - limb.radius, 0.0 if is_pierced else gap)
            start, step = axis_after(limb, substep)
            depth = limb.radius - side * dot(start + step * end - vec(face.corner), normal)
            if depth > 0.0 and (is_pierced or depth < 2.0 * limb.radius):
                press(limb, end, normal * side, depth / substep, ZERO, friction)
                is_floor |= normal.z * side > FLOOR_NORMAL_Z
    beyond, edge_1, edge_2 = _least(own, other), vec(face.edge_1), vec(face.edge_2)
    for reach, corner, edge in (
        (beyond.x, edge_1, edge_2 - edge_1),
        (beyond.y, ZERO, edge_2),
        (beyond.z, ZERO, edge_1),
    ):
        if reach < 0.0 and not is_pierced:
            start, step = axis_after(limb, substep)
            share, offset = nearest_on_segments(start - vec(face.corner), step, corner, edge)
            distance = length(offset)
            gap = min(gap, distance - limb.radius)
            # From behind a solid's face, the edge is its neighbour's to meet.
            if 0.0 < distance < limb.radius - _SLOP and not (face.is_solid and dot(offset, normal) < 0.0):
                press(
                    limb, share, offset * (1.0 / distance), (limb.radius - distance) / substep, ZERO, friction
                )
                is_floor |= offset.z > 0.0
    return gap, is_floor
