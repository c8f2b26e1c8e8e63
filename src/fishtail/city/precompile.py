"""Compiling a city's kernels before a game starts, so that no first shot or first fire stalls it.

Run as a module, this fills the cache on disk with the kernels that a plain world does not need.
"""

from fishtail.city.city import City
from fishtail.city.damage.nail_strips import add_strip
from fishtail.city.pending_work import pending_work
from fishtail.city.people.lifecycle import add_person
from fishtail.city.people.movement import move_people
from fishtail.city.queries import overlaps_level
from fishtail.city.state.tables import PEDESTRIAN
from fishtail.city.systems import CITY_SYSTEMS
from fishtail.compute.background import compile_in_background
from fishtail.compute.vectors import ZERO
from fishtail.world.world import World


def warm_up_city() -> None:
    """On the first start, another process compiles the city's half while this one compiles the vehicles'."""
    wait = compile_in_background(__name__, move_people)
    world = World("town")
    world.spawn()
    world.step()
    wait()
    _run_every_system()
    City("flat").spawn_person()


def _run_every_system() -> None:
    city = City("flat")
    context = city._context
    add_person(context, PEDESTRIAN, ZERO, 0.0, 0)
    add_strip(context, ZERO, 0.0, 1.0)
    overlaps_level(context, ZERO)
    pending_work(context)
    for system in CITY_SYSTEMS.values():
        system.run(context)
    city.add_zone("zone", (0, 0), (1, 1))
    city.step()


if __name__ == "__main__":
    _run_every_system()
