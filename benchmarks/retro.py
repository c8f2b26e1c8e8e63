"""How much of a 60 Hz frame 100 retro vehicles take: python benchmarks/retro.py [--json]

The time covers all that a game does for each vehicle: building the input and the environment, steering, the
step and draining the events. The exit status is 1 if a median is over the budget.
"""

import argparse
import json
import math
import statistics
import sys
import time
from collections.abc import Callable
from itertools import cycle, islice

from fishtail.retro import (
    PRESETS,
    DriveInput,
    PlanarEnv,
    PlanarRamp,
    RoadEnv,
    RoadRamp,
    SurfaceBand,
    Vehicle,
    create_vehicle,
    steer_toward,
    with_assist,
)

VEHICLES, FRAMES, BUDGET = 100, 1800, 0.15
FRAME_TIME = 1 / 60

PUDDLE, KICKER, PLANAR_KICKER = [SurfaceBand(-2, 2, "puddle")], [RoadRamp(-6, 6, 0.1)], PlanarRamp(0.2)


def drive_road(vehicle: Vehicle) -> None:
    """Bends, hills, kerbs, a puddle and a ramp."""
    s = vehicle.state.s
    env = RoadEnv(
        curvature=math.sin(s / 200) / 200,
        grade=math.sin(s / 90) / 20,
        kerb=1.0,
        bands=PUDDLE if s % 500 < 40 else (),
        ramps=KICKER if s % 900 < 5 else (),
    )
    vehicle.step(DriveInput(throttle=1.0, steer=steer_toward(vehicle.state, 1.0)), env)


def drive_planar(vehicle: Vehicle) -> None:
    """Round a circle that is too tight to take flat out, over dirt and a ramp."""
    state = vehicle.state
    ahead = math.atan2(state.y, state.x) + 0.5
    env = PlanarEnv(
        surface="dirt" if state.x > 30 else "tarmac", ramp=PLANAR_KICKER if abs(state.x) < 1 else None
    )
    steer = steer_toward(state, (60 * math.cos(ahead), 60 * math.sin(ahead)))
    vehicle.step(DriveInput(throttle=1.0, steer=steer), env)


def measure(frame: str, drive: Callable[[Vehicle], None]) -> dict[str, float]:
    specs = islice(cycle([with_assist(preset(), "easy") for preset in PRESETS.values()]), VEHICLES)
    vehicles = [
        create_vehicle("road", spec, at=(37 * n, 0))
        if frame == "road"
        else create_vehicle("planar", spec, at=(n, 60))
        for n, spec in enumerate(specs)
    ]
    shares = []
    for _ in range(FRAMES):
        start = time.perf_counter()
        for vehicle in vehicles:
            drive(vehicle)
            vehicle.drain()
        shares.append((time.perf_counter() - start) / FRAME_TIME)
    return {"median": statistics.median(shares), "p99": statistics.quantiles(shares, n=100)[-1]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    as_json = parser.parse_args().json
    results = {}
    for frame, drive in (("road", drive_road), ("planar", drive_planar)):
        share = results[frame] = measure(frame, drive)
        if not as_json:
            each = share["median"] * FRAME_TIME / VEHICLES * 1e6
            median, slowest = f"{share['median']:.1%}", f"{share['p99']:.1%}"
            print(f"{frame:<7}{median} of a frame (99th percentile {slowest}), {each:.1f} us a vehicle")
    if as_json:
        print(json.dumps(results))
    return int(any(share["median"] >= BUDGET for share in results.values()))


if __name__ == "__main__":
    sys.exit(main())
