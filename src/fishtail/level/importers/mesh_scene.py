"""What the readers of meshes share: the up axis, surfaces by material, exclusions, and markers."""

import fnmatch
import itertools
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fishtail.common.errors import LevelError, unknown_name
from fishtail.common.toml_files import plain_key
from fishtail.compute import array_math, elementary
from fishtail.compute.records import Floats, Ints
from fishtail.level.level import Marker
from fishtail.level.options import Options
from fishtail.level.parts import MAX_TRIANGLES, Art, Mesh
from fishtail.level.pieces import Piece
from fishtail.level.surfaces import BUILT_IN_SURFACES

MAX_MESH_BYTES = 256 * 2**20
MESH_OPTIONS = ("scale", "up", "surface", "materials", "exclude")

# The file's axes that become x, y and z. Each is a rotation, and "y" undoes Blender's export.
_TURNS = {
    "z": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "y": ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
    "x": ((0, 1, 0), (0, 0, 1), (1, 0, 0)),
    "-z": ((1, 0, 0), (0, -1, 0), (0, 0, -1)),
    "-y": ((1, 0, 0), (0, 0, 1), (0, -1, 0)),
    "-x": ((0, 1, 0), (0, 0, -1), (-1, 0, 0)),
}
_COPY_NUMBER = re.compile(r"\.\d{3}$")  # as in Blender's Grass.001
_SPAWN = re.compile(r"(spawn|start|grid)[\s._-]*(\d*)", re.IGNORECASE)


class SceneMesh(NamedTuple):
    names: tuple[str, ...]  # its own and its parents'
    material: str
    vertices: Floats
    triangles: Ints
    is_coloured: bool = False  # by its file
    is_shown: bool = True


class Empty(NamedTuple):
    names: tuple[str, ...]  # its own is the last
    place: Floats
    x_axis: Floats


def scene(
    every: list[SceneMesh], empties: list[Empty], options: Options, usual_up: str | None, model: bytes = b""
) -> Piece:
    """A format with no `usual_up` is taken to lie flat. `model` is a GLB with a primitive for each shape."""
    notes: list[str] = []
    labels = [name for shape in every for name in (*shape.names, shape.material)]
    _check_used(options.exclude, "object or material", labels + [name for e in empties for name in e.names])
    _check_used(options.decor, "object or material", labels)
    _check_used(options.materials, "material", [shape.material for shape in every])
    left_out = (*options.exclude, *options.decor)
    shapes = [shape for shape in every if len(shape.triangles) and not is_named(shape, left_out)]
    if not shapes:
        raise LevelError("no triangles are left" if labels and left_out else "it holds no triangles")
    check_triangles(sum(len(shape.triangles) for shape in shapes))
    vertices = np.concatenate([shape.vertices for shape in shapes], dtype=np.float64)
    up = options.up or usual_up
    if not up:
        up = "y" if np.ptp(vertices[:, 1]) < np.ptp(vertices[:, 2]) else "z"
        notes.append(f"{up} is taken to be up, since the mesh is flatter that way; set up if it is not")
    turn = np.array(_TURNS[up]) * options.scale
    markers = _markers([empty for empty in empties if not _any_match(empty.names, options.exclude)], turn)
    art = _art(model, turn, every, shapes, options) if model else None
    mesh = _mesh(shapes, array_math.matmul(vertices, turn.T), options, art)
    return Piece([mesh], _spawns(markers), markers, notes=notes)


def is_named(shape: SceneMesh, patterns: Sequence[str]) -> bool:
    return _any_match((*shape.names, shape.material), patterns)


def check_triangles(count: int) -> None:
    if count > MAX_TRIANGLES:
        raise LevelError(f"it has more than the limit of {MAX_TRIANGLES:,} triangles; decimate it")


def _art(model: bytes, turn: Floats, every: list[SceneMesh], solid: list[SceneMesh], options: Options) -> Art:
    drawn = [
        number
        for number, shape in enumerate(every)
        if shape.is_shown
        and (shape.is_coloured or is_named(shape, options.decor))
        and not is_named(shape, options.exclude)
    ]
    spans = itertools.pairwise([0, *itertools.accumulate(len(shape.triangles) for shape in solid)])
    bare = [
        span for span, shape in zip(spans, solid, strict=True) if shape.is_shown and not shape.is_coloured
    ]
    return Art(model, tuple(np.vstack([turn.T, np.zeros(3)]).ravel().tolist()), tuple(drawn), tuple(bare))


def _mesh(shapes: list[SceneMesh], vertices: Floats, options: Options, art: Art | None) -> Mesh:
    firsts = np.cumsum([0, *(len(shape.vertices) for shape in shapes[:-1])])
    triangles = np.concatenate([shape.triangles + first for shape, first in zip(shapes, firsts, strict=True)])
    surfaces = [_surface_of(shape.material, options) for shape in shapes]
    names = tuple(dict.fromkeys(surfaces))
    if len(names) == 1:
        return Mesh(vertices, triangles, names[0], art=art)
    faces = np.repeat([names.index(name) for name in surfaces], [len(shape.triangles) for shape in shapes])
    return Mesh(vertices, triangles, names, faces, art=art)


def _surface_of(material: str, options: Options) -> str:
    # A name in full comes before a pattern.
    for pattern in sorted(
        options.materials, key=lambda name: (name.lower() != material.lower(), "*" in name)
    ):
        if _matches(material, pattern):
            return options.materials[pattern]
    own = plain_key(_COPY_NUMBER.sub("", material)).replace("_", "-")
    return own if any(own == known.name for known in BUILT_IN_SURFACES) else options.surface or "tarmac"


def _matches(name: str, pattern: str) -> bool:
    name, pattern = name.lower(), pattern.lower()
    return bool(name) and (
        pattern in (name, _COPY_NUMBER.sub("", name)) or fnmatch.fnmatchcase(name, pattern)
    )


def _any_match(names: Sequence[str], patterns: Sequence[str]) -> bool:
    return any(_matches(name, pattern) for pattern in patterns for name in names)


def _check_used(patterns: Iterable[str], what: str, names: list[str]) -> None:
    known = [name for name in dict.fromkeys(names) if name]
    for pattern in patterns:
        if not any(_matches(name, pattern) for name in known):
            raise LevelError(unknown_name(what, pattern, known) + "; the file names none" * (not known))


def _markers(empties: list[Empty], turn: Floats) -> dict[str, Marker]:
    markers: dict[str, Marker] = {}
    copies: dict[str, int] = {}
    for empty in empties:
        name = own = empty.names[-1]
        while name in markers:
            copies[own] = copies.get(own, 0) + 1
            name = f"{own}.{copies[own]:03}"
        x, y, _ = array_math.matmul(turn, empty.x_axis)
        markers[name] = Marker(tuple(array_math.matmul(turn, empty.place)), elementary.atan2(y, x))
    return markers


def _spawns(markers: dict[str, Marker]) -> list[Marker]:
    found = [(match, marker) for name, marker in markers.items() if (match := _SPAWN.fullmatch(name[:40]))]
    found.sort(key=lambda pair: (pair[0][1].lower() == "start", int(pair[0][2] or 0)))
    return [marker for _, marker in found]
