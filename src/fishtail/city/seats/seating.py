"""Putting people into seats, and out of them."""

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.doors import ExitPlace, Footprint, door_accesses
from fishtail.city.people.lifecycle import free_spawn_point
from fishtail.city.people.movement import follow_vehicle
from fishtail.city.people.posture import knock_down, reset_interpolation, stand_at, start_act
from fishtail.city.queries import nearest_free_ground, overlaps_level
from fishtail.city.spatial.geometry import heading_of, heading_vector
from fishtail.city.state.tables import EXIT, NOBODY, SIT, STAND, PersonState
from fishtail.compute.vectors import UP, Vec3, put, vec
from fishtail.vehicle.tables import AUTOMATIC_GEAR, Controls
from fishtail.world.city_events import GotOut
from fishtail.world.commands import SetFlag

_SEATED_CENTRE_HEIGHT = 0.4  # m above the seat


def seat_reservations(context: CityContext, car: VehicleRows) -> dict[int, PersonState]:
    """By seat: the occupants, and those who are boarding and have reserved one."""
    return {person.seat: person for person in context.people_where(context.people["vehicle"] == car.id)}


def sit(context: CityContext, person: PersonState, car: VehicleRows, seat: int) -> None:
    start_act(context, person, SIT)
    person.vehicle, person.seat, person.grounded, person.forwarding = car.id, seat, False, False
    car.state.kept_by *= seat != 0
    fit_to_seat(person, car)


def fit_to_seat(person: PersonState, car: VehicleRows) -> None:
    seat = car.spec.seats[person.seat]
    put(person.seat_at, vec(car.params.centre) + Vec3(*seat.at) + UP * _SEATED_CENTRE_HEIGHT)
    person.open_seat = seat.door is None
    follow_vehicle(person, car.body)
    reset_interpolation(person)


def free_exit(context: CityContext, person: PersonState, car: VehicleRows) -> ExitPlace | None:
    footprint, moving = Footprint(context, car), car.ground_speed > context.rules.boarding_speed
    spots = footprint.exits(door_accesses(car.spec, min(person.seat, len(car.spec.seats) - 1)), moving)
    return next((spot for spot in spots if footprint.is_free(spot, person.id)), None)


def forced_exit(context: CityContext, person: PersonState, car: VehicleRows) -> ExitPlace:
    """An exit that always exists: a free door, free ground nearby, the roof, or a spawn point."""
    if spot := free_exit(context, person, car):
        return spot
    footprint = Footprint(context, car)
    spot = next(footprint.exits(door_accesses(car.spec, 0), False))
    under = car.centre - UP * car.spec.ride_height
    roof = under + UP * car.spec.roof_height
    feet = nearest_free_ground(context, under, person.group, person.id) or roof
    if overlaps_level(context, feet):
        feet, _ = free_spawn_point(context, person.group, feet, person.id)
    return spot._replace(feet=feet)


def leave(context: CityContext, person: PersonState, car: VehicleRows, spot: ExitPlace) -> None:
    """Move a person from its seat to `spot`. From a fast vehicle, it keeps the vehicle's velocity."""
    seat, until, doors = person.seat, person.until, car.spec.doors
    if car.ground_speed > context.rules.boarding_speed:
        away = heading_vector(spot.heading) * context.rules.bail_push
        stand_at(context, person, spot.feet, spot.heading, vec(car.body.velocity) + away)
    else:
        stand_at(context, person, spot.feet, spot.heading)
        start_act(context, person, EXIT, context.rules.exit_time)
    door = doors[spot.door].name if spot.door >= 0 else None
    context.report(GotOut(context.tick, person.id, car.id, seat, door))
    if seat == 0:
        park(context, car)
    if person.health <= 0.0:
        knock_down(
            context, person, 0.0, heading_of(vec(person.velocity)) if not person.grounded else spot.heading
        )
        person.until = until


def eject(context: CityContext, person: PersonState, car: VehicleRows) -> None:
    leave(context, person, car, forced_exit(context, person, car))


def park(context: CityContext, car: VehicleRows) -> None:
    idle = Controls.table(1)[0]
    idle["gear"] = AUTOMATIC_GEAR
    context.body_store.controls.rows[car.index] = context.body_store.accepted_controls.rows[car.index] = idle
    context.submit(SetFlag(car.index, "parked", True))


def cancel_boarding(context: CityContext, person: PersonState) -> None:
    """Stop boarding, and release the reserved seat."""
    start_act(context, person, STAND)
    person.vehicle = NOBODY


def reseat(context: CityContext, car: VehicleRows, seats: int) -> None:
    """Refit the occupants after a vehicle has moved or changed. Eject those beyond the first `seats`."""
    for seat, person in seat_reservations(context, car).items():
        if person.act != SIT:
            cancel_boarding(context, person)
        elif seat >= seats:
            eject(context, person, car)
        else:
            fit_to_seat(person, car)
