"""Crashes, beside Rapier, Bullet and Jolt at their default settings, taking turns in one run.

Each scene is five seconds from a fresh start. Run it on a quiet machine. Jolt needs Python 3.12 or later.
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
from engines import Fishtail, installed_peers
from scenes import (
    BARRIER_RADIUS,
    PILE_SPACING,
    Scene,
    compare_from_start,
    crate_wall,
    interleaved,
    pile_up,
    scraping,
)

import fishtail as ft

TICKS = 300


def piled(scene: Scene, places: np.ndarray) -> str:
    from_middle = np.hypot(*(places - np.round(places / PILE_SPACING) * PILE_SPACING).T)
    return f"half are within {np.median(from_middle):.0f} m of their pile's middle"


def knocked_down(scene: Scene, places: np.ndarray) -> str:
    moved = np.hypot(*(places[1:] - np.array(scene.crates)[:, :2]).T) > 0.5
    return f"the car is {places[0, 0]:.0f} m past it, and {moved.sum()} crates have moved"


def scraped(scene: Scene, places: np.ndarray) -> str:
    at_it = np.abs(BARRIER_RADIUS - 1 - np.hypot(*places.T)) < 1
    way = np.median(np.hypot(*(places - np.array(scene.starts)[:, :2]).T))
    return f"{at_it.sum()} are at the barrier, {way:.0f} m on"


# The outcomes show that every engine really has the crash.
SCENES: dict[str, tuple[Scene, Callable[[Scene, np.ndarray], str]]] = {
    "pile-up": (pile_up(), piled),
    "piles": (pile_up(16), piled),
    "crates": (crate_wall(), knocked_down),
    "barrier": (scraping(), scraped),
}


def compare(name: str, rounds: int) -> None:
    scene, outcome = SCENES[name]
    title, own = f"{name}: {len(scene.starts)} cars, {len(scene.crates)} crates", {"Fishtail": Fishtail}
    compare_from_start(title, scene, own, installed_peers(), partial(outcome, scene), TICKS, rounds)


def races(rounds: int) -> None:
    """Four abreast, with each pair steering into the other, beside the same cars in groups of their own."""
    worlds = {"races": ft.World(), "ghosts": ft.World()}
    for kind, world in worlds.items():
        for number in range(256):
            side = number % 4 - 1.5
            car = world.spawn(
                "compact", (0, 1.9 * side), speed=15, group=number // 4 if kind == "races" else number
            )
            car.drive(throttle=0.3 + 0.0002 * (number // 4), steer=-0.01 * side)
        world.step(30)
    starts, pushing = {kind: world.snapshot() for kind, world in worlds.items()}, []

    def run(kind: str) -> None:
        worlds[kind].restore(starts[kind])
        for _ in range(TICKS):
            worlds[kind].step()

    for _ in range(TICKS):
        worlds["races"].step()
        touches = worlds["races"]._simulation.body_store.touches.rows
        pushing.append((touches["tick"] == worlds["races"].tick).sum() / 64)
    times = interleaved({kind: lambda kind=kind: run(kind) for kind in worlds}, calls=1, rounds=rounds)
    print(f"\n64 races of four, with {np.mean(pushing):.1f} pairs pushing in each on an average tick")
    print(
        f"  {times['races'] / TICKS * 1e6:.0f} us a tick, "
        f"{times['races'] / times['ghosts']:.2f} x the same cars as ghosts"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", default=[*SCENES, "races"])
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    for name in options.scenes:
        races(options.rounds) if name == "races" else compare(name, options.rounds)


if __name__ == "__main__":
    main()
