"""What the view costs with 64 cars sliding about the town's plaza, and then with 150 people and a fight too.

    python benchmarks/view.py [--cars 64] [--city] [--json]

With --city it draws a chase through the level `city`, and the town with as many cars and people on screen.

It draws offscreen at 1280x720 with the HUD on, and waits for each picture. Set LIBGL_ALWAYS_SOFTWARE=1 to
measure software GL on a machine that has a graphics card. Each figure is the best of several runs.
"""

import argparse
import json
import math
import time
from collections.abc import Callable

import numpy as np
from city import THREE_STARS, CityScene

import fishtail as ft
from fishtail.play.screen import Screen
from fishtail.view.stage import Stage
from fishtail.world.drawing import WorldReader

SIZE = (1280, 720)
RUNS, FRAMES, FRAME = 5, 60, 1 / 30
MOST_PYTHON_MS, LEAST_FPS = 4.0, 30.0
PEOPLE = 150
CLASSES = ("muscle", "sedan", "sports", "compact", "taxi", "police-car", "suv", "van")


def fill(world: ft.World, cars: int) -> ft.Vehicle:
    """The followed car looks east at the others, which do donuts. Groups keep them from colliding."""
    followed = world.spawn("muscle", (-55, -3))
    for i in range(cars - 1):
        row, column = divmod(i, 7)
        at = (-14 + 5.5 * row, 3.0 * column - 12)
        world.spawn(CLASSES[i % len(CLASSES)], at, i, group=i + 1).drive(throttle=0.5, steer=1.0, drift=True)
    return followed


def town(cars: int, fighting: bool, crowd: int = PEOPLE) -> tuple[ft.City, int, Callable[[], None]]:
    """The same cars with drivers, and people on foot in front of them, of whom some may shoot and bomb."""
    city = ft.City("town", rules={"infinite_health": True})
    followed = fill(city, cars)
    for car in city.vehicles:
        city.spawn_person((-55, 8), "player" if car is followed else "dummy", group=car.group).get_in(car)
    places = [(-44 + 1.7 * (i // 10), 2.0 * (i % 10) - 12) for i in range(crowd - min(cars, 64))]
    people = [city.spawn_person(at, "pedestrian" if i % 8 else "player") for i, at in enumerate(places)]
    for gunman in people[::8] if fighting else ():
        gunman.give("rifle", 10**6)
        gunman.control(aim=0.0, fire=True)

    def each_frame() -> None:
        if fighting and city.tick % 60 == 0:
            city.explode(
                (-10, city.tick % 23 - 12, 0.5), group=1 + city.tick // 60 * 5 % (cars - 1) if cars > 1 else 0
            )

    return city, followed.driver.id, each_frame


def plaza(cars: int) -> tuple[ft.World, int, Callable[[], None]]:
    return (world := ft.World("town")), fill(world, cars).id, lambda: None


def chase() -> tuple[ft.City, int, Callable[[], None]]:
    scene = CityScene()
    for _ in range(1200):
        scene.tick()
    (fugitive,) = scene.fugitives

    def each_frame() -> None:
        fugitive.act()
        fugitive.person.heat = THREE_STARS

    return scene.city, fugitive.person.id, each_frame


def count_in_picture(stage: Stage, points: np.ndarray) -> int:
    """Within 250 m, even if behind a building."""
    seen = (stage.camera.get_relative_point(stage.scene, tuple(point)) for point in points)
    return sum(point.length() < 250 and stage.camera.node().is_in_view(point) for point in seen)


class DrawnCity:
    def __init__(self, stage: Stage, city: ft.City, followed: int, each_frame: Callable[[], None]) -> None:
        self.stage, self.city, self.followed, self.each_frame = stage, city, followed, each_frame
        self.screen, self.reader = Screen(stage, city.level, city.gravity), WorldReader(city)
        self.times: list[tuple[float, float]] = []
        self.counts: list[list[int]] = []

    def run(self, frames: int) -> None:
        nodes = (self.screen.scene.node, self.screen.hud.node)
        for node in nodes:
            node.unstash()
        for frame in range(frames):
            self.each_frame()
            events, start = self.city.advance(FRAME), time.perf_counter()
            render_state, drawing = self.city._render_state(), self.reader.read()
            self.screen.present(drawing, self.followed, events, FRAME, render_state=render_state)
            presented = time.perf_counter()
            self.stage.picture()
            self.times.append((presented - start, time.perf_counter() - start))
            if frame % 10 == 0:
                on_foot = render_state.people["position"][render_state.people["vehicle"] == 0]
                self.counts.append(
                    [count_in_picture(self.stage, at) for at in (drawing.poses["position"], on_foot)]
                )
        for node in nodes:
            node.stash()

    def result(self) -> dict:
        figures = [*np.mean(self.counts, axis=0), *(1000 * np.median(self.times, axis=0))]
        names = ("cars_on_screen", "people_on_screen", "python_ms", "drawing_ms")
        return {"scene": self.city.level.name} | dict(zip(names, np.round(figures, 1).tolist(), strict=True))


def compare_city(stage: Stage) -> list[dict]:
    """A first run of the chase gives the town its counts. Then the two take turns, under the same load."""
    first, rounds = DrawnCity(stage, *chase()), 2 * RUNS
    first.run(rounds * FRAMES)
    cars, on_foot = np.mean(first.counts, axis=0).round().astype(int).tolist()
    scenes = [DrawnCity(stage, *chase())]
    scenes[0].run(0)
    scenes.append(DrawnCity(stage, *town(cars, False, cars + on_foot)))
    for scene in scenes[::-1] * rounds:
        scene.run(FRAMES)
    return [scene.result() for scene in scenes]


def measure(stage: Stage, name: str, world: ft.World, followed: int, each_frame: Callable[[], None]) -> dict:
    cars = len(world.vehicles)
    screen, reader = Screen(stage, world.level, world.gravity), WorldReader(world)
    python_ms, frame_ms, on_screen = math.inf, math.inf, cars
    for _ in range(RUNS):
        spent, start = 0.0, time.perf_counter()
        for _ in range(FRAMES):
            each_frame()
            events = world.advance(FRAME)
            before = time.thread_time()
            render_state = world._render_state() if isinstance(world, ft.City) else None
            screen.present(reader.read(), followed, events, FRAME, render_state=render_state)
            spent += time.thread_time() - before
            stage.picture()
        python_ms = min(python_ms, 1000 * spent / FRAMES)
        frame_ms = min(frame_ms, 1000 * (time.perf_counter() - start) / FRAMES)
        seen = [
            stage.camera.node().is_in_view(a.node.get_pos(stage.camera))
            for a in screen.scene.actor_set.actors
        ]
        on_screen = min(on_screen, int(np.sum(seen)))
    emitters = screen.scene.emitters
    result = {
        "scene": name,
        "cars": cars,
        "fewest_on_screen": on_screen,
        "marks": emitters.marks.pool.count,
        "puffs": emitters.smoke.pool.count,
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
    parser.add_argument("--city", action="store_true")
    options = parser.parse_args()
    if options.city:
        with Stage.offscreen(SIZE) as stage:
            results = compare_city(stage)
        rows = (
            "{}: {} cars and {} people on screen; Python {} ms, all drawing {} ms".format(*each.values())
            for each in results
        )
        print(json.dumps(results) if options.json else "\n".join(rows))
        return
    with Stage.offscreen(SIZE) as stage:
        renderer, results = (
            stage.renderer,
            [
                measure(stage, "one car", *plaza(1)),
                measure(stage, "cars", *plaza(options.cars)),
                measure(stage, "people", *town(options.cars, fighting=False)),
                measure(stage, "fight", *town(options.cars, fighting=True)),
            ],
        )
    if options.json:
        print(json.dumps({"renderer": renderer, "size": SIZE, "scenes": results}))
        return
    print(f"The town at {SIZE[0]}x{SIZE[1]} on {renderer}")
    print("scene    cars  on screen  marks  puffs  view's Python, ms  frames a second")
    for result in results:
        print("{:7}  {:4}  {:9}  {:5}  {:5}  {:17.2f}  {:15.1f}".format(*result.values()))
    print(
        f"The target for cars: under {MOST_PYTHON_MS:g} ms, and {LEAST_FPS:g} frames a second with physics."
    )


if __name__ == "__main__":
    main()
