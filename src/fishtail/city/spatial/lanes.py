"""The lane graph, and a car's path along a lane and through the junction at its end.

Traffic keeps to the right. A lane ends before its junction, and a cubic Bezier curve joins it to the next.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fishtail.city.spatial.geometry import horizontal
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Record, Rows, Table, Vector
from fishtail.compute.vectors import UP, Vec3, clamp, cross, dot, length, vec
from fishtail.level.fixtures import Street

LANE_OFFSET = 2.3  # m from the middle of the street
JUNCTION_RADIUS = 8.0  # m from a junction's centre to the ends of its lanes

_HANDLE_RATIO = 0.39  # Bezier handle length over chord length, for a quarter circle
_U_TURN_HANDLE = 6.0  # m of extra handle length
_WRONG_WAY_COST = 12.0  # m added to the distance of a lane that runs the opposite way


class Lane(Record):
    start: Vector
    direction: Vector  # horizontal
    length: float
    junction: int  # at its end
    first_next: int  # the lanes that leave a junction are consecutive rows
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
    ends = sorted(
        {pair for s in streets for pair in ((_snap(s.at), _snap(s.to)), (_snap(s.to), _snap(s.at)))}
    )
    indices = {pair: index for index, pair in enumerate(ends)}
    leaving: dict[tuple[float, ...], list[int]] = {}
    for index, (start, _) in enumerate(ends):
        leaving.setdefault(start, []).append(index)
    lanes = Lane.table(len(ends))
    for lane, (start, end) in zip(lanes, ends, strict=True):
        span = math.dist(start[:2], end[:2])
        direction = horizontal(Vec3(*end) - Vec3(*start)) * (1 / span)
        lane["start"] = (
            Vec3(*start)
            + (Vec3(*end) - Vec3(*start)) * (JUNCTION_RADIUS / span)
            - cross(UP, direction) * LANE_OFFSET
        )
        lane["direction"], lane["length"], lane["opposite"] = (
            direction,
            span - 2 * JUNCTION_RADIUS,
            indices[end, start],
        )
        lane["junction"] = lane["first_next"] = leaving[end][0]
        lane["next_count"] = len(leaving[end])
    return lanes


def _snap(point: tuple[float, ...]) -> tuple[float, ...]:
    """Round a street's end, so that ends a few centimetres apart join."""
    return tuple(np.round(point, 1).tolist())


@outlined_kernel
def path_of(lane: Lane, next_lane: Lane) -> Path:
    direction, next_direction = vec(lane.direction), vec(next_lane.direction)
    chord = horizontal(vec(next_lane.start) - vec(lane.start) - direction * lane.length)
    handle = _HANDLE_RATIO * length(chord) + (
        _U_TURN_HANDLE if dot(direction, next_direction) < -0.9 else 0.0
    )
    turn = (length(chord) + 2 * handle + length(chord - (direction + next_direction) * handle)) / 2
    return Path(
        horizontal(vec(lane.start)),
        direction,
        lane.length,
        turn,
        handle,
        horizontal(vec(next_lane.start)),
        next_direction,
    )


@outlined_kernel
def point_on(path: Path, along: float) -> tuple[Vec3, Vec3]:
    """The point and the direction at a distance along the path."""
    t = (along - path.length) / path.turn_length
    if t <= 0.0:
        return path.start + path.direction * along, path.direction
    if t >= 1.0:
        return path.next_start + path.next_direction * ((t - 1.0) * path.turn_length), path.next_direction
    a, d = path.start + path.direction * path.length, path.next_start
    b, c, u = a + path.direction * path.handle, d - path.next_direction * path.handle, 1.0 - t
    direction = (b - a) * (u * u) + (c - b) * (2 * u * t) + (d - c) * (t * t)
    point = a * (u * u * u) + b * (3 * u * u * t) + c * (3 * u * t * t) + d * (t * t * t)
    return point, direction * (1.0 / max(length(direction), 1e-9))


@kernel
def turn_of(lane: Lane, next_lane: Lane) -> int:
    """1 for left, which includes turning round, -1 for right, and 0 for straight on."""
    sine = cross(vec(lane.direction), vec(next_lane.direction)).z
    return (
        -1
        if sine < -0.3
        else 1
        if sine > 0.3 or dot(vec(lane.direction), vec(next_lane.direction)) < 0
        else 0
    )


@outlined_kernel
def nearest_lane(lanes: Table[Lane], position: Vec3, forward: Vec3) -> tuple[int, float, float]:
    """The best lane to join, the distance along it, and the distance from it."""
    best, best_along, best_distance, best_cost = 0, 0.0, math.inf, math.inf
    for number in range(len(lanes)):
        lane = lanes[number]
        offset, direction = horizontal(position - vec(lane.start)), vec(lane.direction)
        along = clamp(dot(offset, direction), -2 * JUNCTION_RADIUS, lane.length)
        distance = length(offset - direction * along)
        cost = distance + _WRONG_WAY_COST * (1.0 - dot(direction, forward)) / 2
        if cost < best_cost:
            best, best_along, best_distance, best_cost = number, along, distance, cost
    return best, best_along, best_distance
