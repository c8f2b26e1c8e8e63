"""Scores and observes every vehicle of a batch, or of some races, in one compiled call."""

from typing import Any

import numpy as np

from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import atomic_add, bound_on_first_call, outlined_kernel, threaded_kernel
from fishtail.compute.records import Ints, Rows, Table
from fishtail.compute.spans import window
from fishtail.compute.threads import run_together
from fishtail.envs.observations import Float32s, observe, observe_rivals
from fishtail.envs.races import Races, model_of, races_of, state_of
from fishtail.envs.rewards import score
from fishtail.envs.tables import RUNNING, Episode, TaskTables
from fishtail.envs.vehicle_motion import vehicle_motion_at
from fishtail.race.cones import NOBODY, PropRecord, settle_cone
from fishtail.vehicle.tables import NO_BODY, Model, State
from fishtail.world.batch.stepping import STOPPED, WorkerContext, next_rows
from fishtail.world.world import World
from fishtail.world.worlds.worlds import Worlds

_THREAD_WORTH = 128  # cars: fewer are done before a thread wakes
_CHUNK = 4  # races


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
                    True,
                    observations[row],
                )


def evaluate(
    simulation: World | Worlds,
    task_tables: TaskTables,
    chosen: Ints,
    only_fresh: bool,
    props: Rows,
    episodes: Rows,
    observations: Float32s,
) -> None:
    """Observe all cars of the `chosen` races, and score them all or `only_fresh` ones.

    `props` has a row of records for each race.
    """
    races, taken = races_of(simulation, len(episodes) // len(props)), np.zeros(1, np.int64)
    inputs = (races, simulation.level.terrain, task_tables, chosen, only_fresh)
    arguments: Any = (*inputs, props.reshape(-1), episodes, observations, taken)
    most = simulation._threads if isinstance(simulation, Worlds) else 1
    if (threads := min(most, len(chosen) * races.cars // _THREAD_WORTH)) > 1:
        nothing: Any = (*inputs[:3], chosen[:0], *arguments[4:-1], taken.copy())
        _evaluate_races(*nothing)  # so that this thread alone compiles it
        run_together(lambda _: _evaluate_races(*arguments), threads)
    else:
        _evaluate_races(*arguments)


@bound_on_first_call
@threaded_kernel
def _evaluate_races(
    races: Races,
    terrain: Terrain,
    task_tables: TaskTables,
    chosen: Ints,
    only_fresh: bool,
    props: Table[PropRecord],
    episodes: Table[Episode],
    observations: Float32s,
    taken: Ints,
) -> None:
    while True:
        first = atomic_add(taken, _CHUNK)
        if first >= len(chosen):
            return
        for race in window(chosen, first, min(_CHUNK, len(chosen) - first)):
            model, state, count = model_of(races, race), state_of(races, race), len(task_tables.props)
            own = window(episodes, race * races.cars, races.cars)
            if count and not only_fresh:
                _count_cones(model, state, task_tables, window(props, race * count, count), own)
            for car in range(min(races.cars, len(model.vehicles))):
                if model.vehicles[car].body != NO_BODY:
                    out, scores = observations[race * races.cars + car], own[car].fresh or not only_fresh
                    _evaluate(model, state, terrain, task_tables, own[car], car, False, scores, out)
                    observe_rivals(model, state, task_tables, car, vehicle_motion_at(model, state, car), out)


@outlined_kernel
def _count_cones(
    model: Model, state: State, task_tables: TaskTables, records: Table[PropRecord], episodes: Table[Episode]
) -> None:
    for row in range(len(model.bodies)):
        car = settle_cone(
            model, state, task_tables.props, records, row, len(episodes), task_tables.task_params[0].seconds
        )
        if car != NOBODY and episodes[car].ending == RUNNING:
            episodes[car].new_cones += 1


@outlined_kernel
def _evaluate(
    model: Model,
    state: State,
    terrain: Terrain,
    task_tables: TaskTables,
    episode: Episode,
    row: int,
    is_stopped: bool,
    scores: bool,
    out: Float32s,
) -> None:
    car = vehicle_motion_at(model, state, row)
    if scores:
        score(
            task_tables, episode, car, is_stopped, state.bodies[model.vehicles[row].body].contact_time > 0.0
        )
    observe(model, state, terrain, task_tables, episode, row, car, out)
