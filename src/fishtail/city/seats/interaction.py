"""Decides what the interact control would do. Both the prompt and the action use this."""

import math
from typing import Literal, NamedTuple

import numpy as np

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.doors import Footprint, door_accesses
from fishtail.city.hit_points import may_hurt
from fishtail.city.people.ladders import ladder_in_reach
from fishtail.city.queries import SOLIDS, Ray, cast
from fishtail.city.seats.seating import free_exit, seat_reservations
from fishtail.city.state.tables import SIT, STAND, PersonState
from fishtail.collision.box_overlap import reach_along
from fishtail.compute.vectors import UP, vec
from fishtail.vehicle.dynamic_ground import box_of
from fishtail.world.query_kernels import NOTHING

Action = Literal["get-in", "ride", "carjack", "get-out", "bail-out", "blocked", "climb"]

_PROMPTS = {
    "get-in": "Get in",
    "ride": "Get in as passenger",
    "carjack": "Carjack",
    "get-out": "Get out",
    "bail-out": "Bail out",
    "blocked": "The doors are blocked",
    "climb": "Climb",
}
_MAX_HEIGHT_DIFFERENCE = 2.2  # m
_RESTING_GAP = 0.4  # m of ground clearance, within which an overturned vehicle is not airborne


class Interaction(NamedTuple):
    """What pressing `interact` would do, from `Person.interaction`.

    `action` is "get-in", "ride", "carjack", "get-out", "bail-out", "blocked" or "climb". `vehicle` is the
    vehicle's id and `seat` is the seat's index; both are None for "climb".
    """

    action: Action
    vehicle: int | None = None  # its id
    seat: int | None = None

    @property
    def prompt(self) -> str:
        """English text to show the player, such as "Get in"."""
        return _PROMPTS[self.action]


def interaction_of(context: CityContext, person: PersonState) -> Interaction | None:
    if person.health <= 0.0:
        return None
    if person.act == SIT:
        car = context.car(person.vehicle)
        return _exit_interaction(context, person, car) if car else None
    if person.act != STAND:
        return None
    if ladder_in_reach(context, person):
        return Interaction("climb")
    offers = (entry_interaction(context, person, car) for car in _cars_in_reach(context, person))
    return next(filter(None, offers), None)


def boarding_refusal(context: CityContext, person: PersonState, car: VehicleRows) -> str | None:
    """The reason that a person cannot board a vehicle, ignoring distance, or None."""
    if car.state.health <= 0.0:
        return "it is a wreck"
    if car.ground_speed > context.rules.boarding_speed:
        return "it is moving"
    if car.is_locked_to(person):
        return "a garage keeps it"
    return "it is in another group" if car.entry.group != person.group else None


def is_in_reach(context: CityContext, person: PersonState, car: VehicleRows) -> bool:
    x, y, z = car.centre - vec(person.position)
    return (
        math.hypot(x, y) <= car.spec.length / 2 + context.rules.vehicle_reach
        and abs(z) < _MAX_HEIGHT_DIFFERENCE
    )


def entry_interaction(context: CityContext, person: PersonState, car: VehicleRows) -> Interaction | None:
    reservations, footprint = seat_reservations(context, car), Footprint(context, car)
    driver = reservations.get(0)
    if driver is None:
        return Interaction("get-in", car.id, 0)
    may_carjack = driver.act == SIT and (driver.health <= 0.0 or may_hurt(context, driver, person.id))
    if may_carjack and _is_at_drivers_door(person, car, footprint):
        return Interaction("carjack", car.id, 0)
    here = footprint.local(vec(person.position))
    distances = {
        seat: footprint.route(here, footprint.entry_point(door_accesses(car.spec, seat)[0]))[1]
        for seat in range(len(car.spec.seats))
        if seat not in reservations
    }
    return Interaction("ride", car.id, min(distances, key=distances.__getitem__)) if distances else None


def _cars_in_reach(context: CityContext, person: PersonState) -> list[VehicleRows]:
    if not len(context.body_store.bodies.rows):
        return []
    distances = np.linalg.norm(context.car_positions() - person.position, axis=1)
    radii = context.body_store.body_params.rows["radius"][context.body_store.vehicle_params.rows["body"]]
    cars = context.cars_where(distances < 2 * radii + context.rules.vehicle_reach)
    cars = [
        car
        for car in cars
        if is_in_reach(context, person, car) and not boarding_refusal(context, person, car)
    ]
    return sorted(cars, key=lambda car: math.dist(car.centre, person.position))


def _is_at_drivers_door(person: PersonState, car: VehicleRows, footprint: Footprint) -> bool:
    own, *others = door_accesses(car.spec, 0)
    position, seat_y = vec(person.position), car.spec.seats[0].at[1]
    if own.door < 0 and seat_y == 0.0:
        return any(footprint.is_beside(access, position) for access in (own, *others))
    if not footprint.is_beside(own, position):
        return False
    # Where the driver sits across an aisle from its door, as in a bus, the other doors are for passengers.
    other_doors = (
        [door_accesses(car.spec, seat)[0] for seat in range(len(car.spec.seats))]
        if own.side * seat_y < 0
        else []
    )
    here = footprint.local(position)
    return min([own, *other_doors], key=lambda access: math.dist(here, footprint.entry_point(access))) == own


def _exit_interaction(context: CityContext, person: PersonState, car: VehicleRows) -> Interaction | None:
    speed = car.ground_speed
    if speed > context.rules.bail_speed or _is_in_the_air(context, car):
        return None
    action: Action = "get-out" if speed <= context.rules.boarding_speed else "bail-out"
    return Interaction(action if free_exit(context, person, car) else "blocked", car.id, person.seat)


def _is_in_the_air(context: CityContext, car: VehicleRows) -> bool:
    first = car.params.first_wheel
    if context.body_store.wheels.rows["contact"][first : first + car.params.wheel_count].any():
        return False
    box = box_of(car.body, car.params)
    down = Ray(box.centre, UP * -1.0, reach_along(box, UP) + _RESTING_GAP)
    is_wedged = math.hypot(*car.body.velocity) < context.simulation.gravity * context.dt / 2
    return not is_wedged and cast(context, [down], SOLIDS, car.entry.group, car.id)[0].id == NOTHING
