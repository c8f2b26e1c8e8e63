"""A city's tick: its rules in their order, round the physics."""

from collections.abc import Callable
from typing import NamedTuple

from fishtail.city.context import CityContext
from fishtail.city.crowds.npc_updates import move_crowds, move_traffic
from fishtail.city.crowds.population import keep_up
from fishtail.city.damage.car_hits import hit_people
from fishtail.city.damage.crashes import feel_crashes
from fishtail.city.damage.falls import feel_falls
from fishtail.city.damage.fire import burn
from fishtail.city.damage.nail_strips import burst_tyres
from fishtail.city.people.ladders import climb
from fishtail.city.people.lifecycle import recover
from fishtail.city.people.lifts import run_lifts
from fishtail.city.people.movement_system import move
from fishtail.city.people.zones import watch_zones
from fishtail.city.seats.boarding import use_doors
from fishtail.city.seats.vehicle_controls import take_the_wheel
from fishtail.city.weapons.cover import use_cover
from fishtail.city.weapons.projectiles import fly_missiles
from fishtail.city.weapons.shooting import pull_triggers


class CitySystem(NamedTuple):
    """One of a city's own systems. It keeps nothing: all their state is in the city's tables."""

    name: str
    run: Callable[[CityContext], None]
    server_only: bool


BEFORE_PHYSICS = (
    CitySystem("population", keep_up, True),
    CitySystem("crowds", move_crowds, True),
    CitySystem("traffic", move_traffic, True),
    CitySystem("lifts", run_lifts, False),
    CitySystem("seats", use_doors, True),
    CitySystem("ladders", climb, False),
    CitySystem("cover", use_cover, False),
    CitySystem("weapons", pull_triggers, True),
    CitySystem("driving", take_the_wheel, False),
)
AFTER_PHYSICS = (
    CitySystem("crashes", feel_crashes, True),
    CitySystem("walking", move, False),
    CitySystem("nails", burst_tyres, True),
    CitySystem("car-hits", hit_people, True),
    CitySystem("falls", feel_falls, True),
    CitySystem("missiles", fly_missiles, True),
    CitySystem("fire", burn, True),
    CitySystem("recovery", recover, True),
    CitySystem("zones", watch_zones, False),
)
CITY_SYSTEMS = {system.name: system for system in (*BEFORE_PHYSICS, *AFTER_PHYSICS)}


def run_systems(core: CityContext, systems: tuple[CitySystem, ...], authoritative: bool) -> None:
    left_out = core.store.setup.left_out
    for name, run, server_only in systems:
        if (authoritative or not server_only) and name not in left_out:
            run(core)
