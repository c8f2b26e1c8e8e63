"""Static friction, braking and suspension, against mechanics."""

import math

import numpy as np
import pytest
from proving_ground import CLASSES, PLAIN_CAR, G, hills, run, slope, start, time_until, watch

import fishtail as ft

FACINGS = {"up": 0.0, "down": math.pi, "across": math.pi / 2, "askew": 2.2}


def drift_while(world, body, seconds):
    """How far it moves and turns."""
    position, heading = body.position, body.heading
    run(world, seconds)
    return math.dist(position, body.position), abs(math.remainder(body.heading - heading, math.tau))


@pytest.mark.parametrize("hz", [30, 60, 240])
@pytest.mark.parametrize("friction", [1.0, 0.2])
@pytest.mark.parametrize("facing", FACINGS)
def test_a_braked_car_does_not_creep_on_ten_degrees(facing, friction, hz):
    world, car = start(PLAIN_CAR.replace(friction=friction), level=slope(10), heading=FACINGS[facing], hz=hz)
    car.drive(brake=1)
    run(world, 4)
    moved, yawed = drift_while(world, car, 60)
    assert moved < 0.001
    assert yawed < 1e-4


@pytest.mark.parametrize("facing", FACINGS)
def test_with_too_little_friction_it_slides_as_a_block_would(facing):
    world, car = start(PLAIN_CAR.replace(friction=0.1), level=slope(10), heading=FACINGS[facing])
    car.drive(brake=1)
    run(world, 2)
    before = np.linalg.norm(car.velocity)
    run(world, 3)
    expected = G * (math.sin(math.radians(10)) - 0.1 * math.cos(math.radians(10)))
    assert (np.linalg.norm(car.velocity) - before) / 3 == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("facing", ["up", "down", "across"])
@pytest.mark.parametrize("name", CLASSES)
def test_every_class_stays_parked_on_an_18_per_cent_street(name, facing):
    world, car = start(name, level=slope(math.degrees(math.atan(0.18))), heading=FACINGS[facing])
    assert drift_while(world, car, 4)[0] < 0.06
    assert drift_while(world, car, 30)[0] < 0.001


@pytest.mark.parametrize("controls", [{"handbrake": True}, {"brake": 0.3, "steer": 1}])
@pytest.mark.parametrize("name", ["compact", "semi", "motorbike"])
def test_any_held_brake_holds(name, controls):
    spec = ft.load_vehicle(name).replace(coast_deceleration=0)
    world, car = start(spec, level=slope(10), heading=FACINGS["askew"])
    car.drive(throttle=0.01)
    world.step()
    car.drive(**controls)
    run(world, 5)
    assert not car.parked
    assert drift_while(world, car, 30)[0] < 0.001


def test_a_parked_car_is_held_by_its_tyres_so_a_shove_slides_it():
    world, car = start(level=slope(10))
    run(world, 2)
    assert sum(wheel.forward_force for wheel in car.wheels) == pytest.approx(
        1100 * G * math.sin(math.radians(10)), rel=0.01
    )
    car.apply_impulse((0, 1100 * 5, 0))
    assert drift_while(world, car, 4)[0] > 0.5
    assert drift_while(world, car, 10)[0] < 0.001


def test_throttle_lets_the_parking_brake_off_and_park_sets_it_again():
    world, car = start(PLAIN_CAR, level=slope(10))
    car.drive(throttle=0.01)
    world.step()
    car.drive()
    run(world, 1)
    assert car.speed == pytest.approx(-G * math.sin(math.radians(10)), rel=0.05)
    car.park()
    run(world, 1)
    assert car.parked
    assert car.ground_speed < 0.01


def test_a_car_left_at_speed_rolls_on_until_it_is_down_to_a_crawl():
    world, car = start(speed=10)
    run(world, 1)
    assert car.speed > 6
    time_until(world, lambda: car.speed < 2, 5)
    assert time_until(world, lambda: car.speed < 0.01, 5) < 0.15


TWELVE_WHEELS = ft.load_vehicle("box-truck").replace(
    axles=[{"x": 3 - 1.2 * i, "track": 2.0, "steered": i < 2} for i in range(6)]
)


@pytest.mark.parametrize("direction", [(1, 0, 0), (0, 1, 0), (0, 0, 1)])
@pytest.mark.parametrize(
    "vehicle", ["motorbike", PLAIN_CAR, "fire-truck", "semi", TWELVE_WHEELS], ids=lambda v: str(v)[:10]
)
def test_a_nudge_dies_away(vehicle, direction):
    world, car = start(vehicle)
    car.apply_impulse(np.multiply(direction, 0.01 * car.spec.mass))
    run(world, 3)
    assert watch(world, 1, lambda: np.linalg.norm(car.velocity)).max() < 0.001


@pytest.mark.parametrize("vehicle", [PLAIN_CAR, *CLASSES], ids=["plain", *CLASSES])
def test_the_brake_stops_and_never_reverses(vehicle):
    world, car = start(vehicle, speed=10)
    car.drive(brake=1)
    run(world, 4)
    assert drift_while(world, car, 26)[0] < 0.001


@pytest.mark.parametrize("damper", [3_000, 12_000])
@pytest.mark.parametrize("hz", [30, 60, 120, 240])
def test_a_drop_settles_at_the_sag_of_the_springs(hz, damper):
    world, car = start(PLAIN_CAR.replace(damper_rate=damper), hz=hz, at=(0, 0, PLAIN_CAR.ride_height + 0.3))
    run(world, 4)
    sags = watch(
        world, 1, lambda: [PLAIN_CAR.suspension_length - wheel.suspension_length for wheel in car.wheels]
    )
    assert np.abs(sags - 1200 * G / 4 / 30_000).max() < 0.002


def test_the_body_bounces_at_the_frequency_of_its_springs():
    world, car = start(PLAIN_CAR.replace(damper_rate=300), hz=240)
    car.apply_impulse((0, 0, 1200 * 0.3))
    rising = watch(world, 3, lambda: car.velocity[2] > 0)
    peaks = np.flatnonzero(rising[:-1] & ~rising[1:])
    assert np.diff(peaks).mean() / 240 == pytest.approx(math.tau * math.sqrt(1200 / 120_000), rel=0.01)


def stopping_distance(spec, hz=60, heading=0.0):
    world, car = start(spec, speed=20, hz=hz, heading=heading)
    car.drive(brake=1)
    run(world, 7)
    return math.hypot(*car.position[:2])


@pytest.mark.parametrize("hz", [30, 60, 120])
def test_six_kilonewtons_stop_it_in_forty_metres_at_any_tick_rate(hz):
    assert stopping_distance(PLAIN_CAR.replace(brake_force=6_000), hz) == pytest.approx(40, rel=0.01)


@pytest.mark.parametrize("heading", [0, 0.001])
def test_full_brakes_are_limited_by_friction(heading):
    assert stopping_distance(PLAIN_CAR, heading=heading) == pytest.approx(20**2 / (2 * G), rel=0.02)


def test_a_touch_of_throttle_does_not_cancel_the_brake():
    world, car = start(PLAIN_CAR.replace(brake_force=10_000))
    car.drive(throttle=1, brake=1)
    assert drift_while(world, car, 10)[0] < 0.001


def test_locked_wheels_do_not_turn():
    world, car = start(PLAIN_CAR, speed=20)
    car.drive(brake=1)
    run(world, 0.5)
    assert car.speed > 10
    assert [(wheel.spin_rate, wheel.slip) for wheel in car.wheels] == [(0, 1)] * 4


def test_on_ice_the_tread_outruns_the_car():
    world, car = start(level=ft.Level([ft.Plane(surface="ice")]))
    car.drive(throttle=1)
    run(world, 2)
    wheel = car.wheels[0]
    assert wheel.surface == "ice"
    assert wheel.spin_rate * wheel.radius > 2 * car.speed > 0


def test_a_rolling_wheel_turns_by_the_distance_covered():
    world, car = start(speed=10)
    car.drive(throttle=0.2)
    run(world, 5)
    assert car.wheels[3].spin_angle * 0.33 == pytest.approx(car.position[0], rel=0.002)


@pytest.mark.parametrize("mass", [300, 3_000, 22_000])
@pytest.mark.parametrize(
    "base", [PLAIN_CAR, "compact", "bus", "scooter"], ids=["plain", "compact", "bus", "scooter"]
)
def test_a_change_of_mass_alone_keeps_the_ride_height(base, mass):
    spec = ft.load_vehicle(base)
    world, car = start(spec.replace(mass=mass), at=(0, 0, spec.ride_height + 0.1))
    run(world, 4)
    _, usual = start(spec)
    assert car.position[2] == pytest.approx(spec.ride_height, abs=0.001)
    assert car.wheels[0].suspension_length == pytest.approx(usual.wheels[0].suspension_length, abs=0.001)
    assert sum(wheel.load for wheel in car.wheels) == pytest.approx(mass * G, rel=0.001)


def test_speed_is_along_the_nose_alone():
    world, car = start(at=(0, 0, 100))
    run(world, 2)
    assert (car.speed, car.ground_speed) == (0, 0)
    assert car.velocity[2] < -15
    world, car = start(PLAIN_CAR.replace(friction=0.3))
    car.set_velocity((0, 8, 0))
    run(world, 0.5)
    assert abs(car.speed) < 1e-6
    assert car.ground_speed == pytest.approx(8 - 0.3 * G * 0.5, rel=0.02)


@pytest.mark.parametrize("steer", [0, 0.01])
def test_seams_between_triangles_are_not_felt(steer):
    paths = []
    for level in ("flat", ft.Level.from_heights(np.zeros((401, 101)), 1.0)):
        world, car = start("sports", speed=60, level=level, at=(-190, 0))
        car.drive(throttle=1, steer=steer)
        paths.append(watch(world, 3, lambda car=car: car.position))
    assert np.abs(paths[0] - paths[1]).max() < 1e-6


@pytest.mark.parametrize("hz", [30, 240])
def test_rolling_over_hills_never_gains_energy(hz):
    world, car = start(PLAIN_CAR, speed=12, level=ft.Level.from_heights(hills(), 2.0), at=(-60, 3), hz=hz)
    car.drive(throttle=1e-9)
    energy = watch(world, 8, lambda: car.velocity @ car.velocity / 2 + G * car.position[2])
    assert energy[hz:].max() < energy[0] + 0.5
    assert energy[-1] > 0.7 * energy[0]


@pytest.mark.parametrize("gravity", [1.62, 18])
def test_it_spawns_at_rest_under_any_gravity(gravity):
    world = ft.World(gravity=gravity)
    car = world.spawn()
    assert drift_while(world, car, 2)[0] < 1e-6
    assert sum(wheel.load for wheel in car.wheels) == pytest.approx(1100 * gravity)
