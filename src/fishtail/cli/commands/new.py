"""`fishtail new`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer


def new(
    file: Annotated[Path, typer.Argument(help="The vehicle file to write, such as my-car.toml.")],
    base: Annotated[str, typer.Option(help="The class or file that it starts from.")] = "compact",
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Start a vehicle file of your own, with every key explained."""
    from fishtail.spec.templates import write_template

    write_template(file, base, replace=force)
    print(f"Wrote {file}. Edit it, then try: fishtail run {shlex.quote(str(file))}")
