"""Finding a level by its name or its file."""

import functools
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fishtail.common.errors import LevelError, unknown_name
from fishtail.common.files import PathLike, as_path
from fishtail.common.toml_files import plain_key
from fishtail.level.built_in.catalogue import BUILT_IN_LEVELS
from fishtail.level.built_in.city import city
from fishtail.level.built_in.random_circuit import random_circuit
from fishtail.level.level import Level
from fishtail.level.options import checked_options
from fishtail.level.pieces import Piece

LevelLike = Level | PathLike


def level_names() -> list[str]:
    """The names of the built-in levels."""
    return list(BUILT_IN_LEVELS)


def load_level(name_or_path: LevelLike, **options: Any) -> Level:
    """Load a built-in level by name, a level file, or a track, heightmap, occupancy map or mesh.

    A `Level` is returned as it is. `options` supply what an imported file does not say, such as `scale`,
    `width`, `height_range` and `up`. An unknown name, a bad option or a file that cannot be used raises a
    `FishtailError` that names the cause.
    """
    return load_with_source(name_or_path, options)[0]


def load_with_source(name_or_path: LevelLike, options: Mapping[str, Any]) -> tuple[Level, Piece]:
    """The level, and the piece that says which files it came from and what had to be assumed."""
    if isinstance(name_or_path, Level):
        checked_options(options, (), "a Level")
        return name_or_path, Piece()
    path = as_path(name_or_path)
    if (name := plain_key(str(name_or_path)).replace("_", "-")) in BUILT_IN_LEVELS:
        checked_options(options, (), "a built-in level")
        return _built_in(name), Piece()
    if seeded := re.fullmatch(r"(random|city)-(\d{1,18})", name):
        checked_options(options, (), "a built-in level")
        return _seeded(seeded[1], int(seeded[2])), Piece()
    if not path.suffix and len(path.parts) <= 1:
        raise LevelError(unknown_name("level", str(name_or_path), (*BUILT_IN_LEVELS, "random-0")))
    return _from_file(path, options)


def _from_file(path: Path, options: Mapping[str, Any]) -> tuple[Level, Piece]:
    # The importers take a while to import.
    from fishtail.level.importers.formats import errors_prefixed_with, import_file
    from fishtail.level.level_file import read_level_file

    if path.suffix.lower() == ".toml":
        with errors_prefixed_with(path):
            checked_options(options, (), "a level file, where each import has its own")
        piece = read_level_file(path)
    else:
        piece = import_file(path, options)
    with errors_prefixed_with(path):
        return piece.level(path.stem[:200]), piece


@functools.lru_cache(maxsize=32)
def _seeded(kind: str, seed: int) -> Level:
    return city(seed) if kind == "city" else random_circuit(seed)


@functools.cache
def _built_in(name: str) -> Level:
    return BUILT_IN_LEVELS[name]()
