"""A racing pilot's plan: the racing line, and a line in each half of the road for running side by side."""

import math
from typing import Any

import numpy as np

from fishtail.compute import array_math
from fishtail.compute.elementary import square
from fishtail.compute.records import Rows
from fishtail.pilot.line_geometry import slope, smoothed, steps_of
from fishtail.pilot.racing.lap_time import AFTER, BEFORE, WIDEST_BUMP, LinePoint, set_speeds, shorten_lap
from fishtail.pilot.racing.limits import SAMPLES, Limits, limits_of
from fishtail.pilot.racing_line import relax_line
from fishtail.pilot.survey import Profile, Survey, banked_limit, wheelbases

# By model, `street` and then `sim`: real tyres need more in hand, since they let go without warning.
_LATERAL_SHARES, _BRAKING_SHARES = (0.95, 0.975), (0.92, 0.95)
_EDGE_GAPS = (0.33, 0.22)  # m beside the body
_SIDE_GAP = 0.55  # m from the body to the middle of the road, when side by side
_CREST_SHARE = 0.5  # of gravity that a crest may take


def racing_lines(survey: Survey, assist: float) -> tuple[Rows, bool]:
    """The stations of the racing line, the left line and the right, and whether the ground is rough."""
    spec, model = survey.spec, survey.spec.model == "sim"
    # The assists are made for a road car's size. What they add to a model car holds only in a steady turn.
    found = limits_of(spec, survey.gravity, assist * (survey.scale == 1))
    limits = found._replace(
        lateral=found.lateral * _LATERAL_SHARES[model], braking=found.braking * _BRAKING_SHARES[model]
    )
    width = max(spec.width, spec.trailer.width if spec.trailer else 0.0)
    size = min(survey.scale, width / 1.8)
    margin, sweep = (
        width / 2 + _EDGE_GAPS[model] * math.sqrt(size),
        math.fsum(square(each) for each in wheelbases(spec)) / 4,
    )
    road = survey.stations.copy()
    if survey.corridor:
        survey.corridor.narrow(road, margin)
    middle, aside = (road["left"] - road["right"]) / 2, width / 2 + _SIDE_GAP * size - margin
    lines, is_rough = [], False
    for side in (0, 1, -1):
        line = road.copy()
        if side:
            line["right" if side > 0 else "left"] = np.maximum(
                -side * middle - aside, 2.01 * margin - road["left" if side > 0 else "right"]
            )
        relax_line(line, survey.route.closed, margin, sweep, *np.zeros((2, len(line))))
        line["left"], line["right"] = road["left"], road["right"]
        profile = survey.profile(line)
        if not side and not line["is_jump"].any():
            points = _timed(survey, line, profile, limits, 1 - assist * model)
            clear = margin + sweep * np.abs(points["curvature"])
            points["low"] = np.minimum(clear - line["right"], line["offset"]) - 1e-3 * size
            points["high"] = np.maximum(line["left"] - clear, line["offset"]) + 1e-3 * size
            tables: Any = (points, LinePoint.table(BEFORE + 2 * WIDEST_BUMP + AFTER))
            shorten_lap(limits, _LATERAL_SHARES[model], survey.route.closed, survey.spacing, *tables)
            line["offset"] = points["offset"]
            profile = survey.profile(line)
        points = _timed(survey, line, profile, limits, 1 - assist * model)
        points["reach"] = np.minimum(points["reach"], limits.speeds[-1])
        line["speed"], line["reach"] = points["speed"], points["reach"]
        times = points["step"] / np.maximum(points["reach"], 0.5)
        line["time"] = np.cumsum(times)
        grip = np.where(points["curvature"] > 0, points["left_grip"], points["right_grip"])
        line["lateral"] = array_math.interp(points["reach"], found.speeds, found.lateral) * grip
        line["braking"] = array_math.interp(points["reach"], found.speeds, found.braking) * np.minimum(
            points["grip"], 1
        )
        for name, slips in zip(("front_slip", "extra_slip", "rear_slip"), found.slips, strict=True):
            line[name] = array_math.interp(points["reach"], found.speeds, slips)
        line["front_transfer"], line["rear_transfer"] = found.front_transfer, found.rear_transfer
        lines.append(line)
        is_rough |= profile.is_rough and not side
    return np.concatenate(lines), is_rough


def warm_up_racing() -> None:
    """Load the planner's kernels, without the test drives that a real plan takes."""
    ones = np.ones(SAMPLES)
    limits = Limits(1.0, ones, ones, ones, np.ones((3, SAMPLES)), 0.0, 0.0)
    points: Any = LinePoint.table(2)
    window: Any = LinePoint.table(BEFORE + 2 * WIDEST_BUMP + AFTER)
    _set_all_speeds(points, limits, 1.0, closed=False)
    shorten_lap(limits, 1.0, False, 1.0, points, window)


def _timed(survey: Survey, line: Rows, profile: Profile, limits: Limits, free: float) -> Any:
    """Banking helps only the share of the cornering that is `free` of the turn assist's own limit."""
    closed, gravity, points = survey.route.closed, survey.gravity, LinePoint.table(len(line))
    for name in ("x", "y", "normal_x", "normal_y", "offset"):
        points[name] = line[name]
    points["curvature"], points["step"] = smoothed(line["curvature"], 1, closed), steps_of(line, closed)
    level, points["grip"] = float(np.median(limits.lateral)), smoothed(profile.grips, 2, closed)
    for name, lean in (("left_grip", -line["bank"]), ("right_grip", line["bank"])):
        flat = level * points["grip"]
        gain = banked_limit(flat, lean, gravity) - flat
        points[name] = np.maximum((flat + np.minimum(gain, gain * free)) / level, 1e-3)
    grades = np.clip(slope(profile.heights, closed) / points["step"], -0.5, 0.5)
    points["grade"] = gravity * smoothed(grades * ~line["is_jump"], 2, closed)
    crests = np.maximum(profile.crests + line["curvature"] * line["bank"], 1e-9)
    points["most"] = np.minimum(
        np.minimum(np.sqrt(_CREST_SHARE * gravity / crests), line["speed"]), 1.05 * limits.speeds[-1]
    )
    points["most"] *= ~survey.corridor.must_stop if survey.corridor else 1
    points["speed"], points["reach"] = points["most"], points["most"] * closed
    share = _LATERAL_SHARES[survey.spec.model == "sim"]
    _set_all_speeds(points, limits, share, closed)
    # A crest lightens the car, and so takes some of its grip.
    lift = square(points["reach"]) * np.maximum(profile.crests, 0) / max(gravity, 1e-9)
    for name in ("left_grip", "right_grip", "grip"):
        points[name] *= 1 - np.minimum(lift, _CREST_SHARE)
    _set_all_speeds(points, limits, share, closed)
    return points


def _set_all_speeds(points: Any, limits: Limits, share: float, closed: bool) -> None:
    """The middle of three laps sees past both ends of a loop."""
    laps: Any = np.tile(points, 3 if closed else 1)
    set_speeds(limits, share, laps)
    points[:] = laps[len(points) * closed :][: len(points)]
