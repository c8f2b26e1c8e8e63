"""Runs a task's episodes on the rows of a `Batch`, for the single and the vector environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from fishtail.compute.records import Floats, Ints
from fishtail.envs.evaluation import evaluate_batch
from fishtail.envs.observations import SIZE
from fishtail.envs.start_poses import Starts, fixed_start, random_starts
from fishtail.envs.tables import Episode
from fishtail.envs.tasks import HZ, Task
from fishtail.world.batch.batch import Batch

_EVALUATION_COST = 3  # what it costs to score and observe a row, in ticks


class Episodes:
    def __init__(self, task: Task, count: int, threads: int | None) -> None:
        self.task, self._fixed = task, fixed_start(task)
        options: Any = {"gravity": task.gravity, "assist": task.assist, "threads": threads}
        self.batch = Batch(task.randomiser.spec, count, task.level, HZ, **options)
        self.table, self.observations = Episode.table(count), np.zeros((count, SIZE), np.float32)
        self.has_begun = False

    def require_begun(self) -> None:
        if not self.has_begun:
            raise ResetNeeded("call reset before step or render")

    def begin(self, rows: Ints, generators: Sequence[np.random.Generator]) -> None:
        """Each row draws from its own generator, so that no row's episodes depend on another's."""
        task, draws = self.task, np.array([generators[row].random(5) for row in rows.tolist()])
        if task.random_start:
            starts = random_starts(task, draws[:, :3])
        else:
            starts = Starts(*(np.repeat(part, len(rows), axis=0) for part in self._fixed))
        self.batch.reset(
            rows, at=starts.at, heading=starts.heading, specs=task.randomiser.choose(draws[:, 3:])
        )
        self.table[rows], self.has_begun = task.new_episodes(starts.distance, starts.origin), True
        self._evaluate(only_fresh=True, work=_EVALUATION_COST * len(rows) / len(self.batch))

    def step(self, actions: Floats) -> None:
        self.task.apply(actions, self.batch.controls)
        self.batch.step(self.task.ticks)
        self._evaluate(only_fresh=False, work=_EVALUATION_COST)

    def _evaluate(self, only_fresh: bool, work: float) -> None:
        self.batch._share(
            evaluate_batch, self.task.task_tables, self.table, self.observations, only_fresh, work=work
        )
