"""Measure a vehicle at every point of a grid."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from typing import Any

from fishtail.bench.runner import Bench
from fishtail.bench.sweeping.executors import connected, run_locally, run_on_cluster
from fishtail.bench.sweeping.grid import Point, Row, SweepGrid
from fishtail.bench.sweeping.results_file import ResultsFile
from fishtail.bench.sweeping.sensitivity import Sensitivity
from fishtail.common.errors import InputError
from fishtail.common.extras import require_extra
from fishtail.common.files import PathLike, as_path, write_bytes
from fishtail.spec.loading import VehicleLike, load_vehicle

_PLOT_KINDS = ("png", "svg", "pdf")


class Sweep:
    """The result of `sweep`.

    `rows` has a dict for each grid point: its values, its figures, and `reasons` for any figure that is None.
    `effects[figure][key]` is how far that key moves the figure, in per cent of its mean. `resumed` counts the
    rows that were read from an earlier run's file.
    """

    def __init__(self, grid: SweepGrid, measured: Mapping[Point, Row], resumed: int) -> None:
        self.rows = [dict(zip(grid.axes, point, strict=True)) | measured[point] for point in grid.points]
        self._name, self._effects = grid.base.name, Sensitivity(grid.axes, grid.figures, self.rows)
        self.effects, self.resumed = self._effects.sizes, resumed

    def __repr__(self) -> str:
        return f"<Sweep of {self._name!r}: {len(self.rows)} rows>"

    def plot(self, path: PathLike) -> None:
        """Draw which key moves which figure, to a .png, .svg or .pdf file. It needs the `bench` extra."""
        write_bytes(path, self._effects.picture(self._name, plot_kind(path)))


def sweep(
    vehicle: VehicleLike,
    vary: Mapping[str, Iterable[Any]],
    figures: Iterable[str] | None = None,
    *,
    out: PathLike | None = None,
    assist: float = 0.0,
    surface: str = "tarmac",
    scheduler: str | None = None,
    force: bool = False,
    progress: Callable[[float], object] | None = None,
) -> Sweep:
    """Measure `vehicle` at every combination of the values in `vary`, such as `{"mass": [900, 1200]}`.

    `vary` takes spec keys, "assist" and "surface", for at most 100,000 points. `figures`, `assist` and
    `surface` are as for `measure`. With `scheduler`, the address of a Dask scheduler, its workers do the
    measuring. `progress` is called with the fraction that is done.

    Rows are added to the CSV file `out` as they are measured, and a later call resumes from it. A file that
    holds anything else raises `FileError`, unless `force` starts it afresh. A bad key or value raises
    `InputError`.
    """
    grid = SweepGrid(load_vehicle(vehicle), vary, Bench(figures, assist, surface))
    results_file = None if out is None else ResultsFile(out, grid)
    measured = results_file.read() if results_file and not force else {}
    resumed, left = len(measured), [point for point in grid.points if point not in measured]
    with ExitStack() as stack:
        if scheduler is None or not left:
            executor = run_locally(grid, left)
        else:
            executor = run_on_cluster(stack.enter_context(connected(scheduler)), grid, left)
        if results_file:
            results_file.write(measured)
        for rows in stack.enter_context(closing(executor)):
            measured |= rows
            if results_file:
                results_file.add(rows)
            if progress:
                progress(len(measured) / len(grid.points))
    if results_file:
        results_file.write(measured)
    return Sweep(grid, measured, resumed)


def plot_kind(path: PathLike) -> str:
    require_extra("bench", "matplotlib")
    if (kind := as_path(path).suffix.lower()[1:]) not in _PLOT_KINDS:
        raise InputError(f"{os.fspath(path)}: a plot's name must end in .png, .svg or .pdf")
    return kind
