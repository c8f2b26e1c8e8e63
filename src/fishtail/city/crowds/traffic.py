"""The city's drivers. They work the same controls as a player: along the lanes, or straight at a quarry."""

import math
from typing import NamedTuple

from fishtail.city.crowds.lanes import LANE_OFFSET, Path, nearest_lane, path_of, point_on, turn_of
from fishtail.city.crowds.perception import (
    MOST_POINTS,
    SPACING,
    Obstacle,
    TrafficTables,
    first_obstacle,
    has_room_beyond,
    must_give_way,
)
from fishtail.city.lookup import body_row, chance, flat, is_turn_of
from fishtail.city.state.tables import DRIVER, NOBODY, SIT, CarState, CityTables, PersonState
from fishtail.collision.rays import level_ray
from fishtail.collision.terrain import NO_SURFACE, Terrain
from fishtail.compute.kernels import entry_kernel, kernel, outlined_kernel
from fishtail.compute.vectors import UP, Vec3, clamp, cross, dot, length, put, vec
from fishtail.vehicle.dynamic_ground import box_of
from fishtail.vehicle.steering import steer_for

THINKING = 0.05  # s between two thoughts of a driver

_BRAKING, _HARD_BRAKING = 4.0, 14.0  # m/s^2: planned, and at most
_PULL, _CORNERING = 3.0, 3.5
_HASTE = 2.3  # how much harder a pursuer does each of those
_GAIN = 4.0  # 1/s, on an error of speed
_QUEUE_GAP, _PASSING_GAP = 2.0, 5.5  # m
_HEADWAY = 0.4  # s
_JOINING = 7.0  # m, over which a car gets back onto its path
_LOST = 9.0  # m from its path, at which it seeks another lane
_OFF_THE_MAP = 40.0
_DIRECT_RANGE = 45.0
_STAND_OFF = 9.0  # m from a quarry that stands
_RAM = 4.0  # m/s faster than its quarry
_PATIENCE = 1.5  # s before it goes round something
_REVERSE_TIME, _REVERSE_SPEED = 1.4, 3.0
_STILL = 0.3  # m/s
_PROGRESS = 10.0  # m
_SILL = 0.35  # m under the middle of its box, where it looks for walls


class NpcCar(NamedTuple):
    """A car as its driver finds it."""

    row: int
    car: int  # its index
    position: Vec3
    forward: Vec3
    half_length: float
    speed: float
    haste: float
    tick: int
    seed: int
    dt: float  # since its last thought


class DriveTarget(NamedTuple):
    goal: Vec3
    speed: float


@entry_kernel
def drive_traffic(scene: CityTables, roads: TrafficTables, terrain: Terrain, seed: int, tick: int) -> None:
    dt = scene.setting[0].dt
    for person in scene.people:
        at_wheel = person.act == SIT and person.seat == 0 and person.kind >= DRIVER and person.health > 0.0
        if not at_wheel or person.manual or not is_turn_of(person.id, tick, THINKING, dt):
            continue
        row = body_row(scene.body_params, person.vehicle)
        box, index = box_of(scene.bodies[row], scene.body_params[row]), roads.car_indices[row]
        forward = flat(box.axes.forward) * (1.0 / max(length(flat(box.axes.forward)), 1e-6))
        speed, haste = dot(vec(scene.bodies[row].velocity), forward), _HASTE if person.hunting else 1.0
        seen = NpcCar(
            row, index, box.centre, forward, box.half.x, speed, haste, tick, seed, max(THINKING, dt)
        )
        car = roads.cars[index]
        car.thought_tick, car.stood = tick, car.stood + seen.dt if abs(speed) < _STILL else 0.0
        car.stuck += seen.dt
        if length(seen.position - vec(car.milestone)) > _PROGRESS:
            put(car.milestone, seen.position)
            car.stuck = 0.0
        plan = _plan(scene, roads, terrain, person, seen)
        if car.burning:
            plan = DriveTarget(plan.goal, 0.0)
        _work_controls(scene, roads, seen, plan)


@kernel
def _plan(
    scene: CityTables, roads: TrafficTables, terrain: Terrain, person: PersonState, seen: NpcCar
) -> DriveTarget:
    car, offset = roads.cars[seen.car], vec(person.quarry_at) - seen.position
    is_near = person.hunting and person.sees_quarry and length(offset) < _DIRECT_RANGE and abs(offset.z) < 3.0
    if not (is_near or car.on_lane) and len(roads.lanes):
        car.lane, car.along, distance = nearest_lane(roads.lanes, seen.position, seen.forward)
        car.on_lane = distance < _OFF_THE_MAP or not person.hunting
        car.has_way, car.waited, car.swerve_until = False, 0.0, -1e3
        _choose_turn(roads, car, person, seen)
    car.on_lane &= not is_near
    if car.on_lane:
        return _follow_lane(scene, roads, terrain, person, seen)
    car.has_way, car.waited = False, 0.0
    return (
        _chase(scene, roads, terrain, person, seen)
        if person.hunting
        else DriveTarget(seen.position + seen.forward, 0.0)
    )


@outlined_kernel
def _choose_turn(roads: TrafficTables, car: CarState, person: PersonState, seen: NpcCar) -> None:
    """Any, or toward its quarry. It turns round only at a dead end."""
    lane, least = roads.lanes[car.lane], math.inf
    for number in range(lane.first_next, lane.first_next + lane.next_count):
        onward, cost = roads.lanes[number], chance(seen.seed, seen.tick, car.id, number)
        if person.hunting and car.stood < 2 * _PATIENCE:
            middle = vec(onward.start) + vec(onward.direction) * min(onward.length, 30.0)
            cost = 15.0 * cost + length(flat(middle - vec(person.quarry_at)))
        cost += 1e9 * (number == lane.opposite)
        if cost < least:
            car.next_lane, least = number, cost


@kernel
def _follow_lane(
    scene: CityTables, roads: TrafficTables, terrain: Terrain, person: PersonState, seen: NpcCar
) -> DriveTarget:
    car, rules = roads.cars[seen.car], scene.rules[0]
    path = path_of(roads.lanes[car.lane], roads.lanes[car.next_lane])
    point, way = point_on(path, car.along)
    car.along += dot(seen.position - point, way)
    if car.along >= path.length + path.turn_length:
        car.along -= path.length + path.turn_length
        car.swerve_until = max(car.swerve_until - path.length - path.turn_length, -1e3)
        car.lane, car.has_way = car.next_lane, False
        _choose_turn(roads, car, person, seen)
        path = path_of(roads.lanes[car.lane], roads.lanes[car.next_lane])
    car.on_lane = length(flat(seen.position - point)) < _LOST and car.along > -3 * _LOST

    cruise = (
        rules.pursuit_speed
        if person.hunting
        else rules.traffic_speed * (0.85 + 0.3 * chance(seen.seed, 0, car.id, 0))
    )
    obstacle = _look_along(scene, roads, path, seen, car.swerve, car.swerve_until)
    is_slower = (
        person.hunting and obstacle.speed < cruise / 2 and car.along + obstacle.gap + 25.0 < path.length
    )
    if obstacle.gap < 4 * _PASSING_GAP and (is_slower or (car.stood > _PATIENCE and not obstacle.is_queue)):
        obstacle = _seek_way_round(scene, roads, terrain, path, seen, obstacle)
    speed = min(cruise, _safe_speed(obstacle, seen), _at_crossing(scene, roads, person, path, seen, obstacle))
    if car.along < car.swerve_until and not person.hunting:
        speed = min(speed, cruise / 2)
    ahead = car.along + 3.5 + 0.3 * abs(seen.speed)
    return DriveTarget(_shifted(path, ahead, car.swerve, car.swerve_until), speed)


@outlined_kernel
def _shifted(path: Path, along: float, swerve: float, until: float) -> Vec3:
    point, way = point_on(path, along)
    return point + cross(UP, way) * (swerve * clamp(1.0 - (along - until) / _JOINING, 0.0, 1.0))


@outlined_kernel
def _look_along(
    scene: CityTables, roads: TrafficTables, path: Path, seen: NpcCar, swerve: float, until: float
) -> Obstacle:
    along, points = roads.cars[seen.car].along, _points_needed(seen)
    astray = flat(seen.position) - _shifted(path, along, swerve, until)
    for point in range(points):
        ahead = seen.half_length + point * SPACING
        place = _shifted(path, along + ahead, swerve, until) + astray * max(1.0 - ahead / _JOINING, 0.0)
        if point == 0:
            place = seen.position + seen.forward * ahead
        roads.trail[point, 0], roads.trail[point, 1] = place.x, place.y
    return first_obstacle(scene, roads, seen.row, points, NOBODY, seen.tick)


@outlined_kernel
def _look_straight(
    scene: CityTables, roads: TrafficTables, seen: NpcCar, start: Vec3, way: Vec3, ignored: int
) -> Obstacle:
    points = _points_needed(seen)
    for point in range(points):
        place = start + way * (point * SPACING)
        roads.trail[point, 0], roads.trail[point, 1] = place.x, place.y
    return first_obstacle(scene, roads, seen.row, points, ignored, seen.tick)


@outlined_kernel
def _wall_ahead(terrain: Terrain, seen: NpcCar, way: Vec3, reach: float) -> float:
    """How far it is to anything of the level that is too steep to drive up."""
    hit = level_ray(terrain, seen.position - UP * _SILL, way, reach)
    return hit.distance if hit.surface != NO_SURFACE and hit.normal.z < 0.9 else math.inf


@kernel
def _points_needed(seen: NpcCar) -> int:
    reach = 18.0 + _HEADWAY * abs(seen.speed) + seen.speed**2 / (2 * _BRAKING * seen.haste)
    return min(int(reach / SPACING), MOST_POINTS)


@kernel
def _seek_way_round(
    scene: CityTables, roads: TrafficTables, terrain: Terrain, path: Path, seen: NpcCar, obstacle: Obstacle
) -> Obstacle:
    """By the other lane, or else by the kerb. With no room to pull out, it backs up."""
    car = roads.cars[seen.car]
    passed = obstacle.gap + obstacle.size + 2 * seen.half_length + max(obstacle.speed, 0.0)
    for swerve in (1.8 * LANE_OFFSET, 0.0, -1.25 * LANE_OFFSET):
        flank = _shifted(path, car.along + passed, swerve + math.copysign(1.0, swerve), math.inf) - flat(
            seen.position
        )
        if (
            swerve
            and _wall_ahead(terrain, seen, flank * (1.0 / max(length(flank), 1e-6)), length(flank)) < math.inf
        ):
            continue
        other = _look_along(scene, roads, path, seen, swerve, car.along + passed + 2.0)
        if (
            other.gap > min(passed, 15.0)
            and other.speed > -_STILL
            and (swerve >= 0.0 or car.stood > 2 * _PATIENCE)
        ):
            car.swerve, car.swerve_until = swerve, car.along + passed + 2.0
            return other
    if obstacle.gap < _PASSING_GAP - 1.0 and car.stood > 2 * _PATIENCE:
        _back_up(scene, car, seen, 0.0)
    return obstacle


@kernel
def _safe_speed(obstacle: Obstacle, seen: NpcCar) -> float:
    is_going = obstacle.is_queue or obstacle.speed > 2.0
    room = obstacle.gap - (_QUEUE_GAP if is_going else _PASSING_GAP) - _HEADWAY * max(seen.speed, 0.0)
    if obstacle.speed < -2.0:
        room /= 2
    return math.sqrt(max(max(obstacle.speed, 0.0) ** 2 + 2 * _BRAKING * seen.haste * room, 0.0))


@kernel
def _at_crossing(
    scene: CityTables, roads: TrafficTables, person: PersonState, path: Path, seen: NpcCar, obstacle: Obstacle
) -> float:
    """Take the right of way if it is to be had, and return the speed that the crossing allows."""
    car, braking = roads.cars[seen.car], _BRAKING * seen.haste
    to_line = path.length - car.along - seen.half_length
    if not car.has_way and to_line < 4.0 + _HEADWAY * seen.speed + seen.speed**2 / (2 * braking):
        is_first = obstacle.gap > to_line + 1.0 or (obstacle.has_way and obstacle.speed > 2.0)
        has_room = is_first and has_room_beyond(scene, roads.lanes[car.next_lane], seen.row)
        car.has_way = has_room and not must_give_way(
            scene, roads, car, scene.body_params[seen.row].group, seen.tick
        )
        car.waited = car.waited + seen.dt if has_room and not car.has_way else 0.0
        if is_first and not has_room and car.stood > 2 * _PATIENCE:
            _choose_turn(roads, car, person, seen)
    elif car.has_way and car.stood > _PATIENCE and to_line > -1.0 and _safe_speed(obstacle, seen) < _STILL:
        car.has_way = False
    if not car.has_way:
        return math.sqrt(2 * braking * max(to_line - 0.5 - _HEADWAY / 2 * seen.speed, 0.0))
    if not turn_of(roads.lanes[car.lane], roads.lanes[car.next_lane]):
        return math.inf
    radius = path.turn_length / (
        math.pi / 2 if dot(path.direction, path.next_direction) > -0.9 else 2 * math.pi
    )
    return math.sqrt(_CORNERING * seen.haste * radius + 2 * braking * max(to_line, 0.0))


@kernel
def _chase(
    scene: CityTables, roads: TrafficTables, terrain: Terrain, person: PersonState, seen: NpcCar
) -> DriveTarget:
    """It rams a quarry that drives, and stops short of one that stands or walks."""
    velocity, offset = flat(vec(person.quarry_velocity)), flat(vec(person.quarry_at) - seen.position)
    distance, is_driving = length(offset), person.quarry_vehicle != NOBODY and length(velocity) > 3.0
    offset += velocity * min(distance / scene.rules[0].pursuit_speed, 1.0) * 0.5
    way = offset * (1.0 / max(length(offset), 1e-6))
    room = max(distance - (2.5 * seen.half_length if is_driving else _STAND_OFF + seen.half_length), 0.0)
    speed = math.sqrt(2 * _BRAKING * seen.haste * room) + is_driving * (max(dot(velocity, way), 0.0) + _RAM)
    # What it looks along is between its nose and its goal, which is about where it will go.
    course = seen.forward + way if dot(way, seen.forward) > 0.0 else seen.forward
    course = course * (1.0 / length(course))
    nose = seen.position + seen.forward * seen.half_length
    obstacle = _look_straight(
        scene, roads, seen, nose, course, person.quarry_vehicle if is_driving else NOBODY
    )
    wall = _wall_ahead(
        terrain, seen, course, min(distance, seen.half_length + _points_needed(seen) * SPACING)
    )
    speed = min(speed, 3.0 + math.sqrt(2 * _BRAKING * max(wall - seen.half_length - 2.0, 0.0)))
    if obstacle.gap < min(distance - _STAND_OFF, 14.0) and obstacle.speed < 2.0:
        side = math.copysign(1.0, chance(seen.seed, 0, person.id, 1) - 0.5)
        way = course * 0.75 + cross(UP, course) * (0.66 * side)
        obstacle = _look_straight(scene, roads, seen, nose, way, NOBODY)
    car = roads.cars[seen.car]
    if obstacle.gap < _PASSING_GAP and car.stood > 2 * _PATIENCE and room > _STAND_OFF:
        _back_up(scene, car, seen, -math.copysign(1.0, cross(seen.forward, way).z))
    speed = min(speed, scene.rules[0].pursuit_speed * 1.5, _safe_speed(obstacle, seen))
    return DriveTarget(seen.position + way * (3.5 + 0.3 * abs(seen.speed)), speed)


@kernel
def _back_up(scene: CityTables, car: CarState, seen: NpcCar, steer: float) -> None:
    if seen.tick > car.reverse_until + _PATIENCE / scene.setting[0].dt:
        car.reverse_until, car.reverse_steer = seen.tick + int(_REVERSE_TIME / scene.setting[0].dt), steer


@kernel
def _work_controls(scene: CityTables, roads: TrafficTables, seen: NpcCar, plan: DriveTarget) -> None:
    car, controls = roads.cars[seen.car], roads.controls[seen.car]
    tune, vehicle, mass = (
        roads.vehicle_params[seen.car],
        roads.vehicles[seen.car],
        scene.body_params[seen.row].mass,
    )
    offset = flat(plan.goal - seen.position)
    left, squared = cross(seen.forward, offset).z, max(dot(offset, offset), 1.0)
    is_behind = dot(offset, seen.forward) < 0.0
    curvature = math.copysign(0.4, left) if is_behind else 2.0 * left / squared
    wanted = min(plan.speed, math.sqrt(2 * _CORNERING * seen.haste / max(abs(curvature), 1e-6)))
    controls.steer = steer_for(tune, vehicle, curvature, seen.speed)
    car.strained = car.strained + seen.dt if wanted > 1.0 and abs(seen.speed) < _STILL else 0.0
    if car.strained > _PATIENCE:
        _back_up(scene, car, seen, -math.copysign(1.0, left))
    way = 1.0
    if seen.tick < car.reverse_until and not car.burning:
        tail = seen.position - seen.forward * seen.half_length
        behind = _look_straight(scene, roads, seen, tail, seen.forward * -1.0, NOBODY)
        wanted, way, controls.steer = _REVERSE_SPEED * (behind.gap > 1.5), -1.0, car.reverse_steer
    push = clamp(_GAIN * (wanted - way * seen.speed), -_HARD_BRAKING, _PULL * seen.haste)
    pull = vehicle.pull if tune.sim else tune.engine_force if way > 0.0 else tune.reverse_force
    is_stopping = wanted < _STILL
    # With no throttle at all a car drags its brakes, so it keeps a trace.
    controls.throttle = (
        0.0 if is_stopping else way * clamp((push + 0.05 * wanted) * mass / max(pull, 1.0), 1e-3, 1.0)
    )
    if car.strained > 0.5:
        controls.throttle = way * max(abs(controls.throttle), 0.7)
    braking = max(-push, _BRAKING if is_stopping else 0.0)
    controls.brake = clamp(braking * mass / max(tune.brake_force, 1.0), 0.0, 1.0)
    controls.siren = 1.0
