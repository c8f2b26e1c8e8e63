"""Steering, grip, the handbrake and what the engine does to a corner."""

import math

import numpy as np
import pytest
from proving_ground import (
    FOUR_WHEELS_UP,
    KMH,
    PLAIN_CAR,
    STREET_CLASSES,
    G,
    run,
    start,
    time_until,
    turned,
    watch,
)

import fishtail as ft

DRIFT_THRESHOLD = 4.0


def hold_speed(world, car, speed, steer, seconds):
    for _ in range(round(seconds * world.hz)):
        car.drive(throttle=min(max(0.5 * (speed - car.speed), 0.001), 1), steer=steer)
        world.step()


def test_positive_steer_turns_left_and_takes_0_13_s_to_reach_the_lock():
    world, car = start()
    car.drive(steer=1)
    assert time_until(world, lambda: car.steering == 1, 1) == pytest.approx(0.133, abs=0.01)
    assert car.steer_angle == pytest.approx(0.62)
    left, right, *rear = (wheel.steer for wheel in car.wheels)
    assert left > 0.62 > right > 0
    assert rear == [0, 0]
    car.drive(throttle=0.3, steer=1)
    run(world, 1)
    assert min(car.yaw_rate, car.heading, car.position[1]) > 0


def test_the_lock_shrinks_with_speed():
    world, car = start(ft.load_vehicle("compact").replace(steer_rate=1000), speed=42)
    car.drive(steer=1)
    world.step()
    assert car.steer_angle == pytest.approx(0.38)


@pytest.mark.parametrize("steer", [0.3, -1])
def test_a_slow_turn_follows_the_geometry(steer):
    world, car = start(PLAIN_CAR)
    hold_speed(world, car, 1.0, steer, 8)
    assert car.speed / car.yaw_rate == pytest.approx(2.6 / math.tan(car.steer_angle), rel=0.02)


def test_the_compact_turns_in_about_five_metres_at_50_kmh():
    world, car = start(speed=50 * KMH)
    car.drive(throttle=1, steer=1)
    run(world, 3)
    assert 45 * KMH < car.ground_speed < 55 * KMH
    assert car.ground_speed / car.yaw_rate == pytest.approx(5, abs=0.5)


@pytest.mark.parametrize("name", STREET_CLASSES)
def test_no_tyre_ever_leaves_its_friction_circle(name):
    world, car = start(name, speed=0.7 * ft.load_vehicle(name).top_speed)
    wheels = world.state.wheels
    for controls in ({"throttle": 1, "steer": 1, "boost": True}, {"brake": 1, "steer": -1}):
        car.drive(**controls)
        excess = watch(
            world,
            0.6,
            lambda: np.hypot(wheels.forward_force, wheels.side_force) - car.spec.friction * wheels.load,
        )
        assert excess.max() < 1e-6


def test_cornering_never_passes_friction_times_gravity():
    world, car = start(PLAIN_CAR.replace(roll_influence=0.2), speed=25)
    car.drive(steer=0.3)
    velocities = watch(world, 2, lambda: car.velocity[:2])
    hardest = np.linalg.norm(np.diff(velocities, axis=0), axis=1).max() * 60
    assert 0.9 * G < hardest < 1.02 * G


@pytest.mark.parametrize("throttle", [0, 1])
@pytest.mark.parametrize("name", FOUR_WHEELS_UP)
def test_a_full_lock_turn_at_speed_keeps_every_wheel_down(name, throttle):
    world, car = start(name, speed=0.8 * ft.load_vehicle(name).top_speed)
    car.drive(throttle=throttle, steer=1)
    states = watch(world, 3, lambda: (world.state.wheels.contact.all(), abs(car.roll)))
    assert states[:, 0].all()
    assert states[:, 1].max() < math.radians(6)


def test_the_handbrake_turns_the_compact_110_degrees_in_three_quarters_of_a_second():
    world, car = start(speed=50 * KMH)
    car.drive(steer=1)
    steering_alone = turned(world, car, 0.75)
    world, car = start(speed=50 * KMH)
    car.drive(steer=1, handbrake=True)
    states = watch(world, 0.75, lambda: (car.yaw_rate, abs(car.rear_slip), car.grip_rear, car.grip_front))
    assert math.degrees(states[:, 0].sum() / 60) == pytest.approx(110, abs=8)
    assert states[:, 0].sum() / 60 > 1.25 * steering_alone
    assert states[:, 1].max() > DRIFT_THRESHOLD
    assert (states[:, 2:] == (0.04, 1)).all()
    assert [wheel.spin_rate == 0 for wheel in car.wheels] == [False, False, True, True]


def test_a_slide_survives_the_release_and_then_grip_returns():
    world, car = start(speed=80 * KMH)
    car.drive(steer=1, handbrake=True)
    run(world, 0.4)
    car.drive(throttle=0.3)
    run(world, 0.08)
    assert abs(car.rear_slip) > DRIFT_THRESHOLD
    assert car.grip_rear == 0.15
    assert time_until(world, lambda: abs(car.rear_slip) < DRIFT_THRESHOLD, 2) < 1
    assert time_until(world, lambda: car.grip_rear == 1, 2) == pytest.approx(0.35, abs=0.04)
    assert abs(car.rear_slip) < 0.2


@pytest.mark.parametrize("name", STREET_CLASSES)
def test_full_brakes_in_a_bend_at_two_fifths_of_its_grip_do_not_spin_it(name):
    spec = ft.load_vehicle(name)
    speed, lock = spec.top_speed / 2, (spec.steer_lock + spec.steer_lock_high_speed) / 2
    steer = math.atan(0.4 * spec.friction * G * spec.wheelbase / speed**2) / lock
    world, car = start(name, speed=speed)
    hold_speed(world, car, speed, steer, 0.6)
    car.drive(brake=1, steer=steer)
    assert watch(world, 2, lambda: abs(car.rear_slip)).max() < DRIFT_THRESHOLD


def test_the_drift_button_loosens_the_tail_without_braking_it():
    world, car = start(speed=20)
    car.drive(throttle=0.5, steer=0.6, drift=True)
    assert watch(world, 1, lambda: abs(car.rear_slip)).max() > DRIFT_THRESHOLD
    assert car.wheels[2].spin_rate > 0


@pytest.mark.parametrize(("name", "pulls"), [("compact", True), ("suv", True), ("sedan", False)])
def test_only_driven_front_wheels_pull_against_the_handbrake(name, pulls):
    world, car = start(name, speed=10)
    car.drive(throttle=1, handbrake=True)
    run(world, 1)
    assert (car.speed > 10) == pulls


@pytest.mark.parametrize(("placement", "front"), [("front", 0.6), ("mid", 0.5), ("rear", 0.4)])
def test_the_engine_loads_the_axle_that_it_sits_over(placement, front):
    world, car = start(ft.load_vehicle("sedan").replace(engine_placement=placement))
    run(world, 2)
    loads = [wheel.load for wheel in car.wheels]
    assert sum(loads[:2]) / sum(loads) == pytest.approx(front, abs=0.002)
    hold_speed(world, car, 10, 0.2, 4)
    assert abs(car.rear_slip) < 0.3


def test_a_mid_engine_has_four_fifths_of_the_yaw_inertia():
    spins = []
    for placement in ("front", "mid"):
        _, car = start(ft.load_vehicle("sedan").replace(engine_placement=placement))
        car.apply_impulse((0, 100, 0), at=car.position + np.array([1, 0, 0]))
        car.apply_impulse((0, -100, 0), at=car.position - np.array([1, 0, 0]))
        spins.append(car.yaw_rate)
    assert spins[0] / spins[1] == pytest.approx(0.8)


def test_acceleration_moves_load_to_the_rear_as_mechanics_says():
    world, car = start(PLAIN_CAR)
    car.drive(throttle=1)
    run(world, 2)
    force = sum(wheel.forward_force for wheel in car.wheels)
    assert 2 * car.wheels[2].load - 1200 * G / 2 == pytest.approx(force * 0.53 / 2.6, rel=0.05)


def launch(name, throttle):
    world, car = start(name)
    car.drive(throttle=throttle)
    return watch(world, 1.5, lambda: car.wheelspin).max(), car


def test_the_muscle_car_spins_when_floored_and_pulls_away_when_feathered():
    (floored_spin, floored), (feathered_spin, feathered) = launch("muscle", 1), launch("muscle", 0.55)
    assert floored_spin > 0.9
    assert feathered_spin == 0
    assert feathered.speed > 1.3 * floored.speed
    front, rear = floored.wheels[0], floored.wheels[2]
    assert rear.spin_rate * rear.radius > floored.speed + 5
    assert front.spin_rate * front.radius == pytest.approx(floored.speed, rel=0.01)
    assert (front.slip, rear.slip) == pytest.approx((0, 1), abs=0.1)


@pytest.mark.parametrize("name", ["compact", "sedan", "suv", "buggy", "police-car", "taxi"])
def test_these_never_spin_off_the_line(name):
    assert launch(name, 1)[0] == 0


def test_donuts_the_muscle_slides_in_a_slow_circle_and_the_sedan_drives_a_fast_one():
    circles = {}
    for name in ("muscle", "sedan"):
        world, car = start(name)
        car.drive(throttle=1, steer=1)
        run(world, 8)
        circles[name] = car.ground_speed, abs(car.rear_slip) / car.ground_speed, car.yaw_rate
    assert circles["muscle"][0] < circles["sedan"][0] / 2
    assert circles["muscle"][1] > 0.4 > 0.1 > circles["sedan"][1]
    assert circles["muscle"][2] > 2


def corner_exit(name, boost=False):
    """The greatest rear slip when it is floored in a brisk corner."""
    world, car = start(name, speed=14)
    hold_speed(world, car, 14, 0.6, 2)
    car.drive(throttle=1, steer=0.6, boost=boost)
    return watch(world, 1.5, lambda: abs(car.rear_slip)).max()


@pytest.mark.parametrize(
    ("name", "boost"), [("muscle", False), ("sports", False), ("sedan", True), ("sports", True)]
)
def test_these_step_out_when_floored_out_of_a_corner(name, boost):
    assert corner_exit(name, boost) > DRIFT_THRESHOLD


@pytest.mark.parametrize(
    ("name", "boost"), [("sedan", False), ("police-car", False), ("compact", True), ("suv", True)]
)
def test_these_keep_their_tail_in(name, boost):
    assert corner_exit(name, boost) < DRIFT_THRESHOLD / 2


def test_the_compact_ploughs_when_floored_at_its_limit():
    world, car = start(speed=18)
    hold_speed(world, car, 18, 0.55, 3)
    held_radius = car.ground_speed / car.yaw_rate
    assert car.ground_speed * car.yaw_rate > 3.2 * G
    car.drive(throttle=1, steer=0.55)
    states = watch(world, 1.5, lambda: (car.grip_front, car.grip_rear))
    assert states[:, 0].min() < 0.7 < states[:, 1].min()
    assert car.ground_speed / car.yaw_rate > 1.1 * held_radius


@pytest.mark.parametrize("name", ["compact", "muscle", "semi", "motorbike"])
def test_handling_is_the_same_from_30_to_240_hz(name):
    paths = []
    for hz in (30, 60, 120, 240):
        world, car = start(name, hz=hz)
        for seconds, controls in (
            (2, {"throttle": 0.5}),
            (2, {"throttle": 0.3, "steer": 0.25}),
            (1, {"brake": 0.3}),
        ):
            car.drive(**controls)
            run(world, seconds)
        paths.append(car.position)
    assert np.linalg.norm(np.array(paths) - paths[-1], axis=1).max() < 0.04 * np.linalg.norm(paths[-1])


@pytest.mark.parametrize("steer", [0.2, 0.5, 1])
@pytest.mark.parametrize("share", [0.35, 0.6, 0.85])
@pytest.mark.parametrize("name", ["suv", "pickup", "van", "ambulance"])
def test_a_tall_car_keeps_its_tail_in_under_full_brakes_and_steering(name, share, steer):
    world, car = start(name, speed=share * ft.load_vehicle(name).top_speed)
    car.drive(throttle=0.4, steer=steer)
    run(world, 0.6 * (steer < 1))
    car.drive(brake=1, steer=steer)
    assert watch(world, 2, lambda: abs(car.rear_slip)).max() < DRIFT_THRESHOLD
