"""Where episodes begin. Every car starts at rest."""

import math
from typing import NamedTuple

import numpy as np

from fishtail.common.errors import InputError
from fishtail.compute import array_math
from fishtail.compute.records import Floats, Ints
from fishtail.envs.free_places import MAX_HEADING_ERROR
from fishtail.envs.tasks import Task

_MAX_SIDE_OFFSET = 0.5  # of the room between the car and an edge
_GRID_GAP = 2.0  # m from one car's tail to the next one's nose


class Starts(NamedTuple):
    at: Floats
    heading: Floats
    distance: Floats  # along the route
    origin: Floats  # where laps count from


def random_starts(task: Task, draws: Floats) -> Starts:
    """Anywhere round a closed route, or at the start of an open one. A row of `draws` is three numbers."""
    distances = draws[:, 0] * task.route.length * task.route.closed
    at, headings = _on_road(task, distances, random_sides(draws))
    return Starts(at, headings + MAX_HEADING_ERROR * (2 * draws[:, 2] - 1), distances, distances)


def fixed_start(task: Task) -> Starts:
    """The level's first spawn, as for a pilot. If that is no place to start this route, its first point."""
    route, spawn = task.route, task.level.spawns[0]
    distance = float(route.locate(spawn.at).distance)
    is_on_road = math.dist(spawn.at[:2], route.sample(distance)[:2]) < min(map(float, route.widths(distance)))
    if not is_on_road or array_math.cos(spawn.heading - route.headings(distance)) < 0.5:
        return Starts(*_on_road(task, np.zeros(1), np.zeros(1)), np.zeros(1), np.zeros(1))
    distances = np.array([math.remainder(distance, route.length) if route.closed else distance])
    return Starts(np.array([spawn.at]), np.array([spawn.heading]), distances, np.maximum(distances, 0))


def grid(task: Task, cars: int) -> Starts:
    """Staggered, pole first: behind the line of a closed route, or from the start of an open one."""
    route, slots = task.route, np.arange(cars, dtype=np.float64)
    gap = task.footprint.nose + task.footprint.tail + _GRID_GAP * task.scale
    if cars > (room := int(route.length / 2 / gap)):
        longest = max(task.randomiser.specs, key=lambda spec: spec.length).name
        raise InputError(f"cars: this route has room for a grid of {room} of the {longest}, not {cars}")
    distances = -gap * (slots + 0.5) if route.closed else gap * slots[::-1]
    return Starts(*_on_road(task, distances, grid_sides(slots)), distances, np.zeros(cars))


def draw_grid(task: Task, cars: int, generator: np.random.Generator) -> tuple[Ints, Floats]:
    """Each car's slot, and the numbers that choose its vehicle."""
    slots = generator.permutation(cars) if task.random_start else np.arange(cars)
    return slots, generator.random((cars, task.randomiser.draws))


def random_sides(draws: Floats) -> Floats:
    return _MAX_SIDE_OFFSET * (2 * draws[:, 1] - 1)


def grid_sides(slots: Ints | Floats) -> Floats:
    return np.where(slots % 2, -_MAX_SIDE_OFFSET, _MAX_SIDE_OFFSET)


def moved_to(task: Task, starts: Starts, distances: Floats, sides: Floats) -> Starts:
    """At other distances, each turned from the route as it was. Grid laps still count from the line."""
    at, headings = _on_road(task, distances, sides)
    headings = starts.heading + (headings - task.route.headings(starts.distance))
    return Starts(at, headings, distances, distances if task.random_start else starts.origin)


def _on_road(task: Task, distances: Floats, sides: Floats) -> tuple[Floats, Floats]:
    """`sides` run from -1, with the car against the right edge, to 1."""
    route = task.route
    at, headings, (left, right) = route.sample(distances), route.headings(distances), route.widths(distances)
    offsets = (left - right) / 2 + sides * np.maximum(left + right - 2 * task.footprint.half_width, 0) / 2
    at[:, 0] -= offsets * array_math.sin(headings)
    at[:, 1] += offsets * array_math.cos(headings)
    at[:, 2] += offsets * array_math.tan(route.bankings(distances))
    # A route without heights may still lie over hills.
    return at if task.has_heights else at[:, :2], headings
