"""Observations against geometry, and rewards against what was driven."""

import copy
import math

import numpy as np
import pytest
from env_drivers import RAY_ANGLES, RAYS, TASKS, follow, make, make_vec, play, straight
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

import fishtail as ft

COAST = [0.0, 0.0]


def fixed(task="Race", **options):
    return make(task, random_start=False, **options)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("version", [0, 1])
@pytest.mark.parametrize("task", TASKS)
def test_it_passes_gymnasium_s_checker(task, version):
    env = make(task, version, mass_scale=(0.9, 1.1), grip_scale=(0.8, 1))
    check_env(env.unwrapped, skip_render_check=True)


def test_a_level_object_survives_gymnasium_s_copies():
    env = make(version=1, level=straight())
    assert np.array_equal(env.spec.make().reset(seed=1)[0], copy.deepcopy(env).reset(seed=1)[0])


def test_rays_end_at_the_edges_and_at_a_wall():
    observation, _ = fixed(level=straight(ft.Box((51, 0), (2, 4, 3)))).reset()
    expected = [4 / math.sin(a) if a > 0 else 6 / math.sin(-a) if a else 50 for a in RAY_ANGLES]
    assert observation[RAYS] * 120 == pytest.approx(expected, abs=0.01)
    assert observation[12:17] == pytest.approx([0.2, 1, 0, 1, 1], abs=1e-4)


def test_on_a_ring_the_rays_and_the_way_ahead_are_the_circle_s_whichever_way_the_car_points():
    envs, random = make_vec("Drift", 200, level="flat"), np.random.default_rng(0)
    envs.reset(seed=0)
    radii, angles, headings = random.uniform(15.5, 24.5, 200), *random.uniform(-3.1, 3.1, (2, 200))
    places = radii * np.exp(1j * angles)
    envs.batch.reset(at=np.column_stack([places.real, places.imag + 20]), heading=headings)
    observations = envs.step(np.zeros((200, 3)))[0]

    middle = -(places[:, None] * np.exp(-1j * (headings[:, None] + RAY_ANGLES)))
    outer = middle.real + np.sqrt(25**2 - middle.imag**2)
    inner = middle.real - np.sqrt(np.maximum(15**2 - middle.imag**2, 0))
    expected = np.where((abs(middle.imag) < 15) & (middle.real > 0), inner, outer).clip(max=40)
    grazing = abs(abs(middle.imag) - 15) < 0.3
    assert abs(observations[:, RAYS] * 40 - expected)[~grazing].max() < 0.1
    assert observations[:, 12] == pytest.approx((20 - radii) / 5, abs=0.01)
    furthest = (20 * np.exp(1j * (angles + 2)) - places) * np.exp(-1j * headings) / 40
    assert abs(observations[:, 31] + 1j * observations[:, 32] - furthest).max() < 0.005


def test_the_ground_ahead_is_the_slope_s():
    x, y = np.meshgrid(*[np.arange(-40.0, 41)] * 2, indexing="ij")
    level = ft.Level.from_heights(0.2 * x + 0.1 * y, 1.0, surface="gravel")
    observation, _ = fixed("Trail", level=level, route=ft.Route([(0, 0), (30, 0)])).reset()
    expected = [0.2 + 0.1 * left / ahead for ahead in (2, 4, 7, 10) for left in (1, 0, -1)]
    assert observation[42:] == pytest.approx([0.55, *expected], abs=1e-3)
    assert observation[6:8] == pytest.approx([0.196, 0.098], abs=0.01)


def test_its_motion_is_the_batch_s():
    env = make("Drift")
    env.reset(seed=0)
    for _ in range(12):
        observation = env.step([1, 0.5, -1])[0]
    state = env.unwrapped.batch.state
    expected = [state.speed / 15, state.yaw_rate / 2, state.steering, state.wheels.slip.max(axis=1)]
    assert observation[[0, 5, 9, 11]] == pytest.approx(np.ravel(expected), rel=1e-5)


@pytest.mark.parametrize("vehicle", ["sports", "hatchback", "motorbike", "semi"])
def test_a_lap_earns_a_tenth_of_its_length_and_is_timed(vehicle):
    env = make(vehicle=vehicle, laps=1, max_episode_steps=2500)
    rewards, terminated, info = play(env, lambda seen: follow(seen, 0.25), 2500)
    length = env.unwrapped.route.length
    assert (terminated, info["finished"], info["laps"], info["off_road_s"]) == (True, True, 1, 0)
    assert rewards.sum() - 5 == pytest.approx(info["progress_m"] / 10) == pytest.approx(length / 10, abs=0.1)
    assert (len(rewards) - 1) / 15 < info["lap_time_s"] <= len(rewards) / 15


def test_a_crossing_does_not_cut_a_lap_short():
    turn = np.linspace(0, math.tau, 400, endpoint=False)
    eight = ft.Route(np.column_stack([120 * np.cos(turn), 60 * np.sin(2 * turn)]), 6, 6, closed=True)
    rewards, _, info = play(make(level="flat", route=eight, laps=1), follow)
    assert info["finished"] and rewards[:-1].max() < 0.2 and rewards.min() > -0.01


def test_going_to_and_fro_earns_nothing():
    throttles = iter(([0.5] * 15 + [-0.5] * 30 + [0.5] * 15) * 3)
    rewards, _, info = play(make(), lambda _: [next(throttles), 0], 180, seed=3)
    assert rewards.min() < -0.01 and rewards.sum() <= info["progress_m"] / 10 + 1e-9


@pytest.mark.parametrize(
    ("parts", "action", "ending"),
    [
        ([ft.Box((30, 0), (1, 9, 3))], [1, 0], "crashed"),
        ([], [0.4, 0.1], "off_course"),
        ([], [-1, 0], "off_course"),
    ],
)
def test_a_failure_ends_the_episode_and_costs_five(parts, action, ending):
    env = fixed(level=straight(*parts))
    rewards, terminated, info = play(env, lambda _: action)
    assert terminated and [name for name, fact in info.items() if fact is True] == [ending]
    assert rewards[-1] == pytest.approx(-5, abs=0.25)
    assert env.step(action)[1:] == (0, True, False, info)


def test_metres_with_a_wheel_over_the_edge_earn_nothing():
    rewards, _, info = play(fixed(level=straight(left=0.5)), lambda _: [1, 0], 30)
    assert (rewards.max(), info["off_road_s"]) == (0, pytest.approx(2)) and info["progress_m"] > 10


def test_a_slide_earns_five_times_as_much_in_the_drift_task():
    env, factors = fixed("Drift", level=straight(left=60, right=60)), set()
    progress, state = env.reset()[1]["progress_m"], env.unwrapped.batch.state
    for action in [[0.5, 0, -1]] * 45 + [[0, 0.5, 1]] * 20:
        _, reward, _, _, info = env.step(action)
        travel = complex(*state.velocity[0, :2]) * np.exp(-1j * state.heading[0])
        angle = abs(np.angle(travel, deg=True))
        factor = np.interp(angle, [0, 30, 60, 90], [0, 1, 1, 0]) * (state.ground_speed[0] >= 5)
        assert reward == pytest.approx((info["progress_m"] - progress) / 10 * (0.2 + 0.8 * factor), abs=0.002)
        progress, factors = info["progress_m"], factors | {round(factor, 2)}
    assert {0, 1} < factors


@pytest.mark.parametrize("gravity", [9.81, 18])
def test_the_trail_can_be_finished_and_pays_for_the_middle(gravity):
    env = make("Trail", gravity=gravity)
    middle, _, info = play(env, lambda seen: follow(seen, 0.5))
    assert info["finished"] and info["progress_m"] == pytest.approx(env.unwrapped.route.length - 1, abs=0.5)
    aside, *_ = play(fixed("Trail", level=straight(length=101, left=2.5, right=7.5)), lambda _: [0.5, 0])
    assert aside.sum() == pytest.approx(5 + 10 * (1 - 0.5**2), abs=0.2) and middle.sum() > 5 + 6


def test_a_car_that_a_wrapper_moves_earns_nothing_for_the_jump():
    env = fixed()
    _, before = env.reset()
    route = env.unwrapped.route
    env.unwrapped.batch.reset(at=route.sample(500), heading=route.headings(500))
    _, reward, terminated, _, info = env.step(COAST)
    assert (reward, terminated, info["progress_m"]) == (0, False, pytest.approx(before["progress_m"]))


@pytest.mark.parametrize("vehicle", ["sports", "hatchback"])
def test_mass_and_grip_are_drawn_for_each_episode_and_are_felt(vehicle):
    envs = make_vec(
        count=40,
        vehicle=vehicle,
        mass_scale=(0.8, 1.2),
        grip_scale=(0.1, 1),
        level=straight(left=50, right=50),
    )
    envs.reset(seed=0)
    base, first = ft.load_vehicle(vehicle), envs.batch.specs
    masses = np.array([spec.mass for spec in first]) / base.mass
    grips = np.array([spec.friction * spec.rear_tyre.grip for spec in first]) / (
        base.friction * base.rear_tyre.grip
    )
    assert (
        0.799 < masses.min() < 0.9
        and 1.1 < masses.max() < 1.201
        and 0.099 < grips.min() < grips.max() < 1.001
    )
    for _ in range(10):
        envs.step(np.zeros((40, 2)))
    assert envs.batch.state.wheels.load.sum(axis=1) == pytest.approx(masses * base.mass * 9.81, rel=0.02)
    for _ in range(15):
        envs.step(np.tile([1, 0], (40, 1)))
    assert envs.batch.state.speed[grips.argmin()] < 0.6 * envs.batch.state.speed[grips.argmax()]
    envs.reset()
    assert envs.batch.specs != first


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"level": "flat"}, "has no route"),
        ({"level": "circut"}, "did you mean 'circuit'"),
        ({"vehicle": "sprots"}, "did you mean 'sports'"),
        ({"route": "pit"}, "unknown route"),
        ({"route": [(0, 0), (9, 0)]}, "route must be"),
        ({"mass_scale": (1.2, 0.8)}, "mass_scale"),
        ({"grip_scale": math.nan}, "grip_scale"),
        ({"grip_scale": (1, 50)}, "grip_scale"),
        ({"ticks_per_step": 0}, "ticks_per_step"),
        ({"level": "trail", "laps": 2}, "open"),
        ({"render_mode": "rgb_array", "camera": "drone"}, "camera"),
        ({"render_mode": "rgb_array", "render_size": (0, 9)}, "render_size"),
    ],
)
def test_a_bad_argument_is_named(options, words):
    with pytest.raises(ft.InputError, match=words):
        make(**options)


def test_a_bad_action_is_named_and_a_large_one_is_clipped():
    env, twin = make().unwrapped, make().unwrapped
    with pytest.raises(ResetNeeded):
        env.step(COAST)
    env.reset(seed=0), twin.reset(seed=0)
    for action, words in [([1, math.nan], r"action\[1\]"), ([1], "throttle, steer"), ("left", "numbers")]:
        with pytest.raises(ft.InputError, match=words):
            env.step(action)
    assert np.array_equal(env.step([7, -7])[0], twin.step([1, -1])[0])
