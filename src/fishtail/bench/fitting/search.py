"""The fit's search: least squares over a few parameters, adding more while a target is missed.

Figures have plateaus with no gradient, such as brakes that are stronger than the tyres. So a descent that
stalls is followed by a scan over each parameter's whole range.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy import optimize

from fishtail.bench.fitting.parameters import FitParameter, candidates_for
from fishtail.bench.fitting.targets import MISSING, TOLERANCE, Target
from fishtail.bench.runner import Bench, Result
from fishtail.bench.spec_keys import with_values
from fishtail.common.errors import SpecError
from fishtail.compute.records import Floats
from fishtail.spec.vehicle import VehicleSpec

Settings = dict[str, float]

_CONVERGED = 0.003  # the residual at which a descent stops
_GOOD_ENOUGH = 0.6 * TOLERANCE  # and that at which no more parameters are wanted
_DIFFERENCE_STEP = 0.025  # wide enough to see past the ripple of gear changes and of rounding
_DESCENT_STEPS = 12
_SCAN_POINTS = 8
_MIN_IMPROVEMENT = 0.004  # of cost, for a move to be worth a change of the car
_UNREACHABLE_WEIGHT = 0.1  # the weight of a target that is out of reach
_LARGE_MOVE = 0.4
_NEAR = 0.15  # the change of residuals that other parameters are asked to make up for
_DIGITS = 4

# Effort is counted in a `street` car's ticks and not in seconds, so that a fit repeats exactly.
_BUDGET = 48e6
_TICK_EFFORT = {"street": 1.0, "sim": 2.5}
_CAR_EFFORT = 12e3
_WIDENING_ENDS, _EXPLORING_ENDS, _RELAXING_ENDS = 0.55, 0.75, 0.85  # shares of the budget


class Point(NamedTuple):
    settings: Settings
    values: dict[str, float]
    result: Result | None  # None if those values make no vehicle
    residuals: Floats

    @property
    def worst(self) -> float:
        return float(np.abs(self.residuals).max())


class _BudgetSpentError(Exception):
    """Raised to leave SciPy's loop early."""


class Search:
    def __init__(
        self,
        base: VehicleSpec,
        targets: list[Target],
        parameters: dict[str, FitParameter],
        bench: Bench,
        progress: Callable[[float], object],
    ) -> None:
        self._base, self._targets, self._parameters = base, targets, parameters
        self._bench, self._progress = bench, progress
        self._cache: dict[tuple[tuple[str, float], ...], Result | None] = {}
        self._weights, self._limit = np.ones(len(targets)), 1.0
        self.start = self._evaluate([{}])[0]

    def run(self) -> Point:
        self._limit = _WIDENING_ENDS
        best, names = self._widen()
        if best.worst > _GOOD_ENOUGH and names:
            self._limit = _EXPLORING_ENDS
            best = self._explore(best, names)
            self._limit = _RELAXING_ENDS
            best = self._relax_targets(best, names)
        self._limit = 1.0
        return self._round(self._prune(best))

    def _widen(self) -> tuple[Point, list[str]]:
        """Each round adds the next candidate parameter of each missed target, and descends."""
        best, names = self.start, list[str]()
        candidates = [
            candidates_for(target.figure, self._base, self._bench.assist) for target in self._targets
        ]
        while best.worst > (_GOOD_ENOUGH if names else _CONVERGED) and self._has_budget():
            fresh: list[str] = []
            for own, residual in zip(candidates, best.residuals, strict=True):
                # A figure that is missing is most often one that the car is too slow for.
                wanted = ["top_speed", *own] if residual == MISSING else own
                unused = [name for name in wanted if name in self._parameters and name not in names + fresh]
                if not names or abs(residual) > _GOOD_ENOUGH:
                    fresh += unused[:1]
            if not fresh:
                every = dict.fromkeys(name for own in candidates for name in own)
                fresh = [name for name in every if name in self._parameters and name not in names][:2]
            if not fresh:
                break
            names += fresh
            best = self._descend(best, names)
            if best.worst > _GOOD_ENOUGH and (scanned := self._scan(best, names, fresh)) is not best:
                best = self._descend(scanned, names)
        return best, names

    def _descend(self, start: Point, names: Sequence[str], steps: int = _DESCENT_STEPS) -> Point:
        if not names or start.worst <= _CONVERGED:
            return start
        visited, (low, high) = [start], self._bounds(names)
        # SciPy's first trust region is as large as its first point, so that is made 0.3 in each parameter.
        first = np.clip([start.settings.get(name, 0.0) for name in names], low, high)
        shift = 0.3 - first

        def settings_at(x: Floats) -> Settings:
            return start.settings | dict(zip(names, (x - shift).tolist(), strict=True))

        def residuals(x: Floats) -> Floats:
            visited.extend(self._evaluate([settings_at(x)]))
            if visited[-1].worst <= _CONVERGED or not self._has_budget():
                raise _BudgetSpentError
            return visited[-1].residuals * self._weights

        def slopes(x: Floats) -> Floats:
            deltas = np.where(x - shift + _DIFFERENCE_STEP > high, -_DIFFERENCE_STEP, _DIFFERENCE_STEP)
            here, *others = (
                p.residuals for p in self._evaluate([*map(settings_at, [x, *(x + np.diag(deltas))])])
            )
            known = (np.array(others) != MISSING) & (here != MISSING)
            jacobian: Floats = (known * (others - here) * self._weights / deltas[:, None]).T
            if not jacobian.any():
                raise _BudgetSpentError
            return jacobian

        with suppress(_BudgetSpentError), np.errstate(all="ignore"):
            bounds = (low + shift, high + shift)
            optimize.least_squares(
                residuals, first + shift, slopes, bounds, ftol=0.02, xtol=1e-3, max_nfev=steps
            )
        return min(visited, key=self._cost)

    def _scan(self, best: Point, names: Sequence[str], fresh: Sequence[str]) -> Point:
        """Scan the range of each parameter that is new, or that has no gradient here."""
        for name in names:
            if not self._has_budget():
                break
            if name in fresh or self._is_flat(best, name):
                parameter = self._parameters[name]
                settings = np.linspace(parameter.low, parameter.high, _SCAN_POINTS).tolist()
                found = min(self._evaluate([best.settings | {name: x} for x in settings]), key=self._cost)
                best = found if self._cost(found) < self._cost(best) - _MIN_IMPROVEMENT else best
                best = self._leave_plateau(best, name)
        return best

    def _leave_plateau(self, point: Point, name: str) -> Point:
        """Move a parameter with no gradient just off its plateau, if that lowers the cost."""
        if not self._is_flat(point, name):
            return point
        setting, parameter = point.settings.get(name, 0.0), self._parameters[name]
        steps = np.array([0.06, 0.12, 0.2, 0.3, 0.45])
        settings = np.clip(
            np.concatenate([setting - steps, setting + steps]), parameter.low, parameter.high
        ).tolist()
        found = min(self._evaluate([point.settings | {name: x} for x in settings]), key=self._cost)
        return found if self._cost(found) < self._cost(point) - _MIN_IMPROVEMENT else point

    def _is_flat(self, point: Point, name: str) -> bool:
        setting = point.settings.get(name, 0.0)
        setting += (
            -_DIFFERENCE_STEP
            if setting + _DIFFERENCE_STEP > self._parameters[name].high
            else _DIFFERENCE_STEP
        )
        (perturbed,) = self._evaluate([point.settings | {name: setting}])
        return bool(np.abs(perturbed.residuals - point.residuals).max() < 0.05 * _DIFFERENCE_STEP)

    def _explore(self, best: Point, names: Sequence[str]) -> Point:
        """Restart the descent from random points, in case this minimum is only local."""
        random, (low, high) = np.random.default_rng(0), self._bounds(names)
        for _ in range(4):
            if best.worst <= _GOOD_ENOUGH or not self._has_budget():
                break
            here = np.array([best.settings.get(name, 0.0) for name in names])
            draws = random.normal(here / 2, (high - low) / 5, (3 * len(names), len(names))).clip(low, high)
            points = self._evaluate(
                [dict(zip(names, add_curve.tolist(), strict=True)) for add_curve in draws]
            )
            found = self._descend(min(points, key=self._cost), names)
            best = found if self._cost(found) < self._cost(best) - _MIN_IMPROVEMENT else best
        return best

    def _relax_targets(self, best: Point, names: Sequence[str]) -> Point:
        """Lower the weights of the worst targets, so that they do not spoil the others."""
        while best.worst > TOLERANCE and (self._weights == 1).sum() > 1:
            gaps = np.abs(best.residuals) * (self._weights == 1)
            if gaps.max() <= _GOOD_ENOUGH:
                break
            self._weights[gaps.argmax()] = _UNREACHABLE_WEIGHT * min(1.0, 0.1 / gaps.max()) ** 0.5
            best = self._descend(best, names)
        return best

    def _prune(self, best: Point) -> Point:
        """Revert each parameter that is not needed, and then shrink large changes."""
        gaps = np.abs(best.residuals)
        allowed = np.maximum(gaps + 0.01 * (gaps > TOLERANCE), _GOOD_ENOUGH / 2)
        for name in reversed(list(best.settings)):
            best = self._revert(best, name, 0.0, allowed)
        for name in best.settings:
            for _ in range(2):
                if abs(best.settings[name]) > _LARGE_MOVE:
                    best = self._revert(best, name, 0.65 * best.settings[name], allowed)
        return best

    def _revert(self, best: Point, name: str, setting: float, allowed: Floats) -> Point:
        others = {other: x for other, x in best.settings.items() if other != name}
        (point,) = self._evaluate([best.settings | {name: setting} if setting else others])
        is_near = np.abs(point.residuals - best.residuals).max() < _NEAR
        if (np.abs(point.residuals) > allowed).any() and is_near and self._has_budget():
            point = self._descend(point, list(others), steps=6)
        return point if (np.abs(point.residuals) <= allowed).all() else best

    def _round(self, best: Point) -> Point:
        (rounder,) = self._evaluate([best.settings], _DIGITS - 1)
        return (
            rounder
            if (np.abs(rounder.residuals) <= np.maximum(np.abs(best.residuals), 2 * _CONVERGED)).all()
            else best
        )

    def _evaluate(self, settings: Sequence[Settings], digits: int = _DIGITS) -> list[Point]:
        """Measure the points as one batch, rounded as a saved file would hold them."""
        wanted = [tuple(sorted(self._values(each, digits).items())) for each in settings]
        specs = {}
        for values in wanted:
            if values not in self._cache:
                self._cache[values] = None
                with suppress(SpecError):
                    specs[values] = with_values(self._base, dict(values))
        self._cache.update(zip(specs, self._bench.measure(specs.values()), strict=True))
        self._progress(min(self._spent(), 1.0))
        return [
            Point(each, self._values(each, digits), self._cache[values], self._residuals(self._cache[values]))
            for each, values in zip(settings, wanted, strict=True)
        ]

    def _values(self, settings: Settings, digits: int) -> dict[str, float]:
        moved = {name: x for name, x in settings.items() if abs(x) > 1e-4}
        return {
            key: v for name, x in moved.items() for key, v in self._parameters[name].values(x, digits).items()
        }

    def _residuals(self, result: Result | None) -> Floats:
        return np.array([MISSING if result is None else target.residual(result) for target in self._targets])

    def _bounds(self, names: Sequence[str]) -> Floats:
        return np.array([(self._parameters[name].low, self._parameters[name].high) for name in names]).T

    def _cost(self, point: Point) -> float:
        return float(np.linalg.norm(point.residuals * self._weights))

    def _spent(self) -> float:
        return (self._bench.ticks * _TICK_EFFORT[self._base.model] + len(self._cache) * _CAR_EFFORT) / _BUDGET

    def _has_budget(self) -> bool:
        return self._spent() < self._limit
