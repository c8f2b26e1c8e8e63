"""A quasi-steady lap from a car's bench limits, worked out apart from the pilot."""

import functools

import numpy as np
from proving_ground import collisions
from scipy import sparse
from scipy.interpolate import CubicSpline
from scipy.sparse.linalg import spsolve

import fishtail as ft


def _resampled(points, step):
    looped = np.vstack([points, points[:1]])
    along = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(looped, axis=0), axis=1))])
    spline = CubicSpline(along, looped, bc_type="periodic")
    return spline, np.linspace(0, along[-1], round(along[-1] / step), endpoint=False)


def least_curvature(route, margin, step):
    """By Gauss and Newton on the sum of squared curvatures, with an active set for the edges."""
    along = np.linspace(0, route.length, count := round(route.length / step), endpoint=False)
    middle, (left, right) = route.sample(along) @ (1, 1j, 0), route.widths(along)
    across = 1j * np.exp(1j * np.angle(np.roll(middle, -1) - np.roll(middle, 1)))
    offsets, rows = np.zeros(count), np.arange(count)

    def bends(shifted):
        steps = np.diff(np.append(middle + across * shifted, middle[0] + across[0] * shifted[0]))
        return np.angle(steps / np.roll(steps, 1)) / np.sqrt((np.abs(steps) + np.abs(np.roll(steps, 1))) / 2)

    for _ in range(150):
        now, slopes = bends(offsets), sparse.csr_matrix((count, count))
        for moved in (rows[:-3][first::3] for first in range(3)), (rows[[-each]] for each in (1, 2, 3)):
            for columns in moved:
                change = (bends(offsets + 1e-6 * np.isin(rows, columns)) - now) * 1e6
                near = (columns + np.array([[-1], [0], [1]])).ravel() % count
                slopes += sparse.csr_matrix((change[near], (near, np.tile(columns, 3))), (count, count))
        pull = -slopes.T @ now
        free = ~(((offsets >= left - margin) & (pull > 0)) | ((offsets <= margin - right) & (pull < 0)))
        move = spsolve(
            (slopes[:, free].T @ slopes[:, free] + 1e-9 * sparse.eye(free.sum())).tocsc(), pull[free]
        )
        offsets[free] += move * min(1, 0.1 * step / np.abs(move).max())
        offsets = offsets.clip(margin - right, left - margin)
    line = middle + across * offsets
    return np.column_stack([line.real, line.imag])


@functools.cache
def bench_limits(name):
    figures, world = ft.measure(name, ["skidpad_g", "brake_100_0_m"]), ft.World()
    car, speeds = world.spawn(name), [0.0]
    car.drive(throttle=1)
    for _ in range(240):
        world.step(15)
        speeds.append(max(car.speed, speeds[-1] + 1e-6))
    braking = (100 / 3.6) ** 2 / 2 / figures["brake_100_0_m"]
    return figures["skidpad_g"] * 9.81, braking, np.array(speeds), np.gradient(speeds, 0.25)


def quasi_steady_lap(name, line, step=2.0):
    lateral, braking, speeds, gains = bench_limits(name)
    spline, along = _resampled(line, step)
    first, second = spline(along, 1) @ (1, 1j), spline(along, 2) @ (1, 1j)
    curvatures = np.abs((second / first).imag) / np.abs(first) + 1e-9
    plan, count, step = np.minimum(np.sqrt(lateral / curvatures), speeds[-1]), len(along), along[1]
    for way in (1, -1):
        for i in range(0, way * 2 * count, way):
            speed, curvature = plan[i % count], curvatures[i % count]
            spare = np.sqrt(max(1 - (speed**2 * curvature / lateral) ** 2, 0))
            change = min(np.interp(speed, speeds, gains), lateral * spare) if way > 0 else braking * spare
            plan[(i + way) % count] = min(plan[(i + way) % count], np.sqrt(speed**2 + 2 * change * step))
    return float((step / plan).sum())


def raced(level, name, laps=2, hz=60, assist=0, racing=True):
    """A pilot's lap times, the most that a wheel went past an edge, and the count of what it hit."""
    world = ft.World(level, hz)
    car = world.spawn(name, assist=assist)
    world.add_system(ft.Pilot(car, racing=racing))
    race, poses, hits = world.add_system(ft.Race([car], laps=laps)), [], 0
    while not race.finished:
        hits += sum(car.id in each.ids for each in collisions(world.step(hz // 15)))
        poses.append((complex(*car.position[:2]), np.exp(1j * car.heading)))
        assert len(poses) % 100 or race.status(car).stalled_for < 5
    places, headings = np.transpose(poses)
    hubs = [axle.x + 0.5j * side * axle.track for axle in car.spec.axles for side in (1, -1)]
    wheels = (places + np.outer(hubs, headings)).ravel()
    distance, offset = race.route.locate(np.column_stack([wheels.real, wheels.imag]))
    left, right = race.route.widths(distance)
    return (
        race.lap_times(car),
        np.maximum(offset - left, -offset - right).max(),
        hits + race.status(car).cones,
    )
