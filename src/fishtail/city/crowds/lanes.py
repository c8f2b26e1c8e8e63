"""Streets as lanes, and the path of a car along one and through the crossing at its end.

Traffic keeps to the right. A lane stops short of its crossing, and a curve joins it to the next.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fishtail.city.lookup import flat
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Record, Rows, Table, Vector
from fishtail.compute.vectors import UP, Vec3, clamp, cross, dot, length, vec
from fishtail.level.fixtures import Street

LANE_OFFSET = 2.3  # m from the middle of the street
CROSSING = 8.0  # m from the middle of a crossing to its lanes' ends

_ARC = 0.39  # of a quarter circle's chord: how far out a cubic's handles are
_LOOP = 6.0  # m more, to turn round at a dead end
_WRONG_WAY = 12.0  # m further to a lane that is worth going for one that runs the right way


class Lane(Record):
    start: Vector
    direction: Vector  # horizontal
    length: float
    crossing: int  # at its end
    first_next: int  # the lanes that leave that crossing are in a row
    next_count: int
    opposite: int


class Path(NamedTuple):
    start: Vec3
    direction: Vec3
    length: float  # of the straight
    turn_length: float
    handle: float
    next_start: Vec3
    next_direction: Vec3


def lanes_of(streets: Sequence[Street]) -> Rows:
    ends = sorted({pair for s in streets for pair in ((_key(s.at), _key(s.to)), (_key(s.to), _key(s.at)))})
    places = {pair: place for place, pair in enumerate(ends)}
    leaving: dict[tuple[float, ...], list[int]] = {}
    for place, (start, _) in enumerate(ends):
        leaving.setdefault(start, []).append(place)
    lanes = Lane.table(len(ends))
    for lane, (start, end) in zip(lanes, ends, strict=True):
        span = math.dist(start[:2], end[:2])
        way = flat(Vec3(*end) - Vec3(*start)) * (1 / span)
        lane["start"] = (
            Vec3(*start) + (Vec3(*end) - Vec3(*start)) * (CROSSING / span) - cross(UP, way) * LANE_OFFSET
        )
        lane["direction"], lane["length"], lane["opposite"] = way, span - 2 * CROSSING, places[end, start]
        lane["crossing"] = lane["first_next"] = leaving[end][0]
        lane["next_count"] = len(leaving[end])
    return lanes


def _key(point: tuple[float, ...]) -> tuple[float, ...]:
    """Ends within a few centimetres of each other meet."""
    return tuple(np.round(point, 1).tolist())


@outlined_kernel
def path_of(lane: Lane, onward: Lane) -> Path:
    way, next_way = vec(lane.direction), vec(onward.direction)
    chord = flat(vec(onward.start) - vec(lane.start) - way * lane.length)
    handle = _ARC * length(chord) + (_LOOP if dot(way, next_way) < -0.9 else 0.0)
    turn = (length(chord) + 2 * handle + length(chord - (way + next_way) * handle)) / 2
    return Path(flat(vec(lane.start)), way, lane.length, turn, handle, flat(vec(onward.start)), next_way)


@outlined_kernel
def point_on(path: Path, along: float) -> tuple[Vec3, Vec3]:
    """And the direction there."""
    t = (along - path.length) / path.turn_length
    if t <= 0.0:
        return path.start + path.direction * along, path.direction
    if t >= 1.0:
        return path.next_start + path.next_direction * ((t - 1.0) * path.turn_length), path.next_direction
    a, d = path.start + path.direction * path.length, path.next_start
    b, c, u = a + path.direction * path.handle, d - path.next_direction * path.handle, 1.0 - t
    way = (b - a) * (u * u) + (c - b) * (2 * u * t) + (d - c) * (t * t)
    point = a * (u * u * u) + b * (3 * u * u * t) + c * (3 * u * t * t) + d * (t * t * t)
    return point, way * (1.0 / max(length(way), 1e-9))


@kernel
def turn_of(lane: Lane, onward: Lane) -> int:
    """1 for left, which includes turning round, -1 for right, and 0 for straight on."""
    sine = cross(vec(lane.direction), vec(onward.direction)).z
    return (
        -1 if sine < -0.3 else 1 if sine > 0.3 or dot(vec(lane.direction), vec(onward.direction)) < 0 else 0
    )


@outlined_kernel
def nearest_lane(lanes: Table[Lane], position: Vec3, forward: Vec3) -> tuple[int, float, float]:
    """The best to join, how far along it the position is, and how far from it."""
    best, best_along, best_distance, least = 0, 0.0, math.inf, math.inf
    for number in range(len(lanes)):
        lane = lanes[number]
        offset, way = flat(position - vec(lane.start)), vec(lane.direction)
        along = clamp(dot(offset, way), -2 * CROSSING, lane.length)
        distance = length(offset - way * along)
        cost = distance + _WRONG_WAY * (1.0 - dot(way, forward)) / 2
        if cost < least:
            best, best_along, best_distance, least = number, along, distance, cost
    return best, best_along, best_distance
