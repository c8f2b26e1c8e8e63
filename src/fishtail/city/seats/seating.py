"""Putting people into seats, and out of them."""

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.lookup import heading_of, toward
from fishtail.city.people.lifecycle import free_spawn_point
from fishtail.city.people.movement import ride
from fishtail.city.people.posture import begin, forget_motion, knock_down, stand_at
from fishtail.city.queries import is_in_level, room_near
from fishtail.city.seats.doors import ExitPlace, Footprint, ways_to
from fishtail.city.state.tables import EXIT, NOBODY, SIT, STAND, PersonState
from fishtail.compute.vectors import UP, Vec3, put, vec
from fishtail.vehicle.tables import AUTOMATIC_GEAR
from fishtail.world.city_events import GotOut
from fishtail.world.commands import SetFlag

_OVER_THE_CUSHION = 0.4  # m, to the middle of a seated body


def seat_holders(core: CityContext, car: VehicleRows) -> dict[int, PersonState]:
    """Those who sit in it, and those on their way to a seat that is kept for them."""
    return {person.seat: person for person in core.people_where(core.people["vehicle"] == car.id)}


def sit(core: CityContext, person: PersonState, car: VehicleRows, seat: int) -> None:
    begin(core, person, SIT)
    person.vehicle, person.seat, person.grounded, person.forwarding = car.id, seat, False, False
    fit_to_seat(person, car)


def fit_to_seat(person: PersonState, car: VehicleRows) -> None:
    seat = car.spec.seats[person.seat]
    put(person.seat_at, vec(car.params.centre) + Vec3(*seat.at) + UP * _OVER_THE_CUSHION)
    person.open_seat = seat.door is None
    ride(person, car.body)
    forget_motion(person)


def free_exit(core: CityContext, person: PersonState, car: VehicleRows) -> ExitPlace | None:
    outline, moving = Footprint(core, car), car.ground_speed > core.rules.boarding_speed
    spots = outline.exits(ways_to(car.spec, min(person.seat, len(car.spec.seats) - 1)), moving)
    return next((spot for spot in spots if outline.is_free(spot, person.id)), None)


def forced_exit(core: CityContext, person: PersonState, car: VehicleRows) -> ExitPlace:
    """For one who must get out. With every way blocked, free ground near, the roof or a spawn point."""
    if spot := free_exit(core, person, car):
        return spot
    outline = Footprint(core, car)
    spot = next(outline.exits(ways_to(car.spec, 0), False))
    under = car.centre - UP * car.spec.ride_height
    roof = under + UP * car.spec.roof_height
    feet = room_near(core, under, person.group, person.id) or roof
    if is_in_level(core, feet):
        feet, _ = free_spawn_point(core, person.group, feet, person.id)
    return spot._replace(feet=feet)


def leave(core: CityContext, person: PersonState, car: VehicleRows, spot: ExitPlace) -> None:
    """Out of its seat to `spot`: stepping from a slow vehicle, and with the velocity of a faster one."""
    seat, until, doors = person.seat, person.until, car.spec.doors
    if car.ground_speed > core.rules.boarding_speed:
        away = toward(spot.heading) * core.rules.bail_push
        stand_at(core, person, spot.feet, spot.heading, vec(car.body.velocity) + away)
    else:
        stand_at(core, person, spot.feet, spot.heading)
        begin(core, person, EXIT, core.rules.exit_time)
    door = doors[spot.door].name if spot.door >= 0 else None
    core.report(GotOut(core.tick, person.id, car.id, seat, door))
    if seat == 0:
        park(core, car)
    if person.health <= 0.0:
        knock_down(
            core, person, 0.0, heading_of(vec(person.velocity)) if not person.grounded else spot.heading
        )
        person.until = until


def put_out(core: CityContext, person: PersonState, car: VehicleRows) -> None:
    leave(core, person, car, forced_exit(core, person, car))


def park(core: CityContext, car: VehicleRows) -> None:
    idle = (0.0,) * 7 + (AUTOMATIC_GEAR,)
    core.body_store.controls.rows[car.index] = core.body_store.accepted_controls.rows[car.index] = idle
    core.submit(SetFlag(car.index, "parked", True))


def give_up_seat(core: CityContext, person: PersonState) -> None:
    """For one who was on its way in."""
    begin(core, person, STAND)
    person.vehicle = NOBODY


def reseat(core: CityContext, car: VehicleRows, seats: int) -> None:
    """After a vehicle has moved or changed. Those past its first `seats` must leave."""
    for seat, person in seat_holders(core, car).items():
        if person.act != SIT:
            give_up_seat(core, person)
        elif seat >= seats:
            put_out(core, person, car)
        else:
            fit_to_seat(person, car)
