"""Target figures, and how far a result is from them."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fishtail.bench.figures import FIGURES, VERDICTS, figure_key
from fishtail.bench.manoeuvres.transients import SINE_DWELL_LIMITS
from fishtail.bench.runner import Result
from fishtail.common import checks
from fishtail.common.errors import InputError, brief

TOLERANCE = 0.02
MISSING = 12.0  # the residual of a figure that the vehicle cannot set

_SIGNED = ("understeer", "step_overshoot", "sine_dwell")  # the figures that can be 0 or less
_LARGEST = 1e6
_KNEE = 0.1  # of a target's size: residuals are logarithmic above it, and linear below
_VERDICT_MARGIN = 0.03


class Target(NamedTuple):
    figure: str
    value: float

    @property
    def needs(self) -> list[str]:
        return [self.figure, *(SINE_DWELL_LIMITS if self.figure in VERDICTS else ())]

    def error(self, result: Result) -> float | None:
        """As a share of the target, or of 1 if that is 0. A wrong verdict is out by 1."""
        value = result[self.figure]
        return None if value is None else (value - self.value) / (abs(self.value) or 1.0)

    def is_met(self, result: Result) -> bool:
        error = self.error(result)
        return error is not None and abs(error) <= TOLERANCE

    def residual(self, result: Result) -> float:
        """`error` near the target. Far from it, a log ratio, which is nearly linear in the parameters."""
        values = [value for key in self.needs if (value := result[key]) is not None]
        if self.figure in VERDICTS:
            if self.is_met(result):
                return 0.0
            return self._short_of_verdict(values[1:]) if len(values) == len(self.needs) else MISSING
        if not values:
            return MISSING
        knee = _KNEE * (abs(self.value) or 10.0)
        gap = math.asinh(values[0] / knee) - math.asinh(self.value / knee)
        return min(max(gap, 1 - MISSING), MISSING - 1)

    def miss(self, result: Result) -> str:
        figure, value, error = FIGURES[self.figure], result[self.figure], self.error(result)
        if value is None or error is None:
            return f"{self.figure} cannot be measured: {result.reasons[self.figure]}"
        if self.figure in VERDICTS:
            return f"{self.figure} is a {figure.show(value)}, and should be a {figure.show(self.value)}"
        gap = f"{abs(error) * 100:.1f} %" if self.value else f"{abs(error):.3g}"
        side = "over" if error > 0 else "under"
        return f"{self.figure} is {value:.4g}, {gap} {side} its target of {self.value:g}"

    def _short_of_verdict(self, values: list[float]) -> float:
        limits = zip(values, SINE_DWELL_LIMITS.values(), strict=True)
        worst = max(value / high - 1 if low < 0 else 1 - value / low for value, (low, high) in limits)
        return math.asinh(abs(worst)) + _VERDICT_MARGIN


def checked_targets(targets: Mapping[str, float]) -> list[Target]:
    if not isinstance(targets, Mapping) or not targets:
        raise InputError(
            f"targets must give at least one figure, such as top_speed_kmh=250, got {brief(targets)}"
        )
    checked: dict[str, Target] = {}
    for name, value in targets.items():
        if (key := figure_key(name, "target")) in checked:
            raise InputError(f"the target {key} is given twice")
        checked[key] = Target(key, _checked_value(key, value))
    return list(checked.values())


def _checked_value(key: str, value: float) -> float:
    is_flag = isinstance(value, bool | np.bool_)
    if key in VERDICTS:
        if not is_flag and value not in (0, 1):
            raise InputError(f"the target {key} must be true or false, got {brief(value)}")
        return bool(value)
    number = checks.number(f"the target {key}", str(value) if is_flag else value, -_LARGEST, _LARGEST)
    if number <= 0 and not key.startswith(_SIGNED):
        raise InputError(f"the target {key} must be more than 0, got {number:g}")
    return number
