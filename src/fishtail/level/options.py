"""The options of `load_level`: what a file does not say about itself."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fishtail.common import checks
from fishtail.common.errors import LevelError, brief, unknown_name
from fishtail.common.files import as_path
from fishtail.common.toml_files import plain_key

UP_AXES = ("x", "y", "z", "-x", "-y", "-z")
ENCODINGS = ("grey", "terrain-rgb", "terrarium")


@dataclass(frozen=True)
class Options:
    scale: float = 1.0
    width: float | None = None
    surface: str | None = None
    verge: str = "grass"
    closed: bool | None = None
    flat: bool = False
    lines: tuple[str, ...] = ()
    cell: float | None = None
    height_range: tuple[float, ...] | None = None
    encoding: str | None = None
    wall_height: float | None = None
    centre_line: Path | None = None
    up: str | None = None
    materials: Mapping[str, str] = dataclasses.field(default_factory=dict)
    exclude: tuple[str, ...] = ()
    decor: tuple[str, ...] = ()


OPTION_NAMES = tuple(field.name for field in dataclasses.fields(Options))


def checked_options(given: Mapping[str, Any], allowed: Iterable[str], kind: str) -> Options:
    """`given` as options for a `kind` of file. None stands for an option that is left out."""
    usable, checked = list(allowed), {}
    for name, value in given.items():
        if name not in OPTION_NAMES:
            raise LevelError(unknown_name("option", name, usable or OPTION_NAMES))
        if value is None:
            continue
        if name not in usable:
            others = f"; its options are {', '.join(usable)}" if usable else ""
            raise LevelError(f"the option {name} does not apply to {kind}{others}")
        checked[name] = _CHECKS[name](name, value)
    return Options(**checked)


def surface_name(name: str, value: Any) -> str:
    """`Wet Tarmac` and `wet_tarmac` both mean `wet-tarmac`."""
    return plain_key(checks.text(name, value)).replace("_", "-")


def _choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    choice = str(value).strip().lower().replace("_", "-").replace("gray", "grey").removeprefix("+")
    if choice not in choices:
        raise LevelError(f"{name} must be one of {', '.join(choices)}, got {brief(value)}")
    return choice


def _names(name: str, value: Any) -> tuple[str, ...]:
    listed = value if isinstance(value, list | tuple) else [value]
    return tuple(checks.text(name, str(item) if type(item) is int else item) for item in listed)


def _height_range(name: str, value: Any) -> tuple[float, ...]:
    low, high = checks.numbers(name, value, (2,), -1e5, 1e5)
    if low > high:
        raise LevelError(f"{name} must be the lowest height and then the highest, got {low:g} and {high:g}")
    return low, high


def _materials(name: str, value: Any) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise LevelError(f"{name} must map names of materials to surfaces, got {brief(value)}")
    return {checks.text("a material", key): surface_name("a surface", item) for key, item in value.items()}


_CHECKS: dict[str, Any] = {
    "scale": lambda name, value: checks.number(name, value, 1e-6, 1e6),
    "width": lambda name, value: checks.number(name, value, 0.1, 1e6),
    "cell": lambda name, value: checks.number(name, value, 0.001, 1e5),
    "wall_height": lambda name, value: checks.number(name, value, 0.01, 100),
    "centre_line": lambda _, value: as_path(value),
    "surface": surface_name,
    "verge": surface_name,
    "closed": checks.switch,
    "flat": checks.switch,
    "lines": _names,
    "exclude": _names,
    "decor": _names,
    "height_range": _height_range,
    "encoding": lambda name, value: _choice(name, value, ENCODINGS),
    "up": lambda name, value: _choice(name, value, UP_AXES),
    "materials": _materials,
}
