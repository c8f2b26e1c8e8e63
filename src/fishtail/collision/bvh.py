"""A bounding volume hierarchy of a level's triangles, four to a node, for sensors to draw front to back.

The quadtree serves wheels and short rays. It knows no floor under a square, and lists a triangle in every
square that it crosses, so it cannot rule out what a whole fan of rays does not see.
"""

from typing import Any, NamedTuple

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
    first_child: Wide  # in every lane, so that a node is whole cache lines
    spare: Wide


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
    if not len(faces):
        return Bvh._make((BvhNode.table(0), FourTriangles.table(0)))
    corners = np.stack(
        [faces["corner"], faces["corner"] + faces["edge_1"], faces["corner"] + faces["edge_2"]]
    )
    low, high = corners.min(axis=0), corners.max(axis=0)
    # Spare lanes repeat the last triangle.
    order = np.pad(_median_order((low + high) / 2), (0, -len(faces) % LANES), mode="edge").reshape(-1, LANES)
    triangles = aligned_table(FourTriangles, len(order))
    for name, points in zip("abc", corners, strict=True):
        triangles[name] = points[order].transpose(0, 2, 1)
    triangles["surface"], triangles["solid"] = faces["surface"][order], faces["solid"][order]

    low, high, layers = low[order].min(axis=1), high[order].max(axis=1), list[Rows]()
    while not layers or len(low) > 1:
        layers.insert(0, _nodes_over(low, high))
        starts = np.arange(0, len(low), LANES)
        low, high = np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)
    nodes, end = aligned_table(BvhNode, sum(map(len, layers))), 0
    for layer in layers:
        end += len(layer)
        layer["first_child"] = end + LANES * np.arange(len(layer))[:, None]
        nodes[end - len(layer) : end] = layer
    return Bvh._make((nodes, triangles))


def _median_order(centres: Floats) -> Ints:
    """Each run of 2^k is sorted along its longest axis, so that its two halves are compact."""
    places = np.arange(len(centres))
    order, size = places, 1 << (len(centres) - 1).bit_length()
    while size > LANES:
        points, runs, starts = centres[order], places // size, places[::size]
        low = np.minimum.reduceat(points, starts)
        extents = np.maximum.reduceat(points, starts) - low
        axes = extents.argmax(axis=1)[runs]
        shares = (points[places, axes] - low[runs, axes]) / (2 * extents[runs, axes] + 1e-30)
        order, size = order[np.argsort(runs + shares)], size // 2
    return order


def _nodes_over(low: Floats, high: Floats) -> Rows:
    nodes = BvhNode.table(-(-len(low) // LANES))
    padding: Any = ((0, -len(low) % LANES), (0, 0))
    centres, halves = (
        np.pad((low + high) / 2, padding, constant_values=_NOWHERE),
        np.pad((high - low) / 2, padding),
    )
    nodes["centre"], nodes["half"] = (
        each.reshape(-1, LANES, 3).transpose(0, 2, 1) for each in (centres, halves)
    )
    return nodes
