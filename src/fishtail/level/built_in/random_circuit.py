"""Circuits from a seed: a short tour of scattered points, with its corners rounded."""

import itertools
import math
from typing import Any

import numpy as np

from fishtail.common import checks
from fishtail.common.errors import LevelError
from fishtail.compute import array_math, elementary
from fishtail.compute.array_math import uniform
from fishtail.compute.complex_plane import angle_between, as_complex, modulus, phase, rotated
from fishtail.compute.records import Floats
from fishtail.level.level import Level
from fishtail.level.options import checked_options
from fishtail.level.roads.centre_line import CentreLine
from fishtail.level.roads.polygons import rounded_polygon
from fishtail.level.roads.road import road
from fishtail.level.routes import Route

_DESIGN_WIDTH = 12.0  # m, for which the lengths below hold. Another width scales them
_SIDE, _TIGHTEST, _WIDEST = 130.0, 16.0, 150.0  # m: a side's usual length, and the corners' radii
_CLEARANCE = 30.0  # m between two stretches
_LENGTHS = (50, 1000)  # widths
_ATTEMPTS = 2000


def random_circuit(
    seed: int, length: float | None = None, width: float = 12.0, *, wall_height: float | None = None
) -> Level:
    """A flat circuit that `seed` determines, with straights, hairpins and sweepers, run either way round.

    `length` is in metres, from 50 to 1,000 widths, and by default 125. A `width` of 2.2 m suits a 1:10 car.
    `wall_height` puts walls along it, for a lidar to see.
    The name "random-7" gives the circuit of seed 7 wherever a level is taken.
    """
    random = np.random.default_rng(checks.whole_number("seed", seed, 0))
    scale = checks.number("width", width, 0.1, 50) / _DESIGN_WIDTH
    lap = (
        125 * width
        if length is None
        else checks.number("length", length, *(each * width for each in _LENGTHS))
    )
    walls = checked_options({"wall_height": wall_height}, ["wall_height"], "a circuit").wall_height
    for _ in range(_ATTEMPTS):
        points = _attempt(random, lap / scale)
        if points is not None:
            half = np.full(len(points), width / 2)
            line = CentreLine(points * scale, half, half, closed=True)
            return road(line, wall_height=walls).level(f"random-{seed}")
    raise LevelError(f"the seed {seed} gives no circuit of {lap:g} m; try another")


def _attempt(random: np.random.Generator, length: float) -> Floats | None:
    corners = _tour(_scattered(random, max(round(length / _SIDE * uniform(random, 0.8, 1.3)), 5)))
    corners = corners[:: random.choice((1, -1))] * (
        1.08 * length / modulus(corners - np.roll(corners, 1)).sum()
    )
    corners = np.roll(corners, -modulus(corners - np.roll(corners, 1)).argmax())
    sides = corners - np.roll(corners, 1)
    halves = array_math.tan(np.abs(angle_between(sides, np.roll(sides, -1))) / 2)
    shares = modulus(sides) / (halves + np.roll(halves, 1))
    widest = np.minimum(0.95 * np.minimum(shares, np.roll(shares, -1)), _WIDEST)
    if widest.min() < _TIGHTEST:
        return None
    ranges = [elementary.log(each / _TIGHTEST) for each in widest]
    radii = _TIGHTEST * array_math.exp(ranges * uniform(random, 0.2, 1, len(corners)))
    # The start is well along the longest straight, which runs along x.
    ends = radii * halves
    start = corners[0] - sides[0] / modulus(sides[0]) * (
        ends[0] + 0.35 * (modulus(sides[0]) - ends[0] - ends[-1])
    )
    placed = rotated(corners - start, -phase(sides[0]))
    route = Route(rounded_polygon(placed.tolist(), radii.tolist()), closed=True)
    points = route.sample(np.linspace(0, route.length, round(length / 2), endpoint=False)) * (
        length / route.length
    )
    return points if _is_clear(as_complex(points[::4])) else None


def _scattered(random: np.random.Generator, count: int) -> Any:
    """Each is the furthest from the earlier ones of a few tries, so that no side is very short."""
    stretch, places = uniform(random, 1, 2), np.zeros(0, complex)
    for _ in range(count):
        tries = random.random(6) * stretch + 1j * random.random(6)
        places = np.append(places, tries[modulus(tries[:, None] - places).min(axis=1, initial=9).argmax()])
    return places


def _tour(places: Any) -> Any:
    """By 2-opt, which leaves no crossing."""
    order, has_changed = [(each.real, each.imag) for each in places.tolist()], True
    while has_changed:
        has_changed = False
        for i, j in itertools.combinations(range(len(order)), 2):
            a, b, c, d = order[i - 1], order[i], order[j], order[(j + 1) % len(order)]
            gain = math.dist(a, b) + math.dist(c, d) - math.dist(a, c) - math.dist(b, d)
            if j - i < len(order) - 1 and gain > 1e-9:
                order[i : j + 1], has_changed = order[i : j + 1][::-1], True
    return as_complex(np.array(order))


def _is_clear(places: Any) -> bool:
    apart = np.abs(np.arange(len(places)) - np.arange(len(places))[:, None])
    is_elsewhere = np.minimum(apart, len(places) - apart) * modulus(places[1] - places[0]) > 2 * _CLEARANCE
    return bool(modulus(places - places[:, None])[is_elsewhere].min() > _CLEARANCE)
