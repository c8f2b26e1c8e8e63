"""A fixed-size table of timed entries. When it is full, new entries replace the oldest."""

from typing import Any

import numpy as np

from fishtail.view.geometry.arrays import Array


class RingBuffer:
    def __init__(self, dtype: Any, capacity: int) -> None:
        """`dtype` has a time named `born`."""
        self.table = np.zeros(capacity, dtype)
        self.table["born"] = -np.inf
        self._next, self._latest = 0, -np.inf

    def add(self, count: int, **fields: Any) -> None:
        if not count:
            return
        slots = (self._next + np.arange(count)) % len(self.table)
        self._next, self._latest = (
            (self._next + count) % len(self.table),
            max(self._latest, np.max(fields["born"])),
        )
        for name, values in fields.items():
            self.table[name][slots] = values

    def alive(self, time: float, seconds: float) -> tuple[Array, Array]:
        """The rows of those that were born in the last `seconds`, and their ages."""
        if time - self._latest >= seconds:
            return _NONE, _NONE
        ages = time - self.table["born"]
        rows = np.flatnonzero((ages >= 0) & (ages < seconds))
        return rows, ages[rows]

    def rewind(self, time: float) -> None:
        self.table["born"][self.table["born"] > time] = -np.inf


_NONE = np.zeros(0, int)
