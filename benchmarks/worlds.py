"""`Worlds` beside the peers of `peers.py`, taking turns in one run.

Run it on a quiet machine.
"""

import argparse
import statistics
import tracemalloc

import numpy as np
from batch import PEER_CARS, WARM_UP_TICKS
from engines import COMPACT, installed_peers
from scenes import CELL, circling, interleaved, seconds_per_call

import fishtail as ft

RACES = 1024
RACE_TICKS, HOLD = 240, 4  # an action is held for as many ticks as in the environments


class Circling:
    """The cars of `peers.py`, four to a world, with their controls written on every tick."""

    def __init__(self, ground: str, threads: int) -> None:
        self.scene, self.ticks = circling(4 * RACES, ground), 0
        world = ft.World("flat" if ground == "flat" else ft.Level.from_heights(self.scene.heights, CELL))
        starts = np.array(self.scene.starts)
        for x, y, _ in starts[:4]:
            world.spawn(COMPACT, (x, y))
        self.worlds = ft.Worlds(world, RACES, threads)
        self.worlds.place(np.arange(4 * RACES) // 4, np.arange(4 * RACES) % 4, starts[:, :2])

    def tick(self) -> None:
        controls, self.ticks = self.worlds.controls, self.ticks + 1
        controls.throttle[:], controls.steer[:] = self.scene.controls(self.ticks)
        self.worlds.step()


def grid_of(cars: int) -> ft.World:
    """Two abreast on the circuit's straight, rolling, and close enough that any steering is a bump."""
    world = ft.World("circuit")
    route = world.level.routes[0]
    for number in range(cars):
        here, ahead = route.sample(np.array([0.0, 1.0]) + 20 + 4.5 * (number // 2))[:, :2]
        x, y = ahead - here
        world.spawn(COMPACT, here + np.array([-y, x]) * (2.1 * (number % 2) - 1), np.arctan2(y, x), 10)
    return world


class Races:
    def __init__(self, threads: int) -> None:
        self.worlds, random = ft.Worlds(grid_of(4), RACES, threads), np.random.default_rng(0)
        self.actions = random.uniform((-0.5, -1), (1, 1), (RACE_TICKS // HOLD, RACES, 4, 2))

    def run(self, count: bool = False) -> int:
        worlds, collisions = self.worlds, 0
        worlds.reset()
        for action in self.actions:
            worlds.controls.throttle[:], worlds.controls.steer[:] = action[..., 0], action[..., 1]
            worlds.step(HOLD)
            collisions += len(worlds.collisions) if count else 0
        return collisions


def warm_peers(ground: str) -> dict:
    peers = {name: kind(circling(PEER_CARS, ground)) for name, kind in installed_peers().items()}
    for peer in peers.values():
        seconds_per_call(peer.tick, WARM_UP_TICKS)
    return peers


def report(rates: dict[str, float], peers: dict) -> None:
    fastest = max(rates[name] for name in peers)
    for name, rate in rates.items():
        print(f"  {name:8} {rate / 1e6:6.2f} M vehicle-ticks/s  {rate / fastest:5.2f} x the fastest peer")
    print(f"  two cores give {rates['2 core'] / rates['1 core']:.2f} times one")


def circle(ground: str, peers: dict, rounds: int) -> None:
    ours = {f"{threads} core": Circling(ground, threads) for threads in (1, 2)}
    for engine in ours.values():
        seconds_per_call(engine.tick, WARM_UP_TICKS)
    times = interleaved({name: each.tick for name, each in (ours | peers).items()}, calls=30, rounds=rounds)
    speed = np.median(ours["1 core"].worlds.state.ground_speed)
    print(f"\n{RACES} worlds of four cars that circle on {ground} ground, at {speed:.1f} m/s")
    report({name: (4 * RACES if name in ours else PEER_CARS) / times[name] for name in times}, peers)


def race(peers: dict, rounds: int) -> None:
    ours = {f"{threads} core": Races(threads) for threads in (1, 2)}
    collisions = statistics.mean(each.run(count=True) for each in ours.values()) / RACES
    calls = {name: each.run for name, each in ours.items()}
    calls |= {name: lambda peer=peer: [peer.tick() for _ in range(30)] for name, peer in peers.items()}
    times = interleaved(calls, calls=1, rounds=rounds)
    print(f"\n{RACES} races of four cars for {RACE_TICKS} ticks, with {collisions:.1f} collisions in each")
    ticks = {name: 4 * RACES * RACE_TICKS if name in ours else 30 * PEER_CARS for name in times}
    report({name: ticks[name] / times[name] for name in times}, peers)


def resets(rounds: int) -> None:
    live = grid_of(1)
    worlds = ft.Worlds(live, 1000)
    live.step(10)
    times = interleaved({"reset": lambda: worlds.reset(source=live), "tick": worlds.step}, 100, rounds)
    share = times["reset"] / times["tick"]
    print(f"\n1,000 one-car worlds reset to a live one: {times['reset'] * 1e6:.0f} us, or {share:.2f} ticks")


def memory(count: int) -> None:
    scene = grid_of(4)
    ft.Worlds(scene, 100).step()  # Loading the compiled code is no part of a world.
    tracemalloc.start()
    worlds = ft.Worlds(scene, count)
    worlds.controls.steer = np.random.default_rng(0).uniform(-1, 1, (count, 4))
    for _ in range(20):
        worlds.step(HOLD)
    held, peak = (size / count / 1000 for size in tracemalloc.get_traced_memory())
    print(
        f"Memory at {count:,} four-car worlds that crash: {held:.1f} kB a world, and {peak:.1f} at the peak"
    )
    tracemalloc.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    rounds = parser.parse_args().rounds
    print(f"Peers, with {PEER_CARS} cars each that touch nothing: {', '.join(installed_peers())}")
    peers = warm_peers("flat")
    race(peers, rounds)
    circle("flat", peers, rounds)
    circle("rolling", warm_peers("rolling"), rounds)
    resets(rounds)
    memory(25_000)


if __name__ == "__main__":
    main()
