"""What a vehicle reports."""

from typing import Literal

import msgspec

from fishtail.retro.checks import Vec2

ContactKind = Literal["scrape", "bump", "sideswipe", "wall_slide", "crash"]
LandingResult = Literal["clean", "bounce", "spin", "crash"]
EventType = Literal[
    "gear",
    "shift_end",
    "skid_start",
    "skid_end",
    "spin_start",
    "spin_end",
    "offroad",
    "onroad",
    "surface",
    "boost_start",
    "boost_end",
    "over_lean",
    "fall",
    "airborne",
    "landed",
    "ramp",
    "ceiling",
    "edge",
    "fell",
    "tunnel_enter",
    "tunnel_exit",
    "wall_ride",
    "wall_leave",
    "tip_start",
    "tip_end",
    "stalled",
    "contact",
]


class ContactResult(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a contact did. The game decides what follows from its `kind`."""

    kind: ContactKind
    normal_speed: float
    tangent_speed: float
    impact_speed: float
    angle: float  # 0 is grazing, pi/2 head-on
    impulse: Vec2  # this vehicle's change of velocity


class VehicleEvent(
    msgspec.Struct, frozen=True, omit_defaults=True, repr_omit_defaults=True, forbid_unknown_fields=True
):
    """Something that happened. The fields that its `type` does not use are None."""

    type: EventType
    from_: int | None = None  # gear
    to: int | None = None  # gear
    gear: int | None = None  # shift_end
    dir: int | None = None  # spin_start
    id: str | None = None  # surface
    prev: str | None = None  # surface
    lean: float | None = None  # over_lean, fall
    limit: float | None = None  # over_lean
    vz: float | None = None  # airborne
    impact: float | None = None  # landed, fell
    result: LandingResult | ContactResult | None = None  # landed, contact
    angle: float | None = None  # ramp
    side: int | None = None  # edge, wall_ride, tip_start
    drop: float | None = None  # fell
