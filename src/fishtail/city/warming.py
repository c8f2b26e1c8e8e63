"""Compiling a city's kernels before a game starts, so that no first shot or first fire stalls it.

Run as a module, this fills the cache on disk with the kernels that a plain world does not need.
"""

import contextlib
import subprocess
import sys
from collections.abc import Iterator

from fishtail.city.city import City
from fishtail.city.damage.nails import add_strip
from fishtail.city.people.lives import add_person
from fishtail.city.people.moving import move_people
from fishtail.city.probing import is_in_level
from fishtail.city.systems import AFTER_PHYSICS, BEFORE_PHYSICS, run_systems
from fishtail.city.tables import PEDESTRIAN
from fishtail.compute.kernels import is_cached
from fishtail.compute.threads import usable_cores
from fishtail.compute.vectors import ZERO
from fishtail.world.world import World


def warm_up_city() -> None:
    """On the first start, another process compiles the city's half while this one compiles the vehicles'."""
    with _compiling_alongside():
        world = World("town")
        world.spawn()
        world.step()
    _run_every_rule()
    City("flat").spawn_person()


@contextlib.contextmanager
def _compiling_alongside() -> Iterator[None]:
    if is_cached(move_people) or usable_cores() < 2 or getattr(sys, "frozen", False):
        yield
        return
    # If it fails, this process compiles what is missing, and so shows the error.
    command, nowhere = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
    with subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere) as helper:
        try:
            yield
            helper.wait()
        finally:
            helper.kill()


def _run_every_rule() -> None:
    core = City("flat")._core
    add_person(core, PEDESTRIAN, ZERO, 0.0, 0)
    add_strip(core, ZERO, 0.0, 1.0)
    is_in_level(core, ZERO)
    run_systems(core, (*BEFORE_PHYSICS, *AFTER_PHYSICS), True)


if __name__ == "__main__":
    _run_every_rule()
