"""Finds who moved a level's props, and counts the cones that are down or out."""

import math

from fishtail.compute import elementary
from fishtail.compute.elementary import hypot
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Record, Rows, Table
from fishtail.compute.vectors import axes_of, length, quat, vec
from fishtail.level.level import Level
from fishtail.vehicle.tables import NO_BODY, PROP, Model, State

NOBODY = -1
CONE_PENALTY = 2.0  # s, by Formula Student rules

_DOWN_UP_Z = elementary.cos(math.radians(60))  # A cone on its side leans further than this.
_MOVED = 0.005  # m


class PropHome(Record):
    """Where one of the level's props stands."""

    x: float
    y: float
    radius: float  # of its base
    is_counted: bool  # as a cone


class PropRecord(Record):
    """What has become of that prop in one race."""

    mover: int  # the last car that was near it as it moved, or NOBODY
    is_settled: bool  # It is not counted again until it is put back.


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


@kernel
def settle_cone(
    model: Model,
    state: State,
    homes: Table[PropHome],
    records: Table[PropRecord],
    row: int,
    cars: int,
    seconds: float,
) -> int:
    """If the body is a cone that has just gone down or out, return the index of the car that moved it.

    A cone is out when its whole base has left the place where it stood. Each counts once.
    """
    number = model.bodies[row].id - 1  # A level's props are a world's first bodies.
    if model.bodies[row].kind != PROP or number >= len(records) or records[number].is_settled:
        return NOBODY
    body, home, record = state.bodies[row], homes[number], records[number]
    moved = hypot(body.position[0] - home.x, body.position[1] - home.y)
    if moved < _MOVED:
        return NOBODY
    car = _car_in_reach(model, state, row, cars, seconds)
    if car != NOBODY:
        record.mover = car
    is_down = axes_of(quat(body.orientation)).up.z < _DOWN_UP_Z
    record.is_settled = home.is_counted and (is_down or moved > 2 * home.radius)
    return record.mover if record.is_settled else NOBODY


@outlined_kernel
def _car_in_reach(model: Model, state: State, prop: int, cars: int, seconds: float) -> int:
    """The nearest that could have touched the prop in this step, with its trailer."""
    nearest, least = NOBODY, math.inf
    for car in range(min(cars, len(model.vehicles))):
        first = model.vehicles[car].body
        for row in range(first, first + (first != NO_BODY) * (1 + model.vehicles[car].towing)):
            gap = length(vec(state.bodies[row].position) - vec(state.bodies[prop].position))
            gap -= model.bodies[row].reach + model.bodies[prop].radius
            parting = length(vec(state.bodies[row].velocity)) + length(vec(state.bodies[prop].velocity))
            if gap < min(least, parting * seconds):
                nearest, least = car, gap
    return nearest
