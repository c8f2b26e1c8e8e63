"""A glTF scene as a level, with its art. Each object keeps the names that its maker gave it."""

from pathlib import Path

from fishtail.level.importers.gltf.document import Document, opened
from fishtail.level.importers.gltf.materials import DRAWN_ATTRIBUTES, base_colour, material_of
from fishtail.level.importers.gltf.packing import packed
from fishtail.level.importers.gltf.scene_graph import (
    Primitive,
    SceneNode,
    placed_nodes,
    primitives,
    shown_nodes,
)
from fishtail.level.importers.mesh_scene import MESH_OPTIONS, Empty, SceneMesh, is_named, scene
from fishtail.level.options import Options
from fishtail.level.pieces import Piece

GLTF_OPTIONS = (*MESH_OPTIONS, "decor")


def read_gltf(path: Path, options: Options) -> Piece:
    with opened(path) as document:
        nodes = placed_nodes(document)
        found, shown = list(primitives(document, nodes, DRAWN_ATTRIBUTES)), shown_nodes(nodes)
        shapes = [_shape(document, nodes[each.owner], each, shown[each.owner]) for each in found]
        empties = _empties(document, nodes)
        drawn = [
            each for each, shape in zip(found, shapes, strict=True) if not is_named(shape, options.exclude)
        ]
        has_art = options.decor or any(shape.is_coloured for shape in shapes)
        model, notes = packed(document, drawn) if has_art else (b"", [])
        # A material may have lost its only colour with its texture.
        shapes = [
            s._replace(is_coloured=_is_coloured(document, p)) for s, p in zip(shapes, found, strict=True)
        ]
    piece = scene(shapes, empties, options, "y", model)
    piece.files += document.files
    piece.notes += notes
    return piece


def _shape(document: Document, node: SceneNode, primitive: Primitive, is_shown: bool) -> SceneMesh:
    names = (*node.names, str(document.entry("meshes", node.table["mesh"]).get("name", "")))
    material = str(material_of(document, primitive).get("name", ""))
    geometry = (primitive.attributes["POSITION"], primitive.triangles)
    return SceneMesh(names, material, *geometry, _is_coloured(document, primitive), is_shown)


def _is_coloured(document: Document, primitive: Primitive) -> bool:
    return "COLOR_0" in primitive.attributes or any(base_colour(material_of(document, primitive)))


def _empties(document: Document, nodes: list[SceneNode]) -> list[Empty]:
    bones = {joint for skin in document.header.get("skins", ()) for joint in skin["joints"]}
    return [
        Empty(names, matrix[:3, 3], matrix[:3, 0])
        for number, _, table, names, matrix in nodes
        if names[-1]
        and not {"mesh", "camera", "KHR_lights_punctual"} & {*table, *table.get("extensions", ())}
        and number not in bones
    ]
