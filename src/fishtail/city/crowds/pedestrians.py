"""The minds of those on foot, who work the same controls as a player, and a pursuer's eyes and trigger."""

import math

from fishtail.city.lookup import (
    body_row,
    chance,
    flat,
    ground_ray,
    heading_of,
    is_in_sight,
    is_turn_of,
    person_row,
    toward,
    wrapped,
)
from fishtail.city.rules import Rules
from fishtail.city.state.tables import (
    CHASER,
    DUMMY,
    NEAREST_PLAYER,
    NOBODY,
    PLAYER,
    SIT,
    STAND,
    CityTables,
    PersonState,
)
from fishtail.collision.terrain import NO_SURFACE, Terrain
from fishtail.compute.kernels import entry_kernel, kernel, outlined_kernel
from fishtail.compute.records import Ints
from fishtail.compute.vectors import UP, ZERO, Vec3, cross, length, put, vec

_THINKING = 0.1  # s between two thoughts
_LOOK_AHEAD = 0.7  # m
_REST_SHARE = 0.2
_SHORTEST_STROLL, _LONGEST_STROLL = 2.0, 9.0  # s
_HOME = 0.15  # m from its post
_ARMS_LENGTH = 1.2
_SPRINT_FROM = 6.0  # m
_SIDESTEP = 0.7  # s, along whatever it has run into


@entry_kernel
def think(scene: CityTables, terrain: Terrain, players: Ints, seed: int, tick: int) -> None:
    rules, dt = scene.rules[0], scene.setting[0].dt
    for person in scene.people:
        if person.kind == PLAYER or person.manual or person.proxy:
            continue
        is_thinking = is_turn_of(person.id, tick, _THINKING, dt)
        if person.kind >= CHASER:
            if is_thinking:
                _watch(person, scene, terrain, players)
                _pursue(person, scene, seed, tick)
            _shoot(person, rules, seed, tick, dt)
        elif person.act != STAND:
            _go(person, rules, 0.0, 0.0)
        elif tick <= person.flee_until and person.kind != DUMMY:
            if is_thinking and person.blocked:
                _turn_aside(person, seed, tick)
            _go(person, rules, person.course, rules.flee_speed)
            person.course_until = 0
        elif is_thinking or person.sprint:
            _wander(person, rules, terrain, seed, tick, dt)


@outlined_kernel
def _go(person: PersonState, rules: Rules, course: float, speed: float) -> None:
    person.sprint = speed > rules.walk_speed
    share = speed / max(rules.sprint_speed if person.sprint else rules.walk_speed, 1e-9)
    person.move_x, person.move_y, _ = toward(course) * min(share, 1.0)


@kernel
def _turn_aside(person: PersonState, seed: int, tick: int) -> None:
    """A quarter turn, to the side that it is already sliding to."""
    sliding = cross(toward(person.course), vec(person.velocity)).z
    side = sliding if abs(sliding) > 0.1 else chance(seed, tick, person.id, 0) - 0.5
    person.course = wrapped(person.course + math.copysign(math.pi / 2, side))


@kernel
def _wander(person: PersonState, rules: Rules, terrain: Terrain, seed: int, tick: int, dt: float) -> None:
    """Near its post, and on the kind of ground that its post has, which keeps it to a pavement."""
    home = flat(vec(person.post) - vec(person.position))
    is_astray = person.surface != person.post_surface and length(home) > 1.0
    if person.kind == DUMMY:
        is_away = length(home) > _HOME
        _go(person, rules, heading_of(home), min(rules.wander_speed, 5.0 * length(home)) * is_away)
        person.heading = person.heading if is_away else person.post_heading
        return
    if tick >= person.course_until:
        stroll = _SHORTEST_STROLL + (_LONGEST_STROLL - _SHORTEST_STROLL) * chance(seed, tick, person.id, 0)
        person.halted = not (person.halted or is_astray) and chance(seed, tick, person.id, 1) < _REST_SHARE
        quarter = math.floor(4 * chance(seed, tick, person.id, 2))
        person.course, person.course_until = (
            person.post_heading + quarter * math.pi / 2,
            tick + int(stroll / dt),
        )
        if is_astray or length(home) > rules.wander_radius:
            person.course, person.course_until = heading_of(home), tick + int(_SHORTEST_STROLL / dt)
    if person.blocked and not person.halted:
        _turn_aside(person, seed, tick)
    side = math.copysign(math.pi / 2, chance(seed, tick, person.id, 3) - 0.5)
    is_open = person.halted
    for _ in range(0 if person.halted else 4):
        knee = (
            vec(person.position)
            + toward(person.course) * _LOOK_AHEAD
            + UP * (rules.step_height - rules.person_height / 2)
        )
        surface = ground_ray(terrain, knee, 2 * rules.step_height).surface
        is_open = surface == person.post_surface or (is_astray and surface != NO_SURFACE)
        if is_open:
            break
        person.course = wrapped(person.course + side)
    _go(person, rules, person.course, rules.wander_speed * (is_open and not person.halted))


@kernel
def _watch(person: PersonState, scene: CityTables, terrain: Terrain, players: Ints) -> None:
    chosen, least = person_row(scene.people, person.quarry), math.inf
    for row in players:
        player = scene.people[row]
        distance = length(vec(player.position) - vec(person.position))
        if (
            person.quarry == NEAREST_PLAYER
            and player.health > 0.0
            and player.group == person.group
            and distance < least
        ):
            chosen, least = row, distance
    person.hunting = chosen >= 0 and scene.people[chosen].health > 0.0 and person.health > 0.0
    person.sees_quarry = False
    if person.hunting:
        quarry, eyes = scene.people[chosen], UP * (scene.rules[0].person_height / 4)
        put(person.quarry_at, vec(quarry.position))
        put(person.quarry_velocity, vec(quarry.velocity))
        person.quarry_vehicle = quarry.vehicle if quarry.act == SIT else NOBODY
        if length(vec(quarry.position) - vec(person.position)) < scene.rules[0].sight_range:
            person.sees_quarry = is_in_sight(
                terrain, vec(person.position) + eyes, vec(quarry.position) + eyes
            )


@kernel
def _pursue(person: PersonState, scene: CityTables, seed: int, tick: int) -> None:
    rules, offset, stand_off = scene.rules[0], ZERO, _ARMS_LENGTH
    own_car = body_row(scene.body_params, person.own_car)
    if person.returning and own_car >= 0:
        offset = vec(scene.bodies[own_car].position) - vec(person.position)
    elif person.hunting:
        offset = vec(person.quarry_at) - vec(person.position)
        stand_off = _ARMS_LENGTH + 1.5 * (person.quarry_vehicle != NOBODY)
        if person.weapon and person.sees_quarry:
            stand_off = rules.pursuer_fire_range * (0.35 + 0.3 * chance(seed, 0, person.id, 0))
    distance = length(flat(offset))
    if person.act != STAND or distance < stand_off:
        _go(person, rules, 0.0, 0.0)
        return
    if person.blocked:
        _turn_aside(person, seed, tick)
        person.course_until = tick + int(_SIDESTEP / scene.setting[0].dt)
    elif tick >= person.course_until:
        person.course = heading_of(offset)
    is_far = distance > stand_off + _SPRINT_FROM or length(vec(person.quarry_velocity)) > rules.walk_speed / 2
    _go(person, rules, person.course, rules.sprint_speed if is_far else rules.walk_speed)


@kernel
def _shoot(person: PersonState, rules: Rules, seed: int, tick: int, dt: float) -> None:
    offset: Vec3 = vec(person.quarry_at) - vec(person.position)
    reach = (
        rules.pursuer_fire_range if person.weapon else 1.25 * _ARMS_LENGTH * (person.quarry_vehicle == NOBODY)
    )
    person.aiming = (
        person.sees_quarry and length(offset) < reach and not (person.returning and person.act != SIT)
    )
    person.fire = False
    if person.aiming:
        person.aim, person.throw_distance = heading_of(offset), length(flat(offset))
        if is_turn_of(person.id * 7919, tick, rules.pursuer_fire_time, dt):
            person.aim += rules.pursuer_aim_error * (2 * chance(seed, tick, person.id, 0) - 1)
            person.fire_pressed = True
