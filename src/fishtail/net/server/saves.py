"""A server's save: the city and its players. The secret is in a separate file, so saves can be shared."""

import logging
import os
import threading
from pathlib import Path

import msgspec

from fishtail.city.city import City
from fishtail.common import container
from fishtail.common.errors import FileError
from fishtail.common.files import atomic_writer, read_bytes, writing
from fishtail.common.input_files import guarding_inputs
from fishtail.common.packing import decode
from fishtail.net.server.players import Player
from fishtail.net.transport.join_codes import Identity
from fishtail.world.files.migrations import read_migrated
from fishtail.world.files.saves import Save, write_save

_log = logging.getLogger("fishtail.net")


class _WithPlayers(Save):
    players: list[Player] = []  # noqa: RUF012 (msgspec copies it)


class _OnlyPlayers(msgspec.Struct):
    players: list[Player] = []


def key_file(save: Path) -> Path:
    return save.with_name(f"{save.name}.key")


def read_players(save: Path) -> list[Player]:
    with container.opened(save) as file:
        content = read_migrated(file, "save", str(save))
    players: list[Player] = decode(content, _OnlyPlayers, str(save)).players
    return players


def read_identity(save: Path) -> Identity | None:
    path = key_file(save)
    if not os.path.lexists(path):
        return None
    try:
        with guarding_inputs(False):
            identity = msgspec.json.decode(read_bytes(path, 2**16), type=Identity)
        certificate, key = identity.credentials()
        is_valid = certificate.public_key() == key.public_key() and 0 <= identity.port < 2**16
    except (msgspec.MsgspecError, ValueError):
        is_valid = False
    if not is_valid or identity.version != 1 or not (identity.secret.isascii() and identity.secret.isalnum()):
        raise FileError(f"{path}: damaged, or of a newer format; delete it to get a new join code")
    return identity


def write_private(path: Path, content: bytes) -> None:
    """Write a file that only its owner can read, from the first byte."""
    with atomic_writer(path) as file, writing(path):
        Path(file.name).chmod(0o600)
        file.write(content)


class Saver:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._writer: threading.Thread | None = None

    def save(self, city: City, players: list[Player]) -> None:
        if self._writer:
            self._writer.join()
        write_save(self.path, _captured(city, players))

    def save_in_background(self, city: City, players: list[Player]) -> None:
        """Save on another thread, so that no tick waits for the disk. A failure keeps the previous save."""
        if not (self._writer and self._writer.is_alive()):
            self._writer = threading.Thread(target=self._write, args=(_captured(city, players),))
            self._writer.start()

    def _write(self, save: Save) -> None:
        try:
            write_save(self.path, save)
        except FileError as error:
            _log.warning("%s", error)


def _captured(city: City, players: list[Player]) -> Save:
    copies = [msgspec.structs.replace(player) for player in players]
    return _WithPlayers(**msgspec.structs.asdict(city._to_save()), players=copies)
