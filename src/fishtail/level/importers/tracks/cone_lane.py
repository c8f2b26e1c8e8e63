"""Finds the lane between two rows of cones that come in any order.

A gate is a left and a right cone. The cone ahead that sees the gate under the widest angle makes the next
gate with one of them. That walks a strip of the cones' Delaunay triangles.
"""

from typing import Any, NamedTuple

import numpy as np

from fishtail.common.errors import LevelError
from fishtail.compute.complex_plane import angle_between, modulus
from fishtail.compute.records import Floats, Ints
from fishtail.level.roads.centre_line import CentreLine, smoothed
from fishtail.level.routes import Route

LEFT, EITHER, RIGHT = 1, 0, -1

_LONGEST_GATE = 4.0  # times the usual distance from a cone to the nearest on the other side
_SAMPLED = 200  # cones, to find that distance

Gate = tuple[int, int]


class ConeLane(NamedTuple):
    route: Route
    passed: int  # of the cones that have a side


def lane_between(places: Any, sides: Ints, near: complex, radius: float) -> ConeLane:
    """The lane that passes `near`. `places` are complex numbers, and `radius` is a cone's."""
    lefts, rights = np.flatnonzero(sides == LEFT), np.flatnonzero(sides == RIGHT)
    sample = places[lefts[:: len(lefts) // _SAMPLED + 1]]
    width = float(np.median(modulus(sample[:, None] - places[rights]).min(axis=1)))
    left = lefts[modulus(places[lefts] - near).argmin()]
    first = int(left), int(rights[modulus(places[rights] - places[left]).argmin()])
    gates, closed = _walk(places, sides, first, _LONGEST_GATE * width)
    if not closed:
        behind = _walk(places, -sides, first[::-1], _LONGEST_GATE * width)[0]
        gates = [gate[::-1] for gate in behind[:0:-1]] + gates
    if len(gates) < 3 or width < 4 * radius:
        raise LevelError("no lane runs between its blue and yellow cones")
    left_edge, right_edge = (_points(places[list(dict.fromkeys(side))]) for side in zip(*gates, strict=True))
    middles = _points(places[np.array(gates)].mean(axis=1))
    half = np.full(len(middles), width / 2)
    line = smoothed(CentreLine(np.pad(middles, ((0, 0), (0, 1))), half, half, closed))
    widths = (_distances(edge, line.points[:, :2], closed) - radius for edge in (left_edge, right_edge))
    route = Route(line.points, *(np.maximum(each, 0) for each in widths), closed=closed)
    return ConeLane(route, int((sides[np.unique(gates)] != EITHER).sum()))


def _walk(places: Any, sides: Ints, gate: Gate, longest: float) -> tuple[list[Gate], bool]:
    """The gates from this one on, and whether they make a loop."""
    seen, way = {gate: 0}, (places[gate[1]] - places[gate[0]]) * 1j
    while True:
        to_left, to_right = places[gate[0]] - places, places[gate[1]] - places
        angles = angle_between(to_left, to_right)
        angles[np.maximum(modulus(to_left), modulus(to_right)) > longest] = 0.0
        angles[list(gate)] = 0.0
        cone = int(angles.argmax())
        if angles[cone] < 0.02:
            return list(seen), False
        middle = (places[gate[0]] + places[gate[1]]) / 2
        is_left = sides[cone] == LEFT or (
            sides[cone] == EITHER and angle_between(way, places[cone] - middle) > 0
        )
        gate = (cone, gate[1]) if is_left else (gate[0], cone)
        if gate in seen:
            return list(seen)[seen[gate] :], True
        step = (places[gate[0]] + places[gate[1]]) / 2 - middle
        seen[gate], way = len(seen), way / modulus(way) + 2 * step / modulus(step)


def _points(places: Any) -> Floats:
    return np.column_stack([places.real, places.imag])


def _distances(edge: Floats, points: Floats, closed: bool) -> Floats:
    if len(edge) < 2 + closed:
        raise LevelError("no lane runs between its blue and yellow cones")
    return np.abs(Route(edge, closed=closed).locate(points).offset)
