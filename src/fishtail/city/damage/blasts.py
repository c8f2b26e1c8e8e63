"""Explosions, whose damage falls linearly to 0 at their radius, and the ignition of vehicles."""

import math

import numpy as np

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.hit_points import hurt_person, hurt_vehicle
from fishtail.city.people.panic import scare_all
from fishtail.city.people.posture import shove, start_act
from fishtail.city.spatial.geometry import heading_vector, horizontal, is_in_pool
from fishtail.city.state.tables import CLIMB, NOBODY, SIT, STAND
from fishtail.compute.vectors import UP, Vec3, axes_of, clamp, dot, length, quat, to_world, unit, vec
from fishtail.vehicle.tables import PROP, BodyParams, BodyState
from fishtail.world.city_events import CaughtFire, Exploded
from fishtail.world.commands import ApplyImpulse

_LIFT = 0.5  # upward impulse, as a fraction of the horizontal
_REFERENCE_MASS = 1400.0  # kg: anything heavier moves less
_CAR_HALF_LENGTH = 2.6  # m: a longer vehicle's distance is measured from its long axis


def ignite(context: CityContext, car: VehicleRows, owner: int, fuse: float | None = None) -> None:
    """Set a vehicle on fire, if it can burn, or else shorten its fuse."""
    state, rules = car.state, context.rules
    can_burn = rules.damage and rules.vehicle_fire and "pedals" not in car.spec.features
    if (
        not can_burn
        or state.exploded
        or state.kept_by
        or any(is_in_pool(pool, car.body, car.params) for pool in context.fixtures.water)
    ):
        return
    if state.burning:
        state.fuse_tick = state.fuse_tick if fuse is None else min(state.fuse_tick, context.after(fuse))
        return
    seconds = rules.fuse_time + rules.fuse_per_metre * car.spec.length / 2 if fuse is None else fuse
    state.burning, state.lit_tick, state.fuse_tick, state.fire_owner = (
        True,
        context.tick,
        context.after(seconds),
        owner,
    )
    context.report(CaughtFire(context.tick, car.id, owner or None))


def blast(
    context: CityContext, point: Vec3, radius: float, damage: float, by: int, group: int, source: int = NOBODY
) -> None:
    """Damage and push everything within `radius`. `source` is the vehicle that exploded, if any."""
    context.report(Exploded(context.tick, point, radius, source or None, by or None))
    people = context.people
    near = (np.linalg.norm(people["position"] - point, axis=1) < radius) & (people["group"] == group)
    for person in context.people_where(near & ((people["act"] != SIT) | people["open_seat"])):
        offset = vec(person.position) - point
        fraction, direction = (
            1.0 - length(offset) / radius,
            _blast_direction(offset, context.random_unit(person.id)),
        )
        is_hit = hurt_person(context, person, damage * fraction, "blast", by, None, unit(direction))
        if (is_hit or person.health <= 0.0) and person.act != SIT:
            if person.act == CLIMB:
                start_act(context, person, STAND)
            shove(person, direction * (context.rules.blast_person_shove * fraction))
    _blast_bodies(context, point, radius, damage, by, group, source)
    scare_all(context, point)


def _blast_bodies(
    context: CityContext, point: Vec3, radius: float, damage: float, by: int, group: int, source: int
) -> None:
    bodies, body_params, rules = (
        context.body_store.bodies.rows,
        context.body_store.body_params.rows,
        context.rules,
    )
    near = np.linalg.norm(bodies["position"] - point, axis=1) < radius + body_params["radius"]
    near &= (body_params["group"] == group) & (body_params["kind"] <= PROP) & (body_params["owner"] != source)
    nearest: dict[int, tuple[float, Vec3]] = {}
    for row in near.nonzero()[0].tolist():
        body, params = context.body_at(row)
        offset = _nearest_on_axis(body, params, point) - point
        if (distance := length(offset)) >= radius:
            continue
        direction = _blast_direction(offset, context.random_unit(params.id))
        shoved = rules.blast_person_shove if params.kind == PROP else rules.blast_vehicle_shove
        car = context.car(params.owner)
        if not (body.proxy or (car and car.state.kept_by)):
            strength = shoved * (1.0 - distance / radius) * min(params.mass, _REFERENCE_MASS)
            context.submit(ApplyImpulse(params.id, direction * strength, None))
        nearest[params.owner] = min(nearest.get(params.owner, (math.inf, direction)), (distance, direction))
    for owner, (distance, direction) in nearest.items():
        if car := context.car(owner):
            hurt_vehicle(context, car, damage * (1.0 - distance / radius), "blast", by, None, unit(direction))
            if distance < (inner := radius * rules.chain_share):
                ignite(
                    context,
                    car,
                    by,
                    rules.chain_fuse_near + (rules.chain_fuse_far - rules.chain_fuse_near) * distance / inner,
                )
            elif car.state.health <= rules.blast_fire_health:
                ignite(context, car, by)


def _nearest_on_axis(body: BodyState, params: BodyParams, point: Vec3) -> Vec3:
    axes = axes_of(quat(body.orientation))
    centre, spare = (
        vec(body.position) + to_world(axes, vec(params.centre)),
        max(params.box_half[0] - _CAR_HALF_LENGTH, 0.0),
    )
    return centre + axes.forward * clamp(dot(point - centre, axes.forward), -spare, spare)


def _blast_direction(offset: Vec3, random_unit: float) -> Vec3:
    """Outward and partly upward. At the exact centre, the heading is random."""
    return (
        unit(horizontal(offset))
        if length(horizontal(offset)) > 1e-6
        else heading_vector(math.tau * random_unit)
    ) + UP * _LIFT
