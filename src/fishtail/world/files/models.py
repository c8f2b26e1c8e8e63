"""The glTF models that a save or a recording carries, for when their files are not where they were.

The glTF reader is imported late, since most worlds have no model.
"""

import functools
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from fishtail.common.errors import FishtailError
from fishtail.world.storage.entries import Entry, model_paths, with_models

MAX_CARRIED_BYTES = 2**25


class ModelCollector:
    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._room = MAX_CARRIED_BYTES

    def new_models(self, entries: Iterable[Entry]) -> dict[str, bytes]:
        """By path. One that cannot be read, or has no room, is left as its path alone."""
        models = {}
        for path in (each for entry in entries for each in model_paths(entry.spec)):
            if path in self._seen:
                continue
            self._seen.add(path)
            with suppress(OSError, ValueError, FishtailError):
                if len(model := _packed(Path(path).absolute(), Path(path).stat().st_mtime_ns)) <= self._room:
                    models[path], self._room = model, self._room - len(model)
        return models


@functools.lru_cache(maxsize=32)
def _packed(path: Path, _modified: int) -> bytes:
    from fishtail.level.importers.gltf.packing import packed_file

    return packed_file(path)[0]


def stand_ins(models: Mapping[str, bytes], source: str) -> dict[str, str]:
    """A file for each of the carried models whose own is not there."""
    lost = [path for path in models if not os.path.isfile(path)]  # noqa: PTH113 (Path.is_file can raise)
    if not lost:
        return {}
    from fishtail.level.importers.gltf.received import model_file

    return {path: model_file(models[path], f"{source}: a model") for path in lost}


def with_stand_ins(entries: tuple[Entry, ...], files: Mapping[str, str]) -> tuple[Entry, ...]:
    if not files:
        return entries
    specs = {entry.spec: with_models(entry.spec, lambda path: files.get(path, path)) for entry in entries}
    return tuple(msgspec.structs.replace(entry, spec=specs[entry.spec]) for entry in entries)
