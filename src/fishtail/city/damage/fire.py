"""Vehicle fires: ignition at low health or in lava, burning and explosion. Water quenches and floods."""

import math
from typing import Any

import numpy as np

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.damage.blasts import blast, ignite
from fishtail.city.hit_points import hurt_person, hurt_vehicle
from fishtail.city.seats.seating import eject
from fishtail.city.spatial.geometry import heading_vector, is_in_pool
from fishtail.city.state.tables import NOBODY, SIT, CarState, CityTables, Region
from fishtail.compute.elementary import square
from fishtail.compute.kernels import bound_on_first_call, entry_kernel
from fishtail.compute.records import Ints, Table
from fishtail.compute.vectors import UP, put, vec
from fishtail.engine.water import STALLING_FLOOD
from fishtail.vehicle.tables import VehicleParams
from fishtail.world.commands import SetVelocity

_WRECK_SPIN = 3.0  # rad/s, of a car-sized wreck that is thrown up
_CAR_RADIUS = 2.5
_IN_LAVA, _BURN_DUE, _LOW_HEALTH, _FLOODED = 1, 2, 3, 4


def update_fires(context: CityContext) -> None:
    actions = np.zeros(len(context.cars), np.int64)
    if not _classify_fires(
        context.tables,
        context.cars,
        context.body_store.vehicle_params.rows,
        context.fixtures.pools,
        context.tick,
        actions,
    ):
        return
    for car in context.cars_where(actions > 0):
        if actions[car.index] == _FLOODED:
            for person in context.occupants(car.id):
                if person.health > 0.0:
                    eject(context, person, car)
            continue
        if actions[car.index] == _IN_LAVA:
            hurt_vehicle(context, car, car.state.health, "lava")
        if actions[car.index] == _BURN_DUE:
            _update_burning(context, car)
        else:
            ignite(context, car, car.state.harmed_by)


@entry_kernel
def classify_fires(
    tables: CityTables,
    cars: Table[CarState],
    vehicle_params: Table[VehicleParams],
    pools: Table[Region],
    tick: int,
    actions: Ints,
) -> bool:
    """Put out vehicles in water, and list in `actions` what Python must do. Return whether any is due."""
    rules, second, has_action = tables.rules[0], max(int(1.0 / tables.options[0].dt + 0.5), 1), False
    for index in range(len(cars)):
        car, row = cars[index], vehicle_params[index].body
        if car.id == NOBODY:
            continue
        car.in_water, in_lava = False, False
        for pool in pools:
            if is_in_pool(pool, tables.bodies[row], tables.body_params[row]):
                car.in_water, in_lava = car.in_water or not pool.lava, in_lava or pool.lava
        may_burn = rules.damage and rules.vehicle_fire and not car.in_water
        car.burning &= may_burn
        if in_lava and car.health > 0.0 and rules.damage:
            actions[index] = _IN_LAVA
        elif car.burning and (
            tick >= car.fuse_tick or (tick > car.lit_tick and (tick - car.lit_tick) % second == 0)
        ):
            actions[index] = _BURN_DUE
        elif may_burn and car.health <= rules.fire_health and not (car.burning or car.exploded):
            actions[index] = _LOW_HEALTH
        elif car.in_water and tables.bodies[row].flood > STALLING_FLOOD:
            for person in tables.people:
                if person.act == SIT and person.vehicle == car.id and person.health > 0.0:
                    actions[index] = _FLOODED
        has_action |= actions[index] > 0
    return has_action


_classify_fires: Any = bound_on_first_call(classify_fires)


def _update_burning(context: CityContext, car: VehicleRows) -> None:
    state, rules = car.state, context.rules
    if context.tick < state.fuse_tick:
        if state.health > 0.0:
            hurt_vehicle(context, car, rules.fire_vehicle_damage, "fire", state.fire_owner)
        for person in context.occupants(car.id):
            hurt_person(context, person, rules.fire_occupant_damage, "fire", state.fire_owner)
    elif state.exploded:
        state.burning = False
    else:
        _explode(context, car)


def _explode(context: CityContext, car: VehicleRows) -> None:
    state, rules, owner = car.state, context.rules, car.state.fire_owner
    if state.health > 0.0:
        hurt_vehicle(context, car, state.health, "blast", owner)
    state.exploded, state.fuse_tick = True, context.after(rules.blaze_time)
    for person in context.occupants(car.id):
        hurt_person(context, person, person.health, "blast", owner)
        if car.spec.single_track:
            eject(context, person, car)
            put(person.velocity, vec(car.body.velocity))
    radius = min(rules.blast_radius + rules.blast_radius_per_metre * car.spec.length / 2, rules.largest_blast)
    blast(context, car.centre, radius, rules.blast_damage, owner, car.entry.group, car.id)
    if not car.body.proxy:
        size = max(car.params.radius / _CAR_RADIUS, 1.0)
        spin = heading_vector(math.tau * context.random_unit(car.id)) * (
            0.0 if car.entry.trailer_id else _WRECK_SPIN / square(size)
        )
        rise = UP * (rules.blast_throw / math.sqrt(size))
        context.submit(
            SetVelocity(car.id, vec(car.body.velocity) + rise, vec(car.body.angular_velocity) + spin)
        )
