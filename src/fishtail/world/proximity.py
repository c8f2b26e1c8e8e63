"""Decides which bodies the contact solver takes for this tick, and joins them into islands.

Every result is a least or a greatest over the near pairs, so the order of finding them does not matter.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Ints, Record, Table, Vector
from fishtail.compute.vectors import dot, length, vec
from fishtail.vehicle.tables import PLATFORM, PROP, TRAILER, BodyParams, BodyState, Model, Scratch, State
from fishtail.world.broad_phase import Grid, find_neighbours, is_filed, reach_of, refile
from fishtail.world.nearness import (
    GROUND_MARGIN,
    PREDICTION_DISTANCE,
    TICKS_AHEAD,
    approach,
    closing_on_level,
)

SLEEP_TIME = 0.5  # s of lying still, after which a prop costs nothing until it is disturbed
SCENERY_REACH = 16.0  # m round a body's anchor, in which the solver is given the level
ROAMING = 10.0  # m from its anchor, past which a body needs a new one
_LINGER_TIME = 0.2  # s that a body stays with the solver, so that it does not flit in and out
_JOLT_STEP, _MOST_JOLT = 0.25, 7
_UNDER_THE_FLOOR = 0.6  # m: how far below a hull its wheels may find a prop


class Handover(Record):
    """A body's standing with the contact solver."""

    arena: int  # 0 while the kernels move it
    linger: int  # ticks; 1 for a body that was just set down, so that its wheels look for crates
    anchor: Vector


class Nearness(Record):
    """Scratch, for one tick."""

    island: int  # the lowest row of the bodies that it may touch, at any remove
    jolt: int  # how far a blow may move it within the tick, in steps
    closing_speed: float
    momentum_change: float  # by its contacts
    near: bool
    queued: bool
    handed: bool
    unsprung: bool  # handed over with no wheel on the ground


class Proximity(NamedTuple):
    handovers: Table[Handover]
    nearness: Table[Nearness]
    queue: Ints


def new_proximity(handovers: Any) -> Proximity:
    nearness: Any = Nearness.table(len(handovers))
    return Proximity(handovers, nearness, np.zeros(len(handovers), np.int64))


@kernel
def is_placed(body: BodyState, params: BodyParams) -> bool:
    """Whether it moves at its own velocity, whatever it meets."""
    return params.kind == PLATFORM or body.proxy


@kernel
def is_asleep(body: BodyState, params: BodyParams) -> bool:
    return params.kind == PROP and body.still_time >= SLEEP_TIME


@kernel
def find_near(
    model: Model, state: State, scratch: Scratch, terrain: Terrain, grid: Grid, proximity: Proximity
) -> tuple[int, bool]:
    """Mark the bodies to hand over. Return how many, and whether the solver's cast must change."""
    bodies, body_params, dt = state.bodies, model.bodies, model.options[0].dt
    horizon = TICKS_AHEAD * dt
    filed, involved = grid.summary[0].current, False
    for row in range(len(bodies)):
        body, params, nearness = bodies[row], body_params[row], proximity.nearness[row]
        free = not (is_placed(body, params) or is_asleep(body, params))
        closing = closing_on_level(terrain, body, params, horizon) if free else -1.0
        nearness.near = closing >= 0.0
        nearness.island, nearness.closing_speed, nearness.queued, nearness.handed = row, 0.0, False, False
        nearness.jolt = 0
        if nearness.near:
            nearness.jolt, nearness.closing_speed = _jolt(length(vec(body.velocity)), dt), closing
        involved |= nearness.near or proximity.handovers[row].linger > 0
        filed &= params.kind == PLATFORM or is_filed(grid.filings[row], body, reach_of(body, params, horizon))
    if not filed:
        refile(grid, bodies, body_params, horizon)
    involved |= _find_pairs(bodies, body_params, scratch.platforms, grid, proximity, dt)
    return _hand_over(bodies, body_params, proximity, dt) if involved else (0, False)


@kernel
def _jolt(speed: float, dt: float) -> int:
    return min(max(math.ceil((speed * dt - PREDICTION_DISTANCE) / _JOLT_STEP), 0), _MOST_JOLT)


@outlined_kernel
def _find_pairs(
    bodies: Table[BodyState],
    body_params: Table[BodyParams],
    platforms: Ints,
    grid: Grid,
    proximity: Proximity,
    dt: float,
) -> bool:
    """Spread from the bodies that are awake. One that may be struck is tried again, with more margin."""
    nearness, queue, horizon = proximity.nearness, proximity.queue, TICKS_AHEAD * dt
    waiting, any_near = 0, False
    for row in range(len(bodies)):
        if (grid.filings[row].crowded or len(platforms)) and not is_asleep(bodies[row], body_params[row]):
            queue[waiting], nearness[row].queued = row, True
            waiting += 1
    while waiting:
        waiting -= 1
        row = queue[waiting]
        nearness[row].queued = False
        for slot in range(_candidates(bodies, body_params, platforms, grid, row, horizon)):
            other = grid.found[slot]
            if nearness[other].queued and body_params[other].kind != PLATFORM:
                continue  # It will find this body in its turn.
            was_near, own_jolt, other_jolt = nearness[other].near, nearness[row].jolt, nearness[other].jolt
            if not _meet(bodies, body_params, nearness, row, other, dt):
                continue
            any_near = True
            woken = not was_near and is_asleep(bodies[other], body_params[other])
            for changed in (row, other):
                again = (
                    woken or nearness[other].jolt > other_jolt
                    if changed == other
                    else nearness[row].jolt > own_jolt
                )
                if again and not nearness[changed].queued:
                    queue[waiting], nearness[changed].queued = changed, True
                    waiting += 1
    return any_near


@kernel
def _candidates(
    bodies: Table[BodyState],
    body_params: Table[BodyParams],
    platforms: Ints,
    grid: Grid,
    row: int,
    horizon: float,
) -> int:
    """List in `grid.found` what a body may meet. Platforms are too large for the grid, and few."""
    body, params, count = bodies[row], body_params[row], 0
    if params.kind == PLATFORM:
        # Bodies that are awake find it themselves.
        if dot(vec(body.velocity), vec(body.velocity)) + length(vec(body.angular_velocity)) > 0.0:
            for other in range(len(bodies)):
                grid.found[count] = other
                count += is_asleep(bodies[other], body_params[other])
        return count
    if grid.filings[row].crowded:
        count = find_neighbours(
            grid, body_params, row, body.position[0], body.position[1], reach_of(body, params, horizon)
        )
    for platform in platforms:
        grid.found[count] = platform
        count += 1
    return count


@kernel
def _meet(
    bodies: Table[BodyState],
    body_params: Table[BodyParams],
    nearness: Table[Nearness],
    a: int,
    b: int,
    dt: float,
) -> bool:
    """If two bodies are near, note it on both."""
    a, b, horizon = min(a, b), max(a, b), TICKS_AHEAD * dt
    a_placed, b_placed = is_placed(bodies[a], body_params[a]), is_placed(bodies[b], body_params[b])
    offset = vec(bodies[b].position) - vec(bodies[a].position)
    reach = reach_of(bodies[a], body_params[a], horizon) + reach_of(bodies[b], body_params[b], horizon)
    if (a_placed and b_placed) or offset.x**2 + offset.y**2 >= reach**2:
        return False
    jolt = max(nearness[a].jolt, nearness[b].jolt)
    margin = PREDICTION_DISTANCE + jolt * _JOLT_STEP
    if PLATFORM in (body_params[a].kind, body_params[b].kind):
        margin += GROUND_MARGIN - PREDICTION_DISTANCE
    elif (body_params[a].kind == PROP) != (body_params[b].kind == PROP):
        margin = max(margin, _UNDER_THE_FLOOR)
    gap, closing = approach(bodies[a], body_params[a], bodies[b], body_params[b], margin, horizon)
    if gap == math.inf:
        return False

    jolt = max(jolt, _jolt(length(vec(bodies[b].velocity) - vec(bodies[a].velocity)), dt))
    for row in (a, b):
        nearness[row].near = True
        if not is_placed(bodies[row], body_params[row]):
            nearness[row].jolt = jolt
        if gap < PREDICTION_DISTANCE + closing * dt:
            nearness[row].closing_speed = max(nearness[row].closing_speed, closing)
    if not (a_placed or b_placed):
        _join(nearness, a, b)
    return True


@kernel
def _root(nearness: Table[Nearness], row: int) -> int:
    while nearness[row].island != row:
        nearness[row].island = nearness[nearness[row].island].island
        row = nearness[row].island
    return row


@outlined_kernel
def _join(nearness: Table[Nearness], a: int, b: int) -> None:
    a, b = _root(nearness, a), _root(nearness, b)
    nearness[max(a, b)].island = min(a, b)


@outlined_kernel
def _hand_over(
    bodies: Table[BodyState], body_params: Table[BodyParams], proximity: Proximity, dt: float
) -> tuple[int, bool]:
    """List the handed rows in the queue."""
    nearness, handovers = proximity.nearness, proximity.handovers
    for row in range(len(bodies)):
        if body_params[row].kind == TRAILER and not bodies[row].proxy:
            nearness[row].near = nearness[row - 1].near = nearness[row].near or nearness[row - 1].near
            _join(nearness, row - 1, row)
    count, regroup = 0, False
    for row in range(len(bodies)):
        body, handover = bodies[row], handovers[row]
        if is_placed(body, body_params[row]):
            handover.linger = 0
            continue
        lingers = 0 if is_asleep(body, body_params[row]) else max(handover.linger - 1, 0)
        handover.linger = math.ceil(_LINGER_TIME / dt) if nearness[row].near else lingers
        if not handover.linger:
            regroup |= handover.arena != 0
            continue
        nearness[row].handed, nearness[row].island = True, _root(nearness, row)
        proximity.queue[count] = row
        count += 1
        regroup |= handover.arena == 0 or handover.arena != handovers[nearness[row].island].arena
        regroup |= length(vec(body.position) - vec(handover.anchor)) > ROAMING
    return count, regroup
