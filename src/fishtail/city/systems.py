"""The city's systems, in the order that they run before and after the physics."""

from collections.abc import Callable
from typing import NamedTuple

from fishtail.city import pending_work as work
from fishtail.city.context import CityContext
from fishtail.city.crowds.npc_updates import update_pedestrians, update_traffic
from fishtail.city.crowds.population import POPULATION_INTERVAL, maintain_population
from fishtail.city.damage.car_hits import apply_vehicle_hits
from fishtail.city.damage.crashes import apply_crash_damage
from fishtail.city.damage.dents import add_dents
from fishtail.city.damage.falls import apply_fall_damage
from fishtail.city.damage.fire import update_fires
from fishtail.city.damage.nail_strips import burst_tyres
from fishtail.city.economy.garages import GARAGE_INTERVAL, keep_parked_cars, update_garages
from fishtail.city.economy.pickups import PICKUP_INTERVAL, collect_pickups, drop_items
from fishtail.city.law.arrests import make_arrests
from fishtail.city.law.crimes import report_crimes
from fishtail.city.law.heat import LAW_INTERVAL, fade_heat
from fishtail.city.law.police import direct_police
from fishtail.city.missions.progress import MISSION_INTERVAL, update_missions
from fishtail.city.people.ladders import update_ladders
from fishtail.city.people.lifecycle import update_recovery
from fishtail.city.people.lifts import update_lifts
from fishtail.city.people.movement_system import update_movement
from fishtail.city.people.zones import update_zones
from fishtail.city.seats.boarding import update_boarding
from fishtail.city.seats.vehicle_controls import apply_driver_controls
from fishtail.city.weapons.cover import update_cover
from fishtail.city.weapons.lag_compensation import POSE_INTERVAL, store_poses
from fishtail.city.weapons.projectiles import update_projectiles
from fishtail.city.weapons.shooting import update_weapons


class CitySystem(NamedTuple):
    """A built-in system. It is stateless: all state is in the city's tables."""

    name: str
    run: Callable[[CityContext], None]
    server_only: bool
    trigger: int  # the flag of `pending_work` without which it is skipped
    interval: float = 0.0  # s between runs; 0 for every tick


BEFORE_PHYSICS = (
    CitySystem("population", maintain_population, True, work.ALWAYS, POPULATION_INTERVAL),
    CitySystem("police", direct_police, True, work.ALWAYS, LAW_INTERVAL),
    CitySystem("crowds", update_pedestrians, True, work.ALWAYS),
    CitySystem("traffic", update_traffic, True, work.ALWAYS),
    CitySystem("lifts", update_lifts, False, work.LIFTS),
    CitySystem("seats", update_boarding, True, work.SEATS),
    CitySystem("ladders", update_ladders, False, work.LADDERS),
    CitySystem("cover", update_cover, False, work.COVER),
    CitySystem("weapons", update_weapons, True, work.WEAPONS),
    CitySystem("driving", apply_driver_controls, False, work.DRIVING),
)
AFTER_PHYSICS = (
    CitySystem("crashes", apply_crash_damage, True, work.CRASHES),
    CitySystem("walking", update_movement, False, work.ALWAYS),
    CitySystem("nails", burst_tyres, True, work.NAILS),
    CitySystem("car-hits", apply_vehicle_hits, True, work.CAR_HITS),
    CitySystem("falls", apply_fall_damage, True, work.FALLS),
    CitySystem("missiles", update_projectiles, True, work.PROJECTILES),
    CitySystem("fire", update_fires, True, work.FIRE),
    CitySystem("dents", add_dents, True, work.EVENTS),
    CitySystem("drops", drop_items, True, work.EVENTS),
    CitySystem("parking", keep_parked_cars, True, work.EVENTS),
    CitySystem("crimes", report_crimes, True, work.EVENTS),
    CitySystem("pickups", collect_pickups, True, work.ALWAYS, PICKUP_INTERVAL),
    CitySystem("garages", update_garages, True, work.ALWAYS, GARAGE_INTERVAL),
    CitySystem("heat", fade_heat, True, work.ALWAYS, LAW_INTERVAL),
    CitySystem("arrests", make_arrests, True, work.ALWAYS, LAW_INTERVAL),
    CitySystem("missions", update_missions, True, work.ALWAYS, MISSION_INTERVAL),
    CitySystem("recovery", update_recovery, True, work.RECOVERY),
    CitySystem("zones", update_zones, False, work.ALWAYS),
    CitySystem("past-poses", store_poses, True, work.ALWAYS, POSE_INTERVAL),
)
CITY_SYSTEMS = {system.name: system for system in (*BEFORE_PHYSICS, *AFTER_PHYSICS)}


def run_systems(context: CityContext, systems: tuple[CitySystem, ...], authoritative: bool) -> None:
    left_out, pending = context.store.config.left_out, None
    for name, run, server_only, trigger, interval in systems:
        if (
            (server_only and not authoritative)
            or name in left_out
            or (interval and not context.is_due(interval))
        ):
            continue
        if trigger == work.EVENTS:
            if not context.events:
                continue
        elif trigger != work.ALWAYS:
            pending = work.pending_work(context) if pending is None else pending
            if not pending & trigger:
                continue
        run(context)
        pending = None  # One system can make work for the next.
