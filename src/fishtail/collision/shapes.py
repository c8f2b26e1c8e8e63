"""Convex shapes, and the tables in which kernels find their vertices, faces and edges, four to a row."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fishtail.compute.kernels import kernel
from fishtail.compute.records import Floats, Ints, Record, Rows, Table, Vector, Wide, WideVector
from fishtail.compute.simd import LANES
from fishtail.compute.spans import window
from fishtail.spec.shapes import Hull

HULL, BALL, CAPSULE, BARREL, CONE = range(5)

_ON_FACE = 1e-7  # as shares of the shape's size
_NEAR_FACE = 1e-3
_RANGES = {"vertices": "vertex_rows", "faces": "face_rows", "edges": "edge_rows", "corners": "corner_rows"}


class ConvexShape(NamedTuple):
    """The hull of `points`, grown by `rounding`. A barrel or a cone is truly round in contacts.

    A compound is its `parts`, which are in its own frame. Its points then only bound them.
    """

    points: Hull
    rounding: float = 0.0
    form: int = HULL
    parts: tuple["ConvexShape", ...] = ()


class Corner(Record):
    at: Vector


class Vertices(Record):
    at: WideVector


class Faces(Record):
    normal: WideVector
    offset: Wide
    first_corner: Wide  # of its polygon, which runs anticlockwise as seen from outside
    corner_count: Wide


class Edges(Record):
    start: WideVector
    step: WideVector
    into_left: WideVector  # square to the edge, and along each of its two faces
    into_right: WideVector


class ShapeRange(Record):
    """Where a shape is in the other tables. A barrel or a cone stands along z.

    A compound has only `parts` rows from `first_part`, each about its own middle. Any other is its one part.
    """

    form: int
    radius: float
    bottom: float
    top: float
    vertices: int
    vertex_rows: int
    faces: int
    face_rows: int
    edges: int
    edge_rows: int
    corners: int
    corner_rows: int
    first_part: int
    parts: int
    triangles: int  # of its surface, which are the last of its corners, three to each
    at: Vector  # of its origin, in its body's frame
    box_centre: Vector  # from that origin
    box_half: Vector


class Shapes(NamedTuple):
    ranges: Table[ShapeRange]
    vertices: Table[Vertices]
    faces: Table[Faces]
    edges: Table[Edges]
    corners: Table[Corner]


class _Topology(NamedTuple):
    """By the numbers of a hull's points."""

    vertices: Ints
    planes: Ints  # three corners of each face
    polygons: list[list[int]]
    edges: Ints  # its two ends, and the faces to its left and right
    exact_polygons: list[list[int]]
    triangles: Ints


def shape_tables(shapes: list[ConvexShape]) -> Shapes:
    """The tables of some shapes, with a row of `ranges` for each."""
    parts = [(ShapeRange.table(0), *(each.table(0) for each in (Vertices, Faces, Edges, Corner)))]
    parts += map(_tables_of, shapes)
    parts += (_part_tables(part) for shape in shapes for part in shape.parts)
    ranges, *others = (
        np.frombuffer(bytearray().join(rows.data for rows in column), column[0].dtype)
        for column in zip(*parts, strict=True)
    )
    for first, rows in _RANGES.items():
        ranges[first] = np.cumsum(ranges[rows]) - ranges[rows]
    counts = np.array([len(shape.parts) for shape in shapes], np.int64)
    ranges["first_part"], ranges["parts"] = np.arange(len(ranges)), 1
    compounds = np.flatnonzero(counts)
    ranges["first_part"][compounds] = len(shapes) + (counts.cumsum() - counts)[compounds]
    ranges["parts"][compounds] = counts[compounds]
    return Shapes._make((ranges, *others))


@functools.lru_cache(maxsize=16384)
def _part_tables(part: ConvexShape) -> tuple[Rows, ...]:
    points = np.array(part.points)
    middle = (points.min(axis=0) + points.max(axis=0)) / 2 if part.rounding else points.mean(axis=0)
    ranges, *others = _tables_of(part._replace(points=tuple(map(tuple, (points - middle).tolist()))))
    ranges = ranges.copy()
    ranges["at"] = middle
    return ranges, *others


@functools.lru_cache(maxsize=16384)
def _tables_of(shape: ConvexShape) -> tuple[Rows, ...]:
    points = np.array(shape.points)
    low, high = (_, _, bottom), (radius, _, top) = points.min(axis=0), points.max(axis=0)
    tables: tuple[Rows, ...] = (Vertices.table(0), Faces.table(0), Edges.table(0), Corner.table(0))
    if shape.form == HULL and not shape.parts:
        tables = _hull_tables(points)
    elif shape.form == CAPSULE and not shape.parts:
        tables, radius = (_packed(Vertices, at=points), *tables[1:]), 0.0
    elif not shape.parts:
        ends = {BALL: 0, CONE: 1, BARREL: 2}[shape.form]
        normals, offsets = np.array([(0.0, 0.0, -1.0), (0.0, 0.0, 1.0)]), np.array([-bottom, top])
        caps = _packed(Faces, normal=normals[:ends], offset=offsets[:ends])
        tables = (tables[0], caps, *tables[2:])
    triangles = 0
    if shape.form in (HULL, BARREL, CONE) and not shape.parts:
        corners = points[_topology(points).triangles].reshape(-1).view(Corner.dtype)
        tables, triangles = (*tables[:3], np.concatenate([tables[3], corners])), len(corners) // 3
    spans = (number for table in tables for number in (0, len(table)))
    box = ((0, 0, 0), (low + high) / 2, (high - low) / 2 + shape.rounding)
    row = (shape.form, radius + shape.rounding, bottom, top, *spans, 0, 0, triangles, *box)
    return np.array([row], ShapeRange.dtype), *tables


def _topology(points: Floats) -> _Topology:
    # Stretching changes no topology, so all boxes share one.
    return _topology_of(np.round((points - points.min(axis=0)) / np.ptp(points, axis=0), 9).tobytes())


def hull_faces(points: Floats) -> list[Floats]:
    """The polygons of the hull of some points, each anticlockwise as seen from outside."""
    return [points[polygon] for polygon in _topology(points).exact_polygons]


def _hull_tables(points: Floats) -> tuple[Rows, ...]:
    vertices, planes, polygons, edges, *_ = _topology(points)
    a, b, c = points[planes.T]
    normals = _unit(np.cross(b - a, c - a))
    counts = np.array([len(polygon) for polygon in polygons])
    offsets = (normals[:, None] * points).sum(axis=2).max(axis=1)
    start, step = points[edges[:, 0]], points[edges[:, 1]] - points[edges[:, 0]]
    left, right = _unit(np.cross(normals[edges[:, 2]], step)), _unit(np.cross(step, normals[edges[:, 3]]))
    return (
        _packed(Vertices, at=points[vertices]),
        _packed(
            Faces, normal=normals, offset=offsets, first_corner=counts.cumsum() - counts, corner_count=counts
        ),
        _packed(Edges, start=start, step=step, into_left=left, into_right=right),
        points[np.concatenate(polygons)].reshape(-1).view(Corner.dtype),
    )


def _unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    return scaled


def _packed(record: type[Record], **columns: Any) -> Rows:
    """Spare lanes repeat the last item, which changes no least or greatest."""
    count = len(next(iter(columns.values())))
    table = record.table(-(-count // LANES))
    items = np.minimum(np.arange(len(table) * LANES), count - 1).reshape(-1, LANES)
    for name, column in columns.items():
        table[name] = np.moveaxis(column[items], 1, -1)
    return table


@functools.lru_cache(maxsize=256)
def _topology_of(content: bytes) -> _Topology:
    """By trying every plane through three points, of which there are at most 64."""
    points = np.frombuffer(content).reshape(-1, 3)
    distinct = np.sort(np.unique(points, axis=0, return_index=True)[1])
    triples = np.array(list(itertools.combinations(distinct.tolist(), 3)))
    a, b, c = points[triples.T]
    normals = np.cross(b - a, c - a)
    areas = np.sqrt((normals * normals).sum(axis=1))
    widest_first = np.argsort(-areas, kind="stable")[: np.count_nonzero(areas > _ON_FACE)]
    triples, normals = triples[widest_first], normals[widest_first] / areas[widest_first, None]
    heights = (normals[:, None] * (points[distinct] - a[widest_first, None])).sum(axis=2)
    inward = heights.min(axis=1) > -_ON_FACE
    triples[inward], normals[inward], heights[inward] = (
        triples[inward, ::-1],
        -normals[inward],
        -heights[inward],
    )
    outer = np.flatnonzero(heights.max(axis=1) < _ON_FACE)
    faces = outer[np.unique(heights[outer] > -_ON_FACE, axis=0, return_index=True)[1]]

    def outlines(depth: float) -> list[list[int]]:
        return [_outline(points, distinct[heights[face] > -depth], normals[face]) for face in faces]

    exact = outlines(_ON_FACE)
    sides = {pair: face for face, loop in enumerate(exact) for pair in itertools.pairwise([*loop, loop[0]])}
    edges = [(i, j, face, sides[j, i]) for (i, j), face in sides.items() if i < j and (j, i) in sides]
    fans = np.array([(loop[0], *pair) for loop in exact for pair in itertools.pairwise(loop[1:])])
    # A face that rounding has creased still bears a body on all of its corners.
    return _Topology(
        np.unique(np.concatenate(exact)), triples[faces], outlines(_NEAR_FACE), np.array(edges), exact, fans
    )


def _outline(points: Floats, members: Ints, normal: Floats) -> list[int]:
    """The convex polygon of some points, anticlockwise about `normal`, by Andrew's monotone chain."""
    axis = int(np.abs(normal).argmax())
    flat = points[members][:, [(axis + 1) % 3, (axis + 2) % 3]].tolist()
    ordered, loop = sorted(zip(flat, members.tolist(), strict=True)), []
    for run in (ordered, ordered[::-1]):
        chain: list[tuple[list[float], int]] = []
        for (x, y), member in run:
            while len(chain) > 1:
                ((px, py), _), ((qx, qy), _) = chain[-2:]
                if (qx - px) * (y - py) - (qy - py) * (x - px) > 1e-12:
                    break
                chain.pop()
            chain.append(([x, y], member))
        loop += [member for _, member in chain[:-1]]
    return loop if normal[axis] > 0 else loop[::-1]


class HullRange(Record):
    first: int
    end: int
    rounding: float
    first_part: int  # a compound's rows of the same table
    parts: int


def hull_tables(shapes: Sequence[ConvexShape]) -> tuple[Rows, Floats]:
    """Each shape's range of one array of points, which is all that GJK needs. Compounds' parts follow."""
    parts = np.array([len(shape.parts) for shape in shapes], np.int64)
    shapes = (*shapes, *(part for shape in shapes for part in shape.parts))
    counts, ranges = np.array([len(shape.points) for shape in shapes], np.int64), HullRange.table(len(shapes))
    ranges["first"], ranges["end"] = counts.cumsum() - counts, counts.cumsum()
    ranges["rounding"] = [shape.rounding for shape in shapes]
    ranges["first_part"][: len(parts)], ranges["parts"][: len(parts)] = (
        len(parts) + parts.cumsum() - parts,
        parts,
    )
    numbers = itertools.chain.from_iterable(point for shape in shapes for point in shape.points)
    return ranges, np.fromiter(numbers, float).reshape(-1, 3)


@kernel
def hulls_of(hulls: Table[HullRange], row: int, as_parts: bool) -> Table[HullRange]:
    """A compound's parts, or else the one hull."""
    own = hulls[row]
    return window(hulls, own.first_part, own.parts) if own.parts and as_parts else window(hulls, row, 1)
