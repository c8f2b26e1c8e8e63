"""Keys of a spec as people type them: `mass`, `gearbox.final_drive`, `axles[0].track`."""

import itertools
import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from fishtail.common.errors import InputError, unknown_name
from fishtail.common.toml_files import plain_key
from fishtail.spec.vehicle import VehicleSpec, keys_of

_STEP = re.compile(r"\[(\d+)\]|([^.\[]+)")


def spec_key(spec: VehicleSpec, name: object, what: str = "key") -> str:
    """`name` in its plain form, if this spec has it. `tyre` stands for both axles' tyres."""
    known = [path for key in keys_of(spec.model) for path in _paths(key, getattr(spec, key))]
    known += [path.removeprefix("front_") for path in known if path.startswith("front_tyre")]
    if not isinstance(name, str) or (key := plain_key(name)) not in known:
        is_foreign = isinstance(name, str) and _steps(plain_key(name) or "?")[:1] in _foreign_steps(spec)
        raise InputError(
            f"{what} {name!r} is not of the {spec.model} model, which {spec.name} uses"
            if is_foreign
            else unknown_name(what, name, known)
        )
    return key


def expand_key(key: str) -> list[str]:
    return [f"front_{key}", f"rear_{key}"] if key.split(".")[0] == "tyre" else [key]


def is_within(key: str, part: str) -> bool:
    return key == part or key.startswith((f"{part}.", f"{part}["))


def value_at(spec: VehicleSpec, key: str) -> Any:
    """None where the part that would hold it is not in use."""
    value: Any = spec
    for step in _steps(expand_key(key)[0]):
        if value is not None:
            value = value[step] if isinstance(step, int) else getattr(value, step)
    return value


def with_values(spec: VehicleSpec, values: Mapping[str, Any]) -> VehicleSpec:
    return spec.replace(**changes_for(spec, values))


def changes_for(spec: VehicleSpec, values: Mapping[str, Any]) -> dict[str, Any]:
    """The delta that sets these keys. It holds the whole of any list that one of them is in."""
    if "mass" in values and any(key.startswith("inertia[") for key in values):
        spec = spec.replace(mass=values["mass"])  # The other two moments still follow it.
    changes: dict[str, Any] = {}
    for key, value in ((key, values[name]) for name in values for key in expand_key(name)):
        steps = _steps(key)
        inherited: Any = spec
        holder: Any = changes
        for step, inner in itertools.pairwise(steps):
            inherited = getattr(inherited, str(step), None)
            if isinstance(step, str) and step not in holder:
                holder[step] = (_as_lists(inherited) or [0.0] * 3) if isinstance(inner, int) else {}
            holder = holder[step]
        holder[steps[-1]] = value
    return changes


def _steps(key: str) -> list[str | int]:
    return [name or int(index) for index, name in _STEP.findall(key)]


def _foreign_steps(spec: VehicleSpec) -> list[list[str]]:
    return [[key] for key in spec.__struct_fields__ if key not in keys_of(spec.model)]


def _paths(path: str, value: Any) -> Iterator[str]:
    yield path
    if isinstance(value, msgspec.Struct):
        for name, item in msgspec.structs.asdict(value).items():
            yield from _paths(f"{path}.{name}", item)
    elif isinstance(value, tuple):
        for index, item in enumerate(value):
            yield from _paths(f"{path}[{index}]", item)


def _as_lists(value: Any) -> Any:
    if isinstance(value, msgspec.Struct):
        return {name: _as_lists(item) for name, item in msgspec.structs.asdict(value).items()}
    return [_as_lists(item) for item in value] if isinstance(value, tuple) else value
