"""Where traffic and pedestrians may appear, and what a player can see."""

from collections.abc import Iterator

import numpy as np

from fishtail.city.core import Core
from fishtail.city.crowds.lanes import LANE_OFFSET
from fishtail.city.lookup import heading_of, toward
from fishtail.city.people.lives import free_spawn_point
from fishtail.city.probing import LEVEL, floor_under, has_room
from fishtail.city.tables import NOBODY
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


def generator(core: Core) -> np.random.Generator:
    """One that follows from the state, so that it leaves nothing to keep."""
    return np.random.default_rng([core.ledger.seed, core.tick, core.simulation.next_id])


def are_in_sight(core: Core, points: Floats) -> Rows:
    eyes = core.people["position"][core.players]
    seen: Rows = np.asarray(
        (np.linalg.norm(points[:, None] - eyes, axis=2) < core.rules.sight_range).any(axis=1)
    )
    return seen


def is_clear(core: Core, point: Vec3, reach: float) -> bool:
    """Of bodies and people."""
    bodies, radii = core.body_store.bodies.rows["position"], core.body_store.body_params.rows["radius"]
    by_body = np.linalg.norm(bodies - point, axis=1) < reach + radii
    return (
        not by_body.any()
        and not (np.linalg.norm(core.people["position"] - point, axis=1) < reach + 1.0).any()
    )


def lane_places(core: Core, unseen: bool) -> Iterator[Place]:
    """Every free one, in a seeded order."""
    lanes = core.layout.lanes
    for slot in generator(core).permutation(len(lanes) * _SLOTS_A_LANE).tolist():
        lane, along = lanes[slot // _SLOTS_A_LANE], (slot % _SLOTS_A_LANE + 0.3) * _SLOT
        point = Vec3(*(lane["start"] + lane["direction"] * along).tolist())
        is_hidden = not unseen or not are_in_sight(core, np.array([point]))[0]
        if along < lane["length"] - 3.0 and is_hidden and is_clear(core, point, _CLEAR_ROUND):
            yield point, heading_of(vec(lane["direction"]))


def open_places(core: Core, count: int, room: float) -> Iterator[Place]:
    """Round the first spawn point, each with `room` clear of the others."""
    random, taken = generator(core), list[Vec3]()
    middle, _ = free_spawn_point(core, 0, None, NOBODY)
    spread = max(_OPEN_GROUND, 2 * room * count**0.5)
    for _ in range(_TRIES * count):
        point = middle + toward(random.uniform(0, 2 * np.pi)) * (spread * random.uniform(0.1, 1.0) ** 0.5)
        floor = floor_under(core, point + UP * 3 * _HEADROOM, 6 * _HEADROOM, LEVEL)
        if floor and _is_free(core, floor.point, room, taken):
            yield floor.point, float(random.uniform(-np.pi, np.pi))


def pavement_places(core: Core, count: int) -> Iterator[Place]:
    """Beside the streets: on ground of another kind than the road's, for as long as there is any."""
    lanes, random, taken = core.layout.lanes, generator(core), list[Vec3]()
    for attempt in range(_TRIES * count if len(lanes) else 0):
        lane = lanes[random.integers(len(lanes))]
        way = Vec3(*lane["direction"].tolist())
        road = Vec3(*lane["start"].tolist()) + way * float(random.uniform(0, lane["length"])) + UP * _HEADROOM
        side = road + Vec3(way.y, -way.x, 0.0) * (_PAVEMENT - LANE_OFFSET)
        street, floor = (floor_under(core, point, 2 * _HEADROOM, LEVEL) for point in (road, side))
        is_pavement = (
            street and floor and floor.surface != street.surface and floor.point.z > street.point.z - 0.01
        )
        will_do = is_pavement or attempt > _TRIES * count // 2
        if floor and will_do and _is_free(core, floor.point, 1.0, taken):
            yield floor.point, heading_of(way)
    yield from open_places(core, count, 1.0) if not len(lanes) else ()


def _is_free(core: Core, feet: Vec3, room: float, taken: list[Vec3]) -> bool:
    """And take it if so."""
    is_apart = not taken or np.linalg.norm(np.subtract(taken, feet), axis=1).min() > room
    is_free = bool(is_apart) and has_room(core, feet, 0) and is_clear(core, feet, room / 2)
    taken += [feet] * is_free
    return is_free
