"""Acceleration and braking."""

from fishtail.bench.manoeuvres.tables import ACCELERATE, BRAKE, HZ, QUARTER_MILE
from fishtail.bench.manoeuvres.trials import Manoeuvre, Trial
from fishtail.bench.measurements import (
    KMH,
    Measurements,
    NotMeasurableError,
    crossing,
    require_no_failure,
    running_mean,
)

_MPH = 0.44704
_ROLLOUT = 0.3048  # m, after which a drag strip's clock starts
_LONGEST_RUN = 300.0  # s
_LONGEST_STOP = 120.0


def acceleration(measurements: Measurements) -> Manoeuvre:
    (log,) = yield [Trial(measurements.spec, measurements.assist, _LONGEST_RUN, ACCELERATE)]
    time, speed, distance = log.time, log.samples["speed"], log.samples["x"] - log.samples["x"][0]
    measurements.top_speed = max(float(running_mean(speed, HZ).max()), 0.0)
    measurements.add_curve("acceleration", time[: 30 * HZ], speed[: 30 * HZ] / KMH)
    starts = {
        "accel_0_50_s": (50 * KMH, 0.0),
        "accel_0_100_s": (100 * KMH, 0.0),
        "accel_0_60_mph_s": (60 * _MPH, crossing(time, distance, _ROLLOUT) or 0.0),
    }
    for key, (goal, start) in starts.items():
        if (end := crossing(time, speed, goal)) is None:
            measurements.reasons[key] = log.failure or measurements.too_slow_reason(goal)
        else:
            measurements.figures[key] = end - start
    if not log.failure:
        measurements.figures["top_speed_kmh"] = measurements.top_speed / KMH
    if (finish := crossing(time, distance, QUARTER_MILE)) is None:
        raise NotMeasurableError(log.failure or f"it does not get that far in {_LONGEST_RUN:.0f} s")
    measurements.figures |= {"quarter_mile_s": finish, "quarter_mile_kmh": log.at("speed", finish) / KMH}
    require_no_failure(log)


def braking(measurements: Measurements, key: str, kmh: float, assisted: bool = False) -> Manoeuvre:
    measurements.require_speed(kmh * KMH)
    (log,) = yield [
        Trial(measurements.spec, 1.0 if assisted else measurements.assist, _LONGEST_STOP, BRAKE, kmh * KMH)
    ]
    if not require_no_failure(log).settled:
        raise NotMeasurableError(f"it does not stop in {_LONGEST_STOP:.0f} s")
    if abs(log.samples["side_speed"][-1]) > 1.0:
        raise NotMeasurableError("it spins")
    distance = log.samples["x"] - log.samples["x"][0]
    measurements.figures[key] = float(distance[-1])
    measurements.add_curve(key, distance, log.samples["speed"] / KMH)
