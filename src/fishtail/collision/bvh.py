"""A bounding volume hierarchy of a level's triangles, four to a node, for sensors to draw front to back.

The quadtree serves wheels and short rays. It knows no floor under a square, and lists a triangle in every
square that it crosses, so it cannot rule out what a whole fan of rays does not see.
"""

from typing import NamedTuple

import numpy as np

from fishtail.compute.records import Floats, Ints, Record, Rows, Table, Wide, WideVector
from fishtail.compute.simd import LANES
from fishtail.compute.simd_records import aligned_table

MOST_DEPTH = 16

_NOWHERE = 1e30


class BvhNode(Record):
    """The boxes of four children. A child's number past the last node's is that of a row of triangles."""

    centre: WideVector
    half: WideVector
    child: Wide
    spare: Wide  # so that a node is whole cache lines


class FourTriangles(Record):
    a: WideVector
    b: WideVector
    c: WideVector
    surface: Wide
    solid: Wide


class Bvh(NamedTuple):
    nodes: Table[BvhNode]  # the root first, or none
    triangles: Table[FourTriangles]


def build_bvh(faces: Rows) -> Bvh:
    """Walls and floors have a subtree each, since a level ray meets most of the one and none of the other."""
    is_wall = np.square(faces["normal"][:, 2]) < 0.25 * np.square(faces["normal"]).sum(axis=1)
    kinds = [_leaves_of(faces[chosen]) for chosen in (is_wall, ~is_wall) if chosen.any()]
    layers, roots, nodes_made, leaves_made = list[Rows](), [], 0, 0
    for triangles, low, high in kinds:
        # Until all are made, leaves are numbered from -1 downward, and nodes from 1 upward.
        children, leaves_made = -1 - leaves_made - np.arange(len(triangles)), leaves_made + len(triangles)
        while len(children) > 1:
            layers.append(_nodes_over(low, high, children))
            starts = np.arange(0, len(low), LANES)
            low, high = np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)
            children, nodes_made = 1 + nodes_made + np.arange(len(starts)), nodes_made + len(starts)
        roots.append((low, high, children))
    if not kinds:
        return Bvh._make((BvhNode.table(0), FourTriangles.table(0)))
    nodes = _joined(BvhNode, [_nodes_over(*map(np.concatenate, zip(*roots, strict=True))), *layers])
    nodes["child"] = np.where(nodes["child"] < 0, len(nodes) - 1 - nodes["child"], nodes["child"])
    return Bvh._make((nodes, _joined(FourTriangles, [kind[0] for kind in kinds])))


def _joined(record: type[Record], parts: list[Rows]) -> Rows:
    return np.concatenate(parts, out=aligned_table(record, sum(map(len, parts))))


def _leaves_of(faces: Rows) -> tuple[Rows, Floats, Floats]:
    """Also the corners of their boxes. Spare lanes repeat the last triangle."""
    corners = np.stack(
        [faces["corner"], faces["corner"] + faces["edge_1"], faces["corner"] + faces["edge_2"]]
    )
    low, high = corners.min(axis=0), corners.max(axis=0)
    order = np.pad(_median_order(np.hstack([low + high, high - low])), (0, -len(faces) % LANES), mode="edge")
    order, triangles = order.reshape(-1, LANES), FourTriangles.table(len(order) // LANES)
    for name, points in zip("abc", corners, strict=True):
        triangles[name] = points[order].transpose(0, 2, 1)
    triangles["surface"], triangles["solid"] = faces["surface"][order], faces["solid"][order]
    return triangles, low[order].min(axis=1), high[order].max(axis=1)


def _median_order(keys: Floats) -> Ints:
    """Each run of 2^k is sorted by the key that varies most in it, so that its two halves are compact.

    The keys are the boxes' places and their sizes, so a long triangle does not swell a run of short ones.
    """
    places = np.arange(len(keys))
    order, size = places, 1 << (len(keys) - 1).bit_length()
    while size > LANES:
        points, runs, starts = keys[order], places // size, places[::size]
        low = np.minimum.reduceat(points, starts)
        extents = np.maximum.reduceat(points, starts) - low
        axes = extents.argmax(axis=1)[runs]
        shares = (points[places, axes] - low[runs, axes]) / (2 * extents[runs, axes] + 1e-30)
        order, size = order[np.argsort(runs + shares, kind="stable")], size // 2
    return order


def _nodes_over(low: Floats, high: Floats, children: Ints) -> Rows:
    nodes, spare = BvhNode.table(-(-len(low) // LANES)), (0, -len(low) % LANES)
    centres = np.pad((low + high) / 2, (spare, (0, 0)), constant_values=_NOWHERE)
    for name, vectors in (("centre", centres), ("half", np.pad((high - low) / 2, (spare, (0, 0))))):
        nodes[name] = vectors.reshape(-1, LANES, 3).transpose(0, 2, 1)
    nodes["child"] = np.pad(children, spare).reshape(-1, LANES)
    return nodes
