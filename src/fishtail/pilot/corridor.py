"""The way along a route past the level's walls and blocks, for one size of vehicle.

The road is cut into strips along its length. A strip is shut at a station if the vehicle, centred on it,
would touch a steep face there. The way is a chain of runs of open strips, each overlapping the next.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fishtail.collision.box_overlap import box_meets_faces
from fishtail.collision.rays import OrientedBox
from fishtail.collision.terrain import Terrain
from fishtail.compute.kernels import entry_kernel, outlined_kernel
from fishtail.compute.records import Floats, Rows, Table
from fishtail.compute.vectors import Axes, Vec3, clamp, cross, unit
from fishtail.pilot.tables import Station
from fishtail.spec.vehicle import VehicleSpec, tail_reach

Flags = NDArray[np.bool_]
Run = tuple[int, int]  # the first and the last strip

_STRIP, _FURTHEST = 0.25, 16.0  # m; it looks no further from the middle
_LEAST_GAP, _GOOD_GAP = 0.1, 0.8  # m beside the body
_STANDING_GAP = 2.0  # m before its nose
_SWERVE = 0.1  # m across for each metre along
_STEEP = 0.5  # a wall's normal is less upright than this
_STEEPEST_GRADE = 0.7


class Corridor(NamedTuple):
    """By station: the offsets that the line must stay between, and where the vehicle must stand."""

    low: Floats
    high: Floats
    halts: Flags


def passage_for(
    terrain: Terrain, stations: Rows, heights: Floats, spacing: float, closed: bool, spec: VehicleSpec
) -> Corridor | None:
    """None if nothing stands on the road."""
    half = max(spec.width, spec.trailer.width if spec.trailer else 0.0) / 2
    roof = max(spec.roof_height, spec.trailer.roof_height if spec.trailer else 0.0)
    count = math.ceil(min(max(stations["left"].max(), stations["right"].max()), _FURTHEST) / _STRIP)
    offsets = np.arange(-count, count + 1) * _STRIP
    shut = np.zeros((len(stations), len(offsets)), np.bool_)
    size = np.array([spacing, half + _LEAST_GAP, min(max(spec.wheel_radius, spec.clearance), roof / 2), roof])
    tables: Any = stations
    _find_walls(terrain, tables, heights, offsets, size, shut)
    on_road = (offsets <= stations["left"][:, None] - half) & (offsets >= half - stations["right"][:, None])
    on_road[:, count] = True
    if not (shut & on_road).any():
        return None

    # The line is the rear axle's, which is somewhere along the body.
    nose = spec.length / 2 - spec.axles[-1].x + _STANDING_GAP
    tail = tail_reach(spec) + _STANDING_GAP / 2
    laps = 3 if closed else 1  # The middle one then has both its ends right.
    shut = _spread(np.tile(shut, (laps, 1)), math.ceil(nose / spacing), math.ceil(tail / spacing))
    is_open = np.tile(on_road, (laps, 1)) & ~shut
    low, high, halts = np.full(len(shut), -math.inf), np.full(len(shut), math.inf), np.zeros(len(shut), bool)
    for i, run in enumerate(_way_through(is_open, count)):
        if run is None:
            halts[max(i - 1, 0) : i + 1] = True
            continue
        first, last = run
        gaps = [
            _GOOD_GAP * (0 <= beside < len(offsets) and shut[i, beside]) for beside in (first - 1, last + 1)
        ]
        share = min((offsets[last] - offsets[first]) / max(sum(gaps), 1e-9), 1.0)
        low[i] = offsets[first] + gaps[0] * share if gaps[0] else -math.inf
        high[i] = offsets[last] - gaps[1] * share if gaps[1] else math.inf
    own = slice(laps // 2 * len(stations), (laps // 2 + 1) * len(stations))
    low, high = _eased(low, high, _SWERVE * spacing)
    return Corridor(low[own], high[own], halts[own])


def _spread(shut: Flags, before: int, after: int) -> Flags:
    counts = np.cumsum(np.pad(shut, ((after + 1, before), (0, 0))), axis=0, dtype=np.int32)
    spread: Flags = counts[before + after + 1 :] > counts[: len(shut)]
    return spread


def _way_through(is_open: Flags, middle: int) -> list[Run | None]:
    """A run for each station: of those that lead furthest, the nearest to the middle. None at a dead end."""
    rows, columns = np.nonzero(np.diff(is_open, axis=1, prepend=False, append=False))
    runs: list[list[Run]] = [[] for _ in is_open]
    for row, first, end in zip(
        rows[::2].tolist(), columns[::2].tolist(), columns[1::2].tolist(), strict=True
    ):
        runs[row].append((first, end - 1))
    for i in range(len(runs) - 2, -1, -1):
        runs[i] = _joining(runs[i], runs[i + 1]) or runs[i]
    way: list[Run | None] = []
    for choices in runs:
        reached = _joining(choices, [way[-1]]) if way and way[-1] else choices
        way.append(min(reached, key=lambda run: max(run[0] - middle, middle - run[1]), default=None))
    return way


def _joining(runs: list[Run], others: list[Run]) -> list[Run]:
    return [run for run in runs if any(run[0] <= last and first <= run[1] for first, last in others)]


def _eased(low: Floats, high: Floats, slope: float) -> tuple[Floats, Floats]:
    """Bounds that close in gradually. Where those of two obstacles cross, each keeps its own at its side."""
    ramp = np.arange(len(low)) * slope

    def eased(bound: Floats) -> Floats:
        after = np.maximum.accumulate(bound + ramp) - ramp
        before = np.maximum.accumulate((bound - ramp)[::-1])[::-1] + ramp
        widest: Floats = np.maximum(after, before)
        return widest

    least, most = np.maximum(eased(low), -_FURTHEST), np.minimum(-eased(-high), _FURTHEST)
    between = np.clip((least + most) / 2, low, high)
    return np.where(least > most, between, least), np.where(least > most, between, most)


@entry_kernel
def _find_walls(
    terrain: Terrain, stations: Table[Station], heights: Floats, offsets: Floats, size: Floats, shut: Flags
) -> None:
    """`size` is the stations' spacing, half the width, the highest step that it rides over, and its roof."""
    spacing, half_width, step, roof = size[0], size[1], size[2], size[3]
    ground, grade, walled = heights[0], 0.0, False
    for i in range(len(stations) if terrain.extent[0].cells else 0):
        # The survey may have found a low block or a beam, which is not ground that it can get onto.
        if heights[i] <= ground + step + (0.0 if walled else _STEEPEST_GRADE * spacing):
            grade = clamp((heights[i] - ground) / spacing, -_STEEPEST_GRADE, _STEEPEST_GRADE) * (not walled)
            ground, walled = heights[i], False
        station = stations[i]
        left = Vec3(station.normal_x, station.normal_y, 0.0)
        ahead = unit(Vec3(left.y, -left.x, max(grade, 0.0)))
        axes = Axes(ahead, left, cross(ahead, left))
        centre = Vec3(station.x, station.y, ground) + axes.up * ((step + roof) / 2) + ahead * (spacing / 2)
        half = Vec3(spacing * 0.6, half_width, (roof - step) / 2)
        if _meets_wall(terrain, OrientedBox(centre, axes, half + Vec3(0.0, offsets[len(offsets) - 1], 0.0))):
            for k in range(len(offsets)):
                shut[i, k] = _meets_wall(terrain, OrientedBox(centre + left * offsets[k], axes, half))
            walled |= shut[i, len(offsets) // 2]


@outlined_kernel
def _meets_wall(terrain: Terrain, box: OrientedBox) -> bool:
    return box_meets_faces(terrain, box, _STEEP)
