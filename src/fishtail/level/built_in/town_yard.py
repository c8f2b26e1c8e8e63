"""The town's yard: a shooting range, with an escalator and a ladder, and a pool to drive into."""

import math

from fishtail.compute import elementary
from fishtail.level.fixtures import Dummy, Fixture, Ladder, Pool
from fishtail.level.level import Marker
from fishtail.level.parts import Box, Escalator, Part, Wedge

EAST, NORTH, WEST = 0.0, math.pi / 2, math.pi

_LINE = -44.0  # y of the line of three dummies
_WALKWAY = 3.0  # m up
_POOL_RIM = 0.9


def yard_parts() -> list[Part]:
    return [*_range(), *_walkway(), *_basin()]


def yard_fixtures() -> list[Fixture]:
    posts = [(-56.0, _LINE, 0.0), (-64.0, _LINE, 2.0), (-72.0, _LINE, 5.0), (-68.0, -50.0), (-74.0, -49.0)]
    return [
        *(Dummy(post) for post in posts),
        Ladder((-72.0, _LINE + 1.5), 5.0, heading=-NORTH),
        Pool((-60.0, -74.0), (20.0, 9.0, _POOL_RIM - 0.1)),
    ]


def yard_markers() -> dict[str, Marker]:
    return {
        "range": Marker((-45.4, _LINE), WEST),
        "range-high-wall": Marker((-45.4, -51.0), WEST),
        "range-walkway": Marker((-66.0, -59.7, _WALKWAY), NORTH),
        "ladder": Marker((-72.0, _LINE + 2.4), -NORTH),
        "escalator": Marker((-50.0, -60.0), WEST),
        "pool": Marker((-38.0, -74.0), WEST),
    }


def _range() -> list[Part]:
    return [
        Box((-46.2, _LINE), (0.4, 6.0, 1.1), name="wall"),
        Box((-46.2, -51.0), (0.4, 4.0, 3.0), name="wall"),
        Box((-64.0, _LINE), (1.2, 1.2, 2.0), name="wall"),
        Box((-72.0, _LINE), (1.6, 3.0, 5.0), name="wall"),
        Box((-81.0, -50.0), (0.6, 22.0, 4.0), name="wall"),
    ]


def _walkway() -> list[Part]:
    """An escalator climbs to its east end, and another comes down beside it."""
    run = _WALKWAY / elementary.tan(math.radians(30))
    flights = [
        Escalator((-58.0 + run / 2, y), (run, 1.6, _WALKWAY), heading=WEST, name="escalator", direction=way)
        for y, way in ((-60.0, "up"), (-61.7, "down"))
    ]
    return [
        Box((-68.0, -60.8), (20.0, 3.6, _WALKWAY), name="terrace"),
        Box((-68.0, -59.15, _WALKWAY), (20.0, 0.3, 1.0), name="wall"),
        *flights,
    ]


def _basin() -> list[Part]:
    """It stands on the ground, so a car goes in and out over a ramp at either end."""
    parts: list[Part] = [Box((-60.0, y), (20.0, 0.4, _POOL_RIM), name="wall") for y in (-78.7, -69.3)]
    for x, heading in ((-46.5, WEST), (-53.5, EAST), (-66.5, WEST), (-73.5, EAST)):
        parts.append(Wedge((x, -74.0), (7.0, 9.8, _POOL_RIM), heading=heading, name="garage"))
    return parts
