"""The PettingZoo race."""

import numpy as np
import pytest
from env_drivers import RAYS, follow, straight
from gymnasium.utils.env_checker import data_equivalence
from pettingzoo.test import parallel_api_test, parallel_seed_test

import fishtail as ft
from fishtail.envs import parallel_env


def race(env, policy, seed=0):
    """Every step's results."""
    (observations, _), steps = env.reset(seed=seed), []
    while env.agents:
        steps.append(env.step({agent: policy(agent, observations[agent]) for agent in env.agents}))
        observations = steps[-1][0]
        assert all(seen in env.observation_space(agent) for agent, seen in observations.items())
    return steps


def single_file(cars=2, **options):
    return parallel_env(cars, level=straight(length=100, left=0.9, right=0.9), random_start=False, **options)


@pytest.mark.filterwarnings("error")
def test_it_passes_pettingzoo_s_checkers():
    parallel_api_test(parallel_env(3, max_cycles=100), 150)
    parallel_seed_test(lambda: parallel_env(3, mass_scale=(0.9, 1.1)), 30)


def test_a_car_sees_the_one_ahead():
    observations, _ = single_file().reset()
    behind, length = observations["car_1"], ft.load_vehicle("sports").length
    assert behind[RAYS][4] * 120 == pytest.approx(length / 2 + 2, abs=0.1)
    assert behind[55:] == pytest.approx([1, (length + 2) / 20, *[0] * 13], abs=1e-3)
    assert observations["car_0"][56] == pytest.approx(-behind[56])


def test_one_car_shoves_another_and_the_crash_repeats_from_its_seed():
    env = single_file(max_cycles=40)
    steps, again = (race(env, lambda agent, _: [0.001 if agent == "car_0" else 1, 0]) for _ in range(2))
    hits = [sum(step[4][agent]["collisions"] for step in steps) for agent in env.possible_agents]
    assert hits[0] == hits[1] > 0 and env.cars["car_0"].speed > 3
    assert env.cars["car_0"].position[0] - env.cars["car_1"].position[0] > 4
    assert all(steps[-1][3].values()) and data_equivalence(steps, again, exact=True)


def test_a_race_ends_for_each_car_at_the_line_or_off_the_road():
    env, speeds = parallel_env(3, random_start=False), {"car_0": 0.45, "car_1": 0.35}
    steps = race(env, lambda agent, seen: follow(seen, speeds[agent]) if agent in speeds else [0.3, 0.5])
    last = {agent: info for step in steps for agent, info in step[4].items()}
    assert [(info["place"], info["finished"]) for info in last.values()] == [(1, True), (2, True), (3, False)]
    assert last["car_0"]["lap_time_s"] < last["car_1"]["lap_time_s"] and last["car_2"]["off_course"]
    assert env.world.vehicles == [env.cars["car_1"]]


def test_the_seed_draws_the_grid():
    env = parallel_env(4)
    assert len({env.reset(seed=seed)[1]["car_0"]["place"] for seed in range(8)}) > 2


def test_a_refusal_names_the_agent_and_changes_nothing():
    env = parallel_env(2)
    env.reset(seed=0)
    before = env.world.state_hash()
    for others, words in [
        ({"car_1": [0, np.inf]}, r"actions\['car_1'\]\[1\]"),
        ({"car_1": [0]}, "'car_1'.* shape"),
        ({}, "none for car_1"),
        ({"car_1": [0, 0], "car_9": [0, 0]}, "unknown agent 'car_9'"),
    ]:
        with pytest.raises(ft.InputError, match=words):
            env.step({"car_0": [1, 1]} | others)
    assert env.world.state_hash() == before
    with pytest.raises(ft.InputError, match="room for a grid of 7"):
        single_file(8)


def test_the_picture_shows_the_rivals(monkeypatch):
    monkeypatch.setenv("FISHTAIL_NO_GL", "1")
    pictures = []
    for cars in (1, 2):
        env = parallel_env(
            cars, random_start=False, render_mode="rgb_array", camera="top-down", render_size=(90, 160)
        )
        env.reset()
        pictures.append(env.render())
        env.close()
    assert 0.001 < (pictures[0] != pictures[1]).any(axis=2).mean() < 0.1


def test_the_state_is_every_car_s_observation():
    env = single_file()
    (observations, _), shapes = env.reset(seed=0), set()
    assert np.array_equal(env.state(), np.concatenate([observations["car_0"], observations["car_1"]]))
    while env.cars["car_0"].exists:
        observations, *_ = env.step({"car_0": [1, 1], "car_1": [0, 0]})
        shapes.add(env.state().shape)
        assert env.state() in env.state_space
    assert shapes == {(140,)}
    assert np.array_equal(env.state(), np.concatenate([np.zeros(70), observations["car_1"]]))
