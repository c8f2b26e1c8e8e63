"""`fishtail retro`: play the two demos, and list or export the presets."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fishtail.cli.output import JsonFlag, print_json
from fishtail.common.errors import FileError, InputError
from fishtail.common.extras import require_extra
from fishtail.common.files import write_bytes

if TYPE_CHECKING:
    from fishtail.retro import VehicleSpec
    from fishtail.retro.demos.shell import Demo, View

retro_app = typer.Typer(no_args_is_help=True, help="Arcade handling: two playable demos, and the presets.")

MAX_SECONDS = 600.0
_STEPS_WITHOUT_PROGRESS = 2000

Preset = Annotated[str, typer.Argument(help="A preset's name, or a TOML file.")]
AssistLevel = Annotated[str | None, typer.Option("--assist", help="easy, normal or arcade.")]
Manual = Annotated[bool, typer.Option("--manual", help="Shift gears yourself, with Z and X.")]
Screenshot = Annotated[
    Path | None, typer.Option(help="Open no window; let the autopilot drive, and save a PNG.")
]
Seconds = Annotated[float, typer.Option(help="How long the autopilot drives before the screenshot.")]


@retro_app.command()
def road(
    preset: Preset = "out_run_car",
    assist: AssistLevel = None,
    manual: Manual = False,
    screenshot: Screenshot = None,
    seconds: Seconds = 9.4,
) -> None:
    """Race a pseudo-3D coast road, through traffic."""
    spec = _prepare(preset, assist, manual)
    from fishtail.retro.demos.road_race import RoadRace
    from fishtail.retro.demos.road_view import RoadView

    race = RoadRace(spec)
    _run(race, RoadView(race), spec, screenshot, seconds)


@retro_app.command()
def planar(
    preset: Preset = "super_sprint_car",
    assist: AssistLevel = None,
    manual: Manual = False,
    screenshot: Screenshot = None,
    seconds: Seconds = 12.0,
) -> None:
    """Race three drones round a top-down track, and upgrade the car."""
    spec = _prepare(preset, assist, manual)
    from fishtail.retro.demos.planar_race import PlanarRace
    from fishtail.retro.demos.planar_view import PlanarView

    race = PlanarRace(spec)
    _run(race, PlanarView(race), spec, screenshot, seconds)


@retro_app.command("list")
def list_presets(as_json: JsonFlag = False) -> None:
    """List the presets."""
    from fishtail.retro import PRESETS

    specs = {name: preset() for name, preset in PRESETS.items()}
    if as_json:
        rows = [
            {"name": name, "kind": spec.kind, "top_speed": spec.top_speed} for name, spec in specs.items()
        ]
        print_json({"presets": rows})
        return
    for name, spec in specs.items():
        print(f"{name:<22}{spec.top_speed * 3.6:4.0f} km/h  {PRESETS[name].__doc__ or ''}")


@retro_app.command()
def new(preset: Preset, file: Annotated[Path, typer.Argument(help="The TOML file to create.")]) -> None:
    """Write a preset to a TOML file, to tune."""
    from fishtail.retro import load_spec

    spec = load_spec(preset)
    if os.path.lexists(file):
        raise FileError(f"{file}: already exists; choose another name or remove it")
    spec.save(file)
    print(f"Wrote {file}")


def _prepare(preset: str, assist: str | None, manual: bool) -> "VehicleSpec":
    from fishtail.retro import load_spec, with_assist

    spec = load_spec(preset)
    if assist is not None:
        spec = with_assist(spec, assist.lower())
    require_extra("retro", "pygame")
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    return spec.replace(gearbox={"mode": "manual" if manual else "auto"}, assist={"auto_gears": not manual})


def _run(game: "Demo", view: "View", spec: "VehicleSpec", screenshot: Path | None, seconds: float) -> None:
    from rich.console import Console
    from rich.progress import track

    from fishtail.retro.demos import shell

    if screenshot is None:
        if not shell.has_display():
            raise InputError("there is no display to open a window on; --screenshot out.png needs none")
        shell.play(game, view, f"Fishtail: {spec.name}")
        return
    if screenshot.suffix.lower() != ".png":
        raise InputError(f"--screenshot writes a PNG, so its name must end in .png, got {screenshot}")
    if not 0 <= seconds <= MAX_SECONDS:
        raise InputError(f"--seconds must be from 0 to {MAX_SECONDS:g}, got {seconds:g}")
    steps, console = range(round(seconds / game.dt)), Console(stderr=True)
    quiet = len(steps) < _STEPS_WITHOUT_PROGRESS or not console.is_terminal
    shown = track(steps, "Driving", console=console, transient=True, disable=quiet)
    write_bytes(screenshot, shell.screenshot(game, view, shown))
    print(f"Wrote {screenshot}")
