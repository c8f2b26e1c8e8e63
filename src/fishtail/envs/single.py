"""One car, as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from fishtail.common.errors import InputError, brief
from fishtail.envs.copying import DeepCopyMixin
from fishtail.envs.episodes import Episodes
from fishtail.envs.observations import SIZE, Float32s
from fishtail.envs.render_options import DEFAULT_SIZE, metadata_for, renderer_for
from fishtail.envs.tables import RUNNING
from fishtail.envs.tasks import Task, checked_seed, episode_info, observation_space


class DrivingEnv(gymnasium.Env[Float32s, Float32s], DeepCopyMixin):
    """Made by `gymnasium.make`. Its car is the one row of `batch`, and follows `route`."""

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
        self._task = Task(task, **options)
        self._renderer = renderer_for(self._task, render_mode, camera, render_size)
        self._episodes = Episodes(self._task, 1, threads=1)
        self.batch, self.route = self._episodes.batch, self._task.route
        self.render_mode, self.metadata = render_mode, metadata_for(self._task.seconds)
        self.action_space, self.observation_space = self._task.action_space(), observation_space(SIZE)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Float32s, dict[str, Any]]:
        """Start an episode with the car at rest, and return the observation and info. It takes no options."""
        if options:
            raise InputError(f"reset takes no options, got {brief(options)}")
        super().reset(seed=checked_seed(seed))
        self._episodes.begin(np.zeros(1, np.int64), [self.np_random])
        if self._renderer:
            self._renderer.forget_episodes([0])
        return self._episodes.observations[0].copy(), self._info()

    def step(self, action: Float32s) -> tuple[Float32s, float, bool, bool, dict[str, Any]]:
        """Hold `action` for one step. Return the observation, reward, terminated, truncated and info.

        Values beyond -1 to 1 are clipped. Raises `InputError` for a wrong shape or a value that is not
        finite.
        """
        episodes = self._episodes
        episodes.require_begun()
        episodes.step(self._task.checked_actions("action", action)[None])
        reward, ending = episodes.table["reward"].item(), episodes.table["ending"].item()
        return episodes.observations[0].copy(), reward, ending != RUNNING, False, self._info()

    def render(self) -> Any:
        """An RGB array of shape (height, width, 3), or None without a `render_mode`."""
        if not self._renderer:
            return None
        self._episodes.require_begun()
        return self._renderer.opened().render_row(self.batch, 0)

    def close(self) -> None:
        """Release the renderer."""
        if self._renderer:
            self._renderer.close()

    def _info(self) -> dict[str, Any]:
        return {name: column.item() for name, column in episode_info(self._episodes.table).items()}
