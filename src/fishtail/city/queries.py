"""Ray casts against bodies and people, and searches for free standing room."""

import math
import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fishtail.city.context import CityContext
from fishtail.city.rules import FALLEN_RADIUS_SCALE
from fishtail.city.spatial.geometry import heading_vector
from fishtail.city.state.tables import DOWN, NOBODY, SIT
from fishtail.collision.shapes import HullRange
from fishtail.collision.terrain import NO_SURFACE
from fishtail.collision.tree import EVERY_GROUP, new_tree
from fishtail.compute import array_math
from fishtail.compute.records import Rows
from fishtail.compute.vectors import UP, Vec3, length
from fishtail.vehicle.tables import BodyParams, BodyState
from fishtail.world.query_kernels import NOTHING, Probe, Targets

LEVEL: tuple[str, ...] = ()
FLOORS = ("platforms",)
SOLIDS = ("vehicles", "props", "platforms")

_SEATED_HEIGHT = 0.55  # of a person's height
_CLEARANCE = 0.01
_RINGS = 12

# A `Probe`, and its last four fields. NumPy would take ten times as long to fill and read one.
_PROBE, _RESULT = struct.Struct("<6dq4d2q"), struct.Struct("<56x4d2q")


class RayHit(NamedTuple):
    id: int  # NOTHING for a miss
    distance: float
    point: Vec3
    normal: Vec3
    surface: int


class Ray(NamedTuple):
    origin: Vec3
    direction: Vec3
    reach: float


def cast(
    context: CityContext,
    rays: Sequence[Ray],
    against: tuple[str, ...],
    group: int | None = None,
    ignored: int = NOBODY,
    shooter: int | None = None,
) -> list[RayHit]:
    """Cast rays at the level and the `against` bodies. With a `shooter`, other exposed people are hit too."""
    packed = bytearray().join(
        _PROBE.pack(*origin, *direction, ignored, reach, *UP, NOTHING, NO_SURFACE)
        for origin, direction, reach in rays
    )
    probes = np.frombuffer(packed, Probe.dtype)
    context.queries.cast_at(True, context.queries.bodies(against, group), probes)
    if shooter is not None:
        probes["ignored"] = shooter
        context.queries.cast_at(False, people_targets(context, group, hidden=False), probes)
    return [
        RayHit(hit, distance, ray.origin + ray.direction * distance, Vec3(x, y, z), surface)
        for ray, (distance, x, y, z, hit, surface) in zip(rays, _RESULT.iter_unpack(packed), strict=True)
    ]


def ray_between(start: Vec3, end: Vec3) -> Ray:
    reach = length(end - start)
    return Ray(start, (end - start) * (1 / reach) if reach else UP, reach)


def floor_under(
    context: CityContext,
    point: Vec3,
    reach: float,
    against: tuple[str, ...] = FLOORS,
    group: int | None = None,
) -> RayHit | None:
    ray_hit = cast(context, [Ray(point, UP * -1.0, reach)], against, group)[0]
    return None if ray_hit.id == NOTHING else ray_hit


def are_hidden(people: Rows) -> Rows:
    hidden: Rows = people["covered"] & ~people["pop_up"]
    return hidden


def people_bodies(context: CityContext) -> tuple[Rows, Rows]:
    """People as body rows, for the world's queries and zones."""
    people = context.people
    bodies, body_params = BodyState.table(len(people)), BodyParams.table(len(people))
    for name in ("position", "orientation", "previous_position", "previous_orientation"):
        bodies[name] = people[name]
    body_params["id"] = body_params["owner"] = people["id"]
    body_params["radius"] = context.rules.person_height / 2
    return bodies, body_params


def people_targets(context: CityContext, group: int | None, hidden: bool = True) -> Targets:
    """People as capsules for queries. Those inside a closed vehicle are left out."""
    people, radius, height = context.people, context.rules.person_radius, context.rules.person_height
    forms = [
        (radius, height),
        (radius * FALLEN_RADIUS_SCALE, height),
        (radius * FALLEN_RADIUS_SCALE, height * _SEATED_HEIGHT),
    ]
    points = np.array(
        [(0.0, 0.0, end * (tall / 2 - thickness)) for thickness, tall in forms for end in (-1, 1)]
    )
    ranges = np.array(
        [(2 * i, 2 * i + 2, thickness, 0, 0) for i, (thickness, _) in enumerate(forms)], HullRange.dtype
    )
    seated = people["act"] == SIT
    passes = ~seated | people["open_seat"]
    if group is not None:
        passes &= people["group"] == group
    if not hidden:
        passes &= ~are_hidden(people)
    tables: Any = (*people_bodies(context), ranges[(people["act"] == DOWN) + 2 * seated])
    return Targets._make((passes, *tables, points, new_tree(len(people)), EVERY_GROUP))


def overlaps_level(context: CityContext, feet: Vec3) -> bool:
    return _touches(context, feet, LEVEL, None)


def has_room(context: CityContext, feet: Vec3, group: int, ignored: Iterable[int] = ()) -> bool:
    """Whether a person fits there, ignoring anything lower than a step."""
    people, rules = context.people, context.rules
    offsets = people["position"] - (feet + UP * (rules.person_height / 2))
    near = (array_math.hypot(offsets[:, 0], offsets[:, 1]) < 2 * rules.person_radius) & (people["act"] != SIT)
    near &= (np.abs(offsets[:, 2]) < rules.person_height) & (people["group"] == group)
    return not set(people["id"][near].tolist()) - set(ignored) and not _touches(context, feet, SOLIDS, group)


def _touches(context: CityContext, feet: Vec3, against: tuple[str, ...], group: int | None) -> bool:
    rules = context.rules
    radius, tall = rules.person_radius - _CLEARANCE, rules.person_height - rules.step_height
    centre = np.array(feet + UP * (rules.step_height + tall / 2))
    size = (radius, tall / 2 - rules.person_radius)
    meets_face, rows = context.queries.touching(context.queries.bodies(against, group), centre, size)
    return meets_face or len(rows) > 0 or context.level.is_solid_at(centre)


def nearest_free_ground(context: CityContext, feet: Vec3, group: int, person_id: int) -> Vec3 | None:
    """The nearest free standing position that is not behind a wall, or None."""
    rules = context.rules
    waist = UP * (rules.person_height / 2)
    for place in _rings(feet, 2 * rules.person_radius + 0.05):
        floor = floor_under(context, place + waist, 1.5 * rules.person_height)
        if floor and has_room(context, floor.point, group, (person_id,)):
            ray = ray_between(feet + waist, floor.point + waist)
            if cast(context, [ray], LEVEL)[0].id == NOTHING:
                return floor.point
    return None


def _rings(centre: Vec3, spacing: float) -> Iterator[Vec3]:
    yield centre
    for ring in range(1, _RINGS):
        for step in range(6 * ring):
            yield centre + heading_vector(math.tau * step / (6 * ring)) * (ring * spacing)
