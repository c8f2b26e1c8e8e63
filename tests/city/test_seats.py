"""Getting in and out at the doors, passengers and carjacks."""

import math

import numpy as np
import pytest
from city_helpers import (
    NORTH,
    RADIUS,
    SOUTH,
    angle_between,
    beside,
    coasting,
    feet,
    flat_city,
    in_frame,
    of_kind,
    press,
    seated,
    until,
)
from proving_ground import CLASSES, KMH, run
from pytest import approx

import fishtail as ft


def parked(name="sedan", *things, **rules):
    city = flat_city(*things, **rules)
    return city, city.spawn(name, at=(0, 0))


def door_of(car, seat=0):
    return next(door for door in car.spec.doors if door.name == car.spec.seats[seat].door)


@pytest.mark.parametrize("name", CLASSES)
def test_every_class_is_boarded_from_the_far_side_driven_and_left(name):
    city = flat_city()
    car = city.spawn(name, at=(3, 4), heading=0.7)
    side = 1 if name == "bus" else -1
    person = city.spawn_person(at=beside(car, 0, side * (car.spec.width / 2 + 1)))
    assert person.interaction == ("get-in", car.id, 0)
    events = press(city, person, "interact", 3.6)
    assert [(event.id, event.vehicle, event.seat) for event in of_kind(events, ft.GotIn)] == [
        (person.id, car.id, 0)
    ]
    assert (person.vehicle, car.driver, person.seat) == (car, person, 0)
    person.control(move=(1, 0))
    run(city, 1.5)
    assert car.speed > 1
    assert in_frame(car, person) == approx(car.spec.seats[0].at[:2], abs=0.1)
    person.control()
    car.place((0, 0))
    press(city, person, "interact", 1)
    assert (person.vehicle, person.act, feet(person)) == (None, "stand", approx(0, abs=1e-6))
    assert city.overlap(person.position, RADIUS, height=1.6, against="vehicles") == []


def test_a_person_runs_round_to_its_door_faces_it_and_takes_half_a_second_there():
    city, car = parked()
    person = city.spawn_person(at=(0.5, -2))
    press(city, person, "interact")
    person.control(move=(0, -1), sprint=True)  # Its keys count for nothing.
    until(city, lambda: person.act == "enter", 3)
    assert in_frame(car, person) == approx((door_of(car).x, car.spec.width / 2 + 0.2 + RADIUS), abs=0.1)
    assert angle_between(person.heading, SOUTH) < 0.01
    assert (person.vehicle, car.speed) == (None, approx(0, abs=1e-3))
    assert until(city, lambda: person.act == "sit") == approx(0.5)


def test_with_its_door_against_a_wall_it_gets_in_across_the_row():
    city, car = parked("sedan", ft.Box((0, 1.7), (12, 1, 2)))
    person = city.spawn_person(at=(3.5, -1))
    press(city, person, "interact")
    until(city, lambda: person.act == "enter", 3)
    assert in_frame(car, person)[1] < -1
    run(city, 0.5)
    assert person.seat == 0


def test_the_reach_is_3_m_beyond_half_its_length_and_the_nearest_comes_first():
    city, car = parked()
    reach = car.spec.length / 2 + 3
    assert city.spawn_person(at=(0, -reach - 0.05)).interaction is None
    person = city.spawn_person(at=(0, reach - 0.05))
    assert person.interaction.vehicle == car.id
    nearer = city.spawn("compact", at=(0, reach + 2))
    assert person.interaction.vehicle == nearer.id


@pytest.mark.parametrize(("speed", "is_offered"), [(7.9, True), (8.1, False)])
def test_nobody_gets_into_a_moving_car(speed, is_offered):
    city = flat_city()
    coasting(city, "sedan", speed * KMH)
    assert (city.spawn_person(at=(0, 2)).interaction is not None) == is_offered


@pytest.mark.parametrize("why", ["moves off", "is wrecked", "is walled off", "is knocked down", "is removed"])
def test_boarding_is_given_up(why):
    city, car = parked("sedan", ft.Box((0, -2), (60, 0.3, 2) if why == "is walled off" else (0.1, 0.1, 0.01)))
    person, gunman = city.spawn_person(at=(0, -3)), city.spawn_person(at=(0, -9))
    gunman.give("tranquiliser")
    press(city, person, "interact")
    assert person.act == "board"
    {
        "moves off": lambda: car.drive(throttle=1),
        "is wrecked": lambda: car.damage(100),
        "is walled off": lambda: run(city, 2.9),
        "is knocked down": lambda: gunman.control(aim=NORTH, fire=True),
        "is removed": lambda: city.remove(car),
    }[why]()
    assert of_kind(run(city, 0.6), ft.GotIn) == []
    assert person.act == ("down" if why == "is knocked down" else "stand")


def test_a_seat_is_kept_for_whoever_is_on_the_way_to_it():
    city, car = parked()
    first, second = city.spawn_person(at=(0, -3)), city.spawn_person(at=(-1, 3))
    press(city, first, "interact")
    assert second.interaction.prompt == "Get in as passenger"
    press(city, second, "interact", 3)
    assert car.driver is first
    assert door_of(car, second.seat).side == "left"


def test_only_the_driver_works_the_controls():
    city, car = parked()
    driver, passenger = seated(city, car), seated(city, car, 1)
    passenger.control(move=(1, 0))
    run(city, 1)
    assert car.speed == approx(0, abs=1e-3)
    driver.control(move=(1, 1))
    run(city, 1)
    assert (car.controls.throttle, car.controls.steer) == (1, 1)
    driver.control()
    city.step()
    car.drive(throttle=0.5)
    driver.control(move=(0, 0), aim=1.0)
    city.step()
    assert car.controls.throttle == 0.5


def test_a_person_steps_out_20_cm_from_the_flank_facing_out_and_stands_a_third_of_a_second():
    city, car = parked()
    person = seated(city, car)
    assert person.interaction.prompt == "Get out"
    events = press(city, person, "interact", move=(0, 0))
    assert of_kind(events, ft.GotOut)[0].door == door_of(car).name
    assert in_frame(car, person) == approx((door_of(car).x, car.spec.width / 2 + 0.2 + RADIUS), abs=0.03)
    assert angle_between(person.heading, NORTH) < 0.01
    person.control(move=(0, 1))
    assert until(city, lambda: person.ground_speed > 0) == approx(1 / 3, abs=0.02)


def test_a_car_that_its_driver_leaves_holds_on_a_hill():
    city = flat_city(ft.Wedge((0, 0), (100, 20, 18)))
    car = city.spawn("sedan", at=(0, 0))
    person = seated(city, car)
    car.drive(throttle=0.15)
    run(city, 0.2)
    press(city, person, "interact", 1)
    start = car.position
    run(city, 10)
    assert car.position == approx(start, abs=0.005)


@pytest.mark.parametrize(("speed", "damage", "down"), [(8.5, 0, 1.53), (20, 0, 2.17), (34.9, 24.8, 3.0)])
def test_bailing_out_tumbles_and_hurts_by_the_speed(speed, damage, down):
    city = flat_city()
    car = coasting(city, "sedan", speed * KMH)
    person = seated(city, car)
    assert person.interaction.action == "bail-out"
    press(city, person, "interact")
    assert person.velocity[:2] == approx((speed * KMH, 1.5), abs=0.2)
    assert (person.act, person.health) == ("down", approx(100 - damage, abs=0.2))
    assert until(city, lambda: person.act == "stand") == approx(down, abs=0.04)
    assert person.health == approx(100 - damage, abs=0.2)


def test_over_35_km_h_or_in_the_air_it_stays_in():
    city = flat_city()
    for car in (coasting(city, "sedan", 35.5 * KMH), city.spawn("sedan", at=(0, 20, 10))):
        person = seated(city, car)
        city.step(2)
        assert person.interaction is None
        press(city, person, "interact")
        assert person.vehicle is car


def test_a_person_gets_out_of_a_car_that_lies_on_its_side():
    city = flat_city(damage=False)
    car = city.spawn("van", at=(0, 0, 2))
    person = seated(city, car)
    car.set_velocity((0, 0, 0), (4.5, 0, 0))
    run(city, 5)
    assert abs(car.roll) > 1.2
    press(city, person, "interact", 1)
    assert (person.act, feet(person)) == ("stand", approx(0, abs=1e-6))


LEFT, RIGHT = ft.Box((0, 1.4), (12, 0.2, 2)), ft.Box((0, -1.4), (12, 0.2, 2))
FRONT, BACK = ft.Box((2.7, 0), (0.2, 6, 2)), ft.Box((-2.7, 0), (0.2, 6, 2))


@pytest.mark.parametrize(
    ("walls", "is_right"),
    [
        ([ft.Box((0.5, 1.6), (0.4, 0.4, 2))], lambda x, y: y > 1 and 0.5 < abs(x - 0.5) < 1.3),
        ([LEFT], lambda x, y: y < -1),
        ([ft.Box((0, 1.02), (12, 0.04, 2))], lambda x, y: y < -1),  # A fence, with room beyond it.
        ([LEFT, RIGHT], lambda x, y: x > 2.3),
        ([LEFT, RIGHT, FRONT], lambda x, y: x < -2.3),
        ([ft.Box((0, 2.1), (12, 2, 0.3))], lambda x, y: y > 1),  # A kerb.
    ],
)
def test_a_person_gets_out_where_it_is_free(walls, is_right):
    city, car = parked("sedan", *walls)
    person = seated(city, car)
    press(city, person, "interact", 1)
    assert is_right(*in_frame(car, person))


def test_with_every_way_blocked_it_stays_in_its_seat():
    city, car = parked("sedan", LEFT, RIGHT, FRONT, BACK)
    person = seated(city, car)
    assert person.interaction.prompt == "The doors are blocked"
    press(city, person, "interact", 1)
    assert person.vehicle is car


def test_a_full_bus_empties_by_its_kerb_side_with_nobody_on_top_of_another():
    city, bus = parked("bus")
    people = [seated(city, bus, seat) for seat in range(17)]
    for person in people:
        person.control(interact=True)
    doors = [event.door for event in of_kind(city.step(), ft.GotOut)]
    assert doors == ["front"] * 5 + ["middle"] * 12
    places = np.array([person.position for person in people])
    assert places[:, 2] == approx(0.9)
    assert places[:10, 1].max() < -bus.spec.width / 2
    assert np.sort(np.linalg.norm(places[:, None] - places, axis=2), axis=1)[:, 1].min() > 2 * RADIUS - 0.01


def test_an_ambulances_back_seats_are_left_by_its_back_doors():
    city, car = parked("ambulance")
    person = seated(city, car, 2)
    press(city, person, "interact")
    assert in_frame(car, person) == approx((-car.spec.length / 2 - 0.55, 0), abs=0.05)


@pytest.mark.parametrize("side", [1, -1])
def test_a_two_wheeler_is_mounted_from_either_side(side):
    city, bike = parked("motorbike")
    person = city.spawn_person(at=(0, 2 * side))
    press(city, person, "interact")
    until(city, lambda: person.act == "enter", 1)
    assert in_frame(bike, person)[1] * side > 0.5


@pytest.mark.parametrize(
    ("name", "at", "action"),
    [
        ("sedan", (0.5, 2), "carjack"),
        ("sedan", (-2, 2), "carjack"),
        ("sedan", (0.5, -2), "ride"),
        ("sedan", (3.5, 1), "ride"),
        ("bus", (4, -2.5), "carjack"),
        ("bus", (1, -2.5), "ride"),
        ("bus", (5, 2.5), "ride"),
    ],
)
def test_a_driven_car_is_carjacked_at_the_drivers_door_and_ridden_in_from_elsewhere(name, at, action):
    city, car = parked(name)
    seated(city, car, kind="pedestrian")
    assert city.spawn_person(at=at).interaction.action == action


def test_a_carjack_knocks_the_driver_down_ejects_the_others_and_takes_a_second():
    city, car = parked()
    driver, passenger = seated(city, car), seated(city, car, 1, "pedestrian")
    thief = city.spawn_person(at=(door_of(car).x, car.spec.width / 2 + 0.55))
    events = press(city, thief, "interact")
    assert [(e.vehicle, e.driver, e.by) for e in of_kind(events, ft.Carjacked)] == [
        (car.id, driver.id, thief.id)
    ]
    assert (driver.act, driver.health, passenger.act, thief.act) == ("down", 100, "exit", "carjack")
    assert in_frame(car, driver)[1] > 1 > -1 > in_frame(car, passenger)[1]
    assert math.dist(driver.position, thief.position) > 2 * RADIUS - 0.01
    assert until(city, lambda: thief.act == "enter") == approx(0.5)
    assert until(city, lambda: car.driver is thief) == approx(0.5)
    assert passenger.ground_speed == approx(30 * KMH)
    assert until(city, lambda: driver.act == "stand") == approx(2.0)


def test_without_player_damage_a_player_is_offered_a_ride_unless_the_driver_is_dead():
    city, car = parked(player_damage=False)
    driver, other = seated(city, car), city.spawn_person(at=(0.5, 2))
    assert other.interaction.action == "ride"
    driver.damage(100)
    press(city, other, "interact", 1.1)
    assert (car.driver, driver.act) == (other, "down")


def test_the_dead_stay_in_their_seats_for_10_s_and_come_back_apart():
    city = flat_city(spawns=[(30, 0)])
    car = city.spawn("sedan", at=(0, 0))
    crew = [seated(city, car, seat) for seat in range(3)]
    car.drive(throttle=1)
    for person in crew:
        person.damage(100)
    run(city, 9.9)
    assert list(car.occupants.values()) == crew
    assert car.ground_speed < 0.01
    assert len(of_kind(run(city, 0.1), ft.Respawned)) == 3
    assert car.occupants == {}
    assert min(math.dist(a.position, b.position) for a in crew for b in crew if a is not b) > 2 * RADIUS


def test_a_dead_rider_falls_off_once_the_machine_has_almost_stopped():
    city = flat_city()
    bike = city.spawn("motorbike", at=(0, 0), speed=10)
    rider = seated(city, bike)
    rider.damage(100)
    until(city, lambda: rider.vehicle is None, 9)
    assert 0.5 < bike.ground_speed < 1
    assert rider.act == "down"


def test_a_smaller_class_ejects_those_it_has_no_seat_for():
    city, car = parked("limo")
    people = [seated(city, car, seat) for seat in range(6)]
    car.change_class("sports")
    assert [person.seat for person in people] == [0, 1, None, None, None, None]
    run(city, 1)
    assert in_frame(car, people[1]) == approx(car.spec.seats[1].at[:2], abs=0.02)
    assert all(person.health == 100 and feet(person) == approx(0, abs=1e-6) for person in people[2:])


def test_removing_a_car_sets_its_people_down_and_removing_its_driver_parks_it():
    city, car = parked()
    driver, passenger = seated(city, car), seated(city, car, 1)
    car.drive(throttle=1)
    city.remove(driver)
    run(city, 1)
    assert (driver.exists, car.speed) == (False, approx(0, abs=1e-3))
    city.remove(car)
    assert (passenger.vehicle, feet(passenger)) == (None, approx(0, abs=1e-6))


def test_spawn_points_that_are_stood_on_are_passed_over():
    city = flat_city(spawns=[(0, 0), (20, 0), (40, 0), (60, 0)])
    city.spawn("sedan", at=(0, 0))
    first, car = city.spawn_person(), city.spawn("sedan", at=(10, 30))
    assert first.position[:2] == approx((20, 0))
    car.reset()
    assert car.position[:2] == approx((40, 0))
    assert city.spawn_person().position[:2] == approx((60, 0))


def test_the_ice_cream_van_opens_its_hatch_when_it_stands():
    city, van = parked("ice-cream-van")
    assert van.hatch_open
    assert not city.spawn("van", at=(0, 10)).hatch_open
    van.drive(throttle=1)
    run(city, 0.5)
    assert not van.hatch_open
