"""Centre lines in CSV files: TUM's and F1TENTH's, plain x and y, or latitude and longitude."""

import math
import re
from pathlib import Path

import numpy as np

from fishtail.common.errors import LevelError
from fishtail.common.sheets import Column, Sheet
from fishtail.compute.records import Floats
from fishtail.level.importers.tracks.geography import to_metres
from fishtail.level.importers.tracks.track import check_count, single_lap, track
from fishtail.level.options import Options
from fishtail.level.pieces import Piece

_HEADINGS = {
    "x": "x pos_x position_x x_ref east easting",
    "y": "y pos_y position_y y_ref north northing",
    "z": "z pos_z position_z height elevation ele altitude alt",
    "left": "w_tr_left w_left width_left left_width left",
    "right": "w_tr_right w_right width_right right_width right",
    "width": "width w w_tr track_width road_width",
    "longitude": "longitude lon lng long",
    "latitude": "latitude lat",
}
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in headings.split()}
_METRES = {"": 1.0, "m": 1.0, "km": 1000.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "feet": 0.3048}
_METRES |= dict.fromkeys(("metres", "meters", "metre", "meter"), 1.0)
_DEGREES = dict.fromkeys(("", "deg", "degree", "degrees", "\N{DEGREE SIGN}", "dd", "wgs84"), 1.0)
_DEGREES |= dict.fromkeys(("rad", "radians"), 180 / math.pi)
_UNIT_ENDING = re.compile(rf"_({'|'.join(filter(None, _METRES))}|deg|rad)$")
_NO_UNIT = "-\N{EN DASH}\N{EM DASH}()[] "
# By the number of columns. Seven are a race line, which starts with its distance.
_WITHOUT_HEADER = {2: ("x", "y"), 3: ("x", "y", "z"), 4: ("x", "y", "right", "left"), 7: ("s", "x", "y")}


def read_centre_csv(path: Path, options: Options) -> Piece:
    sheet = Sheet(path, _score, "columns x and y, or latitude and longitude", may_be_bare=True)
    places = _places_of_columns(sheet)
    values = _values(sheet, places)
    is_logged = not ("x" in values and "y" in values)
    first, second = (values[k] for k in (("longitude", "latitude") if is_logged else "xy"))
    points = np.column_stack([first, second, values.get("z", 0 * first)])
    table, widths = to_metres(points) if is_logged else points, _widths(values)
    table, options, notes = single_lap(
        table if widths is None else np.hstack([table, widths]), options, is_logged=is_logged
    )
    points = table[:, :3] - (table[:1, :3] if is_logged else 0)
    piece = track(points, None if widths is None else table[:, 3:], options, implied_loop=True)
    piece.notes += notes
    if sheet.is_bare and len(sheet.columns) > 2:
        piece.notes.append(f"there is no header row, so the columns are read as {', '.join(places)}")
    return piece


def _role(name: str) -> str | None:
    return _ROLES.get(_UNIT_ENDING.sub("", name))


def _score(names: list[str]) -> int:
    roles = {_role(name) for name in names} - {None}
    return len(roles) if roles >= {"x", "y"} or roles >= {"longitude", "latitude"} else 0


def _places_of_columns(sheet: Sheet) -> dict[str, int]:
    if sheet.is_bare:
        if len(sheet.columns) not in _WITHOUT_HEADER:
            raise LevelError(
                f"it has {len(sheet.columns)} columns and no header; add a row that names x and y"
            )
        return {role: i for i, role in enumerate(_WITHOUT_HEADER[len(sheet.columns)])}
    places: dict[str, int] = {}
    for i, column in enumerate(sheet.columns):
        if (role := _role(column.name)) and places.setdefault(role, i) != i:
            raise LevelError(
                f"the columns {sheet.columns[places[role]].name} and {column.name} both give {role}"
            )
    return places


def _values(sheet: Sheet, places: dict[str, int]) -> dict[str, Floats]:
    rows: list[list[float]] = []
    columns = list(sheet.columns)
    for line, cells in sheet.rows():
        units = {i: cells[i].lower().strip(_NO_UNIT) for i in places.values()}
        if not rows and all(unit in _METRES or unit in _DEGREES for unit in units.values()):
            columns = [Column(name, units.get(i) or unit) for i, (name, unit) in enumerate(columns)]
            continue
        check_count(len(rows) + 1)
        rows.append([sheet.number(cells[i], line, sheet.columns[i]) for i in places.values()])
        for role, value in zip(places, rows[-1], strict=True):
            if value < 0 and role in ("left", "right", "width"):
                raise sheet.error(
                    line, f"{sheet.columns[places[role]].name} is a width, and cannot be negative"
                )
    table = np.array(rows).reshape(-1, len(places))
    return {
        role: column * _factor(columns[i], role)
        for (role, i), column in zip(places.items(), table.T, strict=True)
    }


def _factor(column: Column, role: str) -> float:
    """To metres, or to degrees."""
    ending = _UNIT_ENDING.search(column.name)
    unit = column.unit.strip(_NO_UNIT) or (ending[1] if ending else "")
    if role in ("longitude", "latitude"):
        factors, wanted = _DEGREES, "deg or rad"
        unit = "deg" if unit.startswith(("deg", "decimal", "\N{DEGREE SIGN}")) else unit
    else:
        factors, wanted = _METRES, "m, km, cm, mm or ft"
    if unit not in factors:
        raise LevelError(f"the column {column.name} is in {unit!r}; give it in {wanted}")
    return factors[unit]


def _widths(values: dict[str, Floats]) -> Floats | None:
    if "left" in values and "right" in values:
        return np.column_stack([values["left"], values["right"]])
    if "left" in values or "right" in values:
        raise LevelError("it gives the width to one side only; give both left and right, or one whole width")
    return np.column_stack([values["width"] / 2] * 2) if "width" in values else None
