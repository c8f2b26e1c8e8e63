"""Tyres of the `sim` model: one described by a few figures, and one measured on a test rig."""

from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fishtail.common import checks
from fishtail.common.errors import InputError
from fishtail.compute.records import Floats
from fishtail.spec.chassis import Part
from fishtail.spec.fields import about, quantity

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
    """A `Formula` at one load."""

    shape: float
    peak: Floats
    stiffness: Floats
    curvature: Floats
    skew: float
    slip_shift: Floats
    force_shift: Floats


class Tyre(Part, frozen=True, kw_only=True):
    """A measured tyre, from `load_tyre`. A spec holds all of it, and never needs the file again."""

    name: Annotated[str, about("Its file's name", max_length=200)]
    side: Annotated[Literal["left", "right"], about("The side of the car that it was measured for")]
    nominal_load: Annotated[float, quantity("N", 1, 1e8, "FNOMIN times LFZO")]
    least_load: Load
    greatest_load: Load
    along: Formula
    across: Formula

    def forces(self, slip_ratio: ArrayLike, slip_angle: ArrayLike, load: ArrayLike) -> tuple[Any, Any]:
        """`(fx, fy)` in N and with the file's own signs, for numbers or for arrays.

        Under its least load the forces shrink in proportion, and over its greatest they grow no more.
        """
        given = {"slip_ratio": slip_ratio, "slip_angle": slip_angle, "load": load}
        arrays = [checks.finite_array(name, value, 1e12) for name, value in given.items()]
        try:
            ratio, angle, pressed = np.broadcast_arrays(*arrays)
        except ValueError:
            raise InputError("slip_ratio, slip_angle and load must have shapes that go together") from None
        along, across = self.curves_at(pressed)
        fx, fy = _force(along, ratio, _demand(across, angle)), _force(across, angle, _demand(along, ratio))
        return (float(fx), float(fy)) if not pressed.ndim else (fx, fy)

    def curves_at(self, load: ArrayLike) -> tuple[Curve, Curve]:
        """The Magic Formula's factors along the wheel and across it, under `load` in N."""
        known = np.clip(load, max(self.least_load, 1e-6), self.greatest_load)
        borne, excess = np.clip(load, 0.0, known), known / self.nominal_load - 1
        base, growth, power = self.along.stiffness
        along = (base + growth * excess) * np.exp(np.minimum(power * excess, 20.0))
        most, knee, sharpness = self.across.stiffness
        across = most * np.sin(sharpness * np.arctan((1 + excess) / (knee or 1e-9))) / (1 + excess)
        return _curve(self.along, along, borne, excess), _curve(self.across, across, borne, excess)


def _curve(formula: Formula, stiffness: Floats, load: Floats, excess: Floats) -> Curve:
    def line(terms: tuple[float, ...]) -> Floats:
        return terms[0] + terms[1] * excess

    curvature = line(formula.curvature) + formula.curvature[2] * excess**2
    peak, shifts = (
        np.abs(line(formula.peak)) * load,
        (line(formula.slip_shift), line(formula.force_shift) * load),
    )
    return Curve(formula.shape, peak, stiffness * load, curvature, formula.skew, *shifts)


def normalised_force(demand: Floats, shape: float, curvature: Floats | float) -> Floats:
    """Force over peak force. `demand` is what it would be if the tyre never let go."""
    x = demand / shape
    force: Floats = np.sin(shape * np.arctan(x - curvature * (x - np.arctan(x))))
    return force


def _demand(curve: Curve, slip: Floats) -> Floats:
    return slip * curve.stiffness / np.maximum(curve.peak, 1e-12)


def _force(curve: Curve, slip: Floats, other_demand: Floats) -> Floats:
    shifted = slip + curve.slip_shift
    own = _demand(curve, shifted)
    whole = np.maximum(np.hypot(own, other_demand), 1e-12)
    curvature = np.minimum(curve.curvature * (1 - curve.skew * np.sign(shifted)), 1.0)
    return curve.peak * normalised_force(whole, curve.shape, curvature) * own / whole + curve.force_shift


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
    relaxation_length: Annotated[float, quantity("m", 0.01, 3, "It rolls this far to build side force")] = 0.3
    measured: Annotated[Tyre, about("A .tir file's path, in place of all but grip and relaxation")] | None = (
        None
    )
