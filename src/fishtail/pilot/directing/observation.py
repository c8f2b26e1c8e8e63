"""The observation that a provider receives: driving facts in plain JSON, and the menu of intents."""

import math
from typing import Any

import numpy as np

from fishtail.compute import elementary
from fishtail.pilot.pilot import Pilot
from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World

Observation = dict[str, Any]

VERSION = 1
END_ZONE = 1.5  # m short of the goal, from where a stop counts as arriving

OBJECTIVE = "Keep moving along the route until its end, then stop."
MENU = {
    "cruise": "Drive on at the advised speed. Choose this when the way ahead is clear and gentle.",
    "cautious": "Drive on at half that speed. Choose this when the ground ahead is steep, tilted or rough.",
    "stop": "Stop. Choose this only for an occupied crossing or at the route's end.",
}

_AHEAD = np.linspace(0.0, 16.0, 9)  # m
_HEADROOM, _DEPTH = 2.5, 8.0  # m above and below the last height, in which the next is looked for
_BLOCKED_SPEED = 1.0  # m/s: a lower traffic speed limit means that the way is blocked
_STANDING = 0.2  # m/s
_UNSTABLE_ROLL, _UNSTABLE_PITCH = 0.4, 0.6


def observe(world: World, car: Vehicle, pilot: Pilot) -> Observation:
    """No ids, names or coordinates: only what a driver could see or feel."""
    state, left, wheels = pilot.state, pilot.remaining, car.wheels
    grounded, lengths = sum(wheel.contact for wheel in wheels), [wheel.suspension_length for wheel in wheels]
    # Ignore one lifted wheel at rest, or a model that stopped for it would never start again.
    is_grounded = grounded == len(wheels) or (grounded >= 3 and car.ground_speed < _STANDING)
    stable = is_grounded and abs(car.roll) < _UNSTABLE_ROLL and abs(car.pitch) < _UNSTABLE_PITCH
    at_end, traffic = left < END_ZONE, math.isfinite(state["traffic_speed"])
    may_stop = at_end or traffic or not stable
    facts = {
        "version": VERSION,
        "route": {
            "objective": OBJECTIVE,
            "progress_m": pilot.progress,
            "remaining_m": left,
            "lane_error_m": pilot.lane_error,
            "at_end": at_end,
        },
        "intent": pilot.intent,
        "speed_mps": car.speed,
        "traffic": {"ahead": traffic, "crossing_occupied": state["traffic_speed"] < _BLOCKED_SPEED},
        "terrain": {
            **_ground_ahead(world, car, pilot),
            "advised_speed_mps": state["terrain_speed"],
            "ground_speed_mps": car.ground_speed,
            "pitch_deg": math.degrees(car.pitch),
            "roll_deg": math.degrees(car.roll),
            "wheels_in_air": len(wheels) - grounded,
            "suspension_span_m": max(lengths) - min(lengths),
            "stable": stable,
        },
        "menu": {name: meaning for name, meaning in MENU.items() if may_stop or name != "stop"},
    }
    observation: Observation = _rounded(facts)
    return observation


def _ground_ahead(world: World, car: Vehicle, pilot: Pilot) -> dict[str, float]:
    """The worst of the next 16 m, from three rows of nine heights."""
    route, half_track = pilot.route, max(car.spec.width / 2 - 0.1, 0.5)
    along = pilot.progress + _AHEAD
    headings, heights = route.headings(along), [np.full(3, car.position[2])]
    for (x, y, _), heading in zip(route.sample(along), headings, strict=True):
        across = np.array([half_track, 0.0, -half_track])
        tops = [
            x - across * elementary.sin(heading),
            y + across * elementary.cos(heading),
            heights[-1] + _HEADROOM,
        ]
        hits = world.raycast(np.column_stack(tops), (0, 0, -1), _DEPTH, against="level")
        heights.append(hits.point[:, 2])
    left, middle, right = np.array(heights[1:]).T
    grades = np.diff(middle) / _AHEAD[1]
    return {
        "grade": grades[np.abs(grades).argmax()],
        "cross_slope": np.abs(left - right).max() / (2 * half_track),
        "roughness_m": max(np.abs(np.diff(middle, 2)).max(), np.abs(left + right - 2 * middle).max()) / 2,
    }


def _rounded(value: Any) -> Any:
    """Round floats to two decimals, and turn infinities into None."""
    if isinstance(value, dict):
        return {name: _rounded(each) for name, each in value.items()}
    if isinstance(value, float):
        return round(float(value), 2) + 0.0 if math.isfinite(value) else None
    return value
