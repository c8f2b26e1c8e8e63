"""What the interaction key would do for a person. The prompt and the act both come from here."""

import math
from typing import Literal, NamedTuple

import numpy as np

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.damage.hit_points import may_hurt
from fishtail.city.people.ladders import ladder_in_reach
from fishtail.city.queries import SOLIDS, Ray, cast
from fishtail.city.seats.doors import Footprint, ways_to
from fishtail.city.seats.seating import free_exit, seat_holders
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
_OTHER_FLOOR = 2.2  # m up or down
_RESTING_GAP = 0.4  # m under its body, within which a vehicle that is not on its wheels is not in the air


class Interaction(NamedTuple):
    action: Action
    vehicle: int | None = None  # its id
    seat: int | None = None

    @property
    def prompt(self) -> str:
        return _PROMPTS[self.action]


def interaction_of(core: CityContext, person: PersonState) -> Interaction | None:
    if person.health <= 0.0:
        return None
    if person.act == SIT:
        car = core.car(person.vehicle)
        return _way_out(core, person, car) if car else None
    if person.act != STAND:
        return None
    if ladder_in_reach(core, person):
        return Interaction("climb")
    offers = (way_in(core, person, car) for car in _cars_in_reach(core, person))
    return next(filter(None, offers), None)


def refusal(core: CityContext, person: PersonState, car: VehicleRows) -> str | None:
    """Why a person cannot start to get into a vehicle, wherever the two are."""
    if car.state.health <= 0.0:
        return "it is a wreck"
    if car.ground_speed > core.rules.boarding_speed:
        return "it is moving"
    return "it is in another group" if car.entry.group != person.group else None


def is_in_reach(core: CityContext, person: PersonState, car: VehicleRows) -> bool:
    x, y, z = car.centre - vec(person.position)
    return math.hypot(x, y) <= car.spec.length / 2 + core.rules.vehicle_reach and abs(z) < _OTHER_FLOOR


def way_in(core: CityContext, person: PersonState, car: VehicleRows) -> Interaction | None:
    holders, outline = seat_holders(core, car), Footprint(core, car)
    driver = holders.get(0)
    if driver is None:
        return Interaction("get-in", car.id, 0)
    may_pull = driver.act == SIT and (driver.health <= 0.0 or may_hurt(core, driver, person.id))
    if may_pull and _is_at_drivers_door(person, car, outline):
        return Interaction("carjack", car.id, 0)
    here = outline.local(vec(person.position))
    distances = {
        seat: outline.route(here, outline.doorstep(ways_to(car.spec, seat)[0]))[1]
        for seat in range(len(car.spec.seats))
        if seat not in holders
    }
    return Interaction("ride", car.id, min(distances, key=distances.__getitem__)) if distances else None


def _cars_in_reach(core: CityContext, person: PersonState) -> list[VehicleRows]:
    if not len(core.body_store.bodies.rows):
        return []
    distances = np.linalg.norm(core.car_positions() - person.position, axis=1)
    radii = core.body_store.body_params.rows["radius"][core.body_store.vehicle_params.rows["body"]]
    cars = core.cars_where(distances < 2 * radii + core.rules.vehicle_reach)
    cars = [car for car in cars if is_in_reach(core, person, car) and not refusal(core, person, car)]
    return sorted(cars, key=lambda car: math.dist(car.centre, person.position))


def _is_at_drivers_door(person: PersonState, car: VehicleRows, outline: Footprint) -> bool:
    own, *others = ways_to(car.spec, 0)
    position, seat_y = vec(person.position), car.spec.seats[0].at[1]
    if own.door < 0 and seat_y == 0.0:
        return any(outline.is_beside(way, position) for way in (own, *others))
    if not outline.is_beside(own, position):
        return False
    # Where the driver sits across an aisle from its door, as in a bus, the other doors are for passengers.
    rivals = (
        [ways_to(car.spec, seat)[0] for seat in range(len(car.spec.seats))] if own.side * seat_y < 0 else []
    )
    here = outline.local(position)
    return min([own, *rivals], key=lambda way: math.dist(here, outline.doorstep(way))) == own


def _way_out(core: CityContext, person: PersonState, car: VehicleRows) -> Interaction | None:
    speed = car.ground_speed
    if speed > core.rules.bail_speed or _is_in_the_air(core, car):
        return None
    action: Action = "get-out" if speed <= core.rules.boarding_speed else "bail-out"
    return Interaction(action if free_exit(core, person, car) else "blocked", car.id, person.seat)


def _is_in_the_air(core: CityContext, car: VehicleRows) -> bool:
    first = car.params.first_wheel
    if core.body_store.wheels.rows["contact"][first : first + car.params.wheel_count].any():
        return False
    box = box_of(car.body, car.params)
    down = Ray(box.centre, UP * -1.0, reach_along(box, UP) + _RESTING_GAP)
    is_wedged = math.hypot(*car.body.velocity) < core.simulation.gravity * core.dt / 2
    return not is_wedged and cast(core, [down], SOLIDS, car.entry.group, car.id)[0].id == NOTHING
