"""Videos on disk. One that is cut short keeps its frames. Only making one needs PyAV."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

from fishtail.common.errors import FileError
from fishtail.common.extras import require_extra
from fishtail.common.files import GrowingFile, writing
from fishtail.view.geometry.arrays import Array
from fishtail.view.sound.synthesis import RATE
from fishtail.view.stage import Size

FPS = 30

_CONTAINERS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska"}
# Players take HD video for BT.709 whatever made it, and FFmpeg converts by BT.601 unless it is told.
_BT_709 = {"colorspace": "bt709", "color_primaries": "bt709", "color_trc": "bt709", "color_range": "tv"}


def check_video_name(path: Path) -> None:
    require_extra("view", "av")
    if path.suffix.lower() not in _CONTAINERS:
        raise FileError(f"{path}: a video's name must end in {', '.join(_CONTAINERS)}")


@contextmanager
def video_writer(path: Path, size: Size, sound: bool) -> Iterator[Callable[[Array, Array], None]]:
    """Give a function that takes each frame's picture, of any size, and its `RATE / FPS` samples."""
    check_video_name(path)
    import av
    from av.video.reformatter import ColorRange, Colorspace

    with (
        GrowingFile(path, needs_closing=True) as output,
        writing(path),
        av.open(output.file, "w", _CONTAINERS[path.suffix.lower()]) as movie,
    ):
        video: Any = movie.add_stream(
            "libx264",
            rate=FPS,
            options={"preset": "veryfast", "crf": "20", **_BT_709},
            width=size[0],
            height=size[1],
            pix_fmt="yuv420p",
        )
        audio: Any = movie.add_stream("aac", rate=RATE, layout="mono") if sound else None
        frames = 0

        def add(picture: Array, samples: Array) -> None:
            nonlocal frames
            frame = av.VideoFrame.from_ndarray(picture, format="bgra").reformat(
                *size,
                "yuv420p",
                interpolation="AREA",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
            )
            frame.pts, frame.time_base = frames, Fraction(1, FPS)
            movie.mux(video.encode(frame))
            if audio:
                chunk = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
                chunk.sample_rate, chunk.pts, chunk.time_base = RATE, frames * len(samples), Fraction(1, RATE)
                movie.mux(audio.encode(chunk))
            frames, output.has_content = frames + 1, True

        try:
            yield add
        finally:
            for stream in (video, audio) if audio else (video,):
                movie.mux(stream.encode(None))
