"""Kerbs, gaps, loops, and what wheels do to the things they stand on."""

import math

import numpy as np
import pytest
from proving_ground import PLAIN_CAR, G, collisions, run, start, watch

import fishtail as ft

RADIUS = 0.33


def energy(car):
    """Kinetic, gravitational and in the springs. The inertia is that of a uniform box."""
    length, width, height = 4.0, 1.72, 1.2
    inertia = 1200 / 12 * np.array([width**2 + height**2, length**2 + height**2, length**2 + width**2])
    springs = sum(30_000 / 2 * (0.35 - wheel.suspension_length) ** 2 for wheel in car.wheels)
    height_of_mass = car.position[2] - 0.08 * math.cos(car.pitch)
    return (
        600 * car.velocity @ car.velocity
        + inertia @ car.angular_velocity**2 / 2
        + 1200 * G * height_of_mass
        + springs
    )


def coast(parts, speed, **options):
    world, car = start(PLAIN_CAR, speed, level=ft.Level(parts), **options)
    car.drive(throttle=1e-9)
    return world, car


def strip(profile, width=8.0):
    """A mesh that follows (x, z) points."""
    vertices = [(x, y, z) for x, z in profile for y in (-width / 2, width / 2)]
    return ft.Mesh(
        vertices,
        [
            corners
            for i in range(0, len(vertices) - 2, 2)
            for corners in ((i, i + 2, i + 1), (i + 1, i + 2, i + 3))
        ],
    )


KERB = ft.Box((25, 0), (40, 20, 0.15))
HUMP = strip([(5 + 0.9 * t, 0.08 * math.sin(math.pi * t)) for t in np.linspace(0, 1, 13)])


@pytest.mark.parametrize("speed", [3, -3])
def test_a_wheel_starts_to_rise_where_its_rim_meets_the_kerb(speed):
    world, car = coast([ft.Plane(), KERB], speed, hz=240, heading=0 if speed > 0 else math.pi)
    leading = car.wheels[0 if speed > 0 else 2]
    hubs = watch(world, 2, lambda: leading.position)
    assert 5 - hubs[np.argmax(hubs[:, 2] > RADIUS + 0.002), 0] == pytest.approx(
        math.sqrt(2 * RADIUS * 0.15 - 0.15**2), abs=0.02
    )
    assert np.hypot(np.maximum(5 - hubs[:, 0], 0), hubs[:, 2] - 0.15).min() > RADIUS - 0.02


@pytest.mark.parametrize("hz", [30, 60, 240])
@pytest.mark.parametrize(
    ("obstacle", "speed", "heading"),
    [(KERB, 3, 0), (KERB, 8, 0.9), (KERB, 30, 0), (HUMP, 8, 0), (ft.Box((0, 2.2), (200, 2, 3)), 10, 0.05)],
    ids=["kerb", "kerb askew", "kerb at speed", "hump", "wall"],
)
def test_energy_never_grows(obstacle, speed, heading, hz):
    world, car = coast([ft.Plane(), obstacle], speed, hz=hz, heading=heading)
    before = energy(car)
    states = watch(world, 3, lambda: (energy(car), car.velocity[2]))
    assert states[:, 0].max() < before + 0.01 * 600 * speed**2
    assert states[:, 1].max() < 2
    assert states[-1, 0] < before


def test_a_wheel_bridges_a_gap_and_dips_as_a_disc_would():
    world, car = coast(
        [ft.Box((-5.15, 0), (30, 9, 1)), ft.Box((25.15, 0), (30, 9, 1))], 1.5, hz=240, at=(8, 0)
    )
    front = car.wheels[0]
    states = watch(world, 1.2, lambda: (front.position[2], front.contact))
    assert states[:, 1].all()
    assert 1 + RADIUS - states[:, 0].min() == pytest.approx(
        RADIUS - math.sqrt(RADIUS**2 - 0.15**2), abs=0.004
    )


def test_a_car_drives_up_a_kerb_from_a_standstill():
    world, car = start(level=ft.Level([ft.Plane(), KERB]), at=(3.5, 0))
    car.drive(throttle=0.7)
    assert not collisions(run(world, 2))
    assert car.position[2] == pytest.approx(0.15 + car.spec.ride_height, abs=0.02)


def test_a_free_raft_moves_back_as_the_car_moves_forward():
    world = ft.World()
    raft = world.add_prop((0, 0), (30, 6, 0.4), mass=1200, friction=0)
    car = world.spawn(PLAIN_CAR)
    car.drive(throttle=1)
    while car.speed < 2:
        world.step()
    assert raft.velocity[0] == pytest.approx(-2, rel=0.06)
    assert car.position[2] == pytest.approx(0.4 + PLAIN_CAR.ride_height, abs=0.01)
    car.drive(brake=1)
    run(world, 3)
    assert abs(car.speed - raft.velocity[0]) < 0.005


def test_a_plank_bears_the_weight_and_tips_when_the_car_passes_its_pivot():
    world = ft.World(ft.Level([ft.Plane(), ft.Box((0, 0), (1.0, 6, 0.4))]))
    plank = world.add_prop((0, 0), (16, 4, 0.2), mass=900)
    car = world.spawn(PLAIN_CAR)
    run(world, 2)
    assert abs(plank.pitch) < 0.005
    car.drive(throttle=0.6)
    run(world, 3)
    assert plank.pitch == pytest.approx(0.4 / 7.5, rel=0.1)


@pytest.mark.parametrize("controls", [{"throttle": 0.3}, {"throttle": 0.6, "steer": 0.05}])
def test_a_light_slab_lifts_the_wheel_and_stays_near(controls):
    world, car = start(PLAIN_CAR, speed=1)
    slab = world.add_prop((2.5, 0.8), (0.5, 0.5, 0.05), mass=2)
    car.drive(**controls)
    assert watch(world, 4, lambda: car.wheels[0].position[2]).max() == pytest.approx(RADIUS + 0.05, abs=0.01)
    assert math.dist(slab.position, (2.5, 0.8, 0.025)) < 0.2


@pytest.mark.parametrize("hz", [60, 120])
def test_bump_stops_carry_a_car_round_a_loop(hz):
    angles = np.linspace(0, 1.5 * math.pi, 97)
    loop = strip([(-20, 0), *zip(10 * np.sin(angles), 10 - 10 * np.cos(angles), strict=True)])
    world, car = coast([loop], 30, at=(-15, 0), hz=hz)
    states = watch(world, 2.3, lambda: (*car.position, np.linalg.norm(car.velocity)))
    on_the_loop = states[states[:, 0] > 0]
    assert np.hypot(on_the_loop[:, 0], on_the_loop[:, 2] - 10).max() < 10 - PLAIN_CAR.height / 2
    top = states[states[:, 2].argmax()]
    assert top[2] > 19
    assert 10 < top[3] < 23.5
