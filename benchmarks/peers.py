"""Fishtail beside Rapier's controller, Bullet's vehicle and Jolt's, taking turns in one run.

Run it on a quiet machine. Jolt needs Python 3.12 or later, and is left out below that.
"""

import argparse
import statistics
import time

import scenes
from engines import Fishtail, FishtailByHandle, FishtailMeasured, FishtailSim, installed_peers
from scenes import circling, interleaved, seconds_per_call

WARM_UP_TICKS = 240


def circle(count: int, ground: str, rounds: int) -> None:
    scene, peers = circling(count, ground), installed_peers()
    kinds = {"Fishtail": Fishtail, "by handle": FishtailByHandle, "sim": FishtailSim}
    kinds |= {"sim, .tir": FishtailMeasured, **peers}
    engines = {name: kind(scene) for name, kind in kinds.items()}
    for engine in engines.values():
        seconds_per_call(engine.tick, WARM_UP_TICKS)
    functions = {name: engine.tick for name, engine in engines.items()}
    if count == 64:
        world = engines["Fishtail"].world
        functions["snapshot and restore"] = lambda: world.restore(world.snapshot())
    times = interleaved(functions, calls=max(30, 2000 // count), rounds=rounds)
    fastest = min(times[name] for name in peers)

    print(f"\n{count} cars on {ground} ground")
    for name, engine in engines.items():
        # The speeds show that every engine's cars are really driving.
        speed, each = statistics.median(engine.speeds()), times[name] * 1e6 / count
        ratio = fastest / times[name]
        print(f"  {name:10} {each:7.2f} us a car  {ratio:5.2f} x the fastest peer  at {speed:.1f} m/s")
    for name in ("sim", "sim, .tir") if "Jolt" in times else ():
        print(f"  {name} against Jolt, the one peer with a drivetrain: {times['Jolt'] / times[name]:.2f} x")
    if rewind := times.get("snapshot and restore"):
        print(f"  rewind: {rewind * 1e6:.0f} us, or {rewind / fastest:.2f} ticks of the fastest peer")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cars", type=int, nargs="*", default=[1, 64, 1024])
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument(
        "--cpu-time", action="store_true", help="for a busy machine; it adds up Jolt's threads"
    )
    options = parser.parse_args()
    if options.cpu_time:
        scenes.clock = time.process_time
    print(f"Peers: {', '.join(installed_peers())}")
    for count in options.cars:
        for ground in ("flat", "rolling"):
            circle(count, ground, options.rounds)


if __name__ == "__main__":
    main()
