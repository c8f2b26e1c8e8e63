"""Where traffic and pedestrians may appear, and what a player can see."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from fishtail.city.context import CityContext
from fishtail.city.crowds.lanes import LANE_OFFSET
from fishtail.city.lookup import heading_of, toward
from fishtail.city.people.lifecycle import free_spawn_point
from fishtail.city.queries import LEVEL, floor_under, is_in_level
from fishtail.city.state.tables import NOBODY
from fishtail.compute.records import Floats, Rows
from fishtail.compute.vectors import UP, Vec3, vec

Place = tuple[Vec3, float]  # a point on the ground, and a heading

_SLOT = 11.0  # m between cars as they are set down
_SLOTS_A_LANE = 4  # from its start, where it is known to be on the ground, and not on a bridge
_CLEAR_ROUND = 7.0
_PAVEMENT = 7.0  # m from the middle of a street
_OPEN_GROUND = 40.0  # m round the first spawn point, on a level with no streets
_HEADROOM = 1.5
_TRIES = 30  # for each place
_FIRST_TRIES = 1000  # before a level that has no room to show for them is taken to be full
_ELBOW_ROOM = 1.0  # m between pedestrians
_PAVEMENT_SLOT = 1.05 * _ELBOW_ROOM


def generator(core: CityContext) -> np.random.Generator:
    """One that follows from the state, so that it leaves nothing to keep."""
    return np.random.default_rng([core.ledger.seed, core.tick, core.simulation.next_id])


def are_in_sight(core: CityContext, points: Floats) -> Rows:
    eyes = core.people["position"][core.players]
    seen: Rows = np.asarray(
        (np.linalg.norm(points[:, None] - eyes, axis=2) < core.rules.sight_range).any(axis=1)
    )
    return seen


def is_clear(core: CityContext, point: Vec3, reach: float) -> bool:
    """Of bodies and people."""
    by_person = np.linalg.norm(core.people["position"] - point, axis=1) < reach + _ELBOW_ROOM
    return _is_clear_of_bodies(core, point, reach) and not by_person.any()


def _is_clear_of_bodies(core: CityContext, point: Vec3, reach: float) -> bool:
    bodies, radii = core.body_store.bodies.rows["position"], core.body_store.body_params.rows["radius"]
    return not (np.linalg.norm(bodies - point, axis=1) < reach + radii).any()


def lane_places(core: CityContext, unseen: bool) -> Iterator[Place]:
    """Every free one, in a seeded order."""
    lanes = core.layout.lanes
    for slot in generator(core).permutation(len(lanes) * _SLOTS_A_LANE).tolist():
        lane, along = lanes[slot // _SLOTS_A_LANE], (slot % _SLOTS_A_LANE + 0.3) * _SLOT
        point = Vec3(*(lane["start"] + lane["direction"] * along).tolist())
        is_hidden = not unseen or not are_in_sight(core, np.array([point]))[0]
        if along < lane["length"] - 3.0 and is_hidden and is_clear(core, point, _CLEAR_ROUND):
            yield point, heading_of(vec(lane["direction"]))


def open_places(core: CityContext, room: float) -> Iterator[Place]:
    """Round the first spawn point, and further out as that fills, each with `room` clear of the others."""
    random, taken = generator(core), _OccupiedPlaces(core, room)
    middle, _ = free_spawn_point(core, 0, None, NOBODY)
    tries = 0
    while tries < _FIRST_TRIES + _TRIES * taken.count:
        tries, spread = tries + 1, max(_OPEN_GROUND, 2 * room * taken.count**0.5)
        point = middle + toward(random.uniform(0, 2 * np.pi)) * (spread * random.uniform(0.1, 1.0) ** 0.5)
        floor = floor_under(core, point + UP * 3 * _HEADROOM, 6 * _HEADROOM, LEVEL)
        if floor and taken.claim(floor.point):
            yield floor.point, float(random.uniform(-np.pi, np.pi))


def pavement_places(core: CityContext, count: int) -> Iterator[Place]:
    """Beside the streets: on ground of another kind than the road's, for as long as there is any.

    Each slot along a street is tried once at most, so a full level costs no more than filling it.
    """
    if not len(core.layout.lanes):
        yield from open_places(core, _ELBOW_ROOM)
        return
    taken, second_best = _OccupiedPlaces(core, _ELBOW_ROOM), list[Place]()
    for road, way in _street_slots(core, _TRIES * count):
        side = road + Vec3(way.y, -way.x, 0.0) * (_PAVEMENT - LANE_OFFSET)
        street, floor = (floor_under(core, at + UP * _HEADROOM, 2 * _HEADROOM, LEVEL) for at in (road, side))
        if not floor:
            continue
        if not (street and floor.surface != street.surface and floor.point.z > street.point.z - 0.01):
            second_best.append((floor.point, heading_of(way)))
        elif taken.claim(floor.point):
            yield floor.point, heading_of(way)
    yield from (place for place in second_best if taken.claim(place[0]))


def _street_slots(core: CityContext, most: int) -> Iterator[tuple[Vec3, Vec3]]:
    """Points of the lanes, with their directions, in a seeded order."""
    lanes = core.layout.lanes
    counts = np.maximum(np.ceil(lanes["length"] / _PAVEMENT_SLOT), 1).astype(np.int64)
    firsts, total = counts.cumsum() - counts, int(counts.sum())
    slots = generator(core).choice(total, min(most, total), replace=False)
    for slot, row in zip(slots.tolist(), firsts.searchsorted(slots, "right") - 1, strict=True):
        start, way = (Vec3(*lanes[name][row].tolist()) for name in ("start", "direction"))
        yield start + way * ((slot - int(firsts[row])) * _PAVEMENT_SLOT), way


class _OccupiedPlaces:
    """People and the places given out, by their square of a grid, so that only neighbours are compared."""

    def __init__(self, core: CityContext, room: float) -> None:
        self._core, self._room, self.count = core, room, 0
        self._side = max(room, room / 2 + _ELBOW_ROOM)
        self._squares: dict[tuple[int, int], list[tuple[Vec3, float]]] = {}
        for position in core.people["position"].tolist():
            self._keep_clear(Vec3(*position), room / 2 + _ELBOW_ROOM)

    def claim(self, feet: Vec3) -> bool:
        """Take the place, if it is free."""
        x, y = self._square_of(feet)
        around = itertools.product((x - 1, x, x + 1), (y - 1, y, y + 1))
        neighbours = (other for square in around for other in self._squares.get(square, ()))
        if any(math.dist(feet, point) <= reach for point, reach in neighbours):
            return False
        if is_in_level(self._core, feet) or not _is_clear_of_bodies(self._core, feet, self._room / 2):
            return False
        self._keep_clear(feet, self._room)
        self.count += 1
        return True

    def _keep_clear(self, point: Vec3, reach: float) -> None:
        self._squares.setdefault(self._square_of(point), []).append((point, reach))

    def _square_of(self, point: Vec3) -> tuple[int, int]:
        return math.floor(point.x / self._side), math.floor(point.y / self._side)
