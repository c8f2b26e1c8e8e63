"""`fishtail compile`"""

from typing import Annotated

import typer

from fishtail.cli.output import fraction_bar
from fishtail.common.errors import FileError


def compile_parts(
    parts: Annotated[
        list[str] | None,
        typer.Argument(
            help="Of world, sim, pilot, city, sensors, batch, worlds, envs and bench. All, if none."
        ),
    ] = None,
    portable: Annotated[
        bool, typer.Option("--portable", help="For any x86-64-v3 processor, or any 64-bit Arm, to ship.")
    ] = False,
) -> None:
    """Compile the physics now, on all cores, so that no first use waits for it."""
    from fishtail.compute.cache import folders, writable_folder
    from fishtail.preparing.portable import compile_portable
    from fishtail.preparing.prepare import prepare

    if (folder := writable_folder()) is None:
        raise FileError(f"{folders()[0]}: cannot write it; set NUMBA_CACHE_DIR to a folder for the kernels")
    names = [part.lower() for part in parts or ()]
    with fraction_bar("Compiling") as show:
        if portable:
            compile_portable(names, show)
        else:
            prepare(*names, progress=show)
    print(f"The kernels are in {folder}")
