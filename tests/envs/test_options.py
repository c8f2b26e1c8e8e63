"""Observation parts, lists of levels and vehicles, the tick rate, and the action of speed and angle."""

import math
import pickle

import gymnasium
import numpy as np
import pytest
from env_drivers import cone, follow, make, make_vec, straight
from gymnasium.utils.env_checker import check_env, data_equivalence
from pettingzoo.test import parallel_api_test, parallel_seed_test

import fishtail as ft
from fishtail.envs import parallel_env

NOISY = {
    "state": ["motion", ft.Lidar(8, noise=0.1, max_distance=60)],
    "above": ft.Grid(8),
    "ahead": ft.Camera(8, 6),
}


def walled(props=()):
    return straight(ft.Box((21, 0), (2, 100, 3)), props=props)


def test_named_parts_are_the_usual_columns_in_the_order_given():
    usual = make_vec(cars=2).reset(seed=0)[0]
    chosen = make_vec(cars=2, observation=["rivals", "motion", "route"]).reset(seed=0)[0]
    assert np.array_equal(chosen, np.roll(usual, 15, axis=1))
    assert np.array_equal(make_vec(cars=2, observation="rivals").reset(seed=0)[0], usual[:, 55:])
    space = make(observation={name: name for name in ("lidar", "grid", "camera")}).observation_space
    assert [space[name].shape for name in ("lidar", "grid", "camera")] == [(1080,), (4, 64, 64), (4, 48, 64)]


def test_the_sensors_see_a_wall_a_cone_and_a_rival():
    parts = {"lidar": ft.Lidar(3, fov=1.0), "grid": ft.Grid(21, 1.0), "camera": ft.Camera(9, 9)}
    seen, _ = make(version=1, level=walled([cone(5, 3)]), random_start=False, observation=parts).reset()
    assert seen["lidar"] * 30 == pytest.approx([20 / math.cos(0.5), 20, 20 / math.cos(0.5)], abs=0.05)
    assert seen["camera"][0, 4, 4] * 100 == pytest.approx(20, abs=0.05)
    assert np.argwhere(seen["grid"][2]).tolist() == [[10 - 5, 10 - 3]] and seen["grid"][3, 0, 0] == 1
    race = parallel_env(2, level=straight(left=0.9, right=0.9), random_start=False, observation=parts)
    behind, length = race.reset()[0]["car_1"], ft.load_vehicle("sports").length
    assert behind["lidar"][1] * 30 == pytest.approx(length / 2 + 2, abs=0.3)
    assert behind["grid"][1, :10].any() and not behind["grid"][1, 10:].any() and behind["camera"][1].any()


def test_a_lidar_s_noise_has_its_size_and_follows_the_seed():
    envs = make_vec(count=200, level=walled(), random_start=False, observation=ft.Lidar(1, noise=0.2))
    first = envs.reset(seed=0)[0]
    assert (first.mean() * 30, first.std() * 30) == pytest.approx((20, 0.2), abs=0.05)
    envs.step(np.zeros((200, 2)))
    assert np.array_equal(envs.reset(seed=0)[0], first)


@pytest.mark.filterwarnings("error", "ignore:.*symmetric and normalized space")  # A speed is in m/s.
def test_the_checkers_pass_with_every_option():
    options = {"observation": NOISY, "action": "speed", "hz": 90, "vehicle": ["sports", "hatchback"]}
    options["level"] = [walled(), walled([cone(15, 0)])]
    check_env(make("Drift", 1, **options).unwrapped, skip_render_check=True)
    parallel_api_test(race := parallel_env(2, version=1, max_cycles=20, **options), 30)
    parallel_seed_test(lambda: parallel_env(2, version=1, **options), 10)
    assert race.state() in race.state_space
    assert data_equivalence(pickle.loads(pickle.dumps(race)).reset(), race.reset(), exact=True)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_with_parts_and_vehicles_it_is_still_a_loop_of_single_environments(mode):
    options = {"observation": NOISY, "action": "speed", "vehicle": ["sports", "semi"], "level": walled()}
    native = make_vec(autoreset_mode=mode, **options)
    looped = make_vec(vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options)
    assert data_equivalence(native.reset(seed=0), looped.reset(seed=0), exact=True)
    endings = 0
    for _ in range(40):
        ours, theirs = (each.step(np.outer([5, 10, 20, 30], [1, 0])) for each in (native, looped))
        assert data_equivalence(ours[:4], theirs[:4], exact=True)
        assert data_equivalence(*(list(each[4].get("final_obs", ())) for each in (ours, theirs)), exact=True)
        endings += ours[2].sum()
    assert endings


def test_each_episode_draws_a_level_and_a_vehicle():
    levels, names = [straight(left=2, right=2), straight(left=8, right=8)], ["sports", "van"]
    env, race, drawn = make(level=levels, vehicle=names), parallel_env(1, level=levels, vehicle=names), set()
    for seed in range(20):
        (seen, info), (agents, infos) = env.reset(seed=seed), race.reset(seed=seed)
        assert seen[15] == pytest.approx((0.4, 1.6)[info["level"]])
        assert agents["car_0"][15] == pytest.approx((0.4, 1.6)[infos["car_0"]["level"]])
        assert env.unwrapped.batch.level is levels[info["level"]]
        drawn |= {("single", info["level"], env.unwrapped.batch.specs[0].name)}
        drawn |= {("race", infos["car_0"]["level"], race.cars["car_0"].spec.name)}
    assert len(drawn) == 8


@pytest.mark.parametrize("cars", [None, 2])
def test_a_vector_environment_shares_its_rows_among_the_levels(cars):
    envs = make_vec(count=6, cars=cars, level=["circuit", straight(length=40)], max_episode_steps=20)
    split = 2 if cars else 3
    blocks = [
        make_vec(count=count, cars=cars, level=level, max_episode_steps=20)
        for count, level in ((split, "circuit"), (6 - split, straight(length=40)))
    ]
    seen, info = envs.reset(seed=0)
    blocks[0].reset(seed=0), blocks[1].reset(seed=split)
    assert info["level"].tolist() == [0] * split + [1] * (6 - split) and envs.routes[1].length == 40
    for _ in range(30):
        actions = follow(seen)
        seen = envs.step(actions)[0]
        parts = [each.step(own)[0] for each, own in zip(blocks, np.split(actions, [split]), strict=True)]
        assert np.array_equal(seen, np.concatenate(parts))
    with pytest.raises(AttributeError, match="several levels"):
        envs.route  # noqa: B018


@pytest.mark.parametrize(
    ("hz", "ticks", "seconds"), [(120, None, 1 / 15), (30, None, 1 / 15), (100, 1, 0.01)]
)
def test_hz_sets_the_tick_and_a_step_stays_a_fifteenth_of_a_second(hz, ticks, seconds):
    env = make(hz=hz, ticks_per_step=ticks)
    env.reset(seed=0), env.step([0, 0])
    assert (env.unwrapped.batch.hz, env.unwrapped.batch.time) == (hz, pytest.approx(seconds))
    assert env.metadata["render_fps"] == round(1 / seconds)


@pytest.mark.parametrize("ticks", [1, 4, 15])
@pytest.mark.parametrize("vehicle", ["sports", "van", "hatchback", "gt", "semi"])
def test_a_car_holds_the_speed_and_the_steering_angle_that_it_is_given(vehicle, ticks):
    field = ft.Route([(-500, 0), (500, 0)], 500, 500)
    envs = make_vec(level="flat", route=field, vehicle=vehicle, action="speed", ticks_per_step=ticks)
    envs.reset(seed=0)
    envs.batch.reset(at=(0, 0), speed=[0, 0, 0, 10])
    targets, state = np.array([(12, 0), (4, 0.1), (-3, 0), (0, 0)]), envs.batch.state
    for _ in range(12 * 60 // ticks):
        envs.step(targets)
    assert state.speed == pytest.approx(targets[:, 0], abs=0.1)
    assert state.steer_angle[1] == pytest.approx(0.1, abs=0.002)


def test_version_1_of_the_drift_task_pays_only_for_a_slide_into_the_bend():
    angles = np.radians([0, 15, 45, -45, 80])
    envs = make_vec("Drift", 5, 1, level="flat", ticks_per_step=1, cars=1)
    envs.reset(seed=0)
    envs.worlds.place(None, 0, (0, 0))
    before = envs.step(np.zeros((5, 3)))[4]["progress_m"]
    envs.worlds.set_state(heading=angles[:, None], velocity=(10, 0, 0))
    seen, rewards, *_, info = envs.step(np.zeros((5, 3)))
    slides = np.interp(-np.degrees(seen[:, 8]), [0, 30, 60, 90], [0, 1, 1, 0])
    assert rewards == pytest.approx((info["progress_m"] - before) / 10 * (0.2 + 0.8 * slides), rel=1e-4)
    assert rewards[2] > 4 * rewards[3]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"observation": ["motion", "lidr"]}, "did you mean 'lidar'"),
        ({"observation": "rivals"}, "needs a race"),
        ({"observation": []}, "at least one part"),
        ({"observation": {}}, "must map names"),
        ({"observation": [["motion"]]}, "observation takes"),
        ({"observation": ft.Lidar(seed=3)}, "leave its seed out"),
        ({"action": "sped"}, "did you mean 'speed'"),
        ({"hz": 1}, "hz"),
        ({"hz": 30, "ticks_per_step": 31}, "ticks_per_step"),
        ({"level": []}, "level must be"),
        ({"level": ["circuit"] * 5}, "at least 5"),
        ({"level": ["circuit", "flat"]}, "'flat' has no route"),
        ({"vehicle": ["sports", None]}, "vehicle must be"),
    ],
)
def test_a_bad_argument_is_named(options, words):
    with pytest.raises(ft.InputError, match=words):
        make_vec(**options)


def test_a_lidar_sees_a_generated_circuits_walls_and_a_level_without_any_is_reported():
    options = {"vehicle": "f1tenth", "observation": ft.Lidar(beams=3, fov=np.pi, max_distance=10)}
    with pytest.warns(UserWarning, match="no walls"):
        gymnasium.make("fishtail/Race-v1", level=ft.random_circuit(0, width=2.2), **options)
    level = ft.random_circuit(0, width=2.2, wall_height=0.3)
    right, _, left = (
        10 * gymnasium.make_vec("fishtail/Race-v1", 64, level=level, **options).reset(seed=0)[0].T
    )
    kerbs = 2 * 0.22
    assert (left + right).min() > 2.2 + kerbs - 0.01
    assert np.median(left + right) == pytest.approx(2.2 + kerbs, rel=0.05)


def test_a_full_size_car_on_a_model_track_is_reported():
    with pytest.warns(UserWarning, match="f1tenth"):
        gymnasium.make("fishtail/Race-v1", level=ft.random_circuit(0, width=2.2))


@pytest.mark.parametrize(("option", "hint"), [("num_cars", "'cars'"), ("centre_line", "load_level")])
def test_an_unknown_argument_gets_a_hint(option, hint):
    with pytest.raises(ft.InputError, match=hint):
        gymnasium.make_vec("fishtail/Race-v1", 4, **{option: 4})


@pytest.mark.parametrize("version", [0, 1])
def test_a_racer_that_is_stuck_against_a_wall_has_crashed(version):
    route = ft.Route([(0, 0), (200, 0)], 8, 8)
    level = ft.Level([ft.Plane(), ft.Box((40, 0), (1, 30, 3))], routes={"main": route})
    envs = gymnasium.make_vec(f"fishtail/Race-v{version}", 2, cars=2, level=level)
    envs.reset(seed=0)
    infos = [envs.step(np.tile((0.3, 0.0), (2, 1)))[4] for _ in range(200)]
    crashed, hit = (np.array([info[name] for info in infos]) > 0 for name in ("crashed", "collisions"))
    assert crashed.any(axis=0).tolist() == [bool(version)] * 2
    assert not crashed[: hit.any(axis=1).argmax() + 15 * 3 - 1].any()
