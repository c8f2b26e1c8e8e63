"""Fields of the simulation's tables as compact rows for the wire.

Between the two, rows are a matrix of floats, so that one operation scales, bounds or blends every field.
"""

import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fishtail.compute.records import Floats, Ints, Record, Rows

FLAG = "?"

_FORMATS = ("<f8", "<f4", "<i4", "<f2", "<i2", "u1", "i1", FLAG)
_MAX_VALUE = 1e10


class WireField(NamedTuple):
    record: type[Record] | None  # None for one that is in no table
    name: str
    format: str = FLAG
    scale: float = 1.0  # quantisation steps per unit
    bounds: tuple[float, float] = (-_MAX_VALUE, _MAX_VALUE)


class _Span(NamedTuple):
    """Where a table's fields of one type are in its rows, and in the matrix."""

    dtype: Any
    places: Ints
    columns: Ints


class Codec:
    def __init__(self, fields: Iterable[WireField]) -> None:
        self.fields = sorted(fields, key=lambda field: _FORMATS.index(field.format))
        widths = [_width(field) for field in self.fields]
        starts = [0, *itertools.accumulate(widths)]
        self.width = starts[-1]
        self._columns = {
            (field.record, field.name): slice(start, start + width) if width > 1 else start
            for field, start, width in zip(self.fields, starts, widths, strict=False)
        }
        formats = np.repeat([field.format for field in self.fields], widths).tolist()
        self._groups = {
            form: slice(formats.index(form), formats.index(form) + formats.count(form))
            for form in dict.fromkeys(formats)
        }
        self._flags = self._groups.pop(FLAG, slice(self.width, self.width))
        layout: list[Any] = [(form, form, (formats.count(form),)) for form in self._groups]
        self._dtype = np.dtype([*layout, (FLAG, "u1", (-(-formats.count(FLAG) // 8),))])
        self.size = self._dtype.itemsize
        self._scale = np.repeat([field.scale for field in self.fields], widths)
        self._low, self._high = np.repeat([_bounds(field) for field in self.fields], widths, axis=0).T.copy()
        self._is_whole = np.array([np.dtype(form).kind != "f" for form in formats])
        self._spans = self._find_spans(starts)

    def column(self, record: type[Record] | None, name: str) -> Any:
        """An index, or for a vector a slice."""
        return self._columns[record, name]

    def blank(self, count: int) -> Floats:
        return np.zeros((count, self.width))

    def gather(self, matrix: Floats, record: type[Record], rows: Rows) -> Floats:
        for dtype, places, columns in self._spans[record]:
            matrix[:, columns] = _cells(rows, dtype).take(places, axis=1)
        return matrix

    def scatter(self, matrix: Floats, record: type[Record], rows: Rows, at: Ints | None = None) -> None:
        down: Any = slice(None) if at is None else at[:, None]
        for dtype, places, columns in self._spans[record]:
            _cells(rows, dtype)[down, places] = matrix.take(columns, axis=1)

    def pack(self, matrix: Floats) -> bytes:
        steps = np.minimum(np.maximum(matrix, self._low), self._high) * self._scale
        np.rint(steps, out=steps, where=self._is_whole)
        rows = np.empty(len(matrix), self._dtype)
        for form, columns in self._groups.items():
            rows[form] = steps[:, columns]
        rows[FLAG] = np.packbits(steps[:, self._flags] > 0.0, axis=1)
        return rows.tobytes()

    def unpack(self, content: bytes | memoryview) -> Floats:
        """Decode whole rows. The values are untrusted until `are_valid` has passed them."""
        rows = np.frombuffer(content, self._dtype)
        matrix = self.blank(len(rows))
        with np.errstate(invalid="ignore"):
            for form, columns in self._groups.items():
                matrix[:, columns] = rows[form]
            matrix[:, self._flags] = np.unpackbits(rows[FLAG], axis=1, count=self.width - self._flags.start)
            matrix /= self._scale
        return matrix

    def are_valid(self, matrix: Floats) -> NDArray[np.bool_]:
        return np.asarray(((matrix >= self._low) & (matrix <= self._high)).all(axis=1))

    def _find_spans(self, starts: list[int]) -> dict[type[Record], list[_Span]]:
        found: dict[type[Record], dict[Any, list[tuple[int, int]]]] = {}
        for field, start in zip(self.fields, starts, strict=False):
            if field.record:
                layout: Any = field.record.dtype.fields
                dtype, offset = layout[field.name]
                pairs = found.setdefault(field.record, {}).setdefault(dtype.base, [])
                pairs += [(offset // dtype.base.itemsize + i, start + i) for i in range(_width(field))]
        return {
            record: [_Span(dtype, *np.array(pairs).T.copy()) for dtype, pairs in spans.items()]
            for record, spans in found.items()
        }


def _cells(rows: Rows, dtype: Any) -> Rows:
    cells: Rows = rows.view(dtype).reshape(len(rows), rows.dtype.itemsize // dtype.itemsize)
    return cells


def _width(field: WireField) -> int:
    return int(np.prod(field.record.dtype[field.name].shape)) if field.record else 1


def _bounds(field: WireField) -> tuple[float, float]:
    if field.format == FLAG:
        return 0.0, 1.0
    dtype: Any = np.dtype(field.format)
    limits: Any = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    low, high = field.bounds
    return max(float(limits.min) / field.scale, low), min(float(limits.max) / field.scale, high)
