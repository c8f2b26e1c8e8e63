"""The description of a vehicle.

Lengths, speeds and accelerations are in the spec's own units, which are metres until `scale_spec` changes
them. Gravity and surfaces stay in metres and are converted when the vehicle runs.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from fishtail.common.errors import SpecError
from fishtail.common.files import PathLike
from fishtail.retro.curves import Curve
from fishtail.retro.schema import (
    Acceleration,
    Angle,
    CheckedRecord,
    CurveRange,
    Fraction,
    Length,
    NotNegative,
    Positive,
    PositiveAcceleration,
    PositiveLength,
    PositiveSpeed,
    Range,
    Seconds,
    Speed,
)
from fishtail.retro.spec_writer import write_spec
from fishtail.retro.surfaces import Overrides, checked_overrides

PedalCurve = Annotated[Curve, CurveRange(Range(0, 1), x_power=0)]
MotionBySpeed = Annotated[Curve, CurveRange(Range(0, power=1))]
Lean = Annotated[float, Range(0, math.pi, open=True)]

LINEAR_PEDAL = ((0.0, 0.0), (1.0, 1.0))


@dataclass(frozen=True, slots=True, kw_only=True)
class Assist(CheckedRecord):
    """A difficulty level. The defaults change nothing."""

    grip: Positive = 1.0
    centrifugal: NotNegative = 1.0
    offroad: Fraction = 1.0  # the share of the off-road penalty that applies
    spin: bool = True  # whether a slide can become a spin
    fall: bool = True
    auto_gears: bool = False
    steer: NotNegative = 1.0
    crash: Positive = 1.0  # on the speeds at which a contact or a landing is a crash


@dataclass(frozen=True, slots=True, kw_only=True)
class ThrottleSpec(CheckedRecord):
    """What the throttle pedal does."""

    mode: Literal["force", "target"] = "force"  # the pedal scales the drive, or picks a speed
    curve: PedalCurve = LINEAR_PEDAL


@dataclass(frozen=True, slots=True, kw_only=True)
class BrakeSpec(CheckedRecord):
    """The deceleration at full brake, and how the pedal scales it."""

    decel: Acceleration
    curve: PedalCurve = LINEAR_PEDAL


@dataclass(frozen=True, slots=True, kw_only=True)
class ReverseSpec(CheckedRecord):
    """The acceleration and the top speed in reverse."""

    accel: Acceleration
    top: Speed


@dataclass(frozen=True, slots=True, kw_only=True)
class GearSpec(CheckedRecord):
    """One gear: its top speed, and its acceleration at each speed."""

    name: str | None = None  # by default its number, from 1
    top: PositiveSpeed
    accel: MotionBySpeed
    up: Speed | None = None  # by default 0.95 of `top`
    down: Speed | None = None  # by default 0.7 of the top of the gear below
    offroad_top: NotNegative | None = None  # stands in for an off-road surface's `top_speed`


@dataclass(frozen=True, slots=True, kw_only=True)
class GearboxSpec(CheckedRecord):
    """The gears, and whether the player or the vehicle shifts them."""

    mode: Literal["auto", "manual"]
    gears: Sequence[GearSpec]
    start: int = 0
    shift_time: Seconds = 0.0
    over_speed_decel: Acceleration | None = None  # by default 8 m/s²

    def _check(self) -> None:
        if not self.gears:
            raise SpecError("gearbox.gears is empty; a gearbox needs at least one gear")
        if self.start >= len(self.gears):
            raise SpecError(f"gearbox.start must be from 0 to {len(self.gears) - 1}, got {self.start}")
        tops = [gear.top for gear in self.gears]
        if tops != sorted(tops):
            raise SpecError(f"gearbox.gears must be listed lowest first, but their tops are {tops}")


@dataclass(frozen=True, slots=True, kw_only=True)
class ResistSpec(CheckedRecord):
    """What slows the vehicle: rolling resistance, air drag and engine braking."""

    rolling: Acceleration
    aero: Annotated[float, Range(0, power=-1)]  # times speed squared
    coast: Acceleration = 0.0  # added while the throttle is closed


@dataclass(frozen=True, slots=True, kw_only=True)
class BoostSpec(CheckedRecord):
    """A turbo or nitro: what it adds to the acceleration and the top speed, and for how long."""

    accel: Acceleration
    top: Speed
    mode: Literal["hold", "timed"]
    time: Positive = 1.0
    charges: int | None = None  # None is unlimited
    cooldown: Seconds = 0.0
    min_speed: Speed = 0.0
    steer: NotNegative = 1.0


@dataclass(frozen=True, slots=True, kw_only=True)
class SteerSpec(CheckedRecord):
    """How quickly the steering responds, and how hard it turns at each speed."""

    response: Positive  # 1/s
    rate: Annotated[Curve, CurveRange(Range(0))]  # planar: rad/s at full lock, by speed
    lateral: MotionBySpeed  # road: sideways speed at full lock, by speed
    reverse_steer: bool = True


@dataclass(frozen=True, slots=True, kw_only=True)
class GripSpec(CheckedRecord):
    """The cornering limit, and how the vehicle slides past it."""

    lateral: PositiveAcceleration  # the cornering limit
    understeer: Fraction  # planar: how firmly the yaw rate is held to that limit
    oversteer: NotNegative  # planar: the yaw rate allowed past the limit, as a share of it
    align: Positive = 1.2  # planar: the slip angle at which steering into a slide stops turning the body
    slide_grip: Fraction = 1.0
    skid_slip: NotNegative  # where a skid starts: a slip angle (planar) or a share of the limit (road)
    skid_drag: Acceleration = 0.0
    skid_floor: Fraction = 0.3
    skid_ramp: NotNegative = 1.0


@dataclass(frozen=True, slots=True, kw_only=True)
class RoadSpec(CheckedRecord):
    """In the road frame, how a bend pushes the vehicle outward."""

    centrifugal: NotNegative = 1.0
    damping: Positive = 6.0  # 1/s
    slide: NotNegative = 1.0  # on the part of the push that exceeds the grip
    bounds: Length | None = None
    exponent: Annotated[float, Range(0.1, 4)] = 2.0
    knock_damping: NotNegative = 4.0  # 1/s
    bank_scale: NotNegative = 1.0


@dataclass(frozen=True, slots=True, kw_only=True)
class SpinSpec(CheckedRecord):
    """When a slide becomes a spin, and how that spin goes."""

    slip: NotNegative  # planar: rad
    min_speed: Speed
    time: Positive
    rate: NotNegative  # rad/s
    grip: NotNegative
    brake: Fraction = 0.3
    end_rate: Fraction = 0.35


@dataclass(frozen=True, slots=True, kw_only=True)
class FallSpec(CheckedRecord):
    """How far and for how long a bike may lean past its safe angle before it falls."""

    lean: NotNegative  # rad past the safe lean
    time: Seconds  # spent past the safe lean


@dataclass(frozen=True, slots=True, kw_only=True)
class BikeSpec(CheckedRecord):
    """How a two-wheeler leans."""

    max_lean: Annotated[Curve, CurveRange(Range(0, math.pi))]  # the safe lean, by speed
    full_lean: Lean | None = None  # by default the largest safe lean
    rate: Positive  # rad/s
    return_rate: Positive | None = None
    counter_steer: Fraction
    fall: FallSpec | None = None  # None holds the lean to the safe one


@dataclass(frozen=True, slots=True, kw_only=True)
class LandingSpec(CheckedRecord):
    """How a landing bounces, and when it ends in a spin or a crash."""

    bounce: Fraction
    bounce_min: Speed
    spin_above: Speed | None = None
    crash_above: Speed | None = None
    roll_limit: NotNegative | None = None
    yaw_limit: NotNegative | None = None
    speed_loss: NotNegative = 0.0  # the share lost for each 10 m/s of impact


@dataclass(frozen=True, slots=True, kw_only=True)
class AirSpec(CheckedRecord):
    """Gravity and steering in the air, and whether crests launch the vehicle."""

    gravity: Positive | None = None  # m/s²
    steer: NotNegative
    crests: bool = True
    landing: LandingSpec | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class TipSpec(CheckedRecord):
    """Tipping up onto two wheels: how far, for how long, and how much steering is left."""

    angle: Angle
    time: Positive
    steer: NotNegative


@dataclass(frozen=True, slots=True, kw_only=True)
class ImpactSpec(CheckedRecord):
    """The closing speeds and angles that tell a scrape from a bump and a crash, and what each costs."""

    scrape: Speed  # a contact that closes slower than this is a scrape
    crash: Speed
    sideswipe_angle: Angle  # shallower than this is a sideswipe or a wall slide
    restitution: Fraction
    friction: NotNegative
    crash_decel: PositiveAcceleration | None = None  # by default 25 m/s²


@dataclass(frozen=True, slots=True, kw_only=True)
class VehicleSpec(CheckedRecord):
    """Everything about how one vehicle handles, in either frame."""

    name: str
    kind: Literal["car", "bike"]  # a bike leans, as `bike` describes
    dt: Annotated[float, Range(1e-4, 1)] = 1 / 60
    units_per_metre: PositiveLength = 1.0
    length: PositiveLength
    width: PositiveLength
    mass: Positive
    speedo: Annotated[float, Range(0, open=True, power=-1)] | None = None  # by default it shows km/h
    throttle: ThrottleSpec = ThrottleSpec()
    brake: BrakeSpec
    reverse: ReverseSpec | None = None
    gearbox: GearboxSpec
    resist: ResistSpec
    hill: NotNegative = 0.0
    boost: BoostSpec | None = None
    steer: SteerSpec
    grip: GripSpec
    road: RoadSpec = RoadSpec()
    spin: SpinSpec | None = None
    bike: BikeSpec | None = None
    gravity: Positive = 9.81  # m/s²
    air: AirSpec | None = None
    tip: TipSpec | None = None
    impact: ImpactSpec
    surfaces: Annotated[Overrides, checked_overrides] = field(default_factory=dict, hash=False)
    assist: Assist = Assist()

    @property
    def top_speed(self) -> float:
        """The top gear's top speed, without boost."""
        return self.gearbox.gears[-1].top

    def save(self, path: PathLike) -> None:
        """Write a TOML file that `load_spec` reads back to an equal spec."""
        write_spec(self, path)
