"""`fishtail drive`"""

import math
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fishtail.cli import showing
from fishtail.cli.run import MAX_SECONDS, _check_distinct

if TYPE_CHECKING:
    from fishtail.world.world import World

_DEMONSTRATION_SECONDS = 14.0


def drive(
    vehicle: Annotated[
        str, typer.Argument(help="A class from `fishtail list`, or a vehicle file, which applies when saved.")
    ] = "muscle",
    level: Annotated[str, typer.Option(help="A level from `fishtail list`.")] = "town",
    video: showing.VideoOption = None,
    seconds: Annotated[
        float | None, typer.Option(help="Stop after this long. A video lasts 14 without it.")
    ] = None,
    record: Annotated[Path | None, typer.Option(help="Write a recording for `fishtail replay`.")] = None,
    camera: showing.CameraOption = "chase",
    size: showing.SizeOption = showing.DEFAULT_SIZE,
    hz: Annotated[float, typer.Option(help="Ticks a second.")] = 60,
    mute: showing.MuteFlag = False,
) -> None:
    """Drive in a window. With --video, or with no display, film a demonstration drive."""
    showing.require_view()
    from fishtail.common import checks
    from fishtail.play import loop
    from fishtail.spec.loading import load_vehicle
    from fishtail.view.stage import NoDisplayError, Stage

    _check_distinct(
        {"the vehicle": Path(vehicle) if Path(vehicle).suffix else None, "--video": video, "--record": record}
    )
    sides, camera = showing.parsed_size(size), showing.checked_camera(camera)
    if seconds is not None:
        checks.number("--seconds", seconds, 0.01, showing.MAX_VIDEO_SECONDS if video else MAX_SECONDS)
    load_vehicle(vehicle)

    def recording(world: "World") -> AbstractContextManager[None]:
        return world.recording(record) if record else nullcontext()

    try:
        window, no_window = None if video else Stage.window(sides, "Fishtail"), None
    except NoDisplayError as error:
        window, no_window = None, error
    if window:
        with window:
            loop.load_behind_splash(window, lambda: _prepare(level))
            from fishtail.play.game import Game

            game = Game(window, _world(level, hz), vehicle, camera)
            with recording(game.world):
                loop.run_window(window, game, sound=not mute, seconds=seconds or math.inf)
    else:
        from fishtail.play.demonstration import demonstrate
        from fishtail.play.game import Game
        from fishtail.play.screen import unused_name

        world, video = _world(level, hz), video or unused_name("fishtail-drive", ".mp4")
        if no_window:
            print(f"fishtail: {no_window}, so here is a video of a demonstration drive.", file=sys.stderr)
        with loop.film_stage(sides) as stage:
            game = Game(stage, world, vehicle, camera)
            demonstrate(world, game.car)
            with recording(world):
                length = min(seconds or _DEMONSTRATION_SECONDS, showing.MAX_VIDEO_SECONDS)
                showing.make_video(stage, game.watch, video, sides, length, mute)
    for path in filter(None, (video, record)):
        print(f"Wrote {path}")


def _world(level: str, hz: float) -> "World":
    from fishtail.world.world import World

    return World(level, hz)


def _prepare(level: str) -> None:
    from fishtail.level.loading import load_level
    from fishtail.play.loop import warm_up

    load_level(level)
    warm_up()
