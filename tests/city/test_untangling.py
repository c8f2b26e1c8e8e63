"""Traffic gets itself out of jams, and is never moved where a player can see it."""

import itertools
import math

import numpy as np
import pytest
from city_helpers import WEST, flat_city, seated, until
from proving_ground import run

import fishtail as ft


def walled_street(*things):
    walls = [ft.Box((0, y), (400, 1, 4)) for y in (-7, 7)]
    return flat_city(ft.Street((-150, 0), (150, 0)), *walls, *things)


@pytest.mark.parametrize("names", [["sedan"], ["pickup"], ["compact", "van", "scooter", "suv"]])
def test_a_queue_at_a_blocked_street_turns_round_unharmed(names):
    city = walled_street()
    city.spawn("bus", (20, 0), math.pi / 2)
    cars = [city.spawn(name, (-12 * i, -2.3)) for i, name in enumerate(names)]
    for number, car in enumerate(cars):
        city.spawn_person((-100 + number, 20), "driver").get_in(car)
    left = set()
    until(
        city, lambda: left.update(car for car in cars if car.position[0] < -60) or len(left) == len(cars), 90
    )
    assert min(car.health for car in cars) == 100


@pytest.mark.parametrize("is_screened", [False, True])
def test_a_car_that_is_boxed_in_is_moved_only_if_no_player_can_see_it(is_screened):
    pen = [ft.Box((x, 0), (1, 14, 1)) for x in (-4, 4)]
    city = walled_street(*pen, *[ft.Box((170, 0), (1, 14, 20))] * is_screened)
    city.rules = {"tow_time": 5}
    city.populate()
    car = city.spawn("sedan", (0, -2.3))
    seated(city, car, kind="driver")
    city.spawn_person((190, 0), heading=WEST)
    run(city, 8)
    assert (abs(car.position[0]) > 5) == is_screened


def test_the_citys_traffic_flows_for_minutes_with_no_jump_and_no_damage():
    city = ft.City("city", hz=30, seed=3)
    city.populate(traffic=200)
    cars = [car for car in city.vehicles if car.driver]
    places = [(city.step(30), [car.position for car in cars])[1] for _ in range(120)]
    steps = np.linalg.norm(np.diff(places, axis=0), axis=2)
    assert steps.max() < 16
    assert steps.sum(axis=0).min() > 400
    assert min(car.health for car in cars) == 100


def test_the_seed_changes_the_citys_buildings_and_leaves_every_street_and_spawn_clear():
    levels = [ft.load_level(f"city-{seed}") for seed in (0, 1)]
    assert levels[0].parts == ft.load_level("city").parts
    assert levels[0].parts != levels[1].parts
    for level in levels:
        city = ft.City(level)
        streets = [each for each in level.fixtures if isinstance(each, ft.Street)]
        assert np.ptp([street.at[:2] for street in streets], axis=0) == pytest.approx((1000, 1000), rel=0.1)
        for street, side in itertools.product(streets, (-4, 4)):
            way = np.subtract(street.to, street.at) / (length := math.dist(street.to, street.at))
            hit = city.raycast(np.add(street.at, (-side * way[1], side * way[0], 0.6)), way, length)
            assert not hit.hit or hit.normal[2] > 0.95
        for spawn in level.spawns:
            city.remove(city.spawn("van", spawn.at, spawn.heading))
        assert not any(
            level.is_solid_at(np.add(each.at, (0, 0, 0.5)))
            for each in level.fixtures
            if isinstance(each, ft.Pickup)
        )


def test_holding_the_throttle_from_the_start_stays_in_the_city_and_a_swimmer_gets_out_of_the_river():
    city = ft.City("city")
    car, swimmer = city.spawn("muscle"), city.spawn_person((180, 100))
    car.drive(1)
    run(city, 2)
    assert not swimmer.grounded
    swimmer.control(move=(1, 0))
    run(city, 10)
    assert (car.health, car.position[0] < -250) == (100, True)
    run(city, 15)
    assert abs(car.position[0]) < 540
    assert swimmer.position[0] > 210
