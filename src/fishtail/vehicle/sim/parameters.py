"""Turns a `sim` spec into its row of `SimParams`, and into what others read of it in `VehicleParams`."""

import math

import msgspec
import numpy as np

from fishtail.compute import array_math
from fishtail.compute.elementary import sin, square
from fishtail.compute.records import Floats, Rows
from fishtail.level.level import STANDARD_GRAVITY
from fishtail.spec.sim_parts import Geometry, Motors
from fishtail.spec.vehicle import VehicleSpec, driven_wheels
from fishtail.vehicle.sim.tables import CURVE_NODES, MOTOR_A_WHEEL, MOTOR_AN_END, ONE_MOTOR, SimParams
from fishtail.vehicle.sim.tyre_parameters import set_tyres, tyre_at_rest

_STEP_RATE = 120.0  # Hz, or a multiple of it for a small car
_SUBSTEPS = 4  # of the wheels and the driveline, in a step that needs them
_SMALL_WHEELBASE = 1.0  # m: under it, times and speeds shrink with the square root of the size

_ENDS = ("front", "rear")
_AIR_DENSITY = 1.225  # kg/m^3
_LOCKED = 1e12  # N m
_LATEST_UPSHIFT = 0.975  # of the limiter


def setup_row(spec: VehicleSpec, params: Rows, wheel_params: Rows) -> Rows:
    table = SimParams.table(1)
    if spec.model != "sim":
        return table
    setup = table[0]
    for part in (spec, spec.engine, spec.gearbox, spec.aids, spec.arcade):
        for name, value in msgspec.structs.asdict(part).items():
            if name in SimParams.dtype.fields and isinstance(value, float | bool):  # type: ignore[operator]
                setup[name] = value
    setup["speed_scale"] = scale = math.sqrt(min(max(spec.wheelbase / _SMALL_WHEELBASE, 0.01), 1.0))
    setup["step_rate"], setup["substeps"] = _STEP_RATE * math.ceil(1 / scale - 0.01), _SUBSTEPS
    set_tyres(setup, spec, params[0], wheel_params)
    if spec.motors:
        _set_motors(setup, spec, spec.motors)
    else:
        _set_engine(setup, spec)
    _set_couplings(setup, spec)
    _set_geometry(setup, spec)
    setup["drive_radius"] = wheel_params["radius"][0 if spec.drivetrain == "front" else -1]
    setup["moving_mass"] = spec.mass + (spec.wheel_inertia / square(wheel_params["radius"])).sum()
    front_x, rear_x = wheel_params["position"][[0, -1], 0]
    setup["drag_factor"] = _AIR_DENSITY / 2 * spec.drag_area
    setup["downforce_factor"] = _AIR_DENSITY / 2 * spec.downforce_area
    setup["downforce_x"] = rear_x + (front_x - rear_x) * spec.downforce_balance
    return table


def describe_in_tune(tuning: Rows, spec: VehicleSpec, wheel_params: Rows, setup: Rows) -> None:
    """The figures that a pilot plans by."""
    ends = [
        tyre_at_rest(spec, tyre, float(wheel_params["rest_load"][wheel]))
        for tyre, wheel in ((spec.front_tyre, 0), (spec.rear_tyre, -1))
    ]
    pull = setup["peak_torque"] * (1.0 if spec.motors else spec.gearbox.efficiency) / spec.wheel_radius
    tuning["sim"], tuning["friction"] = True, min(friction for friction, _, _ in ends)
    tuning["engine_force"], tuning["reverse_force"] = (
        pull * setup["ratios"][:, 0],
        pull * setup["reverse_ratio"],
    )
    tuning["understeer"] = max(1 / ends[0][1] - 1 / ends[1][1], 0.0) / STANDARD_GRAVITY
    tuning["turn_acceleration"], tuning["coast_deceleration"] = spec.arcade.turn_acceleration, 0.0
    tuning["turn_assisted"] = spec.arcade.turn_response > 0
    for name in ("steering_limit", "town_speed", "town_lock", "fast_speed"):
        tuning[name] = getattr(spec.aids, name)


def _torque_nodes(spec: VehicleSpec) -> Floats:
    engine, curve = spec.engine, np.array(spec.engine.torque)
    speeds = np.linspace(engine.idle_speed, engine.limiter_speed, CURVE_NODES)
    nodes: Floats = array_math.interp(speeds, curve[:, 0], curve[:, 1]) * engine.torque_scale
    return nodes


def _set_engine(setup: np.void, spec: VehicleSpec) -> None:
    engine, gearbox = spec.engine, spec.gearbox
    nodes, ratios = _torque_nodes(spec), np.multiply(gearbox.ratios, gearbox.final_drive)
    setup["torque"], setup["peak_torque"] = nodes, nodes.max()
    setup["engine_inertia"], setup["engine_braking"] = engine.inertia, engine.braking
    setup["launch_speed"] = engine.idle_speed + gearbox.launch_speed * (
        engine.limiter_speed - engine.idle_speed
    )
    setup["inverse_rev_range"] = 1 / (engine.limiter_speed - engine.idle_speed)
    setup["gear_count"], setup["reverse_ratio"] = len(ratios), gearbox.reverse_ratio * gearbox.final_drive
    setup["ratios"][: len(ratios)] = ratios

    # Change up where the next gear pulls harder, from there to the limiter.
    speeds = np.linspace(engine.idle_speed, engine.limiter_speed, CURVE_NODES)
    setup["upshift_speeds"] = _LATEST_UPSHIFT * engine.limiter_speed
    for gear, step in enumerate(ratios[1:] / ratios[:-1]):
        keeps_pulling = (
            nodes >= array_math.interp(speeds * step, speeds, nodes) * (speeds * step >= speeds[0]) * step
        )
        setup["upshift_speeds"][gear] = min(speeds[keeps_pulling].max(), setup["upshift_speeds"][gear])


def _set_motors(setup: np.void, spec: VehicleSpec, motors: Motors) -> None:
    """The gearbox has one gear each way, and the rotors turn with the wheels."""
    layout = {driven_wheels(spec): MOTOR_A_WHEEL, 1: ONE_MOTOR}.get(motors.count, MOTOR_AN_END)
    setup["layout"], setup["efficiency"] = layout, motors.efficiency
    setup["gear_count"], setup["ratios"][0], setup["reverse_ratio"] = 1, motors.ratio, motors.ratio
    setup["idle_speed"], setup["limiter_speed"], setup["upshift_speeds"] = 0.0, motors.limiter_speed, math.inf
    setup["motor_torque"], setup["motor_braking"] = (
        motors.torque * motors.ratio,
        motors.braking * motors.ratio,
    )
    setup["motor_power"], setup["motor_limit"] = motors.power, motors.limiter_speed / motors.ratio
    setup["battery_power"], setup["regeneration_power"] = motors.battery_power, motors.regeneration_power

    # Each end has so many motors. The one with the greater share of the drive gets all that they can give.
    front = {"front": 1.0, "rear": 0.0, "all": spec.drive_split}[spec.drivetrain]
    shares, wheels = np.array([front, 1 - front]), np.array([setup[end]["wheel_share"] for end in _ENDS])
    wheels = np.divide(1, wheels, out=np.zeros(2), where=wheels > 0)
    counts = {ONE_MOTOR: shares, MOTOR_AN_END: np.ones(2), MOTOR_A_WHEEL: wheels * (shares > 0)}[layout]
    efforts = np.divide(shares, counts, out=np.zeros(2), where=counts > 0)
    efforts /= efforts.max()
    power = min(motors.power, motors.battery_power * motors.efficiency / array_math.matmul(efforts, counts))
    for end, effort, count in zip(_ENDS, efforts, counts, strict=True):
        tread = setup[end]
        tread["pedal_torque"], tread["pedal_power"] = setup["motor_torque"] * effort, power * effort
        tread["wheel_inertia"] += motors.inertia * square(motors.ratio) * count * tread["wheel_share"]
    setup["peak_torque"] = motors.torque * array_math.matmul(efforts, counts)


def _set_couplings(setup: np.void, spec: VehicleSpec) -> None:
    """Only wheels that share an engine or a motor have a differential between them."""
    differentials = spec.differentials
    couplings = {
        "open": (0, 0),
        "locked": (_LOCKED, 0),
        "limited-slip": (differentials.preload, differentials.locking),
    }
    places = (*_ENDS, "centre") if spec.drivetrain == "all" else (spec.drivetrain,)
    for place in {MOTOR_AN_END: _ENDS, MOTOR_A_WHEEL: ()}.get(setup["layout"], places):
        setup[f"{place}_coupling"] = couplings[getattr(differentials, place)]


def _set_geometry(setup: np.void, spec: VehicleSpec) -> None:
    for end, geometry in zip(_ENDS, (spec.front_geometry, spec.rear_geometry), strict=True):
        for name, value in msgspec.structs.asdict(geometry).items():
            setup[f"{end}_linkage"][name] = value
    setup["front_linkage"]["caster"] = sin(spec.caster)
    setup["has_geometry"] = bool(spec.caster) or not spec.front_geometry == spec.rear_geometry == Geometry()
