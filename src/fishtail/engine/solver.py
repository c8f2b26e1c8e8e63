"""The velocity solver: block Gauss-Seidel, sped up by conjugate gradients.

A block is up to four rows J between two bodies. It seeks impulses x such that the speeds
w = J v - target, where v = v0 + M^-1 J^T x, meet its kind's condition:

    normal      x >= 0,  w >= 0,  x w = 0
    friction    |x| <= mu N,  and w = 0 or x opposes w,  where N is the sum of the block before
    joint       w = 0

Each is solved exactly, with all of its rows at once, so a square blow turns nothing. Its columns begin as
K = J M^-1 J^T. Pivoting on a row swaps that row's impulse and speed between the knowns and the unknowns, so
the columns always map what is known to what is not. A normal block pivots until no row breaks its condition
(Murty's method), and next time starts from there.

Sweeps alone pass a heavy body's push through a light one very slowly. So each is followed by a step along
the trend of those before, as in Silcowitz-Hansen, Niebe and Erleben's nonsmooth conjugate gradient method.
"""

import math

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
    where,
)
from fishtail.compute.vectors import ZERO, Vec3, add_scaled, clamp, dot, put, to_world, vec
from fishtail.engine.solver_bodies import inverse_inertia_of
from fishtail.engine.tables import NO_ROW, Block, Proxy, SolverBody

NORMAL, FRICTION, JOINT = range(3)

# Four points on a plane are one too many, so K is singular. This share is added to its diagonal. It only
# damps each change of impulse, and leaves the contact rigid.
_DAMPING = 1e-4
_MOST_PIVOTS = 12


@kernel
def speeds_of(block: Block, a: SolverBody, b: SolverBody) -> float:
    """J v"""
    turning = dot(vec(block.angular_b), vec(b.spin)) - dot(vec(block.angular_a), vec(a.spin))
    return dot(vec(block.linear), vec(b.velocity) - vec(a.velocity)) + turning


@kernel
def apply_impulses(block: Block, a: SolverBody, b: SolverBody, impulses: float) -> None:
    push = total(vec(block.linear) * impulses)
    put(a.velocity, add_scaled(vec(a.velocity), push, -a.inverse_mass))
    put(b.velocity, add_scaled(vec(b.velocity), push, b.inverse_mass))
    put(a.spin, vec(a.spin) - to_world(inverse_inertia_of(a), total(vec(block.angular_a) * impulses)))
    put(b.spin, vec(b.spin) + to_world(inverse_inertia_of(b), total(vec(block.angular_b) * impulses)))


@kernel
def set_rows(block: Block, kind: int, a: int, b: int, linear: Vec3, angular_a: Vec3, angular_b: Vec3) -> None:
    """Its columns are left until it first has to push."""
    block.kind, block.a, block.b, block.step = kind, a, b, 0.0
    put(block.linear, linear)
    put(block.angular_a, angular_a)
    put(block.angular_b, angular_b)
    store(block.target, 0.0)
    store(block.impulse, 0.0)


@outlined_kernel
def _fill_columns(block: Block, a: SolverBody, b: SolverBody) -> None:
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
    # No eigenvalue is over the trace, and a step of under twice its inverse converges.
    block.step = 1.0 / max(greatest(diagonal), 0.55 * total(diagonal))
    for row in range(0 if block.kind == NORMAL else 3):
        _pivot(block, row)


@kernel
def _pivot(block: Block, row: int) -> None:
    is_row, own = lane_numbers() == row, load(block.columns[row])
    scaled = where(is_row, 1.0, own) * (1.0 / block.columns[row, row])
    for other in range(LANES):
        column = load(block.columns[other])
        store(block.columns[other], where(is_row, 0.0, column) - scaled * block.columns[other, row])
    store(block.columns[row], scaled)
    store(block.active, where(is_row, 1.0 - load(block.active), load(block.active)))


@kernel
def _mapped(block: Block, knowns: float) -> float:
    first = load(block.columns[0]) * lane(knowns, 0) + load(block.columns[1]) * lane(knowns, 1)
    return first + (load(block.columns[2]) * lane(knowns, 2) + load(block.columns[3]) * lane(knowns, 3))


@kernel
def _solve_normal(block: Block, impulses: float, speeds: float) -> float:
    for _ in range(_MOST_PIVOTS):
        is_active = load(block.active) > 0.0
        unknowns = where(is_active, impulses, speeds) + _mapped(block, -where(is_active, speeds, impulses))
        is_broken = unknowns < where(is_active, 0.0, -1e-9)
        if not any_of(is_broken):
            break
        _pivot(block, first_of(is_broken))
    return where(is_active, max(unknowns, 0.0), 0.0)


@kernel
def _solve_friction(block: Block, impulses: float, speeds: float, limit: float) -> float:
    stuck = impulses - _mapped(block, speeds)
    if total(stuck * stuck) <= limit * limit:
        return stuck
    # A step along the slip itself, or the friction that it settles on would not oppose the slip.
    sliding = impulses - speeds * block.step
    return sliding * min(limit / math.sqrt(total(sliding * sliding) + 1e-300), 1.0)


@kernel
def _sweep(blocks: Table[Block], bodies: Table[SolverBody]) -> tuple[float, float]:
    """Return the greatest error that it mended, as a speed, and the work that this took."""
    pressure, work, error = 0.0, 0.0 * lane_numbers(), 0.0 * lane_numbers()
    for block in blocks:
        a, b, impulses = bodies[block.a], bodies[block.b], load(block.impulse)
        limit, is_idle = block.limit * pressure, not any_of(impulses != 0.0)
        if block.kind == FRICTION and is_idle and not limit:
            continue
        speeds, pressure = speeds_of(block, a, b) - load(block.target), 0.0
        if is_idle and not any_of((speeds if block.kind == NORMAL else -abs(speeds)) < 0.0):
            continue
        if not block.step:
            _fill_columns(block, a, b)
        if block.kind == NORMAL:
            solved = _solve_normal(block, impulses, speeds)
            pressure = total(solved)
        else:
            solved = _solve_friction(block, impulses, speeds, limit if block.kind == FRICTION else math.inf)
        change = solved - impulses
        store(block.impulse, solved)
        apply_impulses(block, a, b, change)
        error = max(error, min(abs(speeds), abs(change) * (1.0 / block.step)))
        work += change * speeds
    return greatest(error), abs(total(work))


@outlined_kernel
def solve(
    blocks: Table[Block],
    bodies: Table[SolverBody],
    proxies: Table[Proxy],
    root: int,
    sweeps: int,
    tolerance: float,
) -> None:
    """Sweep an island's blocks until no speed is wrong by `tolerance`, or `sweeps` times."""
    last_work = 0.0
    for number in range(sweeps):
        error, work = _sweep(blocks, bodies)
        if error < tolerance or number == sweeps - 1:
            return
        # The last two sweeps are plain, so that no overshoot is left.
        is_worth = 1 < number < sweeps - 2 and work < last_work
        _follow_trend(blocks, bodies, proxies, root, work / last_work if is_worth else 0.0, number > 0)
        last_work = work


@kernel
def _follow_trend(
    blocks: Table[Block],
    bodies: Table[SolverBody],
    proxies: Table[Proxy],
    row: int,
    share: float,
    has_last: bool,
) -> None:
    for block in blocks:
        impulses = load(block.impulse) + (load(block.trend) * share if share else 0.0)
        store(block.impulse, impulses)
        store(block.trend, impulses - load(block.last_impulse) if has_last else 0.0)
        store(block.last_impulse, impulses)
    while row != NO_ROW:
        body, row = bodies[row], proxies[row].next_body
        if share:
            put(body.velocity, add_scaled(vec(body.velocity), vec(body.velocity_trend), share))
            put(body.spin, add_scaled(vec(body.spin), vec(body.spin_trend), share))
        put(body.velocity_trend, vec(body.velocity) - vec(body.last_velocity) if has_last else ZERO)
        put(body.spin_trend, vec(body.spin) - vec(body.last_spin) if has_last else ZERO)
        put(body.last_velocity, vec(body.velocity))
        put(body.last_spin, vec(body.spin))


@kernel
def warm_start(blocks: Table[Block], bodies: Table[SolverBody], proxies: Table[Proxy], root: int) -> None:
    """Apply the share of the blocks' impulses that leaves the least energy, so a stale guess adds none."""
    row, before, after = root, 0.0 * lane_numbers(), 0.0 * lane_numbers()
    for block in blocks:
        before += load(block.impulse) * (
            speeds_of(block, bodies[block.a], bodies[block.b]) - load(block.target)
        )
    while row != NO_ROW:
        body, row = bodies[row], proxies[row].next_body
        put(body.last_velocity, vec(body.velocity))
        put(body.last_spin, vec(body.spin))
    for block in blocks:
        if any_of(load(block.impulse) != 0.0):
            apply_impulses(block, bodies[block.a], bodies[block.b], load(block.impulse))
    for block in blocks:
        after += load(block.impulse) * (
            speeds_of(block, bodies[block.a], bodies[block.b]) - load(block.target)
        )
    if total(after) <= 0.0 and total(before) <= 0.0:
        return
    share, row = clamp(total(before) / min(total(before - after), -1e-300), 0.0, 1.0), root
    for block in blocks:
        store(block.impulse, load(block.impulse) * share)
    while row != NO_ROW:
        body, row = bodies[row], proxies[row].next_body
        put(
            body.velocity,
            add_scaled(vec(body.last_velocity), vec(body.velocity) - vec(body.last_velocity), share),
        )
        put(body.spin, add_scaled(vec(body.last_spin), vec(body.spin) - vec(body.last_spin), share))
