"""What `drive`, `run`, `replay` and `gallery` share: their options, and making a video."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fishtail.cli.output import progress_bar
from fishtail.cli.overwrite_guard import check_writable
from fishtail.common.errors import InputError, brief, unknown_name
from fishtail.common.extras import require_extra
from fishtail.common.files import unused_path

if TYPE_CHECKING:
    from fishtail.view.options import ViewOptions
    from fishtail.view.sound.soundscape import AudioFrame
    from fishtail.view.stage import Size, Stage
    from fishtail.world.files.recording import Recording
    from fishtail.world.world import World

MAX_VIDEO_SECONDS = 3600
DEFAULT_SIZE = "1280x720"

_SIDES = range(64, 3841)
_CAMERAS = ("chase", "top-down", "bonnet")

VideoOption = Annotated[Path | None, typer.Option(help="Open no window, and write a video such as out.mp4.")]
SizeOption = Annotated[str, typer.Option(help="The window's or the video's width and height.")]
CameraOption = Annotated[str, typer.Option(help="chase, top-down or bonnet.")]
NoBloodFlag = Annotated[bool, typer.Option("--no-blood", help="Draw no blood.")]
ReducedMotionFlag = Annotated[bool, typer.Option("--reduced-motion", help="Never shake the camera.")]
MuteFlag = Annotated[bool, typer.Option("--mute", help="No sound.")]


def require_view() -> None:
    for module in ("panda3d", "PIL"):
        require_extra("view", module)


def parsed_size(text: str) -> "Size":
    """Rounded down to even sides, which video needs."""
    match = re.fullmatch(r"\s*(\d{1,9})\s*[xX\N{MULTIPLICATION SIGN},]\s*(\d{1,9})\s*", text)
    if not match or any(int(side) not in _SIDES for side in match.groups()):
        raise InputError(
            f"--size must be like 1280x720, each from {_SIDES[0]} to {_SIDES[-1]}, got {brief(text)}"
        )
    return int(match[1]) // 2 * 2, int(match[2]) // 2 * 2


def checked_camera(name: str) -> str:
    plain = re.sub(r"[\s_]", "-", name.lower())
    if plain not in _CAMERAS:
        raise InputError(unknown_name("camera", name, _CAMERAS))
    return plain


def parse_view_options(camera: str, no_blood: bool = False, reduced_motion: bool = False) -> "ViewOptions":
    from fishtail.view.options import ViewOptions

    return ViewOptions(checked_camera(camera), not no_blood, not reduced_motion)


def window(size: "Size", remedy: str) -> "Stage":
    from fishtail.view.stage import NoDisplayError, Stage

    try:
        return Stage.window(size, "Fishtail")
    except NoDisplayError as error:
        raise NoDisplayError(f"{error}; {remedy}") from None


def make_video(
    stage: "Stage",
    watch: Callable[[float], "AudioFrame"],
    path: Path,
    size: "Size",
    seconds: float,
    mute: bool,
) -> None:
    from fishtail.play.loop import render_video
    from fishtail.view.video import FPS

    frames = max(round(seconds * FPS), 1)
    # A frame is slow work, so even a few of them are worth a line where no bar can be drawn.
    with progress_bar("Filming", frames, long_from=1) as advance:
        render_video(stage, watch, path, size, frames, not mute, advance)


def render_recording(
    recording: "Recording", path: Path, size: "Size", view: "ViewOptions", seconds: float, mute: bool
) -> None:
    from fishtail.play.loop import video_stage
    from fishtail.play.replay import Replay

    if seconds > MAX_VIDEO_SECONDS:
        raise InputError(f"a video lasts at most {MAX_VIDEO_SECONDS} s; choose how long with --seconds")
    with video_stage(size) as stage:
        make_video(stage, Replay(stage, recording, view).watch, path, size, seconds, mute)


@contextmanager
def recorded(
    world: "World", record: Path | None, video: Path | None, size: "Size", view: "ViewOptions", mute: bool
) -> Iterator[None]:
    """Record a block's ticks, and film them when it has ended, so that no tick waits for a frame."""
    if video is None:
        with world.recording(record) if record else nullcontext():
            yield
        return
    from fishtail.view.video import check_video_name
    from fishtail.world.files.recording import Recording

    check_video_name(video)
    check_writable(video)
    # Until the video is whole, the recording is all that there is of the run.
    path = record or unused_path(video.with_suffix(".rec"))
    with world.recording(path):
        yield
    recording = Recording(path)
    try:
        if len(recording):
            seconds = min(len(recording) / recording.hz, MAX_VIDEO_SECONDS)
            render_recording(recording, video, size, view, seconds, mute)
    except BaseException as error:
        error.add_note(f"The run is recorded in {path}, which `fishtail replay` can film")
        raise
    if not record:
        path.unlink()
    if not len(recording):
        raise InputError("no tick was run, so there is nothing to film")
