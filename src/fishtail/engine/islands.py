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
from fishtail.collision.rays import first_face
from fishtail.collision.terrain import NO_SOLID, Terrain
from fishtail.compute.kernels import entry_kernel, kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.simd import any_of, greatest, least, load, store, where
from fishtail.compute.spans import window
from fishtail.compute.vectors import Vec3, add_scaled, clamp, dot, length, put, unit, vec
from fishtail.engine.constraints import FAR, add_contact, add_hitch, store_impulses
from fishtail.engine.island_joints import (
    add_joints,
    break_weakest,
    end_joints,
    mass_ratio,
    note_forces,
    stiffen_bodies,
)
from fishtail.engine.narrow_phase import collide, keep_manifolds, recall_manifolds
from fishtail.engine.proxies import is_kinematic
from fishtail.engine.solver import Effort, solve, speeds_of, warm_start
from fishtail.engine.solver_bodies import load_body, load_kinematic, load_level, load_pose
from fishtail.engine.tables import (
    CONTACT_MEMORY,
    LEVEL_KEY,
    NO_ROW,
    Blocks,
    Constraint,
    Islands,
    Scene,
    SolverBody,
)
from fishtail.vehicle.contact_load import note_contact_load
from fishtail.vehicle.hitch import close_hitch
from fishtail.vehicle.integration import integrate_position
from fishtail.vehicle.tables import BodyState, Model, State, StepOptions, is_own_trailer

_OVERRUN, _SMALL_OVERRUN = 0.04, 8.0  # m that a blow may run on into a substep, or tolerances if that is less
_MOST_SWING = 0.15  # m that a body's turning may move its surface in one
_MOST_TURN = 0.4  # rad
_SHORTEST_SUBSTEP = 1 / 8000  # s
_SUBSTEP_EACH, _CROWDED_SUBSTEP = 1e-5, 1 / 120  # s: the shortest grows with an island's pairs, up to this
_SLOP = 0.1  # tolerances of overlap that are left alone
_PARTING_SHARE, _PARTING_SPEED = 0.8, 3.0  # of an overlap in a substep, at no more m/s than this
_BLOW = 0.7  # m/s, beside a tick of gravity; a slower touch does not bounce
# By how much a speed may be wrong: m/s, and a share of the hardest blow.
_FINE, _FINE_SHARE = 2e-5, 2e-3  # within the budget
_COARSE, _COARSE_SHARE = 3e-3, 0.03  # past it
_SWEEP_BUDGET, _SWEEP_LIMIT = 300, 8000  # manifolds in one solve, over all its sweeps
_JOINT_PARTING = 2e-3  # m/s
_HANDS = 7
_FEWEST_SWEEPS, _MOST_SWEEPS = 5, 100


@entry_kernel
def step_contacts(model: Model, terrain: Terrain, state: State, scene: Scene, is_solving: bool) -> None:
    """The narrow phase or the solve. They are one kernel, since substeps run the narrow phase again."""
    broad, islands = scene.broad_phase, scene.islands
    counts, dt = broad.awake.counts[0], model.options[0].dt
    pairs = window(islands.pairs, 0, counts.pairs)
    if not is_solving:
        recall_manifolds(scene.contacts, pairs, islands.manifolds)
        load_level(islands.bodies[len(state.bodies)])
        for row in window(broad.awake.rows, 0, counts.awake):
            if broad.proxies[row].in_island or is_kinematic(state.bodies[row], model.bodies[row]):
                load_body(islands.bodies[row], state.bodies[row], model.bodies[row], scene.shapes)
    for root in window(islands.roots, 0, counts.islands):
        time = 0.0
        if not is_solving and broad.proxies[root].first_joint != NO_ROW:
            stiffen_bodies(model, state, scene, root)
        while time < dt:
            horizon = _horizon(scene, root, dt - time)
            _look_ahead(model, terrain, state, scene, root, time, horizon if time or not is_solving else 0.0)
            if not is_solving:
                break
            substep = _substep(model, terrain, state, scene, root, time, horizon)
            time = dt if substep == dt - time else time + substep
        if is_solving:
            note_forces(model, scene, root)
    if is_solving:
        keep_manifolds(model, islands, pairs, scene.contacts)
        for row in window(broad.awake.rows, 0, counts.awake):
            if broad.proxies[row].in_island and model.bodies[row].wheel_count:
                body, solved = state.bodies[row], islands.bodies[row]
                pushed, turned = (
                    vec(body.velocity) - vec(solved.first_velocity),
                    vec(body.angular_velocity) - vec(solved.first_spin),
                )
                note_contact_load(body, model.bodies[row], pushed, turned, dt)


@kernel
def _shortest_substep(scene: Scene, root: int) -> float:
    """One small and violent thing must not have a whole heap stepped hundreds of times."""
    return clamp(
        _SUBSTEP_EACH * scene.broad_phase.proxies[root].pair_count, _SHORTEST_SUBSTEP, _CROWDED_SUBSTEP
    )


@kernel
def _evened(longest: float, shortest: float, left: float) -> float:
    """A substep of about `longest`, which leaves no sliver of what is `left`."""
    longest = max(longest, shortest)
    return left if longest > 0.8 * left else longest


@kernel
def _horizon(scene: Scene, row: int, left: float) -> float:
    """For how long the island's bodies can be taken to move straight."""
    fastest, shortest = 0.0, _shortest_substep(scene, row)
    while row != NO_ROW:
        body, row = scene.islands.bodies[row], scene.broad_phase.proxies[row].next_body
        rate = max(body.swing / _MOST_SWING, 1.0 / _MOST_TURN) if body.swing else 0.0
        fastest = max(fastest, dot(vec(body.spin), vec(body.spin)) * rate**2)
    return _evened(1.0 / math.sqrt(fastest), shortest, left)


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
    number = scene.broad_phase.proxies[root].first_joint
    while number != NO_ROW:
        link = islands.links[number]
        for row in (link.body, link.base):
            if row < len(state.bodies) and not islands.bodies[row].inverse_mass:
                load_kinematic(islands.bodies[row], state.bodies[row], time)
        number = link.next


@kernel
def _substep(
    model: Model, terrain: Terrain, state: State, scene: Scene, root: int, time: float, horizon: float
) -> float:
    """Return how long it was. It is of no length if a joint breaks, and is then run again."""
    islands, proxies, options = scene.islands, scene.broad_phase.proxies, model.options[0]
    blocks, ratio = _gather(model, state, scene, root, time == 0.0)
    count = len(blocks.normals)
    constraints = window(islands.constraints, 0, count)
    substep, hardest = _choose_substep(constraints, _shortest_substep(scene, root), horizon)
    for number in range(count):
        store(
            blocks.normals[number].target, max(load(constraints[number].separation), 0.0) * (-1.0 / substep)
        )
    (joints, joint_ratio), hitches = mass_ratio(scene, root), len(blocks.joints)
    if joints:
        blocks = add_joints(model, scene, root, blocks, hitches, substep, time == 0.0, False)
    hardest = max(hardest - options.gravity * options.dt, 0.0)
    effort = _effort_for(scene, root, count + joints, max(ratio, joint_ratio), hardest)

    if time == 0.0:
        warm_start(blocks, islands.bodies, proxies, root)
    solve(blocks, islands.bodies, proxies, root, effort)
    row = root
    while row != NO_ROW:
        body, row = islands.bodies[row], proxies[row].next_body
        put(body.path_velocity, vec(body.velocity))
        put(body.path_spin, vec(body.spin))
    has_blows, has_overlaps = _aim_at_blows(scene, count, options, time, substep)
    if has_blows:
        solve(blocks, islands.bodies, proxies, root, effort)
    if joints and break_weakest(scene, root, options.dt):
        _undo(state, scene, root)
        return 0.0
    is_open = joints > 0 and end_joints(model, state, scene, root, substep, CONTACT_MEMORY)
    for number in range(count):
        if store_impulses(islands, number, substep):
            for row in (blocks.normals[number].a, blocks.normals[number].b):
                if islands.bodies[row].inverse_mass:
                    state.bodies[row].contact_time = CONTACT_MEMORY
    row = root
    while row != NO_ROW:
        put(state.bodies[row].velocity, vec(islands.bodies[row].velocity))
        put(state.bodies[row].angular_velocity, vec(islands.bodies[row].spin))
        row = proxies[row].next_body
    if has_overlaps or is_open:
        blocks, parting = (
            _aim_at_overlaps(scene, root, blocks, substep),
            Effort(max(effort.budget // 3, 3), 0.01, 0, 0.0),
        )
        if joints:
            blocks = add_joints(model, scene, root, blocks, hitches, substep, False, True)
            parting = Effort(effort.budget, _JOINT_PARTING, 0, 0.0)
        solve(blocks, islands.bodies, proxies, root, parting)
    _move(model, terrain, state, scene, root, substep)
    return substep


@kernel
def _undo(state: State, scene: Scene, row: int) -> None:
    while row != NO_ROW:
        body = scene.islands.bodies[row]
        put(body.velocity, vec(state.bodies[row].velocity))
        put(body.spin, vec(state.bodies[row].angular_velocity))
        row = scene.broad_phase.proxies[row].next_body


@kernel
def _choose_substep(constraints: Table[Constraint], shortest: float, horizon: float) -> tuple[float, float]:
    """Also return the speed of the hardest blow."""
    longest, hardest = horizon, 0.0
    for constraint in constraints:
        closing, gap = max(-load(constraint.speed), 1e-9), max(load(constraint.separation), 0.0)
        overrun = min(_OVERRUN, _SMALL_OVERRUN * constraint.tolerance)
        hardest = max(hardest, greatest(where(gap < closing * horizon, closing, 0.0)))
        if any_of(closing * horizon > gap + overrun):
            longest = min(longest, least((gap + overrun / 2) / closing))
    return horizon if longest == horizon or shortest > 0.8 * horizon else max(longest, shortest), hardest


@kernel
def _effort_for(scene: Scene, row: int, count: int, ratio: float, hardest: float) -> Effort:
    """A heavy body on a light one needs more sweeps. Among things that move, a small error does not show."""
    fastest, weight = 0.0, math.sqrt(ratio) / max(count, 1)
    while row != NO_ROW:
        velocity, row = vec(scene.islands.bodies[row].velocity), scene.broad_phase.proxies[row].next_body
        fastest = max(fastest, velocity.x**2 + velocity.y**2)
    return Effort(
        int(min(_SWEEP_BUDGET * weight + _FEWEST_SWEEPS, _MOST_SWEEPS)),
        _FINE + _FINE_SHARE * hardest,
        int(min(_SWEEP_LIMIT * weight + _FEWEST_SWEEPS, _MOST_SWEEPS)),
        _COARSE + _COARSE_SHARE * max(hardest, math.sqrt(fastest)),
    )


@kernel
def _gather(model: Model, state: State, scene: Scene, root: int, is_first: bool) -> tuple[Blocks, float]:
    """Make the island's constraints and blocks. Also return the greatest ratio of two masses that touch.

    Contacts with what cannot move come last, so that the level never gives way. The others are dealt
    out, so that the processor can work on several at once that share no body.
    """
    islands, proxies, loose, ratio = scene.islands, scene.broad_phase.proxies, 0, 1.0
    number = proxies[root].first_pair
    while number != NO_ROW:
        pair, number = islands.pairs[number], islands.pairs[number].next
        a, b = islands.bodies[pair.a].inverse_mass, islands.bodies[pair.b].inverse_mass
        if pair.count and a and b and islands.manifolds[pair.first].count:
            loose, ratio = loose + pair.count, max(ratio, a / b, b / a)
    number, dealt, count = proxies[root].first_pair, 0, loose
    while number != NO_ROW:
        pair = islands.pairs[number]
        for manifold in range(pair.first, pair.first + pair.count):
            if not islands.manifolds[manifold].count:
                continue
            if islands.bodies[pair.a].inverse_mass and islands.bodies[pair.b].inverse_mass:
                hand = dealt % _HANDS
                slot, dealt = (
                    hand * (loose // _HANDS) + min(hand, loose % _HANDS) + dealt // _HANDS,
                    dealt + 1,
                )
            else:
                slot, count = count, count + 1
            add_contact(islands, slot, number, manifold, is_first)
        number = pair.next
    row, joints, (normals, frictions, hitches, drives, bounds, tree, nodes) = root, 0, islands.blocks
    while row != NO_ROW:
        if is_own_trailer(model.bodies[row]):
            add_hitch(model, islands, joints, row, state.bodies[row].contact_time > 0.0)
            joints += 1
        row = proxies[row].next_body
    normals, frictions = window(normals, 0, count), window(frictions, 0, count)
    hitches, drives, tree = window(hitches, 0, joints), window(drives, 0, 0), window(tree, 0, 0)
    return Blocks(normals, frictions, hitches, drives, bounds, tree, nodes), ratio


@kernel
def _aim_at_blows(
    scene: Scene, count: int, options: StepOptions, time: float, substep: float
) -> tuple[bool, bool]:
    """Set the targets for the end of the substep. Return whether it has blows, and overlaps."""
    islands, has_blows, has_overlaps = scene.islands, False, False
    for number in range(count):
        constraint, block = islands.constraints[number], islands.blocks.normals[number]
        closing, slop = -load(constraint.speed), _SLOP * constraint.tolerance
        is_blow = (closing > _BLOW + options.gravity * options.dt) & (load(block.impulse) > 0.0)
        has_blows |= any_of(is_blow & (load(constraint.separation) + constraint.restitution > 0.0))
        speeds = speeds_of(block, islands.bodies[block.a], islands.bodies[block.b])
        separation = load(constraint.separation) + speeds * substep
        has_overlaps |= any_of(separation < -1.5 * slop)
        is_closed = (separation < slop) | (load(block.impulse) > 0.0)
        bounce = _bounce(islands, number, options, time, substep) if constraint.restitution else 0.0 * closing
        store(block.target, where(is_closed, where(is_blow, bounce, 0.0), -FAR))
        store(constraint.separation, separation)
    return has_blows, has_overlaps


@kernel
def _bounce(islands: Islands, number: int, options: StepOptions, time: float, substep: float) -> float:
    """A tick's velocity is that of its middle, so gravity is allowed for between then and the blow."""
    constraint, block = islands.constraints[number], islands.blocks.normals[number]
    a, b, closing = islands.bodies[block.a], islands.bodies[block.b], max(-load(constraint.speed), 1e-9)
    falls = (b.inverse_mass > 0.0 and not b.is_vehicle) * 1.0 - (a.inverse_mass > 0.0 and not a.is_vehicle)
    lands = min(time + max(load(constraint.separation), 0.0) / closing, options.dt) - options.dt / 2
    leaves = time + substep - options.dt / 2
    gain = options.gravity * falls * vec(block.linear).z * (constraint.restitution * lands + leaves)
    return max(constraint.restitution * closing + gain, 0.0)


@kernel
def _aim_at_overlaps(scene: Scene, row: int, blocks: Blocks, substep: float) -> Blocks:
    """Start again from rest, with no friction."""
    islands = scene.islands
    for table in (blocks.normals, blocks.joints):
        for block in table:
            store(block.impulse, 0.0)
            store(block.target, 0.0)
            store(block.trend, 0.0)
            store(block.change, 0.0)
            _start_parting(islands.bodies[block.a])
            _start_parting(islands.bodies[block.b])
    number = scene.broad_phase.proxies[row].first_joint
    while number != NO_ROW:
        for end in (islands.links[number].body, islands.links[number].base):
            _start_parting(islands.bodies[end])
        number = islands.links[number].next
    for number in range(len(blocks.normals)):
        separation, slop = (
            load(islands.constraints[number].separation),
            _SLOP * islands.constraints[number].tolerance,
        )
        parting = min(max(-separation - slop, 0.0) * (_PARTING_SHARE / substep), _PARTING_SPEED)
        store(blocks.normals[number].target, parting - max(separation, 0.0) * (1.0 / substep))
    normals, frictions, joints, drives, bounds, tree, nodes = blocks
    return Blocks(normals, window(frictions, 0, 0), joints, drives, bounds, tree, nodes)


@kernel
def _start_parting(body: SolverBody) -> None:
    store(body.velocity, 0.0)
    store(body.spin, 0.0)
    body.is_parting = True


@kernel
def _move(model: Model, terrain: Terrain, state: State, scene: Scene, row: int, substep: float) -> None:
    has_joints = scene.broad_phase.proxies[row].first_joint != NO_ROW
    while row != NO_ROW:
        body, params, solved = state.bodies[row], model.bodies[row], scene.islands.bodies[row]
        velocity, spin, start = vec(body.velocity), vec(body.angular_velocity), vec(body.position)
        path_velocity, path_spin = vec(solved.path_velocity), vec(solved.path_spin)
        if solved.is_parting:
            fastest = length(vec(solved.velocity)) + length(vec(solved.spin)) * solved.swing
            # A joint's arcs open it the more, the faster it swings.
            most = _PARTING_SPEED + has_joints * (length(path_velocity) + length(path_spin) * solved.swing)
            share = most / max(fastest, most)
            path_velocity = add_scaled(path_velocity, vec(solved.velocity), share)
            path_spin = add_scaled(path_spin, vec(solved.spin), share)
        put(body.velocity, path_velocity)
        put(body.angular_velocity, path_spin)
        integrate_position(body, substep)
        if is_own_trailer(params):
            tractor = state.bodies[row - 1]
            close_hitch(tractor, model.bodies[row - 1], body, params)
            body.contact_time = tractor.contact_time = max(body.contact_time, tractor.contact_time)
        put(body.velocity, velocity)
        put(body.angular_velocity, spin)
        # A ring's middle is no part of it.
        if terrain.extent[0].cells and body.contact_time > 0.0 and (params.parts == 1 or params.wheel_count):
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
