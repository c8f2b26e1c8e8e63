"""Sine, cosine, arctangent, exponential and logarithm, good to a few units in the last place.

Those of the C library differ between systems. These use only +, -, *, / and square roots, which IEEE 754
rounds exactly, so they give the same bits everywhere, compiled or not. Each reduces its argument to a short
range, and sums a Taylor series there.
"""

import math
from typing import Any, TypeVar

from fishtail.compute.kernels import kernel, outlined_kernel

Number = TypeVar("Number", bound=Any)

# Sums that make pi/2 and log 2. The parts are short, so their products with a whole number are exact.
_QUARTER_TURN = (1.570796325802803, 9.920935739593517e-10, 5.721188709663575e-18, 1.6446256936324258e-26)
_LOG_2 = (0.6931471805592082, 7.371002565167799e-13)
_ARCTANGENTS = (
    0.0,
    0.12435499454676144,
    0.24497866312686414,
    0.35877067027057225,
    0.4636476090008061,
    0.5585993153435624,
    0.6435011087932844,
    0.7188299996216245,
    0.7853981633974483,
)  # of 0, 1/8, 2/8 and so on
_ROUNDER = 1.5 * 2.0**52  # a sum of this size has no bits for a fraction
_WIDEST_ANGLE = 2.0**50


@outlined_kernel
def _shifted_sine(angle: float, quarter_turns: int) -> float:
    """Past 1e8 rad, the error grows to the spacing of the angles themselves."""
    if not abs(angle) < _WIDEST_ANGLE:
        return math.nan
    turns = angle * (2.0 / math.pi) + _ROUNDER - _ROUNDER
    a, b, c, d = _QUARTER_TURN
    x = angle - turns * a - turns * b - turns * c - turns * d
    quadrant, s = int(turns) + quarter_turns, x * x
    if quadrant & 1:
        tail = 1 / 3628800 - s * (1 / 479001600 - s * (1 / 87178291200 - s * (1 / 20922789888000)))
        value = 1.0 - s * (1 / 2 - s * (1 / 24 - s * (1 / 720 - s * (1 / 40320 - s * tail))))
    else:
        tail = 1 / 39916800 - s * (1 / 6227020800 - s * (1 / 1307674368000 - s * (1 / 355687428096000)))
        value = x - x * s * (1 / 6 - s * (1 / 120 - s * (1 / 5040 - s * (1 / 362880 - s * tail))))
    return -value if quadrant & 2 else value


@kernel
def sin(angle: float) -> float:
    return _shifted_sine(angle, 0)


@kernel
def cos(angle: float) -> float:
    return _shifted_sine(angle, 1)


@kernel
def tan(angle: float) -> float:
    return _shifted_sine(angle, 0) / _shifted_sine(angle, 1)


@outlined_kernel
def atan2(y: float, x: float) -> float:
    """By atan(r) = atan(c) + atan((r - c) / (1 + r c)), where c is the eighth below the ratio r."""
    if math.isnan(x) or math.isnan(y):
        return math.nan
    short, long = min(abs(x), abs(y)), max(abs(x), abs(y))
    ratio = short / long if short < long else 1.0 if long else 0.0
    eighths = int(8.0 * ratio)
    t = (ratio - eighths / 8.0) / (1.0 + ratio * (eighths / 8.0))
    s = t * t
    tail = 1 / 11 - s * (1 / 13 - s * (1 / 15 - s * (1 / 17)))
    angle = _ARCTANGENTS[eighths] + (t - t * s * (1 / 3 - s * (1 / 5 - s * (1 / 7 - s * (1 / 9 - s * tail)))))
    angle = math.pi / 2 - angle if abs(y) > abs(x) else angle
    return math.copysign(math.pi - angle if math.copysign(1.0, x) < 0.0 else angle, y)


@kernel
def atan(ratio: float) -> float:
    return atan2(ratio, 1.0)


@kernel
def _small_expm1(x: float) -> float:
    """For an `x` within log(2) / 2 of zero."""
    tail = 1 / 3628800 + x * (1 / 39916800 + x * (1 / 479001600 + x * (1 / 6227020800)))
    tail = 1 / 720 + x * (1 / 5040 + x * (1 / 40320 + x * (1 / 362880 + x * tail)))
    return x + x * x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * tail))))


@outlined_kernel
def exp(x: float) -> float:
    if not abs(x) < 750.0:
        return 0.0 if x < 0.0 else x * math.inf
    doublings = x * (1.0 / _LOG_2[0]) + _ROUNDER - _ROUNDER
    rest, half = x - doublings * _LOG_2[0] - doublings * _LOG_2[1], int(doublings) // 2
    # In two steps, since the power alone may be out of range.
    value: float = (1.0 + _small_expm1(rest)) * 2.0**half * 2.0 ** (int(doublings) - half)
    return value


@kernel
def expm1(x: float) -> float:
    return _small_expm1(x) if abs(x) < _LOG_2[0] / 2 else exp(x) - 1.0


@kernel
def hypot(x: float, y: float) -> float:
    """For lengths whose squares do not overflow."""
    return math.sqrt(x * x + y * y)


@kernel
def square(x: Number) -> Number:
    """Python gives `x ** 2` to the C library."""
    squared: Number = x * x
    return squared


def log(x: float) -> float:
    """By log(m) = 2 atanh((m - 1) / (m + 1)), with m near 1. For a positive `x`, outside kernels."""
    mantissa, exponent = math.frexp(x)
    if mantissa < math.sqrt(0.5):
        mantissa, exponent = 2 * mantissa, exponent - 1
    t, tail = (mantissa - 1) / (mantissa + 1), 0.0
    for odd in range(23, 1, -2):
        tail = t * t * (1 / odd + tail)
    return exponent * _LOG_2[0] + (2 * t + (2 * t * tail + exponent * _LOG_2[1]))
