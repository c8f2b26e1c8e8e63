"""Finds the ramps on a line, and the speeds at which a car lands on its road."""

import math

import numpy as np

from fishtail.compute import array_math
from fishtail.compute.elementary import square
from fishtail.compute.records import Floats, Rows
from fishtail.pilot.line_geometry import steps_of
from fishtail.spec.scale import scale_of
from fishtail.spec.vehicle import VehicleSpec

LEAST_DROP = 0.4  # m; a smaller step is rough ground
_STEEPEST = 0.7  # a grade that can be driven
_RAMP_GRADE = 0.03
_FASTEST_RISE = 4.0  # m/s that a ramp may give
_HARDEST_LANDING = 10.0  # m/s into the ground
_STRAY = 2.0  # m from the line, at the end of the flight
_SETTLING = 0.3  # s after it lands, before it steers again
_SPEEDS = array_math.geomspace(5.0, 60.0, 40)
_RUN_UP = 60.0  # m
_GAP_MARGIN = 1.08  # of the least speed that clears a gap


def plan_jumps(stations: Rows, heights: Floats, closed: bool, spec: VehicleSpec, gravity: float) -> None:
    """Set `is_jump`, from each ramp's foot to its landing, with `speed` and `least_speed` there."""
    stations["is_jump"], stations["speed"], stations["least_speed"] = False, math.inf, 0.0
    count, steps, scale = len(stations), steps_of(stations, closed), scale_of(spec)
    drops = (heights - np.roll(heights, -1))[: count - (not closed)]
    for lip in np.flatnonzero(
        drops > np.maximum(LEAST_DROP * scale, _STEEPEST * steps[: len(drops)] / 2)
    ).tolist():
        rises = -drops[np.arange(lip - 1, lip - min(count, 400) if closed else -1, -1) % count]
        if stations["is_jump"][lip] or not len(rises) or rises[0] < -_RAMP_GRADE * steps[lip] or not gravity:
            continue
        # Its way here may lie under what was sampled, or end at that thing's face.
        faces = (
            lip
            - 1
            - np.flatnonzero(np.abs(rises) > np.maximum(LEAST_DROP * scale, _STEEPEST * steps[lip]))[:1]
        )
        if len(faces) and drops[faces[0] % count] < 0 and not stations["is_jump"][faces[0] % count]:
            continue
        grade = max(rises[0], 0.0) / steps[lip]
        foot = lip - int(np.cumprod(rises > _RAMP_GRADE * steps[lip]).sum())
        ahead = np.arange(lip, min(lip + 2000, lip + count if closed else count)) % count
        speeds = _SPEEDS[
            _SPEEDS * grade <= _FASTEST_RISE * (2 if _has_gap(heights[ahead]) else 1)
        ] * math.sqrt(scale)
        speeds = speeds[speeds < 0.85 * spec.top_speed]
        landings = [
            _landing(stations[ahead], heights[ahead], steps[ahead], speed, grade, spec, gravity)
            for speed in speeds
        ]
        if not any(landings):
            continue
        fastest = slowest = max(i for i, each in enumerate(landings) if each)
        while slowest and landings[slowest - 1]:
            slowest -= 1
        least = _GAP_MARGIN * speeds[slowest] * (slowest > 0)
        margin = math.ceil((spec.length + 4 * scale) / steps[lip])
        own = np.arange(foot - margin, lip + landings[fastest] + margin)
        run_up = np.arange(foot - math.ceil(_RUN_UP * scale / steps[lip]), lip + 1)
        own, run_up = (
            each % count if closed else each[(each >= 0) & (each < count)] for each in (own, run_up)
        )
        stations["is_jump"][own] = True
        stations["speed"][own] = (least + speeds[fastest]) / 2 if least else speeds[fastest]
        stations["least_speed"][run_up] = min(least, speeds[fastest])


def _has_gap(heights: Floats) -> bool:
    return bool((np.diff(heights[:200]) > (heights[0] - heights[1]) / 2).any())


def _landing(
    stations: Rows,
    heights: Floats,
    steps: Floats,
    speed: float,
    grade: float,
    spec: VehicleSpec,
    gravity: float,
) -> int:
    """How many stations on from the lip it is under control again, or 0 if it would land badly."""
    scale, distances = scale_of(spec), np.cumsum(steps) - steps[0]
    times = distances / speed * math.hypot(1, grade)
    clearances = heights[0] + grade * distances - gravity * square(times) / 2 - heights
    down = int((clearances[1:] < 0).argmax()) + 1
    end = int(np.searchsorted(distances, distances[down] + spec.length + speed * _SETTLING))
    if clearances[down] >= 0 or end >= len(stations):
        return 0
    # It must clear any wall by a car's length, and roll on from where it lands.
    first = max(int(np.searchsorted(distances, distances[down] - spec.length)) - 1, 1)
    is_even = (np.abs(np.diff(heights[first : end + 1])) < _STEEPEST * steps[first:end] / 2).all()
    rises = np.diff(heights[1:]) > np.maximum(LEAST_DROP * scale, _STEEPEST * steps[1:-1])
    is_trapped = rises[down - 1 : down + math.ceil(_RUN_UP * scale / steps[0])].any()
    impact = (clearances[down - 1] - clearances[down]) / (times[down] - times[down - 1])
    lip, there = stations[0], stations[end]
    x, y = lip["line_x"] + lip["ahead_x"] * distances[end], lip["line_y"] + lip["ahead_y"] * distances[end]
    offset = (x - there["x"]) * there["normal_x"] + (y - there["y"]) * there["normal_y"]
    is_on_road = spec.width / 2 - there["right"] < offset < there["left"] - spec.width / 2
    is_near = math.hypot(x - there["line_x"], y - there["line_y"]) < _STRAY * scale
    return end * bool(
        is_even and not is_trapped and impact < _HARDEST_LANDING * math.sqrt(scale) and is_on_road and is_near
    )
