"""The compiled tick and reset of a batch's rows."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fishtail.common.kernels import (
    claim,
    entry_kernel,
    kernel,
    outlined_kernel,
    threaded_kernel,
    window,
)
from fishtail.common.records import Floats, Ints, Table
from fishtail.common.vectors import ZERO, dot, put, vec
from fishtail.dynamics.flight import fly, remember_pose
from fishtail.dynamics.hitch import close_hitch
from fishtail.dynamics.step import drive_vehicle
from fishtail.dynamics.tables import Fleet
from fishtail.level.terrain import NO_SURFACE, Terrain
from fishtail.world.batch.touching import UNTOUCHED, HullPoint, Outline, touch_share
from fishtail.world.fetching import fetch_after
from fishtail.world.footing import SKY, Site, floor_below, footing_at
from fishtail.world.placing import Placeable, set_down

# A row's status. It is news of the last two until Python has seen them.
JUST_SET_DOWN, RUNNING, STOPPED, TOUCHED, NOT_FINITE = range(5)


class Share(NamedTuple):
    """A batch as one thread sees it: the tables of all, with scratch of its own."""

    fleet: Fleet
    terrain: Terrain
    status: NDArray[np.uint8]
    outlines: Table[Outline]
    hulls: Table[HullPoint]
    differences: Floats  # scratch, for a hull against a face
    spans: Ints  # for each thread, a run of rows: the first that none has taken yet, and its end
    thread: int
    chunk: int  # how many it takes at a time


@kernel
def next_rows(share: Share) -> tuple[int, int]:
    """The start and the end of some rows that are now this thread's. They are equal when none is left.

    It takes from its own span first, so that a row stays in one core's cache from tick to tick.
    """
    for turn in range(len(share.spans)):
        span = share.spans[(share.thread + turn) % len(share.spans)]
        first = claim(span, share.chunk) if span[0] < span[1] else span[1]
        if first < span[1]:
            return first, min(first + share.chunk, span[1])
    return 0, 0


@threaded_kernel
def step_rows(share: Share, ticks: int) -> None:
    while True:
        first, end = next_rows(share)
        if first == end:
            return
        for tick in range(ticks):
            for row in range(first, end):
                if not tick:
                    fetch_after(share.fleet, share.terrain, row)
                tick_row(share, row)


@kernel
def tick_row(share: Share, row: int) -> None:
    """What a world's tick does to a vehicle that is near nothing."""
    fleet, status = share.fleet, share.status[row]
    if status >= STOPPED:
        return
    tune, dt = fleet.tunes[row], fleet.setting[0].dt
    first, end = tune.body, tune.body + 1 + tune.towing
    for member in range(first, end):
        remember_pose(fleet.bodies[member])
    fleet.vehicles[row].landing_speed = 0.0
    drive_vehicle(fleet, share.terrain, row, bool(status == JUST_SET_DOWN))
    share.status[row] = RUNNING
    points, hull_start, touch = (
        share.outlines[row].points,
        row * (len(share.hulls) // len(share.status)),
        UNTOUCHED,
    )
    for member in range(first, end):
        body, build = fleet.bodies[member], fleet.builds[member]
        motion = vec(body.velocity) + vec(body.angular_velocity)
        if not dot(motion, motion) < math.inf:
            _stop(share, row, NOT_FINITE, 0.0)
            return
        fly(body, dt)
        if member > first:
            close_hitch(fleet.bodies[first], fleet.builds[first], body, build)
        hull = window(share.hulls, hull_start + points * (member - first), points)
        touch = max(touch, touch_share(share.terrain, body, build, hull, share.differences))
    if touch != UNTOUCHED:
        _stop(share, row, TOUCHED, touch)


@outlined_kernel
def _stop(share: Share, row: int, status: int, overshoot: float) -> None:
    fleet, share.status[row] = share.fleet, status
    tune = fleet.tunes[row]
    tractor = fleet.bodies[tune.body]
    back = (vec(tractor.previous_position) - vec(tractor.position)) * overshoot
    for member in range(tune.body, tune.body + 1 + tune.towing):
        body, build = fleet.bodies[member], fleet.builds[member]
        put(body.position, vec(body.position) + back)
        put(body.velocity, ZERO)
        put(body.angular_velocity, ZERO)
        for wheel in range(build.first_wheel, build.first_wheel + build.wheel_count):
            fleet.wheels[wheel].spin_rate = fleet.wheels[wheel].slip = 0.0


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
        tune, wheel = tables.tunes[row], row * (len(tables.wheels) // len(tables.tunes))
        tune.body = row * (len(tables.bodies) // len(tables.tunes))
        for member in range(tune.body, tune.body + 1 + tune.towing):
            build = tables.builds[member]
            build.id, build.owner, build.first_wheel = row + 1, row + 1, wheel
            wheel += build.wheel_count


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
        build, vehicle = tables.builds[tables.tunes[rows[i]].body], tables.vehicles[rows[i]]
        mounts = window(tables.mounts, build.first_wheel, build.wheel_count)
        footing = footing_at(site, build, mounts, places[i], headings[i])
        set_down(tables, site, rows[i], footing, speeds[i], gravity)
        vehicle.boost_meter, vehicle.parked = 1.0, True
