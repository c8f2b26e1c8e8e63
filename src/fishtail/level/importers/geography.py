"""Lines on the globe: choosing among them, joining them end to end, and laying them flat."""

import fnmatch
from typing import NamedTuple

import numpy as np

from fishtail.common.errors import LevelError, unknown_name
from fishtail.common.extras import require_extra
from fishtail.compute.records import Floats
from fishtail.level.importers.tracks import ROAD_OPTIONS, check_count, track
from fishtail.level.options import Options
from fishtail.level.pieces import Piece

GEOGRAPHIC_OPTIONS = (*ROAD_OPTIONS, "lines")
MAX_LINES = 2_000

_TOUCHING = 2.0  # m between the ends of two lines that join
_MOST_TRIES = 20_000


class Line(NamedTuple):
    names: tuple[str, ...]
    points: Floats  # longitude, latitude and height, which is NaN where the file has none


def to_metres(points: Floats) -> Floats:
    """Longitudes and latitudes as metres east and north of the first point, and heights above it."""
    require_extra("formats", "pyproj")
    from pyproj import Proj

    if not len(points):
        return points
    wrong = ~((np.abs(points[:, 0]) <= 360) & (np.abs(points[:, 1]) <= 90))
    if wrong.any():
        longitude, latitude = points[wrong][0, :2]
        raise LevelError(f"longitude {longitude:g} and latitude {latitude:g} are not a place on Earth")
    flatten = Proj(proj="aeqd", lon_0=points[0, 0], lat_0=points[0, 1], ellps="WGS84")
    heights = points[:, 2:] - np.nan_to_num(points[np.isfinite(points[:, 2:]).all(axis=1).argmax(), 2:])
    return np.column_stack([*flatten(points[:, 0], points[:, 1]), heights])


def track_from_lines(lines: list[Line], options: Options) -> Piece:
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
    chain = _in_order(flat) if options.lines else _longest_chain(flat)
    points = np.vstack(chain)
    points = _with_heights_filled(points)
    piece = track(points - points[0], None, options, implied_loop=False)
    if len(chain) < len(chosen):
        piece.notes.append(
            f"{len(chain)} of its {len(chosen)} lines make the road; set lines to choose others"
        )
    return piece


def _named(lines: list[Line], wanted: tuple[str, ...]) -> list[int]:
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
        if len(chain) == 1 and from_start.min() + _TOUCHING < gaps.min():
            chain[0], gaps = chain[0][::-1], from_start
        row, backwards = divmod(int(gaps.argmin()), 2)
        chain.append(rest.pop(row)[:: -1 if backwards else 1])
    return chain


def _longest_chain(lines: list[Floats]) -> list[Floats]:
    """Lines that join end to end, through the longest. A loop beats a chain of up to twice its length."""
    lengths = [float(np.linalg.norm(np.diff(line[:, :2], axis=0), axis=1).sum()) for line in lines]
    # Way 2i is line i forwards, and way 2i + 1 the same line backwards.
    starts = np.array([line[[0, -1], :2] for line in lines]).reshape(-1, 2)
    onward = [
        np.flatnonzero(np.linalg.norm(starts - starts[way ^ 1], axis=1) < _TOUCHING).tolist()
        for way in range(len(starts))
    ]

    def extended(first: list[int]) -> list[int]:
        best, best_worth, stack = first, 0.0, [first]
        for _ in range(_MOST_TRIES):
            if not stack:
                break
            ways = stack.pop()
            is_loop = ways[0] in onward[ways[-1]]
            worth = sum(lengths[way // 2] for way in ways) * (2 if is_loop else 1)
            if worth > best_worth:
                best, best_worth = ways, worth
            used = {way // 2 for way in ways}
            stack += [[*ways, way] for way in onward[ways[-1]] if way // 2 not in used and not is_loop]
        return best

    def reverse(ways: list[int]) -> list[int]:
        return [way ^ 1 for way in reversed(ways)]

    ways = reverse(extended(reverse(extended([2 * int(np.argmax(lengths))]))))
    return [lines[way // 2][:: -1 if way % 2 else 1] for way in ways]


def _with_heights_filled(points: Floats) -> Floats:
    known, rows = np.isfinite(points[:, 2]), np.arange(len(points))
    heights = np.interp(rows, rows[known], points[known, 2]) if known.any() else np.zeros(len(points))
    return np.column_stack([points[:, :2], heights])
