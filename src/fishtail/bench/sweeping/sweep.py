"""Measure a vehicle at every point of a grid."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from typing import Any

from fishtail.bench.runner import Bench
from fishtail.bench.sweeping.executors import connected, run_here, run_on_cluster
from fishtail.bench.sweeping.grid import Grid, Point, Row
from fishtail.bench.sweeping.results_file import ResultsFile
from fishtail.bench.sweeping.sensitivity import Sensitivity
from fishtail.common.errors import InputError
from fishtail.common.extras import require_extra
from fishtail.common.files import PathLike, as_path, write_bytes
from fishtail.spec.loading import VehicleLike, load_vehicle

_PLOT_KINDS = ("png", "svg", "pdf")


class Sweep:
    """`rows` has a dict for each point: its values, its figures, and the `reasons` for any that is None.

    `effects[figure][key]` is how far a key moves a figure, in per cent. `resumed` counts rows not run again.
    """

    def __init__(self, grid: Grid, measured: Mapping[Point, Row], resumed: int) -> None:
        self.rows = [dict(zip(grid.axes, point, strict=True)) | measured[point] for point in grid.points]
        self._name, self._effects = grid.base.name, Sensitivity(grid.axes, grid.figures, self.rows)
        self.effects, self.resumed = self._effects.sizes, resumed

    def __repr__(self) -> str:
        return f"<Sweep of {self._name!r}: {len(self.rows)} rows>"

    def plot(self, path: PathLike) -> None:
        """Draw which key moves which figure, as PNG, SVG or PDF."""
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
    """Bench `vehicle` with every combination of the values in `vary`, here or on a Dask `scheduler`.

    Rows go to the CSV file `out` as they come, and those that it already holds are not measured again, unless
    `force` starts it afresh. `progress` is called with the share that is done.
    """
    grid = Grid(load_vehicle(vehicle), vary, Bench(figures, assist, surface))
    ledger = None if out is None else ResultsFile(out, grid)
    measured = ledger.read() if ledger and not force else {}
    resumed, left = len(measured), [point for point in grid.points if point not in measured]
    with ExitStack() as stack:
        if scheduler is None or not left:
            runner = run_here(grid, left)
        else:
            runner = run_on_cluster(stack.enter_context(connected(scheduler)), grid, left)
        if ledger:
            ledger.write(measured)
        for rows in stack.enter_context(closing(runner)):
            measured |= rows
            if ledger:
                ledger.add(rows)
            if progress:
                progress(len(measured) / len(grid.points))
    if ledger:
        ledger.write(measured)
    return Sweep(grid, measured, resumed)


def plot_kind(path: PathLike) -> str:
    require_extra("bench", "matplotlib")
    if (kind := as_path(path).suffix.lower()[1:]) not in _PLOT_KINDS:
        raise InputError(f"{os.fspath(path)}: a plot's name must end in .png, .svg or .pdf")
    return kind
