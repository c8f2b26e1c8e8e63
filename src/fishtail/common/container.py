"""The envelope of Fishtail's binary files: a kind, a version, and compressed blocks under a checksum.

    "FISHTAIL", the kind in 8 bytes, the version as uint32
    for each block: its length as uint32, 16 bytes of BLAKE2b over all that came before and itself, zlib data
    a block of length 0

Each checksum covers the one before, so a file that is cut, spliced or changed anywhere is refused.

A file that is read while it grows, or after its writer was killed, has "++" at the end of its kind, and ends
with its last whole block. The checksums start from the finished header all the same.
"""

import hashlib
import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, Literal

from fishtail.common.errors import FileError
from fishtail.common.files import PathLike, as_path

Kind = Literal["save", "snapshot", "record"]

MAX_BLOCK_BYTES = 2**30

_MAGIC = b"FISHTAIL"
_HEADER = struct.Struct("<8s8sI")
_BLOCK = struct.Struct("<I16s")
_GROWING = b"++"
_NOUNS = {"save": "a saved world", "snapshot": "a snapshot", "record": "a recording"}


def _chained(checksum: bytes, content: bytes) -> bytes:
    return hashlib.blake2b(checksum + content, digest_size=16).digest()


class BlockWriter:
    """With `is_growing`, each block reaches the system at once, and the file can be read before `close`."""

    def __init__(self, file: BinaryIO, kind: Kind, version: int, is_growing: bool = False) -> None:
        self._file, self._header = file, _HEADER.pack(_MAGIC, kind.encode(), version)
        self._tail = _HEADER.size, self._header  # where the next block goes, and the checksum up to there
        file.write(_HEADER.pack(_MAGIC, kind.encode() + _GROWING * is_growing, version))

    def write(self, content: bytes) -> None:
        if len(content) > MAX_BLOCK_BYTES:
            raise FileError(f"the data passes the limit of {MAX_BLOCK_BYTES >> 20} MiB")
        self._append(zlib.compress(content, 1))

    def close(self) -> None:
        self._append(b"")
        self._file.truncate()
        self._file.seek(0)
        self._file.write(self._header)

    def _append(self, packed: bytes) -> None:
        """A block that an error or a signal cuts off is not counted, and the next takes its place."""
        place, before = self._tail
        checksum = _chained(before, packed)
        self._file.seek(place)
        self._file.write(_BLOCK.pack(len(packed), checksum) + packed)
        self._file.flush()
        self._tail = place + _BLOCK.size + len(packed), checksum


def pack(content: bytes, kind: Kind, version: int) -> bytes:
    """A container of one block."""
    buffer = io.BytesIO()
    writer = BlockWriter(buffer, kind, version)
    writer.write(content)
    writer.close()
    return buffer.getvalue()


def unpack(file: BinaryIO, kind: Kind, newest: int, source: str) -> tuple[bytes, int]:
    """The one block of a container, and its format version."""
    version = _HEADER.unpack(_read_header(file, kind, newest, source)[0])[2]
    file.seek(0)
    blocks = read_blocks(file, kind, newest, source)
    content = next(blocks, None)
    if content is None or next(blocks, None) is not None:
        raise FileError(f"{source}: damaged, as it does not hold exactly one block")
    return content, version


@contextmanager
def opened(path: PathLike) -> Iterator[BinaryIO]:
    try:
        with as_path(path).open("rb") as file:
            yield file
    except OSError as error:
        raise FileError(f"{path}: cannot read it: {error.strerror}") from error


def read_blocks(file: BinaryIO, kind: Kind, newest: int, source: str) -> Iterator[bytes]:
    checksum, is_growing = _read_header(file, kind, newest, source)
    while True:
        heading = file.read(_BLOCK.size)
        size, expected = _BLOCK.unpack(heading) if len(heading) == _BLOCK.size else (0, b"")
        if not expected or size > MAX_BLOCK_BYTES or len(packed := file.read(size)) < size:
            if is_growing and size <= MAX_BLOCK_BYTES:
                return
            raise FileError(f"{source}: cut short or damaged; copy it again, or use an earlier one")
        checksum = _chained(checksum, packed)
        if checksum != expected or (not size and file.read(1)):
            raise FileError(f"{source}: damaged, as its checksum does not match; use an earlier one")
        if not size:
            return
        yield _inflated(packed, source)


def _read_header(file: BinaryIO, kind: Kind, newest: int, source: str) -> tuple[bytes, bool]:
    """The header as it is once finished, and whether the file is still growing."""
    header = file.read(_HEADER.size)
    if len(header) < _HEADER.size or not header.startswith(_MAGIC):
        raise FileError(f"{source}: not {_NOUNS[kind]} of Fishtail's, or cut short or damaged at its start")
    _, found, version = _HEADER.unpack(header)
    if is_growing := kind == "record" and found == kind.encode() + _GROWING:
        found = kind.encode()
    if (name := found.rstrip(b"\0").decode("latin-1")) != kind:
        raise FileError(f"{source}: {_NOUNS.get(name, 'damaged')}, and not {_NOUNS[kind]}")
    if version > newest:
        raise FileError(f"{source}: damaged, or of format version {version}, which needs a newer Fishtail")
    return _HEADER.pack(_MAGIC, found, version), is_growing


def _inflated(packed: bytes, source: str) -> bytes:
    inflater = zlib.decompressobj()
    try:
        content = inflater.decompress(packed, MAX_BLOCK_BYTES)
    except zlib.error as error:
        raise FileError(f"{source}: damaged: {error}") from None
    if not inflater.eof:
        raise FileError(f"{source}: damaged, or past the limit of {MAX_BLOCK_BYTES >> 20} MiB")
    return content
