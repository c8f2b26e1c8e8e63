"""Several cars in one `World`, as a PettingZoo parallel environment."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Space
from pettingzoo import ParallelEnv

from fishtail.common import checks
from fishtail.common.errors import InputError, brief, unknown_name
from fishtail.compute.records import Floats, Ints
from fishtail.envs.copying import DeepCopyMixin
from fishtail.envs.evaluation import evaluate
from fishtail.envs.observation_parts import Observation, box
from fishtail.envs.observations import SIZE_WITH_RIVALS, Float32s
from fishtail.envs.render_options import DEFAULT_SIZE, metadata_for, renderer_for
from fishtail.envs.start_poses import draw_grid, grid
from fishtail.envs.tables import RUNNING
from fishtail.envs.tasks import MAX_CARS, Task, checked_seed, places_in_race, tasks_for
from fishtail.level.routes import Route
from fishtail.race.cones import new_prop_records
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.events import Collision
from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World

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
        self._tasks, self._level = tasks_for("race", cars=count, laps=laps, **options), 0
        self._grids = [grid(task, count) for task in self._tasks]
        self._renderers = [renderer_for(task, render_mode, camera, render_size) for task in self._tasks]
        self._rows, task = {f"car_{row}": row for row in range(count)}, self._task
        self._columns = np.zeros((count, SIZE_WITH_RIVALS), np.float32)
        self._observations = task.observer.new_rows(self._columns)
        self.np_random = np.random.default_rng()

        self.possible_agents, self.render_mode = list(self._rows), render_mode
        self.agents: list[str] = []
        self.cars: dict[str, Vehicle] = {}
        self.metadata = metadata_for(task.seconds) | {"name": f"fishtail_race_v{task.version}"}
        self.action_spaces = {agent: task.actions.space() for agent in self._rows}
        self.observation_spaces = {agent: task.observer.space() for agent in self._rows}
        self.state_space = box(count * task.observer.size)

    @property
    def route(self) -> Route:
        """The route of the race that is under way."""
        return self._task.route

    @property
    def _task(self) -> Task:
        return self._tasks[self._level]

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
        self._fill_grid([self._task.randomiser.specs[0]] * len(ids), np.arange(len(ids)))
        for name, system in systems.items():
            self.world.add_system(system, name)
        self.world.restore(snapshot)
        present = {car.id: car for car in self.world.vehicles}
        self.cars = {agent: present.get(ids[agent], gone) for agent, gone in self.cars.items()}

    def action_space(self, agent: str) -> "Box[Any]":
        """Throttle and steer, each from -1 to 1, or else a speed and a steering angle."""
        return self.action_spaces[agent]

    def observation_space(self, agent: str) -> "Space[Any]":
        """By default the single environment's observation, followed by the three nearest rivals."""
        return self.observation_spaces[agent]

    def reset(
        self, seed: int | None = None, options: ByAgent | None = None
    ) -> tuple[dict[str, Observation], ByAgent]:
        """Start a race in a new `world`. Return the observations and infos. `options` is ignored."""
        if seed is not None:
            self.np_random = np.random.default_rng(checked_seed(seed))
        if len(self._tasks) > 1:
            self._level = int(self.np_random.integers(len(self._tasks)))
        task, starts = self._task, self._grids[self._level]
        slots, vehicles = draw_grid(task, len(self._rows), self.np_random)
        self._fill_grid(task.randomiser.choose(vehicles), slots)
        self._props = new_prop_records(1, len(task.level.props))
        self.agents = list(self._rows)
        self._episodes = task.new_episodes(starts.distance[slots], starts.origin[slots])
        self._followed = self.cars[self.agents[0]].id
        if renderer := self._renderers[self._level]:
            renderer.forget_episodes([0])
        return self._evaluate(Counter())

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Observation], ByAgent, ByAgent, ByAgent, ByAgent]:
        """Apply each live agent's action, and advance one step.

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
        rows = self._live_rows()
        self._task.actions.apply(chosen, self.world, self._episodes, rows)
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
        if not (renderer := self._renderers[self._level]):
            return None
        self._require_begun()
        return renderer.opened().render_world(self.world, self._followed)

    def close(self) -> None:
        """Release the renderers."""
        for renderer in filter(None, self._renderers):
            renderer.close()

    def _live_rows(self) -> Ints:
        return np.array([self._rows[agent] for agent in self.agents], np.int64)

    def _fill_grid(self, specs: list[VehicleSpec], slots: Ints) -> None:
        task, starts = self._task, self._grids[self._level]
        self.world = World(task.level, task.hz, gravity=task.gravity)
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
            [self._task.actions.checked(f"actions[{each!r}]", actions[each]) for each in self.agents]
        )

    def _evaluate(self, hits: Counter[int]) -> tuple[dict[str, Observation], ByAgent]:
        task, episodes, count = self._task, self._episodes, len(self._rows)
        outputs = (self._props, episodes, self._columns)
        evaluate(self.world, task.task_tables, np.zeros(1, np.int64), False, *outputs)
        generators = [self.np_random] * count
        task.observer.gather(self._columns, self.world, self._live_rows(), generators, self._observations)
        columns = task.info(episodes) | {"place": places_in_race(episodes, episodes["distance"])}
        if len(self._tasks) > 1:
            columns["level"] = np.full(count, self._level)
        info = {name: column.tolist() for name, column in columns.items()}
        observations, infos = {}, {}
        for agent in self.agents:
            row, car = self._rows[agent], self.cars[agent]
            observations[agent] = task.observer.shaped(self._observations[row])
            collisions = hits[car.id] + (hits[car.trailer.id] if car.trailer else 0)
            infos[agent] = {name: column[row] for name, column in info.items()} | {"collisions": collisions}
        return observations, infos
