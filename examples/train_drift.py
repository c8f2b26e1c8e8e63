"""Trains Stable-Baselines3's PPO to hold a slide round the drift pad, and measures the slide.

    pip install ".[gym,bench]" stable-baselines3
    python examples/train_drift.py

It writes the policy to drifter.zip.
"""

import argparse
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from train_ppo import CARS, STEPS_A_CAR, NativeVecEnv, new_ppo

DRIFT = "fishtail/Drift-v1"
STARTS, STEPS, RUN_UP = 100, 450, 75  # 30 s, of which the first 5 are not measured
SLIDE = 20  # degrees
ROUNDS_A_TRIAL = 30


def measure(model: PPO) -> str:
    """From new starts, without exploring noise. A car that is out counts as 0 from then on."""
    envs = gym.make_vec(DRIFT, STARTS, threads=1)
    (observations, _), is_out = envs.reset(seed=10_000), np.zeros(STARTS, bool)
    state, angles, speeds = envs.unwrapped.batch.state, [], []
    for _ in range(STEPS):
        observations, _, terminated, *_ = envs.step(model.predict(observations, deterministic=True)[0])
        is_out |= terminated
        travel = (state.velocity[:, 0] + 1j * state.velocity[:, 1]) * np.exp(-1j * state.heading)
        angles.append(np.where(is_out, 0, -np.angle(travel, deg=True)))  # with the nose into the left turn
        speeds.append(np.where(is_out, 0, state.ground_speed))
    held = np.array(angles[RUN_UP:])
    low, median, high = np.percentile(held, [5, 50, 95])
    return (
        f"slip {median:.1f} degrees ({low:.1f} to {high:.1f}) at {np.median(speeds[RUN_UP:]):.1f} m/s; "
        f"{(held.min(axis=0) >= SLIDE).sum()} of {STARTS} never drop under {SLIDE}, and {is_out.sum()} go out"
    )


class Trials(BaseCallback):
    def _on_training_start(self) -> None:
        self._began = time.monotonic()

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        if self.num_timesteps and self.num_timesteps % (CARS * STEPS_A_CAR * ROUNDS_A_TRIAL) == 0:
            self._on_training_end()

    def _on_training_end(self) -> None:
        clock = f"{self.num_timesteps:>9,} steps, {time.monotonic() - self._began:3.0f} s"
        print(f"{clock}: {measure(self.model)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train PPO to drift.")
    parser.add_argument("--steps", type=int, default=1_500_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path(), help="The folder to write to.")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)

    model = new_ppo(NativeVecEnv(DRIFT, CARS, threads=1), options.seed)
    model.learn(options.steps, Trials())
    model.save(options.out / "drifter.zip")


if __name__ == "__main__":
    main()
