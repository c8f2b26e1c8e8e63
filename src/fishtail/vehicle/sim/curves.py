"""The Magic Formula, by polynomials. They are good to 1e-5, and several times as fast as the library's."""

import math

from fishtail.compute.expressions import multiply_add
from fishtail.compute.kernels import kernel
from fishtail.compute.simd import where
from fishtail.compute.vectors import clamp

_LEAST_SLIDING_FORCE = 0.05  # of the peak; a formula with a shape over 2 would turn negative


@kernel
def normalised_force(x: float, shape: float, curvature: float) -> float:
    """Force over peak force, for an `x` (Pacejka's B times slip) of 0 or more."""
    angle = _magic_angle(x, shape, curvature)
    return _sine(min(angle, max(math.pi - angle, _LEAST_SLIDING_FORCE)))


@kernel
def falloff(x: float, shape: float, curvature: float) -> float:
    """The formula's cosine form, which is 1 at an `x` of 0."""
    return _sine(max(math.pi / 2 - _magic_angle(abs(x), abs(shape), curvature), -math.pi / 2))


@kernel
def sine_of_arctangent(shape: float, x: float) -> float:
    """sin(shape atan x)"""
    angle = shape * signed_arctangent(x)
    return _sine(max(min(abs(angle), math.pi - abs(angle)), -math.pi / 2)) * math.copysign(1.0, angle)


@kernel
def cosine_of_arctangent(x: float) -> float:
    return 1.0 / math.sqrt(multiply_add(x, x, 1.0))


@kernel
def signed_arctangent(x: float) -> float:
    return math.copysign(_arctangent(abs(x)), x)


@kernel
def exponential(x: float) -> float:
    """As the eighth power of a short series. It loses accuracy past an `x` of 2 either way."""
    small = clamp(x, -8.0, 8.0) * 0.125
    root = 1.0 + small * (1.0 + small * (1 / 2 + small * (1 / 6 + small * (1 / 24))))
    root *= root
    root *= root
    return root * root


@kernel
def _magic_angle(x: float, shape: float, curvature: float) -> float:
    return shape * _arctangent(multiply_add(curvature, _arctangent(x) - x, x))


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
    """Within a right angle of 0."""
    second = angle * angle
    high = multiply_add(-0.00018363, second, 0.00830629)
    return angle * multiply_add(high, second * second, multiply_add(-0.16664824, second, 0.9999966))
