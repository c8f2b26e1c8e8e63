"""Checks on the arguments that users pass. Each returns the value in its plain form."""

import math
import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fishtail.common.errors import InputError, brief

MAX_COORDINATE = 1e7


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    try:
        plain = math.nan if isinstance(value, str | bytes) else float(value)
    except (TypeError, ValueError, OverflowError):
        plain = math.nan
    if not math.isfinite(plain):
        raise InputError(f"{name} must be a finite number, got {brief(value)}")
    if not low <= plain <= high:
        raise InputError(f"{name} must be {_between(low, high)}, got {plain:g}")
    return plain


def whole_number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> int:
    try:
        plain = int(value) if isinstance(value, float) and value.is_integer() else operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be a whole number, got {brief(value)}") from None
    if not low <= plain <= high:
        raise InputError(f"{name} must be {_between(low, high)}, got {brief(plain)}")
    return plain


def numbers(
    name: str, value: Any, sizes: tuple[int, ...], low: float = -MAX_COORDINATE, high: float = MAX_COORDINATE
) -> tuple[float, ...]:
    """A short sequence, such as a point, whose length is one of `sizes`."""
    if isinstance(value, str | bytes) or not hasattr(value, "__getitem__") or _size(value) not in sizes:
        raise InputError(f"{name} must be {' or '.join(map(str, sizes))} numbers, got {brief(value)}")
    return tuple(number(f"each number of {name}", item, low, high) for item in value)


def vector(name: str, value: Any, limit: float = MAX_COORDINATE) -> tuple[float, float, float]:
    """Three numbers; two leave z at 0."""
    x, y, z, *_ = (*numbers(name, value, (2, 3), -limit, limit), 0.0)
    return x, y, z


def finite_array(name: str, value: Any, limit: float = MAX_COORDINATE) -> NDArray[np.float64]:
    """A new C-ordered array of floats."""
    try:
        array = np.array(value, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be an array of numbers, got {brief(value)}") from None
    usable = np.abs(array) <= limit
    if not usable.all():
        place = tuple(int(i) for i in np.argwhere(~usable)[0])
        label = f"{name}{list(place)}" if place else name
        raise InputError(f"{label} must be a finite number within {limit:g} of zero, got {array[place]:g}")
    return array


def text(name: str, value: Any, longest: int = 200) -> str:
    if not isinstance(value, str) or not 0 < len(value) <= longest:
        raise InputError(f"{name} must be text of 1 to {longest} characters, got {brief(value)}")
    return str(value)


def _size(value: Any) -> int:
    try:
        return len(value)
    except TypeError:
        return -1


def _between(low: float, high: float) -> str:
    return f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
