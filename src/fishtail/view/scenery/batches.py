"""Collects the scenery's polygons, by the way that each kind is drawn."""

from collections import defaultdict
from collections.abc import Sequence

from fishtail.view.geometry.mesh import MeshBuilder
from fishtail.view.scenery.baked_lighting import Casters

_CELL = 90.0  # m; what is out of sight is skipped a cell at a time


class SceneryBatches:
    def __init__(self) -> None:
        # On the plane. Painted in order with no depth test, so that layers never flicker through each other.
        self.ground = MeshBuilder()
        self.casters = Casters()
        self.cells: defaultdict[tuple[int, int, bool], MeshBuilder] = defaultdict(MeshBuilder)

    def solids(self, at: Sequence[float]) -> MeshBuilder:
        return self.cells[round(at[0] / _CELL), round(at[1] / _CELL), False]

    def decals(self, at: Sequence[float]) -> MeshBuilder:
        """For windows and signs, which lie just off a solid's face."""
        return self.cells[round(at[0] / _CELL), round(at[1] / _CELL), True]
