"""Trains Stable-Baselines3's PPO to lap the circuit, and times it beside the pilot.

    pip install ".[gym,bench]" stable-baselines3
    python examples/train_ppo.py

It writes the policy to driver.zip and the learning curve to learning-curve.png.
"""

import argparse
import math
import time
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import torch
from matplotlib.figure import Figure
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv, VecMonitor

import fishtail as ft
import fishtail.envs

RACE = "fishtail/Race-v1"
CARS, STEPS_A_CAR = 128, 64  # in each round of learning
ROUNDS_A_TRIAL = 5


class NativeVecEnv(VecEnv):
    """Stable-Baselines3 has a vector interface of its own. This puts one batch behind it."""

    def __init__(self, name: str, count: int, **options: Any) -> None:
        self.envs = gym.make_vec(name, count, autoreset_mode="SameStep", **options)
        super().__init__(count, self.envs.single_observation_space, self.envs.single_action_space)

    def reset(self) -> np.ndarray:
        observations, _ = self.envs.reset(seed=self._seeds)
        self._reset_seeds()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, self.info = self.envs.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in rewards]
        for row in np.flatnonzero(terminated | truncated):
            infos[row]["terminal_observation"] = self.info["final_obs"][row]
            infos[row]["TimeLimit.truncated"] = not terminated[row]
        return observations, rewards, terminated | truncated, infos

    def close(self) -> None:
        self.envs.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.envs, attr_name) for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def set_attr(self, *_: Any, **__: Any) -> None:
        raise NotImplementedError("the rows of a batch are not separate environments")

    env_method = set_attr


def new_ppo(envs: VecEnv, seed: int) -> PPO:
    torch.set_num_threads(1)  # The network is too small to gain from more.
    return PPO(
        "MlpPolicy",
        VecMonitor(envs),
        learning_rate=lambda left: 1e-3 * left,
        n_steps=STEPS_A_CAR,
        batch_size=1024,
        n_epochs=5,
        gamma=0.98,
        policy_kwargs={"log_std_init": -0.7},
        seed=seed,
        device="cpu",
    )


class Laps(NamedTuple):
    """Two laps from pole. One that was not finished took NaN."""

    standing: float
    flying: float
    off_road: float

    def __str__(self) -> str:
        if math.isnan(self.flying):
            return "does not finish two laps"
        return (
            f"{self.standing:.2f} s standing, {self.flying:.2f} s flying, {self.off_road:.2f} s off the road"
        )


def policy_laps(model: PPO, env: gym.Env) -> Laps:
    (observation, info), times, is_over = env.reset(), [math.nan, math.nan], False
    while not is_over and info["laps"] < 2:
        observation, _, terminated, truncated, info = env.step(
            model.predict(observation, deterministic=True)[0]
        )
        is_over = terminated or truncated
        if info["laps"]:
            times[info["laps"] - 1] = info["lap_time_s"]
    return Laps(*times, info["off_road_s"])


def pilot_laps(vehicle: str, racing: bool) -> Laps:
    world = ft.World("circuit")
    car = world.spawn(vehicle)
    pilot, ends, off_road = world.add_system(ft.Pilot(car, racing=racing)), [], 0.0
    while len(ends) < 2 and world.time < 600:
        world.step()
        off_road += (abs(pilot.lane_error) + car.spec.width / 2 > pilot.route.left[0]) / world.hz
        if pilot.progress >= (len(ends) + 1) * pilot.route.length:
            ends.append(world.time)
    first, second, *_ = *ends, math.nan, math.nan
    return Laps(first, second - first, off_road)


class Trials(BaseCallback):
    """Times the policy every few rounds, without its exploring noise."""

    def __init__(self, vehicle: str) -> None:
        super().__init__()
        self.env = gym.make(RACE, vehicle=vehicle, random_start=False, max_episode_steps=3000)
        self.curve: list[tuple[float, float, float]] = []
        self._began = time.monotonic(), time.process_time()

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        if self.num_timesteps and self.num_timesteps % (CARS * STEPS_A_CAR * ROUNDS_A_TRIAL) == 0:
            self._trial()

    def _on_training_end(self) -> None:
        self._trial()

    def _trial(self) -> None:
        laps = policy_laps(self.model, self.env)
        mean_return = np.mean([episode["r"] for episode in self.model.ep_info_buffer] or math.nan)
        self.curve.append((self.num_timesteps / 1e6, mean_return, laps.flying))
        wall, cpu = time.monotonic() - self._began[0], time.process_time() - self._began[1]
        clock = f"{self.num_timesteps:>9,} steps, {wall:3.0f} s ({cpu:3.0f} s of CPU)"
        print(f"{clock}: return {mean_return:5.1f}, {laps}", flush=True)


def plot(curve: list[tuple[float, float, float]], pilots: dict[str, Laps], path: Path) -> None:
    steps, returns, laps = np.array(curve).T
    figure = Figure((9, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2, sharex=True)
    left.plot(steps, returns)
    left.set(xlabel="Million steps", ylabel="Return of the last 100 episodes")
    right.plot(steps, laps, ".-", label="PPO")
    for (name, pilot), style in zip(pilots.items(), ("--", ":"), strict=True):
        right.axhline(pilot.flying, color="grey", linestyle=style, label=name)
    right.set(xlabel="Million steps", ylabel="Flying lap, s")
    right.legend()
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train PPO to lap the circuit.")
    parser.add_argument("--vehicle", default="sports")
    parser.add_argument("--steps", type=int, default=2_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path(), help="The folder to write to.")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)

    model = new_ppo(NativeVecEnv(RACE, CARS, vehicle=options.vehicle, threads=1), options.seed)
    trials = Trials(options.vehicle)
    model.learn(options.steps, trials)
    model.save(options.out / "driver.zip")

    print(f"\nPPO: {policy_laps(model, trials.env)}")
    pilots = {
        "The pilot": pilot_laps(options.vehicle, False),
        "The racing pilot": pilot_laps(options.vehicle, True),
    }
    for name, laps in pilots.items():
        print(f"{name}: {laps}")
    plot(trials.curve, pilots, options.out / "learning-curve.png")


if __name__ == "__main__":
    main()
