"""Electric drive, and torques and brakes by the wheel."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from proving_ground import ELECTRIC_CLASSES, G, hashes, run, slope, start, watch
from sim_ground import GT, PLAIN_SIM, on, stopping_distance, tread_speeds

import fishtail as ft

RADIUS, MASS = 0.33, 1200
MOVING_MASS = MASS + 4 * 1.2 / RADIUS**2
LAYOUTS = [("rear", 1), ("front", 1), ("all", 1), ("rear", 2), ("front", 2), ("all", 2), ("all", 4)]
EXAMPLE = Path(__file__).parents[3] / "examples" / "torque_vectoring.py"


def electric(drivetrain="all", count=4, **motors):
    """1,200 N m and 60 kW at the wheels, in all."""
    figures = {"torque": 120 / count, "power": 60e3 / count, "ratio": 10, "inertia": 0, "braking": 0}
    return PLAIN_SIM.replace(
        drivetrain=drivetrain, top_speed=100, motors={"count": count, **figures, **motors}
    )


def rates(world, car, seconds=0.2):
    """Its acceleration, and the power that it draws."""
    before = car.speed, car.energy_used
    run(world, seconds)
    return (car.speed - before[0]) / seconds, (car.energy_used - before[1]) / seconds


def wheel_torques(car):
    return np.array([wheel.forward_force * wheel.radius for wheel in car.wheels])


@pytest.mark.parametrize("hz", [30, 240])
@pytest.mark.parametrize(("drivetrain", "count"), LAYOUTS)
def test_motors_give_their_torque_and_then_their_power(drivetrain, count, hz):
    world, car = start(electric(drivetrain, count), hz=hz)
    car.drive(throttle=1)
    run(world, 2)
    assert rates(world, car)[0] == pytest.approx(1200 / RADIUS / MOVING_MASS, rel=0.01)
    assert (wheel_torques(car) > 0).tolist() == [drivetrain != "rear"] * 2 + [drivetrain != "front"] * 2
    run(world, 12)
    acceleration, power = rates(world, car)
    assert acceleration == pytest.approx(60e3 / car.speed / MOVING_MASS, rel=0.03)
    assert power == pytest.approx(60e3 / 0.9, rel=0.01)
    assert car.engine_speed == pytest.approx(car.speed / RADIUS * 10, rel=0.03)


@pytest.mark.parametrize(("drivetrain", "count"), LAYOUTS)
def test_the_rotors_add_to_the_mass_and_the_limiter_ends_the_pull(drivetrain, count):
    world, car = start(electric(drivetrain, count, inertia=0.3 / count, limiter_speed=500))
    car.drive(throttle=1)
    run(world, 1)
    assert rates(world, car)[0] == pytest.approx(1200 / RADIUS / (MOVING_MASS + 30 / RADIUS**2), rel=0.01)
    run(world, 12)
    assert car.speed == pytest.approx(50 * RADIUS, rel=0.002)


def test_the_battery_limits_pedal_and_wheel_torques_together():
    world, car = start(electric(battery_power=30e3), 25)
    for controls, share in (({"throttle": 0.5}, 0.5), ({"throttle": 1, "wheel_torque": 500}, 1)):
        car.drive(**controls)
        run(world, 0.3)
        assert rates(world, car)[1] == pytest.approx(share * 30e3, rel=0.01)


@pytest.mark.parametrize("hz", [30, 240])
def test_a_climb_takes_its_energy_and_the_way_down_gives_most_back(hz):
    def energy(car):
        return MOVING_MASS / 2 * car.speed**2 + MASS * G * car.position[2]

    world, car = start(electric(braking=20), level=slope(5), hz=hz)
    before = energy(car)
    car.drive(throttle=0.8)
    run(world, 15)
    assert car.energy_used == pytest.approx((energy(car) - before) / 0.9, rel=0.02)
    for controls in ({}, {"brake": 0.02, "gear": 0}):
        world, car = start(electric(braking=10), 12, level=slope(-5), hz=hz)
        before = energy(car)
        car.drive(**controls)
        run(world, 10)
        assert car.energy_used == pytest.approx((energy(car) - before) * 0.9, rel=0.02)
        assert car.energy_used < -50e3


def test_regeneration_has_its_limits_and_the_brakes_do_the_rest():
    for motors, most in (({"regeneration_power": 20e3}, 20e3), ({"regeneration_power": 1e6}, 0.9 * 60e3)):
        world, car = start(electric(**motors), 30)
        car.drive(brake=0.25)
        run(world, 0.5)
        assert rates(world, car) == pytest.approx((-7500 / MOVING_MASS, -most), rel=0.02)
    world, car = start(electric(braking=30, regeneration_power=0), 20)
    assert rates(world, car, 1) == pytest.approx((0, 0), abs=1e-6)


@pytest.mark.parametrize("name", ELECTRIC_CLASSES)
def test_it_lifts_off_to_a_stop_without_reversing_and_stands_on_no_energy(name):
    world, car = start(name, 2)
    car.drive(throttle=0.01)
    world.step()
    car.drive()
    assert watch(world, 25, lambda: car.speed).min() > -0.005
    assert rates(world, car, 5) == pytest.approx((0, 0), abs=1e-6)


@pytest.mark.parametrize("count", [1, 2, 4])
def test_traction_control_holds_each_wheel_on_ice(count):
    spins = []
    for fitted in (True, False):
        spec = electric(count=count, torque=300 / count).replace(aids={"traction_control": fitted})
        world, car = start(spec, level=on("ice"))
        car.drive(throttle=1)
        run(world, 2)
        spins.append(tread_speeds(car).max() - car.speed)
        assert car.traction_control_active == fitted
    assert spins[0] < 1 < 10 < spins[1]


@pytest.mark.parametrize(
    ("drivetrain", "count", "expected"),
    [
        ("all", 4, [40, 120, -60, 300]),
        ("all", 2, [80, 80, 170, 170]),
        ("all", 1, [125] * 4),
        ("rear", 2, [0, 0, -60, 400]),
        ("front", 1, [80, 80, 0, 0]),
    ],
)
def test_each_motor_gives_the_sum_of_its_wheels_torques_up_to_its_limit(drivetrain, count, expected):
    world, car = start(electric(drivetrain, count).replace(wheel_inertia=0.02), 5)
    car.drive(wheel_torque=[40, 120, -60, 400])
    run(world, 1)
    assert wheel_torques(car) == pytest.approx(expected, abs=1)


@pytest.mark.parametrize("hz", [30, 60, 240])
@pytest.mark.parametrize("speed", [10, 25])
def test_a_difference_of_torques_yaws_it_as_linear_theory_says(speed, hz):
    """The plain car's axles have 18 and 24 times their load for stiffness, 1.3 m to either side."""
    world, car = start(electric(), speed, hz=hz)
    car.drive(wheel_torque=[-100, 100, -100, 100])
    run(world, 3)
    front, rear, moment = 18 * 600 * G, 24 * 600 * G, 4 * 100 / RADIUS * 0.8
    angle = moment * (1 / front + 1 / rear) / 2.6
    assert car.yaw_rate == pytest.approx(angle * speed / (2.6 + (1 / 18 - 1 / 24) / G * speed**2), rel=0.03)


def test_wheel_torque_adds_to_the_pedal_and_lets_off_the_parking_brake():
    world, car = start(electric())
    car.drive(wheel_torque=-100)
    assert rates(world, car, 1)[0] == pytest.approx(-400 / RADIUS / MOVING_MASS, rel=0.02)
    world, car = start(electric())
    car.drive(throttle=0.5, wheel_torque=100)
    assert rates(world, car, 1)[0] == pytest.approx(1000 / RADIUS / MOVING_MASS, rel=0.02)


def test_an_engine_gives_its_driven_wheels_sum_and_no_more_than_full_throttle():
    def pull(**controls):
        world, car = start(PLAIN_SIM.replace(engine={"inertia": 0.001}, wheel_inertia=0.02), 20)
        car.drive(gear=3, **controls)
        run(world, 0.5)
        return wheel_torques(car)

    assert pull(throttle=0.3, wheel_torque=[500, 500, 50, 150]) - pull(throttle=0.3) == pytest.approx(
        [0, 0, 100, 100], abs=4
    )
    assert pull(wheel_torque=1e6) == pytest.approx(pull(throttle=1))


@pytest.mark.parametrize("spec", [PLAIN_SIM, electric()], ids=["engine", "motors"])
def test_a_wheel_brake_adds_to_the_pedal_up_to_its_brakes_limit(spec):
    world, car = start(spec.replace(brake_force=4000, brake_balance=0.5, wheel_inertia=0.02), 20)
    car.drive(brake=0.25, gear=0, wheel_brake=[100, 1e4, -50, -1e4])
    run(world, 0.5)
    assert -wheel_torques(car) == pytest.approx([182.5, 330, 32.5, 0], abs=1)


@pytest.mark.parametrize("surface", ["tarmac", "snow"])
def test_a_users_own_abs_stops_shorter_than_locked_wheels(surface):
    spec = GT.replace(aids={"abs": False, "stability_control": False}, brake_force=40e3)
    batch, torques = ft.Batch(spec, 1, on(surface), hz=240), np.zeros((1, 4))
    batch.reset(speed=25)
    while batch.state.speed[0] > 0.1:
        error = batch.state.wheels.slip_ratio + (0.12 if surface == "tarmac" else 0.05)
        torques = np.clip(torques + 300 * error, 0, 4000)
        batch.controls.wheel_brake = np.maximum(torques + 300 * batch.state.speed[0] * error, 0)
        batch.step()
    assert batch.state.position[0, 0] < 0.9 * stopping_distance(spec, 25, level=on(surface))


def test_wheel_controls_act_alike_in_a_world_a_batch_and_worlds():
    torques, brakes = [-20, 90, 0, 150], [30, 0, 10, 0]
    world, car = start("formula-student", 10)
    worlds, batch = ft.Worlds(world, 3, threads=1), ft.Batch("formula-student", 3)
    batch.reset(at=(0, 0), speed=10)
    car.drive(wheel_torque=torques, wheel_brake=brakes)
    worlds.controls.wheel_torque[1], worlds.controls.wheel_brake[1] = torques, brakes
    batch.controls.wheel_torque, batch.controls.wheel_brake = torques, brakes
    for each in (world, worlds, batch):
        each.step(90)
    for name in ("yaw_rate", "energy_used", "steering_torque"):
        assert getattr(car, name) == getattr(worlds.state, name)[1, 0] == getattr(batch.state, name)[2] != 0
    assert worlds.state.yaw_rate[0, 0] == pytest.approx(0, abs=1e-9)
    batch.reset([0])
    assert (batch.controls.wheel_torque[:2, 3].tolist(), batch.state.energy_used[0]) == ([0, 150], 0)


def test_they_hold_until_the_next_drive_and_through_a_rewind_a_save_and_a_recording(tmp_path):
    world, car = start("electric", 10)
    with world.recording(tmp_path / "run.rec"):
        car.drive(0.2, wheel_torque=[0, 0, 300, 300], wheel_brake=[200, 0, 0, 0])
        run(world, 0.5)
        world.controls.wheel_torque[0, 0] = -100
        run(world, 0.5)
    moment = world.snapshot()
    world.save(tmp_path / "run.save")
    first = hashes(world, 30)
    car.drive(0.2)
    assert not world.controls.wheel_torque.any() and not world.controls.wheel_brake.any()
    world.restore(moment)
    assert first == hashes(world, 30) == hashes(ft.World.load(tmp_path / "run.save"), 30)
    assert ft.Recording(tmp_path / "run.rec").verify() == 60


@pytest.mark.parametrize(
    ("name", "controls", "message"),
    [
        ("gt", {"wheel_torque": [1, 2, 3]}, "wheel_torque takes one number or 4"),
        ("gt", {"wheel_brake": [0, 0, np.nan, 0]}, r"wheel_brake\[2\] must be a finite"),
        ("sedan", {"wheel_torque": 5}, "for a sim vehicle"),
    ],
)
def test_bad_wheel_controls_are_refused_and_change_nothing(name, controls, message):
    _, car = start(name)
    with pytest.raises(ft.InputError, match=message):
        car.drive(1, **controls)
    assert car.controls.throttle == 0


def test_in_bulk_a_nan_is_named_and_any_finite_torque_is_safe():
    batch = ft.Batch(["gt", "electric", "formula-student", "sedan"])
    batch.controls.wheel_brake[2, 1] = np.nan
    with pytest.raises(ft.InputError, match=r"controls.wheel_brake\[2, 1\]"):
        batch.step()
    batch.controls.wheel_torque, batch.controls.wheel_brake = (
        [1e308, 1e308, -1e308, 1e308],
        [1e308, 0, -1e308, 0],
    )
    batch.step(60)
    assert np.abs(batch.state.speed).max() < 15


@pytest.mark.parametrize(("drivetrain", "count"), [("rear", 4), ("all", 3), ("front", 4)])
def test_a_count_of_motors_that_fits_no_layout_is_refused(drivetrain, count):
    with pytest.raises(ft.SpecError, match=r"motors\.count must be 1 or 2"):
        electric(drivetrain, count)


def test_a_moving_car_can_change_between_engine_and_motors():
    world, car = start("gt", 30)
    for name in ("electric", "hatchback", "electric"):
        car.set_spec(name)
        car.drive(throttle=0.3)
        run(world, 1)
        assert 28 < car.speed < 38


def test_the_examples_torque_vectoring_gains_on_the_skidpad():
    skidpad = runpy.run_path(str(EXAMPLE))["skidpad"]
    plain = skidpad(False, 60)
    assert 1.4 < plain < 1.6
    assert skidpad(True, 60) > 1.03 * plain
