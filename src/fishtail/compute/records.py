"""Record layouts, declared as classes so that both kernels and the type checker know their fields."""

from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Protocol, TypeVar, get_type_hints, overload

import numpy as np
from numpy.typing import NDArray

CACHE_LINE = 64

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Rows = NDArray[Any]

Vector = Annotated[Floats, 3]
Quaternion = Annotated[Floats, 4]
Wide = Annotated[Floats, 4]  # four numbers, which `simd.load` makes lanes of
WideVector = Annotated[Floats, 3, 4]  # four vectors, axis by axis
SmallInt = Annotated[int, "32 bits"]

_SCALARS: dict[object, str] = {float: "<f8", int: "<i8", SmallInt: "<i4", bool: "?"}


def _format(hint: Any) -> tuple[Any, ...]:
    """A field is a scalar, an array of floats or another record."""
    if hint in _SCALARS:
        return (_SCALARS[hint],)
    return ("<f8", hint.__metadata__) if hasattr(hint, "__metadata__") else (hint.dtype,)


class Record:
    """A row of a table. Subclasses only declare fields; the rows live in NumPy arrays of `dtype`."""

    dtype: ClassVar[np.dtype[np.void]]

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls, include_extras=True)
        del hints["dtype"]
        fields: list[Any] = [(name, *_format(hint)) for name, hint in hints.items()]
        # Flags go last, and are padded by a named field, so that equal rows are equal bytes.
        fields.sort(key=lambda field: field[1] is _SCALARS[bool])
        if padding := -sum(hint is bool for hint in hints.values()) % 8:
            fields.append(("padding", "u1", (padding,)))
        cls.dtype = np.dtype(fields, align=True)

    @classmethod
    def table(cls, rows: int) -> Rows:
        return np.zeros(rows, cls.dtype)


R_co = TypeVar("R_co", bound=Record, covariant=True)


class Table(Protocol[R_co]):
    """An array of records, as a kernel sees it."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[R_co]: ...
    @overload
    def __getitem__(self, row: int, /) -> R_co: ...
    @overload
    def __getitem__(self, rows: slice, /) -> "Table[R_co]": ...
    def __setitem__(self, row: int, record: Record, /) -> None: ...


def copied(dtype: Any, count: int, *sources: Rows) -> Rows:
    """A table with each field from the first of `sources` that has it."""
    table = np.zeros(count, dtype)
    for name in dtype.names:
        for source in sources:
            if name in (source.dtype.fields or ()):
                table[name] = source[name]
                break
    return table
