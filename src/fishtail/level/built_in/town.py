"""The built-in town: five blocks by five, with ramps, a bridge, a tunnel, a garage, a terrace and a yard.

The middle row and column of blocks are open avenues, which cross in a plaza at the origin.
"""

import itertools
import math
import random

from fishtail.compute import elementary
from fishtail.level.built_in.town_yard import yard_fixtures, yard_markers, yard_parts
from fishtail.level.fixtures import Fixture, Lift, NailStrip, Spawner, Street
from fishtail.level.level import Level, Marker
from fishtail.level.parts import Box, Part, Plane, Wedge

BLOCK_PITCH = 60.0
BLOCK_SIZE = 44.0
PAVEMENT = 2.0
AVENUE = 34.0  # between its kerbs
EDGE = 160.0  # where the ring road meets the fields

EAST, NORTH, WEST, SOUTH = 0.0, math.pi / 2, math.pi, -math.pi / 2

_OPEN_BLOCKS = ((-1, 1), (-1, -1))  # the garage and the yard
_SLAB = 0.4
_KERB = 0.1
_FIELD = 1500.0
_STEP_RISE, _STEP_RUN = 0.2, 0.3


def town() -> Level:
    parts: list[Part] = [Plane(), *_buildings(), *_ramps(), *_bridge(), *_tunnel(), *_garage(), *_terrace()]
    parts += [*_pavements(), *_lawns(), *_fields(), *yard_parts()]
    spawns = [Marker((0.0, 0.0))]
    spawns += [Marker((x, y)) for x in (0.0, -24.0) for y in (-5.0, 5.0, -10.0, 10.0)]
    spawns += [Marker((x, 12.0), WEST) for x in (-120.0, 130.0)]
    spawns += [Marker((12.0, 130.0), SOUTH), Marker((12.0, -130.0), NORTH)]
    markers = {
        "north-ramp": Marker((0.0, 10.0), NORTH),
        "south-ramp": Marker((0.0, -10.0), SOUTH),
        "over-bridge": Marker((-90.0, -60.0), NORTH),
        "under-bridge": Marker((-60.0, 0.0), WEST),
        "tunnel": Marker((40.0, 0.0), EAST),
        "garage": Marker((-90.0, 43.0), EAST),
        "garage-first-floor": Marker((-43.0, 77.0, 4.0), WEST),
        "terrace": Marker((16.0, 18.0, 2.4), EAST),
        "lift": Marker((-36.5, 70.0), WEST),
        "nail-strip": Marker((-105.0, -11.0), WEST),
        **yard_markers(),
    }
    fixtures = [*_streets(), *_spawners(), *yard_fixtures()]
    fixtures += [
        Lift((-36.5, 66.0), (3.0, 3.0), (0.2, 4.0, 8.0)),
        NailStrip((-130.0, -11.0), 10.0, heading=NORTH),
    ]
    return Level(parts, name="town", spawns=spawns, markers=markers, fixtures=fixtures)


def tree(x: float, y: float, z: float) -> Box:
    """Only its trunk is solid."""
    return Box((x, y, z), (0.4, 0.4, 3.6), name="tree")


def _built_blocks() -> list[tuple[int, int]]:
    return [(i, j) for i in (-2, -1, 1, 2) for j in (-2, -1, 1, 2) if (i, j) not in _OPEN_BLOCKS]


def _streets() -> list[Fixture]:
    """Between the blocks and round them, but where the bridge's ramps and the tunnel stand in the way."""
    lines = [(i + 0.5) * BLOCK_PITCH for i in range(-3, 3)]
    ends = [((x, a), (x, b)) for x in lines for a, b in itertools.pairwise(lines)]
    ends += [((a, y), (b, y)) for y in lines for a, b in itertools.pairwise(lines)]
    on_ramps, through_tunnel = {(-90.0, -30.0), (-90.0, 30.0)}, ((90.0, -30.0), (90.0, 30.0))
    ends = [pair for pair in ends if pair != through_tunnel and not on_ramps & set(pair)]
    return [Street(*pair) for pair in [*ends, ((-90.0, -90.0), (-90.0, 90.0))]]


def _spawners() -> list[Fixture]:
    parked = ("sports", "ice-cream-van", "motorbike", "pickup")
    row = [Spawner((-18.0 + 5.0 * i, -19.0), name, heading=NORTH) for i, name in enumerate(parked)]
    return [*row, Spawner((-60.0, 60.0, 8.0), "muscle"), Spawner((-60.0, 12.0), "bus", heading=WEST)]


def _buildings() -> list[Part]:
    """Four to a block, with an alley between them."""
    heights = random.Random(5)
    side, offset = BLOCK_SIZE / 2 - 2.0, BLOCK_SIZE / 4 + 1.0
    return [
        Box(
            (i * BLOCK_PITCH + x, j * BLOCK_PITCH + y),
            (side, side, 9.0 + 3.0 * int(8 * heights.random())),
            name="building",
        )
        for i, j in _built_blocks()
        for x in (-offset, offset)
        for y in (-offset, offset)
    ]


def _pavements() -> list[Part]:
    side = BLOCK_SIZE + 2 * PAVEMENT
    return [
        Box((i * BLOCK_PITCH, j * BLOCK_PITCH), (side, side, _KERB), name="pavement")
        for i, j in _built_blocks()
    ]


def _lawns() -> list[Part]:
    """Strips with trees and lamps, which part each avenue from the streets beside it."""
    parts: list[Part] = []
    width = 6.0
    for quarter, block, side in itertools.product(range(4), (1, 2), (1, -1)):
        across, length = side * (AVENUE + width) / 2, BLOCK_SIZE - 8
        places = [(block * BLOCK_PITCH + along, across) for along in (0.0, -14.0, 0.0, 14.0, -7.0, 7.0)]
        for _ in range(quarter):
            places = [(-y, x) for x, y in places]
        size = (width, length, _KERB) if quarter % 2 else (length, width, _KERB)
        parts.append(Box(places[0], size, surface="grass", name="lawn"))
        parts += [tree(x, y, _KERB) for x, y in places[1:4]]
        facing = (quarter - side) * NORTH
        parts += [Box((x, y, _KERB), (0.2, 0.2, 7.0), heading=facing, name="lamp") for x, y in places[4:]]
    return parts


def _fields() -> list[Part]:
    """Grass all round, except where the avenues run on into the country."""
    parts: list[Part] = []
    rng, verge = random.Random(9), AVENUE / 2
    for x, y in itertools.product((1, -1), repeat=2):
        for near_x, far_x, near_y in ((EDGE, _FIELD, verge), (verge, EDGE, EDGE)):
            at = (x * (near_x + far_x) / 2, y * (near_y + _FIELD) / 2)
            parts.append(Box(at, (far_x - near_x, _FIELD - near_y, _KERB), surface="grass", name="field"))
        for i in range(16):
            along, out = verge + 8 + 170 * rng.random(), EDGE + 10 + 70 * rng.random()
            parts.append(tree(x * along, y * out, _KERB) if i % 2 else tree(x * out, y * along, _KERB))
    return parts


def _ramps() -> list[Part]:
    return [
        Wedge((0.0, y), (10.0, 8.0, 2.0), heading=heading, name="ramp")
        for y, heading in ((60, NORTH), (-60, SOUTH))
    ]


def _bridge() -> list[Part]:
    """It carries a north-south street over the west avenue."""
    x, height, span, width = -90.0, 6.0, 40.0, 10.0
    run = height / elementary.tan(math.radians(14))
    size, middle = (run, width, height), (span + run) / 2
    return [
        Box((x, 0.0, height - 0.6), (width, span, 0.6), name="bridge"),
        Wedge((x, -middle), size, heading=NORTH, name="bridge"),
        Wedge((x, middle), size, heading=SOUTH, name="bridge"),
    ]


def _tunnel() -> list[Part]:
    x, length, height = 90.0, 40.0, 4.0
    walls = [Box((x, y), (length, 1.0, height), name="tunnel") for y in (-6.5, 6.5)]
    return [*walls, Box((x, 0.0, height), (length, 14.0, 0.6), name="tunnel")]


def _garage() -> list[Part]:
    """A ramp on the south side climbs east to the first floor, and one on the north side west to the roof."""
    west, east, south, north = -82.0, -38.0, 38.0, 82.0
    foot, head, lane = -72.0, -52.0, 10.0

    def slab(x0: float, x1: float, y0: float, y1: float, top: float) -> Box:
        return Box(((x0 + x1) / 2, (y0 + y1) / 2, top - _SLAB), (x1 - x0, y1 - y0, _SLAB), name="garage")

    stair_west, stair_east, stair_south, stair_north = -41.0, -39.0, 56.0, 62.0
    parts: list[Part] = [
        Wedge((-62.0, south + lane / 2), (head - foot, lane, 4.0), heading=EAST, name="garage"),
        Wedge((-62.0, north - lane / 2, 4.0), (head - foot, lane, 4.0), heading=WEST, name="garage"),
        # The first floor, round the holes for its ramp and the stairs.
        slab(head, east, south, south + lane, 4.0),
        slab(west, stair_west, south + lane, north, 4.0),
        slab(stair_west, east, south + lane, stair_south, 4.0),
        slab(stair_west, east, stair_north, north, 4.0),
        slab(stair_east, east, stair_south, stair_north, 4.0),
        # The roof, round the hole for its ramp.
        slab(west, east, south, north - lane, 8.0),
        slab(west, foot, north - lane, north, 8.0),
        *_stairs(((stair_west + stair_east) / 2, stair_north), NORTH, 2.0, 4.0),
    ]
    columns = [(x, y) for x in (west + 0.4, -60.0, east - 0.4) for y in (south + lane + 1, north - lane - 1)]
    return parts + [Box(at, (0.8, 0.8, 8.0 - _SLAB), name="garage") for at in columns]


def _terrace() -> list[Part]:
    x, y, side, height = 16.0, 18.0, 10.0, 2.4
    return [
        Box((x, y), (side, side, height), name="terrace"),
        *_stairs((x - side / 2, y), EAST, 4.0, height),
        *_stairs((x + side / 2, y), WEST, 4.0, height),
    ]


def _stairs(head: tuple[float, float], heading: float, width: float, height: float) -> list[Part]:
    """A flight that ends at `head`, as the wedge through the noses of its steps."""
    run = height / _STEP_RISE * _STEP_RUN
    middle = (head[0] - elementary.cos(heading) * run / 2, head[1] - elementary.sin(heading) * run / 2)
    return [Wedge(middle, (run, width, height), heading=heading, name="stairs")]
