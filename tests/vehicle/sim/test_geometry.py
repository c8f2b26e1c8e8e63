"""Camber, toe, caster, Ackermann, roll centres and the steering's torque, against mechanics."""

import math

import numpy as np
import pytest
from proving_ground import SIM_CLASSES, G, run, slope, start
from sim_ground import PLAIN_SIM, Cruise

import fishtail as ft

CAR = PLAIN_SIM.replace(anti_roll_front=0, anti_roll_rear=0, tyre={"cornering_shape": 1.3})
LOAD, ROLL_STIFFNESS = 300 * G, 4 * 30_000 * 0.8**2
SIDES = np.array([1, -1, 1, -1])


def both_ends(**geometry):
    return CAR.replace(front_geometry=geometry, rear_geometry=geometry)


def each(car, name):
    return np.array([getattr(wheel, name) for wheel in car.wheels])


def cornering(spec, hz=120, angle=0.012, speed=20):
    """The car in a steady left turn, and its lateral acceleration."""
    cruise = Cruise(spec, speed, hz)
    return cruise.car, cruise.cornering_at(angle)


@pytest.mark.parametrize("hz", [30, 240])
@pytest.mark.parametrize("speed", [5, 30, -5])
def test_camber_pushes_each_wheel_inward_and_toe_does_when_it_rolls_forward(speed, hz):
    for geometry, inward in (
        ({"camber": -0.03}, 0.03),
        ({"toe": 0.002}, math.copysign(0.002, speed) * np.array([18, 18, 24, 24])),
    ):
        world, car = start(both_ends(**geometry), speed, hz=hz)
        car.drive(gear=0)
        run(world, 1)
        assert each(car, "side_force") == pytest.approx(-SIDES * inward * LOAD, rel=0.02)
        assert each(car, "camber") == pytest.approx([geometry.get("camber", 0)] * 4)
        assert each(car, "steer") == pytest.approx(-SIDES * geometry.get("toe", 0), abs=1e-6)
        assert car.yaw_rate == pytest.approx(0, abs=1e-9)


def test_camber_and_toe_change_with_travel():
    world = ft.World(gravity=1.5 * G)
    car = world.spawn(both_ends(camber=-0.01, camber_gain=-0.5, toe_gain=0.1))
    run(world, 2)
    rise = 0.5 * LOAD / 30_000
    assert each(car, "camber") == pytest.approx([-0.01 - 0.5 * rise] * 4, rel=0.01)
    assert each(car, "steer") == pytest.approx(-SIDES * 0.1 * rise, rel=0.01)


@pytest.mark.parametrize("hz", [30, 240])
@pytest.mark.parametrize(
    ("changes", "steering"),
    [
        ({"rear_geometry": {"roll_steer": 0.1}}, 0.1),
        ({"front_geometry": {"roll_steer": -0.1}}, 0.1),
        ({"front_geometry": {"toe_gain": -0.1}}, 0.1 * 0.8),
        ({"front_geometry": {"roll_camber": 1}}, 1 / 18),
        ({"rear_geometry": {"roll_camber": 1, "camber_gain": -0.5}}, -(1 - 0.5 * 0.8) / 24),
    ],
)
def test_roll_steers_and_leans_the_wheels_into_the_understeer_of_linear_theory(changes, steering, hz):
    """`steering` is how much more lock each radian of roll calls for."""
    (_, plain), (car, lateral) = cornering(CAR, hz), cornering(CAR.replace(**changes), hz)
    assert 0.012 * (1 - lateral / plain) == pytest.approx(steering * car.roll, rel=0.1)


@pytest.mark.parametrize("hz", [30, 240])
@pytest.mark.parametrize(("front", "rear"), [(0.2, 0.2), (0.3, 0), (-0.1, 0.4), (0.53, 0.53)])
def test_roll_centres_take_their_part_of_the_load_transfer_past_the_springs(front, rear, hz):
    spec = CAR.replace(
        front_geometry={"roll_centre_height": front}, rear_geometry={"roll_centre_height": rear}
    )
    car, lateral = cornering(spec, hz)
    arm = 0.53 - (front + rear) / 2
    assert car.roll == pytest.approx(
        1200 * lateral * arm / (ROLL_STIFFNESS - 1200 * G * arm), rel=0.1, abs=0.001
    )
    moved = (ROLL_STIFFNESS / 2 * car.roll + 600 * lateral * np.array([front, rear])) / 1.6
    assert np.diff(each(car, "load"))[::2] / 2 == pytest.approx(moved, rel=0.04)


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_ackermann_goes_from_parallel_wheels_to_ones_that_do_not_scrub(share):
    world, car = start(CAR.replace(ackermann=share), 1.5)
    car.drive(throttle=0.01, steer=0.6, gear=0)
    run(world, 3)
    inner, outer = 1 / np.tan(each(car, "steer")[:2])
    assert outer - inner == pytest.approx(share * 1.6 / 2.6, abs=1e-6)
    assert (np.abs(each(car, "side_force")).max() < 0.1 * LOAD) == (share == 1)
    assert ft.measure(car.spec, ["ackermann_pct"])["ackermann_pct"] == pytest.approx(100 * share, abs=0.1)


def test_caster_leans_the_wheels_into_the_turn_and_adds_its_trail():
    car, _ = cornering(CAR.replace(caster=0.1, tyre={"pneumatic_trail": 0}), angle=0.1, speed=8)
    assert each(car, "camber")[:2] == pytest.approx(SIDES[:2] * 0.1 * each(car, "steer")[:2], rel=0.02)
    assert car.steering_torque == pytest.approx(-0.033 * each(car, "side_force")[:2].sum(), rel=0.01)


def test_at_small_slip_the_side_force_acts_at_the_pneumatic_trail():
    for trail, tyre in ((0.033, {}), (0.05, {"pneumatic_trail": 0.05})):
        car, lateral = cornering(CAR.replace(tyre=tyre), angle=0.001)
        assert car.steering_torque == pytest.approx(-trail * 600 * lateral, rel=0.03)
        assert each(car, "aligning_torque") == pytest.approx(-trail * each(car, "side_force"), rel=0.03)


@pytest.mark.parametrize("name", SIM_CLASSES)
@pytest.mark.parametrize("side", [1, -1])
def test_the_steering_goes_light_before_the_front_lets_go(name, side):
    spec = ft.load_vehicle(name).replace(rear_tyre={"grip": 1.3})
    cruise = Cruise(spec, 9 * math.sqrt(spec.wheelbase), 60)
    car = cruise.car
    torque, lateral = (
        side
        * cruise.steer(8, lambda time: side * 0.05 * time, lambda: (-car.steering_torque, car.yaw_rate)).T
    )
    assert lateral[torque.argmax()] < 0.9 * lateral.max()
    assert torque[lateral.argmax()] < 0.8 * torque.max()


def test_a_little_negative_camber_corners_harder_and_too_much_does_not():
    upright, some, much = (
        ft.measure(ft.load_vehicle("hatchback").replace(front_geometry={"camber": camber}), ["skidpad_g"])[
            "skidpad_g"
        ]
        for camber in (0, -0.04, -0.25)
    )
    assert some > upright > much


@pytest.mark.parametrize("seed", range(12))
def test_with_any_geometry_it_turns_alike_both_ways_and_parks_on_a_hill(seed):
    random = np.random.default_rng(seed)
    limits = {
        "camber": 0.1,
        "camber_gain": 1,
        "roll_camber": 1,
        "toe": 0.02,
        "toe_gain": 0.2,
        "roll_steer": 0.2,
    }
    ends = {
        key: {name: random.uniform(-most, most) for name, most in limits.items()}
        | {"roll_centre_height": random.uniform(-0.2, 0.5)}
        for key in ("front_geometry", "rear_geometry")
    }
    spec, hz = (
        ft.load_vehicle("hatchback").replace(caster=random.uniform(0, 0.2), **ends),
        [30, 60, 240][seed % 3],
    )
    paths = []
    for side in (1, -1):
        world, car = start(spec, 15, hz=hz)
        car.drive(throttle=0.3, steer=0.5 * side)
        run(world, 2)
        paths.append([car.position[0], side * car.position[1], side * car.steering_torque])
    assert paths[0] == pytest.approx(paths[1], rel=1e-6)
    world, car = start(spec, 2, level=slope(10), heading=random.uniform(0, 6), hz=hz)
    car.drive(brake=1)
    run(world, 8)
    position = car.position
    run(world, 10)
    assert math.dist(position, car.position) < 0.001


def test_the_bench_reads_the_outer_wheels():
    spec = both_ends(camber=-0.02, roll_camber=1, toe=0.003).replace(rear_geometry={"roll_steer": 0.1})
    result = ft.measure(spec, ["roll_deg_g", "camber_front_deg", "toe_front_deg", "toe_rear_deg"])
    gradient = math.degrees(1200 * G * 0.53 / ROLL_STIFFNESS)
    assert result["roll_deg_g"] == pytest.approx(gradient, rel=0.1)
    roll = result["roll_deg_g"] * 4 / G
    expected = (math.degrees(-0.02) + roll, math.degrees(0.003), math.degrees(0.003) + 0.1 * roll)
    assert list(result.values())[1:] == pytest.approx(expected, abs=0.02)
