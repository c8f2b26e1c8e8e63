"""Vehicle files as text, with each key's unit and meaning beside it."""

from typing import Any

import msgspec
import tomlkit
from tomlkit.items import Item

from fishtail.common.schema import fields_of
from fishtail.spec.fields import notes_on
from fishtail.spec.models import foreign_keys

FORMAT_VERSION = 1

_SECTIONS = {
    "mass": "Body. Lengths are from the centre of the chassis box: x forward, y left, z up.",
    "axles": "Wheels and suspension",
    "roll_influence": "Roll and pitch",
    "coupling": "Towing and carrying",
    "drivetrain": "Engine and brakes",
    "boost_seconds": "Boost",
    "steer_lock": "Steering",
    "friction": "Grip",
    "wheel_inertia": "Wheels and anti-roll bars",
    "caster": "Steering geometry",
    "drag_area": "Air",
    "ram_lift": "Rams and landings",
    "livery": "Fittings",
    "gltf_forward": "The glTF model",
}
_PARTS = {
    "engine": "Engine",
    "gearbox": "Gearbox and clutch",
    "differentials": "Differentials",
    "motors": "Electric motors",
    "front_geometry": "Front suspension geometry",
    "rear_geometry": "Rear suspension geometry",
    "front_tyre": "Front tyres",
    "rear_tyre": "Rear tyres",
    "aids": "Aids",
    "arcade": "The arcade layer, with the assist dial at 1",
    "trailer": "Trailer",
}
_HEADING_KEYS = ("name", "description", "model")
_COMMENT_COLUMN = 32


def complete_text(spec: msgspec.Struct) -> str:
    """A file that sets every key."""
    lines = ["# A Fishtail vehicle, in SI units and radians.", f"version = {FORMAT_VERSION}"]
    lines += [f"{key} = {_inline(getattr(spec, key))}" for key in _HEADING_KEYS]
    return "\n".join([*lines, *_body(spec, ""), ""])


def template_text(name: str, base: str, base_spec: msgspec.Struct) -> str:
    """A delta that changes nothing yet, and shows each of its base's values in a comment."""
    lines = [
        "# A Fishtail vehicle, in SI units and radians. It is its base, but for the keys set here.",
        "# To set one, take the # off its line. A value of false means that the key is not in use.",
        f"version = {FORMAT_VERSION}",
        f"name = {_inline(name)}",
        f"base = {_inline(base)}",
    ]
    return "\n".join([*lines, *_body(base_spec, "# "), ""])


def delta_text(base: str, settings: dict[str, Any], heading: list[str], notes: dict[str, str]) -> str:
    """A delta that sets these dotted keys, each with its note."""
    lines = [*(f"# {line}" for line in heading), f"version = {FORMAT_VERSION}", f"base = {_inline(base)}", ""]
    pairs = {key: f"{key} = {_inline(value)}" for key, value in settings.items()}
    width = max((len(pair) for pair in pairs.values() if len(pair) < 2 * _COMMENT_COLUMN), default=0)
    lines += [f"{pair:<{width}}  # {notes[key]}" for key, pair in pairs.items()]
    return "\n".join([*lines, ""])


def _body(spec: msgspec.Struct, mark: str, prefix: str = "") -> list[str]:
    lines, left_out = [], () if prefix else (*_HEADING_KEYS, *foreign_keys(getattr(spec, "model", "")))
    for name, field in fields_of(type(spec)).items():
        value = getattr(spec, name)
        if name in left_out:
            continue
        if name in _SECTIONS and not prefix:
            lines += ["", f"## {_SECTIONS[name]}"]
        if name in _PARTS and value is not None:
            lines += ["", f"## {_PARTS[name]}", *_body(value, mark, f"{name}.")]
            continue
        meaning, unit = notes_on(field.hint)
        note = f"# [{unit}] {meaning}" if unit else f"# {meaning}"
        start = f"{mark}{prefix}{name} = "
        if isinstance(value, tuple) and value and isinstance(value[0], msgspec.Struct | tuple):
            lines.append(f"{start + '[':<{_COMMENT_COLUMN}}  {note}")
            lines += [*(f"{mark}    {_inline(item)}," for item in value), f"{mark}]"]
        else:
            lines.append(f"{start + _inline(value):<{_COMMENT_COLUMN}}  {note}")
    return lines


def _inline(value: Any) -> str:
    return _item(value).as_string()


def _item(value: Any) -> Item:
    if isinstance(value, msgspec.Struct | dict):
        table = tomlkit.inline_table()
        pairs = (value if isinstance(value, dict) else msgspec.structs.asdict(value)).items()
        table.update({key: _item(item) for key, item in pairs if item is not None})
        return table
    if isinstance(value, tuple):
        array = tomlkit.array()
        array.extend(_item(item) for item in value)
        return array
    item: Item = tomlkit.item(False if value is None else value)
    return item
