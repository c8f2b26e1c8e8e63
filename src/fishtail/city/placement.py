"""Checks positions given through the public interface, and refuses those inside a wall."""

from typing import Any

from fishtail.city.context import CityContext
from fishtail.city.queries import LEVEL, cast, overlaps_level, ray_between
from fishtail.common import checks
from fishtail.common.errors import InputError
from fishtail.compute.vectors import Vec3, axes_of
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.query_kernels import NOTHING

_MAX_LIFT = 1.0  # m that a position may be raised out of a solid
_FLAT_NORMAL_Z = 0.999
_WALL_NORMAL_Z = 0.5  # a surface with a smaller normal z is a wall


def ground_for_person(context: CityContext, at: Any, group: int) -> Vec3:
    """The position of the feet. A z selects a floor, or gives the person's centre if that is in the air."""
    place, half = checks.numbers("at", at, (2, 3)), context.rules.person_height / 2
    floor = _open_floor(context, place, group, 2 * half)
    feet = Vec3(place[0], place[1], max(floor, place[2] - half if len(place) == 3 else floor))
    if overlaps_level(context, feet):
        raise _inside_a_wall(place)
    return feet


def check_room_for(
    context: CityContext, spec: VehicleSpec, at: tuple[float, ...], heading: float, group: int
) -> None:
    _open_floor(context, at, group, spec.roof_height)
    pose = context.simulation.ground(group).spawn_pose(spec, at, heading)
    forward, left, _ = axes_of(pose.orientation)
    ends = [
        forward * (x * spec.length / 2) + left * (y * spec.width / 2) for x in (-1, 0, 1) for y in (-1, 0, 1)
    ]
    rays = [ray_between(pose.centre, pose.centre + end) for end in ends]
    if any(hit.id != NOTHING and abs(hit.normal.z) < _WALL_NORMAL_Z for hit in cast(context, rays, LEVEL)):
        raise _inside_a_wall(at)


def _open_floor(context: CityContext, at: tuple[float, ...], group: int, headroom: float) -> float:
    """The floor height. Refuse a position inside a building, which a world would raise onto the roof."""
    floor, plane = context.simulation.ground(group).floor_at(at, headroom), context.level.plane
    intended_z = at[2] if len(at) == 3 else plane.height if plane else None
    if floor is None or intended_z is None:
        return floor.height if floor else -checks.MAX_COORDINATE
    is_raised = floor.height > intended_z + _MAX_LIFT and floor.normal.z > _FLAT_NORMAL_Z
    if is_raised and context.level.is_solid_at((at[0], at[1], intended_z + _MAX_LIFT)):
        raise _inside_a_wall(at, f", or give a z of {floor.height:.4g} for the top")
    return floor.height


def _inside_a_wall(at: tuple[float, ...], remedy: str = "") -> InputError:
    return InputError(f"({', '.join(f'{x:g}' for x in at)}) is inside a wall; choose open ground{remedy}")
