"""The pose in which any kind of body is set down."""

import math

from fishtail.collision.terrain import NO_SURFACE
from fishtail.compute.vectors import (
    UP,
    Quat,
    Vec3,
    axes_of,
    compose,
    dot,
    from_angles,
    to_local,
    vec,
)
from fishtail.spec.chassis import TrailerSpec
from fishtail.spec.compounds import checked_orientation
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.storage.entries import AnySpec, PlatformSpec, PropSpec, blueprint_for
from fishtail.world.storage.spawn_pose import Ground, SpawnPose

Turn = tuple[float, ...] | None


def start_pose(
    ground: Ground, spec: AnySpec, at: tuple[float, ...], heading: float, orientation: Turn = None
) -> SpawnPose:
    """A platform goes just where it is told. A prop, like a vehicle, is lifted out of the ground."""
    if orientation or (isinstance(spec, PropSpec) and spec.shapes):
        turn = compose(from_angles(heading), Quat(*checked_orientation(orientation) or (0.0, 0.0, 0.0, 1.0)))
        return _turned_pose(ground, spec, at, turn)
    if isinstance(spec, VehicleSpec | TrailerSpec):
        return ground.spawn_pose(spec, at, heading)
    if isinstance(spec, PlatformSpec) and len(at) == 3:
        return SpawnPose(Vec3(*at), from_angles(heading))
    floor, height = ground.floor_at(at, spec.size[2]), at[2] if len(at) == 3 else -math.inf
    if floor is None:
        return SpawnPose(Vec3(*at), from_angles(heading))
    overhang = (
        math.hypot(floor.normal.x, floor.normal.y) / max(floor.normal.z, 0.5) * math.hypot(*spec.size[:2]) / 2
    )
    centre = Vec3(at[0], at[1], max(height, floor.height + spec.size[2] / 2 + overhang))
    return SpawnPose(centre, from_angles(heading), floor.surface, *ground.motion_of(floor, centre))


def _turned_pose(ground: Ground, spec: AnySpec, at: tuple[float, ...], turn: Quat) -> SpawnPose:
    """Just as it is turned, with no point of it under the slope that is below its middle."""
    blueprint, axes = blueprint_for(spec), axes_of(turn)
    params, shape = blueprint.body_params[0], blueprint.shapes[0]
    floor = (
        None
        if isinstance(spec, PlatformSpec) and len(at) == 3
        else ground.floor_at(at, 2 * params["box_half"].min())
    )
    if floor is None:
        return SpawnPose(Vec3(*at), turn)
    normal, mounts = (
        floor.normal if floor.normal.z > 0.5 else UP,
        blueprint.wheel_params[: params["wheel_count"]],
    )
    balls = [(point, part.rounding) for part in shape.parts or (shape,) for point in part.points]
    balls += [(mount["position"] - (0, 0, mount["length"]), mount["radius"]) for mount in mounts]
    down = to_local(axes, normal * -1.0)
    depth = max(dot(Vec3(*point) - vec(params["centre"]), down) + radius for point, radius in balls)
    centre = Vec3(
        at[0], at[1], max(at[2] if len(at) == 3 else -math.inf, float(floor.height + depth / normal.z))
    )
    return SpawnPose(centre, turn, NO_SURFACE, *ground.motion_of(floor, centre))
