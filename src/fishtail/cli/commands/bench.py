"""`fishtail bench`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Column, Table

from fishtail.cli.options.bench_options import VEHICLE_HELP, AssistOption, SurfaceOption
from fishtail.cli.output import JsonFlag, console, print_json, progress_bar
from fishtail.cli.overwrite_guard import check_writable, register_model_files
from fishtail.common.extras import require_extra

if TYPE_CHECKING:
    from fishtail.bench import Result

_VEHICLES_PER_STEP = 4  # vehicles between two steps of the progress bar
_LABEL_WIDTH, _MIN_COLUMN_WIDTH = 41, 8


def bench(
    vehicles: Annotated[list[str], typer.Argument(metavar="VEHICLE", help=VEHICLE_HELP)],
    assist: AssistOption = 0.0,
    surface: SurfaceOption = "tarmac",
    report: Annotated[Path | None, typer.Option(help="Write a page with plots to this HTML file.")] = None,
    check: Annotated[
        Path | None, typer.Option(help="Exit with 1 if a figure is outside its range in this TOML file.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure vehicles as a magazine would: acceleration, braking, grip and handling."""
    from fishtail.bench.envelopes import Envelope
    from fishtail.bench.report import write_report
    from fishtail.bench.runner import by_name, measure_all, rounded
    from fishtail.spec.loading import load_vehicle

    specs, envelope = [load_vehicle(vehicle) for vehicle in vehicles], Envelope(check) if check else None
    if envelope:
        envelope.check_names([spec.name for spec in specs])
    if report:
        require_extra("bench", "matplotlib")
        register_model_files(*specs)
        check_writable(report)

    results: list[Result] = []
    starts = range(0, len(specs), _VEHICLES_PER_STEP)
    with progress_bar("Measuring", len(starts), long_from=3) as advance:
        for start in starts:
            results += measure_all(specs[start : start + _VEHICLES_PER_STEP], assist=assist, surface=surface)
            advance()
    if report:
        write_report(results, report)

    if as_json:
        print_json(
            {
                name: {**rounded(result), "reasons": result.reasons}
                for name, result in by_name(results).items()
            }
        )
    else:
        _print_side_by_side(results)
        print(f"Wrote {report}\n" if report else "", end="")
    if envelope and (faults := envelope.faults(results)):
        print("\n".join(faults), file=sys.stderr)
        raise typer.Exit(1)
    if envelope and not as_json:
        print(f"Every figure of {check} is in its range.")


def _print_side_by_side(results: list["Result"]) -> None:
    from fishtail.bench.comparison import compare, conditions
    from fishtail.bench.figures import FIGURES
    from fishtail.bench.runner import by_name

    (cells, notes), names, screen = compare(results), list(by_name(results)), console()
    widest = min(max(_MIN_COLUMN_WIDTH, *map(len, names)), 20)
    across = max((screen.width - _LABEL_WIDTH) // (widest + 2), 1)
    for start in range(0, len(names), across):
        shown = slice(start, start + across)
        columns = (Column(name, justify="right", max_width=widest, overflow="fold") for name in names[shown])
        table = Table(Column(no_wrap=True), Column(no_wrap=True), *columns, box=None, pad_edge=False)
        for key, texts in cells.items():
            table.add_row(FIGURES[key].label, FIGURES[key].unit, *texts[shown])
        screen.print(table, "")
    for number, note in enumerate(notes, 1):
        screen.print(f"[{number}] {note}")
    print(conditions(results))
