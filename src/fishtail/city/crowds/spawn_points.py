"""Spawn points for traffic and pedestrians, and the test of what players can see."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from fishtail.city.context import CityContext
from fishtail.city.people.lifecycle import free_spawn_point
from fishtail.city.queries import LEVEL, cast, floor_under, overlaps_level, ray_between
from fishtail.city.spatial.geometry import heading_of, heading_vector
from fishtail.city.spatial.lanes import LANE_OFFSET
from fishtail.city.state.tables import NOBODY
from fishtail.compute.array_math import uniform
from fishtail.compute.records import Floats, Rows
from fishtail.compute.vectors import UP, Vec3, vec
from fishtail.world.query_kernels import NOTHING

SpawnPoint = tuple[Vec3, float]  # a point on the ground, and a heading

_CAR_SPACING = 11.0  # m
_SLOTS_PER_LANE = 4  # only a lane's start is known to be on the ground and not on a bridge
_CAR_CLEARANCE = 7.0
_PAVEMENT_OFFSET = 7.0  # m from the middle of a street
_OPEN_GROUND_RADIUS = 40.0  # m round the first spawn point, on a level with no streets
_HEADROOM = 1.5
_CAMERA_HEIGHT = 2.0  # m above a player
_HIDING_TRIES = 24  # spawn points that are tested for a line of sight
_APPROACH_RANGE = 2.5  # times sight_range, within which pursuers appear
_LEAD_TIME = 5.0  # s of a target's motion, toward the end of which they appear
_WRONG_WAY_COST = 60.0  # m
_TRIES = 30  # for each spawn point
_FIRST_TRIES = 1000  # extra tries, before the level counts as full
_PEDESTRIAN_SPACING = 1.0  # m
_PAVEMENT_SLOT = 1.05 * _PEDESTRIAN_SPACING


def seeded_generator(context: CityContext) -> np.random.Generator:
    """A generator seeded from the city's state, so that snapshots need not store it."""
    return np.random.default_rng([context.globals.seed, context.tick, context.simulation.next_id])


def are_in_sight(context: CityContext, points: Floats) -> Rows:
    eyes = context.people["position"][context.players]
    seen: Rows = np.asarray(
        (np.linalg.norm(points[:, None] - eyes, axis=2) < context.rules.sight_range).any(axis=1)
    )
    return seen


def is_hidden(context: CityContext, point: Vec3) -> bool:
    """Whether the point is beyond `sight_range` of every player, and behind something within `view_range`."""
    eyes, rules = [Vec3(*at) for at in context.people["position"][context.players].tolist()], context.rules
    if any(math.dist(eye, point) < rules.sight_range for eye in eyes):
        return False
    near = [eye + UP * _CAMERA_HEIGHT for eye in eyes if math.dist(eye, point) < rules.view_range]
    rays = [ray_between(eye, point + UP * _HEADROOM) for eye in near]
    return not rays or all(hit.id != NOTHING for hit in cast(context, rays, LEVEL))


def is_clear(context: CityContext, point: Vec3, reach: float) -> bool:
    """Whether no body and no person is within `reach` of the point."""
    by_person = np.linalg.norm(context.people["position"] - point, axis=1) < reach + _PEDESTRIAN_SPACING
    return _is_clear_of_bodies(context, point, reach) and not by_person.any()


def _is_clear_of_bodies(context: CityContext, point: Vec3, reach: float) -> bool:
    bodies, radii = context.body_store.bodies.rows["position"], context.body_store.body_params.rows["radius"]
    return not (np.linalg.norm(bodies - point, axis=1) < reach + radii).any()


def lane_spawn_points(context: CityContext, unseen: bool) -> Iterator[SpawnPoint]:
    """Every free spawn point on the lanes, in a seeded order."""
    lanes = context.fixtures.lanes
    for slot in seeded_generator(context).permutation(len(lanes) * _SLOTS_PER_LANE).tolist():
        lane, along = lanes[slot // _SLOTS_PER_LANE], (slot % _SLOTS_PER_LANE + 0.3) * _CAR_SPACING
        point = Vec3(*(lane["start"] + lane["direction"] * along).tolist())
        is_hidden = not unseen or not are_in_sight(context, np.array([point]))[0]
        if along < lane["length"] - 3.0 and is_hidden and is_clear(context, point, _CAR_CLEARANCE):
            yield point, heading_of(vec(lane["direction"]))


def unseen_lane_point(context: CityContext, must_be_hidden: bool = False) -> SpawnPoint | None:
    """A free spawn point that is hidden, or failing that, one that is far from every player."""
    return _first_hidden(context, lane_spawn_points(context, True), must_be_hidden)


def approach_point(context: CityContext, target: Vec3, velocity: Vec3) -> SpawnPoint | None:
    """Where a pursuer's car appears: out of sight, and ahead of a moving target if it can be."""
    lanes, reach, ahead = (
        context.fixtures.lanes,
        context.rules.sight_range,
        np.array(target + velocity * _LEAD_TIME),
    )
    along = (np.arange(_SLOTS_PER_LANE)[:, None] + 0.3) * _CAR_SPACING
    points = (lanes["start"] + lanes["direction"] * along[..., None])[along < lanes["length"] - 3.0]
    ways = np.broadcast_to(lanes["direction"], (_SLOTS_PER_LANE, len(lanes), 3))[
        along < lanes["length"] - 3.0
    ]
    near = np.linalg.norm(points - target, axis=1) < _APPROACH_RANGE * reach
    near &= ~are_in_sight(context, points)
    if not near.any():
        return _first_hidden(context, _ring_points(context, target), False)
    points, ways, random = points[near], ways[near], seeded_generator(context)
    costs = np.linalg.norm(ahead - points, axis=1) + uniform(random, 0, reach / 2, len(points))
    costs += _WRONG_WAY_COST * (((ahead - points) * ways).sum(axis=1) < 0)
    places = (
        (Vec3(*points[i].tolist()), heading_of(Vec3(*ways[i].tolist()))) for i in costs.argsort(kind="stable")
    )
    return _first_hidden(
        context, (each for each in places if is_clear(context, each[0], _CAR_CLEARANCE)), False
    )


def _ring_points(context: CityContext, target: Vec3) -> Iterator[SpawnPoint]:
    """Open ground just beyond sight of a target that has no streets round it."""
    for heading in uniform(seeded_generator(context), -np.pi, np.pi, _HIDING_TRIES).tolist():
        above = target - heading_vector(heading) * (1.2 * context.rules.sight_range) + UP * 3 * _HEADROOM
        floor = floor_under(context, above, 9 * _HEADROOM, LEVEL)
        if floor is None or are_in_sight(context, np.array([floor.point]))[0]:
            continue
        ends = (floor.point + heading_vector(heading + i * np.pi / 2) * 3.0 for i in range(4))
        if is_clear(context, floor.point, _CAR_CLEARANCE) and not any(
            overlaps_level(context, at) for at in ends
        ):
            yield floor.point, heading


def _first_hidden(context: CityContext, places: Iterator[SpawnPoint], must_be: bool) -> SpawnPoint | None:
    first = None
    for place in itertools.islice(places, _HIDING_TRIES):
        if is_hidden(context, place[0]):
            return place
        first = first or place
    return None if must_be else first


def open_spawn_points(context: CityContext, clearance: float) -> Iterator[SpawnPoint]:
    """Points `clearance` apart around the level's first spawn point, spreading outward as it fills."""
    random, taken = seeded_generator(context), _OccupancyGrid(context, clearance)
    middle, _ = free_spawn_point(context, 0, None, NOBODY)
    tries = 0
    while tries < _FIRST_TRIES + _TRIES * taken.count:
        tries, spread = tries + 1, max(_OPEN_GROUND_RADIUS, 2 * clearance * math.sqrt(taken.count))
        point = middle + heading_vector(uniform(random, 0, 2 * np.pi)) * (
            spread * math.sqrt(uniform(random, 0.1, 1.0))
        )
        floor = floor_under(context, point + UP * 3 * _HEADROOM, 6 * _HEADROOM, LEVEL)
        if floor and taken.reserve(floor.point):
            yield floor.point, float(uniform(random, -np.pi, np.pi))


def pavement_spawn_points(context: CityContext, count: int) -> Iterator[SpawnPoint]:
    """Beside the streets: on ground of another kind than the road's, for as long as there is any.

    Each slot along a street is tried once at most, so a full level costs no more than filling it.
    """
    if not len(context.fixtures.lanes):
        yield from open_spawn_points(context, _PEDESTRIAN_SPACING)
        return
    taken, fallbacks = _OccupancyGrid(context, _PEDESTRIAN_SPACING), list[SpawnPoint]()
    for road, direction in _street_slots(context, _TRIES * count):
        side = road + Vec3(direction.y, -direction.x, 0.0) * (_PAVEMENT_OFFSET - LANE_OFFSET)
        street, floor = (
            floor_under(context, at + UP * _HEADROOM, 2 * _HEADROOM, LEVEL) for at in (road, side)
        )
        if not floor:
            continue
        if not (street and floor.surface != street.surface and floor.point.z > street.point.z - 0.01):
            fallbacks.append((floor.point, heading_of(direction)))
        elif taken.reserve(floor.point):
            yield floor.point, heading_of(direction)
    yield from (place for place in fallbacks if taken.reserve(place[0]))


def _street_slots(context: CityContext, limit: int) -> Iterator[tuple[Vec3, Vec3]]:
    """Points of the lanes, with their directions, in a seeded order."""
    lanes = context.fixtures.lanes
    counts = np.maximum(np.ceil(lanes["length"] / _PAVEMENT_SLOT), 1).astype(np.int64)
    firsts, total = counts.cumsum() - counts, int(counts.sum())
    slots = seeded_generator(context).choice(total, min(limit, total), replace=False)
    for slot, row in zip(slots.tolist(), firsts.searchsorted(slots, "right") - 1, strict=True):
        start, direction = (Vec3(*lanes[name][row].tolist()) for name in ("start", "direction"))
        yield start + direction * ((slot - int(firsts[row])) * _PAVEMENT_SLOT), direction


class _OccupancyGrid:
    """A grid of people and reserved points, so that only neighbours are compared."""

    def __init__(self, context: CityContext, clearance: float) -> None:
        self._context, self._clearance, self.count = context, clearance, 0
        self._cell_size = max(clearance, clearance / 2 + _PEDESTRIAN_SPACING)
        self._cells: dict[tuple[int, int], list[tuple[Vec3, float]]] = {}
        for position in context.people["position"].tolist():
            self._keep_clear(Vec3(*position), clearance / 2 + _PEDESTRIAN_SPACING)

    def reserve(self, feet: Vec3) -> bool:
        """Reserve the point if it is free, and return whether it was."""
        x, y = self._cell_of(feet)
        around = itertools.product((x - 1, x, x + 1), (y - 1, y, y + 1))
        neighbours = (other for cell in around for other in self._cells.get(cell, ()))
        if any(math.dist(feet, point) <= reach for point, reach in neighbours):
            return False
        if overlaps_level(self._context, feet) or not _is_clear_of_bodies(
            self._context, feet, self._clearance / 2
        ):
            return False
        self._keep_clear(feet, self._clearance)
        self.count += 1
        return True

    def _keep_clear(self, point: Vec3, reach: float) -> None:
        self._cells.setdefault(self._cell_of(point), []).append((point, reach))

    def _cell_of(self, point: Vec3) -> tuple[int, int]:
        return math.floor(point.x / self._cell_size), math.floor(point.y / self._cell_size)
