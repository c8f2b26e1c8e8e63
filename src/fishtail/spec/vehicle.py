"""The description of a vehicle. Its defaults are the compact, of which every other class is a delta."""

import functools
import math
import os
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

import msgspec

from fishtail.common.errors import FileError, SpecError, prefixed, refuse, unknown_name
from fishtail.common.files import PathLike, write_text
from fishtail.common.schema import sorted_fields
from fishtail.common.toml_files import plain_key
from fishtail.compute.elementary import square
from fishtail.spec.chassis import (
    NO_MODEL_TO_TURN,
    ChassisSpec,
    Door,
    ModelAxis,
    ModelPath,
    Seat,
    TrailerSpec,
    chassis_faults,
    mass_ratio,
    merged,
)
from fishtail.spec.fields import Fault, about, quantity
from fishtail.spec.models import OWN_KEYS, SIM_COUNTERPARTS, foreign_keys, real_figures
from fishtail.spec.sim_parts import (
    Aids,
    Arcade,
    Differentials,
    Engine,
    Gearbox,
    Geometry,
    Motors,
    parts_faults,
)
from fishtail.spec.toml_writing import complete_text
from fishtail.spec.tyre import Tyre, TyreSpec
from fishtail.spec.tyre_files import load_tyre, tyre_faults

Feature = Literal[
    "light-bar", "siren", "roof-sign", "ladder", "cone", "hatch", "top-box", "load-bed", "pedals"
]
LIVERY_NAMES = (
    *("police", "taxi", "ambulance", "fire", "garbage", "bus"),
    *("limo", "ice-cream", "delivery", "rally", "tractor"),
)

# How far toward the engine the centre of mass lies, as a share of half the wheelbase.
_ENGINE_SHIFT = {"front": 0.2, "mid": 0.0, "rear": -0.2}
_HIGHEST_ROLL_CENTRE = 1 / 3  # of the track; any higher and an outer tyre's own force would jack the car over
_FASTEST_ENGINE = 13_000  # rad/s times the car's length in m; a Formula One car's is 11,000
_HEAVIEST_ROTATION = 5.0  # times the mass; in first gear a car's is under 1


class VehicleSpec(ChassisSpec, frozen=True, kw_only=True):
    """Everything that makes one kind of vehicle. Get one from `load_vehicle`, and vary it with `replace`."""

    name: Annotated[str, about("What it is called", max_length=200)] = "compact"
    description: Annotated[str, about("Its character, in a line", max_length=400)] = ""
    model: Annotated[Literal["street", "sim"], about("The handling model")] = "street"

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
    top_speed: Annotated[float, quantity("m/s", 0.1, 200, "The limiter; drag may stop it short")] = 42.0
    reverse_force: Annotated[float, quantity("N", 0, 1e8, "Of the engine in reverse")] = 7.8e3
    reverse_speed: Annotated[float, quantity("m/s", 0.1, 200, "In reverse, unless top_speed is lower")] = 30.0
    brake_force: Annotated[float, quantity("N", 0, 1e8, "Of all wheels together")] = 38e3
    handbrake_force: Annotated[
        float, quantity("N", 0, 1e8, "Its drag; the loss of grip does the turning")
    ] = 4e3
    coast_deceleration: Annotated[float, quantity("m/s^2", 0, 50, "With the throttle released")] = 3.0
    brake_balance: Annotated[float, quantity("", 0, 1, "The front's share of brake_force")] = 0.66
    engine: Engine = Engine()
    gearbox: Gearbox = Gearbox()
    motors: Annotated[Motors, about("Electric drive, in place of engine and gearbox")] | None = None
    differentials: Differentials = Differentials()

    boost_seconds: Annotated[float, quantity("s", 0.01, 3600, "How long a full meter lasts")] = 2.0
    boost_recharge: Annotated[float, quantity("s", 0.01, 3600, "From empty to full")] = 5.0
    boost_factor: Annotated[float, quantity("", 1, 20, "Multiplies the engine while boosting")] = 2.6

    steer_lock: Annotated[float, quantity("rad", 0, 1.2, "Full steering at a standstill")] = 0.62
    steer_lock_high_speed: Annotated[float, quantity("rad", 0, 1.2, "Full steering when fast")] = 0.38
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
    anti_dive: Annotated[
        float, quantity("", 0, 1, "Share of `pitch_influence` taken away under braking; it keeps the tail in")
    ] = 0.0
    scrub_friction: Annotated[
        float, quantity("", 0, 20, "Friction when shoved sideways, so that it slides and does not trip")
    ] = 1.0
    front_tyre: TyreSpec = TyreSpec()
    rear_tyre: TyreSpec = TyreSpec(grip=1.05, cornering_stiffness=24.0)
    wheel_inertia: Annotated[float, quantity("kg m^2", 1e-9, 1e4, "Of each wheel about its axle")] = 1.2
    rolling_resistance: Annotated[float, quantity("", 0, 1, "Over the load, besides the surface's")] = 0.012
    anti_roll_front: Annotated[float, quantity("", 0, 10, "The bar's rate over the springs'")] = 0.5
    anti_roll_rear: Annotated[float, quantity("", 0, 10, "The bar's rate over the springs'")] = 0.25
    front_geometry: Geometry = Geometry()
    rear_geometry: Geometry = Geometry()
    caster: Annotated[float, quantity("rad", -0.5, 0.5, "Of the steering axis, with its top to the rear")] = (
        0.0
    )
    ackermann: Annotated[
        float, quantity("", -1, 2, "1 points each wheel round the turn's centre, and 0 keeps them parallel")
    ] = 1.0

    drag_area: Annotated[float, quantity("m^2", 0, 50, "Frontal area times drag coefficient")] = 0.7
    downforce_area: Annotated[float, quantity("m^2", -20, 50, "The same for downforce; lift is below 0")] = (
        0.0
    )
    downforce_balance: Annotated[float, quantity("", 0, 1, "The front's share of it")] = 0.4
    aids: Aids = Aids()
    arcade: Arcade = Arcade()

    ram_lift: Annotated[
        float, quantity("", 0, 2, "Share of a ram under power that lifts the other car's side, to tip it")
    ] = 0.66
    air_control: (
        Annotated[float, quantity("rad/s^2", 0, 100, "How hard the controls turn it in the air")] | None
    ) = None

    landing_stun: Annotated[float, quantity("s", 0, 10, "How long a 10 m/s landing dulls the controls")] = 0.6
    landing_control: Annotated[float, quantity("", 0, 1, "Share of steering and engine meanwhile")] = 0.3

    livery: Annotated[str, about("The paint scheme, if not the owner's colour", max_length=40)] | None = None
    gltf: ModelPath | None = None
    features: Annotated[tuple[Feature, ...], about("Fittings, such as siren or ladder", max_length=32)] = ()
    doors: Annotated[tuple[Door, ...], about("Doorways", max_length=64)] = ()
    seats: Annotated[tuple[Seat, ...], about("The driver's first", min_length=1, max_length=256)] = (
        Seat(at=(0.0, 0.0, 0.0)),
    )
    trunk_slots: Annotated[int, quantity("", 0, 1000, "How many things it has room to carry")] = 4
    trailer: Annotated[TrailerSpec, about("A towed body; false for none")] | None = None
    gltf_forward: ModelAxis | None = None

    def replace(self, /, **changes: Any) -> "VehicleSpec":
        """A copy with `changes`. A dict given for a part, such as `cabin`, changes only the keys in it.

        `tyre=` sets `front_tyre` and `rear_tyre` at once. Each also takes a `.tir` file's path, or a `Tyre`.
        """
        with_tyres, faults = _with_tyres(changes)
        spec, others = _spec_and_faults(merged(_in_model(self, changes), with_tyres))
        if changes.get("gltf_forward") and not spec.gltf:
            others.append(NO_MODEL_TO_TURN)
        try:
            spec = with_known_livery(spec) if "livery" in changes else spec
        except SpecError as error:
            others.append(str(error))
        refuse(faults + others)
        return spec

    def save(self, path: PathLike) -> None:
        """Write a complete vehicle file, which depends on no other."""
        write_text(path, complete_text(checked(self)))


def spec_from_data(data: Any) -> VehicleSpec:
    spec, faults = _spec_and_faults(data)
    refuse(faults)
    return spec


def _spec_and_faults(data: Any) -> tuple[VehicleSpec, list[str]]:
    """A default stands in for an unsound key, so a fault between keys counts only if they are sound."""
    values, unsound = sorted_fields(VehicleSpec, data)
    spec = VehicleSpec(**values)
    between = (*chassis_faults(spec), *_vehicle_faults(spec), *_model_faults(spec), *_trailer_faults(spec))
    return spec, [*unsound.values(), *(text for keys, text in between if not unsound.keys() & keys.split())]


def checked(spec: VehicleSpec) -> VehicleSpec:
    """A spec made by calling its class has met no check yet."""
    try:
        return _checked_once(spec)
    except TypeError:  # It holds a list, so cannot be a key of the cache.
        return spec_from_data(spec)


_checked_once = functools.lru_cache(maxsize=256)(spec_from_data)


def with_known_livery(spec: VehicleSpec) -> VehicleSpec:
    """Apart from `checked`, since a saved world may hold any livery, and must still open."""
    if spec.livery is None or spec.livery in LIVERY_NAMES:
        return spec
    if (livery := plain_key(spec.livery).replace("_", "-") or None) not in (*LIVERY_NAMES, None):
        raise SpecError(unknown_name("livery", spec.livery, LIVERY_NAMES))
    return msgspec.structs.replace(spec, livery=livery)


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
    front_x, rear_x = math.fsum(front) / len(front), math.fsum(rear) / len(rear)
    return (front_x + rear_x) / 2 + _ENGINE_SHIFT[chassis.engine_placement] * abs(front_x - rear_x) / 2


def driven_wheels(spec: VehicleSpec) -> int:
    ends = {"front": (True,), "rear": (False,), "all": (True, False)}[spec.drivetrain]
    return sum(2 if axle.track else 1 for axle in spec.axles if axle.steered in ends)


def limiter_speed(spec: VehicleSpec) -> float:
    """Of a `sim` vehicle's motors, or else of its engine, in rad/s."""
    return (spec.motors or spec.engine).limiter_speed


def doubts_about(spec: VehicleSpec) -> Iterator[str]:
    """A small car that keeps a large base's turning parts is valid, and crawls. So does one typed in rpm."""
    if spec.model == "sim" and not spec.motors and spec.engine.limiter_speed * spec.length > _FASTEST_ENGINE:
        speed = spec.engine.limiter_speed
        yield f"engine speeds are in rad/s; if {speed:g} is in rpm, write {speed * math.pi / 30:.0f}"
    inertias = {"wheel_inertia": spec.wheel_inertia * spec.wheel_count}
    if motors := spec.motors:
        inertias["motors.inertia"] = motors.inertia * motors.count * square(motors.ratio)
    else:
        inertias["engine.inertia"] = spec.engine.inertia * square(
            spec.gearbox.ratios[0] * spec.gearbox.final_drive
        )
    for key, inertia in inertias.items() if spec.model == "sim" else ():
        if (times := inertia / square(spec.wheel_radius) / spec.mass) > _HEAVIEST_ROTATION:
            yield f"{key} is as hard to accelerate as {times:,.0f} times the car's mass; lower it to suit"


def keys_of(model: str) -> list[str]:
    """The keys that a spec of this handling model uses."""
    return [key for key in VehicleSpec.__struct_fields__ if key not in foreign_keys(model)]


_DEFAULTS = VehicleSpec()
_TYRES = ("front_tyre", "rear_tyre")


def _in_model(spec: VehicleSpec, changes: Mapping[str, Any]) -> VehicleSpec:
    """`spec` made fit for the model that `changes` ask for, since a 4 g tyre would roll a real car over."""
    model = changes.get("model")
    if not isinstance(model, str) or (model := model.strip().lower()) not in OWN_KEYS or model == spec.model:
        return spec
    real = real_figures(spec, spec.mass * mass_ratio(spec, changes.get("mass")))
    reset = (*foreign_keys(model), *(() if model == "sim" else real))
    figures = {key: getattr(_DEFAULTS, key) for key in reset} | (real if model == "sim" else {})
    return msgspec.structs.replace(spec, **figures)


def _with_tyres(changes: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """`changes` with `tyre` shared out and each tyre file read, and the faults of those files."""
    result, faults = dict(changes), []
    for key in [key for key in ("tyre", *_TYRES) if key in result]:
        try:
            result[key] = _tyre_changes(result[key])
        except (FileError, SpecError) as error:
            faults.append(str(prefixed(f"{key}: ", error)))
            del result[key]
    both = result.pop("tyre", None)
    for key in _TYRES if both is not None else ():
        own = result.get(key, both)
        result[key] = {**both, **own} if isinstance(own, Mapping) and isinstance(both, Mapping) else own
    return result, faults


def _tyre_changes(value: Any) -> Any:
    if isinstance(value, str | os.PathLike | Tyre):
        value = {"measured": value}
    if not isinstance(value, Mapping) or not isinstance(value.get("measured"), str | os.PathLike):
        return value
    return {**value, "measured": load_tyre(value["measured"])}


def _model_faults(spec: VehicleSpec) -> Iterator[Fault]:
    """A key of the other model would do nothing, and whoever set it should know."""
    for key in foreign_keys(spec.model):
        if getattr(spec, key) != getattr(_DEFAULTS, key):
            remedy = 'set model = "sim"' if spec.model == "street" else "leave it out"
            remedy = f"set {SIM_COUNTERPARTS[key]}" if key in SIM_COUNTERPARTS else remedy
            yield "model", f"{key} is not a key of the {spec.model} model; {remedy}"
    yield from parts_faults(spec.engine, spec.gearbox, spec.aids)
    for key in _TYRES:
        if tyre := getattr(spec, key).measured:
            yield from ((key, f"{key}.measured.{fault}") for fault in tyre_faults(tyre))
    counts = {1, 2 if spec.drivetrain == "all" else 1, driven_wheels(spec)} - {0}
    if spec.motors and spec.motors.count not in counts:
        allowed = " or ".join(map(str, sorted(counts)))
        yield "axles drivetrain", f"motors.count must be {allowed}, with drivetrain {spec.drivetrain!r}"
    for key, is_front in (("front_geometry", True), ("rear_geometry", False)):
        tracks = [axle.track for axle in spec.axles if axle.steered == is_front and axle.track]
        if tracks and abs(getattr(spec, key).roll_centre_height) > _HIGHEST_ROLL_CENTRE * min(tracks):
            yield "axles", f"{key}.roll_centre_height must be within a third of the track from the ground"


def _vehicle_faults(spec: VehicleSpec) -> Iterator[Fault]:
    if len(spec.axles) < 2 or all(axle.steered for axle in spec.axles):
        yield "axles", "axles: a vehicle needs at least two, and one of them not steered"
    elif spec.axles[0].x > spec.axles[-1].x and not _is_balanced(spec):
        yield "axles centre_of_mass_x", "centre_of_mass_x must lie between the first axle and the last"
    if spec.drivetrain != "rear" and not any(axle.steered for axle in spec.axles):
        yield (
            "drivetrain",
            f"axles: drivetrain {spec.drivetrain!r} drives the steered axles, and none is steered",
        )
    doors = [door.name for door in spec.doors]
    for i, seat in enumerate(spec.seats):
        if seat.door is not None and seat.door not in doors:
            yield "doors", f"seats[{i}].door is {seat.door!r}, but no door has that name"


def _is_balanced(spec: VehicleSpec) -> bool:
    """Axles in one place have a fault of their own, and no balance point."""
    places = {axle.x for axle in spec.axles}
    return len(places) < len(spec.axles) or spec.axles[-1].x < balance_point(spec) < spec.axles[0].x


def _trailer_faults(spec: VehicleSpec) -> Iterator[Fault]:
    if trailer := spec.trailer:
        yield from (("trailer", f"trailer.{message}") for _, message in chassis_faults(trailer))
        if not trailer.axles[-1].x < balance_point(trailer) < trailer.kingpin_x:
            yield "trailer", "trailer: the centre of mass must lie between kingpin_x and the last axle"
        if spec.coupling or trailer.kingpin_height:
            yield "trailer", "a vehicle with its own trailer takes no coupling or trailer.kingpin_height"
