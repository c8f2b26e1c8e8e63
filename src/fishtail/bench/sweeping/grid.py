"""The points of a sweep, and how they are measured."""

import hashlib
import itertools
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
import numpy as np

from fishtail.bench.runner import Bench, rounded, surface_named
from fishtail.bench.spec_keys import expand_key, is_within, spec_key, with_values
from fishtail.common import checks
from fishtail.common.errors import InputError, SpecError, brief
from fishtail.common.toml_files import plain_key
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.files.stored_state import build_id

MAX_POINTS = 100_000
CONDITIONS = ("assist", "surface")

Value = float | bool | str
Point = tuple[Value, ...]
Row = dict[str, Any]


class SweepJob(NamedTuple):
    """All that a worker needs to measure one point. It holds no path, since a worker has other files."""

    spec: VehicleSpec | str  # or why there is none
    assist: float
    surface: str


class SweepGrid:
    def __init__(self, base: VehicleSpec, vary: Mapping[str, Iterable[Any]], bench: Bench) -> None:
        if not isinstance(vary, Mapping) or not vary:
            raise InputError(f"vary must give at least one key its values, got {brief(vary)}")
        self.base, self.figures = base, bench.figures
        self._conditions: dict[str, Any] = {"assist": bench.assist, "surface": bench.surface.name}
        self.axes: dict[str, list[Value]] = {}
        for name, values in vary.items():
            key = self._new_key(name)
            self.axes[key] = _checked_values(key, values)
        if (size := math.prod(map(len, self.axes.values()))) > MAX_POINTS:
            raise InputError(f"the grid has {size:,} points, and the limit is {MAX_POINTS:,}")
        self.points: list[Point] = list(itertools.product(*self.axes.values()))
        self._check_axes()
        tyres = [self._first_job(key, value).spec for key, value in self._tyre_files()]
        self._files = dict(zip(self._tyre_files(), map(msgspec.json.encode, tyres), strict=True))
        setting = [base, self.figures, self._conditions, build_id()]
        self._digest = hashlib.sha256(msgspec.json.encode(setting))

    def identity(self, point: Point) -> str:
        """A digest of all that its figures depend on."""
        digest = self._digest.copy()
        for pair in sorted(zip(self.axes, point, strict=True)):
            digest.update(repr(pair).encode() + self._files.get(pair, b""))
        return digest.hexdigest()[:16]

    def job(self, point: Point) -> SweepJob:
        values: dict[str, Any] = self._conditions | dict(zip(self.axes, point, strict=True))
        assist, surface = (values.pop(name) for name in CONDITIONS)
        try:
            return SweepJob(with_values(self.base, values), assist, surface)
        except SpecError as error:
            return SweepJob(str(error), assist, surface)

    def _new_key(self, name: Any) -> str:
        if isinstance(name, str) and plain_key(name) in CONDITIONS:
            key = plain_key(name)
        else:
            key = spec_key(self.base, name, "key to vary")
        for other in self.axes:
            pairs = itertools.product(expand_key(key), expand_key(other))
            if any(is_within(a, b) or is_within(b, a) for a, b in pairs):
                raise InputError(f"{key} is varied twice" + f", once as {other}" * (other != key))
        return key

    def _tyre_files(self) -> list[tuple[str, Value]]:
        pairs = [(key, value) for key, values in self.axes.items() for value in values]
        return [(key, value) for key, value in pairs if "tyre" in key and isinstance(value, str)]

    def _check_axes(self) -> None:
        """Raise `SpecError` for a value that is invalid at every corner of the grid: it is likely a typo."""
        for key, values in self.axes.items():
            numbers = [value for value in values if type(value) is float]
            ends = [min(numbers), max(numbers)] if numbers else []
            for value in ends + [value for value in values if type(value) is not float]:
                if isinstance(fault := self._first_job(key, value).spec, str):
                    raise SpecError(fault)

    def _first_job(self, key: str, value: Value) -> SweepJob:
        """With this value, at the first corner that makes a vehicle, if one does."""
        ends = [[value] if name == key else dict.fromkeys((v[0], v[-1])) for name, v in self.axes.items()]
        for corner in itertools.islice(itertools.product(*ends), 64):
            if not isinstance((job := self.job(corner)).spec, str):
                break
        return job


def measure_jobs(jobs: Sequence[SweepJob], figures: list[str], threads: int | None = None) -> list[Row]:
    """The figures of each, and in `reasons` why any is missing."""
    rows: list[Row] = [{**dict.fromkeys(figures), "reasons": job.spec} for job in jobs]
    groups: dict[tuple[float, str], dict[int, VehicleSpec]] = {}
    for number, (spec, assist, surface) in enumerate(jobs):
        if not isinstance(spec, str):
            groups.setdefault((assist, surface), {})[number] = spec
    for conditions, specs in groups.items():
        results = Bench(figures, *conditions, threads).measure(specs.values())
        for number, result in zip(specs, results, strict=True):
            rows[number] = {**rounded(result), "reasons": ". ".join(dict.fromkeys(result.reasons.values()))}
    return rows


def _checked_values(key: str, values: Any) -> list[Value]:
    listed = None
    if not isinstance(values, str | bytes | Mapping):
        with suppress(TypeError):
            listed = list(itertools.islice(values, MAX_POINTS + 1))
    if not listed:
        raise InputError(f"the values of {key} must be a list of at least one, got {brief(values)}")
    # The type is in the key, or else False and 0.0 would be one value.
    return list({(type(value), value): value for value in (_plain(key, item) for item in listed)}.values())


def _plain(key: str, value: Any) -> Value:
    if key == "surface":
        return surface_named(value).name
    if key == "assist":
        return checks.number(key, value, 0, 1)
    if isinstance(value, str | os.PathLike):
        if not (text := str(value)).isprintable():
            raise InputError(f"each value of {key} must be one line of text, got {brief(text)}")
        return checks.text(f"each value of {key}", text, 1000)
    if isinstance(value, bool | np.bool_):
        return bool(value)
    return float(f"{checks.number(f'each value of {key}', value):z.12g}")
