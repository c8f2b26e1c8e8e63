"""The search: SciPy's least squares over a few levers, with more only while a target is still missed.

A car's figures have flat stretches, such as brakes stronger than the tyres, where no slope leads anywhere.
So a descent that stalls is followed by a look along the whole of each lever.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy import optimize

from fishtail.bench.fitting.parameters import FitParameter, remedies_for
from fishtail.bench.fitting.targets import MISSING, TOLERANCE, Target
from fishtail.bench.runner import Bench, Result
from fishtail.bench.spec_keys import with_values
from fishtail.common.errors import SpecError
from fishtail.compute.records import Floats
from fishtail.spec.vehicle import VehicleSpec

Settings = dict[str, float]

_AIM = 0.003  # the residual at which a descent stops
_GOOD_ENOUGH = 0.6 * TOLERANCE  # and that at which no more levers are wanted
_NUDGE = 0.025  # wide enough to see past the ripple of gear changes and of rounding
_DESCENT_STEPS = 12
_SCAN_POINTS = 8
_LEAST_GAIN = 0.004  # of cost, for a move to be worth a change of the car
_GIVEN_UP = 0.1  # the weight of a target that is out of reach
_LARGE_MOVE = 0.4
_NEAR = 0.15  # the change of residuals that other levers are asked to make up for
_DIGITS = 4

# Effort is counted in a `street` car's ticks and not in seconds, so that a fit repeats exactly.
_BUDGET = 48e6
_TICK_EFFORT = {"street": 1.0, "sim": 2.5}
_CAR_EFFORT = 12e3
_WIDENING_ENDS, _EXPLORING_ENDS, _SETTLING_ENDS = 0.55, 0.75, 0.85  # shares of the budget


class Point(NamedTuple):
    settings: Settings
    values: dict[str, float]
    result: Result | None  # None if those values make no vehicle
    residuals: Floats

    @property
    def worst(self) -> float:
        return float(np.abs(self.residuals).max())


class _BudgetSpentError(Exception):
    """Leaves one of SciPy's loops."""


class Search:
    def __init__(
        self,
        base: VehicleSpec,
        targets: list[Target],
        levers: dict[str, FitParameter],
        bench: Bench,
        progress: Callable[[float], object],
    ) -> None:
        self._base, self._targets, self._levers = base, targets, levers
        self._bench, self._progress = bench, progress
        self._seen: dict[tuple[tuple[str, float], ...], Result | None] = {}
        self._weights, self._limit = np.ones(len(targets)), 1.0
        self.start = self._try([{}])[0]

    def run(self) -> Point:
        self._limit = _WIDENING_ENDS
        best, names = self._widen()
        if best.worst > _GOOD_ENOUGH and names:
            self._limit = _EXPLORING_ENDS
            best = self._explore(best, names)
            self._limit = _SETTLING_ENDS
            best = self._settle(best, names)
        self._limit = 1.0
        return self._round(self._prune(best))

    def _widen(self) -> tuple[Point, list[str]]:
        """Each round takes up the next remedy of each target that is missed."""
        best, names = self.start, list[str]()
        remedies = [remedies_for(target.figure, self._base, self._bench.assist) for target in self._targets]
        while best.worst > (_GOOD_ENOUGH if names else _AIM) and self._has_time():
            fresh: list[str] = []
            for own, residual in zip(remedies, best.residuals, strict=True):
                # A figure that is missing is most often one that the car is too slow for.
                wanted = ["top_speed", *own] if residual == MISSING else own
                unused = [name for name in wanted if name in self._levers and name not in names + fresh]
                if not names or abs(residual) > _GOOD_ENOUGH:
                    fresh += unused[:1]
            if not fresh:
                every = dict.fromkeys(name for own in remedies for name in own)
                fresh = [name for name in every if name in self._levers and name not in names][:2]
            if not fresh:
                break
            names += fresh
            best = self._descend(best, names)
            if best.worst > _GOOD_ENOUGH and (scanned := self._scan(best, names, fresh)) is not best:
                best = self._descend(scanned, names)
        return best, names

    def _descend(self, start: Point, names: Sequence[str], steps: int = _DESCENT_STEPS) -> Point:
        if not names or start.worst <= _AIM:
            return start
        visited, (low, high) = [start], self._bounds(names)
        # SciPy's first trust region is as large as its first point, so that is made 0.3 in each lever.
        first = np.clip([start.settings.get(name, 0.0) for name in names], low, high)
        shift = 0.3 - first

        def settings_at(x: Floats) -> Settings:
            return start.settings | dict(zip(names, (x - shift).tolist(), strict=True))

        def residuals(x: Floats) -> Floats:
            visited.extend(self._try([settings_at(x)]))
            if visited[-1].worst <= _AIM or not self._has_time():
                raise _BudgetSpentError
            return visited[-1].residuals * self._weights

        def slopes(x: Floats) -> Floats:
            nudges = np.where(x - shift + _NUDGE > high, -_NUDGE, _NUDGE)
            here, *others = (p.residuals for p in self._try([*map(settings_at, [x, *(x + np.diag(nudges))])]))
            known = (np.array(others) != MISSING) & (here != MISSING)
            jacobian: Floats = (known * (others - here) * self._weights / nudges[:, None]).T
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
        """Along each lever that is new, or that has no effect where it stands."""
        for name in names:
            if not self._has_time():
                break
            if name in fresh or self._is_flat(best, name):
                lever = self._levers[name]
                settings = np.linspace(lever.low, lever.high, _SCAN_POINTS).tolist()
                found = min(self._try([best.settings | {name: x} for x in settings]), key=self._cost)
                best = found if self._cost(found) < self._cost(best) - _LEAST_GAIN else best
                best = self._leave_plateau(best, name)
        return best

    def _leave_plateau(self, point: Point, name: str) -> Point:
        """Move a lever that does nothing to just past where it starts to, if that is for the better."""
        if not self._is_flat(point, name):
            return point
        setting, lever = point.settings.get(name, 0.0), self._levers[name]
        steps = np.array([0.06, 0.12, 0.2, 0.3, 0.45])
        settings = np.clip(np.concatenate([setting - steps, setting + steps]), lever.low, lever.high).tolist()
        found = min(self._try([point.settings | {name: x} for x in settings]), key=self._cost)
        return found if self._cost(found) < self._cost(point) - _LEAST_GAIN else point

    def _is_flat(self, point: Point, name: str) -> bool:
        setting = point.settings.get(name, 0.0)
        setting += -_NUDGE if setting + _NUDGE > self._levers[name].high else _NUDGE
        (nudged,) = self._try([point.settings | {name: setting}])
        return bool(np.abs(nudged.residuals - point.residuals).max() < 0.05 * _NUDGE)

    def _explore(self, best: Point, names: Sequence[str]) -> Point:
        """Descend afresh from other places, in case this valley is not the deepest."""
        random, (low, high) = np.random.default_rng(0), self._bounds(names)
        for _ in range(4):
            if best.worst <= _GOOD_ENOUGH or not self._has_time():
                break
            here = np.array([best.settings.get(name, 0.0) for name in names])
            draws = random.normal(here / 2, (high - low) / 5, (3 * len(names), len(names))).clip(low, high)
            points = self._try([dict(zip(names, draw.tolist(), strict=True)) for draw in draws])
            found = self._descend(min(points, key=self._cost), names)
            best = found if self._cost(found) < self._cost(best) - _LEAST_GAIN else best
        return best

    def _settle(self, best: Point, names: Sequence[str]) -> Point:
        """Give way on the targets that are furthest off, so that they do not drag the others with them."""
        while best.worst > TOLERANCE and (self._weights == 1).sum() > 1:
            gaps = np.abs(best.residuals) * (self._weights == 1)
            if gaps.max() <= _GOOD_ENOUGH:
                break
            self._weights[gaps.argmax()] = _GIVEN_UP * min(1.0, 0.1 / gaps.max()) ** 0.5
            best = self._descend(best, names)
        return best

    def _prune(self, best: Point) -> Point:
        """Put back each lever that the others can do without, and then as much as they can of large moves."""
        gaps = np.abs(best.residuals)
        allowed = np.maximum(gaps + 0.01 * (gaps > TOLERANCE), _GOOD_ENOUGH / 2)
        for name in reversed(list(best.settings)):
            best = self._put_back(best, name, 0.0, allowed)
        for name in best.settings:
            for _ in range(2):
                if abs(best.settings[name]) > _LARGE_MOVE:
                    best = self._put_back(best, name, 0.65 * best.settings[name], allowed)
        return best

    def _put_back(self, best: Point, name: str, setting: float, allowed: Floats) -> Point:
        others = {other: x for other, x in best.settings.items() if other != name}
        (point,) = self._try([best.settings | {name: setting} if setting else others])
        is_near = np.abs(point.residuals - best.residuals).max() < _NEAR
        if (np.abs(point.residuals) > allowed).any() and is_near and self._has_time():
            point = self._descend(point, list(others), steps=6)
        return point if (np.abs(point.residuals) <= allowed).all() else best

    def _round(self, best: Point) -> Point:
        (rounder,) = self._try([best.settings], _DIGITS - 1)
        return (
            rounder
            if (np.abs(rounder.residuals) <= np.maximum(np.abs(best.residuals), 2 * _AIM)).all()
            else best
        )

    def _try(self, settings: Sequence[Settings], digits: int = _DIGITS) -> list[Point]:
        """Measure them as one batch, with the very numbers that a file would hold."""
        wanted = [tuple(sorted(self._values(each, digits).items())) for each in settings]
        specs = {}
        for values in wanted:
            if values not in self._seen:
                self._seen[values] = None
                with suppress(SpecError):
                    specs[values] = with_values(self._base, dict(values))
        self._seen.update(zip(specs, self._bench.measure(specs.values()), strict=True))
        self._progress(min(self._spent(), 1.0))
        return [
            Point(each, self._values(each, digits), self._seen[values], self._residuals(self._seen[values]))
            for each, values in zip(settings, wanted, strict=True)
        ]

    def _values(self, settings: Settings, digits: int) -> dict[str, float]:
        moved = {name: x for name, x in settings.items() if abs(x) > 1e-4}
        return {
            key: v for name, x in moved.items() for key, v in self._levers[name].values(x, digits).items()
        }

    def _residuals(self, result: Result | None) -> Floats:
        return np.array([MISSING if result is None else target.residual(result) for target in self._targets])

    def _bounds(self, names: Sequence[str]) -> Floats:
        return np.array([(self._levers[name].low, self._levers[name].high) for name in names]).T

    def _cost(self, point: Point) -> float:
        return float(np.linalg.norm(point.residuals * self._weights))

    def _spent(self) -> float:
        return (self._bench.ticks * _TICK_EFFORT[self._base.model] + len(self._seen) * _CAR_EFFORT) / _BUDGET

    def _has_time(self) -> bool:
        return self._spent() < self._limit
