"""Starts to load what the next vehicles will read, since thousands of them push one another out of the cache.

On a large level this saves a third of a tick. It changes no result.
"""

from fishtail.common.kernels import kernel, prefetch
from fishtail.common.lanes import LANES
from fishtail.common.vectors import vec
from fishtail.dynamics.tables import Fleet
from fishtail.level.discs import fetch_sharp_edges
from fishtail.level.overlap import fetch_nodes
from fishtail.level.terrain import Terrain

_CROWD = 256  # vehicles; fewer stay in the cache


@kernel
def fetch_after(fleet: Fleet, terrain: Terrain, index: int) -> None:
    """A vehicle's own rows come first, and a turn later, once they say where it is, the level round it."""
    if len(fleet.tunes) < _CROWD or index + 2 >= len(fleet.tunes):
        return
    own, next_one = fleet.tunes[index].body, fleet.tunes[index + 1].body
    body, build = fleet.bodies[next_one], fleet.builds[next_one]
    if terrain.extent[0].cells:
        fetch_nodes(terrain, vec(body.position), build.radius)
        fetch_sharp_edges(terrain, vec(body.position))

    # A guess that vehicles are evenly spaced in the tables. In a batch they are.
    later, later_wheel = 2 * next_one - own, 2 * build.first_wheel - fleet.builds[own].first_wheel
    prefetch(fleet.tunes, index + 2)
    prefetch(fleet.vehicles, index + 2)
    prefetch(fleet.bodies, later)
    prefetch(fleet.builds, later)
    for wheel in range(later_wheel, later_wheel + LANES):
        prefetch(fleet.wheels, wheel)
        prefetch(fleet.mounts, wheel)
