"""A `.tir` file's terms for camber, combined slip and aligning torque, with its scaling and pressure applied.

The equations are those of Pacejka's Tire and Vehicle Dynamics, 3rd edition, section 4.3.2, and of MF-Tyre 5.2
where that differs. `excess` is their dfz, the share by which the load is over the nominal one.
"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from fishtail.compute import array_math
from fishtail.compute.elementary import square
from fishtail.compute.records import Floats
from fishtail.spec.chassis import Part
from fishtail.spec.fields import about, quantity

Term = Annotated[float, quantity("", -1e9, 1e9, "Of the Magic Formula")]
Two = tuple[Term, Term]
Three = tuple[Term, Term, Term]


class CamberTerms(Part, frozen=True, kw_only=True):
    peak: Annotated[Two, about("PDX3 and PDY3")] = (0.0, 0.0)
    stiffness: Annotated[Two, about("PKY3 and PKY5")] = (0.0, 0.0)
    curvature: Annotated[Two, about("PEY4 and PEY5")] = (0.0, 0.0)
    force_shift: Annotated[Two, about("PVY3 and PVY4")] = (0.0, 0.0)
    slip_shift: Annotated[Term, about("PHY3, before Magic Formula 6")] = 0.0
    thrust: Annotated[Two, about("PKY6 and PKY7, from Magic Formula 6 on")] | None = None


class Weighting(Part, frozen=True, kw_only=True):
    """The share G of one direction's force that slip in the other leaves."""

    stiffness: Annotated[Two, about("RB.1, and RBX3 or RBY4")]
    fade: Annotated[Two, about("RB.2 and RBY3")]
    shape: Annotated[Term, about("RC.1")]
    curvature: Annotated[Two, about("RE.1 and RE.2")]
    slip_shift: Annotated[Two, about("RH.1 and RHY2")]


class CombinedTerms(Part, frozen=True, kw_only=True):
    along: Weighting
    across: Weighting
    side_force: Annotated[Three, about("RVY1 to 3")]
    side_force_shape: Annotated[Three, about("RVY4 to 6")]


class AligningTerms(Part, frozen=True, kw_only=True):
    """Lengths are in m."""

    trail: Annotated[Two, about("QDZ1 and QDZ2")]
    trail_camber: Annotated[Two, about("QDZ3 and QDZ4")]
    stiffness: Annotated[Three, about("QBZ1 to 3")]
    stiffness_camber: Annotated[Two, about("QBZ4 and QBZ5")]
    shape: Annotated[Term, about("QCZ1")]
    curvature: Annotated[Three, about("QEZ1 to 3")]
    skew: Annotated[Two, about("QEZ4 and QEZ5")]
    slip_shift: Annotated[Two, about("QHZ1 and QHZ2")]
    slip_shift_camber: Annotated[Two, about("QHZ3 and QHZ4")]
    residual: Annotated[Two, about("QDZ6 and QDZ7")]
    residual_camber: Annotated[Two, about("QDZ8 and QDZ9")]
    residual_camber_squared: Annotated[Two, about("QDZ10 and QDZ11")]
    residual_stiffness: Annotated[Two, about("QBZ9 and QBZ10")]
    arm: Annotated[Two, about("SSZ1 and SSZ2")]
    arm_camber: Annotated[Two, about("SSZ3 and SSZ4")]


def series(terms: Sequence[float], x: Floats) -> Floats:
    """terms[0] + terms[1] x + terms[2] x^2 and so on."""
    return np.asarray(np.polyval(terms[::-1], x))


def magic_angle(x: Floats, shape: float, curvature: Floats | float) -> Floats:
    """C atan(x - E (x - atan x)), where x is B times the slip."""
    angle: Floats = shape * array_math.arctan(x - curvature * (x - array_math.arctan(x)))
    return angle


def weight(terms: Weighting, own_slip: Floats, other_slip: Floats, excess: Floats, camber: Floats) -> Floats:
    stiffness = series(terms.stiffness, square(camber)) / array_math.hypot(
        1, terms.fade[0] * (own_slip - terms.fade[1])
    )
    curvature, shift = np.minimum(series(terms.curvature, excess), 1), series(terms.slip_shift, excess)
    share, whole = (
        array_math.cos(magic_angle(stiffness * slip, terms.shape, curvature))
        for slip in (other_slip + shift, shift)
    )
    result: Floats = share / whole
    return result


def induced_side_force(
    terms: CombinedTerms, ratio: Floats, angle: Floats, excess: Floats, camber: Floats
) -> Floats:
    """SVyk, which lengthways slip brings, over the peak side force."""
    fade, shape, stiffness = terms.side_force_shape
    peak = (series(terms.side_force[:2], excess) + terms.side_force[2] * camber) / array_math.hypot(
        1, fade * angle
    )
    share: Floats = peak * array_math.sin(shape * array_math.arctan(stiffness * ratio))
    return share


def pneumatic_trail(
    terms: AligningTerms, angle: Floats, as_angle: Floats, excess: Floats, camber: Floats
) -> Floats:
    """`as_angle` is the slip angle that asks as much of the tyre as its slip ratio does."""
    shifted = angle + series(terms.slip_shift, excess) + series(terms.slip_shift_camber, excess) * camber
    signed, unsigned = terms.stiffness_camber
    stiffness = series(terms.stiffness, excess) * (1 + signed * camber + unsigned * np.abs(camber))
    skew = series(terms.skew, camber) * (2 / np.pi) * array_math.arctan(stiffness * terms.shape * shifted)
    curvature = np.minimum(series(terms.curvature, excess) * (1 + skew), 1)
    peak = series(terms.trail, excess) * series((1, *terms.trail_camber), camber) * (1 + excess)
    slip = equivalent_angle(shifted, as_angle)
    trail: Floats = (
        peak * array_math.cos(magic_angle(stiffness * slip, terms.shape, curvature)) * array_math.cos(angle)
    )
    return trail


def residual_arm(
    terms: AligningTerms, slip: Floats, sharpness: Floats, excess: Floats, camber: Floats
) -> Floats:
    """The residual torque over the load. `sharpness` is the side force's B times its C."""
    leaning = series(terms.residual_camber, excess) + series(terms.residual_camber_squared, excess) * abs(
        camber
    )
    stiffness = series(terms.residual_stiffness, sharpness)
    arm: Floats = (series(terms.residual, excess) + leaning * camber) / array_math.hypot(1, stiffness * slip)
    return arm


def equivalent_angle(angle: Floats, as_angle: Floats) -> Floats:
    both: Floats = array_math.arctan(array_math.hypot(array_math.tan(angle), as_angle))
    return both
