"""Finding a level by name."""

import functools
from collections.abc import Callable

from fishtail.common.errors import LevelError, unknown_name
from fishtail.common.files import PathLike
from fishtail.common.toml_files import plain_key
from fishtail.level.level import Level
from fishtail.level.parts import Plane
from fishtail.level.town import town

LevelLike = Level | PathLike

_BUILT_IN: dict[str, Callable[[], Level]] = {
    "flat": lambda: Level([Plane()], name="flat"),
    "town": town,
}


def level_names() -> list[str]:
    """The names of the built-in levels."""
    return list(_BUILT_IN)


def load_level(name_or_path: LevelLike) -> Level:
    """A built-in level. A `Level` is returned as it is."""
    if isinstance(name_or_path, Level):
        return name_or_path
    name = plain_key(str(name_or_path)).replace("_", "-")
    if name not in _BUILT_IN:
        raise LevelError(unknown_name("level", name_or_path, _BUILT_IN))
    return _built_in(name)


@functools.cache
def _built_in(name: str) -> Level:
    return _BUILT_IN[name]()
