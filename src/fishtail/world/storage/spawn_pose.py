"""Finds the ground to set something down on, and the pose in which it rests there.

It is compiled so that a `Batch` can set many rows down at once, exactly where a world would.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fishtail.collision.rays import Hit, cast_at_box, cast_at_level
from fishtail.collision.terrain import NO_SURFACE, SOLID_PLANES, Terrain
from fishtail.collision.tree import Tree, bounds_round, find_rows
from fishtail.common.errors import InputError
from fishtail.compute.elementary import atan, cos, hypot, sin
from fishtail.compute.kernels import bound_on_first_call, entry_kernel, kernel, outlined_kernel
from fishtail.compute.records import Floats, Table
from fishtail.compute.spans import window
from fishtail.compute.vectors import UP, ZERO, Quat, Vec3, cross, dot, from_angles, length, vec
from fishtail.engine.proxies import sort
from fishtail.level.level import STANDARD_GRAVITY, Level
from fishtail.spec.chassis import TrailerSpec
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.dynamic_ground import ground_box_of, is_ground
from fishtail.vehicle.linear import diagonal, solve, with_force
from fishtail.vehicle.tables import NO_BODY, BodyParams, BodyState, WheelParams
from fishtail.world.storage.body_store import BodyStore
from fishtail.world.storage.entries import blueprint_for

SKY = 2e7  # m: above any level

_STEP_UP = 0.6  # m: ground this far above a given height is still the ground meant
_JUST_PAST = 1e-3
_MOST_FLOORS = 200
_STEEPEST_SLOPE = 2.0
_FAR = 1e4  # m: from higher up, rounding would leave a height a hair off
_SLIGHT_PULL = 1e-12  # toward no correction, which settles a two-wheeler's camber


class Floor(NamedTuple):
    height: float
    normal: Vec3
    surface: int  # none if there is no floor
    deck: int  # its row, or NO_BODY


class SpawnPose(NamedTuple):
    """A pose of a chassis or a prop, by its centre."""

    centre: Vec3
    orientation: Quat
    surface: int = NO_SURFACE  # none if it is in the air
    ground_velocity: Vec3 = ZERO
    ground_spin: Vec3 = ZERO


class GroundTables(NamedTuple):
    """A `Ground`, as kernels see it."""

    terrain: Terrain
    bodies: Table[BodyState]
    body_params: Table[BodyParams]
    tree: Tree
    group: int
    placed_id: int


class Ground:
    """The level, the platforms and the crates of one group, but for the body being placed."""

    def __init__(self, level: Level, body_store: BodyStore, group: int, placed_id: int) -> None:
        tables = (body_store.bodies.rows, body_store.body_params.rows, body_store.tree())
        self.site = GroundTables._make((level.terrain, *tables, int(group), int(placed_id)))

    def floor_at(self, at: tuple[float, ...], headroom: float) -> Floor | None:
        """The floor under a point. Without a z: the street under a bridge, but never under a mesh."""
        floor = _find_floor(self.site, np.array(at, float), float(headroom))
        if floor.surface == NO_SURFACE and len(at) == 2:
            raise no_ground_at(at)
        return None if floor.surface == NO_SURFACE else floor

    def spawn_pose(self, spec: VehicleSpec | TrailerSpec, at: tuple[float, ...], heading: float) -> SpawnPose:
        """At ride height and tilted to the slope, or level in the air if `at` is higher than that."""
        blueprint: Any = blueprint_for(spec)
        place = np.array(at, float)
        spawn_pose = _find_spawn_pose(
            self.site, blueprint.body_params, blueprint.wheel_params, place, float(heading)
        )
        if spawn_pose.surface == NO_SURFACE and len(at) == 2:
            raise no_ground_at(at)
        return spawn_pose

    def motion_of(self, floor: Floor, point: Vec3) -> tuple[Vec3, Vec3]:
        return _motion_of(np.asarray(self.site.bodies).view(np.recarray), floor, point)


def no_ground_at(at: Any) -> InputError:
    return InputError(
        f"there is no ground at ({at[0]:g}, {at[1]:g}); choose a place on the level, or give a z"
    )


@bound_on_first_call
@entry_kernel
def _find_floor(site: GroundTables, at: Floats, headroom: float) -> Floor:
    return _floor_at(site, at, headroom)


@bound_on_first_call
@entry_kernel
def _find_spawn_pose(
    site: GroundTables,
    body_params: Table[BodyParams],
    wheel_params: Table[WheelParams],
    at: Floats,
    heading: float,
) -> SpawnPose:
    return spawn_pose_at(site, body_params[0], wheel_params[: body_params[0].wheel_count], at, heading)


@outlined_kernel
def floor_below(site: GroundTables, x: float, y: float, z: float, reach: float) -> Floor:
    down = Vec3(0.0, 0.0, -1.0)
    while True:
        hit = cast_at_level(site.terrain, Vec3(x, y, z), down, reach)
        deck = NO_BODY
        column = bounds_round(Vec3(x, y, z - reach / 2), Vec3(0.0, 0.0, reach / 2), site.group)
        rows = window(site.tree.found, 0, find_rows(site.tree, column))
        sort(rows)
        for row in rows:
            params = site.body_params[row]
            if not is_ground(params) or params.id == site.placed_id:
                continue
            distance, normal = cast_at_box(ground_box_of(site.bodies[row], params), Vec3(x, y, z), down)
            if distance < hit.distance:
                hit, deck = Hit(distance, normal, site.body_params[row].surface), row
        if hit.surface == NO_SURFACE or hit.distance <= _FAR:
            return Floor(z - hit.distance, hit.normal, hit.surface, deck)
        z, reach = round(z - hit.distance) + 2.0, 4.0


@outlined_kernel
def _floor_at(site: GroundTables, at: Floats, headroom: float) -> Floor:
    x, y = at[0], at[1]
    chosen, ceiling = Floor(0.0, UP, NO_SURFACE, NO_BODY), math.inf
    for _ in range(_MOST_FLOORS):
        floor = floor_below(site, x, y, min(ceiling - _JUST_PAST, SKY), 2 * SKY)
        if floor.surface == NO_SURFACE:
            break
        is_open = not _is_solid_at(site, Vec3(x, y, floor.height + _JUST_PAST))
        if is_open and len(at) == 3:
            chosen = floor
            if floor.height <= at[2] + _STEP_UP:
                break
        elif is_open:
            chosen = floor if ceiling - floor.height >= headroom else chosen
            if not _is_solid_at(site, Vec3(x, y, floor.height - _JUST_PAST)):
                break
        ceiling = floor.height
    return chosen


@outlined_kernel
def _is_solid_at(site: GroundTables, point: Vec3) -> bool:
    for first in range(0, len(site.terrain.solids), SOLID_PLANES):
        for plane in window(site.terrain.solids, first, SOLID_PLANES):
            if dot(vec(plane.normal), point) >= plane.offset:
                break
        else:
            return True
    return point.z < site.terrain.extent[0].plane_height


@kernel
def sag_of(mount: WheelParams, gravity: float) -> float:
    return min(mount.rest_load * (gravity / STANDARD_GRAVITY) / mount.spring_rate, mount.travel)


@kernel
def height_at_rest(mount: WheelParams) -> float:
    """Of the centre of mass over the ground, under standard gravity."""
    height: float = mount.radius + mount.length - sag_of(mount, STANDARD_GRAVITY) - mount.position[2]
    return height


@outlined_kernel
def spawn_pose_at(
    site: GroundTables, params: BodyParams, wheel_params: Table[WheelParams], at: Floats, heading: float
) -> SpawnPose:
    rest, given_z = height_at_rest(wheel_params[0]), at[2] if len(at) == 3 else -math.inf
    floor = _floor_at(site, at, rest + params.box_centre[2] + params.box_half[2])
    height, climb, camber = _slope_under(site, params, wheel_params, Vec3(at[0], at[1], 0.0), heading, floor)
    height += (rest + params.centre[2]) * length(Vec3(1.0, climb, camber))
    if floor.surface == NO_SURFACE or given_z > height + _JUST_PAST:
        return SpawnPose(Vec3(at[0], at[1], given_z), from_angles(heading, 0.0, 0.0), NO_SURFACE, ZERO, ZERO)
    roll = 0.0 if params.single_track else atan(camber / hypot(1.0, climb))
    centre = Vec3(at[0], at[1], height)
    velocity, spin = _motion_of(site.bodies, floor, centre)
    return SpawnPose(centre, from_angles(heading, -atan(climb), roll), floor.surface, velocity, spin)


@kernel
def _motion_of(bodies: Any, floor: Floor, point: Vec3) -> tuple[Vec3, Vec3]:
    if floor.deck == NO_BODY:
        return ZERO, ZERO
    deck = bodies[floor.deck]
    spin = vec(deck.angular_velocity)
    return vec(deck.velocity) + cross(spin, point - vec(deck.position)), spin


@kernel
def _slope_under(
    site: GroundTables,
    params: BodyParams,
    wheel_params: Table[WheelParams],
    place: Vec3,
    heading: float,
    floor: Floor,
) -> Vec3:
    """The least-squares plane through the ground under the wheels: its height, climb and camber."""
    cosine, sine = cos(heading), sin(heading)
    normal = floor.normal if floor.normal.z * _STEEPEST_SLOPE > 1 else UP
    climb = -(normal.x * cosine + normal.y * sine) / normal.z
    plane = Vec3(floor.height, climb, (normal.x * sine - normal.y * cosine) / normal.z)
    system = diagonal(Vec3(_SLIGHT_PULL, _SLIGHT_PULL, _SLIGHT_PULL), ZERO)
    for i in range(len(wheel_params)):
        ahead, left = wheel_params[i].position[0] - params.centre[0], wheel_params[i].position[1]
        expected, leeway = dot(plane, Vec3(1.0, ahead, left)), _STEP_UP + 0.1 * abs(ahead)
        x, y = place.x + ahead * cosine - left * sine, place.y + ahead * sine + left * cosine
        found = floor_below(site, x, y, expected + leeway, 2 * leeway)
        rise = found.height - expected
        is_new = found.surface != NO_SURFACE and abs(rise) > 1e-9
        system = with_force(system, Vec3(1.0, ahead, left), rise if is_new else 0.0, 1.0)
    return plane + solve(system)
