"""Keeps a command from writing over one of its own files."""

import os
from pathlib import Path

from fishtail.common.errors import InputError


def check_distinct(files: dict[str, Path | str | None]) -> None:
    """`files` are by their role. Text is a file only if it has a suffix, as it may be a built-in's name."""
    seen: dict[str, str] = {}
    for role, path in files.items():
        if path is None or (isinstance(path, str) and not Path(path).suffix):
            continue
        if (first := seen.setdefault(os.path.realpath(path), role)) != role:
            raise InputError(f"{path} is given as both {first} and {role}; one would overwrite the other")
