"""The built-in city: a kilometre of districts inside a ring road, with a river between dykes.

The seed decides the buildings, the trees and which pickup lies where.
"""

import itertools
import math
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from fishtail.common.toml_files import read_packaged_toml
from fishtail.level.built_in import city_plan as plan
from fishtail.level.built_in.city_blocks import block_parts
from fishtail.level.built_in.city_plan import (
    EAST,
    KERB,
    KERBSIDE,
    NORTH,
    RING,
    RIVER,
    SOUTH,
    STREET_HALF,
    WEST,
)
from fishtail.level.built_in.town import tree
from fishtail.level.fixtures import Fixture, Garage, Mission, Pickup, Pool, Spawner
from fishtail.level.level import Level, Marker
from fishtail.level.parts import Box, Part, Plane, Wedge

_EDGE = RING + 12.0  # where the barrier stands
_FIELD = 1500.0
_WATER_HALF, _WATER_DEPTH, _DYKE = 24.0, 1.7, 2.0
_RIVER_LENGTH, _REACHES = 1260.0, 7  # and how many pools it is made of
_DECK_HALF, _DECK_TOP, _BRIDGE_RAMP = 27.0, 2.7, 18.0
_GARAGE_SIZE = (12.0, 8.0, 4.5)
# Each opens to the south. The blocks that they stand on are not built on, but for the plaza.
_GARAGES: tuple[tuple[Literal["parking", "respray"], plan.Point2], ...] = (
    ("parking", (20.0, 17.0)),
    ("respray", (70.0, 17.0)),
    ("respray", (-225.0, -253.0)),
    ("respray", (315.0, 107.0)),
    ("respray", (-135.0, 287.0)),
    ("parking", (315.0, -253.0)),
)
_ITEMS = (
    "health",
    "health",
    "health",
    "ammo",
    "ammo",
    "money",
    "pistol",
    "shotgun",
    "rifle",
    "grenade",
    "launcher",
)


def city(seed: int = 0) -> Level:
    rng, parts = random.Random(seed), list[Part]([Plane()])
    yards = {min(plan.blocks(), key=lambda block: math.dist(block, at)) for _, at in _GARAGES} - {plan.PLAZA}
    for block in plan.blocks():
        parts += block_parts(block, rng, block not in yards)
    parts += [*_river(), *_green(rng), *_barriers()]
    parts += [part for y in plan.BRIDGES for part in _bridge(y)]
    parts += [part for _, at in _GARAGES for part in _shed(*at)]
    fixtures: list[Fixture] = [*plan.streets(), *_water(), *_spawners(), *_pickups(rng), *_missions()]
    fixtures += [Garage(at, _GARAGE_SIZE, kind, heading=NORTH) for kind, at in _GARAGES]
    markers = {
        "plaza": Marker(plan.PLAZA, NORTH),
        "park": Marker((plan.PARK[0] + 30, plan.PARK[1]), WEST),
        "docks": Marker((plan.DEPOT[0] - 30, plan.DEPOT[1]), EAST),
        "bridge": Marker((plan.WEST_BANK + 12, -2.3), EAST),
        "ring-road": Marker((-400.0, -RING - 2.3), EAST),
        "parking": Marker((_GARAGES[0][1][0], 8.0), NORTH),
        "respray": Marker((_GARAGES[1][1][0], 8.0), NORTH),
    }
    return Level(parts, name="city", spawns=_spawns(), markers=markers, fixtures=fixtures)


def _spawns() -> list[Marker]:
    """At the kerb, where traffic passes them. The first looks down the longest street."""
    spawns = [Marker((52.0, KERBSIDE), WEST)]
    spawns += [Marker((x, y, KERB), SOUTH) for y in (32.0, 42.0) for x in (33.0, 39.0, 45.0, 51.0, 57.0)]
    columns, rows = (-360.0, -180.0, 0.0, 360.0), (-405.0, -225.0, -45.0, 225.0, 405.0)
    return spawns + [
        Marker((x + math.copysign(KERBSIDE, -y), y), math.copysign(NORTH, -y)) for x in columns for y in rows
    ]


def _spawners() -> list[Fixture]:
    parked = ("sports", "motorbike", "pickup", "ice-cream-van")
    return [
        *(Spawner((14.0, 40.0 + 6 * i, KERB), name) for i, name in enumerate(parked)),
        Spawner((-135.0, -90.0 - KERBSIDE), "ambulance"),
        Spawner((-45.0, 180.0 + KERBSIDE), "police-car", heading=WEST),
        Spawner((plan.PARK[0] + 30, plan.PARK[1] + 5, KERB), "buggy", heading=WEST),
    ]


def _pickups(rng: random.Random) -> Iterator[Fixture]:
    """A row in the plaza, and one on the pavement of every block."""
    for i, item in enumerate(("health", "ammo", "shotgun", "rifle", "grenade", "launcher")):
        yield Pickup((76.0, 38.0 + 5 * i), item)
    for x, y in plan.blocks():
        side, along = rng.choice((1, -1)) * (plan.BLOCK_HALF - 1.0), rng.uniform(-15, 15)
        item = rng.choice(_ITEMS)
        at = (x + side, y + along) if rng.random() < 0.5 else (x + along, y + side)
        yield Pickup(at, item, 100 if item == "money" else None)


def _missions() -> list[Fixture]:
    return [
        Mission(**entry)
        for entry in read_packaged_toml(Path(__file__).with_name("city_missions.toml"))["missions"]
    ]


def _water() -> list[Fixture]:
    length = _RIVER_LENGTH / _REACHES
    middles = [(i - (_REACHES - 1) / 2) * length for i in range(_REACHES)]
    return [Pool((RIVER, y), (2 * _WATER_HALF, length, _WATER_DEPTH), current=(0.0, -0.5)) for y in middles]


def _river() -> Iterator[Part]:
    """Its banks slope gently enough to be driven or walked up, from either side."""
    length = _RIVER_LENGTH / _REACHES
    for side, reach in itertools.product((1, -1), range(_REACHES)):
        y, outward = (reach - (_REACHES - 1) / 2) * length, EAST if side > 0 else WEST
        inner, outer = (RIVER + side * (_WATER_HALF - 4), y), (RIVER + side * (_WATER_HALF + 7), y)
        yield Wedge(inner, (8, length, _DYKE), heading=outward, surface="sand", name="bank")
        yield Wedge(outer, (14, length, _DYKE), heading=outward + math.pi, surface="grass", name="bank")
    yield Box((RIVER, 0), (2 * _WATER_HALF, _RIVER_LENGTH, 0.02), surface="sand", name="river bed")
    for side in (1, -1):
        yield Box((RIVER, side * (_RIVER_LENGTH / 2 + 2)), (2 * _WATER_HALF + 28, 4, _DYKE + 1), name="weir")


def _bridge(y: float) -> Iterator[Part]:
    width = 2 * STREET_HALF + 2
    yield Box((RIVER, y, _DECK_TOP - 0.5), (2 * _DECK_HALF, width, 0.5), name="bridge", surface="tarmac")
    for side in (1, -1):
        at, heading = (RIVER + side * (_DECK_HALF + _BRIDGE_RAMP / 2), y), WEST if side > 0 else EAST
        yield Wedge(at, (_BRIDGE_RAMP, width, _DECK_TOP), heading=heading, name="bridge", surface="tarmac")
        edge = y + side * (width / 2 + 0.25)
        yield Box((RIVER, edge, _DECK_TOP - 0.5), (2 * _DECK_HALF, 0.5, 1.3), name="parapet")
        yield Box((RIVER, edge + side * 0.85), (1.2, 1.2, 18.0), name="pylon")


def _green(rng: random.Random) -> Iterator[Part]:
    """Meadows beside the river, the belt inside the ring road, and fields outside it."""

    def meadow(xs: tuple[float, float], ys: tuple[float, float], trees: int) -> Iterator[Part]:
        (west, east), (south, north) = sorted(xs), sorted(ys)
        size = (east - west, north - south, KERB)
        yield Box(((west + east) / 2, (south + north) / 2), size, surface="grass", name="field")
        for _ in range(trees):
            yield tree(rng.uniform(west + 5, east - 5), rng.uniform(south + 5, north - 5), KERB)

    def between(lines: tuple[float, ...]) -> list[tuple[float, float]]:
        return [(a + STREET_HALF, b - STREET_HALF) for a, b in itertools.pairwise(lines)]

    for side in (1, -1):
        bank = (RIVER + side * (_WATER_HALF + 14), RIVER + side * (plan.PITCH - STREET_HALF))
        belt = (side * (plan.GRID + STREET_HALF), side * (RING - STREET_HALF))
        for span in between(plan.BRIDGES):
            yield from meadow(bank, span, 7)
        for span in between((-plan.GRID, *plan.RING_ROWS, plan.GRID)):
            yield from meadow(belt, span, 3)
        for span in between((-plan.GRID, *plan.RING_COLUMNS, plan.GRID)):
            yield from meadow(span, belt, 3) if not span[0] < RIVER < span[1] else ()
        yield from meadow((side * _EDGE, side * _FIELD), (-_EDGE, _EDGE), 0)
        for span in ((-_FIELD, RIVER - _WATER_HALF - 14), (RIVER + _WATER_HALF + 14, _FIELD)):
            yield from meadow(span, (side * _EDGE, side * _FIELD), 0)


def _barriers() -> Iterator[Part]:
    for side in (1, -1):
        yield Box((side * _EDGE, 0), (0.8, 2 * _EDGE, 1.2), name="barrier")
        for west, east in ((-_EDGE, RIVER - _WATER_HALF), (RIVER + _WATER_HALF, _EDGE)):
            yield Box(((west + east) / 2, side * _EDGE), (east - west, 0.8, 1.2), name="barrier")


def _shed(x: float, y: float) -> Iterator[Part]:
    depth, width, height = _GARAGE_SIZE
    for side in (1, -1):
        yield Box((x + side * (width / 2 + 0.2), y), (0.4, depth, height), name="wall")
    yield Box((x, y + depth / 2 + 0.2), (width + 0.8, 0.4, height), name="wall")
    yield Box((x, y, height), (width + 1.2, depth + 0.8, 0.3), name="garage")
