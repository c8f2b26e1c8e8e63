"""A vehicle brought low catches fire, burns and blows up. Water puts it out, and lava starts it."""

import math

from fishtail.city.core import Car, Core
from fishtail.city.damage.blasts import blast, is_in, light
from fishtail.city.damage.harm import hurt_person, hurt_vehicle
from fishtail.city.layout import are_inside
from fishtail.city.lookup import toward
from fishtail.city.seats.seating import put_out
from fishtail.common.vectors import UP, put, vec
from fishtail.world.commands import SetVelocity

_TUMBLE = 3.0  # rad/s, of a car-sized wreck that is thrown up
_CAR_RADIUS = 2.5
_TALLEST = 5.0  # m from a centre of mass down to the bottom of its body


def burn(core: Core) -> None:
    cars, rules, layout = core.cars, core.rules, core.layout
    if len(layout.lava) and rules.damage:
        over = are_inside(layout.lava, core.car_positions() - UP * _TALLEST, 2 * _TALLEST)
        for car in core.cars_where(over & (cars["health"] > 0.0)):
            if is_in(layout.lava, car):
                hurt_vehicle(core, car, car.state.health, "lava")
    used = cars["id"] > 0
    if len(layout.water):
        watched = used & ((cars["health"] <= rules.smoke_health) | cars["burning"] | cars["in_water"])
        if watched.any():
            cars["in_water"] = False
            for car in core.cars_where(
                watched & are_inside(layout.water, core.car_positions() - UP * _TALLEST, 2 * _TALLEST)
            ):
                car.state.in_water = is_in(layout.water, car)
            cars["burning"] &= ~cars["in_water"]
    if not (rules.vehicle_fire and rules.damage):
        cars["burning"] = False
        return
    low = (
        used
        & (cars["health"] <= rules.fire_health)
        & ~(cars["burning"] | cars["exploded"] | cars["in_water"])
    )
    for car in core.cars_where(low) if low.any() else ():
        light(core, car, car.state.harmed_by)
    if cars["burning"].any():
        second = ((core.tick - cars["lit_tick"]) % core.ticks(1.0) == 0) & (cars["lit_tick"] < core.tick)
        for car in core.cars_where(cars["burning"] & (second | (cars["fuse_tick"] <= core.tick))):
            _burn_on(core, car)


def _burn_on(core: Core, car: Car) -> None:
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


def _blow_up(core: Core, car: Car) -> None:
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
        size = max(car.build.radius / _CAR_RADIUS, 1.0)
        spin = toward(math.tau * core.chance(car.id)) * (0.0 if car.entry.trailer_id else _TUMBLE / size**2)
        rise = UP * (rules.blast_throw / math.sqrt(size))
        core.submit(SetVelocity(car.id, vec(car.body.velocity) + rise, vec(car.body.angular_velocity) + spin))
