"""The surfaces of water and lava, as facets that shimmer."""

import cmath
import math

import numpy as np

from fishtail.level.fixtures import Pool
from fishtail.level.level import Level
from fishtail.view.culling import Frustum, visible_rows
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.mesh import placed

_FACET, _MAX_ACROSS, _MAX_POOLS = 1.1, 24, 16
_FAR_ACROSS, _NEAR_RANGE = 3, 50.0  # facets across a pool that is more than that many metres away
# The darkest and the brightest facet, and how fast they change, in rad/s.
_LOOKS = {
    "water": ((38, 132, 200, 185), (104, 196, 236, 200), 1.8),
    "lava": ((190, 30, 10, 255), (255, 196, 48, 255), 0.7),
}


class Liquids:
    def __init__(self, parent: nodes.NodePath, level: Level) -> None:
        self._pools = [each for each in level.fixtures if isinstance(each, Pool)]
        self._places = np.array([pool.at for pool in self._pools]).reshape(-1, 3)
        self._size = max((math.hypot(*pool.size) for pool in self._pools), default=0.0)
        self._facets: dict[tuple[int, int], Array] = {}
        capacity = max(min(len(self._pools), _MAX_POOLS), 1) * 2 * _MAX_ACROSS**2
        self.pool = nodes.InstanceBatch(parent, "liquids", np.array([(0, 1, 2)]), capacity)
        nodes.on_the_ground(self.pool.node, order=5)

    def show(self, time: float, frustum: Frustum | None) -> None:
        if not self._pools:
            return
        rows = visible_rows(frustum, self._places, 400 + self._size, _MAX_POOLS, self._size)
        if not len(rows):
            self.pool.clear()
            return
        colours, facets = [], []
        for row in rows.tolist():
            is_far = frustum and _distance_to(self._pools[row], frustum.eye) > _NEAR_RANGE
            if (key := (row, _FAR_ACROSS if is_far else _MAX_ACROSS)) not in self._facets:
                self._facets[key] = _facets_of(self._pools[row], key[1])
            facets.append(self._facets[key])
            dark, bright, pace = _LOOKS[self._pools[row].liquid]
            x, y, _ = facets[-1][:, 0].T
            glints = np.sin(0.8 * x + 0.5 * y + pace * time) + np.sin(np.arange(len(x)) ** 2 - pace * time)
            colours.append(dark + np.outer((glints / 4 + 0.5) ** 2, np.subtract(bright, dark)))
        self.pool.show(np.concatenate(facets), np.concatenate(colours)[:, None])


def _distance_to(pool: Pool, eye: Array) -> float:
    offset = complex(eye[0] - pool.at[0], eye[1] - pool.at[1]) * cmath.rect(1.0, -pool.heading)
    return math.hypot(
        max(abs(offset.real) - pool.size[0] / 2, 0), max(abs(offset.imag) - pool.size[1] / 2, 0)
    )


def _facets_of(pool: Pool, most: int) -> Array:
    xs, ys = (
        np.linspace(-side / 2, side / 2, min(math.ceil(side / _FACET), most) + 1) for side in pool.size[:2]
    )
    place = placed(pool.at, pool.heading)
    grid = np.array([[place((x, y, pool.size[2])) for y in ys] for x in xs])
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    return np.stack([a, b, c, c, d, a], axis=2).reshape(-1, 3, 3)
