"""Driving the town's ramps, bridge, tunnel and garage."""

import math

import numpy as np
import pytest
from proving_ground import CLASSES, collisions, is_upright, run, start, watch

import fishtail as ft

TOWN = ft.load_level("town")


def start_at(marker, vehicle="compact", speed=0.0):
    return start(vehicle, speed, level=TOWN, at=TOWN.markers[marker].at, heading=TOWN.markers[marker].heading)


def cruise(world, car, speed, seconds):
    def govern():
        car.drive(throttle=min(max(speed - car.speed, -1), 1))
        return car.position

    return watch(world, seconds, govern)


@pytest.mark.parametrize("name", ["compact", "sports", "suv", "buggy", "motorbike"])
@pytest.mark.parametrize("ramp", ["north-ramp", "south-ramp"])
def test_a_ramp_launches_a_car_and_it_lands_on_its_wheels(ramp, name):
    world, car = start_at(ramp, name, speed=22)
    path = cruise(world, car, 22, 5.5)
    assert path[:, 2].max() > 3
    assert abs(car.position[1]) > 110
    assert is_upright(car)
    assert all(wheel.contact for wheel in car.wheels)


def test_the_back_of_a_ramp_is_a_wall_and_not_a_trap():
    world, car = start(level=TOWN, at=(0, 90), heading=-math.pi / 2, speed=15)
    car.drive(throttle=1)
    assert collisions(run(world, 3))
    assert car.position[1] == pytest.approx(65 + 1.9, abs=0.1)
    car.drive(throttle=-1)
    run(world, 2)
    assert car.position[1] > 75


def test_a_building_stops_a_car():
    world, car = start(level=TOWN, at=(48, 20), heading=math.pi / 2, speed=20)
    car.drive(throttle=1)
    run(world, 3)
    assert car.position[1] < 38
    assert car.ground_speed < 0.1


@pytest.mark.parametrize("name", ["compact", "bus", "semi"])
@pytest.mark.parametrize(("marker", "past"), [("tunnel", 115), ("under-bridge", 100)])
def test_through_the_tunnel_and_under_the_bridge(marker, past, name):
    world, car = start_at(marker, name)
    car.drive(throttle=1)
    assert not run(world, 8)
    assert abs(car.position[0]) > past
    assert car.position[2] == pytest.approx(car.spec.ride_height, abs=0.05)


@pytest.mark.parametrize("name", CLASSES)
def test_every_class_drives_over_the_bridge(name):
    world, car = start_at("over-bridge", name)
    path = cruise(world, car, 8, 21)
    assert path[np.abs(path[:, 1]) < 5, 2] == pytest.approx(6 + car.spec.ride_height, abs=0.1)
    assert car.position[1] > 55
    assert is_upright(car)


@pytest.mark.parametrize(("marker", "floor"), [("garage", 4), ("garage-first-floor", 8)])
def test_up_the_garage_ramps(marker, floor):
    world, car = start_at(marker)
    while car.position[2] < floor + 0.55 and world.time < 15:
        cruise(world, car, 5, 0.1)
    cruise(world, car, 4, 0.7)
    car.drive(brake=1)
    run(world, 2)
    assert car.position[2] == pytest.approx(floor + car.spec.ride_height, abs=0.01)


@pytest.mark.parametrize(
    ("at", "floor"),
    [
        ((-90, 0), 0),
        ((-90, 0, 6), 6),
        ((-90, 0, 0.5), 0),
        ((90, 0), 0),
        ((18, 18), 2.4),
        ((18, 18, 0), 2.4),
        ((-62, 60, 4), 4),
    ],
)
def test_a_spawn_finds_the_floor_that_was_meant(at, floor):
    _, car = start(level=TOWN, at=at)
    assert car.position == pytest.approx((*at[:2], floor + car.spec.ride_height), abs=1e-6)


def test_every_spawn_point_has_room_for_a_car():
    world = ft.World(TOWN)
    for spawn in TOWN.spawns:
        world.spawn("limo", spawn.at, spawn.heading)
    assert not run(world, 1)
