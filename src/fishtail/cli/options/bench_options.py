"""The options that `bench`, `fit` and `sweep` share."""

from typing import Annotated

import typer

from fishtail.common.errors import InputError, brief
from fishtail.common.toml_files import plain_key

VEHICLE_HELP = "A class from `fishtail list`, or a vehicle file."

AssistOption = Annotated[float, typer.Option(help="The arcade dial of `sim` vehicles, from 0 to 1.")]
SurfaceOption = Annotated[str, typer.Option(help="The ground, such as wet-tarmac, gravel or snow.")]

_FLAGS = {"true": True, "on": True, "pass": True, "false": False, "off": False, "fail": False}


def parse_pairs(options: list[str], flag: str, example: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for option in options:
        name, _, text = (part.strip() for part in option.partition("="))
        if not name or not text:
            raise InputError(f"{flag} takes a name and a value, such as {example}, got {brief(option)}")
        if plain_key(name) in pairs:
            raise InputError(f"{flag} {plain_key(name)} is given twice")
        pairs[plain_key(name)] = text
    return pairs


def parse_names(options: list[str] | None) -> list[str]:
    """An option may be repeated, or hold several names with commas between."""
    return [name.strip() for option in options or () for name in option.split(",")]


def parse_value(text: str) -> float | bool | str:
    try:
        return float(text)
    except ValueError:
        return _FLAGS.get(text.strip().lower(), text.strip())
