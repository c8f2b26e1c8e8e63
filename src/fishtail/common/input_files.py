"""Keeps a command from writing over a file that it has read, however deep in a level or a vehicle."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fishtail.common.errors import FileError

# Not a context variable, since a command may load on another thread. None outside a command: a program
# may well load a file, change it and save it again.
_inputs: set[Path] | None = None


@contextmanager
def guarding_inputs(is_on: bool = True) -> Iterator[None]:
    """Protect what the block reads, until it ends. Turn it off to read a file that is there to be updated."""
    global _inputs
    outer, _inputs = _inputs, set() if is_on else None
    try:
        yield
    finally:
        _inputs = outer


def note_input(path: str | os.PathLike[str]) -> None:
    if _inputs is not None:
        _inputs.add(Path(path).absolute())


def check_not_input(path: str | os.PathLike[str]) -> None:
    for source in tuple(_inputs or ()):
        with suppress(OSError, ValueError):  # One of the two is not there.
            if source.samefile(path):
                raise FileError(f"{path} is both an input and an output; one would overwrite the other")
