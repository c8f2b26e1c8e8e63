"""The actions of the interact control: running to a door, getting in, getting out and carjacking."""

import math

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.doors import Footprint, door_accesses
from fishtail.city.hit_points import hurt_person, speed_damage
from fishtail.city.people.ladders import ladder_in_reach, take_ladder
from fishtail.city.people.panic import scare
from fishtail.city.people.posture import knock_down, knockdown_time, start_act
from fishtail.city.seats.interaction import Interaction, boarding_refusal, interaction_of, is_in_reach
from fishtail.city.seats.seating import cancel_boarding, eject, sit
from fishtail.city.spatial.geometry import heading_of, heading_vector, horizontal
from fishtail.city.state.tables import BOARD, CARJACK, ENTER, EXIT, SIT, STAND, PersonState
from fishtail.compute.vectors import ZERO, length, put, vec
from fishtail.world.city_events import Carjacked, GotIn

_ARRIVAL_DISTANCE = 0.05  # m from the entry point
_BLOCKED_ARRIVAL_DISTANCE = 0.45  # m, if the entry point is obstructed
_FACE_DOOR_DISTANCE = 1.0  # m, within which it turns to the door
_FALL_OFF_SPEED = 1.0  # m/s, at which a dead rider falls off


def update_boarding(context: CityContext) -> None:
    people = context.people
    for person in context.people_where(people["interact_pressed"]):
        person.interact_pressed = False
        if interaction := interaction_of(context, person):
            perform_interaction(context, person, interaction)
    for person in context.people_where((people["act"] >= EXIT) & (people["act"] <= ENTER)):
        _advance_act(context, person)
    for person in context.people_where(
        people["open_seat"] & (people["act"] == SIT) & (people["health"] <= 0.0)
    ):
        car = context.car(person.vehicle)
        if car and car.spec.single_track and car.ground_speed < _FALL_OFF_SPEED:
            eject(context, person, car)


def perform_interaction(context: CityContext, person: PersonState, interaction: Interaction) -> None:
    car = context.car(interaction.vehicle or 0)
    if car is None:
        ladder = ladder_in_reach(context, person)
        assert ladder
        take_ladder(context, person, ladder)
    elif interaction.action in ("get-in", "ride"):
        start_boarding(context, person, car, interaction.seat or 0)
    elif interaction.action == "carjack":
        _carjack(context, person, car)
    elif interaction.action != "blocked":
        get_out(context, person, car)


def start_boarding(context: CityContext, person: PersonState, car: VehicleRows, seat: int) -> None:
    footprint, accesses = Footprint(context, car), door_accesses(car.spec, seat)
    here, choices = footprint.local(vec(person.position)), list(range(len(accesses)))
    if accesses[0].door < 0 and car.spec.seats[seat].at[1] == 0.0:
        choices.sort(key=lambda way: math.dist(here, footprint.entry_point(accesses[way])))
    free = (
        way
        for way in choices
        if footprint.is_free(footprint.spot(footprint.entry_point(accesses[way]), 0), person.id)
    )
    start_act(context, person, BOARD, context.rules.door_patience)
    person.vehicle, person.seat, person.way = car.id, seat, next(free, choices[0])


def get_in(context: CityContext, person: PersonState, car: VehicleRows, seat: int) -> None:
    sit(context, person, car, seat)
    context.report(GotIn(context.tick, person.id, car.id, seat))


def get_out(context: CityContext, person: PersonState, car: VehicleRows) -> None:
    rules, speed = context.rules, car.ground_speed
    eject(context, person, car)
    if speed > rules.boarding_speed:
        severity = min(
            (speed - rules.boarding_speed) / max(rules.bail_speed - rules.boarding_speed, 1e-9), 1.0
        )
        knock_down(
            context,
            person,
            knockdown_time(context, person) * (1 + severity) / 2,
            heading_of(vec(person.velocity)),
        )
        if damage := speed_damage(context, speed):
            hurt_person(context, person, damage, "bail")


def _carjack(context: CityContext, carjacker: PersonState, car: VehicleRows) -> None:
    for person in sorted(context.occupants(car.id), key=lambda person: person.seat):
        at_wheel = person.seat == 0
        if not at_wheel and person.party and person.party == carjacker.party:
            continue
        eject(context, person, car)
        if at_wheel:
            knock_down(
                context, person, knockdown_time(context, person) * (person.health > 0.0), person.heading
            )
            context.report(Carjacked(context.tick, car.id, person.id, carjacker.id))
        scare(context, person, vec(carjacker.position))
    footprint = Footprint(context, car)
    start_act(context, carjacker, CARJACK, context.rules.carjack_time)
    carjacker.vehicle, carjacker.seat, carjacker.way = car.id, 0, 0
    carjacker.heading = heading_of(
        footprint.world((footprint.entry_point(door_accesses(car.spec, 0)[0])[0], 0.0))
        - vec(carjacker.position)
    )


def _advance_act(context: CityContext, person: PersonState) -> None:
    car, is_over = context.car(person.vehicle), context.tick >= person.until
    person.steered = True
    put(person.wish, ZERO)
    if person.act == EXIT:
        person.act = STAND if is_over else EXIT
    elif (
        car is None
        or boarding_refusal(context, person, car)
        or (person.act != BOARD and not is_in_reach(context, person, car))
    ):
        cancel_boarding(context, person)
    elif person.act == BOARD:
        _run_to_door(context, person, car)
    elif is_over and person.act == CARJACK:
        start_act(context, person, ENTER, context.rules.enter_time)
    elif is_over:
        get_in(context, person, car, person.seat)


def _run_to_door(context: CityContext, person: PersonState, car: VehicleRows) -> None:
    footprint, position = Footprint(context, car), vec(person.position)
    entry_point = footprint.entry_point(door_accesses(car.spec, person.seat)[person.way])
    waypoint, distance = footprint.route(footprint.local(position), entry_point)
    way, inward = horizontal(footprint.world(waypoint) - position), footprint.outward(entry_point) + math.pi
    person.heading = heading_of(heading_vector(inward) if distance < _FACE_DOOR_DISTANCE else way)
    if distance < (_BLOCKED_ARRIVAL_DISTANCE if person.blocked else _ARRIVAL_DISTANCE):
        start_act(context, person, ENTER, context.rules.enter_time)
    elif context.tick >= person.until:
        cancel_boarding(context, person)
    else:
        carried = horizontal(vec(car.body.velocity) - vec(person.ground_velocity))
        put(
            person.wish,
            carried + way * min(context.rules.door_run_speed / max(length(way), 1e-9), context.hz),
        )
