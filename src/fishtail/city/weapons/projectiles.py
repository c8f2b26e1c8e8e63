"""Rockets and grenades in flight."""

import math

from fishtail.city.context import CityContext
from fishtail.city.damage.blasts import blast
from fishtail.city.lookup import toward
from fishtail.city.people.collide_and_slide import FLOOR
from fishtail.city.queries import SOLIDS, cast, ray_between
from fishtail.city.state.row_view import row_at
from fishtail.city.state.tables import NOBODY, SIT, PersonState, ProjectileState
from fishtail.city.weapons.aiming import aim_of
from fishtail.compute.vectors import UP, ZERO, Vec3, dot, length, put, vec
from fishtail.vehicle.tables import LEVEL_ID
from fishtail.world.commands import TakeId
from fishtail.world.query_kernels import NOTHING

_SKIN = 0.05  # m, that a missile keeps from what it has met
_BOUNCE, _SKID = 0.25, 0.2  # the shares of its speed that a grenade keeps, off a surface and along it
_RESTING = 0.5  # m/s


def lob(core: CityContext, thrower: PersonState, hand: Vec3, distance: float) -> Vec3:
    """The velocity that lands `distance` away, on ground as high as the thrower's."""
    angle, rules = core.rules.grenade_angle, core.rules
    drop = hand.z - thrower.position[2] + rules.person_height / 2
    pace = distance * math.sqrt(core.simulation.gravity / (2 * (drop + distance * math.tan(angle))))
    return (toward(aim_of(thrower)) + UP * math.tan(angle)) * pace


def launch(core: CityContext, owner: PersonState, start: Vec3, velocity: Vec3, fuse_tick: int) -> None:
    missile = row_at(ProjectileState, core.store.missiles, core.store.add_rows("missiles"))
    missile.id, missile.weapon, missile.fuse_tick = core.simulation.next_id, owner.weapon, fuse_tick
    missile.owner, missile.group = owner.id, owner.group
    missile.ignored = owner.vehicle if owner.act == SIT else NOBODY
    put(missile.position, start)
    put(missile.velocity, velocity)
    core.submit(TakeId())


def fly_missiles(core: CityContext) -> None:
    table, row = core.store.missiles, 0
    while row < len(table.rows):
        missile = row_at(ProjectileState, table, row)
        weapon = core.weapons[missile.weapon]
        put(missile.previous_position, vec(missile.position))
        has_struck = _fly(core, missile) if weapon.kind == "rocket" else _tumble(core, missile)
        if has_struck or core.tick >= missile.fuse_tick:
            point, owner, group = vec(missile.position), missile.owner, missile.group
            core.store.remove_row("missiles", row)
            blast(core, point, weapon.blast_radius, weapon.damage, owner, group)
        else:
            row += 1


def _fly(core: CityContext, rocket: ProjectileState) -> bool:
    ray = ray_between(vec(rocket.position), vec(rocket.position) + vec(rocket.velocity) * core.dt)
    struck = cast(core, [ray], SOLIDS, rocket.group, rocket.ignored, rocket.owner)[0]
    put(rocket.position, struck.point + (ZERO if struck.id == NOTHING else struck.normal * _SKIN))
    return struck.id != NOTHING


def _tumble(core: CityContext, grenade: ProjectileState) -> bool:
    if grenade.resting:
        return False
    start, fall = vec(grenade.position), UP * (-core.simulation.gravity * core.dt)
    velocity = vec(grenade.velocity) + fall
    ray = ray_between(start, start + (velocity - fall * 0.5) * core.dt)
    struck = cast(core, [ray], SOLIDS, grenade.group, grenade.ignored)[0]
    put(grenade.position, struck.point)
    if struck.id != NOTHING:
        into = struck.normal * dot(velocity, struck.normal)
        velocity = (velocity - into) * _SKID - into * _BOUNCE
        put(grenade.position, struck.point + struck.normal * _SKIN)
        grenade.resting = struck.id == LEVEL_ID and struck.normal.z > FLOOR and length(velocity) < _RESTING
    put(grenade.velocity, ZERO if grenade.resting else velocity)
    return False
