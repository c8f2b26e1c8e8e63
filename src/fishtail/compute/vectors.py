"""Vectors and rotations as plain values, for kernels and for Python alike."""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from numba import types
from numba.extending import lower_builtin, lower_cast

from fishtail.compute.compiler import instruction
from fishtail.compute.elementary import cos, sin
from fishtail.compute.expressions import expression, multiply_add
from fishtail.compute.kernels import kernel
from fishtail.compute.records import Floats
from fishtail.compute.simd import NUMBERS
from fishtail.compute.spans import address_in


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

_VEC3_TYPE, _LANES_VEC3_TYPE = (types.NamedUniTuple(kind, 3, Vec3) for kind in (types.float64, NUMBERS))


def _is_vec3(kind: Any) -> bool:
    return getattr(kind, "instance_class", None) is Vec3


@lower_cast(types.BaseNamedTuple, _LANES_VEC3_TYPE)  # type: ignore[untyped-decorator]
def _spread(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    parts = [context.cast(builder, builder.extract_value(value, i), source[i], NUMBERS) for i in range(3)]
    return context.make_tuple(builder, target, parts)


def _compile_operator(symbol: Callable[..., Any], emitted: str, scales: bool = False) -> None:
    """Give kernels one of `Vec3`'s operators, as three machine instructions. A component may be lanes."""
    plain = (_VEC3_TYPE, types.float64 if scales else _VEC3_TYPE)
    wide = (_LANES_VEC3_TYPE, NUMBERS if scales else _LANES_VEC3_TYPE)

    def signature(left: Any, right: Any) -> Any:
        if not _is_vec3(left) or _is_vec3(right) == scales:
            return None
        is_wide = NUMBERS in (*left, *([right] if scales else right))
        return wide[0](*wide) if is_wide else plain[0](*plain)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = arguments
        parts = [
            getattr(builder, emitted)(
                builder.extract_value(left, axis), right if scales else builder.extract_value(right, axis)
            )
            for axis in range(3)
        ]
        return context.make_tuple(builder, signature.return_type, parts)

    instruction(symbol, signature, list(plain), lower)
    lower_builtin(symbol, *wide)(lower)


_compile_operator(operator.add, "fadd")
_compile_operator(operator.iadd, "fadd")
_compile_operator(operator.sub, "fsub")
_compile_operator(operator.isub, "fsub")
_compile_operator(operator.mul, "fmul", scales=True)


@expression
def add_scaled(base: Vec3, step: Vec3, factor: float) -> Vec3:
    """`base + step * factor`"""
    x, y, z = step
    return Vec3(
        multiply_add(x, factor, base.x), multiply_add(y, factor, base.y), multiply_add(z, factor, base.z)
    )


def vec(field: Floats) -> Vec3:
    """The value of a `Vector` field. A `WideVector` gives lanes."""
    return Vec3(field[0], field[1], field[2])


def put(field: Floats, value: Vec3) -> None:
    field[0], field[1], field[2] = value


def quat(field: Floats) -> Quat:
    return Quat(field[0], field[1], field[2], field[3])


def put_quat(field: Floats, value: Quat) -> None:
    field[0], field[1], field[2], field[3] = value


def _compile_access(read: Callable[..., Any], write: Callable[..., Any], kind: Any) -> None:
    def value_type(field: Any) -> Any:
        if _is_vec3(field):  # a field of four gathered rows
            return field
        return types.NamedUniTuple(
            NUMBERS if getattr(field, "ndim", 1) == 2 else types.float64, len(kind._fields), kind
        )

    def places(context: Any, builder: Any, field: Any, value: Any) -> list[Any]:
        element = context.get_value_type(value_type(field).dtype)
        first = builder.bitcast(address_in(context, builder, field, value)[0], element.as_pointer())
        return [builder.gep(first, [context.get_constant(types.int64, i)]) for i in range(len(kind._fields))]

    def lower_read(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if _is_vec3(signature.args[0]):
            return values[0]
        parts = [builder.load(place, align=8) for place in places(context, builder, *signature.args, *values)]
        return context.make_tuple(builder, signature.return_type, parts)

    def lower_write(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for i, place in enumerate(places(context, builder, signature.args[0], values[0])):
            builder.store(builder.extract_value(values[1], i), place, align=8)

    instruction(read, lambda field: value_type(field)(field), [types.Any], lower_read)
    instruction(write, lambda field, _: types.void(field, value_type(field)), [types.Any] * 2, lower_write)


_compile_access(vec, put, Vec3)
_compile_access(quat, put_quat, Quat)


@kernel
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@expression
def dot(a: Vec3, b: Vec3) -> float:
    return multiply_add(a.z, b.z, multiply_add(a.y, b.y, a.x * b.x))


@expression
def cross(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(
        multiply_add(a.y, b.z, -a.z * b.y),
        multiply_add(a.z, b.x, -a.x * b.z),
        multiply_add(a.x, b.y, -a.y * b.x),
    )


@expression
def times(a: Vec3, b: Vec3) -> Vec3:
    """The product, component by component."""
    return Vec3(a.x * b.x, a.y * b.y, a.z * b.z)


@expression
def absolute(a: Vec3) -> Vec3:
    return Vec3(abs(a.x), abs(a.y), abs(a.z))


@kernel
def length(a: Vec3) -> float:
    return math.sqrt(dot(a, a))


@kernel
def unit(a: Vec3) -> Vec3:
    return a * (1.0 / length(a))


@expression
def axes_of(q: Quat) -> Axes:
    x, y, z, w = q
    return Axes(
        Vec3(1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y + z * w), 2.0 * (x * z - y * w)),
        Vec3(2.0 * (x * y - z * w), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z + x * w)),
        Vec3(2.0 * (x * z + y * w), 2.0 * (y * z - x * w), 1.0 - 2.0 * (x * x + y * y)),
    )


@expression
def to_world(axes: Axes, local: Vec3) -> Vec3:
    return add_scaled(add_scaled(axes.forward * local.x, axes.left, local.y), axes.up, local.z)


@expression
def to_local(axes: Axes, world: Vec3) -> Vec3:
    return Vec3(dot(axes.forward, world), dot(axes.left, world), dot(axes.up, world))


@expression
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
        scale = 0.5 * sin(half) / half
        cosine = cos(half)
    return Quat(turn.x * scale, turn.y * scale, turn.z * scale, cosine)


@kernel
def from_angles(heading: float, pitch: float = 0.0, roll: float = 0.0) -> Quat:
    """Yaw, then pitch, then roll, as in ISO 8855: positive pitch is nose down."""
    yawed = compose(rotation_by(Vec3(0.0, 0.0, heading)), rotation_by(Vec3(0.0, pitch, 0.0)))
    return normalised(compose(yawed, rotation_by(Vec3(roll, 0.0, 0.0))))


@kernel
def blend(a: Quat, b: Quat, share: float) -> Quat:
    """A rotation `share` of the way from `a` to a nearby `b`."""
    toward, rest = math.copysign(share, a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w), 1.0 - share
    x, y = a.x * rest + b.x * toward, a.y * rest + b.y * toward
    return normalised(Quat(x, y, a.z * rest + b.z * toward, a.w * rest + b.w * toward))
