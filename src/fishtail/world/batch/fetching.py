"""Starts to load what the next rows will read, since thousands of them push one another out of the cache.

On a large level this saves a third of a tick. It changes no result.
"""

from fishtail.common.kernels import kernel, prefetch
from fishtail.common.lanes import LANES
from fishtail.common.vectors import vec
from fishtail.dynamics.tables import Fleet
from fishtail.level.discs import fetch_sharp_edges
from fishtail.level.overlap import fetch_nodes
from fishtail.level.terrain import Terrain


@kernel
def fetch_after(fleet: Fleet, terrain: Terrain, row: int) -> None:
    """A row's own tables come first, and a row later, once they say where it is, the level round it."""
    if not terrain.extent[0].cells or row + 2 >= len(fleet.tunes):
        return
    own, next_one = fleet.tunes[row].body, fleet.tunes[row + 1].body
    body, build = fleet.bodies[next_one], fleet.builds[next_one]
    fetch_nodes(terrain, vec(body.position), build.radius)
    fetch_sharp_edges(terrain, vec(body.position))

    # Rows are evenly spaced in every table.
    later, later_wheel = 2 * next_one - own, 2 * build.first_wheel - fleet.builds[own].first_wheel
    prefetch(fleet.tunes, row + 2)
    prefetch(fleet.vehicles, row + 2)
    prefetch(fleet.bodies, later)
    prefetch(fleet.builds, later)
    for wheel in range(later_wheel, later_wheel + LANES):
        prefetch(fleet.wheels, wheel)
        prefetch(fleet.mounts, wheel)
