"""Finds the bodies that might be near each other, through a hash grid that is rebuilt only now and then.

Each body is filed with a circle some metres wider than it needs. Until one leaves its circle, a body
whose circle meets no other costs nothing. The grid only ever offers too many pairs, so the simulation
does not depend on when it was built, and it is no part of a snapshot.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Ints, Record, Table
from fishtail.compute.vectors import vec
from fishtail.vehicle.tables import PLATFORM, BodyParams, BodyState

SLACK = 1.0  # m: two bodies are never near unless their reaches, which each include this, meet
_SKIN = 4.0
_CELL = 16.0


class Filing(Record):
    x: float
    y: float
    radius: float
    column: int
    row: int
    next: int  # in the same bucket
    crowded: bool


class GridSummary(Record):
    widest: float
    current: bool


class Grid(NamedTuple):
    summary: Table[GridSummary]
    filings: Table[Filing]
    buckets: Ints
    found: Ints


def new_grid(body_count: int) -> Grid:
    buckets = np.zeros(1 << (2 * body_count).bit_length(), np.int64)
    tables: Any = (GridSummary.table(1), Filing.table(body_count), buckets, np.zeros(body_count, np.int64))
    return Grid(*tables)


@kernel
def reach_of(body: BodyState, params: BodyParams, horizon: float) -> float:
    velocity = vec(body.velocity)
    return params.radius + SLACK + (abs(velocity.x) + abs(velocity.y)) * horizon


@kernel
def is_filed(filing: Filing, body: BodyState, reach: float) -> bool:
    room = filing.radius - reach
    return room > 0.0 and (body.position[0] - filing.x) ** 2 + (body.position[1] - filing.y) ** 2 < room**2


@kernel
def keep_filed(grid: Grid, bodies: Table[BodyState], body_params: Table[BodyParams]) -> None:
    """For a grid that only answers where bodies are now."""
    filed = grid.summary[0].current
    for row in range(len(bodies)):
        filed &= body_params[row].kind == PLATFORM or is_filed(
            grid.filings[row], bodies[row], body_params[row].radius
        )
    if not filed:
        refile(grid, bodies, body_params, 0.0)


@outlined_kernel
def refile(grid: Grid, bodies: Table[BodyState], body_params: Table[BodyParams], horizon: float) -> None:
    summary = grid.summary[0]
    summary.widest, summary.current = 0.0, True
    for bucket in range(len(grid.buckets)):
        grid.buckets[bucket] = -1
    for row in range(len(bodies)):
        if body_params[row].kind == PLATFORM:
            continue
        filing = grid.filings[row]
        filing.x, filing.y = bodies[row].position[0], bodies[row].position[1]
        filing.radius = reach_of(bodies[row], body_params[row], horizon) + _SKIN
        filing.column, filing.row = _cell(filing.x), _cell(filing.y)
        bucket = _bucket(grid, filing.column, filing.row, body_params[row].group)
        filing.next, grid.buckets[bucket] = grid.buckets[bucket], row
        summary.widest = max(summary.widest, filing.radius)
    for row in range(len(bodies)):
        filing = grid.filings[row]
        if body_params[row].kind != PLATFORM:
            filing.crowded = find_neighbours(grid, body_params, row, filing.x, filing.y, filing.radius) > 0


@outlined_kernel
def find_neighbours(
    grid: Grid, body_params: Table[BodyParams], row: int, x: float, y: float, reach: float
) -> int:
    """List in `grid.found` the others of a body's group whose circles meet this one, and count them."""
    count, span = 0, reach + grid.summary[0].widest
    if (2.0 * span / _CELL) ** 2 > len(body_params):
        for other in range(len(body_params)):
            if body_params[other].kind != PLATFORM and _meets(grid.filings[other], x, y, reach):
                count = _listed(grid.found, count, body_params[row], body_params[other], other)
        return count
    for column in range(_cell(x - span), _cell(x + span) + 1):
        for grid_row in range(_cell(y - span), _cell(y + span) + 1):
            other = grid.buckets[_bucket(grid, column, grid_row, body_params[row].group)]
            while other >= 0:
                filing = grid.filings[other]
                if _meets(filing, x, y, reach) and filing.column == column and filing.row == grid_row:
                    count = _listed(grid.found, count, body_params[row], body_params[other], other)
                other = filing.next
    return count


@kernel
def _meets(filing: Filing, x: float, y: float, reach: float) -> bool:
    return (filing.x - x) ** 2 + (filing.y - y) ** 2 < (filing.radius + reach) ** 2


@kernel
def _listed(found: Ints, count: int, own: BodyParams, other: BodyParams, other_row: int) -> int:
    if own.group != other.group or own.owner == other.owner:
        return count
    found[count] = other_row
    return count + 1


@kernel
def _cell(coordinate: float) -> int:
    return math.floor(coordinate * (1.0 / _CELL))


@kernel
def _bucket(grid: Grid, column: int, row: int, group: int) -> int:
    return (column * 73856093 + row * 19349663 + group * 83492791) & (len(grid.buckets) - 1)
