"""A racing pilot's steering and target speed, between its lines and at its car's limit."""

import math

from fishtail.compute.kernels import kernel
from fishtail.compute.records import Table
from fishtail.compute.vectors import Vec3, clamp
from fishtail.pilot.racing.racecraft import line_of
from fishtail.pilot.tables import PilotParams, PilotState, Station, advance_station, line_offset, station_at
from fishtail.pilot.tracking import LineError, line_error

_LANE_CHANGE = 0.22  # of its lateral limit
_DODGE_TIME = 0.25  # s
_EDGE_GAP = 0.15  # m beside the body
_OFF_LINE_SLOWING = 0.035  # of its speed, for each metre that it dodges or runs wide
_SPEED_PREVIEW = 0.04  # s, for the brakes' lag
_FREE_WIDTH = 0.25  # m that it may run wide without slowing


@kernel
def racing_error(
    pilot_params: PilotParams,
    pilot: PilotState,
    stations: Table[Station],
    rear: Vec3,
    course: Vec3,
    preview: float,
    speed: float,
    half_width: float,
    dt: float,
) -> LineError:
    """Move toward the wanted lane and dodge, and measure the car against the path that they give."""
    row = station_at(pilot_params, pilot.station)
    here, side = stations[row], line_of(pilot_params, stations, pilot.lane or pilot.wanted_lane)
    apart, spare = side[row].offset - here.offset, _LANE_CHANGE * here.lateral
    most, left = spare / max(abs(apart), 2.0 * pilot_params.scale), pilot.wanted_lane - pilot.lane
    rate = math.copysign(
        min(math.sqrt(2.0 * most * abs(left)), 4.0 * abs(left), 0.3 * abs(speed) / max(abs(apart), 1e-3)),
        left,
    )
    pilot.lane_rate += clamp(rate - pilot.lane_rate, -most * dt, most * dt)
    pilot.lane = clamp(pilot.lane + pilot.lane_rate * dt, -1.0, 1.0)
    if not pilot.wanted_lane and abs(pilot.lane) < 1e-3:
        pilot.lane = pilot.lane_rate = 0.0
    share, gap = abs(pilot.lane), half_width + _EDGE_GAP * pilot_params.scale
    offset = here.offset + apart * share
    pilot.dodge += (pilot.wanted_dodge - pilot.dodge) * min(dt / _DODGE_TIME, 1.0)
    pilot.dodge = clamp(pilot.dodge, min(gap - here.right - offset, 0.0), max(here.left - gap - offset, 0.0))

    error = line_error(
        pilot_params,
        stations,
        advance_station(pilot_params, stations, pilot.station, rear),
        rear,
        course,
        preview,
    )
    if share:
        other = line_error(
            pilot_params,
            side,
            advance_station(pilot_params, side, pilot.station, rear),
            rear,
            course,
            preview,
        )
        across = pilot.lane_rate * math.copysign(1.0, pilot.lane) * apart / max(abs(speed), 1.0)
        error = LineError(
            error.left + (other.left - error.left) * share,
            error.angle + (other.angle - error.angle) * share - across,
            error.curvature + (other.curvature - error.curvature) * share,
        )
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
    ahead = line_offset(stations[station_at(pilot_params, pilot.station)], rear)[0]
    place = (ahead + _SPEED_PREVIEW * max(speed, 0.0)) / pilot_params.spacing + 0.3
    number, share = pilot.station + math.floor(place), place - math.floor(place)
    first, second = (
        _speed_at(pilot_params, pilot, stations, number, pace),
        _speed_at(pilot_params, pilot, stations, number + 1, pace),
    )
    wide = max(-error.left * math.copysign(1.0, error.curvature) / pilot_params.scale - _FREE_WIDTH, 0.0)
    here = stations[station_at(pilot_params, number)]
    used = min(speed * speed * abs(error.curvature) / here.lateral * 2.0, 1.0)
    factor = 1.0 - _OFF_LINE_SLOWING * used * min(
        2.0 * wide + abs(pilot.dodge) / pilot_params.scale + abs(pilot.lane_rate), 6.0
    )
    gaining = (second * second - first * first) / (2.0 * pilot_params.spacing) * factor**2
    return (first + (second - first) * share) * factor, clamp(gaining, -here.braking, here.braking)


@kernel
def _speed_at(
    pilot_params: PilotParams, pilot: PilotState, stations: Table[Station], number: int, pace: float
) -> float:
    """The lower of those on the lane that it is in and the one that it wants. Below full pace, all is slower."""
    row, slowest = station_at(pilot_params, number), 0.0
    racing = 1.0 / max(stations[row].speed if pace >= 1.0 else stations[row].reach, 1e-3) ** 2
    for lane in (pilot.lane, pilot.wanted_lane):
        station = line_of(pilot_params, stations, lane)[row] if lane else stations[row]
        aside = 1.0 / max(station.speed if pace >= 1.0 else station.reach, 1e-3) ** 2
        slowest = max(slowest, racing + (aside - racing) * abs(lane))
    return max(pace / math.sqrt(slowest), min(stations[row].least_speed, stations[row].speed))
