"""A glTF scene as one GLB that needs no other file, for a level to carry or a server to send."""

import json
import struct
from collections.abc import Iterable
from pathlib import Path

from fishtail.common.errors import FishtailError
from fishtail.level.importers.gltf.document import Document, Table, opened
from fishtail.level.importers.gltf.materials import (
    DRAWN_ATTRIBUTES,
    base_colour,
    colour_table,
    image_content,
    image_index,
    material_of,
)
from fishtail.level.importers.gltf.scene_graph import Primitive, placed_nodes, primitives

_KEPT = ("scene", "scenes", "nodes", "meshes", "skins", "accessors", "materials", "textures", "samplers")


def packed_file(path: Path) -> tuple[bytes, list[str]]:
    with opened(path) as document:
        return packed(document, list(primitives(document, placed_nodes(document), DRAWN_ATTRIBUTES)))


def packed(document: Document, drawn: Iterable[Primitive]) -> tuple[bytes, list[str]]:
    """The GLB, and a note on each texture that had to be left out.

    It holds the data that `document` has read so far, and the base colour textures of `drawn`.
    """
    data, notes = bytearray(), []

    def add(content: bytes | memoryview) -> Table:
        start = len(data)
        data.extend(bytes(content) + bytes(-len(content) % 4))
        return {"buffer": 0, "byteOffset": start, "byteLength": len(content)}

    views = [
        add(document.views.get(number, b"")) | {key: view[key] for key in view.keys() & {"byteStride"}}
        for number, view in enumerate(document.header.get("bufferViews", ()))
    ]
    images: list[Table] = [{} for _ in document.header.get("images", ())]
    for primitive in drawn:
        material = material_of(document, primitive)
        if use := base_colour(material)[1]:
            try:
                if not images[image := image_index(document, use["index"])]:
                    views.append(add(image_content(document, image)))
                    images[image] = {"bufferView": len(views) - 1}
            except (FishtailError, LookupError, ValueError) as error:
                notes.append(f"a material is drawn without its texture: {error}")
                table, key = colour_table(material)
                del table[f"{key}Texture"]
    header = {key: document.header[key] for key in _KEPT if key in document.header}
    header |= {"asset": {"version": "2.0"}, "buffers": [{"byteLength": len(data)}]}
    text = json.dumps(header | {"bufferViews": views, "images": images}, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(data), b"BIN") + data
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks, list(dict.fromkeys(notes))
