"""Loose props, moving platforms and proxies."""

import math

import numpy as np
import pytest
from proving_ground import PLAIN_CAR, G, collisions, hills, in_solver, run, start, watch

import fishtail as ft


@pytest.mark.parametrize("ground", ["plane", "mesh"])
@pytest.mark.parametrize("shape", ["box", "barrel", "cone", "ball"])
def test_a_dropped_prop_comes_to_rest_and_then_costs_nothing(shape, ground):
    world = ft.World("flat" if ground == "plane" else ft.Level.from_heights(hills(relief=0), 2.0))
    prop = world.add_prop((0.3, 0.2, 2), (0.8, 0.8, 0.8), shape=shape)
    first = collisions(run(world, 8))[0]
    assert first.closing_speed == pytest.approx(math.sqrt(2 * G * 1.6), rel=0.06)
    assert prop.position[2] == pytest.approx(0.4, abs=0.01)
    assert in_solver(world) == 0
    assert not prop.velocity.any()


@pytest.mark.parametrize("shape", ["box", "barrel", "cone", "ball"])
def test_a_car_knocks_a_sleeping_prop_away(shape):
    world, car = start(at=(-30, 0))
    prop = world.add_prop((0, 0.2), (0.8, 0.8, 0.8), mass=30, shape=shape)
    run(world, 1)
    car.drive(throttle=1)
    events = collisions(run(world, 3))
    assert (car.id, prop.id) in [event.ids for event in events]
    assert prop.position[0] > 5
    assert car.speed > 18


def test_a_stack_stands_sleeps_and_falls_when_its_foot_is_taken():
    world = ft.World()
    stack = [world.add_prop((0, 0, 0.5 + i)) for i in range(4)]
    run(world, 4)
    assert in_solver(world) == 0
    assert stack[-1].position == pytest.approx((0, 0, 3.5), abs=0.02)
    world.remove(stack[0])
    run(world, 4)
    assert stack[-1].position[2] < 2.6


def test_an_impulse_wakes_a_prop_and_friction_stops_it():
    world = ft.World()
    crate = world.add_prop((0, 0), (1, 1, 0.4), mass=50)
    run(world, 1)
    crate.apply_impulse((200, 0, 0))
    run(world, 2)
    assert crate.position[0] == pytest.approx(4**2 / (2 * 0.7 * G), rel=0.1)


def test_wheels_stand_on_a_loose_slab():
    world, car = start(at=(-6, 0))
    world.add_prop((0, 0.75), (1.5, 0.6, 0.08), mass=200)
    car.drive(throttle=0.05)
    assert watch(world, 7, lambda: car.wheels[0].position[2] - car.wheels[0].radius).max() == pytest.approx(
        0.08, abs=0.01
    )


@pytest.mark.parametrize("vehicle", [PLAIN_CAR, "semi", "motorbike"], ids=["plain", "semi", "motorbike"])
def test_a_braked_vehicle_rides_along_on_a_moving_deck(vehicle):
    world = ft.World()
    deck = world.add_platform((0, 0, 2), (40, 20, 0.5))
    car = world.spawn(vehicle)
    car.drive(brake=1)
    for velocity in ((2, 0, 0), (0, 2, 0), (0, 0, 0.5)):
        deck.set_velocity(velocity)
        run(world, 3)
        offset, spins = car.position - deck.position, [wheel.spin_angle for wheel in car.wheels]
        run(world, 5)
        assert car.velocity == pytest.approx(velocity, abs=1e-3)
        assert car.position - deck.position == pytest.approx(offset, abs=1e-3)
        assert offset[2] == pytest.approx(0.25 + car.spec.ride_height, abs=0.005)
        assert [wheel.spin_angle for wheel in car.wheels] == pytest.approx(spins, abs=1e-3)


def test_a_turntable_turns_a_parked_car_and_does_not_throw_it_off():
    world = ft.World()
    deck = world.add_platform((0, 0), (30, 30, 0.2))
    deck.set_velocity((0, 0, 0), (0, 0, 0.5))
    car = world.spawn(at=(8, 0))
    run(world, 30)
    assert math.hypot(*car.position[:2]) == pytest.approx(8, abs=0.02)
    assert math.remainder(car.heading - deck.heading, math.tau) == pytest.approx(0, abs=0.01)


def test_a_platform_carries_a_sleeping_prop_and_pushes_any_group():
    world, car = start(at=(12, 0), heading=math.pi / 2, group=3)
    deck = world.add_platform((0, 0), (10, 10, 1))
    crate = world.add_prop((0, 0))
    run(world, 2)
    deck.set_velocity((2, 0, 0))
    run(world, 6)
    assert deck.position == pytest.approx((12, 0, 0.5))
    assert crate.position == pytest.approx((12, 0, 1.5), abs=0.4)
    assert car.position[0] > 17.8


def test_a_proxy_keeps_its_velocity_whatever_it_hits():
    world, ghost = start(speed=10)
    ghost.set_proxy()
    ghost.drive(steer=1, brake=1)
    truck = world.spawn("van", (12, 0))
    assert collisions(run(world, 2))
    assert ghost.position == pytest.approx((20, 0, ghost.spec.ride_height))
    assert truck.position[0] > 24
    ghost.set_proxy(False)
    run(world, 2)
    assert ghost.ground_speed < 0.01


@pytest.mark.parametrize("name", ["muscle", "semi"])
def test_one_vehicles_state_moves_to_another_world_and_goes_on_exactly(name):
    server, car = start(name)
    car.set_flat(1)
    car.drive(throttle=1, steer=0.7, boost=True)
    run(server, 1.5)
    client = ft.World()
    client.spawn("bus", (500, 500))
    twin = client.spawn(name, (40, 40))
    twin.import_state(car.export_state())
    run(server, 2)
    run(client, 2)
    assert np.array_equal(twin.position, car.position)
    with pytest.raises(ft.InputError, match="another spec"):
        client.vehicles[0].import_state(car.export_state())
