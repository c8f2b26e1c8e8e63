"""What the tests of the environments share. The columns are those of docs/agents.md."""

import contextlib
import warnings

import gymnasium as gym
import numpy as np

import fishtail as ft
import fishtail.envs

TASKS = ["Race", "Drift", "Trail"]
RAYS, RAY_ANGLES = slice(33, 42), np.radians([90, 45, 20, 8, 0, -8, -20, -45, -90])


def make(task="Race", version=0, **options):
    with _of_any_version():
        return gym.make(f"fishtail/{task}-v{version}", **options)


def make_vec(task="Race", count=4, version=0, **options):
    with _of_any_version():
        return gym.make_vec(f"fishtail/{task}-v{version}", count, **options)


@contextlib.contextmanager
def _of_any_version():
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*is out of date")
        yield


def follow(observation, speed=0.4):
    """Throttle and steer that keep to the route, at `speed` in the task's unit."""
    return np.stack([3 * (speed - observation[..., 0]), observation[..., 20]], axis=-1).clip(-1, 1)


def play(env, policy, steps=2000, seed=0):
    """The rewards of one episode, and its last `terminated` and `info`."""
    (observation, _), rewards = env.reset(seed=seed), []
    for _ in range(steps):
        observation, reward, terminated, truncated, info = env.step(policy(observation))
        rewards.append(reward)
        assert observation in env.observation_space
        if terminated or truncated:
            break
    return np.array(rewards), terminated, info


def straight(*parts, length=400, left=4, right=6, surface="tarmac", props=()):
    route = ft.Route([(0, 0), (length, 0)], left, right)
    return ft.Level([ft.Plane(surface=surface), *parts], routes={"main": route}, props=props)


def cone(x, y):
    return ft.LevelProp((x, y), (0.3, 0.3, 0.5), 1.0, shape="cone")
