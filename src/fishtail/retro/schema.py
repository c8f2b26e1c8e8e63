"""Frozen records whose annotations give each number's range and unit.

Checking, building from a table and changing units all read the same annotations, so none can miss a field.
"""

import math
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, fields
from typing import Annotated, Any, Self, TypeVar

from fishtail.common import schema
from fishtail.common.errors import SpecError, brief, unknown_name
from fishtail.common.schema import Range as Range
from fishtail.common.schema import fields_of, rule_of
from fishtail.common.toml_files import plain_key
from fishtail.retro.curves import Curve, checked_curve, scale_curve, values_of

T = TypeVar("T")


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
class CheckedRecord:
    """Checks its fields when it is made. A nested record may be given as a dict."""

    def __post_init__(self) -> None:
        kind = type(self)
        for name in fields_of(kind):
            checked = check_field(kind, name, getattr(self, name), f"{kind.__name__}.{name}")
            object.__setattr__(self, name, checked)
        self._check()

    @classmethod
    def _from_data(cls, value: object, name: str) -> Self:
        return as_record(cls, value, name)

    def _check(self) -> None:
        """Check what depends on more than one field."""

    def replace(self, **changes: Any) -> Self:
        """A changed copy. A dict changes part of a nested record: `replace(grip={"lateral": 20})`."""
        return build(type(self), changes, "", base=self)


R = TypeVar("R", bound=CheckedRecord)


def build(kind: type[R], table: Mapping[str, Any], where: str, base: R | None = None) -> R:
    """A record from a table of its fields, on top of `base`. Errors give the path from `where`."""
    prefix = f"{where}." if where else ""
    values = {name: getattr(base, name) for name in fields_of(kind)} if base else {}
    for name, value in by_field_name(kind, table, where).items():
        inner = values.get(name)
        is_change = isinstance(inner, CheckedRecord) and isinstance(value, Mapping)
        values[name] = build(type(values[name]), value, prefix + name, inner) if is_change else value
    return schema.build(kind, {name: _or_default(kind, name, item) for name, item in values.items()}, where)


def as_record(kind: type[R], value: object, name: str) -> R:
    if isinstance(value, kind):
        return value
    if isinstance(value, Mapping):
        return build(kind, value, name)
    raise SpecError(f"{name} must be a {kind.__name__} or a table of its fields, got {brief(value)}")


def by_field_name(kind: type, table: Mapping[str, T], where: str) -> dict[str, T]:
    """`table` under the field names of `kind`, whatever the keys' case and separators."""
    names = {field.name.replace("_", ""): field.name for field in fields(kind)}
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
    return schema.checked_field(kind, name, _or_default(kind, name, value), where)


def _or_default(kind: Any, name: str, value: object) -> object:
    """None stands for a field that is left out."""
    if value is None and (default := kind.__dataclass_fields__[name].default) is not MISSING:
        return default
    return value


def rescale(record: R, factor: float) -> R:
    """`record` with every length, and everything measured in lengths, in units `factor` times smaller."""
    hints = {name: field.hint for name, field in fields_of(type(record)).items()}
    return type(record)(**{name: _rescaled(getattr(record, name), hints[name], factor) for name in hints})


def _rescaled(value: Any, hint: Any, factor: float) -> Any:
    rule = rule_of(hint)
    if value is None:
        return None
    if isinstance(rule, Range):
        return value * factor**rule.power
    if isinstance(rule, CurveRange):
        return scale_curve(value, factor**rule.x_power, factor**rule.values.power)
    if isinstance(value, tuple):
        return tuple(rescale(item, factor) for item in value)
    return rescale(value, factor) if isinstance(value, CheckedRecord) else value
