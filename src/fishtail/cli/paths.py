"""Keeps a command from writing over one of its own files."""

import os
from pathlib import Path

from fishtail.common.errors import FileError, InputError


def check_distinct(files: dict[str, Path | str | None]) -> None:
    """`files` are by their role. Text is a file only if it has a suffix, as it may be a built-in's name."""
    seen: dict[str, str] = {}
    for role, path in files.items():
        if path is None or (isinstance(path, str) and not Path(path).suffix):
            continue
        if (first := seen.setdefault(os.path.realpath(path), role)) != role:
            raise InputError(f"{path} is given as both {first} and {role}; one would overwrite the other")


def check_writable(path: Path | None) -> None:
    """Before long work, so that a slip in a name does not waste it."""
    if path is None:
        return
    target = Path(os.path.realpath(path))
    if os.path.isdir(target):  # noqa: PTH112 (Path.is_dir raises on a long name)
        raise FileError(f"{path}: cannot write it: it is a folder")
    if not os.access(target.parent, os.W_OK):
        raise FileError(f"{path}: cannot write it: its folder is missing, or not open to writing")
