"""Draws a row of a batch, or a world, with the game's own view."""

import dataclasses
from collections.abc import Iterable

import numpy as np

from fishtail.envs.tasks import HZ, Task
from fishtail.view.geometry.arrays import Array
from fishtail.view.scene import SceneGraph
from fishtail.view.stage import Size, Stage
from fishtail.world.batch.batch import Batch
from fishtail.world.drawing import WorldReader
from fishtail.world.world import World

_DRAWN_TABLES = ("bodies", "wheels", "vehicles", "controls")


@dataclasses.dataclass
class _EpisodeScene:
    """One episode's cars, camera and tyre marks."""

    world: World
    reader: WorldReader
    scene: SceneGraph
    time: float | None = None


class Renderer:
    """It opens its stage at the first picture, so that a process can fork before then."""

    def __init__(self, task: Task, camera: str, size: Size) -> None:
        self._task, self._camera, self._size = task, camera, size
        self._set: tuple[Stage, SceneGraph] | None = None  # with the scenery, which all takes share
        self._takes: dict[int, _EpisodeScene] = {}

    def picture_of_row(self, batch: Batch, row: int) -> Array:
        spec = batch._specs[row]
        if row not in self._takes or self._takes[row].world.vehicles[0].spec != spec:
            self.cut([row])
            # The view reads worlds, so one that is never stepped stands in for the row.
            world = World(batch.level, HZ)
            for prop in world.props:
                world.remove(prop)
            world.spawn(spec, (0.0, 0.0, 0.0))
            self._takes[row] = self._new_take(world)
        take = self._takes[row]
        for name in _DRAWN_TABLES:
            rows, table = (
                getattr(batch._store, name).rows,
                getattr(take.world._simulation.body_store, name).rows,
            )
            table[:] = rows.reshape(len(batch), -1)[row, : len(table)]
        return self._picture(take, take.world.vehicles[0].id, batch.time)

    def picture_of_world(self, world: World, followed: int) -> Array:
        if not self._takes:
            self._takes[0] = self._new_take(world)
        return self._picture(self._takes[0], followed, world.time)

    def cut(self, rows: Iterable[int]) -> None:
        """Forget the episodes that these rows were in."""
        for row in rows:
            if take := self._takes.pop(row, None):
                take.scene.node.remove_node()

    def close(self) -> None:
        self.cut(list(self._takes))
        if self._set:
            self._set[0].__exit__()
            self._set = None

    def _opened(self) -> tuple[Stage, SceneGraph]:
        if not self._set:
            stage = Stage.offscreen(self._size)
            self._set = stage, SceneGraph(stage.scene, self._task.level, self._task.gravity)
        return self._set

    def _new_take(self, world: World) -> _EpisodeScene:
        scene = SceneGraph(self._opened()[1].node, self._task.level, self._task.gravity, scenery=False)
        scene.rig.mode = self._camera
        return _EpisodeScene(world, WorldReader(world), scene)

    def _picture(self, take: _EpisodeScene, followed: int, time: float) -> Array:
        stage, backdrop = self._opened()
        seconds, take.time = 0.0 if take.time is None else time - take.time, time
        take.scene.node.show()
        take.scene.show(dataclasses.replace(take.reader.read(), time=time), seconds)
        take.scene.follow(stage.camera, followed, seconds)
        backdrop.look_from(stage.camera)
        picture = np.ascontiguousarray(stage.picture()[..., 2::-1])
        take.scene.node.hide()
        return picture
