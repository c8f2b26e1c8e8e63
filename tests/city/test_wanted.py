"""Heat, stars and the police, as a player meets them."""

import itertools
import math

import numpy as np
import pytest
from city_helpers import EAST, NORTH, TOWN, flat_city, of_kind, press, seated, until
from proving_ground import run

import fishtail as ft


def police_of(city):
    return [person for person in city.people if person.kind == "police"]


def lawless(*things, **rules):
    """Crimes count, and no police are sent."""
    return flat_city(*things, wanted=True, police_per_star=0, **rules)


def long_street(**rules):
    stops = range(-300, 1501, 100)
    return flat_city(*(ft.Street((a, 0), (b, 0)) for a, b in itertools.pairwise(stops)), wanted=True, **rules)


@pytest.mark.parametrize(
    ("kind", "distance", "heat"),
    [("pedestrian", 100, 15), ("police", 100, 15), ("pedestrian", 140, 0), ("dummy", 30, 0)],
)
def test_a_car_that_blows_up_within_earshot_is_15_heat_for_whoever_lit_it(kind, distance, heat):
    city = lawless(ft.Box((20, 0), (1, 200, 10)))
    player, car = city.spawn_person((-30, 0)), city.spawn("taxi", (0, 0))
    city.spawn_person((distance, 0), kind).control()
    car.ignite(by=player)
    until(city, lambda: car.exploded)
    assert (player.heat, player.stars) == (heat, bool(heat))


def test_a_chain_of_explosions_is_all_the_first_ones_owners():
    city = lawless()
    player, cars = city.spawn_person((-30, 0)), [city.spawn("sedan", (0, 3 * i)) for i in range(3)]
    city.spawn_person((60, 0), "pedestrian")
    cars[0].ignite(by=player)
    until(city, lambda: all(car.exploded for car in cars))
    assert player.heat == 3 * 15


@pytest.mark.parametrize("walled", [False, True])
def test_a_silent_killing_counts_only_if_somebody_sees_it(walled):
    city = lawless(*[ft.Box((10, 0), (1, 50, 5))] * walled)
    player, victim = city.spawn_person((0, 0)), city.spawn_person((1, 0), "pedestrian")
    city.spawn_person((20, 0), "pedestrian")
    victim.damage(100, by=player)
    crimes = {event.crime for event in of_kind(city.step(), ft.CrimeReported, by=player.id)}
    assert crimes == (set() if walled else {"assault", "killing"})


def test_a_carjacked_driver_reports_it_and_a_burst_of_gunfire_is_one_crime_a_second():
    city = lawless()
    seated(city, city.spawn("taxi"), kind="pedestrian")
    player = city.spawn_person((0.5, 2))
    assert [event.crime for event in of_kind(press(city, player, "interact", 0.2), ft.CrimeReported)] == [
        "carjack"
    ]
    gunman = city.spawn_person((0, 20))
    gunman.give("rifle")
    gunman.control(aim=NORTH, fire=True)
    assert len(of_kind(run(city, 2.5), ft.CrimeReported, by=gunman.id, crime="gunfire")) == 3


@pytest.mark.parametrize("is_players_fault", [True, False])
def test_a_crash_with_the_police_is_a_crime_only_for_whoever_drove_into_them(is_players_fault):
    city = lawless()
    cars = [city.spawn("sedan", speed=9), city.spawn("sedan", (8, 0))][:: 1 if is_players_fault else -1]
    player = seated(city, cars[0])
    seated(city, cars[1], kind="police").control()
    assert of_kind(run(city, 1.5), ft.Crashed)
    assert player.stars == is_players_fault


def test_stars_follow_heat():
    player = lawless().spawn_person()
    for heat, stars in ((9, 0), (10, 1), (29, 1), (30, 2), (60, 3), (100, 4), (150, 5), (1e9, 5)):
        player.heat = heat
        assert player.stars == stars


def test_without_the_rule_nothing_is_a_crime_and_nobody_comes():
    city = ft.City(TOWN)
    city.populate(pedestrians=40)
    player = city.spawn_person()
    for victim in city.people[:10]:
        victim.damage(100, by=player)
    city.step(300)
    assert (player.heat, police_of(city)) == (0, [])
    with pytest.raises(ft.InputError, match="rule wanted"):
        player.heat = 30


@pytest.mark.parametrize("is_watched", [False, True])
def test_heat_fades_only_out_of_the_polices_sight(is_watched):
    city = lawless(*[ft.Box((10, 0), (1, 90, 5))] * (not is_watched), sprint_speed=0, walk_speed=0)
    player = city.spawn_person((0, 0))
    city.spawn_person((30, 0), "police")
    player.heat = 40
    run(city, 25)
    assert player.heat == pytest.approx(40 if is_watched else 40 - 1.5 * (25 - 15), abs=0.5)


@pytest.mark.parametrize(
    ("level", "driving", "hz"), [(TOWN, True, 60), (TOWN, False, 30), ("flat", False, 60)]
)
def test_police_come_from_out_of_sight_arrest_a_player_who_stops_and_then_leave(level, driving, hz):
    city = ft.City(level, hz, rules={"wanted": True})
    player = seated(city, city.spawn("sedan", (30, 60))) if driving else city.spawn_person((30, 60))
    player.give("pistol")
    player.money, player.heat, first_seen, events = 500, 55, {}, []
    while not of_kind(events, ft.Arrested):
        assert city.time < 40
        events += city.step()
        first_seen |= {
            each.id: math.dist(each.position, player.position)
            for each in police_of(city)
            if each.id not in first_seen
        }
    assert len(first_seen) == 3
    assert min(first_seen.values()) > 89
    assert not of_kind(events, ft.Hurt, id=player.id)
    assert (player.heat, player.money, player.weapons, player.vehicle) == (0, 300, {"fists": 0}, None)
    assert min(math.dist(player.position[:2], spawn.at[:2]) for spawn in city.level.spawns) < 2
    if level is TOWN:
        until(city, lambda: not police_of(city), 120)


def test_a_player_who_keeps_running_is_not_arrested():
    city = lawless()
    player = city.spawn_person((0, 0))
    city.spawn_person((-3, 0), "police")
    player.heat = 20
    player.control(move=(1, 0))
    assert not of_kind(run(city, 10), ft.Arrested)
    player.control()
    assert of_kind(run(city, 3), ft.Arrested)


@pytest.mark.parametrize(
    ("heat", "is_violent", "is_shot"),
    [(0, False, False), (70, False, False), (10, True, True), (100, False, True)],
)
def test_the_police_shoot_only_at_the_violent_and_at_many_stars(heat, is_violent, is_shot):
    city = lawless(arrest_time=100)
    player = city.spawn_person((0, 0))
    for y in (-3, 3):
        city.spawn_person((-20, y), "police").give("pistol", 99)
    player.heat = heat
    player.give("pistol", 1)
    player.control(aim=EAST, fire=is_violent)
    assert bool(of_kind(run(city, 6), ft.Hurt, id=player.id)) == is_shot


def test_the_police_hold_their_fire_for_a_bystander_in_the_way():
    city = lawless(sprint_speed=0, walk_speed=0, pursuer_aim_error=0)
    player, bystander = city.spawn_person((0, 0)), city.spawn_person((8, 0), "pedestrian")
    city.spawn_person((16, 0), "police").give("pistol", 99)
    player.heat = 150
    assert not of_kind(run(city, 3), ft.Shot)
    bystander.place((8, 5))
    assert of_kind(run(city, 3), ft.Hurt, id=player.id)


@pytest.mark.parametrize("heat", [59, 99])
def test_three_stars_bring_the_pursuit_tune_and_a_strip_across_the_road_ahead(heat):
    city = long_street(police_per_star=0)
    seated(city, city.spawn("police-car", (-250, -2.3)), kind="police")
    car = city.spawn("sedan", (0, -2.3), speed=20)
    car.drive(0.4)
    player = seated(city, car)
    player.heat = heat
    events = run(city, 7.25)
    strips = city._render_state().strips
    assert {each.vehicle.pursuit for each in police_of(city)} == {heat > 60}
    if heat > 60:
        assert strips["start"][0, 0] > car.position[0] + 20
        assert (strips["start"][0, 1], strips["heading"][0], strips["length"][0]) == pytest.approx(
            (-6, NORTH, 12)
        )
    events += run(city, 3)
    assert len(of_kind(events, ft.TyreBurst, id=car.id)) == 4 * (heat > 60)
    player.heat = 0
    events = run(city, 12)
    assert not len(city._render_state().strips)
    assert not of_kind(events, ft.TyreBurst)


def test_a_pursuer_finds_the_bridge_to_a_target_across_the_river():
    city = ft.City("city")
    player, car = city.spawn_person((277, 135)), city.spawn("police-car", (92.3, 110), NORTH)
    city.spawn_person((86, 110), "police").get_in(car)
    until(city, lambda: np.linalg.norm(car.position - player.position) < 30, 60)
    assert car.health == 100


def test_a_pursuer_gives_up_on_a_car_whose_doors_are_blocked():
    city = flat_city(*(ft.Box((0, y), (7, 0.3, 2)) for y in (1.2, -1.2)))
    car, player = city.spawn("police-car"), city.spawn_person((-300, 0))
    officer = city.spawn_person((-4.5, 0), "police")
    officer._state.own_car = car.id
    officer.give("pistol")
    run(city, 8)
    acts = {officer.act for _ in range(300) if city.step() is not None}
    assert acts == {"stand"}
    assert math.dist(officer.position, player.position) < 280
