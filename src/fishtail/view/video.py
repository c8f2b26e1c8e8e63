"""Pictures, as a stage gives them, and videos on disk. A video that is cut short keeps its frames."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from fishtail.common.errors import FileError
from fishtail.common.files import GrowingFile, write_bytes, writing
from fishtail.view.geometry.arrays import Array
from fishtail.view.sound.synthesis import RATE
from fishtail.view.stage import Size

FPS = 30

_CONTAINERS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska"}
# Players take HD video for BT.709 whatever made it, and FFmpeg converts by BT.601 unless it is told.
_BT_709 = {"colorspace": "bt709", "color_primaries": "bt709", "color_trc": "bt709", "color_range": "tv"}
_PICTURES = {".png": ("png", "rgb24"), ".jpg": ("mjpeg", "yuvj444p"), ".jpeg": ("mjpeg", "yuvj444p")}


def check_video_name(path: Path) -> None:
    if path.suffix.lower() not in _CONTAINERS:
        raise FileError(f"{path}: a video's name must end in {', '.join(_CONTAINERS)}")


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() not in _PICTURES:
        raise FileError(f"{path}: a picture's name must end in .png or .jpg")


def resized(picture: Array, size: Size) -> Array:
    frame = av.VideoFrame.from_ndarray(picture, format="bgra")
    return frame.reformat(*size, interpolation="AREA").to_ndarray()


def write_picture(path: Path, picture: Array) -> None:
    check_picture_name(path)
    name, layout = _PICTURES[path.suffix.lower()]
    codec: Any = av.CodecContext.create(name, "w")
    codec.height, codec.width, codec.pix_fmt, codec.time_base = *picture.shape[:2], layout, Fraction(1, 1)
    codec.options = {"qmin": "3", "qmax": "3"}
    frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="bgra").reformat(format=layout)
    write_bytes(path, b"".join(bytes(packet) for packet in (*codec.encode(frame), *codec.encode(None))))


@contextmanager
def video_writer(path: Path, size: Size, sound: bool) -> Iterator[Callable[[Array, Array], None]]:
    """Give a function that takes each frame's picture, of any size, and its `RATE / FPS` samples."""
    check_video_name(path)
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
