"""How cost and memory grow: with cars, bodies, ticks and triangles. Also the time to a first tick."""

import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from engines import Fishtail
from scenes import circling, interleaved, rolling_heights, seconds_per_call

import fishtail as ft

FIRST_TICK = "import fishtail as ft; world = ft.World('town'); world.spawn(); world.step()"


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def cars() -> None:
    few = Fishtail(circling(1024, "flat"))
    few.tick()
    before = resident_bytes()
    many = Fishtail(circling(10_000, "flat"))
    for engine in (few, many):
        seconds_per_call(engine.tick, 240)
    memory = (resident_bytes() - before) / 10_000
    times = interleaved({"few": few.tick, "many": many.tick}, calls=30, rounds=9)
    each_of_few, each_of_many = times["few"] / 1024, times["many"] / 10_000
    print(f"10,000 cars: {each_of_many * 1e6:.2f} us a car, {each_of_many / each_of_few:.2f} x that of 1,024")
    print(f"  memory: {memory / 1000:.1f} kB a car")


def sleepers() -> None:
    """The props lie in a field beside the cars."""
    alone, among = Fishtail(circling(64, "flat")), Fishtail(circling(64, "flat"))
    for number in range(10_000):
        among.world.add_prop((150 + 3 * (number // 100), 3 * (number % 100) - 150))
    for engine in (alone, among):
        seconds_per_call(engine.tick, 240)
    without, beside = interleaved({"alone": alone.tick, "among": among.tick}, calls=300, rounds=31).values()
    print(f"10,000 sleeping props add {beside / without - 1:.0%} to a tick of 64 cars")


def _costs_of(count: int) -> dict[str, float]:
    """Cars and crates by turns, 8 m apart, with a ray of 20 m from each."""
    world, side, clock = ft.World(), math.ceil(math.sqrt(count)), [time.perf_counter()]
    places = np.array([(8.0 * (i // side), 8.0 * (i % side), 0.5) for i in range(count)])
    added = [
        world.add_prop(at[:2]) if i % 2 else world.spawn("compact", at[:2]) for i, at in enumerate(places)
    ]
    world.step()
    clock.append(time.perf_counter())
    world.step(20)
    clock.append(time.perf_counter())
    for angle in range(10):
        world.raycast(places, (math.cos(angle), math.sin(angle), 0), 20)
    clock.append(time.perf_counter())
    for body in added:
        world.remove(body)
    world.step()
    clock.append(time.perf_counter())
    return dict(zip(("adding", "stepping", "rays", "removing"), np.diff(clock), strict=True))


def bodies() -> None:
    _costs_of(10)
    rounds = [(_costs_of(1000), _costs_of(10_000)) for _ in range(7)]
    ratios = {
        name: statistics.median(many[name] / few[name] for few, many in rounds) for name in rounds[0][0]
    }
    print("10,000 bodies beside 1,000: " + ", ".join(f"{name} {x:.1f} x" for name, x in ratios.items()))


def ticks() -> None:
    """Three cars loose in the town, so that crashes, resets and snapshots are all part of it."""
    world = ft.World("town")
    fleet = [
        world.spawn(name, s.at, s.heading)
        for name, s in zip(ft.vehicle_names()[:3], world.level.spawns, strict=False)
    ]
    sizes, crashes = [], 0
    for stretch in range(10_000):
        world.controls.throttle[:] = world.random.uniform(-0.3, 0.6, len(fleet))
        world.controls.steer[:] = world.random.uniform(-1, 1, len(fleet))
        if stretch % 2:
            fleet[stretch % len(fleet)].reset()
        crashes += sum(isinstance(event, ft.Collision) for event in world.step(100))
        world.restore(world.snapshot())
        if stretch % 1000 == 999:
            sizes.append(resident_bytes() / 1e6)
            print(f"  {world.tick:,} ticks: {sizes[-1]:.1f} MB", file=sys.stderr)
    print(
        f"A million ticks with {crashes:,} collisions: {sizes[-1] - sizes[0]:+.1f} MB after the first tenth"
    )


def triangles() -> None:
    """The same ground and the same 64 cars, cut coarsely and finely."""
    scene, span, engines = circling(64, "rolling"), 280.0, {}
    for samples in (72, 708):
        cell, start = span / (samples - 1), time.perf_counter()
        level = ft.Level.from_heights(rolling_heights(samples, cell), cell)
        engine = engines[str(samples)] = Fishtail(scene, level)
        loading = time.perf_counter() - start
        seconds_per_call(engine.tick, 240)
        print(
            f"{level}: loads in {loading:.1f} s; a snapshot is {len(bytes(engine.world.snapshot())):,} bytes"
        )
    coarse, fine = interleaved(
        {name: engine.tick for name, engine in engines.items()}, calls=60, rounds=15
    ).values()
    peak = next(
        line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM")
    )
    print(f"  a tick costs {fine / coarse:.2f} x as much there; peak {int(peak.split()[1]) / 1000:.0f} MB")


def pilots() -> None:
    _pilots(racing=False)


def racing() -> None:
    _pilots(racing=True)
    for name in ("sports", "gt"):
        seconds = []
        for seed in range(6):
            world = ft.World(ft.random_circuit(seed, 7000))
            car = world.spawn(ft.load_vehicle(name).replace(mass=1300 + seed))  # so that nothing is cached
            start = time.perf_counter()
            world.add_system(ft.Pilot(car, racing=True))
            world.step()
            seconds.append(time.perf_counter() - start)
        print(f"Measuring a {name} and planning 7 km: {statistics.median(seconds):.2f} s")


def _pilots(racing: bool) -> None:
    """Beside the same cars, 20 m apart on rings of 32, with their controls held as the pilots left them."""
    angles, world = np.linspace(0, math.tau, 320, endpoint=False), ft.World()
    for ring in range(16):
        route = ft.Route(
            np.column_stack([100 * np.sin(angles) + 300 * ring, 100 * np.cos(angles)]), 5, 5, closed=True
        )
        for distance in np.arange(32) * route.length / 32:
            car = world.spawn(at=route.sample(distance)[:2], heading=float(route.headings(distance)))
            world.add_system(ft.Pilot(car, route, pace=0.5, racing=racing))
    world.step(600)
    unpiloted = ft.World()
    for car in world.vehicles:
        unpiloted.spawn().import_state(car.export_state())
    both, physics = interleaved({"both": world.step, "physics": unpiloted.step}, calls=60, rounds=15).values()
    assert not len(unpiloted._simulation.body_store.touches.rows), "a crash would flatter the pilots"
    own = both - physics
    print(f"512 {'racing ' * racing}pilots: each costs {own / 512e-6:.2f} us, {own / physics:.2f} x its car")


def starts() -> None:
    with tempfile.TemporaryDirectory() as cache:
        for title in ("First start", "Later start"):
            program = f"{FIRST_TICK}\nimport time; print(time.monotonic())"
            start = time.monotonic()
            ticked = subprocess.check_output(
                [sys.executable, "-c", program], env={**os.environ, "NUMBA_CACHE_DIR": cache}
            )
            first, ended = float(ticked) - start, time.monotonic() - start
            print(f"{title}: {first:.2f} s to the first tick, {ended:.2f} s to Python's exit")


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (cars, sleepers, bodies, triangles, pilots, racing, starts, ticks)
    }
    for name in sys.argv[1:]:
        parts[name]()
    # Each in a process of its own, so that none inherits another's memory.
    for name in () if sys.argv[1:] else parts:
        subprocess.run([sys.executable, __file__, name], check=True)
