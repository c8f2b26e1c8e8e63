"""Terrain from images and NumPy arrays."""

import io
import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from fishtail.common.errors import FileError, LevelError
from fishtail.common.extras import require_extra
from fishtail.common.files import read_bytes
from fishtail.compute.records import Floats
from fishtail.level.options import Options
from fishtail.level.parts import Heights
from fishtail.level.pieces import Piece

MAX_HEIGHTMAP_BYTES = 160 * 2**20
MAX_SAMPLES = 20_000_000
MAX_SAMPLES_KEPT = 1025**2
ARRAY_OPTIONS = ("scale", "cell", "width", "height_range", "surface")
IMAGE_OPTIONS = (*ARRAY_OPTIONS, "encoding")

_IMAGE_FORMATS = ("PNG", "BMP", "TIFF", "JPEG", "WEBP", "PPM")
_DEFAULT_RELIEF = 0.1  # from black to white, over the longer side
_GREY_TOLERANCE = 4  # between channels, which JPEG leaves a little apart
_MAX_PLAUSIBLE_RED = 2  # in Terrain-RGB, which then reaches 9,660 m
_NO_DATA = -9999.0  # and below: what GIS programs write for a hole


def read_array(path: Path, options: Options) -> Piece:
    file = io.BytesIO(read_bytes(path, MAX_HEIGHTMAP_BYTES))
    try:
        is_first_version = np.lib.format.read_magic(file) == (1, 0)
        header = (
            np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
        )
        shape, _, dtype = header(file)
    except Exception as error:  # NumPy lets its tokeniser's errors through.
        raise FileError(f"{path}: not an array saved by numpy.save: {error}") from None
    if dtype.kind not in "iuf" or len([size for size in shape if size != 1]) != 2:
        raise LevelError(f"it must hold a 2D array of numbers, got {dtype} in the shape {shape}")
    _check_size(*(size for size in shape if size != 1))
    file.seek(0)
    try:
        heights = np.load(file, allow_pickle=False).squeeze()
    except ValueError as error:
        raise FileError(f"{path}: it is damaged or cut short: {error}") from None
    return _terrain(heights, options, [], in_metres=True)


def read_image(path: Path, options: Options) -> Piece:
    pixels, notes = image_pixels(path), list[str]()
    if pixels.ndim == 2 and options.encoding in (None, "grey"):
        in_metres = pixels.dtype.kind != "u"
        values = pixels if in_metres else pixels / np.iinfo(pixels.dtype).max
    elif pixels.ndim == 2:
        raise LevelError(f"it is a grey image, so its encoding cannot be {options.encoding}")
    else:
        encoding = options.encoding or _encoding_of(pixels)
        values, in_metres = _decoded(pixels, encoding), encoding != "grey"
        if in_metres and not options.encoding:
            notes.append("its colours are read as Terrain-RGB")
        if in_metres and (empty := pixels[..., 3] == 0).any() and not empty.all():
            values[empty] = values[~empty].min()
            notes.append("its transparent pixels are put at the lowest height")
    # An image's first row is its northern edge.
    return _terrain(values[::-1].T, options, notes, in_metres=in_metres)


def image_pixels(path: Path) -> Any:
    """Grey levels as unsigned numbers, heights as signed ones or floats, or else RGBA."""
    require_extra("formats", "PIL")
    from PIL import Image, ImageOps, UnidentifiedImageError

    content = read_bytes(path, MAX_HEIGHTMAP_BYTES)
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(content), formats=_IMAGE_FORMATS)
        _check_size(*image.size)
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode == "I" and image.format != "TIFF":
            return np.asarray(image).astype(np.uint16)
        return np.asarray(
            image if image.mode.startswith(("I", "F")) or image.mode == "L" else image.convert("RGBA")
        )
    except Image.DecompressionBombError:
        raise LevelError(f"it has more than the limit of {MAX_SAMPLES:,} samples; scale it down") from None
    except UnidentifiedImageError:
        raise FileError(f"{path}: not a PNG, BMP, TIFF, JPEG, WebP or PGM image") from None
    except LevelError:
        raise
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise FileError(f"{path}: the image is damaged or cut short: {error}") from None


def _encoding_of(pixels: Any) -> str:
    if np.ptp(pixels[..., :3], axis=-1).max() <= _GREY_TOLERANCE:
        return "grey"
    if np.all((pixels[..., 0] <= _MAX_PLAUSIBLE_RED) | (pixels[..., 3] == 0)):
        return "terrain-rgb"
    raise LevelError(
        "it is in colour, but not Terrain-RGB; set encoding to terrarium, or to grey for brightness"
    )


def _decoded(pixels: Any, encoding: str) -> Any:
    if encoding == "grey":
        return pixels[..., :3].mean(axis=-1) / 255
    packed = (pixels[..., 0].astype(np.int32) * 256 + pixels[..., 1]) * 256 + pixels[..., 2]
    return packed / 10 - 10_000 if encoding == "terrain-rgb" else packed / 256 - 32_768


def _check_size(across: int, along: int) -> None:
    if across * along > MAX_SAMPLES:
        raise LevelError(f"its {across} by {along} samples pass the limit of {MAX_SAMPLES:,}; scale it down")
    if min(across, along) < 2:
        raise LevelError(f"a heightmap must be at least 2 by 2, got {across} by {along}")


def _terrain(values: Any, options: Options, notes: list[str], *, in_metres: bool) -> Piece:
    """`values[i, j]`, with i along x, are metres or else grey levels from 0 to 1."""
    if (holes := ~np.isfinite(values) | (values <= _NO_DATA)).any():
        raise LevelError(
            f"{holes.sum():,} of its samples have no height (such as {values[holes][0]:g}); fill them"
        )
    cell = _cell(options, len(values), notes)
    lowest, highest = float(values.min()), float(values.max())
    heights, stretch = _thinned(values)
    if stretch > 1:
        notes.append(f"it is resampled from {values.shape} samples to {heights.shape}")
    if options.height_range:
        low, high = options.height_range
        heights = low + (heights - lowest) * (high - low) / (highest - lowest or 1.0)
    elif not in_metres:
        white = _DEFAULT_RELIEF * cell * (max(values.shape) - 1)
        heights *= white
        notes.append(f"no height range is given, so black is at 0 m and white at {white:.4g} m")
    return Piece([Heights(heights, cell * stretch, options.surface or "tarmac")], notes=notes)


def _cell(options: Options, count: int, notes: list[str]) -> float:
    given = [size for size in (options.cell, options.width and options.width / (count - 1)) if size]
    given += [options.scale] * (options.scale != 1)
    if len(given) > 1:
        raise LevelError("scale, cell and width each set a heightmap's size; give only one")
    if not given:
        notes.append("its samples are 1 m apart; set cell or width to change that")
    return given[0] if given else 1.0


def _thinned(values: Any) -> tuple[Floats, float]:
    """At most `MAX_SAMPLES_KEPT` samples of the same ground, and how much further apart they are."""
    if values.size <= MAX_SAMPLES_KEPT:
        return values.astype(np.float64), 1.0
    stretch = (len(values) - 1) / max(
        int(len(values) * math.sqrt(MAX_SAMPLES_KEPT / values.size) + 1e-6) - 1, 1
    )
    for _ in range(2):
        places = np.arange(max(int((len(values) - 1) / stretch + 1e-6), 1) + 1) * stretch
        below = np.minimum(places.astype(np.int64), len(values) - 2)
        share = (places - below)[:, None]
        values = (values[below] * (1 - share) + values[below + 1] * share).T
    return values, stretch
