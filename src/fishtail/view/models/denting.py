"""Crumples, scuffs and breaks the lamps of any model, built or imported, by rewriting its geometry."""

import re
from typing import Any

import numpy as np

from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.box_batch import crossed, unit
from fishtail.view.geometry.nodes import NodePath

FINE_EDGE, COARSE_EDGE = 0.3, 0.7  # m, to which triangles at a dent are divided
_MAX_DIVISIONS = 12
_LAMP = re.compile(r"lamp|light", re.IGNORECASE)
_BUMPER = re.compile(r"bumper", re.IGNORECASE)
_BUMPER_ZONE, _BUMPER_DEPTH = 0.5, 0.28  # m from an end, and the m of dents there that tear it off
_LAMP_DEPTH = 0.02  # m of dent that break a lamp
_BROKEN, _PRIMER, _GRIME = (
    np.array(colour) / 255 for colour in ((34, 35, 40), (176, 178, 182), (44, 42, 44))
)
_POINT, _NORMAL, _COLOUR, _UV = slice(0, 3), slice(3, 6), slice(6, 10), slice(10, 12)
_HASH = np.array([(127.1, 311.7, 74.7), (269.5, 183.3, 246.1), (113.5, 271.9, 124.6)])


def lost_bumpers(dents: Array, length: float) -> frozenset[int]:
    """1 for the front, and -1 for the rear."""
    along = dents["point"][:, 0]
    return frozenset(
        end
        for end in (1, -1)
        if dents["depth"][along * end > length / 2 - _BUMPER_ZONE].sum() > _BUMPER_DEPTH
    )


def remove_named_bumpers(model: NodePath, ends: frozenset[int]) -> None:
    for node in [each for each in model.find_all_matches("**") if _BUMPER.search(each.name)] if ends else ():
        bounds = node.get_tight_bounds(model) if node and model.is_ancestor_of(node) else None
        if bounds and bounds[0].x * bounds[1].x > 0 and np.sign(bounds[0].x) in ends:
            node.detach_node()


def dent_model(model: NodePath, dents: Array, edge: float = FINE_EDGE) -> None:
    """`model` must be a copy of its own, and the dents must be in its frame."""
    holders = [model] if model.node().is_geom_node() else model.find_all_matches("**/+GeomNode")
    for holder in holders if len(dents) else ():
        if holder.node().get_num_geoms():
            is_lamp = any(_LAMP.search(each.name) for each in holder.ancestors if model.is_ancestor_of(each))
            _dent_geometry(holder.node(), np.array(holder.get_mat(model), float), dents, edge, is_lamp)


def _radii(dents: Array) -> Array:
    radii: Array = np.where(dents["depth"] < _LAMP_DEPTH, 0.55, 0.1 + 1.7 * np.sqrt(dents["depth"]))
    return radii


def _dent_geometry(node: Any, matrix: Array, dents: Array, edge: float, is_lamp: bool) -> None:
    points, normals, colours, coordinates, triangles = nodes.arrays_of(node.get_geom(0))
    vertices, turn = np.zeros((len(points), _UV.stop)), matrix[:3, :3]
    vertices[:, _POINT], vertices[:, _COLOUR] = points @ turn + matrix[3, :3], colours
    vertices[:, _NORMAL] = 0.0 if normals is None else unit(normals @ turn)
    vertices[:, _UV] = 0.0 if coordinates is None else coordinates
    is_near = _are_near(vertices[:, _POINT][triangles], dents)
    if not is_near.any():
        return
    corners = _divided(vertices[triangles[is_near]], dents, edge)
    _crumple(corners, dents, is_lamp)
    added = len(vertices) + np.arange(3 * len(corners)).reshape(-1, 3)
    vertices, back = np.concatenate([vertices, corners.reshape(-1, _UV.stop)]), np.linalg.inv(turn)
    dented = nodes.node_of(
        "dented",
        (vertices[:, _POINT] - matrix[3, :3]) @ back,
        vertices[:, _COLOUR].clip(0, 1),
        np.concatenate([triangles[~is_near], added]),
        None if normals is None else unit(vertices[:, _NORMAL] @ back),
    )
    if coordinates is not None:
        nodes.add_texture_coordinates(dented, vertices[:, _UV])
    node.set_geom(0, dented.node().modify_geom(0))


def _are_near(corners: Array, dents: Array) -> Array:
    """Which triangles' bounding boxes reach a dent."""
    a, b, c = corners.transpose(1, 0, 2)
    low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    is_near = np.zeros(len(corners), bool)
    for point, radius in zip(dents["point"], _radii(dents), strict=True):
        gaps = np.clip(point, low, high) - point
        is_near |= np.einsum("ni,ni->n", gaps, gaps) < radius**2
    return is_near


def _divided(corners: Array, dents: Array, edge: float) -> Array:
    """Halve longest edges. Both triangles on an edge end with the same points, so no crack opens."""
    done = []
    for _ in range(_MAX_DIVISIONS):
        points = corners[:, :, _POINT]
        spans = np.square(points - points[:, (1, 2, 0)]).sum(axis=2)
        is_long = (spans.max(axis=1) > edge**2) & _are_near(points, dents)
        done.append(corners[~is_long])
        order = (spans[is_long].argmax(axis=1) + np.arange(3)[:, None]) % 3
        a, b, c = corners[np.flatnonzero(is_long), order]
        corners = np.concatenate(
            [np.stack([a, (a + b) / 2, c], axis=1), np.stack([(a + b) / 2, b, c], axis=1)]
        )
        if not len(corners):
            break
    return np.concatenate([*done, corners])


def _crumple(corners: Array, dents: Array, is_lamp: bool) -> None:
    points = corners[:, :, _POINT]
    middles, before = points.mean(axis=1), _face_normals(points)
    pushes = _weights(points, dents) * dents["depth"]
    # Where dents overlap, the metal goes no further than the deepest alone would take it.
    deepest = pushes.max(axis=2, keepdims=True)
    points += (pushes @ dents["direction"]) * (deepest / np.maximum(pushes.sum(axis=2, keepdims=True), 1e-9))
    points += np.sin(points @ _HASH * 0.05) * np.minimum(0.3 * deepest, 0.045)
    corners[:, :, _NORMAL] += 1.5 * (_face_normals(points) - before)[:, None]
    weights, colours = _weights(middles, dents), corners[:, :, 6:9]
    if is_lamp:
        colours[((weights > 0.15) & (dents["depth"] >= _LAMP_DEPTH)).any(axis=1)] = _BROKEN
        return
    wear, chance = (weights * dents["scuff"]).max(axis=1), np.sin(middles @ _HASH) * 43758.5 % 1
    marks = np.where(chance[:, :1] < 0.45, _PRIMER, _GRIME)
    shares = np.where(chance[:, 1] < 0.9 * wear, 0.3 + 0.45 * chance[:, 2], 0.25 * wear)
    colours += (marks[:, None] - colours) * shares[:, None, None]


def _weights(points: Array, dents: Array) -> Array:
    """For each point and each dent, 1 at its middle, falling smoothly to 0 at its rim."""
    offsets = points[..., None, :] - dents["point"]
    weights: Array = (
        np.maximum(1 - np.einsum("...i,...i->...", offsets, offsets) / _radii(dents) ** 2, 0) ** 2
    )
    return weights


def _face_normals(points: Array) -> Array:
    return unit(crossed(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]) * 1e3)
