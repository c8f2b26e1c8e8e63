"""Tracks and routes in GPX files, as loggers and route planners write them."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from fishtail.common.errors import FileError
from fishtail.common.extras import require_extra
from fishtail.common.files import read_text
from fishtail.level.importers.geography import Line, track_from_lines
from fishtail.level.importers.tracks import check_count
from fishtail.level.options import Options
from fishtail.level.pieces import Piece

MAX_GPX_BYTES = 16 * 2**20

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
    # A logger starts a new segment whenever it loses its fix, so a track's segments are one line.
    logged = [(track.name, [p for part in track.segments for p in part.points]) for track in document.tracks]
    lines = [_line(name, points) for name, points in logged]
    # A planner writes the same way twice, as a track and as a route.
    if options.lines or not any(len(line.points) > 1 for line in lines):
        lines += [_line(route.name, route.points) for route in document.routes]
    return track_from_lines(lines, options)


def _line(name: str | None, points: list[Any]) -> Line:
    places = [(point.longitude, point.latitude, point.elevation) for point in points]
    return Line((name,) if name else (), np.array(places, np.float64))
