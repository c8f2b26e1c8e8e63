"""The rows of a vector environment, shared among its levels in blocks."""

import itertools
from typing import Any

import numpy as np

from fishtail.common.errors import InputError
from fishtail.compute.records import Floats, Ints
from fishtail.envs.episodes import Generators
from fishtail.envs.observations import Float32s
from fishtail.envs.render_options import LazyRenderer
from fishtail.envs.simulations import episodes_for
from fishtail.envs.tasks import Task


class LevelBlocks:
    """Each level has a block of whole races, and the blocks are as even as they can be."""

    def __init__(
        self, tasks: list[Task], renderers: list[LazyRenderer | None], count: int, threads: int | None
    ) -> None:
        cars = tasks[0].cars or 1
        if count % cars:
            raise InputError(f"num_envs counts cars, so it must be a multiple of cars={cars}, got {count}")
        if count < (least := cars * len(tasks)):
            raise InputError(f"num_envs must be at least {least} for {len(tasks)} levels, got {count}")
        ends = [count // cars * number // len(tasks) * cars for number in range(len(tasks) + 1)]
        self._spans, self._renderers = [slice(*pair) for pair in itertools.pairwise(ends)], renderers
        self.episodes = [
            episodes_for(task, size, threads)
            for task, size in zip(tasks, np.diff(ends).tolist(), strict=True)
        ]

    def begin(self, rows: Ints, generators: Generators) -> None:
        for episodes, span, renderer in zip(self.episodes, self._spans, self._renderers, strict=True):
            if len(own := rows[(rows >= span.start) & (rows < span.stop)] - span.start):
                episodes.begin(own, generators[span])
                if renderer:
                    renderer.forget_episodes(own.tolist())

    def step(self, actions: Floats) -> None:
        for episodes, span in zip(self.episodes, self._spans, strict=True):
            episodes.step(actions[span])

    def observe(self, generators: Generators) -> Float32s:
        """Every row's observation. It is good until the next change."""
        for episodes, span in zip(self.episodes, self._spans, strict=True):
            episodes.observe(generators[span])
        blocks = [episodes.observations for episodes in self.episodes]
        return np.concatenate(blocks) if len(blocks) > 1 else blocks[0]

    def column(self, name: str) -> Any:
        """A copy of one field of every row's episode."""
        return np.concatenate([episodes.table[name] for episodes in self.episodes])

    def info(self) -> dict[str, Any]:
        infos = [episodes.info() for episodes in self.episodes]
        if len(infos) == 1:
            return infos[0]
        levels = np.repeat(np.arange(len(infos)), [len(episodes.table) for episodes in self.episodes])
        return {name: np.concatenate([info[name] for info in infos]) for name in infos[0]} | {"level": levels}

    def pictures(self) -> tuple[Any, ...]:
        return tuple(
            episodes.picture(renderer.opened(), row)
            for episodes, renderer in zip(self.episodes, self._renderers, strict=True)
            if renderer
            for row in range(len(episodes.table))
        )

    def close(self) -> None:
        for renderer in filter(None, self._renderers):
            renderer.close()
