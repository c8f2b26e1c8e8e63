"""A vehicle's telemetry in memory, for a DataFrame or a file."""

import math
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from fishtail.common import checks
from fishtail.common.errors import FileError, InputError, brief
from fishtail.common.extras import require_extra
from fishtail.common.files import PathLike, as_path, atomic_writer, writing
from fishtail.compute.records import Floats
from fishtail.world.sensors.motion import Gps, Imu
from fishtail.world.sensors.ranging import Lidar
from fishtail.world.telemetry import is_mcap, require_mcap
from fishtail.world.telemetry_samples import SensorSuite, TelemetrySample
from fishtail.world.telemetry_table import column_names, csv_header, csv_line
from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World


class Telemetry:
    """A log of one vehicle. Call `sample` after a step, or add it as a system to sample every tick.

    The sensors' readings go into MCAP files, and `imu` and `gps` default to perfect ones. `origin` is the
    latitude and longitude of the world's origin in degrees, with x east and y north.
    """

    def __init__(
        self,
        car: Vehicle,
        *,
        imu: Imu | None = None,
        gps: Gps | None = None,
        lidar: Lidar | None = None,
        origin: Sequence[float] = (0, 0),
    ) -> None:
        if not isinstance(car, Vehicle):
            raise InputError(f"Telemetry takes a vehicle from world.spawn, got {brief(car)}")
        for name, sensor, kind in (("imu", imu, Imu), ("gps", gps, Gps), ("lidar", lidar, Lidar)):
            if sensor is not None and not isinstance(sensor, kind):
                raise InputError(f"{name} must be an ft.{kind.__name__}, got {brief(sensor)}")
        degrees = checks.numbers("origin", origin, (2,), -180, 180)
        checks.number("the origin's latitude", degrees[0], -90, 90)
        self._car, self._world = car, cast(World, car._world)
        self._sensors = SensorSuite(imu or Imu(), gps or Gps(), lidar, degrees)
        self._samples: list[TelemetrySample] = []

    def __repr__(self) -> str:
        return f"<Telemetry of {self._car!r}>"

    @property
    def name(self) -> str:
        """As a system, so that each vehicle can have one."""
        return f"telemetry-{self._car.id}"

    def sample(self) -> None:
        """Log this moment. After a rewind, that drops the samples from this moment on."""
        sample, samples = self._sensors.sample(self._world, self._car), self._samples
        while samples and samples[-1].time >= sample.time:
            samples.pop()
        samples.append(sample)

    def after(self, world: World, events: object) -> None:
        """As a system, sample each tick while the vehicle exists."""
        if world is not self._world:
            raise InputError(f"{self!r} is a system of another world than its vehicle's")
        if self._car.exists:
            self.sample()

    def to_dataframe(self) -> Any:
        """A pandas `DataFrame` with a row for each sample. A wheel that the vehicle then lacked is NaN."""
        require_extra("telemetry", "pandas")
        import pandas as pd

        table = self._table()
        return pd.DataFrame(table, columns=list(column_names(table.shape[1])))

    def save(self, path: PathLike) -> None:
        """Write a `.csv` or an `.mcap` file, atomically."""
        if is_mcap(path):
            require_mcap()
        elif as_path(path).suffix.lower() != ".csv":
            raise FileError(f"{path}: telemetry is saved as .csv or .mcap")
        with atomic_writer(path) as file, writing(path):
            if is_mcap(path):
                from fishtail.world.telemetry_mcap import McapWriter

                writer = McapWriter(file, self._sensors, self._width())
                for sample in self._samples:
                    writer.write(sample)
                writer.finish()
            else:
                file.write(csv_header(self._width()))
                file.writelines(csv_line(row.tolist()) for row in self._table())

    def _width(self) -> int:
        return max((len(sample.row) for sample in self._samples), default=len(column_names(0)))

    def _table(self) -> Floats:
        table = np.full((len(self._samples), self._width()), math.nan)
        for row, sample in zip(table, self._samples, strict=True):
            row[: len(sample.row)] = sample.row
        return table
