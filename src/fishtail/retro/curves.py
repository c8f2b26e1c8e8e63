"""Curves: a constant, or a table of points joined by straight lines."""

from collections.abc import Mapping, Sequence
from itertools import islice, pairwise
from numbers import Real
from typing import Any

from fishtail.common.errors import SpecError, brief
from fishtail.retro.checks import number, positive

Curve = float | Sequence[Sequence[float]]

MAX_CURVE_POINTS = 1024


def eval_curve(c: Curve, x: float) -> float:
    """The curve's value at `x`. A table is level beyond its ends."""
    return sample(checked_curve(c, "the curve"), number(x, "x"))


def curve_max(c: Curve) -> float:
    """The curve's largest value."""
    return max(values_of(checked_curve(c, "the curve")))


def scale_curve(c: Curve, kx: float, ky: float) -> Curve:
    """The curve stretched by `kx` along x and by `ky` along y."""
    curve, kx, ky = checked_curve(c, "the curve"), positive(kx, "kx"), number(ky, "ky")
    if isinstance(curve, int | float):
        return curve * ky
    return tuple((x * kx, y * ky) for x, y in curve)


def sample(curve: Curve, x: float) -> float:
    """`eval_curve` for a curve that `checked_curve` has returned."""
    if isinstance(curve, float):
        return curve
    x0, y0 = curve[0]
    if x <= x0:
        return y0
    for x1, y1 in curve:
        if x < x1:
            return y0 + (y1 - y0) * (x - x0) / (x1 - x0)
        x0, y0 = x1, y1
    return y0


def values_of(curve: Curve) -> list[float]:
    return [curve] if isinstance(curve, int | float) else [y for _, y in curve]


def checked_curve(curve: Any, name: str) -> Curve:
    """`curve` as a float, or as a sorted tuple of pairs of floats."""
    if isinstance(curve, Real):
        return number(curve, name)
    try:
        pairs = [] if isinstance(curve, Mapping) else [(x, y) for x, y in islice(curve, MAX_CURVE_POINTS + 1)]
    except (TypeError, ValueError):
        pairs = []
    if not pairs:
        raise SpecError(f"{name} must be a number or a list of [x, y] points, got {brief(curve)}")
    if len(pairs) > MAX_CURVE_POINTS:
        raise SpecError(f"{name} has more than the limit of {MAX_CURVE_POINTS} points")
    table = tuple((number(x, f"each x of {name}"), number(y, f"each y of {name}")) for x, y in pairs)
    for (before, _), (after, _) in pairwise(table):
        if after < before:
            raise SpecError(f"{name} must be sorted by x, but {after:g} comes after {before:g}")
    return table
