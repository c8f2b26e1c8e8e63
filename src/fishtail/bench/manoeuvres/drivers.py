"""The compiled test drivers, one for each row of a batch. They write only the controls."""

import math

from fishtail.bench.manoeuvres import lane_change_course
from fishtail.bench.manoeuvres.tables import (
    ACCELERATE,
    BRAKE,
    CIRCLE,
    DWELL,
    HZ,
    QUARTER_MILE,
    SINE,
    SINE_FREQUENCY,
    SPIRAL,
    STEP,
    DriverState,
    Sample,
)
from fishtail.compute.elementary import atan, atan2, cos, expm1, sin
from fishtail.compute.kernels import kernel, outlined_kernel, threaded_kernel
from fishtail.compute.records import Table
from fishtail.compute.vectors import axes_of, clamp, cross, dot, quat, vec
from fishtail.vehicle.dynamic_ground import box_of
from fishtail.vehicle.steering import lock_at, steer_for
from fishtail.vehicle.tables import Model, State
from fishtail.world.batch.stepping import STOPPED, WorkerContext, next_rows, tick_rows

_DT = 1 / HZ
_SPEED_RATE = 2.0  # rad/s, of the loop that holds a speed
_LINE_RATE = 2.5  # rad/s, of the loop that holds a line
_YAW_GAIN = 0.5  # curvature added for each unit that the yaw rate lacks
_CIRCLE_RATE = 1.5  # 1/s, of the loop that finds a circle's steering
_MIN_THROTTLE = 1e-3  # the least throttle, since none at all brings in the engine's braking
_PLATEAU_GAIN, _PLATEAU_TIME = 0.01, 2.0  # less than this many m/s in this many s is the top speed
_AT_REST = 0.05  # m/s
_CRAWL = 4.0  # m/s, which a vehicle that coasts through the cones is kept above
_SPIRAL_TIME = 10.0  # s in which the steering grows e-fold
_SPUN = 0.35  # rad of slip at the rear axle
_STEADY_ERROR, _STEADY_TIME = 0.002, 0.75


@threaded_kernel
def drive_runs(worker: WorkerContext, runs: Table[DriverState], samples: Table[Sample]) -> None:
    while True:
        first, end = next_rows(worker)
        if first == end:
            return
        for row in range(first, end):
            run = runs[row]
            while run.samples < run.most_samples and worker.status[row] < STOPPED:
                at, time = run.first_sample + run.samples, run.samples * _DT
                _observe(
                    worker.model,
                    worker.state,
                    row,
                    samples[at - 1].heading if run.samples else 0.0,
                    samples[at],
                )
                run.samples += 1
                if _drive(worker.model, worker.state, row, run, samples[at], time):
                    run.settled = True
                    break
                tick_rows(worker, row, row + 1)


@kernel
def _observe(model: Model, state: State, row: int, last_heading: float, sample: Sample) -> None:
    vehicle_params = model.vehicles[row]
    body = state.bodies[vehicle_params.body]
    axes, velocity = axes_of(quat(body.orientation)), vec(body.velocity)
    heading = atan2(axes.forward.y, axes.forward.x)
    cosine, sine = cos(heading), sin(heading)
    sample.x, sample.y = body.position[0], body.position[1]
    sample.heading = heading + math.tau * round((last_heading - heading) / math.tau)
    sample.speed, sample.side_speed = (
        velocity.x * cosine + velocity.y * sine,
        velocity.y * cosine - velocity.x * sine,
    )
    sample.yaw_rate = body.angular_velocity[2]
    turn = cross(vec(body.previous_velocity), velocity).z
    sample.lateral = turn * HZ / max(math.sqrt(dot(velocity, velocity)), _AT_REST)
    sample.steer_angle = atan(state.vehicles[row].curvature * vehicle_params.steer_base)
    sample.steering_torque = state.vehicles[row].steering_torque


@outlined_kernel
def _drive(model: Model, state: State, row: int, run: DriverState, sample: Sample, time: float) -> bool:
    """Set the controls for a tick, or return True to end the run."""
    controls = state.controls[row]
    # A control holds for a whole tick, so it takes the value that is due halfway through.
    since = time + _DT / 2 - run.lead_in
    if run.driver in (ACCELERATE, BRAKE):
        controls.steer = _steer_to_line(model, state, row, sample, 0.0, 0.0, 0.0)
        controls.throttle, controls.brake = (1.0, 0.0) if run.driver == ACCELERATE else (0.0, 1.0)
        return _at_top_speed(run, sample, time) if run.driver == ACCELERATE else sample.speed < _AT_REST
    controls.throttle = _hold_speed(model, state, row, run, run.speed - sample.speed)
    if since < 0.0:
        return False
    if run.driver == STEP:
        controls.steer = run.amount * min(since / max(run.ramp, 1e-9), 1.0)
        if run.handbrake:
            controls.throttle, controls.handbrake = 0.0, 1.0
    elif run.driver == SINE:
        angle = run.amount * _sine_with_dwell(since)
        controls.throttle, controls.steer = 0.0, angle / max(lock_at(model.vehicles[row], sample.speed), 1e-9)
    elif run.driver == CIRCLE:
        return _drive_circle(model, state, row, run, sample, since)
    elif run.driver == SPIRAL:
        return _drive_spiral(model, state, row, run, sample, since)
    else:
        return _drive_lane_change(model, state, row, run, sample)
    return False


@kernel
def _at_top_speed(run: DriverState, sample: Sample, time: float) -> bool:
    if sample.speed > run.best + _PLATEAU_GAIN:
        run.best, run.best_time = sample.speed, time
    return time - run.best_time > _PLATEAU_TIME and (sample.x > QUARTER_MILE + 5.0 or run.best < 1.0)


@kernel
def _hold_speed(model: Model, state: State, row: int, run: DriverState, speed_error: float) -> float:
    vehicle_params = model.vehicles[row]
    pull = (
        max(state.vehicles[row].pull, 0.1 * vehicle_params.engine_force)
        if vehicle_params.sim
        else vehicle_params.engine_force
    )
    mass = (
        model.bodies[vehicle_params.body].mass
        + vehicle_params.towing * model.bodies[vehicle_params.body + vehicle_params.towing].mass
    )
    demand = speed_error * mass / max(pull, 1.0)
    run.throttle = clamp(run.throttle + _SPEED_RATE**2 * demand * _DT, 0.0, 1.0)
    return clamp(run.throttle + 2 * _SPEED_RATE * demand, _MIN_THROTTLE, 1.0)


@kernel
def _steer_to_line(
    model: Model, state: State, row: int, sample: Sample, y: float, slope: float, curvature: float
) -> float:
    """The steer control that brings a vehicle onto a line along x."""
    speed = max(sample.speed, _CRAWL)
    rate, bearing = min(_LINE_RATE / speed, 0.3), sample.heading + atan(sample.side_speed / speed)
    curvature += rate**2 * (y - sample.y) + 1.6 * rate * (slope - bearing)
    curvature += _YAW_GAIN * (curvature - sample.yaw_rate / speed)
    return steer_for(model.vehicles[row], state.vehicles[row], curvature, sample.speed)


@kernel
def _sine_with_dwell(time: float) -> float:
    second_peak = 0.75 / SINE_FREQUENCY
    time -= clamp(time - second_peak, 0.0, DWELL)
    return sin(math.tau * SINE_FREQUENCY * time) if time < 1 / SINE_FREQUENCY else 0.0


@kernel
def _drive_circle(
    model: Model, state: State, row: int, run: DriverState, sample: Sample, time: float
) -> bool:
    """Steer to a steady circle. A relative correction gives every vehicle the same loop gain."""
    error = 1.0 - sample.yaw_rate * sample.speed / run.amount
    if time < 1.0:
        run.steer = steer_for(model.vehicles[row], state.vehicles[row], run.amount / run.speed**2, run.speed)
    else:
        run.steer = clamp(run.steer * (1.0 + _CIRCLE_RATE * clamp(error, -1.0, 1.0) * _DT), -1.0, 1.0)
    state.controls[row].steer = run.steer * min(2.0 * time, 1.0)
    if max(abs(error), abs(sample.speed / run.speed - 1.0)) > _STEADY_ERROR:
        run.best_time = time
    return time - run.best_time > _STEADY_TIME


@kernel
def _drive_spiral(
    model: Model, state: State, row: int, run: DriverState, sample: Sample, time: float
) -> bool:
    """Wind on lock until the vehicle spins, runs wide, cannot keep its speed or has no more."""
    vehicle_params = model.vehicles[row]
    scale = steer_for(vehicle_params, state.vehicles[row], run.amount / run.speed**2, run.speed)
    state.controls[row].steer = min(scale * expm1(time / _SPIRAL_TIME), 1.0)
    if state.controls[row].steer < 1.0:
        run.best_time = time
    run.best = max(run.best, sample.lateral)
    spun = abs(sample.side_speed + sample.yaw_rate * vehicle_params.rear_x) > _SPUN * sample.speed
    is_past_peak = run.best > 0.3 * run.amount and sample.lateral < 0.7 * run.best
    return spun or is_past_peak or sample.speed < 0.9 * run.speed or time - run.best_time > 2.0


@kernel
def _drive_lane_change(model: Model, state: State, row: int, run: DriverState, sample: Sample) -> bool:
    vehicle_params, controls = model.vehicles[row], state.controls[row]
    if sample.x > lane_change_course.THROTTLE_OFF:
        controls.throttle = 0.3 if sample.speed < _CRAWL else 0.0
    here = lane_change_course.line_at(run.line, sample.x)
    # The change of slope over a short stretch is a curvature with no jump in it.
    ahead, stretch = (
        sample.x + sample.speed * run.line[lane_change_course.PREVIEW_TIME],
        1.0 + 0.1 * abs(sample.speed),
    )
    bend = (
        lane_change_course.line_at(run.line, ahead + stretch).y
        - lane_change_course.line_at(run.line, ahead - stretch).y
    )
    controls.steer = _steer_to_line(model, state, row, sample, here.x, here.y, bend / (2 * stretch))
    last = vehicle_params.body + vehicle_params.towing
    for member in range(vehicle_params.body, last + 1):
        lane_change_course.update_clearances(
            run, box_of(state.bodies[member], model.bodies[member]), run.amount
        )
    return lane_change_course.has_left_course(box_of(state.bodies[last], model.bodies[last]))
