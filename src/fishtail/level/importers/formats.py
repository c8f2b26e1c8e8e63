"""Which reader takes which file."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from fishtail.common.errors import InputError, LevelError
from fishtail.level.importers.gltf.reader import GLTF_OPTIONS, read_gltf
from fishtail.level.importers.heightmap import ARRAY_OPTIONS, IMAGE_OPTIONS, read_array, read_image
from fishtail.level.importers.mesh_scene import MESH_OPTIONS
from fishtail.level.importers.obj import read_obj
from fishtail.level.importers.occupancy import MAP_OPTIONS, MAP_SUFFIXES, metadata_file_for, read_map
from fishtail.level.importers.stl import read_stl
from fishtail.level.importers.tracks.centre_csv import read_centre_csv
from fishtail.level.importers.tracks.cones import CONE_OPTIONS, cone_sheet, read_cones
from fishtail.level.importers.tracks.geography import GEOGRAPHIC_OPTIONS
from fishtail.level.importers.tracks.geojson import read_geojson
from fishtail.level.importers.tracks.gpx import read_gpx
from fishtail.level.importers.tracks.track import ROAD_OPTIONS
from fishtail.level.options import Options, checked_options
from fishtail.level.pieces import Piece


class Format(NamedTuple):
    kind: str
    suffixes: tuple[str, ...]
    options: tuple[str, ...]
    read: Callable[[Path, Options], Piece]


_SHEETS = (".csv", ".tsv", ".txt")
_IMAGES = (".png", ".bmp", ".tif", ".tiff", ".jpg", ".jpeg", ".webp", ".pgm")
FORMATS = (
    Format("a centre line", _SHEETS, ROAD_OPTIONS, read_centre_csv),
    Format("a GeoJSON track", (".geojson", ".json"), GEOGRAPHIC_OPTIONS, read_geojson),
    Format("a GPX track", (".gpx",), GEOGRAPHIC_OPTIONS, read_gpx),
    Format("a heightmap", _IMAGES, IMAGE_OPTIONS, read_image),
    Format("an occupancy map", MAP_SUFFIXES, MAP_OPTIONS, read_map),
    Format("an array of heights", (".npy",), ARRAY_OPTIONS, read_array),
    Format("a mesh", (".glb", ".gltf"), GLTF_OPTIONS, read_gltf),
    Format("a mesh", (".obj",), MESH_OPTIONS, read_obj),
    Format("a mesh", (".stl",), MESH_OPTIONS, read_stl),
)


def import_file(path: Path, options: Mapping[str, Any]) -> Piece:
    if path.suffix.lower() in _IMAGES and not options.get("encoding"):
        path = metadata_file_for(path) or path
    with errors_prefixed_with(path):
        if path.suffix.lower() in _SHEETS and (cones := cone_sheet(path)):
            piece = read_cones(cones, checked_options(options, CONE_OPTIONS, "a cone map"))
            piece.files.append(path)
            return piece
        for known in FORMATS:
            if path.suffix.lower() in known.suffixes:
                piece = known.read(path, checked_options(options, known.options, known.kind))
                piece.files.append(path)
                return piece
        suffixes = ", ".join(suffix for known in FORMATS for suffix in known.suffixes)
        raise LevelError(f"not a kind of file that holds a level; those end in .toml, {suffixes}")


@contextmanager
def errors_prefixed_with(source: object) -> Iterator[None]:
    """Put the name of a file, or of an entry in one, before the message of any bad input."""
    try:
        yield
    except InputError as error:
        raise LevelError(f"{source}: {error}") from None
