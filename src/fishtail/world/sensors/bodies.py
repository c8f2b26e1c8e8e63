"""The bodies that a sensor may see, and four rays at a time against one."""

import math

from fishtail.collision.shapes import BALL, CAPSULE
from fishtail.collision.support import Convex, convex_at
from fishtail.collision.tree import EVERY_GROUP, bounds_round, find_rows, root_of
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.simd import LANES, lane, lane_numbers, where
from fishtail.compute.spans import window
from fishtail.compute.vectors import Axes, Vec3, clamp, dot, length, to_local, unit, vec
from fishtail.engine.proxies import group_of, sort
from fishtail.vehicle.tables import PLATFORM, PROP, BodyParams
from fishtail.world.sensors.tables import (
    ID_UNIT,
    PLATFORM_LABEL,
    PROP_LABEL,
    VEHICLE_LABEL,
    Surroundings,
    Viewpoint,
)


@outlined_kernel
def list_bodies(around: Surroundings, viewpoint: Viewpoint, centre: Vec3, half: Vec3) -> int:
    """Put in `tree.found` those of its world that may be in an upright box, by their rows there. Count them.

    It never sees its own vehicle or trailer, or another group.
    """
    own, found, count, has_tree = (
        around.body_params[viewpoint.params],
        around.tree.found,
        0,
        root_of(around.tree) >= 0,
    )
    tried = find_rows(around.tree, bounds_round(centre, half, own.group)) if has_tree else viewpoint.bodies
    for slot in range(tried):
        row = found[slot] if has_tree else slot
        params = around.body_params[viewpoint.first_params + row]
        x, y, z = vec(around.bodies[viewpoint.first_body + row].position) - centre
        is_near = max(abs(x) - half.x, abs(y) - half.y, abs(z) - half.z) <= params.radius
        if is_near and params.owner != own.owner and group_of(params) in (own.group, EVERY_GROUP):
            found[count], count = row, count + 1
    sort(window(found, 0, count))  # so that a tie does not follow the tree's history
    return count


@kernel
def code_of(params: BodyParams) -> float:
    label = (
        PLATFORM_LABEL if params.kind == PLATFORM else PROP_LABEL if params.kind == PROP else VEHICLE_LABEL
    )
    return float(params.id * ID_UNIT + label)


@kernel
def distance_to_shape(around: Surroundings, row: int, origin: Vec3, direction: Vec3) -> float:
    """In the shape's frame, and in lanes. It is infinite for a miss, and for a ray from inside."""
    whole, nearest = around.shapes.ranges[row], lane_numbers() + math.inf
    for part in range(whole.first_part, whole.first_part + whole.parts):
        start = origin - vec(around.shapes.ranges[part].at)
        nearest = min(nearest, _distance_to_convex(convex_at(around.shapes, part), start, direction))
    return nearest


@kernel
def _distance_to_convex(shape: Convex, origin: Vec3, direction: Vec3) -> float:
    if shape.form == BALL:
        return _distance_to_ball(origin, direction, shape.radius)
    if shape.form == CAPSULE:
        end = lane(vec(shape.vertices[0].at), 0)  # The other is opposite.
        return distance_to_capsule(origin, direction, unit(end), length(end), shape.radius)
    enters, leaves = lane_numbers() - math.inf, lane_numbers() + math.inf
    for faces in shape.faces:
        for i in range(LANES):
            normal = Vec3(faces.normal[0, i], faces.normal[1, i], faces.normal[2, i])
            facing = dot(direction, normal)
            crossing = (faces.offset[i] - dot(origin, normal)) / where(facing == 0.0, 1e-300, facing)
            enters = where(facing < 0.0, max(enters, crossing), enters)
            leaves = where(facing < 0.0, leaves, min(leaves, crossing))
    return where((enters >= 0.0) & (enters <= leaves), enters, math.inf)


@kernel
def _distance_to_ball(origin: Vec3, direction: Vec3, radius: float) -> float:
    along = -dot(origin, direction)
    squared = along * along - dot(origin, origin) + radius * radius
    distance = along - math.sqrt(max(squared, 0.0))
    return where((squared >= 0.0) & (distance >= 0.0), distance, math.inf)


@kernel
def distance_to_capsule(
    origin: Vec3, direction: Vec3, axis: Vec3, half_length: float, radius: float
) -> float:
    """From its centre. A ray meets the ball on its axis that is level with its entry to the endless tube."""
    start, step = dot(origin, axis), dot(direction, axis)
    a, b = max(1.0 - step * step, 1e-12), dot(origin, direction) - start * step
    c = dot(origin, origin) - start * start - radius**2
    entry = (-b - math.sqrt(max(b * b - a * c, 0.0))) / a
    place = clamp(start + step * entry, -half_length, half_length)
    return _distance_to_ball(
        Vec3(origin.x - axis.x * place, origin.y - axis.y * place, origin.z - axis.z * place),
        direction,
        radius,
    )


@kernel
def seen_in(axes: Axes, others: Axes) -> Axes:
    return Axes(to_local(axes, others.forward), to_local(axes, others.left), to_local(axes, others.up))
