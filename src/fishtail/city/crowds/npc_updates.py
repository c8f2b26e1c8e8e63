"""The rules that have the city's own people think, and when those get out of their cars and back in."""

import math
from typing import Any

import numpy as np

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.crowds.panic import scare
from fishtail.city.crowds.pedestrians import think
from fishtail.city.crowds.perception import MOST_POINTS, TrafficTables
from fishtail.city.crowds.traffic import drive_traffic
from fishtail.city.people.lifecycle import set_post
from fishtail.city.people.posture import is_bystander
from fishtail.city.seats.boarding import start_boarding
from fishtail.city.seats.interaction import is_in_reach, refusal
from fishtail.city.seats.seating import put_out, seat_holders
from fishtail.city.state.tables import CHASER, NOBODY, PLAYER, SIT, STAND, PersonState
from fishtail.compute.kernels import bound_on_first_call
from fishtail.compute.vectors import axes_of, quat

_DECIDING = 0.25  # s between two decisions to get in or out
_OVERTURNED = 0.5  # the upright part of its roof's normal
_NEAR, _HELD_UP, _FAR = 16.0, 35.0, 45.0  # m from a quarry
_QUARRY_STANDS = 3.0  # m/s
_LONG_WAIT = 2.0  # s

_think: Any = bound_on_first_call(think)
_drive_traffic: Any = bound_on_first_call(drive_traffic)


def move_crowds(core: CityContext) -> None:
    if core.has_crowd:
        _think(core.scene, core.level.terrain, core.players, core.ledger.seed, core.tick)


def move_traffic(core: CityContext) -> None:
    if not core.has_crowd:
        return
    body_store, cars = core.body_store, core.cars
    tables: Any = (
        core.layout.lanes,
        cars,
        core.car_indices,
        body_store.vehicle_params.rows,
        body_store.vehicles.rows,
    )
    core.refile()
    roads = TrafficTables._make((*tables, body_store.controls.rows, np.zeros((MOST_POINTS, 2))))
    _drive_traffic(core.scene, roads, core.level.terrain, core.ledger.seed, core.tick)
    if core.is_due(_DECIDING):
        _abandon_cars(core)
        _mount_and_dismount(core)


def is_usable(car: VehicleRows) -> bool:
    is_upright = axes_of(quat(car.body.orientation)).up.z > _OVERTURNED
    return is_upright and car.state.health > 0.0 and not car.state.burning


def _abandon_cars(core: CityContext) -> None:
    people, cars = core.people, core.cars
    if not len(core.body_store.bodies.rows):
        return
    x, y, _, _ = core.body_store.bodies.rows["orientation"][core.body_store.vehicle_params.rows["body"]].T
    lost = cars["burning"] | (cars["health"] <= 0.0) | (1 - 2 * (x * x + y * y) <= _OVERTURNED)
    aboard = (
        (people["act"] == SIT) & (people["kind"] != PLAYER) & ~people["manual"] & (people["health"] > 0.0)
    )
    for person in (
        core.people_where(aboard & np.isin(people["vehicle"], cars["id"][lost])) if lost.any() else ()
    ):
        car = core.car(person.vehicle)
        if car and car.ground_speed <= core.rules.boarding_speed:
            put_out(core, person, car)
            scare(core, person, car.centre)
            if is_bystander(person) and person.ambient:
                set_post(core, person)


def _mount_and_dismount(core: CityContext) -> None:
    people = core.people
    chosen = (people["kind"] >= CHASER) & (people["health"] > 0.0) & ~people["manual"]
    distances = np.linalg.norm(people["quarry_at"] - people["position"], axis=1)
    stands = (people["quarry_vehicle"] == NOBODY) | (
        np.linalg.norm(people["quarry_velocity"], axis=1) < _QUARRY_STANDS
    )
    arrived = people["hunting"] & people["sees_quarry"] & stands & (distances < _HELD_UP)
    for person in core.people_where(chosen & (people["act"] == SIT) & arrived):
        _dismount(core, person)
    left_behind = ~people["hunting"] | (distances > np.where(stands, _FAR, _NEAR))
    for person in core.people_where(chosen & (people["act"] == STAND) & (left_behind | people["returning"])):
        _mount(core, person, bool(left_behind[core.person_row(person.id)]))


def _dismount(core: CityContext, person: PersonState) -> None:
    car = core.car(person.vehicle)
    assert car
    is_there = math.dist(person.quarry_at, person.position) < _NEAR or car.state.stood > _LONG_WAIT
    if is_there and car.ground_speed <= core.rules.boarding_speed:
        person.own_car = car.id
        put_out(core, person, car)


def _mount(core: CityContext, person: PersonState, wants_to: bool) -> None:
    car = core.car(person.own_car) if wants_to else None
    holders = seat_holders(core, car) if car else {}
    seat = next((seat for seat in range(len(car.spec.seats)) if seat not in holders), None) if car else None
    is_taken = any(holder.kind != person.kind for holder in holders.values())
    person.returning = bool(car and seat is not None and is_usable(car) and not is_taken)
    if car and person.returning and is_in_reach(core, person, car) and not refusal(core, person, car):
        person.returning = False
        start_boarding(core, person, car, seat or 0)
