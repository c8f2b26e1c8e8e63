"""`fishtail level`"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fishtail.cli.options.level_options import LEVEL_HELP, with_level_options
from fishtail.cli.output import JsonFlag, console, print_json
from fishtail.common.errors import InputError

if TYPE_CHECKING:
    from fishtail.level.summary import LevelSummary

_MAX_NAMES = 12


@with_level_options
def level(
    file: Annotated[str, typer.Argument(help=LEVEL_HELP)],
    map_path: Annotated[
        Path | None, typer.Option("--map", help="Draw it from above, to this PNG file.")
    ] = None,
    as_json: JsonFlag = False,
    *,
    level_options: dict[str, Any],
) -> None:
    """Check a level and describe it."""
    from rich.console import Console

    from fishtail.level.loading import load_with_source
    from fishtail.level.map_image import save_map
    from fishtail.level.summary import describe

    if map_path and map_path.suffix.lower() != ".png":
        raise InputError(f"--map writes a PNG, so its name must end in .png; got {map_path}")
    with Console(stderr=True).status("Reading the level"):
        loaded, piece = load_with_source(file, level_options)
        if map_path and os.path.realpath(map_path) in map(os.path.realpath, piece.files):
            raise InputError(f"{map_path} is part of the level, and --map would overwrite it")
        summary = describe(loaded, piece.notes)
        if map_path:
            save_map(loaded, map_path)
    if as_json:
        print_json(summary)
        return
    lines = [summary.name, *(f"  {label:<10}  {text}" for label, text in _rows(summary))]
    for line in [*lines, *[f"Wrote {map_path}"] * bool(map_path)]:
        console().print("".join(c if c.isprintable() else "?" for c in line), soft_wrap=True)


def _rows(summary: "LevelSummary") -> Iterator[tuple[str, str]]:
    if summary.bounds_m:
        low, high = summary.bounds_m
        yield "size", f"{high[0] - low[0]:,.1f} by {high[1] - low[1]:,.1f} m"
        yield "heights", f"{low[2]:,.1f} to {high[2]:,.1f} m"
    yield "triangles", f"{summary.triangles:,}{', on endless ground' * summary.endless}"
    yield "surfaces", _abbreviated_list(summary.surfaces)
    yield "gravity", f"{summary.gravity:g} m/s2"
    for name, route in summary.routes.items():
        widths = " to ".join(
            dict.fromkeys(f"{width:.1f}" for width in (route.min_width_m, route.max_width_m))
        )
        bend = f", tightest radius {route.min_radius_m:.1f} m" if route.min_radius_m else ""
        kind = "closed" if route.closed else "open"
        yield "route", f"{name}: {route.length_m:,.1f} m, {kind}, {widths} m wide{bend}"
    yield "spawns", str(len(summary.spawns))
    if summary.markers:
        yield "markers", _abbreviated_list(list(summary.markers))
    if summary.props:
        yield "props", str(summary.props)
    yield from (("note", note) for note in summary.notes)
    yield from (("warning", warning) for warning in summary.warnings)


def _abbreviated_list(names: list[str]) -> str:
    more = len(names) - _MAX_NAMES
    return ", ".join(names[:_MAX_NAMES]) + (f" and {more} more" if more > 0 else "")
