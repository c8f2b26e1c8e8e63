"""The city's systems, in the order that they run before and after the physics."""

from collections.abc import Callable
from typing import NamedTuple

from fishtail.city import pending_work as work
from fishtail.city.context import CityContext
from fishtail.city.crowds.npc_updates import update_pedestrians, update_traffic
from fishtail.city.crowds.population import maintain_population
from fishtail.city.damage.car_hits import apply_vehicle_hits
from fishtail.city.damage.crashes import apply_crash_damage
from fishtail.city.damage.falls import apply_fall_damage
from fishtail.city.damage.fire import update_fires
from fishtail.city.damage.nail_strips import burst_tyres
from fishtail.city.people.ladders import update_ladders
from fishtail.city.people.lifecycle import update_recovery
from fishtail.city.people.lifts import update_lifts
from fishtail.city.people.movement_system import update_movement
from fishtail.city.people.zones import update_zones
from fishtail.city.seats.boarding import update_boarding
from fishtail.city.seats.vehicle_controls import apply_driver_controls
from fishtail.city.weapons.cover import update_cover
from fishtail.city.weapons.projectiles import update_projectiles
from fishtail.city.weapons.shooting import update_weapons


class CitySystem(NamedTuple):
    """A built-in system. It is stateless: all state is in the city's tables."""

    name: str
    run: Callable[[CityContext], None]
    server_only: bool
    trigger: int  # the flag of `pending_work` without which it is skipped


BEFORE_PHYSICS = (
    CitySystem("population", maintain_population, True, work.ALWAYS),
    CitySystem("crowds", update_pedestrians, True, work.NPCS),
    CitySystem("traffic", update_traffic, True, work.NPCS),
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
    CitySystem("recovery", update_recovery, True, work.RECOVERY),
    CitySystem("zones", update_zones, False, work.ALWAYS),
)
CITY_SYSTEMS = {system.name: system for system in (*BEFORE_PHYSICS, *AFTER_PHYSICS)}


def run_systems(context: CityContext, systems: tuple[CitySystem, ...], authoritative: bool) -> None:
    left_out, pending = context.store.config.left_out, None
    for name, run, server_only, trigger in systems:
        if (server_only and not authoritative) or name in left_out:
            continue
        if trigger != work.ALWAYS:
            pending = work.pending_work(context) if pending is None else pending
            if not pending & trigger:
                continue
        run(context)
        pending = None  # One system can make work for the next.
