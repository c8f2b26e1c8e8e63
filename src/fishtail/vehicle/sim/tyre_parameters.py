"""Turns a `sim` spec's tyres into the `Tread` and the `MeasuredParams` of each end."""

import math

import msgspec
import numpy as np

from fishtail.compute import array_math
from fishtail.compute.elementary import square
from fishtail.compute.records import Rows
from fishtail.level.level import STANDARD_GRAVITY
from fishtail.spec.tyre import Formula, Tyre, TyreSpec, normalised_force
from fishtail.spec.vehicle import VehicleSpec

_LENGTHWAYS_RELAXATION = 0.4  # of that across
_CARCASS_DAMPING = 0.35  # of critical, under a car at rest
_STIFFEST_CARCASS = 0.7  # rad in one of the body's steps; any stiffer would shake it
_NEARLY_PEAK = 0.985
_DEMANDS = np.linspace(0.05, 6.0, 120)
_USUAL_TRAIL = 0.1  # of the wheel's radius


def set_tyres(setup: np.void, spec: VehicleSpec, params: np.void, wheel_params: Rows) -> None:
    mobilities = _mobilities(spec, params, wheel_params)
    for end, tyre, is_front in (("front", spec.front_tyre, True), ("rear", spec.rear_tyre, False)):
        if len(own := wheel_params[wheel_params["front"] == is_front]):
            tread, load = setup[end], float(own["rest_load"].mean())
            tread["wheel_share"], tread["wheel_inertia"] = 1 / len(own), spec.wheel_inertia
            tread["load_sensitivity"], tread["camber_stiffness"] = (
                tyre.load_sensitivity,
                tyre.camber_stiffness,
            )
            usual = _USUAL_TRAIL * own["radius"].mean()
            tread["pneumatic_trail"] = usual if tyre.pneumatic_trail is None else tyre.pneumatic_trail
            if tyre.measured:
                _set_measured(tread, setup[f"{end}_measured"], tyre.measured, tyre.grip)
            else:
                _set_built_in(tread, tyre, spec.friction)
            _set_carcass(tread, tyre_at_rest(spec, tyre, load)[1:], tyre, mobilities, setup["step_rate"])


def tyre_at_rest(spec: VehicleSpec, tyre: TyreSpec, load: float) -> tuple[float, float, float]:
    """Its peak side force, its cornering stiffness and its slip stiffness, each over the load."""
    if tyre.measured is None:
        return spec.friction * tyre.grip, tyre.cornering_stiffness, tyre.slip_stiffness
    along, across = tyre.measured.curves_at(load)
    cornering, slip = (max(abs(float(curve.stiffness)) / load, 0.1) for curve in (across, along))
    return float(across.peak) / load * tyre.grip, cornering, slip


def _mobilities(spec: VehicleSpec, params: np.void, wheel_params: Rows) -> tuple[float, float]:
    """How many times more readily than its mass alone the body gives way to its tyres: along, and across."""
    roll, pitch, yaw = spec.mass / params["inertia"]
    height, shares = spec.centre_of_mass_height, wheel_params["rest_load"] / wheel_params["rest_load"].sum()
    x, y = array_math.matmul(shares, np.square(wheel_params["position"][:, :2]))
    along, across = (
        1 + pitch * square(height * spec.pitch_influence),
        1 + roll * square(height * spec.roll_influence),
    )
    return max(along, yaw * (x + y)), max(across, yaw * (x + y))


def _set_built_in(tread: np.void, tyre: TyreSpec, friction: float) -> None:
    along, across, peak = tread["along"], tread["across"], friction * tyre.grip
    along["shape"], along["curvature"][0] = tyre.slip_shape, tyre.slip_curvature
    across["shape"], across["curvature"][0] = tyre.cornering_shape, tyre.cornering_curvature
    along["peak"][0], across["peak"][0] = peak * tyre.lengthways_grip, peak
    along["stiffness"][0], across["stiffness"][0] = tyre.slip_stiffness, tyre.cornering_stiffness


def _set_carcass(
    tread: np.void,
    stiffnesses: tuple[float, ...],
    tyre: TyreSpec,
    mobilities: tuple[float, float],
    step_rate: float,
) -> None:
    cornering, slip = stiffnesses
    rates = (slip / (_LENGTHWAYS_RELAXATION * tyre.relaxation_length), cornering / tyre.relaxation_length)
    for direction, rate, mobility in zip((tread["along"], tread["across"]), rates, mobilities, strict=True):
        mass = 1 / (STANDARD_GRAVITY * mobility)  # for each newton of load
        direction["spring"] = min(rate, mass * square(_STIFFEST_CARCASS * step_rate))
        direction["damper"] = 2 * _CARCASS_DAMPING * math.sqrt(direction["spring"] * mass)
        forces = normalised_force(_DEMANDS, direction["shape"], min(direction["curvature"][0], 1.0))
        direction["best_demand"] = _DEMANDS[np.argmax(forces >= _NEARLY_PEAK * forces.max())]
        direction["inverse_shape"] = 1 / direction["shape"]


def _set_measured(tread: np.void, terms: np.void, tyre: Tyre, grip: float) -> None:
    """In the kernels a positive slip gives a positive force. In the file it may give a negative one."""
    curves = tyre.curves_at(tyre.nominal_load)
    ratio_sign, angle_sign = (math.copysign(1.0, curve.stiffness) for curve in curves)
    _set_formula(tread["along"], tyre.along, ratio_sign, grip)
    _set_formula(tread["across"], tyre.across, angle_sign, grip)
    terms["nominal_load"], terms["side"] = tyre.nominal_load, 1 if tyre.side == "left" else -1
    terms["least_load"], terms["greatest_load"] = max(tyre.least_load, 1e-6), tyre.greatest_load
    # A file with ISO's slip angle has ISO's camber too. In any other, the thrust shows the sign.
    upright, leaning = tyre.forces(0, 0, tyre.nominal_load, [0.0, 0.01])[1]
    terms["camber_sign"] = -1 if angle_sign > 0 and leaning > upright else 1

    _copy_terms(terms["camber"], tyre.camber)
    terms["camber"]["has_thrust"] = bool(tyre.camber and tyre.camber.thrust is not None)
    terms["camber"]["force_shift"] *= grip
    terms["camber"]["curvature"][0] *= angle_sign
    terms["camber"]["slip_shift"] *= angle_sign
    _copy_terms(terms, tyre.combined)
    for direction, own_sign, other_sign in (
        ("along", ratio_sign, angle_sign),
        ("across", angle_sign, ratio_sign),
    ):
        terms[direction]["fade"][1] *= own_sign
        terms[direction]["slip_shift"] *= other_sign
    terms["side_force_shape"][2] *= ratio_sign
    _copy_terms(terms["aligning"], tyre.aligning)
    for name in ("skew", "slip_shift", "slip_shift_camber"):
        terms["aligning"][name] *= angle_sign
    terms["aligning"]["residual_stiffness"][1] *= angle_sign


def _copy_terms(row: np.void, terms: msgspec.Struct | None) -> None:
    for name, value in msgspec.structs.asdict(terms).items() if terms else ():
        if isinstance(value, msgspec.Struct):
            _copy_terms(row[name], value)
        elif value is not None:
            row[name] = value


def _set_formula(direction: np.void, formula: Formula, sign: float, grip: float) -> None:
    direction["shape"], direction["stiffness"] = formula.shape, formula.stiffness
    direction["curvature"], direction["skew"] = formula.curvature, formula.skew * sign
    direction["peak"], direction["force_shift"] = np.multiply((formula.peak, formula.force_shift), grip)
    direction["slip_shift"] = np.multiply(formula.slip_shift, sign)
