"""Tables of numbers in text files, as people and spreadsheets save them."""

import csv
import math
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from fishtail.common.errors import FileError, brief
from fishtail.common.files import PathLike, read_text
from fishtail.common.toml_files import plain_key

MAX_SHEET_BYTES = 16 * 2**20
MAX_LINES = 1_000_000
MAX_TITLE_LINES = 100
MAX_LINE_CHARACTERS = 10_000
NO_UNIT = "-\N{EN DASH}\N{EM DASH}()[] "  # what stands round a unit, or in place of one

_SEPARATORS = ",;\t| "
_UNIT = re.compile(r"\s*[(\[](.*)[)\]]\s*$", re.DOTALL)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_COMMENT = re.compile(r"#(?!N/A$|NV$|[A-Z/0]+[!?]$)")  # but not a spreadsheet's #N/A or #DIV/0!
_WORDS = {"true": 1.0, "yes": 1.0, "on": 1.0, "false": 0.0, "no": 0.0, "off": 0.0}
_PLAIN_CHARACTERS = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{NO-BREAK SPACE}": " ", "\N{NARROW NO-BREAK SPACE}": " "}
)


class Column(NamedTuple):
    name: str  # in lower case, with underscores
    unit: str


class Sheet:
    """The rows under a header: the line and separator that `score` rates highest. Above it are titles.

    A sheet that `may_be_bare` needs no header, and then starts at its first row of numbers.
    """

    def __init__(
        self,
        path: PathLike,
        score: Callable[[list[str]], int],
        wanted: str,
        *,
        may_be_bare: bool = False,
        limit: int = MAX_SHEET_BYTES,
    ) -> None:
        self.path = path
        text = read_text(path, limit).rstrip("\n" + _SEPARATORS)
        if text.count("\n") >= MAX_LINES:
            raise FileError(f"{path}: it has more than the limit of {MAX_LINES:,} lines")
        self._lines = text.translate(_PLAIN_CHARACTERS).split("\n")
        best = 0
        for number, line in enumerate(self._lines[:MAX_TITLE_LINES], 1):
            for separator in _SEPARATORS:
                cells, last = self._record(number, separator, line.lstrip("# "))
                columns = [_column(cell) for cell in cells or ()]
                # A comment is the header only if no other line will do as well.
                rating = 2 * score([column.name for column in columns]) - line.startswith("#")
                if rating > best:
                    best, self.columns, self._separator = rating, columns, separator
                    self._header, self._first_line = self._lines[number - 1 : last], last + 1
        self.is_bare = not best
        if self.is_bare and not (may_be_bare and self._start_at_numbers()):
            raise FileError(f"{path}: found no header row with {wanted}")

    def _start_at_numbers(self) -> bool:
        """False if there are none, or if they stand under headings, which must then be the wrong ones."""
        above = ""
        for number, line in enumerate(self._lines[:MAX_TITLE_LINES], 1):
            for separator in _SEPARATORS:
                cells = _trimmed(self._record(number, separator, line)[0] or [])
                if len(cells) > 1 and all(_NUMBER.fullmatch(c.lower().replace(",", ".")) for c in cells):
                    self.columns = [Column(f"column {i + 1}", "") for i in range(len(cells))]
                    self._header, self._first_line, self._separator = [], number, separator
                    headings = _trimmed(self._record(number, separator, above.lstrip("# "))[0] or [])
                    return separator == " " or len(headings) != len(cells)
            above = line if line.strip(_SEPARATORS) else above
        return False

    def name_columns(self, *names: str) -> None:
        """Take what was found as the header for the first row, whose first columns are these."""
        self.columns = [
            Column(names[i] if i < len(names) else f"column {i + 1}", "") for i in range(len(self.columns))
        ]
        self._first_line, self._header = self._first_line - len(self._header), []

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row with its line number, padded to the header's width, but no empty row or comment."""
        width, last = len(self.columns), self._first_line - 1
        while (number := last + 1) <= len(self._lines):
            line = self._lines[number - 1]
            if not line or (line.startswith("#") and _COMMENT.match(line.split(self._separator)[0].strip())):
                last = number
                continue
            cells, last = self._record(number, self._separator, line)
            if cells is None:
                raise self.error(number, "a quotation mark is opened and not closed")
            if not any(cells) or _COMMENT.match(cells[0]) or self._lines[number - 1 : last] == self._header:
                continue
            if any(cells[width:]):
                hint = "; with decimal commas, separate the columns by semicolons" * (self._separator == ",")
                raise self.error(number, f"it has {len(cells)} values under {width} headings{hint}")
            yield number, cells[:width] + [""] * (width - len(cells))

    def number(self, cell: str, line: int, column: Column) -> float:
        """A cell as a number. It may have a decimal comma or a per cent sign, or be a word such as `true`."""
        text = cell.lower().lstrip("'")
        if text in _WORDS:
            return _WORDS[text]
        scale = 0.01 if text.endswith("%") or column.unit == "%" else 1.0
        text = text.removesuffix("%").strip()
        if self._separator == "," and _GROUPED.fullmatch(text):
            raise self.error(
                line, f"{column.name} {cell!r} could be thousands or a decimal; write it with no comma"
            )
        text = text.replace(",", ".")
        if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
            raise self.error(line, f"{column.name} must be a finite number, got {brief(cell)}")
        return float(text) * scale

    def error(self, line: int, cause: str) -> FileError:
        return FileError(f"{self.path}, line {line}: {cause}")

    def _record(self, number: int, separator: str, line: str) -> tuple[list[str] | None, int]:
        """The cells of the row that starts with `line`, and the number of its last line.

        A quoted cell may hold line breaks. There are no cells if it never ends.
        """
        if len(line) > MAX_LINE_CHARACTERS:
            raise self.error(number, f"it is longer than the limit of {MAX_LINE_CHARACTERS} characters")
        is_open = False

        def lines() -> Iterator[str]:
            nonlocal is_open
            text, size, following = line, 0, number
            while (size := size + len(text) + 1) <= MAX_LINE_CHARACTERS + 1:
                yield (text.strip() if separator == " " else text) + "\n"
                if following >= len(self._lines):
                    break
                text, following = self._lines[following], following + 1
            is_open = True

        reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
        cells = [cell.strip() for cell in next(reader, [])]
        return None if is_open else cells, number + reader.line_num - 1


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _column(heading: str) -> Column:
    heading = heading.lstrip("# ")
    unit = _UNIT.search(heading[:200])
    return Column(
        plain_key(heading[: unit.start()] if unit else heading), unit[1].strip().lower() if unit else ""
    )
