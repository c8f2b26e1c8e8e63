"""An NPC driver's view of its own car, and its straight probes for obstacles and walls."""

import math
from typing import NamedTuple

from fishtail.city.crowds.perception import (
    MAX_PATH_POINTS,
    PATH_SPACING,
    Obstacle,
    TrafficTables,
    first_obstacle,
)
from fishtail.city.state.tables import CityTables
from fishtail.collision.rays import level_ray
from fishtail.collision.terrain import NO_SURFACE, Terrain
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.vectors import UP, Vec3

DECELERATION = 4.0  # m/s^2, as planned
HEADWAY = 0.4  # s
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
