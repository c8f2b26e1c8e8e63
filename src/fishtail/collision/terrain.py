"""A level as kernels see it: triangles under a quadtree, with a grid that jumps into the tree.

The tree adapts to detail, and the grid makes a lookup's cost independent of the level's size. Each
node also has a lid, a tilted plane above all that is in its square, which lets a body well clear of
the ground skip the triangles.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fishtail.compute.kernels import kernel
from fishtail.compute.records import Record, SmallInt, Table, Vector
from fishtail.compute.vectors import Vec3, clamp

NO_SURFACE = -1
NO_SOLID = -1
SOLID_PLANES = 6  # for each box or wedge


class Face(Record):
    """Just two cache lines, since a wheel on fine ground waits for a new face on most ticks."""

    corner: Vector
    edge_1: Vector
    edge_2: Vector
    normal: Vector  # edge_1 x edge_2, so not of unit length
    surface: int
    across_0: SmallInt  # the faces over the edges opposite its three vertices
    across_1: SmallInt
    across_2: SmallInt
    solid: SmallInt  # the box or wedge that it belongs to, and looks out of; `NO_SOLID` on a mesh
    exposed: bool  # it is no wall, and nothing is above it


class QuadtreeNode(Record):
    x: float  # the middle of its square
    y: float
    half: float
    children: int  # the first of four, or 0 for a leaf
    after: int  # the next node that is not below this one, so that a walk needs no stack
    first: int  # a leaf's range in `leaf_faces`
    count: int
    lid_height: float
    lid_slope_x: float
    lid_slope_y: float


class Extent(Record):
    low_x: float
    low_y: float
    size: float
    cells: int  # along each side of the jump grid; 0 in a level without triangles
    cells_per_metre: float
    map_cells: int  # along each side of the map of sharp edges
    map_cells_per_metre: float
    plane_height: float  # -inf without a plane
    plane_surface: int


class SolidPlane(Record):
    """A point is inside where its dot with the unit `normal` is under `offset`."""

    normal: Vector
    offset: float


class Material(Record):
    grip: float
    drag: float


class Water(Record):
    """A pool's box."""

    top: Vector  # the middle of its surface
    half: Vector
    cos: float
    sin: float
    current: Vector


class Terrain(NamedTuple):
    extent: Table[Extent]
    jumps: NDArray[np.int32]
    nodes: Table[QuadtreeNode]
    leaf_faces: NDArray[np.int32]
    faces: Table[Face]
    sharp_edges: NDArray[np.uint8]
    materials: Table[Material]
    solids: Table[SolidPlane]
    pools: Table[Water]


@kernel
def jump_cell(extent: Extent, offset: float) -> int:
    """The grid's row or column at `offset` from its low corner."""
    return int(clamp(offset * extent.cells_per_metre, 0.0, extent.cells - 1.0))


@kernel
def leaf_at(terrain: Terrain, x: float, y: float) -> QuadtreeNode:
    extent = terrain.extent[0]
    cell = jump_cell(extent, x - extent.low_x) * extent.cells + jump_cell(extent, y - extent.low_y)
    node: QuadtreeNode = terrain.nodes[terrain.jumps[cell]]
    while node.children:
        node = terrain.nodes[node.children + (x >= node.x) + 2 * (y >= node.y)]
    return node


@kernel
def subtree_round(nodes: Table[QuadtreeNode], centre: Vec3, half: Vec3) -> tuple[int, int]:
    """Where to start and end a walk of the smallest subtree that holds all of an upright box."""
    at, x, y, reach = 0, centre.x, centre.y, max(half.x, half.y)
    while nodes[at].children and min(abs(x - nodes[at].x), abs(y - nodes[at].y)) > reach:
        at = nodes[at].children + (x >= nodes[at].x) + 2 * (y >= nodes[at].y)
    return at, nodes[at].after


@kernel
def span_in_slab(start: float, step: float, half: float) -> tuple[float, float]:
    """The distances between which `start + step * distance` is within `half` of zero."""
    if step == 0.0:
        return (-math.inf, math.inf) if abs(start) <= half else (math.inf, -math.inf)
    middle, spread = -start / step, half / abs(step)
    return middle - spread, middle + spread
