"""One row of a table as a Python object, read and written just as a kernel would."""

import functools
from typing import Any, TypeVar

from fishtail.compute.records import Record
from fishtail.world.storage.growing_table import GrowingTable

R = TypeVar("R", bound=Record)

_VIEWS = {"f": 0, "i": 1, "b": 2}


def row_at(record: type[R], table: GrowingTable, row: int) -> R:
    """A view that is valid until the table gains or loses a row."""
    size = record.dtype.itemsize
    memory = table.memory[row * size : (row + 1) * size]
    view: R = _row_class(record.dtype)((memory.cast("d"), memory.cast("q"), memory.cast("?")))
    return view


@functools.cache
def _row_class(dtype: Any) -> Any:
    fields = dtype.fields
    members = {name: _member(*fields[name]) for name in fields if name != "padding"}
    return type("Row", (tuple,), {"__slots__": (), **members})


def _member(dtype: Any, offset: int) -> property:
    view, first = _VIEWS[dtype.base.kind], offset // dtype.base.itemsize
    place = slice(first, first + dtype.shape[0]) if dtype.shape else first

    def write(row: Any, value: Any) -> None:
        row[view][place] = value

    return property(lambda row: row[view][place], write)
