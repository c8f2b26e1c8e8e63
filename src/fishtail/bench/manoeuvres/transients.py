"""Sudden steering: the step, a held key, the handbrake and the sine with dwell."""

import math

import numpy as np

from fishtail.bench.manoeuvres.steady_turns import circle, steady_state
from fishtail.bench.manoeuvres.tables import DWELL, HZ, SINE, SINE_FREQUENCY, STEP
from fishtail.bench.manoeuvres.trials import Log, Manoeuvre, Trial
from fishtail.bench.measurements import KMH, Measurements, NotMeasurableError, crossing, require_no_failure
from fishtail.level.level import STANDARD_GRAVITY
from fishtail.vehicle.parameters import blueprint_of
from fishtail.vehicle.steering import lock_at

# What FMVSS 126 allows of each figure, from the least to the most.
SINE_DWELL_LIMITS = {
    "sine_dwell_early_pct": (-math.inf, 35.0),
    "sine_dwell_late_pct": (-math.inf, 20.0),
    "sine_dwell_shift_m": (1.83, math.inf),
}

_STEP_SPEED, _STEP_LATERAL, _STEP_RAMP = 120 * KMH, 4.0, 0.1
_HANDBRAKE_SPEED, _HANDBRAKE_TIME = 50 * KMH, 0.75
_SINE_SPEED, _SINE_TIME = 80 * KMH, 1 / SINE_FREQUENCY + DWELL
_SINE_MULTIPLES = np.arange(1.5, 6.6, 0.5)


def step_steer(measurements: Measurements) -> Manoeuvre:
    measurements.require_speed(_STEP_SPEED)
    circle_trial = circle(measurements, _STEP_SPEED, _STEP_LATERAL)
    (found,) = yield [circle_trial]
    steady_state(circle_trial, found)
    (log,) = yield [
        Trial(
            measurements.unlimited_spec,
            measurements.assist,
            4.0,
            STEP,
            _STEP_SPEED,
            found.steer,
            4.0,
            _STEP_RAMP,
        )
    ]
    final, angle = require_no_failure(log).mean("yaw_rate", 3.0), log.mean("steer_angle", 3.0)
    if abs(final * _STEP_SPEED / _STEP_LATERAL - 1) > 0.2:
        raise NotMeasurableError("its yaw rate does not settle")
    response = log.samples["yaw_rate"] / final
    # The angle in a sample is the one due half a tick before it.
    start = (crossing(log.time, log.samples["steer_angle"], angle / 2) or 0.0) - 0.5 / HZ
    measurements.figures |= {
        "step_overshoot_pct": 100 * float(response.max() - 1),
        "step_rise_ms": 1000 * ((crossing(log.time, response, 0.9) or 0.0) - start),
        "step_yaw_gain_per_s": final / angle,
    }
    shown = (log.time > -0.1) & (log.time < 1.5)
    measurements.add_curve("step", log.time[shown], 100 * response[shown])


def held_key(measurements: Measurements, key: str, kmh: float, assisted: bool = False) -> Manoeuvre:
    measurements.require_speed(kmh * KMH)
    (log,) = yield [
        Trial(
            measurements.spec,
            1.0 if assisted else measurements.assist,
            2.0,
            STEP,
            kmh * KMH,
            1.0,
            lead_in=2.0,
        )
    ]
    measurements.figures[key] = math.degrees(require_no_failure(log).mean("yaw_rate", 1.0))


def handbrake_turn(measurements: Measurements) -> Manoeuvre:
    measurements.require_speed(_HANDBRAKE_SPEED)
    (log,) = yield [
        Trial(
            measurements.spec,
            measurements.assist,
            _HANDBRAKE_TIME,
            STEP,
            _HANDBRAKE_SPEED,
            1.0,
            handbrake=True,
        )
    ]
    measurements.figures["handbrake_rotation_deg"] = math.degrees(
        require_no_failure(log).at("heading", _HANDBRAKE_TIME)
    )
    measurements.add_curve("handbrake", log.time, np.degrees(log.samples["heading"]))


def sine_with_dwell(measurements: Measurements) -> Manoeuvre:
    measurements.require_speed(_SINE_SPEED)
    circle_trial = circle(measurements, _SINE_SPEED, 0.3 * STANDARD_GRAVITY)
    (found,) = yield [circle_trial]
    steady_state(circle_trial, found)
    angle = found.steer * lock_at(
        blueprint_of(measurements.unlimited_spec).tuning.view(np.recarray)[0], _SINE_SPEED
    )
    logs = yield [
        Trial(
            measurements.unlimited_spec,
            measurements.assist,
            _SINE_TIME + 1.8,
            SINE,
            _SINE_SPEED,
            angle * multiple,
        )
        for multiple in _SINE_MULTIPLES
    ]
    measurements.figures["sine_dwell_pass"] = False
    measurements.add_curve("sine", logs[-1].time, np.degrees(logs[-1].samples["yaw_rate"]))
    early, late = np.max([_residual_yaw_rate(require_no_failure(log)) for log in logs], axis=0).tolist()
    shift = min(log.at("y", 1.07) for log, times in zip(logs, _SINE_MULTIPLES, strict=True) if times >= 5)
    measurements.figures |= dict(zip(SINE_DWELL_LIMITS, (early, late, shift), strict=True))
    measurements.figures["sine_dwell_pass"] = all(
        low <= measurements.figures[key] <= high for key, (low, high) in SINE_DWELL_LIMITS.items()
    )


def _residual_yaw_rate(log: Log) -> list[float]:
    """1 s and 1.75 s after the steering ends, as per cents of the first peak after it reverses."""
    back = -log.samples["yaw_rate"][log.time > 0.5 / SINE_FREQUENCY]
    peaks = np.flatnonzero((back[:-1] > 0) & (back[1:] < back[:-1]))
    peak = back[peaks[0]] if len(peaks) else np.abs(back).max()
    return [100 * abs(log.at("yaw_rate", _SINE_TIME + wait)) / peak for wait in (1.0, 1.75)]
