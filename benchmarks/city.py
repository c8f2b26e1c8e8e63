"""The city beside 82 bare cars on Rapier's controller, in one run: at peace, in chaos, and ten times as big.

It also has the level `city` at three stars. With --hours it runs a level for that long, and checks that
nothing has gone wrong.
"""

import argparse
import gc
import itertools
import math
import time
import tracemalloc

import numpy as np
from engines import Rapier
from scenes import circling

import fishtail as ft

TRAFFIC, PEDESTRIANS, PURSUERS = 64, 60, 18
CITY_TRAFFIC, CITY_PEDESTRIANS = 200, 300
THREE_STARS = 80.0  # heat
WARM_UP_TICKS = 1200
ROUND_TICKS = 120
CORNERED = 600  # ticks that a fugitive's taxi may stand


class Fugitive:
    """A player in a taxi, which the pursuers ram and corner. It then gets away to another street."""

    def __init__(self, city: ft.City, number: int, throws: bool) -> None:
        self.city, self.throws, self.stood = city, throws, 0
        self.streets = [each for each in city.level.fixtures if isinstance(each, ft.Street)]
        self.random = np.random.default_rng(number)
        self.car, self.person = city.spawn("taxi", *self.free_street()), city.spawn_person()
        self.person.get_in(self.car, 1)
        self.driver = city.spawn_person(kind="driver")
        self.driver.get_in(self.car)

    def free_street(self) -> tuple[np.ndarray, float]:
        while True:
            street = self.streets[self.random.integers(len(self.streets))]
            way = np.subtract(street.to, street.at) / math.dist(street.to, street.at)
            at = street.at + way * 15 + (2.3 * way[1], -2.3 * way[0], 0)
            if not self.city.overlap(at, 8, against=("vehicles", "people")):
                return at, math.atan2(way[1], way[0])

    def act(self) -> None:
        car, tick = self.car, self.city.tick
        if tick % 6:
            return
        self.stood = self.stood + 6 if car.ground_speed < 1 else max(self.stood - 2, 0)
        if car.health < 60 or car.burning:
            car.repair()
        if self.stood > CORNERED:
            self.stood = 0
            car.place(*self.free_street())
        for seat, person in enumerate((self.driver, self.person)):
            if person.vehicle is None and person.act == "stand":
                person.get_in(car, seat)
        if self.throws:
            self.person.give("grenade", ammo=int(tick % 60 == 0))
            self.person.control(aim=tick * 0.7, fire=tick % 60 == 0, throw_distance=25)


def blocks(count: int) -> ft.Level:
    """A town of `count` blocks each way, laid out as the built-in one is."""
    lines = [(i - count / 2) * 60 for i in range(count + 1)]
    middles = list(itertools.product([line + 30 for line in lines[:-1]], repeat=2))
    parts = [ft.Box(at, (48, 48, 0.1)) for at in middles]
    parts += [ft.Box((x + i, y + j), (20, 20, 15)) for x, y in middles for i in (-12, 12) for j in (-12, 12)]
    spans = [(line, *pair) for line in lines for pair in itertools.pairwise(lines)]
    streets = [ft.Street((x, a), (x, b)) for x, a, b in spans] + [
        ft.Street((a, y), (b, y)) for y, a, b in spans
    ]
    corners = [ft.Marker(at) for at in itertools.product(lines, repeat=2)]
    return ft.Level([ft.Plane(), *parts], fixtures=streets, spawns=corners)


class Scene:
    def __init__(self, level: ft.Level | str, chaos: bool = False, times: int = 1, seed: int = 1) -> None:
        city = self.city = ft.City(level, seed=seed, rules={"infinite_health": True})
        self.fugitives = [Fugitive(city, seed - 1 + number, chaos) for number in range(times)]
        police = PURSUERS // 3 * chaos
        city.populate(TRAFFIC * times, PEDESTRIANS * times, PURSUERS * times - police, police, armed=chaos)
        self.times: list[float] = []

    def tick(self) -> None:
        for fugitive in self.fugitives:
            fugitive.act()
        start = time.perf_counter()
        self.city.step()
        self.times.append(time.perf_counter() - start)


class CityScene(Scene):
    """The level `city`, with a fugitive who is held at three stars, or who has none."""

    def __init__(self, is_wanted: bool = True, seed: int = 1) -> None:
        rules = {"infinite_health": True, "wanted": is_wanted, "arrest_time": 1e6}
        city = self.city = ft.City("city", seed=seed, rules=rules)
        self.fugitives, self.times = [Fugitive(city, seed - 1, False)], []
        city.populate(CITY_TRAFFIC, CITY_PEDESTRIANS)

    def tick(self) -> None:
        if self.city.rules.wanted and self.city.tick % 60 == 0:
            self.fugitives[0].person.heat = THREE_STARS
        super().tick()


def compare(seconds: float, only_city: bool) -> None:
    # Sixteen blocks a side are 10.2 times the area of five. One chase may be calm or wild, so each has ten.
    small = blocks(5)
    groups: dict[str, list[Scene]] = {"city, 3 stars": [CityScene()]}
    if not only_city:
        groups |= {
            "peaceful": [Scene("town")],
            "chaos": [Scene("town", chaos=True)],
            "5 x 5 blocks": [Scene(small, seed=seed) for seed in range(1, 11)],
            "16 x 16 blocks": [Scene(blocks(16), times=10)],
        }
    scenes = [scene for group in groups.values() for scene in group]
    peer, peer_times = Rapier(circling(TRAFFIC + PURSUERS, "flat")), []
    for each in (peer, *scenes):
        for _ in range(WARM_UP_TICKS):
            each.tick()
    gc.collect()
    gc.freeze()
    for _ in range(round(seconds * 60 / ROUND_TICKS)):
        start = time.perf_counter()
        for _ in range(ROUND_TICKS):
            peer.tick()
        peer_times.append((time.perf_counter() - start) / ROUND_TICKS)
        for scene in scenes:
            for _ in range(ROUND_TICKS):
                scene.tick()

    unit, means = float(np.median(peer_times)), {}
    print(f"82 bare cars on Rapier's controller: {unit * 1e6:.0f} us a tick")
    for name, group in groups.items():
        times = np.array([scene.times[WARM_UP_TICKS:] for scene in group])
        mean, worst = means.setdefault(name, times.mean()), np.percentile(times, 99)
        print(
            f"  {name:15} mean {mean * 1e6:5.0f} us, {mean / unit:4.1f} x;  99th percentile"
            f" {worst * 1e6:5.0f} us, {worst / unit:4.1f} x"
        )
    if only_city:
        return
    print(f"Chaos costs {means['chaos'] / means['peaceful']:.2f} x peace.")
    print(f"Ten times the crowd costs {means['16 x 16 blocks'] / means['5 x 5 blocks']:.1f} x.")


def soak(hours: float, chaos: bool, in_city: bool) -> None:
    scene, faults = CityScene(chaos) if in_city else Scene("town", chaos), 0
    city = scene.city
    tracemalloc.start()
    print("minute  vehicles  people  moving  longest wait  towed  faults  memory")
    for second in range(1, round(hours * 3600) + 1):
        for _ in range(60):
            scene.tick()
        scene.times = []
        people, cars = city._context.people, city._context.cars
        places = np.concatenate([people["position"], city.state.position[cars["id"] > 0]])
        faults += sum(not np.isfinite(place).all() or city.level.is_solid_at(place) for place in places)
        if second % 300 == 0:
            gc.collect()
            driven = cars["thought_tick"] > city.tick - 10
            moving, wait = (city.state.ground_speed[driven] > 1).mean(), cars["stuck"][driven].max()
            print(
                f"{second // 60:6} {len(city.vehicles):9} {len(people):7} {moving:7.0%} {wait:11.0f} s"
                f" {city._context.globals.towed:6} {faults:7}"
                f" {tracemalloc.get_traced_memory()[0] / 1e6:5.1f} MB",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=120, help="simulated, of each scene")
    parser.add_argument("--hours", type=float)
    parser.add_argument("--chaos", action="store_true", help="for --hours; in the city, three stars")
    parser.add_argument("--city", action="store_true", help="only the level `city`")
    options = parser.parse_args()
    if options.hours:
        soak(options.hours, options.chaos, options.city)
    else:
        compare(options.seconds, options.city)


if __name__ == "__main__":
    main()
