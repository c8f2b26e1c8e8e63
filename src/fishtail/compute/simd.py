"""Four numbers at once, in one of the processor's vector registers: a lane for each of a car's wheels.

In a kernel, arithmetic, comparisons, `abs`, `min`, `max`, `math.sqrt` and `math.copysign` work on lanes as
on a number, and a number beside lanes counts for all four. So one formula serves a wheel or four, with the
same result bit for bit. A comparison gives a mask, which `where` takes in place of an `if`.

To the type checker, and from Python, lanes are one `float` and a mask is one `bool`.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_cast, models, register_model

from fishtail.compute.compiler import instruction
from fishtail.compute.records import Floats
from fishtail.compute.spans import address_in

T = TypeVar("T")

LANES = 4

_INDEX = ir.IntType(32)


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, machine_type: Any) -> None:
        super().__init__(f"lanes({element})")
        self.element, self.vector = element, ir.VectorType(machine_type, LANES)

    def unify(self, context: Any, other: Any) -> Any:
        return self if types.unliteral(other) == self.element else None


NUMBERS, MASK = LanesType(types.float64, ir.DoubleType()), LanesType(types.boolean, ir.IntType(1))
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def _shuffled(builder: Any, value: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(value, value, ir.Constant(ir.VectorType(_INDEX, LANES), order))


@lower_cast(types.Number, LanesType)  # type: ignore[untyped-decorator]
@lower_cast(types.Boolean, LanesType)  # type: ignore[untyped-decorator]
def _spread(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    value = context.cast(builder, value, source, target.element)
    return _shuffled(builder, builder.insert_element(target.vector(None), value, _INDEX(0)), [0] * LANES)


def call_intrinsic(builder: Any, name: str, *arguments: Any) -> Any:
    """One of LLVM's functions of numbers, or of lanes."""
    kind = arguments[0].type
    name = f"llvm.{name}.{'f64' if kind == ir.DoubleType() else f'v{LANES}f64'}"
    function = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(kind, [kind] * len(arguments)), name
    )
    return builder.call(function, arguments)


def _widen(function: Any, count: int, kind: Any, result: Any, emit: Callable[..., Any]) -> None:
    """Let `function` take `count` arguments of `kind`, any but one of which may be a single value."""

    def signature(*given: Any) -> Any:
        fits = all(each == kind or isinstance(each, types.Number | types.Boolean) for each in given)
        return result(*[kind] * count) if len(given) == count and kind in given and fits else None

    instruction(function, signature, [kind] * count, lambda _, builder, __, values: emit(builder, *values))


def _greater(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", b, a), b, a)


def _lesser(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", b, a), b, a)


def _widen_python() -> None:
    for name, emitted in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
        for function in (getattr(operator, name), getattr(operator, f"i{name}")):
            _widen(function, 2, NUMBERS, NUMBERS, getattr(ir.IRBuilder, emitted))
    for name, emitted in (("and", "and_"), ("or", "or_"), ("xor", "xor")):
        for function in (getattr(operator, emitted), getattr(operator, f"i{name}")):
            _widen(function, 2, MASK, MASK, getattr(ir.IRBuilder, emitted))
    for name, sign in (("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">="), ("eq", "=="), ("ne", "!=")):
        _widen(
            getattr(operator, name), 2, NUMBERS, MASK, lambda at, a, b, sign=sign: at.fcmp_ordered(sign, a, b)
        )
    for function, name, count in ((abs, "fabs", 1), (math.sqrt, "sqrt", 1), (math.copysign, "copysign", 2)):
        _widen(
            function,
            count,
            NUMBERS,
            NUMBERS,
            lambda at, *values, name=name: call_intrinsic(at, name, *values),
        )
    _widen(operator.neg, 1, NUMBERS, NUMBERS, ir.IRBuilder.fneg)
    _widen(min, 2, NUMBERS, NUMBERS, _lesser)
    _widen(max, 2, NUMBERS, NUMBERS, _greater)


_widen_python()


def lane_numbers() -> float:
    """0, 1, 2 and 3."""
    return 0.0


def where(mask: bool, chosen: T, otherwise: T) -> T:
    """Of numbers or of vectors. Both are worked out, so one that is not chosen may be a NaN."""
    return chosen if mask else otherwise


def any_of(mask: bool) -> bool:
    return mask


def is_not(mask: bool) -> bool:
    return not mask


def total(lanes: T) -> T:
    """Of lanes, or of each in a tuple. It adds pairs first, so a car's left and right count alike."""
    return lanes


def totals(x: float, y: float, z: float) -> float:
    """The `total` of each, in the first three lanes. The last is zero."""
    return x


def greatest(lanes: float) -> float:
    return lanes


def lane(lanes: T, number: int) -> T:
    """One of them, or of each in a tuple."""
    return lanes


def least(lanes: float) -> float:
    return lanes


def first_of(mask: bool) -> int:
    """The number of the first lane that is set, or 4."""
    return 0 if mask else LANES


def load(field: Floats) -> float:
    """A `Wide` field, as lanes."""
    return float(field[0])


def store(field: Floats, lanes: float) -> None:
    field[:] = lanes


def _reshaped(kind: Any, leaf: Any) -> Any:
    """The type `kind`, a tuple at any depth, with `leaf` for all that it holds."""
    if not isinstance(kind, types.BaseNamedTuple):
        return leaf
    return types.BaseTuple.from_types([_reshaped(part, leaf) for part in kind], kind.instance_class)


def _each(context: Any, builder: Any, kind: Any, emit: Callable[..., Any], *values: Any) -> Any:
    """A value of `kind`, with `emit` applied to what `values` hold at each place in it."""
    if not isinstance(kind, types.BaseNamedTuple):
        return emit(*values)
    parts = [
        _each(context, builder, part, emit, *(builder.extract_value(value, i) for value in values))
        for i, part in enumerate(kind)
    ]
    return context.make_tuple(builder, kind, parts)


def _type_where(mask: Any, chosen: Any, otherwise: Any) -> Any:
    kind = _reshaped(chosen, NUMBERS if mask == MASK else types.float64)
    return kind(mask, kind, kind)


def _lower_where(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _each(
        context, builder, signature.return_type, lambda a, b: builder.select(values[0], a, b), *values[1:]
    )


def _reduced(builder: Any, combine: Callable[..., Any], value: Any) -> Any:
    for order in ([1, 0, 3, 2], [2, 3, 0, 1]):
        value = combine(builder, value, _shuffled(builder, value, order))
    return builder.extract_element(value, _INDEX(0))


def _lower_total(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _each(
        context, builder, signature.return_type, lambda a: _reduced(builder, ir.IRBuilder.fadd, a), *values
    )


def _lower_lane(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _each(
        context, builder, signature.return_type, lambda a: builder.extract_element(a, values[1]), values[0]
    )


def _emit_any(builder: Any, mask: Any) -> Any:
    return cgutils.is_not_null(builder, builder.bitcast(mask, ir.IntType(LANES)))


def _emit_first(builder: Any, mask: Any) -> Any:
    word = ir.IntType(64)
    bits = builder.or_(builder.zext(builder.bitcast(mask, ir.IntType(LANES)), word), word(1 << LANES))
    return builder.cttz(bits, ir.IntType(1)(1))


def _emit_totals(builder: Any, x: Any, y: Any, z: Any) -> Any:
    def folded(a: Any, b: Any, first: list[int], second: list[int]) -> Any:
        kind = ir.VectorType(_INDEX, LANES)
        return builder.fadd(*(builder.shuffle_vector(a, b, kind(order)) for order in (first, second)))

    pairs = [
        folded(a, b, [0, 4, 2, 6], [1, 5, 3, 7]) for a, b in ((x, y), (z, NUMBERS.vector([0.0] * LANES)))
    ]
    return folded(pairs[0], pairs[1], [0, 1, 6, 7], [2, 3, 4, 5])


def _lanes_at(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    first = address_in(context, builder, signature.args[0], values[0])[0]
    return builder.bitcast(first, NUMBERS.vector.as_pointer())


def _lower_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_lanes_at(context, builder, signature, values), align=8)


def _opaque(builder: Any, lanes: Any) -> Any:
    """LLVM turns a choice between a new value and the stored one into a masked store, slow on AMD."""
    return call_intrinsic(builder, "arithmetic.fence", lanes)


def _lower_store(context: Any, builder: Any, signature: Any, values: Any) -> None:
    builder.store(_opaque(builder, values[1]), _lanes_at(context, builder, signature, values), align=8)


def _type_narrowed(kind: Any, *number: Any) -> Any:
    return _reshaped(kind, types.float64)(_reshaped(kind, NUMBERS), *number)


instruction(lane_numbers, NUMBERS, [], lambda *_: NUMBERS.vector([float(i) for i in range(LANES)]))
instruction(where, _type_where, [types.Any] * 3, _lower_where)
instruction(total, _type_narrowed, [types.Any], _lower_total)
instruction(lane, _type_narrowed, [types.Any] * 2, _lower_lane)
_widen(any_of, 1, MASK, types.boolean, _emit_any)
_widen(is_not, 1, MASK, MASK, lambda at, mask: at.xor(mask, MASK.vector([True] * LANES)))
_widen(greatest, 1, NUMBERS, types.float64, lambda at, lanes: _reduced(at, _greater, lanes))
_widen(totals, 3, NUMBERS, NUMBERS, _emit_totals)
_widen(least, 1, NUMBERS, types.float64, lambda at, lanes: _reduced(at, _lesser, lanes))
_widen(first_of, 1, MASK, types.int64, _emit_first)
instruction(load, lambda field: NUMBERS(field), [types.Any], _lower_load)
instruction(store, lambda field, _: types.void(field, NUMBERS), [types.Any] * 2, _lower_store)
