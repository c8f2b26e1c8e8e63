"""The entry point: gathers the subcommands and turns Fishtail's errors into one line."""

import sys
from contextlib import suppress
from typing import Annotated

import typer

from fishtail.cli.commands import (
    bench,
    compiling,
    drive,
    fit,
    gallery,
    join,
    level,
    listing,
    new,
    replay,
    retro,
    run,
    serve,
    sweep,
)
from fishtail.cli.signals import Stopped, raise_on_signal
from fishtail.common.errors import FishtailError, SpecError
from fishtail.common.input_files import guarding_inputs
from fishtail.common.release import release

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)
app.command()(drive.drive)
app.command("list")(listing.list_vehicles)
app.command()(new.new)
app.command()(run.run)
app.command()(bench.bench)
app.command()(fit.fit)
app.command()(sweep.sweep)
app.command()(level.level)
app.command()(replay.replay)
app.command()(gallery.gallery)
app.command()(serve.serve)
app.command()(join.join)
app.command("compile")(compiling.compile_parts)
app.add_typer(retro.retro_app, name="retro")


def _print_release(is_asked: bool) -> None:
    if is_asked:
        print(f"fishtail {release()}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_release, help="Show the release and exit.")
    ] = False,
) -> None:
    """Vehicle physics for Python games and driving agents."""


def main() -> None:
    try:
        with raise_on_signal(), guarding_inputs():
            app(prog_name="fishtail")
    except (FishtailError, Stopped) as error:
        text = ". ".join([str(error), *getattr(error, "__notes__", ())])
        with suppress(OSError):  # After SIGHUP there may be no terminal.
            for fault in text.split("\n") if isinstance(error, SpecError) else [text]:
                print(f"fishtail: {' '.join(fault.splitlines())}", file=sys.stderr)
        sys.exit(error.exit_code if isinstance(error, Stopped) else 2)
