"""`fishtail replay`"""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fishtail.cli import showing
from fishtail.cli.output import JsonFlag, print_json, progress_bar
from fishtail.cli.paths import check_distinct
from fishtail.common.errors import FileError, InputError

if TYPE_CHECKING:
    from fishtail.view.looks import Looks
    from fishtail.world.files.recording import Recording


def replay(
    file: Annotated[Path, typer.Argument(help="A recording, from --record or `world.recording`.")],
    verify: Annotated[
        bool, typer.Option("--verify", help="Run it again and check every tick, with no window.")
    ] = False,
    video: showing.VideoOption = None,
    seconds: Annotated[float | None, typer.Option(help="Stop after this long.")] = None,
    camera: showing.CameraOption = "chase",
    size: showing.SizeOption = showing.DEFAULT_SIZE,
    mute: showing.MuteFlag = False,
    no_blood: showing.NoBloodFlag = False,
    reduced_motion: showing.ReducedMotionFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Play a recording back, film it, or verify it."""
    from fishtail.common import checks
    from fishtail.world.files.recording import Recording

    check_distinct({"the recording": file, "--video": video})
    sides, looks = showing.parsed_size(size), showing.chosen_looks(camera, no_blood, reduced_motion)
    limit = math.inf if seconds is None else checks.number("--seconds", seconds, 0.01)
    if as_json and not (verify or video):
        raise InputError("--json reports on --verify or --video; give one of them")
    if video or not verify:
        showing.require_view()
    recording = Recording(file)
    length = len(recording) / recording.hz
    if verify:
        with progress_bar("Verifying", len(recording)) as advance:
            recording.verify(advance)
    if (video or not verify) and not length:
        raise FileError(f"{file}: it holds no ticks, so there is nothing to show")
    if video:
        showing.film_recording(recording, video, sides, looks, min(limit, length), mute)
    elif not verify:
        _play(recording, sides, looks, limit, mute)

    if as_json:
        print_json(
            {"ticks": len(recording), "time_s": length, "verified": verify, "video": video and str(video)}
        )
        return
    if verify:
        print(f"Verified {file}: all {len(recording):,} ticks ({length:.2f} s) give the recorded state")
    if video:
        print(f"Wrote {video}")


def _play(recording: "Recording", size: tuple[int, int], looks: "Looks", seconds: float, mute: bool) -> None:
    from fishtail.play.loop import load_behind_splash, run_window, warm_up
    from fishtail.play.replaying import Replay

    with showing.window(size, "write a video with --video out.mp4") as stage:
        load_behind_splash(stage, warm_up)
        run_window(stage, Replay(stage, recording, looks), sound=not mute, seconds=seconds)
