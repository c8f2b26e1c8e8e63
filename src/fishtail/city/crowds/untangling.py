"""The three-point turn by which a driver who is getting nowhere leaves a jam."""

import math

from fishtail.city.crowds.npc_car import NpcCar, wall_ahead
from fishtail.city.crowds.perception import PATH_SPACING, TrafficTables, first_obstacle
from fishtail.city.random_hash import random_unit
from fishtail.city.spatial.geometry import heading_of, heading_vector, wrap_angle
from fishtail.city.state.tables import NOBODY, CarState, CityTables
from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.vectors import UP, cross, dot, vec

_TURN_TIME = 14.0  # s, after which a turn is given up
_TURN_SPEED, _CREEP_SPEED = 3.0, 1.2  # m/s
_ALIGNED_COSINE = 0.8
_MIN_LEG_TIME, _MAX_LEG_TIME, _MAX_REVERSE_TIME = 0.7, 6.0, 2.5  # s in one gear
_MIN_GAP, _ROOMY_GAP = 0.6, 2.5  # m
_PROBE_POINTS = 4
_PROBE_ANGLE = 0.45  # rad off the car's axis, along which its leading end moves at full lock
_STRAIN_TIME = 0.8  # s of pushing at something unseen


@kernel
def start_turn(traffic: TrafficTables, car: CarState, npc: NpcCar, dt: float) -> None:
    """On a street, turn back along it. In a junction or off the streets, turn any way."""
    chance = random_unit(npc.seed, npc.tick, car.id, 0)
    car.turn_side = math.copysign(1.0, chance - 0.5)
    car.turn_heading = wrap_angle(heading_of(npc.forward) + car.turn_side * (1.2 + 3.6 * abs(chance - 0.5)))
    if car.on_lane and car.turned_at == 0.0:
        lane = traffic.lanes[car.lane]
        if 0.0 < car.along < lane.length:
            car.turn_side, car.turn_heading = 1.0, heading_of(vec(lane.direction) * -1.0)
    car.turn_until, car.turn_gear, car.turn_leg_tick = npc.tick + int(_TURN_TIME / dt), 1.0, 0
    car.on_lane, car.has_way, car.waited, car.reverse_until = False, False, 0.0, 0


@kernel
def turn_speed(tables: CityTables, traffic: TrafficTables, terrain: Terrain, npc: NpcCar) -> float:
    """The speed for this leg of the turn. It changes gear where there is no more room."""
    car, dt = traffic.cars[npc.car], tables.options[0].dt
    car.turned_at = max(car.stuck, dt)
    if dot(npc.forward, heading_vector(car.turn_heading)) > _ALIGNED_COSINE:
        car.turn_until = 0
        return 0.0
    gap, leg_time = _room(tables, traffic, terrain, npc, car), (npc.tick - car.turn_leg_tick) * dt
    longest = _MAX_LEG_TIME if car.turn_gear > 0.0 else _MAX_REVERSE_TIME
    is_blocked = gap < _MIN_GAP or car.strained > _STRAIN_TIME
    if car.turn_leg_tick == 0:
        car.turn_gear, car.turn_leg_tick = 1.0 if gap > _ROOMY_GAP else -1.0, npc.tick
    elif leg_time > longest or (is_blocked and leg_time > _MIN_LEG_TIME):
        car.turn_gear, car.turn_leg_tick, car.strained = -car.turn_gear, npc.tick, 0.0
    elif not is_blocked:
        return _TURN_SPEED if gap > _ROOMY_GAP else _CREEP_SPEED
    return 0.0


@outlined_kernel
def _room(tables: CityTables, traffic: TrafficTables, terrain: Terrain, npc: NpcCar, car: CarState) -> float:
    axis = npc.forward * car.turn_gear
    way = axis + cross(UP, axis) * (car.turn_side * _PROBE_ANGLE)
    # Obstacles count within a car's half width of the path, so it starts that far inside the bumper.
    inset = tables.body_params[npc.row].box_half[1]
    for point in range(_PROBE_POINTS):
        place = npc.position + axis * (npc.half_length - inset) + way * (point * PATH_SPACING)
        traffic.path_points[point, 0], traffic.path_points[point, 1] = place.x, place.y
    gap = first_obstacle(tables, traffic, npc.row, _PROBE_POINTS, NOBODY, npc.tick).gap - inset - _MIN_GAP
    return min(gap, wall_ahead(terrain, npc, axis, npc.half_length + 2 * _ROOMY_GAP) - npc.half_length)
