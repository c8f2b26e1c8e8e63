"""`fishtail drive`"""

import math
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from fishtail.cli import directing, showing
from fishtail.cli.level_options import LEVEL_HELP, with_level_options
from fishtail.cli.paths import check_distinct
from fishtail.cli.run import MAX_SECONDS, drive_trial
from fishtail.common.errors import InputError

if TYPE_CHECKING:
    from fishtail.pilot.directing.director import Summary
    from fishtail.pilot.directing.providers import Provider
    from fishtail.view.stage import Size, Stage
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
    director: directing.DirectorOption = None,
    director_url: directing.UrlOption = None,
    director_model: directing.ModelOption = None,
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
    if director is not None and rivals is not None:
        raise InputError("--director drives the route alone, so it cannot go with --rivals")
    provider = directing.chosen_provider(director, director_url, director_model)
    sides, camera = showing.parsed_size(size), showing.checked_camera(camera)
    if seconds is not None:
        checks.number("--seconds", seconds, 0.01, showing.MAX_VIDEO_SECONDS if video else MAX_SECONDS)
    checks.number("--assist", assist, 0, 1)
    is_sim = load_vehicle(vehicle).model == "sim"

    def new_world() -> "World":
        from fishtail.level.loading import load_level

        with_pilots = rivals is not None or provider is not None
        return loop.prepared_world(
            load_level(level, **level_options), hz, with_pilots=with_pilots, with_sim=is_sim
        )

    race = None if rivals is None else (rivals, _LAPS if laps is None else laps)
    session = _Session(vehicle, assist, race, provider, seconds, record, sides, camera, mute)
    try:
        window, no_window = None if video else Stage.window(sides, "Fishtail"), None
    except NoDisplayError as error:
        window, no_window = None, error
    if window:
        with window:
            directed = session.play(window, loop.load_behind_splash(window, new_world))
    else:
        from fishtail.play.screen import unused_name

        world, video = new_world(), video or unused_name("fishtail-drive", ".mp4")
        if no_window:
            print(f"fishtail: {no_window}, so here is a video of a demonstration drive.", file=sys.stderr)
        directed = session.film(world, video)
    directing.conclude(directed, (video, record))
    directing.exit_if_failed(directed)


class _Session(NamedTuple):
    vehicle: str
    assist: float
    race: tuple[int, int] | None
    provider: "Provider | None"
    seconds: float | None
    record: Path | None
    size: "Size"
    camera: str
    mute: bool

    def play(self, window: "Stage", world: "World") -> "Summary | None":
        from fishtail.pilot.directing.director import Director
        from fishtail.pilot.pilot import Pilot
        from fishtail.play.game import Game
        from fishtail.play.loop import run_window

        game, director = Game(window, world, self.vehicle, self.camera, self.race, self.assist), None
        if self.provider:
            director = world.add_system(Director(world.add_system(Pilot(game.car)), self.provider))
        with self._recorded(world):
            run_window(window, game, sound=not self.mute, seconds=self.seconds or math.inf)
        return director.summary() if director else None

    def film(self, world: "World", video: Path) -> "Summary | None":
        from fishtail.play.demonstration import demonstrate
        from fishtail.play.game import Game
        from fishtail.play.loop import film_stage

        if self.provider:
            return self._film_directed(world, video)
        with film_stage(self.size) as stage:
            game = Game(stage, world, self.vehicle, self.camera, self.race, self.assist)
            demonstrate(world, game.car)
            with self._recorded(world):
                length = min(self.seconds or _DEMONSTRATION_SECONDS, showing.MAX_VIDEO_SECONDS)
                showing.make_video(stage, game.watch, video, self.size, length, self.mute)
        return None

    def _film_directed(self, world: "World", video: Path) -> "Summary | None":
        from fishtail.pilot.trials import Trial
        from fishtail.world.runs import Run

        car = world.spawn(self.vehicle, assist=self.assist)
        trial = Trial(world, car, provider=self.provider)
        with self._recorded(world, video):
            ticks = math.ceil((self.seconds or MAX_SECONDS) * world.hz)
            drive_trial(Run(world, car, None), trial, ticks, world.hz)
            return trial.director.summary() if trial.director else None

    def _recorded(self, world: "World", video: Path | None = None) -> AbstractContextManager[None]:
        return showing.recorded(world, self.record, video, self.size, self.camera, self.mute)
