"""The compiled tick and reset of a batch's rows."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fishtail.collision.terrain import NO_SURFACE, Terrain
from fishtail.compute.kernels import atomic_add, entry_kernel, kernel, outlined_kernel, threaded_kernel
from fishtail.compute.records import Floats, Ints, Table
from fishtail.compute.spans import window
from fishtail.compute.vectors import ZERO, dot, put, vec
from fishtail.engine.prefetch import prefetch_after
from fishtail.vehicle.hitch import close_hitch
from fishtail.vehicle.integration import integrate_position, remember_pose
from fishtail.vehicle.step import drive_vehicle
from fishtail.vehicle.tables import Model, Scratch, State
from fishtail.world.batch.touching import UNTOUCHED, HullPoint, Outline, touch_share
from fishtail.world.storage.placement import Placeable, set_down
from fishtail.world.storage.spawn_pose import SKY, Site, floor_below, spawn_pose_at

# A row's status. It is news of the last two until Python has seen them.
JUST_SET_DOWN, RUNNING, STOPPED, TOUCHED, NOT_FINITE = range(5)


class WorkerContext(NamedTuple):
    """A batch as one thread sees it: the tables of all, with scratch of its own."""

    model: Model
    state: State
    scratch: Scratch
    terrain: Terrain
    status: NDArray[np.uint8]
    outlines: Table[Outline]
    hulls: Table[HullPoint]
    differences: Floats  # scratch, for a hull against a face
    spans: Ints  # for each thread, a run of rows: the first that none has taken yet, and its end
    thread: int
    chunk: int  # how many it takes at a time


@kernel
def next_rows(worker: WorkerContext) -> tuple[int, int]:
    """The start and the end of some rows that are now this thread's. They are equal when none is left.

    It takes from its own span first, so that a row stays in one core's cache from tick to tick.
    """
    for turn in range(len(worker.spans)):
        span = worker.spans[(worker.thread + turn) % len(worker.spans)]
        first = atomic_add(span, worker.chunk) if span[0] < span[1] else span[1]
        if first < span[1]:
            return first, min(first + worker.chunk, span[1])
    return 0, 0


@threaded_kernel
def step_rows(worker: WorkerContext, ticks: int) -> None:
    while True:
        first, end = next_rows(worker)
        if first == end:
            return
        for tick in range(ticks):
            for row in range(first, end):
                if not tick:
                    prefetch_after(worker.model, worker.state, worker.scratch, worker.terrain, row)
                tick_row(worker, row)


@kernel
def tick_row(worker: WorkerContext, row: int) -> None:
    """What a world's tick does to a vehicle that is near nothing."""
    model, state, status = worker.model, worker.state, worker.status[row]
    if status >= STOPPED:
        return
    tune, dt = model.vehicles[row], model.options[0].dt
    first, end = tune.body, tune.body + 1 + tune.towing
    for member in range(first, end):
        remember_pose(state.bodies[member])
    state.vehicles[row].landing_speed = 0.0
    drive_vehicle(model, state, worker.scratch, worker.terrain, row, bool(status == JUST_SET_DOWN))
    worker.status[row] = RUNNING
    points, hull_start, touch = (
        worker.outlines[row].points,
        row * (len(worker.hulls) // len(worker.status)),
        UNTOUCHED,
    )
    for member in range(first, end):
        body, params = state.bodies[member], model.bodies[member]
        motion = vec(body.velocity) + vec(body.angular_velocity)
        if not dot(motion, motion) < math.inf:
            _stop(worker, row, NOT_FINITE, 0.0)
            return
        integrate_position(body, dt)
        if member > first:
            close_hitch(state.bodies[first], model.bodies[first], body, params)
        hull = window(worker.hulls, hull_start + points * (member - first), points)
        touch = max(touch, touch_share(worker.terrain, body, params, hull, worker.differences))
    if touch != UNTOUCHED:
        _stop(worker, row, TOUCHED, touch)


@outlined_kernel
def _stop(worker: WorkerContext, row: int, status: int, overshoot: float) -> None:
    model, state, worker.status[row] = worker.model, worker.state, status
    tune = model.vehicles[row]
    tractor = state.bodies[tune.body]
    back = (vec(tractor.previous_position) - vec(tractor.position)) * overshoot
    for member in range(tune.body, tune.body + 1 + tune.towing):
        body, params = state.bodies[member], model.bodies[member]
        put(body.position, vec(body.position) + back)
        put(body.velocity, ZERO)
        put(body.angular_velocity, ZERO)
        for wheel in range(params.first_wheel, params.first_wheel + params.wheel_count):
            state.wheels[wheel].spin_rate = state.wheels[wheel].slip = 0.0


@entry_kernel
def first_without_ground(site: Site, places: Floats) -> int:
    for i in range(len(places)):
        if floor_below(site, places[i, 0], places[i, 1], SKY, 2 * SKY).surface == NO_SURFACE:
            return i
    return -1


@entry_kernel
def link_rows(tables: Placeable, rows: Ints) -> None:
    """Point each row's vehicle at its bodies, and those at their wheels."""
    for row in rows:
        tune, wheel = tables.vehicle_params[row], row * (len(tables.wheels) // len(tables.vehicle_params))
        tune.body = row * (len(tables.bodies) // len(tables.vehicle_params))
        for member in range(tune.body, tune.body + 1 + tune.towing):
            params = tables.body_params[member]
            params.id, params.owner, params.first_wheel = row + 1, row + 1, wheel
            wheel += params.wheel_count


@entry_kernel
def set_rows_down(
    tables: Placeable,
    site: Site,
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
