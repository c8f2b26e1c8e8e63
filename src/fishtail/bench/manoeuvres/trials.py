"""Runs many manoeuvres at once, as rows of a batch.

A manoeuvre is a generator: it yields its next trials, and is sent their logs. So each is written as
sequential code for one vehicle, while all of them share every batch.
"""

import functools
import math
from collections.abc import Generator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fishtail.bench.manoeuvres.drivers import drive_runs
from fishtail.bench.manoeuvres.tables import HZ, LINE_NUMBERS, DriverState, Sample
from fishtail.compute import array_math
from fishtail.compute.records import Floats, Rows
from fishtail.level.level import Level
from fishtail.level.parts import Plane
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.batch.batch import Batch
from fishtail.world.batch.stepping import NOT_FINITE, STOPPED


class Trial(NamedTuple):
    """The fields after `seconds` are those of a `DriverState`."""

    spec: VehicleSpec
    assist: float
    seconds: float
    driver: int
    speed: float = 0.0
    amount: float = 0.0
    lead_in: float = 0.0
    ramp: float = 0.0
    line: Any = (0.0,) * LINE_NUMBERS
    handbrake: bool = False


class Log(NamedTuple):
    samples: Rows
    time: Floats  # from the end of the lead-in
    settled: bool  # its driver ended it, before the time ran out
    failure: str  # what stopped it, if anything did
    steer: float  # the last control
    clearances: Floats
    roll: float  # this and the wheels' angles are as it ended
    wheel_steer: Floats
    wheel_camber: Floats

    def mean(self, field: str, start: float, end: float = math.inf) -> float:
        return float(self.samples[field][(start <= self.time) & (self.time <= end)].mean())

    def at(self, field: str, time: float) -> float:
        return float(array_math.interp(time, self.time, self.samples[field]))


Manoeuvre = Generator[Sequence[Trial], list[Log], None]


@functools.lru_cache(maxsize=32)
def proving_ground(surface: str) -> Level:
    return Level([Plane(surface=surface)], name=surface)


def run_manoeuvres(manoeuvres: Sequence[Manoeuvre], level: Level, threads: int | None) -> int:
    """Return how many ticks they took in all."""
    answers: list[tuple[Manoeuvre, Any]] = [(manoeuvre, None) for manoeuvre in manoeuvres]
    ticks = 0
    while answers:
        asking = [(manoeuvre, _next_trials(manoeuvre, logs)) for manoeuvre, logs in answers]
        logs = iter(_run([trial for _, trials in asking for trial in trials], level, threads))
        answers = [(manoeuvre, [next(logs) for _ in trials]) for manoeuvre, trials in asking if trials]
        ticks += sum(len(log.samples) for _, logs in answers for log in logs)
    return ticks


def _next_trials(manoeuvre: Manoeuvre, logs: list[Log]) -> Sequence[Trial]:
    try:
        return manoeuvre.send(logs)
    except StopIteration:
        return ()


def _run(trials: list[Trial], level: Level, threads: int | None) -> list[Log]:
    if not trials:
        return []
    columns = dict(zip(Trial._fields, zip(*trials, strict=True), strict=True))
    batch = Batch(columns.pop("spec"), level=level, hz=HZ, threads=threads)
    runs, assists, seconds = DriverState.table(len(trials)), columns.pop("assist"), columns.pop("seconds")
    for name, column in columns.items():
        runs[name] = column
    runs["most_samples"] = np.ceil((runs["lead_in"] + seconds) * HZ) + 1
    runs["first_sample"] = np.cumsum(runs["most_samples"]) - runs["most_samples"]
    runs["clearances"] = np.inf
    samples = np.empty(runs["most_samples"].sum(), Sample.dtype)
    batch.reset(speed=runs["speed"], assist=assists)
    batch._share(drive_runs, runs, samples, work=HZ * 5)

    fields = ("first_sample", "samples", "lead_in", "settled")
    ends = zip(*(runs[name].tolist() for name in fields), batch._status, batch.controls.steer, strict=True)
    wheels = batch.state.wheels
    lasts = zip(runs["clearances"], batch.state.roll.tolist(), wheels.steer, wheels.camber, strict=True)
    return [
        Log(
            samples[first : first + count],
            np.arange(count) / HZ - lead_in,
            settled,
            _failure(status),
            steer,
            *last,
        )
        for (first, count, lead_in, settled, status, steer), last in zip(ends, lasts, strict=True)
    ]


def _failure(status: int) -> str:
    if status == NOT_FINITE:
        return "its simulation is not finite"
    return "it tips over, or its body touches the ground" if status >= STOPPED else ""
