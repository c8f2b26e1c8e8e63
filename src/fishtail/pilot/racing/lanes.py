"""A racing pilot's three lines, and its changes from one to another.

A change is the new line plus an offset that a quintic takes to nothing. It begins only if it stays on the
road and the car can brake for all of its bends.
"""

import math
from typing import NamedTuple

from fishtail.compute.elementary import hypot
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.spans import window
from fishtail.compute.vectors import Vec3, clamp
from fishtail.pilot.tables import PilotParams, PilotState, Station, advance_station, line_offset, station_at
from fishtail.pilot.tracking import LineError

_DURATIONS = (0.9, 1.3, 1.9, 2.8)  # s
_TIGHTEST = 45.0  # m: times the offset, the square of the shortest change that the steering allows
_GRIP_SHARE = 0.9
_SAMPLES = 9


class LaneChange(NamedTuple):
    offset: float  # from the new line, at the start
    slope: float
    length: float


class _Outlook(NamedTuple):
    speed: float  # from which it can brake for the rest of a change
    braking: float  # that this speed needs now
    lost: float  # seconds, against the racing line
    outside: float  # the most by which its middle is past the road's edge; negative on the road


@kernel
def line_of(pilot_params: PilotParams, stations: Table[Station], lane: float) -> Table[Station]:
    """The racing line for 0, the line in the left half of the road for 1, and that in the right for -1."""
    return window(
        stations, (0 if not lane else 1 if lane > 0.0 else 2) * pilot_params.count, pilot_params.count
    )


@kernel
def _shape(change: LaneChange, done: float) -> LineError:
    if done >= change.length:
        return LineError(0.0, 0.0, 0.0)
    u, first, rise = max(done, 0.0) / change.length, change.offset, change.slope * change.length
    third, fourth, fifth = -10.0 * first - 6.0 * rise, 15.0 * first + 8.0 * rise, -6.0 * first - 3.0 * rise
    return LineError(
        first + u * (rise + u * u * (third + u * (fourth + u * fifth))),
        (rise + u * u * (3.0 * third + u * (4.0 * fourth + u * 5.0 * fifth))) / change.length,
        u * (6.0 * third + u * (12.0 * fourth + u * 20.0 * fifth)) / change.length**2,
    )


@kernel
def _under_way(pilot: PilotState) -> LaneChange:
    return LaneChange(pilot.change_offset, pilot.change_slope, pilot.change_length)


@kernel
def is_changing(pilot: PilotState) -> bool:
    return pilot.change_done < pilot.change_length


@kernel
def change_at(pilot: PilotState, ahead: float) -> LineError:
    """How its path differs from its line, so many metres on."""
    return _shape(_under_way(pilot), pilot.change_done + ahead)


@kernel
def planned_speed(station: Station, pace: float) -> float:
    """Below full pace all is slower, and not the bends alone."""
    return pace * (station.speed if pace >= 1.0 else station.reach)


@outlined_kernel
def _look_over(
    pilot_params: PilotParams,
    stations: Table[Station],
    lane: float,
    own: int,
    change: LaneChange,
    done: float,
) -> _Outlook:
    line, step = line_of(pilot_params, stations, lane), (change.length - done) / _SAMPLES
    first, second = line[station_at(pilot_params, own)], line[station_at(pilot_params, own + 1)]
    spacing = max(
        hypot(second.line_x - first.line_x, second.line_y - first.line_y), 0.5 * pilot_params.spacing
    )
    pace, stride = pilot_params.pace, 2.0 * step / (spacing + pilot_params.spacing)
    speed = planned_speed(line[station_at(pilot_params, own + int(_SAMPLES * stride + 0.5))], pace)
    lost, outside, braking = 0.0, -math.inf, 0.0
    for i in range(_SAMPLES - 1, -1, -1):
        row, shape = (
            station_at(pilot_params, own + int((i + 0.5) * stride + 0.5)),
            _shape(change, done + (i + 0.5) * step),
        )
        station = line[row]
        bend = station.curvature / max(1.0 - station.curvature * shape.left, 0.3) + shape.curvature
        need = abs(bend) / (_GRIP_SHARE * station.lateral) + 1e-9
        braking = 0.85 * station.braking * math.sqrt(max(1.0 - (speed * speed * need) ** 2, 0.02))
        limit = min(1.0 / math.sqrt(need), max(station.speed, stations[row].speed) * max(pace, 1.0))
        speed = math.sqrt(speed * speed + 2.0 * braking * step)
        speed, braking = min(speed, limit), braking * (speed < limit)
        usual = max(stations[row].reach * pace, 0.1)
        lost += step * (1.0 / clamp(speed, 0.1, usual) - 1.0 / usual)
        offset = station.offset + shape.left
        outside = max(outside, offset - station.left, -offset - station.right)
    return _Outlook(speed, braking, lost, outside)


@outlined_kernel
def begin_change(
    pilot_params: PilotParams,
    pilot: PilotState,
    stations: Table[Station],
    position: Vec3,
    velocity: Vec3,
    half_width: float,
    haste: float,
) -> None:
    """Go to the wanted lane by the best change, if any is safe. `haste` is the cost of each second of it."""
    line, speed = line_of(pilot_params, stations, pilot.wanted_lane), hypot(velocity.x, velocity.y)
    own = advance_station(pilot_params, line, pilot.station, position)
    here = line[station_at(pilot_params, own)]
    ahead, left = line_offset(here, position)
    along = max(velocity.x * here.ahead_x + velocity.y * here.ahead_y, 1.0)
    slope = (velocity.y * here.ahead_x - velocity.x * here.ahead_y) / along - here.curvature * ahead
    shortest, least = math.sqrt(_TIGHTEST * pilot_params.scale * abs(left)) + pilot_params.spacing, math.inf
    racing = stations[station_at(pilot_params, own)]
    outside = max(here.offset + left - racing.left, -here.offset - left - racing.right, -half_width)
    for seconds in _DURATIONS:
        gained = clamp(pilot_params.pace * racing.reach - speed, 0.0, 0.6 * racing.lateral * seconds)
        length = max(seconds * (speed + 0.5 * gained) * math.sqrt(math.sqrt(pilot_params.scale)), shortest)
        change = LaneChange(left, clamp(slope, -0.5, 0.5), length)
        outlook = _look_over(pilot_params, stations, pilot.wanted_lane, own, change, 0.0)
        cost = outlook.lost + haste * seconds
        if outlook.speed >= 0.995 * speed and outlook.outside <= outside + 0.1 * half_width and cost < least:
            least, pilot.lane, pilot.change_done, pilot.dodge = cost, pilot.wanted_lane, 0.0, 0.0
            pilot.change_offset, pilot.change_slope, pilot.change_length = change


@kernel
def update_change_speed(
    pilot_params: PilotParams, pilot: PilotState, stations: Table[Station], own: int
) -> None:
    if is_changing(pilot):
        outlook = _look_over(pilot_params, stations, pilot.lane, own, _under_way(pilot), pilot.change_done)
        pilot.change_speed, pilot.change_braking = outlook.speed, outlook.braking
