"""Keeping a distance behind others, giving way to what crosses the path, and finding room to pass."""

import math

from fishtail.common.kernels import kernel, outlined_kernel
from fishtail.common.records import Table
from fishtail.common.vectors import Vec3, clamp, dot, vec
from fishtail.dynamics.decks import box_of
from fishtail.dynamics.tables import PROP, Body, Build, Fleet
from fishtail.level.overlap import reach_along
from fishtail.pilot.tables import Brief, Mind, Station, follow, from_line, station_at
from fishtail.world.broad_phase import Grid, find_neighbours

_STANDING_GAP = 2.5  # m
_HEADWAY = 0.35  # s
_SIDE_GAP = 0.4  # m
_PASSING_GAP = 1.0
_EDGE_GAP = 1.5  # from its middle
_FORESIGHT = 2.5  # s, for traffic that crosses
_CROSSING_SPEED = 1.5  # m/s across the path
_DEBRIS = 0.03  # of its own mass: a lighter prop is driven through
_OTHER_DECK = 4.0  # m


@outlined_kernel
def watch_traffic(
    fleet: Fleet, grid: Grid, brief: Brief, mind: Mind, stations: Table[Station], row: int, braking: float
) -> None:
    """Set the speed that others leave it, and the dodge that would pass the one that slows it most."""
    body, build = fleet.bodies[row], fleet.builds[row]
    position, speed = vec(body.position), math.hypot(body.velocity[0], body.velocity[1])
    sight = speed**2 / (2.0 * braking) + speed * (_HEADWAY + 0.5) + _STANDING_GAP + build.radius + 4.0
    own = follow(brief, stations, mind.station, position)
    own_ahead, own_left = from_line(stations[station_at(brief, own)], position)
    middle = stations[station_at(brief, own + int(sight / 2.0 / brief.spacing))]
    reach = sight / 2.0 + abs(own_left) + (4.0 if brief.closed else 10.0 * _FORESIGHT)
    mind.traffic_speed, wanted, clear = math.inf, mind.wanted_dodge, True
    leftmost, rightmost = math.inf, -math.inf
    for slot in range(find_neighbours(grid, fleet.builds, row, middle.line_x, middle.line_y, reach)):
        other, shape = fleet.bodies[grid.found[slot]], fleet.builds[grid.found[slot]]
        offset = vec(other.position) - position
        # The grid offers more than was asked for, and how much more must not matter.
        if (
            math.hypot(other.position[0] - middle.line_x, other.position[1] - middle.line_y)
            > reach + shape.radius
        ):
            continue
        if (shape.kind == PROP and shape.mass < _DEBRIS * build.mass) or abs(
            offset.z
        ) > _OTHER_DECK + 0.3 * math.hypot(offset.x, offset.y):
            continue
        number = follow(brief, stations, own, vec(other.position))
        station = stations[station_at(brief, number)]
        ahead, left = from_line(station, vec(other.position))
        ahead += (number - own) * brief.spacing - own_ahead
        half_length, half_width, along, across = _seen_along(station, other, shape)
        gap = ahead - half_length - build.box_half[0] - build.box_centre[0]
        width = half_width + build.box_half[1] + _SIDE_GAP
        clear &= not (-2.0 * (half_length + build.radius) < gap < sight and abs(left) < width + _PASSING_GAP)
        if abs(ahead) < half_length + build.radius + _STANDING_GAP and abs(left - own_left) > width / 2:
            # It is alongside, and must be left its room.
            if left > own_left:
                leftmost = min(leftmost, left - width - _PASSING_GAP)
            else:
                rightmost = max(rightmost, left + width + _PASSING_GAP)
        if ahead <= 0.0 or gap > sight:
            continue
        # It is in the way if it is on the line, or where this car is now and will be for a moment yet.
        drift = own_left + (mind.dodge - own_left) * min(max(gap, 0.0) / (2.0 * speed + 10.0), 1.0)
        # In a bend, the road may run out beside it and put it back on its line.
        squeezed = (
            abs(
                left
                - on_the_road(stations[station_at(brief, number + int(speed / brief.spacing))], mind.dodge)
            )
            < width
        )
        in_way = (
            (squeezed and along > _CROSSING_SPEED)
            or abs(left - drift) < width
            or (abs(left - mind.dodge) < width and gap > -half_length)
        )
        if not (in_way or _will_cross(left - drift, across, width, gap, speed, shape.owner < build.owner)):
            continue
        room = gap - _STANDING_GAP - _HEADWAY * min(speed, max(along, 0.0) + 5.0)
        allowed = math.sqrt(max(max(along, 0.0) ** 2 + 2.0 * braking * room, 0.0))
        if allowed < mind.traffic_speed:
            mind.traffic_speed = allowed
            if brief.overtakes and along < 0.9 * station.speed:
                wanted = _way_past(
                    station, left, width + _PASSING_GAP - _SIDE_GAP, build.box_half[1], mind.dodge
                )
    if brief.overtakes:
        wanted = 0.0 if clear and mind.traffic_speed == math.inf else wanted
        mind.wanted_dodge = (
            clamp(wanted, rightmost, leftmost) if rightmost < leftmost else (leftmost + rightmost) / 2
        )


@kernel
def on_the_road(station: Station, dodge: float) -> float:
    """`dodge`, as far as the edges allow."""
    room_left, room_right = station.left - station.offset, station.right + station.offset
    return clamp(dodge, min(_EDGE_GAP - room_right, 0.0), max(room_left - _EDGE_GAP, 0.0))


@kernel
def _seen_along(station: Station, body: Body, build: Build) -> tuple[float, float, float, float]:
    """A body's half length and half width in the line's frame, and its speed along and across the line."""
    box, along, across = (
        box_of(body, build),
        Vec3(station.ahead_x, station.ahead_y, 0.0),
        Vec3(-station.ahead_y, station.ahead_x, 0.0),
    )
    offset = box.centre - vec(body.position)
    half_length, half_width = (
        reach_along(box, along) - dot(offset, along),
        reach_along(box, across) + abs(dot(offset, across)),
    )
    return half_length, half_width, dot(vec(body.velocity), along), dot(vec(body.velocity), across)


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
def _way_past(station: Station, left: float, clearance: float, half_width: float, dodge: float) -> float:
    """The nearer side on which there is road enough, or the present dodge if there is none."""
    fits_left = station.offset + left + clearance + half_width < station.left
    fits_right = station.offset + left - clearance - half_width > -station.right
    if fits_left and (not fits_right or dodge >= left):
        return left + clearance
    return left - clearance if fits_right else dodge
