"""Writing a spec as TOML that is pleasant to edit."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

import tomli_w

from fishtail.common.files import PathLike, write_text
from fishtail.retro.schema import Record

SPEC_VERSION = 1


def write_spec(spec: Record, path: PathLike) -> None:
    table = {"version": SPEC_VERSION, **asdict(spec)}
    # In an override, leaving a field out would mean "as the surface has it" rather than "never".
    table["surfaces"] = {
        name: {field: False if value is None else value for field, value in changes.items()}
        for name, changes in table["surfaces"].items()
    } or None
    write_text(path, "\n".join(_lines(table, "")) + "\n")


def _lines(table: Mapping[str, Any], prefix: str) -> Iterator[str]:
    """tomli-w gives each number of a curve its own line, so tables are laid out here."""
    nested = {key: value for key, value in table.items() if isinstance(value, Mapping) or key == "gears"}
    for key, value in table.items():
        if value is not None and key not in nested:
            yield f"{key} = {_value(value)}"
    for key, value in nested.items():
        name = prefix + tomli_w.dumps({key: 0}).removesuffix(" = 0\n")
        for entry in [value] if isinstance(value, Mapping) else value:
            yield f"\n[{name}]" if entry is value else f"\n[[{name}]]"
            yield from _lines(entry, f"{name}.")


def _value(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_value, value))}]"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").removesuffix("\n")
