"""`fishtail drive`"""

import math
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fishtail.cli import showing
from fishtail.cli.level_options import LEVEL_HELP, with_level_options
from fishtail.cli.paths import check_distinct
from fishtail.cli.run import MAX_SECONDS
from fishtail.common.errors import InputError

if TYPE_CHECKING:
    from fishtail.world.world import World

_DEMONSTRATION_SECONDS = 14.0
_LAPS = 3


@with_level_options
def drive(
    vehicle: Annotated[
        str, typer.Argument(help="A class from `fishtail list`, or a vehicle file, which applies when saved.")
    ] = "muscle",
    level: Annotated[str, typer.Option(help=LEVEL_HELP)] = "town",
    rivals: Annotated[int | None, typer.Option(help="Race this many pilots along the level's route.")] = None,
    laps: Annotated[int | None, typer.Option(help="The race's laps: 3.")] = None,
    assist: Annotated[
        float, typer.Option(help="A sim car's arcade layer, from 0, the bare car, to 1.")
    ] = 1.0,
    video: showing.VideoOption = None,
    seconds: Annotated[
        float | None, typer.Option(help="Stop after this long. A video lasts 14 without it.")
    ] = None,
    record: Annotated[Path | None, typer.Option(help="Write a recording for `fishtail replay`.")] = None,
    camera: showing.CameraOption = "chase",
    size: showing.SizeOption = showing.DEFAULT_SIZE,
    hz: Annotated[float, typer.Option(help="Ticks a second.")] = 60,
    mute: showing.MuteFlag = False,
    *,
    level_options: dict[str, Any],
) -> None:
    """Drive in a window. With --video, or with no display, film a demonstration drive."""
    showing.require_view()
    from fishtail.common import checks
    from fishtail.play import loop
    from fishtail.spec.loading import load_vehicle
    from fishtail.view.stage import NoDisplayError, Stage

    check_distinct({"the vehicle": vehicle, "--level": level, "--video": video, "--record": record})
    if laps is not None and rivals is None:
        raise InputError("--laps goes with --rivals; for a time trial, give --rivals 0")
    sides, camera = showing.parsed_size(size), showing.checked_camera(camera)
    if seconds is not None:
        checks.number("--seconds", seconds, 0.01, showing.MAX_VIDEO_SECONDS if video else MAX_SECONDS)
    checks.number("--assist", assist, 0, 1)
    is_sim = load_vehicle(vehicle).model == "sim"

    def recording(world: "World") -> AbstractContextManager[None]:
        return world.recording(record) if record else nullcontext()

    def new_world() -> "World":
        from fishtail.level.loading import load_level

        return loop.prepared_world(
            load_level(level, **level_options), hz, with_pilots=rivals is not None, with_sim=is_sim
        )

    race = None if rivals is None else (rivals, _LAPS if laps is None else laps)
    try:
        window, no_window = None if video else Stage.window(sides, "Fishtail"), None
    except NoDisplayError as error:
        window, no_window = None, error
    if window:
        with window:
            world = loop.load_behind_splash(window, new_world)
            from fishtail.play.game import Game

            game = Game(window, world, vehicle, camera, race, assist)
            with recording(game.world):
                loop.run_window(window, game, sound=not mute, seconds=seconds or math.inf)
    else:
        from fishtail.play.demonstration import demonstrate
        from fishtail.play.game import Game
        from fishtail.play.screen import unused_name

        world, video = new_world(), video or unused_name("fishtail-drive", ".mp4")
        if no_window:
            print(f"fishtail: {no_window}, so here is a video of a demonstration drive.", file=sys.stderr)
        with loop.film_stage(sides) as stage:
            game = Game(stage, world, vehicle, camera, race, assist)
            demonstrate(world, game.car)
            with recording(world):
                length = min(seconds or _DEMONSTRATION_SECONDS, showing.MAX_VIDEO_SECONDS)
                showing.make_video(stage, game.watch, video, sides, length, mute)
    for path in filter(None, (video, record)):
        print(f"Wrote {path}")
