"""The pilot's tick: locate the car on the route, choose a target speed, and set the steering and pedals."""

import math

from fishtail.collision.terrain import Terrain
from fishtail.collision.tree import Tree
from fishtail.compute.elementary import atan2, hypot, sin
from fishtail.compute.kernels import entry_kernel, kernel
from fishtail.compute.records import Bytes, Table
from fishtail.compute.spans import as_table, window
from fishtail.compute.vectors import Axes, Vec3, axes_of, clamp, cross, dot, quat, vec
from fishtail.pilot.tables import (
    CAUTIOUS,
    STOP,
    PilotParams,
    PilotState,
    Station,
    advance_station,
    line_offset,
    station_at,
)
from fishtail.pilot.terrain_speed import CRAWL_SPEED, terrain_speed_limit
from fishtail.pilot.traffic import clamp_dodge, update_traffic
from fishtail.vehicle.pedals import PURSUIT_ENGINE, top_speed_of
from fishtail.vehicle.steering import steer_for
from fishtail.vehicle.tables import (
    AUTOMATIC_GEAR,
    BodyParams,
    BodyState,
    Controls,
    Model,
    State,
    VehicleParams,
    WheelState,
)

_PARAMS, _STATE, _STATION = PilotParams.dtype, PilotState.dtype, Station.dtype

_RELOCATE_DISTANCE = 30.0  # m from the last station; further means that the car was teleported
_TRAFFIC_PERIOD = 0.05  # s between traffic queries
_GROUND_PERIOD = 0.5  # m between terrain queries
_CAUTIOUS_PACE = 0.5
_ARRIVAL_TOLERANCE = 0.2  # m short of the goal
_GENTLE_BRAKING = 0.25  # of gravity, for planned stops

_CLOSING_TIME, _MIN_CLOSING_DISTANCE = 0.35, 2.5  # s and m, in which an error of position is steered out
_MAX_APPROACH_ANGLE = 0.7  # rad
_PREVIEW_TIME = 0.06  # s, for the time that a car takes to turn in
_SIM_LAG = 0.007  # s for each m/s, while real tyres take up their slip angle
_YAW_FEEDBACK = 1.5
_DODGE_RATE = 3.0  # m/s
_DODGE_SLOWING = 0.015  # of its speed, for each metre off its line
_SPEED_GAIN = 4.0  # 1/s
_TRACTION_SHARE = 0.85
_SIM_FEEDBACK_SPEED, _ACCELERATION_PER_SPARE_STEER = (
    8.0,
    15.0,
)  # m/s, and m/s^2 for each share of the steering that is left

_UNSTABLE_ROLL, _UNSTABLE_PITCH, _UNSTABLE_SPIN = sin(0.4), sin(0.6), 1.0
_STUCK_SPEED, _STUCK_TIME, _REVERSE_TIME, _REVERSE_SPEED = 0.3, 1.5, 2.0, 3.0


@entry_kernel
def drive_pilots(
    model: Model,
    state: State,
    terrain: Terrain,
    params: Bytes,
    states: Bytes,
    plans: Bytes,
    tree: Tree,
    tick: int,
) -> None:
    """Its own tables come as bytes, so that `Worlds` can call it without knowing them."""
    all_params, pilots, stations = (
        as_table(params, _PARAMS),
        as_table(states, _STATE),
        as_table(plans, _STATION),
    )
    for i in range(len(all_params)):
        own = all_params[i]
        if own.vehicle >= 0:
            _drive(model, state, terrain, tree, own, pilots[i], window(stations, own.first, own.count), tick)


@kernel
def _drive(
    model: Model,
    state: State,
    terrain: Terrain,
    tree: Tree,
    pilot_params: PilotParams,
    pilot: PilotState,
    stations: Table[Station],
    tick: int,
) -> None:
    vehicle_params, controls, options = (
        model.vehicles[pilot_params.vehicle],
        state.controls[pilot_params.vehicle],
        model.options[0],
    )
    body, params = state.bodies[vehicle_params.body], model.bodies[vehicle_params.body]
    axes = axes_of(quat(body.orientation))
    speed, rear = (
        dot(axes.forward, vec(body.velocity)),
        vec(body.position) + axes.forward * vehicle_params.rear_x,
    )
    wheels = state.wheels[params.first_wheel : params.first_wheel + params.wheel_count]

    relocated = _locate(
        pilot_params, pilot, stations, rear, vec(body.position) + axes.forward * params.centre[0], axes
    )
    if relocated or (tick + params.id) % max(round(_TRAFFIC_PERIOD / options.dt), 1) == 0:
        update_traffic(
            model,
            state,
            tree,
            pilot_params,
            pilot,
            stations,
            vehicle_params.body,
            _safe_deceleration(vehicle_params, params, wheels, options.gravity),
        )
    if pilot_params.rough and (relocated or abs(pilot.progress - pilot.looked_at) >= _GROUND_PERIOD):
        half_track, pilot.looked_at = max(params.box_half[1] - 0.1, 0.5), pilot.progress
        pilot.terrain_speed = terrain_speed_limit(
            terrain, pilot_params, stations, pilot.station, rear.z, half_track, options.gravity
        )

    lag = (
        vehicle_params.sim
        * _SIM_LAG
        * abs(speed)
        * (1.0 - vehicle_params.turn_assisted * state.vehicles[pilot_params.vehicle].assist / 2)
    )
    curvature, tracking_error = _curvature_to_line(
        pilot_params, pilot, stations, body, axes, rear, speed, lag, options.dt
    )
    top_speed = top_speed_of(state.vehicles[pilot_params.vehicle], vehicle_params, 0)
    target, feed_forward = _target_speed(
        pilot_params, pilot, stations, speed, tracking_error, top_speed, options.gravity
    )
    if pilot_params.rough and _is_unstable(body, axes, wheels):
        target, feed_forward = min(target, CRAWL_SPEED / 2), 0.0
    if _update_unstuck(pilot, speed, target, options.dt):
        target, feed_forward, curvature = -_REVERSE_SPEED, 0.0, -curvature

    if (
        vehicle_params.sim and speed > _SIM_FEEDBACK_SPEED
    ):  # Yaw rate feedback, since a slipping tyre needs more lock near its limit.
        curvature += _YAW_FEEDBACK * (curvature - dot(axes.up, vec(body.angular_velocity)) / speed)

    controls.handbrake = controls.boost = controls.drift = 0.0
    controls.gear = AUTOMATIC_GEAR
    controls.steer = steer_for(vehicle_params, state.vehicles[pilot_params.vehicle], curvature, speed)
    if tick >= pilot.expiry or pilot.finished or (target == 0.0 and abs(speed) < 0.5):
        controls.throttle, controls.brake, pilot.stuck_time = 0.0, 1.0, 0.0
        return
    # Gravity is fed forward from the present pitch. From the grade ahead, it would stall before a crest.
    acceleration = (
        _SPEED_GAIN * (target - speed)
        + feed_forward
        + params.linear_damping * speed
        + options.gravity * axes.forward.z
    )
    if (
        vehicle_params.sim and speed > _SIM_FEEDBACK_SPEED
    ):  # A `sim` car understeers under power, so limit the acceleration by the steering that is left.
        acceleration = min(acceleration, _ACCELERATION_PER_SPARE_STEER * (1.0 - abs(controls.steer)))
    mass = params.mass + (model.bodies[vehicle_params.body + 1].mass if vehicle_params.towing else 0.0)
    drag = model.sims[pilot_params.vehicle].drag_factor * speed * abs(speed) if vehicle_params.sim else 0.0
    _set_pedals(model, state, pilot_params.vehicle, controls, acceleration * mass + drag, speed, target < 0.0)


@kernel
def _locate(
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
        pilot.looked_at == -math.inf or hypot(rear.x - near.line_x, rear.y - near.line_y) > _RELOCATE_DISTANCE
    )
    if relocated:
        # Choose the lap that is nearest to the previous progress.
        nearest = _nearest_station(stations, rear, axes.forward)
        number = nearest + (
            pilot_params.count * round((number - nearest) / pilot_params.count) if pilot_params.closed else 0
        )
        pilot.looked_at, pilot.terrain_speed = pilot.progress, math.inf
    pilot.station = advance_station(pilot_params, stations, number, rear)
    number = advance_station(pilot_params, stations, pilot.station, centre)
    station = stations[station_at(pilot_params, number)]
    pilot.progress = number * pilot_params.spacing + line_offset(station, centre)[0]
    pilot.lane_error = (centre.x - station.x) * station.normal_x + (centre.y - station.y) * station.normal_y
    pilot.finished = pilot.progress >= pilot_params.goal - _ARRIVAL_TOLERANCE * (not pilot_params.closed) or (
        pilot.finished and not relocated
    )
    return relocated


@kernel
def _nearest_station(stations: Table[Station], point: Vec3, forward: Vec3) -> int:
    """The nearest station. Where the route crosses itself, prefer the branch that runs along `forward`."""
    nearest, min_cost = 0, math.inf
    for i in range(len(stations)):
        station = stations[i]
        facing = forward.x * station.ahead_x + forward.y * station.ahead_y
        cost = hypot(point.x - station.x, point.y - station.y) + 3.0 * (1.0 - facing)
        if cost < min_cost:
            nearest, min_cost = i, cost
    return nearest


@kernel
def _curvature_to_line(
    pilot_params: PilotParams,
    pilot: PilotState,
    stations: Table[Station],
    body: BodyState,
    axes: Axes,
    rear: Vec3,
    speed: float,
    lag: float,
    dt: float,
) -> tuple[float, float]:
    """The path curvature that brings the rear axle onto the line, and the tracking error as an angle.

    A car whose path follows its steering after a `lag` must be steered earlier and more gently, or it weaves.
    """
    station = stations[station_at(pilot_params, pilot.station)]
    ahead, left = line_offset(station, rear)
    preview = stations[
        station_at(
            pilot_params,
            pilot.station + int((ahead + speed * (_PREVIEW_TIME + lag)) / pilot_params.spacing + 0.5),
        )
    ]
    limit = _DODGE_RATE * dt
    pilot.dodge += clamp(pilot.wanted_dodge - pilot.dodge, -limit, limit)
    pilot.dodge = clamp_dodge(station, pilot.dodge)
    error = left - station.curvature * (ahead**2 / 2 + pilot_params.inset) - pilot.dodge

    # The tyres slip at speed, so take the course from the velocity and not from the heading.
    velocity = vec(body.velocity) + cross(vec(body.angular_velocity), rear - vec(body.position))
    course = axes.forward * 2.0 + (velocity if speed > 0.0 else axes.forward)
    sine, cosine = (
        course.y * station.ahead_x - course.x * station.ahead_y,
        course.x * station.ahead_x + course.y * station.ahead_y,
    )
    angle = atan2(sine, cosine) - station.curvature * ahead
    distance = max(
        (_CLOSING_TIME + lag) * abs(speed), _MIN_CLOSING_DISTANCE, math.sqrt(abs(pilot_params.inset)) * 2.0
    )
    steepest = min(_MAX_APPROACH_ANGLE, 4.0 / max(abs(speed), 1.0))
    tracking_error = angle + clamp(error / (2.0 * distance), -steepest, steepest)
    return preview.curvature - 2.0 * tracking_error / distance, abs(angle) + abs(error) * 0.02


@kernel
def _target_speed(
    pilot_params: PilotParams,
    pilot: PilotState,
    stations: Table[Station],
    speed: float,
    tracking_error: float,
    top_speed: float,
    gravity: float,
) -> tuple[float, float]:
    """The lowest of the speed limits, and its rate of change as a feed-forward acceleration."""
    if pilot.intent == STOP:
        return 0.0, max(_SPEED_GAIN * speed - 2.0 * _GENTLE_BRAKING * gravity, 0.0)
    pace = pilot_params.pace * (_CAUTIOUS_PACE if pilot.intent == CAUTIOUS else 1.0)
    here, there = (
        stations[station_at(pilot_params, pilot.station + 1)],
        stations[station_at(pilot_params, pilot.station + 2)],
    )
    scale = (
        pace
        * (1.0 - _DODGE_SLOWING * min(abs(pilot.dodge), 5.0))
        / (1.0 + 8.0 * max(tracking_error - 0.12, 0.0))
    )
    planned, feed_forward = (
        max(here.speed * scale, min(CRAWL_SPEED, here.speed * pace)),
        min(there.speed**2 - here.speed**2, 0.0) / (2.0 * pilot_params.spacing) * scale**2,
    )
    limit = min(pilot.terrain_speed * pace, pilot.traffic_speed, top_speed * pace)
    if not pilot_params.closed:
        # Brake at a constant rate toward the end, and creep over the last metre.
        left, braking = (
            max(pilot_params.goal - pilot.progress, 0.0),
            _GENTLE_BRAKING * gravity * min(pace, 1.0),
        )
        arriving = min(math.sqrt(2.0 * braking * max(left - 1.0, 0.0)) + 1.0, 0.3 + 2.0 * left)
        if arriving < planned:
            planned, feed_forward = arriving, -braking if left > 1.0 else 0.0
    return (planned, feed_forward if speed > 0.9 * planned else 0.0) if planned < limit else (limit, 0.0)


@kernel
def _safe_deceleration(
    vehicle_params: VehicleParams, params: BodyParams, wheels: Table[WheelState], gravity: float
) -> float:
    """A deceleration that the car can reach even while it corners."""
    grip = 0.0
    for i in range(len(wheels)):
        grip += wheels[i].force_limit
    return max(
        0.35
        * min(vehicle_params.brake_force, grip)
        * params.inverse_mass
        * (0.6 if vehicle_params.towing else 1.0),
        0.1 * gravity,
        0.1,
    )


@kernel
def _is_unstable(body: BodyState, axes: Axes, wheels: Table[WheelState]) -> bool:
    airborne = 0
    for i in range(len(wheels)):
        airborne += not wheels[i].contact
    rocking = abs(dot(vec(body.angular_velocity), axes.forward)) > _UNSTABLE_SPIN
    return (
        airborne > 0 or rocking or abs(axes.left.z) > _UNSTABLE_ROLL or abs(axes.forward.z) > _UNSTABLE_PITCH
    )


@kernel
def _update_unstuck(pilot: PilotState, speed: float, target: float, dt: float) -> bool:
    """Advance the stuck and reverse timers. Return whether the car should reverse."""
    if pilot.reverse_time > 0.0:
        pilot.reverse_time -= dt
        return pilot.intent != STOP
    pilot.stuck_time = (
        pilot.stuck_time + dt if abs(speed) < _STUCK_SPEED and target > 2.0 * _STUCK_SPEED else 0.0
    )
    if pilot.stuck_time > _STUCK_TIME:
        pilot.stuck_time, pilot.reverse_time = 0.0, _REVERSE_TIME
    return False


@kernel
def _set_pedals(
    model: Model, state: State, index: int, controls: Controls, force: float, speed: float, reversing: bool
) -> None:
    """Set the pedals for `force`. The throttle is never exactly 0, which would apply engine braking."""
    vehicle_params, vehicle = model.vehicles[index], state.vehicles[index]
    direction = -1.0 if reversing else 1.0
    controls.throttle, controls.brake = direction * 1e-6, 0.0
    if force * direction <= 0.0 or speed * direction < -0.5:
        controls.brake = min(abs(force) / max(vehicle_params.brake_force, 1.0), 1.0)
        return
    engine = vehicle_params.engine_force * (PURSUIT_ENGINE if vehicle.pursuit else 1.0)
    engine *= max(1.0 - (speed / top_speed_of(vehicle, vehicle_params, 0)) ** 2, 0.01)
    engine = vehicle.pull if vehicle_params.sim else vehicle_params.reverse_force if reversing else engine
    usable = min(abs(force), _traction_limit(model, state, vehicle_params))
    controls.throttle = direction * clamp(usable / max(engine, 1.0), 1e-6, 1.0)


@kernel
def _traction_limit(model: Model, state: State, vehicle_params: VehicleParams) -> float:
    """The largest engine force that spins neither axle."""
    params, limit = model.bodies[vehicle_params.body], math.inf
    for front in (True, False):
        share = vehicle_params.front_drive_share if front else 1.0 - vehicle_params.front_drive_share
        circle = cornering = 0.0
        for i in range(params.first_wheel, params.first_wheel + params.wheel_count if share else 0):
            if model.wheels[i].front == front:
                circle, cornering = (
                    circle + state.wheels[i].force_limit,
                    cornering + state.wheels[i].side_force,
                )
        if circle:
            limit = min(
                limit, _TRACTION_SHARE * math.sqrt(max(circle**2 - cornering**2, (circle / 4) ** 2)) / share
            )
    return limit
