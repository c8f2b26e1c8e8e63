"""The trigger: punches, shots, rockets, and the pin and the throw of a grenade."""

import math

from fishtail.city.context import CityContext
from fishtail.city.crowds.panic import scare_all
from fishtail.city.damage.blasts import blast, light
from fishtail.city.damage.hit_points import hurt_person, hurt_vehicle
from fishtail.city.lookup import flat, heading_of, toward
from fishtail.city.people.posture import down_time, knock_down, shove
from fishtail.city.queries import FLOORS, SOLIDS, Ray, RayHit, are_hidden, cast, ray_between
from fishtail.city.state.tables import DOWN, NOBODY, SIT, STAND, PersonState
from fishtail.city.weapons.aiming import aim_of, muzzle_of, targets_of
from fishtail.city.weapons.definitions import FISTS, Weapon
from fishtail.city.weapons.projectiles import launch, lob
from fishtail.collision.terrain import NO_SURFACE
from fishtail.compute.vectors import UP, Vec3, cross, dot, length, unit, vec
from fishtail.world.city_events import Shot
from fishtail.world.query_kernels import NOTHING

_PUNCH_LIFT = 0.4  # of its shove, upward


def pull_triggers(core: CityContext) -> None:
    people = core.people
    for person in core.people_where(people["fire"] | people["fire_pressed"] | (people["fuse_tick"] > 0)):
        weapon, is_ready = core.weapons[person.weapon], core.tick >= person.ready_tick and _can_fire(person)
        is_fresh, person.fire_pressed = person.fire_pressed, False
        if person.fuse_tick:
            _hold_grenade(core, person, weapon)
        elif is_ready and weapon.kind == "melee":
            if person.act == STAND:
                _punch(core, person, weapon)
        elif is_ready and person.stock[person.weapon] >= 2.0:
            if weapon.kind != "grenade":
                _fire(core, person, weapon)
            elif is_fresh:
                person.fuse_tick = core.after(weapon.fuse)


def select(person: PersonState, weapon: int) -> None:
    """A lit grenade is put away with its pin back in."""
    if weapon != person.weapon:
        person.weapon, person.fuse_tick = weapon, 0


def _can_fire(person: PersonState) -> bool:
    return person.health > 0.0 and person.act in (STAND, SIT) and (person.pop_up or not person.covered)


def _spend(core: CityContext, person: PersonState, weapon: Weapon) -> None:
    person.ready_tick, person.shot_tick = core.after(weapon.interval), core.tick
    if weapon.kind != "melee":
        person.stock[person.weapon] -= 1.0
    if weapon.kind == "grenade" and person.stock[person.weapon] < 2.0:
        person.stock[person.weapon], person.weapon = 0.0, FISTS


def _hold_grenade(core: CityContext, person: PersonState, weapon: Weapon) -> None:
    hand = muzzle_of(core, person) if person.act != DOWN else vec(person.position)
    if core.tick >= person.fuse_tick:
        blast(core, vec(person.position), weapon.blast_radius, weapon.damage, person.id, person.group)
    elif not person.fire and person.health > 0.0 and person.act in (STAND, SIT):
        velocity = lob(core, person, hand, min(person.throw_distance or weapon.range, weapon.range))
        launch(core, person, hand, velocity, person.fuse_tick)
        core.report(Shot(core.tick, person.id, weapon.name, 0, hand, hand, None, None))
    else:
        return
    person.fuse_tick = 0
    _spend(core, person, weapon)


def _fire(core: CityContext, person: PersonState, weapon: Weapon) -> None:
    muzzle, way = muzzle_of(core, person), toward(aim_of(person))
    if weapon.kind == "rocket":
        launch(core, person, muzzle, way * weapon.speed, core.after(weapon.range / weapon.speed))
        core.report(Shot(core.tick, person.id, weapon.name, 0, muzzle, muzzle, None, None))
    else:
        if targets := targets_of(core, person):
            way = unit(targets[person.target % len(targets)].point - muzzle)
        rays = [
            Ray(muzzle, _scattered(core, person, weapon, way, i), weapon.range) for i in range(weapon.pellets)
        ]
        own = person.vehicle if person.act == SIT else NOBODY
        struck = cast(core, rays, SOLIDS, person.group, own, person.id)
        for pellet, ray in enumerate(rays):
            _land(core, person, weapon, pellet, ray, struck[pellet])
        scare_all(core, struck[0].point)
    _spend(core, person, weapon)
    scare_all(core, muzzle)


def _scattered(core: CityContext, person: PersonState, weapon: Weapon, way: Vec3, pellet: int) -> Vec3:
    """The first goes straight, and the rest fill a cone evenly."""
    if not pellet:
        return way
    off, turn = (
        weapon.spread * math.sqrt(core.chance(person.id, 2 * pellet)),
        math.tau * core.chance(person.id, 2 * pellet + 1),
    )
    left = toward(heading_of(way) + math.pi / 2)
    return way * math.cos(off) + (left * math.cos(turn) + cross(way, left) * math.sin(turn)) * math.sin(off)


def _land(
    core: CityContext, shooter: PersonState, weapon: Weapon, pellet: int, ray: Ray, struck: RayHit
) -> None:
    hit = None if struck.id == NOTHING else struck.id
    surface = None if struck.surface == NO_SURFACE else core.level.surfaces[struck.surface].name
    core.report(Shot(core.tick, shooter.id, weapon.name, pellet, ray.origin, struck.point, hit, surface))
    if victim := core.person(struck.id):
        is_hit = hurt_person(core, victim, weapon.damage, "shot", shooter.id, struck.point, ray.direction)
        if is_hit and weapon.stuns and victim.act != SIT:
            knock_down(core, victim, down_time(core, victim), victim.heading)
    elif car := core.car(struck.id):
        hurt_vehicle(core, car, weapon.damage, "shot", shooter.id, struck.point, ray.direction)
        if weapon.damage and car.state.health <= core.rules.bullet_fire_health:
            light(core, car, shooter.id)


def _punch(core: CityContext, person: PersonState, weapon: Weapon) -> None:
    """It reaches everybody who stands in the half-circle in front."""
    people, here, way = core.people, vec(person.position), toward(aim_of(person))
    offsets = people["position"] - here
    near = (
        ((offsets**2).sum(axis=1) <= weapon.range**2)
        & (people["group"] == person.group)
        & ~are_hidden(people)
    )
    victims = [
        other
        for other in core.people_where(
            near & (people["act"] != SIT) & (people["act"] != DOWN) & (people["id"] != person.id)
        )
        if dot(vec(other.position) - here, way) >= 0.0
        and cast(core, [ray_between(here, vec(other.position))], FLOORS)[0].id == NOTHING
    ]
    fist = muzzle_of(core, person)
    hit = victims[0].id if victims else None
    core.report(Shot(core.tick, person.id, weapon.name, 0, fist, fist + way * weapon.range, hit, None))
    for victim in victims:
        offset = flat(vec(victim.position) - here)
        away = unit(offset) if length(offset) > 1e-6 else way
        if hurt_person(core, victim, weapon.damage, "punch", person.id, None, away):
            shove(victim, (away + UP * _PUNCH_LIFT) * core.rules.punch_shove)
            if weapon.stuns:
                knock_down(core, victim, down_time(core, victim), heading_of(away))
    _spend(core, person, weapon)
