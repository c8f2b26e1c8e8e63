"""`fishtail replay`"""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fishtail.cli.options import view_options
from fishtail.cli.output import JsonFlag, print_json, progress_bar
from fishtail.cli.overwrite_guard import check_distinct
from fishtail.common.errors import FileError, InputError

if TYPE_CHECKING:
    from fishtail.view.options import ViewOptions
    from fishtail.world.files.recording import Recording


def replay(
    file: Annotated[Path, typer.Argument(help="A recording, from --record or `world.recording`.")],
    verify: Annotated[
        bool, typer.Option("--verify", help="Run it again and check every tick, with no window.")
    ] = False,
    video: view_options.VideoOption = None,
    seconds: Annotated[float | None, typer.Option(help="Stop after this long.")] = None,
    camera: view_options.CameraOption = "chase",
    size: view_options.SizeOption = view_options.DEFAULT_SIZE,
    mute: view_options.MuteFlag = False,
    no_blood: view_options.NoBloodFlag = False,
    reduced_motion: view_options.ReducedMotionFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Play a recording back, film it, or verify it."""
    from fishtail.common import checks
    from fishtail.world.files.recording import Recording

    check_distinct({"the recording": file, "--video": video})
    sides, view = (
        view_options.parsed_size(size),
        view_options.parse_view_options(camera, no_blood, reduced_motion),
    )
    limit = math.inf if seconds is None else checks.number("--seconds", seconds, 0.01)
    if as_json and not (verify or video):
        raise InputError("--json reports on --verify or --video; give one of them")
    if video or not verify:
        view_options.require_view()
    recording = Recording(file)
    length = len(recording) / recording.hz
    if verify:
        with progress_bar("Verifying", len(recording)) as advance:
            recording.verify(advance)
    if (video or not verify) and not length:
        raise FileError(f"{file}: it holds no ticks, so there is nothing to show")
    if video:
        view_options.render_recording(recording, video, sides, view, min(limit, length), mute)
    elif not verify:
        _play(recording, sides, view, limit, mute)

    if as_json:
        print_json(
            {"ticks": len(recording), "time_s": length, "verified": verify, "video": video and str(video)}
        )
        return
    if verify:
        print(f"Verified {file}: all {len(recording):,} ticks ({length:.2f} s) give the recorded state")
    if video:
        print(f"Wrote {video}")


def _play(
    recording: "Recording", size: tuple[int, int], view: "ViewOptions", seconds: float, mute: bool
) -> None:
    from fishtail.play.loop import load_behind_splash, run_window
    from fishtail.play.replay import Replay
    from fishtail.preparing.prepare import prepare

    with view_options.window(size, "write a video with --video out.mp4") as stage:
        load_behind_splash(stage, lambda: prepare("world"))
        run_window(stage, Replay(stage, recording, view), sound=not mute, seconds=seconds)
