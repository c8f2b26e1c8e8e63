"""One car, as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from fishtail.common.errors import InputError, brief
from fishtail.envs.copying import DeepCopyMixin
from fishtail.envs.episodes import Episodes
from fishtail.envs.observation_parts import Observation
from fishtail.envs.observations import Float32s
from fishtail.envs.render_options import DEFAULT_SIZE, metadata_for, renderer_for
from fishtail.envs.simulations import SimulationAttributes, episodes_for
from fishtail.envs.tables import RUNNING
from fishtail.envs.tasks import checked_seed, tasks_for


class DrivingEnv(gymnasium.Env[Observation, Float32s], SimulationAttributes, DeepCopyMixin):
    """Made by `gymnasium.make`. Its car is the one row of `batch`, or of `worlds`, and follows `route`."""

    metadata = metadata_for()

    def __init__(
        self,
        task: str,
        *,
        render_mode: str | None = None,
        camera: str = "chase",
        render_size: tuple[int, int] = DEFAULT_SIZE,
        **options: Any,
    ) -> None:
        if options.get("cars") is not None:
            raise InputError("cars needs an agent for each; use gymnasium.make_vec or parallel_env")
        tasks = tasks_for(task, **options)
        self._renderers = [renderer_for(each, render_mode, camera, render_size) for each in tasks]
        self._levels = [episodes_for(each, 1, threads=1) for each in tasks]
        self._level, self._has_begun = 0, False
        self.render_mode, self.metadata = render_mode, metadata_for(tasks[0].seconds)
        self.action_space, self.observation_space = tasks[0].actions.space(), tasks[0].observer.space()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start an episode with the car at rest, and return the observation and info. It takes no options."""
        if options:
            raise InputError(f"reset takes no options, got {brief(options)}")
        super().reset(seed=checked_seed(seed))
        if len(self._levels) > 1:
            self._level = int(self.np_random.integers(len(self._levels)))
        self._levels[self._level].begin(np.zeros(1, np.int64), [self.np_random])
        self._has_begun = True
        if renderer := self._renderers[self._level]:
            renderer.forget_episodes([0])
        return self._observation(), self._info()

    def step(self, action: Float32s) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Hold `action` for one step. Return the observation, reward, terminated, truncated and info.

        Values beyond the action space are clipped. Raises `InputError` for a wrong shape or a value that is
        not finite.
        """
        episodes = self._begun()
        episodes.step(episodes.task.actions.checked("action", action)[None])
        reward, ending = episodes.table["reward"].item(), episodes.table["ending"].item()
        return self._observation(), reward, ending != RUNNING, False, self._info()

    def render(self) -> Any:
        """An RGB array of shape (height, width, 3), or None without a `render_mode`."""
        renderer = self._renderers[self._level]
        return self._begun().picture(renderer.opened(), 0) if renderer else None

    def close(self) -> None:
        """Release the renderers."""
        for renderer in filter(None, self._renderers):
            renderer.close()

    def _running(self) -> list[Episodes]:
        return [self._levels[self._level]]

    def _begun(self) -> Episodes:
        if not self._has_begun:
            raise ResetNeeded("call reset before step or render")
        return self._levels[self._level]

    def _observation(self) -> Observation:
        episodes = self._levels[self._level]
        episodes.observe([self.np_random])
        return episodes.task.observer.shaped(episodes.observations[0])

    def _info(self) -> dict[str, Any]:
        info = {name: column.item() for name, column in self._levels[self._level].info().items()}
        return info | {"level": self._level} if len(self._levels) > 1 else info
