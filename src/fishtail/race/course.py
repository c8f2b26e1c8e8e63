"""Route queries for kernels: a car's distance along the route, and a ray's range to its edges."""

import math
from typing import Any, NamedTuple

import numpy as np

from fishtail.compute import array_math
from fishtail.compute.kernels import kernel
from fishtail.compute.records import Record, Table
from fishtail.compute.vectors import clamp
from fishtail.level.roads.centre_line import MODEL_WIDTH
from fishtail.level.routes import Route

_GATE_SPACING, _MIN_GATES, _MAX_GATES = 1.0, 16, 200_000
_MODEL_WIDTHS = 0.25  # the spacing on a track for model cars


class Gate(Record):
    """A cut across the route. They are evenly spaced, and a closed route's last is its first again."""

    x: float
    y: float
    cos: float  # of the route's heading
    sin: float
    left: float  # to that edge
    right: float


class Course(NamedTuple):
    """A route as kernels take it."""

    gates: Table[Gate]
    length: float
    spacing: float  # of its gates
    closed: bool


def course_of(route: Route) -> Course:
    width = float(np.median(route.left + route.right))
    wanted = max(_MODEL_WIDTHS * width, 0.01) if width < MODEL_WIDTH else _GATE_SPACING
    cells = min(max(round(route.length / wanted), _MIN_GATES), _MAX_GATES)
    along, spacing = np.linspace(0, route.length, cells + 1, retstep=True)
    chords = route.sample(along + spacing) - route.sample(along - spacing)
    gates: Any = Gate.table(cells + 1)
    headings = array_math.arctan2(chords[:, 1], chords[:, 0])
    gates["x"], gates["y"], _ = route.sample(along).T
    gates["cos"], gates["sin"] = array_math.cos(headings), array_math.sin(headings)
    gates["left"], gates["right"] = route.widths(along)
    return Course(gates, route.length, float(spacing), route.closed)


class RoutePoint(NamedTuple):
    """A place on the route's line. The fields are a gate's."""

    x: float
    y: float
    cos: float
    sin: float
    left: float
    right: float


@kernel
def route_point_at(course: Course, distance: float) -> RoutePoint:
    """An open route runs straight on past its ends."""
    cells = len(course.gates) - 1
    along = distance % course.length if course.closed else clamp(distance, 0.0, course.length)
    cell, beyond = (
        min(int(along / course.spacing), cells - 1),
        0.0 if course.closed else distance - along,
    )
    a, b, share = course.gates[cell], course.gates[cell + 1], along / course.spacing - cell
    cos, sin = _lerp(a.cos, b.cos, share), _lerp(a.sin, b.sin, share)
    x, y = _lerp(a.x, b.x, share) + cos * beyond, _lerp(a.y, b.y, share) + sin * beyond
    return RoutePoint(x, y, cos, sin, _lerp(a.left, b.left, share), _lerp(a.right, b.right, share))


@kernel
def offset_from(point: RoutePoint, x: float, y: float) -> float:
    """The distance of (x, y) to the left of a route point."""
    return (y - point.y) * point.cos - (x - point.x) * point.sin


@kernel
def across_road(point: RoutePoint, offset: float) -> float:
    """-1 at the right edge and 1 at the left."""
    return (2 * offset + point.right - point.left) / max(point.left + point.right, 0.1)


@kernel
def locate(course: Course, x: float, y: float, near: float, within: float) -> float:
    """The distance along the route of a point, looked for round `near` so that a crossing cannot mislead."""
    cells = len(course.gates) - 1
    middle, span = round(near / course.spacing), int(min(within / course.spacing + 2, cells))
    if course.closed:
        first, last = middle - min(span, cells // 2), middle + min(span, cells // 2)
    else:
        first, last = min(max(middle - span, 0), cells), max(min(middle + span, cells), 0)
    nearest, least, index = first, math.inf, first % cells if course.closed else first
    for number in range(first, last + 1):
        gate = course.gates[index]
        squared = (x - gate.x) ** 2 + (y - gate.y) ** 2
        if squared < least:
            nearest, least = number, squared
        index = index + 1 if index < cells else 1
    return _between_gates(course, nearest, x, y) * course.spacing


@kernel
def _between_gates(course: Course, nearest: int, x: float, y: float) -> float:
    cells = len(course.gates) - 1
    index = nearest % cells if course.closed else nearest
    past = _distance_past(course.gates[index], x, y)
    other = index + (1 if past >= 0 else -1)
    if not course.closed and not 0 <= other <= cells:
        return nearest + past / course.spacing
    gap = abs(past - _distance_past(course.gates[other if other >= 0 else cells - 1], x, y))
    return nearest + clamp(past / max(gap, 1e-9), -1.0, 1.0)


@kernel
def range_to_edge(
    course: Course, distance: float, x: float, y: float, cos: float, sin: float, reach: float
) -> float:
    """From a point on the road at `distance` along it, by way of each gate that the ray goes through."""
    cells = len(course.gates) - 1
    cell = math.floor(distance / course.spacing)
    cell = cell % cells if course.closed else min(max(cell, 0), cells - 1)
    back = _gate_in_ray_frame(course.gates[cell], x, y, cos, sin)
    front = _gate_in_ray_frame(course.gates[cell + 1], x, y, cos, sin)
    for _ in range(cells):
        if front.right_side <= 0 < front.left_side:
            cell = cell + 1 if cell + 1 < cells or not course.closed else 0
            if cell == cells or min(front.left_range, front.right_range) > reach:
                return reach
            back, front = front, _gate_in_ray_frame(course.gates[cell + 1], x, y, cos, sin)
        elif back.left_side <= 0 < back.right_side:
            cell = cell - 1 if cell > 0 or not course.closed else cells - 1
            if cell < 0 or min(back.left_range, back.right_range) > reach:
                return reach
            back, front = _gate_in_ray_frame(course.gates[cell], x, y, cos, sin), back
        elif back.right_side <= 0 < front.right_side:
            share = back.right_side / (back.right_side - front.right_side)
            return clamp(_lerp(back.right_range, front.right_range, share), 0.0, reach)
        elif front.left_side <= 0 < back.left_side:
            share = back.left_side / (back.left_side - front.left_side)
            return clamp(_lerp(back.left_range, front.left_range, share), 0.0, reach)
        else:  # The car is past an open end, and the ray misses the road.
            break
    return reach


class _GateEnds(NamedTuple):
    """The two ends of a gate: how far each is along a ray, and to its left."""

    left_range: float
    left_side: float
    right_range: float
    right_side: float


@kernel
def _gate_in_ray_frame(gate: Gate, x: float, y: float, cos: float, sin: float) -> _GateEnds:
    ahead, side = (gate.x - x) * cos + (gate.y - y) * sin, (gate.y - y) * cos - (gate.x - x) * sin
    along, across = gate.cos * sin - gate.sin * cos, gate.cos * cos + gate.sin * sin
    return _GateEnds(
        ahead + gate.left * along,
        side + gate.left * across,
        ahead - gate.right * along,
        side - gate.right * across,
    )


@kernel
def _distance_past(gate: Gate, x: float, y: float) -> float:
    return (x - gate.x) * gate.cos + (y - gate.y) * gate.sin


@kernel
def _lerp(a: float, b: float, share: float) -> float:
    return a + (b - a) * share
