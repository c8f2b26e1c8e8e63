"""`fishtail run`"""

import io
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer

from fishtail.cli.options import director_options, view_options
from fishtail.cli.options.level_options import LEVEL_HELP, with_level_options
from fishtail.cli.output import JsonFlag, print_json, progress_bar
from fishtail.cli.overwrite_guard import check_distinct, check_writable, register_model_files
from fishtail.cli.signals import Stopped, stoppable
from fishtail.common.errors import InputError
from fishtail.common.extras import require_extra
from fishtail.common.files import GrowingFile

if TYPE_CHECKING:
    from fishtail.pilot.measured_run import PilotRun
    from fishtail.world.telemetry import TelemetryRun

MAX_SECONDS = 86_400
_DEFAULT_SECONDS = 10.0
_AFTER_LAST_INPUT = 1.0  # s, so that the last row of a file is also seen to act

_LINES = {
    "time_s": "time        {:.2f} s",
    "distance_m": "distance    {:.1f} m",
    "max_speed_kmh": "top speed   {:.1f} km/h",
    "collisions": "collisions  {}",
    "finished": "finished    {}",
    "lap_times_s": "lap times   {}",
    "off_road_s": "off road    {:.2f} s",
    "max_lane_error_m": "lane error  {:.2f} m at most",
    "max_pitch_deg": "pitch       {:.1f} degrees at most",
    "max_roll_deg": "roll        {:.1f} degrees at most",
    "state_hash": "state hash  {}",
}


@with_level_options
def run(
    vehicle: Annotated[
        str, typer.Argument(help="A class from `fishtail list`, or a vehicle file.")
    ] = "compact",
    level: Annotated[str, typer.Option(help=LEVEL_HELP)] = "flat",
    seconds: Annotated[
        float | None,
        typer.Option(help="How long to drive: 10, past the last input, or until the pilot ends."),
    ] = None,
    inputs: Annotated[
        Path | None, typer.Option(help="A CSV file with a time column and one for each control.")
    ] = None,
    pilot: Annotated[bool, typer.Option("--pilot", help="Let the pilot drive the level's route.")] = False,
    racing: Annotated[
        bool, typer.Option("--racing", help="Have the pilot drive at the car's limit.")
    ] = False,
    laps: Annotated[int | None, typer.Option(help="The pilot's laps of a closed route: 1.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the pilot's run to this PNG file.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="Write each tick's telemetry to a .csv or .mcap file.")
    ] = None,
    record: Annotated[Path | None, typer.Option(help="Write a recording to this file.")] = None,
    hz: Annotated[float, typer.Option(help="Ticks a second.")] = 60,
    gravity: Annotated[float | None, typer.Option(help="In m/s^2, if not the level's.")] = None,
    as_json: JsonFlag = False,
    video: Annotated[
        Path | None, typer.Option(help="Film the run afterwards, to a file such as out.mp4.")
    ] = None,
    camera: view_options.CameraOption = "chase",
    size: view_options.SizeOption = view_options.DEFAULT_SIZE,
    mute: view_options.MuteFlag = False,
    director: director_options.DirectorOption = None,
    director_url: director_options.UrlOption = None,
    director_model: director_options.ModelOption = None,
    *,
    level_options: dict[str, Any],
) -> None:
    """Drive a vehicle without a window: by a file of controls, by the pilot, or through a demonstration."""
    from fishtail.common import checks
    from fishtail.level.loading import load_level
    from fishtail.pilot.measured_run import PilotRun
    from fishtail.world.files.control_scripts import DEMONSTRATION, read_script
    from fishtail.world.telemetry import TelemetryRun, is_mcap, require_mcap, telemetry_writer
    from fishtail.world.world import World

    if racing and not pilot:
        raise InputError("--racing goes with --pilot")
    _check_flags(pilot, inputs, laps, plot, director, video)
    if out and is_mcap(out):
        require_mcap()
    check_distinct({"--out": out, "--record": record, "--plot": plot, "--video": video})
    video_options = view_options.parsed_size(size), view_options.parse_view_options(camera), mute
    provider = director_options.chosen_provider(director, director_url, director_model)
    script = read_script(inputs) if inputs else DEMONSTRATION
    if seconds is None:
        scripted = script.times[-1] + _AFTER_LAST_INPUT if inputs and script.times[-1] else _DEFAULT_SECONDS
        seconds = MAX_SECONDS if pilot else scripted
    world = World(load_level(level, **level_options), hz, gravity=gravity)
    ticks = round(checks.number("--seconds", seconds, 0, MAX_SECONDS) * world.hz)
    car = world.spawn(vehicle)
    pilot_run = (
        PilotRun(world, car, laps=1 if laps is None else laps, provider=provider, racing=racing)
        if pilot
        else None
    )
    register_model_files(car.spec)
    check_writable(out, record, plot, video)

    with (
        view_options.recorded(world, record, video, *video_options),
        telemetry_writer(out, world, car) if out else nullcontext() as write_sample,
    ):
        telemetry = TelemetryRun(world, car, write_sample)
        if pilot_run:
            by = f", directed by {provider.label}" if provider else ""
            with _plotted(pilot_run, f"{car.spec.name} on {world.level.name}{by}", plot):
                run_pilot(telemetry, pilot_run, ticks, world.hz)
        else:
            with progress_bar("Driving", ticks) as advance, stoppable(ticks) as steps:
                for _ in steps:
                    car.drive(**script.at(world.time))
                    telemetry.step()
                    advance()
        directed = pilot_run.director.summary() if pilot_run and pilot_run.director else None

    report = msgspec.to_builtins(telemetry.summary()) | (
        msgspec.to_builtins(pilot_run.result()) if pilot_run else {}
    )
    if as_json:
        print_json(report | ({"director": directed} if directed else {}))
    else:
        how = "by the pilot" if pilot else f"by {inputs}" if inputs else "in the demonstration"
        _print_report(report, how)
        director_options.print_summary(directed, (out, record, plot, video))
    director_options.exit_if_failed(directed)


def run_pilot(telemetry: "TelemetryRun", pilot_run: "PilotRun", ticks: int, hz: float) -> None:
    from fishtail.world.telemetry import Pacer

    shown, pacer = 0, Pacer(hz) if pilot_run.director and pilot_run.director.needs_real_time else None
    title = "Driving in real time" if pacer else "Driving"
    with (
        progress_bar(title, round(pilot_run.goal), **({"long_from": 1} if pacer else {})) as advance,
        stoppable(ticks) as steps,
    ):
        for _ in steps:
            if pacer:
                pacer.wait()
            telemetry.step()
            pilot_run.record_tick()
            while shown < min(pilot_run.pilot.progress, round(pilot_run.goal)):
                shown += 1
                advance()
            if pilot_run.is_over:
                break


@contextmanager
def _plotted(pilot_run: "PilotRun", title: str, path: Path | None) -> Iterator[None]:
    """Draw the run when it ends, even if it is cut short."""
    from fishtail.pilot.plots import plot_run

    ending = None
    try:
        yield
    except (Exception, Stopped) as error:
        if not (path and pilot_run.trace):
            raise
        ending = error
    if path:
        picture = io.BytesIO()
        plot_run(pilot_run, title, picture)
        with GrowingFile(path) as output:
            output.write(picture.getvalue())
            output.has_content = True
            if ending:
                raise ending


def _print_report(report: dict[str, Any], how: str) -> None:
    print(f"{report['vehicle']} on {report['level']}, {how}")
    if "finished" in report:
        report["finished"] = "yes" if report["finished"] else "no"
        report["lap_times_s"] = ", ".join(f"{seconds:.2f} s" for seconds in report["lap_times_s"]) or "none"
    for key, line in _LINES.items():
        if key in report:
            print(f"  {line.format(report[key])}")


def _check_flags(
    pilot: bool,
    inputs: Path | None,
    laps: int | None,
    plot: Path | None,
    director: str | None,
    video: Path | None,
) -> None:
    if pilot and inputs:
        raise InputError("--pilot and --inputs would both drive the vehicle; give one of them")
    if not pilot and (laps is not None or plot):
        raise InputError("--laps and --plot go with --pilot")
    if not pilot and director is not None:
        raise InputError("--director chooses the pilot's intent, so it goes with --pilot")
    if video:
        view_options.require_view()
    if plot:
        require_extra("bench", "matplotlib")
