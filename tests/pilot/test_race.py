"""The start, laps, places and resets of a race."""

import numpy as np
import pytest
from proving_ground import collisions, hashes, run, time_until

import fishtail as ft
from fishtail.pilot.race import Race


def race_on(level="circuit", vehicle="sports", rivals=3, laps=2):
    world = ft.World(level)
    car = world.spawn(vehicle)
    return world, car, Race(world, car, rivals, laps)


def test_nobody_moves_before_the_start_and_the_player_is_last_on_the_grid():
    world, car, race = race_on(rivals=7)
    for _ in range(179):
        car.drive(throttle=1)
        world.step()
    assert world.state.ground_speed.max() < 0.01
    assert race.standings()[-1].id == car.id
    car.drive(throttle=1)
    world.step(2)
    car.drive(throttle=1)
    run(world, 0.5)
    assert car.speed > 5
    assert (world.state.ground_speed > 1).sum() > 4


def test_the_quickest_wins_and_laps_are_timed():
    world, car, race = race_on()
    world.add_system(ft.Pilot(car, pace=0.7))
    assert not collisions(run(world, 110))
    standings = race.standings()
    assert [racer.id for racer in standings] == [2, 3, 4, car.id]
    assert all(len(racer.lap_ends) == 2 for racer in standings)
    flying_lap = np.diff(standings[-1].lap_ends)[0]
    pilot = world.systems[f"pilot-{car.id}"]
    goal = pilot.progress + race.route.length
    assert time_until(world, lambda: pilot.progress >= goal, 100) == pytest.approx(flying_lap, rel=0.05)


def test_a_short_cut_does_not_count_and_a_reset_returns_to_the_road():
    world, car, race = race_on(rivals=0)
    world.add_system(ft.Pilot(car))
    run(world, 10)
    world.remove_system(f"pilot-{car.id}")
    left_at = race.state[0].progress
    car.place(race.route.sample(left_at + 500)[:2])
    run(world, 1)
    assert (race.state[0].off_course, race.state[0].progress) == (True, left_at)
    car.reset()
    world.step()
    assert race.route.locate(car.position) == pytest.approx((left_at, 0), abs=0.1)
    assert not race.state[0].off_course


def test_a_stranded_rival_is_put_back():
    world, _, race = race_on(rivals=1)
    rival = world.vehicles[1]
    run(world, 8)
    rival.place((*rival.position[:2], 3))
    rival.set_velocity((0, 0, 0), (8, 0, 0))
    run(world, 25)
    assert race.state[0].progress > 500


def test_a_race_rewinds():
    world, _, _ = race_on()
    run(world, 2)
    snapshot, expected = world.snapshot(), hashes(world, 200)
    world.restore(snapshot)
    assert hashes(world, 200) == expected


def test_long_vehicles_get_room_on_the_grid():
    world, _, _ = race_on(vehicle="semi")
    assert not collisions(run(world, 20))


@pytest.mark.parametrize(
    ("options", "message"), [({"level": "flat"}, "no route"), ({"rivals": 500}, "has room for")]
)
def test_a_race_that_cannot_be_held_is_refused(options, message):
    with pytest.raises(ft.InputError, match=message):
        race_on(**options)
