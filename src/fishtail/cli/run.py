"""`fishtail run`"""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from fishtail.cli.output import JsonFlag, print_json, progress_bar
from fishtail.common.errors import InputError
from fishtail.common.files import atomic_writer, writing

MAX_SECONDS = 86_400
_DEFAULT_SECONDS = 10.0
_AFTER_LAST_INPUT = 1.0  # s, so that the last row of a file is also seen to act


def run(
    vehicle: Annotated[
        str, typer.Argument(help="A class from `fishtail list`, or a vehicle file.")
    ] = "compact",
    level: Annotated[str, typer.Option(help="A level from `fishtail list`.")] = "flat",
    seconds: Annotated[
        float | None, typer.Option(help="How long to drive: 10, or to a second past the last input.")
    ] = None,
    inputs: Annotated[
        Path | None, typer.Option(help="A CSV file with a time column and one for each control.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Write telemetry for each tick to this CSV file.")] = None,
    record: Annotated[Path | None, typer.Option(help="Write a recording to this file.")] = None,
    hz: Annotated[float, typer.Option(help="Ticks a second.")] = 60,
    as_json: JsonFlag = False,
) -> None:
    """Drive a vehicle without a window, from a file of controls or through a short demonstration."""
    from fishtail.common import checks
    from fishtail.world.runs import run_script
    from fishtail.world.scripts import DEMONSTRATION, read_script
    from fishtail.world.world import World

    _check_distinct(
        {
            "the vehicle": Path(vehicle) if Path(vehicle).suffix else None,
            "--inputs": inputs,
            "--out": out,
            "--record": record,
        }
    )
    script = read_script(inputs) if inputs else DEMONSTRATION
    if seconds is None:
        seconds = script.times[-1] + _AFTER_LAST_INPUT if inputs and script.times[-1] else _DEFAULT_SECONDS
    world = World(level, hz)
    ticks = round(checks.number("--seconds", seconds, 0, MAX_SECONDS) * world.hz)
    car = world.spawn(vehicle)
    with ExitStack() as stack:
        telemetry = stack.enter_context(atomic_writer(out)) if out else None
        if out:
            stack.enter_context(writing(out))
        if record:
            stack.enter_context(world.recording(record))
        summary = run_script(
            world, car, script, ticks, telemetry, stack.enter_context(progress_bar("Driving", ticks))
        )

    if as_json:
        print_json(summary)
        return
    print(
        f"{summary.vehicle} on {summary.level}, {'by ' + str(inputs) if inputs else 'in the demonstration'}"
    )
    print(f"  time        {summary.time_s:.2f} s")
    print(f"  distance    {summary.distance_m:.1f} m")
    print(f"  top speed   {summary.max_speed_kmh:.1f} km/h")
    print(f"  collisions  {summary.collisions}")
    print(f"  state hash  {summary.state_hash}")
    for path in filter(None, (out, record)):
        print(f"Wrote {path}")


def _check_distinct(files: dict[str, Path | None]) -> None:
    seen: dict[str, str] = {}
    for role, path in files.items():
        if path and (first := seen.setdefault(os.path.realpath(path), role)) != role:
            raise InputError(f"{path} is given as both {first} and {role}; one would overwrite the other")
