"""NPC drivers: each chooses what to do, and sets the same controls as a player."""

import math

from fishtail.city.crowds.chasing import RAM_SPEED, chase
from fishtail.city.crowds.lane_following import choose_turn, follow_lane
from fishtail.city.crowds.npc_car import (
    BLOCKED_TIME,
    DECELERATION,
    LATERAL_ACCELERATION,
    REST_SPEED,
    DriveTarget,
    NpcCar,
    back_up,
    is_in_a_hurry,
    obstacle_on_line,
)
from fishtail.city.crowds.perception import TrafficTables
from fishtail.city.crowds.time_slicing import is_update_due
from fishtail.city.crowds.untangling import start_turn, turn_speed
from fishtail.city.random_hash import random_unit
from fishtail.city.spatial.geometry import horizontal
from fishtail.city.spatial.lanes import nearest_lane
from fishtail.city.state.row_search import body_row
from fishtail.city.state.tables import DRIVER, NOBODY, SIT, WAIT, CityTables, PersonState
from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import entry_kernel, kernel
from fishtail.compute.vectors import clamp, cross, dot, length, put, vec
from fishtail.vehicle.dynamic_ground import box_of
from fishtail.vehicle.steering import steer_for

_DECISION_INTERVAL = 0.05  # s
_MAX_DECELERATION = 14.0  # m/s^2
_ACCELERATION = 3.0  # m/s^2
_PURSUIT_AGGRESSION = 2.3  # multiplies a pursuer's accelerations
_SPEED_GAIN = 4.0  # 1/s: acceleration for each m/s of speed error
_MAX_LANE_DISTANCE = 40.0
_DIRECT_CHASE_RANGE = 45.0
_PROGRESS_DISTANCE = 10.0  # m
_ARRIVAL_DISTANCE = 35.0  # m from a target that has stopped
_HORN_DELAY, _HORN_TIME = 1.0, 0.4  # s
_REVERSE_SPEED = 3.0  # m/s


@entry_kernel
def drive_traffic(tables: CityTables, traffic: TrafficTables, terrain: Terrain, seed: int, tick: int) -> None:
    dt = tables.options[0].dt
    for person in tables.people:
        at_wheel = person.act == SIT and person.seat == 0 and person.kind >= DRIVER and person.health > 0.0
        if not at_wheel or person.manual or not is_update_due(person.id, tick, _DECISION_INTERVAL, dt):
            continue
        row = body_row(tables.body_params, person.vehicle)
        box, index = box_of(tables.bodies[row], tables.body_params[row]), traffic.car_indices[row]
        forward = horizontal(box.axes.forward) * (1.0 / max(length(horizontal(box.axes.forward)), 1e-6))
        speed, aggression = (
            dot(vec(tables.bodies[row].velocity), forward),
            _PURSUIT_AGGRESSION if is_in_a_hurry(person) else 1.0,
        )
        npc = NpcCar(
            row,
            index,
            box.centre,
            forward,
            box.half.x,
            speed,
            aggression,
            tick,
            seed,
            max(_DECISION_INTERVAL, dt),
        )
        car = traffic.cars[index]
        car.thought_tick, car.stood = tick, car.stood + npc.dt if abs(speed) < REST_SPEED else 0.0
        _watch_progress(tables, traffic, person, npc)
        if tick < car.turn_until:
            plan = DriveTarget(npc.position, turn_speed(tables, traffic, terrain, npc))
        else:
            plan = _plan(tables, traffic, terrain, person, npc)
        if car.burning or person.errand == WAIT:
            plan = DriveTarget(plan.goal, 0.0)
        _set_controls(tables, traffic, npc, plan)
        # The same control sounds a siren, or else the horn.
        is_held_up = _HORN_DELAY < car.stood < _HORN_DELAY + _HORN_TIME and car.is_obstructed
        has_siren = traffic.vehicle_params[index].has_siren
        traffic.controls[index].siren = (person.hunting or not person.on_duty) if has_siren else is_held_up


@kernel
def _watch_progress(tables: CityTables, traffic: TrafficTables, person: PersonState, npc: NpcCar) -> None:
    """Time how long the car has got nowhere, and start to turn round once that is too long."""
    car = traffic.cars[npc.car]
    has_arrived = person.sees_quarry and length(vec(person.quarry_at) - npc.position) < _ARRIVAL_DISTANCE
    has_arrived &= length(vec(person.quarry_velocity)) < RAM_SPEED
    is_idle = person.errand == WAIT or not (person.hunting or len(traffic.lanes))
    car.stuck += npc.dt
    if has_arrived or is_idle or length(npc.position - vec(car.milestone)) > _PROGRESS_DISTANCE:
        put(car.milestone, npc.position)
        car.stuck = car.turned_at = 0.0
    # The head of a queue goes first, since the rest may then be free. No two wait equally long.
    patience = tables.rules[0].untangle_time * (0.8 + 0.4 * random_unit(npc.seed, 0, car.id, 1))
    patience *= 0.5 if is_in_a_hurry(person) or car.turned_at else 1.0 if car.is_obstructed else 2.0
    if npc.tick >= car.turn_until and car.stuck - car.turned_at > patience:
        start_turn(traffic, car, npc, tables.options[0].dt)


@kernel
def _plan(
    tables: CityTables, traffic: TrafficTables, terrain: Terrain, person: PersonState, npc: NpcCar
) -> DriveTarget:
    car, offset = traffic.cars[npc.car], vec(person.quarry_at) - npc.position
    is_near = (
        person.hunting and person.sees_quarry and length(offset) < _DIRECT_CHASE_RANGE and abs(offset.z) < 3.0
    )
    if not (is_near or car.on_lane) and len(traffic.lanes):
        car.lane, car.along, distance = nearest_lane(traffic.lanes, npc.position, npc.forward)
        car.on_lane = distance < _MAX_LANE_DISTANCE or not person.hunting
        car.has_way, car.waited, car.swerve_until = False, 0.0, -1e3
        choose_turn(traffic, car, person, npc)
    car.on_lane &= not is_near
    if car.on_lane:
        return follow_lane(tables, traffic, terrain, person, npc)
    car.has_way, car.waited, car.is_obstructed = False, 0.0, False
    return (
        chase(tables, traffic, terrain, person, npc)
        if person.hunting
        else DriveTarget(npc.position + npc.forward, 0.0)
    )


@kernel
def _set_controls(tables: CityTables, traffic: TrafficTables, npc: NpcCar, plan: DriveTarget) -> None:
    car, controls = traffic.cars[npc.car], traffic.controls[npc.car]
    params, vehicle, mass = (
        traffic.vehicle_params[npc.car],
        traffic.vehicles[npc.car],
        tables.body_params[npc.row].mass,
    )
    offset = horizontal(plan.goal - npc.position)
    left, squared = cross(npc.forward, offset).z, max(dot(offset, offset), 1.0)
    is_behind = dot(offset, npc.forward) < 0.0
    curvature = math.copysign(0.4, left) if is_behind else 2.0 * left / squared
    target_speed = min(
        plan.speed, math.sqrt(2 * LATERAL_ACCELERATION * npc.aggression / max(abs(curvature), 1e-6))
    )
    controls.steer = steer_for(params, vehicle, curvature, npc.speed)
    car.strained = car.strained + npc.dt if target_speed > 1.0 and abs(npc.speed) < REST_SPEED else 0.0
    is_turning = npc.tick < car.turn_until
    if car.strained > BLOCKED_TIME and not is_turning:
        back_up(tables, car, npc, -math.copysign(1.0, left))
    direction = 1.0
    if is_turning:
        direction, controls.steer = car.turn_gear, car.turn_side * car.turn_gear
    elif npc.tick < car.reverse_until and not car.burning:
        tail = npc.position - npc.forward * npc.half_length
        behind = obstacle_on_line(tables, traffic, npc, tail, npc.forward * -1.0, NOBODY)
        target_speed, direction, controls.steer = _REVERSE_SPEED * (behind.gap > 1.5), -1.0, car.reverse_steer
    acceleration = clamp(
        _SPEED_GAIN * (target_speed - direction * npc.speed),
        -_MAX_DECELERATION,
        _ACCELERATION * npc.aggression,
    )
    pull = vehicle.pull if params.sim else params.engine_force if direction > 0.0 else params.reverse_force
    is_stopping = target_speed < REST_SPEED
    # Zero throttle applies engine braking, so keep a trace of it.
    controls.throttle = (
        0.0
        if is_stopping
        else direction * clamp((acceleration + 0.05 * target_speed) * mass / max(pull, 1.0), 1e-3, 1.0)
    )
    if car.strained > 0.5:
        controls.throttle = direction * max(abs(controls.throttle), 0.7)
    braking = max(-acceleration, DECELERATION if is_stopping else 0.0)
    controls.brake = clamp(braking * mass / max(params.brake_force, 1.0), 0.0, 1.0)
