"""`fishtail sweep`"""

import math
from pathlib import Path
from typing import Annotated

import typer

from fishtail.cli.options.bench_options import (
    VEHICLE_HELP,
    AssistOption,
    SurfaceOption,
    parse_names,
    parse_pairs,
    parse_value,
)
from fishtail.cli.output import JsonFlag, fraction_bar, print_json
from fishtail.cli.overwrite_guard import check_distinct, check_writable, picture_beside, register_model_files
from fishtail.cli.signals import Stopped
from fishtail.common.errors import InputError, brief

_VARY_HELP = (
    "A key, with FIRST:LAST:COUNT for COUNT even steps (mass=900:1500:20) or a list (drivetrain=front,rear)."
)
_STRONGEST_SHOWN = 4


def sweep(
    vehicle: Annotated[str, typer.Argument(metavar="VEHICLE", help=VEHICLE_HELP)],
    vary: Annotated[list[str], typer.Option(metavar="KEY=VALUES", help=_VARY_HELP)],
    out: Annotated[Path, typer.Option(help="The CSV file to write, or to resume.")],
    figure: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Measure only these figures, which is faster.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="The picture to draw, if not --out as a .png.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    assist: AssistOption = 0.0,
    surface: SurfaceOption = "tarmac",
    force: Annotated[bool, typer.Option("--force", help="Start afresh, whatever the files hold.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Bench a vehicle over a grid of values, and plot which key moves which figure."""
    import fishtail.bench
    from fishtail.bench.sweeping.sensitivity import PLOT_MARK
    from fishtail.bench.sweeping.sweep import plot_kind
    from fishtail.spec.loading import load_vehicle

    axes = {key: _values(key, text) for key, text in parse_pairs(vary, "--vary", "mass=900:1500:20").items()}
    register_model_files(load_vehicle(vehicle))
    check_writable(out)
    picture = plot or picture_beside(out, PLOT_MARK, force)
    check_distinct({"--out": out, "--plot": picture})
    plot_kind(picture)
    check_writable(picture)
    try:
        with fraction_bar("Sweeping") as progress:
            swept = fishtail.bench.sweep(
                vehicle,
                axes,
                parse_names(figure) or None,
                out=out,
                assist=assist,
                surface=surface,
                scheduler=scheduler,
                force=force,
                progress=progress,
            )
    except Stopped as stop:
        command = "The same command without --force" if force else "The same command"
        stop.add_note(f"{command} will carry on from the rows in {out}.")
        raise
    swept.plot(picture)

    if as_json:
        files = {"out": str(out), "plot": str(picture)}
        print_json({"rows": len(swept.rows), "resumed": swept.resumed, **files, "effects": swept.effects})
        return
    for key in axes:
        moves = [f"{name} {size:+.0f} %" for name, size in swept._effects.strongest(key, _STRONGEST_SHOWN)]
        print(f"{key} moves {', '.join(moves) or 'no figure'}")
    resumed = f", {swept.resumed} of them from an earlier run," if swept.resumed else ""
    print(f"Wrote {len(swept.rows)} rows{resumed} to {out}, and the plot to {picture}")


def _values(key: str, text: str) -> list[float | bool | str]:
    from fishtail.bench.sweeping.grid import MAX_POINTS

    parts = [parse_value(part) for part in text.split(":")]
    # A path may hold a colon, but does not start with a number.
    if len(parts) == 1 or not (isinstance(parts[0], float) or text[0].isdigit()):
        return [parse_value(part) for part in text.split(",")]
    numbers = [part for part in parts if isinstance(part, float) and math.isfinite(part)]
    if len(parts) != 3 or len(numbers) != 3:
        raise InputError(f"--vary {key} takes FIRST:LAST:COUNT, such as 900:1500:20, got {brief(text)}")
    first, last, count = numbers
    if not count.is_integer() or not 2 <= count <= MAX_POINTS:
        raise InputError(
            f"--vary {key}: the third number is a count of values from 2 to {MAX_POINTS:,}, "
            f"not a step; got {count:g}"
        )
    return [first + (last - first) * i / (count - 1) for i in range(int(count))]
