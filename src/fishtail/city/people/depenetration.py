"""People against vehicles, props and platforms, once those have moved: nobody is left inside one."""

import math

from fishtail.city.lookup import flat
from fishtail.city.people.collide_and_slide import FLOOR, slide, whole_capsule, without_legs
from fishtail.city.people.knockdown import come_to_rest
from fishtail.city.people.walking import velocity_at
from fishtail.city.rules import Rules
from fishtail.city.state.tables import DOWN, CityShapes, CityTables, MoveResult, PersonState
from fishtail.collision.box_overlap import reach_along
from fishtail.collision.gjk import Capsule, offset_to_hull, sweep_at_hull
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
from fishtail.vehicle.dynamic_ground import box_of
from fishtail.vehicle.tables import PLATFORM, PROP, BodyParams, BodyState, StepOptions
from fishtail.world.query_kernels import seen_from

_PASSES = 3
_SQUEEZE = 0.01  # m of overlap that is left, past which there is no room
_SKIN = 1e-3
_MOVING = 0.1  # m/s
_OVER_THE_ROOF = 0.3  # m, by which a vaulting body clears it
_HEAD_ON = 0.3  # the least cosine between a contact's normal and a car's way


@kernel
def jostle(
    person: PersonState, brush: MoveResult, scene: CityTables, shapes: CityShapes, terrain: Terrain, near: int
) -> None:
    rules = scene.rules[0]
    put(person.aside, ZERO)
    for turn in range(_PASSES + 1):
        deepest = 0.0
        for slot in range(near):
            row = scene.body_index.found[slot]
            body, params, hull = scene.bodies[row], scene.body_params[row], shapes.hulls[row]
            driven_over = person.act == DOWN and person.lying and params.kind < PROP
            if driven_over or (params.kind != PLATFORM and params.group != person.group):
                continue
            capsule = whole_capsule(person, rules)
            if params.kind == PLATFORM and person.act != DOWN:
                capsule = without_legs(capsule, rules)
            travel = vec(person.position) - vec(person.previous_position)
            points = shapes.points[hull.first : hull.end]
            depth, normal = _overlap(body, points, hull.rounding, capsule, travel, turn == 0)
            if depth <= 0.0:
                continue
            deepest = max(deepest, depth)
            if params.kind == PLATFORM and body.velocity[2] < 0.0 and normal.z < -FLOOR:
                _set_on_top(person, body, params, rules)
            elif depth == math.inf or (turn == _PASSES and depth > _SQUEEZE):
                brush.squeezed, brush.body = True, row
            elif turn < _PASSES:
                if person.grounded and abs(normal.z) < 0.9 and person.act != DOWN:
                    depth, normal = depth / length(flat(normal)), unit(flat(normal))
                if turn == 0:
                    _answer(person, brush, scene, row, normal)
                slide(person, rules, terrain, shapes.corners, normal * depth)
        if deepest < _SKIN:
            break


@outlined_kernel
def _overlap(
    body: BodyState, points: Floats, rounding: float, capsule: Capsule, travel: Vec3, swept: bool
) -> tuple[float, Vec3]:
    """How far into a hull a capsule has got, and the way out. It is swept in the hull's own frame."""
    axes, end = axes_of(quat(body.orientation)), seen_from(body, capsule, rounding)
    if swept:
        before = capsule.centre - travel - vec(body.previous_position)
        start = to_local(axes_of(quat(body.previous_orientation)), before)
        way = end.centre - start
        if length(way) > _SKIN:
            slim = Capsule(start, end.half_axis, end.radius - _SKIN)
            distance, normal = sweep_at_hull(points, slim, unit(way), length(way))
            if distance <= length(way):
                return (distance - length(way)) * dot(unit(way), normal) + _SKIN, to_world(axes, normal)
    offset = offset_to_hull(points, end)
    gap = length(offset)
    if gap == 0.0:
        return math.inf, UP * -1.0
    return end.radius - gap, to_world(axes, offset * (-1.0 / gap))


@kernel
def _set_on_top(person: PersonState, body: BodyState, params: BodyParams, rules: Rules) -> None:
    """A lift coming down would press it through the floor."""
    person.position[2] = body.position[2] + params.box_half[2] + rules.person_height / 2
    put(person.previous_position, vec(person.position))


@kernel
def _answer(person: PersonState, brush: MoveResult, scene: CityTables, row: int, normal: Vec3) -> None:
    """What a touch does to a person's velocity. A hit is only noted, since whom it may hurt is a rule."""
    rules, setting, body, params = scene.rules[0], scene.setting[0], scene.bodies[row], scene.body_params[row]
    velocity, point = vec(person.velocity), vec(person.position) - normal * rules.person_radius
    surface = velocity_at(body, point) + (vec(body.previous_velocity) - vec(body.velocity))
    pace, is_vehicle = length(flat(surface)), params.kind < PROP
    if person.act == DOWN:
        in_its_way = normal.z > FLOOR or dot(normal, flat(surface)) > _HEAD_ON * pace
        if is_vehicle and pace > rules.vault_speed and in_its_way:
            if dot(velocity - surface, normal) < 0.0:
                _vault(person, body, params, rules, setting, flat(surface))
            return
        put(person.velocity, velocity - normal * min(dot(velocity - surface, normal), 0.0))
        if normal.z > FLOOR:
            come_to_rest(person, rules.body_friction * setting.gravity * setting.dt, setting.dt)
        return

    if params.kind == PROP and not body.proxy:
        _nudge(body, params, rules, velocity, normal)
    closing = dot(surface, normal) - max(dot(velocity, normal), 0.0)
    if is_vehicle and closing > brush.closing_speed:
        brush.closing_speed, brush.body = closing, row
        put(brush.normal, normal)
        put(brush.point, point)
        put(brush.surface_velocity, surface)
    put(person.velocity, velocity - normal * min(dot(velocity - vec(person.ground_velocity), normal), 0.0))
    person.blocked |= normal.z < FLOOR and dot(velocity, normal) < -_MOVING
    if is_vehicle and pace > _MOVING and dot(normal, flat(surface)) > _HEAD_ON * pace:
        across = cross(UP, flat(surface)) * (rules.step_aside_speed / pace)
        put(person.aside, across * math.copysign(1.0, dot(across, vec(person.position) - vec(body.position))))


@kernel
def _vault(
    person: PersonState, body: BodyState, params: BodyParams, rules: Rules, setting: StepOptions, way: Vec3
) -> None:
    """Up to clear the roof, and slower than the car, which drives on under it."""
    box = box_of(body, params)
    climb = box.centre.z + reach_along(box, UP) + _OVER_THE_ROOF - person.position[2]
    rise = math.sqrt(2.0 * setting.gravity * max(climb + rules.person_radius, _OVER_THE_ROOF))
    velocity = flat(vec(person.velocity))
    velocity += way * (rules.vault_share - dot(velocity, way) / dot(way, way))
    put(person.velocity, velocity + UP * max(person.velocity[2], rise))
    person.lying = False


@kernel
def _nudge(body: BodyState, params: BodyParams, rules: Rules, velocity: Vec3, normal: Vec3) -> None:
    """Whoever walks into something lighter than itself pushes it along."""
    closing = dot(vec(body.velocity) - velocity, flat(normal))
    if closing > 0.0 and params.mass < rules.person_mass:
        share = rules.person_mass / (rules.person_mass + params.mass)
        put(body.velocity, vec(body.velocity) - flat(normal) * (closing * share))
        body.still_time = 0.0
