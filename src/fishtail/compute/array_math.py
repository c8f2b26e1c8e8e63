"""Stand-ins for those of NumPy's functions whose last bit depends on the machine.

NumPy picks its trigonometry by the processor's vector width, gives matrix products to BLAS, and fuses
multiplying with adding where the processor can, in `interp` and complex products among others. These are
built from `elementary`, and from operations that it rounds one at a time.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fishtail.compute import elementary
from fishtail.compute.kernels import bind_types, entry_kernel
from fishtail.compute.records import Floats

_SIN, _COS, _TAN, _EXP, _ATAN2, _INTERP = range(6)


@entry_kernel
def _apply(function: int, x: Floats, other: Floats, values: Floats, out: Floats) -> None:
    """One kernel does for all of them, since each kernel takes time to load."""
    for i in range(len(x)):
        if function == _ATAN2:
            out[i] = elementary.atan2(x[i], other[i])
        elif function == _INTERP:
            low, high = 0, len(other) - 1
            if x[i] < other[low] or x[i] >= other[high]:
                out[i] = values[low if x[i] < other[low] else high]
                continue
            while high - low > 1:
                middle = (low + high) >> 1
                low, high = (middle, high) if other[middle] <= x[i] else (low, middle)
            slope = (values[high] - values[low]) / (other[high] - other[low])
            is_level = x[i] == other[low] or values[low] == values[high]
            out[i] = values[low] if is_level else values[low] + slope * (x[i] - other[low])
        elif function == _EXP:
            out[i] = elementary.exp(x[i])
        elif function == _TAN:
            out[i] = elementary.tan(x[i])
        else:
            out[i] = elementary.sin(x[i]) if function == _SIN else elementary.cos(x[i])


@functools.cache
def _bound() -> Callable[..., None]:
    return bind_types(_apply, 0, *np.zeros((4, 1)))


def _mapped(function: int, x: ArrayLike, other: ArrayLike = (), values: ArrayLike = ()) -> Any:
    given = np.asarray(x, float)
    out = np.empty(given.size)
    tables = (np.asarray(each, float).ravel() for each in (other, values))
    _bound()(function, given.ravel(), *tables, out)
    return out.reshape(given.shape)[()]


def sin(angles: ArrayLike) -> Any:
    return _mapped(_SIN, angles)


def cos(angles: ArrayLike) -> Any:
    return _mapped(_COS, angles)


def tan(angles: ArrayLike) -> Any:
    return _mapped(_TAN, angles)


def exp(powers: ArrayLike) -> Any:
    return _mapped(_EXP, powers)


def arctan2(y: ArrayLike, x: ArrayLike) -> Any:
    if isinstance(y, float) and isinstance(x, float):  # as for one car's heading, where it is quicker
        return np.float64(elementary.atan2(float(y), float(x)))
    return _mapped(_ATAN2, *((y, x) if np.shape(y) == np.shape(x) else np.broadcast_arrays(y, x)))


def arctan(ratios: ArrayLike) -> Any:
    return arctan2(ratios, 1.0)


def hypot(x: Any, y: Any) -> Any:
    return np.sqrt(x * x + y * y)


def interp(x: ArrayLike, known: ArrayLike, values: ArrayLike) -> Any:
    """Linear between the `values` at the rising places `known`, and level beyond them."""
    if not 0 < np.size(known) == np.size(values):
        raise ValueError("interp takes as many values as places, and at least one")
    return _mapped(_INTERP, x, known, values)


def geomspace(first: float, last: float, count: int) -> Any:
    return first * exp(np.linspace(0.0, elementary.log(last / first), count))


def matmul(a: ArrayLike, b: ArrayLike) -> Any:
    """`a @ b`. Where `b` is not a vector, it should have few rows."""
    left, right = np.asarray(a), np.asarray(b)
    if right.ndim == 1:
        return (left * right).sum(axis=-1)
    if not (rows := range(right.shape[-2])):
        return np.matmul(left, right)  # Zeros are the same everywhere.
    terms = (
        left[..., i, None] * (right[..., i, :] if left.ndim == 1 else right[..., i, None, :]) for i in rows
    )
    return functools.reduce(np.add, terms)


def weighted_runs(values: Floats, weights: Floats) -> Any:
    """The weighted sum of each run of `values` that is as long as `weights`, along the first axis."""
    count = len(values) - len(weights) + 1
    return functools.reduce(np.add, (weight * values[i : i + count] for i, weight in enumerate(weights)))


def solve(matrix: Floats, vector: Floats) -> Floats:
    """For a small matrix that is positive definite, by Gauss-Jordan elimination."""
    rows = np.column_stack([matrix, vector])
    for i in range(len(rows)):
        pivot = rows[i] / rows[i, i]
        rows -= np.outer(rows[:, i], pivot)
        rows[i] = pivot
    return rows[:, -1]


def least_squares(columns: Floats, targets: Floats) -> Floats:
    """The weights of a few `columns`, of shape (columns, samples), whose sum is nearest to `targets`."""
    products = (columns[:, None] * columns).sum(axis=-1)
    # A trace of ridge gives an answer where the samples are too few to decide one.
    ridge = np.diag(1e-12 * np.diag(products) + 1e-300)
    return solve(products + ridge, matmul(columns, targets))


def uniform(random: np.random.Generator, low: float, high: float, count: int | None = None) -> Any:
    return low + (high - low) * random.random(count)
