"""How an NPC driver goes straight for its quarry, off the lanes."""

import math

from fishtail.city.crowds.npc_car import (
    BLOCKED_TIME,
    DECELERATION,
    PASSING_GAP,
    DriveTarget,
    NpcCar,
    back_up,
    obstacle_on_line,
    points_needed,
    safe_speed,
    wall_ahead,
)
from fishtail.city.crowds.perception import PATH_SPACING, TrafficTables
from fishtail.city.random_hash import random_unit
from fishtail.city.spatial.geometry import horizontal
from fishtail.city.state.tables import NOBODY, CityTables, PersonState
from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import kernel
from fishtail.compute.vectors import UP, cross, dot, length, vec

_STAND_OFF = 9.0  # m kept from a stationary target
RAM_SPEED = 4.0  # m/s faster than the target


@kernel
def chase(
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
        max(dot(velocity, direction), 0.0) + RAM_SPEED * rams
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
    if obstacle.gap < PASSING_GAP and car.stood > 2 * BLOCKED_TIME and room > _STAND_OFF:
        back_up(tables, car, npc, -math.copysign(1.0, cross(npc.forward, direction).z))
    speed = min(speed, tables.rules[0].pursuit_speed * 1.5, safe_speed(obstacle, npc))
    return DriveTarget(npc.position + direction * (3.5 + 0.3 * abs(npc.speed)), speed)
