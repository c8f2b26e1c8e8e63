"""Finds the parameters that replay a log best, and how well the log determines them.

It is the most probable car, with a normal prior round the base. Each parameter is counted in standard
deviations of that prior, so its own residual is its value. The covariance (J^T J)^-1 then says how much of
that spread the log has taken away.
"""

import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fishtail.bench.logs.replay import Candidate, replay
from fishtail.bench.logs.windows import HZ, LEAD_IN, Windows
from fishtail.bench.spec_keys import is_within, value_at, with_values
from fishtail.compute.records import Floats
from fishtail.level.level import STANDARD_GRAVITY
from fishtail.spec.vehicle import VehicleSpec, balance_point
from fishtail.vehicle.parameters import blueprint_of
from fishtail.world.bulk import Flags

WHEELBASE, RATIO, OFFSET, DELAY = "wheelbase", "steering ratio", "steering offset", "steering delay"

_LOCKING, _SPLIT = "differentials.locking", "drive_split"
_WIDEST = 3.5  # deviations of the prior, to either side
_STEP = 0.05  # of one, for the Jacobian
_UNDETERMINED = 0.5  # the share of the prior's spread that is left
_LEAST_MEMORY = 0.5  # s for which a replay's errors are alike, so that they count as one measurement
_LEAST_ERROR = 0.01  # of a channel's own spread
_SIDE_WEIGHT = 0.6  # of the sideways channels, whose sensors' places and tilts are not known
_OTHER_LAYOUT = 0.35  # a front share this far from the base's means another drivetrain
_ROUNDS, _MOST_STEPS, _USUAL_STEPS = 2, 8, 32
_DAMPINGS = (0.0, 3.0, 15.0, 80.0, 500.0, 5000.0)
_LEAST_GAIN = 0.5  # of the cost, in which a standard error is worth 1


class Unknown(NamedTuple):
    name: str
    base: float
    spread: float  # the prior's standard deviation: of the logarithm, unless it has a `span`
    span: tuple[float, float] | None = None

    def value(self, setting: float) -> float:
        if self.span is None:
            return self.base * math.exp(setting * self.spread)
        low, high = min(self.span[0], self.base), max(self.span[1], self.base)
        return min(max(self.base + setting * self.spread, low), high)

    def setting(self, value: float) -> float:
        return (value - self.base if self.span else math.log(value / self.base)) / self.spread

    def bounds(self) -> tuple[float, float]:
        low, high = self.span or (-math.inf, math.inf)
        low, high = ((end - self.base) / self.spread for end in (low, high))
        return min(max(low, -_WIDEST), 0.0), max(min(high, _WIDEST), 0.0)


def unknowns_of(spec: VehicleSpec, windows: Windows, kept: list[str]) -> list[Unknown]:
    """A measured tyre has its own stiffness and curve."""
    inertia, base = inertia_of(spec)[2], spec.wheelbase
    weight_area = spec.mass * STANDARD_GRAVITY / (0.6 * windows.channels["speed"].max() ** 2)
    ends = spec.axles[-1].x + 0.15 * base, spec.axles[0].x - 0.15 * base
    spreads = {"grip": 0.25, "cornering_stiffness": 0.6, "slip_stiffness": 0.3, "relaxation_length": 0.5}
    unknowns = [
        Unknown(f"{end}.{key}", max(value_at(spec, f"{end}.{key}"), 1e-3), spread)
        for key, spread in spreads.items()
        for end in ("front_tyre", "rear_tyre")
        if not key.endswith("stiffness") or not getattr(spec, end).measured
    ]
    unknowns += [
        Unknown(f"{end}.cornering_curvature", getattr(spec, end).cornering_curvature, 1.0, (-10, 1))
        for end in ("front_tyre", "rear_tyre")
        if not getattr(spec, end).measured
    ]
    unknowns += [
        Unknown("inertia[2]", inertia, 0.4),
        Unknown(WHEELBASE, base, 0.12),
        Unknown("centre_of_mass_x", balance_point(spec), 0.06 * base, ends),
        Unknown("centre_of_mass_height", max(spec.centre_of_mass_height, 1e-3), 0.15),
        Unknown("brake_balance", spec.brake_balance, 0.1, (0, 1)),
        Unknown(_LOCKING, spec.differentials.locking if _has_limited_slip(spec) else 0.0, 0.25, (0, 1)),
        Unknown("downforce_area", spec.downforce_area, min(0.1 * weight_area, 1.0), (-20, 50)),
    ]
    parts = [*kept, *[WHEELBASE] * any(part.startswith("axles") for part in kept)]
    return [
        *(each for each in unknowns if not any(is_within(each.name, part) for part in parts)),
        *([Unknown(RATIO, windows.steering_ratio, 0.4)] if windows.steering_ratio else []),
        Unknown(OFFSET, 0.0, 0.01, (-1, 1)),
        Unknown(DELAY, 0.0, 0.07, (-1, 1)),
    ]


def inertia_of(spec: VehicleSpec) -> list[float]:
    inertia: list[float] = blueprint_of(spec).body_params["inertia"][0].tolist()
    return inertia


def _driven_axle(spec: VehicleSpec) -> str:
    return "front" if spec.drivetrain == "front" else "rear"


def _has_limited_slip(spec: VehicleSpec) -> bool:
    return bool(getattr(spec.differentials, _driven_axle(spec)) == "limited-slip")


def spec_values(spec: VehicleSpec, values: dict[str, float]) -> dict[str, Any]:
    """The keys that these unknowns set. The axles move about their middle, and the balance with them."""
    keys: dict[str, Any] = {
        name: value for name, value in values.items() if name not in (WHEELBASE, RATIO, OFFSET, DELAY)
    }
    if _LOCKING in values and getattr(spec.differentials, _driven_axle(spec)) == "open":
        keys |= {f"differentials.{_driven_axle(spec)}": "limited-slip", "differentials.preload": 0.0}
    if WHEELBASE in values:
        stretch, balance = (
            values[WHEELBASE] / spec.wheelbase,
            values.get("centre_of_mass_x", balance_point(spec)),
        )
        middle = (spec.axles[0].x + spec.axles[-1].x) / 2 if "centre_of_mass_x" in values else balance
        keys |= {f"axles[{i}].x": middle + (axle.x - middle) * stretch for i, axle in enumerate(spec.axles)}
        if "centre_of_mass_x" in values or spec.centre_of_mass_x is None:
            keys["centre_of_mass_x"] = middle + (balance - middle) * stretch
    return keys


class Estimate(NamedTuple):
    spec: VehicleSpec  # the base, with the drivetrain that fits best
    values: dict[str, float]  # of those that the log determines
    errors: dict[str, float]  # their standard errors
    bases: dict[str, float]
    undetermined: list[str]
    turned: list[str]  # the channels whose sign was the other way, and is now turned


def estimate(
    base: VehicleSpec, kept: list[str], windows: Windows, progress: Callable[[float], object]
) -> Estimate:
    """Which wheels drive is no number. So a first fit drives all of them, and finds the front's share."""
    spec, steps = base.replace(inertia=inertia_of(base)), itertools.count(1)
    estimator = Estimator(windows, lambda: progress(min(next(steps) / _USUAL_STEPS, 1.0)))
    vague, start = [], {}
    if "drivetrain" not in kept and not spec.motors:
        share = {"front": 1.0, "rear": 0.0, "all": spec.drive_split}[spec.drivetrain]
        couplings = {"front": "limited-slip", "rear": "limited-slip", "centre": "open", "preload": 0}
        couplings["locking"] = spec.differentials.locking * _has_limited_slip(spec)
        any_drive = spec.replace(drivetrain="all", drive_split=share, differentials=couplings)
        first = estimator.run(
            any_drive,
            [*unknowns_of(any_drive, windows, kept), Unknown(_SPLIT, share, 0.5, (0, 1))],
            {_SPLIT: 0.5},
        )
        start, vague = first.values, ["drivetrain"] * (_SPLIT in first.undetermined)
        if abs((found := first.values.get(_SPLIT, share)) - share) > _OTHER_LAYOUT:
            spec = spec.replace(drivetrain="rear" if found < 0.25 else "front" if found > 0.75 else "all")
    last = estimator.run(spec, unknowns_of(spec, windows, kept), start)
    if last.bases.get(_LOCKING) == 0 and last.values[_LOCKING] < 2 * last.errors[_LOCKING]:
        del last.values[_LOCKING]  # It is open, as the base's is.
    return last._replace(undetermined=last.undetermined + vague)


class Estimator:
    def __init__(self, windows: Windows, count_step: Callable[[], object]) -> None:
        self._windows, self._count_step = windows, count_step
        self._weights = {"yaw_rate": (0.1 * float(windows.channels["yaw_rate"].std()), 1 / math.sqrt(HZ))}
        self._turned: list[str] = []

    def run(self, spec: VehicleSpec, unknowns: list[Unknown], start: dict[str, float]) -> Estimate:
        """At first it follows the yaw rate alone."""
        self._spec, self._unknowns = spec, unknowns
        self._low, self._high = np.transpose([each.bounds() for each in unknowns])
        settings = np.array([each.setting(start.get(each.name, each.base)) for each in unknowns])
        free = np.ones(len(unknowns), bool)
        for _ in range(_ROUNDS):
            settings = self._solve(settings, free)
            self._reweigh(settings)
        jacobian = self._linearise(settings, free)[1]
        information = jacobian.T @ jacobian
        spreads = np.sqrt(np.diag(np.linalg.inv(information)))
        settings, free = _without_undetermined(settings, information)
        settings = self._solve(settings, free) if free.any() else settings
        found = list(
            itertools.compress(zip(unknowns, settings.tolist(), spreads.tolist(), strict=True), free)
        )
        return Estimate(
            spec,
            {each.name: each.value(setting) for each, setting, _ in found},
            {
                each.name: (each.value(at + spread) - each.value(at - spread)) / 2
                for each, at, spread in found
            },
            {each.name: each.base for each, _, _ in found},
            [each.name for each in itertools.compress(unknowns, ~free)],
            self._turned,
        )

    def _solve(self, settings: Floats, free: Flags) -> Floats:
        """Levenberg and Marquardt's method, with several dampings tried in one batch.

        A window that spins makes the cost rough, and a solver that tries one step at a time stalls there.
        """
        settings = np.clip(settings, self._low, self._high)
        for _ in range(_MOST_STEPS):
            residuals, jacobian = self._linearise(settings, free)
            matrix, slope = jacobian.T @ jacobian, jacobian.T @ residuals
            is_held = np.where(slope > 0, (settings <= self._low)[free], (settings >= self._high)[free])
            matrix, slope = matrix[np.ix_(~is_held, ~is_held)], slope[~is_held]
            trials = np.tile(settings, (len(_DAMPINGS), 1))
            for trial, damping in zip(trials, _DAMPINGS, strict=True):
                damped = matrix + damping * np.eye(len(slope))
                trial[np.flatnonzero(free)[~is_held]] -= np.linalg.solve(damped, slope)
            trials = np.clip(trials, self._low, self._high)
            gains = residuals @ residuals - np.square(self._residuals(list(trials))).sum(axis=1)
            settings = trials[gains.argmax()] if gains.max() > 0 else settings
            if gains.max() < _LEAST_GAIN:
                break
        return settings

    def _linearise(self, settings: Floats, free: Flags) -> tuple[Floats, Floats]:
        """The residuals, and their Jacobian."""
        steps = np.where(settings + _STEP > self._high, -_STEP, _STEP)[free]
        first, *others = self._residuals([settings, *(settings + np.eye(len(free))[free] * steps[:, None])])
        self._count_step()
        return first, (np.array(others) - first).T / steps

    def _errors(self, points: list[Floats]) -> dict[str, Floats]:
        values = [
            {each.name: each.value(x) for each, x in zip(self._unknowns, point, strict=True)}
            for point in points
        ]
        seen = replay([candidate_of(self._spec, each, self._windows) for each in values], self._windows)
        return errors_of(seen, self._windows)

    def _residuals(self, points: list[Floats]) -> Floats:
        errors, blocks = self._errors(points), [np.array(points)]
        for name, (deviation, weight) in self._weights.items():
            scaled = errors[name].reshape(len(points), -1) / deviation
            # A spin's errors are huge and say little, so past three deviations they count for less.
            blocks.append(scaled / (1 + np.square(scaled / 3)) ** 0.25 * weight)
        return np.hstack(blocks)

    def _reweigh(self, settings: Floats) -> None:
        """Each channel counts by how closely the car can follow it, and how soon its errors change."""
        for name, (error,) in self._errors([settings]).items():
            logged = self._windows.channels[name]
            scored = logged[:, LEAD_IN:] - logged[:, LEAD_IN:].mean()
            if name == "side_speed":
                # Its size is what the fit has to find, so an error of scale must not make it count for less.
                replayed = scored + error
                gain = float(np.mean(scored * replayed) / max(replayed.var(), 1e-300))
                error = gain * replayed - scored
                if name not in self._weights and gain < 0 and error.var() < scored.var() / 2:
                    logged *= -1
                    self._turned.append(name)
            deviation = max(float(np.sqrt(np.mean(np.square(error)))), _LEAST_ERROR * float(logged.std()))
            # Errors that last n ticks leave a window's mean with n / length of their variance.
            memory = error.shape[-1] * float(np.square(error.mean(axis=-1)).mean()) / deviation**2
            weight = (1.0 if name == "yaw_rate" else _SIDE_WEIGHT) / math.sqrt(
                max(memory, _LEAST_MEMORY * HZ)
            )
            self._weights[name] = (deviation, weight)


def candidate_of(spec: VehicleSpec, values: dict[str, float], windows: Windows) -> Candidate:
    ratio = values.get(RATIO, windows.steering_ratio or 1.0)
    return Candidate(
        with_values(spec, spec_values(spec, values)), ratio, values.get(OFFSET, 0.0), values.get(DELAY, 0.0)
    )


def errors_of(seen: dict[str, Floats], windows: Windows) -> dict[str, Floats]:
    """The replay less the log. A sideways sensor is seldom square, so its mean error is taken off."""
    errors = {name: values - windows.channels[name][:, LEAD_IN:] for name, values in seen.items()}
    return {
        name: each - each.mean(axis=(1, 2), keepdims=True) * (name != "yaw_rate")
        for name, each in errors.items()
    }


def r_squared(errors: Floats, windows: Windows, name: str) -> float:
    return float(1 - np.mean(np.square(errors)) / max(windows.channels[name][:, LEAD_IN:].var(), 1e-12))


def _without_undetermined(settings: Floats, information: Floats) -> tuple[Floats, Flags]:
    """Give the vaguest unknown its base's value, if the log allows that, and look again at the others."""
    settings, free = settings.copy(), np.ones(len(settings), bool)
    while free.any():
        covariance = np.zeros_like(information)
        covariance[np.ix_(free, free)] = np.linalg.inv(information[np.ix_(free, free)])
        spreads = np.sqrt(np.diag(covariance))
        vague = np.where(np.abs(settings) < 2 * spreads, spreads, 0.0)
        if vague[worst := int(vague.argmax())] < _UNDETERMINED:
            break
        settings -= covariance[worst] / covariance[worst, worst] * settings[worst]
        settings[worst], free[worst] = 0.0, False
    return settings, free
