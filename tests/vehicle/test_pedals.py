"""The throttle axis, the brakes and the boost."""

import pytest
from proving_ground import KMH, STREET_CLASSES, run, start, time_until, watch

import fishtail as ft


def test_the_compact_accelerates_as_quoted():
    world, car = start()
    car.drive(throttle=1)
    assert time_until(world, lambda: car.speed > 50 * KMH, 10) < 3
    time_until(world, lambda: car.speed > 100 * KMH, 10)
    assert world.time == pytest.approx(4, abs=0.5)
    run(world, 30)
    assert car.speed == pytest.approx(0.9 * 42, rel=0.02)


@pytest.mark.parametrize("name", STREET_CLASSES)
def test_every_class_runs_straight_to_near_its_limiter(name):
    world, car = start(name)
    car.drive(throttle=1)
    run(world, 45)
    assert 0.8 < car.speed / car.spec.top_speed <= 1
    assert abs(car.position[1]) < 0.01
    assert abs(car.heading) < 1e-4


def test_the_compact_stops_from_80_kmh_in_about_seven_metres():
    world, car = start(speed=80 * KMH)
    car.drive(throttle=-1)
    time_until(world, lambda: car.speed < 0.5, 5)
    assert car.position[0] == pytest.approx(7, abs=0.7)


def test_throttle_against_the_travel_brakes_and_then_reverses():
    world, car = start(speed=30)
    car.drive(throttle=-1)
    run(world, 1)
    assert car.speed < 30 / 4
    assert time_until(world, lambda: car.speed < -54 * KMH, 10) < 4


def test_reverse_reaches_108_kmh_in_about_five_seconds_and_stays_there():
    world, car = start()
    car.drive(throttle=-1)
    assert time_until(world, lambda: car.speed < -104 * KMH, 10) == pytest.approx(5, abs=0.7)
    run(world, 10)
    assert -108 * KMH <= car.speed < -105 * KMH


# A trailer in reverse jackknifes by itself, long before.
@pytest.mark.parametrize("name", [name for name in STREET_CLASSES if name != "semi"])
def test_reverse_stops_at_the_lower_of_108_kmh_and_the_limiter(name):
    world, car = start(name)
    car.drive(throttle=-1)
    run(world, 20)
    limit = min(30, car.spec.top_speed)
    assert 0.95 * limit < -car.speed <= limit


def test_a_released_throttle_coasts_to_a_stop_in_a_few_seconds():
    world, car = start(speed=50 * KMH)
    assert 2 < time_until(world, lambda: car.ground_speed < 0.001, 20) < 6


def test_an_axis_stops_at_the_end_of_its_range():
    world = ft.World()
    full, beyond = world.spawn(group=1), world.spawn(group=2)
    full.drive(throttle=1, steer=-1)
    beyond.drive(throttle=7, steer=-3)
    run(world, 2)
    assert (full.position == beyond.position).all()


def test_boost_multiplies_the_engine():
    gentle = ft.load_vehicle("compact").replace(engine_force=2000)
    speeds = []
    for boost in (False, True):
        world, car = start(gentle)
        car.drive(throttle=1, boost=boost)
        run(world, 0.5)
        speeds.append(car.speed)
    assert speeds[1] / speeds[0] == pytest.approx(2.6, rel=0.01)


def test_a_dry_meter_refills_under_the_held_key_but_waits_for_a_new_press():
    world, car = start()
    car.drive(throttle=1, boost=True)
    assert watch(world, 4.5, lambda: car.boosting).sum() == 2 * 60
    assert car.boost_meter == pytest.approx(2.5 / 5, abs=0.01)
    car.drive(throttle=1)
    world.step()
    car.drive(throttle=1, boost=True)
    world.step()
    assert car.boosting


@pytest.mark.parametrize(("throttle", "speed"), [(0, 10), (-1, 10), (-1, 0), (1, -25)])
def test_boost_does_nothing_unless_accelerating_forward(throttle, speed):
    ends = []
    for boost in (False, True):
        world, car = start(speed=speed)
        car.drive(throttle=throttle, boost=boost)
        run(world, 0.5)
        ends.append((car.speed, car.boost_meter))
    assert ends[0] == ends[1]


@pytest.mark.parametrize("name", STREET_CLASSES)
def test_boost_always_accelerates_harder(name):
    speeds = []
    for boost in (False, True):
        world, car = start(name)
        car.drive(throttle=1, boost=boost)
        run(world, 1)
        speeds.append(car.speed)
    assert speeds[1] > 1.1 * speeds[0]


@pytest.mark.parametrize(
    ("name", "axle"),
    [
        ("compact", "front"),
        ("suv", "front"),
        ("pickup", "front"),
        *((name, "rear") for name in ("sedan", "sports", "muscle", "buggy")),
    ],
)
def test_boost_spins_the_driven_tyres_of_every_car(name, axle):
    world, car = start(name)
    car.drive(throttle=1, boost=True)
    assert watch(world, 1, lambda: getattr(car, f"grip_{axle}")).min() < 0.8
