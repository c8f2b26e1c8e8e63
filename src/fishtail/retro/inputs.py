"""What a game tells a vehicle: the controls, the ground beneath it and where to stand."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from fishtail.common.errors import InputError, brief
from fishtail.retro.checks import Point
from fishtail.retro.schema import CheckedRecord, NotNegative, Number, Range, as_record, by_field_name
from fishtail.retro.surfaces import SurfaceRef, SurfaceSpec

Frame = Literal["road", "planar"]
RampAngle = Annotated[float, Range(0, math.pi / 2 - 1e-3)]

STEEPEST_RIDABLE_WALL = math.radians(69)

T = TypeVar("T")


@dataclass(slots=True)
class DriveInput:
    """The controls for one step. Pedals and steering are held to their ranges."""

    throttle: float = 0.0  # 0 to 1
    brake: float = 0.0  # 0 to 1; from a standstill it reverses, if the spec has a reverse gear
    steer: float = 0.0  # -1 is left, 1 is right
    gear: int | Literal["up", "down"] | None = None  # a lever position, or one shift
    boost: bool = False


def _surface_ref(value: object, name: str) -> SurfaceRef:
    return value if isinstance(value, str) else as_record(SurfaceSpec, value, name)


@dataclass(frozen=True, slots=True)
class SurfaceBand(CheckedRecord):
    """A strip of another surface between two lateral positions, given in either order."""

    from_: Number
    to: Number
    surface: Annotated[SurfaceRef, _surface_ref]


@dataclass(frozen=True, slots=True)
class RoadRamp(CheckedRecord):
    """A kicker between two lateral positions, given in either order."""

    from_: Number
    to: Number
    angle: RampAngle


@dataclass(frozen=True, slots=True)
class RoadWall(CheckedRecord):
    """A wall that rises from the road's edge."""

    angle: Annotated[float, Range(1e-3, math.pi)]  # from the horizontal
    height: NotNegative
    ridable: bool | None = None  # by default, when it is less steep than 69°


@dataclass(frozen=True, slots=True)
class RoadWalls(CheckedRecord):
    """The walls to the left and the right of the road here. None leaves a side open."""

    left: RoadWall | None = None
    right: RoadWall | None = None


@dataclass(frozen=True, slots=True)
class RoadDrop(CheckedRecord):
    """How far the ground lies below each edge of a raised deck."""

    left: NotNegative | None = None
    right: NotNegative | None = None


@dataclass(slots=True, kw_only=True)
class RoadEnv:
    """The road at the vehicle's `s`, for one step, in the spec's units."""

    curvature: float = 0.0  # 1/radius; positive bends right
    grade: float = 0.0  # rise over run
    half_width: float | None = None  # by default 6 m
    left: float | None = None
    right: float | None = None
    road: SurfaceRef = "tarmac"
    off: SurfaceRef = "grass"
    kerb: float = 0.0  # its width, inside each edge
    kerb_surface: SurfaceRef = "kerb"
    bands: Sequence[SurfaceBand] = ()  # the last one listed lies on top
    surface: SurfaceRef | None = None  # overrules all the other surfaces
    vertical: float = 0.0  # change of grade per unit of length; negative on a crest
    bank: float = 0.0  # positive raises the right side
    walls: RoadWalls | None = None
    ramps: Sequence[RoadRamp] = ()
    tunnel: bool = False
    ceiling: float | None = None
    drop: RoadDrop | None = None
    min_x: float | None = None
    max_x: float | None = None


@dataclass(frozen=True, slots=True)
class PlanarRamp(CheckedRecord):
    """A kicker. With a heading, only the speed in that direction counts."""

    angle: RampAngle
    heading: Number | None = None


@dataclass(slots=True, kw_only=True)
class PlanarEnv:
    """The ground under a top-down vehicle, for one step, in the spec's units."""

    surface: SurfaceRef = "tarmac"
    slope: Point | None = None  # the downhill acceleration, (x, y)
    ramp: PlanarRamp | None = None
    ceiling: float | None = None
    tunnel: bool = False


@dataclass(frozen=True, slots=True)
class RoadPose(CheckedRecord):
    """A place in the road frame: `s` along the road, and `x` across it."""

    s: Number = 0.0
    x: Number = 0.0


@dataclass(frozen=True, slots=True)
class PlanarPose(CheckedRecord):
    """A place in the planar frame, with a `heading` in rad."""

    x: Number = 0.0
    y: Number = 0.0
    heading: Number | None = None


def as_input(kind: type[T], value: object, name: str) -> T:
    """`value` as a `kind`, from one, from a dict of its fields, or from None."""
    if isinstance(value, kind):
        return value
    if value is None:
        return kind()
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must be a {kind.__name__}, got {type(value).__name__}")
    try:
        return kind(**by_field_name(kind, value, kind.__name__))
    except TypeError as error:
        raise InputError(f"{name}: {error}") from None


def as_pose(frame: Frame, at: Any) -> RoadPose | PlanarPose:
    """A pose of `frame`, from one, from a dict, or from its numbers in order."""
    kind: type[RoadPose | PlanarPose] = RoadPose if frame == "road" else PlanarPose
    if isinstance(at, kind):
        return at
    if isinstance(at, Mapping):
        return as_record(kind, at, "at")
    try:
        numbers = tuple(at)
        if len(numbers) >= 2:
            return kind(*numbers)
    except TypeError:
        pass
    form = "(s, x)" if frame == "road" else "(x, y, heading)"
    raise InputError(f"in the {frame} frame, at must be a {kind.__name__} or {form}, got {brief(at)}")
