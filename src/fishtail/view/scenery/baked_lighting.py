"""Bakes the sun into fixed geometry.

A convex block's shadow is a convex volume, so the shadow on a polygon is that polygon clipped by a few
planes. The edges come out exact at any distance, and cost no texture and no shader.
"""

import numpy as np

from fishtail.view import palette
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.mesh import MeshBuilder, Polygon, clipped, plus
from fishtail.view.geometry.nodes import NodePath

MAX_CASTERS = 2000

_SMALL = 3.0  # m across: a polygon that is all in the sun or all out of it
_KERB = 0.2
_SKIN = 0.01  # m, so that a block does not shade its own faces
_ACROSS = np.cross(palette.TO_SUN, (0, 0, 1)) / np.hypot(*palette.TO_SUN[:2])
_SUN_VIEW = np.array([_ACROSS, np.cross(palette.TO_SUN, _ACROSS)])


class Casters:
    def __init__(self) -> None:
        self.volumes: list[Array] = []
        self.bounds: list[Array] = []  # as the sun sees each

    def add(self, points: Array, triangles: Array | None = None) -> None:
        """A convex block. Without its faces, the shadow starts behind the last of its points."""
        if len(self.volumes) >= MAX_CASTERS:
            return
        seen = points @ _SUN_VIEW.T
        outline = _hull(seen)
        edges = np.roll(outline, -1, axis=0) - outline
        outward = edges[:, ::-1] * (1, -1)
        planes = np.column_stack([outward @ _SUN_VIEW, (outward * outline).sum(axis=1)])
        if triangles is None:
            fronts = np.array([[*palette.TO_SUN, (points @ palette.TO_SUN).min()]])
        else:
            a, b, c = points[triangles].transpose(1, 0, 2)
            normals = np.cross(b - a, c - a)
            normals /= np.linalg.norm(normals, axis=1, keepdims=True)
            fronts = np.column_stack([normals, (normals * a).sum(axis=1) - _SKIN])[
                normals @ palette.TO_SUN > 0
            ]
            fronts = np.array(list(dict.fromkeys(map(tuple, fronts.round(6).tolist()))))
        self.volumes.append(np.concatenate([fronts, planes]))
        self.bounds.append(np.array([seen.min(axis=0), seen.max(axis=0)]))

    def over(self, points: Array) -> list[tuple[Array, Array]]:
        """The volumes and the bounds of those that may shade something among these points."""
        seen, bounds = points @ _SUN_VIEW.T, np.array(self.bounds).reshape(-1, 2, 2)
        low, high = seen.min(axis=0), seen.max(axis=0)
        rows = np.flatnonzero(((bounds[:, 0] < high) & (bounds[:, 1] > low)).all(axis=1))
        return [(self.volumes[row], self.bounds[row]) for row in rows]


def baked(
    mesh: MeshBuilder, casters: Casters, name: str, lift: float, floor: float
) -> tuple[NodePath, NodePath]:
    """The mesh in daylight, and the shadows that lie `lift` above it.

    With no lift each shadow follows its polygon in the first node, for layers that are painted in order.
    """
    points, owners, _, normals, colours = mesh.packed()
    starts = np.searchsorted(owners, np.arange(len(mesh)))
    seen = points @ _SUN_VIEW.T
    low, high = np.minimum.reduceat(seen, starts), np.maximum.reduceat(seen, starts)
    middles = np.add.reduceat(points, starts) / np.bincount(owners)[:, None]
    small = (
        np.ptp([np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)], axis=0).max(axis=1)
        < _SMALL
    )
    small &= lift > 0
    sun = normals @ palette.TO_SUN > 0.01
    pieces: dict[int, list[Polygon]] = {}
    for planes, (near, far) in casters.over(points):
        rows = np.flatnonzero(
            sun
            & (low[:, 0] < far[0])
            & (high[:, 0] > near[0])
            & (low[:, 1] < far[1])
            & (high[:, 1] > near[1])
        )
        tiny = rows[small[rows]]
        sun[tiny] = (middles[tiny] @ planes[:, :3].T > planes[:, 3]).any(axis=1)
        for row in rows[~small[rows]].tolist():
            if len(piece := clipped(mesh.polygons[row], planes.tolist())) > 2:
                pieces.setdefault(row, []).append(piece)
    bright, dark = (palette.lit(colours, normals, share).tolist() for share in (sun, 0.0))
    daylight, shadows = MeshBuilder(), MeshBuilder()
    for row, polygon in enumerate(mesh.polygons):
        if normals[row, 2] < -0.99 and middles[row, 2] < floor + _KERB:
            continue  # It lies face down on the ground.
        daylight.face(polygon, bright[row])
        for piece in pieces.get(row, ()):
            x, y, z = (normals[row] * lift).tolist()
            (shadows if lift else daylight).face([plus(point, (x, y, z)) for point in piece], dark[row])
    return nodes.glowing(daylight, name), nodes.glowing(shadows, f"shadows on {name}")


def _hull(points: Array) -> Array:
    """The convex outline, anticlockwise, by Andrew's monotone chain."""
    ordered, outline = sorted(set(map(tuple, points.round(6).tolist()))), []
    for sweep in (ordered, ordered[::-1]):
        chain: list[tuple[float, float]] = []
        for x, y in sweep:
            while len(chain) > 1:
                (ax, ay), (bx, by) = chain[-2:]
                if (bx - ax) * (y - ay) - (by - ay) * (x - ax) > 1e-9:
                    break
                chain.pop()
            chain.append((x, y))
        outline += chain[:-1]
    return np.array(outline)
