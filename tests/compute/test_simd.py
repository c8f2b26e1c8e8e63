"""Lanes against NumPy."""

import math

import numba
import numpy as np
import pytest

from fishtail.compute.records import Record, Vector
from fishtail.compute.simd import greatest, lane_numbers, total, where
from fishtail.compute.simd_records import aligned_table, either, gathered, packed, packed_row
from fishtail.compute.vectors import UP, cross, vec


class Sample(Record):
    size: float
    place: Vector
    count: int
    chosen: bool


@numba.njit
def mix(rows, scratch, ends):
    sums = 0.0
    for first in range(0, len(rows), 4):
        row, kept = gathered(rows, first), packed(scratch, first)
        kept.place, kept.chosen, kept.count = cross(UP, vec(row.place)), row.size > 0.0, row.count
        end = either(row.chosen, ends[0], ends[1])
        row.size = (
            where(row.chosen, math.sqrt(abs(row.size)), min(-row.size, 0.5)) * end.size + lane_numbers()
        )
        sums += total(where(lane_numbers() < len(rows) - first, row.size, 0.0)) + greatest(row.count)
    for i in range(len(rows)):
        own = packed_row(scratch, i)
        rows[i].place[0], rows[i].chosen, rows[i].count = own.place.x, own.chosen, own.count + 1
    return sums


@pytest.mark.parametrize("count", [1, 3, 4, 6])
def test_four_rows_at_once_come_out_as_one_at_a_time(count):
    random, table, ends = np.random.default_rng(count), Sample.table(count + 1), Sample.table(2)
    table["size"], table["place"] = random.normal(size=count + 1), random.normal(size=(count + 1, 3))
    table["count"], table["chosen"], ends["size"] = (
        np.arange(count + 1),
        random.random(count + 1) < 0.5,
        (2, 3),
    )
    rows, old, beyond = table[:count], table[:count].copy(), table[count].copy()
    sums = mix(rows, aligned_table(Sample, 8), ends)
    sizes = np.where(old["chosen"], np.sqrt(np.abs(old["size"])) * 2, np.minimum(-old["size"], 0.5) * 3)
    assert rows["size"].tolist() == (sizes + np.arange(count) % 4).tolist()
    assert sums == pytest.approx(rows["size"].sum() + count - 1 + 3 * (count > 4))
    assert rows["place"][:, 0].tolist() == (-old["place"][:, 1]).tolist()
    assert rows["chosen"].tolist() == (old["size"] > 0).tolist()
    assert rows["count"].tolist() == (old["count"] + 1).tolist()
    assert table[count] == beyond
