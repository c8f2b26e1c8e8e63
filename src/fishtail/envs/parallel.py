"""Several cars in one `World`, as a PettingZoo parallel environment."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from pettingzoo import ParallelEnv

from fishtail.common import checks
from fishtail.common.errors import InputError, brief, unknown_name
from fishtail.compute.records import Floats, Ints
from fishtail.envs.copying import DeepCopyMixin
from fishtail.envs.evaluation import evaluate_world
from fishtail.envs.observations import SIZE_WITH_RIVALS, Float32s
from fishtail.envs.render_options import DEFAULT_SIZE, metadata_for, renderer_for
from fishtail.envs.start_poses import grid
from fishtail.envs.tables import FINISHED, RUNNING
from fishtail.envs.tasks import HZ, Task, checked_seed, episode_info, observation_space
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.events import Collision
from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World

MAX_CARS = 64

ByAgent = dict[str, Any]


class ParallelRace(ParallelEnv, DeepCopyMixin):  # type: ignore[misc]
    """Made by `parallel_env`. Each reset makes a new `world`, in which `cars` has each agent's vehicle."""

    metadata = metadata_for() | {"name": "fishtail_race_v0"}

    world: World

    def __init__(
        self,
        cars: int = 4,
        *,
        laps: int | None = 1,
        max_cycles: int = 1800,
        render_mode: str | None = None,
        camera: str = "chase",
        render_size: tuple[int, int] = DEFAULT_SIZE,
        **options: Any,
    ) -> None:
        count = checks.whole_number("cars", cars, 1, MAX_CARS)
        self.max_cycles = checks.whole_number("max_cycles", max_cycles, 1)
        self._task = task = Task("race", laps=laps, **options)
        self._grid, self._renderer = grid(task, count), renderer_for(task, render_mode, camera, render_size)
        self._rows = {f"car_{row}": row for row in range(count)}
        self._observations = np.zeros((count, SIZE_WITH_RIVALS), np.float32)
        self.np_random = np.random.default_rng()

        self.possible_agents, self.route, self.render_mode = list(self._rows), task.route, render_mode
        self.agents: list[str] = []
        self.cars: dict[str, Vehicle] = {}
        self.metadata = self.metadata | metadata_for(task.seconds)
        self.action_spaces = {agent: task.action_space() for agent in self._rows}
        self.observation_spaces = {agent: observation_space(SIZE_WITH_RIVALS) for agent in self._rows}
        self.state_space = observation_space(count * SIZE_WITH_RIVALS)

    def __getstate__(self) -> ByAgent:
        """A world cannot be pickled, so store its snapshot and systems, and each car's id."""
        if not self.cars:
            return vars(self).copy()
        world = bytes(self.world.snapshot()), dict(self.world.systems)
        return vars(self) | {"world": world, "cars": {agent: car.id for agent, car in self.cars.items()}}

    def __setstate__(self, state: ByAgent) -> None:
        self.__dict__.update(state)
        if not self.cars:
            return
        (snapshot, systems), ids = state["world"], state["cars"]
        # A car that has left the race still has a handle, which only spawning it can give.
        self._fill_grid([self._task.randomiser.spec] * len(ids), np.arange(len(ids)))
        for name, system in systems.items():
            self.world.add_system(system, name)
        self.world.restore(snapshot)
        present = {car.id: car for car in self.world.vehicles}
        self.cars = {agent: present.get(ids[agent], gone) for agent, gone in self.cars.items()}

    def action_space(self, agent: str) -> "Box[Any]":
        """Throttle and steer, each from -1 to 1."""
        return self.action_spaces[agent]

    def observation_space(self, agent: str) -> "Box[Any]":
        """The single environment's observation, followed by the three nearest rivals."""
        return self.observation_spaces[agent]

    def reset(
        self, seed: int | None = None, options: ByAgent | None = None
    ) -> tuple[dict[str, Float32s], ByAgent]:
        """Start a race in a new `world`. Return the observations and infos. `options` is ignored."""
        if seed is not None:
            self.np_random = np.random.default_rng(checked_seed(seed))
        task, starts, count = self._task, self._grid, len(self._rows)
        slots = self.np_random.permutation(count) if task.random_start else np.arange(count)
        self._fill_grid(task.randomiser.choose(self.np_random.random((count, 2))), slots)
        self.agents = list(self._rows)
        self._episodes = task.new_episodes(starts.distance[slots], starts.origin[slots])
        self._followed = self.cars[self.agents[0]].id
        if self._renderer:
            self._renderer.forget_episodes([0])
        return self._evaluate(Counter())

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Float32s], ByAgent, ByAgent, ByAgent, ByAgent]:
        """Apply each live agent's (throttle, steer), and advance one step.

        Returns the observations, rewards, terminations, truncations and infos, each by agent. Raises
        `InputError` if an action is missing or malformed.
        """
        self._require_begun()
        chosen, agents = self._checked(actions), self.agents
        if not agents:
            return {}, {}, {}, {}, {}
        # A car that is out stays until now, so that its last moment can be read and drawn.
        for agent, car in self.cars.items():
            if agent not in agents and car.exists:
                self.world.remove(car)
        rows = [self._rows[agent] for agent in agents]
        self._task.apply(chosen, self.world.controls, rows)
        events = self.world.step(self._task.ticks)
        hits = Counter(body for event in events if isinstance(event, Collision) for body in event.ids)
        observations, infos = self._evaluate(hits)

        episodes = self._episodes[rows]
        ends = (episodes["reward"], episodes["ending"] != RUNNING, episodes["steps"] >= self.max_cycles)
        rewards, terminated, truncated = (dict(zip(agents, each.tolist(), strict=True)) for each in ends)
        self._followed = self.cars[agents[0]].id
        self.agents = [agent for agent in agents if not terminated[agent] and not truncated[agent]]
        return observations, rewards, terminated, truncated, infos

    def state(self) -> Float32s:
        """The observations of `possible_agents`, end to end. A car that has left the world is zeros."""
        self._require_begun()
        is_there = np.array([car.exists for car in self.cars.values()])
        return np.where(is_there[:, None], self._observations, np.float32(0)).ravel()

    def render(self) -> Any:
        """An RGB array of shape (height, width, 3) that follows the first live car. None with no mode."""
        if not self._renderer:
            return None
        self._require_begun()
        return self._renderer.opened().render_world(self.world, self._followed)

    def close(self) -> None:
        """Release the renderer."""
        if self._renderer:
            self._renderer.close()

    def _fill_grid(self, specs: list[VehicleSpec], slots: Ints) -> None:
        task, starts = self._task, self._grid
        self.world = World(task.level, HZ, gravity=task.gravity)
        self.cars = {
            agent: self.world.spawn(spec, starts.at[slot], starts.heading[slot], assist=task.assist)
            for agent, spec, slot in zip(self._rows, specs, slots, strict=True)
        }

    def _require_begun(self) -> None:
        if not self.cars:
            raise ResetNeeded("call reset before step or render")

    def _checked(self, actions: Any) -> Floats:
        """The live agents' actions, in order. An action for an agent that is out is ignored."""
        if not isinstance(actions, Mapping):
            raise InputError(f"actions must map each agent to its action, got {brief(actions)}")
        for agent in actions:
            if agent not in self._rows:
                raise InputError(unknown_name("agent", agent, self._rows))
        if missing := [agent for agent in self.agents if agent not in actions]:
            raise InputError(f"actions has none for {', '.join(missing)}")
        return np.array(
            [self._task.checked_actions(f"actions[{each!r}]", actions[each]) for each in self.agents]
        )

    def _evaluate(self, hits: Counter[int]) -> tuple[dict[str, Float32s], ByAgent]:
        episodes: Any = self._episodes
        model, _, state, _, _ = self.world._simulation.tables()
        evaluate_world(
            model, state, self._task.level.terrain, self._task.task_tables, episodes, self._observations
        )
        finish_times = np.where(episodes["ending"] == FINISHED, episodes["lap_began"], np.inf)
        places = np.lexsort((-episodes["distance"], finish_times)).argsort() + 1
        info = {
            name: column.tolist() for name, column in (episode_info(episodes) | {"place": places}).items()
        }
        observations, infos = {}, {}
        for agent in self.agents:
            row, car = self._rows[agent], self.cars[agent]
            observations[agent] = self._observations[row].copy()
            collisions = hits[car.id] + (hits[car.trailer.id] if car.trailer else 0)
            infos[agent] = {name: column[row] for name, column in info.items()} | {"collisions": collisions}
        return observations, infos
