"""Cover, at the range's two walls. The low one spans y from -47 to -41, and the high one from -53 to -49."""

import math

import pytest
from city_helpers import (
    EAST,
    NORTH,
    RADIUS,
    SOUTH,
    TOWN,
    WEST,
    angle_between,
    flat_city,
    of_kind,
    press,
    until,
)
from proving_ground import run
from pytest import approx

import fishtail as ft

FACE = -46.0


def pinned(y, aim=WEST):
    city = ft.City(TOWN)
    person = city.spawn_person(at=(FACE + RADIUS + 0.5, y))
    person.give("pistol", ammo=10)
    press(city, person, "cover", 0.5, aim=aim)
    return city, person


@pytest.mark.parametrize("aim", [WEST, WEST + 0.5, NORTH, EAST])
@pytest.mark.parametrize(("y", "kind"), [(-44, "low"), (-51, "tall")])
def test_a_person_is_pinned_square_to_the_wall_whatever_its_aim(aim, y, kind):
    city, person = pinned(y, aim)
    assert (person.cover, person.position[0]) == (kind, approx(FACE + RADIUS, abs=0.05))
    assert angle_between(person.heading, WEST) < 1e-6
    press(city, person, "cover")
    assert person.cover is None


def test_there_is_none_beyond_0_6_m_nor_behind_a_person():
    city = ft.City(TOWN)
    person = city.spawn_person(at=(FACE + RADIUS + 0.65, -44))
    city.spawn_person(at=(FACE + RADIUS + 0.65, -43.2))
    press(city, person, "cover", aim=WEST)
    assert person.cover is None


def test_hidden_it_neither_shoots_nor_is_shot_and_popped_up_it_does_both():
    city, person = pinned(-44)
    enemy = city.spawn_person(at=(-38, -44))
    enemy.give("pistol")
    for pop_up, health in ((False, 100), (True, 75), (False, 75)):
        person.control(aim=EAST, fire=True, pop_up=pop_up)
        enemy.control(aim=WEST, fire=True)
        assert enemy.targets == ([person] if pop_up else [])
        run(city, 0.3)
        assert (person.health, enemy.health) == (health, health)


def test_a_person_moves_along_at_3_m_s_never_away_and_stops_at_the_end():
    city, person = pinned(-44)
    person.control(move=(1, 0))
    run(city, 0.5)
    assert person.position[:2] == approx((FACE + RADIUS, -44), abs=0.05)
    person.control(move=(0, 1), sprint=True)
    run(city, 0.5)
    assert person.velocity == approx((0, 3, 0), abs=0.01)
    run(city, 2)
    assert (person.cover, person.position[1]) == ("low", approx(-41 - RADIUS, abs=0.06))


@pytest.mark.parametrize(("y", "edge", "way"), [(-49.8, -49, 1), (-52.2, -53, -1)])
def test_at_tall_cover_it_steps_out_past_the_end_fires_and_steps_back(y, edge, way):
    city, person = pinned(y)
    dummy = city.spawn_person(at=(-52, edge + 0.4 * way), kind="dummy")
    person.control(aim=WEST, pop_up=True, move=(0, -way))
    assert until(city, lambda: person.peeking) == approx((0.8 + 0.4) / 6, abs=0.04)
    run(city, 0.5)
    assert (person.cover, person.position[1]) == ("tall", approx(edge + 0.4 * way, abs=0.02))
    assert of_kind(press(city, person, "fire", aim=WEST, pop_up=True), ft.Died, id=dummy.id)
    person.control(aim=WEST)
    run(city, 0.3)
    assert (person.cover, person.peeking) == ("tall", False)
    assert person.position[1] == approx(edge - RADIUS * way, abs=0.02)


@pytest.mark.parametrize(("aim", "way"), [(0.3, 1), (-0.3, -1)])
def test_with_both_ends_in_reach_it_takes_the_one_that_its_aim_leans_to(aim, way):
    city = flat_city(ft.Box((1, 0), (0.5, 1.4, 3)))
    person = city.spawn_person(at=(0, 0))
    press(city, person, "cover", 0.3, aim=0)
    person.control(aim=aim, pop_up=True)
    run(city, 0.5)
    assert person.position[1] == approx(1.1 * way, abs=0.02)


def test_with_no_end_in_reach_it_pops_up_where_it_stands():
    city, person = pinned(-51)
    person.control(aim=SOUTH, pop_up=True, fire=True)
    assert of_kind(run(city, 0.2), ft.Shot)
    assert (person.peeking, person.position[1]) == (False, approx(-51))


@pytest.mark.parametrize(("name", "kind"), [("sedan", "low"), ("bus", "tall")])
def test_a_car_is_cover_until_it_drives_off(name, kind):
    city = flat_city()
    car = city.spawn(name, at=(0, 0))
    person = city.spawn_person(at=(1.2, -car.spec.width / 2 - 0.7))
    press(city, person, "cover", 0.3, aim=math.pi / 2)
    assert person.cover == kind
    car.drive(throttle=1)
    run(city, 3)
    assert person.cover is None


@pytest.mark.parametrize("what", ["dies", "gets in"])
def test_a_death_or_a_car_clears_cover(what):
    city = flat_city()
    city.spawn("sedan", at=(0, 0))
    person = city.spawn_person(at=(0, 1.6))
    press(city, person, "cover", 0.3, aim=SOUTH)
    assert person.cover
    person.damage(100) if what == "dies" else press(city, person, "interact")
    assert person.cover is None
