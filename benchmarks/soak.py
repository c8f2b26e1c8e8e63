"""Random crashes, for as long as you like. It fails on a NaN, a launch, or anything that passes a wall.

Each scene is a closed room of thin walls, with vehicles of every class driven at random among loose props.
"""

import argparse
import math
import sys

import numpy as np

import fishtail as ft

SECONDS, LOOK_EVERY = 20, 0.1
CEILING = 30.0  # m
BETWEEN = np.array([10.0, 10.0, 0.0])  # from a vehicle to its prop
# No collision gives a light body more than twice a heavy one's speed. The margin is for spin and for falls.
LAUNCH_RATIO, LAUNCH_MARGIN = 2.0, 15.0
CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (0, 1)], float)
SIDES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (1, 5, 7, 3))


def room(half: float, is_mesh: bool) -> ft.Level:
    if is_mesh:
        triangles = [triangle for a, b, c, d in SIDES for triangle in ((a, b, c), (a, c, d))]
        return ft.Level([ft.Plane(), ft.Mesh(CORNERS * (half, half, CEILING), np.array(triangles))])
    span, out = 2 * half + 1, half + 0.05
    walls = [ft.Box((side * out, 0, 0), (0.1, span, CEILING)) for side in (-1, 1)]
    walls += [ft.Box((0, side * out, 0), (span, 0.1, CEILING)) for side in (-1, 1)]
    return ft.Level([ft.Plane(), *walls, ft.Box((0, 0, CEILING), (span, span, 0.1))])


def soak(seed: int) -> tuple[int, int, list[str]]:
    """Return the scene's vehicle-ticks, collisions and faults."""
    random = np.random.default_rng(seed)
    hz, side = int(random.choice([30, 60, 60, 120, 240])), int(random.integers(3, 8))
    half = 10.0 * side + 5
    world = ft.World(room(half, seed % 2 == 1), hz)
    cars, props = [], []
    for x, y in np.ndindex(side, side):
        at = np.append(20.0 * (np.array([x, y]) - (side - 1) / 2), 0.0)
        name, heading = random.choice(ft.vehicle_names()), random.uniform(-math.pi, math.pi)
        cars.append(world.spawn(name, at, heading, random.uniform(0, 40)))
        if random.random() < 0.4:
            size, shape = random.uniform(0.2, 1.5), random.choice(["box", "barrel", "cone", "ball"])
            props.append(
                world.add_prop(at + BETWEEN, (size,) * 3, random.uniform(30, 300) * size, shape=shape)
            )
    collisions, top_speed = 0, float(world.state.ground_speed.max())
    for look in range(round(SECONDS / LOOK_EVERY)):
        if look % 10 == 0:
            world.controls.throttle[:] = random.uniform(-0.5, 1.5, len(cars)).clip(max=1)
            world.controls.steer[:] = random.uniform(-1, 1, len(cars)) ** 3
        collisions += sum(isinstance(event, ft.Collision) for event in world.step(round(LOOK_EVERY * hz)))
        places = np.array([*world.state.position, *(prop.position for prop in props)])
        speeds = np.linalg.norm([*world.state.velocity, *(prop.velocity for prop in props)], axis=1)
        is_inside = (np.abs(places - (0, 0, CEILING / 2)) < (half, half, CEILING / 2)).all(axis=1)
        limits = np.repeat([top_speed, LAUNCH_RATIO * top_speed], [len(cars), len(props)]) + LAUNCH_MARGIN
        faults = [
            f"seed {seed}, tick {world.tick} at {hz} Hz: {body} is at {place.round(1)}, at {speed:.0f} m/s"
            for body, place, speed, is_right in zip(
                cars + props, places, speeds, is_inside & (speeds < limits), strict=True
            )
            if not is_right
        ]
        if faults:
            break
        top_speed = max(top_speed, speeds[: len(cars)].max())
    return world.tick * len(cars), collisions, faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vehicle-ticks", type=float, default=1e8)
    parser.add_argument("--seed", type=int, default=0, help="of the first scene")
    options = parser.parse_args()
    seed, done, collisions, faults = options.seed, 0, 0, 0
    while done < options.vehicle_ticks:
        ticks, hits, found = soak(seed)
        seed, done, collisions, faults = seed + 1, done + ticks, collisions + hits, faults + len(found)
        for fault in found:
            print(fault, flush=True)
        if seed % 100 == 0:
            print(f"  {done:,} vehicle-ticks", file=sys.stderr)
    scenes = seed - options.seed
    print(f"{scenes:,} scenes, {done:,} vehicle-ticks, {collisions:,} collisions: {faults} faults")
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
