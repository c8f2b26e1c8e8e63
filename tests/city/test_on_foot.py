"""Walking, jumping, steps, and what carries a person or hurts it on the way down."""

import math

import numpy as np
import pytest
from city_helpers import EAST, NORTH, RADIUS, TOWN, coasting, feet, flat_city, of_kind, press, until
from proving_ground import KMH, G, run
from pytest import approx

import fishtail as ft


@pytest.mark.parametrize("hz", [30, 60, 240])
@pytest.mark.parametrize(("sprint", "speed"), [(False, 4.0), (True, 9.7)])
def test_a_person_accelerates_at_30_and_decelerates_at_45(hz, sprint, speed):
    city = flat_city(hz=hz)
    person = city.spawn_person()
    person.control(move=(1, 0), sprint=sprint)
    assert until(city, lambda: person.ground_speed > speed - 1e-6) == approx(speed / 30, abs=1 / hz)
    run(city, 1)
    assert person.ground_speed == approx(speed)
    person.control()
    assert until(city, lambda: person.ground_speed == 0) == approx(speed / 45, abs=1 / hz)


def test_a_diagonal_is_no_faster_and_half_the_stick_is_half_the_pace():
    city = flat_city()
    person = city.spawn_person()
    for move, speed in (((1, 1), 4.0), ((30, -40), 4.0), ((0, 0.5), 2.0)):
        person.control(move=move)
        run(city, 1)
        assert person.velocity[:2] == approx(np.array(move) / math.hypot(*move) * speed)
    assert person.heading == approx(NORTH)


def test_a_held_jump_key_jumps_once():
    city = flat_city()
    person, heights = city.spawn_person(), []
    for _ in range(240):
        person.control(jump=True)
        city.step()
        heights.append(feet(person))
    assert max(heights) == approx(5.5**2 / (2 * G), abs=0.01)
    assert np.count_nonzero(np.array(heights) > 1e-6) / 60 == approx(2 * 5.5 / G, abs=0.03)
    assert person.health == 100


def test_a_flight_keeps_its_velocity_whatever_the_keys_say_but_faces_the_aim():
    city = flat_city()
    person = city.spawn_person()
    person.control(move=(1, 0))
    run(city, 1)
    press(city, person, "jump", move=(1, 0))
    person.control(move=(-1, 1), sprint=True, aim=2.0)
    run(city, 0.9)
    assert not person.grounded
    assert person.velocity[:2] == approx((4, 0))
    assert person.heading == 2.0


@pytest.mark.parametrize("obstacle", ["wall", "sedan", "bus", "sports"])
def test_a_person_slides_along_an_obstacle_and_never_climbs_it(obstacle):
    city = flat_city(ft.Box((0, 3), (12, 2, 1.0))) if obstacle == "wall" else flat_city()
    car = None if obstacle == "wall" else city.spawn(obstacle, at=(0, 3))
    person = city.spawn_person(at=(-1.5, 0))
    person.control(move=(0.3, 1), sprint=True)
    for _ in range(50):
        city.step()
        assert feet(person) == approx(0, abs=1e-6)
    assert person.position[0] > -0.5
    assert person.position[1] == approx((2 if car is None else 3 - car.spec.width / 2) - RADIUS, abs=0.1)
    assert person.health == 100
    assert car is None or car.position[:2] == approx((0, 3), abs=1e-3)


def cross(city, person, move, seconds, sprint=False):
    """The heights of its feet on a walk in which it never leaves the ground."""
    person.control(move=move, sprint=sprint)
    heights = []
    for _ in range(round(seconds * city.hz)):
        city.step()
        assert person.grounded
        heights.append(feet(person))
    return heights


@pytest.mark.parametrize("sprint", [False, True])
def test_a_person_climbs_the_terrace_by_one_flight_and_comes_down_the_other(sprint):
    city = ft.City(TOWN)
    person = city.spawn_person(at=(5, 18))
    heights = cross(city, person, (1, 0), 22.5 / (9.7 if sprint else 4) + 0.2, sprint)
    assert (max(heights), heights[-1]) == approx((2.4, 0), abs=1e-6)
    assert person.position[0] > 26


@pytest.mark.parametrize("hz", [30, 60, 120])
@pytest.mark.parametrize("sprint", [False, True])
def test_a_kerb_and_real_steps_are_taken_in_stride(hz, sprint):
    steps = [ft.Box((8, 0), (8 - 0.6 * i, 4, 0.18 * (i + 1))) for i in range(8)]
    city = flat_city(ft.Box((2, 0), (1, 4, 0.35)), *steps, hz=hz)
    person = city.spawn_person(at=(-2, 0))
    heights = cross(city, person, (1, 0), 16 / (9.7 if sprint else 4) + 0.2, sprint)
    assert max(heights) == approx(8 * 0.18)
    assert person.position[0] > 13


def test_a_ledge_of_half_a_metre_blocks():
    city = flat_city(ft.Box((3, 0), (2, 8, 0.5)))
    person = city.spawn_person()
    assert max(cross(city, person, (1, 0), 2, sprint=True)) == approx(0, abs=1e-6)
    assert 2 - RADIUS - 0.01 < person.position[0] < 1.8


@pytest.mark.parametrize("seed", range(4))
def test_a_sprint_past_the_towns_kerbs_trees_and_lamps_has_no_hop(seed):
    city, random = ft.City(TOWN), np.random.default_rng(seed)
    person = city.spawn_person(at=(45, 14))
    for _ in range(40):
        goal = np.array([random.uniform(35, 85), random.uniform(15, 40)])
        assert max(cross(city, person, goal - person.position[:2], 0.5, sprint=True)) < 0.1 + 1e-6
        assert city.overlap(person.position + np.array([0, 0, 0.3]), RADIUS - 0.02, against="level") == []


def test_people_do_not_walk_through_each_other():
    city = flat_city()
    left, right = city.spawn_person(at=(-2, 0)), city.spawn_person(at=(2, 0))
    left.control(move=(1, 0), sprint=True)
    right.control(move=(-1, 0), sprint=True)
    run(city, 2)
    assert right.position[0] - left.position[0] == approx(2 * RADIUS, abs=0.05)


def test_a_person_can_jump_onto_a_bonnet_and_stand_there():
    city = flat_city()
    car = city.spawn("sedan", at=(0, 0))
    person = city.spawn_person(at=(1.7, 0, 3.0))
    run(city, 2)
    assert person.grounded
    assert car.spec.clearance + car.spec.height - 0.15 < feet(person) < car.spec.roof_height


def test_a_slow_car_makes_it_step_aside_and_no_faster_than_2():
    city = flat_city()
    car, person = coasting(city, "sedan", 8 * KMH), city.spawn_person(at=(4, 0.1))
    track = []
    for _ in range(300):
        city.step()
        track.append(person.position[:2])
    assert np.abs(np.diff(track, axis=0))[:, 1].max() * 60 < 2.0 + 8 * KMH
    assert np.median([step for step in np.diff(track, axis=0)[:, 1] if step > 1e-6]) * 60 == approx(
        2, abs=0.2
    )
    assert track[-1][1] > car.spec.width / 2
    assert track[-1][0] < 6.5
    assert (person.act, person.health) == ("stand", 100)


def tower():
    city = flat_city(ft.Box((3, 0), (4, 4, 6)), ft.Ladder((1, 0), 6.0, heading=EAST))
    return city, city.spawn_person(at=(0.2, 0.3))


@pytest.mark.parametrize(("sprint", "speed"), [(False, 2), (True, 3)])
def test_a_ladder_goes_up_onto_the_roof_and_back_down(sprint, speed):
    city, person = tower()
    assert person.interaction.prompt == "Climb"
    press(city, person, "interact", 1)
    assert (person.act, feet(person), person.heading) == ("climb", approx(0), EAST)
    person.control(move=(1, 0), sprint=sprint)
    assert until(city, lambda: person.act == "stand") == approx(6 / speed, abs=0.04)
    assert feet(person) == approx(6)
    assert person.position[0] > 1 + RADIUS
    press(city, person, "interact")
    person.control(move=(-1, 0))
    assert until(city, lambda: person.act == "stand") == approx(6 / 2, abs=0.2)
    assert (feet(person), person.health) == (approx(0), 100)


def test_a_climber_cannot_fire_and_the_jump_key_pushes_it_off():
    city, person = tower()
    person.give("pistol", ammo=5)
    press(city, person, "interact")
    person.control(move=(1, 0), fire=True)
    run(city, 1)
    assert person.ammo == 5
    press(city, person, "jump", 1)
    assert (person.act, feet(person)) == ("stand", approx(0))
    assert person.position[0] < -0.3


def test_a_lift_waits_4_s_at_each_stop_and_carries_at_one_and_a_half():
    city = flat_city(ft.Lift((0, 0), (3, 3), (0.2, 3.2, 9.2)))
    person, seen = city.spawn_person(at=(0, 0, 0.2)), {}
    for tick in range(1, 29 * 60):
        city.step()
        assert person.grounded
        seen[tick / 60] = feet(person)
    calls = {3.5: 0.2, 5: 1.7, 6: 3.2, 10: 3.2, 14: 9.2, 18: 9.2, 20: 6.2, 24: 3.2, 28: 0.2}
    assert {time: seen[time] for time in calls} == approx(calls, abs=1e-6)
    assert person.health == 100


def test_a_lift_that_comes_down_on_somebody_sets_them_on_top():
    city = flat_city(ft.Lift((0, 0), (3, 3), (0.2, 4.0)))
    run(city, 8)
    person = city.spawn_person(at=(0, 0, 0))
    for _ in range(7 * 60):
        city.step()
        assert feet(person) > -1e-6
    assert feet(person) == approx(0.2)
    assert person.position[:2] == approx((0, 0), abs=0.01)


@pytest.mark.parametrize(("direction", "way"), [("up", 1), ("down", -1)])
def test_an_escalator_carries_at_0_7_and_walking_adds_to_that(direction, way):
    city = flat_city(ft.Escalator((0, 0), (12, 2, 6), direction=direction))
    person = city.spawn_person(at=(0, 0))
    run(city, 0.5)
    start = person.position
    run(city, 2)
    assert person.position - start == approx((1.4 * way, 0, 0.7 * way), abs=0.01)
    person.control(move=(1, 0))
    run(city, 0.5)
    assert person.velocity[0] == approx(4 + 0.7 * way)


@pytest.mark.parametrize("hz", [30, 60, 240])
@pytest.mark.parametrize("height", [3.9, 4.0, 6, 8, 11.5, 12, 30])
def test_a_fall_costs_by_its_speed_from_4_m_and_kills_from_12(hz, height):
    city = flat_city(hz=hz)
    person = city.spawn_person(at=(0, 0, height + 0.9))
    events = run(city, 3)
    share = (math.sqrt(height) - 2) / (math.sqrt(12) - 2)
    assert person.health == approx(100 * (1 - min(max(share, 0), 1)), abs=0.1)
    assert len(of_kind(events, ft.Died, cause="fall")) == (height >= 12)


def test_falls_can_be_switched_off():
    city = flat_city(fall_damage=False)
    person = city.spawn_person(at=(0, 0, 30))
    run(city, 4)
    assert (person.health, person.grounded) == (100, True)


def test_lava_kills_and_water_does_not():
    city = flat_city(ft.Pool((5, 0), (4, 4, 0.5), liquid="lava"), ft.Pool((5, 10), (4, 4, 0.5)))
    burnt, wet = city.spawn_person(at=(0, 0)), city.spawn_person(at=(0, 10))
    for person in (burnt, wet):
        person.control(move=(1, 0))
    assert [event.cause for event in of_kind(run(city, 2), ft.Died)] == ["lava"]
    assert (burnt.health, wet.health) == (0, 100)


def test_the_towns_lift_ladder_and_escalator_lead_somewhere():
    city = ft.City(TOWN)
    climber, rider = (city.spawn_person(at=TOWN.markers[name].at) for name in ("ladder", "escalator"))
    lifted = city.spawn_person(at=TOWN.markers["lift"].at)
    press(city, climber, "interact")
    climber.control(move=(0, -1))
    lifted.control(move=(0, -1))
    rider.control(move=(-1, 0))
    run(city, 1)
    lifted.control()
    rider.control()
    until(city, lambda: climber.act == "stand")
    climber.control()
    until(city, lambda: feet(lifted) > 7.99)
    lifted.control(move=(-1, 0))
    run(city, 1.5)
    assert [feet(person) for person in (climber, rider, lifted)] == approx([5, 3, 8], abs=0.01)
    assert lifted.position[0] < -40


def test_zones_and_queries_meet_people():
    city = flat_city()
    person = city.spawn_person(at=(0, 0))
    city.add_zone("shop", (5, 0), (2, 2))
    hits = city.raycast((-3, 0, 1), (1, 0, 0))
    assert (hits.id, hits.distance) == (person.id, approx(3 - RADIUS, abs=1e-3))
    assert city.overlap((0, 0, 1.5), 0.1) == [person.id]
    assert not city.raycast((-3, 0, 1), (1, 0, 0), ignore=person).hit
    assert not city.raycast((-3, 0, 1), (1, 0, 0), against=("level", "vehicles")).hit
    person.control(move=(1, 0))
    assert [(type(event), event.id) for event in run(city, 3)] == [
        (ft.ZoneEntered, person.id),
        (ft.ZoneLeft, person.id),
    ]
