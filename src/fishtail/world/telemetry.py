"""Keeps count of what happens to one vehicle in a run, writes its telemetry, and paces it."""

import math
import time
from typing import Any

import msgspec

from fishtail.common.files import GrowingFile
from fishtail.world.events import Collision
from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World

_READINGS = (
    *("heading", "pitch", "roll", "speed", "ground_speed", "yaw_rate"),
    *("rear_slip", "wheelspin", "boost_meter"),
)
_CONTROLS = ("throttle", "steer", "brake", "handbrake", "boost")
_MOST_CATCH_UP = 0.1  # s


class Pacer:
    """Call `wait` before each tick, to keep to real time. A long hitch is not made up for."""

    def __init__(self, hz: float) -> None:
        self._period, self._due = 1 / hz, time.monotonic()

    def wait(self) -> None:
        now = time.monotonic()
        self._due = max(self._due, now - _MOST_CATCH_UP) + self._period
        time.sleep(max(self._due - now, 0.0))


class RunSummary(msgspec.Struct):
    vehicle: str
    level: str
    time_s: float
    distance_m: float
    max_speed_kmh: float
    collisions: int
    state_hash: str


class TelemetryRun:
    """`telemetry` gets a CSV row after each tick: the state then, and the controls that led to it."""

    def __init__(self, world: World, car: Vehicle, telemetry: GrowingFile | None) -> None:
        self._world, self._car, self._telemetry = world, car, telemetry
        self._distance, self._fastest, self._collisions = 0.0, car.ground_speed, 0
        self._position = car.position.tolist()
        if telemetry:
            telemetry.write(",".join(("time", "x", "y", "z", *_READINGS, *_CONTROLS)).encode() + b"\n")

    def step(self) -> None:
        car = self._car
        own = {car.id, car.trailer.id} if car.trailer else {car.id}
        self._collisions += sum(
            isinstance(e, Collision) and not own.isdisjoint(e.ids) for e in self._world.step()
        )
        before, self._position = self._position, car.position.tolist()
        self._distance += math.dist(before[:2], self._position[:2])
        self._fastest = max(self._fastest, car.ground_speed)
        if self._telemetry:
            readings = (getattr(car, name) for name in _READINGS)
            row: Any = (self._world.time, *self._position, *readings, *car.controls[: len(_CONTROLS)])
            self._telemetry.write(",".join(f"{round(value, 6) + 0.0:.6f}" for value in row).encode() + b"\n")
            self._telemetry.has_content = True

    def summary(self) -> RunSummary:
        world, figures = self._world, (self._distance, self._fastest * 3.6, self._collisions)
        return RunSummary(self._car.spec.name, world.level.name, world.time, *figures, world.state_hash())
