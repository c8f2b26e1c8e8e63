"""The speed limit on rough ground, from three rows of nine height samples over the next 16 m."""

import math
from typing import NamedTuple

from fishtail.collision.rays import cast_at_level
from fishtail.collision.terrain import NO_SURFACE, Terrain
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.vectors import Vec3
from fishtail.pilot.tables import PilotParams, Station, station_at

CRAWL_SPEED = 1.5  # m/s: the lowest terrain limit

_ROWS, _ROW_SPACING = 9, 2.0
_HEADROOM, _DEPTH = 2.5, 8.0  # m above and below the last height, in which the next is looked for
_GENTLE_GRADE, _GENTLE_CAMBER, _SMOOTH = 0.1, 0.08, 0.02  # none of these limits the speed
_GRADE_SPEED, _CAMBER_SPEED = 1.2, 0.6  # m/s, divided by the slope in excess of gentle
_HEAVE = 0.3  # the share of gravity that crests and dips may take or add
_BRAKING = 0.2  # of gravity


class CrossSection(NamedTuple):
    height: float
    camber: float
    roughness: float


@outlined_kernel
def terrain_speed_limit(
    terrain: Terrain,
    pilot_params: PilotParams,
    stations: Table[Station],
    number: int,
    z: float,
    half_track: float,
    gravity: float,
) -> float:
    """The highest speed from which the car can still brake to each limit ahead."""
    speed, last, last_grade = math.inf, CrossSection(z, 0.0, 0.0), 0.0
    scale, pace = pilot_params.scale, math.sqrt(pilot_params.scale)
    stride = max(round(_ROW_SPACING * scale / pilot_params.spacing), 1)
    run = stride * pilot_params.spacing
    for row in range(_ROWS):
        station = stations[station_at(pilot_params, number + row * stride)]
        if station.is_jump:  # which has its own speed
            break
        section = _cross_section_at(terrain, station, last, half_track, scale)
        grade = (section.height - last.height) / run if row else 0.0
        bend = max(abs(grade - last_grade) / run if row > 1 else 0.0, section.roughness / run**2)
        if not pilot_params.closed and number + row * stride >= pilot_params.count:
            break
        limit = min(
            _GRADE_SPEED * pace / max(abs(grade) - _GENTLE_GRADE, 1e-6),
            _CAMBER_SPEED * pace / max(abs(section.camber - station.bank) - _GENTLE_CAMBER, 1e-6),
            math.sqrt(_HEAVE * gravity / max(bend - _SMOOTH * scale / run**2, 1e-9)),
        )
        speed = min(
            speed,
            math.sqrt(max(limit, CRAWL_SPEED * pace) ** 2 + 2.0 * _BRAKING * gravity * max(row - 2, 0) * run),
        )
        last, last_grade = section, grade
    return speed


@kernel
def _cross_section_at(
    terrain: Terrain, station: Station, last: CrossSection, half_track: float, scale: float
) -> CrossSection:
    left, middle, right = 0.0, 0.0, 0.0
    for side in (1.0, 0.0, -1.0):
        x, y = (
            station.line_x - station.ahead_y * side * half_track,
            station.line_y + station.ahead_x * side * half_track,
        )
        top = Vec3(x, y, last.height + _HEADROOM * scale)
        hit = cast_at_level(terrain, top, Vec3(0.0, 0.0, -1.0), _DEPTH)
        left, middle, right = middle, right, top.z - (_DEPTH if hit.surface == NO_SURFACE else hit.distance)
    return CrossSection(middle, (left - right) / (2.0 * half_track), abs(left + right - 2.0 * middle))
