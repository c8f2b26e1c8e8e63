"""The built-in circuit: a long straight, a hairpin, esses and two sweepers, all wide enough for a semi."""

import cmath
import math

import numpy as np

from fishtail.compute.records import Floats
from fishtail.level.level import Level
from fishtail.level.roads.centre_line import CentreLine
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
    places = _rounded_polygon()
    half = np.full(len(places), WIDTH / 2)
    return road(CentreLine(np.pad(places, ((0, 0), (0, 1))), half, half, closed=True)).level("circuit")


def _rounded_polygon() -> Floats:
    corners = [complex(x, y) for x, y, _ in _CORNERS]
    points = [0j]
    for i, (corner, (_, _, radius)) in enumerate(zip(corners, _CORNERS, strict=True)):
        arriving, leaving = corner - corners[i - 1], corners[(i + 1) % len(corners)] - corner
        turn, along = cmath.phase(leaving / arriving), arriving / abs(arriving)
        entry = corner - along * radius * math.tan(abs(turn) / 2)
        to_centre = along * 1j * math.copysign(radius, turn)
        angles = np.linspace(0, turn, math.ceil(abs(turn) * radius / 2))
        points += list(entry + to_centre * (1 - np.exp(1j * angles)))
    return np.column_stack([np.real(points), np.imag(points)])
