"""Racing among others: following closely, passing, defending once, and leaving room alongside.

A car is on the racing line, or on the line in one half of the road. Two that are side by side each take the
half that they are in. Others are known only by where they are and how they move, so a player is raced alike.
"""

import math

from fishtail.collision.tree import Tree, bounds_round, find_rows
from fishtail.compute.elementary import hypot
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.spans import window
from fishtail.compute.vectors import Vec3, clamp, vec
from fishtail.pilot.tables import PilotParams, PilotState, Station, advance_station, line_offset, station_at
from fishtail.pilot.traffic import NearbyBody, is_relevant, measure_body
from fishtail.vehicle.tables import Model, State

RACING_LINE, LEFT_LINE, RIGHT_LINE = range(3)

_FOLLOWING_GAP, _HEADWAY = 1.2, 0.04  # m and s
_STANDING_GAP = 4.0  # m behind a car that has stopped, which leaves room to steer round it
_CLOSING_BRAKES = 0.25  # of its brakes, with which it closes on a car that is itself racing
_ROOM = 0.25  # m beside the least gap
_BESIDE_GAP, _BESIDE_TIME = 1.5, 0.5  # m, and s of closing, within which a car counts as alongside
_ATTACK_RANGE = 0.45  # s
_LEAST_ADVANTAGE = 1.012  # of pace
_COMMITMENT = 0.6  # s for which a choice of line stands
_DEFENCE_RANGE, _DEFENCE_AHEAD, _DEFENCE_REST = 0.5, 2.0, 30.0  # s


@kernel
def line_of(pilot_params: PilotParams, stations: Table[Station], lane: float) -> Table[Station]:
    """The line on the side of `lane`."""
    return window(
        stations, (LEFT_LINE if lane > 0.0 else RIGHT_LINE) * pilot_params.count, pilot_params.count
    )


@kernel
def offset_at(pilot_params: PilotParams, stations: Table[Station], number: int, lane: float) -> float:
    row = station_at(pilot_params, number)
    racing = stations[row].offset
    return racing + (line_of(pilot_params, stations, lane)[row].offset - racing) * abs(lane)


@kernel
def _time_over(pilot_params: PilotParams, line: Table[Station], first: int, last: int) -> float:
    time = line[station_at(pilot_params, last)].time - line[station_at(pilot_params, first)].time
    return time + line[pilot_params.count - 1].time * (time < 0.0)


@outlined_kernel
def update_racecraft(
    model: Model,
    state: State,
    tree: Tree,
    pilot_params: PilotParams,
    pilot: PilotState,
    stations: Table[Station],
    row: int,
    elapsed: float,
) -> None:
    """Set the wanted lane and dodge, and the speed that traffic allows. The order of bodies changes none."""
    body, params, scale = state.bodies[row], model.bodies[row], pilot_params.scale
    speed = hypot(body.velocity[0], body.velocity[1])
    own = advance_station(pilot_params, stations, pilot.station, vec(body.position))
    here = stations[station_at(pilot_params, own)]
    own_ahead, own_left = line_offset(here, vec(body.position))
    look_ahead = speed**2 / here.braking + 0.5 * speed + 4.0 * params.radius
    middle = stations[station_at(pilot_params, own + int(0.4 * look_ahead / pilot_params.spacing))]
    reach = 0.6 * look_ahead + abs(own_left) + 10.0 * scale
    own_left += here.offset

    leftmost, rightmost = math.inf, -math.inf
    leader = follower = NearbyBody(own, math.inf, math.inf, 0.0, 0.0, 0.0, 0.0)
    pilot.traffic_speed, pilot.traffic_braking = math.inf, 0.0
    around = bounds_round(Vec3(middle.line_x, middle.line_y, 0.0), Vec3(reach, reach, math.inf), params.group)
    for found in window(tree.found, 0, find_rows(tree, around)):
        other, other_params = state.bodies[found], model.bodies[found]
        if not is_relevant(body, params, other, other_params, middle, reach, scale):
            continue
        near = measure_body(pilot_params, stations, own, own_ahead, params, other, other_params)
        there = stations[station_at(pilot_params, near.station)]
        left, closing = near.left + there.offset, speed - near.along
        gap = near.gap if near.ahead > 0.0 else near.gap - 2.0 * near.ahead
        if (
            not -there.right - near.width - 2.0 * scale < left < there.left + near.width + 2.0 * scale
            and gap > 0.0
        ):
            continue
        near = NearbyBody(near.station, near.ahead, gap, left, near.width, near.along, near.across)
        approach = max(closing if near.ahead > 0.0 else -closing, 0.0)
        if gap < _BESIDE_GAP * scale + _BESIDE_TIME * approach and abs(left - own_left) > 0.6 * near.width:
            if left > own_left:
                leftmost = min(leftmost, left - near.width - _ROOM * scale)
            else:
                rightmost = max(rightmost, left + near.width + _ROOM * scale)
        elif near.ahead > 0.0:
            leader = near if gap < leader.gap else leader
        elif gap < follower.gap:
            follower = near
        if near.ahead > 0.0 and _blocks(pilot_params, pilot, stations, near, own, own_left, speed):
            slowing = (other.previous_velocity[0] - other.velocity[0]) * there.ahead_x
            slowing += (other.previous_velocity[1] - other.velocity[1]) * there.ahead_y
            _follow(
                pilot_params,
                pilot,
                near,
                speed,
                min(slowing / model.options[0].dt, here.braking),
                here.braking,
            )

    pilot.lane_time, pilot.defence_time = pilot.lane_time - elapsed, max(pilot.defence_time - elapsed, 0.0)
    if leftmost < math.inf or rightmost > -math.inf:
        is_between = leftmost < math.inf and rightmost > -math.inf
        _choose(
            pilot, pilot.wanted_lane if is_between else -1.0 if leftmost < math.inf else 1.0, _COMMITMENT / 2
        )
    elif pilot.lane_time <= 0.0:
        _choose(pilot, _attack(pilot_params, pilot, stations, leader, own, own_left, speed), _COMMITMENT)
        if not pilot.wanted_lane:
            pilot.lane_time = 0.0
            _defend(pilot_params, pilot, stations, follower, own, speed)
    if pilot.wanted_lane and _is_obstacle(pilot, leader, speed):
        if pilot.wanted_lane < 0.0:
            leftmost = min(leftmost, leader.left - leader.width - 3.0 * _ROOM * scale)
        else:
            rightmost = max(rightmost, leader.left + leader.width + 3.0 * _ROOM * scale)
    target = offset_at(pilot_params, stations, own, pilot.lane)
    wanted = clamp(target, rightmost, leftmost) if rightmost < leftmost else (leftmost + rightmost) / 2
    pilot.wanted_dodge = wanted - target


@kernel
def _choose(pilot: PilotState, lane: float, seconds: float) -> None:
    pilot.wanted_lane, pilot.lane_time = lane, max(pilot.lane_time * (lane == pilot.wanted_lane), seconds)


@kernel
def _is_obstacle(pilot: PilotState, near: NearbyBody, speed: float) -> bool:
    """On the grid all stand still, so a car that stands counts only once this one has had to wait."""
    is_slow = near.along < 0.5 * speed - 1.0 or (
        near.along < 1.0 and (pilot.stuck_time > 0.0 or pilot.wanted_lane != 0.0)
    )
    return is_slow and near.gap < 3.0 * (speed - near.along) + 4.0 * near.width


@kernel
def _blocks(
    pilot_params: PilotParams,
    pilot: PilotState,
    stations: Table[Station],
    near: NearbyBody,
    own: int,
    own_left: float,
    speed: float,
) -> bool:
    """Whether this car will still be in line with it when it gets there."""
    drift = offset_at(pilot_params, stations, near.station, pilot.lane) - offset_at(
        pilot_params, stations, own, pilot.lane
    )
    seconds = max(near.gap, 0.0) / (max(speed - near.along, 0.0) + 0.3 * speed + 1.0)
    target = offset_at(pilot_params, stations, near.station, pilot.wanted_lane) + pilot.wanted_dodge
    across = min(0.1 * stations[station_at(pilot_params, own)].lateral * seconds, 0.4 * speed + 1.0) * seconds
    left = own_left + drift + clamp(target - own_left - drift, -across, across)
    theirs = near.left + near.across * min(seconds, 0.3)
    is_in_line = min(abs(left - near.left), abs(left - theirs)) < near.width
    return is_in_line and (near.gap > 0.0 or near.ahead > -near.gap * 0.2)


@kernel
def _follow(
    pilot_params: PilotParams,
    pilot: PilotState,
    near: NearbyBody,
    speed: float,
    slowing: float,
    braking: float,
) -> None:
    along, scale = max(near.along, 0.0), pilot_params.scale
    is_standing = along < 0.3 * speed + 0.5
    room = near.gap - (_STANDING_GAP * scale if is_standing else _FOLLOWING_GAP * scale + _HEADWAY * speed)
    spare = braking * (0.6 if is_standing else _CLOSING_BRAKES)
    closing = min(math.sqrt(2.0 * spare * max(room, 0.0)), 2.5 * room)
    if along + closing < pilot.traffic_speed:
        pilot.traffic_speed = max(along + closing, 0.0)
        pilot.traffic_braking = max(slowing, 0.0) + min(spare, 2.5 * max(closing, 0.0))


@kernel
def _attack(
    pilot_params: PilotParams,
    pilot: PilotState,
    stations: Table[Station],
    leader: NearbyBody,
    own: int,
    own_left: float,
    speed: float,
) -> float:
    """The side on which it would soonest draw level with `leader`, or 0 if it would on neither."""
    there, scale = stations[station_at(pilot_params, leader.station)], pilot_params.scale
    if _is_obstacle(pilot, leader, speed):
        spare = there.left - leader.left - (there.right + leader.left)
        return math.copysign(1.0, spare + 2.0 * scale * pilot.wanted_lane + 0.5 * (own_left - leader.left))
    if leader.gap > _ATTACK_RANGE * speed + 1.5 * max(speed - leader.along, 0.0) + 2.0 * scale:
        return 0.0
    pace, own_pace = max(leader.along, 0.1) / there.reach, min(pilot_params.pace, 1.0)
    if own_pace < pace * _LEAST_ADVANTAGE:
        return 0.0
    best, most = 0.0, 0.0
    for lane in (1.0, -1.0):
        line = line_of(pilot_params, stations, lane)
        if (
            lane != pilot.wanted_lane
            and speed > 1.02 * own_pace * line[station_at(pilot_params, own + 2)].speed
        ):
            continue
        gain, is_open = -math.inf, True
        for seconds in (1.0, 2.0, 3.5):
            last = own + int(seconds * max(speed, 5.0 * scale) / pilot_params.spacing)
            theirs = _time_over(pilot_params, stations, own, last) / max(pace, 0.1)
            apart = offset_at(pilot_params, stations, last, lane) - offset_at(
                pilot_params, stations, last, -lane
            )
            is_open &= apart * lane > leader.width
            # Until it is level, the leader may keep its own side or the racing line.
            is_open &= (
                seconds > 1.0
                or (offset_at(pilot_params, stations, leader.station, lane) - leader.left) * lane
                > 0.5 * leader.width
            )
            if is_open:
                gain = max(gain, theirs - _time_over(pilot_params, line, own, last) / own_pace)
        gain += (
            0.05 * (lane == pilot.wanted_lane) - (leader.gap - _BESIDE_GAP * scale) / max(speed, 1.0) * 0.5
        )
        if gain > most:
            best, most = lane, gain
    return best


@kernel
def _defend(
    pilot_params: PilotParams,
    pilot: PilotState,
    stations: Table[Station],
    follower: NearbyBody,
    own: int,
    speed: float,
) -> None:
    """Take the inside of the next bend, if a faster car is close behind and not yet beside it."""
    ahead = own + int(_DEFENCE_AHEAD * speed / pilot_params.spacing)
    here, bend = stations[station_at(pilot_params, own)], stations[station_at(pilot_params, ahead)]
    is_threat = follower.gap < _DEFENCE_RANGE * speed and speed < follower.along < 1.15 * speed
    is_straight = speed * speed * abs(here.curvature) < 0.3 * here.lateral
    if pilot.defence_time <= 0.0 and is_threat and is_straight and bend.speed < 0.9 * here.reach:
        inside = math.copysign(1.0, bend.curvature)
        if (
            follower.left - offset_at(pilot_params, stations, own, pilot.lane)
        ) * inside < 0.6 * follower.width:
            pilot.wanted_lane, pilot.lane_time, pilot.defence_time = inside, _DEFENCE_AHEAD, _DEFENCE_REST
