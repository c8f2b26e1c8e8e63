"""Finds the pairs that may touch in this tick, wakes what they disturb, and joins them into islands.

A blow changes velocities within the tick, so a body that may be struck is given a jolt: the extra way that it
may go. Jolts pass on to its neighbours. They only ever rise, so their end does not depend on the order
of the pairs, or on which others the tree happens to offer.
"""

import math

from fishtail.collision.box_overlap import box_meets_level
from fishtail.collision.level_contacts import MOST_PATCHES
from fishtail.collision.rays import OrientedBox
from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.simd import LANES, first_of, greatest, lane, lane_numbers, where
from fishtail.compute.spans import window
from fishtail.compute.vectors import Axes, Vec3, absolute, cross, dot, length, put, to_local, vec
from fishtail.engine.forces import fall
from fishtail.engine.joint_links import are_jointed, is_dynamic, link_joints, wake_jointed
from fishtail.engine.proxies import (
    add_awake,
    fit_leaf,
    is_asleep,
    is_kinematic,
    pair_code,
    reach_of,
    rows_in,
    sort,
    update_candidates,
)
from fishtail.engine.tables import (
    LEVEL_KEY,
    MARGIN,
    MOST_MANIFOLDS,
    NO_ROW,
    BroadPhase,
    Closeness,
    Islands,
    JointLink,
    JointState,
    Proxy,
)
from fishtail.vehicle.dynamic_ground import box_of, is_ground
from fishtail.vehicle.tables import PROP, BodyParams, BodyState, Model, State, is_own_trailer

_STIRRING = 0.06  # m/s^2: a vehicle or a platform with less speed than a tick of this wakes nothing
_JOLT_KEPT = 0.8  # as it passes from one body to another of the same mass
_LEAST_JOLT = 0.03  # m; the margin covers a smaller one
_LEVEL_MARGIN = 1.5  # tolerances; any more, and a car that dives under braking would count as near
_DEFLECTION = 0.5  # of its way, by which the level may turn a body aside


@outlined_kernel
def find_decks(model: Model, state: State, broad: BroadPhase) -> bool:
    """List the bodies that each vehicle's wheels may stand on. Return whether there was room."""
    awake, counts, count = broad.awake, broad.awake.counts[0], 0
    if (counts.moved or counts.has_sleepers) and not update_candidates(broad, model.bodies):
        return False
    for code in window(broad.candidates, 0, counts.candidates):
        rider, deck = rows_in(code)
        is_lower = state.bodies[rider].position[2] < state.bodies[deck].position[2]
        if model.bodies[rider].kind >= PROP or (
            model.bodies[rider].has_deck
            and (is_lower or not is_ground(model.bodies[deck]))
            and model.bodies[deck].kind < PROP
        ):
            rider, deck = deck, rider
        params, body = model.bodies[rider], state.bodies[rider]
        if params.kind < PROP and is_ground(model.bodies[deck]):
            box = box_of(state.bodies[deck], model.bodies[deck])
            x, y, z = absolute(to_local(box.axes, vec(body.position) - box.centre)) - box.half
            if length(Vec3(max(x, 0.0), max(y, 0.0), max(z, 0.0))) < reach_of(
                body, params, model.options[0].dt
            ):
                awake.deck_links[count] = pair_code(rider - is_own_trailer(params), deck)
                count += 1
    sort(window(awake.deck_links, 0, count))
    counts.has_decks = False
    for link in range(count):
        awake.decks[link] = rows_in(awake.deck_links[link])[1]
        counts.has_decks |= model.bodies[awake.decks[link]].has_deck
    counts.deck_links = count
    return True


@kernel
def find_pairs(
    model: Model,
    terrain: Terrain,
    state: State,
    broad: BroadPhase,
    islands: Islands,
    joints: Table[JointState],
) -> bool:
    """Return whether there was room. If not, it can be run again."""
    counts, proxies = broad.awake.counts[0], broad.proxies
    for deck in window(broad.awake.decks, 0, counts.deck_links):
        if not (
            proxies[deck].awake or is_asleep(state.bodies[deck], model.bodies[deck])
        ):  # A wheel has pushed it.
            add_awake(broad, deck)
            proxies[deck].woken = True
    measured, is_any_near, counts.pairs, counts.islands, counts.joints = 0, False, 0, 0, 0
    if len(joints):
        link_joints(model, state, proxies, joints, islands.links)
    is_first = len(joints) > 0
    while measured < counts.awake or counts.moved or is_first:
        for row in window(broad.awake.rows, measured, counts.awake - measured):
            is_any_near |= _measure(model, terrain, state, broad, row)
        measured, is_first = counts.awake, False
        if len(joints):
            wake_jointed(model, state, broad, joints, islands.links)
            if measured < counts.awake:
                continue
        if (counts.moved or counts.has_sleepers) and not update_candidates(broad, model.bodies):
            return False
        if counts.candidates:
            is_any_near |= _spread(model, state, broad, islands.closeness, joints, islands.links)
    if not (is_any_near or counts.deck_links or len(joints)):
        return True
    return _list_pairs(model, state, broad, islands, joints, MOST_PATCHES if terrain.extent[0].cells else 1)


@kernel
def _measure(model: Model, terrain: Terrain, state: State, broad: BroadPhase, row: int) -> bool:
    """Return whether the body may touch the level."""
    body, params, proxy, dt = state.bodies[row], model.bodies[row], broad.proxies[row], model.options[0].dt
    velocity, spin, is_dynamic = (
        vec(body.velocity),
        vec(body.angular_velocity),
        not is_kinematic(body, params),
    )
    proxy.reach, proxy.in_island, proxy.has_box = reach_of(body, params, dt), False, False
    proxy.near_level = is_dynamic and _may_touch_level(terrain, body, params, dt)
    proxy.jolt = proxy.jolt * proxy.woken
    if proxy.near_level and _DEFLECTION * length(velocity) * dt > _LEAST_JOLT:
        proxy.jolt = max(proxy.jolt, _DEFLECTION * length(velocity) * dt)
    proxy.disturbs = dot(velocity, velocity) + dot(spin, spin) * params.radius**2 > (_STIRRING * dt) ** 2
    proxy.disturbs |= is_dynamic and params.kind == PROP
    fit_leaf(broad, row, body, params, proxy.reach + proxy.jolt)
    return proxy.near_level


@kernel
def _may_touch_level(terrain: Terrain, body: BodyState, params: BodyParams, dt: float) -> bool:
    box, margin = box_of(body, params), _LEVEL_MARGIN * params.tolerance
    halfway = vec(body.velocity) * (dt / 2)
    turn = absolute(to_local(box.axes, vec(body.angular_velocity))) * dt
    x, y, z = absolute(vec(params.box_centre)) + box.half
    swing = Vec3(
        turn.y * z + turn.z * y + margin, turn.x * z + turn.z * x + margin, turn.x * y + turn.y * x + margin
    )
    half = box.half + absolute(to_local(box.axes, halfway)) + swing
    return box_meets_level(terrain, OrientedBox(box.centre + halfway, box.axes, half))


@outlined_kernel
def _spread(
    model: Model,
    state: State,
    broad: BroadPhase,
    closeness: Table[Closeness],
    joints: Table[JointState],
    links: Table[JointLink],
) -> bool:
    """Mark the near candidates, until no jolt rises. Return whether there are any."""
    proxies, count, dt = broad.proxies, broad.awake.counts[0].candidates, model.options[0].dt
    for close in window(closeness, 0, count):
        close.clearance, close.is_near = math.inf, False
    is_any_near, has_risen, is_forward = False, True, False
    while has_risen:
        has_risen, is_forward = False, not is_forward
        for turn in range(count):
            slot = turn if is_forward else count - 1 - turn
            (a, b), close = rows_in(broad.candidates[slot]), closeness[slot]
            first, second = proxies[a], proxies[b]
            if not close.is_near:
                if not (_is_felt(first, second) or _is_felt(second, first)):
                    continue
                if close.clearance == math.inf and not (
                    len(joints) and are_jointed(proxies, joints, links, a, b)
                ):
                    _try_pair(model, state, proxies, a, b, close, dt)
                if close.clearance >= max(first.jolt, second.jolt):
                    continue
                close.is_near = is_any_near = True
            elif not (first.jolt or second.jolt):  # It has nothing new to pass on.
                continue
            has_risen |= _disturb(model, state, broad, a, b, close.clearance)
            has_risen |= _disturb(model, state, broad, b, a, close.clearance)
    return is_any_near


@kernel
def _is_felt(source: Proxy, other: Proxy) -> bool:
    return source.awake & (other.awake | source.disturbs | (source.jolt > 0.0))


@kernel
def _try_pair(
    model: Model, state: State, proxies: Table[Proxy], a: int, b: int, close: Closeness, dt: float
) -> None:
    """By the six face axes of the two boxes, each with the way that the bodies close along it."""
    offset = vec(state.bodies[b].position) - vec(state.bodies[a].position)
    reach = proxies[a].reach + proxies[a].jolt + proxies[b].reach + proxies[b].jolt
    if dot(offset, offset) >= reach**2:
        return
    body_a, body_b, params_a, params_b = state.bodies[a], state.bodies[b], model.bodies[a], model.bodies[b]
    if is_kinematic(body_a, params_a) and is_kinematic(body_b, params_b):
        return
    spin_a, spin_b = vec(body_a.angular_velocity), vec(body_b.angular_velocity)
    # As seen from the larger, at the middle of the smaller.
    velocity = vec(body_b.velocity) - vec(body_a.velocity)
    velocity -= cross(spin_b if params_a.radius <= params_b.radius else spin_a, offset)
    swing = length(spin_b - spin_a) * dt * min(params_a.radius, params_b.radius)
    first, second = proxies[a], proxies[b]
    _find_box(first, body_a, params_a)
    _find_box(second, body_b, params_b)
    between, half_a, half_b = (
        vec(second.centre) - vec(first.centre),
        vec(params_a.box_half),
        vec(params_b.box_half),
    )
    gaps_a, normals_a = _gaps(vec(first.axes), half_a, vec(second.axes), half_b, between, velocity * dt)
    gaps_b, normals_b = _gaps(vec(second.axes), half_b, vec(first.axes), half_a, between, velocity * dt)
    gaps, normals = max(gaps_a, gaps_b), where(gaps_b > gaps_a, normals_b, normals_a)
    put(close.axis, lane(normals, first_of(gaps == greatest(gaps)) % LANES))
    close.clearance = greatest(gaps) - swing - MARGIN * min(params_a.tolerance, params_b.tolerance)


@kernel
def _find_box(proxy: Proxy, body: BodyState, params: BodyParams) -> None:
    if not proxy.has_box:
        box, proxy.has_box = box_of(body, params), True
        put(proxy.centre, box.centre)
        put(proxy.axes, _in_lanes(box.axes.forward, box.axes.left, box.axes.up))


@kernel
def _in_lanes(first: Vec3, second: Vec3, third: Vec3) -> Vec3:
    return where(lane_numbers() < 1, first, where(lane_numbers() < 2, second, third))


@kernel
def _gaps(
    axes: Vec3, half: Vec3, others: Vec3, other_half: Vec3, between: Vec3, travel: Vec3
) -> tuple[float, Vec3]:
    """The least gap in the tick along each of one box's axes, and that axis pointed along `between`."""
    apart, other_axes = dot(axes, between), Axes(lane(others, 0), lane(others, 1), lane(others, 2))
    side = math.copysign(1.0, apart)
    own = where(lane_numbers() < 1, half.x, where(lane_numbers() < 2, half.y, half.z))
    reach = own + dot(absolute(to_local(other_axes, axes)), other_half)
    return abs(apart) + min(side * dot(axes, travel), 0.0) - reach, axes * side


@kernel
def _disturb(model: Model, state: State, broad: BroadPhase, source: int, row: int, clearance: float) -> bool:
    """What a near body does to the one at `row`. Return whether its jolt rose."""
    body, params, proxy, other = (
        state.bodies[row],
        model.bodies[row],
        broad.proxies[row],
        broad.proxies[source],
    )
    if is_kinematic(body, params):
        return False
    is_loose = not is_kinematic(state.bodies[source], model.bodies[source])
    if not proxy.awake:
        add_awake(broad, row)
        proxy.woken, proxy.disturbs, body.still_time = True, True, 0.0
    elif params.kind == PROP and other.disturbs and not (is_loose and model.bodies[source].kind == PROP):
        body.still_time = 0.0
    overrun = -clearance - MARGIN * params.tolerance
    jolt = max(overrun, other.jolt - max(clearance, 0.0)) * _JOLT_KEPT
    if jolt <= max(proxy.jolt, _LEAST_JOLT):
        return False
    jolt *= min(2.0 / (1.0 + params.mass * model.bodies[source].inverse_mass * is_loose), 1.0)
    if jolt <= max(proxy.jolt, _LEAST_JOLT):
        return False
    proxy.jolt = jolt
    fit_leaf(broad, row, body, params, proxy.reach + jolt)
    return True


@outlined_kernel
def _list_pairs(
    model: Model,
    state: State,
    broad: BroadPhase,
    islands: Islands,
    joints: Table[JointState],
    level_manifolds: int,
) -> bool:
    counts, proxies = broad.awake.counts[0], broad.proxies
    rows, level, slot, count, manifolds = (
        window(broad.awake.rows, 0, counts.awake),
        len(state.bodies),
        0,
        0,
        0,
    )
    sort(rows)
    for row in rows:
        other = level if proxies[row].near_level or proxies[row].jolt else NO_ROW
        while other == level or (slot < counts.candidates and rows_in(broad.candidates[slot])[0] <= row):
            if other != level:
                other, slot = rows_in(broad.candidates[slot])[1], slot + 1
            if other == level or islands.closeness[slot - 1].is_near:
                room = level_manifolds if other == level else model.bodies[other].parts
                room = min(room * model.bodies[row].parts, MOST_MANIFOLDS)
                if manifolds + room > len(islands.manifolds):
                    return False
                pair = islands.pairs[count]
                pair.a, pair.b, pair.first, pair.key_a, pair.key_b = (
                    row,
                    other,
                    manifolds,
                    model.bodies[row].key,
                    LEVEL_KEY,
                )
                if other != level:
                    pair.key_b = model.bodies[other].key
                    put(pair.axis, vec(islands.closeness[slot - 1].axis))
                count, manifolds, pair.room = count + 1, manifolds + room, room
            other = NO_ROW
    counts.pairs = count
    for row in rows:
        if proxies[row].woken and not state.bodies[row].submerged:
            fall(state.bodies[row], model.bodies[row], model.options[0])
    _join_islands(model, state, broad, islands, window(islands.links, 0, len(joints)))
    return True


@kernel
def root_of(proxies: Table[Proxy], row: int) -> int:
    while proxies[row].parent != row:
        proxies[row].parent = proxies[proxies[row].parent].parent
        row = proxies[row].parent
    return row


@kernel
def _unite(proxies: Table[Proxy], a: int, b: int) -> None:
    a, b = root_of(proxies, a), root_of(proxies, b)
    proxies[max(a, b)].parent = min(a, b)


@kernel
def _is_moved(model: Model, state: State, proxies: Table[Proxy], row: int) -> bool:
    return is_dynamic(model, state, row) and proxies[row].awake


@kernel
def _join_islands(
    model: Model, state: State, broad: BroadPhase, islands: Islands, links: Table[JointLink]
) -> None:
    """A kinematic body joins none, since nothing passes through it. Bodies and pairs are linked in order."""
    counts, proxies, level = broad.awake.counts[0], broad.proxies, len(state.bodies)
    rows, pairs = window(broad.awake.rows, 0, counts.awake), window(islands.pairs, 0, counts.pairs)
    for row in rows:
        proxy = proxies[row]
        proxy.parent, proxy.first_pair, proxy.next_body = (
            row - is_own_trailer(model.bodies[row]),
            NO_ROW,
            NO_ROW,
        )
        proxy.pair_count, proxy.first_joint = 0, NO_ROW
        proxy.in_island = not is_kinematic(state.bodies[row], model.bodies[row])
    for pair in pairs:
        if pair.b != level and proxies[pair.a].in_island and proxies[pair.b].in_island:
            _unite(proxies, pair.a, pair.b)
    for link in links:
        if (
            link.lower != NO_ROW
            and _is_moved(model, state, proxies, link.body)
            and _is_moved(model, state, proxies, link.base)
        ):
            _unite(proxies, link.body, link.base)
    for number in range(len(links) - 1, -1, -1):
        link = links[number]
        row = link.body if is_dynamic(model, state, link.body) else link.base
        if link.lower != NO_ROW and proxies[row].awake:
            root = proxies[root_of(proxies, row)]
            link.next, root.first_joint, counts.joints = root.first_joint, number, counts.joints + 1
    for number in range(len(pairs) - 1, -1, -1):
        pair = pairs[number]
        root = proxies[root_of(proxies, pair.a if proxies[pair.a].in_island else pair.b)]
        pair.next, root.first_pair = root.first_pair, number
        root.pair_count += 1
    for number in range(len(rows) - 1, -1, -1):
        row = rows[number]
        proxy, proxies[row].parent = proxies[row], root_of(proxies, row)
        root = proxies[proxy.parent]
        proxy.in_island &= root.first_pair != NO_ROW or root.first_joint != NO_ROW
        if proxy.in_island and proxy.parent == row:
            islands.roots[counts.islands] = row
            counts.islands += 1
        elif proxy.in_island:
            proxy.next_body, root.next_body = root.next_body, row
