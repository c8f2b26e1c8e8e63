"""Pilots on banked roads and at jumps."""

import math

import numpy as np
import pytest
from proving_ground import is_upright, run, time_until, watch

import fishtail as ft


def road(tmp_path, points, degrees):
    path = tmp_path / f"road{degrees}.csv"
    path.write_text("x,y,banking_deg\n" + "".join(f"{x},{y},{degrees}\n" for x, y in points))
    return ft.load_level(path)


def settled_speed(level, name, racing, seconds):
    world = ft.World(level)
    car = world.spawn(name)
    pilot = world.add_system(ft.Pilot(car, racing=racing))
    assert np.abs(watch(world, seconds, lambda: pilot.lane_error)).max() < 5.5
    return car.speed


@pytest.mark.parametrize("racing", [False, True])
@pytest.mark.parametrize("name", ["sports", "gt", "van"])
def test_a_banked_straight_is_taken_at_full_speed(tmp_path, name, racing):
    line = [(x, 0) for x in range(0, 2001, 100)]
    level, *banked = (settled_speed(road(tmp_path, line, each), name, racing, 15) for each in (0, 10, -15))
    assert banked == pytest.approx([level] * 2, rel=0.06)  # Holding the slope takes some of the traction.


@pytest.mark.parametrize("racing", [False, True])
@pytest.mark.parametrize("name", ["compact", "gt"])
def test_a_banked_bend_is_faster_and_one_that_leans_out_is_slower(tmp_path, name, racing):
    ring = [(35 * math.sin(a), 35 - 35 * math.cos(a)) for a in np.radians(range(0, 361, 5))]
    inward, level, outward = (
        settled_speed(road(tmp_path, ring, each), name, racing, 25) for each in (-15, 0, 10)
    )
    assert inward > 1.1 * level > 1.1**2 * outward


@pytest.mark.parametrize("racing", [False, True])
@pytest.mark.parametrize("name", ["sports", "compact", "pickup", "rally"])
@pytest.mark.parametrize("size", [(14, 30, 2), (8, 30, 0.8)])
def test_a_jump_that_lands_on_the_road_is_taken(name, size, racing):
    turn = [(60 * math.sin(a), 60 - 60 * math.cos(a)) for a in np.radians(range(0, 181, 10))]
    points = [(0, 0), *((500 + x, y) for x, y in turn), *((-x, 120 - y) for x, y in turn[:-1])]
    world = ft.World(
        ft.Level([ft.Plane(), ft.Wedge((200, 0), size)], routes={"main": ft.Route(points, 8, 8, closed=True)})
    )
    car = world.spawn(name, at=(0, 0))
    pilot = world.add_system(ft.Pilot(car, racing=racing))
    assert time_until(world, lambda: car.position[0] > 205, 25) < 25
    assert car.speed > 10
    run(world, 0.1)
    assert time_until(world, lambda: pilot.progress > 750, 45) < 45
    assert is_upright(car)
    assert abs(pilot.lane_error) < 8
