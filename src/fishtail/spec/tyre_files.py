"""Reads `.tir` files: PAC2002, and Magic Formula 5 and 6."""

import math
import re
from collections.abc import Iterator

import numpy as np

from fishtail.common.errors import SpecError, brief, prefixed, refuse
from fishtail.common.files import PathLike, as_path, read_text
from fishtail.common.toml_files import plain_key
from fishtail.compute import elementary
from fishtail.spec.chassis import WHEEL_RADII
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
_METRES = {
    **dict.fromkeys(("meter", "meters", "metre", "metres", "m"), 1.0),
    **dict.fromkeys(("mm", "millimeter", "millimeters", "millimetre", "millimetres"), 1e-3),
    **dict.fromkeys(("cm", "centimeter", "centimeters", "centimetre", "centimetres"), 1e-2),
    **dict.fromkeys(("inch", "inches", "in"), 0.0254),
    **dict.fromkeys(("foot", "feet", "ft"), 0.3048),
    **{"km": 1e3, "kilometer": 1e3, "mile": 1609.344},
}
# The power of angle in the unit of each term that has one.
_ANGLE_POWERS = {
    key: power
    for power, keys in {
        1: "PHY1 PHY2 RHX1 RBY3 QHZ1 QHZ2",
        -1: "PKY1 PKY3 PKY6 PKY7 PEY4 PVY3 PVY4 RBX1 RBY2 RVY3 RVY4"
        " QBZ1 QBZ2 QBZ3 QBZ4 QBZ5 QBZ9 QDZ3 QDZ8 QDZ9 QEZ5 SSZ3 SSZ4",
        -2: "PDX3 PDY3 PEY5 PKY5 RBY4 QDZ4 QDZ10 QDZ11",
        -3: "RBX3",
    }.items()
    for key in keys.split()
}
# The mirror image has Fy(slip, camber) = -Fy(-slip, -camber), and Mz likewise, which turns these signs.
_ASYMMETRIC = (
    *("PHY1", "PHY2", "PVY1", "PVY2", "PEY3", "RHX1", "RBY3", "RVY1", "RVY2"),
    *("QBZ4", "QDZ3", "QDZ6", "QDZ7", "QEZ4", "QHZ1", "QHZ2", "SSZ1"),
)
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
        self.radians, self.is_mirrored = 1.0, False  # once set, terms are read as per radian and mirrored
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
        sign = -1.0 if self.is_mirrored and key in _ASYMMETRIC else 1.0
        power = _ANGLE_POWERS.get(key, 0)
        unit = math.prod([self.radians if power > 0 else 1 / self.radians] * abs(power))
        return numbers.pop() * sign * unit if numbers else default

    def factor(self, *keys: str) -> float:
        """The product of some scaling factors."""
        return math.prod(self.number(key, 1.0) for key in keys)

    @property
    def is_version_6(self) -> bool:
        return self.number("FITTYP") >= 60

    def scaled(self, factor: float, *keys: str) -> list[float]:
        return [self.number(key) * factor for key in keys]


def load_tyre(path: PathLike) -> Tyre:
    """The tyre in a `.tir` file."""
    terms = _Terms(read_text(path, MAX_TYRE_BYTES))
    try:
        tyre = build(Tyre, {"name": re.sub(r"[^\w .+-]", "_", as_path(path).name)[:200], **_tyre(terms)})
        refuse(tyre_faults(tyre))
    except SpecError as error:
        raise prefixed(f"{path}: ", error) from None
    return tyre


def tyre_faults(tyre: Tyre) -> Iterator[str]:
    if not tyre.least_load < tyre.greatest_load >= 1e-3:
        yield "greatest_load (FZMAX) must be more than least_load (FZMIN)"
        return
    curves = tyre.curves_at(np.clip(tyre.nominal_load, tyre.least_load, tyre.greatest_load))
    for curve, name, axis in zip(curves, ("along", "across"), "XY", strict=True):
        for field, key in (("peak", "PD"), ("stiffness", "PK")):
            if not abs(getattr(curve, field)) > 1e-6:
                yield f"{name}.{field} ({key}{axis}1) gives no force at the nominal load"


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
    terms.radians, terms.is_mirrored = _angle_unit(terms), terms.number("USE_MODE") < 0
    return {
        "side": "right" if terms.word("TYRESIDE", "left") == "right" else "left",
        "nominal_load": nominal * newtons,
        "least_load": max(terms.number("FZMIN"), 0.0) * newtons,
        "greatest_load": (terms.number("FZMAX") or _GREATEST_LOAD * nominal) * newtons,
        "along": _formula(terms, "X", pressure) | _along(terms, pressure),
        "across": _formula(terms, "Y", pressure) | _across(terms, pressure),
        "camber": _camber(terms, pressure),
        "combined": _combined(terms),
        "aligning": _aligning(terms, pressure),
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


def _shift_friction(terms: _Terms, axis: str) -> float:
    """From 6.1 on, the shifts fade less than the friction does."""
    friction = terms.factor(f"LMU{axis}")
    return 10 * friction / (1 + 9 * friction) if terms.number("FITTYP") >= 61 and friction > 0 else friction


def _formula(terms: _Terms, axis: str, pressure: float) -> dict[str, object]:
    friction = terms.factor(f"LMU{axis}") * _pressure_factor(terms, f"PP{axis}3", f"PP{axis}4", pressure)
    force_scale = terms.factor(f"LV{axis}") * _shift_friction(terms, axis)
    return {
        "shape": abs(terms.number(f"PC{axis}1") * terms.factor(f"LC{axis}")),
        "peak": terms.scaled(friction, f"PD{axis}1", f"PD{axis}2"),
        "slip_shift": terms.scaled(terms.factor(f"LH{axis}"), f"PH{axis}1", f"PH{axis}2"),
        "force_shift": terms.scaled(force_scale, f"PV{axis}1", f"PV{axis}2"),
    }


def _along(terms: _Terms, pressure: float) -> dict[str, object]:
    stiffening = terms.number("LKX", 1.0) * _pressure_factor(terms, "PPX1", "PPX2", pressure)
    return {
        "stiffness": [*terms.scaled(stiffening, "PKX1", "PKX2"), terms.number("PKX3")],
        "curvature": terms.scaled(terms.number("LEX", 1.0), "PEX1", "PEX2", "PEX3"),
        "skew": terms.number("PEX4"),
    }


def _angle_unit(terms: _Terms) -> float:
    """The formula is in radians, and some files whose ANGLE is degrees mean only their ranges by it."""
    most, knee, sharpness = terms.number("PKY1"), terms.number("PKY2"), terms.number("PKY4") or 2.0
    radians = _unit(terms, "ANGLE", _RADIANS)
    return (
        1.0
        if abs(most * elementary.sin(sharpness * elementary.atan(1 / knee))) > _STIFFEST_PER_DEGREE
        else radians
    )


def _across(terms: _Terms, pressure: float) -> dict[str, object]:
    return {
        "stiffness": [
            terms.number("PKY1") * terms.factor("LKY") * (1 + terms.number("PPY1") * pressure),
            terms.number("PKY2") * (1 + terms.number("PPY2") * pressure),
            terms.number("PKY4") or 2.0,
        ],
        "curvature": [*terms.scaled(terms.factor("LEY"), "PEY1", "PEY2"), 0.0],
        "skew": terms.number("PEY3"),
    }


def _camber(terms: _Terms, pressure: float) -> dict[str, object] | None:
    """Before version 6, LGAX and LGAY scale the camber itself."""
    along, across = (1.0, 1.0) if terms.is_version_6 else (terms.factor("LGAX"), terms.factor("LGAY"))
    scale = across * terms.factor("LKYC", "LKYG")
    pairs = {
        "peak": [terms.number("PDX3") * along * along, terms.number("PDY3") * across * across],
        "stiffness": [
            terms.number("PKY3") * abs(across),
            terms.number("PKY5") * (1 + terms.number("PPY2") * pressure),
        ],
        "curvature": [terms.number("PEY4") * across, terms.number("PEY5")],
        "force_shift": terms.scaled(scale * _shift_friction(terms, "Y"), "PVY3", "PVY4"),
    }
    shift = 0.0 if terms.is_version_6 else terms.number("PHY3") * scale
    if terms.is_version_6:
        pairs["thrust"] = terms.scaled(scale * (1 + terms.number("PPY5") * pressure), "PKY6", "PKY7")
    return {**pairs, "slip_shift": shift} if shift or np.any(list(pairs.values())) else None


def _friction_sign(terms: _Terms) -> float:
    """Some files have a negative PDY1. A `Tyre`'s peak is positive, so the terms that it multiplies turn."""
    return math.copysign(1.0, terms.number("PDY1") * terms.factor("LMUY"))


def _combined(terms: _Terms) -> dict[str, object] | None:
    """With either half missing, a locked wheel or a spinning car would keep its whole grip the other way."""
    if not all(terms.scaled(1.0, "RBX1", "RCX1", "RBY1", "RCY1")):
        return None
    weightings = {
        name: {
            "stiffness": terms.scaled(terms.factor(scale), f"RB{axis}1", by_camber),
            "fade": [terms.number(f"RB{axis}2"), terms.number("RBY3") * (axis == "Y")],
            "shape": terms.number(f"RC{axis}1"),
            "curvature": terms.scaled(1.0, f"RE{axis}1", f"RE{axis}2"),
            "slip_shift": [terms.number(f"RH{axis}1"), terms.number("RHY2") * (axis == "Y")],
        }
        for name, axis, scale, by_camber in (("along", "X", "LXAL", "RBX3"), ("across", "Y", "LYKA", "RBY4"))
    }
    return {
        **weightings,
        "side_force": terms.scaled(terms.factor("LVYKA") * _friction_sign(terms), "RVY1", "RVY2", "RVY3"),
        "side_force_shape": terms.scaled(1.0, "RVY4", "RVY5", "RVY6"),
    }


def _radius(terms: _Terms) -> float:
    """The aligning torque grows with it, so one in the wrong unit would give a trail of metres."""
    radius = terms.number("UNLOADED_RADIUS") * _unit(terms, "LENGTH", _METRES)
    least, greatest = WHEEL_RADII
    if not least <= radius <= greatest:
        raise SpecError(
            f"UNLOADED_RADIUS must be from {least:g} to {greatest:g} m, got {radius:g} m; "
            "is it in the unit that LENGTH names?"
        )
    return radius


def _aligning(terms: _Terms, pressure: float) -> dict[str, object] | None:
    if not all(terms.scaled(1.0, "QDZ1", "QCZ1", "UNLOADED_RADIUS")):
        return None
    radius, friction = _radius(terms), terms.factor("LMUY")
    lean, sharpness = (
        1.0 if terms.is_version_6 else terms.factor("LGAZ"),
        terms.factor("LKY") / (friction or 1.0),
    )
    shortening, swelling = (terms.number(f"PPZ{i}", terms.number(f"QPZ{i}")) * pressure for i in (1, 2))
    leaning, arm = radius * friction * terms.factor("LKZC") * lean, radius * terms.factor("LS")
    return {
        "trail": terms.scaled(radius * terms.factor("LTR") * (1 - shortening), "QDZ1", "QDZ2"),
        "trail_camber": [terms.number("QDZ3") * lean, terms.number("QDZ4") * lean * lean],
        "stiffness": terms.scaled(sharpness, "QBZ1", "QBZ2", "QBZ3"),
        "stiffness_camber": [terms.number("QBZ4") * lean, terms.number("QBZ5") * abs(lean)],
        "shape": terms.number("QCZ1"),
        "curvature": terms.scaled(1.0, "QEZ1", "QEZ2", "QEZ3"),
        "skew": [terms.number("QEZ4"), terms.number("QEZ5") * lean],
        "slip_shift": terms.scaled(1.0, "QHZ1", "QHZ2"),
        "slip_shift_camber": terms.scaled(lean, "QHZ3", "QHZ4"),
        "residual": terms.scaled(radius * friction * terms.factor("LRES"), "QDZ6", "QDZ7"),
        "residual_camber": terms.scaled(leaning * (1 + swelling), "QDZ8", "QDZ9"),
        "residual_camber_squared": terms.scaled(leaning * abs(lean), "QDZ10", "QDZ11"),
        "residual_stiffness": [
            terms.number("QBZ9") * sharpness,
            terms.number("QBZ10") * _friction_sign(terms),
        ],
        "arm": terms.scaled(arm, "SSZ1", "SSZ2"),
        "arm_camber": terms.scaled(arm, "SSZ3", "SSZ4"),
    }
