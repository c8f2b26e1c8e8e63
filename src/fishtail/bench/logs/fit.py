"""Fits a `sim` car to a log, and reports on the windows that the fit did not see."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from fishtail.bench.fitting.deltas import Delta, kept_keys
from fishtail.bench.spec_keys import is_within, value_at, with_values
from fishtail.bench.sweeping.sweep import plot_kind
from fishtail.common import checks
from fishtail.common.errors import InputError
from fishtail.common.extras import require_extra
from fishtail.common.files import PathLike, as_path, write_bytes
from fishtail.spec.loading import VehicleLike, load_vehicle
from fishtail.spec.vehicle import VehicleSpec

if TYPE_CHECKING:
    from fishtail.bench.logs.estimation import Estimate
    from fishtail.bench.logs.replay import Candidate
    from fishtail.bench.logs.windows import Windows

PLOT_MARK = "Fishtail fit"

_UNSEEN_KEYS = (
    "mass",
    "brake_force",
)  # No log without forces or pedals shows these, or the engine or motors.
_MOST_FITTED_WINDOWS = 40
_POOR_FIT = 0.9
_SPARE = 1.1  # times the most lock, steering rate and speed in the log


class LogFit:
    """The result of `fit_log`: `spec` is the car that was found.

    `changes` maps each changed key to its old and new value. `estimates` maps each parameter that the log
    determines to its value and standard error, and `undetermined` lists those that keep the base's value.
    `r_squared` and `base_r_squared` map each logged channel to the R² of `spec` and of the base, on windows
    that the fit did not see. `notes` are what was assumed about the log.
    """

    def __init__(
        self,
        base: VehicleLike,
        log: PathLike,
        estimate: "Estimate",
        seen: "Windows",
        unseen: "Windows",
        kept: list[str],
    ) -> None:
        from fishtail.bench.logs import estimation
        from fishtail.bench.logs.replay import replay

        spec, values = load_vehicle(base), estimate.values
        settings = {"drivetrain": estimate.spec.drivetrain, **estimation.spec_values(estimate.spec, values)}
        if spec.inertia is None and "inertia[2]" in settings:
            settings |= {f"inertia[{axis}]": estimation.inertia_of(spec)[axis] for axis in range(2)}
        settings |= _room_to_follow(
            spec, estimation.candidate_of(estimate.spec, values, seen), (seen, unseen)
        )
        self.changes: dict[str, tuple[Any, Any]] = {
            key: (old, _rounded(new))
            for key, new in settings.items()
            if new != (old := value_at(spec, key)) and not any(is_within(key, part) for part in kept)
        }
        self.spec: VehicleSpec = with_values(spec, {key: new for key, (_, new) in self.changes.items()})
        self._delta, self.notes = Delta(base, self.changes), list(seen.notes)
        # The centre of mass moves with the wheelbase.
        self.estimates = {
            name: (settings.get(name, value), estimate.errors[name]) for name, value in values.items()
        }
        unseen_keys = [
            key for key in (*_UNSEEN_KEYS, "motors" if spec.motors else "engine") if key not in kept
        ]
        self.undetermined, self._bases = [*estimate.undetermined, *unseen_keys], estimate.bases

        fitted = estimation.candidate_of(estimate.spec, values, unseen)._replace(spec=self.spec)
        replays = replay([estimation.candidate_of(spec, {}, unseen), fitted], unseen)
        self._unseen, self._errors = unseen, estimation.errors_of(replays, unseen)
        self.base_r_squared, self.r_squared = (
            {name: estimation.r_squared(errors[car], unseen, name) for name, errors in self._errors.items()}
            for car in range(2)
        )
        if self.r_squared["yaw_rate"] < _POOR_FIT:
            self.notes.append(
                "the fit is poor: check the units, and that the base is a car of about the right kind"
            )
        self._log, self._counts = as_path(log).name, (len(seen.time), len(unseen.time))

    def __repr__(self) -> str:
        return f"<LogFit of {self.spec.name!r}: a yaw-rate R² of {self.r_squared['yaw_rate']:.4f}>"

    def save(self, path: PathLike) -> None:
        """Write a vehicle file with only the changes from the base, as `Fit.save` does."""
        sensor = (
            f"{name} {value:.4g}"
            for name, (value, _) in self.estimates.items()
            if name.startswith("steering ")
        )
        heading = [
            f"Fitted to the log {self._log!r}, with a yaw-rate R² of {self.r_squared['yaw_rate']:.4f}.",
            f"The log's sensor: {', '.join(sensor) or 'as it reads'}.",
            "The log could not determine these, so they are the base's:",
            *(f"  {name}" for name in self.undetermined),
        ]
        self._delta.save(path, heading)

    def plot(self, path: PathLike) -> None:
        """Draw the unseen windows, as logged and as replayed, to a .png, .svg or .pdf file."""
        kind = plot_kind(path)
        from fishtail.bench.logs.plots import picture

        write_bytes(path, picture(self._unseen, self._errors, self.r_squared, kind, PLOT_MARK))


def fit_log(
    base: VehicleLike,
    log: PathLike,
    *,
    keep: Iterable[str] = (),
    steering_ratio: float | None = None,
    progress: Callable[[float], object] | None = None,
) -> LogFit:
    """Find the `sim` car near `base` that drove `log`, a CSV file of time, speed, steering and yaw rate.

    `keep` names keys or parts to leave alone. `steering_ratio` is the steering wheel's, if it is known.
    `progress` is called with the fraction that is done. A log that cannot be used raises `FileError`, with
    the reason. It needs the `bench` extra.
    """
    require_extra("bench", "scipy")
    from fishtail.bench.logs.estimation import estimate
    from fishtail.bench.logs.windows import read_windows, split

    spec = load_vehicle(base)
    if spec.model != "sim" or not any(axle.steered for axle in spec.axles):
        raise InputError(
            'a log needs a sim car that steers, such as gt; in a vehicle file, set model = "sim"'
        )
    ratio = None if steering_ratio is None else checks.number("steering_ratio", steering_ratio, 0.1, 1000)
    kept, windows = kept_keys(spec, keep), read_windows(log, spec, ratio)
    seen, unseen = map(windows.chosen, split(windows, _MOST_FITTED_WINDOWS))
    found = estimate(spec, kept, seen, progress or (lambda share: None))
    for name in found.turned:
        unseen.channels[name] *= -1
        seen.notes.append("the sideways speed has the other sign from the yaw rate, so it is turned")
    fitted = LogFit(base, log, found, seen, unseen, kept)
    if any(fitted.r_squared[name] > score for name, score in fitted.base_r_squared.items()):
        return fitted
    seen.notes.append("the base follows the unseen windows at least as well as any fit, so it is kept")
    unchanged = found._replace(spec=spec, values={}, undetermined=[*found.values, *found.undetermined])
    return LogFit(base, log, unchanged, seen, unseen, kept)


def _room_to_follow(spec: VehicleSpec, sensor: "Candidate", windows: tuple["Windows", ...]) -> dict[str, Any]:
    """To drive as the log did, a car needs no aid in its way, and enough lock, steering rate and speed."""
    from fishtail.bench.logs.replay import MOST_LOCK
    from fishtail.bench.logs.windows import HZ

    steering, speed = (
        np.concatenate([each.channels[name] for each in windows]) for name in ("steering", "speed")
    )
    lock = max(spec.steer_lock, min(_SPARE * float(np.abs(steering).max()) / sensor.ratio, MOST_LOCK))
    rate = _SPARE * float(np.quantile(np.abs(np.diff(steering)), 0.999)) * HZ / sensor.ratio / lock
    return {
        **{"aids.steering_limit": False, "aids.stability_control": False, "steer_lock": lock},
        "steer_rate": max(spec.steer_rate, min(rate, 1000)),
        "top_speed": max(spec.top_speed, _SPARE * float(speed.max())),
    }


def _rounded(value: Any) -> Any:
    return float(f"{value:z.4g}") if isinstance(value, float) else value
