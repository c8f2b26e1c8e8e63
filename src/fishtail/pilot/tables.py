"""The records that the pilot's kernels read and write."""

from fishtail.compute.kernels import kernel
from fishtail.compute.records import Record, Table
from fishtail.compute.vectors import Vec3

CRUISE, CAUTIOUS, STOP = range(3)
NEVER = 2**62


class Station(Record):
    """A place on the route. A plan has them at even distances."""

    x: float  # of the route itself
    y: float
    z: float
    normal_x: float  # to its left
    normal_y: float
    left: float
    right: float
    offset: float  # of the line to drive, from the route
    line_x: float
    line_y: float
    ahead_x: float  # the line's direction
    ahead_y: float
    curvature: float
    bank: float  # the ground's rise for each metre to the left, where that is steady
    speed: float  # from which it can still brake for all that is ahead
    least_speed: float  # that clears the gap ahead
    reach: float  # the speed that a racing pilot gets to; the fields from here on are only for those
    time: float  # that it takes to here
    lateral: float  # its car's limits here, in m/s^2
    braking: float
    front_slip: float  # as in `Limits`
    extra_slip: float
    rear_slip: float
    front_transfer: float
    rear_transfer: float
    is_jump: bool


class PilotParams(Record):
    """One pilot's constants."""

    vehicle: int  # its index, or -1 while there is no such vehicle
    first: int  # its plan's range among the stations
    count: int
    spacing: float
    goal: float  # the progress at which it stops
    inset: float  # times curvature: how far inside the line the rear axle runs, to centre all the wheels
    lag: float  # s for each m/s, by which its path follows its steering
    pace: float
    scale: float  # of its vehicle
    closed: bool
    rough: bool  # whether the terrain limits its speed
    overtakes: bool
    racing: bool  # its plan has three lines, each of `count` stations


class PilotState(Record):
    """One pilot's state. Saves hold these fields by name."""

    station: int  # the one that its rear axle last passed, counted on through every lap
    progress: float  # along the route, through every lap
    lane_error: float
    intent: int
    expiry: int  # a tick
    terrain_speed: float
    looked_at: float  # the progress at the last terrain query; -inf until it has found the route
    traffic_speed: float
    dodge: float  # to the left of its line, to pass something
    wanted_dodge: float
    stuck_time: float
    reverse_time: float
    traffic_braking: float  # the deceleration that goes with `traffic_speed`
    lane: float  # a racing pilot's: -1 for the right line, 0 for the racing line and 1 for the left
    wanted_lane: float
    change_offset: float  # as in `LaneChange`
    change_slope: float
    change_length: float
    change_done: float  # metres of it
    change_speed: float
    change_braking: float
    lane_time: float  # until it chooses again
    defence_time: float  # until it may defend again
    overturned_time: float
    righting_time: float
    finished: bool
    is_righting: bool


@kernel
def station_at(pilot_params: PilotParams, number: int) -> int:
    """Stations wrap round a closed route, and stop at an open one's ends."""
    if 0 <= number < pilot_params.count:
        return number
    return number % pilot_params.count if pilot_params.closed else min(max(number, 0), pilot_params.count - 1)


@kernel
def line_offset(station: Station, point: Vec3) -> tuple[float, float]:
    """A point's distance ahead of a station's place on the line, and to the left of it."""
    x, y = point.x - station.line_x, point.y - station.line_y
    return x * station.ahead_x + y * station.ahead_y, y * station.ahead_x - x * station.ahead_y


@kernel
def advance_station(pilot_params: PilotParams, stations: Table[Station], number: int, point: Vec3) -> int:
    """Search from `number` for the last station that `point` has passed. Numbers run on across laps."""
    for _ in range(pilot_params.count):
        if not pilot_params.closed and number >= pilot_params.count - 2:
            break
        if line_offset(stations[station_at(pilot_params, number + 1)], point)[0] < 0.0:
            break
        number += 1
    for _ in range(pilot_params.count):
        if (not pilot_params.closed and number <= 0) or line_offset(
            stations[station_at(pilot_params, number)], point
        )[0] >= 0.0:
            break
        number -= 1
    return number
