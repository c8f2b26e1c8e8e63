"""Soft-edged patches on the ground: people's shadows, and the stains of blood and of blasts."""

import numpy as np

from fishtail.view.effects.ring_buffer import RingBuffer
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.box_batch import crossed, unit
from fishtail.view.geometry.mesh import circle

_SIDES = 10
_LIFT = 0.04
_FAN = [(0, i, i + 1) for i in range(1, _SIDES - 1)]
_RIM = [
    triangle
    for i, j in ((i, (i + 1) % _SIDES) for i in range(_SIDES))
    for triangle in ((i, i + _SIDES, j + _SIDES), (i, j + _SIDES, j))
]
_STAIN = np.dtype([("born", "f8"), ("at", "f8", 3), ("normal", "f8", 3), ("way", "f8", 3), ("radius", "f8")])
_SPREADING = 0.25  # s


class Decals:
    def __init__(
        self,
        parent: nodes.NodePath,
        name: str,
        capacity: int,
        order: int,
        core: float = 0.6,
        ragged: float = 0.0,
    ) -> None:
        """`core` is the share of a radius that is solid, and `ragged` how far the outline wanders."""
        self.pool = nodes.InstanceBatch(parent, name, np.array(_FAN + _RIM), capacity)
        nodes.on_the_ground(self.pool.node, order)
        rim = np.array(circle(1.0, _SIDES)) * (1 + ragged * np.sin(np.arange(_SIDES) ** 2 * 2.4))[:, None]
        self._outline = np.vstack([rim * core, rim])
        self._fading = np.ones((2 * _SIDES, 4))
        self._fading[_SIDES:, 3] = 0

    def show(
        self, centres: Array, normals: Array, reaches: Array, widths: Array | float, colours: Array
    ) -> None:
        """Each is an oval with the half axis `reaches`, once that is laid on its ground."""
        along = reaches - normals * np.einsum("ni,ni->n", reaches, normals)[:, None]
        spans = np.stack([along, unit(crossed(normals, along)) * widths], axis=1)
        self.pool.show(
            self._outline @ spans + (centres + normals * _LIFT)[:, None], colours[:, None] * self._fading
        )


class Stains:
    """They spread, stay whole for `whole` seconds, and are gone at `gone`."""

    def __init__(self, decals: Decals, colour: tuple[int, ...], whole: float, gone: float) -> None:
        self.decals, self._colour, self._whole, self._gone = decals, np.array(colour, float), whole, gone
        self.ring = RingBuffer(_STAIN, decals.pool.capacity)

    def add(self, times: Array | float, points: Array, normals: Array, radii: Array) -> None:
        turns = points[:, 0] * 37 + points[:, 1] * 91
        ways = np.column_stack([np.cos(turns), np.sin(turns), np.zeros(len(turns))])
        self.ring.add(len(points), born=times, at=points, normal=normals, way=ways, radius=radii)

    def draw(self, time: float) -> None:
        rows, ages = self.ring.alive(time, self._gone)
        if not len(rows):
            self.decals.pool.clear()
            return
        stains, colours = self.ring.table[rows], np.tile(self._colour, (len(rows), 1))
        colours[:, 3] *= np.minimum((self._gone - ages) / (self._gone - self._whole), 1.0)
        radii = (stains["radius"] * np.minimum(0.3 + ages / _SPREADING, 1.0))[:, None]
        self.decals.show(stains["at"], stains["normal"], stains["way"] * radii, radii, colours)
