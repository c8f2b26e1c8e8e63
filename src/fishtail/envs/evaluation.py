"""Scores and observes every vehicle of a batch, or of a world, in one compiled call."""

from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import entry_kernel, outlined_kernel, threaded_kernel
from fishtail.compute.records import Table
from fishtail.envs.observations import Numbers, observe, observe_rivals
from fishtail.envs.rewards import score
from fishtail.envs.tables import Episode, TaskTables
from fishtail.envs.vehicle_motion import car_at
from fishtail.vehicle.tables import NO_BODY, Model, State
from fishtail.world.batch.stepping import STOPPED, WorkerContext, next_rows


@threaded_kernel
def assess_batch(
    worker: WorkerContext,
    course: TaskTables,
    episodes: Table[Episode],
    observations: Numbers,
    only_fresh: bool,
) -> None:
    while True:
        first, end = next_rows(worker)
        if first == end:
            return
        for row in range(first, end):
            if episodes[row].fresh or not only_fresh:
                is_stopped = bool(worker.status[row] >= STOPPED)
                _assess(
                    worker.model,
                    worker.state,
                    worker.terrain,
                    course,
                    episodes[row],
                    row,
                    is_stopped,
                    observations[row],
                )


@entry_kernel
def assess_world(
    model: Model,
    state: State,
    terrain: Terrain,
    course: TaskTables,
    episodes: Table[Episode],
    observations: Numbers,
) -> None:
    for row in range(min(len(episodes), len(model.vehicles))):
        if model.vehicles[row].body != NO_BODY:
            _assess(model, state, terrain, course, episodes[row], row, False, observations[row])
            observe_rivals(model, state, course, row, car_at(model, state, row), observations[row])


@outlined_kernel
def _assess(
    model: Model,
    state: State,
    terrain: Terrain,
    course: TaskTables,
    episode: Episode,
    row: int,
    is_stopped: bool,
    out: Numbers,
) -> None:
    car = car_at(model, state, row)
    score(course, episode, car, is_stopped)
    observe(model, state, terrain, course, episode, row, car, out)
