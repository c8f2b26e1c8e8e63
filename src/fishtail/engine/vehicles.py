"""The vehicles' stage: from controls to new velocities, by each vehicle's own model.

It is compiled apart and called by its address, so worlds, batches and the bench share one copy. The `sim`
model is apart again, and so costs nothing, to compile or to run, until a `sim` vehicle appears.
"""

from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import call_at, entry_kernel
from fishtail.compute.spans import window
from fishtail.engine.prefetch import prefetch_after
from fishtail.engine.proxies import rows_in
from fishtail.engine.tables import Awake
from fishtail.vehicle.chassis import car_scratch
from fishtail.vehicle.street.car import drive_street_vehicle
from fishtail.vehicle.tables import VEHICLE, Model, Scratch, State


@entry_kernel
def drive_vehicles(model: Model, terrain: Terrain, state: State, scratch: Scratch, awake: Awake) -> None:
    counts, link = awake.counts[0], 0
    for row in window(awake.rows, 0, counts.awake):
        if model.bodies[row].kind != VEHICLE:
            continue
        first, index = link, model.bodies[row].vehicle
        while link < counts.deck_links and rows_in(awake.deck_links[link])[0] == row:
            link += 1
        if state.bodies[row].proxy:
            continue
        decks, state.vehicles[index].landing_speed = window(awake.decks, first, link - first), 0.0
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
