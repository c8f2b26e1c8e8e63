"""Dents are where the blows landed, and change nothing but the looks."""

import numpy as np
import pytest
from city_helpers import NORTH, WEST, coasting, flat_city
from proving_ground import run

import fishtail as ft


def crashed(name="sedan", speed=12, hz=60, heading=0.0):
    city = flat_city(ft.Box((12, 0), (2, 60, 5)), hz=hz)
    car = coasting(city, name, speed, heading=heading)
    run(city, 14 / speed)
    return city, car


@pytest.mark.parametrize("hz", [30, 60, 240])
@pytest.mark.parametrize("name", ["compact", "van", "bus"])
def test_a_wall_dents_the_nose_in_proportion_to_the_speed(name, hz):
    for speed in (6, 12):
        car = crashed(name, speed, hz)[1]
        x, y, _, depth = max(car.dents, key=lambda dent: dent[3])
        assert (x, y) == pytest.approx((car.spec.length / 2, 0), abs=0.3)
        assert depth == pytest.approx(0.025 * (speed - 1.5), rel=0.15)


@pytest.mark.parametrize("side", [1, -1])
def test_a_glancing_blow_dents_the_corner_that_hit(side):
    x, y, _, _ = crashed(heading=-side * 0.6)[1].dents[0]
    assert x > 1.8
    assert y * side > 0.6


def test_the_lighter_car_gets_the_deeper_dent_in_the_flank_that_was_hit():
    city = flat_city()
    truck, car = coasting(city, "box-truck", 8), city.spawn("compact", (8, 0), NORTH)
    run(city, 0.8)
    assert car.dents[0, 1] == pytest.approx(car.spec.width / 2, abs=0.1)
    assert car.dents[0, 3] > 3 * truck.dents[:, 3].max(initial=0)


def test_bullets_and_blasts_mark_the_side_that_they_came_from_and_dents_are_bounded():
    city = flat_city(vehicle_health=1e6)
    car, gunman = city.spawn("bus"), city.spawn_person((30, 0))
    gunman.give("pistol", 1)
    gunman.control(aim=WEST, fire=True)
    city.explode((0, -6, 1))
    city.step()
    assert car.dents[:, :2].round(0).tolist() == [[0, -1], [round(car.spec.length / 2), 0]]
    for _ in range(40):
        car.damage(50)
        city.step()
    assert len(car.dents) == 8
    assert car.dents[:, 3].max() <= 0.45


def test_dents_rewind_and_are_repaired_and_leave_the_driving_as_it_was():
    paths = []
    for has_dents in (True, False):
        city = flat_city(ft.Box((12, 0), (2, 60, 5)))
        if not has_dents:
            city.remove_system("dents")
        car, before = coasting(city, "sedan", 12, heading=0.4), city.snapshot()
        run(city, 3)
        paths.append(car.position)
        assert bool(len(car.dents)) == has_dents
        after, dents = city.snapshot(), car.dents
        city.restore(before)
        assert not len(car.dents)
        city.restore(after)
        assert np.array_equal(car.dents, dents)
        car.repair()
        assert not len(car.dents)
    assert np.array_equal(*paths)
