"""Gives an imported model a body's own colour, and leaves its glass, trim and tyres as they are."""

import re
from collections import defaultdict
from typing import Any

import numpy as np

from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.nodes import NodePath
from fishtail.view.palette import Colour

_PAINT_NAMES = (re.compile("paint", re.IGNORECASE), re.compile("body", re.IGNORECASE))
_SAME_HUE, _OTHER_HUE = 0.17, 0.27  # the greatest difference in a channel, at full brightness
_HUE_BINS = 5


def repaint(root: NodePath, colour: Colour) -> None:
    """The materials that are named as paint, or else the opaque one that shows most."""
    users: defaultdict[str, list[NodePath]] = defaultdict(list)
    for holder in root.find_all_matches("**/+GeomNode"):
        if holder.node().get_num_geoms():
            users[holder.get_tag("material")].append(holder)
    areas = {
        material: np.concatenate([_shown_areas(root, each) for each in own])
        for material, own in users.items()
    }
    largest = sorted(users, key=lambda each: (users[each][0].has_transparency(), -areas[each].sum()))[:1]
    named = ([material for material in users if pattern.search(material)] for pattern in _PAINT_NAMES)
    for material in next(filter(None, named), largest):
        holders = users[material]
        texture = _repainted(holders, areas[material], colour) if holders[0].has_texture() else None
        for holder in holders:
            nodes.recolour(holder, (1.0, 1.0, 1.0, 1.0) if texture else colour)
            if texture:
                holder.set_texture(texture)


def _shown_areas(root: NodePath, holder: NodePath) -> Array:
    """Of each triangle. An underside hardly counts."""
    a, b, c = nodes.triangles_in(root, holder).transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    areas: Array = np.linalg.norm(normals, axis=1) + 0.9 * normals[:, 2]
    return areas


def _repainted(holders: list[NodePath], areas: Array, colour: Colour) -> Any:
    """A copy of their texture, in which the hue that covers most of them has become `colour`."""
    texture = holders[0].get_texture().make_copy()
    pixels = np.array(texture.get_ram_image(), np.uint8).reshape(
        texture.get_y_size(), texture.get_x_size(), 4
    )
    middles = []
    for holder in holders:
        *_, coordinates, triangles = nodes.arrays_of(holder.node().get_geom(0))
        assert coordinates is not None
        middles.append(np.nan_to_num(coordinates[triangles].mean(axis=1)) % 1)
    columns, rows = (np.concatenate(middles) * pixels.shape[1::-1]).astype(int).T
    hues, values = _split(pixels[rows % pixels.shape[0], columns % pixels.shape[1]])
    # Paint is more often vivid than chrome and rubber are.
    weights = areas * values[:, 0] * (1.2 - hues.min(axis=1)) + 1e-12
    bins = np.rint(hues * _HUE_BINS).astype(int) @ (64, 8, 1)
    weights *= bins == np.bincount(bins, weights).argmax()
    hue, value = np.average(hues, 0, weights), np.average(values[:, 0], 0, weights)
    paint = np.array(colour[2::-1], np.float32) * 255 / max(float(value), 1.0)  # Panda3D keeps blue first.
    for strip in np.array_split(pixels, max(pixels.size >> 20, 1)):
        hues, values = _split(strip)
        difference = np.abs(hues - hue).max(axis=-1, keepdims=True)
        share = ((_OTHER_HUE - difference) / (_OTHER_HUE - _SAME_HUE)).clip(0, 1)
        strip[..., :3] = (values * (hues + (paint - hues) * share)).clip(0, 255) + 0.5
    texture.set_ram_image(pixels.tobytes())
    return texture


def _split(pixels: Array) -> tuple[Array, Array]:
    """Each colour at full brightness, and its brightness."""
    values = np.maximum(pixels[..., :3].max(axis=-1, keepdims=True), 1).astype(np.float32)
    return pixels[..., :3] / values, values
