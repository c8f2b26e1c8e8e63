"""The convex hulls that bodies collide with, as points in their own frame."""

import itertools
import math

from fishtail.compute import elementary
from fishtail.spec.chassis import ChassisSpec, TrailerSpec

Point = tuple[float, float, float]
Hull = tuple[Point, ...]

# The floor slopes up from the outer wheels to the bumpers, so that a ramp meets tyres and not the nose.
_BUMPER_RISE_PER_METRE = 0.15
# The sills are chamfered and the cabin leans in, so each side is one quadrilateral, as a manifold is.
_LEAST_LEAN = 0.05
_ROUND_SIDES = 16
RAMP_TOE = 0.08  # m above the ground
_RAMP_SOLID, _RAMP_SKIN = 0.5, 0.05  # the share of a ramp that collides, and how far under its surface, in m
_BED_DEPTH, _WALL_SHARE = 0.42, 0.06  # m, and of the width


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
    return tuple(
        (size[0] / 2 * elementary.cos(angle), size[1] / 2 * elementary.sin(angle), z) for angle in angles
    )


def bed_depth(chassis: ChassisSpec) -> float:
    """Of a load bed's floor, under the top of the chassis box."""
    return min(_BED_DEPTH, 0.65 * chassis.height)


def bed_parts(chassis: ChassisSpec) -> tuple[Hull, ...]:
    """The hull with an open bed behind the cabin: the floor, the cab, two sides and the tailgate."""
    if chassis.hull or not chassis.cabin:
        return ()
    tail, side, top = -chassis.length / 2, chassis.width / 2, chassis.height / 2
    front, floor = chassis.cabin.rear - 0.15 * chassis.cabin.height, top - bed_depth(chassis)
    wall, whole = _WALL_SHARE * chassis.width, hull_of(chassis)
    if front < tail + 3 * wall:
        return ()

    def block(xs: tuple[float, ...], ys: tuple[float, ...], zs: tuple[float, ...] = (floor, top)) -> Hull:
        return _block(xs, ys, zs)

    return (
        (*(point for point in whole if point[2] < floor), *block((tail, -tail), (-side, side), (floor,))),
        (*(point for point in whole if point[2] > top), *block((front, -tail), (-side, side))),
        block((tail, front), (side - wall, side)),
        block((tail, front), (-side, wall - side)),
        block((tail, tail + wall), (wall - side, side - wall)),
    )


def _block(xs: tuple[float, ...], ys: tuple[float, ...], zs: tuple[float, ...]) -> Hull:
    return tuple(itertools.product(xs, ys, zs))


def deck_parts(chassis: ChassisSpec) -> tuple[Hull, ...]:
    """The slab, any cab, and the top of any ramp. Only wheels meet the rest of that, so it never scrapes."""
    assert chassis.deck
    deck, nose, side, top = chassis.deck, chassis.length / 2, chassis.width / 2, chassis.height / 2
    parts = [_block((deck.rear if deck.ramp else -nose, nose), (-side, side), (-top, top))]
    if chassis.cabin:
        parts.append(_cab(chassis, min(deck.front, chassis.cabin.rear), top))
    if deck.ramp:
        end = deck.rear - _RAMP_SOLID * deck.ramp
        low = top - _RAMP_SOLID * ramp_drop(chassis) - _RAMP_SKIN
        parts.append(
            (*_block((deck.rear,), (-side, side), (-top, top)), *_block((end,), (-side, side), (low,)))
        )
    return tuple(parts)


def ramp_drop(chassis: ChassisSpec) -> float:
    return max(chassis.clearance + chassis.height - RAMP_TOE, 0.0)


def _cab(chassis: ChassisSpec, rear: float, floor: float) -> Hull:
    nose, side, top = chassis.length / 2, chassis.width / 2, chassis.height / 2
    roof = (point for point in hull_of(chassis) if point[2] > top)
    return (
        *roof,
        *_block((min(rear, 0.9 * nose), nose), (-side, side), (floor, top) if floor < top else (top,)),
    )


def fifth_wheel_parts(chassis: ChassisSpec) -> tuple[Hull, ...]:
    """For a tractor unit and a semi-trailer that have been parted, so that the one fits under the other."""
    nose, side, top = chassis.length / 2, chassis.width / 2, chassis.height / 2
    wheel_top = 2 * chassis.wheel_radius - chassis.ride_height
    if chassis.hull or not -top < wheel_top < top:
        return ()
    if isinstance(chassis, TrailerSpec) and chassis.kingpin_x < nose and wheel_top + 0.3 < top:
        floor, front = wheel_top + 0.25, min(chassis.axles[0].x + 2 * chassis.wheel_radius, nose)
        return _block((-nose, nose), (-side, side), (floor, top)), _block(
            (-nose, front), (-side, side), (-top, floor)
        )
    if chassis.cabin and chassis.coupling and -nose < chassis.coupling.x < chassis.cabin.rear:
        below = (point for point in hull_of(chassis) if point[2] < wheel_top)
        frame = (*below, *_block((-nose, nose), (-side, side), (wheel_top,)))
        return frame, _cab(chassis, chassis.cabin.rear, wheel_top)
    return ()
