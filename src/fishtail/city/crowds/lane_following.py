"""How an NPC driver keeps to its lane, overtakes, gives way and chooses a turn."""

import math

from fishtail.city.crowds.npc_car import (
    BLOCKED_TIME,
    DECELERATION,
    HEADWAY,
    LATERAL_ACCELERATION,
    PASSING_GAP,
    REST_SPEED,
    DriveTarget,
    NpcCar,
    back_up,
    is_in_a_hurry,
    points_needed,
    safe_speed,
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
from fishtail.city.random_hash import random_unit
from fishtail.city.spatial.geometry import horizontal
from fishtail.city.spatial.lanes import LANE_OFFSET, Path, path_of, point_on, turn_of
from fishtail.city.state.tables import FLEE, NOBODY, RACE, CarState, CityTables, PersonState
from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.vectors import UP, Vec3, clamp, cross, dot, length, vec
from fishtail.vehicle.pedals import PURSUIT_TOP_SPEED

_MERGE_DISTANCE = 7.0  # m, over which a car gets back onto its path
_MAX_PATH_ERROR = 9.0  # m off its path, at which a car picks another lane
_ROUTE_INTERVAL, _LAST_CHOICE_DISTANCE = (
    1.0,
    25.0,
)  # s between choices of a turn, until this near the junction


@outlined_kernel
def choose_turn(traffic: TrafficTables, car: CarState, person: PersonState, npc: NpcCar) -> None:
    """Choose the next lane: at random, on the way to a goal, or away from one. U-turns are for dead ends."""
    lane, best_cost = traffic.lanes[car.lane], math.inf
    has_goal = (person.hunting or person.errand == RACE) and car.stood < 2 * BLOCKED_TIME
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
def follow_lane(
    tables: CityTables, traffic: TrafficTables, terrain: Terrain, person: PersonState, npc: NpcCar
) -> DriveTarget:
    car, is_hurried = traffic.cars[npc.car], is_in_a_hurry(person)
    is_choosing = (npc.tick * tables.options[0].dt) % _ROUTE_INTERVAL < npc.dt and not car.has_way
    if is_hurried and is_choosing and car.along < traffic.lanes[car.lane].length - _LAST_CHOICE_DISTANCE:
        choose_turn(traffic, car, person, npc)
    path = path_of(traffic.lanes[car.lane], traffic.lanes[car.next_lane])
    point, direction = point_on(path, car.along)
    car.along += dot(npc.position - point, direction)
    if car.along >= path.length + path.turn_length:
        car.along -= path.length + path.turn_length
        car.swerve_until = max(car.swerve_until - path.length - path.turn_length, -1e3)
        car.lane, car.has_way = car.next_lane, False
        choose_turn(traffic, car, person, npc)
        path = path_of(traffic.lanes[car.lane], traffic.lanes[car.next_lane])
    car.on_lane = (
        length(horizontal(npc.position - point)) < _MAX_PATH_ERROR and car.along > -3 * _MAX_PATH_ERROR
    )

    cruise = _cruising_speed(tables, traffic, person, npc)
    obstacle = _obstacle_on_path(tables, traffic, path, npc, car.swerve, car.swerve_until)
    is_slower = is_hurried and obstacle.speed < cruise * 0.7 and car.along + obstacle.gap + 25.0 < path.length
    if obstacle.gap < 4 * PASSING_GAP and (is_slower or (car.stood > BLOCKED_TIME and not obstacle.is_queue)):
        obstacle = _plan_overtake(tables, traffic, terrain, path, npc, obstacle)
    speed = min(
        cruise, safe_speed(obstacle, npc), _junction_speed(tables, traffic, person, path, npc, obstacle)
    )
    car.is_obstructed = obstacle.gap < 2 * PASSING_GAP and not (obstacle.is_queue or obstacle.has_way)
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
            and other.speed > -REST_SPEED
            and (swerve >= 0.0 or car.stood > 2 * BLOCKED_TIME)
        ):
            car.swerve, car.swerve_until = swerve, car.along + passed + 2.0
            return other
    if obstacle.gap < PASSING_GAP - 1.0 and car.stood > 2 * BLOCKED_TIME:
        back_up(tables, car, npc, 0.0)
    return obstacle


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
        if is_first and not has_room and car.stood > 2 * BLOCKED_TIME:
            choose_turn(traffic, car, person, npc)
    elif (
        car.has_way and car.stood > BLOCKED_TIME and to_line > -1.0 and safe_speed(obstacle, npc) < REST_SPEED
    ):
        car.has_way = False
    if not car.has_way:
        return math.sqrt(2 * braking * max(to_line - 0.5 - HEADWAY / 2 * npc.speed, 0.0))
    if not turn_of(traffic.lanes[car.lane], traffic.lanes[car.next_lane]):
        return math.inf
    radius = path.turn_length / (
        math.pi / 2 if dot(path.direction, path.next_direction) > -0.9 else 2 * math.pi
    )
    return math.sqrt(LATERAL_ACCELERATION * npc.aggression * radius + 2 * braking * max(to_line, 0.0))
