"""The plan for one vehicle spec on one route: the line to drive, and the speed at each station."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from fishtail.compute import array_math
from fishtail.compute.elementary import square
from fishtail.compute.records import Floats, Rows
from fishtail.level.level import STANDARD_GRAVITY, Level
from fishtail.level.routes import Route
from fishtail.pilot.corridor import Corridor
from fishtail.pilot.line_geometry import smoothed, steps_of
from fishtail.pilot.racing.plan import racing_lines
from fishtail.pilot.racing_line import relax_line
from fishtail.pilot.survey import Profile, Survey, banked_limit, wheelbases
from fishtail.spec.scale import scale_of
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.parameters import blueprint_of
from fishtail.vehicle.pedals import PURSUIT_TOP_SPEED
from fishtail.vehicle.sim.tyre_parameters import tyre_at_rest
from fishtail.vehicle.steering import lock_at
from fishtail.vehicle.tables import VehicleParams

CORNERING_SHARE = 0.5  # of the friction, which leaves the rest for corrections
BRAKING_SHARE = 0.45  # of the brakes or of the friction, whichever is less

_SIM_SHARES = (0.8, 0.74)  # the same two for `sim` cars, whose tyres have far less grip
_MODEL_SCALE, _MODEL_SHARES = (
    0.5,
    (0.5, 0.3),
)  # A model car is very fast for its size, and spins under braking.
_EDGE_MARGIN = 0.9  # m, beyond the wheels
_SWERVE_SMOOTHING = 6.0  # m each way, over which a swerve round a wall is smoothed
_LANE_CORNERING = 0.35  # of gravity: a lane is driven for comfort
_LANE_BRAKING = 0.4
_CREST_SHARE = 0.5  # of gravity that a crest may take
_LOCK_SHARE = 0.85
_LONGEST_LAG, _USUAL_STIFFNESS = 0.007, 20.0  # s for each m/s, and 1/rad
_LEAST_BEND = 1000.0  # m of radius, beyond which a bend is too slight to have an inside


class Plan(NamedTuple):
    stations: Rows
    spacing: float
    inset: float
    lag: float
    rough: bool


@functools.lru_cache(maxsize=64)
def plan_for(
    level: Level, route: Route, spec: VehicleSpec, gravity: float, racing: float | None = None
) -> Plan:
    """For a racing pilot, `racing` is its car's assist."""
    survey, (front, towed) = Survey(level, route, spec, gravity), wheelbases(spec)
    inset, stations, profile, corridor = (
        (square(front) - square(towed)) / 4,
        survey.stations,
        survey.middle,
        survey.corridor,
    )
    if racing is not None:
        stations, is_rough = racing_lines(survey, racing)
        return Plan(stations, survey.spacing, inset, _lag_of(spec), is_rough)
    if corridor or not route.lane:
        margin = max(axle.track for axle in spec.axles) / 2 + _EDGE_MARGIN * math.sqrt(survey.scale)
        _set_offsets(stations, route, corridor, margin, (square(front) + square(towed)) / 4, survey.scale)
        profile = survey.profile(stations)
    if corridor:
        stations["speed"][corridor.must_stop] = 0.0
    stations["speed"] = _speed_profile(stations, route, spec, profile, gravity)
    return Plan(stations, survey.spacing, inset, _lag_of(spec), profile.is_rough)


def _lag_of(spec: VehicleSpec) -> float:
    """Real tyres must take up a slip angle before the path bends, and stiff ones need less of it."""
    if spec.model != "sim":
        return 0.0
    stiffness = tyre_at_rest(spec, spec.rear_tyre, spec.mass * STANDARD_GRAVITY / spec.wheel_count)[1]
    return _LONGEST_LAG * square(min(_USUAL_STIFFNESS / stiffness, 1.0))


def _set_offsets(
    stations: Any, route: Route, corridor: Corridor | None, margin: float, sweep: float, scale: float
) -> None:
    if corridor:
        corridor.narrow(stations, margin)
    if not route.lane:
        x, y = np.zeros((2, len(stations)))
        relax_line(stations, route.closed, margin, sweep, x, y)
    if corridor and (route.lane or np.any(stations["offset"].clip(*corridor[:2]) != stations["offset"])):
        reach = math.ceil(_SWERVE_SMOOTHING * scale * len(stations) / route.length)
        stations["offset"] = smoothed(stations["offset"].clip(*corridor[:2]), reach, route.closed)


def _speed_profile(
    stations: Rows, route: Route, spec: VehicleSpec, profile: Profile, gravity: float
) -> Floats:
    closed, curvature = route.closed, np.maximum(np.abs(stations["curvature"]), 1e-6)
    steps = steps_of(stations, closed)
    vehicle_params = blueprint_of(spec).tuning.view(np.recarray)[0]
    friction = vehicle_params.friction * profile.grips * gravity
    # Side forces high on a narrow track lift the inner wheels before they slide.
    rollover_limit = (
        gravity
        * min(axle.track for axle in spec.axles)
        / 2
        / max(spec.centre_of_mass_height * spec.roll_influence, 1e-6)
    )
    cornering_share, braking_share = _SIM_SHARES if vehicle_params.sim else (CORNERING_SHARE, BRAKING_SHARE)
    if scale_of(spec) < _MODEL_SCALE:
        cornering_share, braking_share = _MODEL_SHARES
    cornering = cornering_share * (friction if spec.single_track else np.minimum(friction, rollover_limit))
    braking = braking_share * np.minimum(
        friction, spec.brake_force / (spec.mass + (spec.trailer.mass / 2 if spec.trailer else 0))
    )
    if route.lane:
        cornering, braking = (
            np.minimum(cornering, _LANE_CORNERING * gravity),
            np.minimum(braking, _LANE_BRAKING * gravity),
        )

    lean = -stations["bank"] * np.clip(stations["curvature"] * _LEAST_BEND, -1, 1)
    level, cornering = np.maximum(cornering, 1e-9), banked_limit(cornering, lean, gravity)
    crest = profile.crests + stations["curvature"] * stations["bank"]
    speeds = np.sqrt(np.minimum(cornering / curvature, _CREST_SHARE * gravity / np.maximum(crest, 1e-6)))
    if vehicle_params.sim:
        # The steering limit is made for level ground, so on banking the pilot turns it off.
        speeds = np.minimum(speeds, _steerable_speeds(vehicle_params, curvature) * np.sqrt(cornering / level))
    elif (lost := spec.steer_lock - spec.steer_lock_high_speed) > 0:
        spare_lock = _LOCK_SHARE * spec.steer_lock - array_math.arctan(curvature * wheelbases(spec)[0])
        speeds = np.minimum(
            speeds, np.maximum(spare_lock / lost * spec.top_speed, 2.0 * math.sqrt(scale_of(spec)))
        )
    speeds = np.minimum(speeds, stations["speed"])
    plan: list[float] = np.minimum(speeds, spec.top_speed * PURSUIT_TOP_SPEED).tolist()

    # Backward pass: brake in time, with the friction that cornering leaves. A loop takes two passes.
    used, room = (curvature / np.maximum(cornering, 1e-6)).tolist(), (2 * braking * steps).tolist()
    for i in range((2 * len(plan) if closed else len(plan)) - 2, -1, -1):
        here, squared = i % len(plan), square(plan[(i + 1) % len(plan)])
        spare = math.sqrt(max(1 - square(squared * used[here]), 0.05))
        plan[here] = min(plan[here], math.sqrt(squared + room[here] * spare))
    return np.array(plan)


def _steerable_speeds(vehicle_params: VehicleParams, curvature: Floats) -> Floats:
    """The highest speed at which a `sim` car's steering limit and understeer allow each curvature."""
    speeds = array_math.geomspace(2 * vehicle_params.top_speed, min(2.0, vehicle_params.top_speed / 10), 60)
    locks = np.array([lock_at(vehicle_params, speed) for speed in speeds])
    tightest = (
        _LOCK_SHARE
        * array_math.tan(locks)
        / (vehicle_params.steer_base + vehicle_params.understeer * square(speeds))
    )
    allowed: Floats = array_math.interp(curvature, np.maximum.accumulate(tightest), speeds)
    return allowed
