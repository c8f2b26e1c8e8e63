"""The convex hulls that bodies collide with, as points in their own frame."""

import math

from fishtail.spec.chassis import ChassisSpec

Point = tuple[float, float, float]
Hull = tuple[Point, ...]

# The floor slopes up from the outer wheels to the bumpers, so that a ramp meets tyres and not the nose.
_BUMPER_RISE_PER_METRE = 0.15
# The sills are chamfered and the cabin leans in, so each side is one quadrilateral, as a manifold is.
_LEAST_LEAN = 0.05
_ROUND_SIDES = 16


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
