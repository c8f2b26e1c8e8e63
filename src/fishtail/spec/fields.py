"""Spec fields with a unit, a range and a meaning."""

from typing import Any

import msgspec

from fishtail.common.schema import build, rule_of

__all__ = ["Fault", "about", "build", "notes_on", "quantity"]

Fault = tuple[str, str]  # between keys: those keys, with spaces between, and the message


def quantity(unit: str, low: float, high: float, meaning: str) -> msgspec.Meta:
    return msgspec.Meta(ge=low, le=high, description=meaning, extra={"unit": unit})


def about(meaning: str, **limits: Any) -> msgspec.Meta:
    return msgspec.Meta(description=meaning, **limits)


def notes_on(hint: Any) -> tuple[str, str]:
    """A field's meaning and unit."""
    notes = rule_of(hint) or about("")
    return notes.description or "", (notes.extra or {}).get("unit", "")
