"""The systems that run the NPC kernels, and decide when NPCs get into and out of cars."""

import math
from typing import Any

import numpy as np

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.crowds.pedestrians import steer_pedestrians
from fishtail.city.crowds.perception import MAX_PATH_POINTS, TrafficTables
from fishtail.city.crowds.traffic import drive_traffic
from fishtail.city.people.lifecycle import set_home
from fishtail.city.people.panic import scare
from fishtail.city.people.posture import is_bystander
from fishtail.city.seats.boarding import start_boarding
from fishtail.city.seats.interaction import boarding_refusal, is_in_reach
from fishtail.city.seats.seating import eject, seat_reservations
from fishtail.city.state.tables import CHASER, NOBODY, PLAYER, SIT, STAND, PersonState
from fishtail.compute.kernels import bound_on_first_call
from fishtail.compute.vectors import axes_of, quat

_BOARDING_INTERVAL = 0.25  # s between decisions to get in or out
_MIN_UP_Z = 0.5  # z of the up axis, below which a car is overturned
_DISMOUNT_DISTANCE, _BLOCKED_DISMOUNT_DISTANCE, _REMOUNT_DISTANCE = 16.0, 35.0, 45.0  # m from the target
_TARGET_REST_SPEED = 3.0  # m/s
_BLOCKED_TIME = 2.0  # s
_MAX_BOARDING_TRIES = 2  # at a blocked door, after which a pursuer leaves its car for good

_steer_pedestrians: Any = bound_on_first_call(steer_pedestrians)
_drive_traffic: Any = bound_on_first_call(drive_traffic)


def update_pedestrians(context: CityContext) -> None:
    if context.has_crowd:
        _steer_pedestrians(
            context.tables, context.level.terrain, context.players, context.globals.seed, context.tick
        )


def update_traffic(context: CityContext) -> None:
    if not context.has_crowd:
        return
    body_store, cars = context.body_store, context.cars
    tables: Any = (
        context.fixtures.lanes,
        cars,
        context.car_indices,
        body_store.vehicle_params.rows,
        body_store.vehicles.rows,
    )
    context.rebuild_spatial_hashes()
    scratch = (np.zeros((MAX_PATH_POINTS, 2)), np.empty(len(context.fixtures.lanes)))
    traffic = TrafficTables._make((*tables, body_store.controls.rows, *scratch))
    _drive_traffic(context.tables, traffic, context.level.terrain, context.globals.seed, context.tick)
    if context.is_due(_BOARDING_INTERVAL):
        _abandon_cars(context)
        _mount_and_dismount(context)


def is_usable(car: VehicleRows) -> bool:
    is_upright = axes_of(quat(car.body.orientation)).up.z > _MIN_UP_Z
    return is_upright and car.state.health > 0.0 and not car.state.burning


def _abandon_cars(context: CityContext) -> None:
    people, cars = context.people, context.cars
    if not len(context.body_store.bodies.rows):
        return
    x, y, _, _ = context.body_store.bodies.rows["orientation"][
        context.body_store.vehicle_params.rows["body"]
    ].T
    unusable = cars["burning"] | (cars["health"] <= 0.0) | (1 - 2 * (x * x + y * y) <= _MIN_UP_Z)
    for lame in context.cars_where(cars["stuck"] > 2 * context.rules.untangle_time):
        if context.flat_tyres(lame).any():
            unusable[lame.index] = True
            people["own_car"][(people["own_car"] == lame.id) & (people["kind"] != PLAYER)] = NOBODY
    aboard = (
        (people["act"] == SIT) & (people["kind"] != PLAYER) & ~people["manual"] & (people["health"] > 0.0)
    )
    for person in (
        context.people_where(aboard & np.isin(people["vehicle"], cars["id"][unusable]))
        if unusable.any()
        else ()
    ):
        car = context.car(person.vehicle)
        if car and car.ground_speed <= context.rules.boarding_speed:
            eject(context, person, car)
            car.state.stuck = 0.0
            scare(context, person, car.centre)
            if is_bystander(person) and person.ambient:
                set_home(context, person)


def _mount_and_dismount(context: CityContext) -> None:
    people = context.people
    selected = (people["kind"] >= CHASER) & (people["health"] > 0.0) & ~people["manual"]
    distances = np.linalg.norm(people["quarry_at"] - people["position"], axis=1)
    target_stopped = (people["quarry_vehicle"] == NOBODY) | (
        np.linalg.norm(people["quarry_velocity"], axis=1) < _TARGET_REST_SPEED
    )
    arrived = (
        people["hunting"] & people["sees_quarry"] & target_stopped & (distances < _BLOCKED_DISMOUNT_DISTANCE)
    )
    for person in context.people_where(selected & (people["act"] == SIT) & arrived):
        _dismount(context, person)
    left_behind = ~people["hunting"] | (
        distances > np.where(target_stopped, _REMOUNT_DISTANCE, _DISMOUNT_DISTANCE)
    )
    for person in context.people_where(
        selected & (people["act"] == STAND) & (left_behind | people["returning"])
    ):
        _mount(context, person, bool(left_behind[context.person_row(person.id)]))


def _dismount(context: CityContext, person: PersonState) -> None:
    car = context.car(person.vehicle)
    assert car
    is_there = (
        math.dist(person.quarry_at, person.position) < _DISMOUNT_DISTANCE or car.state.stood > _BLOCKED_TIME
    )
    if is_there and car.ground_speed <= context.rules.boarding_speed:
        person.own_car, person.boarding_tries = car.id, 0
        eject(context, person, car)


def _mount(context: CityContext, person: PersonState, wants_to: bool) -> None:
    if person.boarding_tries >= _MAX_BOARDING_TRIES:
        person.own_car, person.boarding_tries = NOBODY, 0
    car = context.car(person.own_car) if wants_to else None
    reservations = seat_reservations(context, car) if car else {}
    seat = (
        next((seat for seat in range(len(car.spec.seats)) if seat not in reservations), None) if car else None
    )
    is_taken = any(holder.kind != person.kind for holder in reservations.values())
    person.returning = bool(car and seat is not None and is_usable(car) and not is_taken)
    if (
        car
        and person.returning
        and is_in_reach(context, person, car)
        and not boarding_refusal(context, person, car)
    ):
        person.returning = False
        person.boarding_tries += 1
        start_boarding(context, person, car, seat or 0)
