import math

import numpy as np
import pytest
from scipy.linalg import solve_discrete_are

import fishtail as ft


def cornering(name, hz=60):
    world = ft.World(hz=hz)
    car = world.spawn(name, heading=3.0, speed=12)
    car.drive(0.25, 0.1)
    world.step(hz)
    return world, car


@pytest.mark.parametrize("name", ["compact", "gt", "semi", "motorbike"])
def test_the_state_vector_holds_the_readings_and_all_that_the_next_ticks_need(name):
    world, car = cornering(name)
    entries = dict(zip(car.state_names, car.state_vector, strict=True))
    assert [
        entries[each] for each in ("x", "y", "z", "heading", "pitch", "roll", "vx", "yaw_rate")
    ] == pytest.approx([*car.position, car.heading, car.pitch, car.roll, car.speed, car.yaw_rate])
    worlds = ft.Worlds(world, 2)
    world.step(5)
    worlds.set_state_vector(1, car, car.state_vector)
    np.testing.assert_allclose(worlds.state_vector(car)[1], car.state_vector, atol=1e-9)
    worlds.step(10)
    world.step(10)
    np.testing.assert_allclose(worlds.state_vector(car)[1, :12], car.state_vector[:12], atol=2e-3)


@pytest.mark.parametrize(
    ("name", "hz", "ticks"), [("compact", 60, 1), ("gt", 60, 6), ("hatchback", 120, 3), ("semi", 30, 2)]
)
def test_a_and_b_predict_what_a_nudge_does(name, hz, ticks):
    world, car = cornering(name, hz)
    before, model = world.state_hash(), ft.linearise(car, ticks=ticks)
    assert world.state_hash() == before
    assert model.seconds == ticks / hz
    nudge, push = np.zeros(len(model.state)), np.array([0.01, 0.005, 0])
    for entry, amount in {"x": 1, "vx": 0.05, "vy": 0.02, "yaw_rate": -0.01}.items():
        nudge[model.state_names.index(entry)] = amount * (entry != "x" or not car.trailer)
    worlds = ft.Worlds(world, 1)
    worlds.set_state_vector(0, car, model.state + nudge)
    worlds.controls.throttle, worlds.controls.steer, worlds.controls.brake = model.controls + push
    worlds.step(ticks)
    actual, predicted = worlds.state_vector(car)[0] - model.next_state, model.A @ nudge + model.B @ push
    np.testing.assert_allclose(predicted[:12], actual[:12], rtol=0.1, atol=5e-4)
    assert abs(actual[model.state_names.index("vx")]) > 0.005


def test_about_a_given_state_it_has_the_terms_of_kinematics_and_of_the_engine():
    car = ft.World().spawn("compact", speed=1)
    names = ("x", "y", "heading", "vx")
    model = ft.linearise(car, {"vx": 10, "heading": math.pi}, {"throttle": 0.3}, names=names)
    dt, spec = 1 / 60, car.spec
    assert model.A.shape == (4, 4)
    assert model.A[:3] == pytest.approx(
        np.array([[1, 0, 0, -dt], [0, 1, -10 * dt, 0], [0, 0, 1, 0]]), abs=1e-3
    )
    assert model.B[3, 0] == pytest.approx(
        spec.engine_force * (1 - (10 / spec.top_speed) ** 2) / spec.mass * dt, rel=0.05
    )
    assert model.B[3, 2] == pytest.approx(-spec.brake_force / spec.mass * dt, rel=0.05)
    # The coasting brake, which only a throttle of exactly 0 brings on, is no part of the slope.
    coasting = ft.linearise(car, {"vx": 10}, (0, 0, 0), names=names)
    assert coasting.B[3, 0] == pytest.approx(model.B[3, 0], rel=0.05)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"state": {"speed": 1}}, "unknown entry of the state 'speed'"),
        ({"state": np.zeros(3)}, "state must have the shape"),
        ({"state": {"vx": 1e6}}, "vx must be from"),
        ({"controls": [0, math.nan, 0]}, "controls"),
        ({"names": ["x", "x"]}, "each once"),
        ({"names": "vx"}, "must be a list"),
        ({"names": 3}, "must be a list"),
        ({"ticks": 0}, "ticks"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ft.InputError, match=message):
        ft.linearise(ft.World().spawn(), **arguments)


def test_a_vehicle_s_own_controls_can_be_given():
    car = ft.World().spawn(speed=10)
    car.drive(0.3, -0.2)
    held = car.controls
    car.drive()
    assert ft.linearise(car, controls=held).controls.tolist() == [0.3, -0.2, 0]


@pytest.mark.parametrize("name", ["gt", "sedan", "semi", "motorbike"])
@pytest.mark.parametrize("ticks", [1, 6])
def test_an_lqr_from_it_changes_lane(name, ticks):
    world, names = ft.World(), ["y", "heading", "vy", "yaw_rate"]
    car = world.spawn(name, (0, 2), speed=20)
    car.drive(0.2)
    model = ft.linearise(car, ticks=ticks, names=names)
    a, b, kept = model.A, model.B[:, 1:2], [car.state_names.index(each) for each in names]
    cost = solve_discrete_are(a, b, np.diag([1, 1, 0, 0]), 10)
    gain = np.linalg.solve(10 + b.T @ cost @ b, b.T @ cost @ a)[0]
    for _ in range(420 // ticks):
        car.drive(0.2, -gain @ car.state_vector[kept])
        world.step(ticks)
    assert car.state_vector[kept] == pytest.approx(0, abs=0.05)
