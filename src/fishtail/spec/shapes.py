"""The convex hulls that bodies collide with, as points in their own frame."""

import math

from fishtail.spec.chassis import ChassisSpec

Point = tuple[float, float, float]
Hull = tuple[Point, ...]

# The floor slopes up from the outer wheels to the bumpers, so that a ramp meets tyres and not the nose.
_BUMPER_RISE_PER_METRE = 0.15
_ROUND_SIDES = 12


def hull_of(chassis: ChassisSpec) -> Hull:
    if chassis.hull:
        return chassis.hull
    nose, side, top = chassis.length / 2, chassis.width / 2, chassis.height / 2
    outline = [(nose, top), (-nose, top)]
    for end, axle in ((nose, chassis.axles[0]), (-nose, chassis.axles[-1])):
        floor_end = min(max(axle.x, -nose), nose)
        rise = min(abs(end - floor_end) * _BUMPER_RISE_PER_METRE, top / 2)
        outline += [(floor_end, -top), (end, rise - top)]
    points = [(x, y, z) for x, z in outline for y in (side, -side)]
    if cabin := chassis.cabin:
        roof_side = side * cabin.width_share
        points += [
            (x, y, top + cabin.height) for x in (cabin.front, cabin.rear) for y in (roof_side, -roof_side)
        ]
    return tuple(dict.fromkeys(points))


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
