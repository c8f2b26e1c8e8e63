"""What an NPC driver senses: obstacles on its path, and right of way at the next junction."""

import math
from typing import NamedTuple

from fishtail.city.spatial.geometry import horizontal
from fishtail.city.spatial.lanes import JUNCTION_RADIUS, Lane, turn_of
from fishtail.city.spatial.spatial_hash import query_circle
from fishtail.city.state.tables import NOBODY, CarState, CityTables
from fishtail.collision.box_overlap import reach_along
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Floats, Ints, Table
from fishtail.compute.vectors import UP, ZERO, Vec3, cross, dot, length, vec
from fishtail.vehicle.dynamic_ground import box_of
from fishtail.vehicle.tables import PLATFORM, PROP, Controls, VehicleParams, VehicleState

PATH_SPACING = 1.2  # m
MAX_PATH_POINTS = 48

_SIDE_CLEARANCE = 0.35
_MAX_HEIGHT_DIFFERENCE = 2.5  # m
_MIN_OBSTACLE_MASS = 30.0  # kg: anything lighter is driven through
_PREDICTION_TIME = 0.8  # s of other bodies' motion that is extrapolated
_DRIVER_TIMEOUT = 0.5  # s without a decision, after which a car counts as driverless
_RIGHT_OF_WAY_TIMEOUT = 4.0  # s at rest, after which a car loses its right of way
_PRIORITY_WAIT = 0.5  # s of extra waiting that give a car priority
_QUEUE_SPEED = 2.0  # m/s


class TrafficTables(NamedTuple):
    lanes: Table[Lane]
    cars: Table[CarState]
    car_indices: Ints
    vehicle_params: Table[VehicleParams]
    vehicles: Table[VehicleState]
    controls: Table[Controls]
    path_points: Floats  # scratch: the path that the current car's nose will follow
    route_costs: Floats  # scratch, by lane


class Obstacle(NamedTuple):
    gap: float  # m; infinite if there is no obstacle
    speed: float  # m/s along the path
    size: float
    is_queue: bool  # a driven car that is going the same way
    has_way: bool


@kernel
def is_driven(car: CarState, tick: int, dt: float) -> bool:
    return car.thought_tick > 0 and (tick - car.thought_tick) * dt < _DRIVER_TIMEOUT


@outlined_kernel
def first_obstacle(
    tables: CityTables, traffic: TrafficTables, row: int, points: int, ignored: int, tick: int
) -> Obstacle:
    own, params, path_points = tables.bodies[row], tables.body_params[row], traffic.path_points
    own_box, dt, reach = box_of(own, params), tables.options[0].dt, params.box_half[1] + _SIDE_CLEARANCE
    middle, span = points // 2, points * PATH_SPACING / 2 + 2 * reach
    direction = Vec3(
        path_points[points - 1, 0] - path_points[0, 0], path_points[points - 1, 1] - path_points[0, 1], 0.0
    )
    ahead = math.copysign(
        1.0, dot(own_box.axes.forward, Vec3(path_points[0, 0], path_points[0, 1], 0.0) - own_box.centre)
    )
    nose = horizontal(own_box.axes.forward) * ahead
    first = Obstacle(math.inf, 0.0, 0.0, False, False)
    for slot in range(query_circle(tables.body_hash, path_points[middle, 0], path_points[middle, 1], span)):
        other = tables.body_hash.found[slot]
        body, other_params = tables.bodies[other], tables.body_params[other]
        is_ignored = other_params.kind == PLATFORM or (
            other_params.kind == PROP and other_params.mass < _MIN_OBSTACLE_MASS
        )
        if is_ignored or other_params.owner in (params.id, ignored) or other_params.group != params.group:
            continue
        box = box_of(body, other_params)
        offset, velocity = box.centre - own_box.centre, horizontal(vec(body.velocity))
        if dot(offset, nose) <= 0.0 or abs(offset.z) > _MAX_HEIGHT_DIFFERENCE + 0.25 * length(
            horizontal(offset)
        ) * (abs(own_box.axes.forward.z) > 0.05):
            continue
        forward = horizontal(box.axes.forward) * (1.0 / max(length(horizontal(box.axes.forward)), 1e-6))
        half = Vec3(reach_along(box, forward), reach_along(box, cross(UP, forward)), 0.0)
        car = traffic.cars[max(traffic.car_indices[other], 0)]
        driven = other_params.kind < PROP and is_driven(car, tick, dt)
        # A car that follows a lane turns with it, so it is not extrapolated.
        drift = ZERO if driven and car.on_lane else velocity * _PREDICTION_TIME
        gap = _gap_to(path_points, points, box.centre, forward, half, reach)
        if dot(drift, drift) > 1.0:
            gap = min(gap, _gap_to(path_points, points, box.centre + drift, forward, half, reach))
        if gap < first.gap:
            along = nose if gap < 6.0 else direction * (1.0 / max(length(direction), 1e-6))
            is_queue = driven and car.on_lane and dot(forward, along) > 0.3
            first = Obstacle(gap, dot(velocity, along), 2 * half.x, is_queue, driven and car.has_way)
    for slot in range(query_circle(tables.people_hash, path_points[middle, 0], path_points[middle, 1], span)):
        person = tables.people[tables.people_hash.found[slot]]
        offset = vec(person.position) - own_box.centre
        if (
            person.group == params.group
            and abs(offset.z) < _MAX_HEIGHT_DIFFERENCE
            and dot(offset, nose) > own_box.half.x / 2
        ):
            radius = tables.rules[0].person_radius
            gap = _gap_to(path_points, points, vec(person.position), nose, Vec3(radius, radius, 0.0), reach)
            if gap < first.gap:
                first = Obstacle(gap, 0.0, 2 * radius, False, False)
    return first


@outlined_kernel
def _gap_to(path_points: Floats, points: int, centre: Vec3, forward: Vec3, half: Vec3, reach: float) -> float:
    """The distance along the path to a rectangle, or infinity if it never comes within `reach`."""
    for point in range(points):
        x, y = path_points[point, 0] - centre.x, path_points[point, 1] - centre.y
        along = max(abs(x * forward.x + y * forward.y) - half.x, 0.0)
        across = max(abs(y * forward.x - x * forward.y) - half.y, 0.0)
        if along * along + across * across < reach * reach:
            return point * PATH_SPACING + math.sqrt(along * along + across * across)
    return math.inf


@kernel
def has_room_beyond(tables: CityTables, next_lane: Lane, row: int) -> bool:
    """Whether the lane beyond the junction has room for this car."""
    own = tables.body_params[row]
    for step in range(2):
        place = vec(next_lane.start) + vec(next_lane.direction) * (1.0 + step * 2 * own.box_half[0])
        for slot in range(query_circle(tables.body_hash, place.x, place.y, 0.0)):
            other = tables.body_hash.found[slot]
            body, params = tables.bodies[other], tables.body_params[other]
            beside = abs(cross(vec(next_lane.direction), vec(body.position) - place).z)
            is_still = length(vec(body.velocity)) < _QUEUE_SPEED
            if (
                params.kind < PROP
                and params.owner != own.id
                and params.group == own.group
                and is_still
                and beside < 2.5
            ):
                return False
    return True


@kernel
def must_give_way(tables: CityTables, traffic: TrafficTables, car: CarState, group: int, tick: int) -> bool:
    """Whether a car on a conflicting path has the right of way, or has waited longer."""
    lane = traffic.lanes[car.lane]
    middle = vec(lane.start) + vec(lane.direction) * (lane.length + JUNCTION_RADIUS)
    look = JUNCTION_RADIUS + 2.2 * tables.rules[0].pursuit_speed
    for slot in range(query_circle(tables.body_hash, middle.x, middle.y, look)):
        row = tables.body_hash.found[slot]
        other = traffic.cars[max(traffic.car_indices[row], 0)]
        if (
            other.id != tables.body_params[row].id
            or other.id in (car.id, NOBODY)
            or tables.body_params[row].group != group
        ):
            continue
        if not (other.on_lane and is_driven(other, tick, tables.options[0].dt)):
            continue
        has_claim = other.stood < _RIGHT_OF_WAY_TIMEOUT or other.along < traffic.lanes[other.lane].length
        comes_first = (other.has_way and has_claim) or other.waited > car.waited + _PRIORITY_WAIT
        if (
            comes_first
            and traffic.lanes[other.lane].junction == lane.junction
            and _paths_cross(traffic.lanes, car, other)
        ):
            return True
    return False


@kernel
def _paths_cross(lanes: Table[Lane], car: CarState, other: CarState) -> bool:
    if car.lane == other.lane or car.next_lane == other.next_lane:
        return car.lane != other.lane
    own, other_params = (
        turn_of(lanes[car.lane], lanes[car.next_lane]),
        turn_of(lanes[other.lane], lanes[other.next_lane]),
    )
    if dot(vec(lanes[car.lane].direction), vec(lanes[other.lane].direction)) < -0.7:
        return max(own, other_params) == 1
    return min(own, other_params) != -1
