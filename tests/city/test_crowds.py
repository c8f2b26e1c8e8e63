"""Pedestrians, traffic and pursuers, and keeping a city filled."""

import itertools
import math

import numpy as np
import pytest
from city_helpers import EAST, NORTH, RADIUS, TOWN, flat_city, of_kind, seated, until
from proving_ground import run
from pytest import approx
from scipy.spatial import KDTree

import fishtail as ft
from fishtail.city.crowds import spawn_points

ROAD = ft.Street((-300, 0), (300, 0))
CROSSROADS = [ft.Street((0, 0), end) for end in ((200, 0), (-200, 0), (0, 200), (0, -200))]


def motorist(city, at, heading=EAST, kind="driver", name="sedan"):
    car = city.spawn(name, at=at, heading=heading)
    return car, seated(city, car, kind=kind)


def test_a_pedestrian_wanders_near_its_post_and_keeps_to_the_pavement():
    city = ft.City(TOWN)
    person, track = city.spawn_person(at=(37, 50), kind="pedestrian"), []
    for _ in range(120):
        run(city, 1)
        track.append(person.position)
        assert person.ground_speed <= 1.4 + 1e-6
    track = np.array(track)
    assert track[:, 2] == approx(1.0)
    assert 5 < np.linalg.norm(track - (37, 50, 1), axis=1).max() < 15 + 9 * 1.4


def test_a_program_takes_a_pedestrian_over_and_lets_it_go():
    city = flat_city()
    person = city.spawn_person(kind="pedestrian")
    person.control(move=(1, 0))
    run(city, 10)
    assert person.position[0] == approx(40, abs=0.5)
    person.release()
    run(city, 15)
    assert 15 < person.position[0] < 35


@pytest.mark.parametrize("name", ["compact", "van", "motorbike", "hatchback"])
def test_a_driver_keeps_to_the_right_hand_lane_at_the_pace_of_traffic(name):
    city = flat_city(ROAD)
    car, _ = motorist(city, (-250, -1), 0.3, name=name)
    run(city, 15)
    assert car.position[1] == approx(-2.3, abs=0.2)
    assert 0.8 * 11 < car.speed < 1.16 * 11


def test_a_driver_stops_for_a_person_and_then_goes_round():
    city = flat_city(ROAD)
    car, _ = motorist(city, (-60, -2.3))
    person = city.spawn_person(at=(0, -2.3))
    until(city, lambda: car.position[0] > -30 and car.speed < 0.2)
    assert car.position[0] < -car.spec.length / 2 - 2
    run(city, 15)
    assert car.position[0] > 40
    assert (person.health, person.position[:2]) == (100, approx((0, -2.3)))


def test_traffic_passes_a_wreck_in_its_lane():
    city = flat_city(ROAD, vehicle_fire=False)
    city.spawn("van", at=(0, -2.3)).damage(100)
    cars = [motorist(city, (-40 - 10 * i, -2.3))[0] for i in range(3)]
    assert of_kind(run(city, 35), ft.Collision) == []
    assert min(car.position[0] for car in cars) > 15


@pytest.mark.parametrize("seed", range(4))
def test_cars_that_reach_a_crossing_together_give_way_and_all_get_through(seed):
    city = ft.City(ft.Level([ft.Plane()], fixtures=CROSSROADS), seed=seed)
    cars = []
    for quarter, back in itertools.product(range(4), (30, 40)):
        cos, sin = math.cos(quarter * NORTH), math.sin(quarter * NORTH)
        cars.append(motorist(city, (-back * cos + 2.3 * sin, -back * sin - 2.3 * cos), quarter * NORTH)[0])
    through = set()
    for _ in range(5 + 8 * 4):  # At worst they go one by one, and 22 m from rest at 3 m/s^2 takes 4 s.
        assert of_kind(run(city, 1), ft.Collision) == []
        through |= {car for car in cars if car.position[:2] @ car.velocity[:2] > 50}
    assert through == set(cars)


def test_a_driver_turns_round_at_a_dead_end():
    city = flat_city(ft.Street((0, 0), (60, 0)))
    car, _ = motorist(city, (30, -2.3))
    until(city, lambda: car.velocity[0] < -5 and abs(car.position[1] - 2.3) < 0.5, 30)


def test_a_driver_stops_gets_out_of_a_burning_car_and_runs_clear():
    city = flat_city(ROAD)
    car, driver = motorist(city, (-200, -2.3))
    run(city, 6)
    car.ignite()
    assert until(city, lambda: driver.vehicle is None) < 1.5
    until(city, lambda: car.exploded)
    assert math.dist(driver.position, car.position) > 20
    assert driver.health > 15


def test_the_towns_traffic_flows_with_no_crash_and_no_tow():
    city = ft.City(TOWN, seed=5)
    city.populate(traffic=64, pedestrians=60)
    cars = [car for car in city.vehicles if car.driver]
    distances = np.zeros(len(cars))
    for _ in range(60):
        assert of_kind(run(city, 1), ft.Hurt) == []
        distances += [car.ground_speed for car in cars]
    assert (len(cars), sum(person.kind == "pedestrian" for person in city.people)) == (64, 60)
    assert distances.min() > 100
    assert city._context.globals.towed == 0


def test_the_seed_decides_the_crowd():
    def crowd(seed):
        city = ft.City(TOWN, seed=seed)
        city.populate(traffic=10, pedestrians=10)
        run(city, 5)
        return [tuple(person.position) for person in city.people]

    assert crowd(1) == crowd(1) != crowd(2)


def test_police_find_a_player_across_town_with_sirens_and_the_pursuit_tune_and_go_on_on_foot():
    city = ft.City(TOWN, seed=3, rules={"infinite_health": True})
    player = city.spawn_person(at=(143, 110))
    city.populate(police=3)
    officers = [person for person in city.people if person.kind == "police"]
    run(city, 0.1)
    assert all(
        (car.spec.name, car.siren, car.pursuit) == ("police-car", True, True)
        for car in (o.vehicle for o in officers)
    )
    punches = of_kind(run(city, 50), ft.Hurt, id=player.id, cause="punch")
    assert {punch.by for punch in punches} == {officer.id for officer in officers}


def test_a_chaser_rams_a_driving_target():
    city = flat_city()
    car = city.spawn("van", at=(40, 10), speed=10)
    seated(city, car)
    car.drive(throttle=0.05)
    chaser, _ = motorist(city, (0, 0), kind="chaser", name="muscle")
    assert of_kind(run(city, 10), ft.Collision, ids=(car.id, chaser.id))


def test_a_chaser_on_foot_is_no_faster_than_a_player_and_can_be_set_on_anybody():
    city = flat_city()
    player, other = city.spawn_person(at=(20, 0)), city.spawn_person(at=(0, 60), kind="dummy")
    chaser = city.spawn_person(at=(0, 0), kind="chaser")
    player.control(move=(1, 0), sprint=True)
    run(city, 5)
    assert chaser.velocity == approx((9.7, 0, 0), abs=0.01)
    chaser.pursue(other)
    assert [hurt.id for hurt in of_kind(run(city, 12), ft.Hurt)][:1] == [other.id]


def test_a_pursuer_goes_back_to_its_car_when_its_target_gets_away():
    city = flat_city(infinite_health=True)
    player = city.spawn_person(at=(40, 0))
    car, chaser = motorist(city, (0, 0), kind="chaser")
    until(city, lambda: chaser.vehicle is None)
    run(city, 3)
    player.place((300, 0))
    until(city, lambda: chaser.vehicle is car, 6)


@pytest.mark.parametrize("walled", [False, True])
def test_an_armed_pursuer_shoots_what_it_can_see(walled):
    pen = [
        ft.Box((20 + x, y), (6 if y else 0.3, 6 if x else 0.3, 4))
        for x, y in ((3, 0), (-3, 0), (0, 3), (0, -3))
    ]
    city = flat_city(*pen * walled)
    player, officer = city.spawn_person(at=(20, 0)), city.spawn_person(at=(0, 0), kind="police")
    officer.give("pistol", ammo=50)
    events = run(city, 10)
    assert (
        bool(of_kind(events, ft.Died, id=player.id, by=officer.id))
        == bool(of_kind(events, ft.Shot))
        != walled
    )


def test_a_dead_driver_stays_in_its_car_until_both_are_out_of_sight_and_is_replaced():
    city = flat_city(ROAD, ft.Street((-300, 200), (300, 200)))
    city.populate(traffic=1)
    (car,), (driver,) = city.vehicles, city.people
    witness = city.spawn_person(at=car.position[:2] + np.array([0, 20]))
    driver.damage(25)
    run(city, 30)
    assert (car.driver, driver.health, len(city.vehicles)) == (driver, 0, 2)
    witness.place((0, 1000))
    run(city, 1)
    assert (car.exists, driver.exists, len(city.vehicles)) == (False, False, 1)


def test_a_spawner_brings_a_new_vehicle_once_its_place_is_free():
    city = flat_city(ft.Spawner((10, 0), "taxi"))
    city.populate()
    (first,) = city.vehicles
    seated(city, first)
    first.place((50, 0))
    loiterer = city.spawn_person(at=(10, 0))
    run(city, 15)
    assert city.vehicles == [first]
    loiterer.place((30, 30))
    run(city, 1)
    assert (city.vehicles[1].spec.name, city.vehicles[1].position[:2]) == ("taxi", approx((10, 0), abs=0.01))


def test_a_level_with_no_streets_takes_pedestrians_and_chasers_but_no_traffic():
    city = ft.City("flat")
    before = city.state_hash()
    with pytest.raises(ft.InputError, match="no streets"):
        city.populate(traffic=1, pedestrians=5)
    assert city.state_hash() == before
    city.populate(pedestrians=30, chasers=4)
    assert (len(city.people), len(city.vehicles)) == (34, 4)


@pytest.mark.parametrize("seed", range(3))
def test_in_a_riot_nobody_ends_up_in_a_wall_or_under_the_ground(seed):
    city, random = ft.City(TOWN, seed=seed), np.random.default_rng(seed)
    players = [city.spawn_person(at=(28 + i, 50)) for i in range(4)]
    city.populate(traffic=30, pedestrians=80, chasers=4, police=4, armed=True)
    poses = set()
    for _ in range(120):
        for player in players:
            player.give(random.choice(list(city.weapons)))
            fire, interact, jump, cover, sprint, pop_up = random.random(6) < (0.4, 0.3, 0.2, 0.2, 0.5, 0.5)
            move, aim = random.uniform(-1, 1, 2), random.uniform(-4, 4)
            player.control(move, aim, fire, interact, jump=jump, cover=cover, sprint=sprint, pop_up=pop_up)
        city.step(15)
        poses |= {(tuple(person.position.tolist()), person.act) for person in city.people}
    for position, act in poses:  # The level never changes, so a repeated position needs one check.
        assert not TOWN.is_solid_at(position)
        assert act != "stand" or not city.overlap(position, RADIUS - 0.05, against="level")


@pytest.fixture
def probes(monkeypatch):
    """Of the ground, for places to stand."""
    made, probe = [], spawn_points.floor_under
    monkeypatch.setattr(spawn_points, "floor_under", lambda *arguments: made.append(1) or probe(*arguments))
    return made


@pytest.mark.parametrize("level", [TOWN, "flat"], ids=["town", "flat"])
def test_a_crowd_ten_times_the_size_takes_ten_times_the_search_and_nobody_overlaps(level, probes):
    ft.City(level).populate(pedestrians=300)
    few = len(probes)
    city = ft.City(level)
    city.populate(pedestrians=2700)
    city.populate(pedestrians=300)
    assert len(probes) - few < 2 * 10 * few
    positions = np.array([person.position for person in city.people if person.kind == "pedestrian"])
    assert len(positions) == 3000 and not KDTree(positions).query_pairs(1.0)


@pytest.mark.parametrize("level", [TOWN, ft.Level([ft.Box((0, 0, -1), (50, 50, 1))])], ids=["town", "yard"])
def test_a_level_that_is_too_small_is_searched_no_longer_for_a_greater_crowd(level, probes):
    city, searches = ft.City(level), []
    before = city.state_hash()
    for count in (6000, 24_000):
        with pytest.raises(ft.InputError, match=r"room for about [\d,]{3,} more pedestrians"):
            city.populate(pedestrians=count)
        searches.append(len(probes))
        probes.clear()
    assert searches[0] == searches[1] and city.state_hash() == before
