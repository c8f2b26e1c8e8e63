"""A `Batch` on one core and on two, beside the peers of `peers.py`, taking turns in one run.

Run it on a quiet machine.
"""

import argparse
import statistics
import time
import tracemalloc

import numpy as np
from engines import COMPACT, installed_peers
from scenes import CELL, Scene, circling, interleaved, seconds_per_call

import fishtail as ft

WARM_UP_TICKS = 240
PEER_CARS = 1024  # the size at which each peer is at its best


class Batched:
    def __init__(self, scene: Scene, threads: int) -> None:
        level = "flat" if scene.heights is None else ft.Level.from_heights(scene.heights, CELL)
        starts = np.array(scene.starts)
        self.scene, self.batch = scene, ft.Batch(COMPACT, len(starts), level, threads=threads)
        self.batch.reset(at=starts[:, :2], heading=starts[:, 2], speed=scene.speed)

    def tick(self) -> None:
        batch = self.batch
        batch.controls.throttle[:], batch.controls.steer[:] = self.scene.controls(batch.tick)
        batch.step()

    def speeds(self) -> list[float]:
        assert not self.batch.stopped.any(), "a stopped row costs nothing"
        return self.batch.state.ground_speed.tolist()


def circle(rows: int, ground: str, rounds: int) -> None:
    peers = {name: kind(circling(PEER_CARS, ground)) for name, kind in installed_peers().items()}
    engines = {f"{threads} core": Batched(circling(rows, ground), threads) for threads in (1, 2)} | peers
    for engine in engines.values():
        seconds_per_call(engine.tick, WARM_UP_TICKS)
    times = interleaved({name: engine.tick for name, engine in engines.items()}, calls=30, rounds=rounds)
    rates = {name: len(engine.speeds()) / times[name] for name, engine in engines.items()}
    fastest = max(rates[name] for name in peers)

    print(f"\n{rows} rows on {ground} ground")
    for name, engine in engines.items():
        rate, speed = rates[name], statistics.median(engine.speeds())
        ratio = rate / fastest
        print(f"  {name:8} {rate / 1e6:6.2f} M ticks/s  {ratio:5.2f} x the fastest peer  at {speed:.1f} m/s")
    print(f"  two cores give {rates['2 core'] / rates['1 core']:.2f} times one")


def resets(rows: int) -> None:
    random, batch = np.random.default_rng(0), ft.Batch(COMPACT, rows, "circuit")
    route = next(iter(batch.level.routes.values()))
    pool = [COMPACT.replace(mass=mass) for mass in np.linspace(900, 1300, 256)]
    places = route.points[random.integers(len(route.points), size=rows)]
    for _ in range(2):
        specs, start = [pool[i] for i in random.integers(len(pool), size=rows)], time.perf_counter()
        batch.reset(at=places, specs=specs)
    print(f"\nA reset to a new place and spec: {(time.perf_counter() - start) / rows * 1e6:.1f} us a row")


def memory(name: str, rows: int) -> None:
    ft.Batch(name, 1000).step()  # Loading the compiled code is no part of a row.
    tracemalloc.start()
    ft.Batch(name, rows).step()
    print(
        f"Memory at {rows:,} rows of {name}: {tracemalloc.get_traced_memory()[1] / rows / 1000:.2f} kB a row"
    )
    tracemalloc.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=4096)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    print(f"Peers, with {PEER_CARS} cars each: {', '.join(installed_peers())}")
    for ground in ("flat", "rolling"):
        circle(options.rows, ground, options.rounds)
    resets(options.rows)
    for name in ("compact", "gt"):
        memory(name, 100_000)


if __name__ == "__main__":
    main()
