"""A glTF scene as Panda3D nodes, in the file's own axes. Of a material, only the base colour is drawn."""

import io
import math
from collections.abc import Container
from pathlib import Path
from typing import Any

import numpy as np
from panda3d import core as p3d

from fishtail.common.errors import FileError, LevelError
from fishtail.common.extras import require_extra
from fishtail.level.importers.gltf.document import Document, Table, opened
from fishtail.level.importers.gltf.materials import (
    DRAWN_ATTRIBUTES,
    IMAGE_FORMATS,
    base_colour,
    image_content,
    image_index,
    material_of,
)
from fishtail.level.importers.gltf.scene_graph import Primitive, placed_nodes, primitives, shown_nodes
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.nodes import NodePath, add_texture_coordinates, node_of

MAX_TEXTURE_SIDE = 8192

_WRAPS = {33071: p3d.SamplerState.WM_clamp, 33648: p3d.SamplerState.WM_mirror}
_NEAREST = 9728


def scene_of(path: Path, content: bytes | None = None, only: Container[int] | None = None) -> NodePath:
    """A node for each of the file's, by its name. All the transforms are in the vertices.

    `content` is as for `opened`. `only` has the numbers of the primitives to draw. Each one's node has its
    material's number and name as a tag.
    """
    try:
        with opened(path, content) as document:
            root, nodes = p3d.NodePath("scene"), placed_nodes(document)
            made: list[NodePath] = []
            for node, is_shown in zip(nodes, shown_nodes(nodes), strict=True):
                parent = made[node.parent] if node.parent >= 0 else root
                made.append(parent.attach_new_node(node.names[-1]) if is_shown else p3d.NodePath("hidden"))
            textures: dict[int, Any] = {}
            for number, primitive in enumerate(primitives(document, nodes, DRAWN_ATTRIBUTES)):
                if only is None or number in only:
                    _drawn(document, primitive, textures).reparent_to(made[primitive.owner])
            root.set_attrib(p3d.RescaleNormalAttrib.make(p3d.RescaleNormalAttrib.M_normalize))
            return root
    except LevelError as error:
        raise FileError(f"{path}: {error}") from None


def _drawn(document: Document, primitive: Primitive, textures: dict[int, Any]) -> NodePath:
    material = material_of(document, primitive)
    attributes, triangles = _with_normals(primitive)
    if not np.isfinite(attributes["POSITION"]).all():
        raise LevelError("a vertex is not a finite number")
    factor, use = base_colour(material)
    colours = np.tile(np.array(factor or (1, 1, 1, 1), float), (len(attributes["POSITION"]), 1))
    if "COLOR_0" in attributes:
        colours[:, : attributes["COLOR_0"].shape[1]] *= attributes["COLOR_0"]
    # These colours are linear, and the view works in sRGB, as the textures are.
    colours = np.clip(colours, 0, 1) ** (1 / 2.2, 1 / 2.2, 1 / 2.2, 1)
    node = node_of("mesh", attributes["POSITION"], colours, triangles, attributes["NORMAL"])
    if use and len(triangles):
        if use["index"] not in textures:
            textures[use["index"]] = _texture(document, use["index"])
        _add_coordinates(node, use, attributes)
        node.set_texture(textures[use["index"]])
    node.set_tag("material", f"{primitive.material} {material.get('name', '')}")
    if "KHR_materials_unlit" in material.get("extensions", ()):
        node.set_light_off(1)
    if material.get("doubleSided"):
        node.set_two_sided(True)
    if material.get("alphaMode") == "BLEND":
        node.set_transparency(p3d.TransparencyAttrib.M_alpha)
    elif material.get("alphaMode") == "MASK":
        node.set_attrib(
            p3d.AlphaTestAttrib.make(p3d.RenderAttrib.M_greater_equal, material.get("alphaCutoff", 0.5))
        )
    return node


def _with_normals(primitive: Primitive) -> tuple[dict[str, Array], Array]:
    """A mesh without normals is shaded flat, so its triangles share no vertex."""
    if "NORMAL" in primitive.attributes:
        return primitive.attributes, primitive.triangles
    attributes = {name: values[primitive.triangles.ravel()] for name, values in primitive.attributes.items()}
    a, b, c = attributes["POSITION"].reshape(-1, 3, 3).transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
    return attributes | {"NORMAL": normals.repeat(3, axis=0)}, np.arange(3 * len(a)).reshape(-1, 3)


def _add_coordinates(node: NodePath, use: Table, attributes: dict[str, Array]) -> None:
    # Quantised coordinates come back to their range by this transform.
    change = use.get("extensions", {}).get("KHR_texture_transform", {})
    name = f"TEXCOORD_{change.get('texCoord', use.get('texCoord', 0))}"
    given = attributes.get(name, np.zeros((len(attributes["POSITION"]), 2)))
    cos, sin = math.cos(change.get("rotation", 0)), math.sin(change.get("rotation", 0))
    coordinates = given * change.get("scale", 1) @ ((cos, -sin), (sin, cos)) + change.get("offset", 0)
    add_texture_coordinates(node, coordinates)


def _texture(document: Document, index: int) -> Any:
    require_extra("view", "PIL")
    from PIL import Image

    table, content = document.entry("textures", index), image_content(document, image_index(document, index))
    Image.init()
    image = Image.open(io.BytesIO(content), formats=[name for name in IMAGE_FORMATS if name in Image.OPEN])
    if max(image.size) > MAX_TEXTURE_SIDE:
        raise LevelError(f"a texture is larger than the limit of {MAX_TEXTURE_SIDE:,} pixels a side")
    # The software renderer takes only powers of two.
    width, height = (1 << (side - 1).bit_length() for side in image.size)
    texture = p3d.Texture("texture")
    texture.setup_2d_texture(width, height, p3d.Texture.T_unsigned_byte, p3d.Texture.F_rgba)
    # Panda3D takes the first row to be at v = 0, just as glTF does.
    texture.set_ram_image(image.convert("RGBA").resize((width, height)).tobytes("raw", "BGRA"))
    sampler = document.entry("samplers", table["sampler"]) if "sampler" in table else {}
    texture.wrap_u = _WRAPS.get(sampler.get("wrapS", 0), p3d.SamplerState.WM_repeat)
    texture.wrap_v = _WRAPS.get(sampler.get("wrapT", 0), p3d.SamplerState.WM_repeat)
    texture.anisotropic_degree = 8  # Roads are seen at a low angle.
    texture.minfilter = p3d.SamplerState.FT_linear_mipmap_linear
    if sampler.get("magFilter") == _NEAREST:
        texture.magfilter = p3d.SamplerState.FT_nearest
    return texture
