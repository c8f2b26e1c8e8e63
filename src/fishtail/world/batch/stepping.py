"""The compiled tick and reset of a batch's rows."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fishtail.collision.shapes import HullRange
from fishtail.collision.terrain import NO_SURFACE, Terrain
from fishtail.compute.kernels import entry_kernel, kernel, outlined_kernel, threaded_kernel
from fishtail.compute.records import Floats, Ints, Table
from fishtail.compute.spans import window
from fishtail.compute.threads import take_rows
from fishtail.compute.vectors import ZERO, dot, put, vec
from fishtail.engine.tables import Awake
from fishtail.engine.tick import EVERY_STAGE, INTEGRATE, tick
from fishtail.vehicle.tables import Model, Scratch, State
from fishtail.world.batch.touching import UNTOUCHED, touch_share
from fishtail.world.storage.placement import PlacementTables, set_down
from fishtail.world.storage.spawn_pose import SKY, GroundTables, floor_below, spawn_pose_at

# A row's status. It is news of the last two until Python has seen them.
RUNNING, STOPPED, TOUCHED, NOT_FINITE = range(4)


class WorkerContext(NamedTuple):
    """A batch as one thread sees it: the tables of all, with scratch of its own."""

    model: Model
    terrain: Terrain
    state: State
    scratch: Scratch
    awake: Awake
    status: NDArray[np.uint8]
    hulls: Table[HullRange]  # by shape
    points: Floats
    differences: Floats  # scratch, for a hull against a face
    spans: Ints  # for each thread, a run of rows: the first that none has taken yet, and its end
    thread: int
    chunk: int  # how many it takes at a time


@kernel
def next_rows(worker: WorkerContext) -> tuple[int, int]:
    return take_rows(worker.spans, worker.thread, worker.chunk)


@threaded_kernel
def step_rows(worker: WorkerContext, ticks: int) -> None:
    while True:
        first, end = next_rows(worker)
        if first == end:
            return
        for _ in range(ticks):
            tick_rows(worker, first, end)


@outlined_kernel
def tick_rows(worker: WorkerContext, first: int, end: int) -> None:
    """The world's own tick, with no scene for bodies to meet in. Then rows that touched are stopped."""
    model, state, awake, count = worker.model, worker.state, worker.awake, 0
    for row in range(first, end):
        tuning = model.vehicles[row]
        for member in range((1 + tuning.towing) * (worker.status[row] == RUNNING)):
            awake.rows[count], count = tuning.body + member, count + 1
    awake.counts[0].awake = count
    if tick(model, worker.terrain, state, worker.scratch, awake, None, 0, EVERY_STAGE):
        _stop_broken(worker)
        tick(model, worker.terrain, state, worker.scratch, awake, None, 0, INTEGRATE)
    for row in range(first, end):
        if worker.status[row] != RUNNING:
            continue
        tuning, touch = model.vehicles[row], UNTOUCHED
        for member in range(1 + tuning.towing):
            body, params = state.bodies[tuning.body + member], model.bodies[tuning.body + member]
            hull = worker.points[worker.hulls[params.shape].first : worker.hulls[params.shape].end]
            touch = max(touch, touch_share(worker.terrain, body, params, hull, worker.differences))
        if touch != UNTOUCHED:
            _stop(worker, row, TOUCHED, touch)


@kernel
def _stop_broken(worker: WorkerContext) -> None:
    for row in window(worker.awake.rows, 0, worker.awake.counts[0].awake):
        motion = vec(worker.state.bodies[row].velocity) + vec(worker.state.bodies[row].angular_velocity)
        if not dot(motion, motion) < math.inf:
            _stop(worker, worker.model.bodies[row].vehicle, NOT_FINITE, 0.0)


@outlined_kernel
def _stop(worker: WorkerContext, row: int, status: int, overshoot: float) -> None:
    model, state, worker.status[row] = worker.model, worker.state, status
    tuning = model.vehicles[row]
    tractor = state.bodies[tuning.body]
    back = (vec(tractor.previous_position) - vec(tractor.position)) * overshoot
    for member in range(tuning.body, tuning.body + 1 + tuning.towing):
        body, params = state.bodies[member], model.bodies[member]
        put(body.position, vec(body.position) + back)
        put(body.velocity, ZERO)
        put(body.previous_velocity, ZERO)
        put(body.angular_velocity, ZERO)
        for wheel in range(params.first_wheel, params.first_wheel + params.wheel_count):
            stopped = state.wheels[wheel]
            stopped.spin_rate = stopped.slip = stopped.roll_speed = stopped.side_speed = 0.0


@entry_kernel
def first_without_ground(site: GroundTables, places: Floats) -> int:
    for i in range(len(places)):
        if floor_below(site, places[i, 0], places[i, 1], SKY, 2 * SKY).surface == NO_SURFACE:
            return i
    return -1


@entry_kernel
def link_rows(tables: PlacementTables, rows: Ints) -> None:
    """Point each row's vehicle at its bodies, and those at their wheels."""
    for row in rows:
        tuning, wheel = tables.vehicle_params[row], row * (len(tables.wheels) // len(tables.vehicle_params))
        tuning.body = row * (len(tables.bodies) // len(tables.vehicle_params))
        for member in range(tuning.body, tuning.body + 1 + tuning.towing):
            params = tables.body_params[member]
            params.id, params.owner, params.first_wheel = row + 1, row + 1, wheel
            params.vehicle, wheel = row, wheel + params.wheel_count


@entry_kernel
def set_rows_down(
    tables: PlacementTables,
    site: GroundTables,
    rows: Ints,
    places: Floats,
    headings: Floats,
    speeds: Floats,
    gravity: float,
) -> None:
    """As a world's spawn does."""
    for i in range(len(rows)):
        params, vehicle = tables.body_params[tables.vehicle_params[rows[i]].body], tables.vehicles[rows[i]]
        wheel_params = window(tables.wheel_params, params.first_wheel, params.wheel_count)
        spawn_pose = spawn_pose_at(site, params, wheel_params, places[i], headings[i])
        set_down(tables, site, rows[i], spawn_pose, speeds[i], gravity)
        vehicle.boost_meter, vehicle.parked = 1.0, True
