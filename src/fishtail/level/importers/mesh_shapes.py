"""A prop's shapes from a mesh file."""

from pathlib import Path
from typing import Any

import numpy as np

from fishtail.common.errors import InputError
from fishtail.common.extras import require_extra
from fishtail.common.files import PathLike, as_path
from fishtail.level.importers.formats import errors_prefixed_with, import_file
from fishtail.level.parts import Mesh
from fishtail.spec.compounds import MAX_PARTS, Shape

_SUFFIXES = (".glb", ".gltf", ".obj", ".stl")


def load_shapes(
    path: PathLike, *, scale: float = 1.0, up: str | None = None, split: bool = False
) -> list[Shape]:
    """The convex hull of a glTF, OBJ or STL mesh, for `add_prop(shapes=...)`. Its origin is the file's.

    With `split`, each separate piece of the mesh has a hull of its own, so a table keeps the room between
    its legs. `scale` and `up` are as for `load_level`, but that an STL file has z up, and an OBJ file y.
    """
    file: Path = as_path(path)
    if file.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{file}: a prop's mesh must end in one of {', '.join(_SUFFIXES)}")
    piece = import_file(file, {"scale": scale, "up": up or ("z" if file.suffix.lower() == ".stl" else "y")})
    (mesh,) = (part for part in piece.parts if isinstance(part, Mesh))
    points, corners = np.unique(mesh.vertices[mesh.triangles].reshape(-1, 3), axis=0, return_inverse=True)
    pieces = _pieces(corners.reshape(-1, 3), len(points)) if split else np.zeros(len(points), int)
    with errors_prefixed_with(file):
        if len(numbers := np.unique(pieces)) > MAX_PARTS:
            raise InputError(f"it has {len(numbers)} pieces, past the limit of {MAX_PARTS}; leave out split")
        hulls: list[Any] = [points[pieces == number] for number in numbers]
        return [Shape("hull", hull) for hull in hulls]


def _pieces(triangles: Any, count: int) -> Any:
    require_extra("formats", "scipy")
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    ends = (triangles.ravel(), np.roll(triangles, 1, axis=1).ravel())
    return connected_components(coo_matrix((np.ones(triangles.size), ends), (count, count)), directed=False)[
        1
    ]
