"""What all NPC driving shares: a view of the car, probes for obstacles and walls, and a safe speed."""

import math
from typing import NamedTuple

from fishtail.city.crowds.perception import (
    MAX_PATH_POINTS,
    PATH_SPACING,
    Obstacle,
    TrafficTables,
    first_obstacle,
)
from fishtail.city.state.tables import RACE, CarState, CityTables, PersonState
from fishtail.collision.rays import level_ray
from fishtail.collision.terrain import NO_SURFACE, Terrain
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.vectors import UP, Vec3

DECELERATION = 4.0  # m/s^2, as planned
HEADWAY = 0.4  # s
LATERAL_ACCELERATION = 3.5  # m/s^2
_QUEUE_GAP, PASSING_GAP = 2.0, 5.5  # m
BLOCKED_TIME = 1.5  # s at rest before a car tries to overtake
_REVERSE_TIME = 1.4  # s
REST_SPEED = 0.3  # m/s
_WALL_RAY_DROP = 0.35  # m below the box centre, where the wall ray starts


class NpcCar(NamedTuple):
    """What a driver knows of its own car for one decision."""

    row: int
    car: int  # the vehicle index
    position: Vec3
    forward: Vec3
    half_length: float
    speed: float
    aggression: float
    tick: int
    seed: int
    dt: float  # s since the last decision


class DriveTarget(NamedTuple):
    goal: Vec3
    speed: float


@outlined_kernel
def obstacle_on_line(
    tables: CityTables, traffic: TrafficTables, npc: NpcCar, start: Vec3, direction: Vec3, ignored: int
) -> Obstacle:
    points = points_needed(npc)
    for point in range(points):
        place = start + direction * (point * PATH_SPACING)
        traffic.path_points[point, 0], traffic.path_points[point, 1] = place.x, place.y
    return first_obstacle(tables, traffic, npc.row, points, ignored, npc.tick)


@outlined_kernel
def wall_ahead(terrain: Terrain, npc: NpcCar, direction: Vec3, reach: float) -> float:
    """The distance to level geometry that is too steep to drive up, or infinity."""
    hit = level_ray(terrain, npc.position - UP * _WALL_RAY_DROP, direction, reach)
    return hit.distance if hit.surface != NO_SURFACE and hit.normal.z < 0.9 else math.inf


@kernel
def points_needed(npc: NpcCar) -> int:
    reach = 18.0 + HEADWAY * abs(npc.speed) + npc.speed**2 / (2 * DECELERATION * npc.aggression)
    return min(int(reach / PATH_SPACING), MAX_PATH_POINTS)


@kernel
def is_in_a_hurry(person: PersonState) -> bool:
    return person.hunting or person.errand >= RACE


@kernel
def safe_speed(obstacle: Obstacle, npc: NpcCar) -> float:
    is_going = obstacle.is_queue or obstacle.speed > 2.0
    room = obstacle.gap - (_QUEUE_GAP if is_going else PASSING_GAP) - HEADWAY * max(npc.speed, 0.0)
    if obstacle.speed < -2.0:
        room /= 2
    return math.sqrt(max(max(obstacle.speed, 0.0) ** 2 + 2 * DECELERATION * npc.aggression * room, 0.0))


@kernel
def back_up(tables: CityTables, car: CarState, npc: NpcCar, steer: float) -> None:
    if npc.tick > car.reverse_until + BLOCKED_TIME / tables.options[0].dt:
        car.reverse_until, car.reverse_steer = npc.tick + int(_REVERSE_TIME / tables.options[0].dt), steer
