"""Many cars, alone or in races, as a Gymnasium vector environment."""

import copy
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from fishtail.common import checks
from fishtail.common.errors import InputError, brief, unknown_name
from fishtail.compute.records import Floats, Ints
from fishtail.envs.copying import DeepCopyMixin
from fishtail.envs.episodes import Episodes
from fishtail.envs.level_blocks import LevelBlocks
from fishtail.envs.observation_parts import Observation
from fishtail.envs.observations import Float32s
from fishtail.envs.render_options import DEFAULT_SIZE, metadata_for, renderer_for
from fishtail.envs.simulations import SimulationAttributes
from fishtail.envs.tables import RUNNING
from fishtail.envs.tasks import checked_seed, tasks_for
from fishtail.world.storage.body_store import MAX_BODIES

Flags = NDArray[np.bool_]

MAX_RENDERED = 64


class DrivingVectorEnv(VectorEnv[Observation, Float32s, Any], SimulationAttributes, DeepCopyMixin):
    """Made by `gymnasium.make_vec`. With the seed `s`, row `i` is the single environment with `s + i`.

    With `cars`, each run of so many rows is a race.
    """

    metadata = metadata_for() | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        task: str,
        num_envs: int = 1,
        *,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int | None = None,
        render_mode: str | None = None,
        camera: str = "chase",
        render_size: tuple[int, int] = DEFAULT_SIZE,
        **options: Any,
    ) -> None:
        self.num_envs = count = checks.whole_number("num_envs", num_envs, 1, MAX_BODIES)
        if render_mode is not None and count > MAX_RENDERED:
            raise InputError(f"render_mode draws every row, so num_envs must be at most {MAX_RENDERED}")
        is_endless = max_episode_steps in (None, -1)  # The second is how `gymnasium.make` says so.
        self._max_steps = (
            np.inf if is_endless else checks.whole_number("max_episode_steps", max_episode_steps, 1)
        )
        self._mode, tasks = _checked_mode(autoreset_mode), tasks_for(task, **options)
        self._actions, self._observer = tasks[0].actions, tasks[0].observer
        renderers = [renderer_for(each, render_mode, camera, render_size) for each in tasks]
        self._blocks, self._has_begun = LevelBlocks(tasks, renderers, count, threads), False
        self._generators: list[np.random.Generator] = []
        self._ended: Ints = np.zeros(0, np.int64)

        self.render_mode = render_mode
        self.metadata = metadata_for(tasks[0].seconds) | {"autoreset_mode": self._mode}
        self.single_action_space = self._actions.space()
        self.single_observation_space = self._observer.space()
        self.action_space = batch_space(self.single_action_space, count)
        self.observation_space = batch_space(self.single_observation_space, count)

    @property
    def np_random(self) -> np.random.Generator:
        """The first row's generator. One that is assigned also seeds the other rows'."""
        return super().np_random

    @np_random.setter
    def np_random(self, value: np.random.Generator) -> None:
        if not isinstance(value, np.random.Generator):
            raise InputError(f"np_random must be a NumPy Generator, got {brief(value)}")
        self._np_random, self._np_random_seed = value, -1
        seeds = copy.deepcopy(value).integers(2**63, size=self.num_envs - 1).tolist()
        self._generators = [value, *map(np.random.default_rng, seeds)]

    def reset(
        self, *, seed: int | list[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start new episodes in every row, or in those of `options["reset_mask"]`.

        `seed` is a list with one seed a row, or one number, to which each row adds its index.
        """
        seeds, mask = self._checked_seeds(seed), self._checked_mask(options or {})
        rows = np.flatnonzero(mask)
        self._seed(seeds, rows)
        self._blocks.begin(rows, self._generators)
        self._ended, self._has_begun = self._ended[~mask[self._ended]], True
        return self._observer.shaped(self._blocks.observe(self._generators)), self._info(mask)

    def step(self, actions: Float32s) -> tuple[Observation, Floats, Flags, Flags, dict[str, Any]]:
        """Step every row by its row of `actions`. Rows that end are reset as `autoreset_mode` says."""
        blocks = self._begun()
        if self._mode is AutoresetMode.DISABLED and len(self._ended):
            ended = brief(self._ended.tolist())
            raise ResetNeeded(f"the rows {ended} have ended; reset them with options={{'reset_mask': mask}}")
        chosen = self._actions.checked("actions", actions, self.num_envs)
        if self._mode is AutoresetMode.NEXT_STEP:
            chosen[self._ended] = 0  # Such an action is ignored, so it must not push a rival.
        blocks.step(chosen)
        if self._mode is AutoresetMode.NEXT_STEP:
            blocks.begin(self._ended, self._generators)
        rewards, terminated = blocks.column("reward"), blocks.column("ending") != RUNNING
        truncated = blocks.column("steps") >= self._max_steps
        has_ended, final = terminated | truncated, {}
        self._ended = np.flatnonzero(has_ended)
        if self._mode is AutoresetMode.SAME_STEP and len(self._ended):
            final = self._final(has_ended)
            blocks.begin(self._ended, self._generators)
        info = self._info(np.ones(self.num_envs, bool)) | final
        return self._observer.shaped(blocks.observe(self._generators)), rewards, terminated, truncated, info

    def render(self) -> Any:
        """A tuple with an RGB array for each row, or None without a `render_mode`."""
        return self._begun().pictures() if self.render_mode else None

    def close_extras(self, **_: Any) -> None:
        if blocks := getattr(self, "_blocks", None):  # Gymnasium also closes what was never made.
            blocks.close()

    def _running(self) -> list[Episodes]:
        return self._blocks.episodes

    def _begun(self) -> LevelBlocks:
        if not self._has_begun:
            raise ResetNeeded("call reset before step or render")
        return self._blocks

    def _seed(self, seeds: list[int | None], rows: Ints) -> None:
        if len(rows) and rows[0] == 0:
            super().reset(seed=seeds[0])
        if not self._generators:
            # Rows that are given no seed follow from `np_random_seed`, so that it repeats the run.
            first = self.np_random_seed or 0
            others = enumerate(seeds[1:], start=first + 1)
            self._generators = [self.np_random]
            self._generators += [
                np.random.default_rng(usual if own is None else own) for usual, own in others
            ]
            return
        for row in rows.tolist():
            if seeds[row] is not None:
                self._generators[row] = np.random.default_rng(seeds[row]) if row else self.np_random

    def _info(self, mask: Flags) -> dict[str, Any]:
        info = self._blocks.info()
        return info | {f"_{name}": mask.copy() for name in info}

    def _final(self, mask: Flags) -> dict[str, Any]:
        last, observations = np.full(self.num_envs, None, object), self._blocks.observe(self._generators)
        for row in self._ended:
            last[row] = self._observer.shaped(observations[row])
        return {
            "final_obs": last,
            "_final_obs": mask,
            "final_info": self._info(mask),
            "_final_info": mask.copy(),
        }

    def _checked_seeds(self, seed: Any) -> list[int | None]:
        if not np.iterable(seed):
            first = checked_seed(seed)
            return [None if first is None else first + row for row in range(self.num_envs)]
        if len(seeds := [checked_seed(each) for each in seed]) != self.num_envs:
            raise InputError(f"seed takes one number or {self.num_envs}, got {len(seeds)}")
        return seeds

    def _checked_mask(self, options: dict[str, Any]) -> Flags:
        for name in options:
            if name != "reset_mask":
                raise InputError(unknown_name("option", name, ["reset_mask"]))
        mask = np.array(options.get("reset_mask", np.ones(self.num_envs, bool)))
        if mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise InputError(
                f"reset_mask must be {self.num_envs} booleans, got {mask.dtype} of shape {mask.shape}"
            )
        if not self._has_begun and not mask.all():
            raise InputError("reset_mask cannot leave rows out of the first reset")
        return mask


def _checked_mode(mode: Any) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        raise InputError(
            unknown_name("autoreset_mode", mode, [each.value for each in AutoresetMode])
        ) from None
