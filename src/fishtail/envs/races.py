"""The tables of a `World`, a `Batch` or `Worlds` in one form, so that one kernel serves all three."""

from typing import Any, NamedTuple

from fishtail.compute.kernels import kernel
from fishtail.compute.records import Table
from fishtail.compute.spans import window
from fishtail.vehicle.tables import Model, State
from fishtail.world.batch.batch import Batch
from fishtail.world.world import World
from fishtail.world.worlds.stepping import Strides, WorldRow
from fishtail.world.worlds.worlds import Worlds


class Races(NamedTuple):
    """Each race has a stretch of every table. Car `i` of race `r` has the episode `r * cars + i`."""

    worlds: Table[WorldRow]
    strides: Table[Strides]
    model: Model
    state: State
    cars: int


def races_of(simulation: World | Batch | Worlds, cars: int) -> Races:
    """They are good until the next change to `simulation`. A world or a batch is one race."""
    if isinstance(simulation, Worlds):
        worker = simulation._store.workers(1)[0]
        return Races(worker.worlds, worker.strides, worker.model, worker.state, cars)
    model, _, state = (
        simulation._workers[0] if isinstance(simulation, Batch) else simulation._simulation.tables()
    )[:3]
    worlds: Any = WorldRow.table(1)
    strides: Any = Strides.table(1)
    worlds["bodies"], worlds["wheels"] = len(state.bodies), len(state.wheels)
    strides["vehicles"] = len(model.vehicles)
    return Races(worlds, strides, model, state, cars)


@kernel
def model_of(races: Races, race: int) -> Model:
    """Without the `sim` parameters, which no environment reads."""
    model, strides, world = races.model, races.strides[0], races.worlds[race]
    return Model(
        model.options,
        window(model.bodies, world.model * strides.bodies, world.bodies),
        window(model.wheels, world.model * strides.wheels, world.wheels),
        window(model.vehicles, world.model * strides.vehicles, strides.vehicles),
        window(model.sims, 0, 0),
    )


@kernel
def state_of(races: Races, race: int) -> State:
    state, strides, world = races.state, races.strides[0], races.worlds[race]
    return State(
        window(state.bodies, race * strides.bodies, world.bodies),
        window(state.wheels, race * strides.wheels, world.wheels),
        window(state.vehicles, race * strides.vehicles, strides.vehicles),
        window(state.controls, race * strides.vehicles, strides.vehicles),
    )
