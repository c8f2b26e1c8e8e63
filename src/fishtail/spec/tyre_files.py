"""Reads `.tir` files: PAC2002, and Magic Formula 5 and 6."""

import math
import re

import numpy as np

from fishtail.common.errors import SpecError, brief
from fishtail.common.files import PathLike, as_path, read_text
from fishtail.common.toml_files import plain_key
from fishtail.spec.fields import build
from fishtail.spec.tyre import Tyre

MAX_TYRE_BYTES = 2**20

_NEWTONS = {
    **dict.fromkeys(("newton", "newtons", "n"), 1.0),
    **dict.fromkeys(("knewton", "kilonewton", "kilo_newton", "kn"), 1e3),
    **dict.fromkeys(("dekanewton", "dan"), 10.0),
    **dict.fromkeys(("pound_force", "lbf"), 4.4482216152605),
    **dict.fromkeys(("kg_force", "kilogram_force", "kgf"), 9.80665),
    **dict.fromkeys(("kpound_force", "kip"), 4448.2216152605),
    **{"millinewton": 1e-3, "meganewton": 1e6, "dyne": 1e-5},
    **{"ounce_force": 0.27801385095378, "poundal": 0.138254954376},
}
_RADIANS = dict.fromkeys(("radian", "radians", "rad"), 1.0)
_RADIANS |= dict.fromkeys(("degree", "degrees", "deg"), math.pi / 180)
# Magic Formula 5.0 to 6.2. The motorcycle formula, 51, has the same keys with other meanings.
_FIT_TYPES = (5, 6, 21, 52, 60, 61, 62)
_STIFFEST_PER_DEGREE = (
    2.0  # Side force over load: real tyres have 0.1 to 1 for a degree, 6 to 60 for a radian.
)
_NEEDED = {"lengthways": ("PCX1", "PDX1", "PKX1"), "lateral": ("PCY1", "PDY1", "PKY1", "PKY2")}
_GREATEST_LOAD = 3.0  # times the nominal load, for a file that gives no range


class _Terms:
    """A file's values by key. Only the keys that are asked for have to make sense."""

    def __init__(self, text: str) -> None:
        self._values: dict[str, list[str]] = {}
        for line in text.splitlines():
            key, equals, value = re.split(r"[$!]", line, maxsplit=1)[0].partition("=")
            if equals and (value := value.strip().rstrip(";").strip("'\" \t")):
                self._values.setdefault(key.strip().upper(), []).append(value)

    def word(self, key: str, default: str) -> str:
        return self._values.get(key, [default])[0].lower()

    def number(self, key: str, default: float = 0.0) -> float:
        numbers = {_number(key, text) for text in self._values.get(key, ())}
        if len(numbers) > 1:
            raise SpecError(f"{key} is given twice, with different values")
        return numbers.pop() if numbers else default

    def scaled(self, factor: float, *keys: str) -> list[float]:
        return [self.number(key) * factor for key in keys]


def load_tyre(path: PathLike) -> Tyre:
    """The tyre in a `.tir` file."""
    terms = _Terms(read_text(path, MAX_TYRE_BYTES))
    try:
        tyre = build(Tyre, {"name": re.sub(r"[^\w .+-]", "_", as_path(path).name)[:200], **_tyre(terms)})
        check_tyre(tyre, "")
    except SpecError as error:
        raise SpecError(f"{path}: {error}") from None
    return tyre


def check_tyre(tyre: Tyre, prefix: str) -> None:
    if not tyre.least_load < tyre.greatest_load >= 1:
        raise SpecError(f"{prefix}greatest_load (FZMAX) must be more than least_load (FZMIN)")
    curves = tyre.curves_at(np.clip(tyre.nominal_load, tyre.least_load, tyre.greatest_load))
    for curve, name, axis in zip(curves, ("along", "across"), "XY", strict=True):
        for field, key in (("peak", "PD"), ("stiffness", "PK")):
            if not abs(getattr(curve, field)) > 1e-6:
                raise SpecError(f"{prefix}{name}.{field} ({key}{axis}1) gives no force at the nominal load")


def _number(key: str, text: str) -> float:
    try:
        value = float(text.lower().replace(",", ".").replace("d", "e").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise SpecError(f"{key} must be a number, got {brief(text)}")
    return value


def _tyre(terms: _Terms) -> dict[str, object]:
    if (fit := terms.number("FITTYP", 6)) not in _FIT_TYPES:
        raise SpecError(f"unknown FITTYP {fit:g}; the known ones are {', '.join(map(str, _FIT_TYPES))}")
    if "mc" in (layout := terms.word("PROPERTY_FILE_FORMAT", "")):
        raise SpecError(f"PROPERTY_FILE_FORMAT {brief(layout)} is the motorcycle formula, which is not read")
    if not terms.number("FNOMIN") > 0:
        raise SpecError("FNOMIN is missing or not above 0; is this a Magic Formula tyre file?")
    for direction, keys in _NEEDED.items():
        if missing := [key for key in keys if not terms.number(key)]:
            raise SpecError(f"its {direction} terms are missing or 0: {', '.join(missing)}")
    newtons = _unit(terms, "FORCE", _NEWTONS)
    nominal = terms.number("FNOMIN") * terms.number("LFZO", 1.0)
    pressure = _pressure(terms)
    return {
        "side": "right" if terms.word("TYRESIDE", "left") == "right" else "left",
        "nominal_load": nominal * newtons,
        "least_load": max(terms.number("FZMIN"), 0.0) * newtons,
        "greatest_load": (terms.number("FZMAX") or _GREATEST_LOAD * nominal) * newtons,
        "along": _formula(terms, "X", pressure) | _along(terms, pressure),
        "across": _across(terms, pressure),
    }


def _unit(terms: _Terms, key: str, factors: dict[str, float]) -> float:
    usual = next(iter(factors))
    if (unit := plain_key(terms.word(key, usual))) not in factors:
        raise SpecError(f"unknown {key} unit {brief(unit)}; use {usual!r}")
    return factors[unit]


def _pressure(terms: _Terms) -> float:
    """The share by which the tyre is over its nominal pressure. PAC2002 has its own names for both."""
    rated = terms.number("NOMPRES") or terms.number("IP_NOM")
    given = terms.number("INFLPRES") or terms.number("IP") or rated
    return given / (rated * (terms.number("LIP") or 1.0)) - 1 if rated else 0.0


def _pressure_factor(terms: _Terms, first: str, second: str, pressure: float) -> float:
    return 1 + terms.number(first) * pressure + terms.number(second) * pressure * pressure


def _formula(
    terms: _Terms, axis: str, pressure: float, slip_scale: float = 1.0, force_scale: float = 1.0
) -> dict[str, object]:
    def scale(name: str) -> float:
        return terms.number(f"L{name}{axis}", 1.0)

    friction = shift_friction = scale("MU")
    if terms.number("FITTYP") >= 61 and friction > 0:  # From 6.1 on, the shift fades less than the friction.
        shift_friction = 10 * friction / (1 + 9 * friction)
    friction *= _pressure_factor(terms, f"PP{axis}3", f"PP{axis}4", pressure)
    return {
        "shape": abs(terms.number(f"PC{axis}1") * scale("C")),
        "peak": terms.scaled(friction, f"PD{axis}1", f"PD{axis}2"),
        "slip_shift": terms.scaled(scale("H") * slip_scale, f"PH{axis}1", f"PH{axis}2"),
        "force_shift": terms.scaled(scale("V") * shift_friction * force_scale, f"PV{axis}1", f"PV{axis}2"),
    }


def _along(terms: _Terms, pressure: float) -> dict[str, object]:
    stiffening = terms.number("LKX", 1.0) * _pressure_factor(terms, "PPX1", "PPX2", pressure)
    return {
        "stiffness": [*terms.scaled(stiffening, "PKX1", "PKX2"), terms.number("PKX3")],
        "curvature": terms.scaled(terms.number("LEX", 1.0), "PEX1", "PEX2", "PEX3"),
        "skew": terms.number("PEX4"),
    }


def _across(terms: _Terms, pressure: float) -> dict[str, object]:
    most, knee, sharpness = terms.number("PKY1"), terms.number("PKY2"), terms.number("PKY4") or 2.0
    # The formula is in radians, and some files whose ANGLE is degrees mean only their ranges by it.
    radians = _unit(terms, "ANGLE", _RADIANS)
    if abs(most * math.sin(sharpness * math.atan(1 / knee))) > _STIFFEST_PER_DEGREE:
        radians = 1.0
    # The mirror image of Fy(slip) is -Fy(-slip), which turns the sign of all that is not symmetric.
    mirror = -1.0 if terms.number("USE_MODE") < 0 else 1.0
    return _formula(terms, "Y", pressure, mirror * radians, mirror) | {
        "stiffness": [
            most * terms.number("LKY", 1.0) * (1 + terms.number("PPY1") * pressure) / radians,
            knee * (1 + terms.number("PPY2") * pressure),
            sharpness,
        ],
        "curvature": [*terms.scaled(terms.number("LEY", 1.0), "PEY1", "PEY2"), 0.0],
        "skew": mirror * terms.number("PEY3"),
    }
