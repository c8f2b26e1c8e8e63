"""What `drive`, `replay` and `gallery` share: their options, and making a video."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fishtail.cli.output import progress_bar
from fishtail.common.errors import InputError, brief, unknown_name
from fishtail.common.extras import require_extra

if TYPE_CHECKING:
    from fishtail.view.sound.soundscape import Heard
    from fishtail.view.stage import Size, Stage

MAX_VIDEO_SECONDS = 3600
DEFAULT_SIZE = "1280x720"

_SIDES = range(64, 3841)
_CAMERAS = ("chase", "top-down", "bonnet")

VideoOption = Annotated[Path | None, typer.Option(help="Open no window, and write a video such as out.mp4.")]
SizeOption = Annotated[str, typer.Option(help="The window's or the video's width and height.")]
CameraOption = Annotated[str, typer.Option(help="chase, top-down or bonnet.")]
MuteFlag = Annotated[bool, typer.Option("--mute", help="No sound.")]


def require_view() -> None:
    for module in ("panda3d", "av", "gltf"):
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


def window(size: "Size", remedy: str) -> "Stage":
    from fishtail.view.stage import NoDisplayError, Stage

    try:
        return Stage.window(size, "Fishtail")
    except NoDisplayError as error:
        raise NoDisplayError(f"{error}; {remedy}") from None


def make_video(
    stage: "Stage", watch: Callable[[float], "Heard"], path: Path, size: "Size", seconds: float, mute: bool
) -> None:
    from fishtail.play.loop import film
    from fishtail.view.media import FPS

    frames = max(round(seconds * FPS), 1)
    # A frame is slow work, so even a few of them are worth a line where no bar can be drawn.
    with progress_bar("Filming", frames, long_from=1) as advance:
        film(stage, watch, path, size, frames, not mute, advance)
