"""Lines on the globe: choosing among them, joining them end to end, and laying them flat."""

import dataclasses
import fnmatch
import re
from typing import NamedTuple

import numpy as np

from fishtail.common.errors import LevelError, unknown_name
from fishtail.common.extras import require_extra
from fishtail.compute import array_math
from fishtail.compute.records import Floats
from fishtail.level.importers.tracks.line_network import TOUCHING, length_of, longest_chain
from fishtail.level.importers.tracks.track import ROAD_OPTIONS, check_count, single_lap, track
from fishtail.level.options import Options
from fishtail.level.pieces import Piece

GEOGRAPHIC_OPTIONS = (*ROAD_OPTIONS, "lines")
MAX_LINES = 2_000

_PIT_LANE = re.compile(r"pit[\s_-]?(lane|road|entr|exit)|^pits?$|boxengasse", re.IGNORECASE)
_SLIGHT = 1 / 3  # Lines shorter than this share of a polygon's outline are markings on it, or its pit lane.


class GeoLine(NamedTuple):
    names: tuple[str, ...]
    points: Floats  # longitude, latitude and height, which is NaN where the file has none
    is_outline: bool = False


def to_metres(points: Floats) -> Floats:
    """Longitudes and latitudes as metres east and north of the first point, and heights above it."""
    require_extra("formats", "pyproj")
    from pyproj import Proj

    if not len(points):
        return points
    check_degrees(points)
    flatten = Proj(proj="aeqd", lon_0=points[0, 0], lat_0=points[0, 1], ellps="WGS84")
    heights = points[:, 2:] - np.nan_to_num(points[np.isfinite(points[:, 2:]).all(axis=1).argmax(), 2:])
    return np.column_stack([*flatten(points[:, 0], points[:, 1]), heights])


def check_degrees(points: Floats) -> None:
    wrong = ~((np.abs(points[:, 0]) <= 360) & (np.abs(points[:, 1]) <= 90))
    if wrong.any():
        longitude, latitude = points[wrong][0, :2]
        raise LevelError(f"longitude {longitude:g} and latitude {latitude:g} are not a place on Earth")


def track_from_lines(lines: list[GeoLine], options: Options, *, is_logged: bool) -> Piece:
    """A road along the lines that `options` names, or else the longest loop or chain that they make."""
    lines = [line for line in lines if len(line.points) > 1]
    if not lines:
        raise LevelError("it holds no line of two points or more")
    if len(lines) > MAX_LINES:
        raise LevelError(f"it has more than the limit of {MAX_LINES:,} lines; export the track alone")
    check_count(sum(len(line.points) for line in lines))
    chosen = [lines[i] for i in _named(lines, options.lines)] if options.lines else lines
    ends = np.cumsum([len(line.points) for line in chosen])[:-1]
    flat = np.split(to_metres(np.vstack([line.points for line in chosen])), ends)
    chain, is_loop = (_in_order(flat), False) if options.lines else _best_chain(chosen, flat)
    if is_loop and len(chain) > 1 and options.closed is None:
        options = dataclasses.replace(options, closed=True)
    points = _with_heights_filled(np.vstack(chain))
    points, options, notes = single_lap(points, options, is_logged=is_logged)
    piece = track(points - points[0], None, options, implied_loop=False)
    piece.notes += notes
    if len(chain) < len(chosen):
        piece.notes.append(
            f"{len(chain)} of its {len(chosen)} lines make the road; set lines to choose others"
        )
    return piece


def _named(lines: list[GeoLine], wanted: tuple[str, ...]) -> list[int]:
    rows: list[int] = []
    labels = [[str(i + 1), *(name.lower() for name in line.names)] for i, line in enumerate(lines)]
    for name in wanted:
        found = [
            i for i, own in enumerate(labels) if name.lower() in own or fnmatch.filter(own, name.lower())
        ]
        if not found:
            raise LevelError(unknown_name("line", name, (own[min(1, len(own) - 1)] for own in labels)))
        rows += [i for i in found if i not in rows]
    return rows


def _in_order(lines: list[Floats]) -> list[Floats]:
    """All the lines, from the first, each followed by the one with the nearest end."""
    chain, rest = lines[:1], lines[1:]
    while rest:
        ends = np.array([line[[0, -1], :2] for line in rest])
        gaps, from_start = (np.linalg.norm(ends - chain[-1][i, :2], axis=-1) for i in (-1, 0))
        if len(chain) == 1 and from_start.min() + TOUCHING < gaps.min():
            chain[0], gaps = chain[0][::-1], from_start
        row, backwards = divmod(int(gaps.argmin()), 2)
        chain.append(rest.pop(row)[:: -1 if backwards else 1])
    return chain


def _best_chain(lines: list[GeoLine], flat: list[Floats]) -> tuple[list[Floats], bool]:
    """The chain that is the track, and whether it closes."""
    roads, outlines, pit_lanes, seen = list[Floats](), list[Floats](), list[Floats](), set[bytes]()
    for line, points in zip(lines, flat, strict=True):
        # A map lists a way again for each relation that it is in.
        if points[:, :2].tobytes() not in seen:
            seen |= {points[:, :2].tobytes(), points[::-1, :2].tobytes()}
            is_pit_lane = any(map(_PIT_LANE.search, line.names))
            (pit_lanes if is_pit_lane else outlines if line.is_outline else roads).append(points)
    chain, is_loop = longest_chain(roads or outlines or pit_lanes)
    outline = max(outlines, key=length_of, default=None)
    if outline is not None and sum(map(length_of, chain)) < _SLIGHT * length_of(outline):
        return [outline], True
    return chain, is_loop


def _with_heights_filled(points: Floats) -> Floats:
    known, rows = np.isfinite(points[:, 2]), np.arange(len(points))
    heights = array_math.interp(rows, rows[known], points[known, 2]) if known.any() else np.zeros(len(points))
    return np.column_stack([points[:, :2], heights])
