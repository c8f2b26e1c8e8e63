"""Vectors and rotations as plain values, for kernels and for Python alike."""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, overload, type_callable

from fishtail.common.kernels import kernel
from fishtail.common.records import Floats


class Vec3(NamedTuple):
    x: float
    y: float
    z: float

    def __add__(self, other: "Vec3") -> "Vec3":  # type: ignore[override]
        return Vec3(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: "Vec3") -> "Vec3":
        return Vec3(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, factor: float) -> "Vec3":  # type: ignore[override]
        return Vec3(self.x * factor, self.y * factor, self.z * factor)


class Quat(NamedTuple):
    x: float
    y: float
    z: float
    w: float


class Axes(NamedTuple):
    """A body's axes in the world: the columns of its rotation matrix."""

    forward: Vec3
    left: Vec3
    up: Vec3


ZERO = Vec3(0.0, 0.0, 0.0)
UP = Vec3(0.0, 0.0, 1.0)
WORLD_AXES = Axes(Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0), UP)

_VEC3_TYPE = types.NamedUniTuple(types.float64, 3, Vec3)


def _compile_operator(symbol: Callable[..., Any], instruction: str, operand: Any) -> None:
    """Give kernels one of `Vec3`'s operators, as three machine instructions."""

    @type_callable(symbol)  # type: ignore[untyped-decorator]
    def _type(context: Any) -> Any:
        return lambda left, right: _VEC3_TYPE if (left, right) == (_VEC3_TYPE, operand) else None

    @lower_builtin(symbol, _VEC3_TYPE, operand)  # type: ignore[untyped-decorator]
    def _lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = arguments
        parts = [
            getattr(builder, instruction)(
                builder.extract_value(left, axis),
                builder.extract_value(right, axis) if operand == _VEC3_TYPE else right,
            )
            for axis in range(3)
        ]
        return context.make_tuple(builder, _VEC3_TYPE, parts)


_compile_operator(operator.add, "fadd", _VEC3_TYPE)
_compile_operator(operator.iadd, "fadd", _VEC3_TYPE)
_compile_operator(operator.sub, "fsub", _VEC3_TYPE)
_compile_operator(operator.isub, "fsub", _VEC3_TYPE)
_compile_operator(operator.mul, "fmul", types.float64)


def multiply_add(a: float, b: float, c: float) -> float:
    """`a * b + c`, which kernels fuse where the processor can. Unlike `fastmath`, it reorders nothing."""
    return a * b + c


@intrinsic  # type: ignore[untyped-decorator]
def _fused(context: Any, a: Any, b: Any, c: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        double = arguments[0].type
        function = builder.module.declare_intrinsic(
            "llvm.fmuladd", [double], ir.FunctionType(double, [double] * 3)
        )
        return builder.call(function, arguments)

    return types.float64(types.float64, types.float64, types.float64), lower


@overload(multiply_add, jit_options={"forceinline": True})  # type: ignore[untyped-decorator]
def _compile_multiply_add(a: Any, b: Any, c: Any) -> Any:
    def implementation(a: Any, b: Any, c: Any) -> Any:
        return _fused(a, b, c)

    return implementation


@kernel
def add_scaled(base: Vec3, step: Vec3, factor: float) -> Vec3:
    """`base + step * factor`"""
    x, y, z = step
    return Vec3(
        multiply_add(x, factor, base.x), multiply_add(y, factor, base.y), multiply_add(z, factor, base.z)
    )


@kernel
def vec(field: Floats) -> Vec3:
    return Vec3(field[0], field[1], field[2])


@kernel
def put(field: Floats, value: Vec3) -> None:
    field[0], field[1], field[2] = value


@kernel
def quat(field: Floats) -> Quat:
    return Quat(field[0], field[1], field[2], field[3])


@kernel
def put_quat(field: Floats, value: Quat) -> None:
    field[0], field[1], field[2], field[3] = value


@kernel
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@kernel
def dot(a: Vec3, b: Vec3) -> float:
    return multiply_add(a.z, b.z, multiply_add(a.y, b.y, a.x * b.x))


@kernel
def cross(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(
        multiply_add(a.y, b.z, -a.z * b.y),
        multiply_add(a.z, b.x, -a.x * b.z),
        multiply_add(a.x, b.y, -a.y * b.x),
    )


@kernel
def times(a: Vec3, b: Vec3) -> Vec3:
    """The product, component by component."""
    return Vec3(a.x * b.x, a.y * b.y, a.z * b.z)


@kernel
def absolute(a: Vec3) -> Vec3:
    return Vec3(abs(a.x), abs(a.y), abs(a.z))


@kernel
def length(a: Vec3) -> float:
    return math.sqrt(dot(a, a))


@kernel
def unit(a: Vec3) -> Vec3:
    return a * (1.0 / length(a))


@kernel
def axes_of(q: Quat) -> Axes:
    x, y, z, w = q
    return Axes(
        Vec3(1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y + z * w), 2.0 * (x * z - y * w)),
        Vec3(2.0 * (x * y - z * w), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z + x * w)),
        Vec3(2.0 * (x * z + y * w), 2.0 * (y * z - x * w), 1.0 - 2.0 * (x * x + y * y)),
    )


@kernel
def to_world(axes: Axes, local: Vec3) -> Vec3:
    return add_scaled(add_scaled(axes.forward * local.x, axes.left, local.y), axes.up, local.z)


@kernel
def to_local(axes: Axes, world: Vec3) -> Vec3:
    return Vec3(dot(axes.forward, world), dot(axes.left, world), dot(axes.up, world))


@kernel
def compose(a: Quat, b: Quat) -> Quat:
    """The rotation `b`, then `a`."""
    return Quat(
        a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
        a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
        a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w,
        a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
    )


@kernel
def normalised(q: Quat) -> Quat:
    scale = 1.0 / math.sqrt(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w)
    return Quat(q.x * scale, q.y * scale, q.z * scale, q.w * scale)


@kernel
def rotation_by(turn: Vec3) -> Quat:
    """The exponential map: a rotation about `turn` by its length."""
    half_squared = 0.25 * dot(turn, turn)
    if half_squared < 0.01:
        # Taylor series, good to 1e-12 here and several times as fast as the sine and cosine.
        scale = 0.5 - half_squared * (1 / 12 - half_squared * (1 / 240 - half_squared * (1 / 10080)))
        cosine = 1.0 - half_squared * (1 / 2 - half_squared * (1 / 24 - half_squared * (1 / 720)))
    else:
        half = math.sqrt(half_squared)
        scale = 0.5 * math.sin(half) / half
        cosine = math.cos(half)
    return Quat(turn.x * scale, turn.y * scale, turn.z * scale, cosine)


@kernel
def from_angles(heading: float, pitch: float = 0.0, roll: float = 0.0) -> Quat:
    """Yaw, then pitch, then roll, as in ISO 8855: positive pitch is nose down."""
    yawed = compose(rotation_by(Vec3(0.0, 0.0, heading)), rotation_by(Vec3(0.0, pitch, 0.0)))
    return normalised(compose(yawed, rotation_by(Vec3(roll, 0.0, 0.0))))


def blend(a: Quat, b: Quat, share: float) -> Quat:
    """A rotation `share` of the way from `a` to a nearby `b`."""
    toward = math.copysign(share, sum(p * q for p, q in zip(a, b, strict=True)))
    return normalised(Quat(*(p * (1.0 - share) + q * toward for p, q in zip(a, b, strict=True))))
