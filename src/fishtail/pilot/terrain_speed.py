"""How fast rough ground can be taken, from three rows of nine heights over the next 16 m."""

import math
from typing import NamedTuple

from fishtail.collision.rays import cast_at_level
from fishtail.collision.terrain import NO_SURFACE, Terrain
from fishtail.compute.kernels import kernel, outlined_kernel
from fishtail.compute.records import Table
from fishtail.compute.vectors import Vec3
from fishtail.pilot.tables import PilotParams, Station, station_at

CRAWL = 1.5  # m/s: no ground is taken slower

_ROWS, _ROW_SPACING = 9, 2.0
_HEADROOM, _DEPTH = 2.5, 8.0  # m above and below the last height, in which the next is looked for
_GENTLE_GRADE, _GENTLE_CAMBER, _SMOOTH = 0.1, 0.08, 0.02  # none of these limits the speed
_GRADE_PACE, _CAMBER_PACE = 1.2, 0.6  # m/s, over what a slope has past gentle
_HEAVE = 0.3  # the share of gravity that crests and dips may take or add
_BRAKING = 0.2  # of gravity


class Strip(NamedTuple):
    height: float
    camber: float
    lumpiness: float


@outlined_kernel
def look_at_ground(
    terrain: Terrain,
    brief: PilotParams,
    stations: Table[Station],
    number: int,
    z: float,
    half_track: float,
    gravity: float,
) -> float:
    """The speed now from which it can still brake to each limit ahead."""
    speed, last, last_grade = math.inf, Strip(z, 0.0, 0.0), 0.0
    stride = max(round(_ROW_SPACING / brief.spacing), 1)
    run = stride * brief.spacing
    for row in range(_ROWS):
        strip = _strip_at(terrain, stations[station_at(brief, number + row * stride)], last, half_track)
        grade = (strip.height - last.height) / run if row else 0.0
        bend = max(abs(grade - last_grade) / run if row > 1 else 0.0, strip.lumpiness / run**2)
        if not brief.closed and number + row * stride >= brief.count:
            break
        limit = min(
            _GRADE_PACE / max(abs(grade) - _GENTLE_GRADE, 1e-6),
            _CAMBER_PACE / max(abs(strip.camber) - _GENTLE_CAMBER, 1e-6),
            math.sqrt(_HEAVE * gravity / max(bend - _SMOOTH / run**2, 1e-9)),
        )
        speed = min(
            speed, math.sqrt(max(limit, CRAWL) ** 2 + 2.0 * _BRAKING * gravity * max(row - 2, 0) * run)
        )
        last, last_grade = strip, grade
    return speed


@kernel
def _strip_at(terrain: Terrain, station: Station, last: Strip, half_track: float) -> Strip:
    left, middle, right = 0.0, 0.0, 0.0
    for side in (1.0, 0.0, -1.0):
        x, y = (
            station.line_x - station.ahead_y * side * half_track,
            station.line_y + station.ahead_x * side * half_track,
        )
        top = Vec3(x, y, last.height + _HEADROOM)
        hit = cast_at_level(terrain, top, Vec3(0.0, 0.0, -1.0), _DEPTH)
        left, middle, right = middle, right, top.z - (_DEPTH if hit.surface == NO_SURFACE else hit.distance)
    return Strip(middle, (left - right) / (2.0 * half_track), abs(left + right - 2.0 * middle))
