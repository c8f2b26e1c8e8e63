"""Bodies' shadows: each hull's outline, thrown along the sun onto the ground under it."""

import numpy as np

from fishtail.spec.chassis import ChassisSpec
from fishtail.spec.scale import scale_of
from fishtail.spec.shapes import barrel_hull, box_hull, cone_hull, hull_of
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.mesh import circle
from fishtail.view.palette import TO_SUN
from fishtail.world.drawing import BodyLayout, Drawing
from fishtail.world.queries import Hits
from fishtail.world.storage.compounds import bounds_of
from fishtail.world.storage.entries import AnySpec, PropSpec

REACH = 12.0  # m above the ground at which a shadow has faded away

_CORNERS = 12
_LIFT, _PENUMBRA = 0.035, 0.16
_DARKNESS = 135  # of 255
_IDENTITY = np.eye(3)
_UP = _IDENTITY[2]
_DIRECTIONS = np.array([(x, y, 0.0) for x, y in circle(1.0, _CORNERS, 0.3)])
_FAN = [(0, i, i + 1) for i in range(1, _CORNERS - 1)]
_RIM = [
    triangle
    for i, j in ((i, (i + 1) % _CORNERS) for i in range(_CORNERS))
    for triangle in ((i, i + _CORNERS, j + _CORNERS), (i, j + _CORNERS, j))
]


class Shadows:
    def __init__(self, parent: nodes.NodePath) -> None:
        self._parent = parent
        self._layout: BodyLayout | None = None
        self._pool: nodes.InstanceBatch | None = None

    def update(self, drawing: Drawing, axes: Array, ground: Hits, sunlit: Array, rows: Array) -> None:
        """Of the bodies in `rows`. `ground` and `sunlit` have a row for each of those."""
        if drawing.layout is not self._layout:
            self._refit(drawing.layout)
        assert self._pool
        axes = axes[rows]
        lying = ground.hit & (ground.normal[:, 2] > 0.5)
        normals = np.where(lying[:, None], ground.normal, _UP)
        facing = normals @ TO_SUN
        # In the shade the sky is the only light, and it comes from above.
        light = np.where(
            (sunlit & (facing > 0.3))[:, None], TO_SUN / np.maximum(facing, 0.3)[:, None], normals
        )
        # These act on rows: the first lays a point onto the ground, and the second a direction.
        throw = _IDENTITY - normals[:, :, None] * light[:, None]
        level = _IDENTITY - normals[:, :, None] * normals[:, None]
        points = self._hulls[rows] @ (np.ascontiguousarray(axes.transpose(0, 2, 1)) @ throw)
        directions = _DIRECTIONS @ (_flattening(axes) @ level)
        furthest = (directions @ points.transpose(0, 2, 1)).argmax(axis=2)
        scales = self._scales[rows]
        middles = (
            ground.point
            + normals * (_LIFT * scales)
            + throw[:, 2] * np.where(lying, ground.distance, 0)[:, None]
        )
        outline = points.reshape(-1, 3).take(furthest + self._starts[: len(rows)], axis=0) + middles[:, None]
        colours = self._colours[: len(rows)]
        colours[:, :_CORNERS, 3] = np.where(lying, _DARKNESS * (1 - ground.distance / REACH), 0)[:, None]
        self._pool.show(
            np.concatenate([outline, outline + directions * (_PENUMBRA * scales[:, None])], axis=1), colours
        )

    def _refit(self, layout: BodyLayout) -> None:
        hulls = [_outline_points(spec) for spec in layout.specs]
        most = max(map(len, hulls), default=1)
        self._scales = np.array(
            [[scale_of(s) if isinstance(s, ChassisSpec) else 1.0] for s in layout.specs]
        ).reshape(-1, 1)
        self._hulls = np.array([np.resize(hull, (most, 3)) for hull in hulls]).reshape(-1, most, 3)
        self._starts = most * np.arange(len(hulls))[:, None]
        self._colours = np.full((len(hulls), 2 * _CORNERS, 4), (10, 16, 38, 0), np.uint8)
        if self._pool:
            self._pool.node.remove_node()
        self._pool = nodes.InstanceBatch(self._parent, "shadows", np.array(_FAN + _RIM), max(len(hulls), 1))
        nodes.on_the_ground(self._pool.node, order=2)
        self._layout = layout


def _flattening(axes: Array) -> Array:
    """Turns with each body's heading, so that an outline keeps its corners as the body turns."""
    heading = np.arctan2(axes[:, 1, 0], axes[:, 0, 0])
    turns = np.zeros((len(axes), 3, 3))
    turns[:, 0, 0] = turns[:, 1, 1] = np.cos(heading)
    turns[:, 0, 1] = np.sin(heading)
    turns[:, 1, 0] = -turns[:, 0, 1]
    return turns


def _outline_points(spec: AnySpec) -> Array:
    if not isinstance(spec, ChassisSpec):
        shape = getattr(spec, "shape", "box")
        if isinstance(spec, PropSpec) and spec.shapes:
            low, high = bounds_of(spec.shapes)
            return np.add(box_hull(spec.size), (low + high) / 2)
        hull = {"box": box_hull, "cone": cone_hull}.get(shape, barrel_hull)
        return np.multiply(hull(spec.size), 0.85 if shape == "ball" else 1.0)
    half = 0.08 if spec.single_track else spec.width / 2
    feet = [(axle.x, y, -spec.ride_height) for axle in (spec.axles[0], spec.axles[-1]) for y in (half, -half)]
    return np.multiply([*hull_of(spec), *feet], (1.0, 0.6 if spec.single_track else 1.0, 1.0))
