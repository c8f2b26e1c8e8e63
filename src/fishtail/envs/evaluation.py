"""Scores and observes every vehicle of a batch, or of a world, in one compiled call."""

from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import entry_kernel, outlined_kernel, threaded_kernel
from fishtail.compute.records import Table
from fishtail.envs.observations import Float32s, observe, observe_rivals
from fishtail.envs.rewards import score
from fishtail.envs.tables import Episode, TaskTables
from fishtail.envs.vehicle_motion import vehicle_motion_at
from fishtail.vehicle.tables import NO_BODY, Model, State
from fishtail.world.batch.stepping import STOPPED, WorkerContext, next_rows


@threaded_kernel
def evaluate_batch(
    worker: WorkerContext,
    task_tables: TaskTables,
    episodes: Table[Episode],
    observations: Float32s,
    only_fresh: bool,
) -> None:
    while True:
        first, end = next_rows(worker)
        if first == end:
            return
        for row in range(first, end):
            if episodes[row].fresh or not only_fresh:
                is_stopped = bool(worker.status[row] >= STOPPED)
                _evaluate(
                    worker.model,
                    worker.state,
                    worker.terrain,
                    task_tables,
                    episodes[row],
                    row,
                    is_stopped,
                    observations[row],
                )


@entry_kernel
def evaluate_world(
    model: Model,
    state: State,
    terrain: Terrain,
    task_tables: TaskTables,
    episodes: Table[Episode],
    observations: Float32s,
) -> None:
    for row in range(min(len(episodes), len(model.vehicles))):
        if model.vehicles[row].body != NO_BODY:
            _evaluate(model, state, terrain, task_tables, episodes[row], row, False, observations[row])
            observe_rivals(
                model, state, task_tables, row, vehicle_motion_at(model, state, row), observations[row]
            )


@outlined_kernel
def _evaluate(
    model: Model,
    state: State,
    terrain: Terrain,
    task_tables: TaskTables,
    episode: Episode,
    row: int,
    is_stopped: bool,
    out: Float32s,
) -> None:
    car = vehicle_motion_at(model, state, row)
    score(task_tables, episode, car, is_stopped)
    observe(model, state, terrain, task_tables, episode, row, car, out)
