"""View culling, so that no work is spent on what the camera cannot see."""

from typing import NamedTuple

import numpy as np

from fishtail.view.geometry.arrays import Array

_WIDEST = 0.35  # the cosine of the angle from the middle of the picture to past its corners


class Frustum(NamedTuple):
    eye: Array
    forward: Array


def are_visible(frustum: Frustum, points: Array, reach: float, size: float) -> tuple[Array, Array]:
    """Whether each point may be in the picture, and its distance."""
    offsets = points - frustum.eye
    distances = np.sqrt(np.einsum("ni,ni->n", offsets, offsets))
    return (distances < reach) & (offsets @ frustum.forward > _WIDEST * distances - size), distances


def visible_rows(frustum: Frustum | None, points: Array, reach: float, most: int, size: float = 6.0) -> Array:
    """The rows of at most `most` points, nearest first. With no camera yet, they are the first ones."""
    if frustum is None:
        return np.arange(min(len(points), most))
    visible, distances = are_visible(frustum, points, reach, size)
    rows = np.flatnonzero(visible)
    nearest: Array = rows[distances[rows].argsort()[:most]]
    return nearest
