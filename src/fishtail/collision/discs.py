"""A thin disc lowered onto triangles: how a wheel meets kerbs, gaps and sharp crests.

Each triangle is cut by the disc's plane, which leaves a circle and a segment. On smooth ground a ray gives
the same answer for far less, so the level keeps a map of where its sharp edges are.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fishtail.collision.box_overlap import box_reach, next_leaf_near
from fishtail.collision.cached_rays import NO_FACE
from fishtail.collision.rays import OrientedBox
from fishtail.collision.terrain import Extent, Face, Terrain, jump_cell
from fishtail.compute.elementary import cos, hypot
from fishtail.compute.kernels import entry_kernel, kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.spans import prefetch
from fishtail.compute.vectors import Axes, Vec3, clamp, cross, dot, length, to_local, to_world, unit, vec

# The cosine between the suspension and a face, below which the face is a wall.
STEEPEST_GROUND = 0.3

_SHARP_CREASE = cos(0.12)  # at a gentler one, a ray is within 3 mm of a car's wheel
_MAPPED_REACH = 1.5  # m round a sharp edge: a large wheel, and how far it rolls in a tick


class Disc(NamedTuple):
    """It stands in the plane of `axes.forward` and `axes.up`, and is lowered from `top`."""

    top: Vec3
    axes: Axes
    radius: float


class Rest(NamedTuple):
    """Where the disc stops. Until it meets something, `drop` is as far as it may go."""

    drop: float
    normal: Vec3
    surface: int


@kernel
def is_near_sharp_edge(terrain: Terrain, point: Vec3, radius: float) -> bool:
    extent = terrain.extent[0]
    row, column = _map_cell(extent, point.x - extent.low_x), _map_cell(extent, point.y - extent.low_y)
    return bool(terrain.sharp_edges[row * extent.map_cells + column]) or radius > _MAPPED_REACH / 2


@kernel
def prefetch_sharp_edges(terrain: Terrain, middle: Vec3) -> None:
    """Start to load the map under a car's wheels. A cache line holds all the columns that it spans."""
    extent = terrain.extent[0]
    column = _map_cell(extent, middle.y - extent.low_y)
    for aside in (-1.5, -0.5, 0.5, 1.5):
        row = _map_cell(extent, middle.x + aside - extent.low_x)
        prefetch(terrain.sharp_edges, row * extent.map_cells + column)


@outlined_kernel
def lower_onto_faces(terrain: Terrain, disc: Disc, rest: Rest) -> Rest:
    extent, depth = terrain.extent[0], (rest.drop + disc.radius) / 2
    box = OrientedBox(disc.top - disc.axes.up * depth, disc.axes, Vec3(disc.radius, 0.0, depth))
    reach, x, y = box_reach(box), box.centre.x - extent.low_x, box.centre.y - extent.low_y
    for row in range(jump_cell(extent, x - reach.x), jump_cell(extent, x + reach.x) + 1):
        for column in range(jump_cell(extent, y - reach.y), jump_cell(extent, y + reach.y) + 1):
            top = terrain.jumps[row * extent.cells + column]
            end = terrain.nodes[top].after
            at = next_leaf_near(terrain.nodes, top, end, box, reach)
            while at != end:
                leaf = terrain.nodes[at]
                for slot in range(leaf.first, leaf.first + leaf.count):
                    face = terrain.faces[terrain.leaf_faces[slot]]
                    rest = lower_onto_triangle(
                        disc, vec(face.corner), vec(face.edge_1), vec(face.edge_2), face.surface, rest
                    )
                at = next_leaf_near(terrain.nodes, leaf.after, end, box, reach)
    return rest


@outlined_kernel
def lower_onto_triangle(
    disc: Disc, corner: Vec3, edge_1: Vec3, edge_2: Vec3, surface: int, rest: Rest
) -> Rest:
    a = to_local(disc.axes, corner - disc.top)
    b, c = a + to_local(disc.axes, edge_1), a + to_local(disc.axes, edge_2)
    if (a.y > 0.0) == (b.y > 0.0) == (c.y > 0.0):
        return rest
    normal = unit(cross(b - a, c - a))
    normal = normal * math.copysign(1.0, normal.z)
    if normal.z <= STEEPEST_GROUND:
        return rest
    # Make `a` the vertex that is alone on its side of the plane.
    if (a.y > 0.0) == (b.y > 0.0):
        a, c = c, a
    elif (a.y > 0.0) == (c.y > 0.0):
        a, b = b, a
    first, second = a + (b - a) * (a.y / (a.y - b.y)), a + (c - a) * (a.y / (a.y - c.y))
    tangent_x = -disc.radius * normal.x / hypot(normal.x, normal.z)
    x = clamp(tangent_x, min(first.x, second.x), max(first.x, second.x))
    if abs(x) >= disc.radius:
        return rest
    lift = math.sqrt(disc.radius**2 - x**2)
    drop = -(first.z - (x - first.x) * normal.x / normal.z) - lift
    if not 0.0 <= drop < rest.drop:
        return rest
    if x != tangent_x:
        normal = unit(Vec3(-x, 0.0, lift))
    return Rest(drop, to_world(disc.axes, normal), surface) if normal.z > STEEPEST_GROUND else rest


@entry_kernel
def map_sharp_edges(faces: Table[Face], extents: Table[Extent], cells: NDArray[np.uint8]) -> None:
    """Mark the cells near each edge at which the ground ends or folds."""
    extent = extents[0]
    for row in range(len(faces)):
        face = faces[row]
        normal, a = unit(vec(face.normal)), vec(face.corner)
        b, c = a + vec(face.edge_1), a + vec(face.edge_2)
        for start, end, across in ((b, c, face.across_0), (a, c, face.across_1), (a, b, face.across_2)):
            smooth = across != NO_FACE and abs(dot(normal, unit(vec(faces[across].normal)))) > _SHARP_CREASE
            if not smooth and abs(normal.z) > STEEPEST_GROUND:
                _mark_edge(extent, cells, start - Vec3(extent.low_x, extent.low_y, 0.0), end - start)


@kernel
def _mark_edge(extent: Extent, cells: NDArray[np.uint8], start: Vec3, edge: Vec3) -> None:
    steps = math.ceil(length(edge) * extent.map_cells / extent.size) + 1
    reach = _MAPPED_REACH + length(edge) / steps / 2
    for step in range(steps + 1):
        x, y, _ = start + edge * (step / steps)
        for row in range(_map_cell(extent, x - reach), _map_cell(extent, x + reach) + 1):
            for column in range(_map_cell(extent, y - reach), _map_cell(extent, y + reach) + 1):
                cells[row * extent.map_cells + column] = 1


@kernel
def _map_cell(extent: Extent, offset: float) -> int:
    return int(clamp(offset * extent.map_cells_per_metre, 0.0, extent.map_cells - 1.0))
