"""Small formulas that are written straight into their callers' machine code.

Numba takes a twentieth of a second to compile even a dot product, and again for each mix of numbers and
lanes. An expression is instead run once for each call in a kernel, on symbols that emit an instruction for
each operation. So it may use only arithmetic, `abs`, `multiply_add`, named tuples and other expressions.
"""

from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar

from llvmlite import ir
from numba import types

from fishtail.compute.compiler import instruction
from fishtail.compute.simd import NUMBERS, call_intrinsic

F = TypeVar("F", bound=Callable[..., Any])


def multiply_add(a: float, b: float, c: float) -> float:
    """`a * b + c`, which kernels round once, on every processor. Python rounds it twice."""
    return a * b + c


def _type_multiply_add(*given: Any) -> Any:
    kind = NUMBERS if NUMBERS in given else types.float64
    return kind(kind, kind, kind)


instruction(
    multiply_add,
    _type_multiply_add,
    [types.Any] * 3,
    lambda context, builder, signature, values: call_intrinsic(builder, "fma", *values),
)


class _Symbol:
    """A number or lanes. While a call is only being typed, there is no builder and no value."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        self.context, self.builder, self.kind, self.value = context, builder, kind, value

    def emit(self, operation: Callable[..., Any], *operands: Any) -> "_Symbol":
        is_wide = any(getattr(each, "kind", None) == NUMBERS for each in operands)
        result = _Symbol(self.context, self.builder, NUMBERS if is_wide else types.float64, None)
        if self.builder:
            result.value = operation(self.builder, *map(result.cast, operands))
        return result

    def cast(self, other: Any) -> Any:
        if isinstance(other, _Symbol):
            return self.context.cast(self.builder, other.value, other.kind, self.kind)
        return self.context.cast(self.builder, ir.DoubleType()(other), types.float64, self.kind)

    def __neg__(self) -> "_Symbol":
        return self.emit(ir.IRBuilder.fneg, self)

    def __abs__(self) -> "_Symbol":
        return self.emit(lambda builder, value: call_intrinsic(builder, "fabs", value), self)


def _give_operator(name: str, operation: Callable[..., Any]) -> None:
    setattr(_Symbol, f"__{name}__", lambda self, other: self.emit(operation, self, other))
    setattr(_Symbol, f"__r{name}__", lambda self, other: self.emit(operation, other, self))


_give_operator("add", ir.IRBuilder.fadd)
_give_operator("sub", ir.IRBuilder.fsub)
_give_operator("mul", ir.IRBuilder.fmul)


def _fused(a: _Symbol, b: Any, c: Any) -> _Symbol:
    return a.emit(lambda builder, *values: call_intrinsic(builder, "fma", *values), a, b, c)


_SYMBOLIC: dict[str, Any] = {
    "multiply_add": _fused
}  # what an expression's names mean while it runs on symbols


def _symbols(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if not isinstance(kind, types.BaseNamedTuple):
        return _Symbol(context, builder, kind, value)
    parts = (builder and builder.extract_value(value, i) for i in range(len(kind)))
    return kind.instance_class(*(_symbols(context, builder, *pair) for pair in zip(kind, parts, strict=True)))


def _type_of(result: Any) -> Any:
    if isinstance(result, _Symbol):
        return result.kind
    return types.BaseTuple.from_types([_type_of(part) for part in result], type(result))


def _value_of(context: Any, builder: Any, result: Any) -> Any:
    if isinstance(result, _Symbol):
        return result.value
    return context.make_tuple(
        builder, _type_of(result), [_value_of(context, builder, part) for part in result]
    )


def expression(function: F) -> F:
    """Let kernels call `function`, on numbers or lanes. From Python it runs as it is written."""
    symbolic = _SYMBOLIC[function.__name__] = FunctionType(
        function.__code__, function.__globals__ | _SYMBOLIC
    )

    def signature(*kinds: Any) -> Any:
        return _type_of(symbolic(*(_symbols(None, None, kind, None) for kind in kinds)))(*kinds)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = zip(signature.args, values, strict=True)
        return _value_of(context, builder, symbolic(*(_symbols(context, builder, *pair) for pair in given)))

    instruction(function, signature, [types.Any] * function.__code__.co_argcount, lower)
    return function
