"""Spec fields with a unit, a range and a meaning, and plain data checked against them."""

import functools
import numbers
import unicodedata
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec
import numpy as np
from msgspec import inspect

from fishtail.common.errors import SpecError, brief, unknown_name
from fishtail.common.toml_files import plain_key

S = TypeVar("S", bound=msgspec.Struct)


def quantity(unit: str, low: float, high: float, meaning: str) -> msgspec.Meta:
    return msgspec.Meta(ge=low, le=high, description=meaning, extra={"unit": unit})


def about(meaning: str, **limits: Any) -> msgspec.Meta:
    return msgspec.Meta(description=meaning, **limits)


@functools.cache
def struct_type(struct: type) -> inspect.StructType:
    described = inspect.type_info(struct)
    assert isinstance(described, inspect.StructType)
    return described


def notes_on(kind: inspect.Type) -> tuple[str, str]:
    """A field's meaning and unit."""
    if isinstance(kind, inspect.UnionType):
        return notes_on(kind.types[0])
    if not isinstance(kind, inspect.Metadata):
        return "", ""
    return (kind.extra_json_schema or {}).get("description", ""), (kind.extra or {}).get("unit", "")


def build(struct: type[S], data: Any) -> S:
    """A struct from plain data. Unlike msgspec's own messages, ours give ranges, units and near names."""
    built: S = _checked(struct_type(struct), data, "")
    return built


def _checked(kind: inspect.Type, value: Any, path: str, unit: str = "") -> Any:
    if isinstance(kind, inspect.Metadata):
        return _checked(kind.type, value, path, notes_on(kind)[1] or unit)
    if isinstance(kind, inspect.UnionType):
        # TOML has no null, so `false` stands for it.
        return None if value is None or value is False else _checked(kind.types[0], value, path)
    if isinstance(kind, inspect.StructType):
        return _checked_table(kind, value, path)
    if isinstance(kind, inspect.VarTupleType | inspect.TupleType):
        return _checked_list(kind, value, path)
    if isinstance(kind, inspect.FloatType):
        return _checked_number(kind, value, path, unit)
    if isinstance(kind, inspect.IntType):
        number = _checked_number(kind, value, path, unit)
        if not number.is_integer():
            raise SpecError(f"{path} must be a whole number, got {brief(value)}")
        return int(number)
    if isinstance(kind, inspect.BoolType):
        if not isinstance(value, bool | np.bool_):
            raise SpecError(f"{path} must be true or false, got {brief(value)}")
        return bool(value)
    if not isinstance(value, str):
        raise SpecError(f"{path} must be text, got {brief(value)}")
    if isinstance(kind, inspect.LiteralType):
        if (choice := plain_key(value).replace("_", "-")) not in kind.values:
            raise SpecError(unknown_name(path, value, map(str, kind.values)))
        return choice
    assert isinstance(kind, inspect.StrType)
    assert kind.max_length is not None
    if len(value) > kind.max_length or any(unicodedata.category(c) in ("Cc", "Cs") for c in value):
        raise SpecError(f"{path} must be one line of at most {kind.max_length} characters")
    return str(value)


def _checked_number(kind: inspect.FloatType | inspect.IntType, value: Any, path: str, unit: str) -> float:
    assert kind.ge is not None
    assert kind.le is not None
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        hint = "; leave out the quotes and the unit" if isinstance(value, str) else ""
        raise SpecError(f"{path} must be a number, got {brief(value)}{hint}")
    plain: Any = value
    if not kind.ge <= plain <= kind.le:
        span = f"from {kind.ge:.10g} to {kind.le:.10g} {unit}".strip()
        raise SpecError(f"{path} must be {span}, got {str(value)[:30]}")
    return float(value)


def _checked_list(kind: inspect.VarTupleType | inspect.TupleType, value: Any, path: str) -> tuple[Any, ...]:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if not isinstance(value, list | tuple):
        raise SpecError(f"{path} must be a list, got {brief(value)}")
    if isinstance(kind, inspect.TupleType):
        item_kinds = kind.item_types
        if len(value) != len(item_kinds):
            raise SpecError(f"{path} must have {len(item_kinds)} numbers, got {len(value)}")
    else:
        item_kinds = (kind.item_type,) * len(value)
        fewest, most = kind.min_length or 0, kind.max_length or 0
        if not fewest <= len(value) <= most:
            raise SpecError(f"{path} must have {fewest} to {most} entries, got {len(value)}")
    return tuple(_checked(item_kinds[i], item, f"{path}[{i}]") for i, item in enumerate(value))


def _checked_table(kind: inspect.StructType, value: Any, path: str) -> Any:
    if isinstance(value, kind.cls):
        value = msgspec.structs.asdict(value)
    if not isinstance(value, Mapping):
        raise SpecError(f"{path or 'a vehicle'} must be a table of keys and values, got {brief(value)}")
    prefix = f"{path}." if path else ""
    fields = {field.name: field for field in kind.fields}
    for key in value:
        if key == "weight" and "mass" in fields:  # The nearest spelling would be 'height'.
            raise SpecError(f"unknown key '{prefix}weight'; did you mean '{prefix}mass'?")
        if key not in fields:
            raise SpecError(unknown_name("key", f"{prefix}{key}", (prefix + name for name in fields)))
    for name, field in fields.items():
        if field.required and name not in value:
            raise SpecError(f"{prefix}{name} is missing")
    return kind.cls(**{key: _checked(fields[key].type, item, prefix + key) for key, item in value.items()})
