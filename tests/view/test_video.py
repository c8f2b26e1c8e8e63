"""A video's colours, as a player works them out, and what is left of one that is cut short."""

import av
import numpy as np
import pytest

from fishtail.view.video import video_writer

# ITU-R BT.709's luma weights, and its eight-bit levels: 16 to 235 for luma, and 128 +- 112 for chroma.
RED, BLUE = 0.2126, 0.0722


@pytest.mark.parametrize("suffix", ["mp4", "mov", "mkv"])
@pytest.mark.parametrize("colour", [(1, 0, 0), (0, 1, 0), (0.2, 0.4, 1)])
def test_a_video_is_bt_709_and_says_so(tmp_path, suffix, colour):
    red, green, blue = colour
    picture = np.full((96, 96, 4), np.round(np.array([blue, green, red, 1]) * 255), np.uint8)
    with video_writer(tmp_path / f"a.{suffix}", (64, 64), sound=False) as add:
        add(picture, np.zeros(0))
    with av.open(tmp_path / f"a.{suffix}") as movie:
        planes = next(movie.decode(video=0)).to_ndarray()
        codec = movie.streams.video[0].codec_context
        # In ITU-T H.273 each of the three is 1 for BT.709. FFmpeg's 1 is the limited range.
        assert (codec.colorspace, codec.color_primaries, codec.color_trc, codec.color_range) == (1, 1, 1, 1)
    luma = RED * red + (1 - RED - BLUE) * green + BLUE * blue
    expected = 16 + 219 * luma, 128 + 112 * (blue - luma) / (1 - BLUE), 128 + 112 * (red - luma) / (1 - RED)
    assert [plane.mean() for plane in np.split(planes, [64, 80])] == pytest.approx(expected, abs=2)


@pytest.mark.parametrize("suffix", ["mp4", "mov", "mkv"])
def test_a_video_plays_after_an_error_and_the_earlier_one_is_kept(tmp_path, suffix):
    (path := tmp_path / f"a.{suffix}").write_text("precious")
    with pytest.raises(ZeroDivisionError), video_writer(path, (64, 64), sound=True) as add:
        for shade in range(50):
            add(np.full((64, 64, 4), shade, np.uint8), np.zeros(1470, np.float32))
        raise ZeroDivisionError
    with av.open(tmp_path / f"a.partial.{suffix}") as movie:
        assert [frame.time for frame in movie.decode(video=0)] == pytest.approx(np.arange(50) / 30, abs=0.001)
    assert path.read_text() == "precious"
