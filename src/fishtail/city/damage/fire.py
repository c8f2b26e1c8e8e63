"""A vehicle brought low catches fire, burns and blows up. Water puts it out, and lava starts it."""

import math
from typing import Any

import numpy as np

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.damage.blasts import blast, light
from fishtail.city.damage.hit_points import hurt_person, hurt_vehicle
from fishtail.city.lookup import is_in_pool, toward
from fishtail.city.seats.seating import put_out
from fishtail.city.state.tables import NOBODY, CarState, CityTables, Region
from fishtail.compute.kernels import bound_on_first_call, entry_kernel
from fishtail.compute.records import Ints, Table
from fishtail.compute.vectors import UP, put, vec
from fishtail.vehicle.tables import VehicleParams
from fishtail.world.commands import SetVelocity

_TUMBLE = 3.0  # rad/s, of a car-sized wreck that is thrown up
_CAR_RADIUS = 2.5
_IN_LAVA, _BURNS_ON, _IS_LOW = 1, 2, 3


def burn(core: CityContext) -> None:
    news = np.zeros(len(core.cars), np.int64)
    if not _watch_fires(
        core.scene, core.cars, core.body_store.vehicle_params.rows, core.layout.pools, core.tick, news
    ):
        return
    for car in core.cars_where(news > 0):
        if news[car.index] == _IN_LAVA:
            hurt_vehicle(core, car, car.state.health, "lava")
        if news[car.index] == _BURNS_ON:
            _burn_on(core, car)
        else:
            light(core, car, car.state.harmed_by)


@entry_kernel
def watch_fires(
    scene: CityTables,
    cars: Table[CarState],
    vehicle_params: Table[VehicleParams],
    pools: Table[Region],
    tick: int,
    news: Ints,
) -> bool:
    """Put out what is in water, and note in `news` the vehicles that need more. Return whether any do."""
    rules, second, has_news = scene.rules[0], max(int(1.0 / scene.setting[0].dt + 0.5), 1), False
    for index in range(len(cars)):
        car, row = cars[index], vehicle_params[index].body
        if car.id == NOBODY:
            continue
        car.in_water, in_lava = False, False
        for pool in pools:
            if is_in_pool(pool, scene.bodies[row], scene.body_params[row]):
                car.in_water, in_lava = car.in_water or not pool.lava, in_lava or pool.lava
        may_burn = rules.damage and rules.vehicle_fire and not car.in_water
        car.burning &= may_burn
        if in_lava and car.health > 0.0 and rules.damage:
            news[index] = _IN_LAVA
        elif car.burning and (
            tick >= car.fuse_tick or (tick > car.lit_tick and (tick - car.lit_tick) % second == 0)
        ):
            news[index] = _BURNS_ON
        elif may_burn and car.health <= rules.fire_health and not (car.burning or car.exploded):
            news[index] = _IS_LOW
        has_news |= news[index] > 0
    return has_news


_watch_fires: Any = bound_on_first_call(watch_fires)


def _burn_on(core: CityContext, car: VehicleRows) -> None:
    state, rules = car.state, core.rules
    if core.tick < state.fuse_tick:
        if state.health > 0.0:
            hurt_vehicle(core, car, rules.fire_vehicle_damage, "fire", state.fire_owner)
        for person in core.occupants(car.id):
            hurt_person(core, person, rules.fire_occupant_damage, "fire", state.fire_owner)
    elif state.exploded:
        state.burning = False
    else:
        _blow_up(core, car)


def _blow_up(core: CityContext, car: VehicleRows) -> None:
    state, rules, owner = car.state, core.rules, car.state.fire_owner
    if state.health > 0.0:
        hurt_vehicle(core, car, state.health, "blast", owner)
    state.exploded, state.fuse_tick = True, core.after(rules.blaze_time)
    for person in core.occupants(car.id):
        hurt_person(core, person, person.health, "blast", owner)
        if car.spec.single_track:
            put_out(core, person, car)
            put(person.velocity, vec(car.body.velocity))
    radius = min(rules.blast_radius + rules.blast_radius_per_metre * car.spec.length / 2, rules.largest_blast)
    blast(core, car.centre, radius, rules.blast_damage, owner, car.entry.group, car.id)
    if not car.body.proxy:
        size = max(car.params.radius / _CAR_RADIUS, 1.0)
        spin = toward(math.tau * core.chance(car.id)) * (0.0 if car.entry.trailer_id else _TUMBLE / size**2)
        rise = UP * (rules.blast_throw / math.sqrt(size))
        core.submit(SetVelocity(car.id, vec(car.body.velocity) + rise, vec(car.body.angular_velocity) + spin))
