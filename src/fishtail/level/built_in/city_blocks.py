"""What stands on each block of the built-in city, by its district and the seed."""

import itertools
import math
import random
from collections.abc import Callable, Iterator

from fishtail.level.built_in.city_plan import BLOCK_HALF, EAST, KERB, NORTH, WEST, Point2, district_of
from fishtail.level.built_in.town import tree
from fishtail.level.parts import Box, Part, Wedge

_PAVEMENT = 3.5  # m wide
_PLOT_HALF = BLOCK_HALF - _PAVEMENT
_CORNERS = tuple(itertools.product((-1, 1), repeat=2))


def block_parts(block: Point2, rng: random.Random, is_built: bool) -> Iterator[Part]:
    """A block that is not built on keeps only its pavement, as a yard."""
    district, (x, y) = district_of(block), block
    yield Box(block, (2 * BLOCK_HALF, 2 * BLOCK_HALF, KERB), name="pavement")
    if is_built:
        yield from _BUILDERS[district](x, y, rng)
    for side in (1, -1) if district in ("downtown", "old town", "plaza") else ():
        post = (x + side * (BLOCK_HALF - 2.2), y + side * 20, KERB)
        yield Box(post, (0.2, 0.2, 7.0), heading=EAST if side > 0 else WEST, name="lamp")


def _downtown(x: float, y: float, rng: random.Random) -> Iterator[Part]:
    """Towers, highest near the middle, with alleys between them."""
    side, tallest = _PLOT_HALF - 3.5, 95 - 0.22 * math.hypot(x + 45, y)
    for i, j in _CORNERS:
        at = (x + i * (_PLOT_HALF - side / 2), y + j * (_PLOT_HALF - side / 2))
        yield Box(at, (side, side, round(tallest * rng.uniform(0.45, 1.0))), name="building")


def _old_town(x: float, y: float, rng: random.Random) -> Iterator[Part]:
    """Four terraces round a yard, each leaving a gateway at one end."""
    depth, length = 16.0, 2 * _PLOT_HALF - 16.0 - 7.0
    for quarter in range(4):
        along, out = _PLOT_HALF - length / 2, _PLOT_HALF - depth / 2
        for _ in range(quarter):
            along, out = -out, along
        size = (depth, length) if quarter % 2 else (length, depth)
        yield Box((x + along, y + out), (*size, 8.0 + 3.3 * rng.randrange(4)), name="building")
    yield tree(x + rng.uniform(-6, 6), y + rng.uniform(-6, 6), KERB)


def _suburb(x: float, y: float, rng: random.Random) -> Iterator[Part]:
    yield _lawn(x, y)
    for i, j in _CORNERS:
        at = (x + i * rng.uniform(17, 22), y + j * rng.uniform(17, 22))
        size = (rng.uniform(13, 19), rng.uniform(9, 11), rng.choice((4.0, 6.5)))
        yield Box(at, size, heading=rng.choice((EAST, NORTH)), name="house")
    for along, across in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        out = rng.uniform(8, 31)
        yield tree(x + along * out, y + across * out, KERB)


def _docks(x: float, y: float, rng: random.Random) -> Iterator[Part]:
    side = rng.choice((1, -1))
    yield Box((x, y + side * 20), (2 * _PLOT_HALF - 4, 28, rng.uniform(8, 12)), name="warehouse")
    for column, row in itertools.product((-24, -8, 8, 24), (14, 26)):
        for tier in range(rng.randrange(3)):
            yield Box((x + column, y - side * row, KERB + 2.6 * tier), (12, 2.5, 2.6), name="container")


def _park(x: float, y: float, rng: random.Random) -> Iterator[Part]:
    yield _lawn(x, y)
    yield Wedge((x, y), (10, 7, 2.0), heading=WEST, name="ramp")
    for i, j in _CORNERS * 4:
        yield tree(x + i * rng.uniform(2, 32), y + j * rng.uniform(9, 32), KERB)


def _plaza(x: float, y: float, rng: random.Random) -> Iterator[Part]:
    yield Wedge((x + 5, y + 8), (9, 7, 1.8), heading=NORTH, name="ramp")
    for along in (-24, -12, 0, 12, 24):
        yield tree(x + along, y + 33, KERB)


def _depot(x: float, y: float, rng: random.Random) -> Iterator[Part]:
    """An open yard, with cover for a fight."""
    for i, j in _CORNERS:
        yield Box((x + i * 24, y + j * 28, KERB), (12, 2.5, 2.6), name="container")
        yield Box((x + i * 15, y + j * 12, KERB), (0.5, 5, 1.1), name="wall")


def _lawn(x: float, y: float) -> Box:
    return Box((x, y), (2 * _PLOT_HALF, 2 * _PLOT_HALF, KERB + 0.02), surface="grass", name="field")


_BUILDERS: dict[str, Callable[[float, float, random.Random], Iterator[Part]]] = {
    "downtown": _downtown,
    "old town": _old_town,
    "suburb": _suburb,
    "docks": _docks,
    "park": _park,
    "plaza": _plaza,
    "depot": _depot,
}
