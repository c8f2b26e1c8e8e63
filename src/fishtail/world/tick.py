"""The compiled tick, which runs on until something needs Python."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import bind_types, entry_kernel, kernel
from fishtail.compute.records import Floats, Ints, Table
from fishtail.compute.vectors import ZERO, Vec3, dot, length, normalised, put, put_quat, quat, vec
from fishtail.engine.prefetch import prefetch_after
from fishtail.vehicle.hitch import close_hitch
from fishtail.vehicle.integration import integrate_position, remember_pose
from fishtail.vehicle.step import drive_vehicle
from fishtail.vehicle.tables import (
    NO_BODY,
    PROP,
    TRAILER,
    BodyParams,
    BodyState,
    Model,
    Scratch,
    State,
    StepOptions,
)
from fishtail.world.broad_phase import Grid
from fishtail.world.proximity import Nearness, Proximity, find_near, is_asleep, is_placed

BAD_CONTROL, NOT_FINITE, LANDED, REGROUP = 1, 2, 4, 8

_STILL_SPEED = 0.03  # m/s, of a prop's fastest point


@entry_kernel
def run_ticks(
    model: Model,
    state: State,
    scratch: Scratch,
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
        _begin(model, state, scratch)
        flags = _drive(model, state, scratch, terrain, proximity)
        if flags & NOT_FINITE:
            return tick + 1, flags, 0
        handed, regroup = find_near(model, state, scratch, terrain, grid, proximity)
        _move_free_bodies(model, state, scratch, proximity)
        if flags or handed or regroup:
            return tick + 1, flags | REGROUP * regroup, handed
    return ticks, 0, 0


def bound_run_ticks(*tables: Any) -> Callable[..., tuple[int, int, int]]:
    """`run_ticks` for tables of these types. `take_back` is readied too, or a first crash would stall."""
    (model, state, scratch), nothing = tables[:3], np.zeros(0)
    take_back(
        state.bodies, model.bodies, tables[5].nearness, model.options, scratch.platforms[:0], nothing, nothing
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
def _begin(model: Model, state: State, scratch: Scratch) -> None:
    for row in range(len(state.bodies)):
        body, params = state.bodies[row], model.bodies[row]
        remember_pose(body)
        if params.kind == PROP and not body.proxy:
            _fall(body, params, model.options[0])


@kernel
def _fall(body: BodyState, params: BodyParams, options: StepOptions) -> None:
    velocity = vec(body.velocity) * (1.0 / (1.0 + params.linear_damping * options.dt))
    put(body.velocity, velocity - Vec3(0.0, 0.0, options.gravity * options.dt))
    put(
        body.angular_velocity,
        vec(body.angular_velocity) * (1.0 / (1.0 + params.angular_damping * options.dt)),
    )


@kernel
def _drive(model: Model, state: State, scratch: Scratch, terrain: Terrain, proximity: Proximity) -> int:
    flags = 0
    for index in range(len(model.vehicles)):
        row = model.vehicles[index].body
        if row == NO_BODY or state.bodies[row].proxy:
            continue
        prefetch_after(model, state, scratch, terrain, index)
        drive_vehicle(model, state, scratch, terrain, index, proximity.handovers[row].linger > 0)
        for member in range(row, row + 1 + model.vehicles[index].towing):
            motion = vec(state.bodies[member].velocity) + vec(state.bodies[member].angular_velocity)
            flags |= 0 if dot(motion, motion) < math.inf else NOT_FINITE
        flags |= LANDED if state.vehicles[index].landing_speed else 0
    return flags


@kernel
def _move_free_bodies(model: Model, state: State, scratch: Scratch, proximity: Proximity) -> None:
    for row in range(len(state.bodies)):
        body, params = state.bodies[row], model.bodies[row]
        if proximity.nearness[row].handed:
            _leave_gravity_to_solver(model, state, scratch, row, proximity.nearness[row])
            continue
        if is_asleep(body, params) and not is_placed(body, params):
            put(body.velocity, ZERO)
            put(body.angular_velocity, ZERO)
            continue
        integrate_position(body, model.options[0].dt)
        if params.kind == TRAILER:
            close_hitch(state.bodies[row - 1], model.bodies[row - 1], body, params)


@kernel
def _leave_gravity_to_solver(
    model: Model, state: State, scratch: Scratch, row: int, nearness: Nearness
) -> None:
    """For a body that only its contacts hold up. Given as one kick a tick, gravity would make it jitter."""
    params, options = model.bodies[row], model.options[0]
    nearness.unsprung = True
    for wheel in range(params.first_wheel, params.first_wheel + params.wheel_count):
        nearness.unsprung &= not state.wheels[wheel].contact
    if nearness.unsprung:
        state.bodies[row].velocity[2] += options.gravity * options.dt


@entry_kernel
def take_back(
    bodies: Table[BodyState],
    body_params: Table[BodyParams],
    nearness: Table[Nearness],
    options: Table[StepOptions],
    rows: Ints,
    solved: Floats,
    origin: Floats,
) -> int:
    """Store the solver's pose and velocities, 13 numbers a body. Return a row that is not finite, or -1."""
    dt = options[0].dt
    for i in range(len(rows)):
        body, params, numbers = bodies[rows[i]], body_params[rows[i]], solved[13 * i :]
        position, velocity, spin = vec(numbers), vec(numbers[7:]), vec(numbers[10:])
        if not dot(position + velocity, position + spin) ** 2 < math.inf:
            return int(rows[i])
        fall = Vec3(0.0, 0.0, options[0].gravity * dt * nearness[rows[i]].unsprung)
        nearness[rows[i]].momentum_change = params.mass * length(velocity + fall - vec(body.velocity))
        put(body.position, vec(origin) + position)
        put_quat(body.orientation, normalised(quat(numbers[3:])))
        put(body.velocity, velocity)
        put(body.angular_velocity, spin)
        if params.kind == PROP:
            still = dot(velocity, velocity) + dot(spin, spin) * params.radius**2 < _STILL_SPEED**2
            body.still_time = body.still_time + dt if still else 0.0
    return -1
