"""Checks on what callers pass to every step: a plain value goes straight through, the rest to `checks`."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from fishtail.common import checks
from fishtail.common.checks import LARGEST
from fishtail.common.errors import InputError, brief

_LOWEST = -LARGEST


class Vec2(NamedTuple):
    """A point or a direction in two dimensions."""

    x: float
    y: float


# A pair, a mapping with x and y, or anything with those attributes, such as a pygame vector or a state.
Point = Any


def number(value: object, name: str) -> float:
    """`value` as a plain float."""
    if type(value) is float and _LOWEST < value < LARGEST:
        return value
    return checks.number(name, value, _LOWEST, LARGEST)


def held_to(value: object, low: float, name: str) -> float:
    """A control, held between `low` and 1."""
    if type(value) is float and low <= value <= 1.0:
        return value
    if type(value) is int and 0 <= value <= 1:
        return 1.0 if value else 0.0
    return clamp(number(value, name), low, 1.0)


def not_negative(value: object, name: str) -> float:
    if type(value) is float and 0.0 <= value < LARGEST:
        return value
    return checks.number(name, number(value, name), 0)


def positive(value: object, name: str) -> float:
    checked = number(value, name)
    if checked <= 0:
        raise InputError(f"{name} must be above 0, got {checked:g}")
    return checked


def whole(value: object, name: str, low: int, high: float = LARGEST) -> int:
    if isinstance(value, bool):
        raise InputError(f"{name} must be a whole number, got {value}")
    return checks.whole_number(name, value, low, high)


def switch(value: object, name: str) -> bool:
    return value if value is False or value is True else checks.switch(name, value)


def side_of(value: object, name: str) -> int:
    """-1 or 1, by the sign of `value`."""
    checked = number(value, name)
    if checked == 0:
        raise InputError(f"{name} must be -1 or 1, got 0")
    return 1 if checked > 0 else -1


def point(value: Point, name: str) -> tuple[float, float]:
    try:
        if type(value) is tuple:
            x, y = value
        elif isinstance(value, Mapping):
            x, y = value["x"], value["y"]
        else:
            x, y = (value.x, value.y) if hasattr(value, "x") else value
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(f"{name} must be a point (x, y), got {brief(value)}") from None
    return number(x, name), number(y, name)


def direction(value: Point, name: str) -> Vec2:
    """`value` at unit length."""
    x, y = point(value, name)
    length = math.hypot(x, y)
    if length < 1e-100:
        raise InputError(f"{name} must have a direction, got ({x:g}, {y:g})")
    return Vec2(x / length, y / length)


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value
