"""Vector, angle, region and ray helpers for kernels."""

import math

from fishtail.city.state.tables import Region
from fishtail.collision.rays import Hit, level_ray
from fishtail.collision.terrain import NO_SURFACE, Terrain
from fishtail.compute.elementary import atan2, cos, sin
from fishtail.compute.kernels import kernel
from fishtail.compute.vectors import UP, Vec3, axes_of, length, quat, to_world, vec
from fishtail.vehicle.tables import BodyParams, BodyState


@kernel
def ground_ray(terrain: Terrain, origin: Vec3, reach: float) -> Hit:
    return level_ray(terrain, origin, Vec3(0.0, 0.0, -1.0), reach)


@kernel
def is_in_sight(terrain: Terrain, eye: Vec3, point: Vec3) -> bool:
    distance = max(length(point - eye), 1e-9)
    return level_ray(terrain, eye, (point - eye) * (1.0 / distance), distance).surface == NO_SURFACE


@kernel
def to_region_frame(region: Region, point: Vec3) -> Vec3:
    """A point in a region's frame, from the middle of its base."""
    x, y, z = point - vec(region.base)
    return Vec3(x * region.cos + y * region.sin, y * region.cos - x * region.sin, z)


@kernel
def is_inside(region: Region, point: Vec3, below: float) -> bool:
    """Whether it is in the box, or at most `below` under it."""
    x, y, z = to_region_frame(region, point)
    return bool(
        2 * abs(x) <= region.size[0] and 2 * abs(y) <= region.size[1] and -below <= z < region.size[2]
    )


@kernel
def is_in_pool(pool: Region, body: BodyState, params: BodyParams) -> bool:
    """Whether the pool's surface is above the bottom of the body."""
    if length(horizontal(vec(body.position) - vec(pool.base))) > pool.size[0] + pool.size[1] + params.radius:
        return False
    centre = vec(body.position) + to_world(axes_of(quat(body.orientation)), vec(params.centre))
    half_height = params.centre[2] - params.box_centre[2] + params.box_half[2]
    return is_inside(pool, centre - UP * half_height, 2 * half_height)


@kernel
def horizontal(vector: Vec3) -> Vec3:
    return Vec3(vector.x, vector.y, 0.0)


@kernel
def wrap_angle(angle: float) -> float:
    return angle - math.tau * math.floor(angle / math.tau + 0.5)


@kernel
def heading_of(vector: Vec3) -> float:
    return atan2(vector.y, vector.x)


@kernel
def heading_vector(heading: float) -> Vec3:
    return Vec3(cos(heading), sin(heading), 0.0)
