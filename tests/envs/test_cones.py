"""A level's props: version 1 has them and counts the cones, and version 0 says that it does not."""

import pickle

import numpy as np
import pytest
from env_drivers import RAYS, cone, make, make_vec, play, straight
from gymnasium.utils.env_checker import check_env, data_equivalence

import fishtail as ft
from fishtail.envs import parallel_env

IN_THE_WAY = [cone(20, 0), cone(40, 0.3)]
ASIDE = [cone(x, y) for x in (10, 30, 50) for y in (-2.5, 2.5)]


def course(props, *parts):
    return straight(*parts, length=70, left=4, right=4, props=props)


def fixed(props, *parts, **options):
    return make(version=1, level=course(props, *parts), random_start=False, action="speed", **options)


@pytest.mark.parametrize("hz", [30, 120])
@pytest.mark.parametrize(("vehicle", "speed"), [("sports", 4), ("sports", 20), ("hatchback", 10)])
def test_each_cone_that_is_hit_costs_two_seconds_once(vehicle, speed, hz):
    runs = [
        play(fixed(props, vehicle=vehicle, hz=hz), lambda _: [speed, 0])
        for props in (ASIDE, ASIDE + IN_THE_WAY)
    ]
    (clean, _, clean_info), (rewards, _, info) = runs
    assert (clean_info["cones"], info["cones"], info["finished"]) == (0, 2, True)
    assert info["lap_time_s"] - clean_info["lap_time_s"] == pytest.approx(4, abs=0.2)
    assert clean.sum() - rewards.sum() == pytest.approx(2 * 0.1 * 2 * speed, rel=0.15)


def test_a_box_is_met_and_seen_but_not_counted_and_a_wall_still_ends_the_episode():
    env = fixed([ft.LevelProp((15, 0), (1, 1, 2), 30)], ft.Box((50, 2), (1, 2.5, 3)))
    assert env.reset()[0][RAYS][4] * 120 == pytest.approx(14.5, abs=0.1)
    _, terminated, info = play(env, lambda _: [8, 0])
    assert terminated and info["crashed"] and info["cones"] == 0 and info["progress_m"] > 40
    assert env.unwrapped.worlds.world(0).props[0].position[0] > 20


def test_without_props_version_1_of_a_race_is_version_0():
    old, new = (play(make(version=version), lambda _: [1, 0.02]) for version in (0, 1))
    assert np.array_equal(old[0], new[0]) and old[2] | {"cones": 0} == new[2]


def test_in_a_race_the_car_that_hit_the_cone_pays_and_loses_its_place():
    level = course([cone(30, 1.5)])
    race = parallel_env(2, version=1, level=level, random_start=False, action="speed")
    envs = make_vec(count=2, version=1, cars=2, level=level, random_start=False, action="speed")
    race.reset(seed=0), envs.reset(seed=0)
    last, cones = {}, 0
    while race.agents:
        last |= race.step(dict.fromkeys(race.agents, (10, 0)))[4]
        cones = np.maximum(cones, envs.step([[10, 0], [10, 0]])[4]["cones"])
    assert [last[agent]["cones"] for agent in last] == cones.tolist() == [1, 0]
    assert (last["car_1"]["place"], last["car_1"]["finished"]) == (1, True)


@pytest.mark.parametrize("cars", [None, 2])
def test_a_restart_puts_the_car_s_cones_back(cars):
    level = course([cone(30, 1.5 if cars else 0)])
    envs = make_vec(count=2, version=1, cars=cars, level=level, random_start=False, autoreset_mode="SameStep")
    envs.reset(seed=0)
    counts = []
    while len(counts) < 3:
        _, _, terminated, _, info = envs.step([[0.5, 0], [0, 0]])
        if terminated[0]:
            counts.append(info["final_info"]["cones"][0])
            assert envs.worlds.world(0).props[0].position[0] == pytest.approx(30)
    assert counts == [1, 1, 1]


def test_no_car_starts_on_a_cone():
    turn = np.linspace(0, 2 * np.pi, 96, endpoint=False)
    points = 30 * np.column_stack([np.cos(turn), np.sin(turn)])
    routes = {"main": ft.Route(points, 2, 2, closed=True)}
    level = ft.Level([ft.Plane()], routes=routes, props=[cone(*at) for at in points[::6]])
    envs = make_vec(count=100, version=1, level=level)
    envs.reset(seed=0)
    for _ in range(5):
        envs.step(np.zeros((100, 2)))
        assert not (envs.worlds.collisions["ids"][:, 1] > 16).any()
    assert np.ptp(envs.worlds.state.position[..., 0]) > 50


@pytest.mark.filterwarnings("error")
def test_with_cones_it_passes_the_checker_copies_and_matches_a_loop_of_single_environments():
    options = {"version": 1, "level": course([cone(8, 0), *IN_THE_WAY]), "max_episode_steps": 25}
    check_env(make(**options).unwrapped, skip_render_check=True)
    native, looped = make_vec(**options), make_vec(vectorization_mode="sync", **options)
    native.reset(seed=0), looped.reset(seed=0)
    for step in range(45):
        native = pickle.loads(pickle.dumps(native)) if step == 20 else native
        ours, theirs = (each.step(np.tile([1, 0], (4, 1))) for each in (native, looped))
        assert data_equivalence(ours, theirs, exact=True)
    assert ours[4]["cones"].any()


def test_version_0_says_what_it_does_with_them():
    level = course(IN_THE_WAY)
    with pytest.warns(UserWarning, match="leaves out the 2 props"):
        env = make(level=level, random_start=False)
    assert np.array_equal(
        *(play(e, lambda _: [1, 0])[0] for e in (env, make(level=course([]), random_start=False)))
    )
    for maker in (parallel_env, make_vec):
        with pytest.warns(UserWarning, match="no penalty for the 2 cones"):
            maker(cars=2, level=level)
