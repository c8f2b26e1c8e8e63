"""The observation. docs/agents.md lists its numbers in order."""

import math

import numpy as np
from numpy.typing import NDArray

from fishtail.collision.rays import cast_at_box, level_ray
from fishtail.collision.terrain import NO_SURFACE, Terrain
from fishtail.compute import array_math
from fishtail.compute.elementary import hypot
from fishtail.compute.kernels import kernel
from fishtail.compute.vectors import Vec3, clamp, length, vec
from fishtail.envs.tables import Episode, TaskTables
from fishtail.envs.vehicle_motion import VehicleMotion, ahead_and_left
from fishtail.race.course import across_road, offset_from, range_to_edge, route_point_at
from fishtail.vehicle.dynamic_ground import box_of
from fishtail.vehicle.tables import NO_BODY, BodyParams, BodyState, Model, State

Float32s = NDArray[np.float32]

LIMIT = 5.0  # of every number, either way
RIVALS_SEEN = 3

# Where each part begins.
MOTION, ROAD_POSITION, AHEAD, RAYS, GROUND, SIZE = 0, 12, 17, 33, 42, 55
SIZE_WITH_RIVALS = SIZE + 5 * RIVALS_SEEN

_SPIN_UNIT, _WIDTH_UNIT, _RIVAL_UNIT = 2.0, 10.0, 20.0  # rad/s, m, m
_AHEAD_SHARES = (0.05, 0.1, 0.175, 0.275, 0.4, 0.55, 0.75, 1.0)  # of the reach
_RAY_ANGLES = np.radians([90, 45, 20, 8, 0, -8, -20, -45, -90])
_RAY_COS, _RAY_SIN = tuple(array_math.cos(_RAY_ANGLES).tolist()), tuple(array_math.sin(_RAY_ANGLES).tolist())
_GROUND_AHEAD, _GROUND_LEFT = (2.0, 4.0, 7.0, 10.0), (1.0, 0.0, -1.0)  # m
_HEADROOM, _DEPTH = 2.5, 8.0  # m above and below the last height, in which the next is looked for


@kernel
def observe(
    model: Model,
    state: State,
    terrain: Terrain,
    task_tables: TaskTables,
    episode: Episode,
    row: int,
    car: VehicleMotion,
    out: Float32s,
) -> None:
    _observe_motion(task_tables, car, state.vehicles[row].steering, out)
    if task_tables.task_params[0].sees_route:
        _observe_route(terrain, task_tables, episode, car, out)
    for i in range(SIZE):
        out[i] = clamp(out[i], -LIMIT, LIMIT)


@kernel
def _observe_route(
    terrain: Terrain, task_tables: TaskTables, episode: Episode, car: VehicleMotion, out: Float32s
) -> None:
    is_on_road = _observe_road_position(task_tables, episode, car, out)
    _observe_route_ahead(task_tables, episode, car, out)
    task_params = task_tables.task_params[0]
    for ray in range(len(_RAY_COS)):
        direction = _ray_direction(car, ray)
        x, y, z = car.centre
        clear = (
            range_to_edge(
                task_tables.course, episode.distance, x, y, direction.x, direction.y, task_params.reach
            )
            if is_on_road
            else 0.0
        )
        if z <= task_params.max_height:
            clear = level_ray(terrain, car.centre, direction, clear).distance
        out[RAYS + ray] = clear / task_params.reach
    _observe_ground(terrain, car, task_params.scale, out)


@kernel
def _observe_motion(task_tables: TaskTables, car: VehicleMotion, steering: float, out: Float32s) -> None:
    for axis in range(3):
        out[MOTION + axis] = car.velocity[axis] / task_tables.task_params[0].speed_unit
        out[MOTION + 3 + axis] = car.spin[axis] * math.sqrt(task_tables.task_params[0].scale) / _SPIN_UNIT
    out[MOTION + 6], out[MOTION + 7] = car.axes.forward.z, car.axes.left.z
    out[MOTION + 8], out[MOTION + 9] = car.slip_angle, steering
    out[MOTION + 10], out[MOTION + 11] = car.grounded, car.wheel_slip


@kernel
def _observe_road_position(
    task_tables: TaskTables, episode: Episode, car: VehicleMotion, out: Float32s
) -> bool:
    """Write the car's position across the road. Return whether its centre is between the edges."""
    point = route_point_at(task_tables.course, episode.distance)
    across = across_road(point, offset_from(point, car.centre.x, car.centre.y))
    out[ROAD_POSITION] = across
    out[ROAD_POSITION + 1], out[ROAD_POSITION + 2] = ahead_and_left(car, point.cos, point.sin)
    out[ROAD_POSITION + 3] = (point.left + point.right) / (_WIDTH_UNIT * task_tables.task_params[0].scale)
    out[ROAD_POSITION + 4] = clamp(
        (episode.goal - episode.distance) / task_tables.task_params[0].reach, 0.0, 1.0
    )
    return abs(across) < 1.0


@kernel
def _observe_route_ahead(
    task_tables: TaskTables, episode: Episode, car: VehicleMotion, out: Float32s
) -> None:
    for i in range(len(_AHEAD_SHARES)):
        further = _AHEAD_SHARES[i] * task_tables.task_params[0].reach
        point = route_point_at(task_tables.course, episode.distance + further)
        ahead, left = ahead_and_left(car, point.x - car.centre.x, point.y - car.centre.y)
        out[AHEAD + 2 * i], out[AHEAD + 2 * i + 1] = ahead / further, left / further


@kernel
def _ray_direction(car: VehicleMotion, ray: int) -> Vec3:
    cosine, sine = _RAY_COS[ray], _RAY_SIN[ray]
    return Vec3(car.cos * cosine - car.sin * sine, car.sin * cosine + car.cos * sine, 0.0)


@kernel
def _observe_ground(terrain: Terrain, car: VehicleMotion, scale: float, out: Float32s) -> None:
    down = Vec3(0.0, 0.0, -1.0)
    below = level_ray(terrain, car.centre, down, _DEPTH)
    out[GROUND] = 0.0 if below.surface == NO_SURFACE else terrain.materials[below.surface].grip
    for column in range(len(_GROUND_LEFT)):
        left = _GROUND_LEFT[column] * scale
        height = start = car.centre.z - below.distance
        for i in range(len(_GROUND_AHEAD)):
            ahead = _GROUND_AHEAD[i] * scale
            x = car.centre.x + ahead * car.cos - left * car.sin
            y = car.centre.y + ahead * car.sin + left * car.cos
            top = Vec3(x, y, height + _HEADROOM * scale)
            height = top.z - level_ray(terrain, top, down, _HEADROOM + _DEPTH).distance
            out[GROUND + 1 + len(_GROUND_LEFT) * i + column] = (height - start) / ahead


@kernel
def observe_rivals(
    model: Model, state: State, task_tables: TaskTables, row: int, car: VehicleMotion, out: Float32s
) -> None:
    """In a world: shorten the rays that meet another body, and add the nearest vehicles."""
    task_params, own = task_tables.task_params[0], model.vehicles[row].body
    for other in range(len(state.bodies) * task_params.sees_route):
        if model.bodies[other].owner != model.bodies[own].owner:
            _shorten_rays(state.bodies[other], model.bodies[other], car, task_params.reach, out)

    for i in range(SIZE, SIZE_WITH_RIVALS):
        out[i] = 0.0
    last, unit = (-1.0, NO_BODY), _RIVAL_UNIT * task_params.scale
    for at in range(SIZE, SIZE_WITH_RIVALS, 5):
        last = _next_nearest(model, state, own, last)
        if last[0] > unit * LIMIT:
            return
        body = state.bodies[last[1]]
        gap = vec(body.position) - vec(state.bodies[own].position)
        closing = vec(body.velocity) - vec(state.bodies[own].velocity)
        position = ahead_and_left(car, gap.x / unit, gap.y / unit)
        velocity = ahead_and_left(car, closing.x / task_params.speed_unit, closing.y / task_params.speed_unit)
        out[at] = 1.0
        for axis in range(2):
            out[at + 1 + axis], out[at + 3 + axis] = position[axis], clamp(velocity[axis], -LIMIT, LIMIT)


@kernel
def _shorten_rays(
    body: BodyState, params: BodyParams, car: VehicleMotion, reach: float, out: Float32s
) -> None:
    """A track may have hundreds of cones, so a ray is cast only at a body that it passes near."""
    gap, bound = (
        vec(body.position) - car.centre,
        length(vec(params.box_centre)) + length(vec(params.box_half)),
    )
    if max(abs(gap.x), abs(gap.y)) > reach + bound:
        return
    for ray in range(len(_RAY_COS)):
        direction = _ray_direction(car, ray)
        if abs(gap.y * direction.x - gap.x * direction.y) <= bound:
            found = cast_at_box(box_of(body, params), car.centre, direction)[0]
            out[RAYS + ray] = min(out[RAYS + ray], found / reach)


@kernel
def _next_nearest(model: Model, state: State, own: int, last: tuple[float, int]) -> tuple[float, int]:
    """The distance and the body of the nearest vehicle that comes after `last`."""
    nearest = (math.inf, NO_BODY)
    for row in range(len(model.vehicles)):
        other = model.vehicles[row].body
        if other != NO_BODY and other != own:
            gap = vec(state.bodies[other].position) - vec(state.bodies[own].position)
            found = (hypot(gap.x, gap.y), other)
            if last < found < nearest:
                nearest = found
    return nearest
