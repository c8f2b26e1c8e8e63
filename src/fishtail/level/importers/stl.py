"""Meshes in STL, binary or text."""

import io
from pathlib import Path

import numpy as np

from fishtail.common.errors import FileError
from fishtail.common.extras import require_extra
from fishtail.common.files import read_bytes, read_text
from fishtail.level.importers.scenes import MAX_MESH_BYTES, Shape, check_triangles, scene
from fishtail.level.options import Options
from fishtail.level.pieces import Piece

_HEADER_BYTES, _TRIANGLE_BYTES = 84, 50


def read_stl(path: Path, options: Options) -> Piece:
    require_extra("formats", "trimesh")
    from trimesh.exchange.stl import load_stl

    content = read_bytes(path, MAX_MESH_BYTES)
    count = int.from_bytes(content[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
    if len(content) == _HEADER_BYTES + count * _TRIANGLE_BYTES:
        check_triangles(count)
    elif b"facet" in content[:2000].replace(b"\0", b"").lower():
        content = read_text(path, MAX_MESH_BYTES).replace(",", ".").encode()
    else:
        raise FileError(f"{path}: not valid STL, or cut short")
    try:
        loaded = load_stl(io.BytesIO(content))
    except ValueError as error:
        raise FileError(f"{path}: not valid STL: {error}") from None
    shapes = [
        Shape((str(name),), "", np.asarray(solid["vertices"], np.float64), solid["faces"])
        for name, solid in loaded.get("geometry", {"": loaded}).items()
    ]
    return scene(shapes, [], options, None)
