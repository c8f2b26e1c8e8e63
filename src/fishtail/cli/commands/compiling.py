"""`fishtail compile`"""

from typing import Annotated

import typer

from fishtail.cli.output import fraction_bar


def compile_parts(
    parts: Annotated[
        list[str] | None,
        typer.Argument(
            help="Of world, sim, pilot, city, sensors, batch, worlds, envs and bench. All, if none."
        ),
    ] = None,
) -> None:
    """Compile the physics now, on all cores, so that no first use waits for it."""
    from fishtail.preparing.prepare import prepare

    with fraction_bar("Compiling") as show:
        prepare(*(part.lower() for part in parts or ()), progress=show)
