"""Keeps each pair's manifolds: from tick to tick, as they are while the pair hardly moves, or found anew."""

from fishtail.collision.level_contacts import find_patches
from fishtail.collision.manifolds import POINT_RANGE, add_point, add_points, is_a_the_reference, reduce_points
from fishtail.collision.rays import OrientedBox
from fishtail.collision.sat import RelativeMotion, first_touch, least_separation, separation_along
from fishtail.collision.shapes import ShapeRange, Shapes
from fishtail.collision.support import Convex, Transform, advanced, convex_at, inverse, point_in
from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.simd import LANES, first_of, lane, lane_numbers, least, load, store, total, where
from fishtail.compute.simd_records import gathered
from fishtail.compute.spans import window
from fishtail.compute.vectors import (
    ZERO,
    Axes,
    Quat,
    Vec3,
    absolute,
    add_scaled,
    clamp,
    compose,
    cross,
    dot,
    length,
    put,
    put_quat,
    quat,
    to_local,
    to_world,
    vec,
)
from fishtail.engine.solver_bodies import axes_in, frame_of
from fishtail.engine.tables import LEVEL_KEY, MARGIN, Contacts, Islands, Manifold, Pair, SolverBody
from fishtail.vehicle.tables import Model

_MOST_DRIFT = 0.5  # tolerances that a pair may move before its points are found anew
_MOST_ROUND_DRIFT = 0.01  # A round shape's points do not turn with it.
_INSET = (
    0.05  # tolerances; faces that meet only along their edges, as crates do corner to corner, do not touch
)
_SAME_NORMAL = 0.9
_IMPULSE_GROWTH = 2.0  # from one tick's first guess to the next
_RESTING_SPEED = 0.1  # m/s, beside a tick of gravity


@kernel
def recall_manifolds(contacts: Contacts, pairs: Table[Pair], manifolds: Table[Manifold]) -> None:
    """Give each pair what it had at the end of the last tick. Both lists are in the order of their keys."""
    stored, at = window(contacts.manifolds, 0, contacts.manifold_count[0]), 0
    for pair in pairs:
        pair.count, pair.carried, pair.impulse, pair.strongest = 0, 0.0, 0.0, 0.0
        while at < len(stored) and (stored[at].key_a, stored[at].key_b) <= (pair.key_a, pair.key_b):
            has_room = pair.count < pair.room
            if has_room and stored[at].key_a == pair.key_a and stored[at].key_b == pair.key_b:
                manifolds[pair.first + pair.count] = stored[at]
                pair.count += 1
                pair.carried += total(load(stored[at].impulse))
            at += 1


@kernel
def keep_manifolds(model: Model, islands: Islands, pairs: Table[Pair], contacts: Contacts) -> None:
    """A blow's impulse would be a poor guess for the next tick, so a guess may only grow step by step."""
    count, options = 0, model.options[0]
    for pair in pairs:
        a, b = islands.bodies[pair.a], islands.bodies[pair.b]
        mass = 1.0 / (min(a.inverse_mass, b.inverse_mass) or a.inverse_mass + b.inverse_mass)
        most = _IMPULSE_GROWTH * pair.carried + mass * (options.gravity * options.dt + _RESTING_SPEED)
        for manifold in window(islands.manifolds, pair.first, pair.count):
            if pair.impulse > most:
                store(manifold.impulse, load(manifold.impulse) * (most / pair.impulse))
                put(manifold.friction, vec(manifold.friction) * (most / pair.impulse))
                manifold.twist *= most / pair.impulse
            contacts.manifolds[count] = manifold
            count += 1
    contacts.manifold_count[0] = count


@kernel
def collide(
    model: Model, terrain: Terrain, shapes: Shapes, islands: Islands, pair: Pair, horizon: float
) -> None:
    """Make a pair's manifolds good for the next `horizon` seconds, at the velocities that it has now."""
    a, b, options = islands.bodies[pair.a], islands.bodies[pair.b], model.options[0]
    small_row = pair.a if a.radius <= b.radius else pair.b
    small, large = islands.bodies[small_row], islands.bodies[pair.a + pair.b - small_row]
    offset, tolerance = vec(b.position) - vec(a.position), min(a.tolerance, b.tolerance)
    travel = (vec(b.velocity) - vec(a.velocity) - cross(vec(large.spin), offset)) * horizon
    swing, sag = (
        length(vec(b.spin) - vec(a.spin)) * horizon * small.swing,
        options.gravity * options.dt * horizon,
    )
    heading = Vec3(travel.x, travel.y, travel.z - clamp(travel.z, -sag, sag))
    x, y, z, w = quat(large.orientation)
    turn = compose(Quat(-x, -y, -z, w), quat(small.orientation))
    place = to_local(axes_in(large), vec(small.position) - vec(large.position))
    if pair.count:
        drift = _drift(islands.manifolds[pair.first], place, turn, small.radius) + length(heading) + swing
        if drift < tolerance * (_MOST_ROUND_DRIFT if a.is_round or b.is_round else _MOST_DRIFT):
            return
    axes = axes_in(a)
    spun, pivot = (vec(b.spin) - vec(a.spin)) * horizon, vec(small.position) - vec(a.position)
    sweep = RelativeMotion(
        to_local(axes, travel),
        to_local(axes, heading),
        to_local(axes, spun),
        to_local(axes, pivot),
        MARGIN * tolerance + swing,
        tolerance,
    )
    time = _find_manifolds(terrain, shapes, islands, pair, sweep)
    place += to_local(axes_in(large), travel) * (-time if small_row == pair.a else time)
    for manifold in window(islands.manifolds, pair.first, pair.count):
        put(manifold.offset, place)
        put_quat(manifold.turn, turn)


@outlined_kernel
def _find_manifolds(
    terrain: Terrain, shapes: Shapes, islands: Islands, pair: Pair, sweep: RelativeMotion
) -> float:
    """Between each part of one and each of the other. Return the share of the step that they are of."""
    a, b, earlier = islands.bodies[pair.a], islands.bodies[pair.b], window(islands.earlier, 0, pair.count)
    for number in range(pair.count):
        earlier[number] = islands.manifolds[pair.first + number]
    axes, whole, is_level = axes_in(a), shapes.ranges[a.shape], pair.key_b == LEVEL_KEY
    seen = Axes(to_local(axes, vec(b.forward)), to_local(axes, vec(b.left)), to_local(axes, vec(b.up)))
    origin, other = (
        to_local(axes, vec(b.position) - vec(a.position)),
        shapes.ranges[a.shape if is_level else b.shape],
    )
    others, was_near, pair.count, latest = 1 if is_level else other.parts, pair.count > 0, 0, 0.0
    is_compound = whole.parts * others > 1
    for parts in range(whole.parts * others):
        i, j = (parts // others, parts % others) if is_compound else (0, 0)
        own, theirs, first = (
            shapes.ranges[whole.first_part + i],
            shapes.ranges[other.first_part + j],
            pair.count,
        )
        shape, at, their_at = (
            convex_at(shapes, whole.first_part + i),
            vec(own.at),
            ZERO if is_level else vec(theirs.at),
        )
        moved = RelativeMotion(
            sweep.travel, sweep.heading, sweep.turn, sweep.pivot - at, sweep.margin, sweep.tolerance
        )
        frame = Transform(seen, origin + to_world(seen, their_at) - at)
        if first == pair.room or (is_compound and not is_level and _are_apart(own, theirs, frame, sweep)):
            continue
        if is_level:
            count, time = _meet_level(own, terrain, shape, moved, islands, pair)
        else:
            second = convex_at(shapes, other.first_part + j)
            count, time = _meet_body(shape, second, frame, moved, islands, pair, is_compound or not was_near)
        if is_compound and not (count and islands.manifolds[pair.first + first].count):
            continue
        pair.count, latest = first + count, max(latest, time)
        for manifold in window(islands.manifolds, pair.first + first, count):
            put(manifold.anchor_a, vec(manifold.anchor_a) + at)
            put(manifold.anchor_b, vec(manifold.anchor_b) + their_at)
            manifold.key_a, manifold.key_b, manifold.parts = pair.key_a, pair.key_b, parts
            _inherit_impulses(manifold, earlier, a, b)
    return latest


@kernel
def _are_apart(own: ShapeRange, other: ShapeRange, frame: Transform, sweep: RelativeMotion) -> bool:
    """By their boxes, along the axes of the first."""
    (x, y, z), half = frame.axes, vec(other.box_half)
    reach = absolute(x) * half.x + absolute(y) * half.y + absolute(z) * half.z + vec(own.box_half)
    middle = point_in(frame, vec(other.box_centre)) - vec(own.box_centre) + sweep.travel * 0.5
    gaps = absolute(middle) - absolute(sweep.travel) * 0.5 - reach
    return max(gaps.x, gaps.y, gaps.z) > sweep.margin


@kernel
def _drift(manifold: Manifold, place: Vec3, turn: Quat, radius: float) -> float:
    x, y, z, w = quat(manifold.turn)
    x, y, z, _ = compose(Quat(-x, -y, -z, w), turn)
    return length(place - vec(manifold.offset)) + 2.0 * length(Vec3(x, y, z)) * radius


@kernel
def normal_of(manifold: Manifold, a: SolverBody, b: SolverBody) -> Vec3:
    return to_world(axes_in(a) if manifold.normal_is_on_a else axes_in(b), vec(manifold.normal))


@kernel
def _meet_body(
    a: Convex,
    b: Convex,
    frame: Transform,
    sweep: RelativeMotion,
    islands: Islands,
    pair: Pair,
    may_be_far: bool,
) -> tuple[int, float]:
    axes = axes_in(islands.bodies[pair.a])
    if may_be_far:
        normal = to_local(axes, vec(pair.axis))
        if separation_along(a, b, frame, normal) + min(dot(sweep.travel, normal), 0.0) > sweep.margin:
            return 0, 0.0
    axis, time = first_touch(a, b, frame, sweep)
    put(pair.axis, to_world(axes, axis.normal))
    if least_separation(axis, sweep, time) > sweep.margin:
        return 0, 0.0
    frame, points = advanced(frame, sweep.travel, time), islands.clipping.points
    limit = max(axis.separation, 0.0) + POINT_RANGE * sweep.margin
    count = add_points(a, b, frame, axis, limit, -_INSET * sweep.tolerance, islands.clipping, 0)
    count = reduce_points(points, count, axis.normal, sweep)
    if not count:  # A manifold with no points saves looking again.
        add_point(points, 0, ZERO, 0.0)
    four = gathered(window(points, 0, max(count, 1)), 0)
    manifold = islands.manifolds[pair.first + pair.count]
    _set_points(manifold, count, vec(four.at), four.separation, axis.normal, inverse(frame))
    if is_a_the_reference(a, b, axis):
        put(manifold.normal, axis.normal)
        manifold.normal_is_on_a = True
    return 1, time


@kernel
def _meet_level(
    part: ShapeRange, terrain: Terrain, shape: Convex, sweep: RelativeMotion, islands: Islands, pair: Pair
) -> tuple[int, float]:
    frame, latest = frame_of(islands.bodies[pair.a]), 0.0
    frame = Transform(frame.axes, point_in(frame, vec(part.at)))
    bounds = OrientedBox(point_in(frame, vec(part.box_centre)), frame.axes, vec(part.box_half))
    count = find_patches(terrain, shape, frame, bounds, sweep, islands.level, islands.clipping)
    count = min(count, pair.room - pair.count)
    for number in range(count):
        patch, manifold = islands.level.patches[number], islands.manifolds[pair.first + pair.count + number]
        then = advanced(frame, to_world(frame.axes, sweep.travel), -patch.time)
        _set_points(manifold, patch.count, vec(patch.at), load(patch.separation), vec(patch.normal), then)
        latest = max(latest, patch.time)
    return count, latest


@kernel
def _set_points(
    manifold: Manifold, count: int, at: Vec3, separation: float, normal: Vec3, frame: Transform
) -> None:
    """From points on a, which is at `frame` as b sees it."""
    put(manifold.anchor_a, at)
    put(manifold.anchor_b, point_in(frame, add_scaled(at, normal, separation)))
    put(manifold.normal, to_world(frame.axes, normal))
    manifold.count, manifold.normal_is_on_a = count, False


@kernel
def _inherit_impulses(manifold: Manifold, earlier: Table[Manifold], a: SolverBody, b: SolverBody) -> None:
    """Each earlier point gives its impulse to the nearest new one, so that their sum is kept."""
    impulse, friction, twist = 0.0 * lane_numbers(), ZERO, 0.0
    for old in earlier:
        if (
            old.count
            and old.parts == manifold.parts
            and dot(normal_of(old, a, b), normal_of(manifold, a, b)) > _SAME_NORMAL
        ):
            for number in range(min(old.count, LANES)):
                apart = vec(manifold.anchor_a) - lane(vec(old.anchor_a), number)
                nearest = first_of(dot(apart, apart) == least(dot(apart, apart)))
                impulse += where(lane_numbers() == nearest, old.impulse[number], 0.0)
            friction, twist, old.count = friction + vec(old.friction), twist + old.twist, 0
    store(manifold.impulse, impulse)
    put(manifold.friction, friction)
    manifold.twist = twist
