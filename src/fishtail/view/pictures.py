"""Pictures as a stage gives them: rows of blue, green, red and an unused byte."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from fishtail.common.errors import FileError
from fishtail.common.files import write_bytes
from fishtail.view.geometry.arrays import Array
from fishtail.view.stage import Size

_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise FileError(f"{path}: a picture's name must end in .png or .jpg")


def resized(picture: Array, size: Size) -> Array:
    smaller = Image.fromarray(picture[..., :3]).resize(size, Image.Resampling.BOX)
    return np.array(smaller.convert("RGBA"))


def write_picture(path: Path, picture: Array) -> None:
    check_picture_name(path)
    content = io.BytesIO()
    Image.fromarray(picture[..., 2::-1]).save(
        content, _FORMATS[path.suffix.lower()], quality=88, subsampling=0
    )
    write_bytes(path, content.getvalue())
