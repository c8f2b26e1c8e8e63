"""Spawning, getting up, respawning and removal of people."""

import math

from fishtail.city.context import CityContext
from fishtail.city.people.posture import feet_of, full_health, stand_at
from fishtail.city.people.ragdolls import remove_ragdoll
from fishtail.city.queries import SOLIDS, floor_under, has_room, nearest_free_ground
from fishtail.city.state.tables import CHASER, DOWN, NEAREST_PLAYER, PLAYER, POLICE, PersonState
from fishtail.collision.terrain import NO_SURFACE
from fishtail.common.errors import InputError
from fishtail.compute.vectors import UP, Vec3, put, vec
from fishtail.world.city_events import Respawned
from fishtail.world.commands import TakeId

MAX_PEOPLE = 100_000

_INITIAL_REST_TIME = 4.0  # s that a new pedestrian stands before it wanders
KILL_DEPTH = 500.0  # m below home, at which a falling person respawns


def add_person(context: CityContext, kind: int, feet: Vec3, heading: float, group: int) -> PersonState:
    if len(context.people) >= MAX_PEOPLE:
        raise InputError(f"a city holds at most {MAX_PEOPLE:,} people")
    person_id = context.simulation.next_id
    context.submit(TakeId())
    row = context.store.add_rows("people")
    context.store.add_rows("births")
    context.store.births.rows["birth"][row] = context.simulation.birth
    person = context.person_at(row)
    person.id, person.kind, person.group = person_id, kind, group
    person.health, person.stock[0] = full_health(context, person), 1.0
    person.quarry = NEAREST_PLAYER if kind in (CHASER, POLICE) else 0
    person.halted, person.course_until = True, context.after(_INITIAL_REST_TIME)
    stand_at(context, person, feet, heading)
    set_home(context, person)
    return person


def set_home(context: CityContext, person: PersonState) -> None:
    feet = feet_of(context, person)
    floor = floor_under(context, vec(person.position), context.rules.person_height)
    put(person.post, feet)
    person.post_heading, person.post_surface = person.heading, floor.surface if floor else NO_SURFACE


def remove_person(context: CityContext, person_id: int) -> None:
    row = context.person_row(person_id)
    assert row is not None
    if context.people["act"][row] == DOWN:
        remove_ragdoll(context, person_id)
    context.store.remove_row("people", row)
    context.store.remove_row("births", row)


def update_recovery(context: CityContext) -> None:
    people = context.people
    due = ((people["act"] == DOWN) | (people["health"] <= 0.0)) & (people["until"] <= context.tick)
    lost = (people["position"][:, 2] < people["post"][:, 2] - KILL_DEPTH) & (people["vehicle"] == 0)
    for person in context.people_where((due | lost) & ~people["proxy"]):
        if person.health > 0.0 and person.position[2] >= person.post[2] - KILL_DEPTH:
            _get_up(context, person)
        elif not person.ambient:
            respawn(context, person)


def _get_up(context: CityContext, person: PersonState) -> None:
    """Stand up on the ground, or beside a car that has stopped on top. Afloat, swim. In the air, wait."""
    floor = floor_under(context, vec(person.position), context.rules.person_height, SOLIDS, person.group)
    if floor and has_room(context, floor.point, person.group, (person.id,)):
        stand_at(context, person, floor.point, person.heading)
    elif not floor and context.move_results["afloat"][context.person_row(person.id)]:
        stand_at(context, person, feet_of(context, person), person.heading)
    elif floor or person.grounded:
        feet = nearest_free_ground(
            context, floor.point if floor else vec(person.position), person.group, person.id
        )
        if feet:
            stand_at(context, person, feet, person.heading)
        else:
            person.until = context.after(1.0)


def respawn(context: CityContext, person: PersonState) -> None:
    feet, heading = vec(person.post), person.post_heading
    if person.kind == PLAYER:
        feet, heading = free_spawn_point(context, person.group, vec(person.position), person.id)
        person.ghost_until = context.after(context.rules.ghost_time)
    stand_at(context, person, nearest_free_ground(context, feet, person.group, person.id) or feet, heading)
    person.health, person.fuse_tick, person.flee_until = full_health(context, person), 0, 0
    context.report(Respawned(context.tick, person.id))


def free_spawn_point(
    context: CityContext, group: int, near: Vec3 | None, person_id: int
) -> tuple[Vec3, float]:
    """The free spawn point nearest to `near`, or the first. If all are taken, free ground next to it."""
    ground, places = context.simulation.ground(group), []
    spawns = sorted(
        context.level.spawns, key=lambda each: math.dist(each.at, near[: len(each.at)]) if near else 0
    )
    for spawn in spawns:
        floor = ground.floor_at(spawn.at, context.rules.person_height)
        feet = Vec3(spawn.at[0], spawn.at[1], 0.0) + UP * (floor.height if floor else spawn.at[2])
        if has_room(context, feet, group, (person_id,)):
            return feet, spawn.heading
        places.append((feet, spawn.heading))
    feet, heading = places[0]
    return nearest_free_ground(context, feet, group, person_id) or feet, heading
