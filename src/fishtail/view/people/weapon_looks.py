"""How each weapon looks: in the hand, and as it fires. A user's own looks like the nearest built-in one."""

from typing import NamedTuple

import numpy as np

from fishtail.view import palette as p
from fishtail.view.geometry.arrays import Array
from fishtail.view.palette import Colour

PARTS = 3

_OLIVE, _GUNMETAL = p.rgb(0x5E7038), p.rgb(0x30333A)


class Tracer(NamedTuple):
    length: float  # m
    width: float
    speed: float  # m/s
    colour: Colour


class WeaponLook(NamedTuple):
    hold: str  # one of `HOLDS`
    # Boxes from the grip: where each starts and ends along the barrel, its height, half width and half depth.
    parts: Array
    colours: Array
    sound: str
    tracer: Tracer | None = None
    flash: float = 0.0  # m

    @property
    def muzzle(self) -> tuple[float, float]:
        """Along the barrel and above it."""
        return self.parts[0, 1], self.parts[0, 2]


def _look(hold: str, parts: list[tuple[float, ...]], colours: list[Colour], sound: str) -> WeaponLook:
    spare = PARTS - len(parts)
    return WeaponLook(
        hold, np.array(parts + [(0.0,) * 5] * spare), np.array(colours + [p.BLACK] * spare), sound
    )


_GRIP = (-0.01, 0.05, 0.0, 0.02, 0.06)
_LOOKS = {
    "fists": _look("fists", [], [], "swing"),
    "pistol": _look(
        "hand", [(-0.02, 0.27, 0.075, 0.024, 0.03), _GRIP], [_GUNMETAL, p.BLACK], "pistol"
    )._replace(tracer=Tracer(2.0, 0.045, 220.0, p.rgb(0xFFD84A)), flash=0.45),
    "tranquiliser": _look(
        "hand",
        [(0.0, 0.42, 0.07, 0.016, 0.016), (-0.04, 0.17, 0.075, 0.03, 0.04), _GRIP],
        [p.CHROME, p.TEAL, p.BLACK],
        "dart",
    )._replace(tracer=Tracer(0.7, 0.035, 60.0, p.rgb(0xCDEFE8))),
    "shotgun": _look(
        "long",
        [(0.0, 0.72, 0.07, 0.03, 0.02), (0.24, 0.48, 0.035, 0.034, 0.028), (-0.26, 0.06, 0.035, 0.026, 0.05)],
        [_GUNMETAL, p.WOOD, p.WOOD],
        "shotgun",
    )._replace(tracer=Tracer(1.1, 0.025, 200.0, p.rgb(0xFFB44A)), flash=0.85),
    "rifle": _look(
        "long",
        [
            (0.4, 0.78, 0.075, 0.015, 0.015),
            (-0.24, 0.46, 0.065, 0.028, 0.042),
            (0.12, 0.2, -0.05, 0.02, 0.09),
        ],
        [p.BLACK, _GUNMETAL, p.BLACK],
        "rifle",
    )._replace(tracer=Tracer(4.0, 0.07, 320.0, p.rgb(0xFFF8E6)), flash=0.65),
    "launcher": _look(
        "shoulder",
        [(0.5, 0.66, 0.15, 0.09, 0.09), (-0.6, 0.5, 0.15, 0.068, 0.068), (-0.02, 0.05, 0.04, 0.02, 0.07)],
        [p.YELLOW, _OLIVE, p.BLACK],
        "launch",
    )._replace(flash=1.0),
    "grenade": _look(
        "thrown",
        [(0.02, 0.15, 0.03, 0.055, 0.055), (0.15, 0.19, 0.03, 0.02, 0.02)],
        [_OLIVE, p.CHROME],
        "swing",
    ),
}
_BY_KIND = {"melee": "fists", "gun": "pistol", "rocket": "launcher", "grenade": "grenade"}


def look_of(name: str, kind: str) -> WeaponLook:
    return _LOOKS.get(name) or _LOOKS[_BY_KIND.get(kind, "fists")]
