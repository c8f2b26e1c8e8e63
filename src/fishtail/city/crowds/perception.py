"""What a driver of the city's sees: whatever is in its way, and who has the crossing ahead."""

import math
from typing import NamedTuple

from fishtail.city.crowds.lanes import CROSSING, Lane, turn_of
from fishtail.city.lookup import flat, gather
from fishtail.city.state.tables import NOBODY, CarState, CityTables
from fishtail.collision.box_overlap import reach_along
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Floats, Ints, Table
from fishtail.compute.vectors import UP, ZERO, Vec3, cross, dot, length, vec
from fishtail.vehicle.dynamic_ground import box_of
from fishtail.vehicle.tables import PLATFORM, PROP, Controls, VehicleParams, VehicleState

SPACING = 1.2  # m between the points of a trail
MOST_POINTS = 48

_ELBOW_ROOM = 0.35
_OTHER_FLOOR = 2.5  # m up or down
_LIGHT_PROP = 30.0  # kg: anything lighter is driven through
_ANTICIPATION = 0.8  # s, for which another's motion is foreseen
_STALE = 0.5  # s, after which a car is no longer being driven
_FORFEIT = 4.0  # s of standing, after which a car's right of way lapses
_SENIORITY = 0.5  # s more of waiting, which earns the next turn
_CRAWL = 2.0  # m/s


class TrafficTables(NamedTuple):
    lanes: Table[Lane]
    cars: Table[CarState]
    car_indices: Ints
    vehicle_params: Table[VehicleParams]
    vehicles: Table[VehicleState]
    controls: Table[Controls]
    trail: Floats  # scratch: where the nose of the car that is thinking will pass, from where it is now


class Obstacle(NamedTuple):
    gap: float  # infinite for none
    speed: float  # along the trail
    size: float
    is_queue: bool  # a driven car that is going the same way
    has_way: bool


@kernel
def is_driven(car: CarState, tick: int, dt: float) -> bool:
    return car.thought_tick > 0 and (tick - car.thought_tick) * dt < _STALE


@outlined_kernel
def first_obstacle(
    scene: CityTables, roads: TrafficTables, row: int, points: int, ignored: int, tick: int
) -> Obstacle:
    own, params, trail = scene.bodies[row], scene.body_params[row], roads.trail
    mine, dt, reach = box_of(own, params), scene.setting[0].dt, params.box_half[1] + _ELBOW_ROOM
    middle, span = points // 2, points * SPACING / 2 + 2 * reach
    way = Vec3(trail[points - 1, 0] - trail[0, 0], trail[points - 1, 1] - trail[0, 1], 0.0)
    ahead = math.copysign(1.0, dot(mine.axes.forward, Vec3(trail[0, 0], trail[0, 1], 0.0) - mine.centre))
    nose = flat(mine.axes.forward) * ahead
    first = Obstacle(math.inf, 0.0, 0.0, False, False)
    for slot in range(gather(scene.body_index, trail[middle, 0], trail[middle, 1], span)):
        other = scene.body_index.found[slot]
        body, theirs = scene.bodies[other], scene.body_params[other]
        is_trifle = theirs.kind == PLATFORM or (theirs.kind == PROP and theirs.mass < _LIGHT_PROP)
        if is_trifle or theirs.owner in (params.id, ignored) or theirs.group != params.group:
            continue
        box = box_of(body, theirs)
        offset, velocity = box.centre - mine.centre, flat(vec(body.velocity))
        if dot(offset, nose) <= 0.0 or abs(offset.z) > _OTHER_FLOOR + 0.25 * length(flat(offset)) * (
            abs(mine.axes.forward.z) > 0.05
        ):
            continue
        forward = flat(box.axes.forward) * (1.0 / max(length(flat(box.axes.forward)), 1e-6))
        half = Vec3(reach_along(box, forward), reach_along(box, cross(UP, forward)), 0.0)
        car = roads.cars[max(roads.car_indices[other], 0)]
        driven = theirs.kind < PROP and is_driven(car, tick, dt)
        # One that keeps to a lane turns with it, so its straight line says little.
        drift = ZERO if driven and car.on_lane else velocity * _ANTICIPATION
        gap = _gap_to(trail, points, box.centre, forward, half, reach)
        if dot(drift, drift) > 1.0:
            gap = min(gap, _gap_to(trail, points, box.centre + drift, forward, half, reach))
        if gap < first.gap:
            along = nose if gap < 6.0 else way * (1.0 / max(length(way), 1e-6))
            is_queue = driven and car.on_lane and dot(forward, along) > 0.3
            first = Obstacle(gap, dot(velocity, along), 2 * half.x, is_queue, driven and car.has_way)
    for slot in range(gather(scene.people_index, trail[middle, 0], trail[middle, 1], span)):
        person = scene.people[scene.people_index.found[slot]]
        offset = vec(person.position) - mine.centre
        if (
            person.group == params.group
            and abs(offset.z) < _OTHER_FLOOR
            and dot(offset, nose) > mine.half.x / 2
        ):
            girth = scene.rules[0].person_radius
            gap = _gap_to(trail, points, vec(person.position), nose, Vec3(girth, girth, 0.0), reach)
            if gap < first.gap:
                first = Obstacle(gap, 0.0, 2 * girth, False, False)
    return first


@outlined_kernel
def _gap_to(trail: Floats, points: int, centre: Vec3, forward: Vec3, half: Vec3, reach: float) -> float:
    """How far along a trail a rectangle is, if it comes within `reach` of it."""
    for point in range(points):
        x, y = trail[point, 0] - centre.x, trail[point, 1] - centre.y
        along = max(abs(x * forward.x + y * forward.y) - half.x, 0.0)
        across = max(abs(y * forward.x - x * forward.y) - half.y, 0.0)
        if along * along + across * across < reach * reach:
            return point * SPACING + math.sqrt(along * along + across * across)
    return math.inf


@kernel
def has_room_beyond(scene: CityTables, onward: Lane, row: int) -> bool:
    """Whether a car that entered the crossing could leave it again."""
    own = scene.body_params[row]
    for step in range(2):
        place = vec(onward.start) + vec(onward.direction) * (1.0 + step * 2 * own.box_half[0])
        for slot in range(gather(scene.body_index, place.x, place.y, 0.0)):
            other = scene.body_index.found[slot]
            body, params = scene.bodies[other], scene.body_params[other]
            beside = abs(cross(vec(onward.direction), vec(body.position) - place).z)
            is_still = length(vec(body.velocity)) < _CRAWL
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
def must_give_way(scene: CityTables, roads: TrafficTables, car: CarState, group: int, tick: int) -> bool:
    """To whoever is crossing its path, or has waited longer to."""
    lane = roads.lanes[car.lane]
    middle = vec(lane.start) + vec(lane.direction) * (lane.length + CROSSING)
    look = CROSSING + 2.2 * scene.rules[0].pursuit_speed
    for slot in range(gather(scene.body_index, middle.x, middle.y, look)):
        row = scene.body_index.found[slot]
        other = roads.cars[max(roads.car_indices[row], 0)]
        if (
            other.id != scene.body_params[row].id
            or other.id in (car.id, NOBODY)
            or scene.body_params[row].group != group
        ):
            continue
        if not (other.on_lane and is_driven(other, tick, scene.setting[0].dt)):
            continue
        has_claim = other.stood < _FORFEIT or other.along < roads.lanes[other.lane].length
        comes_first = (other.has_way and has_claim) or other.waited > car.waited + _SENIORITY
        if (
            comes_first
            and roads.lanes[other.lane].crossing == lane.crossing
            and _paths_meet(roads.lanes, car, other)
        ):
            return True
    return False


@kernel
def _paths_meet(lanes: Table[Lane], car: CarState, other: CarState) -> bool:
    if car.lane == other.lane or car.next_lane == other.next_lane:
        return car.lane != other.lane
    own, theirs = (
        turn_of(lanes[car.lane], lanes[car.next_lane]),
        turn_of(lanes[other.lane], lanes[other.next_lane]),
    )
    if dot(vec(lanes[car.lane].direction), vec(lanes[other.lane].direction)) < -0.7:
        return max(own, theirs) == 1
    return min(own, theirs) != -1
