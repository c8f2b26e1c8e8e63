"""A sweep's CSV file, from which it can also resume.

Rows are added as they are measured. Each ends with an `id`: the format's version, and a digest of all that
its figures depend on. So a later run knows its own rows, and a row that was cut short has no whole id.
"""

import csv
import io
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from fishtail.bench.figures import VERDICTS
from fishtail.bench.sweeping.grid import Point, Row, SweepGrid
from fishtail.common.errors import FileError
from fishtail.common.files import PathLike, as_path, write_text, writing
from fishtail.common.input_files import guarding_inputs
from fishtail.common.sheets import Sheet

FORMAT_VERSION = 1
MAX_BYTES = 256 * 2**20

_ID = re.compile(r"v(\d+)-([0-9a-f]{16})")
# Where a cell may start, in a spreadsheet of any locale, with something that it would take for a formula.
_FORMULA = re.compile(r"(^|[;\t])(?=[\s\"]*[=+\-@])")
_REMEDY = "choose another name, or add --force to start it afresh"


class ResultsFile:
    def __init__(self, path: PathLike, grid: SweepGrid) -> None:
        self._path, self._grid = as_path(path), grid

    def read(self) -> dict[Point, Row]:
        """The rows of an earlier run. A file that holds anything else is refused, and not overwritten."""
        if not self._path.is_file() or not self._path.stat().st_size:
            return {}
        try:
            with guarding_inputs(False):
                sheet = Sheet(self._path, lambda names: {"id", "reasons"} <= set(names), "", limit=MAX_BYTES)
        except FileError:
            raise FileError(f"{self._path}: it exists, and cannot be read as a sweep; {_REMEDY}") from None
        names = [column.name for column in sheet.columns]
        own = len(self._grid.axes) + len(self._grid.figures) + 2
        if sum(map(bool, names)) != own or not set(self._grid.figures) <= set(names):
            raise FileError(f"{self._path}: it has other columns than this sweep's; {_REMEDY}")
        points = {self._grid.identity(point): point for point in self._grid.points}
        lines, rows = list(sheet.rows()), {}
        for line, cells in lines:
            found = _ID.fullmatch(cells[names.index("id")].lower().lstrip("'"))
            if not found and line == lines[-1][0] and self._is_truncated():
                break
            if found and int(found[1]) > FORMAT_VERSION:
                raise sheet.error(line, f"format version {found[1]} needs a newer Fishtail")
            if not found or found[2] not in points:
                cause = "this row is of another vehicle, grid, setting or build of Fishtail"
                raise sheet.error(line, f"{cause}; {_REMEDY}")
            rows[points[found[2]]] = self._parsed(sheet, line, dict(zip(names, cells, strict=True)))
        return rows

    def write(self, rows: Mapping[Point, Row]) -> None:
        """All of the file, in the grid's order."""
        header = [*self._grid.axes, *self._grid.figures, "reasons", "id"]
        ordered = {point: rows[point] for point in self._grid.points if point in rows}
        write_text(self._path, _text([header, *self._cells(ordered)]))

    def add(self, rows: Mapping[Point, Row]) -> None:
        with writing(self._path), self._path.open("ab") as file:
            file.write(_text(self._cells(rows)).encode())
            file.flush()
            os.fsync(file.fileno())

    def _is_truncated(self) -> bool:
        with self._path.open("rb") as file:
            file.seek(-1, os.SEEK_END)
            return file.read() != b"\n"

    def _cells(self, rows: Mapping[Point, Row]) -> list[list[Any]]:
        return [
            [*point, *row.values(), f"v{FORMAT_VERSION}-{self._grid.identity(point)}"]
            for point, row in rows.items()
        ]

    def _parsed(self, sheet: Sheet, line: int, cells: dict[str, str]) -> Row:
        columns, row = {column.name: column for column in sheet.columns}, dict[str, Any]()
        for key in self._grid.figures:
            number = sheet.number(cells[key], line, columns[key]) if cells[key] else None
            row[key] = bool(number) if key in VERDICTS and number is not None else number
        return row | {"reasons": cells["reasons"]}


def _text(lines: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, line) for line in lines)
    return text.getvalue()


def _cell(value: Any) -> str:
    if isinstance(value, str):
        # A row that starts with # would be read as a comment.
        return "'" * value.startswith("#") + _FORMULA.sub(r"\1'", value)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else f"{value:z.12g}"
