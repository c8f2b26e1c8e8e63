"""Tracks in GeoJSON: its line strings, and the outlines of its polygons."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from fishtail.common.errors import FileError, LevelError, brief
from fishtail.common.extras import require_extra
from fishtail.common.files import read_text
from fishtail.compute.records import Floats
from fishtail.level.importers.tracks.geography import GeoLine, track_from_lines
from fishtail.level.importers.tracks.track import check_count
from fishtail.level.options import Options
from fishtail.level.pieces import Piece

MAX_GEOJSON_BYTES = 16 * 2**20

_NAME_KEYS = ("name", "id", "@id", "ref", "raceway")


def read_geojson(path: Path, options: Options) -> Piece:
    try:
        document = json.loads(read_text(path, MAX_GEOJSON_BYTES))
        shapes = list(_shapes(document, ()))
    except (ValueError, RecursionError) as error:
        raise FileError(f"{path}: not valid JSON: {error}") from None
    shapes.sort(key=lambda shape: "polygon" in shape[0])
    lines = [
        GeoLine(names, _in_degrees(_positions(coordinates), document), "polygon" in kind)
        for kind, names, coordinates in shapes
    ]
    return track_from_lines(lines, options, is_logged=False)


def _shapes(node: Any, names: tuple[str, ...]) -> Iterator[tuple[str, tuple[str, ...], Any]]:
    """The kind, the names and the coordinates of each line or outline."""
    for item in _listed(node):
        yield from _shapes(item, names)
    if not isinstance(node, dict):
        return
    node = _lowered(node)
    labels = {**node, **_lowered(node.get("properties"))}
    kind, coordinates = str(node.get("type")).lower(), _listed(node.get("coordinates"))
    if kind == "feature":
        names = tuple(str(labels[key]) for key in _NAME_KEYS if labels.get(key) is not None)
    parts = {
        "linestring": [coordinates],
        "multilinestring": coordinates,
        "polygon": coordinates[:1],
        "multipolygon": [ring for polygon in coordinates for ring in _listed(polygon)[:1]],
    }
    for part in parts.get(kind, ()):
        yield kind, names, part
    for key in ("features", "geometries", "geometry"):
        yield from _shapes(node.get(key), names)


def _positions(coordinates: Any) -> Floats:
    check_count(len(_listed(coordinates)))
    rows = []
    for position in _listed(coordinates):
        try:
            x, y, z, *_ = (*_listed(position), None)
            rows.append((float(x), float(y), math.nan if z is None else float(z)))
        except (TypeError, ValueError, OverflowError):
            raise LevelError(f"a position must be longitude and latitude, got {brief(position)}") from None
    return np.array(rows).reshape(-1, 3)


def _in_degrees(points: Floats, document: Any) -> Floats:
    """GIS programs still write the `crs` member of GeoJSON's first edition for projected data."""
    name = _lowered(_lowered(_lowered(document).get("crs")).get("properties")).get("name")
    if not isinstance(name, str) or name.endswith(("CRS84", "4326")):
        return points
    require_extra("formats", "pyproj")
    from pyproj import Transformer
    from pyproj.exceptions import ProjError

    try:
        transformer = Transformer.from_crs(name, "EPSG:4326", always_xy=True)
    except ProjError:
        raise LevelError(f"its coordinate system {brief(name)} is unknown; export it as WGS 84") from None
    return np.column_stack([*transformer.transform(points[:, 0], points[:, 1]), points[:, 2]])


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _lowered(table: Any) -> dict[str, Any]:
    return {key.lower(): value for key, value in table.items()} if isinstance(table, dict) else {}
