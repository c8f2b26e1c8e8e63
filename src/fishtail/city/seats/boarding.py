"""The interaction key's acts: running to a door and getting in, getting out, and the carjack."""

import math

from fishtail.city.context import CityContext, VehicleRows
from fishtail.city.crowds.panic import scare
from fishtail.city.damage.hit_points import hurt_person, speed_damage
from fishtail.city.lookup import flat, heading_of, toward
from fishtail.city.people.ladders import ladder_in_reach, take_ladder
from fishtail.city.people.posture import begin, down_time, knock_down
from fishtail.city.seats.doors import Footprint, ways_to
from fishtail.city.seats.interaction import Interaction, interaction_of, is_in_reach, refusal
from fishtail.city.seats.seating import give_up_seat, put_out, sit
from fishtail.city.state.tables import BOARD, CARJACK, ENTER, EXIT, SIT, STAND, PersonState
from fishtail.compute.vectors import ZERO, length, put, vec
from fishtail.world.city_events import Carjacked, GotIn

_ARRIVED = 0.05  # m from the doorstep
_NEAR_ENOUGH = 0.45  # if something keeps it from the doorstep itself
_FACING_FROM = 1.0  # m, within which it turns to the door
_ALL_BUT_STOPPED = 1.0  # m/s, at which a dead rider falls off


def use_doors(core: CityContext) -> None:
    people = core.people
    for person in core.people_where(people["interact_pressed"]):
        person.interact_pressed = False
        if interaction := interaction_of(core, person):
            carry_out(core, person, interaction)
    for person in core.people_where((people["act"] >= EXIT) & (people["act"] <= ENTER)):
        _go_on(core, person)
    for person in core.people_where(people["open_seat"] & (people["act"] == SIT) & (people["health"] <= 0.0)):
        car = core.car(person.vehicle)
        if car and car.spec.single_track and car.ground_speed < _ALL_BUT_STOPPED:
            put_out(core, person, car)


def carry_out(core: CityContext, person: PersonState, interaction: Interaction) -> None:
    car = core.car(interaction.vehicle or 0)
    if car is None:
        ladder = ladder_in_reach(core, person)
        assert ladder
        take_ladder(core, person, ladder)
    elif interaction.action in ("get-in", "ride"):
        start_boarding(core, person, car, interaction.seat or 0)
    elif interaction.action == "carjack":
        _carjack(core, person, car)
    elif interaction.action != "blocked":
        get_out(core, person, car)


def start_boarding(core: CityContext, person: PersonState, car: VehicleRows, seat: int) -> None:
    outline, ways = Footprint(core, car), ways_to(car.spec, seat)
    here, choices = outline.local(vec(person.position)), list(range(len(ways)))
    if ways[0].door < 0 and car.spec.seats[seat].at[1] == 0.0:
        choices.sort(key=lambda way: math.dist(here, outline.doorstep(ways[way])))
    free = (
        way for way in choices if outline.is_free(outline.spot(outline.doorstep(ways[way]), 0), person.id)
    )
    begin(core, person, BOARD, core.rules.door_patience)
    person.vehicle, person.seat, person.way = car.id, seat, next(free, choices[0])


def get_in(core: CityContext, person: PersonState, car: VehicleRows, seat: int) -> None:
    sit(core, person, car, seat)
    core.report(GotIn(core.tick, person.id, car.id, seat))


def get_out(core: CityContext, person: PersonState, car: VehicleRows) -> None:
    rules, speed = core.rules, car.ground_speed
    put_out(core, person, car)
    if speed > rules.boarding_speed:
        pace = min((speed - rules.boarding_speed) / max(rules.bail_speed - rules.boarding_speed, 1e-9), 1.0)
        knock_down(core, person, down_time(core, person) * (1 + pace) / 2, heading_of(vec(person.velocity)))
        if damage := speed_damage(core, speed):
            hurt_person(core, person, damage, "bail")


def _carjack(core: CityContext, carjacker: PersonState, car: VehicleRows) -> None:
    for person in sorted(core.occupants(car.id), key=lambda person: person.seat):
        at_wheel = person.seat == 0
        put_out(core, person, car)
        if at_wheel:
            knock_down(core, person, down_time(core, person) * (person.health > 0.0), person.heading)
            core.report(Carjacked(core.tick, car.id, person.id, carjacker.id))
        scare(core, person, vec(carjacker.position))
    outline = Footprint(core, car)
    begin(core, carjacker, CARJACK, core.rules.carjack_time)
    carjacker.vehicle, carjacker.seat, carjacker.way = car.id, 0, 0
    carjacker.heading = heading_of(
        outline.world((outline.doorstep(ways_to(car.spec, 0)[0])[0], 0.0)) - vec(carjacker.position)
    )


def _go_on(core: CityContext, person: PersonState) -> None:
    car, is_over = core.car(person.vehicle), core.tick >= person.until
    person.steered = True
    put(person.wish, ZERO)
    if person.act == EXIT:
        person.act = STAND if is_over else EXIT
    elif (
        car is None
        or refusal(core, person, car)
        or (person.act != BOARD and not is_in_reach(core, person, car))
    ):
        give_up_seat(core, person)
    elif person.act == BOARD:
        _run_to_door(core, person, car)
    elif is_over and person.act == CARJACK:
        begin(core, person, ENTER, core.rules.enter_time)
    elif is_over:
        get_in(core, person, car, person.seat)


def _run_to_door(core: CityContext, person: PersonState, car: VehicleRows) -> None:
    outline, position = Footprint(core, car), vec(person.position)
    doorstep = outline.doorstep(ways_to(car.spec, person.seat)[person.way])
    waypoint, distance = outline.route(outline.local(position), doorstep)
    way, inward = flat(outline.world(waypoint) - position), outline.outward(doorstep) + math.pi
    person.heading = heading_of(toward(inward) if distance < _FACING_FROM else way)
    if distance < (_NEAR_ENOUGH if person.blocked else _ARRIVED):
        begin(core, person, ENTER, core.rules.enter_time)
    elif core.tick >= person.until:
        give_up_seat(core, person)
    else:
        carried = flat(vec(car.body.velocity) - vec(person.ground_velocity))
        put(person.wish, carried + way * min(core.rules.door_run_speed / max(length(way), 1e-9), core.hz))
