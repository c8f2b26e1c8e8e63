"""A route as kernels follow it: where a car is on it, and how far a ray goes before it leaves it."""

import math
from typing import NamedTuple

from fishtail.compute.kernels import kernel
from fishtail.compute.vectors import clamp
from fishtail.envs.tables import Gate, TaskTables


class RoutePoint(NamedTuple):
    """A place on the route's line. The fields are a gate's."""

    x: float
    y: float
    cos: float
    sin: float
    left: float
    right: float


@kernel
def spot_at(course: TaskTables, distance: float) -> RoutePoint:
    """An open route runs straight on past its ends."""
    rules, cells = course.rules[0], len(course.gates) - 1
    along = distance % rules.length if rules.closed else clamp(distance, 0.0, rules.length)
    cell, beyond = min(int(along / rules.spacing), cells - 1), 0.0 if rules.closed else distance - along
    a, b, share = course.gates[cell], course.gates[cell + 1], along / rules.spacing - cell
    cos, sin = _mix(a.cos, b.cos, share), _mix(a.sin, b.sin, share)
    x, y = _mix(a.x, b.x, share) + cos * beyond, _mix(a.y, b.y, share) + sin * beyond
    return RoutePoint(x, y, cos, sin, _mix(a.left, b.left, share), _mix(a.right, b.right, share))


@kernel
def offset_from(spot: RoutePoint, x: float, y: float) -> float:
    """To the left."""
    return (y - spot.y) * spot.cos - (x - spot.x) * spot.sin


@kernel
def across_road(spot: RoutePoint, offset: float) -> float:
    """-1 at the right edge and 1 at the left."""
    return (2 * offset + spot.right - spot.left) / max(spot.left + spot.right, 0.1)


@kernel
def locate(course: TaskTables, x: float, y: float, near: float, within: float) -> float:
    """The distance along the route of a point, looked for round `near` so that a crossing cannot mislead."""
    rules, cells = course.rules[0], len(course.gates) - 1
    middle, span = round(near / rules.spacing), int(min(within / rules.spacing + 2, cells))
    if rules.closed:
        first, last = middle - min(span, cells // 2), middle + min(span, cells // 2)
    else:
        first, last = min(max(middle - span, 0), cells), max(min(middle + span, cells), 0)
    nearest, least, index = first, math.inf, first % cells if rules.closed else first
    for number in range(first, last + 1):
        gate = course.gates[index]
        squared = (x - gate.x) ** 2 + (y - gate.y) ** 2
        if squared < least:
            nearest, least = number, squared
        index = index + 1 if index < cells else 1
    return _between_gates(course, nearest, x, y) * rules.spacing


@kernel
def _between_gates(course: TaskTables, nearest: int, x: float, y: float) -> float:
    rules, cells = course.rules[0], len(course.gates) - 1
    index = nearest % cells if rules.closed else nearest
    past = _past(course.gates[index], x, y)
    other = index + (1 if past >= 0 else -1)
    if not rules.closed and not 0 <= other <= cells:
        return nearest + past / rules.spacing
    gap = abs(past - _past(course.gates[other if other >= 0 else cells - 1], x, y))
    return nearest + clamp(past / max(gap, 1e-9), -1.0, 1.0)


@kernel
def range_to_edge(course: TaskTables, distance: float, x: float, y: float, cos: float, sin: float) -> float:
    """From a point on the road at `distance` along it, by way of each gate that the ray goes through."""
    rules, cells = course.rules[0], len(course.gates) - 1
    cell = math.floor(distance / rules.spacing)
    cell = cell % cells if rules.closed else min(max(cell, 0), cells - 1)
    back = _seen_from(course.gates[cell], x, y, cos, sin)
    front = _seen_from(course.gates[cell + 1], x, y, cos, sin)
    for _ in range(cells):
        if front.right_side <= 0 < front.left_side:
            cell = cell + 1 if cell + 1 < cells or not rules.closed else 0
            if cell == cells or min(front.left_range, front.right_range) > rules.reach:
                return rules.reach
            back, front = front, _seen_from(course.gates[cell + 1], x, y, cos, sin)
        elif back.left_side <= 0 < back.right_side:
            cell = cell - 1 if cell > 0 or not rules.closed else cells - 1
            if cell < 0 or min(back.left_range, back.right_range) > rules.reach:
                return rules.reach
            back, front = _seen_from(course.gates[cell], x, y, cos, sin), back
        elif back.right_side <= 0 < front.right_side:
            share = back.right_side / (back.right_side - front.right_side)
            return clamp(_mix(back.right_range, front.right_range, share), 0.0, rules.reach)
        elif front.left_side <= 0 < back.left_side:
            share = back.left_side / (back.left_side - front.left_side)
            return clamp(_mix(back.left_range, front.left_range, share), 0.0, rules.reach)
        else:  # The car is past an open end, and the ray misses the road.
            break
    return rules.reach


class _GateEnds(NamedTuple):
    """The two ends of a gate: how far each is along a ray, and to its left."""

    left_range: float
    left_side: float
    right_range: float
    right_side: float


@kernel
def _seen_from(gate: Gate, x: float, y: float, cos: float, sin: float) -> _GateEnds:
    ahead, side = (gate.x - x) * cos + (gate.y - y) * sin, (gate.y - y) * cos - (gate.x - x) * sin
    along, across = gate.cos * sin - gate.sin * cos, gate.cos * cos + gate.sin * sin
    return _GateEnds(
        ahead + gate.left * along,
        side + gate.left * across,
        ahead - gate.right * along,
        side - gate.right * across,
    )


@kernel
def _past(gate: Gate, x: float, y: float) -> float:
    return (x - gate.x) * gate.cos + (y - gate.y) * gate.sin


@kernel
def _mix(a: float, b: float, share: float) -> float:
    return a + (b - a) * share
