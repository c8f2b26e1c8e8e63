"""What every wheeled body has: a shape, a mass, axles and suspension.

Lengths are in the chassis frame: from the centre of the chassis box, with x forward, y left and z up.
"""

import itertools
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from fishtail.common.errors import SpecError, refuse
from fishtail.spec.fields import Fault, about, build, quantity

MAX_AXLES = 32
MAX_HULL_POINTS = 64
COUPLING_HEIGHT = 0.45  # m
WHEEL_RADII = (0.002, 5)  # m, the least and the greatest

Offset = Annotated[float, quantity("m", -50, 50, "From the chassis centre")]
Moment = Annotated[float, quantity("kg m^2", 1e-9, 1e10, "A moment of inertia")]


class Part(msgspec.Struct, frozen=True, kw_only=True, cache_hash=True):
    """An unchanging piece of a spec."""


class Axle(Part, frozen=True, kw_only=True):
    x: Offset
    track: Annotated[float, quantity("m", 0, 20, "Between the wheels; 0 is one wheel on the centre line")]
    steered: Annotated[bool, about("Steered axles are the front for drive and grip")] = False
    dual: Annotated[bool, about("Two tyres on each wheel")] = False
    wheel_radius: Annotated[float, quantity("m", *WHEEL_RADII, "If not the vehicle's")] | None = None


class Cabin(Part, frozen=True, kw_only=True):
    front: Annotated[float, quantity("m", -50, 50, "x of the roof's front edge")]
    rear: Annotated[float, quantity("m", -50, 50, "x of the roof's rear edge")]
    height: Annotated[float, quantity("m", 0.002, 20, "Of the roof over the chassis box")]
    width_share: Annotated[float, quantity("", 0.05, 1, "The roof's width over the body's")] = 0.82


class Door(Part, frozen=True, kw_only=True):
    name: Annotated[str, about("What seats call it", max_length=40)]
    side: Literal["left", "right", "rear"]
    x: Offset = 0.0
    width: Annotated[float, quantity("m", 0.005, 10, "Of the opening")] = 0.9
    double: Annotated[bool, about("Two leaves")] = False


class Seat(Part, frozen=True, kw_only=True):
    at: Annotated[tuple[Offset, Offset, Offset], about("The cushion")]
    door: Annotated[str, about("The door that it is reached by; none if open", max_length=40)] | None = None


class TowPoint(Part, frozen=True, kw_only=True):
    x: Offset
    height: Annotated[float, quantity("m", 0.001, 10, "Above the ground, at rest")] = COUPLING_HEIGHT
    load: Annotated[float, quantity("kg", 0, 1e6, "On it, for which the springs are set")] = 0.0


class Deck(Part, frozen=True, kw_only=True):
    front: Offset
    rear: Offset
    ramp: Annotated[float, quantity("m", 0, 20, "The length of a slope from its rear to the ground")] = 0.0


class ChassisSpec(Part, frozen=True, kw_only=True):
    mass: Annotated[float, quantity("kg", 0.01, 1e6, "Springs, dampers and inertia follow it")] = 1100.0
    length: Annotated[float, quantity("m", 0.02, 60, "Of the chassis box")] = 3.8
    width: Annotated[float, quantity("m", 0.01, 20, "Of the chassis box")] = 1.72
    height: Annotated[float, quantity("m", 0.002, 20, "Of the chassis box, without the cabin")] = 0.62
    clearance: Annotated[float, quantity("m", 0.001, 10, "From the ground to the floor, at rest")] = 0.3
    cabin: Annotated[Cabin, about("A roof above the chassis box; false for none")] | None = Cabin(
        front=0.35, rear=-1.45, height=0.58
    )
    hull: (
        Annotated[
            tuple[tuple[Offset, Offset, Offset], ...],
            about(
                "Points whose convex hull collides, if not the body's",
                min_length=4,
                max_length=MAX_HULL_POINTS,
            ),
        ]
        | None
    ) = None
    centre_of_mass_height: Annotated[float, quantity("m", 0, 10, "Above the ground, at rest")] = 0.45
    centre_of_mass_x: (
        Annotated[float, quantity("m", -30, 30, "Ahead of the chassis centre; overrides engine_placement")]
        | None
    ) = None
    inertia: (
        Annotated[tuple[Moment, Moment, Moment], about("Roll, pitch and yaw, in kg m^2, if not a box's")]
        | None
    ) = None
    linear_damping: Annotated[float, quantity("1/s", 0, 10, "Air drag, as the rate at which speed fades")] = (
        0.05
    )
    angular_damping: Annotated[float, quantity("1/s", 0, 50, "The rate at which spins die down")] = 1.2

    axles: Annotated[tuple[Axle, ...], about("Front to rear", min_length=1, max_length=MAX_AXLES)] = (
        Axle(x=1.2, track=1.5, steered=True),
        Axle(x=-1.2, track=1.5),
    )
    wheel_radius: Annotated[float, quantity("m", *WHEEL_RADII, "Of an inflated tyre")] = 0.33
    suspension_length: Annotated[float, quantity("m", 0.002, 5, "From mount to hub, with no load")] = 0.35
    suspension_travel: Annotated[float, quantity("m", 0.0005, 5, "From no load to the bump stop")] = 0.24
    spring_frequency: Annotated[float, quantity("Hz", 0.3, 40, "Of the body bouncing on its springs")] = 1.9
    damping_ratio: Annotated[float, quantity("", 0, 5, "Of that bounce; 1 is critical damping")] = 0.55
    spring_rate: (
        Annotated[float, quantity("N/m", 0.01, 1e9, "A wheel; overrides spring_frequency")] | None
    ) = None
    damper_rate: Annotated[float, quantity("N s/m", 0, 1e9, "A wheel; overrides damping_ratio")] | None = None
    rebound_ratio: Annotated[float, quantity("", 0.1, 10, "Damping in rebound over that in bump")] = 1.0

    roll_influence: Annotated[
        float, quantity("", 0, 1, "Where side forces act: 0 at the centre of mass's height, 1 at the ground")
    ] = 0.1
    pitch_influence: Annotated[
        float, quantity("", 0, 1, "The same for driving and braking; low values neither wheelie nor dive")
    ] = 0.46
    roll_steadier_frequency: Annotated[
        float, quantity("rad/s", 0, 30, "Of the spring that pulls a rolling body level; 0 is off")
    ] = 6.0
    roll_steadier_limit: Annotated[
        float, quantity("rad/s^2", 0, 1000, "The most that the steadier can do; a harder ram tips the body")
    ] = 20.0

    coupling: Annotated[TowPoint, about("Where a trailer is hitched, if not just behind the tail")] | None = (
        None
    )
    deck: Annotated[Deck, about("A stretch of the chassis box's top that wheels stand on")] | None = None

    @property
    def ride_height(self) -> float:
        """The height of the chassis centre over the ground, at rest."""
        return self.clearance + self.height / 2

    @property
    def roof_height(self) -> float:
        """The height of the highest point over the ground, at rest."""
        return self.clearance + self.height + (self.cabin.height if self.cabin else 0.0)

    @property
    def wheelbase(self) -> float:
        """From the first axle to the last, in m."""
        return self.axles[0].x - self.axles[-1].x

    @property
    def single_track(self) -> bool:
        """Whether every wheel is on the centre line, as a two-wheeler's are."""
        return all(axle.track == 0 for axle in self.axles)

    @property
    def wheel_count(self) -> int:
        """Two for each axle, or one for an axle with no track. A dual wheel counts once."""
        return sum(2 if axle.track else 1 for axle in self.axles)


ModelPath = Annotated[str, about("A glTF model to draw it as, by its path", max_length=1000)]
ModelAxis = Annotated[
    Literal["x", "-x", "y", "-y", "z", "-z"],
    about("The axis that its nose points along, such as -z, if not guessed"),
]
NO_MODEL_TO_TURN = "gltf_forward turns a model, and there is none; set gltf"


class TrailerSpec(ChassisSpec, frozen=True, kw_only=True):
    """A towed body. It has no engine and no steering, and brakes as hard as its tractor."""

    hitch_x: Annotated[float, quantity("m", -50, 50, "The ball joint, in the tractor's frame")] = 0.0
    kingpin_x: Annotated[float, quantity("m", -50, 50, "The ball joint, in the trailer's frame")]
    max_angle: Annotated[float, quantity("rad", 0.1, 3, "Where a jackknife meets the cab")] = 1.9
    cabin: Annotated[Cabin, about("A roof above the chassis box")] | None = None
    kingpin_height: (
        Annotated[float, quantity("m", 0.001, 10, "Above the ground, for a loose trailer, if not 0.45")]
        | None
    ) = None
    style: Annotated[Literal["caravan"], about("How it is drawn, if not as a box or a deck")] | None = None
    gltf: ModelPath | None = None
    gltf_forward: ModelAxis | None = None

    def replace(self, /, **changes: Any) -> "TrailerSpec":
        """A copy with `changes`, as for a `VehicleSpec`. A load's place is its `centre_of_mass_x`."""
        spec = trailer_from_data(merged(self, changes))
        if changes.get("gltf_forward") and not spec.gltf:
            raise SpecError(NO_MODEL_TO_TURN)
        return spec


def trailer_from_data(data: Any) -> TrailerSpec:
    """A loose trailer, which may be loaded behind its axles."""
    spec = build(TrailerSpec, data)
    refuse(message for _, message in chassis_faults(spec))
    if spec.kingpin_x <= max(spec.axles[0].x, spec.centre_of_mass_x or 0.0) or spec.single_track:
        raise SpecError(
            "kingpin_x must be ahead of the axles and the centre of mass, and an axle needs a track"
        )
    if spec.hitch_x:
        raise SpecError("hitch_x is for a vehicle's own trailer; a loose one uses its tractor's coupling")
    return spec


# Setting the first of a pair drops an inherited second, which would override it.
_OVERRIDES = {
    "spring_frequency": "spring_rate",
    "damping_ratio": "damper_rate",
    "engine_placement": "centre_of_mass_x",
    "gltf": "gltf_forward",
}


def merged(base: msgspec.Struct, changes: Mapping[str, Any]) -> dict[str, Any]:
    data = msgspec.structs.asdict(base)
    if isinstance(base, ChassisSpec):
        data |= _scaled_to_mass(base, changes.get("mass"))
        data |= {override: None for key, override in _OVERRIDES.items() if key in changes}
    for key, value in changes.items():
        inherited = data.get(key)
        nested = isinstance(inherited, msgspec.Struct) and isinstance(value, Mapping)
        data[key] = merged(data[key], value) if nested else value
    return data


def mass_ratio(base: ChassisSpec, mass: Any) -> float:
    usable = isinstance(mass, int | float | np.number) and 0 < mass < 1e30
    return float(mass) / base.mass if usable else 1.0


def _scaled_to_mass(base: ChassisSpec, mass: Any) -> dict[str, Any]:
    if (ratio := mass_ratio(base, mass)) == 1.0:
        return {}
    return {
        "spring_rate": base.spring_rate and base.spring_rate * ratio,
        "damper_rate": base.damper_rate and base.damper_rate * ratio,
        "inertia": base.inertia and tuple(moment * ratio for moment in base.inertia),
    }


def chassis_faults(chassis: ChassisSpec) -> Iterator[Fault]:
    if any(ahead.x <= behind.x for ahead, behind in itertools.pairwise(chassis.axles)):
        yield "axles", "axles must go from front to rear, each with a lower x than the last"
    if chassis.suspension_travel > chassis.suspension_length:
        yield (
            "suspension_travel suspension_length",
            f"suspension_travel ({chassis.suspension_travel:g} m) must be at most "
            f"suspension_length ({chassis.suspension_length:g} m)",
        )
    if chassis.cabin and chassis.cabin.front <= chassis.cabin.rear:
        yield "cabin", "cabin.front must be ahead of cabin.rear"
    thinnest = min(0.01, chassis.length / 100)
    if chassis.hull and np.linalg.matrix_rank(np.subtract(chassis.hull, chassis.hull[0]), tol=thinnest) < 3:
        yield "hull length", "hull is flat; its points must enclose some volume"
    if (deck := chassis.deck) and not -chassis.length / 2 <= deck.rear < deck.front <= chassis.length / 2:
        yield "deck length", "deck.front must be ahead of deck.rear, and both within the length"
    if chassis.deck and chassis.hull:
        yield "deck hull", "deck and hull cannot both be set, since a deck makes its own shape"
