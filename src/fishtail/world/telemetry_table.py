"""The columns of telemetry, and its CSV form."""

import math
from collections.abc import Sequence

from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World

_READINGS = (
    *("heading", "pitch", "roll", "speed", "ground_speed", "yaw_rate"),
    *("rear_slip", "wheelspin", "boost_meter"),
)
_CONTROLS = ("throttle", "steer", "brake", "handbrake", "boost")
_ACCELERATIONS = ("acceleration_x", "acceleration_y", "acceleration_z")
_MECHANICS = ("steer_angle", "engine_speed", "gear")
_BODY_COLUMNS = ("time", "x", "y", "z", *_READINGS, *_CONTROLS, *_ACCELERATIONS, *_MECHANICS)
_WHEEL_READINGS = ("load", "slip_angle", "slip_ratio")


def read_row(world: World, car: Vehicle) -> list[float]:
    """The state now, and the controls that led to it. A trailer's wheels follow the vehicle's."""
    wheels = (*car.wheels, *(car.trailer.wheels if car.trailer else ()))
    return [
        world.time,
        *car.position.tolist(),
        *(getattr(car, name) for name in _READINGS),
        *map(float, car.controls[: len(_CONTROLS)]),  # type: ignore[arg-type]
        *car.acceleration.tolist(),
        *(float(getattr(car, name)) for name in _MECHANICS),
        *(getattr(wheel, name) for wheel in wheels for name in _WHEEL_READINGS),
    ]


def column_names(width: int) -> tuple[str, ...]:
    """Of a row of `width` numbers, which says how many wheels there are."""
    wheels = range((width - len(_BODY_COLUMNS)) // len(_WHEEL_READINGS))
    return (*_BODY_COLUMNS, *(f"{name}_{wheel}" for wheel in wheels for name in _WHEEL_READINGS))


def csv_header(width: int) -> bytes:
    return ",".join(column_names(width)).encode() + b"\n"


def csv_line(row: Sequence[float]) -> bytes:
    cells = ("" if math.isnan(value) else f"{round(value, 6) + 0.0:.6f}" for value in row)
    return ",".join(cells).encode() + b"\n"
