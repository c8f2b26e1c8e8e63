"""The compiled tick, which runs on until something needs Python."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fishtail.common.kernels import bind_types, entry_kernel, kernel
from fishtail.common.records import Floats, Ints, Table
from fishtail.common.vectors import ZERO, Vec3, dot, length, normalised, put, put_quat, quat, vec
from fishtail.dynamics.flight import fly, remember_pose
from fishtail.dynamics.hitch import close_hitch
from fishtail.dynamics.step import drive_vehicle
from fishtail.dynamics.tables import NO_BODY, PROP, TRAILER, Body, Build, Fleet, Setting
from fishtail.level.terrain import Terrain
from fishtail.world.broad_phase import Grid
from fishtail.world.fetching import fetch_after
from fishtail.world.proximity import Nearness, Proximity, find_near, is_asleep, is_placed

BAD_CONTROL, NOT_FINITE, LANDED, REGROUP = 1, 2, 4, 8

_STILL_SPEED = 0.03  # m/s, of a prop's fastest point


@entry_kernel
def run_ticks(
    fleet: Fleet,
    terrain: Terrain,
    grid: Grid,
    proximity: Proximity,
    controls: Floats,
    accepted: Floats,
    ticks: int,
) -> tuple[int, int, int]:
    """Return the ticks begun, the flags of the last, and how many bodies the solver must move to end it."""
    if not _accept_controls(controls, accepted):
        return 0, BAD_CONTROL, 0
    for tick in range(ticks):
        _begin(fleet)
        flags = _drive(fleet, terrain, proximity)
        if flags & NOT_FINITE:
            return tick + 1, flags, 0
        handed, regroup = find_near(fleet, terrain, grid, proximity)
        _move_free_bodies(fleet, proximity)
        if flags or handed or regroup:
            return tick + 1, flags | REGROUP * regroup, handed
    return ticks, 0, 0


def bound_run_ticks(*tables: Any) -> Callable[..., tuple[int, int, int]]:
    """`run_ticks` for tables of these types. `take_back` is readied too, or a first crash would stall."""
    fleet, nothing = tables[0], np.zeros(0)
    take_back(
        fleet.bodies, fleet.builds, tables[3].nearness, fleet.setting, fleet.platforms[:0], nothing, nothing
    )
    return bind_types(run_ticks, *tables, 1)


@kernel
def _accept_controls(controls: Floats, accepted: Floats) -> bool:
    """Keep a copy of usable controls, to go back to after a NaN."""
    finite = True
    for i in range(len(controls)):
        finite &= abs(controls[i]) < math.inf
    if finite:
        for i in range(len(controls)):
            accepted[i] = controls[i]
    return finite


@kernel
def _begin(fleet: Fleet) -> None:
    for row in range(len(fleet.bodies)):
        body, build = fleet.bodies[row], fleet.builds[row]
        remember_pose(body)
        if build.kind == PROP and not body.proxy:
            _fall(body, build, fleet.setting[0])


@kernel
def _fall(body: Body, build: Build, setting: Setting) -> None:
    velocity = vec(body.velocity) * (1.0 / (1.0 + build.linear_damping * setting.dt))
    put(body.velocity, velocity - Vec3(0.0, 0.0, setting.gravity * setting.dt))
    put(
        body.angular_velocity, vec(body.angular_velocity) * (1.0 / (1.0 + build.angular_damping * setting.dt))
    )


@kernel
def _drive(fleet: Fleet, terrain: Terrain, proximity: Proximity) -> int:
    flags = 0
    for index in range(len(fleet.tunes)):
        row = fleet.tunes[index].body
        if row == NO_BODY or fleet.bodies[row].proxy:
            continue
        fetch_after(fleet, terrain, index)
        drive_vehicle(fleet, terrain, index, proximity.handovers[row].linger > 0)
        for member in range(row, row + 1 + fleet.tunes[index].towing):
            motion = vec(fleet.bodies[member].velocity) + vec(fleet.bodies[member].angular_velocity)
            flags |= 0 if dot(motion, motion) < math.inf else NOT_FINITE
        flags |= LANDED if fleet.vehicles[index].landing_speed else 0
    return flags


@kernel
def _move_free_bodies(fleet: Fleet, proximity: Proximity) -> None:
    for row in range(len(fleet.bodies)):
        body, build = fleet.bodies[row], fleet.builds[row]
        if proximity.nearness[row].handed:
            _leave_gravity_to_solver(fleet, row, proximity.nearness[row])
            continue
        if is_asleep(body, build) and not is_placed(body, build):
            put(body.velocity, ZERO)
            put(body.angular_velocity, ZERO)
            continue
        fly(body, fleet.setting[0].dt)
        if build.kind == TRAILER:
            close_hitch(fleet.bodies[row - 1], fleet.builds[row - 1], body, build)


@kernel
def _leave_gravity_to_solver(fleet: Fleet, row: int, nearness: Nearness) -> None:
    """For a body that only its contacts hold up. Given as one kick a tick, gravity would make it jitter."""
    build, setting = fleet.builds[row], fleet.setting[0]
    nearness.unsprung = True
    for wheel in range(build.first_wheel, build.first_wheel + build.wheel_count):
        nearness.unsprung &= not fleet.wheels[wheel].contact
    if nearness.unsprung:
        fleet.bodies[row].velocity[2] += setting.gravity * setting.dt


@entry_kernel
def take_back(
    bodies: Table[Body],
    builds: Table[Build],
    nearness: Table[Nearness],
    setting: Table[Setting],
    rows: Ints,
    solved: Floats,
    origin: Floats,
) -> int:
    """Store the solver's pose and velocities, 13 numbers a body. Return a row that is not finite, or -1."""
    dt = setting[0].dt
    for i in range(len(rows)):
        body, build, numbers = bodies[rows[i]], builds[rows[i]], solved[13 * i :]
        position, velocity, spin = vec(numbers), vec(numbers[7:]), vec(numbers[10:])
        if not dot(position + velocity, position + spin) ** 2 < math.inf:
            return int(rows[i])
        fall = Vec3(0.0, 0.0, setting[0].gravity * dt * nearness[rows[i]].unsprung)
        nearness[rows[i]].momentum_change = build.mass * length(velocity + fall - vec(body.velocity))
        put(body.position, vec(origin) + position)
        put_quat(body.orientation, normalised(quat(numbers[3:])))
        put(body.velocity, velocity)
        put(body.angular_velocity, spin)
        if build.kind == PROP:
            still = dot(velocity, velocity) + dot(spin, spin) * build.radius**2 < _STILL_SPEED**2
            body.still_time = body.still_time + dt if still else 0.0
    return -1
