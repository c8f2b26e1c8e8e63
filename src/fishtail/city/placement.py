"""Setting people and vehicles down from outside, which a city refuses to do inside a wall."""

from typing import Any

from fishtail.city.context import CityContext
from fishtail.city.queries import LEVEL, cast, is_in_level, ray_between
from fishtail.common import checks
from fishtail.common.errors import InputError
from fishtail.compute.vectors import Vec3, axes_of
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.query_kernels import NOTHING

_HIGHEST_STEP = 1.0  # m, by which a place may be raised out of a solid
_FLAT_TOP = 0.999
_WALL = 0.5  # the upright part of a normal


def ground_for_person(core: CityContext, at: Any, group: int) -> Vec3:
    """Where its feet go. A z picks a floor, and is that of its middle if that leaves it in the air."""
    place, half = checks.numbers("at", at, (2, 3)), core.rules.person_height / 2
    floor = _open_floor(core, place, group, 2 * half)
    feet = Vec3(place[0], place[1], max(floor, place[2] - half if len(place) == 3 else floor))
    if is_in_level(core, feet):
        raise _inside_a_wall(place)
    return feet


def check_room_for(
    core: CityContext, spec: VehicleSpec, at: tuple[float, ...], heading: float, group: int
) -> None:
    _open_floor(core, at, group, spec.roof_height)
    footing = core.simulation.ground(group).spawn_pose(spec, at, heading)
    forward, left, _ = axes_of(footing.orientation)
    ends = [
        forward * (x * spec.length / 2) + left * (y * spec.width / 2) for x in (-1, 0, 1) for y in (-1, 0, 1)
    ]
    rays = [ray_between(footing.centre, footing.centre + end) for end in ends]
    if any(hit.id != NOTHING and abs(hit.normal.z) < _WALL for hit in cast(core, rays, LEVEL)):
        raise _inside_a_wall(at)


def _open_floor(core: CityContext, at: tuple[float, ...], group: int, headroom: float) -> float:
    """A world lifts a place out of any solid, and so onto a building's roof. Nobody means that."""
    floor, plane = core.simulation.ground(group).floor_at(at, headroom), core.level.plane
    meant = at[2] if len(at) == 3 else plane.height if plane else None
    if floor is None or meant is None:
        return floor.height if floor else -checks.MAX_COORDINATE
    is_raised = floor.height > meant + _HIGHEST_STEP and floor.normal.z > _FLAT_TOP
    if is_raised and core.level.is_solid_at((at[0], at[1], meant + _HIGHEST_STEP)):
        raise _inside_a_wall(at, f", or give a z of {floor.height:.4g} for the top")
    return floor.height


def _inside_a_wall(at: tuple[float, ...], remedy: str = "") -> InputError:
    return InputError(f"({', '.join(f'{x:g}' for x in at)}) is inside a wall; choose open ground{remedy}")
