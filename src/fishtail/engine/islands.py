"""Takes each island through the tick, in as many substeps as its own blows need.

A contact is rigid and speculative: a point that is s apart may close at s / h in a substep of h. A substep
ends soon after the first blow lands, so that whatever the blow sets moving is seen to move. Each has up to
three solves. The first gives the velocities at which the bodies move. The second ends the blows that landed
part of the way through, with their bounce. The third parts overlaps, by velocities that are then forgotten,
so that it launches nothing.

No island reads another's bodies, or shares its substeps, so none can change another's result.
"""

import math

from fishtail.collision.cached_rays import NO_FACE
from fishtail.collision.level_contacts import MOST_PATCHES
from fishtail.collision.rays import first_face
from fishtail.collision.terrain import NO_SOLID, Terrain
from fishtail.compute.kernels import entry_kernel, kernel, outlined_kernel
from fishtail.compute.simd import any_of, greatest, least, load, store, where
from fishtail.compute.spans import window
from fishtail.compute.vectors import ZERO, Vec3, add_scaled, dot, length, put, unit, vec
from fishtail.engine.constraints import FAR, add_contact, add_hitch, store_impulses
from fishtail.engine.narrow_phase import collide, keep_manifolds, recall_manifolds
from fishtail.engine.proxies import is_kinematic
from fishtail.engine.solver import solve, speeds_of, warm_start
from fishtail.engine.solver_bodies import load_body, load_kinematic, load_level, load_pose
from fishtail.engine.tables import LEVEL_KEY, NO_ROW, Scene
from fishtail.vehicle.hitch import close_hitch
from fishtail.vehicle.integration import integrate_position
from fishtail.vehicle.tables import TRAILER, BodyState, Model, State

CONTACT_MEMORY = 0.2  # s for which a body that has been pushed counts as touching something

_OVERRUN = 0.04  # m that a blow may run on into a substep
_MOST_SWING = 0.15  # m that a body's turning may move its surface in one
_MOST_TURN = 0.4  # rad
_SHORTEST_SUBSTEP = 1 / 2000  # s
_SLOP = 0.1  # tolerances of overlap that are left alone
_PARTING_SHARE, _PARTING_SPEED = 0.8, 3.0  # of an overlap in a substep, at no more m/s than this
_BLOW = 0.7  # m/s, beside a tick of gravity; a slower touch does not bounce
_PRECISION, _BLOW_PRECISION = (
    2e-4,
    1e-3,
)  # m/s, and the share of the hardest blow, by which a speed may be wrong
_SWEEP_BUDGET = 400  # manifolds in one solve, over all its sweeps
_FEWEST_SWEEPS, _MOST_SWEEPS = 5, 100


@entry_kernel
def step_contacts(model: Model, terrain: Terrain, state: State, scene: Scene, is_solving: bool) -> None:
    """The narrow phase or the solve. They are one kernel, since substeps run the narrow phase again."""
    broad, islands = scene.broad_phase, scene.islands
    counts, dt = broad.awake.counts[0], model.options[0].dt
    pairs = window(islands.pairs, 0, counts.pairs)
    if not is_solving:
        recall_manifolds(
            scene.contacts, pairs, islands.manifolds, MOST_PATCHES if terrain.extent[0].cells else 1
        )
        load_level(islands.bodies[len(state.bodies)])
        for row in window(broad.awake.rows, 0, counts.awake):
            if broad.proxies[row].in_island or is_kinematic(state.bodies[row], model.bodies[row]):
                load_body(islands.bodies[row], state.bodies[row], model.bodies[row], scene.shapes)
    for root in window(islands.roots, 0, counts.islands):
        time = 0.0
        while time < dt:
            horizon = _horizon(scene, root, dt - time)
            _look_ahead(model, terrain, state, scene, root, time, horizon if time or not is_solving else 0.0)
            if not is_solving:
                break
            substep = _substep(model, terrain, state, scene, root, time, horizon)
            time = dt if substep == dt - time else time + substep
    if is_solving:
        keep_manifolds(model, islands, pairs, scene.contacts)


@kernel
def _evened(longest: float, left: float) -> float:
    """A substep of about `longest`, which leaves no sliver of what is `left`."""
    longest = max(longest, _SHORTEST_SUBSTEP)
    return left if longest > 0.8 * left else longest


@kernel
def _horizon(scene: Scene, row: int, left: float) -> float:
    """For how long the island's bodies can be taken to move straight."""
    fastest = 0.0
    while row != NO_ROW:
        body, row = scene.islands.bodies[row], scene.broad_phase.proxies[row].next_body
        rate = max(body.swing / _MOST_SWING, 1.0 / _MOST_TURN) if body.swing else 0.0
        fastest = max(fastest, dot(vec(body.spin), vec(body.spin)) * rate**2)
    return _evened(1.0 / math.sqrt(fastest), left)


@kernel
def _look_ahead(
    model: Model, terrain: Terrain, state: State, scene: Scene, root: int, time: float, horizon: float
) -> None:
    """Bring the kinematic bodies to `time`, and with any `horizon`, the manifolds too."""
    islands, number = scene.islands, scene.broad_phase.proxies[root].first_pair
    while number != NO_ROW:
        pair = islands.pairs[number]
        row = pair.b if islands.bodies[pair.a].inverse_mass else pair.a
        if pair.key_b != LEVEL_KEY and not islands.bodies[row].inverse_mass:
            load_kinematic(islands.bodies[row], state.bodies[row], time)
        if horizon:
            collide(model, terrain, scene.shapes, islands, pair, horizon)
        number = pair.next


@kernel
def _substep(
    model: Model, terrain: Terrain, state: State, scene: Scene, root: int, time: float, horizon: float
) -> float:
    """Return how long it was."""
    islands, proxies, options = scene.islands, scene.broad_phase.proxies, model.options[0]
    count, block_count, ratio = _gather(model, scene, root, time == 0.0)
    constraints, blocks = window(islands.constraints, 0, count), window(islands.blocks, 0, block_count)
    longest, hardest = horizon, 0.0
    for constraint in constraints:
        closing, gap = max(-load(constraint.speed), 1e-9), max(load(constraint.separation), 0.0)
        longest = min(longest, least((gap + _OVERRUN) / closing))
        hardest = max(hardest, greatest(where(gap < closing * horizon, closing, 0.0)))
    substep = _evened(longest, horizon)
    for number in range(count):
        store(blocks[2 * number].target, max(load(constraints[number].separation), 0.0) * (-1.0 / substep))
    sweeps = int(min(_SWEEP_BUDGET * math.sqrt(ratio) / max(count, 1) + _FEWEST_SWEEPS, _MOST_SWEEPS))
    precision = _PRECISION + _BLOW_PRECISION * hardest

    if time == 0.0:
        warm_start(blocks, islands.bodies, proxies, root)
    solve(blocks, islands.bodies, proxies, root, sweeps, precision)
    row = root
    while row != NO_ROW:
        body, row = islands.bodies[row], proxies[row].next_body
        put(body.path_velocity, vec(body.velocity))
        put(body.path_spin, vec(body.spin))
    has_blows, has_overlaps = _aim_at_blows(scene, count, substep, _BLOW + options.gravity * options.dt)
    if has_blows:
        solve(blocks, islands.bodies, proxies, root, sweeps, precision)
    for number in range(count):
        if store_impulses(islands, number):
            for row in (blocks[2 * number].a, blocks[2 * number].b):
                if islands.bodies[row].inverse_mass:
                    state.bodies[row].contact_time = CONTACT_MEMORY
    row = root
    while row != NO_ROW:
        put(state.bodies[row].velocity, vec(islands.bodies[row].velocity))
        put(state.bodies[row].angular_velocity, vec(islands.bodies[row].spin))
        row = proxies[row].next_body
    if has_overlaps:
        _aim_at_overlaps(scene, count, block_count, substep)
        solve(blocks, islands.bodies, proxies, root, max(sweeps // 3, 3), 0.01)
    _move(model, terrain, state, scene, root, substep)
    return substep


@kernel
def _gather(model: Model, scene: Scene, root: int, is_first: bool) -> tuple[int, int, float]:
    """Make the island's constraints and blocks. Count both, and give the greatest ratio of two masses that touch.

    Contacts with what cannot move come last, so that it is never the level that gives way.
    """
    islands, proxies, count, ratio = scene.islands, scene.broad_phase.proxies, 0, 1.0
    for turn in range(2):
        number = proxies[root].first_pair
        while number != NO_ROW:
            pair = islands.pairs[number]
            a, b = islands.bodies[pair.a].inverse_mass, islands.bodies[pair.b].inverse_mass
            for manifold in range(pair.first, pair.first + pair.count * ((a * b == 0.0) == turn)):
                add_contact(islands, count, number, manifold, is_first)
                count, ratio = count + 1, ratio if turn else max(ratio, max(a, b) / min(a, b))
            number = pair.next
    row, block_count = root, 2 * count
    while row != NO_ROW:
        if model.bodies[row].kind == TRAILER:
            add_hitch(model, islands, block_count, row)
            block_count += 1
        row = proxies[row].next_body
    return count, block_count, ratio


@kernel
def _aim_at_blows(scene: Scene, count: int, substep: float, threshold: float) -> tuple[bool, bool]:
    """Set the targets for the end of the substep. Return whether it has blows to end, and overlaps to undo."""
    islands, has_blows, has_overlaps = scene.islands, False, False
    for number in range(count):
        constraint, block = islands.constraints[number], islands.blocks[2 * number]
        closing, slop = -load(constraint.speed), _SLOP * constraint.tolerance
        is_blow = (closing > threshold) & (load(block.impulse) > 0.0)
        has_blows |= any_of(is_blow & (load(constraint.separation) + constraint.restitution > 0.0))
        speeds = speeds_of(block, islands.bodies[block.a], islands.bodies[block.b])
        separation = load(constraint.separation) + speeds * substep
        has_overlaps |= any_of(separation < -1.5 * slop)
        is_closed = (separation < slop) | (load(block.impulse) > 0.0)
        store(block.target, where(is_closed, where(is_blow, constraint.restitution * closing, 0.0), -FAR))
        store(constraint.separation, separation)
    return has_blows, has_overlaps


@kernel
def _aim_at_overlaps(scene: Scene, count: int, block_count: int, substep: float) -> None:
    """Start again from rest, with no friction."""
    islands = scene.islands
    for block in window(islands.blocks, 0, block_count):
        block.limit = 0.0
        store(block.impulse, 0.0)
        store(block.target, 0.0)
        for row in (block.a, block.b):
            put(islands.bodies[row].velocity, ZERO)
            put(islands.bodies[row].spin, ZERO)
            islands.bodies[row].is_parting = True
    for number in range(count):
        separation, slop = (
            load(islands.constraints[number].separation),
            _SLOP * islands.constraints[number].tolerance,
        )
        parting = min(max(-separation - slop, 0.0) * (_PARTING_SHARE / substep), _PARTING_SPEED)
        store(islands.blocks[2 * number].target, parting - max(separation, 0.0) * (1.0 / substep))


@kernel
def _move(model: Model, terrain: Terrain, state: State, scene: Scene, row: int, substep: float) -> None:
    while row != NO_ROW:
        body, params, solved = state.bodies[row], model.bodies[row], scene.islands.bodies[row]
        velocity, spin, start = vec(body.velocity), vec(body.angular_velocity), vec(body.position)
        path_velocity, path_spin = vec(solved.path_velocity), vec(solved.path_spin)
        if solved.is_parting:
            fastest = length(vec(solved.velocity)) + length(vec(solved.spin)) * solved.swing
            share = _PARTING_SPEED / max(fastest, _PARTING_SPEED)
            path_velocity = add_scaled(path_velocity, vec(solved.velocity), share)
            path_spin = add_scaled(path_spin, vec(solved.spin), share)
        put(body.velocity, path_velocity)
        put(body.angular_velocity, path_spin)
        integrate_position(body, substep)
        if params.kind == TRAILER:
            close_hitch(state.bodies[row - 1], model.bodies[row - 1], body, params)
        put(body.velocity, velocity)
        put(body.angular_velocity, spin)
        if terrain.extent[0].cells and body.contact_time > 0.0:
            _keep_this_side(terrain, body, start)
        load_pose(solved, body, params)
        put(solved.velocity, vec(body.velocity))
        put(solved.spin, spin)
        solved.is_parting, row = False, scene.broad_phase.proxies[row].next_body


@outlined_kernel
def _keep_this_side(terrain: Terrain, body: BodyState, start: Vec3) -> None:
    """However hard a body is crushed against the level, its middle never passes through a face."""
    way = vec(body.position) - start
    distance = length(way)
    if not distance > 0.0:
        return
    row, _ = first_face(terrain, start, way * (1.0 / distance), distance)
    if row != NO_FACE:
        normal = unit(vec(terrain.faces[row].normal))
        if terrain.faces[row].solid == NO_SOLID or dot(way, normal) < 0.0:
            put(body.position, start)
            put(body.velocity, add_scaled(vec(body.velocity), normal, -dot(vec(body.velocity), normal)))
