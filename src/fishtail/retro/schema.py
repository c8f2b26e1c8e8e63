"""Frozen records whose annotations give each number's range and unit.

Checking, building from a table and changing units all read the same annotations, so none can miss a field.
"""

import dataclasses
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Self, TypeVar, Union, get_args, get_origin, get_type_hints

from fishtail.common.errors import InputError, SpecError, brief, unknown_name
from fishtail.common.toml_files import plain_key
from fishtail.retro.checks import number, switch, whole
from fishtail.retro.curves import Curve, checked_curve, scale_curve, values_of

MAX_LIST_LENGTH = 64

T = TypeVar("T")


@dataclass(frozen=True)
class Range:
    """The numbers that a field takes, and the power of length in its unit."""

    low: float = -math.inf
    high: float = math.inf
    open: bool = False
    power: int = 0

    def __call__(self, value: object, name: str) -> float:
        if isinstance(value, bool):
            raise SpecError(f"{name} must be a number, got {value}")
        checked = number(value, name)
        if (self.low < checked < self.high) if self.open else (self.low <= checked <= self.high):
            return checked
        wanted = f"{'above' if self.open else 'at least'} {self.low:g}"
        if self.high < math.inf:
            wanted += f" and {'below' if self.open else 'at most'} {self.high:g}"
        raise SpecError(f"{name} must be {wanted}, got {checked:g}")


@dataclass(frozen=True)
class CurveRange:
    """A curve's values, and the power of length along its x axis."""

    values: Range
    x_power: int = 1

    def __call__(self, value: object, name: str) -> Curve:
        curve = checked_curve(value, name)
        for y in values_of(curve):
            self.values(y, f"each value of {name}")
        return curve


Number = Annotated[float, Range()]
NotNegative = Annotated[float, Range(0)]
Positive = Annotated[float, Range(0, open=True)]
Fraction = Annotated[float, Range(0, 1)]
Angle = Annotated[float, Range(0, math.pi)]
Seconds = NotNegative
# Lengths, speeds and accelerations all scale alike, since time does not scale.
Length = Annotated[float, Range(0, power=1)]
Speed = Length
Acceleration = Length
PositiveLength = Annotated[float, Range(0, open=True, power=1)]
PositiveSpeed = PositiveLength
PositiveAcceleration = PositiveLength


@dataclass(frozen=True, slots=True)
class Record:
    """Checks its fields when it is made. A nested record may be given as a dict."""

    def __post_init__(self) -> None:
        kind = type(self)
        for name in _fields(kind):
            checked = check_field(kind, name, getattr(self, name), f"{kind.__name__}.{name}")
            object.__setattr__(self, name, checked)
        self._check()

    def _check(self) -> None:
        """Check what depends on more than one field."""

    def replace(self, **changes: Any) -> Self:
        """A changed copy. A dict changes part of a nested record: `replace(grip={"lateral": 20})`."""
        return build(type(self), changes, "", base=self)


R = TypeVar("R", bound=Record)


def build(kind: type[R], table: Mapping[str, Any], where: str, base: R | None = None) -> R:
    """A record from a table of its fields, on top of `base`. Errors give the path from `where`."""
    prefix = f"{where}." if where else ""
    values = {name: getattr(base, name) for name in _fields(kind)} if base else {}
    for name, value in by_field_name(kind, table, where).items():
        inner = values.get(name)
        if isinstance(inner, Record) and isinstance(value, Mapping):
            values[name] = build(type(inner), value, prefix + name, inner)
        else:
            values[name] = check_field(kind, name, value, prefix + name)
    missing = [
        prefix + name for name, field in _fields(kind).items() if _required(field) and name not in values
    ]
    if missing:
        raise SpecError(f"missing {', '.join(missing)}")
    return kind(**values)


def as_record(kind: type[R], value: object, name: str) -> R:
    if isinstance(value, kind):
        return value
    if isinstance(value, Mapping):
        return build(kind, value, name)
    raise SpecError(f"{name} must be a {kind.__name__} or a table of its fields, got {brief(value)}")


def by_field_name(kind: type, table: Mapping[str, T], where: str) -> dict[str, T]:
    """`table` under the field names of `kind`, whatever the keys' case and separators."""
    names = {name.replace("_", ""): name for name in _fields(kind)}
    found: dict[str, T] = {}
    for key, value in table.items():
        name = names.get(plain_key(str(key)).replace("_", ""))
        if name is None:
            raise SpecError(unknown_name(f"{where} field".lstrip(), key, names.values()))
        if name in found:
            raise SpecError(f"{where} {name!r} is given twice".lstrip())
        found[name] = value
    return found


def check_field(kind: type, name: str, value: object, where: str) -> Any:
    default = _fields(kind)[name].default
    if value is None and default is not dataclasses.MISSING:
        return default
    hint = _hints(kind)[name]
    # TOML has no null, so `boost = false` stands for it.
    if value is False and default is None and isinstance(hint, type) and issubclass(hint, Record):
        return None
    try:
        return _conform(value, hint, where)
    except InputError as error:
        raise SpecError(str(error)) from None


def rescale(record: R, factor: float) -> R:
    """`record` with every length, and everything measured in lengths, in units `factor` times smaller."""
    kind = type(record)
    return kind(
        **{name: _rescaled(getattr(record, name), hint, factor) for name, hint in _hints(kind).items()}
    )


def _rescaled(value: Any, hint: Any, factor: float) -> Any:
    rule = _rule(hint)
    if value is None:
        return None
    if isinstance(rule, Range):
        return value * factor**rule.power
    if isinstance(rule, CurveRange):
        return scale_curve(value, factor**rule.x_power, factor**rule.values.power)
    if isinstance(value, tuple):
        return tuple(rescale(item, factor) for item in value)
    return rescale(value, factor) if isinstance(value, Record) else value


def _conform(value: Any, hint: Any, name: str) -> Any:
    if rule := _rule(hint):
        return rule(value, name)
    if hint is bool:
        return switch(value, name)
    if hint is int:
        return whole(value, name, 0)
    if hint is str:
        if not isinstance(value, str):
            raise SpecError(f"{name} must be text, got {brief(value)}")
        return str(value)
    if get_origin(hint) is Literal:
        if not isinstance(value, str) or plain_key(value) not in get_args(hint):
            raise SpecError(unknown_name(name, value, get_args(hint)))
        return plain_key(value)
    if get_origin(hint) is None:
        return as_record(hint, value, name)
    if not isinstance(value, list | tuple) or len(value) > MAX_LIST_LENGTH:
        raise SpecError(f"{name} must be a list of at most {MAX_LIST_LENGTH} entries, got {brief(value)}")
    return tuple(_conform(item, get_args(hint)[0], f"{name}[{index}]") for index, item in enumerate(value))


def _rule(hint: Any) -> Any:
    return hint.__metadata__[0] if get_origin(hint) is Annotated else None


def _required(field: dataclasses.Field[Any]) -> bool:
    return field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING


def _once_per_kind(describe: Callable[[Any], T]) -> Callable[[Any], T]:
    return cache(describe)


@_once_per_kind
def _fields(kind: Any) -> dict[str, dataclasses.Field[Any]]:
    return {field.name: field for field in dataclasses.fields(kind)}


@_once_per_kind
def _hints(kind: Any) -> dict[str, Any]:
    """Each field's annotation, without its `| None`."""
    hints = get_type_hints(kind, include_extras=True)
    for name, hint in hints.items():
        if get_origin(hint) in (Union, UnionType):
            (hints[name],) = (option for option in get_args(hint) if option is not NoneType)
    return hints
