"""Floating, wading and sinking, against Archimedes."""

import math

import numpy as np
import pytest
from proving_ground import G, hashes, run, time_until, watch

import fishtail as ft

RATES = [30, 60, 240]
BANK = 4.0


def lake(depth=5.0, **options):
    return ft.Level([ft.Plane()], fixtures=[ft.Pool((0, 0), (600, 600, depth), **options)])


def shore():
    """A slope from a bank at x = -40 down into 3.5 m of water."""
    parts = [
        ft.Plane(),
        ft.Box((-60, 0), (40, 60, BANK)),
        ft.Wedge((-25, 0), (30, 60, BANK), heading=math.pi),
    ]
    return ft.Level(parts, fixtures=[ft.Pool((30, 0), (140, 60, 3.5))])


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize("density", [0.02, 0.2, 0.5, 0.9])
def test_a_raft_floats_as_deep_as_its_density_and_comes_to_rest_level(density, hz):
    world = ft.World(lake(), hz=hz)
    raft = world.add_prop((0, 0, 6), (3, 2, 0.6), 3600 * density, orientation=(0.2, 0.1, 0, 0.975))
    run(world, 20)
    assert (raft.position[2], raft.submerged) == pytest.approx((5.3 - 0.6 * density, density), abs=0.01)
    assert (raft.roll, raft.pitch, *raft.velocity) == pytest.approx(np.zeros(5), abs=0.03)


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize(
    ("shape", "size", "volume"),
    [
        ("box", (1, 1, 1), 1.0),
        ("ball", (1, 1, 1), math.pi / 6),
        ("barrel", (0.6, 0.6, 1), math.pi * 0.09),
        ("capsule", (0.5, 0.5, 2), math.pi * (0.0625 * 1.5 + 0.125 / 6)),
    ],
)
def test_half_the_density_floats_half_under_and_a_heavy_one_weighs_less_by_its_volume(
    shape, size, volume, hz
):
    world = ft.World(lake(), hz=hz)
    light = world.add_prop((0, 0, 2), size, 500 * volume, shape=shape)
    heavy = world.add_prop((9, 0, 2), size, 3000 * volume, shape=shape)
    rope = world.add_joint("rope", heavy, to=(9, 0, 8))
    run(world, 20)
    assert light.position[2] == pytest.approx(5, abs=0.02)
    assert rope.force == pytest.approx(2000 * volume * G, rel=0.01)


@pytest.mark.parametrize("hz", RATES)
def test_a_beach_ball_is_not_fired_out_and_a_stone_sinks_at_its_terminal_speed(hz):
    world = ft.World(lake(40), hz=hz)
    ball, stone = (
        world.add_prop((0, 0, 42), (0.5,) * 3, 0.2, shape="ball"),
        world.add_prop((9, 0, 39), mass=2500),
    )
    heights = watch(world, 5, lambda: ball.position[2])
    assert heights[hz:].max() < 41.5
    assert heights[-1] == pytest.approx(40.23, abs=0.03)
    # 1500 g = 1500 u + 500 u^2
    assert -stone.velocity[2] == pytest.approx(math.sqrt(2.25 + 3 * G) - 1.5, rel=0.05)


@pytest.mark.parametrize("hz", RATES)
def test_a_current_carries_what_floats_and_a_catamaran_floats_on_its_hulls(hz):
    world = ft.World(lake(current=(1.5, -0.5)), hz=hz)
    hulls = [ft.Shape("box", (4, 0.5, 0.5), at=(0, y, 0)) for y in (-1.5, 1.5)]
    boat = world.add_prop((0, 0, 5), mass=500, shapes=hulls)
    run(world, 15)
    assert (*boat.velocity, boat.position[2]) == pytest.approx((1.5, -0.5, 0, 5.125), abs=0.02)


@pytest.mark.parametrize("name", ["compact", "suv", "box-truck", "rally", "motorbike"])
def test_a_car_wades_more_slowly_the_deeper_it_is_and_does_not_stall(name):
    speeds = []
    for depth in (0.001, 0.15, ft.load_vehicle(name).clearance + 0.15):
        world = ft.World(lake(depth))
        car = world.spawn(name, (-280, 0))
        car.drive(0.6)
        run(world, 14)
        speeds.append(car.speed)
        assert (car.stalled, car.flood) == (False, 0)
    assert speeds[0] > 1.15 * speeds[1] > 1.3 * speeds[2] > 1.3
    assert speeds[2] < speeds[0] / 2


@pytest.mark.parametrize("hz", RATES)
@pytest.mark.parametrize("name", ["compact", "van", "hatchback", "bus"])
def test_a_car_floats_for_a_while_floods_stalls_and_sinks_and_runs_again_on_land(name, hz):
    world = ft.World(lake(8), hz=hz)
    car = world.spawn(name, (0, 0, 9.5), speed=8)
    run(world, 5)
    assert car.position[2] > 7
    assert max(abs(car.roll), abs(car.pitch), abs(car.speed) / 4) < 0.4
    assert not car.stalled
    assert 2 < time_until(world, lambda: car.stalled, 20) < 8
    assert 3 < time_until(world, lambda: car.position[2] < 2.5, 40) < 25
    run(world, 10)
    car.drive(1)
    run(world, 3)
    assert (car.flood, car.submerged, np.linalg.norm(car.velocity)) == pytest.approx((1, 1, 0), abs=0.05)
    car.place((400, 0))
    run(world, 2)
    assert car.speed > 2


def test_water_rewinds_saves_and_runs_in_worlds_and_batches(tmp_path):
    world = ft.World(lake(0.6, current=(0, 1)))
    car = world.spawn("suv", (0, 0))
    batch = ft.Batch("suv", 2, level=world.level)
    car.drive(1, 0.2)
    batch.controls.throttle[:], batch.controls.steer[:] = 1, 0.2
    world.add_prop((9, 9, 2))
    world.step(60)
    batch.step(60)
    assert batch.state.position[1].tolist() == car.position.tolist()
    moment, worlds = world.snapshot(), ft.Worlds(world, 2)
    world.save(tmp_path / "lake.save")
    expected = hashes(world, 100)
    world.restore(moment)
    assert hashes(world, 100) == hashes(ft.World.load(tmp_path / "lake.save"), 100) == expected
    worlds.step(100)
    assert worlds.world(1).state_hash() == expected[-1]


def test_people_leave_a_flooded_car_swim_to_the_shore_and_walk_out():
    city = ft.City(shore())
    car, driver = city.spawn("sedan", (10, 0, 5)), city.spawn_person((-50, 0, BANK))
    driver.get_in(car)
    assert 8 < time_until(city, lambda: not car.occupants, 30) < 14
    run(city, 4)
    assert driver.position[2] == pytest.approx(3.5 - 0.25 * city.rules.person_height, abs=0.1)
    driver.control((-1, 0))
    run(city, 1)
    assert -1.45 < driver.velocity[0] < -1
    assert time_until(city, lambda: driver.position[0] < -42, 60) < 60
    assert (driver.position[2], driver.health) == pytest.approx((BANK + city.rules.person_height / 2, 100))
