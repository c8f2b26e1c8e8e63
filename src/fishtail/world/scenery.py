"""The level cut into pieces, so that the contact solver need only hold those near a crash."""

import weakref
from collections.abc import Iterator

import numpy as np
import rapier3d as rapier

from fishtail.compute.records import Floats
from fishtail.level.level import Level
from fishtail.level.parts import Solid, Triangles, colliding

_PIECE_TRIANGLES = 512


class Scenery:
    def __init__(self, level: Level) -> None:
        self.plane_height = level.plane.height if level.plane else None
        self._pieces: list[tuple[Floats, Triangles | None]] = []
        bounds = []
        for part in colliding(level.parts):
            vertices, triangles = part.geometry()
            for chunk in [None] if isinstance(part, Solid) else _chunks(vertices, triangles):
                self._pieces.append((vertices, chunk))
                used = vertices if chunk is None else vertices[chunk.reshape(-1)]
                bounds.append((used.min(axis=0), used.max(axis=0)))
        self._low, self._high = np.array(bounds).reshape(-1, 2, 3).transpose(1, 0, 2)

    def pieces_near(self, point: Floats, reach: float) -> list[int]:
        if not self._pieces:
            return []
        near: list[int] = np.flatnonzero(
            ((self._low < point + reach) & (self._high > point - reach)).all(axis=1)
        ).tolist()
        return near

    def shape(self, piece: int, origin: Floats) -> rapier.SharedShape | None:
        """The piece as seen from `origin`, where single precision is at its best. None if it has no area."""
        vertices, triangles = self._pieces[piece]
        try:
            if triangles is None:
                return rapier.SharedShape.convex_hull((vertices - origin).astype(np.float32))
            used, renumbered = np.unique(triangles, return_inverse=True)
            # Without the first flag, a body sliding on its roof would catch on the edges between triangles.
            flags = (
                rapier.TriMeshFlags.FIX_INTERNAL_EDGES_TWO_SIDED
                | rapier.TriMeshFlags.DELETE_DEGENERATE_TRIANGLES
            )
            local = (vertices[used] - origin).astype(np.float32)
            return rapier.SharedShape.trimesh(local, renumbered.reshape(-1, 3).astype(np.uint32), flags)
        except rapier.MeshConversionError:
            return None


_SCENERY: weakref.WeakKeyDictionary[Level, Scenery] = weakref.WeakKeyDictionary()


def scenery_of(level: Level) -> Scenery:
    if level not in _SCENERY:
        _SCENERY[level] = Scenery(level)
    return _SCENERY[level]


def _chunks(vertices: Floats, triangles: Triangles) -> Iterator[Triangles]:
    """Halve the triangles along their longest side until each part is small."""
    middles = sum(vertices[triangles[:, corner]] for corner in range(3))
    assert isinstance(middles, np.ndarray)
    pending = [np.arange(len(triangles))]
    while pending:
        rows = pending.pop()
        if len(rows) <= _PIECE_TRIANGLES:
            yield triangles[np.sort(rows)]
            continue
        axis = np.ptp(middles[rows[:: len(rows) // 256]], axis=0).argmax()
        order = rows[np.argsort(middles[rows, axis], kind="stable")]
        pending += [order[: len(rows) // 2], order[len(rows) // 2 :]]
