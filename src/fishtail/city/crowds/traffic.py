"""NPC drivers: lane following, overtaking and pursuit. They set the same controls as a player."""

import math
from typing import NamedTuple

from fishtail.city.crowds.npc_car import (
    DECELERATION,
    HEADWAY,
    NpcCar,
    obstacle_on_line,
    points_needed,
    wall_ahead,
)
from fishtail.city.crowds.perception import (
    PATH_SPACING,
    Obstacle,
    TrafficTables,
    first_obstacle,
    has_room_beyond,
    must_give_way,
)
from fishtail.city.crowds.routing import find_route_costs
from fishtail.city.crowds.time_slicing import is_update_due
from fishtail.city.crowds.untangling import start_turn, turn_speed
from fishtail.city.random_hash import random_unit
from fishtail.city.spatial.geometry import horizontal
from fishtail.city.spatial.lanes import LANE_OFFSET, Path, nearest_lane, path_of, point_on, turn_of
from fishtail.city.state.row_search import body_row
from fishtail.city.state.tables import (
    DRIVER,
    FLEE,
    NOBODY,
    RACE,
    SIT,
    WAIT,
    CarState,
    CityTables,
    PersonState,
)
from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import entry_kernel, kernel, outlined_kernel
from fishtail.compute.vectors import UP, Vec3, clamp, cross, dot, length, put, vec
from fishtail.vehicle.dynamic_ground import box_of
from fishtail.vehicle.pedals import PURSUIT_TOP_SPEED
from fishtail.vehicle.steering import steer_for

_DECISION_INTERVAL = 0.05  # s

_MAX_DECELERATION = 14.0  # m/s^2
_ACCELERATION, _LATERAL_ACCELERATION = 3.0, 3.5
_PURSUIT_AGGRESSION = 2.3  # multiplies those accelerations for a pursuer
_SPEED_GAIN = 4.0  # 1/s: acceleration for each m/s of speed error
_QUEUE_GAP, _PASSING_GAP = 2.0, 5.5  # m
_MERGE_DISTANCE = 7.0  # m, over which a car gets back onto its path
_MAX_PATH_ERROR = 9.0  # m off its path, at which a car picks another lane
_MAX_LANE_DISTANCE = 40.0
_DIRECT_CHASE_RANGE = 45.0
_STAND_OFF = 9.0  # m kept from a stationary target
_RAM_SPEED = 4.0  # m/s faster than the target
_BLOCKED_TIME = 1.5  # s at rest before a car tries to overtake
_REVERSE_TIME, _REVERSE_SPEED = 1.4, 3.0
_REST_SPEED = 0.3  # m/s
_PROGRESS_DISTANCE = 10.0  # m
_ROUTE_INTERVAL, _LAST_CHOICE_DISTANCE = (
    1.0,
    25.0,
)  # s between choices of a turn, until this near the junction
_ARRIVAL_DISTANCE = 35.0  # m from a target that has stopped
_HORN_DELAY, _HORN_TIME = 1.0, 0.4  # s


class DriveTarget(NamedTuple):
    goal: Vec3
    speed: float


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
            _PURSUIT_AGGRESSION if _is_hurried(person) else 1.0,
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
        car.thought_tick, car.stood = tick, car.stood + npc.dt if abs(speed) < _REST_SPEED else 0.0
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
def _is_hurried(person: PersonState) -> bool:
    return person.hunting or person.errand >= RACE


@kernel
def _watch_progress(tables: CityTables, traffic: TrafficTables, person: PersonState, npc: NpcCar) -> None:
    """Time how long the car has got nowhere, and start to turn round once that is too long."""
    car = traffic.cars[npc.car]
    has_arrived = person.sees_quarry and length(vec(person.quarry_at) - npc.position) < _ARRIVAL_DISTANCE
    has_arrived &= length(vec(person.quarry_velocity)) < _RAM_SPEED
    is_idle = person.errand == WAIT or not (person.hunting or len(traffic.lanes))
    car.stuck += npc.dt
    if has_arrived or is_idle or length(npc.position - vec(car.milestone)) > _PROGRESS_DISTANCE:
        put(car.milestone, npc.position)
        car.stuck = car.turned_at = 0.0
    # The head of a queue goes first, since the rest may then be free. No two wait equally long.
    patience = tables.rules[0].untangle_time * (0.8 + 0.4 * random_unit(npc.seed, 0, car.id, 1))
    patience *= 0.5 if _is_hurried(person) or car.turned_at else 1.0 if car.is_obstructed else 2.0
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
        _choose_turn(traffic, car, person, npc)
    car.on_lane &= not is_near
    if car.on_lane:
        return _follow_lane(tables, traffic, terrain, person, npc)
    car.has_way, car.waited, car.is_obstructed = False, 0.0, False
    return (
        _chase(tables, traffic, terrain, person, npc)
        if person.hunting
        else DriveTarget(npc.position + npc.forward, 0.0)
    )


@outlined_kernel
def _choose_turn(traffic: TrafficTables, car: CarState, person: PersonState, npc: NpcCar) -> None:
    """Choose the next lane: at random, on the way to a goal, or away from one. U-turns are for dead ends."""
    lane, best_cost = traffic.lanes[car.lane], math.inf
    has_goal = (person.hunting or person.errand == RACE) and car.stood < 2 * _BLOCKED_TIME
    if has_goal:
        find_route_costs(traffic.lanes, vec(person.quarry_at), traffic.route_costs)
    for number in range(lane.first_next, lane.first_next + lane.next_count):
        next_lane, cost = traffic.lanes[number], random_unit(npc.seed, npc.tick, car.id, number)
        if has_goal:
            cost = 15.0 * cost + traffic.route_costs[number]
        elif person.errand == FLEE:
            middle = vec(next_lane.start) + vec(next_lane.direction) * min(next_lane.length, 30.0)
            cost = 60.0 * cost - length(horizontal(middle - vec(person.quarry_at)))
        cost += 1e9 * (number == lane.opposite)
        if cost < best_cost:
            car.next_lane, best_cost = number, cost


@kernel
def _follow_lane(
    tables: CityTables, traffic: TrafficTables, terrain: Terrain, person: PersonState, npc: NpcCar
) -> DriveTarget:
    car, is_hurried = traffic.cars[npc.car], _is_hurried(person)
    is_choosing = (npc.tick * tables.options[0].dt) % _ROUTE_INTERVAL < npc.dt and not car.has_way
    if is_hurried and is_choosing and car.along < traffic.lanes[car.lane].length - _LAST_CHOICE_DISTANCE:
        _choose_turn(traffic, car, person, npc)
    path = path_of(traffic.lanes[car.lane], traffic.lanes[car.next_lane])
    point, direction = point_on(path, car.along)
    car.along += dot(npc.position - point, direction)
    if car.along >= path.length + path.turn_length:
        car.along -= path.length + path.turn_length
        car.swerve_until = max(car.swerve_until - path.length - path.turn_length, -1e3)
        car.lane, car.has_way = car.next_lane, False
        _choose_turn(traffic, car, person, npc)
        path = path_of(traffic.lanes[car.lane], traffic.lanes[car.next_lane])
    car.on_lane = (
        length(horizontal(npc.position - point)) < _MAX_PATH_ERROR and car.along > -3 * _MAX_PATH_ERROR
    )

    cruise = _cruising_speed(tables, traffic, person, npc)
    obstacle = _obstacle_on_path(tables, traffic, path, npc, car.swerve, car.swerve_until)
    is_slower = is_hurried and obstacle.speed < cruise * 0.7 and car.along + obstacle.gap + 25.0 < path.length
    if obstacle.gap < 4 * _PASSING_GAP and (
        is_slower or (car.stood > _BLOCKED_TIME and not obstacle.is_queue)
    ):
        obstacle = _plan_overtake(tables, traffic, terrain, path, npc, obstacle)
    speed = min(
        cruise, _safe_speed(obstacle, npc), _junction_speed(tables, traffic, person, path, npc, obstacle)
    )
    car.is_obstructed = obstacle.gap < 2 * _PASSING_GAP and not (obstacle.is_queue or obstacle.has_way)
    if car.along < car.swerve_until and not is_hurried:
        speed = min(speed, cruise / 2)
    ahead = car.along + 3.5 + 0.3 * abs(npc.speed)
    return DriveTarget(_offset_path_point(path, ahead, car.swerve, car.swerve_until), speed)


@kernel
def _cruising_speed(tables: CityTables, traffic: TrafficTables, person: PersonState, npc: NpcCar) -> float:
    rules = tables.rules[0]
    if person.hunting:
        is_tuned = person.on_duty and traffic.vehicles[npc.car].pursuit
        return rules.pursuit_speed * (PURSUIT_TOP_SPEED if is_tuned else 1.0)
    usual = rules.rival_speed if person.errand == RACE else rules.traffic_speed
    usual = rules.getaway_speed if person.errand == FLEE else usual
    return usual * (0.85 + 0.3 * random_unit(npc.seed, 0, traffic.cars[npc.car].id, 0))


@outlined_kernel
def _offset_path_point(path: Path, along: float, swerve: float, until: float) -> Vec3:
    point, direction = point_on(path, along)
    return point + cross(UP, direction) * (swerve * clamp(1.0 - (along - until) / _MERGE_DISTANCE, 0.0, 1.0))


@outlined_kernel
def _obstacle_on_path(
    tables: CityTables, traffic: TrafficTables, path: Path, npc: NpcCar, swerve: float, until: float
) -> Obstacle:
    along, points = traffic.cars[npc.car].along, points_needed(npc)
    path_error = horizontal(npc.position) - _offset_path_point(path, along, swerve, until)
    for point in range(points):
        ahead = npc.half_length + point * PATH_SPACING
        place = _offset_path_point(path, along + ahead, swerve, until) + path_error * max(
            1.0 - ahead / _MERGE_DISTANCE, 0.0
        )
        if point == 0:
            place = npc.position + npc.forward * ahead
        traffic.path_points[point, 0], traffic.path_points[point, 1] = place.x, place.y
    return first_obstacle(tables, traffic, npc.row, points, NOBODY, npc.tick)


@kernel
def _plan_overtake(
    tables: CityTables, traffic: TrafficTables, terrain: Terrain, path: Path, npc: NpcCar, obstacle: Obstacle
) -> Obstacle:
    """Try the oncoming lane, and then the kerb side. Reverse if there is no room to pull out."""
    car = traffic.cars[npc.car]
    passed = obstacle.gap + obstacle.size + 2 * npc.half_length + max(obstacle.speed, 0.0)
    for swerve in (1.8 * LANE_OFFSET, 0.0, -1.25 * LANE_OFFSET):
        flank = _offset_path_point(
            path, car.along + passed, swerve + math.copysign(1.0, swerve), math.inf
        ) - horizontal(npc.position)
        if (
            swerve
            and wall_ahead(terrain, npc, flank * (1.0 / max(length(flank), 1e-6)), length(flank)) < math.inf
        ):
            continue
        other = _obstacle_on_path(tables, traffic, path, npc, swerve, car.along + passed + 2.0)
        if (
            other.gap > min(passed, 15.0)
            and other.speed > -_REST_SPEED
            and (swerve >= 0.0 or car.stood > 2 * _BLOCKED_TIME)
        ):
            car.swerve, car.swerve_until = swerve, car.along + passed + 2.0
            return other
    if obstacle.gap < _PASSING_GAP - 1.0 and car.stood > 2 * _BLOCKED_TIME:
        _back_up(tables, car, npc, 0.0)
    return obstacle


@kernel
def _safe_speed(obstacle: Obstacle, npc: NpcCar) -> float:
    is_going = obstacle.is_queue or obstacle.speed > 2.0
    room = obstacle.gap - (_QUEUE_GAP if is_going else _PASSING_GAP) - HEADWAY * max(npc.speed, 0.0)
    if obstacle.speed < -2.0:
        room /= 2
    return math.sqrt(max(max(obstacle.speed, 0.0) ** 2 + 2 * DECELERATION * npc.aggression * room, 0.0))


@kernel
def _junction_speed(
    tables: CityTables,
    traffic: TrafficTables,
    person: PersonState,
    path: Path,
    npc: NpcCar,
    obstacle: Obstacle,
) -> float:
    """Take the right of way if it is available, and return the speed that the junction allows."""
    car, braking = traffic.cars[npc.car], DECELERATION * npc.aggression
    to_line = path.length - car.along - npc.half_length
    if not car.has_way and to_line < 4.0 + HEADWAY * npc.speed + npc.speed**2 / (2 * braking):
        is_first = obstacle.gap > to_line + 1.0 or (obstacle.has_way and obstacle.speed > 2.0)
        has_room = is_first and has_room_beyond(tables, traffic.lanes[car.next_lane], npc.row)
        car.has_way = has_room and not must_give_way(
            tables, traffic, car, tables.body_params[npc.row].group, npc.tick
        )
        car.waited = car.waited + npc.dt if has_room and not car.has_way else 0.0
        if is_first and not has_room and car.stood > 2 * _BLOCKED_TIME:
            _choose_turn(traffic, car, person, npc)
    elif (
        car.has_way
        and car.stood > _BLOCKED_TIME
        and to_line > -1.0
        and _safe_speed(obstacle, npc) < _REST_SPEED
    ):
        car.has_way = False
    if not car.has_way:
        return math.sqrt(2 * braking * max(to_line - 0.5 - HEADWAY / 2 * npc.speed, 0.0))
    if not turn_of(traffic.lanes[car.lane], traffic.lanes[car.next_lane]):
        return math.inf
    radius = path.turn_length / (
        math.pi / 2 if dot(path.direction, path.next_direction) > -0.9 else 2 * math.pi
    )
    return math.sqrt(_LATERAL_ACCELERATION * npc.aggression * radius + 2 * braking * max(to_line, 0.0))


@kernel
def _chase(
    tables: CityTables, traffic: TrafficTables, terrain: Terrain, person: PersonState, npc: NpcCar
) -> DriveTarget:
    """Ram a target that is driving, and stop short of one that is stationary or on foot."""
    velocity, offset = (
        horizontal(vec(person.quarry_velocity)),
        horizontal(vec(person.quarry_at) - npc.position),
    )
    distance, is_driving = length(offset), person.quarry_vehicle != NOBODY and length(velocity) > 3.0
    offset += velocity * min(distance / tables.rules[0].pursuit_speed, 1.0) * 0.5
    direction = offset * (1.0 / max(length(offset), 1e-6))
    rams = is_driving and not person.keeps_clear
    room = max(distance - (2.5 * npc.half_length if rams else _STAND_OFF + npc.half_length), 0.0)
    speed = math.sqrt(2 * DECELERATION * npc.aggression * room) + is_driving * (
        max(dot(velocity, direction), 0.0) + _RAM_SPEED * rams
    )
    # Look for obstacles halfway between the heading and the goal, which approximates the path.
    course = npc.forward + direction if dot(direction, npc.forward) > 0.0 else npc.forward
    course = course * (1.0 / length(course))
    nose = npc.position + npc.forward * npc.half_length
    obstacle = obstacle_on_line(tables, traffic, npc, nose, course, person.quarry_vehicle if rams else NOBODY)
    wall = wall_ahead(
        terrain, npc, course, min(distance, npc.half_length + points_needed(npc) * PATH_SPACING)
    )
    speed = min(speed, 3.0 + math.sqrt(2 * DECELERATION * max(wall - npc.half_length - 2.0, 0.0)))
    if obstacle.gap < min(distance - _STAND_OFF, 14.0) and obstacle.speed < 2.0:
        side = math.copysign(1.0, random_unit(npc.seed, 0, person.id, 1) - 0.5)
        direction = course * 0.75 + cross(UP, course) * (0.66 * side)
        obstacle = obstacle_on_line(tables, traffic, npc, nose, direction, NOBODY)
    car = traffic.cars[npc.car]
    if obstacle.gap < _PASSING_GAP and car.stood > 2 * _BLOCKED_TIME and room > _STAND_OFF:
        _back_up(tables, car, npc, -math.copysign(1.0, cross(npc.forward, direction).z))
    speed = min(speed, tables.rules[0].pursuit_speed * 1.5, _safe_speed(obstacle, npc))
    return DriveTarget(npc.position + direction * (3.5 + 0.3 * abs(npc.speed)), speed)


@kernel
def _back_up(tables: CityTables, car: CarState, npc: NpcCar, steer: float) -> None:
    if npc.tick > car.reverse_until + _BLOCKED_TIME / tables.options[0].dt:
        car.reverse_until, car.reverse_steer = npc.tick + int(_REVERSE_TIME / tables.options[0].dt), steer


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
        plan.speed, math.sqrt(2 * _LATERAL_ACCELERATION * npc.aggression / max(abs(curvature), 1e-6))
    )
    controls.steer = steer_for(params, vehicle, curvature, npc.speed)
    car.strained = car.strained + npc.dt if target_speed > 1.0 and abs(npc.speed) < _REST_SPEED else 0.0
    is_turning = npc.tick < car.turn_until
    if car.strained > _BLOCKED_TIME and not is_turning:
        _back_up(tables, car, npc, -math.copysign(1.0, left))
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
    is_stopping = target_speed < _REST_SPEED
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
