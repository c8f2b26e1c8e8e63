"""Filling a city and keeping it filled: new traffic, spawners, and clearing what is left over."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.crowds.npc_updates import is_usable
from fishtail.city.crowds.spawn_points import (
    Place,
    are_in_sight,
    is_clear,
    lane_places,
    open_places,
    pavement_places,
)
from fishtail.city.people.lifecycle import add_person, remove_person
from fishtail.city.seats.seating import sit
from fishtail.city.state.row_view import row_at
from fishtail.city.state.tables import (
    CHASER,
    DRIVER,
    DUMMY,
    NOBODY,
    PEDESTRIAN,
    POLICE,
    SIT,
    STAND,
    PersonState,
    SpawnerState,
)
from fishtail.common.errors import InputError
from fishtail.compute.records import Rows
from fishtail.compute.vectors import Vec3
from fishtail.spec.loading import load_vehicle
from fishtail.world import commands

ENDLESS = 1e6  # rounds

_TRAFFIC = (
    *("compact", "compact", "compact", "sedan", "sedan", "sedan", "taxi", "taxi", "suv", "suv"),
    *("van", "pickup", "muscle", "sports", "scooter", "motorbike"),
)
_PURSUIT_CARS = {CHASER: "muscle", POLICE: "police-car"}
_UPKEEP = 0.5  # s
_STUCK, _STUCK_IN_SIGHT = 30.0, 120.0  # s of getting nowhere, after which a car is towed
_LITTER = 24  # abandoned cars, or people, past which the oldest goes even in sight
_TAKEN = 8.0  # m from its spawner


def populate(
    core: CityContext, traffic: int, pedestrians: int, chasers: int, police: int, weapon: int
) -> None:
    has_streets, motors = len(core.layout.lanes) > 0, traffic + chasers + police
    if traffic and not has_streets:
        raise InputError(
            f"the level {core.level.name!r} has no streets for traffic; add some to its fixtures"
        )
    road = _enough(lane_places(core, False) if has_streets else open_places(core, 9.0), motors, "vehicles")
    posts = _enough(pavement_places(core, pedestrians), pedestrians, "pedestrians")
    for place, kind in zip(road, [DRIVER] * traffic + [CHASER] * chasers + [POLICE] * police, strict=True):
        person = _add_driver(core, place, kind)
        if kind != DRIVER and weapon:
            person.weapon, person.stock[weapon] = weapon, 1.0 + ENDLESS
    for feet, heading in posts:
        add_person(core, PEDESTRIAN, feet, heading, 0)
    core.ledger.traffic += traffic
    if not core.ledger.populated:
        core.ledger.populated = True
        for dummy in core.layout.dummies:
            add_person(core, DUMMY, Vec3(*dummy.at), dummy.heading, 0)
        _tend_spawners(core)


def keep_up(core: CityContext) -> None:
    if not (core.ledger.populated and core.is_due(_UPKEEP)):
        return
    _clear_away(core)
    _tend_spawners(core)
    people = core.people
    driving = (people["act"] == SIT) & (people["seat"] == 0) & (people["health"] > 0.0)
    stuck = core.cars_where(
        (core.cars["stuck"] > _STUCK)
        & np.isin(core.cars["id"], people["vehicle"][driving & (people["kind"] >= DRIVER)])
    )
    if stuck:
        _tow(core, max(stuck, key=lambda car: car.state.stuck))
    missing = core.ledger.traffic - int((driving & people["ambient"]).sum())
    stranded = people["id"][
        people["motorised"] & (people["act"] == STAND) & ~people["returning"] & ~people["manual"]
    ]
    for person_id in stranded.tolist():
        _give_new_car(core, person_id)
    for _ in range(min(missing, 1 + core.ledger.traffic // 100)):
        if place := next(lane_places(core, True), None):
            _add_driver(core, place, DRIVER)


def _enough(places: Iterator[Place], count: int, what: str) -> list[Place]:
    found = list(itertools.islice(places, count))
    if len(found) < count:
        raise InputError(f"the level has room for about {len(found):,} more {what}, and not for {count:,}")
    return found


def _add_car(core: CityContext, name: str, place: Place, pursuit: bool = False) -> VehicleRows:
    car_id = core.simulation.next_id
    core.submit(commands.Spawn(load_vehicle(name), place[0], place[1], 0.0, 0, pursuit))
    car = core.car(car_id)
    assert car
    car.state.ambient, car.state.used_tick = True, core.tick
    return car


def _add_driver(core: CityContext, place: Place, kind: int) -> PersonState:
    name = _PURSUIT_CARS.get(kind) or _TRAFFIC[int(core.chance(core.simulation.next_id) * len(_TRAFFIC))]
    car = _add_car(core, name, place, kind == POLICE)
    person = add_person(core, kind, *place, 0)
    person.ambient, person.motorised, person.own_car = kind == DRIVER, kind != DRIVER, car.id
    sit(core, person, car, 0)
    return person


def _give_new_car(core: CityContext, person_id: int) -> None:
    """To a pursuer who has lost its own, while nobody looks."""
    person = core.person(person_id)
    assert person
    car = core.car(person.own_car)
    if (car and is_usable(car) and not core.driver(car.id)) or are_in_sight(
        core, np.array([person.position])
    )[0]:
        return
    if place := next(lane_places(core, True), None):
        car = _add_car(core, _PURSUIT_CARS[person.kind], place, person.kind == POLICE)
        person.own_car = car.id
        sit(core, person, car, 0)


def _tow(core: CityContext, car: VehicleRows) -> None:
    may_go = car.state.stuck > _STUCK_IN_SIGHT or not are_in_sight(core, np.array([car.centre]))[0]
    if may_go and (place := next(lane_places(core, True), None)):
        car.state.stuck, car.state.on_lane = 0.0, False
        core.ledger.towed += 1
        core.submit(commands.Place(car.id, *place, 0.0))


def _clear_away(core: CityContext) -> None:
    people, cars = core.people, core.cars
    keepers = (people["health"] > 0.0) | ~people["ambient"]
    in_use = np.isin(cars["id"], people["vehicle"][keepers]) | np.isin(
        cars["id"], core.store.tables["posts"].rows["vehicle"]
    )
    cars["used_tick"][in_use & (cars["id"] > 0)] = core.tick
    awaited = np.isin(cars["id"], people["own_car"][people["motorised"]]) & (cars["health"] > 0.0)
    left = cars["ambient"] & ~in_use & ~cars["burning"] & ~awaited
    for car_id in _leftovers(core, cars["id"][left], cars["used_tick"][left], core.car_positions()[left]):
        for person_id in [person.id for person in core.occupants(car_id)]:
            remove_person(core, person_id)
        core.submit(commands.Remove(car_id))
    people = core.people
    loose = people["ambient"] & (people["vehicle"] == NOBODY)
    for person_id in _leftovers(core, people["id"][loose], people["since"][loose], people["position"][loose]):
        remove_person(core, person_id)


def _leftovers(core: CityContext, ids: Rows, since: Rows, positions: Rows) -> list[int]:
    if not len(ids):
        return []
    gone = (since <= core.tick - core.ticks(core.rules.abandon_time)) & ~are_in_sight(core, positions)
    if (~gone).sum() > _LITTER:
        gone[np.where(gone, np.inf, since).argmin()] = True
    return sorted(ids[gone].tolist())


def _tend_spawners(core: CityContext) -> None:
    for row, spawner in enumerate(core.layout.spawners):
        post, point = row_at(SpawnerState, core.store.tables["posts"], row), Vec3(*spawner.at)
        if post.vehicle:
            car = core.car(post.vehicle)
            if not car or car.state.health <= 0.0 or math.dist(car.body.position, point) > _TAKEN:
                post.vehicle, post.ready_tick = NOBODY, core.after(core.rules.spawner_time)
        elif core.tick >= post.ready_tick and is_clear(core, point, load_vehicle(spawner.vehicle).width):
            post.vehicle = _add_car(core, spawner.vehicle, (point, spawner.heading)).id
