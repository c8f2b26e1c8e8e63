"""The models that a server sends, as files that a view can draw."""

import atexit
import functools
import shutil
import tempfile
from pathlib import Path

from fishtail.common.errors import NetError
from fishtail.common.files import write_bytes
from fishtail.level.importers.gltf.document import opened
from fishtail.net.protocol import messages

_DEFLATE_OVERHEAD = 2**16


@functools.cache
def _folder() -> Path:
    """It outlasts the client, since a session is filmed after it has ended."""
    folder = tempfile.mkdtemp(prefix="fishtail-models-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


class ReceivedModels:
    def __init__(self) -> None:
        self.paths: dict[str, str] = {}  # by name
        self._arriving, self._size = bytearray(), 0

    def receive(self, part: bytes, is_last: bool) -> None:
        self._arriving += part
        self._check_size(len(self._arriving) - _DEFLATE_OVERHEAD)
        if not is_last:
            return
        model = messages.inflated(bytes(self._arriving), "model", messages.MAX_MODEL_BYTES)
        self._check_size(len(model))
        self._arriving, self._size = bytearray(), self._size + len(model)
        with opened(Path("a model"), model):  # It refuses one that names a file.
            name = messages.model_name(model)
        if not (path := _folder() / f"{name}.glb").exists():
            write_bytes(path, model)
        self.paths[name] = str(path)

    def _check_size(self, more: int) -> None:
        if self._size + more > messages.MAX_MODEL_BYTES:
            raise NetError(f"its models pass the limit of {messages.MAX_MODEL_BYTES >> 20} MiB")
