"""A model that came in a save, a recording or a message, as a file that a view can draw."""

import atexit
import functools
import hashlib
import shutil
import tempfile
from pathlib import Path

from fishtail.common.files import write_bytes
from fishtail.level.importers.gltf.document import opened


def model_name(model: bytes) -> str:
    return hashlib.sha256(model).hexdigest()[:32]


def model_file(model: bytes, source: str) -> str:
    """It lasts until the program exits, since a session is filmed after it has ended."""
    with opened(Path(source), model):  # It refuses one that names another file.
        path = _folder() / f"{model_name(model)}.glb"
    if not path.exists():
        write_bytes(path, model)
    return str(path)


@functools.cache
def _folder() -> Path:
    folder = tempfile.mkdtemp(prefix="fishtail-models-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
