"""Plain data checked against the annotations of a dataclass or a msgspec struct.

Unlike msgspec's own messages, these give ranges, units and near names.
"""

import dataclasses
import functools
import math
import unicodedata
from collections.abc import Callable, Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin, get_type_hints

import msgspec

from fishtail.common import checks
from fishtail.common.errors import InputError, SpecError, brief, refuse, unknown_name
from fishtail.common.toml_files import plain_key

MAX_LIST_LENGTH = 64  # unless the field states its own

T = TypeVar("T")
Check = Callable[[Any, str], Any]  # from a value and its path to the value's plain form

_NO_LIMITS = msgspec.Meta()
_MOST_UNKNOWN_KEYS = 20  # that are named; a file with more is of some other kind


@dataclasses.dataclass(frozen=True)
class Range:
    """The numbers that a field takes, its unit, and the power of length in that unit."""

    low: float = -math.inf
    high: float = math.inf
    open: bool = False
    power: int = 0
    unit: str = ""

    def __call__(self, value: object, name: str) -> float:
        if isinstance(value, bool | str):
            hint = "; leave out the quotes and the unit" * isinstance(value, str)
            raise SpecError(f"{name} must be a number, got {brief(value)}{hint}")
        plain = checks.number(name, value, -checks.LARGEST, checks.LARGEST)
        if (self.low < plain < self.high) if self.open else (self.low <= plain <= self.high):
            return plain
        wanted = f"{checks.between(self.low, self.high, self.open)} {self.unit}".strip()
        raise SpecError(f"{name} must be {wanted}, got {plain:.10g}")


class Field(NamedTuple):
    hint: Any  # without its `| None`
    check: Check
    is_required: bool


def build(kind: type[T], data: Any, path: str = "") -> T:
    """A `kind` from a table of its fields, or a checked copy of one. Errors give each fault's path."""
    values, faults = sorted_fields(kind, data, path)
    refuse(faults.values())
    return kind(**values)


def sorted_fields(kind: type, data: Any, path: str = "") -> tuple[dict[str, Any], dict[Any, str]]:
    """The sound values and the faults, both by key."""
    if isinstance(data, kind):
        data = {name: getattr(data, name) for name in fields_of(kind)}
    if not isinstance(data, Mapping):
        raise SpecError(f"{path or 'it'} must be a table of keys and values, got {brief(data)}")
    prefix, fields = f"{path}." if path else "", fields_of(kind)
    values: dict[str, Any] = {}
    faults: dict[Any, str] = {}
    for key, value in data.items():
        if key in fields:
            try:
                values[key] = checked_field(kind, key, value, prefix + key)
            except SpecError as error:
                faults[key] = str(error)
        elif key == "weight" and "mass" in fields:  # The nearest spelling would be 'height'.
            faults[key] = f"unknown key '{prefix}weight'; did you mean '{prefix}mass'?"
        elif key in ("wheelbase", "track") and "axles" in fields:
            faults[key] = f"unknown key '{prefix}{key}'; it follows from each of {prefix}axles' x and track"
        elif len(faults) < _MOST_UNKNOWN_KEYS:
            faults[key] = unknown_name("key", f"{prefix}{key}", (prefix + name for name in fields))
    if missing := [name for name, field in fields.items() if field.is_required and name not in data]:
        faults[missing[0]] = f"missing {', '.join(prefix + name for name in missing)}"
    return values, faults


def checked_field(kind: type, name: str, value: Any, path: str) -> Any:
    try:
        return fields_of(kind)[name].check(value, path)
    except InputError as error:
        raise SpecError(str(error)) from None


def fields_of(kind: Any) -> dict[str, Field]:
    return _fields_of(kind)


@functools.cache
def _fields_of(kind: Any) -> dict[str, Field]:
    if dataclasses.is_dataclass(kind):
        missing = dataclasses.MISSING
        required = {f.name: f.default is f.default_factory is missing for f in dataclasses.fields(kind)}
    else:
        required = {field.name: field.required for field in msgspec.structs.fields(kind)}
    hints = get_type_hints(kind, include_extras=True)
    return {name: Field(_given(hints[name]), _check_for(hints[name]), required[name]) for name in required}


def rule_of(hint: Any) -> Any:
    """What a hint is annotated with: a `Check`, a `msgspec.Meta`, or nothing."""
    return hint.__metadata__[-1] if get_origin(hint) is Annotated else None


def _given(hint: Any) -> Any:
    if get_origin(hint) in (Union, UnionType):
        (hint,) = (option for option in get_args(hint) if option is not NoneType)
    return hint


def _check_for(hint: Any) -> Check:
    if (given := _given(hint)) is not hint:
        return functools.partial(_optional, _check_for(given), given is bool)
    rule = rule_of(hint)
    if callable(rule):
        check: Check = rule
        return check
    kind, limits = (get_args(hint)[0], rule) if rule else (hint, _NO_LIMITS)
    if kind in (float, int):
        low = limits.ge if limits.ge is not None else 0 if kind is int else -math.inf
        span = Range(
            low, math.inf if limits.le is None else limits.le, unit=(limits.extra or {}).get("unit", "")
        )
        return span if kind is float else lambda value, path: checks.whole_number(path, span(value, path))
    if kind is bool:
        return lambda value, path: checks.switch(path, value)
    if kind is str:
        return functools.partial(_text, limits.max_length)
    if get_origin(kind) is Literal:
        return functools.partial(_choice, {plain_key(choice): choice for choice in get_args(kind)})
    if get_origin(kind) is not None:
        return _list_check(kind, limits)
    # A class that checks itself when it is made says how to get one.
    own: Check | None = getattr(kind, "_from_data", None)
    return own or functools.partial(build, kind)


def _optional(check: Check, is_switch: bool, value: Any, path: str) -> Any:
    """TOML has no null, so `false` stands for it."""
    return None if value is None or (value is False and not is_switch) else check(value, path)


def _text(longest: int | None, value: Any, path: str) -> str:
    if not isinstance(value, str):
        raise SpecError(f"{path} must be text, got {brief(value)}")
    if longest and (len(value) > longest or any(unicodedata.category(c) in ("Cc", "Cs") for c in value)):
        raise SpecError(f"{path} must be one line of at most {longest} characters")
    return str(value)


def _choice(choices: Mapping[str, str], value: Any, path: str) -> str:
    if (key := plain_key(_text(None, value, path)).removeprefix("+")) not in choices:
        raise SpecError(unknown_name(path, value, choices.values()))
    return choices[key]


def _list_check(kind: Any, limits: msgspec.Meta) -> Check:
    items = [_check_for(item) for item in get_args(kind) if item is not ...]
    fewest, most = limits.min_length or 0, limits.max_length or MAX_LIST_LENGTH
    if get_origin(kind) is tuple and ... not in get_args(kind):
        fewest = most = len(items)

    def check(value: Any, path: str) -> tuple[Any, ...]:
        listed = value.tolist() if hasattr(value, "tolist") else value
        if not isinstance(listed, list | tuple):
            raise SpecError(f"{path} must be a list, got {brief(value)}")
        if not fewest <= len(listed) <= most:
            wanted = f"{most} numbers" if fewest == most else f"{fewest} to {most} entries"
            raise SpecError(f"{path} must have {wanted}, got {len(listed)}")
        values, faults = [], []
        for i, item in enumerate(listed):
            try:
                values.append(items[i % len(items)](item, f"{path}[{i}]"))
            except InputError as error:
                faults.append(str(error))
        refuse(faults)
        return tuple(values)

    return check
