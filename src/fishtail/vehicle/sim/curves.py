"""The Magic Formula, by polynomials. They are good to 1e-5, and several times as fast as the library's."""

import math

from fishtail.compute.expressions import multiply_add
from fishtail.compute.kernels import kernel
from fishtail.compute.simd import where

_LEAST_SLIDING_FORCE = 0.05  # of the peak; a formula with a shape over 2 would turn negative


@kernel
def normalised_force(x: float, shape: float, curvature: float) -> float:
    """Force over peak force, for an `x` (Pacejka's B times slip) of 0 or more."""
    angle = shape * _arctangent(multiply_add(curvature, _arctangent(x) - x, x))
    return _sine(min(angle, max(math.pi - angle, _LEAST_SLIDING_FORCE)))


@kernel
def _arctangent(x: float) -> float:
    near = min(x, 1.0) / max(x, 1.0)
    second = near * near
    fourth = second * second
    high = multiply_add(multiply_add(-0.0117212, second, 0.05265332), fourth, 0.19354346)
    high = multiply_add(-0.11643287, second, high)
    angle = near * multiply_add(high, fourth, multiply_add(-0.33262347, second, 0.99997726))
    return where(x > 1.0, math.pi / 2 - angle, angle)


@kernel
def _sine(angle: float) -> float:
    """From 0 to a right angle."""
    second = angle * angle
    high = multiply_add(-0.00018363, second, 0.00830629)
    return angle * multiply_add(high, second * second, multiply_add(-0.16664824, second, 0.9999966))
