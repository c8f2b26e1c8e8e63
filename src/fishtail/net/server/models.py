"""The glTF models of a server's bodies, and their way to each client. No path leaves the server."""

import hashlib
import logging
import zlib
from collections import deque
from pathlib import Path

from fishtail.common.errors import FileError, FishtailError
from fishtail.level.importers.gltf.packing import packed_file
from fishtail.level.importers.gltf.received import model_name
from fishtail.net.protocol import messages
from fishtail.world.storage.entries import AnySpec, spec_digest, with_models

PART_BYTES = 2**15

_log = logging.getLogger("fishtail.net")


class ModelLibrary:
    """Each file is read once, when a body first has it."""

    def __init__(self) -> None:
        self.deflated: dict[str, bytes] = {}  # by name
        self._names: dict[str, str | None] = {}  # by path
        self._room = messages.MAX_MODEL_BYTES

    def name_of(self, path: str) -> str | None:
        """None for one that cannot be sent."""
        if path not in self._names:
            try:
                self._names[path] = self._add(Path(path))
            except FishtailError as error:
                self._names[path] = None
                _log.warning("clients will draw a built model in place of this one: %s", error)
        return self._names[path]

    def _add(self, path: Path) -> str:
        model, notes = packed_file(path)
        if (name := model_name(model)) not in self.deflated:
            if len(model) > self._room:
                limit = messages.MAX_MODEL_BYTES >> 20
                raise FileError(f"{path}: with it, the models pass the limit of {limit} MiB in all")
            self.deflated[name], self._room = zlib.compress(model, 1), self._room - len(model)
        for note in notes:
            _log.warning("%s: %s", path, note)
        return name


class ModelSender:
    """A spec names a model to a client only once the client has all of it."""

    def __init__(self, library: ModelLibrary) -> None:
        self._library = library
        self._sent: set[str] = set()
        self._waiting: deque[str] = deque()
        self._offset = 0

    def described(self, spec: AnySpec) -> tuple[bytes, AnySpec]:
        """A key for the spec, and the spec as the client may have it now. Its models join the queue."""
        names: list[str | None] = []

        def name_of(path: str) -> str | None:
            name = self._library.name_of(path)
            if name and name not in self._sent and name not in self._waiting:
                self._waiting.append(name)
            names.append(name if name in self._sent else None)
            return names[-1]

        shown = with_models(spec, name_of)
        models = hashlib.sha256(repr((getattr(shown, "gltf", None), names)).encode()) if any(names) else None
        return spec_digest(spec)[:8] + (models.digest()[:8] if models else b""), shown

    def next_part(self) -> tuple[bytes, bool] | None:
        if not self._waiting:
            return None
        model, start = self._library.deflated[self._waiting[0]], self._offset
        is_last = start + PART_BYTES >= len(model)
        self._offset = 0 if is_last else start + PART_BYTES
        if is_last:
            self._sent.add(self._waiting.popleft())
        return model[start : start + PART_BYTES], is_last
