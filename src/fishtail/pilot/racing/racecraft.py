"""Which line to race on: passing, defending once, and leaving room alongside.

A car is on the racing line, or on the line in one half of the road. Two that are side by side each take the
half that they are in.
"""

import math

from fishtail.collision.tree import Tree, bounds_round, find_rows
from fishtail.compute.elementary import hypot
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.spans import window
from fishtail.compute.vectors import Vec3, clamp, vec
from fishtail.pilot.racing.lanes import begin_change, is_changing, line_of, update_change_speed
from fishtail.pilot.racing.rivals import Rival, blocks, follow, path_at, rival_of
from fishtail.pilot.tables import PilotParams, PilotState, Station, advance_station, line_offset, station_at
from fishtail.pilot.traffic import is_relevant, measure_body
from fishtail.vehicle.tables import Model, State

_ROOM, _OBSTACLE_ROOM = 0.25, 0.6  # m beside the least gap
_BESIDE_GAP, _BESIDE_HEADWAY = 1.5, 0.06  # m and s, within which a car counts as alongside
_BESIDE_TIME = 0.9  # s of closing that adds to them
_STARTING_GAP = 14.0  # m that add to them at a standstill, so that a grid leaves in two files
_ASTRAY = 1.5  # m off its path, from which it plans a way back
_ATTACK_RANGE = 0.4  # s
_LEAST_ADVANTAGE = 1.012  # of pace
_COMMITMENT = 0.8  # s for which a choice of line stands
_DEFENCE_RANGE, _DEFENCE_AHEAD, _DEFENCE_REST = 0.5, 2.0, 30.0  # s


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
    """Set the lane, the dodge and the speed that traffic allows. The order of bodies changes none."""
    body, params, scale = state.bodies[row], model.bodies[row], pilot_params.scale
    speed = hypot(body.velocity[0], body.velocity[1])
    own = advance_station(pilot_params, stations, pilot.station, vec(body.position))
    here = stations[station_at(pilot_params, own)]
    own_ahead, own_left = line_offset(here, vec(body.position))
    look_ahead = speed**2 / here.braking + 0.5 * speed + 4.0 * params.radius
    middle = stations[station_at(pilot_params, own + int(0.35 * look_ahead / pilot_params.spacing))]
    reach = 0.6 * look_ahead + abs(own_left) + 10.0 * scale
    own_left += here.offset
    path = path_at(pilot_params, pilot, stations, own, own)
    close = (_BESIDE_GAP + _STARTING_GAP * max(1.0 - 1.6 * speed / max(here.reach, 1.0), 0.0)) * scale
    close += _BESIDE_HEADWAY * speed

    leftmost, rightmost, has_left, has_right, leader_left = math.inf, -math.inf, False, False, 0.0
    leader = follower = Rival(own, math.inf, math.inf, 0.0, 0.0, 0.0, 0.0, 0.0)
    pilot.traffic_speed, pilot.traffic_braking = math.inf, 0.0
    around = bounds_round(Vec3(middle.line_x, middle.line_y, 0.0), Vec3(reach, reach, math.inf), params.group)
    for found in window(tree.found, 0, find_rows(tree, around)):
        other, other_params = state.bodies[found], model.bodies[found]
        if not is_relevant(body, params, other, other_params, middle, reach, scale):
            continue
        near = measure_body(pilot_params, stations, own, own_ahead, params, other, other_params)
        there, closing = stations[station_at(pilot_params, near.station)], speed - near.along
        left, verge = near.left + there.offset, near.width + 2.0 * scale
        gap = near.gap if near.ahead > 0.0 else near.gap - 2.0 * near.ahead
        approach = max(closing if near.ahead > 0.0 else -closing, 0.0)
        if gap > (2.0 * approach + 0.5 * speed + approach**2 / here.braking + close + 4.0 * scale) or (
            gap > 0.0
            and not -there.right - verge < left < there.left + verge
            and abs(left - own_left) > verge
        ):
            continue
        # Measured from this car's path, since the line crosses the road between two that follow it.
        apart = left - path_at(pilot_params, pilot, stations, own, near.station) - (own_left - path)
        is_beside = gap < close + _BESIDE_TIME * approach and abs(apart) > 0.7 * near.width
        rival = rival_of(pilot_params, stations, near, vec(other.velocity), math.copysign(is_beside, apart))
        if is_beside:
            has_left, has_right = has_left or apart > 0.0, has_right or apart < 0.0
            is_obstacle = near.ahead > 0.0 and _is_obstacle(pilot, rival, speed)
            room = near.width + (_OBSTACLE_ROOM if is_obstacle else _ROOM) * scale
            if is_obstacle or gap < 0.5 * scale + 0.3 * approach:
                leftmost = min(leftmost, own_left + apart - room) if apart > 0.0 else leftmost
                rightmost = max(rightmost, own_left + apart + room) if apart < 0.0 else rightmost
        elif near.ahead > 0.0:
            leader, leader_left = (rival, own_left + apart) if gap < leader.gap else (leader, leader_left)
        elif gap < follower.gap:
            follower = rival
        if near.ahead > 0.0 and blocks(pilot_params, pilot, stations, rival, own, own_left, speed):
            slowing = (other.previous_velocity[0] - other.velocity[0]) * there.ahead_x
            slowing += (other.previous_velocity[1] - other.velocity[1]) * there.ahead_y
            follow(
                pilot_params,
                pilot,
                rival,
                speed,
                min(slowing / model.options[0].dt, here.braking),
                here.braking,
            )

    pilot.lane_time, pilot.defence_time = pilot.lane_time - elapsed, max(pilot.defence_time - elapsed, 0.0)
    if has_left or has_right:
        pilot.wanted_lane = pilot.lane if has_left and has_right else -1.0 if has_left else 1.0
        pilot.lane_time = 0.3 * _COMMITMENT
    elif pilot.lane_time <= 0.0:
        pilot.wanted_lane = _attack(pilot_params, pilot, stations, leader, own, own_left, speed)
        if not pilot.wanted_lane:
            _defend(pilot_params, pilot, stations, follower, own, speed)
    is_astray = abs(own_left - path - pilot.dodge) > _ASTRAY * scale and not pilot.wanted_dodge
    if pilot.wanted_lane != pilot.lane or (is_astray and not is_changing(pilot)):
        haste = 1.0 if has_left or has_right or _is_obstacle(pilot, leader, speed) else 0.1
        begin_change(
            pilot_params, pilot, stations, vec(body.position), vec(body.velocity), params.box_half[1], haste
        )
        if pilot.wanted_lane == pilot.lane:
            pilot.lane_time = max(pilot.lane_time, _COMMITMENT)
    update_change_speed(pilot_params, pilot, stations, own)

    if pilot.lane < 0.0 and _is_obstacle(pilot, leader, speed):
        leftmost = min(leftmost, leader_left - leader.width - _OBSTACLE_ROOM * scale)
    elif pilot.lane > 0.0 and _is_obstacle(pilot, leader, speed):
        rightmost = max(rightmost, leader_left + leader.width + _OBSTACLE_ROOM * scale)
    path = path_at(pilot_params, pilot, stations, own, own)  # which a new change has moved to the car
    wanted = clamp(path, rightmost, leftmost) if rightmost < leftmost else (leftmost + rightmost) / 2
    pilot.wanted_dodge = wanted - path


@kernel
def _is_obstacle(pilot: PilotState, rival: Rival, speed: float) -> bool:
    """On the grid all stand still, so a car that stands counts only once this one has had to wait."""
    is_slow = rival.along < 0.5 * speed - 1.0 or (
        rival.along < 1.0 and (pilot.stuck_time > 0.0 or pilot.wanted_lane != 0.0)
    )
    return is_slow and rival.gap < 3.0 * (speed - rival.along) + 4.0 * rival.width


@kernel
def _attack(
    pilot_params: PilotParams,
    pilot: PilotState,
    stations: Table[Station],
    leader: Rival,
    own: int,
    own_left: float,
    speed: float,
) -> float:
    """The side on which it would soonest draw level with `leader`, or 0 if it would on neither."""
    row, scale = station_at(pilot_params, leader.station), pilot_params.scale
    if _is_obstacle(pilot, leader, speed):
        spare = stations[row].left - leader.left - (stations[row].right + leader.left)
        return math.copysign(1.0, spare + 2.0 * scale * pilot.wanted_lane + 0.5 * (own_left - leader.left))
    if leader.gap > _ATTACK_RANGE * speed + 1.5 * max(speed - leader.along, 0.0) + 2.0 * scale:
        return 0.0
    theirs = line_of(pilot_params, stations, leader.lane)
    pace, own_pace = max(leader.along, 0.1) / max(theirs[row].reach, 0.1), min(pilot_params.pace, 1.0)
    if own_pace < pace * _LEAST_ADVANTAGE:
        return 0.0
    best, most = 0.0, 0.0
    for lane in (1.0, -1.0):
        line, gain = line_of(pilot_params, stations, lane), -math.inf
        for seconds in (1.2, 2.0, 3.0):
            last = own + int(seconds * max(speed, 5.0 * scale) / pilot_params.spacing)
            mine, row = line[station_at(pilot_params, last)], station_at(pilot_params, last)
            if (mine.offset - line_of(pilot_params, stations, -lane)[row].offset) * lane < leader.width:
                break  # The road is too narrow for two.
            if (mine.offset - theirs[row].offset) * lane < 0.8 * leader.width:
                break
            gain = max(
                gain,
                _time_over(pilot_params, theirs, own, last) / max(pace, 0.1)
                - _time_over(pilot_params, line, own, last) / own_pace,
            )
        gain += (
            0.05 * (lane == pilot.lane)
            + _BESIDE_HEADWAY
            - (leader.gap - _BESIDE_GAP * scale) / max(speed, 1.0)
        )
        if gain > most:
            best, most = lane, gain
    return best


@kernel
def _defend(
    pilot_params: PilotParams,
    pilot: PilotState,
    stations: Table[Station],
    follower: Rival,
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
        if follower.lane != inside:
            pilot.wanted_lane, pilot.lane_time, pilot.defence_time = inside, _DEFENCE_AHEAD, _DEFENCE_REST
