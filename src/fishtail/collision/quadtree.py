"""Builds the quadtree over a level's triangles, one depth at a time."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fishtail.collision.cached_rays import link_faces
from fishtail.collision.discs import map_sharp_edges
from fishtail.collision.terrain import Extent, Face, QuadtreeNode
from fishtail.compute.elementary import square
from fishtail.compute.kernels import entry_kernel, kernel
from fishtail.compute.records import Floats, Rows, Table
from fishtail.compute.simd_records import aligned_table
from fishtail.compute.vectors import Vec3, dot, length, vec

Indices = NDArray[np.int32]

_LEAF_FACES = 8
_SMALLEST_HALF = 0.1
_SMALLEST_JUMP_CELL = 4.0  # about a car, so that its box covers few cells
_MOST_JUMP_DEPTH = 10
_MOST_MAP_CELLS = 2048
_OVERLAP = 1e-5  # squares overlap by this, so that rounding loses no triangle on a border
_QUADRANT_X = np.array([-1.0, 1.0, -1.0, 1.0])
_QUADRANT_Y = np.array([-1.0, -1.0, 1.0, 1.0])


def face_table(vertices: Floats, triangles: Indices, surfaces: Indices, solids: Indices) -> Rows:
    """The triangles that have any area."""
    faces = aligned_table(Face, len(triangles))
    faces["corner"] = vertices[triangles[:, 0]]
    faces["edge_1"] = vertices[triangles[:, 1]] - faces["corner"]
    faces["edge_2"] = vertices[triangles[:, 2]] - faces["corner"]
    faces["normal"] = np.cross(faces["edge_1"], faces["edge_2"])
    faces["surface"], faces["solid"] = surfaces, solids
    has_area = np.abs(faces["normal"]).max(axis=1, initial=0.0) > 1e-14
    return (
        faces
        if has_area.all()
        else face_table(vertices, *(each[has_area] for each in (triangles, surfaces, solids)))
    )


def build_index(faces: Rows, vertices: Floats) -> tuple[Rows, ...]:
    """The fields of a `Terrain`, but for its materials and solids."""
    extent, root = Extent.table(1), QuadtreeNode.table(1)
    root["after"] = -1
    if not len(faces):
        return extent, np.zeros(1, np.int32), root, np.zeros(0, np.int32), faces, np.zeros(1, np.uint8)
    # An odd margin keeps the squares' borders off the round coordinates where meshes have their edges.
    low = vertices[:, :2].min(axis=0) - 0.137
    size = float((vertices[:, :2].max(axis=0) - low).max()) + 0.291
    root["x"], root["y"], root["half"] = low[0] + size / 2, low[1] + size / 2, size / 2
    nodes, leaf_faces = _grow(root, faces)
    tables: Any = (faces, nodes, extent)
    link_faces(tables[0], tables[1], leaf_faces)
    depth = int(np.clip(math.frexp(size / _SMALLEST_JUMP_CELL)[1] - 1, 0, _MOST_JUMP_DEPTH))
    extent["low_x"], extent["low_y"], extent["size"] = low[0], low[1], size
    extent["cells"], extent["cells_per_metre"] = 2**depth, 2**depth / size
    map_cells = min(math.ceil(size), _MOST_MAP_CELLS)
    extent["map_cells"], extent["map_cells_per_metre"] = map_cells, map_cells / size
    sharp_edges = np.zeros(square(map_cells), np.uint8)
    map_sharp_edges(tables[0], tables[2], sharp_edges)
    return extent, _jump_grid(nodes, depth), nodes, leaf_faces, faces, sharp_edges


def _grow(root: Rows, faces: Any) -> tuple[Rows, Indices]:
    layers: list[Rows] = []
    leaf_lists: list[Indices] = []
    layer: Any = root
    # Each pair says that a face overlaps a node of the present layer.
    pair_node, pair_face = np.zeros(len(faces), np.int32), np.arange(len(faces), dtype=np.int32)
    room = 16 * len(faces) + 1_000_000
    while len(layer):
        layers.append(layer)
        quadrants = np.zeros(len(pair_face), np.uint8)
        _measure_layer(faces, pair_node, pair_face, layer, np.zeros((len(layer), 3)), quadrants)
        count = np.bincount(pair_node, minlength=len(layer))
        count_below = np.bincount(pair_node, np.bitwise_count(quadrants), minlength=len(layer))
        # Faces stacked above one another stay together however small the square.
        splits = (count > _LEAF_FACES) & (count_below < 3 * count) & (layer["half"] > _SMALLEST_HALF)
        listed = sum(map(len, leaf_lists))
        if listed + count_below.sum() > room:
            splits[:] = False

        stays = ~splits[pair_node]
        leaf_lists.append(pair_face[stays][np.argsort(pair_node[stays], kind="stable")])
        layer["count"] = np.where(splits, 0, count)
        layer["first"] = listed + np.cumsum(layer["count"]) - layer["count"]

        first_child = (4 * (np.cumsum(splits) - 1)).astype(np.int32)
        layer["children"] = np.where(splits, sum(map(len, layers)) + first_child, 0)
        goes = [~stays & (quadrants & (1 << quadrant) > 0) for quadrant in range(4)]
        pair_node = np.concatenate([first_child[pair_node[mask]] + q for q, mask in enumerate(goes)])
        pair_face = np.concatenate([pair_face[mask] for mask in goes])
        layer = _children_of(layer[splits])
    return np.concatenate(layers), np.concatenate(leaf_lists)


def _children_of(parents: Rows) -> Rows:
    children = QuadtreeNode.table(4 * len(parents)).reshape(-1, 4)
    half = parents["half"][:, None] / 2
    children["half"] = half
    children["x"] = parents["x"][:, None] + half * _QUADRANT_X
    children["y"] = parents["y"][:, None] + half * _QUADRANT_Y
    children["after"] = parents["children"][:, None] + np.arange(1, 5)
    children["after"][:, 3] = parents["after"]
    return children.reshape(-1)


def _jump_grid(nodes: Rows, depth: int) -> Indices:
    grid = np.zeros((1, 1), np.int64)
    for _ in range(depth):
        grid = grid.repeat(2, axis=0).repeat(2, axis=1)
        odd = np.arange(len(grid)) % 2
        children = nodes["children"][grid]
        grid = np.where(children > 0, children + odd[:, None] + 2 * odd[None, :], grid)
    return grid.astype(np.int32).reshape(-1)


@entry_kernel
def _measure_layer(
    faces: Table[Face],
    pair_node: Indices,
    pair_face: Indices,
    nodes: Table[QuadtreeNode],
    normal_sums: Floats,
    quadrants: NDArray[np.uint8],
) -> None:
    """Fit each node's lid, and set a bit for each of its quadrants that each face overlaps."""
    for pair in range(len(pair_face)):
        normal = vec(faces[pair_face[pair]].normal)
        normal = normal * math.copysign(1.0 / length(normal), normal.z)
        if normal.z > 0.5:
            for axis in range(3):
                normal_sums[pair_node[pair], axis] += normal[axis]
    for row in range(len(nodes)):
        node, weight = nodes[row], max(normal_sums[row, 2], 1e-9)
        node.lid_height = -1e30
        node.lid_slope_x, node.lid_slope_y = -normal_sums[row, 0] / weight, -normal_sums[row, 1] / weight
    for pair in range(len(pair_face)):
        face, node = faces[pair_face[pair]], nodes[pair_node[pair]]
        corner = vec(face.corner) - Vec3(node.x, node.y, 0.0)
        node.lid_height = max(node.lid_height, _height_over_lid(face, corner, node))
        half = node.half / 2
        for quadrant in range(4):
            middle = Vec3(half if quadrant & 1 else -half, half if quadrant & 2 else -half, 0.0)
            if _overlaps_square(face, corner - middle, half + _OVERLAP):
                quadrants[pair] |= 1 << quadrant


@kernel
def _height_over_lid(face: Face, corner: Vec3, node: QuadtreeNode) -> float:
    """The lid height that covers the face, or its whole plane within the square if that is less."""
    rise = Vec3(-node.lid_slope_x, -node.lid_slope_y, 1.0)
    height = dot(rise, corner) + max(0.0, dot(rise, vec(face.edge_1)), dot(rise, vec(face.edge_2)))
    normal = vec(face.normal)
    if abs(normal.z) < 0.01 * length(normal):
        return height
    tilt = abs(normal.x / normal.z + node.lid_slope_x) + abs(normal.y / normal.z + node.lid_slope_y)
    return min(height, dot(normal, corner) / normal.z + tilt * node.half)


@kernel
def _overlaps_square(face: Face, corner: Vec3, half: float) -> bool:
    """Separating axes in the plane, against a square at the origin."""
    edge_1, edge_2 = vec(face.edge_1), vec(face.edge_2)
    for edge in (edge_1, edge_2, edge_2 - edge_1, Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0)):
        axis = Vec3(-edge.y, edge.x, 0.0)
        start, reach = dot(axis, corner), half * (abs(axis.x) + abs(axis.y))
        a, b = dot(axis, edge_1), dot(axis, edge_2)
        if start + min(0.0, a, b) > reach or start + max(0.0, a, b) < -reach:
            return False
    return True
