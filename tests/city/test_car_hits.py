"""Vehicles against people."""

import numpy as np
import pytest
from city_helpers import RADIUS, coasting, feet, flat_city, of_kind, seated, until
from proving_ground import KMH, run
from pytest import approx

import fishtail as ft


def hit(speed, name="sedan", kind="player", *things, hz=60, **rules):
    """Step to the end of the tick in which a car meets somebody who stands."""
    city = flat_city(*things, hz=hz, **rules)
    car = coasting(city, name, speed * KMH)
    driver, victim = seated(city, car), city.spawn_person(at=(car.spec.length / 2 + 3, 0), kind=kind)
    events, start = [], victim.position
    while (victim.position == start).all():
        events += city.step()
    return city, car, driver, victim, events


@pytest.mark.parametrize("hz", [30, 60, 240])
@pytest.mark.parametrize("speed", [21, 35, 60])
def test_a_hit_costs_6_for_each_m_s_over_20_km_h_and_is_attributed_to_the_driver(hz, speed):
    _, _, driver, victim, events = hit(speed, "bus", hz=hz)
    (hurt,) = of_kind(events, ft.Hurt)
    assert (hurt.id, hurt.cause, hurt.by) == (victim.id, "car", driver.id)
    assert hurt.damage == approx(6 * (speed - 20) * KMH, abs=0.3)
    assert victim.act == "down"


def test_under_20_km_h_nobody_is_hurt():
    city, _, _, victim, events = hit(19.5, kind="pedestrian")
    assert of_kind(events + run(city, 2), ft.Hurt) == []
    assert victim.act == "stand"


@pytest.mark.parametrize(("speed", "lives"), [(34, True), (35.5, False)])
def test_a_pedestrian_dies_at_35_km_h(speed, lives):
    assert (hit(speed, kind="pedestrian")[3].health > 0) == lives


def test_damage_depends_on_the_closing_speed():
    city = flat_city()
    coasting(city, "sedan", 50 * KMH, at=(-12, 0))
    runner = city.spawn_person(at=(0, 0))
    runner.control(move=(1, 0), sprint=True)
    assert of_kind(run(city, 4), ft.Hurt) == []  # 50 less its own 35 is under 20.


def test_running_into_a_parked_car_is_no_hit():
    city = flat_city()
    city.spawn("sedan", at=(8, 0.9))
    runner = city.spawn_person(at=(0, 0))
    runner.control(move=(1, 0), sprint=True)
    assert run(city, 2) == []


def test_the_throw_is_up_and_ahead_and_the_car_loses_that_momentum():
    _, car, _, victim, _ = hit(60)
    speed = 60 * KMH
    assert victim.velocity == approx((1.1 * speed, 0, 0.3 * speed), abs=0.3)
    assert speed - car.speed == approx(75 * 1.1 * speed / 1400, abs=0.05)
    assert car.health == 100


@pytest.mark.parametrize("name", ["sedan", "sports", "van"])
def test_a_car_that_keeps_going_passes_under_the_body_which_comes_down_behind_and_lies(name):
    city, car, _, victim, _ = hit(50, name, "pedestrian")
    car.drive(throttle=1)
    heights = []
    for _ in range(330):
        city.step()
        heights.append(victim.position[2])
    assert max(heights) > car.spec.roof_height
    assert victim.position[0] < car.position[0] - 10
    assert victim.position[2] < 0.3
    x, y, _, _ = victim.orientation
    assert 1 - 2 * (x * x + y * y) == approx(0, abs=0.2)


def test_a_body_on_the_ground_is_driven_over():
    city = flat_city()
    body = city.spawn_person(at=(30, 0), kind="pedestrian")
    body.damage(1)
    run(city, 4)
    start, car = body.position, coasting(city, "sedan", 15)
    assert of_kind(run(city, 3), ft.Hurt) == []
    assert body.position == approx(start, abs=1e-3)
    assert car.speed == approx(15, abs=0.01)


@pytest.mark.parametrize(("kind", "seconds"), [("player", 3), ("pedestrian", 10)])
def test_a_survivor_gets_up(kind, seconds):
    city, car, _, victim, _ = hit(25, kind=kind)
    car.drive(brake=1)
    assert until(city, lambda: victim.act == "stand") == approx(seconds, abs=0.02)
    assert feet(victim) == approx(0, abs=1e-6)


def test_one_who_lies_under_a_parked_car_gets_up_beside_it():
    city = flat_city()
    person = city.spawn_person(at=(0, 0), kind="pedestrian")
    person.damage(1)
    run(city, 2)
    city.spawn("bus", at=(0, 0))
    run(city, 8.1)
    assert (person.act, feet(person)) == ("stand", approx(0, abs=1e-6))
    assert city.overlap(person.position, RADIUS - 0.02, height=1.6, against="vehicles") == []


@pytest.mark.parametrize("why", ["safe zone", "no player damage"])
def test_one_whom_the_driver_may_not_hurt_is_only_pushed(why):
    zone = [ft.SafeZone((0, 0), (200, 200, 5))] if why == "safe zone" else []
    city, _, _, victim, events = hit(50, "sedan", "player", *zone, player_damage=bool(zone))
    assert of_kind(events + run(city, 2), ft.Hurt) == []
    assert victim.act == "stand"


def overlap_of(city, person, car):
    """By the public query: the widest ball along the person's spine that touches no vehicle."""
    if (limbs := person.limbs) is not None:
        return any(
            city.overlap(end, limb[6] - 0.02, against="vehicles")
            for limb in limbs
            for end in (limb[:3], limb[3:6])
        )
    x, y, z, w = person.orientation
    spine = np.array([2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)])
    balls = [person.position + spine * (0.9 - RADIUS) * share for share in np.linspace(-1, 1, 5)]
    return any(city.overlap(ball, RADIUS - 0.02, against="vehicles") for ball in balls)


@pytest.mark.parametrize("name", ["sedan", "garbage-truck", "motorbike"])
@pytest.mark.parametrize("speed", [10, 30, 60, 100, 150])
@pytest.mark.parametrize("offset", [0.0, 0.9])
def test_a_person_overlaps_a_car_by_under_2_cm(name, speed, offset):
    city = flat_city(infinite_health=True)
    car = coasting(city, name, speed * KMH)
    person = city.spawn_person(at=(car.spec.length / 2 + 1.2, offset * car.spec.width / 2))
    touched = False
    for _ in range(60):
        city.step()
        touched |= person.position[0] > car.spec.length / 2 + 1.21
        assert person.position[2] < 0.5 or not overlap_of(city, person, car)
    assert touched


def test_a_person_pinned_to_a_wall_ends_up_beside_the_car_and_not_in_the_wall():
    city = flat_city(ft.Box((6, 0), (2, 20, 3)))
    car, person = city.spawn("bus", at=(-2.2, 0)), city.spawn_person(at=(4.6, 0))
    car.drive(throttle=0.5)
    for _ in range(240):
        city.step()
        assert person.position[0] < 5 - RADIUS + 0.02
    assert abs(person.position[1]) > car.spec.width / 2


def test_a_trailer_hit_is_attributed_to_the_driver():
    city = flat_city()
    semi = city.spawn("semi", at=(0, 0))
    driver = seated(city, semi)
    victim = city.spawn_person(at=(semi.trailer.position[0] - semi.spec.trailer.length / 2 - 1, 0))
    semi.set_velocity((-12, 0, 0))
    assert [hurt.by for hurt in of_kind(run(city, 0.3), ft.Hurt, id=victim.id)] == [driver.id]
