"""Saved worlds: a snapshot with the level and the settings that it needs."""

import importlib
from typing import Any

import msgspec

from fishtail.common import container
from fishtail.common.errors import FileError, brief
from fishtail.common.files import PathLike, write_bytes
from fishtail.common.packing import decode, encode
from fishtail.level.stored_level import StoredLevel
from fishtail.world.files.migrations import FORMAT_VERSION, read_migrated
from fishtail.world.files.snapshot import StoredSnapshot


class Save(msgspec.Struct):
    """A server's save has its players besides, which a plain load leaves out."""

    level: StoredLevel
    hz: float
    gravity: float
    seed: str
    snapshot: StoredSnapshot
    kind: str = "World"
    models: dict[str, bytes] = {}


def world_class(kind: str, source: str) -> Any:
    """The class that a file names. It is looked up, as it may live in a higher layer."""
    if kind not in ("World", "City"):
        raise FileError(f"{source}: it holds a kind of world that this release does not know: {brief(kind)}")
    return getattr(importlib.import_module("fishtail"), kind)


def write_save(path: PathLike, save: Save) -> None:
    write_bytes(path, container.pack(encode(save), "save", FORMAT_VERSION))


def read_save(path: PathLike) -> Save:
    with container.opened(path) as file:
        save: Save = decode(read_migrated(file, "save", str(path)), Save, str(path))
    return save
