"""Episodes of cars that meet each other or a level's props, in `Worlds`."""

from typing import TYPE_CHECKING, Any

import numpy as np

from fishtail.common.errors import SimulationError
from fishtail.compute import array_math
from fishtail.compute.records import Floats, Ints
from fishtail.envs.episodes import Episodes, Generators
from fishtail.envs.evaluation import evaluate
from fishtail.envs.free_places import find_free_places
from fishtail.envs.observations import SIZE_WITH_RIVALS
from fishtail.envs.races import races_of
from fishtail.envs.start_poses import Starts, draw_grid, grid, grid_sides, moved_to, random_sides
from fishtail.envs.tasks import Task, places_in_race
from fishtail.race.cones import NOBODY, new_prop_records
from fishtail.vehicle.tables import LEVEL_ID
from fishtail.world.world import World
from fishtail.world.worlds.worlds import Worlds

if TYPE_CHECKING:
    from fishtail.envs.renderer import Renderer


class WorldsEpisodes(Episodes):
    """Row `i` is car `i % cars` of world `i // cars`. A task that is no race has one car in each world."""

    simulation: Worlds

    def __init__(self, task: Task, count: int, threads: int | None) -> None:
        super().__init__(task, count, SIZE_WITH_RIVALS)
        self._cars, self._grid = task.cars or 1, grid(task, task.cars) if task.cars else self._fixed
        scene, spec = World(task.level, task.hz, gravity=task.gravity), task.randomiser.specs[0]
        slots = zip(self._grid.at, self._grid.heading, strict=True)
        self._ids = np.array([scene.spawn(spec, *slot, assist=task.assist).id for slot in slots])
        self.simulation = Worlds(scene, count // self._cars, threads)
        self._props = new_prop_records(len(self.simulation), len(task.level.props))
        self._prop_starts = self.simulation._store.tables["bodies"].rows[0, : len(task.level.props)].copy()

    def begin(self, rows: Ints, generators: Generators) -> None:
        """A world whose cars all begin starts afresh. Any other car restarts alone."""
        worlds, counts = np.unique(rows // self._cars, return_counts=True)
        is_whole = counts == self._cars
        is_alone = np.repeat(~is_whole, counts)
        if is_whole.any():
            self.simulation.reset(worlds[is_whole])
            self._props[worlds[is_whole]] = new_prop_records(1)
            (self._fill_grids if self.task.cars else self._restart)(rows[~is_alone], generators)
        if is_alone.any():
            self._restart(rows[is_alone], generators)
            self._put_props_back(rows[is_alone])
        self._evaluate(worlds, only_fresh=True)

    def step(self, actions: Floats) -> None:
        task, worlds = self.task, self.simulation
        task.actions.apply(actions, worlds, self.table)
        worlds.step(task.ticks)
        if (failed := worlds.failed).any():
            raise SimulationError(f"world {failed.argmax()} is no longer finite; reset all its rows")
        self._count_collisions()
        self._evaluate(np.arange(len(worlds)), only_fresh=False)

    def picture(self, renderer: "Renderer", row: int) -> Any:
        return renderer.render_copy(self.simulation, row // self._cars, int(self._ids[row % self._cars]), row)

    def info(self) -> dict[str, Any]:
        info = super().info()
        if self.task.cars:
            places = places_in_race(self.table.reshape(-1, self._cars), info["progress_m"])
            info |= {"place": places.ravel(), "collisions": self.table["collisions"].copy()}
        return info

    def _fill_grids(self, rows: Ints, generators: Generators) -> None:
        """Each race draws from its first row's generator, as the PettingZoo race does from its own."""
        drawn = [draw_grid(self.task, self._cars, generators[row]) for row in rows[:: self._cars].tolist()]
        slots, vehicles = (np.concatenate(each) for each in zip(*drawn, strict=True))
        self._set_down(rows, Starts(*(part[slots] for part in self._grid)), vehicles)

    def _restart(self, rows: Ints, generators: Generators) -> None:
        task, (places, vehicles) = self.task, self._draw(rows, generators)
        is_on_grid = task.cars and not task.random_start
        slots = rows % self._cars
        starts = Starts(*(part[slots] for part in self._grid)) if is_on_grid else self._lone_starts(places)
        if task.cars or task.random_start:
            sides = grid_sides(slots) if is_on_grid else random_sides(places)
            races, distances = races_of(self.simulation, self._cars), starts.distance.copy()
            find_free_places(races, task.task_tables, task.footprint, rows, sides, distances)
            starts = moved_to(task, starts, distances, sides)
        self._set_down(rows, starts, vehicles)

    def _set_down(self, rows: Ints, starts: Starts, vehicles: Floats) -> None:
        task, (worlds, cars) = self.task, np.divmod(rows, self._cars)
        specs = None if task.randomiser.is_plain else task.randomiser.choose(vehicles)
        self.simulation.respawn(worlds, cars, starts.at, starts.heading, spec=specs)
        self.table[rows] = task.new_episodes(starts.distance, starts.origin)

    def _put_props_back(self, rows: Ints) -> None:
        """Those that these cars moved. One whose place a car is on waits for the next restart."""
        if not self._props.size:
            return
        store, homes = self.simulation._store, np.asarray(self.task.task_tables.props)
        moved, props = np.nonzero(self._props["mover"][rows // self._cars] == (rows % self._cars)[:, None])
        worlds = rows[moved] // self._cars
        cars = self.simulation.state.position[worlds]
        gaps = array_math.hypot(
            cars[..., 0] - homes["x"][props, None], cars[..., 1] - homes["y"][props, None]
        )
        nose, tail, half_width = self.task.footprint
        is_free = gaps.min(axis=1) > array_math.hypot(max(nose, tail), half_width) + homes["radius"][props]
        self._props["is_settled"][worlds, props] = ~is_free
        worlds, props = worlds[is_free], props[is_free]
        self._props["mover"][worlds, props] = NOBODY
        store.tables["bodies"].rows[worlds, props] = self._prop_starts[props]
        store.mark_written(worlds)

    def _count_collisions(self) -> None:
        """A trailer's are its tractor's."""
        store, hits = self.simulation._store, self.simulation.collisions
        worlds, ids, params = (
            np.repeat(hits["world"], 2),
            hits["ids"].ravel(),
            store.tables["body_params"].rows,
        )
        models = store.worlds["model"][worlds]
        owners = params["owner"][models, (params["id"][models] == ids[:, None]).argmax(axis=1)]
        cars = np.searchsorted(self._ids, owners)
        is_car = (ids != LEVEL_ID) & (owners >= self._ids[0])
        rows = worlds * self._cars + cars
        self.table["collisions"] = np.bincount(rows[is_car], minlength=len(self.table))
        if not self.task.cars:
            self.table["hit_level"][rows[is_car & np.repeat(hits["ids"][:, 1] == LEVEL_ID, 2)]] = True

    def _evaluate(self, worlds: Ints, only_fresh: bool) -> None:
        self._is_stale.reshape(-1, self._cars)[worlds] = True
        outputs = (self._props, self.table, self._columns)
        evaluate(self.simulation, self.task.task_tables, worlds, only_fresh, *outputs)
