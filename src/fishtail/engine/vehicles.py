"""The vehicles' stage: from controls to new velocities, by each vehicle's own model.

It is compiled apart and called by its address, so worlds, batches and the bench share one copy. The `sim`
model is apart again, and so costs nothing, to compile or to run, until a `sim` vehicle appears.
"""

from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import call_at, entry_kernel, kernel
from fishtail.compute.records import Ints
from fishtail.compute.spans import window
from fishtail.engine.prefetch import prefetch_after
from fishtail.engine.proxies import rows_in
from fishtail.engine.tables import Awake
from fishtail.vehicle.chassis import car_scratch
from fishtail.vehicle.street.car import drive_street_vehicle
from fishtail.vehicle.tables import VEHICLE, Model, Scratch, State


@kernel
def decks_of(awake: Awake, row: int) -> Ints:
    """The rows that the wheels at `row` may stand on."""
    links, first, high = awake.deck_links, 0, awake.counts[0].deck_links
    while first < high:
        middle = (first + high) // 2
        first, high = (middle + 1, high) if rows_in(links[middle])[0] < row else (first, middle)
    end = first
    while end < awake.counts[0].deck_links and rows_in(links[end])[0] == row:
        end += 1
    return window(awake.decks, first, end - first)


@entry_kernel
def drive_vehicles(model: Model, terrain: Terrain, state: State, scratch: Scratch, awake: Awake) -> None:
    counts = awake.counts[0]
    for turn in range(counts.awake * (1 + counts.has_decks)):
        # Those with decks go first, for their riders to follow.
        row = awake.rows[turn - counts.awake * (turn >= counts.awake)]
        if model.bodies[row].kind != VEHICLE or state.bodies[row].proxy:
            continue
        if counts.has_decks and model.bodies[row].has_deck == (turn >= counts.awake):
            continue
        index, decks = model.bodies[row].vehicle, decks_of(awake, row)
        state.vehicles[index].landing_speed = 0.0
        prefetch_after(model, state, terrain, index)
        is_car, options = model.vehicles[index].is_car, model.options[0]
        if model.vehicles[index].sim:
            call_at(
                options.sim_car_step if is_car else options.sim_step,
                (model, state, scratch, terrain, decks, index),
            )
        elif is_car:
            drive_street_vehicle(model, state, car_scratch(scratch), terrain, decks, index, True)
        else:
            drive_street_vehicle(model, state, scratch, terrain, decks, index, False)
