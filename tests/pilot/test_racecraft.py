"""Pilots among others: passing, defending, and leaving room."""

import numpy as np
import pytest
from proving_ground import collisions, run, start, time_until, watch

import fishtail as ft

HARD = 3.0  # m/s of closing
WIDE = ft.Route([(0, 0), (3000, 0)], 6, 6)


@pytest.mark.parametrize("name", ["sports", "muscle", "gt", "hatchback"])
@pytest.mark.parametrize("countdown", [0, 0.52])
def test_the_fastest_comes_through_from_the_back(name, countdown):
    world = ft.World("circuit")
    cars = [world.spawn(name) for _ in range(8)]
    race = world.add_system(ft.Race(cars, laps=10, grid=True, countdown=countdown))
    for car, pace in zip(cars, np.linspace(0.85, 1, 8), strict=True):
        world.add_system(ft.Pilot(car, racing=True, pace=pace))
    hits = []
    while not race.finished:
        hits += [each for each in collisions(run(world, 2)) if each.closing_speed > HARD]
        assert max(race.status(car).stalled_for for car in cars) < 5
    assert cars[-1] in race.standings[:2]
    assert len(hits) < 10


@pytest.mark.parametrize("name", ["sports", "compact", "gt"])
def test_a_plain_pilot_passes_a_slower_car_within_two_laps(name):
    world = ft.World("circuit")
    cars = [world.spawn(name) for _ in range(2)]
    slow = world.add_system(ft.Pilot(cars[0], pace=0.9))
    fast = world.add_system(ft.Pilot(cars[1], pace=1.1, overtake=True, laps=2))
    hits = []
    while not fast.finished:
        hits += collisions(run(world, 0.5))
    assert fast.progress > slow.progress + 10
    assert all(each.closing_speed < HARD for each in hits)


@pytest.mark.parametrize("name", ["sports", "gt"])
@pytest.mark.parametrize("along", [60, 150, 310, 560, 1000])
def test_it_goes_round_a_car_that_has_stopped(name, along):
    world = ft.World("circuit")
    route, car = world.level.routes[0], world.spawn(name)
    world.spawn("van", at=route.sample(along)[:2], heading=float(route.headings(along)) + 0.5).drive(brake=1)
    pilot = world.add_system(ft.Pilot(car, racing=True))
    hits = []
    while pilot.progress < along + 40:
        hits += collisions(run(world, 0.5))
        assert world.time < 70
    assert not hits


@pytest.mark.parametrize("side", [-1, 1])
def test_it_leaves_room_for_a_player_alongside(side):
    world, car = start("sports", 30, at=(50, 0))
    player = world.spawn("sports", at=(50, 3.5 * side))
    player.set_velocity((30, 0, 0))
    world.add_system(ft.Pilot(car, WIDE, racing=True))
    for _ in range(300):
        # The player edges over to the middle of the road.
        player.set_velocity((car.speed, (0.8 * side - player.position[1]) * 0.7, 0))
        assert not collisions(world.step())
    assert (player.position[1] - car.position[1]) * side > car.spec.width


def test_it_defends_the_inside_once():
    def offsets(is_chased):
        world = ft.World("circuit")
        car = world.spawn("sports")
        pilot = world.add_system(ft.Pilot(car, racing=True, pace=0.9))
        time_until(world, lambda: pilot.progress > 1030, 60)
        chaser = world.spawn("sports", at=(500, 500))

        def chase():
            if is_chased:
                chaser.place(car.position[:2] - 0.35 * car.velocity[:2], car.heading)
                chaser.set_velocity(1.03 * car.velocity)
            return pilot.progress, pilot.lane_error

        progress, offset = np.transpose(watch(world, 22, chase))
        return np.interp(np.arange(1040, 1950, 5), progress, offset)

    moved = offsets(True) - offsets(False)
    first = np.flatnonzero(np.abs(moved) > 2)
    assert moved[first[0]] > 0  # The first bend is to the left.
    assert first[-1] - first[0] < 50
