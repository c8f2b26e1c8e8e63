"""A spatial hash of bodies and of people, for neighbour queries in kernels."""

import math
from typing import Any

import numpy as np

from fishtail.city.state.tables import SIT, CityTables, GridEntry, SpatialHash
from fishtail.compute.kernels import entry_kernel, kernel, outlined_kernel
from fishtail.compute.vectors import length, vec

_CELL_SIZE = 12.0
_MAX_CELL_RADIUS = 8.0  # m: larger entries go in the last bucket, which every query checks


def new_spatial_hash(count: int) -> SpatialHash:
    buckets = np.zeros((1 << (2 * count).bit_length()) + 1, np.int64)
    entries: Any = GridEntry.table(count)
    return SpatialHash(entries, buckets, np.zeros(count, np.int64))


@entry_kernel
def rebuild_spatial_hashes(tables: CityTables) -> None:
    """Each body's radius is extended by the distance that it moved in the last tick."""
    for row in range(len(tables.bodies)):
        body, entry = tables.bodies[row], tables.body_hash.entries[row]
        entry.x, entry.y = body.position[0], body.position[1]
        entry.radius = tables.body_params[row].radius + length(
            vec(body.position) - vec(body.previous_position)
        )
    for row in range(len(tables.people)):
        person, entry = tables.people[row], tables.people_hash.entries[row]
        entry.x, entry.y = person.position[0], person.position[1]
        entry.radius = -1.0 if person.act == SIT else tables.rules[0].person_radius
    _fill_buckets(tables.body_hash)
    _fill_buckets(tables.people_hash)


@outlined_kernel
def _fill_buckets(index: SpatialHash) -> None:
    for bucket in range(len(index.buckets)):
        index.buckets[bucket] = -1
    for row in range(len(index.entries)):
        entry = index.entries[row]
        if entry.radius >= 0.0:
            entry.column, entry.row = _cell(entry.x), _cell(entry.y)
            bucket = (
                _bucket(index, entry.column, entry.row)
                if entry.radius < _MAX_CELL_RADIUS
                else len(index.buckets) - 1
            )
            entry.next, index.buckets[bucket] = index.buckets[bucket], row


@outlined_kernel
def query_circle(index: SpatialHash, x: float, y: float, radius: float) -> int:
    """List in `index.found` the rows whose circles meet this one, and count them."""
    count, span = 0, radius + _MAX_CELL_RADIUS
    for column in range(_cell(x - span), _cell(x + span) + 1):
        for row in range(_cell(y - span), _cell(y + span) + 1):
            other = index.buckets[_bucket(index, column, row)]
            while other >= 0:
                entry = index.entries[other]
                if entry.column == column and entry.row == row and _overlaps(entry, x, y, radius):
                    index.found[count] = other
                    count += 1
                other = entry.next
    other = index.buckets[len(index.buckets) - 1]
    while other >= 0:
        if _overlaps(index.entries[other], x, y, radius):
            index.found[count] = other
            count += 1
        other = index.entries[other].next
    return count


@kernel
def _overlaps(entry: GridEntry, x: float, y: float, radius: float) -> bool:
    return (entry.x - x) ** 2 + (entry.y - y) ** 2 < (entry.radius + radius) ** 2


@kernel
def _cell(coordinate: float) -> int:
    return math.floor(coordinate * (1.0 / _CELL_SIZE))


@kernel
def _bucket(index: SpatialHash, column: int, row: int) -> int:
    return (column * 73856093 + row * 19349663) & (len(index.buckets) - 2)
