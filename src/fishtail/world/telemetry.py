"""Keeps count of what happens to one vehicle in a run, writes its telemetry, and paces it."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import msgspec

from fishtail.common.extras import require_extra
from fishtail.common.files import GrowingFile, PathLike, as_path, writing
from fishtail.world.events import Collision
from fishtail.world.telemetry_table import csv_header, csv_line, read_row
from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World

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
    """`write_sample`, from `telemetry_writer`, is called after each tick."""

    def __init__(self, world: World, car: Vehicle, write_sample: Callable[[], None] | None) -> None:
        self._world, self._car, self._write_sample = world, car, write_sample
        self._distance, self._fastest, self._collisions = 0.0, car.ground_speed, 0
        self._position = car.position.tolist()

    def step(self) -> None:
        car = self._car
        own = {car.id, car.trailer.id} if car.trailer else {car.id}
        self._collisions += sum(
            isinstance(e, Collision) and not own.isdisjoint(e.ids) for e in self._world.step()
        )
        before, self._position = self._position, car.position.tolist()
        self._distance += math.dist(before[:2], self._position[:2])
        self._fastest = max(self._fastest, car.ground_speed)
        if self._write_sample:
            self._write_sample()

    def summary(self) -> RunSummary:
        world, figures = self._world, (self._distance, self._fastest * 3.6, self._collisions)
        return RunSummary(self._car.spec.name, world.level.name, world.time, *figures, world.state_hash())


def is_mcap(path: PathLike) -> bool:
    return as_path(path).suffix.lower() == ".mcap"


def require_mcap() -> None:
    for module in ("mcap", "mcap_protobuf", "foxglove_schemas_protobuf", "pyproj"):
        require_extra("telemetry", module)


@contextmanager
def telemetry_writer(path: PathLike, world: World, car: Vehicle) -> Iterator[Callable[[], None]]:
    """Gives a function that adds this moment to a growing file: MCAP by its suffix, or else CSV."""
    width = len(read_row(world, car))
    with GrowingFile(path) as output:
        if is_mcap(path):
            yield from _growing_mcap(path, output, width, world, car)
            return
        output.write(csv_header(width))

        def write_sample() -> None:
            output.write(csv_line(read_row(world, car)))
            output.has_content = True

        yield write_sample


def _growing_mcap(
    path: PathLike, output: GrowingFile, width: int, world: World, car: Vehicle
) -> Iterator[Callable[[], None]]:
    from fishtail.world.telemetry_mcap import McapWriter
    from fishtail.world.telemetry_samples import SensorSuite

    sensors = SensorSuite()
    writer = McapWriter(output.file, sensors, width)

    def write_sample() -> None:
        sample = sensors.sample(world, car)
        with writing(path):
            writer.write(sample)
        output.has_content = True

    try:
        yield write_sample
    except BaseException:
        with suppress(OSError):  # A full disk must not hide the error that ended the run.
            writer.finish()
        raise
    with writing(path):
        writer.finish()
