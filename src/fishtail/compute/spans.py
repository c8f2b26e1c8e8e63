"""Tables as bound kernels take them: an address and a length.

Numba passes an array as seven words, and tests each index for a count from the end. A tick passes dozens of
tables through dozens of functions, so that costs time to compile and to run. A span can be indexed, sliced
and looped over as an array can, but no index may be negative. With `NUMBA_BOUNDSCHECK=1`, an index out of
range ends the process, and names the kernel.
"""

import operator
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.imputils import RefType, iternext_impl
from numba.cpython.slicing import fix_slice, get_slice_length
from numba.extending import NativeValue, lower_builtin, models, register_model, unbox
from numba.np.numpy_support import as_dtype

from fishtail.compute.compiler import instruction
from fishtail.compute.records import CACHE_LINE

T = TypeVar("T")

_WORD = ir.IntType(64)


class SpanType(types.IterableType):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        super().__init__(f"span({dtype})")
        self.dtype = dtype

    @property
    def mangling_args(self) -> Any:
        return "span", (self.dtype,)

    @property
    def iterator_type(self) -> Any:
        return _SpanIterator(self)


class _SpanIterator(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self, span: SpanType) -> None:
        super().__init__(f"iter({span})", span.dtype)
        self.span = span


@register_model(SpanType)
class _SpanModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [("data", types.CPointer(kind.dtype)), ("length", types.int64)])


@register_model(_SpanIterator)
class _IteratorModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [("span", kind.span), ("row", types.EphemeralPointer(types.int64))])


def with_spans(kind: Any) -> Any:
    """The type `kind`, with a span for each contiguous array of one dimension in it."""
    if isinstance(kind, types.BaseNamedTuple):
        return types.BaseTuple.from_types([with_spans(part) for part in kind], kind.instance_class)
    is_table = isinstance(kind, types.Array) and kind.ndim == 1 and kind.layout == "C"
    return SpanType(kind.dtype) if is_table else kind


def address_in(context: Any, builder: Any, kind: Any, table: Any) -> tuple[Any, Any]:
    """The address and the length of a span or an array."""
    if isinstance(kind, SpanType):
        return builder.extract_value(table, 0), builder.extract_value(table, 1)
    array = context.make_array(kind)(context, builder, table)
    return array.data, array.nitems


def _struct(context: Any, builder: Any, kind: Any, *members: Any) -> Any:
    value = context.get_value_type(kind)(ir.Undefined)
    for place, member in enumerate(members):
        value = builder.insert_value(value, member, place)
    return value


@unbox(SpanType)  # type: ignore[untyped-decorator]
def _unbox(kind: SpanType, value: Any, c: Any) -> Any:
    """From NumPy's array object, whose header is followed by `data`, `nd` and `dimensions`."""
    builder = c.builder
    start = builder.gep(builder.bitcast(value, cgutils.voidptr_t), [_WORD(object.__basicsize__)])
    header = ir.LiteralStructType(
        [c.context.get_value_type(kind).elements[0], ir.IntType(32), _WORD.as_pointer()]
    )
    fields = builder.load(builder.bitcast(start, header.as_pointer()))
    length = builder.load(builder.extract_value(fields, 2))
    return NativeValue(_struct(c.context, builder, kind, builder.extract_value(fields, 0), length))


def window(table: T, first: int, count: int) -> T:
    """`table[first : first + count]`, with none of a slice's checks."""
    rows: Any = table
    part: T = rows[first : first + count]
    return part


def as_table(memory: Any, dtype: Any) -> Any:
    """Bytes as rows of `dtype`, for a kernel that is handed tables by a caller that does not know them."""
    return memory.view(dtype)


def local_table(dtype: Any, rows: int) -> Any:
    """A few rows of zeros on the stack, which the compiler can keep in registers. `rows` is a constant."""
    return np.zeros(rows, dtype)


def prefetch(table: Any, row: int) -> None:
    """Start to load `table[row]`, which will be read soon. A row out of range does no harm."""


def prefetch_start(table: Any, row: int, size: int) -> None:
    """As `prefetch`, for the first `size` bytes of a long row, and its flags. `size` is a constant."""


def _place(context: Any, builder: Any, kind: Any, table: Any, row: Any) -> Any:
    return builder.gep(address_in(context, builder, kind, table)[0], [row])


def _check(builder: Any, kind: Any, table: Any, first: Any, count: Any) -> None:
    """It cannot raise, since a kernel that is called by its address passes no error on."""
    if not (config.BOUNDSCHECK and isinstance(kind, SpanType)):
        return
    length = builder.extract_value(table, 1)
    is_past = builder.icmp_unsigned(">", count, builder.sub(length, first))
    with builder.if_then(builder.or_(builder.icmp_unsigned(">", first, length), is_past), likely=False):
        message = f"{builder.module.name}: %lld rows from %lld, of %lld\n"
        cgutils.printf(builder, message, count, first, length)
        for name, arguments in (("fflush", [cgutils.voidptr_t(None)]), ("abort", [])):
            shape = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
            builder.call(cgutils.get_or_insert_function(builder.module, shape, name), arguments)


def _type_getitem(span: Any, index: Any) -> Any:
    if not isinstance(span, SpanType):
        return None
    return span(span, types.slice2_type) if index == types.slice2_type else span.dtype(span, types.int64)


def _lower_getitem(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, (span, index) = signature.args[0], values
    if signature.return_type != kind:
        _check(builder, kind, span, index, _WORD(1))
        return context.unpack_value(builder, kind.dtype, _place(context, builder, kind, span, index))
    bounds = context.make_helper(builder, types.slice2_type, index)
    fix_slice(builder, bounds, builder.extract_value(span, 1))
    first = _place(context, builder, kind, span, bounds.start)
    return _struct(context, builder, kind, first, get_slice_length(builder, bounds))


def _lower_setitem(context: Any, builder: Any, signature: Any, values: Any) -> None:
    kind = signature.args[0]
    _check(builder, kind, values[0], values[1], _WORD(1))
    place = _place(context, builder, kind, *values[:2])
    if isinstance(kind.dtype, types.Record):
        cgutils.raw_memmove(builder, place, values[2], _WORD(1), _WORD(kind.dtype.size))
    else:
        context.pack_value(builder, kind.dtype, values[2], place)


def _lower_window(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    _check(builder, signature.args[0], *values)
    first = _place(context, builder, signature.args[0], *values[:2])
    return _struct(context, builder, signature.return_type, first, values[2])


def _lower_as_table(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, (start, size) = signature.return_type, address_in(context, builder, signature.args[0], values[0])
    first = builder.bitcast(start, context.get_value_type(kind).elements[0])
    return _struct(context, builder, kind, first, builder.udiv(size, _WORD(kind.dtype.size)))


def _type_local_table(dtype: Any, rows: Any) -> Any:
    return SpanType(dtype.dtype)(dtype, rows) if isinstance(rows, types.IntegerLiteral) else None


def _lower_local_table(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, rows = signature.return_type, signature.args[1].literal_value
    memory = cgutils.alloca_once(builder, ir.ArrayType(ir.IntType(8), rows * kind.dtype.size))
    memory.align = CACHE_LINE // 2
    cgutils.memset(builder, memory, _WORD(rows * kind.dtype.size), 0)
    first = builder.bitcast(memory, context.get_value_type(kind).elements[0])
    return _struct(context, builder, kind, first, _WORD(rows))


def _lower_prefetch(context: Any, builder: Any, signature: Any, values: Any) -> None:
    kind, word = signature.args[0], ir.IntType(32)
    start = builder.bitcast(_place(context, builder, kind, *values[:2]), ir.IntType(8).as_pointer())
    shape, size = (
        ir.FunctionType(ir.VoidType(), [start.type, word, word, word]),
        as_dtype(kind.dtype).itemsize,
    )
    function = builder.module.declare_intrinsic("llvm.prefetch", [start.type], shape)
    wanted = signature.args[2].literal_value if len(values) > 2 else size
    for offset in sorted({*range(0, wanted, CACHE_LINE), size - 1}):
        builder.call(function, [builder.gep(start, [word(offset)]), word(0), word(3), word(1)])


@lower_builtin("getiter", SpanType)  # type: ignore[untyped-decorator]
def _lower_getiter(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    row = cgutils.alloca_once_value(builder, _WORD(0))
    return _struct(context, builder, signature.return_type, values[0], row)


@lower_builtin("iternext", _SpanIterator)  # type: ignore[untyped-decorator]
@iternext_impl(RefType.BORROWED)  # type: ignore[untyped-decorator]
def _lower_iternext(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    kind, (span, counter) = signature.args[0].span, (builder.extract_value(values[0], i) for i in range(2))
    row = builder.load(counter)
    is_valid = builder.icmp_signed("<", row, builder.extract_value(span, 1))
    result.set_valid(is_valid)
    with builder.if_then(is_valid):
        result.yield_(context.unpack_value(builder, kind.dtype, _place(context, builder, kind, span, row)))
        builder.store(builder.add(row, _WORD(1)), counter)


instruction(operator.getitem, _type_getitem, [SpanType, types.Any], _lower_getitem)
instruction(
    operator.setitem,
    lambda span, *_: types.void(span, types.int64, span.dtype) if isinstance(span, SpanType) else None,
    [SpanType, types.Any, types.Any],
    _lower_setitem,
)
instruction(
    len,
    lambda span: types.int64(span) if isinstance(span, SpanType) else None,
    [SpanType],
    lambda context, builder, signature, values: builder.extract_value(values[0], 1),
)
instruction(
    window,
    lambda table, *_: SpanType(table.dtype)(table, types.int64, types.int64),
    [types.Any] * 3,
    _lower_window,
)
instruction(
    as_table, lambda memory, dtype: SpanType(dtype.dtype)(memory, dtype), [types.Any] * 2, _lower_as_table
)
instruction(local_table, _type_local_table, [types.Any] * 2, _lower_local_table)
instruction(prefetch, lambda table, _: types.void(table, types.int64), [types.Any] * 2, _lower_prefetch)
instruction(
    prefetch_start,
    lambda table, _, size: (
        types.void(table, types.int64, size) if isinstance(size, types.IntegerLiteral) else None
    ),
    [types.Any] * 3,
    _lower_prefetch,
)
