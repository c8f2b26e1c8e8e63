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
from fishtail.cli.overwrite_guard import check_distinct, check_writable, picture_beside, register_model_files
from fishtail.common.errors import InputError

if TYPE_CHECKING:
    from fishtail.bench import Fit, LogFit

_UNITS = {"steering offset": " (rad)", "steering delay": " (s)"}


def fit(
    base: Annotated[str, typer.Argument(metavar="BASE", help=VEHICLE_HELP)],
    target: Annotated[
        list[str] | None,
        typer.Option(metavar="FIGURE=VALUE", help="A figure of `fishtail bench`, and its goal."),
    ] = None,
    log: Annotated[
        Path | None, typer.Option(help="In place of targets: a CSV of time, speed, steering and yaw rate.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="With --log: its plot, if not a .png beside --out.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The vehicle file to write, as a delta of the base.")
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="A key or a part to leave alone, such as mass.")
    ] = None,
    assist: AssistOption = 0.0,
    surface: SurfaceOption = "tarmac",
    as_json: JsonFlag = False,
    steering_ratio: Annotated[
        float | None, typer.Option(help="With --log: the steering wheel's, if it is known.")
    ] = None,
) -> None:
    """Tune a vehicle to target figures, or to a log. Exits with 1 if a target is missed by more than 2 %."""
    if bool(target) == bool(log):
        raise InputError("give either --target FIGURE=VALUE or --log FILE")
    if log and (assist or surface != "tarmac"):
        raise InputError("--assist and --surface are for --target; a log's own grip is fitted")
    if log:
        _fit_log(base, log, out, plot, parse_names(keep), steering_ratio, as_json)
    elif steering_ratio is not None:
        raise InputError("--steering-ratio is for --log")
    elif plot:
        raise InputError("--plot is for --log; `fishtail bench --report` plots figures")
    else:
        _fit_targets(base, target or [], out, parse_names(keep), assist, surface, as_json)


def _fit_log(
    base: str,
    log: Path,
    out: Path | None,
    plot: Path | None,
    keep: list[str],
    ratio: float | None,
    as_json: bool,
) -> None:
    import fishtail.bench
    from fishtail.bench.logs.fit import PLOT_MARK
    from fishtail.bench.sweeping.sweep import plot_kind
    from fishtail.spec.loading import load_vehicle

    register_model_files(load_vehicle(base))
    plot = plot or (out and picture_beside(out, PLOT_MARK))
    check_distinct({"the log": log, "--out": out, "--plot": plot})
    if plot:
        plot_kind(plot)
    check_writable(out, plot)
    with fraction_bar("Fitting") as progress:
        fitted = fishtail.bench.fit_log(base, log, keep=keep, steering_ratio=ratio, progress=progress)
    if out:
        fitted.save(out)
    if plot:
        fitted.plot(plot)

    for note in fitted.notes:
        print(f"Note: {note}", file=sys.stderr)
    if as_json:
        report = {
            name: getattr(fitted, name) for name in ("r_squared", "base_r_squared", "undetermined", "notes")
        }
        estimates = {
            name: {"value": value, "error": error} for name, (value, error) in fitted.estimates.items()
        }
        print_json(
            {**report, "estimates": estimates, "changes": _changes(fitted), "plot": plot and str(plot)}
        )
        return
    _print_log_fit(fitted)
    if out or plot:
        print(f"Wrote {' and '.join(str(path) for path in (out, plot) if path)}")


def _print_log_fit(fitted: "LogFit") -> None:
    seen, unseen = fitted._counts
    scores = _table(f"R² on {unseen} unseen windows, after a fit to {seen}", "Base", "Fitted")
    for name, score in fitted.r_squared.items():
        scores.add_row(name, f"{fitted.base_r_squared[name]:.4f}", f"{score:.4f}")
    found = _table("Parameter", "Base", "Fitted", "Standard error")
    for name, (value, error) in fitted.estimates.items():
        found.add_row(
            name + _UNITS.get(name, ""), f"{fitted._bases[name]:.4g}", f"{value:.4g}", f"{error:.2g}"
        )
    for part in (scores, found) if fitted.estimates else (scores,):
        console().print(part)
        print()
    if "drivetrain" in fitted.changes:
        print(f"It fits best with the drivetrain {fitted.spec.drivetrain!r}.")
    print(f"The log could not determine: {', '.join(fitted.undetermined)}. They stay as in the base.")


def _changes(fitted: "Fit | LogFit") -> dict[str, Any]:
    return {key: {"from": old, "to": new} for key, (old, new) in fitted.changes.items()}


def _fit_targets(
    base: str,
    target: list[str],
    out: Path | None,
    keep: list[str],
    assist: float,
    surface: str,
    as_json: bool,
) -> None:
    import fishtail.bench
    from fishtail.bench.runner import rounded
    from fishtail.spec.loading import load_vehicle

    pairs = parse_pairs(target, "--target", "top_speed_kmh=250")
    targets: dict[str, Any] = {name: parse_value(text) for name, text in pairs.items()}
    register_model_files(load_vehicle(base))
    check_writable(out)
    with fraction_bar("Fitting") as progress:
        fitted = fishtail.bench.fit(
            base, targets, keep=keep, assist=assist, surface=surface, progress=progress
        )
    if out:
        fitted.save(out)

    if as_json:
        before, after = rounded(fitted.before), rounded(fitted.after)
        print_json({"changes": _changes(fitted), "before": before, "after": after, "missed": fitted.missed})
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
