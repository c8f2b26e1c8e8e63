"""Keeps the tree, the list of awake bodies and the candidate pairs up to date.

A body's leaf is larger than it needs, so that it seldom moves. The tree only offers too many pairs, so no
result depends on its history, and it is no part of a snapshot. A sleeping body is never looked at.
"""

from fishtail.collision.tree import EVERY_GROUP, bounds_round, find_rows, holds, leaf_bounds, place_leaf
from fishtail.compute.kernels import bound_on_first_call, entry_kernel, kernel, outlined_kernel
from fishtail.compute.records import Ints, Table
from fishtail.compute.spans import window
from fishtail.compute.vectors import Vec3, absolute, add_scaled, dot, length, vec
from fishtail.engine.tables import MARGIN, SLEEP_TIME, BroadPhase, Counts
from fishtail.vehicle.tables import PLATFORM, PROP, BodyParams, BodyState

_FORESIGHT = 0.8  # s of its path that a leaf covers
_LONGEST_PATH = 6.0  # times its reach
_SLACK = 0.08  # of its reach and that path, to each side
_ROW_BITS = 32
_WAKING_RANGE = 0.1  # m round a body that is moved from outside


@kernel
def pair_code(a: int, b: int) -> int:
    return a << _ROW_BITS | b


@kernel
def rows_in(code: int) -> tuple[int, int]:
    return code >> _ROW_BITS, code & (2**_ROW_BITS - 1)


@kernel
def is_kinematic(body: BodyState, params: BodyParams) -> bool:
    """Whether it moves at its own velocity, whatever it meets."""
    return params.kind == PLATFORM or body.proxy


@kernel
def is_asleep(body: BodyState, params: BodyParams) -> bool:
    return params.kind == PROP and body.still_time >= SLEEP_TIME and not body.proxy


@kernel
def group_of(params: BodyParams) -> int:
    return EVERY_GROUP if params.kind == PLATFORM else params.group


@kernel
def reach_of(body: BodyState, params: BodyParams, dt: float) -> float:
    """Two ticks' way, since wheels look a tick ahead."""
    return params.reach + MARGIN * params.tolerance + 2.0 * dt * length(vec(body.velocity))


@kernel
def fit_leaf(broad: BroadPhase, row: int, body: BodyState, params: BodyParams, reach: float) -> None:
    bounds = bounds_round(vec(body.position), Vec3(reach, reach, reach), group_of(params))
    if not holds(broad.tree.nodes[2 * row], bounds):
        _move_leaf(broad, row, body, params, reach, False)


@kernel
def trim_leaf(broad: BroadPhase, row: int, body: BodyState, params: BodyParams, reach: float) -> None:
    """As `fit_leaf`, but it also shrinks a slowed body's leaf, which would offer needless pairs."""
    speed = broad.proxies[row].leaf_speed
    if (
        speed * _FORESIGHT > 0.3 * params.reach
        and dot(vec(body.velocity), vec(body.velocity)) < (speed / 4) ** 2
    ):
        _move_leaf(broad, row, body, params, reach, False)
    else:
        fit_leaf(broad, row, body, params, reach)


@outlined_kernel
def _move_leaf(
    broad: BroadPhase, row: int, body: BodyState, params: BodyParams, reach: float, is_new: bool
) -> None:
    velocity = vec(body.velocity)
    time = min(_FORESIGHT, _LONGEST_PATH * params.reach / (length(velocity) + 1e-9))
    side = reach + _SLACK * (params.reach + length(velocity) * time)
    half = add_scaled(Vec3(side, side, side), absolute(velocity), time / 2)
    bounds = bounds_round(add_scaled(vec(body.position), velocity, time / 2), half, group_of(params))
    broad.proxies[row].leaf_speed = length(velocity)
    place_leaf(broad.tree, row, bounds, bool(is_new))
    _mark_moved(broad, row)


@kernel
def _mark_moved(broad: BroadPhase, row: int) -> None:
    counts, proxy = broad.awake.counts[0], broad.proxies[row]
    if not proxy.moved:
        broad.moved[counts.moved], proxy.moved = row, True
        counts.moved += 1


@outlined_kernel
def add_awake(broad: BroadPhase, row: int) -> None:
    """The list must then be sorted."""
    counts = broad.awake.counts[0]
    broad.awake.rows[counts.awake], broad.proxies[row].awake = row, True
    counts.awake += 1
    _mark_moved(broad, row)


@outlined_kernel
def sort(numbers: Ints) -> None:
    """Shell's sort: in place, and quick on the short or nearly sorted lists that come here."""
    is_sorted = True
    for at in range(1, len(numbers)):
        is_sorted &= numbers[at - 1] <= numbers[at]
    gap = 1 if is_sorted else len(numbers)
    while gap > 1:
        gap = gap * 5 // 11 if gap > 4 else 1
        for end in range(gap, len(numbers)):
            number, at = numbers[end], end
            while at >= gap and numbers[at - gap] > number:
                numbers[at] = numbers[at - gap]
                at -= gap
            numbers[at] = number


@outlined_kernel
def catch_up(broad: BroadPhase, bodies: Table[BodyState], body_params: Table[BodyParams], dt: float) -> None:
    """Take in the rows that have been added or changed from outside."""
    counts, rows, is_sorted = broad.awake.counts[0], broad.awake.rows, True
    for row in range(counts.dirty_first, min(counts.dirty_end, len(bodies))):
        body, params, proxy = bodies[row], body_params[row], broad.proxies[row]
        proxy.reach, proxy.jolt, proxy.has_box = reach_of(body, params, dt), 0.0, False
        if row < counts.leaves:
            fit_leaf(broad, row, body, params, proxy.reach)
        else:
            _move_leaf(broad, row, body, params, proxy.reach, True)
            counts.leaves += 1
        if not (proxy.awake or is_asleep(body, params)):
            is_sorted &= counts.awake == 0 or rows[counts.awake - 1] < row
            add_awake(broad, row)
    counts.dirty_first = counts.dirty_end = 0
    if not is_sorted:
        sort(window(rows, 0, counts.awake))


@bound_on_first_call
@entry_kernel
def update_tree(
    broad: BroadPhase, bodies: Table[BodyState], body_params: Table[BodyParams], dt: float, disturbed: Ints
) -> None:
    """For queries between ticks. It also wakes the props that may lean on the `disturbed` rows."""
    catch_up(broad, bodies, body_params, dt)
    for row in disturbed:
        wake_round(broad, bodies, body_params, row)


@kernel
def mark_dirty(counts: Counts, first: int, end: int) -> None:
    counts.dirty_first = min(counts.dirty_first, first) if counts.dirty_end else first
    counts.dirty_end = max(counts.dirty_end, end)


@kernel
def wake_round(broad: BroadPhase, bodies: Table[BodyState], body_params: Table[BodyParams], row: int) -> None:
    """Wake the props that may lean on a body. The tree must be up to date."""
    reach, place = body_params[row].radius + _WAKING_RANGE, vec(bodies[row].position)
    bounds = bounds_round(place, Vec3(reach, reach, reach), group_of(body_params[row]))
    for other in window(broad.tree.found, 0, find_rows(broad.tree, bounds)):
        params = body_params[other]
        if params.kind == PROP and length(vec(bodies[other].position) - place) < reach + params.radius:
            bodies[other].still_time = 0.0
            if not broad.proxies[other].awake:
                mark_dirty(broad.awake.counts[0], other, other + 1)


@outlined_kernel
def update_candidates(broad: BroadPhase, body_params: Table[BodyParams]) -> bool:
    """List every pair whose leaves meet, if either is awake. Return whether there was room."""
    counts, proxies, tree = broad.awake.counts[0], broad.proxies, broad.tree
    old, new, kept, added = broad.candidates, broad.new_candidates, 0, 0
    for code in window(old, 0, counts.candidates):
        a, b = rows_in(code)
        old[kept] = code
        kept += (proxies[a].awake | proxies[b].awake) & (not proxies[a].moved) & (not proxies[b].moved)
    counts.candidates, counts.has_sleepers = kept, False
    for row in window(broad.moved, 0, counts.moved):
        for other in window(tree.found, 0, find_rows(tree, leaf_bounds(tree, row))):
            is_mine = (other > row or not proxies[other].moved) and (
                proxies[row].awake or proxies[other].awake
            )
            if is_mine and body_params[row].owner != body_params[other].owner:
                if kept + added == len(old):
                    return False
                new[added] = pair_code(min(row, other), max(row, other))
                added += 1
    for row in window(broad.moved, 0, counts.moved):
        proxies[row].moved = False
    sort(window(new, 0, added))
    counts.moved, counts.candidates = 0, kept + added
    while added:
        if kept and old[kept - 1] > new[added - 1]:
            old[kept + added - 1], kept = old[kept - 1], kept - 1
        else:
            old[kept + added - 1], added = new[added - 1], added - 1
    return True
