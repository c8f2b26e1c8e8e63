"""Turns a spec into rows of the parameter tables."""

import functools
import math
from typing import NamedTuple

import numpy as np

from fishtail.collision.shapes import ConvexShape
from fishtail.compute import array_math
from fishtail.compute.elementary import square
from fishtail.compute.records import Floats, Rows
from fishtail.compute.simd import LANES
from fishtail.level.level import STANDARD_GRAVITY
from fishtail.spec.chassis import COUPLING_HEIGHT, ChassisSpec, TrailerSpec
from fishtail.spec.shapes import Hull, Point, bed_parts, deck_parts, fifth_wheel_parts, hull_of, ramp_drop
from fishtail.spec.vehicle import VehicleSpec, balance_point
from fishtail.vehicle.sim.parameters import describe_in_tune, setup_row
from fishtail.vehicle.sim.tables import SimParams
from fishtail.vehicle.tables import TRAILER, VEHICLE, BodyParams, VehicleParams, WheelParams

LEVEL_FRICTION = 0.9
LEG_TRAVEL = 0.3  # m, to either side of where a trailer's legs rest

_HULL_FRICTION = 0.35
_MID_ENGINE_YAW_INERTIA = 0.8
_LEAST_AXLE_SHARE = 0.02
_LEGS_SHARE = 0.8  # of the way from a trailer's axles to its hitch
_TOLERANCE, _TOLERANCE_SHARE = 0.02, 0.03  # m, or that share of a small body's thickness
_WHEEL_REACH = 1.5  # radii below its hub, in which a wheel looks for the ground


class Blueprint(NamedTuple):
    """The parameter rows of one vehicle with its trailer, or of one prop or platform."""

    body_params: Rows
    wheel_params: Rows
    tuning: Rows
    shapes: tuple[ConvexShape, ...]
    setup: Rows = SimParams.table(0)


@functools.lru_cache(maxsize=256)
def blueprint_of(spec: VehicleSpec) -> Blueprint:
    trailer, balance = spec.trailer, balance_point(spec)
    if trailer is None:
        load, x = (spec.coupling.load, spec.coupling.x) if spec.coupling else (0.0, 0.0)
        balance += load * (x - balance) / (spec.mass + load)
        members = [_member(spec, VEHICLE, _axle_masses(spec, spec.mass + load, balance))]
    else:
        on_hitch = nose_weight(trailer)
        laden = spec.mass + on_hitch
        laden_balance = (spec.mass * balance + on_hitch * trailer.hitch_x) / laden
        members = [
            _member(spec, VEHICLE, _axle_masses(spec, laden, laden_balance)),
            _trailer_member(trailer),
        ]
        _set_hitch(spec, trailer, members[0][0], members[1][0])
    body_params, wheel_params, shapes = zip(*members, strict=True)
    setup = setup_row(spec, body_params[0], wheel_params[0])
    tuning = _tune(spec, wheel_params[0], setup)
    return Blueprint(np.concatenate(body_params), np.concatenate(wheel_params), tuning, shapes, setup)


@functools.lru_cache(maxsize=256)
def loose_blueprint_of(trailer: TrailerSpec) -> Blueprint:
    params, wheels, shape = _trailer_member(trailer, fifth_wheel_parts(trailer))
    axles_x, height = axles_middle(trailer), trailer.centre_of_mass_height
    legs_x = axles_x + _LEGS_SHARE * (trailer.kingpin_x - axles_x)
    params["hitch"] = (
        trailer.kingpin_x - balance_point(trailer),
        0.0,
        (trailer.kingpin_height or COUPLING_HEIGHT) - height,
    )
    params["legs"], params["leg_load"] = (
        (legs_x - balance_point(trailer), 0.0, -height),
        nose_weight(trailer) / _LEGS_SHARE,
    )
    params["reach"] = max(params["reach"][0], math.hypot(*params["legs"][0]) + LEG_TRAVEL)
    return Blueprint(params, wheels, VehicleParams.table(0), (shape,))


def axles_middle(trailer: TrailerSpec) -> float:
    return float(np.mean([axle.x for axle in trailer.axles]))


def nose_weight(trailer: TrailerSpec) -> float:
    """In kg. It rests on its hitch and on its axles, like a beam on two supports."""
    axles_x = axles_middle(trailer)
    on_hitch = trailer.mass * (balance_point(trailer) - axles_x) / (trailer.kingpin_x - axles_x)
    return min(max(on_hitch, 0.0), trailer.mass * (1 - _LEAST_AXLE_SHARE))


def _trailer_member(trailer: TrailerSpec, hulls: tuple[Hull, ...] = ()) -> tuple[Rows, Rows, ConvexShape]:
    mass = trailer.mass - nose_weight(trailer) + (trailer.coupling.load if trailer.coupling else 0.0)
    return _member(trailer, TRAILER, np.full(len(trailer.axles), mass / len(trailer.axles)), hulls)


def params_row(
    kind: int, mass: float, inertia: Point, shape: ConvexShape, thinnest: float = math.inf
) -> Rows:
    params, points = BodyParams.table(1), np.array(shape.points)
    low, high = points.min(axis=0) - shape.rounding, points.max(axis=0) + shape.rounding
    params["friction"] = _HULL_FRICTION if kind in (VEHICLE, TRAILER) else LEVEL_FRICTION
    params["parts"] = len(shape.parts) or 1
    params["kind"], params["mass"], params["inertia"] = kind, mass, inertia
    params["inverse_mass"], params["inverse_inertia"] = 1 / mass, np.reciprocal(inertia)
    params["box_centre"], params["box_half"] = (low + high) / 2, (high - low) / 2
    params["radius"] = params["reach"] = math.hypot(*np.maximum(np.abs(low), np.abs(high)))
    params["tolerance"] = min(_TOLERANCE, _TOLERANCE_SHARE * min(thinnest, *(high - low)))
    return params


def box_inertia(mass: float, size: Point) -> Point:
    x, y, z = (mass * square(side) / 12 for side in size)
    return y + z, x + z, x + y


def _member(
    chassis: ChassisSpec, kind: int, axle_masses: Floats, hulls: tuple[Hull, ...] = ()
) -> tuple[Rows, Rows, ConvexShape]:
    x, z = balance_point(chassis), chassis.centre_of_mass_height - chassis.ride_height
    outline = hull_of(chassis)
    if chassis.deck:
        hulls = deck_parts(chassis)
        outline = tuple(dict.fromkeys(point for hull in hulls for point in hull))
    elif isinstance(chassis, VehicleSpec):
        hulls = bed_parts(chassis) if "load-bed" in chassis.features else fifth_wheel_parts(chassis)
    whole, *parts = (
        ConvexShape(tuple((px - x, py, pz - z) for px, py, pz in hull)) for hull in (outline, *hulls)
    )
    shape = whole._replace(parts=tuple(parts))
    params = params_row(kind, chassis.mass, _inertia(chassis), shape)
    params["centre"] = (-x, 0.0, -z)
    params["wheel_count"], params["single_track"] = chassis.wheel_count, chassis.single_track
    params["linear_damping"], params["angular_damping"] = chassis.linear_damping, chassis.angular_damping
    params["roll_influence"], params["pitch_influence"] = chassis.roll_influence, chassis.pitch_influence
    params["steadier_frequency"] = chassis.roll_steadier_frequency
    params["steadier_limit"] = chassis.roll_steadier_limit
    if deck := chassis.deck:
        params["has_deck"], params["deck"] = True, ((deck.front + deck.rear) / 2 - x, 0.0, -z)
        params["deck_half"] = ((deck.front - deck.rear) / 2, chassis.width / 2, chassis.height / 2)
        params["ramp"] = (-deck.ramp, 0.0, -ramp_drop(chassis))
        toe = math.hypot(deck.rear - deck.ramp - x, chassis.width / 2, chassis.centre_of_mass_height)
        params["radius"] = params["reach"] = max(params["radius"][0], toe)
    mounts = _mounts(chassis, axle_masses)
    for mount in mounts:
        reach = math.hypot(*mount["position"]) + mount["length"] + _WHEEL_REACH * mount["radius"]
        params["reach"] = max(params["reach"][0], reach)
    return params, mounts, shape


def _inertia(chassis: ChassisSpec) -> Point:
    if chassis.inertia:
        return chassis.inertia
    size = (chassis.length, chassis.width, chassis.roof_height - chassis.clearance)
    roll, pitch, yaw = box_inertia(chassis.mass, size)
    is_mid = isinstance(chassis, VehicleSpec) and chassis.engine_placement == "mid"
    return roll, pitch, yaw * _MID_ENGINE_YAW_INERTIA if is_mid else yaw


def _axle_masses(chassis: ChassisSpec, mass: float, balance: float) -> Floats:
    """The most even shares that balance about the centre of mass, which equal springs would find."""
    x = np.array([axle.x for axle in chassis.axles])
    spread = x - x.mean()
    shares = np.maximum(
        1 / len(x) + spread * (balance - x.mean()) / array_math.matmul(spread, spread),
        _LEAST_AXLE_SHARE / len(x),
    )
    masses: Floats = mass * shares / shares.sum()
    return masses


def _mounts(chassis: ChassisSpec, axle_masses: Floats) -> Rows:
    """Left before right, front to rear, each at the height that makes the body rest level."""
    wheel_params, rear_x = WheelParams.table(chassis.wheel_count), _unsteered_x(chassis)
    wheels = [
        (axle, y, axle_mass / (2 if axle.track else 1))
        for axle, axle_mass in zip(chassis.axles, axle_masses, strict=True)
        for y in ((axle.track / 2, -axle.track / 2) if axle.track else (0.0,))
    ]
    for mount, (axle, y, mass) in zip(wheel_params, wheels, strict=True):
        spring = chassis.spring_rate or mass * square(math.tau * chassis.spring_frequency)
        damper = chassis.damper_rate
        if damper is None:
            damper = 2 * chassis.damping_ratio * math.sqrt(spring * mass)
        radius = axle.wheel_radius or chassis.wheel_radius
        sag = min(mass * STANDARD_GRAVITY / spring, chassis.suspension_travel)
        z = radius + chassis.suspension_length - sag - chassis.centre_of_mass_height
        steered = axle.steered and isinstance(chassis, VehicleSpec)
        mount["position"] = (axle.x - balance_point(chassis), y, z)
        mount["front"], mount["dual"], mount["steer_arm"] = steered, axle.dual, steered * (axle.x - rear_x)
        mount["ackermann_arm"] = y * getattr(chassis, "ackermann", 1.0) if steered else 0.0
        mount["radius"], mount["rest_load"] = radius, mass * STANDARD_GRAVITY
        mount["length"], mount["travel"] = chassis.suspension_length, chassis.suspension_travel
        mount["spring_rate"], mount["bump_rate"] = spring, damper
        mount["rebound_rate"] = damper * chassis.rebound_ratio
        if isinstance(chassis, VehicleSpec) and chassis.model == "sim" and axle.track:
            mount["bar_rate"] = spring / 2 * (chassis.anti_roll_front if steered else chassis.anti_roll_rear)
    return wheel_params


def _unsteered_x(chassis: ChassisSpec) -> float:
    return float(np.mean([axle.x for axle in chassis.axles if not axle.steered] or [0.0]))


def _set_hitch(spec: VehicleSpec, trailer: TrailerSpec, tractor_params: Rows, trailer_params: Rows) -> None:
    """At the height of the tractor's centre of mass, so that the trailer's push cannot roll the cab."""
    tractor_params["hitch"] = (trailer.hitch_x - balance_point(spec), 0.0, 0.0)
    height = spec.centre_of_mass_height - trailer.centre_of_mass_height
    trailer_params["hitch"] = (trailer.kingpin_x - balance_point(trailer), 0.0, height)


def _tune(spec: VehicleSpec, wheel_params: Rows, setup: Rows) -> Rows:
    tuning = VehicleParams.table(1)
    for name in VehicleParams.dtype.names or ():
        if name in spec.__struct_fields__:
            tuning[name] = getattr(spec, name) or 0
    tuning["steer_base"] = max(np.abs(wheel_params["steer_arm"]).max(), min(0.1, spec.wheelbase))
    tuning["rear_x"] = _unsteered_x(spec) - balance_point(spec)
    tuning["front_drive_share"] = {"front": 1.0, "rear": 0.0, "all": spec.drive_split}[spec.drivetrain]
    tuning["towing"], tuning["has_siren"] = spec.trailer is not None, "siren" in spec.features
    tuning["max_trailer_angle"] = spec.trailer.max_angle if spec.trailer else 0.0
    is_measured = spec.front_tyre.measured or spec.rear_tyre.measured
    tuning["is_car"] = spec.wheel_count == LANES and not (spec.trailer or is_measured)
    if spec.model == "sim":
        describe_in_tune(tuning, spec, wheel_params, setup)
    return tuning
