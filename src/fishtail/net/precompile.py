"""Compiles or loads every kernel beforehand: a stall in play would look like silence to the other side."""

import functools

from fishtail.city.city import City
from fishtail.city.precompile import warm_up_city
from fishtail.pilot.pilot import Pilot
from fishtail.world.world import World


@functools.cache
def warm_up_net() -> None:
    warm_up_city()
    city = City("flat")
    city.spawn("semi", (0, 0), speed=10)
    city.spawn("gt", (6, 0)).reset()
    city.spawn("compact", (5.5, 0))
    city.spawn_person((0, 8)).control((1, 0), aim=0.0, fire=True, cover=True)
    city.step(3)
    city.raycast((0, 0, 1), (0, 0, -1))
    city.sweep((0, 0, 1), (0, 0, -1), radius=0.1)


@functools.cache
def warm_up_pilots() -> None:
    world = World("trail")
    world.add_system(Pilot(world.spawn()))
    world.step()
