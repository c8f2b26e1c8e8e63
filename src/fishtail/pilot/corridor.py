"""The corridor along a route that clears the level's walls and blocks, for one size of vehicle.

The road is cut into lengthways strips. A strip is blocked at a station if the vehicle, centred on it, would
touch a steep face. A span is a run of adjacent open strips, and the corridor is a chain of overlapping spans.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fishtail.collision.box_overlap import box_meets_faces
from fishtail.collision.rays import OrientedBox
from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import entry_kernel, outlined_kernel
from fishtail.compute.records import Floats, Rows, Table
from fishtail.compute.vectors import Axes, Vec3, clamp, cross, unit
from fishtail.pilot.jumps import LEAST_DROP
from fishtail.pilot.tables import Station
from fishtail.spec.scale import scale_of
from fishtail.spec.vehicle import VehicleSpec, tail_reach

Flags = NDArray[np.bool_]
Span = tuple[int, int]  # the first and the last strip

_STRIP_WIDTH, _MAX_OFFSET = 0.25, 16.0  # m
_MIN_GAP, _PREFERRED_GAP = 0.1, 0.8  # m beside the body
_STANDING_GAP = 2.0  # m before its nose
_MAX_SWERVE_SLOPE = 0.1  # m across for each metre along
_WALL_NORMAL_Z = 0.5  # a wall's normal is less upright than this
_MAX_GRADE = 0.7


class Corridor(NamedTuple):
    """For each station, the bounds of the line's offset, and whether the vehicle must stop there."""

    low: Floats
    high: Floats
    must_stop: Flags

    def narrow(self, stations: Rows, margin: float) -> None:
        """Bring the stations' edges in to the walls, so that neither a line nor a dodge can hit one."""
        stations["left"] = np.minimum(stations["left"], self.high + margin)
        stations["right"] = np.minimum(stations["right"], margin - self.low)


def find_corridor(
    terrain: Terrain, stations: Rows, heights: Floats, spacing: float, closed: bool, spec: VehicleSpec
) -> Corridor | None:
    """The corridor for a vehicle of `spec`, or None if nothing blocks the road."""
    half = max(spec.width, spec.trailer.width if spec.trailer else 0.0) / 2
    roof = max(spec.roof_height, spec.trailer.roof_height if spec.trailer else 0.0)
    scale = scale_of(spec)
    furthest = min(max(stations["left"].max(), stations["right"].max()), _MAX_OFFSET * scale)
    count = math.ceil(furthest / (_STRIP_WIDTH * scale))
    offsets = np.arange(-count, count + 1) * _STRIP_WIDTH * scale
    blocked = np.zeros((len(stations), len(offsets)), np.bool_)
    size = np.array(
        [spacing, half + _MIN_GAP * scale, min(max(spec.wheel_radius, spec.clearance), roof / 2), roof]
    )
    tables: Any = stations
    _find_walls(terrain, tables, heights, offsets, size, blocked)
    # A jump's own faces are no walls, as far across as the car is clear of its sides at the lip.
    for lip, end in _flights(stations["is_jump"], heights, scale):
        blocked[lip:end] = blocked[max(lip - 2, 0)]
    on_road = (offsets <= stations["left"][:, None] - half) & (offsets >= half - stations["right"][:, None])
    on_road[:, count] = True
    if not (blocked & on_road).any():
        return None

    # The line is the rear axle's, which is somewhere along the body.
    nose = spec.length / 2 - spec.axles[-1].x + _STANDING_GAP * scale
    tail = tail_reach(spec) + _STANDING_GAP * scale / 2
    laps = 3 if closed else 1  # The middle copy then sees past both ends of the loop.
    blocked = _dilate(np.tile(blocked, (laps, 1)), math.ceil(nose / spacing), math.ceil(tail / spacing))
    is_open = np.tile(on_road, (laps, 1)) & ~blocked
    low, high, must_stop = (
        np.full(len(blocked), -math.inf),
        np.full(len(blocked), math.inf),
        np.zeros(len(blocked), bool),
    )
    for i, span in enumerate(_choose_spans(is_open, count)):
        if span is None:
            must_stop[max(i - 1, 0) : i + 1] = True
            continue
        first, last = span
        gaps = [
            _PREFERRED_GAP * scale * (0 <= beside < len(offsets) and blocked[i, beside])
            for beside in (first - 1, last + 1)
        ]
        share = min((offsets[last] - offsets[first]) / max(sum(gaps), 1e-9), 1.0)
        low[i] = offsets[first] + gaps[0] * share if gaps[0] else -math.inf
        high[i] = offsets[last] - gaps[1] * share if gaps[1] else math.inf
    own = slice(laps // 2 * len(stations), (laps // 2 + 1) * len(stations))
    low, high = _limit_slope(low, high, _MAX_SWERVE_SLOPE * spacing)
    return Corridor(low[own], high[own], must_stop[own])


def _flights(is_jump: Flags, heights: Floats, scale: float) -> Iterator[tuple[int, int]]:
    """Each jump's stations, from just before its lip."""
    for first, end in np.flatnonzero(np.diff(is_jump, prepend=False, append=False)).reshape(-1, 2).tolist():
        drops = np.flatnonzero(np.diff(heights[first : end + 1]) < -LEAST_DROP * scale)
        yield max(first + int(drops[0]) - 1, 0) if len(drops) else first, end


def _dilate(blocked: Flags, before: int, after: int) -> Flags:
    counts = np.cumsum(np.pad(blocked, ((after + 1, before), (0, 0))), axis=0, dtype=np.int32)
    dilated: Flags = counts[before + after + 1 :] > counts[: len(blocked)]
    return dilated


def _choose_spans(is_open: Flags, middle: int) -> list[Span | None]:
    """For each station, the most central of the spans that lead furthest. None at a dead end."""
    rows, columns = np.nonzero(np.diff(is_open, axis=1, prepend=False, append=False))
    spans: list[list[Span]] = [[] for _ in is_open]
    for row, first, end in zip(
        rows[::2].tolist(), columns[::2].tolist(), columns[1::2].tolist(), strict=True
    ):
        spans[row].append((first, end - 1))
    for i in range(len(spans) - 2, -1, -1):
        spans[i] = _overlapping(spans[i], spans[i + 1]) or spans[i]
    chosen: list[Span | None] = []
    for choices in spans:
        reached = _overlapping(choices, [chosen[-1]]) if chosen and chosen[-1] else choices
        chosen.append(min(reached, key=lambda span: max(span[0] - middle, middle - span[1]), default=None))
    return chosen


def _overlapping(spans: list[Span], others: list[Span]) -> list[Span]:
    return [span for span in spans if any(span[0] <= last and first <= span[1] for first, last in others)]


def _limit_slope(low: Floats, high: Floats, slope: float) -> tuple[Floats, Floats]:
    """Bounds that narrow by at most `slope` a station. Where they cross, both go between the obstacles."""
    ramp = np.arange(len(low)) * slope

    def limit_slope(bound: Floats) -> Floats:
        after = np.maximum.accumulate(bound + ramp) - ramp
        before = np.maximum.accumulate((bound - ramp)[::-1])[::-1] + ramp
        widest: Floats = np.maximum(after, before)
        return widest

    least, most = np.maximum(limit_slope(low), -_MAX_OFFSET), np.minimum(-limit_slope(-high), _MAX_OFFSET)
    between = np.clip((least + most) / 2, low, high)
    return np.where(least > most, between, least), np.where(least > most, between, most)


@entry_kernel
def _find_walls(
    terrain: Terrain, stations: Table[Station], heights: Floats, offsets: Floats, size: Floats, blocked: Flags
) -> None:
    """Fill `blocked`. `size` is (station spacing, half width, highest step, roof height)."""
    spacing, half_width, step, roof = size[0], size[1], size[2], size[3]
    ground, grade, walled = heights[0], 0.0, False
    for i in range(len(stations) if terrain.extent[0].cells else 0):
        # The height sample may be the top of a block or a beam, which the vehicle cannot climb.
        if stations[i].is_jump or heights[i] <= ground + step + (0.0 if walled else _MAX_GRADE * spacing):
            grade = clamp((heights[i] - ground) / spacing, -_MAX_GRADE, _MAX_GRADE) * (not walled)
            ground, walled = heights[i], False
        station = stations[i]
        left = Vec3(station.normal_x, station.normal_y, 0.0)
        ahead = unit(Vec3(left.y, -left.x, max(grade, 0.0)))
        axes = Axes(ahead, left, cross(ahead, left))
        centre = Vec3(station.x, station.y, ground) + axes.up * ((step + roof) / 2) + ahead * (spacing / 2)
        half = Vec3(spacing * 0.6, half_width, (roof - step) / 2)
        if _overlaps_wall(
            terrain, OrientedBox(centre, axes, half + Vec3(0.0, offsets[len(offsets) - 1], 0.0))
        ):
            for k in range(len(offsets)):
                blocked[i, k] = _overlaps_wall(terrain, OrientedBox(centre + left * offsets[k], axes, half))
            walled |= blocked[i, len(offsets) // 2]


@outlined_kernel
def _overlaps_wall(terrain: Terrain, box: OrientedBox) -> bool:
    return box_meets_faces(terrain, box, _WALL_NORMAL_Z)
