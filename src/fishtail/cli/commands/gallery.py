"""`fishtail gallery`"""

from pathlib import Path
from typing import Annotated

import typer

from fishtail.cli.options import view_options
from fishtail.cli.output import progress_bar
from fishtail.cli.overwrite_guard import check_writable, register_model_files


def gallery(
    vehicle: Annotated[
        str | None,
        typer.Argument(metavar="[CLASS]", help="One class or vehicle file. Without it, every class."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="Open no window, and write a sheet such as sheet.png.")
    ] = None,
) -> None:
    """Look at the vehicles, with their doors and their seats."""
    view_options.require_view()
    from fishtail.play import loop
    from fishtail.preparing.prepare import prepare
    from fishtail.spec.loading import load_vehicle, vehicle_names

    specs = [load_vehicle(name) for name in (vehicle_names() if vehicle is None else [vehicle])]
    if out is None:
        with view_options.window(
            view_options.parsed_size(view_options.DEFAULT_SIZE), "write a picture with --out sheet.png"
        ) as stage:
            loop.load_behind_splash(stage, lambda: prepare("world"))
            from fishtail.play.gallery import Gallery

            loop.run_window(stage, Gallery(stage, specs), sound=False)
        return
    from fishtail.play.gallery import sheet
    from fishtail.view.pictures import check_picture_name, write_picture

    check_picture_name(out)
    register_model_files(*specs)
    check_writable(out)
    with progress_bar("Drawing", len(specs)) as advance:
        write_picture(out, sheet(specs, advance))
    print(f"Wrote {out}")
