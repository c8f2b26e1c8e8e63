"""Finding things in kernels: what is near a place, a row by its id, and seeded chance."""

import math
from typing import Any

import numpy as np

from fishtail.city.state.tables import SIT, CityTables, GridEntry, PersonState, Region, SpatialHash
from fishtail.collision.rays import Hit, level_ray
from fishtail.collision.terrain import NO_SURFACE, Terrain
from fishtail.compute.elementary import atan2, cos, sin
from fishtail.compute.kernels import entry_kernel, kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.vectors import UP, Vec3, axes_of, length, quat, to_world, vec
from fishtail.vehicle.tables import BodyParams, BodyState

_CELL = 12.0
_WIDEST = 8.0  # m: anything wider is in the last bucket, which every search looks in
_WORD = 0xFFFFFFFF


def new_index(count: int) -> SpatialHash:
    buckets = np.zeros((1 << (2 * count).bit_length()) + 1, np.int64)
    spots: Any = GridEntry.table(count)
    return SpatialHash(spots, buckets, np.zeros(count, np.int64))


@entry_kernel
def refile(scene: CityTables) -> None:
    """Bodies are filed with all that they swept in the last tick."""
    for row in range(len(scene.bodies)):
        body, spot = scene.bodies[row], scene.body_index.spots[row]
        spot.x, spot.y = body.position[0], body.position[1]
        spot.radius = scene.body_params[row].radius + length(vec(body.position) - vec(body.previous_position))
    for row in range(len(scene.people)):
        person, spot = scene.people[row], scene.people_index.spots[row]
        spot.x, spot.y = person.position[0], person.position[1]
        spot.radius = -1.0 if person.act == SIT else scene.rules[0].person_radius
    _link(scene.body_index)
    _link(scene.people_index)


@outlined_kernel
def _link(index: SpatialHash) -> None:
    for bucket in range(len(index.buckets)):
        index.buckets[bucket] = -1
    for row in range(len(index.spots)):
        spot = index.spots[row]
        if spot.radius >= 0.0:
            spot.column, spot.row = _cell(spot.x), _cell(spot.y)
            bucket = (
                _bucket(index, spot.column, spot.row) if spot.radius < _WIDEST else len(index.buckets) - 1
            )
            spot.next, index.buckets[bucket] = index.buckets[bucket], row


@outlined_kernel
def gather(index: SpatialHash, x: float, y: float, reach: float) -> int:
    """List in `index.found` the rows whose circles meet this one, and count them."""
    count, span = 0, reach + _WIDEST
    for column in range(_cell(x - span), _cell(x + span) + 1):
        for row in range(_cell(y - span), _cell(y + span) + 1):
            other = index.buckets[_bucket(index, column, row)]
            while other >= 0:
                spot = index.spots[other]
                if spot.column == column and spot.row == row and _meets(spot, x, y, reach):
                    index.found[count] = other
                    count += 1
                other = spot.next
    other = index.buckets[len(index.buckets) - 1]
    while other >= 0:
        if _meets(index.spots[other], x, y, reach):
            index.found[count] = other
            count += 1
        other = index.spots[other].next
    return count


@kernel
def _meets(spot: GridEntry, x: float, y: float, reach: float) -> bool:
    return (spot.x - x) ** 2 + (spot.y - y) ** 2 < (spot.radius + reach) ** 2


@kernel
def _cell(coordinate: float) -> int:
    return math.floor(coordinate * (1.0 / _CELL))


@kernel
def _bucket(index: SpatialHash, column: int, row: int) -> int:
    return (column * 73856093 + row * 19349663) & (len(index.buckets) - 2)


@outlined_kernel
def body_row(body_params: Table[BodyParams], body_id: int) -> int:
    """Of a vehicle, a prop or a platform; -1 if there is none."""
    low, high = 0, len(body_params)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if body_params[middle].owner < body_id else (low, middle)
    return low if low < len(body_params) and body_params[low].id == body_id else -1


@outlined_kernel
def person_row(people: Table[PersonState], person_id: int) -> int:
    low, high = 0, len(people)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if people[middle].id < person_id else (low, middle)
    return low if low < len(people) and people[low].id == person_id else -1


@outlined_kernel
def chance(seed: int, tick: int, who: int, draw: int) -> float:
    """From 0 to 1. It is a hash of its arguments, so there is no generator to keep in a snapshot."""
    mixed = seed & _WORD
    for part in (tick, who, draw, 0):
        mixed = (mixed + (part & _WORD) + 0x3C6EF372) & _WORD
        mixed = ((mixed ^ (mixed >> 16)) * 0x45D9F3B) & _WORD
        mixed = ((mixed ^ (mixed >> 15)) * 0x2C1B3C6D) & _WORD
    return (mixed ^ (mixed >> 16)) / (_WORD + 1.0)


@kernel
def ground_ray(terrain: Terrain, origin: Vec3, reach: float) -> Hit:
    return level_ray(terrain, origin, Vec3(0.0, 0.0, -1.0), reach)


@kernel
def is_in_sight(terrain: Terrain, eye: Vec3, point: Vec3) -> bool:
    distance = max(length(point - eye), 1e-9)
    return level_ray(terrain, eye, (point - eye) * (1.0 / distance), distance).surface == NO_SURFACE


@kernel
def is_turn_of(who: int, tick: int, period: float, dt: float) -> bool:
    """People think a few times a second, and not all on the same tick."""
    return (tick + who) % max(int(period / dt + 0.5), 1) == 0


@kernel
def within(region: Region, point: Vec3) -> Vec3:
    """A point in a region's frame, from the middle of its base."""
    x, y, z = point - vec(region.base)
    return Vec3(x * region.cos + y * region.sin, y * region.cos - x * region.sin, z)


@kernel
def is_inside(region: Region, point: Vec3, below: float) -> bool:
    """Whether it is in the box, or at most `below` under it."""
    x, y, z = within(region, point)
    return bool(
        2 * abs(x) <= region.size[0] and 2 * abs(y) <= region.size[1] and -below <= z < region.size[2]
    )


@kernel
def is_in_pool(pool: Region, body: BodyState, params: BodyParams) -> bool:
    """Whether its surface is over the bottom of a body."""
    if length(flat(vec(body.position) - vec(pool.base))) > pool.size[0] + pool.size[1] + params.radius:
        return False
    centre = vec(body.position) + to_world(axes_of(quat(body.orientation)), vec(params.centre))
    half_height = params.centre[2] - params.box_centre[2] + params.box_half[2]
    return is_inside(pool, centre - UP * half_height, 2 * half_height)


@kernel
def flat(vector: Vec3) -> Vec3:
    return Vec3(vector.x, vector.y, 0.0)


@kernel
def wrapped(angle: float) -> float:
    return angle - math.tau * math.floor(angle / math.tau + 0.5)


@kernel
def heading_of(vector: Vec3) -> float:
    return atan2(vector.y, vector.x)


@kernel
def toward(heading: float) -> Vec3:
    return Vec3(cos(heading), sin(heading), 0.0)
