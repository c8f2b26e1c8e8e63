"""Rockets and grenades in flight."""

import math

from fishtail.city.context import CityContext
from fishtail.city.damage.blasts import blast
from fishtail.city.people.collide_and_slide import MIN_FLOOR_NORMAL_Z
from fishtail.city.queries import SOLIDS, cast, ray_between
from fishtail.city.spatial.geometry import heading_vector
from fishtail.city.state.row_view import row_at
from fishtail.city.state.tables import NOBODY, SIT, PersonState, ProjectileState
from fishtail.city.weapons.aiming import aim_of
from fishtail.compute import elementary
from fishtail.compute.vectors import UP, ZERO, Vec3, dot, length, put, vec
from fishtail.vehicle.tables import LEVEL_ID
from fishtail.world.commands import TakeId
from fishtail.world.query_kernels import NOTHING

_SKIN = 0.05  # m kept between a projectile and what it hits
_RESTITUTION, _TANGENT_RETENTION = (
    0.25,
    0.2,
)  # the fractions of normal and tangential speed that a bounce keeps
_REST_SPEED = 0.5  # m/s


def throw_velocity(context: CityContext, thrower: PersonState, hand: Vec3, distance: float) -> Vec3:
    """The velocity that lands `distance` away, on ground as high as the thrower's."""
    angle, rules = context.rules.grenade_angle, context.rules
    drop = hand.z - thrower.position[2] + rules.person_height / 2
    speed = distance * math.sqrt(context.simulation.gravity / (2 * (drop + distance * elementary.tan(angle))))
    return (heading_vector(aim_of(thrower)) + UP * elementary.tan(angle)) * speed


def launch(context: CityContext, owner: PersonState, start: Vec3, velocity: Vec3, fuse_tick: int) -> None:
    projectile = row_at(ProjectileState, context.store.missiles, context.store.add_rows("missiles"))
    projectile.id, projectile.weapon, projectile.fuse_tick = (
        context.simulation.next_id,
        owner.weapon,
        fuse_tick,
    )
    projectile.owner, projectile.group = owner.id, owner.group
    projectile.ignored = owner.vehicle if owner.act == SIT else NOBODY
    put(projectile.position, start)
    put(projectile.velocity, velocity)
    context.submit(TakeId())


def update_projectiles(context: CityContext) -> None:
    table, row = context.store.missiles, 0
    while row < len(table.rows):
        projectile = row_at(ProjectileState, table, row)
        weapon = context.weapons[projectile.weapon]
        put(projectile.previous_position, vec(projectile.position))
        has_struck = (
            _move_rocket(context, projectile)
            if weapon.kind == "rocket"
            else _move_grenade(context, projectile)
        )
        if has_struck or context.tick >= projectile.fuse_tick:
            point, owner, group = vec(projectile.position), projectile.owner, projectile.group
            context.store.remove_row("missiles", row)
            blast(context, point, weapon.blast_radius, weapon.damage, owner, group)
        else:
            row += 1


def _move_rocket(context: CityContext, rocket: ProjectileState) -> bool:
    ray = ray_between(vec(rocket.position), vec(rocket.position) + vec(rocket.velocity) * context.dt)
    ray_hit = cast(context, [ray], SOLIDS, rocket.group, rocket.ignored, rocket.owner)[0]
    put(rocket.position, ray_hit.point + (ZERO if ray_hit.id == NOTHING else ray_hit.normal * _SKIN))
    return ray_hit.id != NOTHING


def _move_grenade(context: CityContext, grenade: ProjectileState) -> bool:
    if grenade.resting:
        return False
    start, fall = vec(grenade.position), UP * (-context.simulation.gravity * context.dt)
    velocity = vec(grenade.velocity) + fall
    ray = ray_between(start, start + (velocity - fall * 0.5) * context.dt)
    ray_hit = cast(context, [ray], SOLIDS, grenade.group, grenade.ignored)[0]
    put(grenade.position, ray_hit.point)
    if ray_hit.id != NOTHING:
        into = ray_hit.normal * dot(velocity, ray_hit.normal)
        velocity = (velocity - into) * _TANGENT_RETENTION - into * _RESTITUTION
        put(grenade.position, ray_hit.point + ray_hit.normal * _SKIN)
        grenade.resting = (
            ray_hit.id == LEVEL_ID
            and ray_hit.normal.z > MIN_FLOOR_NORMAL_Z
            and length(velocity) < _REST_SPEED
        )
    put(grenade.velocity, ZERO if grenade.resting else velocity)
    return False
