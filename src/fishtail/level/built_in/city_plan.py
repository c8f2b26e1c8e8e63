"""The layout of the built-in city, which is the same for every seed: its streets, river and districts."""

import itertools
import math

from fishtail.level.fixtures import Street

EAST, NORTH, WEST, SOUTH = 0.0, math.pi / 2, math.pi, -math.pi / 2
PITCH = 90.0  # m between streets
STREET_HALF = 6.0
BLOCK_HALF = PITCH / 2 - STREET_HALF
KERB = 0.1
KERBSIDE = 4.9  # m from the middle of a street to a parked car
GRID, RING, CORNER = 450.0, 520.0, 70.0  # the last street, the ring road, and how much its corners cut
RIVER = 180.0  # x of its middle
WEST_BANK, EAST_BANK = RIVER - PITCH, RIVER + PITCH  # the streets beside it
BRIDGES = (-RING, -270.0, 0.0, 270.0, RING)  # y
PLAZA, PARK, DEPOT = (45.0, 45.0), (-225.0, 135.0), (405.0, -135.0)  # the middles of those blocks

ROWS = [i * PITCH for i in range(-5, 6)]
COLUMNS = [x for x in ROWS if x != RIVER]
RING_ROWS, RING_COLUMNS = (-270.0, 0.0, 270.0), (-270.0, 0.0, WEST_BANK, EAST_BANK)  # that reach the ring

Point2 = tuple[float, float]


def blocks() -> list[Point2]:
    middles = [row + PITCH / 2 for row in ROWS[:-1]]
    return [(x, y) for x in middles for y in middles if not WEST_BANK < x < EAST_BANK]


def district_of(block: Point2) -> str:
    x, y = block
    if block in (PLAZA, DEPOT):
        return "plaza" if block == PLAZA else "depot"
    if abs(x - PARK[0]) <= PITCH and y == PARK[1] and x <= PARK[0]:
        return "park"
    if x > RIVER:
        return "docks" if y < 2 * PITCH else "suburb"
    if x > -2 * PITCH and abs(y) < 2 * PITCH:
        return "downtown"
    return "suburb" if y > 3 * PITCH or x < -4 * PITCH or (x < -2 * PITCH and y > 0) else "old town"


def ring_road() -> list[Point2]:
    """Its corners and junctions, anticlockwise."""
    along_x, along_y = (
        (-RING + CORNER, *RING_COLUMNS, RING - CORNER),
        (-RING + CORNER, *RING_ROWS, RING - CORNER),
    )
    return [
        *((x, -RING) for x in along_x),
        *((RING, y) for y in along_y),
        *((x, RING) for x in along_x[::-1]),
        *((-RING, y) for y in along_y[::-1]),
    ]


def streets() -> list[Street]:
    ends = [((x, a), (x, b)) for x in COLUMNS for a, b in itertools.pairwise(ROWS)]
    ends += [
        ((a, y), (b, y))
        for y in ROWS
        for a, b in itertools.pairwise(COLUMNS)
        if a != WEST_BANK or y in BRIDGES
    ]
    for side in (1, -1):
        ends += [((side * GRID, y), (side * RING, y)) for y in RING_ROWS]
        ends += [((x, side * GRID), (x, side * RING)) for x in RING_COLUMNS]
    ring = ring_road()
    return [Street(*pair) for pair in [*ends, *zip(ring, ring[1:] + ring[:1], strict=True)]]
