"""Acceleration and braking."""

from fishtail.bench.manoeuvres.tables import ACCELERATE, BRAKE, HZ, QUARTER_MILE
from fishtail.bench.manoeuvres.trials import Manoeuvre, Trial
from fishtail.bench.measurements import KMH, Measurements, NotMeasurableError, crossing, intact, running_mean

_MPH = 0.44704
_ROLLOUT = 0.3048  # m, after which a drag strip's clock starts
_LONGEST_RUN = 300.0  # s
_LONGEST_STOP = 120.0


def acceleration(card: Measurements) -> Manoeuvre:
    (log,) = yield [Trial(card.spec, card.assist, _LONGEST_RUN, ACCELERATE)]
    time, speed, distance = log.time, log.samples["speed"], log.samples["x"] - log.samples["x"][0]
    card.top_speed = max(float(running_mean(speed, HZ).max()), 0.0)
    card.draw("acceleration", time[: 30 * HZ], speed[: 30 * HZ] / KMH)
    starts = {
        "accel_0_50_s": (50 * KMH, 0.0),
        "accel_0_100_s": (100 * KMH, 0.0),
        "accel_0_60_mph_s": (60 * _MPH, crossing(time, distance, _ROLLOUT) or 0.0),
    }
    for key, (goal, start) in starts.items():
        if (end := crossing(time, speed, goal)) is None:
            card.reasons[key] = log.mishap or card.shortfall(goal)
        else:
            card.figures[key] = end - start
    if not log.mishap:
        card.figures["top_speed_kmh"] = card.top_speed / KMH
    if (finish := crossing(time, distance, QUARTER_MILE)) is None:
        raise NotMeasurableError(log.mishap or f"it does not get that far in {_LONGEST_RUN:.0f} s")
    card.figures |= {"quarter_mile_s": finish, "quarter_mile_kmh": log.at("speed", finish) / KMH}
    intact(log)


def braking(card: Measurements, key: str, kmh: float, assisted: bool = False) -> Manoeuvre:
    card.require(kmh * KMH)
    (log,) = yield [Trial(card.spec, 1.0 if assisted else card.assist, _LONGEST_STOP, BRAKE, kmh * KMH)]
    if not intact(log).settled:
        raise NotMeasurableError(f"it does not stop in {_LONGEST_STOP:.0f} s")
    if abs(log.samples["side_speed"][-1]) > 1.0:
        raise NotMeasurableError("it spins")
    distance = log.samples["x"] - log.samples["x"][0]
    card.figures[key] = float(distance[-1])
    card.draw(key, distance, log.samples["speed"] / KMH)
