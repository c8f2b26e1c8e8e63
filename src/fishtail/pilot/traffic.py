"""Following distance, giving way at crossings, and overtaking."""

import math
from typing import NamedTuple

from fishtail.collision.box_overlap import reach_along
from fishtail.collision.tree import Tree, bounds_round, find_rows
from fishtail.compute.elementary import hypot
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.spans import window
from fishtail.compute.vectors import Vec3, clamp, dot, vec
from fishtail.pilot.tables import PilotParams, PilotState, Station, advance_station, line_offset, station_at
from fishtail.vehicle.dynamic_ground import box_of
from fishtail.vehicle.tables import PLATFORM, PROP, BodyParams, BodyState, Model, State

_STANDING_GAP = 2.5  # m
_HEADWAY = 0.35  # s
_SIDE_GAP = 0.4  # m
_PASSING_GAP = 0.7
_PASSING_SPEED_MARGIN = 10.0  # m/s: it pulls out this much before it would have to brake
_SQUEEZE_TIME = 0.6  # s
_EDGE_GAP = 1.5  # from its middle
_CROSSING_HORIZON = 2.5  # s, for traffic that crosses
_CROSSING_SPEED = 1.5  # m/s across the path
_DEBRIS_MASS_RATIO = 0.03  # of its own mass: a lighter prop is driven through
_MAX_HEIGHT_DIFFERENCE = 4.0  # m


class NearbyBody(NamedTuple):
    """Another body, measured along the line and across it."""

    station: int
    ahead: float  # from centre to centre
    gap: float  # from this car's nose to its near end
    left: float  # of the line
    width: float  # the distance across at which the two would just clear each other
    along: float  # its speed
    across: float


@outlined_kernel
def update_traffic(
    model: Model,
    state: State,
    tree: Tree,
    pilot_params: PilotParams,
    pilot: PilotState,
    stations: Table[Station],
    row: int,
    braking: float,
) -> None:
    """Set `traffic_speed` and `wanted_dodge`. Neither depends on the order in which bodies are found."""
    body, params = state.bodies[row], model.bodies[row]
    speed, scale = hypot(body.velocity[0], body.velocity[1]), pilot_params.scale
    standing_gap, passing_gap, pace = _STANDING_GAP * scale, _PASSING_GAP * scale, math.sqrt(scale)
    look_ahead = (
        speed**2 / (2.0 * braking) + speed * (_HEADWAY + 0.5) + standing_gap + params.radius + 4.0 * scale
    )
    own = advance_station(pilot_params, stations, pilot.station, vec(body.position))
    own_ahead, own_left = line_offset(stations[station_at(pilot_params, own)], vec(body.position))
    middle = stations[station_at(pilot_params, own + int(look_ahead / 2.0 / pilot_params.spacing))]
    reach = (
        look_ahead / 2.0
        + abs(own_left)
        + (8.0 * scale if pilot_params.closed else 10.0 * pace * _CROSSING_HORIZON)
    )

    pilot.traffic_speed, leftmost, rightmost = math.inf, math.inf, -math.inf
    to_pass = NearbyBody(own, math.inf, math.inf, 0.0, 0.0, 0.0, 0.0)
    around = bounds_round(Vec3(middle.line_x, middle.line_y, 0.0), Vec3(reach, reach, math.inf), params.group)
    for found in window(tree.found, 0, find_rows(tree, around)):
        other, other_params = state.bodies[found], model.bodies[found]
        if not is_relevant(body, params, other, other_params, middle, reach, scale):
            continue
        nearby = measure_body(pilot_params, stations, own, own_ahead, params, other, other_params)
        is_alongside = abs(nearby.ahead) < other_params.radius + params.radius + standing_gap
        if is_alongside and nearby.left > own_left + nearby.width / 2:
            leftmost = min(leftmost, nearby.left - nearby.width - passing_gap)
        elif is_alongside and nearby.left < own_left - nearby.width / 2:
            rightmost = max(rightmost, nearby.left + nearby.width + passing_gap)
        if nearby.ahead <= 0.0 or nearby.gap > look_ahead:
            continue
        room = nearby.gap - standing_gap - _HEADWAY * min(speed, max(nearby.along, 0.0) + 5.0 * pace)
        allowed = math.sqrt(max(max(nearby.along, 0.0) ** 2 + 2.0 * braking * room, 0.0))
        if _blocks_path(
            pilot_params, stations, pilot, nearby, own_left, speed, other_params.owner < params.owner
        ):
            pilot.traffic_speed = min(pilot.traffic_speed, allowed)
        is_slower = (
            allowed < speed + _PASSING_SPEED_MARGIN * pace
            and nearby.along < 0.95 * stations[station_at(pilot_params, nearby.station)].speed
        )
        if is_slower and abs(nearby.left) < nearby.width + passing_gap and nearby.ahead < to_pass.ahead:
            to_pass = nearby

    if pilot_params.overtakes:
        station = stations[station_at(pilot_params, to_pass.station)]
        wanted = _passing_offset(station, to_pass, pilot.dodge, scale) if to_pass.ahead < math.inf else 0.0
        pilot.wanted_dodge = (
            clamp(wanted, rightmost, leftmost) if rightmost < leftmost else (leftmost + rightmost) / 2
        )
        # Where its line runs out to an edge, it must give the dodge back before it gets there.
        soon = stations[station_at(pilot_params, own + int(speed * _SQUEEZE_TIME / pilot_params.spacing))]
        pilot.wanted_dodge = clamp_dodge(soon, pilot.wanted_dodge, scale)


@kernel
def is_relevant(
    body: BodyState,
    params: BodyParams,
    other: BodyState,
    other_params: BodyParams,
    middle: Station,
    reach: float,
    scale: float,
) -> bool:
    if other_params.owner == params.owner or other_params.kind == PLATFORM:
        return False
    # The tree returns extra candidates, and the result must not depend on which.
    distance = hypot(other.position[0] - middle.line_x, other.position[1] - middle.line_y)
    x, y, z = vec(other.position) - vec(body.position)
    is_debris = other_params.kind == PROP and other_params.mass < _DEBRIS_MASS_RATIO * params.mass
    return (
        distance < reach + other_params.radius
        and abs(z) < _MAX_HEIGHT_DIFFERENCE * scale + 0.3 * hypot(x, y)
        and not is_debris
    )


@kernel
def measure_body(
    pilot_params: PilotParams,
    stations: Table[Station],
    own: int,
    own_ahead: float,
    params: BodyParams,
    other: BodyState,
    other_params: BodyParams,
) -> NearbyBody:
    box = box_of(other, other_params)
    # The line is no shorter than the straight way, so the search can skip that much of it.
    guess = own + int(
        line_offset(stations[station_at(pilot_params, own)], box.centre)[0] / pilot_params.spacing
    )
    number = advance_station(
        pilot_params,
        stations,
        guess if pilot_params.closed else min(max(guess, 0), pilot_params.count - 2),
        box.centre,
    )
    station = stations[station_at(pilot_params, number)]
    ahead, left = line_offset(station, box.centre)
    ahead += (number - own) * pilot_params.spacing - own_ahead
    along, across = Vec3(station.ahead_x, station.ahead_y, 0.0), Vec3(-station.ahead_y, station.ahead_x, 0.0)
    gap = ahead - reach_along(box, along) - params.box_half[0] - params.box_centre[0]
    width = reach_along(box, across) + params.box_half[1] + _SIDE_GAP * pilot_params.scale
    return NearbyBody(
        number, ahead, gap, left, width, dot(vec(other.velocity), along), dot(vec(other.velocity), across)
    )


@kernel
def _blocks_path(
    pilot_params: PilotParams,
    stations: Table[Station],
    pilot: PilotState,
    nearby: NearbyBody,
    own_left: float,
    speed: float,
    has_priority: bool,
) -> bool:
    """Whether the body is on this car's predicted path or its target line, or is about to cross them."""
    predicted_left = own_left + (pilot.dodge - own_left) * clamp(
        nearby.gap / (speed + 5.0 * math.sqrt(pilot_params.scale)), 0.0, 1.0
    )
    # The road may run out beside a moving car, and put this one back on its line.
    beyond = nearby.station + int(max(nearby.along, 0.0) * _SQUEEZE_TIME / pilot_params.spacing)
    target_left = clamp_dodge(stations[station_at(pilot_params, beyond)], pilot.dodge, pilot_params.scale)
    if min(abs(nearby.left - predicted_left), abs(nearby.left - target_left)) < nearby.width:
        return True
    return _will_cross(
        nearby.left - predicted_left, nearby.across, nearby.width, nearby.gap, speed, has_priority
    )


@kernel
def clamp_dodge(station: Station, dodge: float, scale: float) -> float:
    """Clamp a sideways offset from the line to the road's edges."""
    room_left, room_right = station.left - station.offset, station.right + station.offset
    return clamp(dodge, min(_EDGE_GAP * scale - room_right, 0.0), max(room_left - _EDGE_GAP * scale, 0.0))


@kernel
def _will_cross(
    left: float, across: float, width: float, gap: float, speed: float, has_priority: bool
) -> bool:
    """Whether to give way to a body that is moving into the path. If two would meet, the lower id goes."""
    if left * across >= 0.0 or abs(across) < _CROSSING_SPEED or gap < 0.0:
        return False
    arrives = (abs(left) - width) / abs(across)
    return arrives < _CROSSING_HORIZON and (has_priority or arrives + 1.0 < gap / max(speed, 1.0))


@kernel
def _passing_offset(station: Station, nearby: NearbyBody, dodge: float, scale: float) -> float:
    """The offset for passing on the nearer side that has room, or 0 if neither has."""
    apart = nearby.width + _PASSING_GAP * scale
    left, right = nearby.left + apart, nearby.left - apart
    fits_left, fits_right = (
        clamp_dodge(station, left, scale) == left,
        clamp_dodge(station, right, scale) == right,
    )
    if fits_left and (not fits_right or dodge >= nearby.left):
        return left
    return right if fits_right else 0.0
