"""The one step that every vehicle takes, whatever its model.

The `sim` model is compiled apart and called by its address. So it costs nothing, to compile or to run,
until a `sim` vehicle appears, and then nothing else has to be compiled again.
"""

from typing import Any

from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import address_of, call_at, kernel
from fishtail.vehicle.sim.car import drive_sim_vehicle
from fishtail.vehicle.street.car import drive_street_vehicle
from fishtail.vehicle.tables import Model, Scratch, State


@kernel
def drive_vehicle(
    model: Model, state: State, scratch: Scratch, terrain: Terrain, index: int, near_contact: bool
) -> None:
    """Find the vehicle's new velocities. `fly`, or the contact solver, then ends its tick."""
    if model.vehicles[index].sim:
        call_at(model.options[0].sim_step, (model, state, scratch, terrain, int(index), bool(near_contact)))
    else:
        drive_street_vehicle(model, state, scratch, terrain, index, near_contact)


def ready_models(model: Model, state: State, scratch: Scratch, terrain: Terrain) -> None:
    """Call before `drive_vehicle`, whenever a `sim` vehicle may have been added."""
    tables: Any = model
    if not tables.options["sim_step"][0] and tables.vehicles["sim"].any():
        tables.options["sim_step"] = address_of(drive_sim_vehicle, model, state, scratch, terrain, 0, False)
