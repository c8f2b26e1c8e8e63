"""An aim is only a yaw. What stands along that line, at any height, gives the shot its pitch."""

from typing import NamedTuple

import numpy as np

from fishtail.city.context import CityContext
from fishtail.city.lookup import toward
from fishtail.city.people.posture import feet_of
from fishtail.city.queries import FLOORS, are_hidden, cast, ray_between
from fishtail.city.state.tables import SIT, PersonState
from fishtail.compute.records import Floats, Rows
from fishtail.compute.vectors import UP, Vec3, vec
from fishtail.world.query_kernels import NOTHING

_SEATED_MUZZLE = 0.2  # m over the middle of a seated body


class AimTarget(NamedTuple):
    distance: float
    id: int
    point: Vec3


def aim_of(person: PersonState) -> float:
    return person.aim if person.aiming else person.heading


def muzzle_of(core: CityContext, person: PersonState) -> Vec3:
    """On the body's axis, so that no shot starts beyond a wall."""
    if person.act == SIT:
        return vec(person.position) + UP * _SEATED_MUZZLE
    return feet_of(core, person) + UP * core.rules.muzzle_height


def targets_of(core: CityContext, person: PersonState) -> list[AimTarget]:
    """People on foot and vehicles that are not wrecks, within their width of the line and in sight."""
    people, muzzle, way = core.people, muzzle_of(core, person), toward(aim_of(person))
    reach = core.weapons[person.weapon].range
    on_foot = (people["act"] != SIT) & (people["health"] > 0.0) & ~are_hidden(people)
    on_foot &= (people["group"] == person.group) & (people["id"] != person.id)
    found = _along(
        muzzle, way, reach, people["position"], 2 * core.rules.person_radius, on_foot, people["id"]
    )
    if len(core.body_store.bodies.rows):
        cars, body_params, rows = (
            core.cars,
            core.body_store.body_params.rows,
            core.body_store.vehicle_params.rows["body"],
        )
        whole = (
            (cars["health"] > 0.0)
            & (cars["id"] != person.vehicle)
            & (body_params["group"][rows] == person.group)
        )
        found += _along(
            muzzle, way, reach, core.car_positions(), 2 * body_params["box_half"][rows, 1], whole, cars["id"]
        )
    sights = cast(core, [ray_between(muzzle, target.point) for target in found], FLOORS) if found else []
    return sorted(target for target, sight in zip(found, sights, strict=True) if sight.id == NOTHING)


def _along(
    muzzle: Vec3, way: Vec3, reach: float, points: Floats, widths: Floats | float, chosen: Rows, ids: Rows
) -> list[AimTarget]:
    offsets = points - muzzle
    ahead, beside = offsets @ way, offsets @ (-way.y, way.x, 0.0)
    rows = np.flatnonzero(chosen & (ahead > 0.0) & (np.abs(beside) <= widths))
    distances = np.linalg.norm(offsets[rows], axis=1).tolist()
    found = zip(distances, ids[rows].tolist(), points[rows].tolist(), strict=True)
    return [
        AimTarget(distance, target, Vec3(*point)) for distance, target, point in found if distance <= reach
    ]
