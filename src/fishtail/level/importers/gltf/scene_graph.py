"""A glTF scene as it stands before any animation: its nodes placed, and its meshes morphed and skinned."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fishtail.common.errors import LevelError
from fishtail.compute import array_math
from fishtail.compute.elementary import square
from fishtail.compute.records import Floats, Ints
from fishtail.level.importers.gltf.document import Document, Table, is_draco
from fishtail.level.importers.mesh_scene import check_triangles
from fishtail.level.parts import MAX_TRIANGLES

MAX_NODES = 100_000
MAX_DEPTH = 100

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_AT_REST = {"translation": (0.0, 0.0, 0.0), "rotation": (0.0, 0.0, 0.0, 1.0), "scale": (1.0, 1.0, 1.0)}


class SceneNode(NamedTuple):
    number: int  # among the file's nodes
    parent: int  # among the placed ones, or -1
    table: Table
    names: tuple[str, ...]  # from the root's to its own
    matrix: Floats


class Primitive(NamedTuple):
    owner: int  # among the placed nodes
    material: int | None
    triangles: Ints
    attributes: dict[str, Floats]  # with POSITION and NORMAL in the scene's frame


def placed_nodes(document: Document) -> list[SceneNode]:
    """Those of the default scene, with parents before their children."""
    nodes = document.header.get("nodes", [])
    if len(nodes) > MAX_NODES:
        raise LevelError(f"it has more than the limit of {MAX_NODES:,} nodes")
    if document.header.get("scenes"):
        return _walked(document, document.entry("scenes", document.header.get("scene", 0)).get("nodes", []))
    return _walked(document, _roots(nodes))


def primitives(
    document: Document, nodes: list[SceneNode], extras: tuple[str, ...] = ()
) -> Iterator[Primitive]:
    """All that has triangles, with its positions and those of the attributes `extras` that it has."""
    uses = [
        (owner, mesh, primitive)
        for owner, node in enumerate(nodes)
        if "mesh" in node.table
        for mesh in [document.entry("meshes", node.table["mesh"])]
        for primitive in mesh["primitives"]
        if "POSITION" in primitive["attributes"]
        and primitive.get("mode", _TRIANGLES) in (_TRIANGLES, _STRIP, _FAN)
    ]
    _check_size(document, [(nodes[owner], primitive) for owner, _, primitive in uses])
    decoded: dict[int, tuple[dict[str, Floats], Ints]] = {}
    bones = _bones(document) if any("skin" in nodes[owner].table for owner, _, _ in uses) else {}
    for owner, mesh, primitive in uses:
        node = nodes[owner]
        if id(primitive) not in decoded:
            decoded[id(primitive)] = _decoded(document, primitive, extras)
        attributes, triangles = decoded[id(primitive)]
        attributes = _morphed(
            document, attributes, primitive, node.table.get("weights") or mesh.get("weights", [])
        )
        if "skin" in node.table and "JOINTS_0" in attributes:
            # The joints alone place a skinned mesh: its own node's transform does not count.
            matrices = _skinning(bones[node.table["skin"]], attributes)[None]
        else:
            matrices = array_math.matmul(node.matrix, _instances(document, node.table))[:, None]
        yield Primitive(owner, primitive.get("material"), *_copies(attributes, triangles, matrices, extras))


def shown_nodes(nodes: list[SceneNode]) -> list[bool]:
    """Whether each is visible, as it is unless the file hides it or one above it."""
    shown: list[bool] = []
    for node in nodes:
        own = node.table.get("extensions", {}).get("KHR_node_visibility", {}).get("visible", True)
        shown.append(bool(own) and (node.parent < 0 or shown[node.parent]))
    return shown


def _roots(nodes: list[Table]) -> list[int]:
    return sorted(set(range(len(nodes))) - {child for node in nodes for child in node.get("children", ())})


def _walked(document: Document, roots: list[int]) -> list[SceneNode]:
    placed: list[SceneNode] = []
    waiting = [(root, -1) for root in reversed(roots)]
    while waiting:
        number, parent = waiting.pop()
        names, above = (placed[parent].names, placed[parent].matrix) if parent >= 0 else ((), np.eye(4))
        if len(names) > MAX_DEPTH or len(placed) >= MAX_NODES:
            raise LevelError(f"its nodes form a loop, or are nested more than {MAX_DEPTH} deep")
        table = document.entry("nodes", number)
        if "matrix" in table:
            own = np.reshape(table["matrix"], (4, 4)).T
        else:
            own = _matrices({key: np.array([table[key]], float) for key in _AT_REST if key in table})[0]
        waiting += [(child, len(placed)) for child in reversed(table.get("children", ()))]
        placed.append(
            SceneNode(
                number, parent, table, (*names, str(table.get("name", ""))), array_math.matmul(above, own)
            )
        )
    return placed


def _matrices(given: dict[str, Floats]) -> Floats:
    """(n, 4, 4), from n rows of any of translation, rotation and scale."""
    translation, rotation, scale = (np.atleast_2d(given.get(key, rest)) for key, rest in _AT_REST.items())
    matrices = np.zeros((max(len(translation), len(rotation), len(scale)), 4, 4))
    matrices[:, :3, 3], matrices[:, 3, 3] = translation, 1.0
    x, y, z, w = rotation.T * np.sqrt(2 / np.maximum(square(rotation).sum(axis=1), 1e-30))
    turn = [
        [1 - y * y - z * z, x * y - z * w, x * z + y * w],
        [x * y + z * w, 1 - x * x - z * z, y * z - x * w],
        [x * z - y * w, y * z + x * w, 1 - x * x - y * y],
    ]
    matrices[:, :3, :3] = np.array(turn).transpose(2, 0, 1) * scale[:, None]
    return matrices


def _instancing(node: Table) -> dict[str, int]:
    given = node.get("extensions", {}).get("EXT_mesh_gpu_instancing", {}).get("attributes", {})
    return {key: given[key.upper()] for key in _AT_REST if key.upper() in given}


def _instances(document: Document, node: Table) -> Floats:
    given = {key: document.accessor(index) for key, index in _instancing(node).items()}
    return _matrices(given) if given else np.eye(4)[None]


def _check_size(document: Document, uses: list[tuple[SceneNode, Table]]) -> None:
    def count(accessor: int) -> int:
        return int(document.entry("accessors", accessor)["count"])

    triangles = vertices = 0
    for node, primitive in uses:
        copies = max(map(count, _instancing(node.table).values()), default=1)
        positions = primitive["attributes"]["POSITION"]
        corners = count(primitive.get("indices", positions))
        triangles += copies * (
            corners // 3 if primitive.get("mode", _TRIANGLES) == _TRIANGLES else corners - 2
        )
        vertices += copies * count(positions)
    check_triangles(triangles)
    if vertices > 3 * MAX_TRIANGLES:
        raise LevelError(f"it has more than the limit of {3 * MAX_TRIANGLES:,} vertices; decimate it")


def _decoded(document: Document, primitive: Table, extras: tuple[str, ...]) -> tuple[dict[str, Floats], Ints]:
    skinning = (name for name in primitive["attributes"] if name.startswith(("JOINTS_", "WEIGHTS_")))
    attributes = document.primitive(primitive, {"POSITION", *extras, *skinning})
    count = len(attributes["POSITION"])
    corners = attributes.pop("indices", np.arange(count)).ravel().astype(np.int64)
    if len(corners) and not 0 <= corners.min() <= corners.max() < count:
        raise LevelError("a triangle names a vertex that the file does not have")
    if any(len(values) != count for values in attributes.values()):
        raise LevelError("the attributes of a mesh differ in length")
    mode = _TRIANGLES if is_draco(primitive) else primitive.get("mode", _TRIANGLES)
    if mode == _TRIANGLES:
        return attributes, corners[: len(corners) // 3 * 3].reshape(-1, 3)
    i = np.arange(len(corners) - 2)
    picks = (i, i + 1 + i % 2, i + 2 - i % 2) if mode == _STRIP else (i + 1, i + 2, 0 * i)
    return attributes, corners[np.column_stack(picks)]


def _morphed(
    document: Document, attributes: dict[str, Floats], primitive: Table, weights: list[float]
) -> dict[str, Floats]:
    morphed = dict(attributes)
    for weight, target in zip(weights, primitive.get("targets", ()), strict=False):
        for name in target.keys() & morphed.keys() if weight else ():
            morphed[name] = morphed[name] + weight * document.accessor(target[name])
    return morphed


def _bones(document: Document) -> dict[int, Floats]:
    """For each skin, the matrix by which each of its joints moves a vertex."""
    matrices = {node.number: node.matrix for node in _walked(document, _roots(document.header["nodes"]))}
    bones = {}
    for i, skin in enumerate(document.header["skins"]):
        bones[i] = np.array([matrices[joint] for joint in skin["joints"]])
        if "inverseBindMatrices" in skin:
            binds = document.accessor(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
            bones[i] = array_math.matmul(bones[i], binds[: len(bones[i])])
    return bones


def _skinning(bones: Floats, attributes: dict[str, Floats]) -> Floats:
    """A matrix for each vertex."""
    sets = [name for name in attributes if name.startswith("JOINTS_")]
    joints = np.hstack([attributes[name] for name in sets]).astype(np.int64)
    weights = np.hstack([attributes[name.replace("JOINTS", "WEIGHTS")] for name in sets])
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
    matrices = np.zeros((len(joints), 4, 4))
    for joint, weight in zip(joints.T, weights.T, strict=True):
        matrices += bones[joint] * weight[:, None, None]
    return matrices


def _copies(
    attributes: dict[str, Floats], triangles: Ints, matrices: Floats, extras: tuple[str, ...]
) -> tuple[Ints, dict[str, Floats]]:
    """A copy for each row of `matrices`, which has one matrix for all vertices or one for each."""
    linear, points = matrices[..., :3, :3], attributes["POSITION"]
    placed = {name: np.tile(attributes[name], (len(matrices), 1)) for name in extras if name in attributes}
    placed["POSITION"] = ((linear * points[..., None, :]).sum(axis=-1) + matrices[..., :3, 3]).reshape(-1, 3)
    handedness = np.where(np.linalg.det(linear) < 0, -1, 1)
    if "NORMAL" in placed:
        # The cofactors are the inverse transpose but for a scale, and exist for a flattened mesh too.
        cofactors = np.cross(np.roll(linear, -1, -2), np.roll(linear, -2, -2)) * handedness[..., None, None]
        normals = np.einsum("...ij,...j->...i", cofactors, attributes["NORMAL"]).reshape(-1, 3)
        placed["NORMAL"] = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
    wound = np.where(handedness.sum(axis=1)[:, None, None] < 0, triangles[:, ::-1], triangles)
    return (wound + len(points) * np.arange(len(matrices))[:, None, None]).reshape(-1, 3), placed
