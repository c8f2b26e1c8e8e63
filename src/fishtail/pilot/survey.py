"""The ground along a line: its heights, grip, banking and jumps, and the corridor between its walls."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fishtail.collision.rays import cast_at_level
from fishtail.collision.terrain import NO_SURFACE, Terrain
from fishtail.compute.kernels import entry_kernel
from fishtail.compute.records import Floats, Rows, Table
from fishtail.compute.vectors import Vec3, dot
from fishtail.level.level import Level
from fishtail.level.routes import Route
from fishtail.pilot.corridor import Corridor, find_corridor
from fishtail.pilot.jumps import plan_jumps
from fishtail.pilot.line_geometry import directions, padded, slope, smoothed, steps_of, update_line
from fishtail.pilot.racing_line import COARSEST_STEP
from fishtail.pilot.tables import PilotParams, Station
from fishtail.pilot.terrain_speed import terrain_speed_limit
from fishtail.spec.scale import scale_of
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.storage.body_store import BodyStore
from fishtail.world.storage.spawn_pose import Ground

_LANE_SPACING, _CIRCUIT_SPACING = 0.5, 2.0  # m
_MAX_STATIONS = 200_000
_ROUGH_SPEED = 12.0  # m/s: if the ground limits the speed to less anywhere, the line is rough
_STEADY_REACH, _STEADY_SLOPE = 10.0, 0.06  # m each way in which a cross slope that is banking varies by less
_HEADROOM = 2.5  # m
_MOST_LOAD = 1.6  # weights


class Profile(NamedTuple):
    """Of the ground under one line, by station."""

    heights: Floats
    grips: Floats
    crests: Floats  # the vertical curvature, positive where the car is lightened
    is_rough: bool


class Survey:
    """One vehicle's survey of a route. `stations` are those of the route's own middle."""

    def __init__(self, level: Level, route: Route, spec: VehicleSpec, gravity: float) -> None:
        self.level, self.route, self.spec, self.gravity, self.scale = (
            level,
            route,
            spec,
            gravity,
            scale_of(spec),
        )
        width = float(np.median(route.left + route.right))
        wanted = (
            _LANE_SPACING * self.scale
            if route.lane
            else min(_CIRCUIT_SPACING * self.scale, max(width / 5, 0.3 * self.scale))
        )
        steps = COARSEST_STEP * max(
            round(route.length / max(wanted, route.length / _MAX_STATIONS) / COARSEST_STEP), 4
        )
        self.spacing = route.length / steps
        along = np.arange(steps + (not route.closed)) * self.spacing
        stations: Any = Station.table(len(along))
        stations["x"], stations["y"], stations["z"] = route.sample(along).T
        stations["left"], stations["right"] = route.widths(along)
        ahead = directions(stations["x"], stations["y"], route.closed)
        stations["normal_x"], stations["normal_y"] = -ahead[1], ahead[0]
        self.stations, self._is_banked = stations, route.bankings(along) != 0
        floor = Ground(level, BodyStore(), 0, 0).floor_at(tuple(route.points[0]), spec.roof_height)
        self._start = floor.height if floor else float(route.points[0, 2])
        self.middle = self.profile(stations)
        self.corridor: Corridor | None = find_corridor(
            level.terrain, stations, self.middle.heights, self.spacing, route.closed, spec
        )

    def profile(self, stations: Rows) -> Profile:
        """Also set each station's line, banking and jump, and the speed that jumps allow."""
        closed, (heights, grips, cambers) = self.route.closed, np.zeros((3, len(stations)))
        update_line(stations, closed)
        tables: Any = stations
        _sample_ground(
            self.level.terrain, tables, self._start, _HEADROOM * self.scale, heights, grips, cambers
        )
        reach = math.ceil(_STEADY_REACH * self.scale / self.spacing)
        is_steady = (
            np.ptp(sliding_window_view(padded(cambers, reach, closed), 2 * reach + 1), axis=1) < _STEADY_SLOPE
        )
        stations["bank"] = smoothed(cambers * (is_steady | self._is_banked), 2, closed)
        plan_jumps(stations, heights, closed, self.spec, self.gravity)
        steps = np.maximum(steps_of(stations, closed), 1e-3 * self.scale)
        crests = -slope(smoothed(slope(heights, closed) / steps, 2, closed), closed) / steps
        params: Any = PilotParams.table(1)
        params["count"], params["spacing"], params["closed"], params["scale"] = (
            len(stations),
            self.spacing,
            closed,
            self.scale,
        )
        half_track = max(max(axle.track for axle in self.spec.axles) / 2, 0.5 * self.scale)
        slowest = _slowest_ground(self.level.terrain, params, tables, heights, half_track, self.gravity)
        return Profile(
            heights, grips, crests * ~stations["is_jump"], slowest < _ROUGH_SPEED * math.sqrt(self.scale)
        )


def wheelbases(spec: VehicleSpec) -> tuple[float, float]:
    """From the unsteered axles to the front one, and from the hitch to the trailer's axles."""
    rear, trailer = float(np.mean([axle.x for axle in spec.axles if not axle.steered])), spec.trailer
    towed = trailer.kingpin_x - float(np.mean([axle.x for axle in trailer.axles])) if trailer else 0.0
    return spec.axles[0].x - rear, towed


def banked_limit(level: Floats | float, lean: Floats, gravity: float) -> Floats:
    """The lateral acceleration on a slope of `lean` into the bend, for tyres that give `level` on the flat.

    Banking also presses the car down, which adds grip only as far as its springs have travel to give.
    """
    friction, cos = level / max(gravity, 1e-9), 1 / np.sqrt(1 + lean * lean)
    free = (level + gravity * lean) / np.maximum(1 - friction * lean, 1e-3)
    limit: Floats = np.maximum(np.minimum(free, _MOST_LOAD * level / cos + gravity * lean), 0.1 * level)
    return limit


@entry_kernel
def _sample_ground(
    terrain: Terrain,
    stations: Table[Station],
    z: float,
    headroom: float,
    heights: Floats,
    grips: Floats,
    cambers: Floats,
) -> None:
    for i in range(len(stations)):
        station = stations[i]
        top = Vec3(station.line_x, station.line_y, z + headroom)
        hit = cast_at_level(terrain, top, Vec3(0.0, 0.0, -1.0), 50.0)
        heights[i], grips[i] = z, 1.0
        if hit.surface != NO_SURFACE:
            heights[i] = z = top.z - hit.distance
            grips[i] = terrain.materials[hit.surface].grip
            cambers[i] = dot(hit.normal, Vec3(station.ahead_y, -station.ahead_x, 0.0)) / max(
                hit.normal.z, 0.1
            )


@entry_kernel
def _slowest_ground(
    terrain: Terrain,
    pilot_params: Table[PilotParams],
    stations: Table[Station],
    heights: Floats,
    half_track: float,
    gravity: float,
) -> float:
    slowest = math.inf
    for i in range(0, len(stations), 4):
        limit = terrain_speed_limit(terrain, pilot_params[0], stations, i, heights[i], half_track, gravity)
        slowest = min(slowest, limit)
    return slowest
