"""Hit points: crashes, wrecks, repair, death, and the switches."""

import math

import pytest
from city_helpers import coasting, flat_city, of_kind, seated, until
from proving_ground import KMH, STREET_CLASSES, run
from pytest import approx

import fishtail as ft

WALL = ft.Box((11, 0), (2, 40, 5))


def crash(speed, hz=60, start=0.0, name="sedan", **rules):
    city = flat_city(WALL, hz=hz, **rules)
    car = coasting(city, name, speed, at=(start, 0))
    person = seated(city, car)
    return city, car, person, run(city, 10 / speed + 0.3)


@pytest.mark.parametrize("hz", [30, 60, 120, 240])
@pytest.mark.parametrize("speed", [5, 10, 18])
@pytest.mark.parametrize("start", [0.0, 0.07, 0.19])
def test_a_wall_costs_5_for_each_m_s_over_3_at_any_tick_rate(hz, speed, start):
    _, car, person, events = crash(speed, hz, start)
    assert 100 - car.health == approx(5 * (speed - 3), abs=0.5)
    assert [event.impact for event in of_kind(events, ft.Crashed)] == approx([speed], abs=0.1)
    assert person.health == 100


def test_a_slow_bump_does_no_damage():
    assert crash(2.6)[1].health == 100


@pytest.mark.parametrize("hz", [30, 60, 240])
def test_a_wall_at_over_23_m_s_wrecks_and_that_crash_hurts_those_inside(hz):
    _, car, person, events = crash(23.5, hz)
    assert car.wrecked
    assert [(event.cause, event.by) for event in of_kind(events, ft.Wrecked)] == [("crash", person.id)]
    assert (person.health, person.vehicle) == (0, car)  # 6 * (23.5 - 5.6) is over 100.


def test_crashing_a_wreck_hurts_its_occupants_like_a_car_hit():
    city = flat_city(WALL)
    car = city.spawn("sedan", at=(7, 0), speed=12)
    person = seated(city, car)
    car.damage(100)
    (impact,) = [event.impact for event in of_kind(run(city, 0.5), ft.Crashed)]
    assert impact == approx(11.5, abs=1)
    assert person.health == approx(100 - 6 * (impact - 20 * KMH))


@pytest.mark.parametrize("hz", [20, 60, 240])
def test_the_hardest_driving_is_no_crash(hz):
    city = flat_city(hz=hz)
    cars = [city.spawn(name, at=(0, 400 * i), speed=20) for i, name in enumerate(STREET_CLASSES)]
    for controls in (
        {"throttle": 1, "boost": True},
        {"throttle": 1, "steer": 1},
        {"handbrake": True},
        {"brake": 1},
    ):
        for car in cars:
            car.drive(**controls)
        run(city, 1)
    cars[0].place((0, -50), speed=30)
    cars[1].apply_impulse((20_000, 0, 0))
    run(city, 1)
    assert [car.spec.name for car in cars if car.health < 100] == []


@pytest.mark.parametrize(("height", "hurts"), [(0.5, False), (10, True)])
def test_a_hard_landing_is_a_crash(height, hurts):
    city = flat_city()
    car = city.spawn("sedan", at=(0, 0, height + 0.7))
    run(city, 3)
    assert (car.health < 100) == hurts
    assert car.health > 100 - 5 * (1.4 * math.sqrt(2 * 9.81 * height))


def test_two_cars_share_an_impact_by_mass_and_each_driver_causes_the_others_damage():
    city = flat_city()
    light, heavy = coasting(city, "compact", 6, (-5, 0)), coasting(city, "suv", 6, (5, 0), math.pi)
    drivers = seated(city, light), seated(city, heavy)
    events = run(city, 1)
    impacts = {event.id: event.impact for event in of_kind(events, ft.Crashed)}
    assert impacts[light.id] / impacts[heavy.id] == approx(2100 / 1100, rel=0.02)
    assert impacts[light.id] + impacts[heavy.id] == approx(12, rel=0.01)  # Cars do not rebound.
    assert {e.id: e.by for e in of_kind(events, ft.Hurt)} == {
        light.id: drivers[1].id,
        heavy.id: drivers[0].id,
    }


def test_a_trailer_passes_its_hits_to_the_tractor():
    city = flat_city()
    semi, gunman = city.spawn("semi", at=(0, 0)), city.spawn_person(at=(-10, 8))
    gunman.give("pistol")
    gunman.control(aim=-math.pi / 2, fire=True)
    events = city.step()
    assert of_kind(events, ft.Shot)[0].hit == semi.trailer.id
    assert semi.health == 75


@pytest.mark.parametrize("repair", ["reset", "change_class", "repair"])
def test_a_wreck_ignores_controls_and_cannot_be_entered_until_repaired(repair):
    city = flat_city()
    car, person = city.spawn("sedan", at=(5, 5)), city.spawn_person(at=(5, 8))
    car.set_flat(0)
    car.damage(100)
    car.drive(throttle=1, steer=1)
    run(city, 1)
    assert (car.ground_speed, car.wheels[0].steer, car.burning) == (approx(0, abs=0.02), 0, True)
    assert person.interaction is None
    before = city.state_hash()
    with pytest.raises(ft.InputError, match="it is a wreck"):
        person.get_in(car)
    assert city.state_hash() == before
    getattr(car, repair)()
    assert (car.health, car.burning, car.wheels[0].flat) == (100, False, False)
    assert of_kind(run(city, 0.5), ft.Crashed) == []
    assert car.ground_speed > 2


def test_a_reset_that_waits_for_its_cooldown_repairs_when_it_acts():
    city = flat_city()
    car = city.spawn("sedan", at=(5, 5))
    car.reset()
    car.damage(50)
    car.reset()
    assert until(city, lambda: car.health == 100) == approx(0.5)


def test_a_dead_player_lies_10_s_and_comes_back_at_the_nearest_spawn_as_a_ghost():
    city = flat_city(spawns=[(0, 0), (100, 0)])
    player, killer = city.spawn_person(at=(80, 5)), city.spawn_person(at=(70, 0))
    player.damage(250, by=killer)
    player.control(move=(1, 0))
    assert [(event.id, event.by) for event in of_kind(city.step(), ft.Died)] == [(player.id, killer.id)]
    assert until(city, lambda: player.health > 0) == approx(10 - 1 / 60)
    assert (player.health, player.ghost) == (100, True)
    assert player.position == approx((100, 0, 0.9))
    player.damage(10)
    assert player.health == 100
    assert until(city, lambda: not player.ghost) == approx(3)
    player.damage(30)
    player.heal(10)
    assert player.health == 80


def test_a_pedestrian_falls_at_any_hit_and_if_it_dies_comes_back_at_its_post():
    city = flat_city()
    person = city.spawn_person(at=(7, 7), kind="pedestrian")
    run(city, 8)
    person.damage(1)
    assert (person.act, person.health) == ("down", 24)
    person.damage(24)
    run(city, 10)
    assert (person.health, person.position) == (25, approx((7, 7, 0.9)))


def test_a_player_who_falls_off_the_level_comes_back():
    city = ft.City(ft.Level([ft.Box((0, 0, -1), (6, 6, 1))]))
    player = city.spawn_person()
    player.control(move=(1, 0))
    run(city, 2)
    player.control()
    assert len(of_kind(run(city, 15), ft.Respawned)) == 1
    assert player.position == approx((0, 0, 0.9))


def test_a_peaceful_city_takes_no_hit_points():
    city, car, person, events = crash(30, damage=False)
    city.explode(car.position)
    run(city, 1)
    assert (car.health, person.health, car.burning) == (100, 100, False)
    assert of_kind(events, ft.Crashed)


@pytest.mark.parametrize(
    ("rules", "left"),
    [({}, (100, 90)), ({"safe_zones": False}, (90, 90)), ({"infinite_health": True}, (100, 100))],
)
def test_the_switches_that_shield_a_player(rules, left):
    city = flat_city(ft.SafeZone((0, 0), (2, 2, 3)), **rules)
    players = city.spawn_person(at=(0, 0)), city.spawn_person(at=(10, 0))
    city.explode((5, 0, 0.9), radius=10, damage=20)
    assert [player.health for player in players] == approx(left)


def test_rules_can_be_changed_at_any_time_and_rewind():
    city = flat_city(walk_speed=2)
    person, before = city.spawn_person(), city.snapshot()
    city.rules = {"sprint_speed": 6}
    assert (city.rules.walk_speed, city.rules.sprint_speed) == (2, 6)
    for snapshot, speed in ((city.snapshot(), 6), (before, 9.7)):
        city.restore(snapshot)
        person.control(move=(1, 0), sprint=True)
        run(city, 1)
        assert person.ground_speed == approx(speed)


def test_a_plain_world_does_no_damage():
    world = ft.World(ft.Level([ft.Plane(), WALL]))
    car = world.spawn("sedan", speed=30)
    assert {type(event) for event in run(world, 1)} <= {ft.Collision, ft.Landed}
    assert not hasattr(car, "health")
