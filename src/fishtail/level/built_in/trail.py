"""The built-in trail: a winding corridor over hills, marked by posts that do not collide."""

import math
from typing import Any

import numpy as np

from fishtail.compute import array_math, elementary
from fishtail.compute.elementary import square
from fishtail.level.level import Level, Marker
from fishtail.level.parts import Box, Heights
from fishtail.level.routes import Route

_CELL, _SAMPLES = 0.5, (241, 161)
_START, _END = -36.0, 36.0
_HALF_WIDTH = 2.5
_POST_SPACING = 4.0
_RIDGE_X = 9.0


def trail() -> Level:
    x, y = ((np.arange(count) - (count - 1) / 2) * _CELL for count in _SAMPLES)
    along = _START + np.arange(0, _END - _START + _CELL / 2, _CELL)
    line = np.column_stack([along, _winding(along), _height(along, _winding(along))])
    route = Route(line, _HALF_WIDTH, _HALF_WIDTH)

    posts = []
    for distance in np.arange(0, route.length, _POST_SPACING):
        (middle_x, middle_y, _), heading = route.sample(distance), float(route.headings(distance))
        for left in (_HALF_WIDTH, -_HALF_WIDTH):
            post_x, post_y = (
                middle_x - left * elementary.sin(heading),
                middle_y + left * elementary.cos(heading),
            )
            foot = (post_x, post_y, float(_height(post_x, post_y)) - 0.1)
            posts.append(Box(foot, (0.12, 0.12, 1.2), name="post", collides=False))

    def marker(distance: float) -> Marker:
        return Marker(tuple(route.sample(distance)[:2]), float(route.headings(distance)))

    ridge = float(route.locate([_RIDGE_X, float(_winding(_RIDGE_X))]).distance)
    markers = {"start": marker(0), "ridge": marker(ridge), "end": marker(route.length)}
    ground = Heights(_height(x[:, None], y[None, :]), _CELL, "dirt")
    return Level(
        [ground, *posts], name="trail", spawns=[markers["start"]], markers=markers, routes={"main": route}
    )


def _winding(x: Any) -> Any:
    return 4.0 * array_math.sin(x / 7.5) * square(array_math.cos(x * math.pi / (_END - _START)))


def _height(x: Any, y: Any) -> Any:
    """Swells, a hill beside the trail, a ridge that it crosses askew, and ruts that twist the axles."""
    sin, cos, exp = array_math.sin, array_math.cos, array_math.exp
    swells = 0.45 * sin(x / 6.5) * cos(y / 8.0) + 0.9 * sin(x / 23 + 1) * sin(y / 17)
    hill = 3.4 * exp(-(square(x + 14) / 70 + square(y - 3.5) / 55))
    ridge = 2.5 * exp(-square(x - _RIDGE_X - 0.3 * (y - 3)) / 17 - square(y) / 900)
    ruts = 0.13 * sin(x * 1.25) * sin(y * 1.5) * exp(-square(x - 23) / 40)
    return swells + hill + ridge + ruts
