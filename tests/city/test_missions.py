"""Missions from level files, each kind of step, and the six that the city ships."""

import math

import numpy as np
import pytest
from city_helpers import flat_city, of_kind, until
from proving_ground import run

import fishtail as ft

LEVEL_FILE = """
[[imports]]
file = "flat"

[[missions]]
name = "Joyride"
at = [10, 0]
reward = 250

[[missions.steps]]
kind = "steal"
vehicle = "Police Car"
at = [20, 3]

[[missions.steps]]
Kind = "Deliver"
at = [45, 3]
time = 30
"""


def on_mission(*steps, things=(), **rules):
    city = flat_city(ft.Mission((0, -50), "Job", steps, 100), *things, **rules)
    player = city.spawn_person((0, 0))
    player.start_mission("Job")
    return city, player


def outcome(events):
    return [(event.passed, event.reason) for event in of_kind(events, ft.MissionEnded)]


def test_a_mission_from_a_file_is_played_with_the_controls_from_its_marker_to_its_pay(tmp_path):
    (tmp_path / "level.toml").write_text(LEVEL_FILE)
    city = ft.City(tmp_path / "level.toml")
    city.populate()
    player = city.spawn_person((0, 0))
    player.control(move=(1, 0))
    run(city, 2.3)
    assert player.goal is None  # It has not stopped.
    player.control()
    run(city, 0.5)
    assert player.goal[:4] == ("Joyride", 0, "steal", "Steal the police-car")
    player.control(move=(1, 0))
    until(city, lambda: player.position[0] > 19)
    player.control(interact=True)
    until(city, lambda: player.goal.kind == "deliver")
    assert (player.goal.at, player.goal.time_left) == ((45, 3, 0), 30)
    player.vehicle.drive(0.3)
    until(city, lambda: player.position[0] > 40)
    player.vehicle.drive(brake=1)
    assert outcome(run(city, 2)) == [(True, "")]
    assert (player.money, player.missions_passed, player.goal) == (250, ["Joyride"], None)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            '"steal"',
            '"stael"',
            "missions, entry 1: step 1: unknown kind of step 'stael'; did you mean 'steal'",
        ),
        ('"steal"', '"destroy"', "step 2: there is nothing to deliver"),
        ("time =", "tiem =", "step 2: unknown key 'tiem'"),
        ("time = 30", "time = true", "time cannot be true or false"),
        ("time = 30", "rivals = 2", "a deliver step takes no rivals"),
        ("at = [20, 3]", "", "step 1: at is missing"),
        ("at = [20, 3]", "at = [20, 3]\nheading = 90", "radians"),
        ("[[missions.steps]]", "[[steps]]", "unknown key 'steps'"),
        ("Police Car", "tank", "unknown vehicle"),
    ],
)
def test_a_mistake_in_a_mission_is_named(old, new, message, tmp_path):
    (tmp_path / "level.toml").write_text(LEVEL_FILE.replace(old, new))
    with pytest.raises(ft.LevelError, match=message):
        ft.load_level(tmp_path / "level.toml")


@pytest.mark.parametrize(
    ("mishap", "reason"),
    [
        (lambda city, player: None, "time ran out"),
        (lambda city, player: player.damage(100), "you died"),
        (lambda city, player: city.vehicles[0].damage(100), "the vehicle is wrecked"),
        (lambda city, player: city.remove(city.vehicles[0]), "the vehicle is wrecked"),
        (lambda city, player: player.abandon_mission(), "you gave up"),
        (
            lambda city, player: (setattr(player, "heat", 10), city.spawn_person((1, 0), "police")),
            "you were arrested",
        ),
    ],
)
def test_a_mission_fails_pays_nothing_and_its_cast_goes(mishap, reason):
    step = ft.MissionStep("steal", (150, 0), time=4, guards=2)
    city, player = on_mission(step, wanted=True, police_per_star=0, vehicle_fire=False, abandon_time=1)
    mishap(city, player)
    assert outcome(run(city, 6)) == [(False, reason)]
    assert (player.money, player.goal, city.vehicles) == (0, None, [])
    assert not [person for person in city.people if person.kind == "chaser"]


def test_guards_wait_until_the_player_comes_near_and_the_party_shares_the_pay():
    city, player = on_mission(ft.MissionStep("destroy", (60, 0), guards=3))
    friend, stranger = city.spawn_person((-50, 0)), city.spawn_person((-50, 5))
    player.party = friend.party = 1
    assert not of_kind(run(city, 3), ft.Shot)
    player.place((42, 0))
    assert of_kind(run(city, 3), ft.Hurt, id=player.id, cause="shot")
    city.get(player.goal.vehicle).damage(100, by=friend)
    city.step(10)
    assert (player.money, friend.money, stranger.money) == (100, 100, 0)
    assert not of_kind(run(city, 2), ft.Shot)


@pytest.mark.parametrize("leaves", [False, True])
def test_surviving_brings_chasers_and_takes_its_time_in_its_place(leaves):
    city, player = on_mission(ft.MissionStep("survive", (0, 0), time=8, radius=20, chasers=2))
    player.control(move=(leaves, 0))
    assert outcome(run(city, 4)) == []
    assert max(math.dist(car.position, player.position) for car in city.vehicles) < 100
    assert outcome(run(city, 4.2)) == [(False, "you left the area") if leaves else (True, "")]


@pytest.mark.parametrize("is_rammed", [True, False])
def test_a_chased_driver_waits_then_flees_and_is_caught_or_gets_away(is_rammed):
    street = ft.Street((0, 0), (900, 0))
    city, player = on_mission(ft.MissionStep("chase", (80, -2.3)), things=[street])
    car = city.get(player.goal.vehicle)
    run(city, 2)
    assert car.speed < 0.1
    player.place((50, 8))
    run(city, 5)
    assert car.speed > 14
    car.damage(50 * is_rammed)
    assert outcome(run(city, 20)) == [(True, "") if is_rammed else (False, "it got away")]


def test_rivals_drive_the_citys_race_and_win_it_if_the_player_waits():
    city = ft.City("city", hz=30)
    player = city.spawn_person((20, -279))
    player.start_mission("Bridges")
    until(city, lambda: player.goal is None or player.goal.time_left < 1, 180)
    assert 60 < city.time < 150  # The course is 2 km long.
    assert player.goal is None


@pytest.mark.parametrize("name", ["Courier", "Hot wheels", "Runaway", "Bridges", "Fireworks", "Heavy goods"])
def test_each_mission_of_the_city_starts_at_its_marker_and_has_room_for_every_goal(name):
    city = ft.City("city", hz=30, rules={"infinite_health": True})
    city.populate()
    mission = next(each for each in city.level.fixtures if isinstance(each, ft.Mission) and each.name == name)
    player = city.spawn_person()
    player.get_in(city.spawn("sedan", mission.at))
    until(city, lambda: player.goal, 1)
    while goal := player.goal:
        assert city.time < 80
        target = city.get(goal.vehicle) if goal.vehicle and goal.kind != "deliver" else None
        if target:
            run(city, 1)
            assert (
                max(abs(target.roll), abs(target.pitch), target.position[2] - target.spec.ride_height) < 0.2
            )
        if goal.kind == "steal":
            player.get_out()
            player.get_in(target)
        elif target:
            target.damage(100)
        elif goal.at:
            player.vehicle.place(np.add(goal.at, (0, 0, 0.2)))
        run(city, 0.2)
    assert (player.money, player.missions_passed) == (mission.reward, [name])
