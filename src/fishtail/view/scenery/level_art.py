"""The textures and colours of a level's glTF meshes, under the scene's own lights."""

import functools
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from panda3d import core as p3d

from fishtail.common.errors import FishtailError
from fishtail.level.parts import Mesh
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.nodes import NodePath
from fishtail.view.models.gltf_nodes import scene_of

_MAX_DRAW_CALLS = 300  # past which objects that look alike are merged


def add_art(parent: NodePath, meshes: Sequence[Mesh]) -> dict[Mesh, Array]:
    """Return the triangles of each mesh that are left for their surfaces to colour."""
    root, bare = parent.attach_new_node("art"), {}
    scenes = functools.cache(_scene)
    for mesh in meshes:
        if mesh.art and (scene := scenes(mesh.art.model, mesh.art.drawn)):
            matrix = np.column_stack([np.reshape(mesh.art.matrix, (4, 3)), (0, 0, 0, 1)])
            scene.copy_to(root).set_mat(p3d.Mat4(*matrix.ravel()))
            is_bare = np.zeros(len(mesh.triangles), bool)
            for start, end in mesh.art.bare:
                is_bare[start:end] = True
            bare[mesh] = np.flatnonzero(is_bare)
    if len(holders := root.find_all_matches("**/+GeomNode")) > _MAX_DRAW_CALLS:
        for holder in holders:
            holder.clear_tag("material")
        root.flatten_strong()
    root.set_attrib(nodes.lights())
    root.set_two_sided(True)  # It is solid from both sides.
    root.set_depth_offset(1)
    return bare


def _scene(model: bytes, drawn: tuple[int, ...]) -> NodePath | None:
    try:
        return scene_of(Path("the level's art"), model, frozenset(drawn))
    except FishtailError as error:
        warnings.warn(f"{error}; the level is drawn in its surfaces' colours", stacklevel=1)
        return None
