"""Ways to measure a level as a wheel would meet it."""

import os
from pathlib import Path

import numpy as np
import pytest

import fishtail as ft

FIXTURES = Path(__file__).parent / "level" / "fixtures"


def sample(name):
    if not os.environ.get("FISHTAIL_SAMPLE_DATA"):
        pytest.skip("FISHTAIL_SAMPLE_DATA is not set")
    return Path(os.environ["FISHTAIL_SAMPLE_DATA"]) / name


def ground(level, places, above=2.0):
    """The heights and the surfaces under places: from the sky, or from just over their z."""
    places = np.atleast_2d(np.array(places, float))
    start = np.add(places, (0, 0, above)) if places.shape[1] == 3 else np.insert(places, 2, 9000.0, axis=1)
    hits = ft.World(level).raycast(start, (0, 0, -1), against="level")
    return start[:, 2] - hits.distance, np.array([surface.name for surface in level.surfaces] + [""])[
        hits.surface
    ]


def across(route, distances, offsets):
    """Points to the left of a route."""
    # A chord's heading, since the route's own jumps at each point and would swing a wide offset.
    ahead = route.sample(distances + 0.75) - route.sample(distances - 0.75)
    headings = np.arctan2(ahead[:, 1], ahead[:, 0])
    left = np.column_stack([-np.sin(headings), np.cos(headings), np.tan(route.bankings(distances))])
    return route.sample(distances) + np.reshape(offsets, (-1, 1)) * left


def radii(route):
    steps = np.diff(route.points[:, 0] + 1j * route.points[:, 1])
    return np.abs(steps[1:]) / np.maximum(np.abs(np.angle(steps[1:] / steps[:-1])), 1e-9)


def assert_drivable(level, bump=0.02):
    """Tarmac from edge to edge, with no step in it, and something to run wide on."""
    route = level.routes["main"]
    along = np.arange(0, route.length, 0.37)
    left, right = route.widths(along)
    for offsets in (0 * left, 0.5 * left, 0.95 * left, -0.5 * right, -0.95 * right):
        places = across(route, along, offsets)
        heights, surfaces = ground(level, places)
        assert set(surfaces) == {"tarmac"}
        aside, _ = ground(level, np.add(places, (0.02, 0.02, 0)))
        assert np.abs(aside - heights).max() < bump
    assert np.abs(ground(level, route.points)[0] - route.points[:, 2]).max() < 2 * bump
    assert np.isfinite(ground(level, across(route, along, left + 30)[:, :2])[0]).all()


def follow(level, speed, seconds):
    """Steer a car along the main route. Gives the distance made good and all that its wheels touched."""
    world, route = ft.World(level), level.routes["main"]
    car, touched, passed = world.spawn("compact"), set(), []
    for _ in range(seconds * 20):
        passed.append(float(route.locate(car.position).distance))
        x, y, _ = route.sample(passed[-1] + 8) - car.position
        error = np.angle(complex(x, y) / np.exp(1j * car.heading))
        car.drive(throttle=np.clip(speed - car.speed, -1, 1), steer=np.clip(2.5 * error, -1, 1))
        assert not [event for event in world.step(3) if isinstance(event, ft.Collision)]
        touched |= {wheel.surface if wheel.contact else "air" for wheel in car.wheels}
    return np.ptp(np.unwrap(passed, period=route.length)), touched
