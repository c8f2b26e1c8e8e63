"""The plan for one vehicle spec on one route: the line to drive, and the speed at each station."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from fishtail.collision.rays import cast_at_level
from fishtail.collision.terrain import NO_SURFACE, Terrain
from fishtail.compute.kernels import entry_kernel
from fishtail.compute.records import Floats, Rows, Table
from fishtail.compute.vectors import Vec3
from fishtail.level.level import Level
from fishtail.level.routes import Route
from fishtail.pilot.corridor import Corridor, find_corridor
from fishtail.pilot.racing_line import COARSEST_STEP, relax_line
from fishtail.pilot.tables import PilotParams, Station
from fishtail.pilot.terrain_speed import terrain_speed_limit
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.parameters import blueprint_of
from fishtail.vehicle.pedals import PURSUIT_TOP_SPEED
from fishtail.vehicle.steering import lock_at
from fishtail.vehicle.tables import VehicleParams
from fishtail.world.storage.body_store import BodyStore
from fishtail.world.storage.spawn_pose import Ground

CORNERING_SHARE = 0.5  # of the friction, which leaves the rest for corrections
BRAKING_SHARE = 0.45  # of the brakes or of the friction, whichever is less

_SIM_SHARES = (0.8, 0.74)  # the same two for `sim` cars, whose tyres have far less grip
_LANE_SPACING, _CIRCUIT_SPACING = 0.5, 2.0  # m
_MAX_STATIONS = 200_000
_EDGE_MARGIN = 0.9  # m, beyond the wheels
_SWERVE_SMOOTHING = 6.0  # m each way, over which a swerve round a wall is smoothed
_LANE_CORNERING = 0.35  # of gravity: a lane is driven for comfort
_LANE_BRAKING = 0.4
_CREST_SHARE = 0.5  # of gravity that a crest may take
_LOCK_SHARE = 0.85
_ROUGH_SPEED = 12.0  # m/s: if the ground limits the speed to less anywhere, the plan is rough


class Plan(NamedTuple):
    stations: Rows
    spacing: float
    inset: float
    rough: bool


@functools.lru_cache(maxsize=64)
def plan_for(level: Level, route: Route, spec: VehicleSpec, gravity: float) -> Plan:
    wanted = max(_LANE_SPACING if route.lane else _CIRCUIT_SPACING, route.length / _MAX_STATIONS)
    steps = COARSEST_STEP * max(round(route.length / wanted / COARSEST_STEP), 4)
    spacing = route.length / steps
    along = np.arange(steps + (not route.closed)) * spacing
    stations: Any = Station.table(len(along))
    stations["x"], stations["y"], stations["z"] = route.sample(along).T
    stations["left"], stations["right"] = route.widths(along)
    ahead = _directions(stations["x"], stations["y"], route.closed)
    stations["normal_x"], stations["normal_y"] = -ahead[1], ahead[0]

    pilot_params: Any = PilotParams.table(1)
    pilot_params["count"], pilot_params["spacing"], pilot_params["closed"] = (
        len(stations),
        spacing,
        route.closed,
    )
    floor = Ground(level, BodyStore(), 0, 0).floor_at(tuple(route.points[0]), spec.roof_height)
    start = floor.height if floor else float(route.points[0, 2])
    half_track = max(axle.track for axle in spec.axles) / 2
    heights, grips = np.zeros((2, len(along)))

    def sample_ground() -> float:
        _update_line_geometry(stations, route.closed)
        return _sample_ground(
            level.terrain, pilot_params, stations, start, max(half_track, 0.5), gravity, heights, grips
        )

    slowest = sample_ground()
    corridor = find_corridor(level.terrain, stations, heights, spacing, route.closed, spec)
    front, towed = _wheelbases(spec)
    if corridor or not route.lane:
        _set_offsets(stations, route, corridor, half_track + _EDGE_MARGIN, (front**2 + towed**2) / 4)
        slowest = sample_ground()
    stations["speed"] = np.where(corridor.must_stop, 0.0, math.inf) if corridor else math.inf
    stations["speed"] = _speed_profile(stations, route, spec, heights, grips, gravity)
    return Plan(stations, spacing, (front**2 - towed**2) / 4, slowest < _ROUGH_SPEED)


def _set_offsets(stations: Any, route: Route, corridor: Corridor | None, margin: float, sweep: float) -> None:
    """Set each station's offset. Walls also narrow its edges, so that a dodge cannot hit one."""
    if corridor:
        stations["left"] = np.minimum(stations["left"], corridor.high + margin)
        stations["right"] = np.minimum(stations["right"], margin - corridor.low)
    if not route.lane:
        x, y = np.zeros((2, len(stations)))
        relax_line(stations, route.closed, margin, sweep, x, y)
    if corridor and (route.lane or np.any(stations["offset"].clip(*corridor[:2]) != stations["offset"])):
        reach = math.ceil(_SWERVE_SMOOTHING * len(stations) / route.length)
        stations["offset"] = _smoothed(stations["offset"].clip(*corridor[:2]), reach, route.closed)


def _wheelbases(spec: VehicleSpec) -> tuple[float, float]:
    """From the unsteered axles to the front one, and from the hitch to the trailer's axles."""
    rear = float(np.mean([axle.x for axle in spec.axles if not axle.steered]))
    trailer = spec.trailer
    return spec.axles[0].x - rear, trailer.kingpin_x - float(
        np.mean([a.x for a in trailer.axles])
    ) if trailer else 0.0


def _slope(values: Floats, closed: bool) -> Floats:
    """The derivative per station, by central differences."""
    slope: Floats = (np.roll(values, -1) - np.roll(values, 1)) / 2 if closed else np.gradient(values)
    return slope


def _smoothed(values: Floats, reach: int, closed: bool) -> Floats:
    padded = np.pad(values, reach, mode="wrap") if closed else np.pad(values, reach, mode="edge")
    weights = np.hanning(2 * reach + 3)[1:-1]
    return np.convolve(padded, weights / weights.sum(), mode="valid").astype(float)


def _directions(x: Floats, y: Floats, closed: bool, reach: int = 2) -> Floats:
    steps = np.array([_smoothed(_slope(values, closed), reach, closed) for values in (x, y)])
    directions: Floats = steps / np.maximum(np.hypot(*steps), 1e-12)
    return directions


def _update_line_geometry(stations: Rows, closed: bool) -> None:
    x = stations["line_x"] = stations["x"] + stations["normal_x"] * stations["offset"]
    y = stations["line_y"] = stations["y"] + stations["normal_y"] * stations["offset"]
    ahead_x, ahead_y = stations["ahead_x"], stations["ahead_y"] = _directions(x, y, closed, 1)
    turn = ahead_x * _slope(ahead_y, closed) - ahead_y * _slope(ahead_x, closed)
    stations["curvature"] = turn / np.maximum(np.hypot(_slope(x, closed), _slope(y, closed)), 1e-6)


def _speed_profile(
    stations: Rows, route: Route, spec: VehicleSpec, heights: Floats, grips: Floats, gravity: float
) -> Floats:
    closed, curvature = route.closed, np.maximum(np.abs(stations["curvature"]), 1e-6)
    steps = np.maximum(np.hypot(_slope(stations["line_x"], closed), _slope(stations["line_y"], closed)), 1e-3)
    vehicle_params = blueprint_of(spec).tuning.view(np.recarray)[0]
    friction = vehicle_params.friction * grips * gravity
    # Side forces high on a narrow track lift the inner wheels before they slide.
    rollover_limit = (
        gravity
        * min(axle.track for axle in spec.axles)
        / 2
        / max(spec.centre_of_mass_height * spec.roll_influence, 1e-6)
    )
    cornering_share, braking_share = _SIM_SHARES if vehicle_params.sim else (CORNERING_SHARE, BRAKING_SHARE)
    cornering = cornering_share * (friction if spec.single_track else np.minimum(friction, rollover_limit))
    braking = braking_share * np.minimum(
        friction, spec.brake_force / (spec.mass + (spec.trailer.mass / 2 if spec.trailer else 0))
    )
    if route.lane:
        cornering, braking = (
            np.minimum(cornering, _LANE_CORNERING * gravity),
            np.minimum(braking, _LANE_BRAKING * gravity),
        )

    crest = -_slope(_smoothed(_slope(heights, closed) / steps, 2, closed), closed) / steps
    speeds = np.sqrt(np.minimum(cornering / curvature, _CREST_SHARE * gravity / np.maximum(crest, 1e-6)))
    if vehicle_params.sim:
        speeds = np.minimum(speeds, _steerable_speeds(vehicle_params, curvature))
    elif (lost := spec.steer_lock - spec.steer_lock_high_speed) > 0:
        spare_lock = _LOCK_SHARE * spec.steer_lock - np.arctan(curvature * _wheelbases(spec)[0])
        speeds = np.minimum(speeds, np.maximum(spare_lock / lost * spec.top_speed, 2.0))
    speeds = np.minimum(speeds, stations["speed"])
    plan: list[float] = np.minimum(speeds, spec.top_speed * PURSUIT_TOP_SPEED).tolist()

    # Backward pass: brake in time, with the friction that cornering leaves. A loop takes two passes.
    used, room = (curvature / np.maximum(cornering, 1e-6)).tolist(), (2 * braking * steps).tolist()
    for i in range((2 * len(plan) if closed else len(plan)) - 2, -1, -1):
        here, squared = i % len(plan), plan[(i + 1) % len(plan)] ** 2
        spare = math.sqrt(max(1 - (squared * used[here]) ** 2, 0.05))
        plan[here] = min(plan[here], math.sqrt(squared + room[here] * spare))
    return np.array(plan)


def _steerable_speeds(vehicle_params: VehicleParams, curvature: Floats) -> Floats:
    """The highest speed at which a `sim` car's steering limit and understeer allow each curvature."""
    speeds = np.geomspace(2 * vehicle_params.top_speed, 2.0, 60)
    locks = np.array([lock_at(vehicle_params, speed) for speed in speeds])
    tightest = (
        _LOCK_SHARE * np.tan(locks) / (vehicle_params.steer_base + vehicle_params.understeer * speeds**2)
    )
    allowed: Floats = np.interp(curvature, np.maximum.accumulate(tightest), speeds)
    return allowed


@entry_kernel
def _sample_ground(
    terrain: Terrain,
    pilot_params: Table[PilotParams],
    stations: Table[Station],
    z: float,
    half_track: float,
    gravity: float,
    heights: Floats,
    grips: Floats,
) -> float:
    """Fill `heights` and `grips` along the line. Return the lowest terrain speed limit."""
    slowest = math.inf
    for i in range(len(stations)):
        top = Vec3(stations[i].line_x, stations[i].line_y, z + 2.5)
        hit = cast_at_level(terrain, top, Vec3(0.0, 0.0, -1.0), 50.0)
        z = z if hit.surface == NO_SURFACE else top.z - hit.distance
        heights[i], grips[i] = z, 1.0 if hit.surface == NO_SURFACE else terrain.materials[hit.surface].grip
        if i % 4 == 0:
            slowest = min(
                slowest, terrain_speed_limit(terrain, pilot_params[0], stations, i, z, half_track, gravity)
            )
    return slowest
