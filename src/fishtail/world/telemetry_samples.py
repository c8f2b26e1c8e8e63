"""One moment of a vehicle's telemetry, with what its sensors read."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fishtail.compute.records import Floats
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.sensors.motion import Gps, GpsReading, Imu, ImuReading
from fishtail.world.sensors.ranging import Lidar
from fishtail.world.telemetry_table import read_row
from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World


class TelemetrySample(NamedTuple):
    time: float
    row: Floats
    spec: VehicleSpec
    position: Floats
    orientation: Floats
    imu: ImuReading
    gps: GpsReading
    ranges: NDArray[np.float32] | None


class SensorSuite(NamedTuple):
    imu: Imu = Imu()
    gps: Gps = Gps()
    lidar: Lidar | None = None
    origin: tuple[float, ...] = (0.0, 0.0)  # the latitude and longitude of x = y = 0, in degrees

    def sample(self, world: World, car: Vehicle) -> TelemetrySample:
        # Copies, since a reading of one vehicle is a view of all vehicles' readings.
        imu, gps = ImuReading(*np.array(self.imu.read(car))), GpsReading(*np.array(self.gps.read(car)))
        row, ranges = np.array(read_row(world, car)), self.lidar.scan(car) if self.lidar else None
        return TelemetrySample(world.time, row, car.spec, car.position, car.orientation, imu, gps, ranges)
