"""Catching fire, burning, blowing up and chains; water and lava; nail strips."""

import numpy as np
import pytest
from city_helpers import NORTH, TOWN, coasting, flat_city, of_kind, press, seated, until
from proving_ground import run
from pytest import approx

import fishtail as ft


@pytest.mark.parametrize(
    ("name", "left", "burns"), [("sedan", 12.5, False), ("sedan", 12, True), ("bicycle", 0, False)]
)
def test_anything_with_an_engine_catches_fire_at_12(name, left, burns):
    city = flat_city()
    car = city.spawn(name)
    car.damage(100 - left)
    assert len(of_kind(city.step(), ft.CaughtFire)) == car.burning == burns


@pytest.mark.parametrize(("left", "burns"), [(26, False), (25, True)])
def test_a_bullet_lights_a_car_that_it_leaves_at_25(left, burns):
    city = flat_city()
    car, gunman = city.spawn("sedan", at=(10, 0)), city.spawn_person(at=(0, 0))
    car.damage(75 - left)
    gunman.give("pistol")
    press(city, gunman, "fire", aim=0)
    assert (car.health, car.burning) == (approx(left), burns)


@pytest.mark.parametrize(("left", "burns"), [(51, False), (49.9, True)])
def test_the_edge_of_a_blast_lights_a_car_that_it_leaves_at_50(left, burns):
    city = flat_city()
    car = city.spawn("sedan")
    car.damage(80 - left)
    city.explode(car.position + np.array([0, 8, 0]), radius=10, damage=100)
    assert (car.health, car.burning) == (approx(left), burns)


@pytest.mark.parametrize(
    ("name", "fuse", "reach"), [("sedan", 7.3, 7.0), ("box-truck", 9, 10), ("bus", 11, 11.5)]
)
def test_it_burns_for_its_fuse_blows_up_by_its_size_and_blazes_for_20_s(name, fuse, reach):
    city = flat_city()
    car = city.spawn(name)
    person, half = seated(city, car), car.spec.length / 2
    car.ignite()
    run(city, 4)
    assert (car.health, person.health) == (96, 88)
    events = run(city, 1 + half - 0.05)
    assert not car.exploded
    (blast,) = of_kind(events + run(city, 0.1), ft.Exploded)
    assert blast.tick / 60 == approx(5 + half, abs=0.02) == approx(fuse, abs=0.3)
    assert blast.radius == approx(min(3 + 1.75 * half, 11.5)) == approx(reach, abs=0.3)
    assert (blast.id, car.health, person.health, person.vehicle) == (car.id, 0, 0, car)
    run(city, 0.4)
    assert car.position[2] > car.spec.ride_height + 0.5
    assert until(city, lambda: not car.burning) == approx(19.55, abs=0.05)
    assert of_kind(run(city, 15), ft.CaughtFire) == []


def test_a_car_that_is_wrecked_while_it_burns_goes_up_within_one_and_a_half_seconds():
    city = flat_city()
    car = city.spawn("bus")
    car.ignite()
    run(city, 1)
    car.damage(100)
    assert until(city, lambda: car.exploded) == approx(1.5)


def test_a_blast_fades_to_nothing_at_its_edge_and_shoves():
    city = flat_city()
    people = [city.spawn_person(at=(x, 0)) for x in (1, 3.5, -6, 7.1)]
    crate = city.add_prop((0, 3), mass=30)
    city.explode((0, 0, 0.9), radius=7, damage=100)
    assert [person.health for person in people] == approx([100 / 7, 50, 600 / 7, 100])
    city.step()
    assert people[0].velocity[0] > people[1].velocity[0] > 0 > people[2].velocity[0]
    assert people[3].ground_speed == 0
    assert crate.velocity[1] > 2


def test_a_row_of_cars_explodes_in_a_chain_attributed_to_one_person():
    city = flat_city()
    cars = [city.spawn("sedan", at=(0, 3.5 * i)) for i in range(5)]
    far, arsonist = city.spawn("sedan", at=(0, -6)), city.spawn_person(at=(40, 0))
    cars[0].ignite(by=arsonist)
    blasts = of_kind(run(city, 13), ft.Exploded)
    assert [(blast.id, blast.by) for blast in blasts] == [(car.id, arsonist.id) for car in cars]
    assert (blasts[1].tick - blasts[0].tick) / 60 == approx(
        0.3 + 0.9 * 3.5 / (blasts[0].radius * 2 / 3), abs=0.02
    )
    assert not far.burning
    assert 50 < far.health < 100


@pytest.mark.parametrize("name", ["scooter", "motorbike", "delivery-scooter"])
def test_a_rider_is_thrown_off_dead_with_the_machines_speed(name):
    city = flat_city()
    bike = coasting(city, name, 10)
    rider = seated(city, bike)
    bike.ignite()
    until(city, lambda: bike.exploded)
    assert (rider.health, rider.vehicle, rider.act) == (0, None, "down")
    assert rider.velocity[0] > 7
    assert rider.velocity[2] > 1


@pytest.mark.parametrize("rules", [{"infinite_health": True}, {"player_damage": False}])
def test_rules_protect_a_player_in_an_exploding_car(rules):
    city = flat_city(**rules)
    car, other = city.spawn("sedan"), city.spawn_person(at=(50, 0))
    person = seated(city, car)
    car.ignite(by=other)
    until(city, lambda: car.exploded)
    assert person.health == 100


def test_fire_can_be_switched_off():
    city = flat_city(vehicle_fire=False)
    car = city.spawn("sedan")
    city.explode(car.position)
    assert {type(event) for event in run(city, 15)} & {ft.CaughtFire} == set()
    assert (car.wrecked, car.exploded) == (True, False)


@pytest.mark.parametrize(("depth", "goes_out"), [(0.2, False), (0.6, True), (5, True)])
def test_water_over_the_bottom_of_its_body_puts_a_fire_out_and_keeps_it_out(depth, goes_out):
    city = flat_city(ft.Pool((110, 0), (200, 20, depth)))
    car = city.spawn("sedan", speed=12)
    car.damage(95)
    city.step()
    assert car.burning
    run(city, 12)
    assert (car.burning, car.exploded) == (not goes_out,) * 2


def test_the_towns_pool_puts_a_fire_out():
    city, start = ft.City(TOWN), TOWN.markers["pool"]
    car = city.spawn("suv", at=start.at, heading=start.heading)
    car.ignite()
    car.drive(throttle=0.5)
    until(city, lambda: not car.burning, 5)


def test_lava_wrecks_a_car_and_sets_it_alight():
    city = flat_city(ft.Pool((20, 0), (20, 20, 0.6), liquid="lava"))
    car = city.spawn("sedan", speed=15)
    assert [event.cause for event in of_kind(run(city, 1.5), ft.Wrecked)] == ["lava"]
    assert car.burning


@pytest.mark.parametrize("hz", [30, 60])
@pytest.mark.parametrize("speed", [3, 31, 47, 60])
def test_no_speed_tunnels_through_a_strip(hz, speed):
    city = flat_city(ft.NailStrip((6, 0), 400, heading=NORTH), hz=hz)
    cars = [city.spawn("sports", at=(-0.13 * i, 20 * i - 100), speed=speed) for i in range(8)]
    for car in cars:
        car.drive(throttle=0.3)
    assert len(of_kind(run(city, 3), ft.TyreBurst)) == 4 * len(cars)
    assert all(wheel.flat for car in cars for wheel in car.wheels)


def test_only_the_tyres_that_cross_it_burst_a_trailers_too():
    city = flat_city(ft.NailStrip((10, 2), 4, heading=NORTH))
    semi = city.spawn("semi", speed=15)
    semi.drive(throttle=1)
    run(city, 2.5)
    assert [wheel.flat for wheel in semi.wheels + semi.trailer.wheels] == [True, False] * 5


def test_a_strip_on_a_bridge_leaves_the_street_under_it_alone():
    city = flat_city(ft.Box((10, 0, 4), (10, 20, 0.5)))
    city.throw_nail_strip((10, -5, 4.5), NORTH, 10)
    run(city, 1)
    over, under = coasting(city, "sedan", 10, (7, 3, 4.5)), coasting(city, "sedan", 10, (7, -3))
    assert {event.id for event in of_kind(run(city, 0.6), ft.TyreBurst)} == {over.id}
    assert under.position[0] > 12


def test_a_thrown_strip_unrolls_in_a_second_and_is_reeled_in_the_same_way():
    def bursts(city):
        """Which of three bicycles, across its length, meet it within a tick."""
        snapshot = city.snapshot()
        bikes = [city.spawn("bicycle", at=(-0.5, y)) for y in (2, 5, 9.5)]
        city.step()
        flats = [any(wheel.flat for wheel in bike.wheels) for bike in bikes]
        city.restore(snapshot)
        return flats

    city = flat_city()
    strip = city.throw_nail_strip((0, 0), NORTH, 10)
    seen = [(run(city, 0.34), bursts(city))[1] for _ in range(3)]
    assert seen == [[True, False, False], [True, True, False], [True, True, True]]
    city.reel_in(strip)
    seen = [(run(city, 0.34), bursts(city))[1] for _ in range(3)]
    assert seen == [[True, True, False], [True, False, False], [False, False, False]]
    with pytest.raises(ft.HandleError, match="no nail strip"):
        city.reel_in(strip)
