"""Formula Student cone maps in CSV files: loose cones on tarmac, with the route between them."""

import math
import re
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fishtail.common import checks
from fishtail.common.errors import FileError, LevelError, brief
from fishtail.common.sheets import Column, Sheet
from fishtail.common.toml_files import plain_key
from fishtail.compute import array_math
from fishtail.compute.complex_plane import modulus
from fishtail.level.importers.tracks.columns import factor_of, is_unit, role_of, warn_of_unread
from fishtail.level.importers.tracks.cone_lane import EITHER, LEFT, RIGHT, lane_between
from fishtail.level.level import Marker
from fishtail.level.options import Options
from fishtail.level.parts import Plane
from fishtail.level.pieces import Piece
from fishtail.level.props import LevelProp
from fishtail.level.roads.grid import marker_on, starting_grid
from fishtail.level.routes import Route

CONE_OPTIONS = ("scale", "surface")
MAX_CONES = 10_000

_SMALL, _BIG = ((0.228, 0.228, 0.325), 0.45), ((0.285, 0.285, 0.505), 1.05)  # m and kg, by the rules
_KIND_HEADING = re.compile(r"(cone_?)?(type|tag|colou?r|class|label|kind|side)|cone")
_HEADINGS = ("direction", "yaw", "heading", "theta")
_FEWEST_PASSED = 0.9  # of the blue and yellow cones, below which the route is in doubt
_START_CONES_WITHIN = 3.0  # lane widths of each other


class _Kind(NamedTuple):
    colour: str
    side: int
    is_big: bool = False


_KINDS = {
    **dict.fromkeys(("blue", "left", "b"), _Kind("blue", LEFT)),
    **dict.fromkeys(("yellow", "right", "y"), _Kind("yellow", RIGHT)),
    **dict.fromkeys(("orange", "small_orange", "orange_small", "o"), _Kind("orange", EITHER)),
    **dict.fromkeys(
        ("big_orange", "orange_big", "large_orange", "orange_large"), _Kind("orange", EITHER, True)
    ),
    **dict.fromkeys(("unknown", "unknown_color", "unknown_colour"), _Kind("white", EITHER)),
}
_START = ("car_start", "start", "car")
_NOT_CONES = ("midpoint", "lap_counter", "active_noise", "inactive_noise", "noise")


def _word(cell: str) -> str:
    return re.sub(r"^cones?_|_cones?$", "", plain_key(cell).replace("-", "_"))


def _score(names: list[str]) -> int:
    has_kind = any(map(_KIND_HEADING.fullmatch, names)) or {"left", "right"} <= set(names)
    if has_kind and {"x", "y"} <= set(map(role_of, names)):
        return 3
    # Simulators also write cones with no header: the colour, x, y and the direction.
    return len(names) > 2 and _word(names[0]) in ("blue", "yellow", "orange", "big_orange", "car_start")


def cone_sheet(path: Path) -> Sheet | None:
    """The file's table, if it lists cones."""
    try:
        sheet = Sheet(path, _score, "cones")
    except FileError:
        return None
    if _score([column.name for column in sheet.columns]) == 1:
        sheet.name_columns("tag", "x", "y", "direction")
    words = [_kind_in(sheet, cells) for _, (_, cells) in zip(range(200), sheet.rows(), strict=False)]
    return sheet if 2 * sum(word in _KINDS or word in _NOT_CONES for word in words) > len(words) else None


def _kind_in(sheet: Sheet, cells: list[str]) -> str:
    """By its word, or else by flags for the left and the right."""
    by_name = {column.name: cell for column, cell in zip(sheet.columns, cells, strict=True)}
    words = [_word(cell) for name, cell in by_name.items() if _KIND_HEADING.fullmatch(name)]
    known = [word for word in words if word in (*_KINDS, *_START, *_NOT_CONES)]
    left, right = (re.sub(r"[.,]0*$", "", by_name.get(side, "")) for side in ("left", "right"))
    return [*known, {("1", "0"): "left", ("0", "1"): "right"}.get((left, right)) or "".join(words[:1])][0]


def read_cones(sheet: Sheet, options: Options) -> Piece:
    places, kinds, car = _cones_and_car(sheet, options.scale)
    sides = np.array([kind.side for kind in kinds])
    if min((sides == LEFT).sum(), (sides == RIGHT).sum()) < 2:
        raise LevelError("a cone map needs at least 2 blue cones on the left and 2 yellow ones on the right")
    big = places[[kind.is_big for kind in kinds]]
    near = complex(*car.at) if car else big[modulus(big).argmin()] if len(big) else 0j
    lane = lane_between(places, sides, near, _SMALL[0][0] / 2 * options.scale)
    route, notes = lane.route, []
    if lane.passed < _FEWEST_PASSED * (sides != EITHER).sum():
        notes.append(
            f"the route passes only {lane.passed} of the {(sides != EITHER).sum()} blue and yellow cones; "
            "look for a gap, a crossing or a wrong colour, or give the route in a level file"
        )
        warnings.warn(f"{sheet.path}: {notes[0]}", stacklevel=2)
    if car and array_math.cos(car.heading - route.headings(route.locate(car.at).distance)) < 0:
        route = route.reversed()
        notes.append("the car starts with the blue cones on its right, so the route runs that way")
    if route.closed:
        width = float(np.median(route.left + route.right))
        first = big[modulus(big - near).argmin()] if len(big) else near
        line = big[modulus(big - first) < _START_CONES_WITHIN * width].mean() if len(big) else near
        route = route.starting_at(float(route.locate((line.real, line.imag)).distance))
    props = [
        LevelProp(
            (place.real, place.imag),
            tuple(np.multiply(size, options.scale)),
            max(mass * options.scale * options.scale * options.scale, 0.01),
            shape="cone",
            colour=kind.colour,
        )
        for place, kind in zip(places.tolist(), kinds, strict=True)
        for size, mass in (_BIG if kind.is_big else _SMALL,)
    ]
    spawns, ground = _spawns(route, car, options.scale), Plane(0.0, options.surface or "tarmac")
    return Piece([ground], spawns, {"start": marker_on(route, 0.0)}, {"main": route}, props, notes=notes)


def _spawns(route: Route, car: Marker | None, scale: float) -> list[Marker]:
    grid = starting_grid(route, scale / 2)
    if car is None:
        return grid[route.closed :]
    behind = (
        float(route.locate(car.at).distance) - route.locate([each.at for each in grid]).distance
    ) % route.length
    return [
        car,
        *(each for each, gap in zip(grid, behind, strict=True) if 5 * scale < gap < 0.8 * route.length),
    ]


def _cones_and_car(sheet: Sheet, scale: float) -> tuple[Any, list[_Kind], Marker | None]:
    names = [column.name for column in sheet.columns]
    x, y = ([role_of(name) for name in names].index(role) for role in "xy")
    turn = next((i for i, name in enumerate(names) if re.sub("_(deg|rad)$", "", name) in _HEADINGS), None)
    cones: dict[complex, _Kind] = {}
    car, heights, columns = None, set(), sheet.columns
    for line, cells in sheet.rows():
        if not cones and cells[x] and is_unit(cells[x]) and is_unit(cells[y]):
            columns = [Column(name, cell or unit) for cell, (name, unit) in zip(cells, columns, strict=True)]
            continue
        word = _kind_in(sheet, cells)
        if word in _NOT_CONES:
            continue
        if word not in (*_KINDS, *_START):
            raise sheet.error(
                line, f"{brief(word)} is no kind of cone; those are blue, yellow, orange and big_orange"
            )
        at = [
            sheet.number(cells[i], line, sheet.columns[i]) * factor_of(columns[i], "x") * scale
            for i in (x, y)
        ]
        place = complex(*checks.numbers("a cone's place", at, (2,)))
        heights |= {
            sheet.number(cell or "0", line, column)
            for column, cell in zip(sheet.columns, cells, strict=True)
            if role_of(column.name) == "z"
        }
        if word in _START:
            heading = 0.0 if turn is None else sheet.number(cells[turn] or "0", line, sheet.columns[turn])
            in_degrees = turn is not None and "deg" in "".join(columns[turn])
            car = Marker(
                tuple(at), math.remainder(math.radians(heading) if in_degrees else heading, math.tau)
            )
        elif len(cones) == MAX_CONES:
            raise LevelError(f"it has more than the limit of {MAX_CONES:,} cones")
        else:
            cones.setdefault(place, _KINDS[word])
    is_level = not heights or max(heights) - min(heights) < 0.5
    read = (*_HEADINGS, "left", "right")
    warn_of_unread(
        sheet,
        [
            name
            for name in names
            if not (
                role_of(name) in ("x", "y", "z"[:is_level]) or name in read or _KIND_HEADING.fullmatch(name)
            )
        ],
    )
    # In an order of their own, so that the file's does not count.
    places = sorted(cones, key=lambda place: (place.real, place.imag))
    return np.array(places), [cones[place] for place in places], car
