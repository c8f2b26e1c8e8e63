"""`fishtail fit`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.table import Column, Table

from fishtail.cli.options.bench_options import (
    VEHICLE_HELP,
    AssistOption,
    SurfaceOption,
    parse_names,
    parse_pairs,
    parse_value,
)
from fishtail.cli.output import JsonFlag, console, fraction_bar, print_json
from fishtail.cli.overwrite_guard import check_writable, register_model_files

if TYPE_CHECKING:
    from fishtail.bench import Fit


def fit(
    base: Annotated[str, typer.Argument(metavar="BASE", help=VEHICLE_HELP)],
    target: Annotated[
        list[str], typer.Option(metavar="FIGURE=VALUE", help="A figure of `fishtail bench`, and its goal.")
    ],
    out: Annotated[
        Path | None, typer.Option(help="The vehicle file to write, as a delta of the base.")
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="A key or a part to leave alone, such as mass.")
    ] = None,
    assist: AssistOption = 0.0,
    surface: SurfaceOption = "tarmac",
    as_json: JsonFlag = False,
) -> None:
    """Tune a vehicle to target figures. Exits with 1 if one is missed by more than 2 %."""
    import fishtail.bench
    from fishtail.bench.runner import rounded
    from fishtail.spec.loading import load_vehicle

    pairs = parse_pairs(target, "--target", "top_speed_kmh=250")
    targets: dict[str, Any] = {name: parse_value(text) for name, text in pairs.items()}
    register_model_files(load_vehicle(base))
    check_writable(out)
    with fraction_bar("Fitting") as progress:
        fitted = fishtail.bench.fit(
            base, targets, keep=parse_names(keep), assist=assist, surface=surface, progress=progress
        )
    if out:
        fitted.save(out)

    if as_json:
        changes = {key: {"from": old, "to": new} for key, (old, new) in fitted.changes.items()}
        before, after = rounded(fitted.before), rounded(fitted.after)
        print_json({"changes": changes, "before": before, "after": after, "missed": fitted.missed})
    else:
        _print_fit(fitted)
        if out:
            print(f"Wrote {out}{', the nearest that was found' if fitted.missed else ''}")
    if fitted.missed:
        print("\n".join(f"Missed: {miss}" for miss in fitted.missed.values()), file=sys.stderr)
        raise typer.Exit(1)


def _print_fit(fitted: "Fit") -> None:
    from fishtail.bench.figures import FIGURES

    figures = _table("Figure", "Base", "Target", "Fitted", "Off by")
    for target in fitted._targets:
        values = (fitted.before[target.figure], target.value, fitted.after[target.figure])
        error = target.error(fitted.after)
        is_share = error is not None and target.value and not isinstance(target.value, bool)
        figures.add_row(
            target.figure, *map(FIGURES[target.figure].show, values), f"{error:+z.1%}" if is_share else ""
        )
    keys = _table("Key", "Base", "Fitted")
    for key, (old, new) in fitted.changes.items():
        keys.add_row(key, f"{old:.6g}", f"{new:.6g}")
    for part in (figures, keys if fitted.changes else "No key was changed."):
        console().print(part)
        print()


def _table(first: str, *others: str) -> Table:
    numbers = (Column(title, justify="right") for title in others)
    return Table(Column(first, no_wrap=True), *numbers, box=None, pad_edge=False)
