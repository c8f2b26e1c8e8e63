"""Runs a task's episodes, a row for each car, for the single and the vector environment."""

import abc
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fishtail.compute.records import Floats, Ints
from fishtail.envs.start_poses import Starts, fixed_start, random_starts
from fishtail.envs.tables import Episode
from fishtail.envs.tasks import Task
from fishtail.world.batch.batch import Batch
from fishtail.world.worlds.worlds import Worlds

if TYPE_CHECKING:
    from fishtail.envs.renderer import Renderer

Generators = Sequence[np.random.Generator]


class Episodes(abc.ABC):
    """`begin` and `step` score the cars. `observe` then brings `observations` up to date."""

    simulation: Batch | Worlds

    def __init__(self, task: Task, count: int, columns: int) -> None:
        self.task, self.table, self._fixed = task, Episode.table(count), fixed_start(task)
        self._columns = np.zeros((count, columns), np.float32)
        self.observations = task.observer.new_rows(self._columns)
        self._is_stale = np.zeros(count, bool)

    @abc.abstractmethod
    def begin(self, rows: Ints, generators: Generators) -> None:
        """Each row draws from its own generator, so that no row's draws depend on another's."""

    @abc.abstractmethod
    def step(self, actions: Floats) -> None:
        """Hold an action for each row through one step."""

    @abc.abstractmethod
    def picture(self, renderer: "Renderer", row: int) -> Any:
        """An image that follows this row's car."""

    def observe(self, generators: Generators) -> None:
        """Read the sensors of the rows that have changed."""
        if self.observations is not self._columns and len(rows := np.flatnonzero(self._is_stale)):
            self.task.observer.gather(self._columns, self.simulation, rows, generators, self.observations)
            self._is_stale[:] = False

    def info(self) -> dict[str, Any]:
        """A new array for each key of `info`."""
        return self.task.info(self.table)

    def _draw(self, rows: Ints, generators: Generators) -> tuple[Floats, Floats]:
        """For each row, the numbers that choose its start and those that choose its vehicle."""
        count = 3 + self.task.randomiser.draws
        draws = np.array([generators[row].random(count) for row in rows.tolist()])
        return draws[:, :3], draws[:, 3:]

    def _lone_starts(self, draws: Floats) -> Starts:
        if self.task.random_start:
            return random_starts(self.task, draws)
        return Starts(*(np.repeat(part, len(draws), axis=0) for part in self._fixed))
