"""What is drawn of a glTF material: its base colour, and the image that it multiplies."""

import re
from typing import Any

from fishtail.common.errors import LevelError
from fishtail.level.importers.gltf.document import Document, Table
from fishtail.level.importers.gltf.scene_graph import Primitive

DRAWN_ATTRIBUTES = ("NORMAL", "COLOR_0", *(f"TEXCOORD_{i}" for i in range(8)))
IMAGE_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF")

_SIGNATURES = re.compile(rb"\x89PNG|\xff\xd8\xff|RIFF....WEBP|....ftypavi", re.DOTALL)
_WRONG_FORMAT = "a texture is not PNG, JPEG, WebP or AVIF; export it without KTX2 or DDS textures"


def material_of(document: Document, primitive: Primitive) -> Table:
    return {} if primitive.material is None else document.entry("materials", primitive.material)


def colour_table(material: Table) -> tuple[Table, str]:
    """The table that has the base colour, and how its keys begin."""
    if older := material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness"):
        return older, "diffuse"
    return material.get("pbrMetallicRoughness", {}), "baseColor"


def base_colour(material: Table) -> tuple[Any, Table | None]:
    """A factor, and the use of a texture. Either may be None."""
    table, key = colour_table(material)
    return table.get(f"{key}Factor"), table.get(f"{key}Texture")


def image_index(document: Document, texture: int) -> int:
    table = document.entry("textures", texture)
    extensions = table.get("extensions", {})
    for source in (table, *(extensions.get(name, {}) for name in ("EXT_texture_webp", "EXT_texture_avif"))):
        if "source" in source:
            return int(source["source"])
    raise LevelError(_WRONG_FORMAT)


def image_content(document: Document, image: int) -> bytes:
    stored = document.entry("images", image)
    content = (
        document.content(stored["uri"]) if "uri" in stored else bytes(document.view(stored["bufferView"]))
    )
    if not _SIGNATURES.match(content):
        raise LevelError(_WRONG_FORMAT)
    return content
