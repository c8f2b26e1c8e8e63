"""A copy of an environment goes on as its original would, and apart from it."""

import copy
import pickle

import numpy as np
import pytest
from env_drivers import TASKS, make, make_vec
from gymnasium.utils.env_checker import data_equivalence

from fishtail.envs import parallel_env

VARIED = {"mass_scale": (0.9, 1.1), "grip_scale": (0.7, 1.0)}
DRAWN = {"render_mode": "rgb_array", "render_size": (64, 64)}


def pickled(env):
    return pickle.loads(pickle.dumps(env))


EVERY_WAY = pytest.mark.parametrize("copier", [copy.copy, copy.deepcopy, pickled])


def steps(env, count):
    return [env.step(np.full(env.action_space.shape, 0.4, np.float32)) for _ in range(count)]


def race(env, count):
    """The first car swerves off the road, and the last runs into the one ahead."""
    actions = {"car_0": [1, 1], "car_1": [0.1, 0], "car_2": [0.1, 0], "car_3": [1, 0]}
    return [(env.step(actions), env.state()) for _ in range(count)]


@EVERY_WAY
@pytest.mark.parametrize("task", TASKS)
def test_a_single_environment(task, copier):
    env = make(task, **VARIED).unwrapped
    env.reset(seed=3)
    steps(env, 10)
    twin = copier(env)
    expected, found = ([*steps(each, 20), each.reset(), *steps(each, 5)] for each in (env, twin))
    assert data_equivalence(found, expected, exact=True)
    assert twin.batch is not env.batch and twin.batch.tick == env.batch.tick == 4 * 35


@EVERY_WAY
def test_a_vector_environment_through_its_resets(copier):
    envs = make_vec(max_episode_steps=10, **VARIED)
    envs.reset(seed=3)
    steps(envs, 10)
    twin = copier(envs)
    assert data_equivalence(steps(envs, 30), steps(twin, 30), exact=True)


@pytest.mark.parametrize("copier", [copy.deepcopy, pickled])
def test_a_wrapped_environment_that_has_drawn(copier):
    env = make(max_episode_steps=5, **DRAWN)
    env.reset(seed=0)
    steps(env, 4)
    picture, twin = env.render(), copier(env)
    env.close()
    assert np.abs(twin.render().astype(int) - picture).mean() < 1
    assert steps(twin, 1)[0][3]
    twin.close()


@EVERY_WAY
@pytest.mark.parametrize("moment", [0, 15, 50])
def test_a_race(copier, moment):
    env = copier(parallel_env(4, random_start=False, **VARIED))
    env.reset(seed=3)
    race(env, moment)
    twin = copier(env)
    assert [car.exists for car in twin.cars.values()] == [moment < 50, True, True, True]
    assert twin.world is not env.world and twin.cars["car_1"] in twin.world.vehicles
    expected, found = ([*race(each, 40), each.reset(), *race(each, 5)] for each in (env, twin))
    assert data_equivalence(found, expected, exact=True)
    assert any(info["collisions"] for (*_, infos), _ in race(env, 60) for info in infos.values())


class Counting:
    state = 0

    def before(self, world):
        self.state += 1


@EVERY_WAY
def test_a_race_with_a_system_of_the_user_s(copier):
    env = parallel_env(4, **DRAWN)
    env.reset(seed=0)
    env.world.add_system(Counting())
    race(env, 2)
    picture, twin = env.render(), copier(env)
    assert np.abs(twin.render().astype(int) - picture).mean() < 1
    race(twin, 1)
    assert [each.world.systems["Counting"].state for each in (env, twin)] == [8, 12]
    env.close(), twin.close()
