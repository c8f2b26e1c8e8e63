"""The catalogue's `sim` cars against the figures that they are meant to have."""

import numpy as np
import pytest
from proving_ground import FULL_SIZE_SIM_CLASSES, KMH, G, run, start, time_until, watch
from sim_ground import GT, Cruise, slip_angle, stopping_distance

RATES = [30, 60, 100, 240]


@pytest.mark.parametrize("hz", RATES)
def test_the_gt_reaches_100_kmh_in_4_9_seconds(hz):
    world, car = start("gt", hz=hz)
    car.drive(throttle=1)
    assert time_until(world, lambda: car.speed >= 100 * KMH, 10) == pytest.approx(4.9, rel=0.05)


def test_drag_stops_the_gt_at_317_kmh():
    world, car = start(GT.replace(top_speed=200))
    car.drive(throttle=1)
    run(world, 150)
    assert car.speed == pytest.approx(317 * KMH, rel=0.02)


@pytest.mark.parametrize("hz", [30, 120])
def test_the_gt_corners_at_1_02_g(hz):
    cruise = Cruise(GT, 80 * KMH, hz)
    rates = cruise.steer(30, lambda time: 0.006 * time, lambda: cruise.car.yaw_rate * cruise.car.ground_speed)
    assert np.convolve(rates, np.ones(hz) / hz).max() / G == pytest.approx(1.02, rel=0.05)


@pytest.mark.parametrize("hz", RATES)
def test_the_gt_answers_a_step_of_steering_as_quoted(hz):
    rehearsal, angle = Cruise(GT, 120 * KMH, hz), 0.02
    for _ in range(3):
        angle *= 4 / rehearsal.cornering_at(angle)
    rates = Cruise(GT, 120 * KMH, hz).steer(3, lambda time: angle * min(time / 0.1, 1))
    rising = rates[: rates.argmax()] / rates[-1]
    assert rates.max() / rates[-1] - 1 == pytest.approx(0.176, abs=0.05)
    assert np.interp(0.9, rising, np.arange(1, len(rising) + 1) / hz) - 0.05 == pytest.approx(0.167, rel=0.2)


@pytest.mark.parametrize("hz", RATES)
def test_the_gt_stops_in_24_5_metres_with_the_assist_and_35_to_40_on_its_tyres(hz):
    assert stopping_distance("gt", 100 * KMH, hz=hz, assist=1) == pytest.approx(24.5, rel=0.05)
    assert 35 < stopping_distance("gt", 100 * KMH, hz=hz) < 40


@pytest.mark.parametrize("name", FULL_SIZE_SIM_CLASSES)
def test_a_slalom_is_the_same_at_any_tick_rate(name):
    ends = []
    for hz in RATES:
        world, car = start(name, 15, hz=hz)
        for steer, throttle in ((0.5, 0.6), (-0.5, 0.6), (0.3, -0.3)):
            car.drive(throttle=throttle, steer=steer)
            run(world, 1.5)
        ends.append([*car.position[:2], car.speed, 20 * car.heading])
    assert np.ptp(ends, axis=0).max() < 0.5


@pytest.mark.parametrize("name", FULL_SIZE_SIM_CLASSES)
@pytest.mark.parametrize("kmh", [60, 120, 180])
@pytest.mark.parametrize("throttle", [1, 0, -1])
def test_no_held_keys_spin_it(name, kmh, throttle):
    world, car = start(name, kmh * KMH)
    car.drive(throttle=0.3, steer=1)
    run(world, 1.5)
    car.drive(throttle=throttle, steer=1)
    angles = watch(world, 3, lambda: slip_angle(car) * (car.speed > 8))
    assert np.abs(angles).max() < 0.3
