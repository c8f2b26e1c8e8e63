"""A circuit's centre line as a polygon with round corners."""

import math
from collections.abc import Sequence

import numpy as np

from fishtail.compute import elementary
from fishtail.compute.complex_plane import angle_between, direction, modulus, product
from fishtail.compute.records import Floats


def rounded_polygon(corners: Sequence[complex], radii: Sequence[float], start: complex = 0j) -> Floats:
    """Points of shape (n, 3), from `start`, which is on the side that leads to the first corner."""
    points = [start]
    for i, (corner, radius) in enumerate(zip(corners, radii, strict=True)):
        arriving, leaving = corner - corners[i - 1], corners[(i + 1) % len(corners)] - corner
        turn, along = angle_between(arriving, leaving), arriving / modulus(arriving)
        entry = corner - along * radius * elementary.tan(abs(turn) / 2)
        to_centre = along * 1j * math.copysign(radius, turn)
        angles = np.linspace(0, turn, math.ceil(abs(turn) * radius / 2))
        points += list(entry + product(to_centre, 1 - direction(angles)))
    return np.column_stack([np.real(points), np.imag(points), np.zeros(len(points))])
