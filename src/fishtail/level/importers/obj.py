"""Meshes in Wavefront OBJ.

It is read here because trimesh drops a material's name when the .mtl file is missing, and counts negative
indices from the end of the file instead of from their face.
"""

import array
import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fishtail.common.errors import FileError, LevelError, brief
from fishtail.common.files import read_text
from fishtail.level.importers.scenes import MAX_MESH_BYTES, Shape, check_triangles, scene
from fishtail.level.options import Options
from fishtail.level.pieces import Piece

Label = tuple[str, str, str]  # object, group and material

_MOST_CORNERS_CLIPPED = 1_000
_LABELS = (b"o", b"g", b"usemtl")
_WANTED = {b"v": "three numbers", b"f": "three or more vertices that the file has"}


def read_obj(path: Path, options: Options) -> Piece:
    content = read_text(path, MAX_MESH_BYTES).replace("\\\n", " ").encode()
    check_triangles(content.count(b"\nf "))
    return scene(list(_shapes(*_parsed(content, path))), [], options, None)


def _parsed(content: bytes, path: Path) -> tuple["array.array[float]", dict[Label, "array.array[int]"]]:
    coordinates, label = array.array("d"), ["", "", ""]
    corners = array.array("q")
    groups = {("", "", ""): corners}
    for number, line in enumerate(io.BytesIO(content), 1):
        words = line.partition(b"#")[0].split()
        keyword = words[0].lower() if words else b""
        try:
            if keyword == b"v":
                x, y, z = (float(word.replace(b",", b".")) for word in words[1:4])
                coordinates.extend((x, y, z))
            elif keyword == b"f":
                face = [int(word.partition(b"/")[0]) for word in words[1:]]
                if min(face) < 0:
                    face = [i if i >= 0 else len(coordinates) // 3 + 1 + i for i in face]
                if len(face) < 3 or min(face) < 1:
                    raise ValueError
                corners.extend(face if len(face) == 3 else _triangulated(face, coordinates))
            elif keyword in _LABELS:
                label[_LABELS.index(keyword)] = b" ".join(line.split()[1:]).decode()
                corners = groups.setdefault((label[0], label[1], label[2]), array.array("q"))
        except (ValueError, OverflowError):
            found = brief(line.decode().strip())
            raise FileError(f"{path}, line {number}: expected {_WANTED[keyword]}, got {found}") from None
    return coordinates, groups


def _triangulated(face: list[int], coordinates: "array.array[float]") -> list[int]:
    """A fan from the first corner, or by cutting off ears if the polygon is concave."""
    corners: list[int] = []
    if 4 < len(face) <= _MOST_CORNERS_CLIPPED and 3 * max(face) <= len(coordinates):
        face, corners = _without_ears(face, np.array([coordinates[3 * i - 3 : 3 * i] for i in face]))
    return corners + [corner for i in range(1, len(face) - 1) for corner in (face[0], face[i], face[i + 1])]


def _without_ears(face: list[int], points: np.ndarray) -> tuple[list[int], list[int]]:
    """The convex polygon that is left of `face`, and the triangles that were cut off it."""
    normal = np.cross(points, np.roll(points, -1, axis=0)).sum(axis=0)
    axis = int(np.abs(normal).argmax())
    flat = (points[:, (axis + 1) % 3] + 1j * np.sign(normal[axis]) * points[:, (axis + 2) % 3]).tolist()
    corners: list[int] = []

    def turn(a: complex, b: complex, c: complex) -> float:
        return ((b - a).conjugate() * (c - a)).imag

    while len(face) > 3:
        bends = [(flat[i - 1], flat[i], flat[(i + 1) % len(flat)]) for i in range(len(flat))]
        dents = [b for a, b, c in bends if turn(a, b, c) < 0]
        ears = (
            i
            for i, (a, b, c) in enumerate(bends)
            if turn(a, b, c) > 0
            and not any(
                min(turn(a, b, p), turn(b, c, p), turn(c, a, p)) >= 0 for p in dents if p not in (a, c)
            )
        )
        if not dents or (ear := next(ears, None)) is None:
            break
        corners += (face[ear - 1], face[ear], face[(ear + 1) % len(face)])
        del face[ear], flat[ear]
    return face, corners


def _shapes(coordinates: "array.array[float]", groups: dict[Label, "array.array[int]"]) -> Iterator[Shape]:
    vertices = np.array(coordinates).reshape(-1, 3)
    for (name, group, material), corners in groups.items():
        if corners:
            used, triangles = np.unique(np.array(corners) - 1, return_inverse=True)
            if used[-1] >= len(vertices):
                raise LevelError(f"a face names vertex {used[-1] + 1}, but there are only {len(vertices)}")
            yield Shape((name, group), material, vertices[used], triangles.reshape(-1, 3))
