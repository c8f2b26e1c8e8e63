"""A glTF scene as a level. No texture is opened, and each object keeps the names that its maker gave it."""

from pathlib import Path

from fishtail.level.importers.gltf.document import Document, opened
from fishtail.level.importers.gltf.scene_graph import Primitive, SceneNode, placed_nodes, primitives
from fishtail.level.importers.mesh_scene import Empty, SceneMesh, scene
from fishtail.level.options import Options
from fishtail.level.pieces import Piece


def read_gltf(path: Path, options: Options) -> Piece:
    with opened(path) as document:
        nodes = placed_nodes(document)
        shapes = [_shape(document, nodes[each.owner], each) for each in primitives(document, nodes)]
        empties = _empties(document, nodes)
    piece = scene(shapes, empties, options, "y")
    piece.files += document.files
    return piece


def _shape(document: Document, node: SceneNode, primitive: Primitive) -> SceneMesh:
    mesh = document.entry("meshes", node.table["mesh"])
    material = {} if primitive.material is None else document.entry("materials", primitive.material)
    names = (*node.names, str(mesh.get("name", "")))
    return SceneMesh(
        names, str(material.get("name", "")), primitive.attributes["POSITION"], primitive.triangles
    )


def _empties(document: Document, nodes: list[SceneNode]) -> list[Empty]:
    bones = {joint for skin in document.header.get("skins", ()) for joint in skin["joints"]}
    return [
        Empty(names, matrix[:3, 3], matrix[:3, 0])
        for number, _, table, names, matrix in nodes
        if names[-1]
        and not {"mesh", "camera", "KHR_lights_punctual"} & {*table, *table.get("extensions", ())}
        and number not in bones
    ]
