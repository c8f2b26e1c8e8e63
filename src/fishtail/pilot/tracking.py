"""Where a car is on its route, how far it is off its line, and the curvature that brings it back."""

import math
from typing import NamedTuple

from fishtail.compute.elementary import atan2, hypot
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.spans import window
from fishtail.compute.vectors import Axes, Vec3, axes_of, clamp, dot, quat, to_local, vec
from fishtail.pilot.tables import PilotParams, PilotState, Station, advance_station, line_offset, station_at
from fishtail.vehicle.tables import BodyState, VehicleParams

_RELOCATE_DISTANCE = 30.0  # m from the last station; further means that the car was teleported
_ARRIVAL_TOLERANCE = 0.2  # m short of the goal
_CLOSING_TIME, _MIN_CLOSING_DISTANCE = 0.35, 2.5  # s and m, in which an error of position is steered out
_MAX_APPROACH_ANGLE, _MAX_APPROACH_SPEED = 0.7, 4.0  # rad, and m/s across


class CarMotion(NamedTuple):
    axes: Axes
    rear: Vec3  # the place of its rear axle
    speed: float  # of its centre of mass, in its own frame
    sideways: float
    yaw_rate: float
    surge: float  # its acceleration ahead in the last tick


class LineError(NamedTuple):
    left: float  # of the line
    angle: float  # from the line's direction to the car's course
    curvature: float  # of the line, a little ahead


@kernel
def motion_of(body: BodyState, params: VehicleParams, dt: float) -> CarMotion:
    axes = axes_of(quat(body.orientation))
    speed, sideways, _ = to_local(axes, vec(body.velocity))
    rear = vec(body.position) + axes.forward * params.rear_x
    surge = (speed - dot(axes.forward, vec(body.previous_velocity))) / dt
    return CarMotion(axes, rear, speed, sideways, dot(axes.up, vec(body.angular_velocity)), surge)


@outlined_kernel
def line_error(
    pilot_params: PilotParams, stations: Table[Station], number: int, rear: Vec3, course: Vec3, preview: float
) -> LineError:
    station = stations[station_at(pilot_params, number)]
    ahead, left = line_offset(station, rear)
    later = stations[station_at(pilot_params, number + int((ahead + preview) / pilot_params.spacing + 0.5))]
    sine = course.y * station.ahead_x - course.x * station.ahead_y
    angle = atan2(sine, course.x * station.ahead_x + course.y * station.ahead_y) - station.curvature * ahead
    return LineError(left - station.curvature * (ahead**2 / 2 + pilot_params.inset), angle, later.curvature)


@kernel
def correction_for(pilot_params: PilotParams, error: LineError, speed: float, lag: float) -> float:
    """The curvature to add to the line's.

    A car whose path follows its steering after a `lag` must be steered more gently, or it weaves.
    """
    scale = pilot_params.scale
    closing = _CLOSING_TIME * (0.5 + 0.5 * math.sqrt(scale)) * (0.75 if pilot_params.racing else 1.0) + lag
    distance = max(
        closing * abs(speed), _MIN_CLOSING_DISTANCE * scale, math.sqrt(abs(pilot_params.inset)) * 2.0
    )
    steepest = min(_MAX_APPROACH_ANGLE, _MAX_APPROACH_SPEED * math.sqrt(scale) / max(abs(speed), 1e-3))
    return -2.0 * (error.angle + clamp(error.left / (2.0 * distance), -steepest, steepest)) / distance


@kernel
def locate_pilot(
    pilot_params: PilotParams,
    pilot: PilotState,
    stations: Table[Station],
    rear: Vec3,
    centre: Vec3,
    axes: Axes,
) -> bool:
    """Update the station, progress and lane error. Return whether the whole route was searched."""
    number = pilot.station
    near = stations[station_at(pilot_params, number)]
    relocated = (
        pilot.looked_at == -math.inf
        or hypot(rear.x - near.line_x, rear.y - near.line_y) > _RELOCATE_DISTANCE * pilot_params.scale
    )
    if relocated:
        # Choose the lap that is nearest to the previous progress.
        nearest = _nearest_station(
            window(stations, 0, pilot_params.count), rear, axes.forward, pilot_params.scale
        )
        number = nearest + (
            pilot_params.count * round((number - nearest) / pilot_params.count) if pilot_params.closed else 0
        )
        pilot.looked_at, pilot.terrain_speed, pilot.change_length = pilot.progress, math.inf, 0.0
    pilot.station = advance_station(pilot_params, stations, number, rear)
    number = advance_station(pilot_params, stations, pilot.station, centre)
    station = stations[station_at(pilot_params, number)]
    pilot.progress = number * pilot_params.spacing + line_offset(station, centre)[0]
    pilot.lane_error = (centre.x - station.x) * station.normal_x + (centre.y - station.y) * station.normal_y
    pilot.finished = pilot.progress >= pilot_params.goal - _ARRIVAL_TOLERANCE * pilot_params.scale * (
        not pilot_params.closed
    ) or (pilot.finished and not relocated)
    return relocated


@kernel
def _nearest_station(stations: Table[Station], point: Vec3, forward: Vec3, scale: float) -> int:
    """The nearest station. Where the route crosses itself, prefer the branch that runs along `forward`."""
    nearest, min_cost = 0, math.inf
    for i in range(len(stations)):
        station = stations[i]
        facing = forward.x * station.ahead_x + forward.y * station.ahead_y
        cost = hypot(point.x - station.x, point.y - station.y) + 3.0 * scale * (1.0 - facing)
        if cost < min_cost:
            nearest, min_cost = i, cost
    return nearest
