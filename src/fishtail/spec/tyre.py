"""Tyres of the `sim` model: one described by a few figures, and one measured on a test rig."""

from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fishtail.common import checks
from fishtail.common.errors import InputError
from fishtail.compute import array_math
from fishtail.compute.elementary import square
from fishtail.compute.records import Floats
from fishtail.spec import tyre_terms
from fishtail.spec.chassis import Part
from fishtail.spec.fields import about, quantity
from fishtail.spec.tyre_terms import AligningTerms, CamberTerms, CombinedTerms, magic_angle, series

Coefficient = Annotated[float, quantity("", -1e4, 1e4, "Of the Magic Formula")]
Load = Annotated[float, quantity("N", 0, 1e8, "On one tyre")]


class Formula(Part, frozen=True, kw_only=True):
    """The Magic Formula in one direction, at zero camber, with the file's scaling and pressure applied."""

    shape: Annotated[float, quantity("", 0.1, 4, "PCX1 or PCY1")]
    peak: Annotated[tuple[Coefficient, Coefficient], about("PD.1 and PD.2")]
    stiffness: Annotated[tuple[Coefficient, Coefficient, Coefficient], about("PKX1 to 3, or PKY1, 2 and 4")]
    curvature: Annotated[tuple[Coefficient, Coefficient, Coefficient], about("PE.1, PE.2 and PEX3")]
    skew: Annotated[Coefficient, about("PEX4 or PEY3")]
    slip_shift: Annotated[tuple[Coefficient, Coefficient], about("PH.1 and PH.2")]
    force_shift: Annotated[tuple[Coefficient, Coefficient], about("PV.1 and PV.2")]


class Curve(NamedTuple):
    """A `Formula` at one load and camber."""

    shape: float
    peak: Floats
    stiffness: Floats
    curvature: Floats
    skew: Floats  # the curvature is less by this for a positive slip, and more for a negative one
    slip_shift: Floats
    force_shift: Floats


class Tyre(Part, frozen=True, kw_only=True):
    """A measured tyre, from `load_tyre`. A spec holds all of it, and never needs the file again."""

    name: Annotated[str, about("Its file's name", max_length=200)]
    side: Annotated[Literal["left", "right"], about("The side of the car that it was measured for")]
    nominal_load: Annotated[float, quantity("N", 0.001, 1e8, "FNOMIN times LFZO")]
    least_load: Load
    greatest_load: Load
    along: Formula
    across: Formula
    camber: CamberTerms | None = None
    combined: CombinedTerms | None = None
    aligning: AligningTerms | None = None

    def forces(
        self, slip_ratio: ArrayLike, slip_angle: ArrayLike, load: ArrayLike, camber: ArrayLike = 0.0
    ) -> tuple[Any, Any]:
        """`(fx, fy)` in N and with the file's own signs, for numbers or for arrays. Angles are in rad.

        Under its least load the forces shrink in proportion, and over its greatest they grow no more.
        """
        fx, fy, induced = self._forces(*_broadcast(slip_ratio, slip_angle, load, camber))
        return _plain(fx), _plain(fy + induced)

    def aligning_torque(
        self, slip_ratio: ArrayLike, slip_angle: ArrayLike, load: ArrayLike, camber: ArrayLike = 0.0
    ) -> Any:
        """Mz in N m, for the arguments of `forces`. It is 0 if the file has no terms for it."""
        ratio, angle, pressed, lean = _broadcast(slip_ratio, slip_angle, load, camber)
        if not (terms := self.aligning):
            return _plain(np.zeros_like(pressed))
        (borne, excess), (along, across) = self._bearing(pressed), self.curves_at(pressed, lean)
        fx, fy, induced = self._forces(ratio, angle, pressed, lean)
        arm = series(terms.arm, (fy + induced) / self.nominal_load) + series(terms.arm_camber, excess) * lean
        if (
            self.camber and self.camber.thrust is not None
        ):  # From Magic Formula 6 on, camber thrust has no trail.
            fy = self._forces(ratio, angle, pressed, lean, self.curves_at(pressed)[1])[1]
        cornering = np.where(across.stiffness == 0, 1.0, across.stiffness)
        as_angle = along.stiffness / cornering * ratio
        slip = tyre_terms.equivalent_angle(
            angle + across.slip_shift + across.force_shift / cornering, as_angle
        )
        residual = tyre_terms.residual_arm(terms, slip, _demand(across, np.ones(())), excess, lean) * borne
        trail = tyre_terms.pneumatic_trail(terms, angle, as_angle, excess, lean)
        return _plain(residual * array_math.cos(angle) - trail * fy + arm * fx)

    def curves_at(self, load: ArrayLike, camber: ArrayLike = 0.0) -> tuple[Curve, Curve]:
        """The Magic Formula's factors along the wheel and across it, under `load` in N."""
        (borne, excess), lean, terms = (
            self._bearing(load),
            np.asarray(camber, float),
            self.camber or CamberTerms(),
        )
        base, growth, power = self.along.stiffness
        slip = (base + growth * excess) * array_math.exp(np.minimum(power * excess, 20.0))
        most, knee, sharpness = self.across.stiffness
        cornering = most * (1 - terms.stiffness[0] * np.abs(lean)) / (1 + excess)
        knees = knee + terms.stiffness[1] * square(lean)
        cornering *= array_math.sin(
            sharpness * array_math.arctan((1 + excess) / np.where(knees == 0, 1e-9, knees))
        )
        along = _curve(self.along, slip, borne, excess, 1 - terms.peak[0] * square(lean))
        across = _curve(self.across, cornering, borne, excess, 1 - terms.peak[1] * square(lean))

        lift, shift = series(terms.force_shift, excess) * lean, terms.slip_shift * lean
        if terms.thrust is not None:
            shift = (series(terms.thrust, excess) * lean - lift) / np.where(cornering == 0, 1.0, cornering)
        return along, across._replace(
            curvature=across.curvature * (1 + terms.curvature[1] * square(lean)),
            skew=across.skew + across.curvature * terms.curvature[0] * lean,
            slip_shift=across.slip_shift + shift,
            force_shift=across.force_shift + lift * borne,
        )

    def _bearing(self, load: ArrayLike) -> tuple[Floats, Floats]:
        """The load that its forces are in proportion to, and the share over nominal that shapes them."""
        known = np.clip(load, max(self.least_load, 1e-6), self.greatest_load)
        return np.clip(load, 0.0, known), known / self.nominal_load - 1

    def _forces(
        self, ratio: Floats, angle: Floats, load: Floats, camber: Floats, side_curve: Curve | None = None
    ) -> tuple[Floats, Floats, Floats]:
        """Fx, Fy without the part that lengthways slip induces, and that part."""
        along, across = self.curves_at(load, camber)
        across, excess, none = side_curve or across, self._bearing(load)[1], np.zeros_like(load)
        if not (terms := self.combined):
            return (
                _force(along, ratio, _demand(across, angle)),
                _force(across, angle, _demand(along, ratio)),
                none,
            )
        return (
            _force(along, ratio, none) * tyre_terms.weight(terms.along, ratio, angle, excess, camber),
            _force(across, angle, none) * tyre_terms.weight(terms.across, angle, ratio, excess, camber),
            across.peak * tyre_terms.induced_side_force(terms, ratio, angle, excess, camber),
        )


def _broadcast(*arguments: ArrayLike) -> tuple[Floats, Floats, Floats, Floats]:
    names = ("slip_ratio", "slip_angle", "load", "camber")
    arrays = [checks.finite_array(name, value, 1e12) for name, value in zip(names, arguments, strict=True)]
    try:
        ratio, angle, load, camber = np.broadcast_arrays(*arrays)
    except ValueError:
        raise InputError(
            "slip_ratio, slip_angle, load and camber must have shapes that go together"
        ) from None
    return ratio, angle, load, camber


def _plain(values: Floats) -> Any:
    return values if values.ndim else float(values)


def _curve(formula: Formula, stiffness: Floats, load: Floats, excess: Floats, grip: Floats) -> Curve:
    curvature, peak = series(formula.curvature, excess), np.abs(series(formula.peak, excess) * grip) * load
    shifts = series(formula.slip_shift, excess), series(formula.force_shift, excess) * load
    return Curve(formula.shape, peak, stiffness * load, curvature, curvature * formula.skew, *shifts)


def normalised_force(demand: Floats, shape: float, curvature: Floats | float) -> Floats:
    """Force over peak force. `demand` is what it would be if the tyre never let go."""
    return np.asarray(array_math.sin(magic_angle(demand / shape, shape, curvature)))


def _demand(curve: Curve, slip: Floats) -> Floats:
    return slip * curve.stiffness / np.maximum(curve.peak, 1e-12)


def _force(curve: Curve, slip: Floats, other_demand: Floats) -> Floats:
    shifted = slip + curve.slip_shift
    own = _demand(curve, shifted)
    whole = np.maximum(array_math.hypot(own, other_demand), 1e-12)
    curvature = np.minimum(curve.curvature - curve.skew * np.sign(shifted), 1.0)
    share: Floats = normalised_force(whole, curve.shape, curvature) * own / whole
    return curve.peak * share + curve.force_shift


Shape = Annotated[float, quantity("", 1, 1.9, "Pacejka's C: 1 has no peak; more loses more in a slide")]
Curvature = Annotated[float, quantity("", -10, 1, "Pacejka's E: less makes the peak sharper")]


class TyreSpec(Part, frozen=True, kw_only=True):
    """One axle's tyres. The figures hold at the load that each bears at rest."""

    grip: Annotated[float, quantity("", 0, 10, "Multiplies friction, or a measured tyre's own")] = 1.0
    lengthways_grip: Annotated[float, quantity("", 0.1, 10, "Peak along the wheel over that across")] = 1.05
    cornering_stiffness: Annotated[float, quantity("1/rad", 1, 200, "Side force over load, for each rad")] = (
        18.0
    )
    slip_stiffness: Annotated[float, quantity("", 1, 200, "Drive force over load, for each unit of slip")] = (
        22.0
    )
    cornering_shape: Shape = 1.3
    cornering_curvature: Curvature = -0.5
    slip_shape: Shape = 1.5
    slip_curvature: Curvature = 0.3
    load_sensitivity: Annotated[
        float, quantity("", 0, 0.9, "Share of friction and stiffness lost for each share of load gained")
    ] = 0.1
    relaxation_length: Annotated[float, quantity("m", 0.001, 3, "It rolls this far to build side force")] = (
        0.3
    )
    camber_stiffness: Annotated[
        float, quantity("1/rad", 0, 10, "Side force over load, for each rad of lean")
    ] = 1.0
    pneumatic_trail: (
        Annotated[float, quantity("m", 0, 1, "At small slip, if not a tenth of the wheel's radius")] | None
    ) = None
    measured: Annotated[Tyre, about("A .tir file's path, in place of all but grip and relaxation")] | None = (
        None
    )
