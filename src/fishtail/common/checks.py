"""Checks on the arguments that users pass. Each returns the value in its plain form.

NumPy is imported late, because the retro model uses these and runs without it.
"""

import math
import operator
from typing import TYPE_CHECKING, Any

from fishtail.common.errors import InputError, brief

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

MAX_COORDINATE = 1e7
LARGEST = 1e15  # far beyond any track, and small enough that no product in a step overflows


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    try:
        plain = math.nan if isinstance(value, str | bytes) else float(value)
    except (TypeError, ValueError, OverflowError):
        plain = math.nan
    if not math.isfinite(plain):
        raise InputError(f"{name} must be a finite number, got {brief(value)}")
    if not low <= plain <= high:
        raise InputError(f"{name} must be {between(low, high)}, got {plain:g}")
    return plain


def whole_number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> int:
    try:
        plain = int(value) if isinstance(value, float) and value.is_integer() else operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be a whole number, got {brief(value)}") from None
    if not low <= plain <= high:
        raise InputError(f"{name} must be {between(low, high)}, got {brief(plain)}")
    return plain


def switch(name: str, value: Any) -> bool:
    """A button or a flag. Key tables and NumPy give 0 and 1."""
    if getattr(value, "ndim", 0) == 0 and value in (0, 1):
        return bool(value)
    raise InputError(f"{name} must be true or false, got {brief(value)}")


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


def finite_array(name: str, value: Any, limit: float = MAX_COORDINATE) -> "NDArray[np.float64]":
    """A new C-ordered array of floats."""
    import numpy as np

    try:
        array = np.array(value, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be an array of numbers, got {brief(value)}") from None
    usable = np.abs(array) <= limit
    if not usable.all():
        place = tuple(int(i) for i in np.argwhere(~usable)[0])
        label = f"{name}{list(place)}" if place else name
        bound = f" within {limit:g} of zero" if math.isfinite(array[place]) else ""
        raise InputError(f"{label} must be a finite number{bound}, got {array[place]:g}")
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


def between(low: float, high: float, is_open: bool = False) -> str:
    """A range, in words."""
    if is_open:
        return f"above {low:g}" + f" and below {high:g}" * (high < math.inf)
    least, most = (f"{end:.0f}" if 1e6 <= abs(end) < 1e10 else f"{end:g}" for end in (low, high))
    return f"at least {least}" if high == math.inf else f"from {least} to {most}"
