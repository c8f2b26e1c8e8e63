"""One vehicle's measurements, which the manoeuvres fill in, and helpers for reading logs."""

import functools
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from fishtail.bench.manoeuvres.trials import Log
from fishtail.compute import array_math
from fishtail.compute.records import Floats
from fishtail.spec.vehicle import VehicleSpec

KMH = 1 / 3.6
NOT_SIM = "only the sim model has it"

_CURVE_POINTS = 400


class NotMeasurableError(Exception):
    """Ends a manoeuvre. Its text is the reason for each figure that is still missing."""


@dataclass
class Measurements:
    spec: VehicleSpec
    assist: float
    grip: float  # of the surface
    top_speed: float = 0.0
    figures: dict[str, float] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    curves: dict[str, tuple[Floats, Floats]] = field(default_factory=dict)

    @functools.cached_property
    def unlimited_spec(self) -> VehicleSpec:
        """Without the aid that limits its steering by speed, unless the turn assist works through it."""
        is_bare_sim = self.spec.model == "sim" and not self.assist
        return self.spec.replace(aids={"steering_limit": False}) if is_bare_sim else self.spec

    def too_slow_reason(self, speed: float) -> str:
        return f"it does not reach {speed / KMH:.0f} km/h"

    def require_speed(self, speed: float) -> None:
        if self.top_speed < speed:
            raise NotMeasurableError(self.too_slow_reason(speed))

    def add_curve(self, name: str, x: ArrayLike, y: ArrayLike) -> None:
        xs, ys = np.asarray(x), np.asarray(y)
        every = len(xs) // _CURVE_POINTS + 1
        self.curves[name] = (xs[::every].copy(), ys[::every].copy())


def require_no_failure(log: Log) -> Log:
    if log.failure:
        raise NotMeasurableError(log.failure)
    return log


def crossing(x: Floats, y: Floats, level: float) -> float | None:
    """The `x` at which `y` first reaches `level`."""
    after = int(np.argmax(y >= level))
    if y[after] < level:
        return None
    return float(
        array_math.interp(level, y[after - 1 : after + 1], x[after - 1 : after + 1]) if after else x[0]
    )


def running_mean(values: Floats, count: int) -> Floats:
    sums = np.concatenate([[0.0], np.cumsum(values)])
    count = min(count, len(values))
    means: Floats = (sums[count:] - sums[:-count]) / count
    return means
