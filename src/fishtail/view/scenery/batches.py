"""Collects the scenery's polygons, by the way that each kind is drawn."""

import math
from collections import defaultdict
from collections.abc import Sequence

from fishtail.view.geometry.mesh import MeshBuilder
from fishtail.view.scenery.baked_lighting import Casters

CELL = 90.0  # m; what is out of sight is skipped a cell at a time
# Solids are drawn at any distance. In a large level, outlines are drawn from afar, and the rest from near.
SOLIDS, DETAILS, DECALS, OUTLINES, MARKINGS = range(5)


class SceneryBatches:
    def __init__(self, is_large: bool = False) -> None:
        """A large level has less detail far from the camera."""
        self.is_large = is_large
        # On the plane. Painted in order with no depth test, so that layers never flicker through each other.
        self.ground = MeshBuilder()
        self.casters = Casters()
        self.cells: defaultdict[tuple[int, int, int], MeshBuilder] = defaultdict(MeshBuilder)

    def solids(self, at: Sequence[float]) -> MeshBuilder:
        return self.layer(at, SOLIDS)

    def details(self, at: Sequence[float]) -> MeshBuilder:
        return self.layer(at, DETAILS if self.is_large else SOLIDS)

    def decals(self, at: Sequence[float]) -> MeshBuilder:
        """For windows and signs, which lie just off a solid's face."""
        return self.layer(at, DECALS)

    def layer(self, at: Sequence[float], layer: int) -> MeshBuilder:
        # The city's blocks lie between multiples of the cell's size, and the town's avenues lie on them.
        shift = 0.0 if self.is_large else 0.5
        return self.cells[math.floor(at[0] / CELL + shift), math.floor(at[1] / CELL + shift), layer]
