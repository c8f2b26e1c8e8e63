"""Spawns traffic and pedestrians, keeps their numbers up, and despawns what is abandoned."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.crowds.npc_updates import is_usable
from fishtail.city.crowds.spawn_points import (
    SpawnPoint,
    are_in_sight,
    is_clear,
    is_hidden,
    lane_spawn_points,
    open_spawn_points,
    pavement_spawn_points,
    unseen_lane_point,
)
from fishtail.city.economy.pickups import add_level_pickups, level_items
from fishtail.city.economy.trunks import stock_trunk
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
from fishtail.compute.vectors import Vec3, vec
from fishtail.spec.loading import load_vehicle
from fishtail.world import commands

STRAY_RANGE = 3.0  # times sight_range, beyond which a pursuer is no longer in a chase
_UNLIMITED_AMMO = 1e6  # rounds

_TRAFFIC_CLASSES = (
    *("compact", "compact", "compact", "sedan", "sedan", "sedan", "taxi", "taxi", "suv", "suv"),
    *("van", "pickup", "muscle", "sports", "scooter", "motorbike"),
)
_PURSUIT_CARS = {CHASER: "muscle", POLICE: "police-car"}
POPULATION_INTERVAL = 0.5  # s
_MAX_ABANDONED = 24  # cars or people; beyond this the oldest is despawned even in sight
_SPAWNER_RADIUS = 8.0  # m that a vehicle must move for its spawner to replace it


def populate(
    context: CityContext, traffic: int, pedestrians: int, chasers: int, police: int, weapon: int
) -> None:
    has_streets, vehicle_count = len(context.fixtures.lanes) > 0, traffic + chasers + police
    if traffic and not has_streets:
        raise InputError(
            f"the level {context.level.name!r} has no streets for traffic; add some to its fixtures"
        )
    items = level_items(context)
    road = _take_spawn_points(
        lane_spawn_points(context, False) if has_streets else open_spawn_points(context, 9.0),
        vehicle_count,
        "vehicles",
    )
    homes = _take_spawn_points(pavement_spawn_points(context, pedestrians), pedestrians, "pedestrians")
    for place, kind in zip(road, [DRIVER] * traffic + [CHASER] * chasers + [POLICE] * police, strict=True):
        person = add_driver(context, place, kind)
        if kind != DRIVER:
            arm_npc(person, weapon)
    for feet, heading in homes:
        add_person(context, PEDESTRIAN, feet, heading, 0)
    context.globals.traffic += traffic
    if not context.globals.populated:
        context.globals.populated = True
        for dummy in context.fixtures.dummies:
            add_person(context, DUMMY, Vec3(*dummy.at), dummy.heading, 0)
        add_level_pickups(context, items)
        _update_spawners(context)


def arm_npc(person: PersonState, weapon: int) -> None:
    if weapon:
        person.weapon, person.stock[weapon] = weapon, 1.0 + _UNLIMITED_AMMO


def maintain_population(context: CityContext) -> None:
    _dismiss_temporary(context)
    if context.cars["ambient"].any() or context.people["ambient"].any():
        _despawn_abandoned(context)
    if not context.globals.populated:
        return
    _update_spawners(context)
    people = context.people
    driving = (people["act"] == SIT) & (people["seat"] == 0) & (people["health"] > 0.0)
    stuck = context.cars_where(
        (context.cars["stuck"] > context.rules.tow_time)
        & np.isin(
            context.cars["id"], people["vehicle"][driving & (people["kind"] >= DRIVER) & ~people["manual"]]
        )
    )
    if hidden := [car for car in stuck if is_hidden(context, car.centre)]:
        _tow(context, max(hidden, key=lambda car: car.state.stuck))
    missing = context.globals.traffic - int((driving & people["ambient"] & ~people["temporary"]).sum())
    stranded = people["id"][
        people["motorised"] & (people["act"] == STAND) & ~people["returning"] & ~people["manual"]
    ]
    for person_id in stranded.tolist():
        _give_new_car(context, person_id)
    for _ in range(min(missing, 1 + context.globals.traffic // 100)):
        if place := unseen_lane_point(context):
            add_driver(context, place, DRIVER)


def _take_spawn_points(places: Iterator[SpawnPoint], count: int, what: str) -> list[SpawnPoint]:
    found = list(itertools.islice(places, count))
    if len(found) < count:
        raise InputError(f"the level has room for about {len(found):,} more {what}, and not for {count:,}")
    return found


def add_car(
    context: CityContext, name: str, place: SpawnPoint, pursuit: bool = False, group: int = 0
) -> VehicleRows:
    car_id = context.simulation.next_id
    context.submit(commands.Spawn(load_vehicle(name), place[0], place[1], 0.0, group, pursuit))
    car = context.car(car_id)
    assert car
    car.state.ambient, car.state.used_tick = True, context.tick
    stock_trunk(context, car)
    return car


def add_driver(
    context: CityContext,
    place: SpawnPoint,
    kind: int,
    name: str = "",
    group: int = 0,
    temporary: bool = False,
) -> PersonState:
    name = (
        name
        or _PURSUIT_CARS.get(kind)
        or _TRAFFIC_CLASSES[int(context.random_unit(context.simulation.next_id) * len(_TRAFFIC_CLASSES))]
    )
    car = add_car(context, name, place, kind == POLICE, group)
    person = add_person(context, kind, *place, group)
    person.ambient, person.temporary = kind == DRIVER or temporary, temporary
    person.motorised, person.own_car = not person.ambient, car.id
    sit(context, person, car, 0)
    return person


def _give_new_car(context: CityContext, person_id: int) -> None:
    """Give a new car to a pursuer who has lost its own, if no player can see it."""
    person = context.person(person_id)
    assert person
    car = context.car(person.own_car)
    if (car and is_usable(car) and not context.driver(car.id)) or not is_hidden(
        context, vec(person.position)
    ):
        return
    if place := unseen_lane_point(context):
        car = add_car(context, _PURSUIT_CARS[person.kind], place, person.kind == POLICE)
        person.own_car = car.id
        sit(context, person, car, 0)


def _tow(context: CityContext, car: VehicleRows) -> None:
    if place := unseen_lane_point(context, must_be_hidden=True):
        car.state.stuck, car.state.turned_at, car.state.turn_until, car.state.on_lane = 0.0, 0.0, 0, False
        context.globals.towed += 1
        context.submit(commands.Place(car.id, *place, 0.0))


def _dismiss_temporary(context: CityContext) -> None:
    """Remove, with their cars, the police and the former casts of missions who have nothing left to do."""
    people = context.people
    if not (spare := people["temporary"] & (people["cast_for"] == NOBODY) & (people["act"] == SIT)).any():
        return
    distances = np.linalg.norm(people["quarry_at"] - people["position"], axis=1)
    spare &= ~people["hunting"] | (distances > STRAY_RANGE * context.rules.sight_range)
    for person_id in people["id"][spare & (people["since"] < context.tick - context.ticks(1.0))].tolist():
        person = context.person(person_id)
        assert person
        car = context.car(person.vehicle)
        if (
            car
            and car.state.ambient
            and len(context.occupants(car.id)) == 1
            and is_hidden(context, car.centre)
        ):
            remove_person(context, person_id)
            context.submit(commands.Remove(car.id))


def _despawn_abandoned(context: CityContext) -> None:
    people, cars = context.people, context.cars
    retained = (people["health"] > 0.0) | ~people["ambient"]
    in_use = np.isin(cars["id"], people["vehicle"][retained]) | np.isin(
        cars["id"], context.store.tables["posts"].rows["vehicle"]
    )
    cars["used_tick"][in_use & (cars["id"] > 0)] = context.tick
    awaited = np.isin(cars["id"], people["own_car"][people["motorised"]]) & (cars["health"] > 0.0)
    abandoned = cars["ambient"] & ~in_use & ~cars["burning"] & ~awaited
    abandoned &= (cars["kept_by"] == NOBODY) & (cars["cast_for"] == NOBODY)
    for car_id in _ids_to_despawn(
        context, cars["id"][abandoned], cars["used_tick"][abandoned], context.car_positions()[abandoned]
    ):
        for person_id in [person.id for person in context.occupants(car_id)]:
            remove_person(context, person_id)
        context.submit(commands.Remove(car_id))
    people = context.people
    loose = people["ambient"] & (people["vehicle"] == NOBODY) & (people["cast_for"] == NOBODY)
    for person_id in _ids_to_despawn(
        context, people["id"][loose], people["since"][loose], people["position"][loose]
    ):
        remove_person(context, person_id)


def _ids_to_despawn(context: CityContext, ids: Rows, since: Rows, positions: Rows) -> list[int]:
    if not len(ids):
        return []
    gone = (since <= context.tick - context.ticks(context.rules.abandon_time)) & ~are_in_sight(
        context, positions
    )
    if (~gone).sum() > _MAX_ABANDONED:
        gone[np.where(gone, np.inf, since).argmin()] = True
    return sorted(ids[gone].tolist())


def _update_spawners(context: CityContext) -> None:
    for row, spawner in enumerate(context.fixtures.spawners):
        state, point = row_at(SpawnerState, context.store.tables["posts"], row), Vec3(*spawner.at)
        if state.vehicle:
            car = context.car(state.vehicle)
            if not car or car.state.health <= 0.0 or math.dist(car.body.position, point) > _SPAWNER_RADIUS:
                state.vehicle, state.ready_tick = NOBODY, context.after(context.rules.spawner_time)
        elif context.tick >= state.ready_tick and is_clear(
            context, point, load_vehicle(spawner.vehicle).width
        ):
            state.vehicle = add_car(context, spawner.vehicle, (point, spawner.heading)).id
