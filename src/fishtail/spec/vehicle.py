"""The description of a vehicle. Its defaults are the compact, of which every other class is a delta."""

import functools
import itertools
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from fishtail.common.errors import SpecError
from fishtail.common.files import PathLike, write_text
from fishtail.spec.chassis import ChassisSpec, Door, Seat, TrailerSpec
from fishtail.spec.fields import about, build, quantity
from fishtail.spec.toml_writing import complete_text

Feature = Literal[
    "light-bar", "siren", "roof-sign", "ladder", "cone", "hatch", "top-box", "load-bed", "pedals"
]

# How far toward the engine the centre of mass lies, as a share of half the wheelbase.
_ENGINE_SHIFT = {"front": 0.2, "mid": 0.0, "rear": -0.2}


class VehicleSpec(ChassisSpec, frozen=True, kw_only=True):
    """Everything that makes one kind of vehicle. Get one from `load_vehicle`, and vary it with `replace`."""

    name: Annotated[str, about("What it is called", max_length=200)] = "compact"
    description: Annotated[str, about("Its character, in a line", max_length=400)] = ""
    model: Annotated[Literal["street"], about("The handling model")] = "street"

    drivetrain: Annotated[Literal["front", "rear", "all"], about("Driven axles: front, rear or all")] = (
        "front"
    )
    drive_split: Annotated[float, quantity("", 0, 1, "The front's share, with all-wheel drive")] = 0.5
    engine_placement: Annotated[
        Literal["front", "mid", "rear"], about("front, mid or rear; it carries the centre of mass with it")
    ] = "front"
    engine_force: Annotated[float, quantity("N", 0, 1e8, "At a standstill; it tapers to 0 at top_speed")] = (
        11e3
    )
    top_speed: Annotated[float, quantity("m/s", 0.1, 200, "The limiter; drag leaves about 90 % of it")] = 42.0
    reverse_force: Annotated[float, quantity("N", 0, 1e8, "Of the engine in reverse")] = 7.8e3
    reverse_speed: Annotated[float, quantity("m/s", 0.1, 200, "In reverse, unless top_speed is lower")] = 30.0
    brake_force: Annotated[float, quantity("N", 0, 1e8, "Of all wheels together")] = 38e3
    handbrake_force: Annotated[
        float, quantity("N", 0, 1e8, "Its drag; the loss of grip does the turning")
    ] = 4e3
    coast_deceleration: Annotated[float, quantity("m/s^2", 0, 50, "With the throttle released")] = 3.0

    boost_factor: Annotated[float, quantity("", 1, 20, "Multiplies the engine while boosting")] = 2.6
    boost_seconds: Annotated[float, quantity("s", 0.01, 3600, "How long a full meter lasts")] = 2.0
    boost_recharge: Annotated[float, quantity("s", 0.01, 3600, "From empty to full")] = 5.0

    steer_lock: Annotated[float, quantity("rad", 0, 1.2, "Full steering at a standstill")] = 0.62
    steer_lock_high_speed: Annotated[float, quantity("rad", 0, 1.2, "Full steering at top_speed")] = 0.38
    steer_rate: Annotated[float, quantity("1/s", 0.01, 1000, "Share of the lock turned in a second")] = 7.5

    friction: Annotated[float, quantity("", 0, 20, "A tyre's greatest force over its load")] = 4.0
    side_stiffness: Annotated[
        float, quantity("1/s", 0.1, 500, "The rate at which full grip takes away sideways speed")
    ] = 36.0
    grip_front: Annotated[float, quantity("", 0, 1, "Share of side_stiffness at the front")] = 1.0
    grip_rear: Annotated[float, quantity("", 0, 1, "Share of side_stiffness at the rear")] = 1.0
    handbrake_grip: Annotated[float, quantity("", 0, 1, "Rear grip with the handbrake on")] = 0.04
    drift_grip: Annotated[float, quantity("", 0, 1, "Rear grip while a slide lasts")] = 0.15
    drift_threshold: Annotated[float, quantity("m/s", 0, 200, "Rear slip below which a slide ends")] = 4.0
    wheelspin_grip: Annotated[float, quantity("", 0, 1, "Grip of an axle in full wheelspin")] = 0.15
    grip_recovery: Annotated[float, quantity("1/s", 0.01, 1000, "Grip regained in a second")] = 2.5
    plough: Annotated[
        float, quantity("", 0, 0.9, "Share of front friction lost to far too much lock; it keeps the tail in")
    ] = 0.25
    scrub_friction: Annotated[
        float, quantity("", 0, 20, "Friction when shoved sideways, so that it slides and does not trip")
    ] = 1.0
    ram_lift: Annotated[
        float, quantity("", 0, 2, "Share of a ram under power that lifts the other car's side, to tip it")
    ] = 0.6

    landing_stun: Annotated[float, quantity("s", 0, 10, "How long a 10 m/s landing dulls the controls")] = 0.6
    landing_control: Annotated[float, quantity("", 0, 1, "Share of steering and engine meanwhile")] = 0.3

    livery: Annotated[str, about("The paint scheme, if not the owner's colour", max_length=40)] | None = None
    gltf: Annotated[str, about("A glTF model to draw it as, by its path", max_length=1000)] | None = None
    features: Annotated[tuple[Feature, ...], about("Fittings, such as siren or ladder", max_length=32)] = ()
    doors: Annotated[tuple[Door, ...], about("Doorways", max_length=64)] = ()
    seats: Annotated[tuple[Seat, ...], about("The driver's first", min_length=1, max_length=256)] = (
        Seat(at=(0.0, 0.0, 0.0)),
    )
    trailer: Annotated[TrailerSpec, about("A towed body; false for none")] | None = None

    def replace(self, /, **changes: Any) -> "VehicleSpec":
        """A copy with `changes`. A dict given for `cabin` or `trailer` changes only the keys in it."""
        return spec_from_data(_merged(self, changes))

    def save(self, path: PathLike) -> None:
        """Write a complete vehicle file, which depends on no other."""
        write_text(path, complete_text(checked(self)))


def spec_from_data(data: Any) -> VehicleSpec:
    spec = build(VehicleSpec, data)
    _check_chassis(spec, "")
    _check_vehicle(spec)
    if spec.trailer:
        _check_chassis(spec.trailer, "trailer.")
        if not spec.trailer.axles[-1].x < balance_point(spec.trailer) < spec.trailer.kingpin_x:
            raise SpecError("trailer: the centre of mass must lie between kingpin_x and the last axle")
    return spec


def checked(spec: VehicleSpec) -> VehicleSpec:
    """A spec made by calling its class has met no check yet."""
    try:
        return _checked_once(spec)
    except TypeError:  # It holds a list, so cannot be a key of the cache.
        return spec_from_data(spec)


_checked_once = functools.lru_cache(maxsize=256)(spec_from_data)


def tail_reach(spec: VehicleSpec) -> float:
    """From the chassis centre back to the tail, or to the end of a trailer that stands straight."""
    trailer = spec.trailer
    return trailer.length / 2 + trailer.kingpin_x - trailer.hitch_x if trailer else spec.length / 2


def balance_point(chassis: ChassisSpec) -> float:
    """x of the centre of mass."""
    if chassis.centre_of_mass_x is not None:
        return chassis.centre_of_mass_x
    if not isinstance(chassis, VehicleSpec):
        return 0.0
    # A tandem pair bears its load as one axle between the two would.
    front = [axle.x for axle in chassis.axles if axle.steered] or [chassis.axles[0].x]
    rear = [axle.x for axle in chassis.axles if axle.x not in front]
    front_x, rear_x = sum(front) / len(front), sum(rear) / len(rear)
    return (front_x + rear_x) / 2 + _ENGINE_SHIFT[chassis.engine_placement] * abs(front_x - rear_x) / 2


# Setting the first of a pair drops an inherited second, which would override it.
_OVERRIDES = {
    "spring_frequency": "spring_rate",
    "damping_ratio": "damper_rate",
    "engine_placement": "centre_of_mass_x",
}


def _merged(base: msgspec.Struct, changes: Mapping[str, Any]) -> dict[str, Any]:
    data = msgspec.structs.asdict(base)
    if isinstance(base, ChassisSpec):
        data |= _scaled_to_mass(base, changes.get("mass"))
        data |= {override: None for key, override in _OVERRIDES.items() if key in changes}
    for key, value in changes.items():
        inherited = data.get(key)
        nested = isinstance(inherited, msgspec.Struct) and isinstance(value, Mapping)
        data[key] = _merged(data[key], value) if nested else value
    return data


def _scaled_to_mass(base: ChassisSpec, mass: Any) -> dict[str, Any]:
    if not isinstance(mass, int | float | np.number) or not 0 < mass < 1e30:
        return {}
    ratio = float(mass) / base.mass
    return {
        "spring_rate": base.spring_rate and base.spring_rate * ratio,
        "damper_rate": base.damper_rate and base.damper_rate * ratio,
        "inertia": base.inertia and tuple(moment * ratio for moment in base.inertia),
    }


def _check_chassis(chassis: ChassisSpec, prefix: str) -> None:
    if any(ahead.x <= behind.x for ahead, behind in itertools.pairwise(chassis.axles)):
        raise SpecError(f"{prefix}axles must go from front to rear, each with a lower x than the last")
    if chassis.suspension_travel > chassis.suspension_length:
        raise SpecError(
            f"{prefix}suspension_travel ({chassis.suspension_travel:g} m) must be at most "
            f"suspension_length ({chassis.suspension_length:g} m)"
        )
    if chassis.cabin and chassis.cabin.front <= chassis.cabin.rear:
        raise SpecError(f"{prefix}cabin.front must be ahead of cabin.rear")
    if chassis.hull and np.linalg.matrix_rank(np.subtract(chassis.hull, chassis.hull[0]), tol=0.01) < 3:
        raise SpecError(f"{prefix}hull is flat; its points must enclose some volume")


def _check_vehicle(spec: VehicleSpec) -> None:
    if len(spec.axles) < 2 or all(axle.steered for axle in spec.axles):
        raise SpecError("axles: a vehicle needs at least two, and one of them not steered")
    if spec.drivetrain != "rear" and not any(axle.steered for axle in spec.axles):
        raise SpecError(
            f"axles: drivetrain {spec.drivetrain!r} drives the steered axles, and none is steered"
        )
    if not spec.axles[-1].x < balance_point(spec) < spec.axles[0].x:
        raise SpecError("centre_of_mass_x must lie between the first axle and the last")
    doors = [door.name for door in spec.doors]
    for i, seat in enumerate(spec.seats):
        if seat.door is not None and seat.door not in doors:
            raise SpecError(f"seats[{i}].door is {seat.door!r}, but no door has that name")
