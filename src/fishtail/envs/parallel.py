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
from fishtail.envs.copying import CopiedWhole
from fishtail.envs.evaluation import assess_world
from fishtail.envs.observations import SIZE_WITH_RIVALS, Numbers
from fishtail.envs.render_options import DEFAULT_SIZE, metadata_for, renderer_for
from fishtail.envs.start_poses import grid
from fishtail.envs.tables import FINISHED, RUNNING
from fishtail.envs.tasks import HZ, Task, checked_seed, facts_of, observation_space
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.events import Collision
from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World

MAX_CARS = 64

Each = dict[str, Any]


class ParallelRace(ParallelEnv, CopiedWhole):  # type: ignore[misc]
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

    def __getstate__(self) -> Each:
        """A world is not pickled, so it goes as its snapshot and its systems, and each car as its id."""
        if not self.cars:
            return vars(self).copy()
        world = bytes(self.world.snapshot()), dict(self.world.systems)
        return vars(self) | {"world": world, "cars": {agent: car.id for agent, car in self.cars.items()}}

    def __setstate__(self, state: Each) -> None:
        self.__dict__.update(state)
        if not self.cars:
            return
        (snapshot, systems), ids = state["world"], state["cars"]
        # A car that has left the race still has a handle, which only spawning it can give.
        self._fill_grid([self._task.garage.spec] * len(ids), np.arange(len(ids)))
        for name, system in systems.items():
            self.world.add_system(system, name)
        self.world.restore(snapshot)
        present = {car.id: car for car in self.world.vehicles}
        self.cars = {agent: present.get(ids[agent], gone) for agent, gone in self.cars.items()}

    def action_space(self, agent: str) -> "Box[Any]":
        return self.action_spaces[agent]

    def observation_space(self, agent: str) -> "Box[Any]":
        return self.observation_spaces[agent]

    def reset(self, seed: int | None = None, options: Each | None = None) -> tuple[dict[str, Numbers], Each]:
        """It has no `options`, and ignores any, as PettingZoo asks."""
        if seed is not None:
            self.np_random = np.random.default_rng(checked_seed(seed))
        task, starts, count = self._task, self._grid, len(self._rows)
        slots = self.np_random.permutation(count) if task.random_start else np.arange(count)
        self._fill_grid(task.garage.choose(self.np_random.random((count, 2))), slots)
        self.agents = list(self._rows)
        self._episodes = task.begun(starts.distance[slots], starts.origin[slots])
        self._followed = self.cars[self.agents[0]].id
        if self._renderer:
            self._renderer.cut([0])
        return self._assess(Counter())

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Numbers], Each, Each, Each, Each]:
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
        observations, infos = self._assess(hits)

        episodes = self._episodes[rows]
        ends = (episodes["reward"], episodes["ending"] != RUNNING, episodes["steps"] >= self.max_cycles)
        rewards, terminated, truncated = (dict(zip(agents, each.tolist(), strict=True)) for each in ends)
        self._followed = self.cars[agents[0]].id
        self.agents = [agent for agent in agents if not terminated[agent] and not truncated[agent]]
        return observations, rewards, terminated, truncated, infos

    def state(self) -> Numbers:
        """The observations of `possible_agents`, end to end. A car that has left the world is zeros."""
        self._require_begun()
        is_there = np.array([car.exists for car in self.cars.values()])
        return np.where(is_there[:, None], self._observations, np.float32(0)).ravel()

    def render(self) -> Any:
        if not self._renderer:
            return None
        self._require_begun()
        return self._renderer.opened().picture_of_world(self.world, self._followed)

    def close(self) -> None:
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
        """Those of the agents still in the race, in order. One for an agent that is out is ignored."""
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

    def _assess(self, hits: Counter[int]) -> tuple[dict[str, Numbers], Each]:
        episodes: Any = self._episodes
        model, _, state, _, _ = self.world._simulation.tables()
        assess_world(model, state, self._task.level.terrain, self._task.course, episodes, self._observations)
        finish_times = np.where(episodes["ending"] == FINISHED, episodes["lap_began"], np.inf)
        places = np.lexsort((-episodes["distance"], finish_times)).argsort() + 1
        facts = {name: column.tolist() for name, column in (facts_of(episodes) | {"place": places}).items()}
        observations, infos = {}, {}
        for agent in self.agents:
            row, car = self._rows[agent], self.cars[agent]
            observations[agent] = self._observations[row].copy()
            collisions = hits[car.id] + (hits[car.trailer.id] if car.trailer else 0)
            infos[agent] = {name: column[row] for name, column in facts.items()} | {"collisions": collisions}
        return observations, infos
