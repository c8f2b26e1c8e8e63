"""Reading files within a size limit, and writing them so that a failure loses nothing."""

import itertools
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from fishtail.common.errors import FileError, brief
from fishtail.common.input_files import check_not_input, note_input

PathLike = str | os.PathLike[str]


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
    note_input(path)
    return content


def read_text(path: PathLike, limit: int) -> str:
    """A text file as editors and spreadsheets save it, with plain newlines."""
    from bs4.dammit import UnicodeDammit  # It takes a while to import.

    content = read_bytes(path, limit)
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise FileError(f"{path}: not a text file; save it as UTF-8 text")
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


@contextmanager
def atomic_writer(path: PathLike) -> Iterator[BinaryIO]:
    """A file that replaces `path` only when the block ends without an error."""
    target = _target_of(path)
    draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.tmp")
    try:
        file = draft.open("xb")
    except OSError as error:
        raise FileError(f"{path}: cannot write it: {error.strerror}") from error
    try:
        with file:
            yield file
            _sync(file, path)
        _replace(target, draft, path)
    finally:
        draft.unlink(missing_ok=True)


class GrowingFile:
    """The output of long work, which is worth having even if that is cut short.

    It is written under a visible name, so that it outlives a kill: `path`, or while an earlier file is there,
    `NAME.partial.SUFFIX`. It replaces that file only when the `with` block ends without an error. After an
    error it stays, and the error has a note of where, unless its writer has not yet set `has_content`.
    A format that `needs_closing` to be read always has the second name, as a kill leaves it unusable.
    """

    def __init__(self, path: PathLike, needs_closing: bool = False) -> None:
        self._path, self._target = path, _target_of(path)
        self._draft = self._target
        with writing(path):
            if (has_earlier := self._target.exists()) or needs_closing:
                self._draft = unused_path(self._target.with_stem(f"{self._target.stem[:200]}.partial"))
            self.file: BinaryIO = self._draft.open("xb")
            if has_earlier:
                shutil.copymode(self._target, self._draft)
        self.has_content = False

    def __enter__(self) -> "GrowingFile":
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if error:
            self._keep(error)
            return
        try:
            _sync(self.file, self._path)
            self.file.close()
            if self._draft != self._target:
                _replace(self._target, self._draft, self._path)
        except FileError as failure:
            self._keep(failure)
            raise

    def write(self, content: bytes) -> None:
        """Hand it to the system at once, and in one piece."""
        with writing(self._path):
            self.file.write(content)
            self.file.flush()

    def _keep(self, error: BaseException) -> None:
        with suppress(OSError):  # A full disk must not hide the error that ended the work.
            self.file.close()
        if self.has_content:
            error.add_note(f"What was written so far is in {self._draft}")
        else:
            self._draft.unlink(missing_ok=True)


def unused_path(path: Path) -> Path:
    """`path`, or the first that is free of `NAME-2.SUFFIX`, `NAME-3.SUFFIX` and so on."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(each for each in itertools.chain([path], numbered) if not os.path.lexists(each))


def _target_of(path: PathLike) -> Path:
    target = Path(os.path.realpath(as_path(path)))
    with writing(path):
        if target.exists() and not target.is_file():
            raise FileError(f"{path}: cannot write it: it is not an ordinary file")
    check_not_input(path)
    return target


def _sync(file: BinaryIO, path: PathLike) -> None:
    with writing(path):
        file.flush()
        os.fsync(file.fileno())


def _replace(target: Path, draft: Path, path: PathLike) -> None:
    check_not_input(path)
    with writing(path):
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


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
