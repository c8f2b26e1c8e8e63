"""Sends police after wanted players, fits their cars for the pursuit, and throws their nail strips."""

import math

import numpy as np

from fishtail.city.context import CityContext
from fishtail.city.crowds.population import STRAY_RANGE, add_driver, arm_npc
from fishtail.city.crowds.spawn_points import approach_point
from fishtail.city.damage.nail_strips import MAX_STRIPS, add_strip
from fishtail.city.law.heat import is_tracked
from fishtail.city.queries import LEVEL, floor_under
from fishtail.city.spatial.geometry import heading_of, horizontal
from fishtail.city.spatial.lanes import JUNCTION_RADIUS, LANE_OFFSET
from fishtail.city.state.tables import POLICE, SIT, PersonState
from fishtail.city.weapon_definitions import weapon_index
from fishtail.compute.vectors import UP, Vec3, cross, length, unit, vec
from fishtail.world.commands import SetFlag, TakeId

_STREET_WIDTH = 12.0
_MIN_STRIP_SPEED, _MIN_STRIP_LEAD = 6.0, 35.0  # m/s, and m
_MAX_STRIP_OFFSET, _MIN_STRIP_COSINE = 9.0, 0.8  # from a lane that the suspect is driving along


def direct_police(context: CityContext) -> None:
    strips = context.store.strips.rows
    if len(strips):
        is_due = (strips["until_tick"] > 0) & (strips["until_tick"] <= context.tick)
        strips["reeled_tick"][is_due], strips["until_tick"][is_due] = context.tick, 0
    if not context.rules.wanted:
        return
    for player_id in context.people["id"][context.people["stars"] > 0].tolist():
        _throw_strip(context, player_id)
        _dispatch(context, player_id)
    _tune_cars(context)


def _dispatch(context: CityContext, player_id: int) -> None:
    player, people, rules = context.person(player_id), context.people, context.rules
    assert player
    if context.tick < player.dispatch_tick:
        return
    player.dispatch_tick = context.after(rules.dispatch_interval)
    officers = people["on_duty"] & (people["health"] > 0.0) & (people["group"] == player.group)
    distances = np.linalg.norm(people["position"][officers] - player.last_seen, axis=1)
    is_driving, wanted = people["act"][officers] == SIT, math.ceil(rules.police_per_star * player.stars)
    is_near = distances < rules.sight_range * np.where(is_driving, STRAY_RANGE, 1.0)
    # Officers on foot are no answer to a suspect who drives on, up to as many again.
    on_foot = int(np.count_nonzero(is_near & ~is_driving))
    is_outrun = player.act == SIT and math.hypot(*player.velocity) > rules.walk_speed
    if np.count_nonzero(is_near) - min(on_foot, wanted) * is_outrun >= wanted:
        return
    velocity = vec(player.velocity) * is_tracked(context, player)
    if place := approach_point(context, vec(player.last_seen), velocity):
        officer = add_driver(context, place, POLICE, group=player.group, temporary=True)
        officer.on_duty = True
        arm_npc(officer, weapon_index(context.weapons, "pistol"))


def _tune_cars(context: CityContext) -> None:
    people = context.people
    for officer in context.people_where(people["on_duty"] & (people["act"] == SIT)):
        suspect, index = context.person(officer.quarry_id), context.body_store.entries[officer.vehicle].index
        is_tuned = suspect is not None and suspect.stars >= context.rules.pursuit_stars
        if context.body_store.vehicles.rows["pursuit"][index] != is_tuned:
            context.submit(SetFlag(index, "pursuit", is_tuned))


def _throw_strip(context: CityContext, player_id: int) -> None:
    player, rules = context.person(player_id), context.rules
    assert player
    is_due = player.stars >= rules.pursuit_stars and context.tick >= player.strip_tick
    if not (is_due and player.act == SIT and is_tracked(context, player)):
        return
    if len(context.store.strips.rows) < MAX_STRIPS and (place := _strip_place(context, player)):
        player.strip_tick = context.after(rules.strip_interval)
        strip = add_strip(context, *place, _STREET_WIDTH, context.simulation.next_id)
        strip.until_tick, strip.spares_npcs = context.after(rules.strip_time), True
        context.submit(TakeId())


def _strip_place(context: CityContext, player: PersonState) -> tuple[Vec3, float] | None:
    """The kerb ahead of a driver, and the heading across the street. With no streets, its path will do."""
    velocity, lanes = horizontal(vec(player.velocity)), context.fixtures.lanes
    if length(velocity) < _MIN_STRIP_SPEED:
        return None
    way, lead = unit(velocity), max(length(velocity) * context.rules.strip_lead_time, _MIN_STRIP_LEAD)
    middle = vec(player.position) + way * lead
    if len(lanes):
        offsets, directions = (np.array(middle) - lanes["start"]) * (1, 1, 0), lanes["direction"]
        along = np.clip((offsets * directions).sum(axis=1), 0.0, lanes["length"])
        gaps = np.linalg.norm(offsets - directions * along[:, None], axis=1)
        gaps[(directions * way).sum(axis=1) < _MIN_STRIP_COSINE] = np.inf
        if gaps[row := int(gaps.argmin())] > math.hypot(_MAX_STRIP_OFFSET, JUNCTION_RADIUS):
            return None
        way, (x, y, _) = Vec3(*directions[row].tolist()), lanes["start"][row].tolist()
        middle = Vec3(x, y, middle.z) + way * float(along[row]) + cross(UP, way) * LANE_OFFSET
    floor = floor_under(context, middle + UP * 2.5, 10.0, LEVEL)
    left = cross(UP, way)
    return (floor.point - left * (_STREET_WIDTH / 2), heading_of(left)) if floor else None
