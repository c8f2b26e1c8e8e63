"""Laps the circuit by model predictive path integral control (MPPI), with the simulation as its own model.

Ten times a second it copies the live world 1,000 times, tries random controls in each copy for a second, and
drives by their average, weighted by cost. Run it with `python examples/mppi.py`.
"""

import argparse
import time

import numpy as np

import fishtail as ft

TICKS = 6  # for which a control is held: 0.1 s
HORIZON = 10  # controls in a rollout
NOISE = np.array([0.35, 0.3])  # standard deviations of the throttle and the steering
TEMPERATURE = 0.5  # in units of cost, which are metres of progress
MARGIN = 1.6  # m from the car's middle to the road's edge
CORNERING, BRAKING = 9.0, 7.5  # m/s^2, for the speed that a rollout may end at


def speed_limits(route, along):
    """A second is too short to see a braking point, so this stands for the road beyond the horizon."""
    turn = (route.headings(along + 15) - route.headings(along - 15) + np.pi) % (2 * np.pi) - np.pi
    corner_speeds_squared = CORNERING * 30 / np.maximum(np.abs(turn), 1e-3)
    ahead = (along - along[:, None]) % route.length
    return np.sqrt((corner_speeds_squared + 2 * BRAKING * ahead).min(axis=1))


def progress(route, before, after):
    return (after - before + route.length / 2) % route.length - route.length / 2


def past_edge(route, points, margin=0.0):
    """How far along the route each point is, and how far it is outside the road less `margin`."""
    distance, offset = route.locate(points)
    left, right = route.widths(distance)
    return distance, np.maximum(np.maximum(offset - left, -offset - right) + margin, 0)


class Mppi:
    def __init__(self, live, car, rollouts, seed):
        self.live, self.car, self.route = live, car, live.level.routes[0]
        self.worlds, self.random = ft.Worlds(live, rollouts), np.random.default_rng(seed)
        self.plan = np.zeros((HORIZON, 2))
        self.along = np.arange(0, self.route.length, 2.0)
        self.limits = speed_limits(self.route, self.along)

    def control(self):
        """The throttle and the steering for the next `TICKS`."""
        noise = self.random.standard_normal((len(self.worlds), HORIZON + 1, 2))
        tries = np.clip(self.plan + (noise[:, 1:] + noise[:, :-1]) * NOISE / np.sqrt(2), -1, 1)
        costs = self.costs(tries)
        plan = np.average(tries, axis=0, weights=np.exp((costs.min() - costs) / TEMPERATURE))
        self.plan = np.vstack([plan[1:], plan[-1]])
        return plan[0]

    def costs(self, tries):
        worlds, route, index = self.worlds, self.route, self.car.index
        worlds.reset(source=self.live)
        costs = np.zeros(len(worlds))
        for step in range(HORIZON):
            worlds.controls.throttle[:, index], worlds.controls.steer[:, index] = tries[:, step].T
            worlds.step(TICKS)
            if step % 3 == 0 and step:  # Reading runs on one core, so it is done only three times.
                distance, outside = past_edge(route, worlds.state.position[:, index], MARGIN)
                costs += 30 * outside
        costs -= progress(route, route.locate(self.car.position).distance, distance)
        # The end must be a state that it can go on from: slow enough, and moving along the road.
        east, north, _ = worlds.state.velocity[:, index].T
        costs += np.maximum(np.hypot(east, north) - np.interp(distance, self.along, self.limits), 0) ** 2
        heading = route.headings(distance + 5)
        return costs + 0.3 * (north * np.cos(heading) - east * np.sin(heading)) ** 2


def drive(rollouts=1000, seconds=120.0, seed=0):
    """One lap from a standing start, or `seconds` of it. Returns metres, seconds and seconds off road."""
    live = ft.World("circuit")
    car = live.spawn("gt")
    mppi, route = Mppi(live, car, rollouts, seed), live.level.routes[0]
    metres, off_road, distance = 0.0, 0.0, route.locate(car.position).distance
    while metres < route.length and live.time < seconds:
        car.drive(*mppi.control())
        hubs = []
        for _ in range(TICKS):
            live.step()
            hubs.append([wheel.position for wheel in car.wheels])
        off_road += past_edge(route, hubs)[1].any(axis=1).sum() / live.hz
        before, distance = distance, route.locate(car.position).distance
        metres += progress(route, before, distance)
    return metres, live.time, off_road


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rollouts", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    drive(options.rollouts, seconds=0.1)  # so that compiling is not timed
    wall, processor = time.perf_counter(), time.process_time()
    metres, seconds, off_road = drive(options.rollouts, seed=options.seed)
    wall, processor = (time.perf_counter() - wall) / seconds, (time.process_time() - processor) / seconds
    print(f"{metres:.0f} m in {seconds:.1f} s, with a wheel off the road for {off_road:.2f} s")
    print(f"A simulated second took {wall:.2f} s by the clock, and {processor:.2f} s of processor time")
