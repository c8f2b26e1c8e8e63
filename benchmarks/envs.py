"""Simulated seconds a second of the environments, beside highway-env's racetrack, taking turns in one run.

Actions are random, and the time includes observations, rewards and resets. In a race each car counts.
"""

import argparse
import itertools
import os
import statistics
import time

import gymnasium as gym
import numpy as np

import fishtail.envs  # noqa: F401

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

RACETRACK = "highway_env:racetrack-v1"
TURN_SECONDS = 0.4


class Runner:
    """One environment, or a vector of them."""

    def __init__(self, env: gym.Env | gym.vector.VectorEnv, step_seconds: float) -> None:
        self.env, self.step_seconds = env, step_seconds
        env.reset(seed=0)
        env.action_space.seed(0)
        self.actions = itertools.cycle([env.action_space.sample() for _ in range(101)])
        self.resetting = 0

    def step(self) -> int:
        """How many cars it moved. A row's step that only resets it does not count."""
        _, _, terminated, truncated, _ = self.env.step(next(self.actions))
        if isinstance(self.env, gym.Env):
            if terminated or truncated:
                self.env.reset()
            return 1
        moved, self.resetting = self.env.num_envs - self.resetting, np.count_nonzero(terminated | truncated)
        return moved

    def rate(self) -> float:
        began, steps = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - began) < TURN_SECONDS:
            steps += self.step()
        return steps * self.step_seconds / elapsed


def ours(task: str, rows: int | None, **options: int) -> Runner:
    name = f"fishtail/{task}-v1"
    env = gym.make_vec(name, rows, **options) if rows else gym.make(name)
    runner = Runner(env, 1 / env.metadata["render_fps"])
    for _ in range(120):  # Until the cars are moving, and episodes end.
        runner.step()
    return runner


def racetrack(**config: int) -> Runner:
    env = gym.make(RACETRACK, config=config)
    return Runner(env, 1 / env.unwrapped.config["policy_frequency"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1024)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    rows = options.rows
    peers = {"racetrack": racetrack(), "racetrack, no other car": racetrack(other_vehicles=0)}
    runners = peers | {
        "Race, single": ours("Race", None),
        "Race, 64 rows, 1 core": ours("Race", 64, threads=1),
        f"Race, {rows} rows, 1 core": ours("Race", rows, threads=1),
        **{
            f"{task}, {rows} rows, 2 cores": ours(task, rows, threads=2)
            for task in ("Race", "Drift", "Trail")
        },
        **{
            f"Race, {rows} races of 4, {cores}": ours("Race", 4 * rows, cars=4, threads=threads)
            for threads, cores in ((1, "1 core"), (2, "2 cores"))
        },
    }
    rounds = [{name: runner.rate() for name, runner in runners.items()} for _ in range(options.rounds)]
    rates = {name: statistics.median(each[name] for each in rounds) for name in runners}
    fastest = max(rates[name] for name in peers)
    for name, rate in rates.items():
        print(f"{name:32} {rate:9,.1f} simulated s a second  {rate / fastest:7.1f} x the faster racetrack")


if __name__ == "__main__":
    main()
