"""Ropes, which sag by their slack."""

import numpy as np

from fishtail.vehicle.tables import LEVEL_ID
from fishtail.view import palette
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import UPWARD, Array
from fishtail.view.geometry.box_batch import Boxes
from fishtail.world.drawing import Drawing

_MOST_ROPES, _PIECES = 256, 8
_SIZE = np.array([0.03, 0.03, 1.0])
_ACROSS = np.array([0.36, 0.8, 0.48])  # along no rope that anyone would build


class Ropes:
    def __init__(self, parent: nodes.NodePath) -> None:
        self._boxes = Boxes(parent, "ropes", _MOST_ROPES * _PIECES)

    def show(self, drawing: Drawing, axes: Array) -> None:
        ropes = drawing.ropes[:_MOST_ROPES]
        if not len(ropes):
            self._boxes.clear()
            return
        order = np.argsort(drawing.poses["id"])
        rows = order[np.searchsorted(drawing.poses["id"], ropes["ids"], sorter=order)]
        placed = np.einsum("reij,rej->rei", axes[rows], ropes["anchors"]) + drawing.poses["position"][rows]
        start, end = np.where((ropes["ids"] == LEVEL_ID)[..., None], ropes["anchors"], placed).swapaxes(0, 1)
        span = np.linalg.norm(end - start, axis=1)
        # A shallow parabola is longer than its span by 8 sag^2 / (3 span).
        sag = np.sqrt(3 * span * np.maximum(ropes["length"] - span, 0) / 8)
        shares = np.linspace(0, 1, _PIECES + 1)[:, None, None]
        points = start + (end - start) * shares - UPWARD * sag[:, None] * 4 * shares * (1 - shares)
        count = _PIECES * len(ropes)
        looks = (np.tile(each, (count, 1)) for each in (_ACROSS, _SIZE, palette.shade(palette.WOOD, 0.6)))
        self._boxes.show(points[:-1].reshape(-1, 3), points[1:].reshape(-1, 3), *looks)
