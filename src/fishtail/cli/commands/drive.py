"""`fishtail drive`"""

import math
import os
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from fishtail.cli.commands.run import MAX_SECONDS, run_pilot
from fishtail.cli.options import crowd_options, director_options, view_options
from fishtail.cli.options.level_options import LEVEL_HELP, with_level_options
from fishtail.cli.overwrite_guard import check_distinct, check_writable, register_model_files
from fishtail.cli.signals import defer_signals
from fishtail.common.errors import InputError
from fishtail.common.files import unused_path

if TYPE_CHECKING:
    from fishtail.city.city import City
    from fishtail.level.level import Level
    from fishtail.pilot.directing.director import DirectorSummary
    from fishtail.pilot.directing.providers import Provider
    from fishtail.play.game import Game
    from fishtail.play.race_display import RaceOptions
    from fishtail.view.options import ViewOptions
    from fishtail.view.stage import Size, Stage
    from fishtail.world.world import World

_DEMONSTRATION_SECONDS = 14.0


@with_level_options
def drive(
    vehicle: Annotated[
        str, typer.Argument(help="A class from `fishtail list`, or a vehicle file, which applies when saved.")
    ] = "muscle",
    level: Annotated[str | None, typer.Option(help=f"{LEVEL_HELP} The city, or a resumed save's.")] = None,
    rivals: Annotated[int | None, typer.Option(help="Race this many pilots along the level's route.")] = None,
    laps: Annotated[int | None, typer.Option(help="The race's laps: 3.")] = None,
    difficulty: Annotated[
        str | None, typer.Option(help="The rivals' pace: easy, medium (the default) or hard.")
    ] = None,
    assist: Annotated[
        float, typer.Option(help="A sim car's arcade layer, from 0, the bare car, to 1.")
    ] = 1.0,
    traffic: crowd_options.TrafficOption = None,
    pedestrians: crowd_options.PedestriansOption = None,
    chasers: crowd_options.ChasersOption = None,
    police: crowd_options.PoliceOption = None,
    armed: crowd_options.ArmedFlag = False,
    peaceful: crowd_options.PeacefulFlag = False,
    video: view_options.VideoOption = None,
    seconds: Annotated[
        float | None, typer.Option(help="Stop after this long. A video lasts 14 without it.")
    ] = None,
    record: Annotated[Path | None, typer.Option(help="Write a recording for `fishtail replay`.")] = None,
    save: Annotated[
        Path | None, typer.Option(help="Save the game here on F5 and at the end, and resume it if it exists.")
    ] = None,
    camera: view_options.CameraOption = "chase",
    size: view_options.SizeOption = view_options.DEFAULT_SIZE,
    hz: Annotated[float, typer.Option(help="Ticks a second.")] = 60,
    mute: view_options.MuteFlag = False,
    no_blood: view_options.NoBloodFlag = False,
    reduced_motion: view_options.ReducedMotionFlag = False,
    director: director_options.DirectorOption = None,
    director_url: director_options.UrlOption = None,
    director_model: director_options.ModelOption = None,
    *,
    level_options: dict[str, Any],
) -> None:
    """Drive, walk and fight in a window. With --video, or with no display, film a demonstration drive."""
    view_options.require_view()
    from fishtail.common import checks
    from fishtail.play import loop
    from fishtail.play.race_display import RaceOptions, paces_for
    from fishtail.spec.loading import load_vehicle
    from fishtail.view.stage import NoDisplayError, Stage

    check_distinct({"--video": video, "--record": record, "--save": save})
    if save and (video or director is not None or rivals is not None):
        raise InputError(
            "--save is for free play in a window; it cannot go with --video, --rivals or --director"
        )
    if laps is not None and rivals is None:
        raise InputError("--laps goes with --rivals; for a time trial, give --rivals 0")
    if difficulty is not None and not rivals:
        raise InputError("--difficulty is that of the rivals, so it goes with --rivals 1 or more")
    race = None if rivals is None else RaceOptions(rivals, laps, (difficulty or "medium").lower())
    if race:
        paces_for(race.difficulty)
    if director is not None and rivals is not None:
        raise InputError("--director drives the route alone, so it cannot go with --rivals")
    provider = director_options.chosen_provider(director, director_url, director_model)
    sides, view = (
        view_options.parsed_size(size),
        view_options.parse_view_options(camera, no_blood, reduced_motion),
    )
    if seconds is not None:
        checks.number("--seconds", seconds, 0.01, view_options.MAX_VIDEO_SECONDS if video else MAX_SECONDS)
    checks.number("--assist", assist, 0, 1)
    register_model_files(spec := load_vehicle(vehicle))

    crowd = crowd_options.CrowdOptions(traffic, pedestrians, chasers, police, armed)
    crowd.check(is_alone=provider is not None)
    with_pilots = rivals is not None or provider is not None

    resumed: list[City] = []

    def prepared_level(with_city: bool = True) -> "Level":
        from fishtail.cli.options import resume_options
        from fishtail.level.loading import load_level
        from fishtail.level.route_choice import route_of
        from fishtail.preparing.prepare import prepare

        if save and os.path.lexists(save):
            given = (level, level_options, None if hz == 60 else hz, crowd, peaceful)
            resumed.append(resume_options.resumed_game(save, *given))
        loaded = resumed[0].level if resumed else load_level(level or "city", **level_options)
        check_writable(video, record, save)
        if with_pilots:
            route_of(loaded)  # so that a first start does not compile only to refuse
        prepare("world", *["pilot"] * with_pilots, *["sim"] * (spec.model == "sim"), *["city"] * with_city)
        return loaded

    options = _DriveOptions(
        vehicle, assist, race, provider, crowd, peaceful, hz, seconds, record, sides, view, mute
    )
    try:
        window, no_window = None if video else Stage.window(sides, "Fishtail"), None
    except NoDisplayError as error:
        window, no_window = None, error
    if window:
        with window:
            directed = options.play(window, loop.load_behind_splash(window, prepared_level), save, *resumed)
    else:
        loaded = prepared_level(with_city=provider is None)
        video = video or unused_path(Path("fishtail-drive.mp4"))
        check_distinct({"the video": video, "--record": record})
        if no_window:
            print(f"fishtail: {no_window}, so here is a video of a demonstration drive.", file=sys.stderr)
        directed = options.render_video(loaded, video)
    director_options.print_summary(directed, (video, record))
    director_options.exit_if_failed(directed)


class _DriveOptions(NamedTuple):
    vehicle: str
    assist: float
    race: "RaceOptions | None"
    provider: "Provider | None"
    crowd: crowd_options.CrowdOptions
    peaceful: bool
    hz: float
    seconds: float | None
    record: Path | None
    size: "Size"
    view: "ViewOptions"
    mute: bool

    def play(
        self, window: "Stage", level: "Level", save: Path | None, resumed: "City | None" = None
    ) -> "DirectorSummary | None":
        from fishtail.pilot.directing.director import Director
        from fishtail.pilot.pilot import Pilot
        from fishtail.play.game import Game
        from fishtail.play.loop import run_window

        if resumed:
            game, director = Game(window, resumed, self.vehicle, self.view, assist=self.assist), None
        else:
            game, director = self._game(window, level, self.peaceful, is_played=True), None
        game.saver.path = save
        if self.provider:
            director = game.city.add_system(Director(game.city.add_system(Pilot(game.car)), self.provider))
            game.locked_in_vehicle = True
        with defer_signals() as signals, self._recorded(game.city):
            seconds = self.seconds or math.inf
            run_window(window, game, sound=not self.mute, seconds=seconds, is_over=lambda: bool(signals))
            if save:
                game.city.save(save)
        return director.summary() if director else None

    def render_video(self, level: "Level", video: Path) -> "DirectorSummary | None":
        from fishtail.play.demonstration import demonstrate
        from fishtail.play.loop import video_stage

        if self.provider:
            return self._render_directed_video(level, video)
        with video_stage(self.size) as stage:
            # The demonstration stops for nothing, so it takes damage only if it is hunted.
            game = self._game(stage, level, self.peaceful or not (self.crowd.chasers or self.crowd.police))
            demonstrate(game.city, game.car)
            with self._recorded(game.city):
                length = min(self.seconds or _DEMONSTRATION_SECONDS, view_options.MAX_VIDEO_SECONDS)
                view_options.make_video(stage, game.watch, video, self.size, length, self.mute)
        return None

    def _game(self, stage: "Stage", level: "Level", peaceful: bool, is_played: bool = False) -> "Game":
        from fishtail.city.city import City
        from fishtail.play.game import Game

        is_free_play = not (self.race or self.provider)
        city = City(level, self.hz, rules={"damage": is_free_play and not peaceful})
        city.rules = {"wanted": is_played and city.rules.damage}
        game = Game(stage, city, self.vehicle, self.view, self.race, self.assist)
        self.crowd.add_to(city, by_default=is_free_play)
        return game

    def _render_directed_video(self, level: "Level", video: Path) -> "DirectorSummary | None":
        from fishtail.pilot.measured_run import PilotRun
        from fishtail.world.telemetry import TelemetryRun
        from fishtail.world.world import World

        world = World(level, self.hz)
        car = world.spawn(self.vehicle, assist=self.assist)
        pilot_run = PilotRun(world, car, provider=self.provider)
        with self._recorded(world, video):
            ticks = math.ceil((self.seconds or MAX_SECONDS) * world.hz)
            run_pilot(TelemetryRun(world, car, None), pilot_run, ticks, world.hz)
            return pilot_run.director.summary() if pilot_run.director else None

    def _recorded(self, world: "World", video: Path | None = None) -> AbstractContextManager[None]:
        return view_options.recorded(world, self.record, video, self.size, self.view, self.mute)
