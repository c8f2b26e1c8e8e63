"""Places and directions on the ground as complex numbers, singly or in arrays, alike on every machine.

Sums, and products with a real number or with `1j`, are safe as they are. For the rest, see `array_math`.
"""

from typing import Any

from numpy.typing import NDArray

from fishtail.compute import array_math


def as_complex(points: NDArray[Any]) -> Any:
    """From x and y along the last axis."""
    return points[..., 0] + 1j * points[..., 1]


def direction(angle: Any) -> Any:
    return array_math.cos(angle) + 1j * array_math.sin(angle)


def modulus(z: Any) -> Any:
    return array_math.hypot(z.real, z.imag)


def phase(z: Any) -> Any:
    return array_math.arctan2(z.imag, z.real)


def product(a: Any, b: Any) -> Any:
    return (a.real * b.real - a.imag * b.imag) + 1j * (a.real * b.imag + a.imag * b.real)


def rotated(z: Any, angle: Any) -> Any:
    return product(z, direction(angle))


def angle_between(first: Any, second: Any) -> Any:
    """The turn, anticlockwise, that takes the direction of `first` to that of `second`."""
    return phase(product(second, first.conjugate()))
