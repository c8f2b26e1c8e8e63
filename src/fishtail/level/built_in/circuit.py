"""The built-in circuit: a long straight, a hairpin, esses and two sweepers, all wide enough for a semi."""

import numpy as np

from fishtail.level.level import Level
from fishtail.level.roads.centre_line import CentreLine
from fishtail.level.roads.polygons import rounded_polygon
from fishtail.level.roads.road import road

WIDTH = 13.0

# The corners of a polygon, driven anticlockwise from the origin, and the radius that rounds each.
_CORNERS = (
    (170, 0, 45),
    (170, 150, 25),
    (118, 150, 25),
    (118, 58, 30),
    (35, 58, 45),
    (-15, 112, 32),
    (-85, 78, 36),
    (-150, 175, 34),
    (-262, 125, 75),
    (-262, 0, 38),
)


def circuit() -> Level:
    places = rounded_polygon([complex(x, y) for x, y, _ in _CORNERS], [radius for *_, radius in _CORNERS])
    half = np.full(len(places), WIDTH / 2)
    return road(CentreLine(places, half, half, closed=True)).level("circuit")
