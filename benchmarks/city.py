"""The city beside 82 bare cars on Rapier's controller, in one run: at peace, in chaos, and ten times as big.

With --hours it runs the town for that long, and checks that nothing has gone wrong.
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
WARM_UP_TICKS = 1200
ROUND_TICKS = 120
TOUR = [(30, -30), (30, 90), (150, 90), (150, -90), (-150, -90), (-150, 150), (-30, 150), (-30, -30)]


class Tourist:
    """A player who drives round and round with the pursuers after it, and may throw a grenade a second."""

    def __init__(self, city: ft.City, tour: list[tuple[float, float]], throws: bool) -> None:
        self.city, self.tour, self.throws, self.leg, self.stood = city, tour, throws, 0, 0
        self.car = city.spawn("suv", at=tour[-1])
        self.person = city.spawn_person()
        self.person.get_in(self.car)

    def act(self) -> None:
        car, tick = self.car, self.city.tick
        if tick % 6:
            return
        x, y = self.tour[self.leg] - car.position[:2]
        self.leg = (self.leg + (math.hypot(x, y) < 9)) % len(self.tour)
        turn = math.remainder(math.atan2(y, x) - car.heading, math.tau)
        car.drive(throttle=0.3 * (min(14, 4 + math.hypot(x, y) / 2) - car.speed), steer=2 * turn)
        self.stood = self.stood + 6 if car.ground_speed < 1 else 0
        if car.health < 50:
            car.repair()
        if self.stood > 240:
            car.reset()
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
    streets = [ft.Street((x, a), (x, b)) for x, a, b in spans] + [ft.Street((a, y), (b, y)) for y, a, b in spans]
    corners = [ft.Marker(at) for at in itertools.product(lines, repeat=2)]
    return ft.Level([ft.Plane(), *parts], fixtures=streets, spawns=corners)


class Scene:
    def __init__(self, level: ft.Level | str, chaos: bool = False, shifts: tuple = ((0, 0),)) -> None:
        city = self.city = ft.City(level, seed=1, rules={"infinite_health": True})
        tours = [[(x + dx, y + dy) for x, y in TOUR] for dx, dy in shifts]
        self.tourists = [Tourist(city, tour, chaos) for tour in tours]
        police, times = PURSUERS // 3 * chaos, len(shifts)
        city.populate(TRAFFIC * times, PEDESTRIANS * times, PURSUERS * times - police, police, armed=chaos)
        self.times: list[float] = []
        self.substeps: list[int] = []

    def tick(self) -> None:
        for tourist in self.tourists:
            tourist.act()
        start = time.perf_counter()
        self.city.step()
        self.times.append(time.perf_counter() - start)
        contacts = self.city._simulation.contacts
        self.substeps.append(contacts.substeps if contacts.arenas else 1)


def compare(seconds: float) -> None:
    # Sixteen blocks a side are 10.2 times the area of five.
    shifts = tuple((30 + 300 * i, 30 + 300 * j) for i in (-1, 0, 1) for j in (-1, 0, 1))
    scenes = {
        "peaceful": Scene("town"),
        "chaos": Scene("town", chaos=True),
        "5 x 5 blocks": Scene(blocks(5)),
        "16 x 16 blocks": Scene(blocks(16), shifts=(*shifts, (-150, -150))),
    }
    peer, peer_times = Rapier(circling(TRAFFIC + PURSUERS, "flat")), []
    for each in (peer, *scenes.values()):
        for _ in range(WARM_UP_TICKS):
            each.tick()
    gc.collect()
    gc.freeze()
    for _ in range(round(seconds * 60 / ROUND_TICKS)):
        start = time.perf_counter()
        for _ in range(ROUND_TICKS):
            peer.tick()
        peer_times.append((time.perf_counter() - start) / ROUND_TICKS)
        for scene in scenes.values():
            for _ in range(ROUND_TICKS):
                scene.tick()

    unit, means = float(np.median(peer_times)), {}
    print(f"82 bare cars on Rapier's controller: {unit * 1e6:.0f} us a tick")
    for name, scene in scenes.items():
        times, steps = np.array(scene.times[WARM_UP_TICKS:]), np.array(scene.substeps[WARM_UP_TICKS:])
        mean, worst = means.setdefault(name, times.mean()), np.percentile(times, 99)
        print(
            f"  {name:15} mean {mean * 1e6:5.0f} us, {mean / unit:4.1f} x;  99th percentile {worst * 1e6:5.0f} us,"
            f" {worst / unit:4.1f} x;  one physics step in {(steps == 1).mean():.1%} of ticks"
        )
    print(f"Chaos costs {means['chaos'] / means['peaceful']:.2f} x peace.")
    print(f"Ten times the crowd costs {means['16 x 16 blocks'] / means['5 x 5 blocks']:.1f} x.")


def soak(hours: float, chaos: bool) -> None:
    scene, faults = Scene("town", chaos), 0
    city = scene.city
    tracemalloc.start()
    print("minute  vehicles  people  moving  longest wait  towed  faults  memory")
    for second in range(1, round(hours * 3600) + 1):
        for _ in range(60):
            scene.tick()
        scene.times, scene.substeps = [], []
        people, cars = city._core.people, city._core.cars
        places = np.concatenate([people["position"], city.state.position[cars["id"] > 0]])
        faults += sum(not np.isfinite(place).all() or city.level.is_solid_at(place) for place in places)
        if second % 300 == 0:
            gc.collect()
            driven = cars["thought_tick"] > city.tick - 10
            moving, wait = (city.state.ground_speed[driven] > 1).mean(), cars["stood"][driven].max()
            print(
                f"{second // 60:6} {len(city.vehicles):9} {len(people):7} {moving:7.0%} {wait:11.0f} s"
                f" {city._core.ledger.towed:6} {faults:7} {tracemalloc.get_traced_memory()[0] / 1e6:5.1f} MB",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=120, help="simulated, of each scene")
    parser.add_argument("--hours", type=float)
    parser.add_argument("--chaos", action="store_true", help="for --hours")
    options = parser.parse_args()
    soak(options.hours, options.chaos) if options.hours else compare(options.seconds)


if __name__ == "__main__":
    main()
