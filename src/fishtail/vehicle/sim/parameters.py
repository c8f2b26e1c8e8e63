"""Turns a `sim` spec into its row of `SimParams`, and into what others read of it in `VehicleParams`."""

import math

import msgspec
import numpy as np

from fishtail.compute.records import Floats, Rows
from fishtail.level.level import STANDARD_GRAVITY
from fishtail.spec.tyre import Formula, TyreSpec, normalised_force
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.sim.tables import CURVE_NODES, SimParams

SUBSTEPS = 4  # of the wheels and the driveline, in each step

_AIR_DENSITY = 1.225  # kg/m^3
_LOCKED = 1e12  # N m
_LATEST_UPSHIFT = 0.975  # of the limiter
_LENGTHWAYS_RELAXATION = 0.4  # of that across
_CARCASS_DAMPING = 0.35  # of critical, under a car at rest
_STIFFEST_CARCASS = 0.7 * 120.0  # rad/s: the body moves in steps of 1/120 s, and any stiffer would shake it
_NEARLY_PEAK = 0.985
_DEMANDS = np.linspace(0.05, 6.0, 120)


def setup_row(spec: VehicleSpec, params: Rows, wheel_params: Rows) -> Rows:
    table = SimParams.table(1)
    if spec.model != "sim":
        return table
    setup = table[0]
    for part in (spec, spec.engine, spec.gearbox, spec.aids, spec.arcade):
        for name, value in msgspec.structs.asdict(part).items():
            if name in SimParams.dtype.fields and isinstance(value, float | bool):  # type: ignore[operator]
                setup[name] = value
    _set_driveline(setup, spec)
    for end, tyre, is_front in (("front", spec.front_tyre, True), ("rear", spec.rear_tyre, False)):
        if len(own := wheel_params[wheel_params["front"] == is_front]):
            _set_tread(setup[end], spec, tyre, own, _mobilities(spec, params[0], wheel_params))
    front_x, rear_x = wheel_params["position"][[0, -1], 0]
    setup["drag_factor"] = _AIR_DENSITY / 2 * spec.drag_area
    setup["downforce_factor"] = _AIR_DENSITY / 2 * spec.downforce_area
    setup["downforce_x"] = rear_x + (front_x - rear_x) * spec.downforce_balance
    return table


def describe_in_tune(tuning: Rows, spec: VehicleSpec, wheel_params: Rows) -> None:
    """The figures that a pilot plans by."""
    ends = [
        tyre_at_rest(spec, tyre, float(wheel_params["rest_load"][wheel]))
        for tyre, wheel in ((spec.front_tyre, 0), (spec.rear_tyre, -1))
    ]
    pull = _torque_nodes(spec).max() * spec.gearbox.efficiency * spec.gearbox.final_drive / spec.wheel_radius
    tuning["sim"], tuning["friction"] = True, min(friction for friction, _, _ in ends)
    tuning["engine_force"], tuning["reverse_force"] = (
        pull * spec.gearbox.ratios[0],
        pull * spec.gearbox.reverse_ratio,
    )
    tuning["understeer"] = max(1 / ends[0][1] - 1 / ends[1][1], 0.0) / STANDARD_GRAVITY
    tuning["turn_acceleration"], tuning["coast_deceleration"] = spec.arcade.turn_acceleration, 0.0
    tuning["turn_assisted"] = spec.arcade.turn_response > 0
    for name in ("steering_limit", "town_speed", "town_lock", "fast_speed"):
        tuning[name] = getattr(spec.aids, name)


def tyre_at_rest(spec: VehicleSpec, tyre: TyreSpec, load: float) -> tuple[float, float, float]:
    """Its peak side force, its cornering stiffness and its slip stiffness, each over the load."""
    if tyre.measured is None:
        return spec.friction * tyre.grip, tyre.cornering_stiffness, tyre.slip_stiffness
    along, across = tyre.measured.curves_at(load)
    cornering, slip = (max(abs(float(curve.stiffness)) / load, 0.1) for curve in (across, along))
    return float(across.peak) / load * tyre.grip, cornering, slip


def _torque_nodes(spec: VehicleSpec) -> Floats:
    engine, curve = spec.engine, np.array(spec.engine.torque)
    speeds = np.linspace(engine.idle_speed, engine.limiter_speed, CURVE_NODES)
    nodes: Floats = np.interp(speeds, curve[:, 0], curve[:, 1]) * engine.torque_scale
    return nodes


def _set_driveline(setup: np.void, spec: VehicleSpec) -> None:
    engine, gearbox, differentials = spec.engine, spec.gearbox, spec.differentials
    nodes, ratios = _torque_nodes(spec), np.multiply(gearbox.ratios, gearbox.final_drive)
    setup["torque"], setup["peak_torque"] = nodes, nodes.max()
    setup["engine_inertia"], setup["engine_braking"] = engine.inertia, engine.braking
    setup["launch_speed"] = engine.idle_speed + gearbox.launch_speed * (
        engine.limiter_speed - engine.idle_speed
    )
    setup["substeps"] = SUBSTEPS
    setup["gear_count"], setup["reverse_ratio"] = len(ratios), gearbox.reverse_ratio * gearbox.final_drive
    setup["ratios"][: len(ratios)] = ratios

    # Change up where the next gear pulls harder, from there to the limiter.
    speeds = np.linspace(engine.idle_speed, engine.limiter_speed, CURVE_NODES)
    setup["upshift_speeds"] = _LATEST_UPSHIFT * engine.limiter_speed
    for gear, step in enumerate(ratios[1:] / ratios[:-1]):
        keeps_pulling = nodes >= np.interp(speeds * step, speeds, nodes, left=0.0) * step
        setup["upshift_speeds"][gear] = min(speeds[keeps_pulling].max(), setup["upshift_speeds"][gear])

    couplings = {
        "open": (0, 0),
        "locked": (_LOCKED, 0),
        "limited-slip": (differentials.preload, differentials.locking),
    }
    for place in {"all": ("front", "rear", "centre")}.get(spec.drivetrain, (spec.drivetrain,)):
        setup[f"{place}_coupling"] = couplings[getattr(differentials, place)]


def _mobilities(spec: VehicleSpec, params: np.void, wheel_params: Rows) -> tuple[float, float]:
    """How many times more readily than its mass alone the body gives way to its tyres: along, and across."""
    roll, pitch, yaw = spec.mass / params["inertia"]
    height, shares = spec.centre_of_mass_height, wheel_params["rest_load"] / wheel_params["rest_load"].sum()
    x, y = shares @ np.square(wheel_params["position"][:, :2])
    along, across = (
        1 + pitch * (height * spec.pitch_influence) ** 2,
        1 + roll * (height * spec.roll_influence) ** 2,
    )
    return max(along, yaw * (x + y)), max(across, yaw * (x + y))


def _set_tread(
    tread: np.void, spec: VehicleSpec, tyre: TyreSpec, wheel_params: Rows, mobilities: tuple[float, float]
) -> None:
    load, along, across = float(wheel_params["rest_load"].mean()), tread["along"], tread["across"]
    friction, cornering, slip = tyre_at_rest(spec, tyre, load)
    tread["wheel_share"], tread["load_sensitivity"] = 1 / len(wheel_params), tyre.load_sensitivity
    if measured := tyre.measured:
        tread["nominal_load"], tread["side"] = measured.nominal_load, 1 if measured.side == "left" else -1
        tread["least_load"], tread["greatest_load"] = max(measured.least_load, 1e-6), measured.greatest_load
        curves = measured.curves_at(measured.nominal_load)
        for direction, formula, curve in zip(
            (along, across), (measured.along, measured.across), curves, strict=True
        ):
            _set_formula(direction, formula, math.copysign(1.0, curve.stiffness), tyre.grip)
    else:
        along["shape"], along["curvature"][0] = tyre.slip_shape, tyre.slip_curvature
        across["shape"], across["curvature"][0] = tyre.cornering_shape, tyre.cornering_curvature
        along["peak"][0], across["peak"][0] = friction * tyre.lengthways_grip, friction
        along["stiffness"][0], across["stiffness"][0] = slip, cornering

    rates = (slip / (_LENGTHWAYS_RELAXATION * tyre.relaxation_length), cornering / tyre.relaxation_length)
    for direction, rate, mobility in zip((along, across), rates, mobilities, strict=True):
        mass = 1 / (STANDARD_GRAVITY * mobility)  # for each newton of load
        direction["spring"] = min(rate, mass * _STIFFEST_CARCASS**2)
        direction["damper"] = 2 * _CARCASS_DAMPING * math.sqrt(direction["spring"] * mass)
        forces = normalised_force(_DEMANDS, direction["shape"], min(direction["curvature"][0], 1.0))
        direction["best_demand"] = _DEMANDS[np.argmax(forces >= _NEARLY_PEAK * forces.max())]


def _set_formula(direction: np.void, formula: Formula, sign: float, grip: float) -> None:
    """In the kernels a positive slip gives a positive force. In the file it gives one of this `sign`."""
    direction["shape"], direction["stiffness"] = formula.shape, formula.stiffness
    direction["curvature"], direction["skew"] = formula.curvature, formula.skew * sign
    direction["peak"], direction["force_shift"] = np.multiply((formula.peak, formula.force_shift), grip)
    direction["slip_shift"] = np.multiply(formula.slip_shift, sign)
