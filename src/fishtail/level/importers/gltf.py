"""Scenes in glTF and GLB.

trimesh decodes the triangles. The tree of nodes is walked here, so that its size is known before any
decoding, no texture is opened, and each object keeps the names that its maker gave it.
"""

import base64
import io
import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from fishtail.common.errors import FileError, FishtailError, LevelError, brief
from fishtail.common.extras import require_extra
from fishtail.common.files import read_bytes, read_text
from fishtail.compute.records import Floats, Ints
from fishtail.level.importers.scenes import MAX_MESH_BYTES, Empty, Shape, check_triangles, scene
from fishtail.level.options import Options
from fishtail.level.parts import MAX_TRIANGLES
from fishtail.level.pieces import Piece

MAX_NODES = 100_000
MAX_DEPTH = 100

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_UNREADABLE = ("KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression")

Placed = tuple[dict[str, Any], tuple[str, ...], Floats]  # a node, its names from the root, and its matrix


def read_gltf(path: Path, options: Options) -> Piece:
    require_extra("formats", "trimesh")
    try:
        header, attached = _unpacked(path)
        _check_extensions(header)
        nodes = list(_placed_nodes(header))
        shapes = _shapes(header, nodes, path, attached)
        empties = _empties(header, nodes)
    except FishtailError:
        raise
    except Exception as error:  # A damaged file can trip any lookup, here or in trimesh.
        raise FileError(f"{path}: not valid glTF, or cut short ({type(error).__name__}: {error})") from None
    return scene(shapes, empties, options, "y")


def _unpacked(path: Path) -> tuple[dict[str, Any], bytes]:
    """The JSON, and the buffer that follows it in a GLB."""
    content = read_bytes(path, MAX_MESH_BYTES)
    if content.startswith(b"version https://git-lfs"):
        raise FileError(f"{path}: it is a Git LFS pointer; fetch the file itself")
    if not content.startswith(b"glTF"):
        return json.loads(read_text(path, MAX_MESH_BYTES), parse_float=_number), b""
    version, _, length = struct.unpack_from("<III", content, 4)
    if version != 2:
        raise FileError(f"{path}: it is glTF {version}; export it as glTF 2")
    return json.loads(content[20 : 20 + length], parse_float=_number), content[28 + length :]


def _number(text: str) -> float:
    """glTF lets an index be written as 1.0."""
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < 2**31 else value


def _check_extensions(header: dict[str, Any]) -> None:
    for name in _UNREADABLE:
        if name in header.get("extensionsRequired", ()):
            raise LevelError(f"it is compressed with {name}; export it without compression")
    if "EXT_mesh_gpu_instancing" in header.get("extensionsUsed", ()):
        raise LevelError("it uses EXT_mesh_gpu_instancing; export it without GPU instances")


def _placed_nodes(header: dict[str, Any]) -> Iterator[Placed]:
    from trimesh.transformations import quaternion_matrix

    nodes = header.get("nodes", [])
    if len(nodes) > MAX_NODES:
        raise LevelError(f"it has more than the limit of {MAX_NODES:,} nodes")
    if header.get("scenes"):
        roots = header["scenes"][header.get("scene", 0)].get("nodes", [])
    else:
        roots = sorted(
            set(range(len(nodes))) - {child for node in nodes for child in node.get("children", ())}
        )
    waiting: list[tuple[int, tuple[str, ...], Floats]] = [(root, (), np.eye(4)) for root in reversed(roots)]
    for _ in range(MAX_NODES + 1):
        if not waiting:
            return
        index, names, above = waiting.pop()
        if len(names) > MAX_DEPTH:
            break
        node = nodes[index]
        x, y, z, w = node.get("rotation", (0, 0, 0, 1))
        own = quaternion_matrix((w, x, y, z)) * (*node.get("scale", (1, 1, 1)), 1)
        own[:3, 3] = node.get("translation", (0, 0, 0))
        matrix = above @ (np.reshape(node["matrix"], (4, 4)).T if "matrix" in node else own)
        names = (*names, str(node.get("name", "")))
        yield node, names, matrix
        waiting += [(child, names, matrix) for child in reversed(node.get("children", ()))]
    raise LevelError(f"its nodes form a loop, or are nested more than {MAX_DEPTH} deep")


def _empties(header: dict[str, Any], nodes: list[Placed]) -> list[Empty]:
    bones = {id(header["nodes"][joint]) for skin in header.get("skins", ()) for joint in skin["joints"]}
    return [
        Empty(names, matrix[:3, 3], matrix[:3, 0])
        for node, names, matrix in nodes
        if names[-1]
        and not {"mesh", "camera", "KHR_lights_punctual"} & {*node, *node.get("extensions", ())}
        and id(node) not in bones
    ]


def _shapes(header: dict[str, Any], nodes: list[Placed], path: Path, attached: bytes) -> list[Shape]:
    uses = [
        (primitive, (*names, str(mesh.get("name", ""))), matrix)
        for node, names, matrix in nodes
        if "mesh" in node
        for mesh in [header["meshes"][node["mesh"]]]
        for primitive in mesh["primitives"]
        if primitive.get("mode", _TRIANGLES) in (_TRIANGLES, _STRIP, _FAN)
    ]
    _check_size(header["accessors"] if uses else [], [primitive for primitive, _, _ in uses])
    primitives = {id(primitive): primitive for primitive, _, _ in uses}
    decoded = dict(zip(primitives, _decoded(header, list(primitives.values()), path, attached), strict=True))
    shapes = []
    for primitive, names, matrix in uses:
        vertices, triangles = decoded[id(primitive)]
        material = header["materials"][primitive["material"]] if "material" in primitive else {}
        is_mirrored = np.linalg.det(matrix[:3, :3]) < 0
        placed = vertices @ matrix[:3, :3].T + matrix[:3, 3]
        shapes.append(
            Shape(names, str(material.get("name", "")), placed, triangles[:, :: -1 if is_mirrored else 1])
        )
    return shapes


def _check_size(accessors: list[Any], primitives: list[Any]) -> None:
    triangles = vertices = 0
    for primitive in primitives:
        positions = primitive["attributes"]["POSITION"]
        corners = accessors[primitive.get("indices", positions)]["count"]
        triangles += corners // 3 if primitive.get("mode", _TRIANGLES) == _TRIANGLES else corners - 2
        vertices += accessors[positions]["count"]
    check_triangles(triangles)
    if vertices > 3 * MAX_TRIANGLES:
        raise LevelError(f"it has more than the limit of {3 * MAX_TRIANGLES:,} vertices; decimate it")


def _decoded(
    header: dict[str, Any], primitives: list[Any], path: Path, attached: bytes
) -> Iterator[tuple[Floats, Ints]]:
    """The vertices and triangles of each, from a copy of the file that holds nothing else."""
    from trimesh.exchange.gltf import load_gltf

    if not primitives:
        return
    accessors: list[Any] = []
    meshes = []
    for i, primitive in enumerate(primitives):
        if primitive.get("mode") == _FAN:
            raise LevelError("it has triangle fans; export it with plain triangles")
        bare = {"mode": primitive.get("mode", _TRIANGLES), "attributes": {"POSITION": len(accessors)}}
        accessors.append(header["accessors"][primitive["attributes"]["POSITION"]])
        if "indices" in primitive:
            bare["indices"] = len(accessors)
            accessors.append(header["accessors"][primitive["indices"]])
        meshes.append({"name": str(i), "primitives": [bare]})
    if any("sparse" in accessor or accessor.get("normalized") for accessor in accessors):
        raise LevelError("its positions are sparse or quantised; export it without those optimisations")
    buffers = _buffers(header, path, attached)
    copy = {"accessors": accessors, "meshes": meshes, "bufferViews": header["bufferViews"]}
    copy["buffers"] = [{"uri": name} for name in buffers]
    geometry = load_gltf(io.StringIO(json.dumps(copy)), resolver=buffers, skip_materials=True)["geometry"]
    for mesh in meshes:
        vertices, triangles = (geometry[mesh["name"]][key] for key in ("vertices", "faces"))
        if len(triangles) and triangles.max() >= len(vertices):
            raise LevelError("a triangle names a vertex that the file does not have")
        yield vertices.astype(np.float64), triangles.astype(np.int64)


def _buffers(header: dict[str, Any], path: Path, attached: bytes) -> dict[str, memoryview]:
    buffers, room = {}, MAX_MESH_BYTES
    for i, buffer in enumerate(header["buffers"]):
        uri = buffer.get("uri")
        if uri is None:
            content = attached
        elif uri.startswith("data:"):
            content = base64.b64decode(uri.partition(",")[2])
        elif "://" in uri or Path(unquote(uri)).is_absolute():
            raise LevelError(f"its buffer {brief(uri)} must be a file given relative to it")
        else:
            content = read_bytes(path.parent / unquote(uri), room)
            room -= len(content)
        buffers[str(i)] = memoryview(content)
    return buffers
