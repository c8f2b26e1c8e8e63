"""TOML files that people type."""

import re
import tomllib
from pathlib import Path
from typing import Any

from fishtail.common.errors import FileError, brief
from fishtail.common.files import PathLike, read_text

MAX_TOML_BYTES = 2**20
MAX_NESTING = 16

# The parser's time and memory grow with the square of a dotted key's length, so that is caught before it.
_LONG_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{2 * MAX_NESTING}}}"""
)


def plain_key(key: str) -> str:
    """`Top Speed` and `top-speed` both mean `top_speed`."""
    return re.sub(r"[\s-]+", "_", key.strip().lower())


def read_toml(path: PathLike) -> dict[str, Any]:
    """Parse a TOML file. Keys stay as typed; `with_plain_keys` evens them out."""
    text = read_text(path, MAX_TOML_BYTES).replace("\N{NO-BREAK SPACE}", " ")
    too_deep = FileError(f"{path}: nested more than {MAX_NESTING} levels deep")
    if any(_LONG_KEY.search(line) for line in text.split("\n") if not line.lstrip().startswith("#")):
        raise too_deep
    try:
        table = tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise FileError(f"{path}: not valid TOML: {error}{_hint(text, str(error))}") from None
    level: list[Any] = [table]
    for _ in range(MAX_NESTING):
        inner = (item for each in level for item in (each.values() if isinstance(each, dict) else each))
        level = [item for item in inner if isinstance(item, dict | list)]
    if level:
        raise too_deep
    return table


def read_packaged_toml(path: Path) -> dict[str, Any]:
    """One of the package's own files, which needs none of the slow allowances for how people save theirs."""
    return tomllib.loads(path.read_text("utf-8"))


def with_plain_keys(value: Any, source: PathLike) -> Any:
    """`value` with `plain_key` applied to the keys of every table in it."""
    if isinstance(value, list):
        return [with_plain_keys(item, source) for item in value]
    if not isinstance(value, dict):
        return value
    table: dict[str, Any] = {}
    for key, item in value.items():
        if plain_key(key) in table:
            raise FileError(f"{source}: {plain_key(key)!r} is given twice")
        table[plain_key(key)] = with_plain_keys(item, source)
    return table


def check_version(table: dict[str, Any], newest: int, source: PathLike) -> int:
    """Take the format's `version` out of `table`. A file without one is of the first version."""
    version = table.pop("version", 1)
    if type(version) is not int or version < 1:
        hint = "; leave out the quotes" * isinstance(version, str)
        raise FileError(f"{source}: version must be a whole number from 1, got {brief(version)}{hint}")
    if version > newest:
        raise FileError(f"{source}: format version {version} needs a newer Fishtail; this one reads {newest}")
    return version


def _hint(text: str, message: str) -> str:
    """A remedy for the slips that word processors and other locales bring."""
    place = re.search(r"line (\d+)", message)
    lines = text.rstrip("\n").split("\n")
    line = lines[min(int(place[1]), len(lines)) - 1] if place else lines[-1]
    if line.startswith("```"):
        return "; remove the lines of backticks"
    if re.search("[\u2018\u2019\u201c\u201d]", line):
        return "; use straight quotes"
    if re.search(r"=\s*-?\d+,\d+\s*(#|$)", line):
        return "; write numbers with a decimal point and no commas"
    if re.search(r"=\s*(True|False|TRUE|FALSE)\b", line):
        return "; write true and false in lower case"
    if re.search(r"=\s*[A-Za-z]", line):
        return "; put text in double quotes"
    return ""
