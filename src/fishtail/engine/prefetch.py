"""Starts to load what the next vehicles will read, since thousands of them push one another out of the cache.

On a large level this saves a third of a tick. It changes no result.
"""

from fishtail.collision.box_overlap import prefetch_nodes
from fishtail.collision.discs import prefetch_sharp_edges
from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import kernel
from fishtail.compute.simd import LANES
from fishtail.compute.spans import prefetch, prefetch_start
from fishtail.compute.vectors import vec
from fishtail.vehicle.sim.tables import BUSY_BYTES
from fishtail.vehicle.tables import Model, State

_CROWD = 256  # vehicles; fewer stay in the cache


@kernel
def prefetch_after(model: Model, state: State, terrain: Terrain, index: int) -> None:
    """A vehicle's own rows come first, and a turn later, once they say where it is, the level round it."""
    if len(model.vehicles) < _CROWD or index + 2 >= len(model.vehicles):
        return
    own, next_one = model.vehicles[index].body, model.vehicles[index + 1].body
    body, params = state.bodies[next_one], model.bodies[next_one]
    if terrain.extent[0].cells:
        prefetch_nodes(terrain, vec(body.position), params.radius)
        prefetch_sharp_edges(terrain, vec(body.position))

    # A guess that vehicles are evenly spaced in the tables. In a batch they are.
    later, later_wheel = 2 * next_one - own, 2 * params.first_wheel - model.bodies[own].first_wheel
    prefetch(model.vehicles, index + 2)
    prefetch(state.vehicles, index + 2)
    if model.vehicles[index + 1].sim:
        prefetch_start(model.sims, model.vehicles[index + 1].setup, BUSY_BYTES)
    prefetch(state.bodies, later)
    prefetch(model.bodies, later)
    for wheel in range(later_wheel, later_wheel + LANES):
        prefetch(state.wheels, wheel)
        prefetch(model.wheels, wheel)
