"""Blasts, which fade to nothing at their edge, and the fires that they and bullets light."""

import math

import numpy as np

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.crowds.panic import scare_all
from fishtail.city.damage.hit_points import hurt_person, hurt_vehicle
from fishtail.city.lookup import flat, is_in_pool, toward
from fishtail.city.people.posture import begin, shove
from fishtail.city.state.tables import CLIMB, NOBODY, SIT, STAND
from fishtail.compute.vectors import UP, Vec3, axes_of, clamp, dot, length, quat, to_world, unit, vec
from fishtail.vehicle.tables import PROP, BodyParams, BodyState
from fishtail.world.city_events import CaughtFire, Exploded
from fishtail.world.commands import ApplyImpulse

_LIFT = 0.5  # of a shove, upward
_SHOVED_MASS = 1400.0  # kg: anything heavier moves less
_CAR_HALF_LENGTH = 2.6  # m: a longer vehicle is measured from its spine, and not from its centre


def light(core: CityContext, car: VehicleRows, owner: int, fuse: float | None = None) -> None:
    """Set a vehicle on fire, if it can burn, or else shorten its fuse."""
    state, rules = car.state, core.rules
    can_burn = rules.damage and rules.vehicle_fire and "pedals" not in car.spec.features
    if (
        not can_burn
        or state.exploded
        or any(is_in_pool(pool, car.body, car.params) for pool in core.layout.water)
    ):
        return
    if state.burning:
        state.fuse_tick = state.fuse_tick if fuse is None else min(state.fuse_tick, core.after(fuse))
        return
    seconds = rules.fuse_time + rules.fuse_per_metre * car.spec.length / 2 if fuse is None else fuse
    state.burning, state.lit_tick, state.fuse_tick, state.fire_owner = (
        True,
        core.tick,
        core.after(seconds),
        owner,
    )
    core.report(CaughtFire(core.tick, car.id, owner or None))


def blast(
    core: CityContext, point: Vec3, radius: float, damage: float, by: int, group: int, source: int = NOBODY
) -> None:
    """`source` is the vehicle that blew up, if one did."""
    core.report(Exploded(core.tick, point, radius, source or None, by or None))
    people = core.people
    near = (np.linalg.norm(people["position"] - point, axis=1) < radius) & (people["group"] == group)
    for person in core.people_where(near & ((people["act"] != SIT) | people["open_seat"])):
        offset = vec(person.position) - point
        share, way = 1.0 - length(offset) / radius, _away(offset, core.chance(person.id))
        is_hit = hurt_person(core, person, damage * share, "blast", by, None, unit(way))
        if (is_hit or person.health <= 0.0) and person.act != SIT:
            if person.act == CLIMB:
                begin(core, person, STAND)
            shove(person, way * (core.rules.blast_person_shove * share))
    _blast_bodies(core, point, radius, damage, by, group, source)
    scare_all(core, point)


def _blast_bodies(
    core: CityContext, point: Vec3, radius: float, damage: float, by: int, group: int, source: int
) -> None:
    bodies, body_params, rules = core.body_store.bodies.rows, core.body_store.body_params.rows, core.rules
    near = np.linalg.norm(bodies["position"] - point, axis=1) < radius + body_params["radius"]
    near &= (body_params["group"] == group) & (body_params["kind"] <= PROP) & (body_params["owner"] != source)
    nearest: dict[int, tuple[float, Vec3]] = {}
    for row in near.nonzero()[0].tolist():
        body, params = core.body_at(row)
        offset = _nearest_on_spine(body, params, point) - point
        if (distance := length(offset)) >= radius:
            continue
        way = _away(offset, core.chance(params.id))
        shoved = rules.blast_person_shove if params.kind == PROP else rules.blast_vehicle_shove
        if not body.proxy:
            strength = shoved * (1.0 - distance / radius) * min(params.mass, _SHOVED_MASS)
            core.submit(ApplyImpulse(params.id, way * strength, None))
        nearest[params.owner] = min(nearest.get(params.owner, (math.inf, way)), (distance, way))
    for owner, (distance, way) in nearest.items():
        if car := core.car(owner):
            hurt_vehicle(core, car, damage * (1.0 - distance / radius), "blast", by, None, unit(way))
            if distance < (inner := radius * rules.chain_share):
                light(
                    core,
                    car,
                    by,
                    rules.chain_fuse_near + (rules.chain_fuse_far - rules.chain_fuse_near) * distance / inner,
                )
            elif car.state.health <= rules.blast_fire_health:
                light(core, car, by)


def _nearest_on_spine(body: BodyState, params: BodyParams, point: Vec3) -> Vec3:
    axes = axes_of(quat(body.orientation))
    centre, spare = (
        vec(body.position) + to_world(axes, vec(params.centre)),
        max(params.box_half[0] - _CAR_HALF_LENGTH, 0.0),
    )
    return centre + axes.forward * clamp(dot(point - centre, axes.forward), -spare, spare)


def _away(offset: Vec3, chance: float) -> Vec3:
    """Outward and somewhat up. From the very centre, it is any way."""
    return (unit(flat(offset)) if length(flat(offset)) > 1e-6 else toward(math.tau * chance)) + UP * _LIFT
