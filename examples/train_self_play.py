"""Trains one PPO policy by racing it against itself, and counts its laps and overtakes.

    pip install ".[gym,bench]" stable-baselines3
    python examples/train_self_play.py

It writes the policy to racer.zip.
"""

import argparse
import itertools
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from stable_baselines3 import PPO
from train_ppo import NativeVecEnv, new_ppo

import fishtail.envs

RACES, CARS = 16, 8  # in training, where a large field gives more practice at passing
MEASURED_CARS, LAPS = 4, 3
UNEQUAL = {"mass_scale": (0.7, 1.4)}  # Equal cars with one policy have little reason to pass.
RACE_STEPS = 900
COLLISION_COST = 3.0  # as much as 30 m


class SelfPlay(NativeVecEnv):
    """Restarting alone spreads the cars out, so the races take turns to form a new grid."""

    def __init__(self) -> None:
        super().__init__("fishtail/Race-v1", RACES * CARS, cars=CARS, threads=1, **UNEQUAL)
        self._clocks = np.repeat(np.arange(RACES) * RACE_STEPS // RACES, CARS)

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        observations, rewards, ended, infos = super().step_wait()
        rewards -= COLLISION_COST * self.info["collisions"]
        self._clocks += 1
        if (due := self._clocks % RACE_STEPS == 0).any():
            for row in np.flatnonzero(due & ~ended):
                infos[row] = {"terminal_observation": observations[row], "TimeLimit.truncated": True}
            observations, _ = self.envs.reset(options={"reset_mask": due})
        return observations, rewards, ended | due, infos


class Result(NamedTuple):
    finishers: int
    flying_laps: list[float]
    overtakes: int  # pairs of finishers that end in the reverse of their grid order
    clean_overtakes: int  # those whose cars never collided in the same step
    contacts: int  # pairs that did


def race(model: PPO, env: Any, seed: int) -> Result:
    observations, grid = env.reset(seed=seed)
    last, laps, touched = dict(grid), {}, set()
    while agents := env.agents:
        actions, _ = model.predict(np.array([observations[agent] for agent in agents]), deterministic=True)
        observations, *_, infos = env.step(dict(zip(agents, actions, strict=True)))
        last |= infos
        laps |= {
            (agent, info["laps"]): info["lap_time_s"] for agent, info in infos.items() if info["laps"] > 1
        }
        touched |= set(itertools.combinations([agent for agent in agents if infos[agent]["collisions"]], 2))
    finishers = [agent for agent, info in last.items() if info["finished"]]
    swapped = {
        (a, b)
        for a, b in itertools.combinations(finishers, 2)
        if (grid[a]["place"] < grid[b]["place"]) != (last[a]["place"] < last[b]["place"])
    }
    return Result(len(finishers), list(laps.values()), len(swapped), len(swapped - touched), len(touched))


def report(model: PPO, races: int, **options: Any) -> str:
    """Races from the grid, without exploring noise. In this environment a car that is out stays out."""
    env = fishtail.envs.parallel_env(MEASURED_CARS, laps=LAPS, version=1, **options)
    finishers, laps, *counts = zip(*(race(model, env, 10_000 + seed) for seed in range(races)), strict=True)
    overtakes, clean, contacts = np.mean(counts, axis=1)
    times = list(itertools.chain(*laps)) or [np.nan]
    return (
        f"{sum(finishers) / (races * MEASURED_CARS):.1%} finish; flying lap {np.median(times):.2f} s, "
        f"at best {min(times):.2f} s; in a race, {overtakes:.2f} overtakes, {clean:.2f} of them without "
        f"contact, and {contacts:.2f} pairs touch"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Train PPO by self-play.")
    parser.add_argument("--steps", type=int, default=8_000_000)
    parser.add_argument("--races", type=int, default=50, help="How many to measure at the end.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path(), help="The folder to write to.")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)

    model, began = new_ppo(SelfPlay(), options.seed), time.monotonic()
    model.learn(options.steps)
    model.save(options.out / "racer.zip")
    print(f"{model.num_timesteps:,} steps in {time.monotonic() - began:.0f} s", flush=True)
    print(f"Unequal cars: {report(model, options.races, **UNEQUAL)}", flush=True)
    print(f"Equal cars: {report(model, options.races)}")


if __name__ == "__main__":
    main()
