"""The velocity solver: block Gauss-Seidel, sped up by conjugate gradients.

A block is up to four rows J between two bodies. It seeks impulses x such that the speeds
w = J v - target, where v = v0 + M^-1 J^T x, meet its kind's condition:

    normal      x >= 0,  w >= 0,  x w = 0
    friction    |x| <= mu N,  and w = 0 or x opposes w,  where N is the sum of its normal block
    joint       w = 0
    drive       low <= x <= high,  and w + softness x = 0 or x is at the bound that opposes it

A drive is a joint's motor, spring and limits, and takes its rows in turn. Joints that form a tree are solved
together, by `joint_tree`. Each other block is solved
exactly, with all of its rows at once, so a square blow turns nothing. Its columns begin as
K = J M^-1 J^T. Pivoting on a row swaps that row's impulse and speed between the knowns and the unknowns, so
the columns always map what is known to what is not. A normal block pivots until no row breaks its condition
(Murty's method), and next time starts from there.

Sweeps alone pass a heavy body's push through a light one very slowly. So each is followed by a step along
the trend of those before, as in Silcowitz-Hansen, Niebe and Erleben's nonsmooth conjugate gradient method.
"""

import math
from typing import NamedTuple

from fishtail.compute.expressions import multiply_add
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.simd import (
    LANES,
    any_of,
    first_of,
    greatest,
    lane,
    lane_numbers,
    load,
    store,
    total,
    totals,
    where,
)
from fishtail.compute.vectors import Vec3, clamp, dot, put, to_world, vec
from fishtail.engine.joint_tree import solve_tree
from fishtail.engine.solver_bodies import inverse_inertia_of
from fishtail.engine.tables import NO_ROW, Blocks, ConstraintBlock, DriveBounds, Proxy, SolverBody

# Four points on a plane are one too many, so K is singular. This share is added to its diagonal. It only
# damps each change of impulse, and leaves the contact rigid.
_DAMPING = 1e-4
_MOST_PIVOTS = 12
_WHOLE_EVERY = 3  # sweeps


class _Convergence(NamedTuple):
    error: float
    work: float


class Effort(NamedTuple):
    """Sweep until no speed is wrong by `fine`. After `budget` sweeps `coarse` will do. `most` ends it."""

    budget: int
    fine: float
    most: int
    coarse: float


@kernel
def speeds_of(block: ConstraintBlock, a: SolverBody, b: SolverBody) -> float:
    """J v"""
    turning = dot(vec(block.angular_b), vec(b.spin)) - dot(vec(block.angular_a), vec(a.spin))
    return dot(vec(block.linear), vec(b.velocity) - vec(a.velocity)) + turning


@kernel
def _apply(block: ConstraintBlock, a: SolverBody, b: SolverBody, impulses: float) -> None:
    """v += M^-1 J^T x. What cannot move is not written, or all that touches the level would wait in line."""
    push = _summed(vec(block.linear), impulses)
    if a.inverse_mass:
        store(a.velocity, multiply_add(push, -a.inverse_mass, load(a.velocity)))
        store(a.spin, load(a.spin) - _turned(a, _summed(vec(block.angular_a), impulses)))
    if b.inverse_mass:
        store(b.velocity, multiply_add(push, b.inverse_mass, load(b.velocity)))
        store(b.spin, load(b.spin) + _turned(b, _summed(vec(block.angular_b), impulses)))


@kernel
def _summed(rows: Vec3, impulses: float) -> float:
    return totals(rows.x * impulses, rows.y * impulses, rows.z * impulses)


@kernel
def _turned(body: SolverBody, twist: float) -> float:
    spin = multiply_add(
        load(body.inverse_inertia_y), lane(twist, 1), load(body.inverse_inertia_x) * lane(twist, 0)
    )
    return multiply_add(load(body.inverse_inertia_z), lane(twist, 2), spin)


@kernel
def set_rows(block: ConstraintBlock, a: int, b: int, linear: Vec3, angular_a: Vec3, angular_b: Vec3) -> None:
    """Its columns are left until it first has to push."""
    block.a, block.b, block.step, block.pressure, block.in_tree = a, b, 0.0, 0.0, 0
    put(block.linear, linear)
    put(block.angular_a, angular_a)
    put(block.angular_b, angular_b)
    store(block.target, 0.0)
    store(block.impulse, 0.0)


@outlined_kernel
def fill_columns(block: ConstraintBlock, a: SolverBody, b: SolverBody, is_normal: bool) -> None:
    linear, angular_a, angular_b = vec(block.linear), vec(block.angular_a), vec(block.angular_b)
    moved = linear * (a.inverse_mass + b.inverse_mass)
    turned_a, turned_b = (
        to_world(inverse_inertia_of(a), angular_a),
        to_world(inverse_inertia_of(b), angular_b),
    )
    diagonal = dot(linear, moved) + dot(angular_a, turned_a) + dot(angular_b, turned_b)
    damping = _DAMPING * (a.inverse_mass + b.inverse_mass)
    for row in range(LANES):
        column = (
            dot(linear, lane(moved, row))
            + dot(angular_a, lane(turned_a, row))
            + dot(angular_b, lane(turned_b, row))
        )
        store(block.columns[row], column + where(lane_numbers() == row, damping, 0.0))
    store(block.active, 0.0)
    store(block.trend, 0.0)
    store(block.change, 0.0)
    # No eigenvalue is over the trace, and a step of under twice its inverse converges.
    block.bound = max(greatest(diagonal), 0.55 * total(diagonal))
    block.step = 1.0 / block.bound
    for row in range(LANES):
        if block.impulse[row] > 0.0 if is_normal else row < 3:
            _pivot(block, row)


@kernel
def _pivot(block: ConstraintBlock, row: int) -> None:
    is_row, own = lane_numbers() == row, load(block.columns[row])
    scaled = where(is_row, 1.0, own) * (1.0 / block.columns[row, row])
    for other in range(LANES):
        column = load(block.columns[other])
        store(block.columns[other], where(is_row, 0.0, column) - scaled * block.columns[other, row])
    store(block.columns[row], scaled)
    store(block.active, where(is_row, 1.0 - load(block.active), load(block.active)))


@kernel
def _mapped(block: ConstraintBlock, knowns: float) -> float:
    first = multiply_add(load(block.columns[1]), lane(knowns, 1), load(block.columns[0]) * lane(knowns, 0))
    second = multiply_add(load(block.columns[3]), lane(knowns, 3), load(block.columns[2]) * lane(knowns, 2))
    return first + second


@kernel
def _solve_normal(block: ConstraintBlock, impulses: float, speeds: float) -> float:
    for _ in range(_MOST_PIVOTS):
        is_active = load(block.active) > 0.0
        unknowns = where(is_active, impulses, speeds) + _mapped(block, -where(is_active, speeds, impulses))
        is_broken = unknowns < where(is_active, 0.0, -1e-9)
        if not any_of(is_broken):
            break
        _pivot(block, first_of(is_broken))
    return where(is_active, max(unknowns, 0.0), 0.0)


@kernel
def _solve_friction(block: ConstraintBlock, impulses: float, speeds: float, limit: float) -> float:
    stuck = impulses - _mapped(block, speeds)
    if total(stuck * stuck) <= limit * limit:
        return stuck
    # A step along the slip itself, or the friction that it settles on would not oppose the slip.
    sliding = impulses - speeds * block.step
    return sliding * min(limit / math.sqrt(total(sliding * sliding) + 1e-300), 1.0)


@kernel
def _solve_drive(block: ConstraintBlock, bounds: DriveBounds, impulses: float, speeds: float) -> float:
    for row in range(LANES):
        if bounds.low[row] < bounds.high[row]:
            before = lane(impulses, row)
            after = clamp(before - lane(speeds, row) * bounds.mass[row], bounds.low[row], bounds.high[row])
            impulses = where(lane_numbers() == row, after, impulses)
            speeds = multiply_add(load(block.columns[row]), after - before, speeds)
    return impulses


@kernel
def _sweep(
    blocks: Blocks, bodies: Table[SolverBody], share: float, is_first: bool, is_whole: bool
) -> tuple[float, float]:
    """Return the greatest error that it mended, as a speed, and the work that this took.

    The bodies have been moved by `share` of their trend, and here the impulses follow. Unless it `is_whole`,
    it skips the blocks that have never had to push. Normals come last, since an error in them shows most.
    """
    progress = _Convergence(0.0 * lane_numbers(), 0.0 * lane_numbers())
    for number in range(len(blocks.drives)):
        block, bounds = blocks.drives[number], blocks.bounds[number]
        a, b, impulses = bodies[block.a], bodies[block.b], _with_trend(block, share, is_first)
        speeds = multiply_add(load(bounds.softness), impulses, speeds_of(block, a, b) - load(block.target))
        solved = _solve_drive(block, bounds, impulses, speeds)
        if any_of(solved != impulses) or _has_impulse(block):
            progress = _settle(
                block, a, b, solved, solved - impulses, (impulses - solved) * block.bound, progress
            )
    if len(blocks.tree):
        error, work = _sweep_tree(blocks, bodies, share, is_first)
        progress = _Convergence(max(progress.error, error), progress.work + work / LANES)
    for table in (blocks.joints, blocks.frictions):
        for block in table:
            if not (block.pressure or (block.step and _has_impulse(block))) or block.in_tree:
                continue
            a, b = bodies[block.a], bodies[block.b]
            speeds = speeds_of(block, a, b) - load(block.target)
            if not block.step:
                fill_columns(block, a, b, False)
            impulses = _with_trend(block, share, is_first)
            solved = _solve_friction(block, impulses, speeds, block.friction * block.pressure)
            progress = _settle(block, a, b, solved, solved - impulses, speeds, progress)
    for number in range(len(blocks.normals)):
        block = blocks.normals[number]
        if not (block.step or is_whole):
            continue
        a, b = bodies[block.a], bodies[block.b]
        speeds = speeds_of(block, a, b) - load(block.target)
        if not (any_of(speeds < 0.0) or (block.step and _has_impulse(block))):
            continue
        if not block.step:
            fill_columns(block, a, b, True)
        impulses = _with_trend(block, share, is_first)
        solved = _solve_normal(block, impulses, speeds)
        if len(blocks.frictions):
            blocks.frictions[number].pressure = total(solved)
        progress = _settle(block, a, b, solved, solved - impulses, speeds, progress)
    return greatest(progress.error), abs(total(progress.work))


@outlined_kernel
def _sweep_tree(
    blocks: Blocks, bodies: Table[SolverBody], share: float, is_first: bool
) -> tuple[float, float]:
    progress = _Convergence(0.0 * lane_numbers(), 0.0 * lane_numbers())
    for joint in blocks.tree:
        for number in range(joint.rows // 3):
            block = blocks.joints[joint.first_block + number]
            store(
                joint.speeds[number], speeds_of(block, bodies[block.a], bodies[block.b]) - load(block.target)
            )
    solve_tree(blocks.tree, blocks.tree_bodies)
    for joint in blocks.tree:
        for number in range(joint.rows // 3):
            block, change = blocks.joints[joint.first_block + number], load(joint.change[number])
            a, b, solved = bodies[block.a], bodies[block.b], _with_trend(block, share, is_first) + change
            progress = _settle(block, a, b, solved, change, load(joint.speeds[number]), progress)
    return greatest(progress.error), total(progress.work)


@kernel
def _has_impulse(block: ConstraintBlock) -> bool:
    """Or will have, by its trend."""
    return any_of((load(block.impulse) != 0.0) | (load(block.trend) != 0.0) | (load(block.change) != 0.0))


@kernel
def _with_trend(block: ConstraintBlock, share: float, is_first: bool) -> float:
    trend = load(block.trend) * share
    store(block.trend, 0.0 if is_first else trend + load(block.change))
    return load(block.impulse) + trend


@kernel
def _settle(
    block: ConstraintBlock,
    a: SolverBody,
    b: SolverBody,
    solved: float,
    change: float,
    speeds: float,
    progress: _Convergence,
) -> _Convergence:
    store(block.impulse, solved)
    store(block.change, change)
    _apply(block, a, b, change)
    error = min(abs(speeds), abs(change) * block.bound)
    return _Convergence(max(progress.error, error), multiply_add(change, speeds, progress.work))


@outlined_kernel
def solve(
    blocks: Blocks, bodies: Table[SolverBody], proxies: Table[Proxy], root: int, effort: Effort
) -> None:
    """Sweep the blocks of the island at `root`. The last sweep is whole, so all impulses are in bounds."""
    last_work, share, number, is_whole = 0.0, 0.0, 0, True
    _follow_trend(bodies, proxies, root, 0.0)
    while True:
        error, work = _sweep(blocks, bodies, share, number == 0, is_whole)
        number += 1
        is_spent = number >= effort.budget and (number >= effort.most or not error > effort.coarse)
        is_done = is_spent or not error > effort.fine
        if is_done and is_whole:
            return
        share = work / last_work if work < last_work and not is_done else 0.0
        is_whole = (
            is_done or number % _WHOLE_EVERY == 1 or number == effort.budget - 1 or number == effort.most - 1
        )
        _follow_trend(bodies, proxies, root, share)
        last_work = work


@kernel
def _follow_trend(bodies: Table[SolverBody], proxies: Table[Proxy], row: int, share: float) -> None:
    while row != NO_ROW:
        body, row = bodies[row], proxies[row].next_body
        velocity, spin = load(body.velocity), load(body.spin)
        if share:
            velocity = multiply_add(load(body.velocity_trend), share, velocity)
            spin = multiply_add(load(body.spin_trend), share, spin)
            store(body.velocity, velocity)
            store(body.spin, spin)
        store(body.velocity_trend, velocity - load(body.last_velocity))
        store(body.spin_trend, spin - load(body.last_spin))
        store(body.last_velocity, velocity)
        store(body.last_spin, spin)


@outlined_kernel
def warm_start(blocks: Blocks, bodies: Table[SolverBody], proxies: Table[Proxy], root: int) -> None:
    """Apply the share of the blocks' impulses that leaves the least energy, so a stale guess adds none."""
    _follow_trend(bodies, proxies, root, 0.0)
    for number in range(len(blocks.normals)):
        normal, friction = blocks.normals[number], blocks.frictions[number]
        friction.pressure = total(load(normal.impulse))
        if friction.pressure:
            fill_columns(normal, bodies[normal.a], bodies[normal.b], True)
            fill_columns(friction, bodies[normal.a], bodies[normal.b], False)
        else:
            store(friction.impulse, 0.0)
    before = _work_of(blocks, bodies)
    for table in (blocks.frictions, blocks.normals, blocks.joints, blocks.drives):
        for block in table:
            if block.step:
                _apply(block, bodies[block.a], bodies[block.b], load(block.impulse))
    after, row = _work_of(blocks, bodies), root
    if max(before, after) <= 0.0:
        return
    share = clamp(before / min(before - after, -1e-300), 0.0, 1.0)
    for table in (blocks.frictions, blocks.normals, blocks.joints, blocks.drives):
        for block in table:
            store(block.impulse, load(block.impulse) * share)
    for block in blocks.frictions:
        block.pressure *= share
    while row != NO_ROW:
        body, row = bodies[row], proxies[row].next_body
        velocity, spin = load(body.last_velocity), load(body.last_spin)
        store(body.velocity, multiply_add(load(body.velocity) - velocity, share, velocity))
        store(body.spin, multiply_add(load(body.spin) - spin, share, spin))


@kernel
def _work_of(blocks: Blocks, bodies: Table[SolverBody]) -> float:
    """x . w"""
    work = 0.0 * lane_numbers()
    for table in (blocks.frictions, blocks.normals, blocks.joints, blocks.drives):
        for block in table:
            if block.step:
                speeds = speeds_of(block, bodies[block.a], bodies[block.b]) - load(block.target)
                work = multiply_add(load(block.impulse), speeds, work)
    return total(work)
