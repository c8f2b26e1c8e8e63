"""Finds the players' crimes among a tick's events, and adds heat for those that are seen or heard."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fishtail.city.context import CityContext
from fishtail.city.law.heat import set_heat, tip_off_police
from fishtail.city.queries import LEVEL, cast, ray_between
from fishtail.city.state.tables import CHASER, DRIVER, DUMMY, PEDESTRIAN, PLAYER, POLICE, PersonState
from fishtail.compute.vectors import UP, Vec3, dot, vec
from fishtail.world.city_events import Carjacked, Crime, CrimeReported, Died, Exploded, Hurt, Shot
from fishtail.world.events import AnyEvent, Collision
from fishtail.world.query_kernels import NOTHING

_REPEAT_TIME = 1.0  # s, within which gunfire or ramming is one crime
_MAX_WITNESSES = 16  # the nearest, whose lines of sight are tested
_EYE_HEIGHT = 0.5  # m above the middle of a body


class Offence(NamedTuple):
    by: int | None
    crime: Crime
    heat: float
    at: Vec3
    is_violent: bool
    earshot: float = 0.0  # 0 if it must be seen
    victim: int = 0


def report_crimes(context: CityContext) -> None:
    if not context.rules.wanted:
        return
    # A shotgun's pellets make one assault.
    found = {
        (offence.by, offence.crime, offence.victim): offence
        for event in context.events
        for offence in _offences_in(context, event)
    }
    for offence in found.values():
        player = context.person(offence.by or 0)
        if player and player.kind == PLAYER and player.health > 0.0:
            _report(context, player, offence)


def _report(context: CityContext, player: PersonState, offence: Offence) -> None:
    repeats = offence.crime in ("gunfire", "ramming")
    if repeats and 0 < player.offence_tick > context.tick - context.ticks(_REPEAT_TIME):
        return
    if not _is_witnessed(context, offence, player.group):
        return
    player.offence_tick = context.tick if repeats else player.offence_tick
    set_heat(context, player, player.heat + offence.heat)
    tip_off_police(context, player)
    if offence.is_violent:
        player.violent_until = context.after(context.rules.violence_time)
    context.report(CrimeReported(context.tick, player.id, offence.crime, offence.heat, player.stars))


def _offences_in(context: CityContext, event: AnyEvent) -> Iterator[Offence]:
    rules = context.rules
    match event:
        case Shot() if not event.pellet:
            if any(each.name == event.weapon and each.kind in ("gun", "rocket") for each in context.weapons):
                at = Vec3(*event.origin)
                yield Offence(event.by, "gunfire", rules.gunfire_heat, at, True, rules.gunfire_earshot)
        case Exploded():
            crime: Crime = "explosion" if event.id else "gunfire"
            heat, at = rules.explosion_heat if event.id else rules.gunfire_heat, Vec3(*event.point)
            yield Offence(event.by, crime, heat, at, True, rules.explosion_earshot, event.id or 0)
        case Hurt() | Died() if event.by and event.by != event.id:
            yield from _attack(context, event)
        case Carjacked() if (victim := context.person(event.driver)) and victim.kind != CHASER:
            heat = rules.carjack_heat * _factor_for(context, victim)
            yield Offence(event.by, "carjack", heat, vec(victim.position), False)
        case Collision() if event.closing_speed > rules.crash_impact:
            yield from _ramming(context, event)


def _attack(context: CityContext, event: Hurt | Died) -> Iterator[Offence]:
    """Dummies and chasers are fair game, and a crash is not an attack."""
    victim, rules = context.person(event.id), context.rules
    if victim is None or victim.kind in (DUMMY, CHASER) or event.cause == "crash":
        return
    if isinstance(event, Hurt) and event.cause == "fire":
        return
    crime: Crime = "killing" if isinstance(event, Died) else "assault"
    heat = (rules.killing_heat if crime == "killing" else rules.assault_heat) * _factor_for(context, victim)
    is_violent = event.cause in ("shot", "blast") or victim.kind == POLICE
    is_violent |= crime == "killing" and event.cause != "car"
    yield Offence(event.by, crime, heat, vec(victim.position), is_violent, 0.0, victim.id)


def _ramming(context: CityContext, event: Collision) -> Iterator[Offence]:
    """The one at fault is the one who brought more of the closing speed."""
    normal = Vec3(*event.normal)
    speeds = (-dot(Vec3(*event.velocities[0]), normal), dot(Vec3(*event.velocities[1]), normal))
    rammer, rammed = event.ids if speeds[0] > speeds[1] else event.ids[::-1]
    if rammed and (driver := context.driver(rammer)) and driver.kind == PLAYER:
        officer = context.driver(rammed)
        if officer and officer.kind == POLICE:
            yield Offence(driver.id, "ramming", context.rules.ramming_heat, vec(officer.position), False)


def _factor_for(context: CityContext, victim: PersonState) -> float:
    return context.rules.police_victim_factor if victim.kind == POLICE else 1.0


def _is_witnessed(context: CityContext, offence: Offence, group: int) -> bool:
    people, rules = context.people, context.rules
    kinds, distances = people["kind"], np.linalg.norm(people["position"] - offence.at, axis=1)
    reach = offence.earshot or np.where(kinds == POLICE, rules.sight_range, rules.witness_range)
    near = ((kinds == PEDESTRIAN) | (kinds == DRIVER) | (kinds == POLICE)) & (distances <= reach)
    rows = np.flatnonzero(near & (people["health"] > 0.0) & (people["group"] == group))
    if offence.earshot or not len(rows):
        return len(rows) > 0
    eyes = people["position"][rows[distances[rows].argsort(kind="stable")[:_MAX_WITNESSES]]].tolist()
    rays = [ray_between(Vec3(*eye) + UP * _EYE_HEIGHT, offence.at + UP * _EYE_HEIGHT) for eye in eyes]
    return any(hit.id == NOTHING for hit in cast(context, rays, LEVEL))
