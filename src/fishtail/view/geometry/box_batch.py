"""Many tapered boxes that move on every frame, in one draw call: limbs, weapons, steps and spikes."""

import numpy as np

from fishtail.view import palette
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import Array

# The four corners at a box's start and then the four at its end, as signs across it and through it.
_SIGNS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)] * 2, np.float32)
_AT_END = np.repeat(np.array([0, 1], np.float32), 4)[:, None]
_CORNERS = np.hstack([1 - _AT_END, _AT_END, _SIGNS * (1 - _AT_END), _SIGNS * _AT_END])
# A flat-shaded triangle takes the colour of its last corner, so each face ends on a corner of its own.
FACES = np.array([(3, 2, 1, 0), (6, 7, 4, 5), (5, 4, 0, 1), (6, 5, 1, 2), (7, 6, 2, 3), (7, 3, 0, 4)])
_OUTWARD = np.zeros((8, 3), np.float32)  # of the face that ends on each corner: across, through and along
_OUTWARD[FACES[:, 3]] = [(0, 0, -1), (0, 0, 1), (0, -1, 0), (1, 0, 0), (0, 1, 0), (-1, 0, 0)]
_TRIANGLES = np.vstack([FACES[:, (0, 1, 3)], FACES[:, (1, 2, 3)]])
_LIGHTS = np.array([palette.TO_SUN, palette.TO_SKY], np.float32).T
_TINTS = np.array([(*palette.SUNLIGHT, 0), (*palette.SKYLIGHT, 0)], np.float32)
_AMBIENT = np.array((*palette.AMBIENT, 1), np.float32)
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])


def unit(vectors: Array) -> Array:
    scaled: Array = vectors / np.sqrt(np.einsum("...i,...i->...", vectors, vectors) + 1e-12)[..., None]
    return scaled


def crossed(a: Array, b: Array) -> Array:
    """As `np.cross`, without its set-up."""
    product: Array = a[..., _NEXT] * b[..., _LAST] - a[..., _LAST] * b[..., _NEXT]
    return product


def box_corners(starts: Array, ends: Array, sides: Array, sizes: Array) -> tuple[Array, Array]:
    """The 8 corners and the 3 axes of each box, with the boxes along the second axis.

    `sides` is roughly across each. `sizes` has half its width and half its depth at its start, and the share
    of those that it has at its end.
    """
    axes, spans = np.empty((3, len(starts), 3), np.float32), np.empty((6, len(starts), 3), np.float32)
    axes[2] = unit(ends - starts)
    axes[1] = unit(crossed(axes[2], sides))
    axes[0] = crossed(axes[1], axes[2])
    spans[0], spans[1] = starts, ends
    spans[2:4] = axes[:2] * sizes.T[:2, :, None]
    spans[4:] = spans[2:4] * sizes[:, 2:]
    return (_CORNERS @ spans.reshape(6, -1)).reshape(8, -1, 3), axes


class Boxes:
    def __init__(self, parent: nodes.NodePath, name: str, capacity: int) -> None:
        self.capacity, self.pool = capacity, nodes.InstanceBatch(parent, name, _TRIANGLES, capacity)
        nodes.faceted(self.pool.node)

    def show(
        self, starts: Array, ends: Array, sides: Array, sizes: Array, colours: Array, sun: Array | float = 1.0
    ) -> None:
        """Each has a row for every box, of which there may be no more than the capacity."""
        points, axes = box_corners(starts, ends, sides, sizes)
        facing = (axes.reshape(-1, 3) @ _LIGHTS).reshape(3, -1, 2)
        facing[..., 0] *= sun
        light = np.maximum(_OUTWARD @ facing.reshape(3, -1), 0).reshape(-1, 2) @ _TINTS + _AMBIENT
        shown = light.reshape(8, -1, 4) * (colours * 255).astype(np.float32)
        self.pool.show(points, np.minimum(shown, 255, out=shown), by_point=True)

    def clear(self) -> None:
        self.pool.clear()
