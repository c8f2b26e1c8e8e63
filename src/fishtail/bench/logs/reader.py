"""Reads a car's log from a CSV file, in SI units and with ISO 8855's signs left for the fit to check."""

import math
import re
from typing import NamedTuple

import numpy as np

from fishtail.common.errors import FileError
from fishtail.common.files import PathLike
from fishtail.common.sheets import NO_UNIT, Column, Sheet
from fishtail.compute.records import Floats
from fishtail.level.level import STANDARD_GRAVITY

MAX_LOG_BYTES = 128 * 2**20

_DEGREE = math.pi / 180
_SECONDS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0}
_SPEEDS = {
    "m/s": 1.0,
    "mps": 1.0,
    "ms": 1.0,
    "km/h": 1 / 3.6,
    "kmh": 1 / 3.6,
    "kph": 1 / 3.6,
    "kmph": 1 / 3.6,
}
_SPEEDS |= {"mph": 0.44704, "ft/s": 0.3048}
_ANGLES = {"rad": 1.0, "deg": _DEGREE}
_RATES = {"rad/s": 1.0, "radps": 1.0, "rads": 1.0, "rps": 1.0, "1/s": 1.0}
_RATES |= dict.fromkeys(("deg/s", "degps", "degs", "dps"), _DEGREE)
_ACCELERATIONS = {"m/s2": 1.0, "mps2": 1.0, "ms2": 1.0, "m/s/s": 1.0, "g": STANDARD_GRAVITY, "ft/s2": 0.3048}
# Each one's units, and its headings without their underscores. Where several are given, the first counts.
_CHANNELS = {
    "time": (_SECONDS, "time t timestamp elapsedtime elapsed sessiontime"),
    "speed": (
        _SPEEDS,
        "vx speed velocity v u ux vehiclespeed velx velocityx vlong longitudinalspeed longitudinalvelocity"
        " forwardspeed groundspeed gpsspeed",
    ),
    "steering": (
        _ANGLES,
        "steerangle roadwheelangle steeringangle delta wheelangle frontwheelangle rwa steering steer",
    ),
    "steering_wheel": (
        _ANGLES,
        "steeringwheelangle steeringwheel steerwheelangle handwheelangle handwheel swa hwa deltasw deltah",
    ),
    "yaw_rate": (
        _RATES,
        "yawrate r yawvelocity yawspeed gyroz gyro omega omegaz wz psidot dpsi angularvelocityz",
    ),
    "side_speed": (_SPEEDS, "vy uy vely velocityy vlat sidespeed sidewaysspeed lateralspeed lateralvelocity"),
    "side_acceleration": (
        _ACCELERATIONS,
        "ay accy accely accelerationy alat latacc lataccel lateralacc lateralaccel lateralacceleration"
        " sideacceleration sidewaysacceleration latg lateralg glat gforcelat",
    ),
}
_NEEDED = {
    "time": "time",
    "speed": "speed",
    "steering": "steer_angle or steering_wheel_angle",
    "yaw_rate": "yaw_rate",
}
_RANKS = {
    word: (name, rank) for name, (_, words) in _CHANNELS.items() for rank, word in enumerate(words.split())
}
_SOURCES = ("chassis", "vehicle", "car", "body", "imu", "gps", "ins", "ecu", "can", "corr", "filtered")
_IN_G = ("latg", "lateralg", "glat", "gforcelat")
_NO_VALUE = ("", "nan", "na", "n/a", "#n/a", "null", "none", "-")
_NUMERIC = re.compile(r"[-+.,\de]*\d")
_SPELLINGS = {
    r"degrees?|\N{DEGREE SIGN}": "deg",
    r"radians?": "rad",
    r"(?<=/)sec(ond)?": "s",
    r"\N{SUPERSCRIPT TWO}": "2",
    r"[\N{MICRO SIGN}\N{GREEK SMALL LETTER MU}]": "u",
    r"_per_|_(?=[sh]2?$)": "/",
    r"[\s^]": "",
}


class Samples(NamedTuple):
    """`channels` has NaN where a row gives no value."""

    time: Floats
    channels: dict[str, Floats]
    is_steer_control: bool  # Fishtail's telemetry without `steer_angle` gives a share of the lock


def read_log(path: PathLike) -> Samples:
    sheet = Sheet(path, _score, "the columns time, speed, steer_angle and yaw_rate", limit=MAX_LOG_BYTES)
    places = _places_of_columns(sheet, path)
    units = {name: _heading(sheet.columns[i].name)[2] for name, i in places.items()}
    units |= {name: unit for name, i in places.items() if (unit := sheet.columns[i].unit.strip(NO_UNIT))}
    rows: list[list[float]] = []
    last_time = -math.inf
    for line, cells in sheet.rows():
        own = [cells[i].lower() for i in places.values()]
        if not rows and not any(_NUMERIC.fullmatch(cell) for cell in own):  # It is a row of units.
            units |= {
                name: unit for name, cell in zip(places, own, strict=True) if (unit := cell.strip(NO_UNIT))
            }
            continue
        row = [
            math.nan if cell in _NO_VALUE else sheet.number(cell, line, Column(sheet.columns[i].name, ""))
            for cell, i in zip(own, places.values(), strict=True)
        ]
        if not row[0] >= last_time:
            raise sheet.error(line, "the time is missing" if math.isnan(row[0]) else "the time goes back")
        rows.append(row)
        last_time = row[0]
    if not rows:
        raise FileError(f"{path}: there are no rows under the header")
    columns = {
        name: values * _factor(name, units[name], sheet.columns[places[name]].name, path)
        for name, values in zip(places, np.array(rows).T, strict=True)
    }
    names = {column.name for column in sheet.columns}
    return Samples(
        columns.pop("time"), columns, names >= {"steer", "boost_meter"} and "steer_angle" not in names
    )


def _heading(name: str) -> tuple[str, int, str]:
    """The channel that a column gives, if any, how good a name for it that is, and any unit at its end."""
    words = re.split(r"[_.]+", name)
    for count in range(len(words), 0, -1):
        word, ending = "".join(words[:count]), "_".join(words[count:])
        if word in _RANKS and (not ending or _plain_unit(ending) in _CHANNELS[_RANKS[word][0]][0]):
            return *_RANKS[word], ending or ("g" if word in _IN_G else "")
    if len(words) in range(2, 9) and words[0] in _SOURCES:  # as in "Chassis Yaw Rate"
        channel, rank, unit = _heading("_".join(words[1:]))
        return channel, rank + len(_RANKS), unit
    return "", 0, ""


def _plain_unit(unit: str) -> str:
    for spelling, plain in _SPELLINGS.items():
        unit = re.sub(spelling, plain, unit)
    return unit


def _score(names: list[str]) -> int:
    channels = {_heading(name)[0] for name in names} - {""}
    return len(channels) if len(channels) > 1 else 0


def _places_of_columns(sheet: Sheet, path: PathLike) -> dict[str, int]:
    """With the time first."""
    found = [(*_heading(column.name)[:2], place) for place, column in enumerate(sheet.columns)]
    places = {}
    for name in _CHANNELS:
        own = sorted((rank, place) for channel, rank, place in found if channel == name)
        if len(own) > 1 and sheet.columns[own[0][1]] == sheet.columns[own[1][1]]:
            raise FileError(f"{path}: there are two columns named {sheet.columns[own[0][1]].name!r}")
        if own and not (name == "steering_wheel" and "steering" in places):
            places[name] = own[0][1]
    given = {*places, *["steering"] * ("steering_wheel" in places)}
    if missing := [heading for name, heading in _NEEDED.items() if name not in given]:
        has = ", ".join(column.name for column in sheet.columns[:20] if column.name)
        raise FileError(
            f"{path}: a column is missing: {'; '.join(missing)}. It has {has}; rename the right one"
        )
    return places


def _factor(name: str, unit: str, heading: str, path: PathLike) -> float:
    factors = _CHANNELS[name][0]
    if unit and _plain_unit(unit) not in factors:
        shown = [each for each in factors if "/" in each or each in ("s", "mph", "rad", "deg", "g")]
        raise FileError(f"{path}: the column {heading} is in {unit!r}; give it in {', '.join(shown)}")
    return factors[_plain_unit(unit)] if unit else 1.0
