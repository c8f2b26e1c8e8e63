"""Tyre marks: a ring of quads, each starting on the edge that the last one ended on."""

import numpy as np

from fishtail.spec.chassis import ChassisSpec
from fishtail.spec.scale import scale_of
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import Array
from fishtail.world.drawing import BodyLayout

MAX_QUADS = 1200
STEP = 0.4  # m between edges, at least
LIFT = 0.05
WHOLE_SECONDS, FADE_SECONDS = 10.0, 10.0
MIN_SLIP = 0.25

_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])  # A cross product, without np.cross's set-up.
_TRUCK_MASS = 5000.0
_LONGEST_QUAD = 8.0  # m; further than this, the wheel was moved and did not slide
_RUBBER, _RUT = (18, 18, 22), (84, 56, 30)


class TyreMarks:
    def __init__(self, parent: nodes.NodePath) -> None:
        self.pool = nodes.InstanceBatch(parent, "tyre marks", np.array([(0, 1, 2), (1, 3, 2)]), MAX_QUADS)
        nodes.on_the_ground(self.pool.node, order=1)
        self.corners = np.zeros((MAX_QUADS, 4, 3), np.float32)
        self.colours = np.zeros((MAX_QUADS, 4, 4), np.float32)
        self.born = np.full(MAX_QUADS, -np.inf)
        self._next = 0
        self.refit(BodyLayout({}))

    def refit(self, layout: BodyLayout) -> None:
        widths = np.array([_width(spec) if isinstance(spec, ChassisSpec) else 0 for spec in layout.specs])
        self._half_widths = widths[layout.wheel_bodies] / 2
        count = len(layout.wheel_bodies)
        self._anchors, self._edges = np.zeros((count, 3)), np.zeros((count, 2, 3))
        self._strengths = np.zeros(count)  # at each trail's last edge; 0 until it has one
        self._trailing = np.zeros(count, bool)

    def lay(self, time: float, patches: Array, ups: Array, slips: Array, loose: Array) -> None:
        """The arrays have a row for each wheel."""
        steps = patches - self._anchors
        lengths = np.linalg.norm(steps, axis=1)
        sliding = slips >= MIN_SLIP
        self._trailing &= sliding & (lengths < _LONGEST_QUAD)
        starting = sliding & ~self._trailing
        laying = np.flatnonzero(self._trailing & (lengths >= STEP))[:MAX_QUADS]
        if len(laying):
            up, step = ups[laying], steps[laying]
            across = up[:, _NEXT] * step[:, _LAST] - up[:, _LAST] * step[:, _NEXT]
            across *= (self._half_widths[laying] / (np.linalg.norm(across, axis=1) + 1e-9))[:, None]
            sides = across[:, None] * [[1], [-1]] + up[:, None] * LIFT
            is_first = (self._strengths[laying] == 0)[:, None, None]
            start = np.where(is_first, self._anchors[laying, None] + sides, self._edges[laying])
            slots = (self._next + np.arange(len(laying))) % MAX_QUADS
            self._edges[laying] = patches[laying, None] + sides
            self.corners[slots, :2], self.corners[slots, 2:] = start, self._edges[laying]
            self.colours[slots, :, :3] = np.where(loose[laying, None, None], _RUT, _RUBBER)
            self.colours[slots, :2, 3] = self._strengths[laying, None]
            self._strengths[laying] = 50 + 120 * slips[laying]
            self.colours[slots, 2:, 3] = self._strengths[laying, None]
            self.born[slots], self._next = time, (self._next + len(laying)) % MAX_QUADS
            self._anchors[laying] = patches[laying]
        self._anchors[starting], self._strengths[starting] = patches[starting], 0
        self._trailing |= starting

    def rewind(self, time: float) -> None:
        undone = self.born > time
        self.born[undone] = -np.inf
        self._next = (self._next - int(undone.sum())) % MAX_QUADS
        self.end_trails()

    def end_trails(self) -> None:
        self._trailing[:] = False

    def draw(self, time: float) -> None:
        fades = np.minimum((WHOLE_SECONDS + FADE_SECONDS - (time - self.born)) / FADE_SECONDS, 1.0)
        live = np.flatnonzero(fades > 0)
        colours = self.colours.take(live, axis=0)
        colours[..., 3] *= fades[live, None]
        self.pool.show(self.corners.take(live, axis=0), colours)


def _width(spec: ChassisSpec) -> float:
    return 0.12 if spec.single_track else 0.32 if spec.mass >= _TRUCK_MASS else 0.22 * scale_of(spec)
