"""Meshes in STL, binary or text."""

import io
import re
from pathlib import Path

import numpy as np

from fishtail.common.errors import FileError
from fishtail.common.extras import require_extra
from fishtail.common.files import read_bytes, read_text
from fishtail.level.importers.mesh_scene import MAX_MESH_BYTES, SceneMesh, check_triangles, scene
from fishtail.level.options import Options
from fishtail.level.pieces import Piece

_HEADER_BYTES, _TRIANGLE_BYTES = 84, 50
_FACET_END = re.compile("endfacet", re.IGNORECASE)
_SOLID_END = re.compile(r"end ?solid.*", re.IGNORECASE)  # with its name, which may hold the word solid
_DECIMAL_COMMA = re.compile(r",(?=\d)")


def read_stl(path: Path, options: Options) -> Piece:
    require_extra("formats", "trimesh")
    from trimesh.exchange.stl import load_stl

    content = read_bytes(path, MAX_MESH_BYTES)
    count = int.from_bytes(content[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
    # Any four characters of a text file count far more triangles than it has room for.
    if (end := _HEADER_BYTES + count * _TRIANGLE_BYTES) <= len(content):
        check_triangles(count)
        content = content[:end]  # Some programs pad the file.
    elif b"facet" in content[:2000].replace(b"\0", b"").lower():
        content = _plain_text(path)
    else:
        raise FileError(f"{path}: not valid STL, or cut short")
    try:
        loaded = load_stl(io.BytesIO(content))
    except ValueError as error:
        raise FileError(f"{path}: not valid STL: {error}") from None
    shapes = [
        SceneMesh(
            (str(solid.get("metadata", {}).get("name", name)),),
            "",
            np.asarray(solid["vertices"], np.float64),
            solid["faces"],
        )
        for name, solid in loaded.get("geometry", {"": loaded}).items()
    ]
    return scene(shapes, [], options, None)


def _plain_text(path: Path) -> bytes:
    text = read_text(path, MAX_MESH_BYTES)
    check_triangles(len(_FACET_END.findall(text)))
    # trimesh would drop a last solid that has no end, and say nothing.
    if "facet" in _SOLID_END.split(text)[-1].lower():
        raise FileError(f"{path}: not valid STL, or cut short: it does not end with endsolid")
    return _DECIMAL_COMMA.sub(".", _SOLID_END.sub("endsolid", text)).encode()
