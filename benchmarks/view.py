"""What the view costs with 64 cars sliding about the town's plaza.

    python benchmarks/view.py [--cars 64] [--json]

It draws offscreen at 1280x720 with the HUD on, and waits for each picture. Set LIBGL_ALWAYS_SOFTWARE=1 to
measure software GL on a machine that has a graphics card. Each figure is the best of several runs.
"""

import argparse
import json
import math
import time

import numpy as np

import fishtail as ft
from fishtail.play.screen import Screen
from fishtail.view.stage import Stage
from fishtail.world.drawing import WorldReader

SIZE = (1280, 720)
RUNS, FRAMES, FRAME = 5, 60, 1 / 30
MOST_PYTHON_MS, LEAST_FPS = 4.0, 30.0
CLASSES = ("muscle", "sedan", "sports", "compact", "taxi", "police-car", "suv", "van")


def crowd(cars: int) -> tuple[ft.World, ft.Vehicle]:
    """The followed car looks east at the others, which do donuts. Groups keep them from colliding."""
    world = ft.World("town")
    followed = world.spawn("muscle", (-55, -3))
    for i in range(cars - 1):
        row, column = divmod(i, 7)
        at = (-14 + 5.5 * row, 3.0 * column - 12)
        world.spawn(CLASSES[i % len(CLASSES)], at, i, group=i + 1).drive(throttle=0.5, steer=1.0, drift=True)
    return world, followed


def measure(stage: Stage, cars: int) -> dict[str, float]:
    world, followed = crowd(cars)
    screen, reader = Screen(stage, world.level, world.gravity), WorldReader(world)
    python_ms, frame_ms, on_screen = math.inf, math.inf, cars
    for _ in range(RUNS):
        spent, start = 0.0, time.perf_counter()
        for _ in range(FRAMES):
            events = world.advance(FRAME)
            before = time.thread_time()
            screen.present(reader.read(), followed.id, events, FRAME)
            spent += time.thread_time() - before
            stage.picture()
        python_ms = min(python_ms, 1000 * spent / FRAMES)
        frame_ms = min(frame_ms, 1000 * (time.perf_counter() - start) / FRAMES)
        seen = [
            stage.camera.node().is_in_view(a.node.get_pos(stage.camera)) for a in screen.scene.cast.actors
        ]
        on_screen = min(on_screen, int(np.sum(seen)))
    traces = screen.scene.traces
    result = {
        "cars": cars,
        "fewest_on_screen": on_screen,
        "marks": traces.marks.pool.count,
        "puffs": traces.smoke.pool.count,
        "python_ms": round(python_ms, 2),
        "fps": round(1000 / frame_ms, 1),
    }
    screen.scene.node.remove_node()
    screen.hud.node.remove_node()
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cars", type=int, default=64)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with Stage.offscreen(SIZE) as stage:
        renderer, results = stage.renderer, [measure(stage, cars) for cars in (1, options.cars)]
    if options.json:
        print(json.dumps({"renderer": renderer, "size": SIZE, "scenes": results}))
        return
    print(f"The town at {SIZE[0]}x{SIZE[1]} on {renderer}")
    print("cars  on screen  marks  puffs  view's Python, ms  frames a second")
    for result in results:
        print("{:4}  {:9}  {:5}  {:5}  {:17.2f}  {:15.1f}".format(*result.values()))
    print(
        f"Targets: under {MOST_PYTHON_MS:g} ms, and {LEAST_FPS:g} frames a second with physics and drawing."
    )


if __name__ == "__main__":
    main()
