"""Moves the starts of cars along the route until nothing is in their way."""

import math
from typing import NamedTuple

from fishtail.compute.elementary import hypot
from fishtail.compute.kernels import bound_on_first_call, entry_kernel, kernel
from fishtail.compute.records import Floats, Ints
from fishtail.compute.vectors import clamp
from fishtail.envs.races import Races, model_of, state_of
from fishtail.envs.tables import TaskTables
from fishtail.race.course import route_point_at
from fishtail.vehicle.tables import PROP

MAX_HEADING_ERROR = 0.15  # rad, of a random start

_HEADWAY = 1.5  # s of a moving car's path that are kept clear
_MOST_TRIES = 128


class VehicleBounds(NamedTuple):
    """The ground that any of a task's vehicles may cover, from its chassis centre."""

    nose: float
    tail: float
    half_width: float


class _RoutePose(NamedTuple):
    x: float
    y: float
    cos: float
    sin: float


@bound_on_first_call
@entry_kernel
def find_free_places(
    races: Races,
    task_tables: TaskTables,
    footprint: VehicleBounds,
    rows: Ints,
    sides: Floats,
    distances: Floats,
) -> None:
    """Change `distances`, back round a closed route or on along an open one. `rows` are in rising order.

    If no place is free, a car gets the one with the most room.
    """
    course, stride = task_tables.course, footprint.nose + footprint.tail
    tries = int(clamp(course.length / stride / (1 if course.closed else 2), 1, _MOST_TRIES))
    for i in range(len(rows)):
        wanted, most = distances[i], -math.inf
        for attempt in range(tries):
            distance = wanted + attempt * (-stride if course.closed else stride)
            place = _place_at(task_tables, footprint, distance, sides[i])
            room = _room_among_bodies(races, task_tables, footprint, rows[i], place)
            earlier = i - 1
            while earlier >= 0 and rows[earlier] // races.cars == rows[i] // races.cars:
                other = _place_at(task_tables, footprint, distances[earlier], sides[earlier])
                reach = hypot(max(footprint.nose, footprint.tail), footprint.half_width)
                room, earlier = min(room, _gap(footprint, place, other.x, other.y) - reach), earlier - 1
            if room > most:
                distances[i], most = distance, room
            if room > 0.0:
                break


@kernel
def _place_at(task_tables: TaskTables, footprint: VehicleBounds, distance: float, side: float) -> _RoutePose:
    point = route_point_at(task_tables.course, distance)
    spare = max((point.left + point.right) / 2 - footprint.half_width, 0.0)
    offset = (point.left - point.right) / 2 + side * spare
    return _RoutePose(point.x - offset * point.sin, point.y + offset * point.cos, point.cos, point.sin)


@kernel
def _room_among_bodies(
    races: Races, task_tables: TaskTables, footprint: VehicleBounds, row: int, place: _RoutePose
) -> float:
    model, state = model_of(races, row // races.cars), state_of(races, row // races.cars)
    own, room = model.bodies[model.vehicles[row % races.cars].body].owner, math.inf
    for home in task_tables.props:
        room = min(room, _gap(footprint, place, home.x, home.y) - home.radius)
    for other in range(len(model.bodies)):
        params, body = model.bodies[other], state.bodies[other]
        if params.owner == own:
            continue
        x, y, vx, vy = body.position[0], body.position[1], body.velocity[0], body.velocity[1]
        room = min(room, _gap(footprint, place, x, y) - params.radius)
        if params.kind != PROP:
            nearest = ((place.x - x) * vx + (place.y - y) * vy) / max(vx * vx + vy * vy, 1e-9)
            seconds = clamp(nearest, 0.0, _HEADWAY)
            room = min(room, _gap(footprint, place, x + vx * seconds, y + vy * seconds) - params.radius)
    return room


@kernel
def _gap(footprint: VehicleBounds, place: _RoutePose, x: float, y: float) -> float:
    """From the footprint to a point, leaving room for the car to be turned a little."""
    ahead = (x - place.x) * place.cos + (y - place.y) * place.sin
    left = (y - place.y) * place.cos - (x - place.x) * place.sin
    along = max(ahead - footprint.nose, -ahead - footprint.tail)
    across = abs(left) - footprint.half_width - MAX_HEADING_ERROR * abs(ahead)
    return max(along - MAX_HEADING_ERROR * footprint.half_width, across)
