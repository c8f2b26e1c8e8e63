"""Flat-shaded geometry, put together from convex polygons."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fishtail.view.geometry.arrays import Array
from fishtail.view.palette import Colour

Point = tuple[float, float, float]
Polygon = Sequence[Point]
Span = tuple[float, float]

UP: Point = (0.0, 0.0, 1.0)


class Packed(NamedTuple):
    """`normals` and `colours` have a row for each polygon, and `owners` says whose each point is."""

    points: Array
    owners: Array
    triangles: Array
    normals: Array
    colours: Array


class MeshBuilder:
    def __init__(self, *others: "MeshBuilder") -> None:
        self.polygons: list[Polygon] = [polygon for other in others for polygon in other.polygons]
        self.colours: list[Colour] = [colour for other in others for colour in other.colours]

    def __len__(self) -> int:
        return len(self.polygons)

    def face(self, points: Polygon, colour: Colour, facing: Point | None = None) -> None:
        """Seen from where it runs anticlockwise, or else from the side that `facing` points to."""
        if facing and dot(area_vector(points), facing) < 0:
            points = points[::-1]
        self.polygons.append(points)
        self.colours.append(colour)

    def sheet(self, points: Polygon, colour: Colour, facing: Point, back: Colour) -> None:
        self.face(points, colour, facing)
        self.face(self.polygons[-1][::-1], back)

    def loft(self, rings: Sequence[Polygon], colour: Colour, ends: Colour | None = None) -> None:
        """A closed skin over rings that have equal numbers of points."""
        middles = [middle_of(ring) for ring in rings]
        if dot(area_vector(rings[0]), minus(middles[1], middles[0])) < 0:
            rings = [ring[::-1] for ring in rings]
        for near, far in itertools.pairwise(rings):
            for i in range(len(near)):
                self.face((near[i - 1], near[i], far[i], far[i - 1]), colour)
        self.face(rings[0][::-1], ends or colour)
        self.face(rings[-1], ends or colour)

    def box(self, x: Span, y: Span, z: Span, colour: Colour, top: Colour | None = None) -> None:
        self.loft([rectangle(x, y, height) for height in z], colour, top)

    def pair(self, x: Span, y: Span, z: Span, colour: Colour) -> None:
        """A box on the left, and its mirror image."""
        self.box(x, y, z, colour)
        self.box(x, (-y[0], -y[1]), z, colour)

    def prism(self, outline: Sequence[Span], y: Span, colour: Colour, ends: Colour | None = None) -> None:
        """A side view, in x and z, given a width."""
        self.loft([[(x, side, z) for x, z in outline] for side in y], colour, ends)

    def rod(
        self, start: Point, end: Point, radius: float, colour: Colour, sides: int = 4, tip: float = 1.0
    ) -> None:
        """`tip` is its radius at the end over that at the start."""
        axis = unit(minus(end, start))
        across = unit(cross(axis, (0.0, 1.0, 0.0) if abs(axis[1]) < 0.9 else UP))
        other = cross(axis, across)
        spokes = [plus(scaled(across, a), scaled(other, b)) for a, b in circle(1.0, sides, 0.5)]
        ends = ((start, radius), (end, radius * tip))
        self.loft([[plus(at, scaled(spoke, size)) for spoke in spokes] for at, size in ends], colour)

    def ball(self, at: Point, radii: Point, colour: Colour, sides: int = 6) -> None:
        rings = [
            [(at[0] + x * radii[0], at[1] + y * radii[1], at[2] + z * radii[2]) for x, y in circle(r, sides)]
            for r, z in ((0.5, -0.92), (1.0, -0.35), (0.95, 0.4), (0.45, 0.95))
        ]
        self.loft(rings, colour)

    def add(self, other: "MeshBuilder", move: Callable[[Point], Point] | None = None) -> None:
        self.polygons += [list(map(move, each)) for each in other.polygons] if move else other.polygons
        self.colours += other.colours

    def packed(self) -> Packed:
        counts = np.array([len(polygon) for polygon in self.polygons], int)
        points = np.array([point for polygon in self.polygons for point in polygon], float).reshape(-1, 3)
        starts, polygons = np.cumsum(counts) - counts, np.arange(len(counts))
        owners = np.repeat(polygons, counts)
        corners = np.flatnonzero(np.arange(len(points)) - starts[owners] >= 2)
        triangles = np.column_stack([starts[owners[corners]], corners - 1, corners])
        a, b, c = points[triangles].transpose(1, 0, 2)
        areas, normals = np.cross(b - a, c - a), np.zeros((len(counts), 3))
        np.add.at(normals, owners[corners], areas)
        normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
        triangles = triangles[np.abs(areas).sum(axis=1) > 1e-9]
        return Packed(points, owners, triangles, normals, np.array(self.colours, float).reshape(-1, 4))


def placed(at: Sequence[float], heading: float = 0.0, scale: float = 1.0) -> Callable[[Point], Point]:
    """For `Mesh.add`: scale, turn about z, and move."""
    cos, sin, (x, y, z) = math.cos(heading) * scale, math.sin(heading) * scale, at
    return lambda p: (x + p[0] * cos - p[1] * sin, y + p[0] * sin + p[1] * cos, z + p[2] * scale)


def rectangle(x: Span, y: Span, z: float) -> list[Point]:
    return [(x[0], y[0], z), (x[1], y[0], z), (x[1], y[1], z), (x[0], y[1], z)]


def about(middle: float, half: float) -> Span:
    return middle - half, middle + half


def circle(radius: float, sides: int, phase: float = 0.0) -> list[Span]:
    angles = (math.tau * (i + phase) / sides for i in range(sides))
    return [(radius * math.cos(angle), radius * math.sin(angle)) for angle in angles]


def clipped(polygon: Polygon, planes: Iterable[Sequence[float]]) -> Polygon:
    """The part where a x + b y + c z <= d for every plane (a, b, c, d)."""
    for a, b, c, d in planes:
        heights = [a * x + b * y + c * z - d for x, y, z in polygon]
        if min(heights) >= -1e-9:
            return []
        if max(heights) <= 1e-9:
            continue
        kept = []
        for i, point in enumerate(polygon):
            if heights[i - 1] * heights[i] < 0:
                kept.append(between(polygon[i - 1], point, heights[i - 1] / (heights[i - 1] - heights[i])))
            if heights[i] <= 0:
                kept.append(point)
        polygon = kept
    return polygon


def inset(polygon: Polygon, border: float) -> Polygon | None:
    """The polygon with every edge moved inward, or None if that leaves no room."""
    normal = unit(area_vector(polygon))
    edges = [minus(point, polygon[i - 1]) for i, point in enumerate(polygon)]
    inward = [unit(cross(normal, edge)) for edge in edges]
    inner = []
    for point, first, second in zip(polygon, inward, [*inward[1:], inward[0]], strict=True):
        inner.append(plus(point, scaled(plus(first, second), border / max(1 + dot(first, second), 1e-6))))
    sound = sum(dot(minus(point, inner[i - 1]), edges[i]) > 0 for i, point in enumerate(inner))
    return inner if sound >= 3 else None


def area_vector(polygon: Polygon) -> Point:
    x = y = z = 0.0
    for i, (bx, by, bz) in enumerate(polygon):
        ax, ay, az = polygon[i - 1]
        x, y, z = x + (ay - by) * (az + bz), y + (az - bz) * (ax + bx), z + (ax - bx) * (ay + by)
    return x / 2, y / 2, z / 2


def middle_of(polygon: Polygon) -> Point:
    x, y, z = (sum(axis) / len(polygon) for axis in zip(*polygon, strict=True))
    return x, y, z


def between(a: Point, b: Point, share: float) -> Point:
    return plus(a, scaled(minus(b, a), share))


def plus(a: Point, b: Point) -> Point:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


def minus(a: Point, b: Point) -> Point:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def scaled(a: Point, factor: float) -> Point:
    return a[0] * factor, a[1] * factor, a[2] * factor


def dot(a: Point, b: Point) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Point, b: Point) -> Point:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def unit(a: Point) -> Point:
    return scaled(a, 1 / (math.hypot(*a) or 1.0))
