"""A racing pilot's error from its path, and its target speed."""

import math

from fishtail.compute.kernels import kernel
from fishtail.compute.records import Table
from fishtail.compute.vectors import Vec3, clamp
from fishtail.pilot.racing.lanes import change_at, is_changing, line_of, planned_speed
from fishtail.pilot.tables import PilotParams, PilotState, Station, advance_station, line_offset, station_at
from fishtail.pilot.tracking import LineError, line_error

_DODGE_TIME = 0.25  # s
_EDGE_GAP = 0.15  # m beside the body
_OFF_LINE_SLOWING = 0.035  # of its speed, for each metre that it dodges or runs wide
_SPEED_PREVIEW = 0.04  # s, for the brakes' lag
_FREE_WIDTH = 0.35  # m that it may run wide without slowing


@kernel
def racing_error(
    pilot_params: PilotParams,
    pilot: PilotState,
    stations: Table[Station],
    axle: Vec3,
    axle_x: float,
    course: Vec3,
    preview: float,
    speed: float,
    half_width: float,
    dt: float,
) -> LineError:
    """Go on with its change of line and its dodge, and measure an axle against the path that they give."""
    line, gap = line_of(pilot_params, stations, pilot.lane), half_width + _EDGE_GAP * pilot_params.scale
    number = advance_station(pilot_params, line, pilot.station, axle)
    here = line[station_at(pilot_params, number)]
    error, offset = line_error(pilot_params, line, number, axle, course, preview), here.offset
    if is_changing(pilot):
        now, later = change_at(pilot, axle_x), change_at(pilot, axle_x + preview)
        curvature = error.curvature / max(1.0 - error.curvature * now.left, 0.3) + later.curvature
        error, offset = (
            LineError(error.left - now.left, error.angle - now.angle, curvature),
            offset + now.left,
        )
        pilot.change_done += max(speed, 0.0) * dt
        pilot.change_speed -= pilot.change_braking * dt
    pilot.dodge += (pilot.wanted_dodge - pilot.dodge) * min(dt / _DODGE_TIME, 1.0)
    pilot.dodge = clamp(pilot.dodge, min(gap - here.right - offset, 0.0), max(here.left - gap - offset, 0.0))
    return LineError(error.left - pilot.dodge, error.angle, error.curvature)


@kernel
def racing_speed(
    pilot_params: PilotParams,
    pilot: PilotState,
    stations: Table[Station],
    rear: Vec3,
    error: LineError,
    speed: float,
    pace: float,
) -> tuple[float, float]:
    """The target speed, and its rate of change as a feed-forward acceleration."""
    line = line_of(pilot_params, stations, pilot.lane)
    ahead = line_offset(stations[station_at(pilot_params, pilot.station)], rear)[0]
    place = (ahead + _SPEED_PREVIEW * max(speed, 0.0)) / pilot_params.spacing + 0.3
    number, share = pilot.station + math.floor(place), place - math.floor(place)
    # In a change of line, the racing line's speed is the most, and the change has a limit of its own.
    along = stations if is_changing(pilot) else line
    here = along[station_at(pilot_params, number)]
    first, second = _speed_at(here, pace), _speed_at(along[station_at(pilot_params, number + 1)], pace)
    target = first + (second - first) * share
    gaining = (second * second - first * first) / (2.0 * pilot_params.spacing)
    if is_changing(pilot) and pilot.change_speed < target:
        target, gaining = max(pilot.change_speed, here.least_speed), -pilot.change_braking
    wide = max(-error.left * math.copysign(1.0, error.curvature) / pilot_params.scale - _FREE_WIDTH, 0.0)
    used = min(speed * speed * abs(error.curvature) / here.lateral * 2.0, 1.0)
    factor = 1.0 - _OFF_LINE_SLOWING * used * min(2.0 * wide + abs(pilot.dodge) / pilot_params.scale, 6.0)
    return target * factor, clamp(gaining * factor**2, -here.braking, here.braking)


@kernel
def _speed_at(station: Station, pace: float) -> float:
    return max(planned_speed(station, pace), min(station.least_speed, station.speed))
