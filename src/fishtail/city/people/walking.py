"""Movement on foot: walking, jumping, swimming, steps and moving ground."""

import math
from typing import NamedTuple

from fishtail.city.people.collide_and_slide import MIN_FLOOR_NORMAL_Z, full_capsule, slide
from fishtail.city.rules import Rules
from fishtail.city.spatial.geometry import ground_ray, horizontal, to_region_frame
from fishtail.city.spatial.spatial_hash import query_circle
from fishtail.city.state.tables import DOWN, STAND, CityShapes, CityTables, MoveResult, PersonState
from fishtail.collision.gjk import Capsule, sweep_at_hull
from fishtail.collision.rays import Hit, cast_at_box
from fishtail.collision.shapes import hulls_of
from fishtail.collision.terrain import NO_SURFACE, Terrain
from fishtail.compute.kernels import kernel
from fishtail.compute.vectors import UP, ZERO, Vec3, axes_of, cross, dot, length, put, quat, to_world, vec
from fishtail.engine.water import immersion_at
from fishtail.vehicle.dynamic_ground import box_of
from fishtail.vehicle.tables import PLATFORM, PROP, BodyState
from fishtail.world.query_kernels import seen_from

_FOOT_RADIUS = 0.6  # the offset of the outer foot rays, in capsule radii
_FOOT_RAYS = ((0.0, 0.0), (1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0))
_SKIN = 0.005
_FLOATING_DEPTH, _BOBBING = 0.75, 0.08  # shares of a person's height
_WADING_LOSS = 0.8  # of the pace, for each height of depth
_SWIMMING_SPEED = 1.4  # m/s
_RISING_RATE, _WATER_DRAG = 2.0, 8.0  # 1/s
_LEAP = 1.3  # jump speeds
_SEPARATION_SPEED = 3.0  # m/s, at which people who overlap move apart


class GroundSupport(NamedTuple):
    height: float  # -inf for none
    normal: Vec3
    velocity: Vec3
    surface: int


@kernel
def walk(
    person: PersonState,
    result: MoveResult,
    tables: CityTables,
    shapes: CityShapes,
    terrain: Terrain,
    nearby_count: int,
) -> None:
    """`nearby_count` is the number of bodies in `tables.body_hash.found`."""
    rules, options = tables.rules[0], tables.options[0]
    dt, gravity = options.dt, options.gravity
    water = immersion_at(terrain.pools, vec(person.position), rules.person_height, rules.person_radius)
    depth = (water.level / rules.person_height + 0.5) * (water.share >= 0.5)
    is_swimming = (
        depth > _FLOATING_DEPTH - _BOBBING * (not person.grounded)
        and person.velocity[2] < rules.jump_speed / 2
    )
    if is_swimming:
        _swim(person, rules, water.current, (depth - _FLOATING_DEPTH) * rules.person_height, gravity, dt)
    elif person.grounded:
        _accelerate(person, rules, 1.0 - _WADING_LOSS * max(depth, 0.0), dt)
    step = vec(person.velocity) * dt + _separation_step(person, tables, dt)
    if person.grounded:
        step += vec(person.aside) * dt
    else:
        step -= UP * (gravity * dt * dt / 2)
        person.velocity[2] -= gravity * dt
    person.velocity[2] += gravity * dt * 0.5 * is_swimming
    rise, start_height = person.velocity[2], person.position[2]
    person.blocked = slide(person, rules, terrain, shapes.corners, step).touched

    feet = person.position[2] - rules.person_height / 2
    ground = _find_ground(person, tables, shapes, terrain, nearby_count)
    leaving = dot(vec(person.velocity) - ground.velocity, ground.normal) > rules.leaving_speed
    if ground.height == -math.inf or not (person.grounded or (ground.height >= feet and not leaving)):
        person.grounded = False
        return
    if not person.grounded:
        # The speed at the instant of landing, within the tick.
        sunk = ground.height + rules.person_height / 2 - (start_height + step.z)
        speed = math.sqrt(max(min(rise, 0.0) ** 2 - 2.0 * gravity * max(sunk, 0.0), 0.0))
        result.fall_speed = speed + min(ground.velocity.z, 0.0)
    _stand_on(person, ground, rules)


@kernel
def _swim(
    person: PersonState, rules: Rules, current: Vec3, too_deep: float, gravity: float, dt: float
) -> None:
    """At the surface, a jump is enough to climb a low bank."""
    wish = vec(person.wish) if person.steered else move_input(person) * rules.walk_speed
    stroke = horizontal(wish) * (min(_SWIMMING_SPEED / max(length(wish), 1e-9), 1.0) * (person.act == STAND))
    target = current + stroke + UP * min(_RISING_RATE * too_deep, _SWIMMING_SPEED)
    velocity = target + (vec(person.velocity) - target) * (1.0 / (1.0 + _WATER_DRAG * dt))
    put(person.velocity, velocity + UP * (gravity * dt * 0.5))
    person.grounded = False
    if person.jump_pressed and person.act == STAND and too_deep < _BOBBING * rules.person_height:
        person.velocity[2] = _LEAP * rules.jump_speed


@kernel
def _accelerate(person: PersonState, rules: Rules, pace: float, dt: float) -> None:
    carried, target_velocity = vec(person.ground_velocity), ZERO
    own = horizontal(vec(person.velocity) - carried)
    if person.act == STAND:
        target_velocity = move_input(person) * (rules.sprint_speed if person.sprint else rules.walk_speed)
        target_velocity = target_velocity * pace
    if person.steered:
        own = horizontal(vec(person.wish))
    else:
        max_change = (
            rules.acceleration if dot(target_velocity, target_velocity) > 0.0 else rules.deceleration
        ) * dt
        own += (target_velocity - own) * (max_change / max(length(target_velocity - own), max_change, 1e-12))
    put(person.velocity, own + horizontal(carried) + UP * person.velocity[2])
    if person.jump_pressed and person.act == STAND and not person.covered:
        person.velocity[2], person.grounded = carried.z + rules.jump_speed, False


@kernel
def move_input(person: PersonState) -> Vec3:
    """The `move` control, clamped to a length of 1."""
    move = Vec3(person.move_x, person.move_y, 0.0)
    return move * (1.0 / max(length(move), 1.0))


@kernel
def _separation_step(person: PersonState, tables: CityTables, dt: float) -> Vec3:
    rules, index, step = tables.rules[0], tables.people_hash, ZERO
    for slot in range(query_circle(index, person.position[0], person.position[1], rules.person_radius)):
        other = tables.people[index.found[slot]]
        offset = vec(person.position) - vec(other.position)
        if other.id == person.id or other.act == DOWN or other.group != person.group:
            continue
        distance = length(horizontal(offset))
        overlap = 2.0 * rules.person_radius - distance
        if overlap > 0.0 and abs(offset.z) < rules.person_height:
            apart = horizontal(offset) * (1.0 / distance) if distance > 1e-9 else Vec3(1.0, 0.0, 0.0)
            into = min(dot(vec(person.velocity), apart), 0.0)
            step += apart * (min(overlap / 2, _SEPARATION_SPEED * dt) - into * dt)
    return step


@kernel
def _find_ground(
    person: PersonState, tables: CityTables, shapes: CityShapes, terrain: Terrain, nearby_count: int
) -> GroundSupport:
    """The highest ground under the feet, from a step above them to a step below."""
    rules, down = tables.rules[0], UP * -1.0
    knee = vec(person.position) + UP * (rules.step_height + _SKIN - rules.person_height / 2)
    reach = 2.0 * (rules.step_height + _SKIN)
    best = GroundSupport(-math.inf, UP, ZERO, NO_SURFACE)
    for x, y in _FOOT_RAYS:
        if person.is_distant and not person.manual and best.surface != NO_SURFACE:
            break
        offset = Vec3(x, y, 0.0) * (_FOOT_RADIUS * rules.person_radius)
        hit, carried = ground_ray(terrain, knee + offset, reach), ZERO
        for slot in range(nearby_count):
            row = tables.body_hash.found[slot]
            body, params = tables.bodies[row], tables.body_params[row]
            if params.kind == PLATFORM:
                distance, normal = cast_at_box(box_of(body, params), knee + offset, down)
                if distance < hit.distance:
                    hit, carried = Hit(distance, normal, params.surface), velocity_at(body, knee)
        if hit.surface != NO_SURFACE and hit.normal.z >= rules.steepest_floor:
            # A slope's height is taken under the middle, so that the uphill foot does not lift the body.
            height = knee.z - hit.distance + min(dot(hit.normal, offset) / hit.normal.z, 0.0)
            if height > best.height + 1e-9:
                best = GroundSupport(height, hit.normal, carried, hit.surface)
    for number in range(len(shapes.escalators)):
        escalator = shapes.escalators[number]
        x, y, z = to_region_frame(escalator, Vec3(knee.x, knee.y, best.height))
        on_slope = abs(z - (x / escalator.size[0] + 0.5) * escalator.size[2]) < rules.standing_gap
        if (
            on_slope
            and 2 * abs(x) < escalator.size[0] + 2 * rules.person_radius
            and 2 * abs(y) < escalator.size[1]
        ):
            belt = Vec3(escalator.cos, escalator.sin, 0.0) * (escalator.way * rules.escalator_speed)
            best = GroundSupport(best.height, best.normal, belt, best.surface)
    return _find_ground_on_bodies(person, tables, shapes, nearby_count, best)


@kernel
def _find_ground_on_bodies(
    person: PersonState, tables: CityTables, shapes: CityShapes, nearby_count: int, best: GroundSupport
) -> GroundSupport:
    """Roofs and props support a person who lands on them, but cannot be stepped onto."""
    rules = tables.rules[0]
    capsule = full_capsule(person, rules)
    top = max(person.previous_position[2], capsule.centre.z) + 4 * _SKIN
    start = Capsule(horizontal(capsule.centre) + UP * top, capsule.half_axis, capsule.radius)
    for slot in range(nearby_count):
        row = tables.body_hash.found[slot]
        body, params = tables.bodies[row], tables.body_params[row]
        if params.kind == PLATFORM or params.group != person.group:
            continue
        axes = axes_of(quat(body.orientation))
        for hull in hulls_of(shapes.hulls, row, params.kind == PROP):
            distance, normal = sweep_at_hull(
                shapes.points[hull.first : hull.end],
                seen_from(body, start, hull.rounding),
                Vec3(-axes.forward.z, -axes.left.z, -axes.up.z),
                top - capsule.centre.z + rules.standing_gap,
            )
            height, normal = top - distance - rules.person_height / 2, to_world(axes, normal)
            if height > best.height and normal.z > MIN_FLOOR_NORMAL_Z:
                best = GroundSupport(height, normal, velocity_at(body, capsule.centre), NO_SURFACE)
    return best


@kernel
def _stand_on(person: PersonState, ground: GroundSupport, rules: Rules) -> None:
    own = horizontal(vec(person.velocity) - ground.velocity)
    if person.grounded:
        own = horizontal(vec(person.velocity) - vec(person.ground_velocity))
    climb = -dot(own, ground.normal) / ground.normal.z
    put(person.velocity, ground.velocity + own + UP * climb)
    put(person.ground_velocity, ground.velocity)
    person.position[2] = ground.height + rules.person_height / 2
    person.grounded, person.surface = True, ground.surface


@kernel
def velocity_at(body: BodyState, point: Vec3) -> Vec3:
    return vec(body.velocity) + cross(vec(body.angular_velocity), point - vec(body.position))
