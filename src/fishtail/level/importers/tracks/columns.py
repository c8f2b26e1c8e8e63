"""The headings and units of a track's CSV file."""

import math
import re
import warnings

from fishtail.common.errors import LevelError
from fishtail.common.sheets import NO_UNIT, Column, Sheet

EDGES = tuple(f"{side}_{axis}" for side in ("left", "right") for axis in "xyz")

_HEADINGS = {
    "x": "x pos_x position_x x_ref east easting",
    "y": "y pos_y position_y y_ref north northing",
    "z": "z pos_z position_z height elevation ele altitude alt",
    "left": "w_tr_left w_left width_left left_width left",
    "right": "w_tr_right w_right width_right right_width right",
    "width": "width w w_tr track_width road_width",
    "longitude": "longitude lon lng long",
    "latitude": "latitude lat",
    "banking": "banking bank banking_angle bank_angle superelevation cant camber cross_slope crossfall",
    **{f"{s}_{a}": f"{s}_{a} {s}_bound_{a} {a}_{s}" for s in ("left", "right") for a in "xyz"},
}
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in headings.split()}
_METRES = {"": 1.0, "m": 1.0, "km": 1000.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "feet": 0.3048}
_METRES |= dict.fromkeys(("metres", "meters", "metre", "meter"), 1.0)
_DEGREES = dict.fromkeys(("", "deg", "degree", "degrees", "\N{DEGREE SIGN}", "dd", "wgs84"), 1.0)
_DEGREES |= dict.fromkeys(("rad", "radians"), 180 / math.pi)
_PER_CENT = ("%", "pct", "percent")
_UNIT_ENDING = re.compile(rf"_({'|'.join(filter(None, _METRES))}|deg|rad|pct|percent)$")
# What follows from the line itself, or tells of one drive along it or of the survey.
_HARMLESS = re.compile(
    r"(|s|t|n|i|no|id|v|vx|vy|vz|ax|ay|az|psi|theta|kappa|index|row|point|name|notes?|comments?|label|lap|sector"
    r"|time.*|date.*|utc|dist(ance)?|speed|velocity|heading|yaw|course|bearing|curvature|radius|throttle|brake"
    r"|gear|rpm|steer.*|sat.*|[hvp]dop|accuracy|std|.*variance|omega|d(theta|mu|phi)|column.\d+)(_.*)?"
)


def role_of(name: str) -> str | None:
    return _ROLES.get(_UNIT_ENDING.sub("", name))


def is_unit(cell: str) -> bool:
    return cell.lower().strip(NO_UNIT) in (*_METRES, *_DEGREES, *_PER_CENT)


def unit_of(column: Column) -> str:
    ending = _UNIT_ENDING.search(column.name)
    unit = column.unit.lower().strip(NO_UNIT) or (ending[1] if ending else "")
    return (
        "%"
        if unit in _PER_CENT
        else "deg"
        if unit.startswith(("deg", "decimal", "\N{DEGREE SIGN}"))
        else unit
    )


def factor_of(column: Column, role: str) -> float:
    """To metres, or to degrees."""
    is_angle = role in ("longitude", "latitude", "banking")
    factors, wanted = (_DEGREES, "deg or rad") if is_angle else (_METRES, "m, km, cm, mm or ft")
    if unit_of(column) not in factors:
        raise LevelError(f"the column {column.name} is in {unit_of(column)!r}; give it in {wanted}")
    return factors[unit_of(column)]


def warn_of_unread(sheet: Sheet, names: list[str]) -> list[str]:
    """Warn of the columns among these that might change the track. Return that as a note."""
    doubtful = [name for name in names if not _HARMLESS.fullmatch(name)]
    if not doubtful:
        return []
    listed = ", ".join(name[:40] for name in doubtful[:12]) + ", ..." * (len(doubtful) > 12)
    note = f"the track is built without its column{'s' * (len(doubtful) > 1)} {listed}"
    warnings.warn(f"{sheet.path}: {note}", stacklevel=2)
    return [note]
