"""Where another car will be, and how closely a racing pilot follows it.

Others are known only by where they are and how they move, so a player is raced like a pilot.
"""

import math
from typing import NamedTuple

from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.vectors import Vec3, clamp
from fishtail.pilot.racing.lanes import change_at, line_of
from fishtail.pilot.tables import PilotParams, PilotState, Station, station_at
from fishtail.pilot.traffic import NearbyBody

_FOLLOWING_GAP, _HEADWAY = 1.0, 0.035  # m and s
_STANDING_GAP = 4.0  # m behind a car that has stopped, which leaves room to steer round it
_CLOSING_BRAKES = 0.25  # of its brakes, with which it closes on a car that is itself racing
_DRIFT_TIME = 0.4  # s for which a car goes on across its line
_LOOKS = (0.0, 0.3, 0.6)  # s after it has caught up


class Rival(NamedTuple):
    station: int
    ahead: float  # from centre to centre
    gap: float  # between the two bodies, along the road
    left: float  # of the route
    width: float  # the distance across at which the two would just clear each other
    along: float  # its speed
    lane: float  # the line that it seems to be on
    drift: float  # its speed across that line


@kernel
def rival_of(
    pilot_params: PilotParams, stations: Table[Station], near: NearbyBody, velocity: Vec3, favoured: float
) -> Rival:
    """Where lines run together, it is taken to be on the `favoured` one."""
    row = station_at(pilot_params, near.station)
    left, best, drift, least = near.left + stations[row].offset, 0.0, 0.0, math.inf
    for lane in (0.0, 1.0, -1.0):
        station = line_of(pilot_params, stations, lane)[row]
        across = velocity.y * station.ahead_x - velocity.x * station.ahead_y
        miss = abs(left - station.offset + 0.6 * across) + 0.1 * abs(across)
        miss -= 0.4 * pilot_params.scale * (lane == favoured)
        if miss < least:
            best, drift, least = lane, across, miss
    gap = near.gap if near.ahead > 0.0 else near.gap - 2.0 * near.ahead
    return Rival(near.station, near.ahead, gap, left, near.width, near.along, best, drift)


@kernel
def path_at(
    pilot_params: PilotParams, pilot: PilotState, stations: Table[Station], own: int, number: int
) -> float:
    """How far left of the route its own path is, without its dodge."""
    offset = line_of(pilot_params, stations, pilot.lane)[station_at(pilot_params, number)].offset
    return offset + change_at(pilot, (number - own) * pilot_params.spacing).left


@outlined_kernel
def blocks(
    pilot_params: PilotParams,
    pilot: PilotState,
    stations: Table[Station],
    rival: Rival,
    own: int,
    own_left: float,
    speed: float,
) -> bool:
    """Whether the two will be in line when this car gets there, or before it is past."""
    line, closing = line_of(pilot_params, stations, rival.lane), speed - rival.along
    theirs_off = rival.left - line[station_at(pilot_params, rival.station)].offset
    own_off = own_left - path_at(pilot_params, pilot, stations, own, own)
    caught = max(rival.gap, 0.0) / (max(closing, 0.0) + 0.3 * speed + 1.0)
    for after in _LOOKS:
        seconds = caught + after
        if rival.ahead - closing * after < 0.25 * (rival.ahead - rival.gap) and rival.gap < 0.0:
            break
        number = rival.station + int(max(rival.along, 0.0) * seconds / pilot_params.spacing)
        there = line[station_at(pilot_params, number)]
        theirs = clamp(
            there.offset + theirs_off + rival.drift * min(seconds, _DRIFT_TIME),
            min(-there.right, rival.left),
            max(there.left, rival.left),
        )
        across = min(0.1 * there.lateral * seconds, 0.4 * speed + 1.0) * seconds
        left = path_at(pilot_params, pilot, stations, own, number) + own_off
        if abs(left + clamp(pilot.wanted_dodge - own_off, -across, across) - theirs) < rival.width:
            return True
    return False


@kernel
def follow(
    pilot_params: PilotParams, pilot: PilotState, rival: Rival, speed: float, slowing: float, braking: float
) -> None:
    along, scale = max(rival.along, 0.0), pilot_params.scale
    is_standing = along < 0.3 * speed + 0.5
    room = rival.gap - (_STANDING_GAP * scale if is_standing else _FOLLOWING_GAP * scale + _HEADWAY * speed)
    spare = braking * (0.6 if is_standing else _CLOSING_BRAKES)
    closing = min(math.sqrt(2.0 * spare * max(room, 0.0)), max(2.5 * room, -0.15 * speed - 1.0))
    # It must also be able to brake behind a car that brakes as hard as it can itself.
    share = 0.7 if slowing > 0.2 * braking else 1.3
    closing = min(closing, math.sqrt(along * along + 2.0 * share * braking * max(room, 0.0)) - along)
    if along + closing < pilot.traffic_speed:
        pilot.traffic_speed = max(along + closing, 0.0)
        pilot.traffic_braking = max(slowing, 0.0) + min(spare, 2.5 * max(closing, 0.0))
