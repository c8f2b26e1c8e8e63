"""Envelopes: files of the ranges that vehicles' figures must stay in."""

import difflib
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from fishtail.bench.figures import FIGURES, VERDICTS, figure_key
from fishtail.bench.runner import Result, by_name
from fishtail.common.errors import FileError, InputError, brief, unknown_name
from fishtail.common.files import PathLike
from fishtail.common.toml_files import check_version, plain_key, read_toml, with_plain_keys
from fishtail.spec.loading import vehicle_names

FORMAT_VERSION = 1

_ENDS = ("min", "max")


class FigureRange(NamedTuple):
    low: float
    high: float

    def __str__(self) -> str:
        if isinstance(self.low, bool):
            return "a pass" if self.low else "a fail"
        if math.isinf(self.low) or math.isinf(self.high):
            return f"at most {self.high:g}" if math.isinf(self.low) else f"at least {self.low:g}"
        return f"from {self.low:g} to {self.high:g}"


class Envelope:
    """Ranges for all vehicles, and tables by vehicle name that add to them or override them."""

    def __init__(self, path: PathLike) -> None:
        table = with_plain_keys(read_toml(path), path)
        check_version(table, FORMAT_VERSION, path)
        names = [key for key, value in table.items() if _is_vehicle_table(key, value)]
        try:
            self._own = {name: _ranges(table.pop(name), f"{name}.") for name in names}
            self._common = _ranges(table, "")
        except InputError as error:
            raise FileError(f"{path}: {error}") from None
        self._path = path

    def check_names(self, names: list[str]) -> None:
        """Refuse a table whose name looks like a misspelling. Tables for other vehicles are allowed."""
        bare = [plain_key(name) for name in names if plain_key(name) not in self._own]
        known = {plain_key(name) for name in (*names, *vehicle_names())}
        for table in self._own:
            if table not in known and difflib.get_close_matches(table, bare, cutoff=0.8):
                raise FileError(f"{self._path}: {unknown_name('vehicle', table, bare)}")
        for name in names:
            self._ranges_for(name)

    def _ranges_for(self, name: str) -> dict[str, FigureRange]:
        """A vehicle with none is refused, since its check could never fail."""
        if ranges := self._common | self._own.get(plain_key(name), {}):
            return ranges
        raise FileError(
            f"{self._path}: it has no range for {brief(name)}; add one, such as top_speed_kmh = [180, 200]"
        )

    def faults(self, results: Iterable[Result]) -> list[str]:
        named = by_name(results)
        self.check_names([result.spec.name for result in named.values()])
        return [
            f"{name}: {key} {fault}, and should be {wanted}"
            for name, result in named.items()
            for key, wanted in self._ranges_for(result.spec.name).items()
            if (fault := _fault(result, key, wanted))
        ]


def check(results: Result | Iterable[Result], envelope: PathLike) -> list[str]:
    """Compare results with the ranges in the TOML file `envelope`.

    Returns a line for each figure that is missing or out of range, so an empty list is a pass. Raises
    `FileError` if the file is not valid, or has no range for one of the vehicles.
    """
    return Envelope(envelope).faults([results] if isinstance(results, Result) else results)


def _fault(result: Result, key: str, wanted: FigureRange) -> str:
    if (value := result.get(key)) is None:
        return f"is missing ({result.reasons.get(key, 'it was not measured')})"
    if wanted.low <= value <= wanted.high:
        return ""
    return f"is a {FIGURES[key].show(value)}" if key in VERDICTS else f"is {value:.6g}"


def _is_vehicle_table(key: str, value: Any) -> bool:
    return key not in FIGURES and isinstance(value, dict) and not any(end in value for end in _ENDS)


def _ranges(table: dict[str, Any], prefix: str) -> dict[str, FigureRange]:
    return {figure_key(key): _range(key, prefix + key, value) for key, value in table.items()}


def _range(key: str, path: str, value: Any) -> FigureRange:
    if figure_key(key) in VERDICTS:
        if not isinstance(value, bool):
            raise InputError(f"{path} must be true or false, got {brief(value)}")
        return FigureRange(value, value)
    ends = value
    if isinstance(value, dict) and value and set(value) <= set(_ENDS):
        ends = [value.get("min", -math.inf), value.get("max", math.inf)]
    if not isinstance(ends, list) or len(ends) != 2 or not all(map(_is_number, ends)):
        raise InputError(f"{path} must be [least, most], or a table of min, max or both, got {brief(value)}")
    if ends[0] > ends[1]:
        raise InputError(f"{path} has its least, {ends[0]:g}, above its most, {ends[1]:g}")
    return FigureRange(*map(float, ends))


def _is_number(value: Any) -> bool:
    return (type(value) is float and not math.isnan(value)) or (type(value) is int and abs(value) < 1e300)
