"""Auto-aim. The player gives only a yaw, and the target on that line gives the pitch."""

from typing import NamedTuple

import numpy as np

from fishtail.city.context import CityContext
from fishtail.city.people.posture import feet_of
from fishtail.city.queries import FLOORS, are_hidden, cast, ray_between
from fishtail.city.spatial.geometry import heading_vector
from fishtail.city.state.tables import SIT, PersonState
from fishtail.compute import array_math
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


def muzzle_of(context: CityContext, person: PersonState) -> Vec3:
    """On the body's axis, so that no shot starts beyond a wall."""
    if person.act == SIT:
        return vec(person.position) + UP * _SEATED_MUZZLE
    return feet_of(context, person) + UP * context.rules.muzzle_height


def targets_of(context: CityContext, person: PersonState) -> list[AimTarget]:
    """Visible people on foot and intact vehicles within their own width of the aim line, nearest first."""
    people, muzzle, direction = context.people, muzzle_of(context, person), heading_vector(aim_of(person))
    reach = context.weapons[person.weapon].range
    on_foot = (people["act"] != SIT) & (people["health"] > 0.0) & ~are_hidden(people)
    on_foot &= (people["group"] == person.group) & (people["id"] != person.id)
    found = _targets_along(
        muzzle, direction, reach, people["position"], 2 * context.rules.person_radius, on_foot, people["id"]
    )
    if len(context.body_store.bodies.rows):
        cars, body_params, rows = (
            context.cars,
            context.body_store.body_params.rows,
            context.body_store.vehicle_params.rows["body"],
        )
        intact = (
            (cars["health"] > 0.0)
            & (cars["id"] != person.vehicle)
            & (body_params["group"][rows] == person.group)
        )
        found += _targets_along(
            muzzle,
            direction,
            reach,
            context.car_positions(),
            2 * body_params["box_half"][rows, 1],
            intact,
            cars["id"],
        )
    sights = cast(context, [ray_between(muzzle, target.point) for target in found], FLOORS) if found else []
    return sorted(target for target, sight in zip(found, sights, strict=True) if sight.id == NOTHING)


def _targets_along(
    muzzle: Vec3,
    direction: Vec3,
    reach: float,
    points: Floats,
    widths: Floats | float,
    selected: Rows,
    ids: Rows,
) -> list[AimTarget]:
    offsets = points - muzzle
    ahead, beside = (
        array_math.matmul(offsets, direction),
        array_math.matmul(offsets, (-direction.y, direction.x, 0.0)),
    )
    rows = np.flatnonzero(selected & (ahead > 0.0) & (np.abs(beside) <= widths))
    distances = np.linalg.norm(offsets[rows], axis=1).tolist()
    found = zip(distances, ids[rows].tolist(), points[rows].tolist(), strict=True)
    return [
        AimTarget(distance, target, Vec3(*point)) for distance, target, point in found if distance <= reach
    ]
