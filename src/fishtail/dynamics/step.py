"""The one step that every vehicle takes, whatever its model.

The `sim` model is compiled apart and called by its address. So it costs nothing, to compile or to run,
until a `sim` vehicle appears, and then nothing else has to be compiled again.
"""

from typing import Any

from fishtail.common.kernels import address_of, call_at, kernel
from fishtail.dynamics.sim.car import drive_sim_vehicle
from fishtail.dynamics.street import drive_street_vehicle
from fishtail.dynamics.tables import Fleet
from fishtail.level.terrain import Terrain


@kernel
def drive_vehicle(fleet: Fleet, terrain: Terrain, index: int, near_contact: bool) -> None:
    """Find the vehicle's new velocities. `fly`, or the contact solver, then ends its tick."""
    if fleet.tunes[index].sim:
        call_at(fleet.setting[0].sim_step, (fleet, terrain, int(index), bool(near_contact)))
    else:
        drive_street_vehicle(fleet, terrain, index, near_contact)


def ready_models(fleet: Fleet, terrain: Terrain) -> None:
    """Call before `drive_vehicle`, whenever a `sim` vehicle may have joined the fleet."""
    tables: Any = fleet
    if not tables.setting["sim_step"][0] and tables.tunes["sim"].any():
        tables.setting["sim_step"] = address_of(drive_sim_vehicle, fleet, terrain, 0, False)
