"""The pilot's tick: locate the car on the route, choose a target speed, and set the steering and pedals."""

import math

from fishtail.collision.terrain import Terrain
from fishtail.collision.tree import Tree
from fishtail.compute.elementary import sin
from fishtail.compute.kernels import entry_kernel, kernel
from fishtail.compute.records import Bytes, Table
from fishtail.compute.spans import as_table, window
from fishtail.compute.vectors import Axes, Vec3, clamp, dot, vec
from fishtail.pilot.pedals import safe_deceleration, set_pedals
from fishtail.pilot.racing.driver import racing_error, racing_speed
from fishtail.pilot.racing.grip import steer_by_slip, within_grip
from fishtail.pilot.racing.racecraft import update_racecraft
from fishtail.pilot.racing.righting import right_car
from fishtail.pilot.tables import (
    CAUTIOUS,
    STOP,
    PilotParams,
    PilotState,
    Station,
    station_at,
)
from fishtail.pilot.terrain_speed import CRAWL_SPEED, terrain_speed_limit
from fishtail.pilot.tracking import CarMotion, LineError, correction_for, line_error, locate_pilot, motion_of
from fishtail.pilot.traffic import clamp_dodge, update_traffic
from fishtail.vehicle.pedals import top_speed_of
from fishtail.vehicle.steering import steer_for
from fishtail.vehicle.tables import (
    AUTOMATIC_GEAR,
    BodyParams,
    BodyState,
    Model,
    State,
    VehicleParams,
    WheelState,
)

_PARAMS, _STATE, _STATION = PilotParams.dtype, PilotState.dtype, Station.dtype

_TRAFFIC_PERIOD = 0.05  # s between traffic queries
_GROUND_PERIOD = 0.5  # m between terrain queries
_CAUTIOUS_PACE = 0.5
_GENTLE_BRAKING = 0.25  # of gravity, for planned stops

_PREVIEW_TIME = 0.06  # s, for the time that a car takes to turn in
_FRONT_PREVIEW = 0.04  # s, for the tyres to take up their force
_YAW_FEEDBACK = 1.5
_LEAST_BANK = 0.02
_DODGE_RATE = 3.0  # m/s
_DODGE_SLOWING = 0.015  # of its speed, for each metre off its line
_SPEED_GAIN, _RACING_SPEED_GAIN = 4.0, 7.0  # 1/s
_TRACTION_SHARE = 0.85
_RACING_TRACTION_SHARES = (0.97, 1.0)  # A `sim` tyre grips better along than across.
_FEEDBACK_SPEED = 8.0  # m/s
_ACCELERATION_PER_SPARE_STEER = 15.0  # m/s^2 for each share of the steering that is left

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
            lines = window(stations, own.first, own.count * (3 if own.racing else 1))
            _drive(model, state, terrain, tree, own, pilots[i], lines, tick)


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
    index, options, scale = pilot_params.vehicle, model.options[0], pilot_params.scale
    tuning, controls, vehicle = model.vehicles[index], state.controls[index], state.vehicles[index]
    body, params = state.bodies[tuning.body], model.bodies[tuning.body]
    car, pace = motion_of(body, tuning, options.dt), math.sqrt(scale)
    wheels = state.wheels[params.first_wheel : params.first_wheel + params.wheel_count]
    _look_round(model, state, terrain, tree, pilot_params, pilot, stations, car, tick)
    here = stations[station_at(pilot_params, pilot.station)]

    has_full_lock = pilot_params.racing and tuning.sim and not vehicle.assist
    is_fast = car.speed > _FEEDBACK_SPEED * pace * (0.5 if pilot_params.racing else 1.0)
    # The turn assist sets the yaw rate itself, with little of the tyres' lag.
    bare = tuning.sim * (1.0 - tuning.turn_assisted * vehicle.assist * (0.9 if pilot_params.racing else 0.5))
    lag = pilot_params.lag * abs(car.speed) * bare
    error = _error_of(
        pilot_params, pilot, stations, tuning, params, car, lag, has_full_lock and is_fast, options.dt
    )
    curvature = error.curvature + correction_for(pilot_params, error, car.speed, lag)

    top_speed = top_speed_of(vehicle, tuning, 0)
    target, feed_forward = _target_speed(
        pilot_params, pilot, stations, car.rear, error, car.speed, top_speed, options.gravity
    )
    if pilot_params.rough and not here.is_jump and _is_unstable(body, car.axes, wheels, here.bank):
        target, feed_forward = min(target, CRAWL_SPEED * pace / 2), 0.0
    is_done = tick >= pilot.expiry or pilot.finished
    # A racing pilot also backs away from a car that keeps it waiting.
    wanted = (target if pilot_params.racing else min(target, pilot.traffic_speed)) * (not is_done)
    if pilot.traffic_speed < target:
        target, is_closing = pilot.traffic_speed, car.speed > pilot.traffic_speed
        feed_forward = -pilot.traffic_braking * clamp(1.0 + (car.speed - target) / pace, 0.0, 1.0)
        pilot.traffic_speed = max(target - pilot.traffic_braking * options.dt * is_closing, 0.0)
    if _update_unstuck(pilot, car.speed / pace, wanted / pace, options.dt):
        target, feed_forward, curvature = -_REVERSE_SPEED * pace, 0.0, -curvature

    controls.handbrake = controls.boost = controls.drift = 0.0
    is_banked = tuning.sim and not vehicle.assist and abs(here.bank) > _LEAST_BANK
    controls.gear, controls.full_lock = AUTOMATIC_GEAR, has_full_lock or is_banked
    if has_full_lock and is_fast:
        controls.steer = steer_by_slip(here, tuning, error, car, scale, options.gravity)
    else:
        needed = _curvature_to_steer(
            here,
            tuning,
            car,
            curvature,
            is_fast * (bare if pilot_params.racing else tuning.sim),
            options.gravity,
        )
        controls.steer = steer_for(tuning, vehicle, needed, car.speed, has_full_lock or is_banked)
    may_hop = pilot_params.racing and not (tuning.towing or vehicle.is_towing)
    pilot.is_righting = may_hop and right_car(
        pilot, body, params, car.axes, scale, options.gravity, options.dt
    )
    if is_done or (target == 0.0 and abs(car.speed) < 0.5):
        controls.throttle, controls.brake = 0.0, 1.0
        return

    # Gravity is fed forward from the present pitch. From the grade ahead, it would stall before a crest.
    gain = _RACING_SPEED_GAIN if pilot_params.racing else _SPEED_GAIN
    acceleration = gain * (target - car.speed) + feed_forward
    acceleration += params.linear_damping * car.speed + options.gravity * car.axes.forward.z
    if pilot_params.racing and is_fast:
        acceleration = within_grip(here, tuning, car, error, scale, acceleration)
    elif tuning.sim and is_fast:
        # A `sim` car understeers under power, so limit the acceleration by the steering that is left.
        acceleration = min(acceleration, _ACCELERATION_PER_SPARE_STEER * (1.0 - abs(controls.steer)))
    mass = params.mass + (model.bodies[tuning.body + 1].mass if tuning.towing else 0.0)
    drag = model.sims[index].drag_factor * car.speed * abs(car.speed) if tuning.sim else 0.0
    traction = _RACING_TRACTION_SHARES[tuning.sim * 1] if pilot_params.racing else _TRACTION_SHARE
    set_pedals(model, state, index, controls, acceleration * mass + drag, car.speed, target < 0.0, traction)


@kernel
def _look_round(
    model: Model,
    state: State,
    terrain: Terrain,
    tree: Tree,
    pilot_params: PilotParams,
    pilot: PilotState,
    stations: Table[Station],
    car: CarMotion,
    tick: int,
) -> None:
    """Find the car on its route, and now and then look at the traffic and the ground."""
    tuning, options, scale = model.vehicles[pilot_params.vehicle], model.options[0], pilot_params.scale
    params, period = model.bodies[tuning.body], max(round(_TRAFFIC_PERIOD / options.dt), 1)
    centre = vec(state.bodies[tuning.body].position) + car.axes.forward * params.centre[0]
    relocated = locate_pilot(pilot_params, pilot, stations, car.rear, centre, car.axes)
    if relocated or (tick + params.id) % period == 0:
        if pilot_params.racing:
            update_racecraft(
                model, state, tree, pilot_params, pilot, stations, tuning.body, period * options.dt
            )
        else:
            wheels = state.wheels[params.first_wheel : params.first_wheel + params.wheel_count]
            braking = safe_deceleration(tuning, params, wheels, options.gravity)
            update_traffic(model, state, tree, pilot_params, pilot, stations, tuning.body, braking)
    if pilot_params.rough and (relocated or abs(pilot.progress - pilot.looked_at) >= _GROUND_PERIOD * scale):
        half_track, pilot.looked_at = max(params.box_half[1] - 0.1 * scale, 0.5 * scale), pilot.progress
        pilot.terrain_speed = terrain_speed_limit(
            terrain, pilot_params, stations, pilot.station, car.rear.z, half_track, options.gravity
        )


@kernel
def _error_of(
    pilot_params: PilotParams,
    pilot: PilotState,
    stations: Table[Station],
    tuning: VehicleParams,
    params: BodyParams,
    car: CarMotion,
    lag: float,
    of_front: bool,
    dt: float,
) -> LineError:
    """Of the rear axle, or the front. The tyres slip at speed, so the course is that axle's velocity."""
    ahead, pace = tuning.steer_base * of_front, math.sqrt(pilot_params.scale)
    sideways = (car.sideways + car.yaw_rate * (tuning.rear_x + ahead)) * (car.speed > 0.0)
    bias = pace * (0.0 if of_front else 0.5 if pilot_params.racing else 2.0)
    course = car.axes.forward * (bias + (car.speed if car.speed > 0.0 else pace)) + car.axes.left * sideways
    preview = car.speed * (_FRONT_PREVIEW if of_front else _PREVIEW_TIME + lag) * (0.5 + 0.5 * pace)
    if pilot_params.racing:
        axle = car.rear + car.axes.forward * ahead
        left, angle, curvature = racing_error(
            pilot_params,
            pilot,
            stations,
            axle,
            tuning.rear_x + ahead,
            course,
            preview,
            car.speed,
            params.box_half[1],
            dt,
        )
        if of_front:  # It is the middle that should be on the line, whichever way the body points.
            left += (
                curvature * (pilot_params.inset + ahead * ahead / 8.0)
                + (sideways / car.speed - curvature * ahead / 2.0) * ahead / 2.0
            )
        return LineError(left, angle, curvature)
    limit = _DODGE_RATE * pace * dt
    pilot.dodge += clamp(pilot.wanted_dodge - pilot.dodge, -limit, limit)
    pilot.dodge = clamp_dodge(
        stations[station_at(pilot_params, pilot.station)], pilot.dodge, pilot_params.scale
    )
    left, angle, curvature = line_error(pilot_params, stations, pilot.station, car.rear, course, preview)
    return LineError(left - pilot.dodge, angle, curvature)


@kernel
def _curvature_to_steer(
    here: Station, tuning: VehicleParams, car: CarMotion, curvature: float, feedback: float, gravity: float
) -> float:
    """On banking the path bends less in the road's own plane, and gravity bears some of the tyres' load."""
    cosine = 1.0 / math.sqrt(1.0 + here.bank * here.bank)
    curvature *= cosine
    if feedback:  # Yaw rate feedback, since a slipping tyre needs more lock near its limit.
        curvature += feedback * _YAW_FEEDBACK * (curvature - car.yaw_rate / car.speed)
    slipping = tuning.understeer * gravity * here.bank * cosine
    return curvature + slipping / (tuning.steer_base + tuning.understeer * car.speed**2)


@kernel
def _target_speed(
    pilot_params: PilotParams,
    pilot: PilotState,
    stations: Table[Station],
    rear: Vec3,
    error: LineError,
    speed: float,
    top_speed: float,
    gravity: float,
) -> tuple[float, float]:
    """The lowest of the speed limits but traffic's, and its rate of change as a feed-forward acceleration."""
    if pilot.intent == STOP:
        gain = _RACING_SPEED_GAIN if pilot_params.racing else _SPEED_GAIN
        return 0.0, max(gain * speed - 2.0 * _GENTLE_BRAKING * gravity, 0.0)
    pace, scale = (
        pilot_params.pace * (_CAUTIOUS_PACE if pilot.intent == CAUTIOUS else 1.0),
        pilot_params.scale,
    )
    here = stations[station_at(pilot_params, pilot.station + 1)]
    if pilot_params.racing:
        full, feed_forward = racing_speed(pilot_params, pilot, stations, rear, error, speed, pace)
        factor = 1.0
    else:
        there = stations[station_at(pilot_params, pilot.station + 2)]
        full = max(here.speed * pace, min(here.least_speed, here.speed))
        full = min(full, here.speed) if here.is_jump else full
        feed_forward = min(there.speed**2 - here.speed**2, 0.0) / (2.0 * pilot_params.spacing) * pace**2
        factor = 1.0 - _DODGE_SLOWING * min(abs(pilot.dodge) / scale, 5.0)
    factor /= 1.0 + 8.0 * max(abs(error.angle) + abs(error.left) * 0.02 / scale - 0.12, 0.0)
    crawl = CRAWL_SPEED * math.sqrt(scale) * (3.0 if pilot_params.racing else 1.0)
    planned, feed_forward = max(full * factor, min(crawl, full)), feed_forward * factor**2
    limit = max(min(pilot.terrain_speed, top_speed) * pace, here.least_speed)
    if not pilot_params.closed:
        # Brake at a constant rate toward the end, and creep over the last metre.
        left, braking = (
            max(pilot_params.goal - pilot.progress, 0.0),
            _GENTLE_BRAKING * gravity * min(pace, 1.0),
        )
        braking = 0.7 * here.braking if pilot_params.racing else braking
        arriving = math.sqrt(2.0 * braking * max(left - scale, 0.0)) + math.sqrt(scale)
        arriving = min(arriving, 0.3 * math.sqrt(scale) + 2.0 * left)
        if arriving < planned:
            planned, feed_forward = arriving, -braking if left > scale else 0.0
    return (planned, feed_forward if speed > 0.9 * planned else 0.0) if planned < limit else (limit, 0.0)


@kernel
def _is_unstable(body: BodyState, axes: Axes, wheels: Table[WheelState], bank: float) -> bool:
    airborne = 0
    for i in range(len(wheels)):
        airborne += not wheels[i].contact
    rocking = abs(dot(vec(body.angular_velocity), axes.forward)) > _UNSTABLE_SPIN
    return (
        airborne > 0
        or rocking
        or abs(axes.left.z - bank / math.sqrt(1.0 + bank * bank)) > _UNSTABLE_ROLL
        or abs(axes.forward.z) > _UNSTABLE_PITCH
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
