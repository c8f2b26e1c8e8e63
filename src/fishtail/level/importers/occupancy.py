"""ROS occupancy maps: a YAML file and its image, as walls on a floor."""

import collections
import math
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fishtail.common import checks
from fishtail.common.errors import FileError, LevelError, brief, unknown_name
from fishtail.common.extras import require_extra
from fishtail.common.files import read_bytes, read_text
from fishtail.common.toml_files import plain_key
from fishtail.compute import array_math
from fishtail.compute.complex_plane import as_complex, direction, modulus, rotated
from fishtail.compute.records import Floats
from fishtail.level.importers.heightmap import image_pixels
from fishtail.level.importers.map_route import Mask, between_walls, loop_through
from fishtail.level.importers.tracks.centre_csv import read_line
from fishtail.level.importers.tracks.track import centre_line
from fishtail.level.importers.walls import walls_round
from fishtail.level.level import Marker
from fishtail.level.options import Options
from fishtail.level.parts import Part, Plane
from fishtail.level.pieces import Piece
from fishtail.level.roads.centre_line import CentreLine, smoothed
from fishtail.level.roads.grid import marker_on, starting_grid
from fishtail.level.routes import Route

MAX_YAML_BYTES = 2**16
MAP_SUFFIXES = (".yaml", ".yml")
MAP_OPTIONS = ("scale", "surface", "wall_height", "centre_line")

_MODES = ("trinary", "scale", "raw")
_SWITCH = {"0": False, "false": False, "no": False, "1": True, "true": True, "yes": True}
_MIN_ROOM, _AMPLE_ROOM = 0.2, 1.5  # m from a spawn to the nearest wall
_HEADINGS = np.arange(72) * math.tau / 72
_FULL_WIDTH = 12.0  # m, of a track whose grid is of full size
_MOST_IN_WALLS = 0.002  # of a given centre line
_LONGEST_RUN = 1000  # pixels


class MapMetadata(NamedTuple):
    image: str
    resolution: float  # m for each pixel
    origin: tuple[float, ...]  # x, y and yaw of the lower left corner
    negate: bool
    occupied: float
    free: float
    mode: str


def read_map(path: Path, options: Options) -> Piece:
    about = _read_metadata(path)
    image, notes = path.parent / about.image, []
    if not image.is_file() and (path.parent / image.name).is_file():
        # A map saver writes the path that the image had on the robot.
        image = path.parent / image.name
        notes.append(f"{about.image} is not there, so the {image.name} beside it is read")
    # An image's first row is its northern edge.
    is_wall, is_free = (mask[::-1] for mask in _classified(image_pixels(image), about))
    cell = about.resolution * options.scale
    parts: list[Part] = [Plane(0.0, options.surface or "tarmac")]
    if is_wall.any():
        parts.append(walls_round(is_wall, cell, options.wall_height or 1.0))
    else:
        notes.append("no pixel passes occupied_thresh, so there are no walls")
    x, y, yaw = about.origin
    corner = complex(x, y) * options.scale
    rooms = _room(is_free, cell)
    spawn, room = _start(rooms, cell, rotated(-corner, -yaw))
    piece = Piece(parts, [spawn], notes=notes, files=[image], has_guessed_route=not options.centre_line)
    if options.centre_line:
        line = _given_line(options, corner, yaw, piece)
        if not _is_clear(route := between_walls(line, is_wall, cell)):
            raise LevelError(f"the centre line {options.centre_line} runs through walls; is it this map's?")
        _add_route(piece, route)
    elif (loop := loop_through(rooms, cell, complex(*spawn.at))) and _is_clear(
        route := between_walls(loop, is_wall, cell)
    ):
        route = route.starting_at(float(route.locate(spawn.at).distance))
        _add_route(
            piece, route if array_math.cos(route.headings(0) - spawn.heading) > 0 else route.reversed()
        )
    else:
        notes.append("no corridor loops past the spawn, so there is no route; give centre_line for one")
    if room < _AMPLE_ROOM:
        notes.append(f"the spawn is {room:.1f} m from a wall; for a 1:10 track at full size, set scale to 10")
    return piece.placed((corner.real, corner.imag, 0.0), yaw)


def _given_line(options: Options, corner: complex, yaw: float, piece: Piece) -> CentreLine:
    """In the image's frame."""
    assert options.centre_line
    given = read_line(options.centre_line, Options(scale=options.scale, flat=True))
    line, _ = centre_line(given.points, given.widths, given.options, implied_loop=True)
    piece.files.append(options.centre_line)
    piece.notes += given.notes
    places = rotated(as_complex(line.points) - corner, -yaw)
    line.points[:, 0], line.points[:, 1] = places.real, places.imag
    return smoothed(line)


def _is_clear(route: Route) -> bool:
    return bool((route.left + route.right == 0).mean() <= _MOST_IN_WALLS)


def _add_route(piece: Piece, route: Route) -> None:
    """The first spawn stays where it is if the route starts there, and a grid lines up behind it."""
    width = float(np.median(route.left + route.right))
    grid = starting_grid(route, min(width / _FULL_WIDTH, 1.0))
    start, first = marker_on(route, 0.0), piece.spawns[0]
    pole = Marker(first.at if math.dist(first.at, start.at[:2]) < width / 2 else start.at[:2], start.heading)
    piece.spawns = [pole, *(Marker(each.at[:2], each.heading) for each in grid[not route.closed :])]
    piece.routes["main"], piece.markers["start"] = route, start


def metadata_file_for(image: Path) -> Path | None:
    """The YAML file of the same name, if that makes this image a map."""
    names_it = re.compile(
        rb"image\W+(.*[/\\])?" + re.escape(image.name.encode(errors="replace")), re.IGNORECASE
    )
    for path in map(image.with_suffix, MAP_SUFFIXES):
        if path.is_file() and path.stat().st_size <= MAX_YAML_BYTES:
            content = read_bytes(path, MAX_YAML_BYTES).replace(b"\0", b"")
            if names_it.search(content) and b"resolution" in content.lower():
                return path
    return None


def _read_metadata(path: Path) -> MapMetadata:
    table = _table(path)
    if missing := [key for key in ("image", "resolution", "origin") if key not in table]:
        raise LevelError(f"it has no {' or '.join(missing)}; is this a ROS map?")
    if not isinstance(table["origin"], list):
        raise LevelError(f"origin must be [x, y, yaw], got {brief(table['origin'])}")
    negate, mode = (str(table.get(*pair)).lower() for pair in (("negate", "0"), ("mode", "trinary")))
    if negate not in _SWITCH:
        raise LevelError(f"negate must be 0 or 1, got {brief(negate)}")
    if mode not in _MODES:
        raise LevelError(unknown_name("mode", mode, _MODES))
    return MapMetadata(
        checks.text("image", table["image"], 1000).replace("\\", "/"),
        _number("resolution", table["resolution"], 1e-4, 1e3),
        checks.numbers("origin", [_number("each number of origin", each) for each in table["origin"]], (3,)),
        _SWITCH[negate],
        _number("occupied_thresh", table.get("occupied_thresh", "0.65"), 0, 1),
        _number("free_thresh", table.get("free_thresh", "0.196"), 0, 1),
        mode,
    )


def _table(path: Path) -> dict[str, Any]:
    require_extra("formats", "yaml")
    import yaml

    text = read_text(path, MAX_YAML_BYTES).replace("\N{NO-BREAK SPACE}", " ")
    try:
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
            raise LevelError("it uses YAML aliases, which a ROS map does not; write the values out")
        # This loader leaves every value as text. The others do not take 5e-2 for a number, as ROS does.
        root: Any = yaml.compose(text, yaml.BaseLoader)
        document = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise FileError(f"{path}: not valid YAML: {' '.join(str(error).split())[:200]}") from None
    if not isinstance(document, dict):
        raise LevelError("it has no image, resolution or origin; is this a ROS map?")
    keys = [plain_key(key.value) for key, _ in root.value]
    if len(set(keys)) < len(keys):
        raise LevelError(f"{brief(collections.Counter(keys).most_common(1)[0][0])} is given twice")
    return {plain_key(key): value for key, value in document.items()}


def _number(name: str, text: Any, low: float = -math.inf, high: float = math.inf) -> float:
    try:
        value = float(text)
    except (TypeError, ValueError):
        raise LevelError(f"{name} must be a number, got {brief(text)}") from None
    return checks.number(name, value, low, high)


def _classified(pixels: Any, about: MapMetadata) -> tuple[Mask, Mask]:
    """Which pixels are walls, and which are free. The rest are unknown."""
    if pixels.dtype.kind != "u":
        raise LevelError("its image must be of 8 or 16-bit greys or colours")
    white, is_known = np.iinfo(pixels.dtype).max, np.True_
    if pixels.ndim == 3:
        is_known = pixels[..., 3] >= (white if about.mode == "scale" else 1)
        pixels = pixels[..., :3].mean(axis=-1)
    if about.mode == "raw":  # The value is the occupancy in per cent.
        occupancy = np.round(pixels * (255 / white)) / 100
        is_known = is_known & (occupancy <= 1)
    else:
        occupancy = (pixels if about.negate else white - pixels) / white
    is_wall = is_known & (occupancy > about.occupied)
    return is_wall, is_known & ~is_wall & (occupancy < about.free)


def _room(is_free: Mask, cell: float) -> Floats:
    """Each pixel's distance to what is not free."""
    require_extra("formats", "scipy")
    from scipy.ndimage import distance_transform_edt

    if not is_free.any():
        raise LevelError("no pixel of its image is free; check negate and free_thresh")
    # The border is not free, and stands for all that is off the map.
    room: Floats = np.maximum(distance_transform_edt(np.pad(is_free, 1)) - 0.5, 0) * cell
    return room


def _start(room: Floats, cell: float, origin: complex) -> tuple[Marker, float]:
    """The map's origin if it is free, or else the nearest roomy place, facing a clear run. Also its room."""

    def room_at(places: Any) -> Any:
        rows, columns = (np.floor(axis / cell).astype(np.int64) + 1 for axis in (places.imag, places.real))
        return room[rows.clip(0, room.shape[0] - 1), columns.clip(0, room.shape[1] - 1)]

    place = np.complex128(origin)
    if room_at(place) < min(_MIN_ROOM, room.max()):
        rows, columns = np.nonzero(room >= min(_AMPLE_ROOM, 0.9 * room.max()))
        roomy = (columns - 0.5 + 1j * (rows - 0.5)) * cell
        place = roomy[modulus(roomy - origin).argmin()]
    ahead = room_at(place + direction(_HEADINGS)[:, None] * np.arange(_LONGEST_RUN) * cell)
    runs = np.cumprod(ahead >= min(room_at(place), _AMPLE_ROOM) / 2, axis=1).sum(axis=1)
    heading = math.remainder(_HEADINGS[runs.argmax()], math.tau)
    return Marker((place.real, place.imag), heading), float(room_at(place))
