"""Digests of the package's source, which say when compiled code or a recorded run is out of date.

A frozen program has no source. It carries the digests in a manifest, which the PyInstaller hook writes.
"""

import functools
import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from fishtail.common.errors import FileError

PACKAGE_ROOT = Path(__file__).parent.parent
MANIFEST = "sources.json"

_IMPORT = re.compile(rb"\nfrom (fishtail[\w.]*) import (\([^)]*\)|.*)")


class Source(NamedTuple):
    digest: str
    imports: tuple[str, ...]  # modules of this package


def _source_files(folder: str, package: str) -> Iterator[tuple[str, str]]:
    for entry in os.scandir(folder):
        if entry.name.endswith(".py"):
            yield f"{package}.{entry.name[:-3]}", entry.path
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from _source_files(entry.path, f"{package}.{entry.name}")


@functools.cache
def _modules() -> dict[str, str | Source]:
    if Path(__file__).suffix == ".py" and Path(__file__).is_file():
        return dict(_source_files(os.fspath(PACKAGE_ROOT), "fishtail"))
    try:
        return dict(msgspec.json.decode((PACKAGE_ROOT / MANIFEST).read_bytes(), type=dict[str, Source]))
    except OSError as error:
        raise FileError(
            f"Fishtail has neither its source nor {MANIFEST}: ship its .py files, or freeze with PyInstaller"
        ) from error


@functools.cache
def source_of(module: str) -> Source:
    if isinstance(found := _modules()[module], Source):
        return found
    text = Path(found).read_bytes().replace(b"\r\n", b"\n")  # as Git may check it out on Windows
    named = [
        name.decode()
        for origin, names in _IMPORT.findall(b"\n" + text)
        for name in ([origin] if origin.decode() in _modules() else _members(origin, names))
    ]
    return Source(hashlib.sha256(text).hexdigest(), tuple(name for name in named if name in _modules()))


def _members(package: bytes, names: bytes) -> list[bytes]:
    return [package + b"." + name for name in re.findall(rb"\w+", names)]


def _digest(modules: Iterable[str]) -> str:
    return hashlib.sha256("".join(source_of(name).digest for name in sorted(modules)).encode()).hexdigest()


@functools.cache
def digest_with_imports(module: str) -> str | None:
    """Of a module and of all of this package that it reaches by imports. None for one outside the package."""
    if module not in _modules():
        return None
    reached, waiting = {module}, [module]
    while waiting:
        new = set(source_of(waiting.pop()).imports) - reached
        reached |= new
        waiting += new
    return _digest(reached)


def digest_of_packages(packages: Iterable[str]) -> str:
    prefixes = tuple(f"fishtail.{package}." for package in packages)
    return _digest(name for name in _modules() if name.startswith(prefixes))


def manifest() -> bytes:
    return msgspec.json.encode({name: source_of(name) for name in sorted(_modules())})
