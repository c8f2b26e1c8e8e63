"""The vector environment with `cars`: races with contact, and a row for each car."""

import copy
import itertools
import pickle

import numpy as np
import pytest
from env_drivers import follow, make, make_vec, straight
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

import fishtail as ft
from fishtail.envs import parallel_env

VARIED = {"mass_scale": (0.9, 1.1), "grip_scale": (0.7, 1.0)}
SWERVE = [1.0, 1.0]


def ring(radius):
    turn = np.linspace(0, 2 * np.pi, 100, endpoint=False)
    return ft.Route(radius * np.column_stack([np.cos(turn), np.sin(turn)]), 3, 3, closed=True)


def wild(envs, steps):
    actions = np.random.default_rng(0).uniform((0, -1), 1, (steps // 10, envs.num_envs, 2))
    return [envs.step(each) for each in np.repeat(actions, 10, axis=0)]


@pytest.mark.parametrize(
    "options",
    [
        {},
        VARIED | {"vehicle": ["sports", "hatchback", "semi"], "hz": 120},
        {"observation": ["rivals", ft.Lidar(16)], "action": "speed"},
    ],
    ids=["plain", "mixed", "parts"],
)
def test_each_race_is_the_pettingzoo_race_bit_for_bit(options):
    level = straight(left=1.6, right=1.6)
    envs, race = make_vec(count=8, cars=4, level=level, **options), parallel_env(4, level=level, **options)
    (rows, info), (agents, infos), hits = envs.reset(seed=3), race.reset(seed=7), 0
    # The further back a car starts, the harder it drives.
    actions = np.outer((info["place"] - 1) / 3, envs.single_action_space.high * (1, 0))
    for _ in range(30):
        assert np.array_equal(rows[4:], list(agents.values()))
        assert all(info[name][4:].tolist() == [i[name] for i in infos.values()] for name in infos["car_0"])
        rows, rewards, *_, info = envs.step(actions)
        agents, earned, *_, infos = race.step(dict(zip(agents, actions[4:], strict=True)))
        assert rewards[4:].tolist() == list(earned.values())
        hits += info["collisions"][4:].sum()
    assert hits and (options or rows.shape == (8, 70))


@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_car_that_is_out_restarts_alone(mode):
    envs = make_vec(count=4, cars=2, autoreset_mode=mode, random_start=False)
    (seen, _), terminated, state = envs.reset(seed=0), np.zeros(4, bool), envs.worlds.state
    grid = state.position
    while not terminated.any():
        seen, rewards, terminated, _, info = envs.step([*follow(seen[:3]), SWERVE])
    assert terminated.tolist() == [False, False, False, True] and rewards[3] < -4
    if mode is AutoresetMode.SAME_STEP:
        assert info["final_info"]["off_course"][3] and abs(info["final_obs"][3][12]) > 1
    elif mode is AutoresetMode.NEXT_STEP:
        seen, rewards, terminated, _, info = envs.step([*follow(seen[:3]), SWERVE])
        assert (rewards[3], terminated[3]) == (0, False)
    else:
        with pytest.raises(ResetNeeded):
            envs.step(np.zeros((4, 2)))
        seen, info = envs.reset(options={"reset_mask": terminated})
    assert state.position[1, 1] == pytest.approx(grid[1, 1]) and state.speed[1, 1] == 0
    assert np.array_equal(state.position[1, 0], state.position[0, 0]) and state.speed[1, 0] > 5
    # The other car already sees it in its new place.
    gap = np.linalg.norm(state.position[1, 0] - state.position[1, 1])
    assert np.hypot(*seen[2, 56:58]) * 20 == pytest.approx(gap, abs=0.05)


@pytest.mark.parametrize("random_start", [True, False])
@pytest.mark.parametrize("route", [ring(20), ft.Route([(0, 0), (200, 0)], 3, 3)], ids=["closed", "open"])
def test_a_restart_is_clear_of_the_other_cars(route, random_start):
    envs = make_vec(count=240, cars=6, level="flat", route=route, random_start=random_start)
    envs.reset(seed=0)
    for turn in range(6):
        envs.reset(options={"reset_mask": (np.arange(240) + turn) % 6 < 3})
        places = envs.worlds.state.position
        for a, b in itertools.combinations(range(6), 2):
            assert np.linalg.norm(places[:, a] - places[:, b], axis=1).min() > 3
        _, _, terminated, _, info = envs.step(np.zeros((240, 2)))
        assert not terminated.any() and not info["collisions"].any()


def test_a_restart_is_not_in_the_path_of_a_fast_car():
    envs = make_vec(count=200, cars=2, level=straight(left=1, right=1), random_start=False)
    envs.reset(seed=0)
    envs.worlds.place(None, 1, (-3, 0), speed=np.linspace(5, 30, 100))
    envs.reset(options={"reset_mask": np.arange(200) % 2 == 0})
    places, speeds = envs.worlds.state.position[..., 0], envs.worlds.state.speed
    assert ((places[:, 0] - places[:, 1]) / speeds[:, 1]).min() > 1.5


def test_a_race_whose_cars_all_end_together_forms_a_new_grid():
    envs = make_vec(cars=4, max_episode_steps=10, random_start=False, autoreset_mode="SameStep")
    start, _ = envs.reset(seed=0)
    *_, (seen, _, _, truncated, info) = [envs.step(np.tile([1, 0], (4, 1))) for _ in range(10)]
    assert truncated.all() and np.array_equal(seen, start) and info["place"].tolist() == [1, 2, 3, 4]


def test_the_action_of_a_row_that_is_being_reset_moves_no_rival():
    outcomes = []
    for throttle in (0, 1):
        envs = make_vec(count=2, cars=2, level=straight(left=0.9, right=0.9), random_start=False)
        envs.reset(seed=0)
        envs.worlds.place(0, 1, (-9, 0))
        assert envs.step(np.zeros((2, 2)))[2].tolist() == [False, True]
        envs.worlds.place(0, 1, envs.worlds.state.position[0, 0, :2] - (4.7, 0), speed=8)
        envs.step([[0, 0], [throttle, 0]])
        outcomes.append(envs.worlds.state.speed[0, 0])
    assert outcomes[0] == outcomes[1] > 0.5


def test_a_seed_repeats_whatever_came_before_and_on_any_number_of_threads():
    envs, other = (make_vec(count=300, cars=3, threads=threads, **VARIED) for threads in (3, 1))
    envs.reset(seed=9), wild(envs, 20)
    first, second = ([each.reset(seed=1), *wild(each, 40)] for each in (envs, other))
    assert data_equivalence(first, second, exact=True)
    assert any(step[2].any() for step in first[1:]) and any(step[4]["collisions"].any() for step in first[1:])
    assert all(step[0] in envs.observation_space for step in first)


@pytest.mark.parametrize("copier", [copy.copy, copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))])
def test_a_copy_goes_on_as_its_original_does(copier):
    envs = make_vec(count=8, cars=4, **VARIED)
    envs.reset(seed=3), wild(envs, 20)
    twin = copier(envs)
    expected, found = wild(envs, 60), wild(twin, 60)
    assert data_equivalence(found, expected, exact=True) and any(step[2].any() for step in found)
    assert twin.worlds is not envs.worlds


def test_each_row_is_drawn_from_its_own_car(monkeypatch):
    monkeypatch.setenv("FISHTAIL_NO_GL", "1")
    drawn = {"render_mode": "rgb_array", "render_size": (64, 48), "random_start": False}
    envs, race = make_vec(count=2, cars=2, **drawn), parallel_env(2, **drawn)
    envs.reset(seed=0), race.reset(seed=0)
    for _ in range(4):
        envs.step([[1, 0.3], [1, 0]]), race.step({"car_0": [1, 0.3], "car_1": [1, 0]})
        pictures, picture = envs.render(), race.render()
    assert np.array_equal(pictures[0], picture) and not np.array_equal(pictures[1], picture)
    envs.close(), race.close()


def test_wrappers_reach_the_worlds_and_bad_arguments_are_named():
    envs = make_vec(count=4, cars=2, level=straight(), random_start=False)
    envs.reset(seed=0)
    envs.worlds.controls.boost[1] = 1
    for _ in range(10):
        envs.step(np.tile([1, 0], (4, 1)))
    assert (envs.worlds.state.speed[1] > 1.1 * envs.worlds.state.speed[0]).all() and envs.route.length == 400
    with pytest.raises(AttributeError, match="in `worlds`"):
        envs.batch  # noqa: B018
    for call, words in [
        (lambda: make_vec(count=6, cars=4), "multiple of cars=4"),
        (lambda: make_vec(cars=0), "cars"),
        (lambda: make_vec(count=8, cars=8, level=straight(length=100)), "room for a grid of 7"),
        (lambda: make(cars=4), "make_vec or parallel_env"),
    ]:
        with pytest.raises(ft.InputError, match=words):
            call()
