"""Draws a row of a batch, a world, or one of many worlds, with the game's own view."""

import dataclasses
from collections.abc import Iterable

import numpy as np

from fishtail.envs.tasks import Task
from fishtail.view.geometry.arrays import Array
from fishtail.view.scene import SceneGraph
from fishtail.view.stage import Size, Stage
from fishtail.world.batch.batch import Batch
from fishtail.world.drawing import WorldReader
from fishtail.world.files.physics_state import reinstate
from fishtail.world.world import World
from fishtail.world.worlds.worlds import Worlds

_DRAWN_TABLES = ("bodies", "wheels", "vehicles", "controls")


@dataclasses.dataclass
class _EpisodeScene:
    """One episode's cars, camera and tyre marks."""

    world: World
    reader: WorldReader
    scene: SceneGraph
    time: float | None = None


class Renderer:
    """The stage opens at the first picture, so that a process can fork before then."""

    def __init__(self, task: Task, camera: str, size: Size) -> None:
        self._task, self._camera, self._size = task, camera, size
        self._backdrop: tuple[Stage, SceneGraph] | None = None  # with the scenery, which all episodes share
        self._scenes: dict[int, _EpisodeScene] = {}

    def render_row(self, batch: Batch, row: int) -> Array:
        spec = batch._specs[row]
        if row not in self._scenes or self._scenes[row].world.vehicles[0].spec != spec:
            self.forget_episodes([row])
            # The view reads worlds, so one that is never stepped stands in for the row.
            world = World(batch.level, batch.hz)
            for prop in world.props:
                world.remove(prop)
            world.spawn(spec, (0.0, 0.0, 0.0))
            self._scenes[row] = self._new_scene(world)
        episode = self._scenes[row]
        for name in _DRAWN_TABLES:
            rows, table = (
                getattr(batch._store, name).rows,
                getattr(episode.world._simulation.body_store, name).rows,
            )
            table[:] = rows.reshape(len(batch), -1)[row, : len(table)]
        return self._render(episode, episode.world.vehicles[0].id, batch.time)

    def render_copy(self, worlds: Worlds, number: int, followed: int, row: int) -> Array:
        """Each `row` of the environment has a camera of its own."""
        if row not in self._scenes:
            self._scenes[row] = self._new_scene(worlds.world(number))
        episode = self._scenes[row]
        reinstate(episode.world._simulation, worlds._copies.physics(number))
        return self._render(episode, followed, episode.world.time)

    def render_world(self, world: World, followed: int) -> Array:
        if not self._scenes:
            self._scenes[0] = self._new_scene(world)
        return self._render(self._scenes[0], followed, world.time)

    def forget_episodes(self, rows: Iterable[int]) -> None:
        """Drop the scenes of these rows, whose episodes have ended."""
        for row in rows:
            if episode := self._scenes.pop(row, None):
                episode.scene.node.remove_node()

    def close(self) -> None:
        self.forget_episodes(list(self._scenes))
        if self._backdrop:
            self._backdrop[0].__exit__()
            self._backdrop = None

    def _opened(self) -> tuple[Stage, SceneGraph]:
        if not self._backdrop:
            stage = Stage.offscreen(self._size)
            self._backdrop = stage, SceneGraph(stage.scene, self._task.level, self._task.gravity)
        return self._backdrop

    def _new_scene(self, world: World) -> _EpisodeScene:
        scene = SceneGraph(self._opened()[1].node, self._task.level, self._task.gravity, scenery=False)
        scene.rig.mode = self._camera
        return _EpisodeScene(world, WorldReader(world), scene)

    def _render(self, episode: _EpisodeScene, followed: int, time: float) -> Array:
        stage, backdrop = self._opened()
        seconds, episode.time = 0.0 if episode.time is None else time - episode.time, time
        episode.scene.node.show()
        episode.scene.show(dataclasses.replace(episode.reader.read(), time=time), seconds)
        episode.scene.follow(stage.camera, followed, seconds)
        backdrop.look_from(stage.camera)
        picture = np.ascontiguousarray(stage.picture()[..., 2::-1])
        episode.scene.node.hide()
        return picture
