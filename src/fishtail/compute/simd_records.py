"""Four rows of a table as one record, whose fields are lanes to read and to assign.

A table of state keeps its layout, and `gathered` picks each field out of four rows. A table of scratch can
be `packed`: each four rows' bytes are then laid out field by field, and one instruction moves all four.
Such a table must only ever be used through `packed` and `packed_row`.
"""

from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import models, register_model

from fishtail.compute.compiler import instruction
from fishtail.compute.records import CACHE_LINE, Record, Rows, Table
from fishtail.compute.simd import LANES, MASK, NUMBERS
from fishtail.compute.spans import address_in
from fishtail.compute.vectors import Vec3

R = TypeVar("R", bound=Record)

_GATHERED, _EITHER, _PACKED, _PACKED_ROW = "gathered", "either", "packed", "packed_row"
_BYTE, _WORD, _DOUBLE = ir.IntType(8), ir.IntType(64), ir.DoubleType()


def gathered(table: Table[R], first: int) -> R:
    """The four rows from `first`. Lanes past the end read the last row, and leave no mark on it."""
    return table[first]


def gathered_at(table: Table[R], rows: float) -> R:
    """The row that each lane of `rows` names."""
    return table[int(rows)]


def either(mask: bool, chosen: R, otherwise: R) -> R:
    """One of two records in each lane, to read."""
    return chosen if mask else otherwise


def packed(table: Table[R], first: int) -> R:
    """The four rows from `first`, a multiple of four."""
    return table[first]


def packed_row(table: Table[R], row: int) -> R:
    """One row of a packed table, with plain numbers for fields."""
    return table[row]


def aligned_table(record: type[Record], rows: int) -> Rows:
    """It starts on a cache line, so that no field straddles two."""
    size = rows * record.dtype.itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % CACHE_LINE :][:size].view(record.dtype)


class _View(types.Type):  # type: ignore[misc]
    def __init__(self, layout: str, record: Any) -> None:
        super().__init__(f"{layout}({record._code})")
        self.layout, self.record = layout, record

    def type_of(self, field: Any) -> Any:
        if isinstance(field, types.Record):
            return _View(self.layout, field)
        if isinstance(field, types.NestedArray):
            parts = [self.type_of(field.dtype)] * field.shape[0]
            return types.BaseTuple.from_types(parts, Vec3 if len(parts) == 3 else None)
        return field if self.layout == _PACKED_ROW else MASK if field == types.boolean else NUMBERS


@register_model(_View)
class _ViewModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        members = [("starts", types.UniTuple(types.voidptr, LANES)), ("mask", MASK), ("lane", types.int64)]
        super().__init__(manager, kind, members)


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = _View

    def generic_resolve(self, view: _View, name: str) -> Any:
        return view.type_of(view.record.typeof(name)) if name in view.record.fields else None


class _Access:
    """Emits the loads and stores of a view's fields. A packed table keeps whole numbers as floats."""

    def __init__(self, context: Any, builder: Any, view: _View, value: Any) -> None:
        self.context, self.builder, self.view = context, builder, view
        self.parts = cgutils.create_struct_proxy(view)(context, builder, value)
        self.starts = cgutils.unpack_tuple(builder, self.parts.starts)

    def moved(self, offset: int) -> list[Any]:
        scale = LANES if self.view.layout in (_PACKED, _PACKED_ROW) else 1
        return [self.builder.gep(start, [_WORD(offset * scale)]) for start in self.starts]

    def packed_place(self, field: Any, offset: int) -> Any:
        element = _BYTE if field == types.boolean else _DOUBLE
        if self.view.layout == _PACKED:
            return self.builder.bitcast(self.moved(offset)[0], ir.VectorType(element, LANES).as_pointer())
        return self.builder.gep(
            self.builder.bitcast(self.moved(offset)[0], element.as_pointer()), [self.parts.lane]
        )

    def load(self, field: Any, offset: int) -> Any:
        context, builder, kind = self.context, self.builder, self.view.type_of(field)
        if isinstance(field, types.Record):
            return _new_view(context, builder, kind, self.moved(offset), self.parts.mask, self.parts.lane)
        if isinstance(field, types.NestedArray):
            parts = [self.load(field.dtype, offset + 8 * i) for i in range(len(kind))]
            return context.make_tuple(builder, kind, parts)
        if self.view.layout in (_PACKED, _PACKED_ROW):
            value = builder.load(self.packed_place(field, offset), align=1)
            if field == types.boolean:
                return builder.icmp_unsigned("!=", value, value.type(None))
            return value if kind == NUMBERS else context.cast(builder, value, types.float64, kind)
        model = context.data_model_manager[field]
        places = [builder.bitcast(start, model.get_data_type().as_pointer()) for start in self.moved(offset)]
        values = [model.load_from_data_pointer(builder, place) for place in places]
        if self.view.layout == _EITHER:
            return builder.select(
                self.parts.mask, *(context.cast(builder, each, field, kind) for each in values[:2])
            )
        lanes = kind.vector(None)
        for i, value in enumerate(values):
            lanes = builder.insert_element(lanes, context.cast(builder, value, field, kind.element), _WORD(i))
        return lanes

    def store(self, field: Any, offset: int, value: Any) -> None:
        context, builder, kind = self.context, self.builder, self.view.type_of(field)
        if isinstance(field, types.NestedArray):
            for i in range(len(kind)):
                self.store(field.dtype, offset + 8 * i, builder.extract_value(value, i))
        elif self.view.layout in (_PACKED, _PACKED_ROW):
            place = self.packed_place(field, offset)
            if field == types.boolean:
                value = builder.zext(value, ir.VectorType(_BYTE, LANES) if kind == MASK else _BYTE)
            elif kind != NUMBERS:
                value = context.cast(builder, value, kind, types.float64)
            builder.store(value, place, align=1)
        else:
            model = context.data_model_manager[field]
            # Backward, so that the last row's own lane writes over those past the end.
            for i, start in reversed(list(enumerate(self.moved(offset)))):
                own = context.cast(builder, builder.extract_element(value, _WORD(i)), kind.element, field)
                builder.store(
                    model.as_data(builder, own), builder.bitcast(start, model.get_data_type().as_pointer())
                )


@lower_getattr_generic(_View)  # type: ignore[untyped-decorator]
def _read_field(context: Any, builder: Any, view: _View, value: Any, name: str) -> Any:
    return _Access(context, builder, view, value).load(view.record.typeof(name), view.record.offset(name))


@lower_setattr_generic(_View)  # type: ignore[untyped-decorator]
def _write_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    view = signature.args[0]
    access = _Access(context, builder, view, values[0])
    access.store(view.record.typeof(name), view.record.offset(name), values[1])


def _new_view(
    context: Any, builder: Any, view: _View, starts: list[Any], mask: Any = None, lane: Any = None
) -> Any:
    parts = cgutils.create_struct_proxy(view)(context, builder)
    starts = [builder.bitcast(start, _BYTE.as_pointer()) for start in starts]
    parts.starts = cgutils.pack_array(builder, (starts * LANES)[:LANES])
    parts.mask, parts.lane = mask or MASK.vector(None), lane or _WORD(0)
    return parts._getvalue()


def _compile_view(function: Any, layout: str, index: Any, rows_of: Any) -> None:
    """`rows_of(builder, index, count)` gives the rows that the view starts at."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data, count = address_in(context, builder, signature.args[0], values[0])
        starts = [builder.gep(data, [row]) for row in rows_of(builder, values[1], count)]
        lane = builder.and_(values[1], _WORD(LANES - 1)) if layout == _PACKED_ROW else None
        return _new_view(context, builder, signature.return_type, starts, lane=lane)

    instruction(function, lambda table, _: _View(layout, table.dtype)(table, index), [types.Any] * 2, lower)


def _following_rows(builder: Any, first: Any, count: Any) -> list[Any]:
    last, rows = builder.sub(count, _WORD(1)), [builder.add(first, _WORD(i)) for i in range(1, LANES)]
    return [first, *(builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows)]


def _named_rows(builder: Any, rows: Any, count: Any) -> list[Any]:
    return [builder.fptosi(builder.extract_element(rows, _WORD(i)), _WORD) for i in range(LANES)]


_compile_view(gathered, _GATHERED, types.int64, _following_rows)
_compile_view(gathered_at, _GATHERED, NUMBERS, _named_rows)
_compile_view(packed, _PACKED, types.int64, lambda builder, first, _: [first])
_compile_view(
    packed_row, _PACKED_ROW, types.int64, lambda builder, row, _: [builder.and_(row, _WORD(-LANES))]
)
instruction(
    either,
    lambda mask, chosen, otherwise: _View(_EITHER, chosen)(MASK, chosen, chosen),
    [types.Any] * 3,
    lambda context, builder, signature, values: _new_view(
        context, builder, signature.return_type, list(values[1:]), values[0]
    ),
)
