"""Directions and curvatures of a line of stations."""

import numpy as np

from fishtail.compute import array_math
from fishtail.compute.records import Floats, Rows


def slope(values: Floats, closed: bool) -> Floats:
    """The derivative per station, by central differences."""
    change: Floats = (np.roll(values, -1) - np.roll(values, 1)) / 2 if closed else np.gradient(values)
    return change


def padded(values: Floats, reach: int, closed: bool) -> Floats:
    return np.pad(values, reach, mode="wrap") if closed else np.pad(values, reach, mode="edge")


def smoothed(values: Floats, reach: int, closed: bool) -> Floats:
    weights = 1 + array_math.cos(np.arange(-reach, reach + 1) * np.pi / (reach + 1))  # a Hann window
    means: Floats = array_math.weighted_runs(padded(values, reach, closed), weights / weights.sum())
    return means


def directions(x: Floats, y: Floats, closed: bool, reach: int = 2) -> Floats:
    steps = np.array([smoothed(slope(values, closed), reach, closed) for values in (x, y)])
    units: Floats = steps / np.maximum(array_math.hypot(*steps), 1e-12)
    return units


def steps_of(stations: Rows, closed: bool) -> Floats:
    """The length of the line at each station."""
    steps: Floats = np.maximum(
        array_math.hypot(slope(stations["line_x"], closed), slope(stations["line_y"], closed)), 1e-6
    )
    return steps


def update_line(stations: Rows, closed: bool) -> None:
    """After the offsets have changed."""
    x = stations["line_x"] = stations["x"] + stations["normal_x"] * stations["offset"]
    y = stations["line_y"] = stations["y"] + stations["normal_y"] * stations["offset"]
    ahead_x, ahead_y = stations["ahead_x"], stations["ahead_y"] = directions(x, y, closed, 1)
    turn = ahead_x * slope(ahead_y, closed) - ahead_y * slope(ahead_x, closed)
    stations["curvature"] = turn / steps_of(stations, closed)
