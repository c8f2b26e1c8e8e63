"""Thin bright quads that turn about their own lines to face the camera: tracers and muzzle flashes."""

import numpy as np

from fishtail.view.effects.ring_buffer import RingBuffer
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import UPWARD, Array
from fishtail.view.geometry.box_batch import crossed, unit
from fishtail.view.people.weapon_looks import Tracer

MAX_STREAKS = 192
FLASH_SECONDS = 0.05

_LONGEST = 1.5  # s
_MIN_ANGLE = 0.0022  # rad: about two pixels, so that a far streak still shows
_STREAK = np.dtype(
    [
        *(("born", "f8"), ("at", "f8", 3), ("way", "f8", 3), ("reach", "f8"), ("colour", "f8", 4)),
        *(("length", "f8"), ("width", "f8"), ("speed", "f8"), ("lasts", "f8")),
    ]
)
# A kite: its tail, its shoulders and its head. Each has a share of the length and of the width, and a glow.
_ALONG, _ACROSS, _GLOW = np.array([(0, 0, 0), (0.8, 0.5, 1), (1, 0, 1), (0.8, -0.5, 1)], float).T
_PETALS = np.array(
    [(1.0, 0, 0), (0.3, 0.36, 0), (0.3, -0.36, 0), (0.3, 0, 0.36), (0.3, 0, -0.36), (0.6, 0, 0)]
)
_FLAME = np.array([(1.0, 0.66, 0.16, 0.95)] * 5 + [(1.0, 1.0, 0.85, 1.0)])


class Streaks:
    def __init__(self, parent: nodes.NodePath) -> None:
        self.pool = nodes.InstanceBatch(parent, "streaks", np.array([(0, 1, 3), (1, 2, 3)]), MAX_STREAKS)
        nodes.see_through(self.pool.node).set_bin("fixed", 2)
        self.pool.node.set_two_sided(True)
        self.ring = RingBuffer(_STREAK, MAX_STREAKS)

    def trace(self, time: float, start: Array, end: Array, tracer: Tracer) -> None:
        """It shows from its first frame, however short its flight."""
        reach = float(np.linalg.norm(end - start))
        lasts = min(max(reach / tracer.speed, FLASH_SECONDS), _LONGEST)
        self.ring.add(
            1, born=time, at=start, way=unit(end - start), reach=reach, lasts=lasts, **tracer._asdict()
        )

    def flash(self, time: float, at: Array, way: Array, size: float) -> None:
        """A star of flame, whose kites point back at the muzzle."""
        side = unit(crossed(UPWARD, way))
        petals = _PETALS @ np.array([way, side, crossed(way, side)]) * size
        lengths = np.linalg.norm(petals, axis=1)
        shape = {"reach": lengths, "length": lengths, "width": lengths * 0.3, "speed": 0.0}
        self.ring.add(
            len(petals),
            born=time,
            at=at + petals,
            way=-unit(petals),
            colour=_FLAME,
            lasts=FLASH_SECONDS,
            **shape,
        )

    def draw(self, time: float, eye: Array | None) -> None:
        rows, ages = self.ring.alive(time, _LONGEST)
        if len(rows):
            lasting = ages < self.ring.table["lasts"][rows]
            rows, ages = rows[lasting], ages[lasting]
        if not len(rows):
            self.pool.clear()
            return
        streaks = self.ring.table[rows]
        heads = np.minimum(streaks["length"] + streaks["speed"] * ages, streaks["reach"])
        tails = np.maximum(heads - streaks["length"], 0)
        places = tails[:, None] + (heads - tails)[:, None] * _ALONG
        points = streaks["at"][:, None] + streaks["way"][:, None] * places[..., None]
        to_eye = np.tile(UPWARD, (len(rows), 1)) if eye is None else eye - points[:, 2]
        widths = np.maximum(streaks["width"], np.linalg.norm(to_eye, axis=1) * _MIN_ANGLE)
        points += (unit(crossed(streaks["way"], to_eye)) * widths[:, None])[:, None] * _ACROSS[:, None]
        colours = np.repeat(streaks["colour"][:, None] * 255, len(_GLOW), axis=1)
        colours[..., 3] *= np.maximum(_GLOW, 0.8 * (streaks["speed"] == 0)[:, None])
        self.pool.show(points, colours)
