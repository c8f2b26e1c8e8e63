"""Garages that keep a player's car, and those that respray it."""

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.economy.items import pay
from fishtail.city.hit_points import repair
from fishtail.city.law.heat import set_heat
from fishtail.city.spatial.geometry import is_inside
from fishtail.city.state.tables import NOBODY, PLAYER, PersonState, Region
from fishtail.world.city_events import Garaged, GotOut, Resprayed

GARAGE_INTERVAL = 0.25  # s
MAX_COATS = 256


def keep_parked_cars(context: CityContext) -> None:
    for event in context.events[:] if context.fixtures.parking else ():
        if isinstance(event, GotOut) and event.seat == 0:
            person, car = context.person(event.id), context.car(event.vehicle)
            if person and car and person.kind == PLAYER and _may_be_kept(context, car):
                car.state.kept_by = person.id
                context.report(Garaged(context.tick, person.id, car.id))


def update_garages(context: CityContext) -> None:
    fixtures, rules = context.fixtures, context.rules
    for car in context.cars_where(context.cars["kept_by"] != NOBODY) if fixtures.parking else ():
        if not (context.person(car.state.kept_by) and _may_be_kept(context, car)):
            car.state.kept_by = NOBODY
    for player in context.living_players() if fixtures.resprays else ():
        driven = context.vehicle_of(player) if player.seat == 0 else None
        if not (driven and _is_in(fixtures.resprays, driven) and _is_due_a_respray(context, player, driven)):
            player.respray_progress = 0.0
            continue
        player.respray_progress += context.ticks(GARAGE_INTERVAL) * context.dt
        if player.respray_progress >= rules.respray_time:
            _respray(context, player, driven)


def _is_in(garages: list[Region], car: VehicleRows) -> bool:
    centre = car.centre
    return any(is_inside(garage, centre, 0.0) for garage in garages)


def _may_be_kept(context: CityContext, car: VehicleRows) -> bool:
    is_sound = car.state.health > 0.0 and not car.state.burning and car.state.cast_for == NOBODY
    return is_sound and _is_in(context.fixtures.parking, car) and not context.driver(car.id)


def _is_due_a_respray(context: CityContext, player: PersonState, car: VehicleRows) -> bool:
    is_damaged = car.state.health < context.rules.vehicle_health or car.state.burning
    has_need = is_damaged or player.heat > 0.0 or bool(context.flat_tyres(car).any())
    return has_need and car.ground_speed < context.rules.stopping_speed


def _respray(context: CityContext, player: PersonState, car: VehicleRows) -> None:
    repair(context, car)
    context.flat_tyres(car)[:] = False
    car.state.coats, player.respray_progress = (car.state.coats + 1) % MAX_COATS, 0.0
    for person in context.occupants(car.id):
        set_heat(context, person, 0.0)
    context.report(Resprayed(context.tick, player.id, car.id, pay(player, context.rules.respray_price)))
