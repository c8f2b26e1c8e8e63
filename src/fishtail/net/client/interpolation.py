"""Buffers of recent samples by entity, for interpolation and short extrapolation."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from fishtail.compute.records import Floats, Ints

_HISTORY_LENGTH = 14  # samples for each entity


class SamplePair(NamedTuple):
    before: Floats
    after: Floats
    span: Floats  # ticks from one to the other
    fraction: Floats  # from 0 at `before` to 1 at `after`
    overshoot: Floats  # ticks past the newest sample


class InterpolationBuffer:
    def __init__(self, width: int) -> None:
        self._slots: dict[int, int] = {}
        self._free: list[int] = []
        self._ticks, self._values = np.zeros((0, _HISTORY_LENGTH)), np.zeros((0, _HISTORY_LENGTH, width))
        self._heads: Ints = np.zeros(0, np.int64)

    def __contains__(self, key: int) -> bool:
        return key in self._slots

    @property
    def keys(self) -> list[int]:
        return list(self._slots)

    def slots(self, keys: Sequence[int]) -> Ints:
        return np.array([self._slots[key] for key in keys], np.int64)

    def newest_tick(self, key: int) -> float:
        slot = self._slots.get(key)
        return -1.0 if slot is None else float(self._ticks[slot, self._heads[slot]])

    def add(self, keys: Sequence[int], tick: int, rows: Floats, restarted: Collection[int] = ()) -> None:
        """Keys in `restarted` lose their earlier samples."""
        for key, row in (
            zip(keys, rows, strict=True) if restarted or not self._slots.keys() >= set(keys) else ()
        ):
            if key in restarted or key not in self._slots:
                slot = self._slots[key] = self._slots[key] if key in self._slots else self._new_slot()
                self._ticks[slot], self._values[slot] = tick, row
        slots = self.slots(keys)
        heads = self._heads[slots] = (self._heads[slots] + 1) % _HISTORY_LENGTH
        self._ticks[slots, heads], self._values[slots, heads] = tick, rows

    def drop(self, keys: Sequence[int]) -> None:
        self._free += [self._slots.pop(key) for key in keys]

    def newest(self, slots: Ints, back: int = 0) -> tuple[Floats, Floats]:
        """The ticks, and the samples."""
        places = (self._heads[slots] - back) % _HISTORY_LENGTH
        return self._ticks[slots, places], self._values[slots, places]

    def at(self, slots: Ints, ticks: Floats | float) -> SamplePair:
        later = (self._ticks[slots] > np.asarray(ticks).reshape(-1, 1)).sum(axis=1)
        heads = self._heads[slots]
        first, second = (
            (heads - np.minimum(later, _HISTORY_LENGTH - 1)) % _HISTORY_LENGTH,
            (heads - np.maximum(later - 1, 0)) % _HISTORY_LENGTH,
        )
        start, end = self._ticks[slots, first], self._ticks[slots, second]
        fraction = np.minimum(np.maximum((ticks - start) / np.maximum(end - start, 1.0), 0.0), 1.0)
        before, after = self._values[slots, first], self._values[slots, second]
        return SamplePair(before, after, end - start, fraction, np.maximum(ticks - end, 0.0))

    def _new_slot(self) -> int:
        if not self._free:
            count, more = len(self._heads), max(len(self._heads), 16)
            self._ticks = np.pad(self._ticks, ((0, more), (0, 0)))
            self._values = np.pad(self._values, ((0, more), (0, 0), (0, 0)))
            self._heads = np.pad(self._heads, (0, more))
            self._free = list(range(count, count + more))
        return self._free.pop()
