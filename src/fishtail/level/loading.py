"""Finding a level by name."""

import functools

from fishtail.common.errors import LevelError, unknown_name
from fishtail.common.files import PathLike
from fishtail.common.toml_files import plain_key
from fishtail.level.built_in import BUILT_IN_LEVELS
from fishtail.level.level import Level

LevelLike = Level | PathLike


def level_names() -> list[str]:
    """The names of the built-in levels."""
    return list(BUILT_IN_LEVELS)


def load_level(name_or_path: LevelLike) -> Level:
    """A built-in level. A `Level` is returned as it is."""
    if isinstance(name_or_path, Level):
        return name_or_path
    name = plain_key(str(name_or_path)).replace("_", "-")
    if name not in BUILT_IN_LEVELS:
        raise LevelError(unknown_name("level", name_or_path, BUILT_IN_LEVELS))
    return _built_in(name)


@functools.cache
def _built_in(name: str) -> Level:
    return BUILT_IN_LEVELS[name]()
