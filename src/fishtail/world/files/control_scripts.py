"""Controls against time, from a file or from the built-in demonstration."""

import bisect
import math
from dataclasses import dataclass
from typing import Any

from fishtail.common.errors import FileError, unknown_name
from fishtail.common.files import PathLike
from fishtail.common.sheets import Column, Sheet

_RANGES = {
    "throttle": (-1, 1),
    "steer": (-1, 1),
    "brake": (0, 1),
    "handbrake": (0, 1),
    "boost": (0, 1),
    "drift": (0, 1),
    "siren": (0, 1),
    "gear": (-1, 32),
}
_SECONDS_IN = {"": 1.0, "s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 0.001}
_TIME_NAMES = ("time", "time_s")
_REMARKS = ("", "note", "notes", "comment", "comments", "remark", "remarks", "description")
_FORMAT_VERSION = 1
_ROUNDING = 1e-4  # s: a time written as 0.0167 still means the tick at 1/60 s


@dataclass(frozen=True)
class Script:
    """Each row's controls hold from its time until the next row's."""

    times: list[float]
    rows: list[dict[str, Any]]
    period: float = math.inf

    def at(self, time: float) -> dict[str, Any]:
        """Arguments for `drive`."""
        row = bisect.bisect_right(self.times, (time + _ROUNDING) % self.period) - 1
        return self.rows[row] if row >= 0 else {}


# It sees nothing, so it keeps to circles that fit in the town's plaza.
_DEMONSTRATION: dict[float, dict[str, Any]] = {
    0.0: {"throttle": 0.6},
    1.3: {"steer": -1.0, "handbrake": True},
    2.1: {"throttle": 0.4, "steer": -1.0},
    5.0: {"throttle": 1.0, "steer": -1.0, "boost": True},
    5.5: {"throttle": 0.4, "steer": -1.0},
    8.5: {"brake": 1.0},
}
DEMONSTRATION = Script(list(_DEMONSTRATION), list(_DEMONSTRATION.values()), period=10.0)


def read_script(path: PathLike) -> Script:
    """A table with a `time` column and one for each control used. An empty cell keeps the value above."""
    sheet = Sheet(
        path, _header_score, "a `time` column and a column for each control, such as `time,throttle,steer`"
    )
    columns = [
        Column("time", unit) if name in _TIME_NAMES else Column(name, unit) for name, unit in sheet.columns
    ]
    _check_columns(columns, path)
    script, held = Script([], []), dict[str, Any]()
    for line, cells in sheet.rows():
        if not script.times and not any(character.isdigit() for character in "".join(cells)):
            continue  # It is a row of units.
        time = None
        for column, cell in zip(columns, cells, strict=True):
            if not cell or column.name in _REMARKS:
                continue
            value = sheet.number(cell, line, column)
            if column.name == "time":
                time = value * _SECONDS_IN[column.unit]
            elif column.name == "version":
                if value != _FORMAT_VERSION:
                    raise sheet.error(line, f"format version {value:g} needs a newer Fishtail")
            else:
                held[column.name] = _checked_control(sheet, line, column.name, value)
        if time is None:
            raise sheet.error(line, "the time is missing")
        if time < (earliest := script.times[-1] if script.times else 0.0):
            raise sheet.error(
                line, f"time {time:g} is before {earliest:g}; times start at 0 and must not go back"
            )
        script.times.append(time)
        script.rows.append(dict(held))
    if not script.times:
        raise FileError(f"{path}: there are no rows under the header")
    return script


def _header_score(names: list[str]) -> int:
    """A title may mention time too, so the line that names the most controls wins."""
    has_time = any(name in _TIME_NAMES for name in names)
    return has_time and len(names) > 1 and 1 + sum(name in _RANGES for name in names)


def _check_columns(columns: list[Column], path: PathLike) -> None:
    names = [column.name for column in columns if column.name not in _REMARKS]
    for name, unit in columns:
        if name not in (*_RANGES, *_REMARKS, "time", "version"):
            raise FileError(f"{path}: {unknown_name('column', name, _RANGES)}")
        if names.count(name) > 1:
            raise FileError(f"{path}: there are two columns named {name!r}")
        if name == "time" and unit not in _SECONDS_IN:
            raise FileError(f"{path}: time must be in s or ms, got {unit!r}")
        if name == "steer" and unit.startswith(("deg", "rad", "\N{DEGREE SIGN}")):
            raise FileError(f"{path}: steer is a share of the lock, from -1 to 1, and not an angle")


def _checked_control(sheet: Sheet, line: int, name: str, value: float) -> float:
    low, high = _RANGES[name]
    if not low - 1e-6 <= value <= high + 1e-6 or (name == "gear" and not value.is_integer()):
        raise sheet.error(
            line, f"{name} must be {'a whole number ' * (name == 'gear')}from {low} to {high}, got {value:g}"
        )
    return value
