"""Meshes in Wavefront OBJ.

It is read here because trimesh drops a material's name when the .mtl file is missing, counts negative
indices from the end of the file instead of from their face, and fills in concave faces.
"""

import array
import io
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fishtail.common.errors import FileError, LevelError, brief
from fishtail.common.files import read_text
from fishtail.level.importers.mesh_scene import MAX_MESH_BYTES, SceneMesh, check_triangles, scene
from fishtail.level.importers.polygons import triangulated
from fishtail.level.options import Options
from fishtail.level.pieces import Piece

_FACE = "three or more vertices that the file has"
_WANTED = {b"v": "three numbers", b"f": _FACE, b"fo": _FACE}
_UNREADABLE = {
    b"surf": "it has free-form surfaces; export it as polygons",
    b"call": "it calls another file; export it as one",
}


class ObjGroup(NamedTuple):
    name: str = ""  # the object's
    groups: tuple[str, ...] = ()
    material: str = ""


class ObjFaces(NamedTuple):
    corners: "array.array[int]"  # of one face after another, from 1
    sizes: "array.array[int]"


def read_obj(path: Path, options: Options) -> Piece:
    content = read_text(path, MAX_MESH_BYTES).replace("\\\n", " ").encode()
    check_triangles(content.count(b"\nf "))
    return scene(list(_shapes(*_parsed(content, path))), [], options, None)


def _parsed(content: bytes, path: Path) -> tuple["array.array[float]", dict[ObjGroup, ObjFaces]]:
    coordinates, label, group_has_faces = array.array("d"), ObjGroup(), False
    faces = ObjFaces(array.array("q"), array.array("q"))
    labelled = {label: faces}
    for number, line in enumerate(io.BytesIO(content), 1):
        words = line.partition(b"#")[0].split()
        keyword = words[0].lower() if words else b""
        try:
            if keyword == b"v":
                x, y, z = (float(word.replace(b",", b".")) for word in words[1:4])
                coordinates.extend((x, y, z))
            elif keyword in (b"f", b"fo"):
                face = [int(word.partition(b"/")[0]) for word in words[1:]]
                if min(face) < 0:
                    face = [i if i >= 0 else len(coordinates) // 3 + 1 + i for i in face]
                if len(face) < 3 or min(face) < 1:
                    raise ValueError
                faces.corners.extend(face)
                faces.sizes.append(len(face))
                group_has_faces = True
            elif keyword in (b"o", b"g", b"usemtl"):
                label = _relabelled(label, keyword, line.decode().split()[1:], group_has_faces)
                group_has_faces &= keyword != b"g"
                faces = labelled.setdefault(label, ObjFaces(array.array("q"), array.array("q")))
        except (ValueError, OverflowError):
            found = brief(line.decode().strip())
            raise FileError(f"{path}, line {number}: expected {_WANTED[keyword]}, got {found}") from None
        if keyword in _UNREADABLE:
            raise LevelError(_UNREADABLE[keyword])
    return coordinates, labelled


def _relabelled(label: ObjGroup, keyword: bytes, words: list[str], group_has_faces: bool) -> ObjGroup:
    name = " ".join(words)
    if keyword == b"usemtl":
        return label._replace(material=name)
    if keyword == b"g":
        # Each word is a group, though some programs mean one name with spaces in it.
        return label._replace(groups=(name, *name.partition(" #")[0].split()))
    # A group ends with its object, unless it was named just ahead of this one.
    return label._replace(name=name, groups=() if group_has_faces else label.groups)


def _shapes(coordinates: "array.array[float]", labelled: dict[ObjGroup, ObjFaces]) -> Iterator[SceneMesh]:
    vertices = np.array(coordinates).reshape(-1, 3)
    check_triangles(sum(len(corners) - 2 * len(sizes) for corners, sizes in labelled.values()))
    for label, (corners, sizes) in labelled.items():
        if corners:
            used, own = np.unique(np.array(corners) - 1, return_inverse=True)
            if used[-1] >= len(vertices):
                raise LevelError(f"a face names vertex {used[-1] + 1}, but there are only {len(vertices)}")
            triangles = triangulated(vertices[used], own, np.array(sizes))
            yield SceneMesh((label.name, *label.groups), label.material, vertices[used], triangles)
