"""Firing: punches, bullets, rockets, and priming and throwing grenades."""

import math

from fishtail.city.context import CityContext
from fishtail.city.damage.blasts import blast, ignite
from fishtail.city.hit_points import hurt_person, hurt_vehicle
from fishtail.city.people.panic import scare_all
from fishtail.city.people.posture import knock_down, knockdown_time, shove
from fishtail.city.queries import FLOORS, SOLIDS, Ray, RayHit, are_hidden, cast, ray_between
from fishtail.city.spatial.geometry import heading_of, heading_vector, horizontal
from fishtail.city.state.tables import DOWN, NOBODY, SIT, STAND, PersonState
from fishtail.city.weapon_definitions import FISTS, Weapon
from fishtail.city.weapons.aiming import aim_of, muzzle_of, targets_of
from fishtail.city.weapons.lag_compensation import rewound
from fishtail.city.weapons.projectiles import launch, throw_velocity
from fishtail.collision.terrain import NO_SURFACE
from fishtail.compute import elementary
from fishtail.compute.elementary import square
from fishtail.compute.vectors import UP, ZERO, Vec3, cross, dot, length, unit, vec
from fishtail.world.city_events import Shot
from fishtail.world.query_kernels import NOTHING

_PUNCH_LIFT = 0.4  # upward push, as a fraction of the horizontal


def update_weapons(context: CityContext) -> None:
    people = context.people
    for person in context.people_where(people["fire"] | people["fire_pressed"] | (people["fuse_tick"] > 0)):
        weapon, is_ready = (
            context.weapons[person.weapon],
            context.tick >= person.ready_tick and _can_fire(person),
        )
        is_fresh, person.fire_pressed = person.fire_pressed, False
        if person.fuse_tick:
            _hold_grenade(context, person, weapon)
        elif is_ready and weapon.kind == "melee":
            if person.act == STAND:
                _punch(context, person, weapon)
        elif is_ready and person.stock[person.weapon] >= 2.0:
            if weapon.kind != "grenade":
                _fire(context, person, weapon)
            elif is_fresh:
                person.fuse_tick = context.after(weapon.fuse)


def select(person: PersonState, weapon: int) -> None:
    """Switch weapons. This disarms a primed grenade."""
    if weapon != person.weapon:
        person.weapon, person.fuse_tick = weapon, 0


def _can_fire(person: PersonState) -> bool:
    return person.health > 0.0 and person.act in (STAND, SIT) and (person.pop_up or not person.covered)


def _consume_shot(context: CityContext, person: PersonState, weapon: Weapon) -> None:
    person.ready_tick, person.shot_tick = context.after(weapon.interval), context.tick
    if weapon.kind != "melee":
        person.stock[person.weapon] -= 1.0
    if weapon.kind == "grenade" and person.stock[person.weapon] < 2.0:
        person.stock[person.weapon], person.weapon = 0.0, FISTS


def _hold_grenade(context: CityContext, person: PersonState, weapon: Weapon) -> None:
    hand = muzzle_of(context, person) if person.act != DOWN else vec(person.position)
    if context.tick >= person.fuse_tick:
        blast(context, vec(person.position), weapon.blast_radius, weapon.damage, person.id, person.group)
    elif not person.fire and person.health > 0.0 and person.act in (STAND, SIT):
        velocity = throw_velocity(
            context, person, hand, min(person.throw_distance or weapon.range, weapon.range)
        )
        launch(context, person, hand, velocity, person.fuse_tick)
        context.report(Shot(context.tick, person.id, weapon.name, 0, hand, hand, None, None))
    else:
        return
    person.fuse_tick = 0
    _consume_shot(context, person, weapon)


def _fire(context: CityContext, person: PersonState, weapon: Weapon) -> None:
    muzzle, direction = muzzle_of(context, person), heading_vector(aim_of(person))
    if weapon.kind == "rocket":
        launch(context, person, muzzle, direction * weapon.speed, context.after(weapon.range / weapon.speed))
        context.report(Shot(context.tick, person.id, weapon.name, 0, muzzle, muzzle, None, None))
    else:
        rays, ray_hit = _trace(context, person, weapon)
        if person.on_duty and not all(_is_clear_shot(context, person, hit) for hit in ray_hit):
            return
        for pellet, ray in enumerate(rays):
            _apply_hit(context, person, weapon, pellet, ray, ray_hit[pellet])
        scare_all(context, ray_hit[0].point)
    _consume_shot(context, person, weapon)
    scare_all(context, muzzle)


def _trace(context: CityContext, person: PersonState, weapon: Weapon) -> tuple[list[Ray], list[RayHit]]:
    """Each pellet's ray, and its hit at the place where the target is now."""
    muzzle, direction = muzzle_of(context, person), heading_vector(aim_of(person))
    with rewound(context, person) as moves:
        if targets := targets_of(context, person):
            direction = unit(targets[person.target % len(targets)].point - muzzle)
        rays = [
            Ray(muzzle, _pellet_direction(context, person, weapon, direction, i), weapon.range)
            for i in range(weapon.pellets)
        ]
        own = person.vehicle if person.act == SIT else NOBODY
        hits = cast(context, rays, SOLIDS, person.group, own, person.id)
    return rays, [hit._replace(point=hit.point + moves.get(hit.id, ZERO)) for hit in hits]


def _is_clear_shot(context: CityContext, officer: PersonState, hit: RayHit) -> bool:
    """Whether it endangers nobody but the suspect."""
    car = context.car(hit.id)
    if car:
        return car.id == officer.quarry_vehicle
    return hit.id == officer.quarry_id or context.person(hit.id) is None


def _pellet_direction(
    context: CityContext, person: PersonState, weapon: Weapon, direction: Vec3, pellet: int
) -> Vec3:
    """The first pellet goes straight, and the rest are spread uniformly over a cone."""
    if not pellet:
        return direction
    off, turn = (
        weapon.spread * math.sqrt(context.random_unit(person.id, 2 * pellet)),
        math.tau * context.random_unit(person.id, 2 * pellet + 1),
    )
    left = heading_vector(heading_of(direction) + math.pi / 2)
    return direction * elementary.cos(off) + (
        left * elementary.cos(turn) + cross(direction, left) * elementary.sin(turn)
    ) * elementary.sin(off)


def _apply_hit(
    context: CityContext, shooter: PersonState, weapon: Weapon, pellet: int, ray: Ray, ray_hit: RayHit
) -> None:
    hit = None if ray_hit.id == NOTHING else ray_hit.id
    surface = None if ray_hit.surface == NO_SURFACE else context.level.surfaces[ray_hit.surface].name
    context.report(
        Shot(context.tick, shooter.id, weapon.name, pellet, ray.origin, ray_hit.point, hit, surface)
    )
    damage = weapon.damage * (context.rules.npc_damage_share if shooter.temporary else 1.0)
    if victim := context.person(ray_hit.id):
        is_hit = hurt_person(context, victim, damage, "shot", shooter.id, ray_hit.point, ray.direction)
        if is_hit and weapon.stuns and victim.act != SIT:
            knock_down(context, victim, knockdown_time(context, victim), victim.heading)
    elif car := context.car(ray_hit.id):
        hurt_vehicle(context, car, damage, "shot", shooter.id, ray_hit.point, ray.direction)
        if weapon.damage and car.state.health <= context.rules.bullet_fire_health:
            ignite(context, car, shooter.id)


def _punch(context: CityContext, person: PersonState, weapon: Weapon) -> None:
    """Hit everyone standing in the half-circle in front."""
    people, here, direction = context.people, vec(person.position), heading_vector(aim_of(person))
    offsets = people["position"] - here
    near = (
        (square(offsets).sum(axis=1) <= square(weapon.range))
        & (people["group"] == person.group)
        & ~are_hidden(people)
    )
    victims = [
        other
        for other in context.people_where(
            near & (people["act"] != SIT) & (people["act"] != DOWN) & (people["id"] != person.id)
        )
        if dot(vec(other.position) - here, direction) >= 0.0
        and cast(context, [ray_between(here, vec(other.position))], FLOORS)[0].id == NOTHING
    ]
    fist = muzzle_of(context, person)
    hit = victims[0].id if victims else None
    context.report(
        Shot(context.tick, person.id, weapon.name, 0, fist, fist + direction * weapon.range, hit, None)
    )
    for victim in victims:
        offset = horizontal(vec(victim.position) - here)
        away = unit(offset) if length(offset) > 1e-6 else direction
        if hurt_person(context, victim, weapon.damage, "punch", person.id, None, away):
            shove(victim, (away + UP * _PUNCH_LIFT) * context.rules.punch_shove)
            if weapon.stuns:
                knock_down(context, victim, knockdown_time(context, victim), heading_of(away))
    _consume_shot(context, person, weapon)
