"""Measured tyres in the car: the formulas of `spec/tyre.py` and `spec/tyre_terms.py`, four wheels at once.

A wheel on the other side from its file has the mirror image: Fy(slip, camber) = -Fy(-slip, -camber). A car
may have a built-in tyre at one end, whose lanes are worked out too and then dropped.
"""

import math
from typing import NamedTuple

from fishtail.compute.expressions import multiply_add
from fishtail.compute.kernels import kernel
from fishtail.compute.records import Floats
from fishtail.compute.simd import where
from fishtail.compute.vectors import clamp
from fishtail.vehicle.sim.curves import (
    cosine_of_arctangent,
    exponential,
    falloff,
    normalised_force,
    signed_arctangent,
    sine_of_arctangent,
)
from fishtail.vehicle.sim.tables import (
    AligningParams,
    CamberParams,
    Direction,
    MeasuredParams,
    SlipCurve,
    Tread,
    WeightingParams,
    WheelScratch,
)
from fishtail.vehicle.sim.tyres import forward_sliding_of, rolling_of

# Far outside the slips that it was fitted to, a file's weighting may turn negative and drive the car.
_LEAST_WEIGHT, _MOST_WEIGHT = 0.01, 2.0
_MOST_SHIFT = 0.5  # of the load, for a force that no slip opposes
_LEAST_STIFFNESS = 0.1
_LEAST_GRIP = 0.01


class Factors(NamedTuple):
    """The Magic Formula's in one direction. Forces are over the load."""

    peak: float
    stiffness: float
    curvature: float
    skew: float
    slip_shift: float
    force_shift: float


@kernel
def _line(terms: Floats, x: float) -> float:
    return multiply_add(terms[1], x, terms[0])


@kernel
def _parabola(terms: Floats, x: float) -> float:
    return multiply_add(multiply_add(terms[2], x, terms[1]), x, terms[0])


@kernel
def load_measured(
    tread: Tread, terms: MeasuredParams, load: float, left: float, corner: WheelScratch
) -> None:
    """In place of `load_built_in`'s curves. `left` is how far the wheel is to that side."""
    known = clamp(load, terms.least_load, terms.greatest_load)
    corner.measured, corner.weighted = terms.nominal_load > 0.0, terms.along.shape != 0.0
    corner.borne, corner.excess = min(load, known), known / terms.nominal_load - 1.0
    corner.mirror = where(left * terms.side < 0.0, -1.0, 1.0)
    corner.lean = corner.camber * corner.mirror * terms.camber_sign
    _set_curve(corner.along, _forward_factors(tread.along, terms.camber, corner), corner, 1.0)
    _set_curve(
        corner.across, _side_factors(tread.across, terms.camber, corner, corner.lean), corner, corner.mirror
    )


@kernel
def _forward_factors(direction: Direction, camber: CamberParams, corner: WheelScratch) -> Factors:
    excess, way = corner.excess, math.copysign(1.0, corner.roll_speed)
    stiffness = _line(direction.stiffness, excess) * exponential(direction.stiffness[2] * excess)
    curvature = _parabola(direction.curvature, excess)
    return Factors(
        abs(_line(direction.peak, excess) * (1.0 - camber.peak[0] * corner.lean * corner.lean)),
        max(abs(stiffness), _LEAST_STIFFNESS),
        curvature,
        curvature * direction.skew,
        _line(direction.slip_shift, excess) * way,
        _line(direction.force_shift, excess) * way,
    )


@kernel
def _side_factors(direction: Direction, camber: CamberParams, corner: WheelScratch, lean: float) -> Factors:
    """Its own shifts turn round when it rolls backward, and camber's do not."""
    excess, way, squared = corner.excess, math.copysign(1.0, corner.roll_speed), lean * lean
    knee = multiply_add(camber.stiffness[1], squared, direction.stiffness[1])
    most = direction.stiffness[0] * (1.0 - camber.stiffness[0] * abs(lean)) / (1.0 + excess)
    stiffness = max(
        abs(most * sine_of_arctangent(direction.stiffness[2], (1.0 + excess) / knee)), _LEAST_STIFFNESS
    )
    lift, curvature = _line(camber.force_shift, excess) * lean, _line(direction.curvature, excess)
    shift = where(
        camber.has_thrust, (_line(camber.thrust, excess) * lean - lift) / stiffness, camber.slip_shift * lean
    )
    return Factors(
        abs(_line(direction.peak, excess) * (1.0 - camber.peak[1] * squared)),
        stiffness,
        curvature * multiply_add(camber.curvature[1], squared, 1.0),
        curvature * multiply_add(camber.curvature[0], lean, direction.skew),
        multiply_add(_line(direction.slip_shift, excess), way, shift),
        multiply_add(_line(direction.force_shift, excess), way, lift),
    )


@kernel
def _set_curve(contact: SlipCurve, factors: Factors, corner: WheelScratch, mirror: float) -> None:
    own, load = corner.measured, corner.borne
    contact.peak = where(own, factors.peak * load, contact.peak)
    contact.stiffness = where(own, factors.stiffness * load, contact.stiffness)
    contact.curvature = where(own, factors.curvature, contact.curvature)
    contact.skew = where(own, factors.skew * mirror, 0.0)
    contact.sliding_shift = where(
        own, factors.slip_shift * abs(corner.roll_speed) * mirror, contact.sliding_shift
    )
    shift = clamp(factors.force_shift, -_MOST_SHIFT, _MOST_SHIFT)
    contact.force_shift = where(own, shift * load * abs(rolling_of(corner)) * mirror, 0.0)


@kernel
def _slips_of(corner: WheelScratch) -> tuple[float, float]:
    """The slip ratio, and the tangent of the slip angle on its file's side."""
    scale = 1.0 / corner.pace
    return forward_sliding_of(corner) * scale, corner.sliding_across * corner.mirror * scale


@kernel
def combine_slips(terms: MeasuredParams, corner: WheelScratch) -> None:
    """Set what each direction's slip leaves of the other's force, at the wheel's present spin."""
    along, across, (ratio, angle) = corner.along, corner.across, _slips_of(corner)
    along.weight = _weight(terms.along, corner, ratio, angle)
    across.weight = _weight(terms.across, corner, angle, ratio)
    fade, shape, stiffness = terms.side_force_shape
    peak = multiply_add(terms.side_force[2], corner.lean, _line(terms.side_force, corner.excess))
    induced = (
        across.peak * peak * cosine_of_arctangent(fade * angle) * sine_of_arctangent(shape, stiffness * ratio)
    )
    induced = clamp(induced, -_MOST_SHIFT * corner.borne, _MOST_SHIFT * corner.borne)
    corner.induced_force = where(corner.weighted, induced * corner.mirror * abs(rolling_of(corner)), 0.0)
    along.force_shift = along.pure_shift * along.weight
    across.force_shift = multiply_add(across.pure_shift, across.weight, corner.induced_force)


@kernel
def _weight(terms: WeightingParams, corner: WheelScratch, own_slip: float, other_slip: float) -> float:
    stiffness = _line(terms.stiffness, corner.lean * corner.lean)
    stiffness *= cosine_of_arctangent(terms.fade[0] * (own_slip - terms.fade[1]))
    curvature, shift = min(_line(terms.curvature, corner.excess), 1.0), _line(terms.slip_shift, corner.excess)
    share = falloff(stiffness * (other_slip + shift), terms.shape, curvature)
    whole = max(falloff(stiffness * shift, terms.shape, curvature), _LEAST_WEIGHT)
    return where(corner.weighted, clamp(share / whole, _LEAST_WEIGHT, _MOST_WEIGHT), 1.0)


@kernel
def measured_torque(
    tread: Tread, terms: MeasuredParams, corner: WheelScratch, forward: float, side: float, is_leaning: bool
) -> float:
    """The aligning torque, with these forces."""
    aligning, along, across, mirror = terms.aligning, corner.along, corner.across, corner.mirror
    (ratio, angle), rolling = _slips_of(corner), rolling_of(corner)
    as_angle, trailing = along.stiffness / across.stiffness * ratio, mirror * (side - corner.induced_force)
    if is_leaning:
        # From Magic Formula 6 on, camber thrust has no trail.
        thrust = _pure_side_force(tread, terms, corner, angle, corner.lean)
        thrust -= _pure_side_force(tread, terms, corner, angle, 0.0 * corner.lean)
        trailing -= where(terms.camber.has_thrust, thrust * across.weight, 0.0)
    turning = (
        _residual(aligning, corner, angle, as_angle) - _trail(aligning, corner, angle, as_angle) * trailing
    )
    arm = _line(aligning.arm, mirror * side / terms.nominal_load)
    arm += _line(aligning.arm_camber, corner.excess) * corner.lean
    torque = turning * cosine_of_arctangent(angle) * rolling + arm * forward * abs(rolling)
    most = across.peak * corner.radius
    return clamp(torque, -most, most) * mirror


@kernel
def _pure_side_force(
    tread: Tread, terms: MeasuredParams, corner: WheelScratch, angle: float, lean: float
) -> float:
    factors, grip = _side_factors(tread.across, terms.camber, corner, lean), max(corner.grip, _LEAST_GRIP)
    slip, peak = angle + factors.slip_shift, max(factors.peak * grip, 1e-9)
    way = math.copysign(1.0, slip)
    x = abs(slip) * factors.stiffness * corner.across.inverse_shape / peak
    given = normalised_force(x, corner.across.shape, min(factors.curvature - factors.skew * way, 1.0))
    return (peak * given * way + factors.force_shift * grip) * corner.borne


@kernel
def _trail(terms: AligningParams, corner: WheelScratch, angle: float, as_angle: float) -> float:
    excess, lean = corner.excess, corner.lean
    slip = angle + _line(terms.slip_shift, excess) + _line(terms.slip_shift_camber, excess) * lean
    leaning = 1.0 + terms.stiffness_camber[0] * lean + terms.stiffness_camber[1] * abs(lean)
    stiffness = _parabola(terms.stiffness, excess) * leaning / max(corner.grip, _LEAST_GRIP)
    skew = _line(terms.skew, lean) * (2.0 / math.pi) * signed_arctangent(stiffness * terms.shape * slip)
    curvature = min(_parabola(terms.curvature, excess) * (1.0 + skew), 1.0)
    peak = (
        _line(terms.trail, excess) * multiply_add(_line(terms.trail_camber, lean), lean, 1.0) * (1.0 + excess)
    )
    return peak * falloff(stiffness * _equivalent_angle(slip, as_angle), terms.shape, curvature)


@kernel
def _residual(terms: AligningParams, corner: WheelScratch, angle: float, as_angle: float) -> float:
    across, excess, lean = corner.across, corner.excess, corner.lean
    slip = angle + corner.mirror * (across.sliding_shift / corner.pace + across.pure_shift / across.stiffness)
    stiffness = terms.residual_stiffness[0] / max(corner.grip, _LEAST_GRIP)
    stiffness += terms.residual_stiffness[1] * across.demand_rate * corner.pace
    leaning = _line(terms.residual_camber, excess) + _line(terms.residual_camber_squared, excess) * abs(lean)
    peak = multiply_add(leaning, lean, _line(terms.residual, excess)) * corner.borne * corner.grip
    return peak * cosine_of_arctangent(stiffness * _equivalent_angle(slip, as_angle))


@kernel
def _equivalent_angle(slip: float, as_angle: float) -> float:
    return signed_arctangent(math.sqrt(multiply_add(slip, slip, as_angle * as_angle)))
