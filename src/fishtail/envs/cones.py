"""Finds who moved a level's props, and counts the cones that are down or out."""

import math

from fishtail.compute.elementary import hypot
from fishtail.compute.kernels import outlined_kernel
from fishtail.compute.records import Rows, Table
from fishtail.compute.vectors import axes_of, length, quat, vec
from fishtail.envs.tables import NOBODY, RUNNING, Episode, PropHome, PropRecord, TaskTables
from fishtail.level.level import Level
from fishtail.vehicle.tables import NO_BODY, PROP, Model, State

_DOWN_UP_Z = math.cos(math.radians(60))  # A cone on its side leans further than this.
_MOVED = 0.005  # m


def prop_homes(level: Level, counts_cones: bool) -> Rows:
    homes = PropHome.table(len(level.props))
    for home, prop in zip(homes, level.props, strict=True):
        is_box = prop.shape == "box"
        home["x"], home["y"] = prop.at[:2]
        home["radius"] = (math.hypot(*prop.size[:2]) if is_box else prop.size[0]) / 2
        home["is_counted"] = counts_cones and prop.shape == "cone"
    return homes


def new_prop_records(*shape: int) -> Rows:
    records = PropRecord.table(math.prod(shape)).reshape(shape)
    records["mover"] = NOBODY
    return records


@outlined_kernel
def count_cones(
    model: Model, state: State, task_tables: TaskTables, records: Table[PropRecord], episodes: Table[Episode]
) -> None:
    """A cone is out when its whole base has left the place where it stood. Each counts once."""
    for row in range(len(model.bodies)):
        number = model.bodies[row].id - 1  # A level's props are a world's first bodies.
        if model.bodies[row].kind != PROP or number >= len(records) or records[number].is_settled:
            continue
        body, home, record = state.bodies[row], task_tables.props[number], records[number]
        moved = hypot(body.position[0] - home.x, body.position[1] - home.y)
        if moved < _MOVED:
            continue
        car = _car_in_reach(model, state, row, len(episodes), task_tables)
        if car != NOBODY:
            record.mover = car
        is_down = axes_of(quat(body.orientation)).up.z < _DOWN_UP_Z
        if home.is_counted and (is_down or moved > 2 * home.radius):
            record.is_settled = True
            if record.mover != NOBODY and episodes[record.mover].ending == RUNNING:
                episodes[record.mover].new_cones += 1


@outlined_kernel
def _car_in_reach(model: Model, state: State, prop: int, cars: int, task_tables: TaskTables) -> int:
    """The nearest that could have touched the prop in this step, with its trailer."""
    nearest, least, seconds = NOBODY, math.inf, task_tables.task_params[0].seconds
    for car in range(min(cars, len(model.vehicles))):
        first = model.vehicles[car].body
        for row in range(first, first + (first != NO_BODY) * (1 + model.vehicles[car].towing)):
            gap = length(vec(state.bodies[row].position) - vec(state.bodies[prop].position))
            gap -= model.bodies[row].reach + model.bodies[prop].radius
            parting = length(vec(state.bodies[row].velocity)) + length(vec(state.bodies[prop].velocity))
            if gap < min(least, parting * seconds):
                nearest, least = car, gap
    return nearest
