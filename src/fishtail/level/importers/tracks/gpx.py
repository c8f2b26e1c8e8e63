"""Tracks and routes in GPX files, as loggers and route planners write them."""

import itertools
import re
import statistics
from pathlib import Path
from typing import Any

import numpy as np

from fishtail.common.errors import FileError
from fishtail.common.extras import require_extra
from fishtail.common.files import read_text
from fishtail.level.importers.tracks.geography import GeoLine, check_degrees, track_from_lines
from fishtail.level.importers.tracks.track import check_count
from fishtail.level.options import Options
from fishtail.level.pieces import Piece

MAX_GPX_BYTES = 16 * 2**20

_LONGEST_OUTAGE = 500.0  # m that a road is carried across with no fix, as through a tunnel
_PAUSE = 20  # times the usual interval between fixes
_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*\?>")


def read_gpx(path: Path, options: Options) -> Piece:
    require_extra("formats", "gpxpy")
    import gpxpy
    from gpxpy.gpx import GPXException

    # The text is decoded by now, so a declared encoding would only mislead the parser.
    text = _DECLARATION.sub("", read_text(path, MAX_GPX_BYTES))
    if "<!ENTITY" in text:
        raise FileError(f"{path}: it declares XML entities, which GPX does not use; remove them")
    check_count(max(text.count("<trkpt"), text.count("<rtept")))
    try:
        document = gpxpy.parse(text)
    except (GPXException, ValueError, RecursionError) as error:
        raise FileError(f"{path}: not valid GPX: {error}") from None
    for track in document.tracks:  # A distance cannot be taken to a place that is not on Earth.
        check_degrees(_line(None, list(track.walk(only_points=True))).points)
    lines = [_line(track.name, points) for track in document.tracks for points in _stretches(track)]
    # A planner writes the same way twice, as a track and as a route.
    if options.lines or not any(len(line.points) > 1 for line in lines):
        lines += [_line(route.name, route.points) for route in document.routes]
    return track_from_lines(lines, options, is_logged=True)


def _stretches(track: Any) -> list[list[Any]]:
    """A logger starts a segment whenever it loses its fix, so only a long way without one splits a track."""
    points = [point for segment in track.segments for point in segment.points]
    firsts = set(itertools.accumulate(len(segment.points) for segment in track.segments))
    pairs = list(itertools.pairwise(points))
    waits = [b.time.timestamp() - a.time.timestamp() if a.time and b.time else 0.0 for a, b in pairs]
    pause = _PAUSE * statistics.median(waits or [0.0])
    breaks = {i for i, wait in enumerate(waits, 1) if i in firsts or wait > pause > 0}
    steps = dict(enumerate((a.distance_2d(b) for a, b in pairs), 1))
    logged = [step for i, step in steps.items() if i not in breaks]
    longest = max(min(_LONGEST_OUTAGE, sum(logged) / 2), 2 * statistics.median(logged or [np.inf]))
    cuts = [i for i in sorted(breaks) if steps[i] > longest]
    return [points[start:end] for start, end in itertools.pairwise([0, *cuts, len(points)])]


def _line(name: str | None, points: list[Any]) -> GeoLine:
    places = [(point.longitude, point.latitude, point.elevation) for point in points]
    return GeoLine((name,) if name else (), np.array(places, np.float64).reshape(-1, 3))
