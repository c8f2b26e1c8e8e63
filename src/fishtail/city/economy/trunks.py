"""A vehicle's trunk, which holds one item in each of its `trunk_slots`."""

import math

import numpy as np

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.economy.items import Item, collect, item_named
from fishtail.city.state.row_view import row_at
from fishtail.city.state.tables import STAND, WEAPON, CargoState, PersonState
from fishtail.city.weapon_definitions import FISTS
from fishtail.compute.vectors import vec
from fishtail.world.city_events import Stowed

_STOCK_BY_LIVERY = {"police": ("shotgun",), "ambulance": ("health", "health")}
_SEARCH_RADIUS = 20.0  # m from a person to the middle of a vehicle whose tail may be in reach


def cargo_of(context: CityContext, vehicle_id: int) -> list[Item]:
    cargo = context.store.cargo.rows
    return [
        Item(*row) for row in cargo[["item", "weapon", "amount"]][cargo["vehicle"] == vehicle_id].tolist()
    ]


def has_free_slot(context: CityContext, car: VehicleRows) -> bool:
    return bool(np.count_nonzero(context.store.cargo.rows["vehicle"] == car.id) < car.spec.trunk_slots)


def load_trunk(context: CityContext, car: VehicleRows, item: Item) -> bool:
    """Return whether there was room."""
    if not has_free_slot(context, car):
        return False
    slot = row_at(CargoState, context.store.cargo, context.store.add_rows("cargo"))
    slot.vehicle, (slot.item, slot.weapon, slot.amount) = car.id, item
    return True


def stow(context: CityContext, person: PersonState, car: VehicleRows, item: Item) -> bool:
    if is_stowed := load_trunk(context, car, item):
        context.report(Stowed(context.tick, person.id, car.id, item.name_in(context.weapons), item.amount))
    return is_stowed


def empty_trunk(context: CityContext, vehicle_id: int) -> list[Item]:
    items = cargo_of(context, vehicle_id)
    context.store.cargo.keep(context.store.cargo.rows["vehicle"] != vehicle_id)
    return items


def stock_trunk(context: CityContext, car: VehicleRows) -> None:
    """Fill the trunk of a vehicle that the city has spawned."""
    for name in _STOCK_BY_LIVERY.get(car.spec.livery or "", ()):
        load_trunk(context, car, item_named(context, name))


def trunk_in_reach(context: CityContext, person: PersonState) -> VehicleRows | None:
    """The vehicle at rest whose tail a person stands at."""
    if person.act != STAND or not len(context.cars):
        return None
    rules, near = context.rules, np.linalg.norm(context.car_positions() - person.position, axis=1)
    gaps = {
        car: math.dist(car.centre - car.forward * (car.spec.length / 2), vec(person.position))
        for car in context.cars_where(near < _SEARCH_RADIUS)
        if car.spec.trunk_slots
        and car.ground_speed <= rules.boarding_speed
        and car.entry.group == person.group
        and not car.is_locked_to(person)
    }
    nearest = min(gaps, key=gaps.__getitem__, default=None)
    return nearest if nearest and gaps[nearest] <= rules.trunk_reach else None


def trunk_action(context: CityContext, person: PersonState, car: VehicleRows) -> str | None:
    """With a weapon in hand a person stows it, and with fists takes things out."""
    if person.weapon != FISTS and car.state.health > 0.0 and has_free_slot(context, car):
        return "stow"
    return "take" if cargo_of(context, car.id) else None


def use_trunk(context: CityContext, person: PersonState) -> bool:
    car = trunk_in_reach(context, person)
    action = car and trunk_action(context, person, car)
    if car and action == "stow":
        stow(context, person, car, Item(WEAPON, person.weapon, int(person.stock[person.weapon]) - 1))
        person.stock[person.weapon], person.weapon, person.fuse_tick = 0.0, FISTS, 0
        return True
    if not (car and action):
        return False
    cargo, items = context.store.cargo, cargo_of(context, car.id)
    taken = cargo.rows["vehicle"] == car.id
    taken[taken.copy()] = [collect(context, person, item) for item in items]
    cargo.keep(~taken)
    return bool(taken.any())
