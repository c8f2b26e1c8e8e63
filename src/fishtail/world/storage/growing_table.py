"""Tables whose rows come and go."""

import numpy as np
from numpy.typing import NDArray

from fishtail.compute.records import Floats, Record, Rows


class GrowingTable:
    """An array of records, in `rows`, with room to grow."""

    def __init__(self, record: type[Record]) -> None:
        self._dtype = record.dtype
        self._bytes = np.zeros((4, record.dtype.itemsize), np.uint8)
        self.rows: Rows = self._typed(0)
        self.memory = self._bytes.reshape(-1).data

    def splice(self, start: int, removed: int, added: int) -> None:
        """Replace `removed` rows from `start` by `added` rows of zeros."""
        count = len(self.rows)
        total, old = count - removed + added, self._bytes
        if total > len(old):
            self._bytes = np.zeros((total + total // 2, old.shape[1]), np.uint8)
            self._bytes[:start] = old[:start]
            self.memory = self._bytes.reshape(-1).data
        self._bytes[start + added : total] = old[start + removed : count]
        self._bytes[start : start + added] = 0
        self.rows = self._typed(total)

    def keep(self, kept: NDArray[np.bool_]) -> None:
        """Close up the rows that are not `kept`."""
        first = int(kept.argmin()) if not kept.all() else len(kept)
        later = self._bytes[first : len(kept)][kept[first:]]
        self._bytes[first : first + len(later)] = later
        self.rows = self._typed(first + len(later))

    def to_bytes(self) -> bytes:
        return self._bytes[: len(self.rows)].tobytes()

    def load(self, content: bytes) -> None:
        self.memory[: len(content)] = content

    def as_floats(self) -> Floats:
        return self._bytes[: len(self.rows)].reshape(-1).view(np.float64)

    def _typed(self, count: int) -> Rows:
        return self._bytes[:count].reshape(-1).view(self._dtype)


class CountedTable:
    """A table that a kernel fills, up to `count[0]`, from the rows in `room`."""

    def __init__(self, record: type[Record]) -> None:
        self.room, self.count = record.table(0), np.zeros(1, np.int64)

    @property
    def rows(self) -> Rows:
        return self.room[: self.count[0]]

    def reserve(self, rows: int) -> None:
        if rows > len(self.room):
            old, self.room = self.rows, np.zeros(rows, self.room.dtype)
            self.room[: len(old)] = old

    def to_bytes(self) -> bytes:
        return self.room.view(np.uint8)[: self.count[0] * self.room.itemsize].tobytes()

    def load(self, content: bytes) -> None:
        self.reserve(count := len(content) // self.room.itemsize)
        self.room.view(np.uint8).data[: len(content)], self.count[0] = content, count
