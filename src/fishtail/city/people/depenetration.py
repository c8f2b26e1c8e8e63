"""Pushes people who stand out of vehicles, props and platforms after those have moved."""

import math

from fishtail.city.people.collide_and_slide import MIN_FLOOR_NORMAL_Z, above_step_height, full_capsule, slide
from fishtail.city.people.knockdown import HEAD_ON_COSINE
from fishtail.city.people.walking import velocity_at
from fishtail.city.rules import Rules
from fishtail.city.spatial.geometry import horizontal
from fishtail.city.state.tables import CityShapes, CityTables, MoveResult, PersonState
from fishtail.collision.gjk import Capsule, offset_to_hull, sweep_at_hull
from fishtail.collision.shapes import hulls_of
from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Floats
from fishtail.compute.vectors import (
    UP,
    ZERO,
    Vec3,
    axes_of,
    cross,
    dot,
    length,
    put,
    quat,
    to_local,
    to_world,
    unit,
    vec,
)
from fishtail.vehicle.tables import PLATFORM, PROP, BodyParams, BodyState
from fishtail.world.query_kernels import seen_from

_ITERATIONS = 3
_MAX_PENETRATION = 0.01  # m of remaining overlap, beyond which a person is squeezed
_SKIN = 1e-3
_REST_SPEED = 0.1  # m/s


@kernel
def depenetrate(
    person: PersonState,
    result: MoveResult,
    tables: CityTables,
    shapes: CityShapes,
    terrain: Terrain,
    nearby_count: int,
) -> None:
    rules = tables.rules[0]
    put(person.aside, ZERO)
    for iteration in range(_ITERATIONS + 1):
        deepest = 0.0
        for slot in range(nearby_count):
            row = tables.body_hash.found[slot]
            body, params = tables.bodies[row], tables.body_params[row]
            if params.kind != PLATFORM and params.group != person.group:
                continue
            capsule = full_capsule(person, rules)
            if params.kind == PLATFORM:
                capsule = above_step_height(capsule, rules)
            travel = vec(person.position) - vec(person.previous_position)
            depth, normal = 0.0, UP
            for hull in hulls_of(shapes.hulls, row, params.kind == PROP):
                points = shapes.points[hull.first : hull.end]
                found = _overlap(body, points, hull.rounding, capsule, travel, iteration == 0)
                depth, normal = found if found[0] > depth else (depth, normal)
            if depth <= 0.0:
                continue
            deepest = max(deepest, depth)
            if params.kind == PLATFORM and body.velocity[2] < 0.0 and normal.z < -MIN_FLOOR_NORMAL_Z:
                _set_on_top(person, body, params, rules)
            elif depth == math.inf or (iteration == _ITERATIONS and depth > _MAX_PENETRATION):
                result.squeezed, result.body = True, row
            elif iteration < _ITERATIONS:
                if person.grounded and abs(normal.z) < 0.9:
                    depth, normal = depth / length(horizontal(normal)), unit(horizontal(normal))
                if iteration == 0:
                    _respond_to_contact(person, result, tables, row, normal)
                slide(person, rules, terrain, shapes.corners, normal * depth)
        if deepest < _SKIN:
            break


@outlined_kernel
def _overlap(
    body: BodyState, points: Floats, rounding: float, capsule: Capsule, travel: Vec3, swept: bool
) -> tuple[float, Vec3]:
    """The depth and the normal of a capsule's penetration into a hull, swept in the hull's frame."""
    axes, end = axes_of(quat(body.orientation)), seen_from(body, capsule, rounding)
    if swept:
        before = capsule.centre - travel - vec(body.previous_position)
        start = to_local(axes_of(quat(body.previous_orientation)), before)
        direction = end.centre - start
        if length(direction) > _SKIN:
            slim = Capsule(start, end.half_axis, end.radius - _SKIN)
            distance, normal = sweep_at_hull(points, slim, unit(direction), length(direction))
            if distance <= length(direction):
                return (distance - length(direction)) * dot(unit(direction), normal) + _SKIN, to_world(
                    axes, normal
                )
    offset = offset_to_hull(points, end)
    gap = length(offset)
    if gap == 0.0:
        return math.inf, UP * -1.0
    return end.radius - gap, to_world(axes, offset * (-1.0 / gap))


@kernel
def _set_on_top(person: PersonState, body: BodyState, params: BodyParams, rules: Rules) -> None:
    """Put the person on top of a descending lift, which would otherwise push it through the floor."""
    person.position[2] = body.position[2] + params.box_half[2] + rules.person_height / 2
    put(person.previous_position, vec(person.position))


@kernel
def _respond_to_contact(
    person: PersonState, result: MoveResult, tables: CityTables, row: int, normal: Vec3
) -> None:
    """Update the velocity after a contact. A vehicle hit is only recorded, for the damage system."""
    rules, body, params = tables.rules[0], tables.bodies[row], tables.body_params[row]
    velocity, point = vec(person.velocity), vec(person.position) - normal * rules.person_radius
    surface = velocity_at(body, point) + (vec(body.previous_velocity) - vec(body.velocity))
    speed, is_vehicle = length(horizontal(surface)), params.kind < PROP
    if params.kind == PROP and not body.proxy:
        _push_prop(body, params, rules, velocity, normal)
    closing = dot(surface, normal) - max(dot(velocity, normal), 0.0)
    if is_vehicle and closing > result.closing_speed:
        result.closing_speed, result.body = closing, row
        put(result.normal, normal)
        put(result.point, point)
        put(result.surface_velocity, surface)
    put(person.velocity, velocity - normal * min(dot(velocity - vec(person.ground_velocity), normal), 0.0))
    person.blocked |= normal.z < MIN_FLOOR_NORMAL_Z and dot(velocity, normal) < -_REST_SPEED
    if is_vehicle and speed > _REST_SPEED and dot(normal, horizontal(surface)) > HEAD_ON_COSINE * speed:
        across = cross(UP, horizontal(surface)) * (rules.step_aside_speed / speed)
        put(person.aside, across * math.copysign(1.0, dot(across, vec(person.position) - vec(body.position))))


@kernel
def _push_prop(body: BodyState, params: BodyParams, rules: Rules, velocity: Vec3, normal: Vec3) -> None:
    """Push a prop that is lighter than the person."""
    closing = dot(vec(body.velocity) - velocity, horizontal(normal))
    if closing > 0.0 and params.mass < rules.person_mass:
        fraction = rules.person_mass / (rules.person_mass + params.mass)
        put(body.velocity, vec(body.velocity) - horizontal(normal) * (closing * fraction))
        body.still_time = 0.0
