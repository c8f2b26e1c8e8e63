"""NPCs on foot: wandering, fleeing, pursuing and shooting. They set the same controls as a player."""

import math

from fishtail.city.crowds.time_slicing import is_update_due
from fishtail.city.random_hash import random_unit
from fishtail.city.rules import Rules
from fishtail.city.spatial.geometry import (
    ground_ray,
    heading_of,
    heading_vector,
    horizontal,
    is_in_sight,
    wrap_angle,
)
from fishtail.city.state.row_search import body_row, person_row
from fishtail.city.state.tables import (
    CHASER,
    DUMMY,
    NEAREST_PLAYER,
    NOBODY,
    PEDESTRIAN,
    PLAYER,
    POLICE,
    SIT,
    STAND,
    CityTables,
    PersonState,
)
from fishtail.collision.terrain import NO_SURFACE, Terrain
from fishtail.compute.kernels import entry_kernel, kernel, outlined_kernel
from fishtail.compute.records import Ints
from fishtail.compute.vectors import UP, ZERO, Vec3, cross, length, put, vec

_DECISION_INTERVAL = 0.1  # s
_LOOK_AHEAD = 0.7  # m
_REST_PROBABILITY = 0.2
_MIN_WANDER_TIME, _MAX_WANDER_TIME = 2.0, 9.0  # s
_HOME_RADIUS = 0.15  # m
_MELEE_DISTANCE = 1.2
_SPRINT_DISTANCE = 6.0  # m
_SIDESTEP_TIME = 0.7  # s spent walking along an obstacle


@entry_kernel
def steer_pedestrians(tables: CityTables, terrain: Terrain, players: Ints, seed: int, tick: int) -> None:
    rules, dt = tables.rules[0], tables.options[0].dt
    for person in tables.people:
        if person.kind == PLAYER or person.manual or person.proxy:
            continue
        is_due = is_update_due(person.id, tick, _DECISION_INTERVAL, dt)
        if is_due and person.kind == PEDESTRIAN:
            person.is_distant = _is_far_from(players, person, tables)
        if person.kind >= CHASER:
            if is_due:
                _track_target(person, tables, terrain, players, tick)
                _pursue(person, tables, seed, tick)
            _shoot(person, rules, seed, tick, dt)
        elif person.act != STAND:
            _set_move_input(person, rules, 0.0, 0.0)
        elif tick <= person.flee_until and person.kind != DUMMY:
            if is_due and person.blocked:
                _turn_aside(person, seed, tick)
            _set_move_input(person, rules, person.course, rules.flee_speed)
            person.course_until = 0
        elif is_due or person.sprint:
            _wander(person, rules, terrain, seed, tick, dt)


@kernel
def _is_far_from(players: Ints, person: PersonState, tables: CityTables) -> bool:
    is_far = len(players) > 0
    for row in players:
        is_far &= (
            length(vec(tables.people[row].position) - vec(person.position)) > tables.rules[0].sight_range
        )
    return is_far


@outlined_kernel
def _set_move_input(person: PersonState, rules: Rules, course: float, speed: float) -> None:
    person.sprint = speed > rules.walk_speed
    fraction = speed / max(rules.sprint_speed if person.sprint else rules.walk_speed, 1e-9)
    person.move_x, person.move_y, _ = heading_vector(course) * min(fraction, 1.0)


@kernel
def _turn_aside(person: PersonState, seed: int, tick: int) -> None:
    """Turn 90 degrees toward the side that the person is already sliding to."""
    sliding = cross(heading_vector(person.course), vec(person.velocity)).z
    side = sliding if abs(sliding) > 0.1 else random_unit(seed, tick, person.id, 0) - 0.5
    person.course = wrap_angle(person.course + math.copysign(math.pi / 2, side))


@kernel
def _wander(person: PersonState, rules: Rules, terrain: Terrain, seed: int, tick: int, dt: float) -> None:
    """Wander near home, on the same surface as home. That keeps a pedestrian on the pavement."""
    home = horizontal(vec(person.post) - vec(person.position))
    is_off_surface = person.surface != person.post_surface and length(home) > 1.0
    if person.kind == DUMMY:
        is_away = length(home) > _HOME_RADIUS
        _set_move_input(
            person, rules, heading_of(home), min(rules.wander_speed, 5.0 * length(home)) * is_away
        )
        person.heading = person.heading if is_away else person.post_heading
        return
    if tick >= person.course_until:
        wander_time = _MIN_WANDER_TIME + (_MAX_WANDER_TIME - _MIN_WANDER_TIME) * random_unit(
            seed, tick, person.id, 0
        )
        person.halted = (
            not (person.halted or is_off_surface)
            and random_unit(seed, tick, person.id, 1) < _REST_PROBABILITY
        )
        quarter = math.floor(4 * random_unit(seed, tick, person.id, 2))
        person.course, person.course_until = (
            person.post_heading + quarter * math.pi / 2,
            tick + int(wander_time / dt),
        )
        if is_off_surface or length(home) > rules.wander_radius:
            person.course, person.course_until = heading_of(home), tick + int(_MIN_WANDER_TIME / dt)
    if person.blocked and not person.halted:
        _turn_aside(person, seed, tick)
    side = math.copysign(math.pi / 2, random_unit(seed, tick, person.id, 3) - 0.5)
    is_open = person.halted
    for _ in range(0 if person.halted else 4):
        knee = (
            vec(person.position)
            + heading_vector(person.course) * _LOOK_AHEAD
            + UP * (rules.step_height - rules.person_height / 2)
        )
        surface = ground_ray(terrain, knee, 2 * rules.step_height).surface
        is_open = surface == person.post_surface or (is_off_surface and surface != NO_SURFACE)
        if is_open:
            break
        person.course = wrap_angle(person.course + side)
    _set_move_input(person, rules, person.course, rules.wander_speed * (is_open and not person.halted))


@kernel
def _track_target(
    person: PersonState, tables: CityTables, terrain: Terrain, players: Ints, tick: int
) -> None:
    rules = tables.rules[0]
    person.on_duty = rules.wanted and person.kind == POLICE and person.quarry == NEAREST_PLAYER
    selected, best_distance = person_row(tables.people, person.quarry), math.inf
    for row in players:
        player = tables.people[row]
        distance = length(vec(player.position) - vec(person.position))
        if (
            person.quarry == NEAREST_PLAYER
            and player.health > 0.0
            and player.group == person.group
            and (player.stars > 0 or not person.on_duty)
            and distance < best_distance
        ):
            selected, best_distance = row, distance
    person.hunting = selected >= 0 and tables.people[selected].health > 0.0 and person.health > 0.0
    person.sees_quarry = person.holds_fire = person.keeps_clear = False
    person.quarry_id = NOBODY
    if person.hunting:
        target, eyes = tables.people[selected], UP * (rules.person_height / 4)
        put(person.quarry_at, vec(target.position))
        put(person.quarry_velocity, vec(target.velocity))
        person.quarry_id = target.id
        person.quarry_vehicle = target.vehicle if target.act == SIT else NOBODY
        if length(vec(target.position) - vec(person.position)) < rules.sight_range:
            person.sees_quarry = is_in_sight(
                terrain, vec(person.position) + eyes, vec(target.position) + eyes
            )
        if person.on_duty:
            _keep_to_the_law(person, target, rules, tick, tables.options[0].dt)


@kernel
def _keep_to_the_law(officer: PersonState, suspect: PersonState, rules: Rules, tick: int, dt: float) -> None:
    """Share sightings, search where the suspect was last known to be, and use force in proportion."""
    if officer.sees_quarry:
        suspect.seen_tick = tick
    if (tick - suspect.seen_tick) * dt <= rules.tracking_time:
        put(suspect.last_seen, vec(suspect.position))
    else:
        put(officer.quarry_at, vec(suspect.last_seen))
        put(officer.quarry_velocity, ZERO)
    may_shoot = tick < suspect.violent_until or suspect.stars >= rules.shoot_stars
    officer.holds_fire = not (may_shoot and officer.weapon > 0)
    officer.keeps_clear = suspect.stars < rules.ram_stars


@kernel
def _pursue(person: PersonState, tables: CityTables, seed: int, tick: int) -> None:
    rules, offset, stand_off = tables.rules[0], ZERO, _MELEE_DISTANCE
    own_car = body_row(tables.body_params, person.own_car)
    if person.returning and own_car >= 0:
        offset = vec(tables.bodies[own_car].position) - vec(person.position)
    elif person.hunting:
        offset = vec(person.quarry_at) - vec(person.position)
        stand_off = _MELEE_DISTANCE + 1.5 * (person.quarry_vehicle != NOBODY)
        if person.weapon and person.sees_quarry and not person.on_duty:
            stand_off = rules.pursuer_fire_range * (0.35 + 0.3 * random_unit(seed, 0, person.id, 0))
    distance = length(horizontal(offset))
    if person.act != STAND or distance < stand_off:
        _set_move_input(person, rules, 0.0, 0.0)
        return
    if person.blocked:
        _turn_aside(person, seed, tick)
        person.course_until = tick + int(_SIDESTEP_TIME / tables.options[0].dt)
    elif tick >= person.course_until:
        person.course = heading_of(offset)
    is_far = (
        distance > stand_off + _SPRINT_DISTANCE or length(vec(person.quarry_velocity)) > rules.walk_speed / 2
    )
    _set_move_input(person, rules, person.course, rules.sprint_speed if is_far else rules.walk_speed)


@kernel
def _shoot(person: PersonState, rules: Rules, seed: int, tick: int, dt: float) -> None:
    offset: Vec3 = vec(person.quarry_at) - vec(person.position)
    reach = (
        rules.pursuer_fire_range
        if person.weapon
        else 1.25 * _MELEE_DISTANCE * (person.quarry_vehicle == NOBODY)
    )
    person.aiming = (
        person.sees_quarry and length(offset) < reach and not (person.returning and person.act != SIT)
    )
    person.aiming &= not person.holds_fire
    person.fire = False
    if person.aiming:
        person.aim, person.throw_distance = heading_of(offset), length(horizontal(offset))
        if is_update_due(person.id * 7919, tick, rules.pursuer_fire_time, dt):
            person.aim += rules.pursuer_aim_error * (2 * random_unit(seed, tick, person.id, 0) - 1)
            person.fire_pressed = True
