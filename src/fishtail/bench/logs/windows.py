"""Checks a log against mechanics, and cuts it into windows of a few seconds for the fit to replay."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from fishtail.bench.logs.reader import Samples, read_log
from fishtail.common.errors import FileError
from fishtail.common.files import PathLike
from fishtail.compute.records import Floats, Ints
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.parameters import blueprint_of
from fishtail.vehicle.steering import lock_at

HZ = 60
LEAD_IN = HZ  # ticks at the start of each window, in which the car settles and is not scored
OUTPUTS = ("yaw_rate", "side_speed", "side_acceleration")

_WINDOW, _SHORTEST_WINDOW = 5 * HZ, 2 * HZ
_LEAST_WINDOWS = 4
_MOST_WINDOWS = 2000
_LONGEST_STEP = 0.3  # s between samples; a longer one is a gap
_SPIKE_TIME, _SPIKE_SIZE = 0.06, 0.5  # s at the most, and at least this share of its channel's spread
_CRAWL = 2.0  # m/s, for a full-size car
_LEAST_CORNERING = 0.5  # m/s^2
_MOST_CORNERING, _MOST_SPEED, _MOST_YAW_RATE = 60.0, 130.0, 4.0
_LEAST_CORRELATION = 0.5
_WHEEL_RATIO = 4.0  # a "steering" column that is this many times what the turns need is the steering wheel's


class Windows(NamedTuple):
    """Each channel is by window and then by tick. Its first tick is the window's start."""

    time: Floats
    channels: dict[str, Floats]
    steering_ratio: float | None  # a first guess, if the log has a steering wheel's angle
    notes: list[str]

    def chosen(self, which: Ints) -> "Windows":
        return self._replace(time=self.time[which], channels={k: v[which] for k, v in self.channels.items()})


def read_windows(path: PathLike, base: VehicleSpec, steering_ratio: float | None = None) -> Windows:
    samples, blueprint = read_log(path), blueprint_of(base)
    scale = float(blueprint.setup["speed_scale"][0])
    is_wheel = "steering_wheel" in samples.channels
    samples.channels["steering"] = samples.channels.pop("steering_wheel" if is_wheel else "steering")
    notes: list[str] = []
    for name, values in list(samples.channels.items()):
        if name in OUTPUTS[1:] and (np.isnan(values).mean() > 0.99 or np.nanmax(values) == np.nanmin(values)):
            notes.append(f"the {_words(name)} is empty or never changes, so it is left out")
            del samples.channels[name]
    notes += _remove_spikes(samples)
    time, channels = _cut(samples, _CRAWL * scale, path, notes)
    if samples.is_steer_control:
        tuning = blueprint.tuning.view(np.recarray)[0]
        channels["steering"] *= np.vectorize(lambda speed: lock_at(tuning, speed))(channels["speed"])
        notes.append("steer is read as Fishtail's control, with the base's lock")
    _check_motion(channels, scale, path, notes)

    speed, yaw_rate = channels["speed"], channels["yaw_rate"]
    needed = yaw_rate * (base.wheelbase / speed + float(blueprint.tuning["understeer"][0]) * speed)
    ratio = _slope(needed, channels["steering"])
    if not abs(_correlation(needed, channels["steering"])) > _LEAST_CORRELATION:
        raise FileError(f"{path}: its yaw rate does not follow its steering; check those two columns")
    if ratio < 0:
        channels["steering"] *= -1
        notes.append("the steering has the other sign from the yaw rate, so it is turned")
    if steering_ratio:
        if not 1 / _WHEEL_RATIO < abs(ratio) / steering_ratio < _WHEEL_RATIO:
            raise FileError(
                f"{path}: its steering is {abs(ratio):.3g} times what the turns need, which a steering ratio "
                f"of {steering_ratio:g} does not explain; check the column and its unit"
            )
        channels["steering"] /= steering_ratio
        return Windows(time, channels, None, notes)
    if not is_wheel and not 1 / _WHEEL_RATIO < abs(ratio) < _WHEEL_RATIO:
        is_wheel = True
        notes.append(
            f"the steering is {abs(ratio):.3g} times what the turns need, so it is read as a steering "
            "wheel's angle. If it is the road wheels', check its unit, as in `steer_angle (deg)`"
        )
    return Windows(time, channels, abs(ratio) if is_wheel else None, notes)


def split(windows: Windows, most_fitted: int) -> tuple[Ints, Ints]:
    """Those to fit on and those to report on, picked as ABBA by how much each corners."""
    order = np.argsort(-np.square(windows.channels["yaw_rate"]).mean(axis=1), kind="stable")
    fitted = order[np.isin(np.arange(len(order)) % 4, (0, 3))]
    fitted = fitted[:: math.ceil(len(fitted) / most_fitted)]
    return np.sort(fitted), np.setdiff1d(order, fitted)


def _remove_spikes(samples: Samples) -> list[str]:
    """A sample that is far from the median round it is a glitch. A step is not."""
    notes = []
    for name, values in samples.channels.items():
        given = np.flatnonzero(np.isfinite(values))
        if len(given) > 2 and (step := np.median(np.diff(samples.time[given]))) > 0:
            size = 2 * min(max(round(_SPIKE_TIME / step), 1), 100) + 1
            medians = median_filter(values[given], size, mode="nearest")
            if (
                spikes := np.abs(values[given] - medians)
                > _SPIKE_SIZE * medians.std() + 6 * _noise(values[given])
            ).any():
                values[given[spikes]] = medians[spikes]
                notes.append(
                    f"the {_words(name)} has spikes, which are left out: {spikes.sum():,} of its samples"
                )
    return notes


def _noise(values: Floats) -> float:
    return float(np.median(np.abs(np.diff(values))))


def _cut(
    samples: Samples, crawl: float, path: PathLike, notes: list[str]
) -> tuple[Floats, dict[str, Floats]]:
    time, stretches = samples.time - samples.time[0], []
    known = {name: np.isfinite(values) for name, values in samples.channels.items()}
    if empty := [name for name, given in known.items() if given.sum() < 2]:
        raise FileError(f"{path}: the {_words(empty[0])} column has no values")
    gaps = _gaps(time, known)
    edges = [0.0, *np.ravel(gaps), time[-1]]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if end - start >= _SHORTEST_WINDOW / HZ:
            ticks = start + np.arange(int((end - start) * HZ) + 1) / HZ
            speed = np.interp(ticks, time[known["speed"]], samples.channels["speed"][known["speed"]])
            turns = np.flatnonzero(np.diff(speed > crawl, prepend=False, append=False))
            stretches += [ticks[first:last] for first, last in turns.reshape(-1, 2)]
    about_gaps = ""
    if len(gaps):
        first, length = gaps[np.argmax(gaps[:, 1] - gaps[:, 0])][0], np.diff(gaps).max()
        about_gaps = (
            f"it has {len(gaps):,} gap{'s' * (len(gaps) > 1)} of over {_LONGEST_STEP:g} s between samples, "
            f"the longest for {length:.3g} s from {first:.2f} s after its start"
        )
    for size in range(_WINDOW, _SHORTEST_WINDOW - 1, -HZ // 2):
        rows = [ticks[at : at + size + 1] for ticks in stretches for at in range(0, len(ticks) - size, size)]
        if len(rows) >= _LEAST_WINDOWS:
            break
    else:
        cause = f"{about_gaps}, which leave too little" if about_gaps else "it is too short or too slow"
        raise FileError(
            f"{path}: {cause}. A fit needs {_LEAST_WINDOWS} unbroken stretches of {_SHORTEST_WINDOW // HZ} s "
            f"at over {crawl:.2g} m/s, with the time in s unless its heading says otherwise"
        )
    notes += [f"{about_gaps}; no window crosses one"] * bool(about_gaps)
    times = np.array(rows[:: math.ceil(len(rows) / _MOST_WINDOWS)])
    return times, {
        name: np.interp(times, time[known[name]], values[known[name]])
        for name, values in samples.channels.items()
    }


def _gaps(time: Floats, known: dict[str, NDArray[np.bool_]]) -> Floats:
    """From when to when any channel has no sample, in order."""
    spans = []
    for given in known.values():
        times = np.concatenate([time[:1], time[given], time[-1:]])
        spans += [(times[i], times[i + 1]) for i in np.flatnonzero(np.diff(times) > _LONGEST_STEP)]
    merged: list[list[float]] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return np.reshape(merged, (-1, 2))


def _check_motion(channels: dict[str, Floats], scale: float, path: PathLike, notes: list[str]) -> None:
    """A column with no unit is read as SI, and mechanics shows when that is wrong."""
    speed, yaw_rate = channels["speed"], channels["yaw_rate"]
    lateral, hint = (
        speed * yaw_rate,
        "Name the units in the headings, as in `speed (km/h)` and `yaw_rate (deg/s)`",
    )
    fastest, quickest, hardest = (
        float(np.quantile(np.abs(each), 0.99)) for each in (speed, yaw_rate, lateral)
    )
    if fastest > _MOST_SPEED or quickest > _MOST_YAW_RATE / scale or hardest > _MOST_CORNERING:
        raise FileError(
            f"{path}: it reads as {fastest:.3g} m/s, {quickest:.3g} rad/s and {hardest:.3g} m/s² of "
            f"cornering, which no car does. {hint}"
        )
    if hardest < _LEAST_CORNERING or np.ptp(channels["steering"]) == 0:
        cause = (
            "its steering never moves"
            if hardest >= _LEAST_CORNERING
            else f"it stays under {_LEAST_CORNERING} m/s² sideways"
        )
        raise FileError(f"{path}: there is no cornering to fit to: {cause}")
    if "side_acceleration" in channels and abs(_correlation(lateral, channels["side_acceleration"])) > 0.8:
        slope = _slope(lateral, channels["side_acceleration"])
        if not 0.6 < abs(slope) < 1.5:
            raise FileError(
                f"{path}: its sideways acceleration is {abs(slope):.2g} times its speed times its yaw "
                f"rate, and should be about the same. {hint}"
            )
        if slope < 0:
            channels["side_acceleration"] *= -1
            notes.append("the sideways acceleration has the other sign from the yaw rate, so it is turned")


def _slope(x: Floats, y: Floats) -> float:
    return float(np.mean((x - x.mean()) * y) / max(x.var(), 1e-300))


def _correlation(x: Floats, y: Floats) -> float:
    return _slope(x, y) * float(x.std() / max(y.std(), 1e-300))


def _words(name: str) -> str:
    return name.replace("side_", "sideways ").replace("_", " ")
