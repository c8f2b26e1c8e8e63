"""Polygons in space, as triangles."""

import numpy as np
from mapbox_earcut import triangulate_float64

from fishtail.common import checks
from fishtail.common.errors import LevelError
from fishtail.compute.complex_plane import as_complex
from fishtail.compute.records import Floats, Ints

MAX_CONCAVE_CORNERS = 20_000  # Cutting ears can cost the square of their number.


def triangulated(vertices: Floats, corners: Ints, sizes: Ints) -> Ints:
    """Triangles wound as their faces are. `corners` lists one face after another, of these `sizes`."""
    if (sizes == 3).all():
        return corners.reshape(-1, 3)
    vertices = checks.finite_array("vertices", vertices, checks.LARGEST)
    firsts, first_triangles = np.cumsum(sizes) - sizes, np.cumsum(sizes - 2) - (sizes - 2)
    faces = np.repeat(np.arange(len(sizes)), sizes - 2)
    second = np.arange(len(faces)) + 2 * faces + 1
    fans = corners[np.column_stack([firsts[faces], second, second + 1])]
    areas = _areas(vertices, fans)
    normals = np.add.reduceat(areas, first_triangles)
    # A fan covers its face exactly, unless one of its triangles is turned over.
    is_folded = np.logical_or.reduceat((areas * normals[faces]).sum(axis=1) < 0, first_triangles)
    pieces = [fans[~is_folded[faces]]]
    for first, size, normal in zip(firsts[is_folded], sizes[is_folded], normals[is_folded], strict=True):
        face = corners[first : first + size]
        pieces.append(face[_ears(vertices[face], normal)])
    return np.concatenate(pieces)


def filled(points: Floats, ring_ends: Ints) -> Ints:
    """Anticlockwise triangles over a flat outline, less the holes that follow it in `points`."""
    triangles = triangulate_float64(np.ascontiguousarray(points), ring_ends.astype(np.uint32))
    corners: Ints = triangles.reshape(-1, 3).astype(np.int64)
    a, b, c = as_complex(points)[corners.T]
    return corners if ((b - a).conj() * (c - a)).imag.sum() >= 0 else corners[:, ::-1]


def _ears(points: Floats, normal: Floats) -> Ints:
    if len(points) > MAX_CONCAVE_CORNERS:
        raise LevelError(
            f"a concave face passes the limit of {MAX_CONCAVE_CORNERS:,} corners; triangulate it"
        )
    axis = int(np.abs(normal).argmax())
    plane = [(axis + 1) % 3, (axis + 2) % 3][:: 1 if normal[axis] > 0 else -1]
    return filled(points[:, plane], np.array([len(points)]))


def _areas(vertices: Floats, triangles: Ints) -> Floats:
    a, b, c = (vertices[column] for column in triangles.T)
    return np.cross(b - a, c - a)
