"""Centre lines in CSV files: TUM's and F1TENTH's, plain x and y, two edges, or latitude and longitude."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fishtail.common.errors import LevelError
from fishtail.common.sheets import Column, Sheet
from fishtail.compute import array_math
from fishtail.compute.records import Floats
from fishtail.level.importers.tracks.columns import (
    EDGES,
    factor_of,
    is_unit,
    role_of,
    unit_of,
    warn_of_unread,
)
from fishtail.level.importers.tracks.geography import to_metres
from fishtail.level.importers.tracks.track import check_count, single_lap, track
from fishtail.level.options import Options
from fishtail.level.pieces import Piece
from fishtail.level.routes import MAX_BANKING

# By the number of columns. Seven are a race line, which starts with its distance.
_WITHOUT_HEADER = {
    2: ("x", "y"),
    3: ("x", "y", "z"),
    4: ("x", "y", "right", "left"),
    7: ("s", "x", "y"),
}
_EULER_ANGLES = {"theta_rad", "mu_rad", "phi_rad"}  # of TUM's 3D tracks: heading, slope and banking
_PLACES = ({"x", "y"}, {"longitude", "latitude"}, {"left_x", "left_y", "right_x", "right_y"})


class SurveyedLine(NamedTuple):
    points: Floats
    widths: Floats | None  # to the left and to the right
    banking: Floats | None
    options: Options  # with what reading it has settled
    notes: list[str]


def read_centre_csv(path: Path, options: Options) -> Piece:
    line = read_line(path, options)
    piece = track(line.points, line.widths, line.options, implied_loop=True, banking=line.banking)
    piece.notes += line.notes
    return piece


def read_line(path: Path, options: Options) -> SurveyedLine:
    sheet = Sheet(path, _score, "columns x and y, or latitude and longitude", may_be_bare=True)
    places = _places_of_columns(sheet)
    values, notes = _values(sheet, places)
    if "left_x" in values:
        values = _between_edges(values) | {role: values[role] for role in values if role == "banking"}
    is_logged = not ("x" in values and "y" in values)
    first, second = (values[k] for k in (("longitude", "latitude") if is_logged else "xy"))
    points, widths = np.column_stack([first, second, values.get("z", 0 * first)]), _widths(values)
    others = [values.get("banking", 0 * first), *(() if widths is None else widths.T)]
    table = np.column_stack([to_metres(points) if is_logged else points, *others])
    table, options, lap_notes = single_lap(table, options, is_logged=is_logged)
    if sheet.is_bare and len(sheet.columns) > 2:
        notes.append(f"there is no header row, so the columns are read as {', '.join(places)}")
    names = [column.name for i, column in enumerate(sheet.columns) if i not in places.values()]
    notes += warn_of_unread(sheet, [name for name in names if name not in _EULER_ANGLES])
    points = table[:, :3] - (table[:1, :3] if is_logged else 0)
    banking = table[:, 3] if "banking" in values else None
    return SurveyedLine(points, None if widths is None else table[:, 4:], banking, options, lap_notes + notes)


def _score(names: list[str]) -> int:
    roles = {role_of(name) for name in names} - {None}
    return len(roles) if any(roles >= place for place in _PLACES) else 0


def _places_of_columns(sheet: Sheet) -> dict[str, int]:
    if sheet.is_bare:
        if len(sheet.columns) not in _WITHOUT_HEADER:
            raise LevelError(
                f"it has {len(sheet.columns)} columns and no header; add a row that names x and y"
            )
        return {role: i for i, role in enumerate(_WITHOUT_HEADER[len(sheet.columns)])}
    places: dict[str, int] = {}
    names = [column.name for column in sheet.columns]
    has_edges = {role_of(name) for name in names} >= _PLACES[-1]
    for i, name in enumerate(names):
        role = "banking" if name == "phi_rad" and _EULER_ANGLES.issubset(names) else role_of(name)
        if role and (has_edges or role not in EDGES) and places.setdefault(role, i) != i:
            raise LevelError(f"the columns {names[places[role]]} and {name} both give {role}")
    return places


def _values(sheet: Sheet, places: dict[str, int]) -> tuple[dict[str, Floats], list[str]]:
    rows: list[list[float]] = []
    columns, notes = list(sheet.columns), list[str]()
    # TUM's 3D tracks count the right width to the left, as they do all else.
    right_side = -1 if _EULER_ANGLES.issubset(column.name for column in columns) else 1
    for line, cells in sheet.rows():
        if not rows and all(is_unit(cells[i]) for i in places.values()):
            columns = [Column(name, cell or unit) for cell, (name, unit) in zip(cells, columns, strict=True)]
            continue
        check_count(len(rows) + 1)
        rows.append([sheet.number(cells[i], line, Column(columns[i].name, "")) for i in places.values()])
        for role, value in zip(places, rows[-1], strict=True):
            if value < 0 and role in ("left", "width", "right" * right_side):
                raise sheet.error(line, f"{columns[places[role]].name} is a width, and cannot be negative")
        if "banking" in places and not unit_of(column := columns[places["banking"]]):
            columns[places["banking"]] = Column(column.name, "%" * cells[places["banking"]].endswith("%"))
    values = dict(zip(places, np.array(rows).reshape(-1, len(places)).T, strict=True))
    for role, i in places.items():
        if role == "banking":
            values[role] = _banking(values[role], columns[i], sheet.columns[i], notes)
        else:
            values[role] = (np.abs(values[role]) if role == "right" else values[role]) * factor_of(
                columns[i], role
            )
    return values, notes


def _banking(values: Floats, column: Column, heading: Column, notes: list[str]) -> Floats:
    if unit_of(column) == "%":
        # A cell with its own sign has been read as a share already.
        is_share = not unit_of(heading) and np.abs(values).max(initial=0) < 2
        return np.asarray(array_math.arctan(values if is_share else values / 100))
    if not unit_of(column):
        column = Column(column.name, "deg" if np.abs(values).max(initial=0) > MAX_BANKING else "rad")
        notes.append(f"{column.name} has no unit, and is read in {column.unit}")
    return values * math.radians(factor_of(column, "banking"))


def _between_edges(values: dict[str, Floats]) -> dict[str, Floats]:
    left, right = (
        np.array([values.get(role, 0 * values["left_x"]) for role in side]) for side in (EDGES[:3], EDGES[3:])
    )
    across, (x, y, z) = array_math.hypot(*(left - right)[:2]), (left + right) / 2
    return {"x": x, "y": y, "z": z, "width": across, "banking": array_math.arctan2((left - right)[2], across)}


def _widths(values: dict[str, Floats]) -> Floats | None:
    if "left" in values and "right" in values:
        return np.column_stack([values["left"], values["right"]])
    if "left" in values or "right" in values:
        raise LevelError("it gives the width to one side only; give both left and right, or one whole width")
    return np.column_stack([values["width"] / 2] * 2) if "width" in values else None
