"""People come, get up, come back from the dead, and go."""

import math

from fishtail.city.context import CityContext
from fishtail.city.people.posture import feet_of, full_health, stand_at
from fishtail.city.queries import SOLIDS, floor_under, has_room, room_near
from fishtail.city.state.tables import CHASER, DOWN, NEAREST_PLAYER, PLAYER, POLICE, PersonState
from fishtail.collision.terrain import NO_SURFACE
from fishtail.common.errors import InputError
from fishtail.compute.vectors import UP, Vec3, put, vec
from fishtail.world.city_events import Respawned
from fishtail.world.commands import TakeId

MAX_PEOPLE = 100_000

_FIRST_REST = 4.0  # s that a new pedestrian stands before it wanders
_BOTTOMLESS = 500.0  # m under its post, past which a person is lost


def add_person(core: CityContext, kind: int, feet: Vec3, heading: float, group: int) -> PersonState:
    if len(core.people) >= MAX_PEOPLE:
        raise InputError(f"a city holds at most {MAX_PEOPLE:,} people")
    person_id = core.simulation.next_id
    core.submit(TakeId())
    row = core.store.add_rows("people")
    core.store.add_rows("births")
    core.store.births.rows["birth"][row] = core.simulation.birth
    person = core.person_at(row)
    person.id, person.kind, person.group = person_id, kind, group
    person.health, person.stock[0] = full_health(core, person), 1.0
    person.quarry = NEAREST_PLAYER if kind in (CHASER, POLICE) else 0
    person.halted, person.course_until = True, core.after(_FIRST_REST)
    stand_at(core, person, feet, heading)
    set_post(core, person)
    return person


def set_post(core: CityContext, person: PersonState) -> None:
    feet = feet_of(core, person)
    floor = floor_under(core, vec(person.position), core.rules.person_height)
    put(person.post, feet)
    person.post_heading, person.post_surface = person.heading, floor.surface if floor else NO_SURFACE


def remove_person(core: CityContext, person_id: int) -> None:
    row = core.person_row(person_id)
    assert row is not None
    core.store.remove_row("people", row)
    core.store.remove_row("births", row)


def recover(core: CityContext) -> None:
    people = core.people
    due = ((people["act"] == DOWN) | (people["health"] <= 0.0)) & (people["until"] <= core.tick)
    lost = (people["position"][:, 2] < people["post"][:, 2] - _BOTTOMLESS) & (people["vehicle"] == 0)
    for person in core.people_where((due | lost) & ~people["proxy"]):
        if person.health > 0.0 and person.position[2] >= person.post[2] - _BOTTOMLESS:
            _get_up(core, person)
        elif not person.ambient:
            respawn(core, person)


def _get_up(core: CityContext, person: PersonState) -> None:
    """On whatever is under it, or beside a car that has stopped over it. In the air it waits."""
    floor = floor_under(core, vec(person.position), core.rules.person_height, SOLIDS, person.group)
    if floor and has_room(core, floor.point, person.group, (person.id,)):
        stand_at(core, person, floor.point, person.heading)
    elif floor or person.grounded:
        feet = room_near(core, floor.point if floor else vec(person.position), person.group, person.id)
        if feet:
            stand_at(core, person, feet, person.heading)
        else:
            person.until = core.after(1.0)


def respawn(core: CityContext, person: PersonState) -> None:
    feet, heading = vec(person.post), person.post_heading
    if person.kind == PLAYER:
        feet, heading = free_spawn_point(core, person.group, vec(person.position), person.id)
        person.ghost_until = core.after(core.rules.ghost_time)
    stand_at(core, person, room_near(core, feet, person.group, person.id) or feet, heading)
    person.health, person.fuse_tick, person.flee_until = full_health(core, person), 0, 0
    core.report(Respawned(core.tick, person.id))


def free_spawn_point(core: CityContext, group: int, near: Vec3 | None, person_id: int) -> tuple[Vec3, float]:
    """The nearest, or the first, that nothing stands on; else free ground beside that."""
    ground, places = core.simulation.ground(group), []
    spawns = sorted(
        core.level.spawns, key=lambda each: math.dist(each.at, near[: len(each.at)]) if near else 0
    )
    for spawn in spawns:
        floor = ground.floor_at(spawn.at, core.rules.person_height)
        feet = Vec3(spawn.at[0], spawn.at[1], 0.0) + UP * (floor.height if floor else spawn.at[2])
        if has_room(core, feet, group, (person_id,)):
            return feet, spawn.heading
        places.append((feet, spawn.heading))
    feet, heading = places[0]
    return room_near(core, feet, group, person_id) or feet, heading
