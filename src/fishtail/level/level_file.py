"""The level file: TOML that composes imported ground with blocks, props, spawns, routes and surfaces."""

import functools
import math
from collections.abc import Callable, Container, Iterator
from dataclasses import MISSING, fields, replace
from pathlib import Path
from typing import Any

import msgspec

from fishtail.common import checks
from fishtail.common.errors import FileError, LevelError, brief, unknown_name
from fishtail.common.toml_files import check_version, plain_key, read_toml
from fishtail.compute import elementary
from fishtail.level.built_in.catalogue import BUILT_IN_LEVELS
from fishtail.level.fixtures import FIXTURE_KINDS, Fixture
from fishtail.level.importers.formats import errors_prefixed_with, import_file
from fishtail.level.importers.gltf.document import opened
from fishtail.level.importers.mesh_shapes import load_shapes
from fishtail.level.importers.tracks.track import ROAD_OPTIONS, track
from fishtail.level.joints import LevelJoint
from fishtail.level.level import MAX_GRAVITY, Marker
from fishtail.level.options import OPTION_NAMES, checked_options, surface_name
from fishtail.level.parts import MAX_TRIANGLES, Box, Escalator, Part, Plane, Solid, Wedge
from fishtail.level.pieces import Piece
from fishtail.level.props import LevelProp
from fishtail.level.roads.centre_line import CentreLine
from fishtail.level.roads.grid import starting_grid
from fishtail.level.routes import Route
from fishtail.level.surfaces import BUILT_IN_SURFACES, Surface
from fishtail.spec.compounds import MAX_PARTS, Shape

VERSION = 1
MAX_IMPORTS = 5_000
MAX_STEPS = 200
MAX_FLIGHTS = 500
MAX_PROPS = 10_000
MAX_ROADS_LENGTH = 200_000.0  # m, of all that are typed in one file

_MAX_ENTRIES = {
    "imports": MAX_IMPORTS,
    "roads": MAX_IMPORTS,
    "stairs": MAX_FLIGHTS,
    "props": MAX_PROPS,
    "joints": MAX_PROPS,
}
_SOLID_KEYS = ("at", "size", "heading", "surface", "name", "collides")
_LISTS = {
    "imports": ("file", "at", "heading", "name", *OPTION_NAMES),
    "roads": ("points", "name", "banking", *ROAD_OPTIONS),
    "boxes": _SOLID_KEYS,
    "ramps": _SOLID_KEYS,
    "stairs": (*_SOLID_KEYS, "steps", "escalator"),
    "props": (*(field.name for field in fields(LevelProp)), "file", "scale"),
    "joints": tuple(field.name for field in fields(LevelJoint)),
    "spawns": ("at", "heading"),
    **{section: tuple(field.name for field in fields(kind)) for section, kind in FIXTURE_KINDS.items()},
}
_NAMED = {
    "surfaces": ("grip", "drag", "loose"),
    "markers": ("at", "heading"),
    "routes": ("points", "width", "left", "right", "closed", "lane", "banking"),
}
_REQUIRED = {
    "imports": ("file",),
    "roads": ("points",),
    "routes": ("points",),
    "surfaces": (),
    "joints": ("kind", "a"),
}
_REQUIRED |= dict.fromkeys(("boxes", "ramps", "stairs"), ("at", "size"))
_REQUIRED |= {
    section: tuple(field.name for field in fields(kind) if field.default is MISSING)
    for section, kind in FIXTURE_KINDS.items()
}

Entry = dict[str, Any]


def read_level_file(path: Path) -> Piece:
    document = read_toml(path)
    if not document:
        raise FileError(f"{path}: it is empty")
    check_version({plain_key(key): value for key, value in document.items()}, VERSION, path)
    with errors_prefixed_with(path):
        table = _with_known_keys(document, ("version", "name", "gravity", "ground", *_LISTS, *_NAMED))
        return _Composer(path, table).level()


class _Composer:
    def __init__(self, path: Path, table: Entry) -> None:
        self._path, self._table, self._piece = path, table, Piece()
        self._shapes: dict[tuple[Path, float], list[Shape]] = {}
        self._imported: dict[str, Piece] = {}
        self._models: set[Path] = set()
        self._guessed: list[tuple[Piece, str]] = []  # routes and their grids, which come after all others
        self._triangles, self._road_length = 0, 0.0

    def level(self) -> Piece:
        piece, table = self._piece, self._table
        piece.name = checks.text("name", table["name"]) if "name" in table else ""
        piece.gravity = checks.number("gravity", table.get("gravity", piece.gravity), 0, MAX_GRAVITY)
        piece.surfaces = self._build_entries("surfaces", _surface)
        self._build_entries("imports", self._import)
        self._build_entries("roads", self._road)
        self._lay_ground()
        piece.parts += self._build_entries("boxes", lambda _, entry: Box(**entry))
        piece.parts += self._build_entries("ramps", lambda _, entry: Wedge(**{"name": "ramp", **entry}))
        piece.parts += [step for flight in self._build_entries("stairs", _stairs) for step in flight]
        piece.props += self._build_entries("props", self._prop)
        piece.joints += self._build_entries("joints", lambda _, entry: LevelJoint(**entry))
        for section, kind in FIXTURE_KINDS.items():
            piece.fixtures += self._build_entries(section, functools.partial(_fixture, kind))
        piece.markers |= self._build_entries("markers", lambda name, entry: (name, Marker(**entry)))
        piece.routes |= self._build_entries("routes", lambda name, entry: (name, _route(entry)))
        for guessed, name in self._guessed:
            self._add(replace(guessed, spawns=[] if piece.routes else guessed.spawns), name)
        piece.routes = dict(sorted(piece.routes.items(), key=lambda pair: pair[0] != "main"))
        piece.spawns = self._build_entries("spawns", lambda _, entry: Marker(**entry)) or piece.spawns
        if piece.routes and not piece.spawns:
            # A typed route may have no heights, so its grid is on whatever ground is there.
            route = next(iter(piece.routes.values()))
            grid = starting_grid(route, CentreLine(route.points, route.left, route.right, route.closed).scale)
            size = 3 if route.points[:, 2].any() else 2
            piece.spawns = [Marker(place.at[:size], place.heading) for place in grid]
        return piece

    def _build_entries(self, section: str, make: Callable[[str, Entry], Any]) -> list[Any]:
        """What `make` gives for each entry of a section, from its name and its checked keys."""
        made = []
        for label, name, given in self._entries(section):
            with errors_prefixed_with(label):
                entry = _with_known_keys(given, (_LISTS | _NAMED)[section])
                for key in _REQUIRED.get(section, ("at",)):
                    if key not in entry:
                        raise LevelError(f"{key} is missing")
                made.append(make(name, {key: self._checked(key, value) for key, value in entry.items()}))
        return made

    def _entries(self, section: str) -> Iterator[tuple[str, str, Any]]:
        given = self._table.get(section, [] if section in _LISTS else {})
        if section in _NAMED:
            if not isinstance(given, dict):
                raise LevelError(f"each of {section} needs a name, as in [{section}.my-name]")
            yield from ((f"{section}.{name}", name, entry) for name, entry in given.items())
            return
        listed = given if isinstance(given, list) else [given]
        if len(listed) > _MAX_ENTRIES.get(section, math.inf):
            raise LevelError(f"it has more than the limit of {_MAX_ENTRIES[section]:,} {section}")
        yield from ((f"{section}, entry {i}", "", entry) for i, entry in enumerate(listed, 1))

    def _checked(self, key: str, value: Any) -> Any:
        if key in ("surface", "verge"):
            known = [surface.name for surface in (*BUILT_IN_SURFACES, *self._piece.surfaces)]
            if (name := surface_name(key, value)) not in known:
                raise LevelError(unknown_name("surface", value, known))
            return name
        if key in ("collides", "loose", "closed", "lane", "flat"):
            return checks.switch(key, value)
        if isinstance(value, bool):
            raise LevelError(f"{key} cannot be true or false")
        if isinstance(value, dict) and key != "materials":
            raise LevelError(f"{key} must be a plain value or a list in square brackets, got {brief(value)}")
        if key == "heading" and abs(checks.number(key, value)) > math.tau + 0.01:
            raise LevelError(
                f"heading is in radians, within one turn; for {value:g} degrees, write "
                f"{math.radians(value):.4f}, or for {value:g} radians, {math.remainder(value, math.tau):.4f}"
            )
        if key == "vehicle" and isinstance(value, str):
            return plain_key(value).replace("_", "-")
        if key in ("name", "file", "centre_line", "gltf"):
            return checks.text(key, value, 1000)
        return (
            plain_key(value)
            if key in ("shape", "kind", "liquid", "escalator") and isinstance(value, str)
            else value
        )

    def _prop(self, _: str, entry: Entry) -> LevelProp:
        if model := entry.get("gltf") or (
            entry.get("file", "").lower().endswith((".glb", ".gltf")) and entry["file"]
        ):
            entry["gltf"] = self._model(model)
        if "file" in entry:
            if "shapes" in entry:
                raise LevelError("give either a file or shapes")
            file, scale = self._path.parent / entry.pop("file").replace("\\", "/"), entry.pop("scale", 1.0)
            key = (file, checks.number("scale", scale))
            if key not in self._shapes:
                self._shapes[key] = load_shapes(file, scale=scale)
                self._piece.files.append(file)
            entry["shapes"] = self._shapes[key]
        elif "scale" in entry:
            raise LevelError("scale is that of a file, and there is none")
        elif isinstance(entry.get("shapes"), list):
            entry["shapes"] = [_shape(given) for given in entry["shapes"][: MAX_PARTS + 1]]
        return LevelProp(**entry)

    def _model(self, name: str) -> str:
        path = (self._path.parent / name.replace("\\", "/")).absolute()
        if path not in self._models:
            with opened(path):  # It is read only when it is drawn, which is too late to find it missing.
                self._models.add(path)
            self._piece.files.append(path)
        return str(path)

    def _import(self, _: str, entry: Entry) -> None:
        at, heading = checks.vector("at", entry.pop("at", (0, 0))), entry.pop("heading", 0.0)
        name, key = entry.pop("name", ""), repr(entry)
        if key not in self._imported:
            self._imported[key] = self._read(entry.pop("file"), entry)
            self._piece.notes += self._imported[key].notes
            self._piece.files += self._imported[key].files
        piece = self._imported[key].placed(at, heading)
        if piece.has_guessed_route:
            self._guessed.append((Piece([], piece.spawns[1:], piece.markers, piece.routes), name))
            piece = replace(piece, spawns=piece.spawns[:1], markers={}, routes={})
        self._add(piece, name)

    def _read(self, file: str, options: Entry) -> Piece:
        if file.lower() in BUILT_IN_LEVELS:
            checked_options(options, (), "a built-in level")
            return Piece.of(BUILT_IN_LEVELS[file.lower()]())
        if file.lower().endswith(".toml"):
            raise LevelError("a level file cannot import another level file")
        if "centre_line" in options:
            options["centre_line"] = self._path.parent / options["centre_line"].replace("\\", "/")
        try:
            piece = import_file(self._path.parent / file.replace("\\", "/"), options)
        except FileError as error:
            raise FileError(f"{self._path}: imports: {error}") from None
        piece.notes = [f"{file}: {note}" for note in piece.notes]
        return piece

    def _road(self, _: str, entry: Entry) -> None:
        points, name = checks.finite_array("points", entry.pop("points")), entry.pop("name", "")
        if points.ndim != 2 or points.shape[1] not in (2, 3):
            raise LevelError("points must be a list of [x, y] or of [x, y, z]")
        self._road_length += sum(map(math.dist, points[:-1].tolist(), points[1:].tolist()))
        if self._road_length > MAX_ROADS_LENGTH:
            raise LevelError(f"with this, the roads pass the limit of {MAX_ROADS_LENGTH / 1000:g} km in all")
        banking = entry.pop("banking", None)
        options = checked_options(entry, ROAD_OPTIONS, "a road")
        self._add(track(points, None, options, implied_loop=False, banking=banking), name)

    def _add(self, other: Piece, name: str) -> None:
        piece = self._piece
        self._triangles += sum(len(part.geometry()[1]) for part in other.parts if not isinstance(part, Plane))
        if self._triangles > MAX_TRIANGLES:
            raise LevelError(f"with this, the level passes the limit of {MAX_TRIANGLES:,} triangles")
        piece.parts += other.parts
        # Each copy of a level that has joints keeps its own props apart.
        taken = {prop.name for prop in piece.props}
        names = {each.name: _free_name(each.name, taken) for each in other.props if each.name}
        piece.props += [replace(each, name=names.get(each.name or "")) for each in other.props]
        piece.joints += [replace(each, a=names[each.a], b=each.b and names[each.b]) for each in other.joints]
        piece.fixtures += other.fixtures
        piece.spawns += other.spawns
        for own, route in other.routes.items():
            piece.routes[_free_name(name if name and own == "main" else own, piece.routes)] = route
        for own, marker in other.markers.items():
            piece.markers[_free_name(f"{name}.{own}" if name else own, piece.markers)] = marker

    def _lay_ground(self) -> None:
        """One plane at most: the file's own, or else the lowest that was imported."""
        parts, given = self._piece.parts, self._table.get("ground")
        planes = sorted((part for part in parts if isinstance(part, Plane)), key=lambda plane: plane.height)
        if given is False:
            planes = []
        elif given is not None or not parts:
            with errors_prefixed_with("ground"):
                entry = _with_known_keys({} if given in (None, True) else given, ("height", "surface"))
                # Roads bring a plane just under their tarmac, and one at 0 would show through it.
                entry.setdefault("height", planes[0].height if planes else 0.0)
                planes = [Plane(**{key: self._checked(key, value) for key, value in entry.items()})]
        self._piece.parts = [*planes[:1], *(part for part in parts if not isinstance(part, Plane))]


def _with_known_keys(given: Any, known: tuple[str, ...]) -> Entry:
    if not isinstance(given, dict):
        raise LevelError(f"expected a table of keys and values, got {brief(given)}")
    entry: Entry = {}
    for key, value in given.items():
        if plain_key(key) not in known:
            raise LevelError(unknown_name("key", key, known))
        if plain_key(key) in entry:
            raise LevelError(f"{plain_key(key)!r} is given twice")
        entry[plain_key(key)] = value
    return entry


def _free_name(wanted: str, taken: Container[str | None]) -> str:
    name, copy = wanted, 1
    while name in taken:
        copy += 1
        name = f"{wanted}-{copy}"
    return name


def _surface(name: str, entry: Entry) -> Surface:
    """A new surface, or a change to a built-in one."""
    name = surface_name("a surface's name", name)
    base = next((surface for surface in BUILT_IN_SURFACES if surface.name == name), Surface(name))
    return Surface(**msgspec.structs.asdict(base) | entry)


def _shape(given: Any) -> Shape:
    entry = _with_known_keys(given, ("kind", "size", "at", "orientation"))
    if not (isinstance(entry.get("kind"), str) and "size" in entry):
        raise LevelError("each of shapes needs a kind and a size")
    entry["kind"] = plain_key(entry["kind"])
    return Shape(**entry)


def _fixture(kind: type[Fixture], _: str, entry: Entry) -> Fixture:
    return kind(**entry)


def _stairs(_: str, entry: Entry) -> list[Part]:
    """A smooth flight, as the town has, or with `steps` one block for each."""
    steps = checks.whole_number("steps", entry.pop("steps"), 1, MAX_STEPS) if "steps" in entry else 0
    if "escalator" in entry:
        if steps:
            raise LevelError("an escalator is smooth; leave out steps")
        return [Escalator(direction=entry.pop("escalator"), **{"name": "escalator", **entry})]
    flight = Wedge(**{"name": "stairs", **entry})
    return [_step(flight, i, steps) for i in range(steps)] or [flight]


def _step(flight: Solid, index: int, count: int) -> Box:
    (x, y, z), (length, width, height) = flight.at, flight.size
    ahead = ((index + 0.5) / count - 0.5) * length
    return Box(
        (x + ahead * elementary.cos(flight.heading), y + ahead * elementary.sin(flight.heading), z),
        (length / count, width, height * (index + 1) / count),
        heading=flight.heading,
        surface=flight.surface,
        name="step",
        collides=flight.collides,
    )


def _route(entry: Entry) -> Route:
    if "width" in entry:
        if "left" in entry or "right" in entry:
            raise LevelError("give either width, or left and right")
        entry["left"] = entry["right"] = checks.finite_array("width", entry.pop("width")) / 2
    return Route(**entry)
