"""What a race adds to the HUD: the place, the lap, lap times, a minimap and the results."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from fishtail.level.routes import Route
from fishtail.view import palette
from fishtail.view.geometry.mesh import MeshBuilder, about
from fishtail.view.geometry.nodes import NodePath
from fishtail.view.hud.widgets import FAINT, GLASS, Label, arc, flat, line, panel, show

_MAP_HALF = 0.25
_MAP_STEPS = 240
_RESULT_COLUMNS = {"": -0.66, "Driver": -0.58, "Time": 0.02, "Gap": 0.24, "Best lap": 0.52, "Penalty": 0.74}
_RESULT_ROWS = 12


def lap_time(seconds: float) -> str:
    minutes, hundredths = divmod(round(max(seconds, 0.0) * 100), 6000)
    return f"{minutes}:{hundredths / 100:05.2f}"


class RaceHud:
    def __init__(self, left: NodePath, right: NodePath, middle: NodePath, route: Route, racers: int) -> None:
        self.corner = right.attach_new_node("race")
        self.place = Label(self.corner, (-0.09, 0.84), 0.13, colour=palette.YELLOW, align="right").on_card(
            GLASS
        )
        self.times = Label(self.corner, (-0.05, 0.7), 0.052, align="right").on_card(GLASS)
        self.results = middle.attach_new_node("results")
        card, top = MeshBuilder(), 0.62
        panel(card, (-0.78, 0.8), (top - 0.062 * (min(racers, _RESULT_ROWS) + 3.2), top + 0.1), GLASS, 0.03)
        flat(self.results, card)
        self.columns = [
            Label(self.results, (x, top), 0.062, align="left" if title == "Driver" else "right")
            for title, x in _RESULT_COLUMNS.items()
        ]
        Label(
            self.results,
            (0, top - 0.062 * (min(racers, _RESULT_ROWS) + 2.2)),
            0.05,
            "Enter  race again",
            palette.YELLOW,
            "centre",
        )
        self.results.hide()
        self._map = left.attach_new_node("minimap")
        self._map.set_pos(_MAP_HALF + 0.08, 0, -0.57)
        points = route.sample(np.linspace(0, route.length, _MAP_STEPS + 1))[:, :2]
        self._middle = (points.min(axis=0) + points.max(axis=0)) / 2
        self._scale = 2 * _MAP_HALF / max(float(np.ptp(points, axis=0).max()), 1.0)

        sheet, outline = MeshBuilder(), [self._on_map(point) for point in points]
        panel(sheet, about(0, _MAP_HALF + 0.03), about(0, _MAP_HALF + 0.03), GLASS, 0.03)
        for start, end in itertools.pairwise(outline):
            line(sheet, start, end, 0.01, FAINT)
        (x, z), heading = outline[0], float(route.headings(0))
        dx, dz = -0.02 * math.sin(heading), 0.02 * math.cos(heading)
        line(sheet, (x - dx, z - dz), (x + dx, z + dz), 0.008, palette.WHITE)
        flat(self._map, sheet)
        # The player's is last, and so on top.
        self.dots = [self._dot(0.012, palette.RED) for _ in range(racers - 1)] + [
            self._dot(0.018, palette.YELLOW)
        ]

    def show(
        self, place: int, lap: int, laps: int, times: Sequence[float], running: float | None, gap: float
    ) -> None:
        self.place.set(f"{place} / {len(self.dots)}")
        lines = [f"lap {lap} of {laps}", *([lap_time(running)] if running is not None else [])]
        lines += [f"last {lap_time(times[-1])}", f"best {lap_time(min(times))}"] if times else []
        lines += [f"+{gap:.1f} s"] * (gap > 0 and running is not None)
        self.times.set("\n".join(lines))

    def show_results(self, rows: Sequence[Sequence[str]]) -> None:
        """With no rows, they are hidden. The player's row shows however far down it is."""
        show(self.results, bool(rows))
        kept = [row for number, row in enumerate(rows) if number < _RESULT_ROWS - 1 or row[1] == "You"][
            :_RESULT_ROWS
        ]
        for label, column in zip(self.columns, zip(_RESULT_COLUMNS, *kept, strict=True), strict=True):
            label.set("\n".join(column))

    def plot(self, positions: Sequence[Sequence[float]]) -> None:
        for dot, position in zip(self.dots, positions, strict=True):
            x, z = np.clip(self._on_map(position), -_MAP_HALF - 0.02, _MAP_HALF + 0.02).tolist()
            dot.set_pos(x, 0, z)

    def _on_map(self, point: Sequence[float]) -> tuple[float, float]:
        x, z = ((np.array(point[:2]) - self._middle) * self._scale).tolist()
        return x, z

    def _dot(self, radius: float, colour: palette.Colour) -> NodePath:
        disc = MeshBuilder()
        arc(disc, (0, 0), (0.0, radius), (0, math.tau), colour, 14)
        return flat(self._map, disc)
