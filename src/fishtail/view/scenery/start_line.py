"""The chequered line across a track, where its laps begin."""

import itertools
import math

import numpy as np

from fishtail.level.level import Level
from fishtail.view import palette
from fishtail.view.geometry.mesh import UP
from fishtail.view.scenery.batches import SceneryBatches

_SQUARE, _ROWS = 0.8, 3
_MAX_SQUARES = 40  # across
_LIFT = 0.02
_DARK = palette.rgb(0x202226)


def add_start_lines(batches: SceneryBatches, level: Level) -> None:
    """On each circuit that was laid as a road, which gives it a marker at its first point."""
    marked = {marker.at for marker in level.markers.values()}
    for route in level.routes.values():
        first = route.sample(0.0)
        if not route.closed or not any(math.dist(at[:2], first[:2]) < 0.01 for at in marked):
            continue
        left, right = (float(width) for width in route.widths(0.0))
        count = min(max(round((left + right) / _SQUARE), 6), _MAX_SQUARES)
        heading, side = float(route.headings(0.0)), (left + right) / count
        across = np.array([-math.sin(heading), math.cos(heading), 0.0])
        middles = route.sample((np.arange(_ROWS + 1) - _ROWS / 2) * side) + np.array(
            [0, 0, _LIFT * min(side / _SQUARE, 1)]
        )
        across[2] = math.tan(route.bankings(0.0))
        corners = (middles[:, None] + np.linspace(-right, left, count + 1)[:, None] * across).tolist()
        for i, j in itertools.product(range(_ROWS), range(count)):
            square = [tuple(corners[i + a][j + b]) for a, b in ((0, 0), (1, 0), (1, 1), (0, 1))]
            batches.decals(first.tolist()).face(square, _DARK if (i + j) % 2 else palette.ROAD_PAINT, UP)
