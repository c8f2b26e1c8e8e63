"""One tick of every pilot: where it is, how fast it may go, and the controls that get it there."""

import math

from fishtail.collision.terrain import Terrain
from fishtail.collision.tree import Tree
from fishtail.compute.elementary import atan2, hypot, sin
from fishtail.compute.kernels import entry_kernel, kernel
from fishtail.compute.records import Table
from fishtail.compute.vectors import Axes, Vec3, axes_of, clamp, cross, dot, quat, vec
from fishtail.pilot.tables import (
    CAUTIOUS,
    STOP,
    PilotParams,
    PilotState,
    PilotTables,
    Station,
    follow,
    from_line,
    station_at,
)
from fishtail.pilot.terrain_speed import CRAWL, look_at_ground
from fishtail.pilot.traffic import on_the_road, watch_traffic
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

_LOST = 30.0  # m from its last station, past which it must have been placed elsewhere
_TRAFFIC_PERIOD = 0.05  # s between looks at the traffic
_GROUND_PERIOD = 0.5  # m between looks at the ground
_CAUTION = 0.5
_ARRIVED = 0.2  # m short of the goal
_GENTLE_BRAKING = 0.25  # of gravity, for stops that it can see coming

_CLOSING_TIME, _LEAST_CLOSING_DISTANCE = 0.35, 2.5  # s and m, in which an error of position is steered out
_STEEPEST_APPROACH = 0.7  # rad
_PREVIEW_TIME = 0.06  # s, for the time that a car takes to turn in
_SIM_LAG = 0.007  # s for each m/s, while real tyres take up their slip angle
_YAW_FEEDBACK = 1.5
_DODGE_RATE = 3.0  # m/s
_DODGE_SLOWING = 0.015  # of its speed, for each metre off its line
_SPEED_GAIN = 4.0  # 1/s
_TRACTION_SHARE = 0.85
_EASING_FROM, _EASING = 8.0, 15.0  # m/s, and m/s^2 for each share of the steering that is left

_UNSTABLE_ROLL, _UNSTABLE_PITCH, _UNSTABLE_SPIN = sin(0.4), sin(0.6), 1.0
_STUCK_SPEED, _STUCK_TIME, _REVERSE_TIME, _REVERSE_SPEED = 0.3, 1.5, 2.0, 3.0


@entry_kernel
def drive_crew(
    model: Model, state: State, terrain: Terrain, crew: PilotTables, tree: Tree, tick: int
) -> None:
    for i in range(len(crew.briefs)):
        brief, mind = crew.briefs[i], crew.minds[i]
        if brief.vehicle >= 0:
            _drive(
                model,
                state,
                terrain,
                tree,
                brief,
                mind,
                crew.stations[brief.first : brief.first + brief.count],
                tick,
            )


@kernel
def _drive(
    model: Model,
    state: State,
    terrain: Terrain,
    tree: Tree,
    brief: PilotParams,
    mind: PilotState,
    stations: Table[Station],
    tick: int,
) -> None:
    tune, controls, setting = model.vehicles[brief.vehicle], state.controls[brief.vehicle], model.options[0]
    body, params = state.bodies[tune.body], model.bodies[tune.body]
    axes = axes_of(quat(body.orientation))
    speed, rear = dot(axes.forward, vec(body.velocity)), vec(body.position) + axes.forward * tune.rear_x
    wheels = state.wheels[params.first_wheel : params.first_wheel + params.wheel_count]

    is_fresh = _locate(
        brief, mind, stations, rear, vec(body.position) + axes.forward * params.centre[0], axes
    )
    if is_fresh or (tick + params.id) % max(round(_TRAFFIC_PERIOD / setting.dt), 1) == 0:
        watch_traffic(
            model,
            state,
            tree,
            brief,
            mind,
            stations,
            tune.body,
            _sure_braking(tune, params, wheels, setting.gravity),
        )
    if brief.rough and (is_fresh or abs(mind.progress - mind.looked_at) >= _GROUND_PERIOD):
        half_track, mind.looked_at = max(params.box_half[1] - 0.1, 0.5), mind.progress
        mind.terrain_speed = look_at_ground(
            terrain, brief, stations, mind.station, rear.z, half_track, setting.gravity
        )

    lag = (
        tune.sim
        * _SIM_LAG
        * abs(speed)
        * (1.0 - tune.turn_assisted * state.vehicles[brief.vehicle].assist / 2)
    )
    curvature, off_course = _curvature_to_line(
        brief, mind, stations, body, axes, rear, speed, lag, setting.dt
    )
    top_speed = top_speed_of(state.vehicles[brief.vehicle], tune, 0)
    target, trend = _target_speed(brief, mind, stations, speed, off_course, top_speed, setting.gravity)
    if brief.rough and _is_unstable(body, axes, wheels):
        target, trend = min(target, CRAWL / 2), 0.0
    if _backs_out(mind, speed, target, setting.dt):
        target, trend, curvature = -_REVERSE_SPEED, 0.0, -curvature

    if (
        tune.sim and speed > _EASING_FROM
    ):  # It feels the yaw, since real tyres need more lock near their limit.
        curvature += _YAW_FEEDBACK * (curvature - dot(axes.up, vec(body.angular_velocity)) / speed)

    controls.handbrake = controls.boost = controls.drift = 0.0
    controls.gear = AUTOMATIC_GEAR
    controls.steer = steer_for(tune, state.vehicles[brief.vehicle], curvature, speed)
    if tick >= mind.expiry or mind.finished or (target == 0.0 and abs(speed) < 0.5):
        controls.throttle, controls.brake, mind.stuck_time = 0.0, 1.0, 0.0
        return
    # Gravity is fed forward from the present pitch. From the grade ahead, it would stall before a crest.
    wanted = (
        _SPEED_GAIN * (target - speed)
        + trend
        + params.linear_damping * speed
        + setting.gravity * axes.forward.z
    )
    if (
        tune.sim and speed > _EASING_FROM
    ):  # Real tyres run wide under power, so it waits for steering to spare.
        wanted = min(wanted, _EASING * (1.0 - abs(controls.steer)))
    mass = params.mass + (model.bodies[tune.body + 1].mass if tune.towing else 0.0)
    drag = model.sims[brief.vehicle].drag_factor * speed * abs(speed) if tune.sim else 0.0
    _work_pedals(model, state, brief.vehicle, controls, wanted * mass + drag, speed, target < 0.0)


@kernel
def _locate(
    brief: PilotParams, mind: PilotState, stations: Table[Station], rear: Vec3, centre: Vec3, axes: Axes
) -> bool:
    """Update its station, progress and lane error. Return whether it had to search the whole route."""
    number = mind.station
    near = stations[station_at(brief, number)]
    is_fresh = mind.looked_at == -math.inf or hypot(rear.x - near.line_x, rear.y - near.line_y) > _LOST
    if is_fresh:
        # It keeps the count of laps that is nearest to what it had.
        nearest = _nearest_station(stations, rear, axes.forward)
        number = nearest + (brief.count * round((number - nearest) / brief.count) if brief.closed else 0)
        mind.looked_at, mind.terrain_speed = mind.progress, math.inf
    mind.station = follow(brief, stations, number, rear)
    number = follow(brief, stations, mind.station, centre)
    station = stations[station_at(brief, number)]
    mind.progress = number * brief.spacing + from_line(station, centre)[0]
    mind.lane_error = (centre.x - station.x) * station.normal_x + (centre.y - station.y) * station.normal_y
    mind.finished = mind.progress >= brief.goal - _ARRIVED * (not brief.closed) or (
        mind.finished and not is_fresh
    )
    return is_fresh


@kernel
def _nearest_station(stations: Table[Station], point: Vec3, forward: Vec3) -> int:
    """Where the route crosses itself, the branch that runs its way is the nearer."""
    nearest, least = 0, math.inf
    for i in range(len(stations)):
        station = stations[i]
        facing = forward.x * station.ahead_x + forward.y * station.ahead_y
        cost = hypot(point.x - station.x, point.y - station.y) + 3.0 * (1.0 - facing)
        if cost < least:
            nearest, least = i, cost
    return nearest


@kernel
def _curvature_to_line(
    brief: PilotParams,
    mind: PilotState,
    stations: Table[Station],
    body: BodyState,
    axes: Axes,
    rear: Vec3,
    speed: float,
    lag: float,
    dt: float,
) -> tuple[float, float]:
    """The path for the rear axle, and how far off its course it is, as an angle.

    A car whose path follows its steering by a `lag` must be steered earlier and more gently, or it weaves.
    """
    station = stations[station_at(brief, mind.station)]
    ahead, left = from_line(station, rear)
    coming = stations[
        station_at(brief, mind.station + int((ahead + speed * (_PREVIEW_TIME + lag)) / brief.spacing + 0.5))
    ]
    most = _DODGE_RATE * dt
    mind.dodge += clamp(mind.wanted_dodge - mind.dodge, -most, most)
    mind.dodge = on_the_road(station, mind.dodge)
    error = left - station.curvature * (ahead**2 / 2 + brief.inset) - mind.dodge

    # At speed the tyres slip, so its course is its velocity's and not its nose's.
    velocity = vec(body.velocity) + cross(vec(body.angular_velocity), rear - vec(body.position))
    course = axes.forward * 2.0 + (velocity if speed > 0.0 else axes.forward)
    sine, cosine = (
        course.y * station.ahead_x - course.x * station.ahead_y,
        course.x * station.ahead_x + course.y * station.ahead_y,
    )
    angle = atan2(sine, cosine) - station.curvature * ahead
    distance = max(
        (_CLOSING_TIME + lag) * abs(speed), _LEAST_CLOSING_DISTANCE, math.sqrt(abs(brief.inset)) * 2.0
    )
    steepest = min(_STEEPEST_APPROACH, 4.0 / max(abs(speed), 1.0))
    off_course = angle + clamp(error / (2.0 * distance), -steepest, steepest)
    return coming.curvature - 2.0 * off_course / distance, abs(angle) + abs(error) * 0.02


@kernel
def _target_speed(
    brief: PilotParams,
    mind: PilotState,
    stations: Table[Station],
    speed: float,
    off_course: float,
    top_speed: float,
    gravity: float,
) -> tuple[float, float]:
    """The lowest of its limits, and the acceleration with which that limit changes as it drives."""
    if mind.intent == STOP:
        return 0.0, max(_SPEED_GAIN * speed - 2.0 * _GENTLE_BRAKING * gravity, 0.0)
    pace = brief.pace * (_CAUTION if mind.intent == CAUTIOUS else 1.0)
    here, there = stations[station_at(brief, mind.station + 1)], stations[station_at(brief, mind.station + 2)]
    scale = (
        pace * (1.0 - _DODGE_SLOWING * min(abs(mind.dodge), 5.0)) / (1.0 + 8.0 * max(off_course - 0.12, 0.0))
    )
    planned, trend = (
        max(here.speed * scale, min(CRAWL, here.speed * pace)),
        min(there.speed**2 - here.speed**2, 0.0) / (2.0 * brief.spacing) * scale**2,
    )
    limit = min(mind.terrain_speed * pace, mind.traffic_speed, top_speed * pace)
    if not brief.closed:
        # It comes up to the end on the brakes, and covers the last metre ever more slowly.
        left, braking = max(brief.goal - mind.progress, 0.0), _GENTLE_BRAKING * gravity * min(pace, 1.0)
        arriving = min(math.sqrt(2.0 * braking * max(left - 1.0, 0.0)) + 1.0, 0.3 + 2.0 * left)
        if arriving < planned:
            planned, trend = arriving, -braking if left > 1.0 else 0.0
    return (planned, trend if speed > 0.9 * planned else 0.0) if planned < limit else (limit, 0.0)


@kernel
def _sure_braking(
    tune: VehicleParams, params: BodyParams, wheels: Table[WheelState], gravity: float
) -> float:
    """A deceleration that it can count on, whatever else it is doing."""
    grip = 0.0
    for i in range(len(wheels)):
        grip += wheels[i].force_limit
    return max(
        0.35 * min(tune.brake_force, grip) * params.inverse_mass * (0.6 if tune.towing else 1.0),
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
def _backs_out(mind: PilotState, speed: float, target: float, dt: float) -> bool:
    if mind.reverse_time > 0.0:
        mind.reverse_time -= dt
        return mind.intent != STOP
    mind.stuck_time = (
        mind.stuck_time + dt if abs(speed) < _STUCK_SPEED and target > 2.0 * _STUCK_SPEED else 0.0
    )
    if mind.stuck_time > _STUCK_TIME:
        mind.stuck_time, mind.reverse_time = 0.0, _REVERSE_TIME
    return False


@kernel
def _work_pedals(
    model: Model, state: State, index: int, controls: Controls, force: float, speed: float, reversing: bool
) -> None:
    """A throttle of exactly 0 would bring on the coasting brake, so it is never quite let go."""
    tune, vehicle = model.vehicles[index], state.vehicles[index]
    direction = -1.0 if reversing else 1.0
    controls.throttle, controls.brake = direction * 1e-6, 0.0
    if force * direction <= 0.0 or speed * direction < -0.5:
        controls.brake = min(abs(force) / max(tune.brake_force, 1.0), 1.0)
        return
    engine = tune.engine_force * (PURSUIT_ENGINE if vehicle.pursuit else 1.0)
    engine *= max(1.0 - (speed / top_speed_of(vehicle, tune, 0)) ** 2, 0.01)
    engine = vehicle.pull if tune.sim else tune.reverse_force if reversing else engine
    usable = min(abs(force), _traction(model, state, tune))
    controls.throttle = direction * clamp(usable / max(engine, 1.0), 1e-6, 1.0)


@kernel
def _traction(model: Model, state: State, tune: VehicleParams) -> float:
    """The engine force that neither axle would spin under."""
    params, most = model.bodies[tune.body], math.inf
    for front in (True, False):
        share = tune.front_drive_share if front else 1.0 - tune.front_drive_share
        circle = cornering = 0.0
        for i in range(params.first_wheel, params.first_wheel + params.wheel_count if share else 0):
            if model.wheels[i].front == front:
                circle, cornering = (
                    circle + state.wheels[i].force_limit,
                    cornering + state.wheels[i].side_force,
                )
        if circle:
            most = min(
                most, _TRACTION_SHARE * math.sqrt(max(circle**2 - cornering**2, (circle / 4) ** 2)) / share
            )
    return most
