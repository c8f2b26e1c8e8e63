"""Downward rays that start from the face they last hit, and walk across its neighbours.

A wheel moves little in a tick, so this spares it the tree. It keeps to exposed faces, which have nothing
above them, and gives up at any doubt. It thus finds just what the tree would, and the face that it starts
from is only a hint.
"""

import math

import numpy as np
from numpy.typing import NDArray

from fishtail.collision.terrain import Face, QuadtreeNode
from fishtail.compute.kernels import entry_kernel, kernel
from fishtail.compute.records import Table
from fishtail.compute.simd import any_of, is_not, where
from fishtail.compute.simd_records import gathered_at
from fishtail.compute.spans import prefetch
from fishtail.compute.vectors import Vec3, absolute, dot, vec

NO_FACE = -1

_MOST_STEPS = 12
_INSIDE = 1e-6  # in barycentric units; nearer an edge, two faces might tie
_TOUCHING = 1e-7  # m
_STEEP = 0.2  # the upward share of a normal, below which a face is a wall
_MOST_COMPARED = 64  # faces in a leaf


@kernel
def walk_to_faces(
    faces: Table[Face], hints: float, origin: Vec3, direction: Vec3, reach: float
) -> tuple[float, float]:
    """In each lane, the face under the ray's end, or `NO_FACE`, and how far its plane is, even past `reach`.

    A ray walks to the face under its start, and then along itself. All four step together, so on fine ground
    they wait for memory once between them.
    """
    at, distance = hints, reach
    started = walking = hints < NO_FACE  # False in each lane
    for _ in range(_MOST_STEPS):
        face = gathered_at(faces, max(at, 0.0))
        normal, offset = vec(face.normal), origin - vec(face.corner)
        facing = -dot(direction, normal)
        distance = dot(offset, normal) / facing
        start, end = _weights(face, offset), _weights(face, offset + direction * min(distance, reach))
        started |= _least(start) >= _INSIDE
        from_above = (distance > 0.0) & (facing * normal.z > 0.0)
        at = where(face.exposed & (from_above | is_not(started)), at, NO_FACE)
        walking = (at != NO_FACE) & is_not(started & (_least(end) > _INSIDE))
        if not any_of(walking):
            break
        leaves = Vec3(_leaves(start.x, end.x), _leaves(start.y, end.y), _leaves(start.z, end.z))
        at = where(walking, _neighbour(face, where(started, leaves, start)), at)
    return where(walking, NO_FACE, at), distance


@kernel
def prefetch_neighbours(faces: Table[Face], row: int) -> None:
    """A large level is far out of the cache, and a wheel on this face will be on one of these next."""
    face = faces[row]
    for neighbour in (face.across_0, face.across_1, face.across_2):
        prefetch(faces, neighbour)


@kernel
def _weights(face: Face, offset: Vec3) -> Vec3:
    """The barycentric weights, seen from above, of the corner and the ends of the two edges."""
    scale = 1.0 / face.normal[2]
    u = (offset.x * face.edge_2[1] - offset.y * face.edge_2[0]) * scale
    v = (offset.y * face.edge_1[0] - offset.x * face.edge_1[1]) * scale
    return Vec3(1.0 - u - v, u, v)


@kernel
def _least(weights: Vec3) -> float:
    return min(min(weights.x, weights.y), weights.z)


@kernel
def _leaves(start: float, end: float) -> float:
    """The share of the way at which a weight runs out."""
    return where((end <= _INSIDE) & (end < start), start / (start - end), math.inf)


@kernel
def _neighbour(face: Face, ranks: Vec3) -> float:
    """The face across from the vertex of the lowest rank."""
    first = where(ranks.x < math.inf, face.across_0, NO_FACE)
    other = where(ranks.y <= ranks.z, face.across_1, face.across_2)
    return where(ranks.x <= min(ranks.y, ranks.z), first, other)


@entry_kernel
def link_faces(faces: Table[Face], nodes: Table[QuadtreeNode], leaf_faces: NDArray[np.int32]) -> None:
    """Find each face's neighbours, and whether it is exposed. Faces that touch always share a leaf."""
    for row in range(len(faces)):
        face = faces[row]
        face.across_0 = face.across_1 = face.across_2 = NO_FACE
        face.exposed = _is_floor(face)
    for row in range(len(nodes)):
        members = leaf_faces[nodes[row].first : nodes[row].first + nodes[row].count]
        for i in range(len(members)):
            face = faces[members[i]]
            face.exposed &= len(members) <= _MOST_COMPARED
            is_floor = _is_floor(face)
            for j in range(len(members) if is_floor and len(members) <= _MOST_COMPARED else 0):
                if i != j:
                    _compare(face, faces[members[j]], members[j])


@kernel
def _is_floor(face: Face) -> bool:
    normal = vec(face.normal)
    return normal.z**2 > _STEEP**2 * dot(normal, normal)


@kernel
def _compare(face: Face, other: Face, other_row: int) -> None:
    first = vec(other.corner) - vec(face.corner)
    second, third = first + vec(other.edge_1), first + vec(other.edge_2)
    a, b, c = _weights(face, first), _weights(face, second), _weights(face, third)
    beyond = Vec3(max(a.x, b.x, c.x), max(a.y, b.y, c.y), max(a.z, b.z, c.z))
    if min(beyond.x, beyond.y, beyond.z) < -_INSIDE:
        return
    up = vec(face.normal) * (1.0 / face.normal[2])
    highest = max(dot(first, up), dot(second, up), dot(third, up))
    if not _is_floor(other):
        face.exposed &= highest <= _TOUCHING
    elif min(beyond.x, beyond.y, beyond.z) > _INSIDE / 10:
        face.exposed &= highest < -_TOUCHING or _is_beside(other, face)
    else:
        shared = _corner_bit(a, first, up) | _corner_bit(b, second, up) | _corner_bit(c, third, up)
        face.across_0 = other_row if shared == 0b110 else face.across_0
        face.across_1 = other_row if shared == 0b101 else face.across_1
        face.across_2 = other_row if shared == 0b011 else face.across_2


@kernel
def _is_beside(face: Face, other: Face) -> bool:
    """Whether one of `face`'s edges has all of `other` on its far side."""
    first = vec(other.corner) - vec(face.corner)
    a, b, c = (
        _weights(face, first),
        _weights(face, first + vec(other.edge_1)),
        _weights(face, first + vec(other.edge_2)),
    )
    return min(max(a.x, b.x, c.x), max(a.y, b.y, c.y), max(a.z, b.z, c.z)) <= _INSIDE / 10


@kernel
def _corner_bit(weights: Vec3, offset: Vec3, up: Vec3) -> int:
    """A bit for the vertex of a face that a point lies on, or 0."""
    sizes = absolute(weights)
    if (
        abs(dot(offset, up)) > _TOUCHING
        or sizes.x + sizes.y + sizes.z - max(sizes.x, sizes.y, sizes.z) > _INSIDE / 10
    ):
        return 0
    return (weights.x > 0.5) + 2 * (weights.y > 0.5) + 4 * (weights.z > 0.5)
