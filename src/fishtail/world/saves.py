"""Saved worlds: a snapshot with the level and the settings that it needs."""

import msgspec

from fishtail.common import container
from fishtail.common.files import PathLike, write_bytes
from fishtail.common.packing import decode, encode
from fishtail.level.storing import StoredLevel
from fishtail.world.snapshot import StoredSnapshot

FORMAT_VERSION = 1


class Save(msgspec.Struct):
    level: StoredLevel
    hz: float
    gravity: float
    seed: str
    snapshot: StoredSnapshot


def write_save(path: PathLike, save: Save) -> None:
    write_bytes(path, container.pack(encode(save), "save", FORMAT_VERSION))


def read_save(path: PathLike) -> Save:
    with container.opened(path) as file:
        save: Save = decode(container.unpack(file, "save", FORMAT_VERSION, str(path)), Save, str(path))
    return save
