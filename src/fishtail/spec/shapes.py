"""The convex hulls that bodies collide with, as points in their own frame."""

import itertools
import math

import numpy as np

from fishtail.spec.chassis import ChassisSpec

Point = tuple[float, float, float]
Hull = tuple[Point, ...]

# The floor slopes up from the outer wheels to the bumpers, so that a ramp meets tyres and not the nose.
_BUMPER_RISE_PER_METRE = 0.15
# The contact solver sees only four corners of a face, and a body sinks by the others. So the sills are
# chamfered and the cabin leans in, which keeps them out of the planes of the sides.
_LEAST_LEAN = 0.05
_ROUND_SIDES = 16
_FLATNESS = 1e-3  # m from a face's plane, within which a point is one of its corners


def hull_of(chassis: ChassisSpec) -> Hull:
    if chassis.hull:
        return chassis.hull
    nose, side, top = chassis.length / 2, chassis.width / 2, chassis.height / 2
    half_outline = []
    for end, axle in ((nose, chassis.axles[0]), (-nose, chassis.axles[-1])):
        floor_end = min(max(axle.x, -0.95 * nose), 0.95 * nose)
        rise = min(abs(end - floor_end) * _BUMPER_RISE_PER_METRE, top / 2)
        half_outline += [
            (end, side, top),
            (end, side, rise - top),
            (floor_end, side - min(2 * _LEAST_LEAN * rise, side / 2), -top),
        ]
    if cabin := chassis.cabin:
        lean = _LEAST_LEAN * cabin.height
        roof_side = min(side * cabin.width_share, max(side - lean, side / 2))
        ends = min(cabin.front, nose - lean), max(cabin.rear, lean - nose)
        half_outline += [(x, roof_side, top + cabin.height) for x in ends]
    return tuple((x, y * sign, z) for x, y, z in half_outline for sign in (1, -1))


def face_pyramids(hull: Hull) -> list[Hull]:
    """Pyramids from the hull's middle, whose bases tile each face that has more than four corners."""
    points = np.unique(np.array(hull), axis=0)
    a, b, c = points[np.array(list(itertools.combinations(range(len(points)), 3)))].transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    areas = np.linalg.norm(normals, axis=1)
    a, normals = a[areas > _FLATNESS], normals[areas > _FLATNESS] / areas[areas > _FLATNESS, None]
    heights = normals @ points.T - (normals * a).sum(axis=1, keepdims=True)
    is_face = (heights.max(axis=1) < _FLATNESS) | (heights.min(axis=1) > -_FLATNESS)
    pyramids = []
    for on_face in np.unique(np.abs(heights[is_face]) < _FLATNESS, axis=0):
        corners = points[on_face]
        offsets = corners - corners.mean(axis=0)
        along, across, _ = np.linalg.svd(offsets)[2] @ offsets.T
        corners = corners[np.argsort(np.arctan2(across, along))]
        for first in range(1, len(corners) - 1, 2) if len(corners) > 4 else ():
            pyramid = np.vstack([points.mean(axis=0), corners[0], corners[first : first + 3]])
            if np.linalg.matrix_rank(pyramid - pyramid[0], tol=_FLATNESS) == 3:
                pyramids.append(tuple((x, y, z) for x, y, z in pyramid.tolist()))
    return pyramids


def box_hull(size: Point) -> Hull:
    x, y, z = (side / 2 for side in size)
    return tuple((i, j, k) for i in (-x, x) for j in (-y, y) for k in (-z, z))


def barrel_hull(size: Point) -> Hull:
    return (*_ring(size, -size[2] / 2), *_ring(size, size[2] / 2))


def cone_hull(size: Point) -> Hull:
    return (*_ring(size, -size[2] / 2), (0.0, 0.0, size[2] / 2))


def _ring(size: Point, z: float) -> Hull:
    angles = (math.tau * i / _ROUND_SIDES for i in range(_ROUND_SIDES))
    return tuple((size[0] / 2 * math.cos(angle), size[1] / 2 * math.sin(angle), z) for angle in angles)
