"""Reading files within a size limit, and writing them all at once or not at all."""

import codecs
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from fishtail.common.errors import FileError, brief

PathLike = str | os.PathLike[str]

_MARKED_ENCODINGS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in os.fspath(path):
        raise FileError(f"expected the path of a file, got {brief(path)}")
    return Path(path)


def read_bytes(path: PathLike, limit: int) -> bytes:
    """The content of a file of at most `limit` bytes."""
    try:
        with as_path(path).open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > limit
            content = b"" if too_large else file.read(limit + 1)
    except OSError as error:
        raise FileError(f"{path}: cannot read it: {error.strerror}") from error
    if too_large or len(content) > limit:
        raise FileError(f"{path}: larger than the limit of {limit / 2**20:g} MiB")
    return content


def read_text(path: PathLike, limit: int) -> str:
    """A text file as editors and spreadsheets save it, with plain newlines."""
    content = read_bytes(path, limit)
    encoding = next((name for mark, name in _MARKED_ENCODINGS if content.startswith(mark)), "utf-8-sig")
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        text = content.decode("cp1252", errors="replace")
    if "\0" in text:
        raise FileError(f"{path}: not a text file; save it as UTF-8 text")
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


@contextmanager
def atomic_writer(path: PathLike) -> Iterator[BinaryIO]:
    """A file that replaces `path` only when the block ends without an error."""
    target = Path(os.path.realpath(as_path(path)))
    if target.exists() and not target.is_file():
        raise FileError(f"{path}: cannot write it: it is not an ordinary file")
    draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.tmp")
    try:
        file = draft.open("xb")
    except OSError as error:
        raise FileError(f"{path}: cannot write it: {error.strerror}") from error
    try:
        with file:
            yield file
            with writing(path):
                file.flush()
                os.fsync(file.fileno())
        with writing(path):
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Report a failed write, such as a full disk, under the file's name."""
    try:
        yield
    except OSError as error:
        raise FileError(f"{path}: cannot write it: {error.strerror}") from error


def write_bytes(path: PathLike, content: bytes) -> None:
    with atomic_writer(path) as file, writing(path):
        file.write(content)


def write_text(path: PathLike, text: str) -> None:
    write_bytes(path, text.encode())
