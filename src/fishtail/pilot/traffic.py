"""Keeping a distance behind others, giving way to what crosses the path, and finding room to pass."""

import math
from typing import NamedTuple

from fishtail.collision.box_overlap import reach_along
from fishtail.collision.tree import Tree, bounds_round, find_rows
from fishtail.compute.elementary import hypot
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.spans import window
from fishtail.compute.vectors import Vec3, clamp, dot, vec
from fishtail.pilot.tables import PilotParams, PilotState, Station, follow, from_line, station_at
from fishtail.vehicle.dynamic_ground import box_of
from fishtail.vehicle.tables import PLATFORM, PROP, BodyParams, BodyState, Model, State

_STANDING_GAP = 2.5  # m
_HEADWAY = 0.35  # s
_SIDE_GAP = 0.4  # m
_PASSING_GAP = 0.7
_EAGERNESS = 10.0  # m/s: it pulls out this much before it would have to brake
_SQUEEZE_TIME = 0.6  # s
_EDGE_GAP = 1.5  # from its middle
_FORESIGHT = 2.5  # s, for traffic that crosses
_CROSSING_SPEED = 1.5  # m/s across the path
_DEBRIS = 0.03  # of its own mass: a lighter prop is driven through
_OTHER_DECK = 4.0  # m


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
def watch_traffic(
    model: Model,
    state: State,
    tree: Tree,
    brief: PilotParams,
    mind: PilotState,
    stations: Table[Station],
    row: int,
    braking: float,
) -> None:
    """Set the speed that others leave it, and its dodge. Neither depends on the order of finding them."""
    body, params = state.bodies[row], model.bodies[row]
    speed = hypot(body.velocity[0], body.velocity[1])
    sight = speed**2 / (2.0 * braking) + speed * (_HEADWAY + 0.5) + _STANDING_GAP + params.radius + 4.0
    own = follow(brief, stations, mind.station, vec(body.position))
    own_ahead, own_left = from_line(stations[station_at(brief, own)], vec(body.position))
    middle = stations[station_at(brief, own + int(sight / 2.0 / brief.spacing))]
    reach = sight / 2.0 + abs(own_left) + (8.0 if brief.closed else 10.0 * _FORESIGHT)

    mind.traffic_speed, leftmost, rightmost = math.inf, math.inf, -math.inf
    to_pass = NearbyBody(own, math.inf, math.inf, 0.0, 0.0, 0.0, 0.0)
    around = bounds_round(Vec3(middle.line_x, middle.line_y, 0.0), Vec3(reach, reach, math.inf), params.group)
    for found in window(tree.found, 0, find_rows(tree, around)):
        other, shape = state.bodies[found], model.bodies[found]
        if not _matters(body, params, other, shape, middle, reach):
            continue
        seen = _sight(brief, stations, own, own_ahead, params, other, shape)
        is_alongside = abs(seen.ahead) < shape.radius + params.radius + _STANDING_GAP
        if is_alongside and seen.left > own_left + seen.width / 2:
            leftmost = min(leftmost, seen.left - seen.width - _PASSING_GAP)
        elif is_alongside and seen.left < own_left - seen.width / 2:
            rightmost = max(rightmost, seen.left + seen.width + _PASSING_GAP)
        if seen.ahead <= 0.0 or seen.gap > sight:
            continue
        room = seen.gap - _STANDING_GAP - _HEADWAY * min(speed, max(seen.along, 0.0) + 5.0)
        allowed = math.sqrt(max(max(seen.along, 0.0) ** 2 + 2.0 * braking * room, 0.0))
        if _is_in_way(brief, stations, mind, seen, own_left, speed, shape.owner < params.owner):
            mind.traffic_speed = min(mind.traffic_speed, allowed)
        holds_it_up = (
            allowed < speed + _EAGERNESS
            and seen.along < 0.95 * stations[station_at(brief, seen.station)].speed
        )
        if holds_it_up and abs(seen.left) < seen.width + _PASSING_GAP and seen.ahead < to_pass.ahead:
            to_pass = seen

    if brief.overtakes:
        station = stations[station_at(brief, to_pass.station)]
        wanted = _way_past(station, to_pass, mind.dodge) if to_pass.ahead < math.inf else 0.0
        mind.wanted_dodge = (
            clamp(wanted, rightmost, leftmost) if rightmost < leftmost else (leftmost + rightmost) / 2
        )


@kernel
def _matters(
    body: BodyState, params: BodyParams, other: BodyState, shape: BodyParams, middle: Station, reach: float
) -> bool:
    if shape.owner == params.owner or shape.kind == PLATFORM:
        return False
    # The tree offers more than was asked for, and how much more must not count.
    distance = hypot(other.position[0] - middle.line_x, other.position[1] - middle.line_y)
    x, y, z = vec(other.position) - vec(body.position)
    is_debris = shape.kind == PROP and shape.mass < _DEBRIS * params.mass
    return distance < reach + shape.radius and abs(z) < _OTHER_DECK + 0.3 * hypot(x, y) and not is_debris


@kernel
def _sight(
    brief: PilotParams,
    stations: Table[Station],
    own: int,
    own_ahead: float,
    params: BodyParams,
    other: BodyState,
    shape: BodyParams,
) -> NearbyBody:
    box = box_of(other, shape)
    # The line is no shorter than the straight way, so the search can skip that much of it.
    guess = own + int(from_line(stations[station_at(brief, own)], box.centre)[0] / brief.spacing)
    number = follow(
        brief, stations, guess if brief.closed else min(max(guess, 0), brief.count - 2), box.centre
    )
    station = stations[station_at(brief, number)]
    ahead, left = from_line(station, box.centre)
    ahead += (number - own) * brief.spacing - own_ahead
    along, across = Vec3(station.ahead_x, station.ahead_y, 0.0), Vec3(-station.ahead_y, station.ahead_x, 0.0)
    gap = ahead - reach_along(box, along) - params.box_half[0] - params.box_centre[0]
    width = reach_along(box, across) + params.box_half[1] + _SIDE_GAP
    return NearbyBody(
        number, ahead, gap, left, width, dot(vec(other.velocity), along), dot(vec(other.velocity), across)
    )


@kernel
def _is_in_way(
    brief: PilotParams,
    stations: Table[Station],
    mind: PilotState,
    seen: NearbyBody,
    own_left: float,
    speed: float,
    has_priority: bool,
) -> bool:
    """It is where this car will be by then, or where it is making for, or it is about to cross."""
    by_then = own_left + (mind.dodge - own_left) * clamp(seen.gap / (speed + 5.0), 0.0, 1.0)
    # The road may run out beside a moving car, and put this one back on its line.
    beyond = seen.station + int(max(seen.along, 0.0) * _SQUEEZE_TIME / brief.spacing)
    heading_for = on_the_road(stations[station_at(brief, beyond)], mind.dodge)
    if min(abs(seen.left - by_then), abs(seen.left - heading_for)) < seen.width:
        return True
    return _will_cross(seen.left - by_then, seen.across, seen.width, seen.gap, speed, has_priority)


@kernel
def on_the_road(station: Station, dodge: float) -> float:
    """`dodge`, as far as the edges allow."""
    room_left, room_right = station.left - station.offset, station.right + station.offset
    return clamp(dodge, min(_EDGE_GAP - room_right, 0.0), max(room_left - _EDGE_GAP, 0.0))


@kernel
def _will_cross(
    left: float, across: float, width: float, gap: float, speed: float, has_priority: bool
) -> bool:
    """Whether to give way to something on its way into the path. Of two that would meet, the older goes."""
    if left * across >= 0.0 or abs(across) < _CROSSING_SPEED or gap < 0.0:
        return False
    arrives = (abs(left) - width) / abs(across)
    return arrives < _FORESIGHT and (has_priority or arrives + 1.0 < gap / max(speed, 1.0))


@kernel
def _way_past(station: Station, seen: NearbyBody, dodge: float) -> float:
    """The nearer side on which there is road enough, or the line if there is none."""
    left, right = seen.left + seen.width + _PASSING_GAP, seen.left - seen.width - _PASSING_GAP
    fits_left, fits_right = on_the_road(station, left) == left, on_the_road(station, right) == right
    if fits_left and (not fits_right or dodge >= seen.left):
        return left
    return right if fits_right else 0.0
