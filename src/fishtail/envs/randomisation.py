"""Domain randomisation: variants of some specs with scaled mass and grip."""

from typing import Any

import numpy as np

from fishtail.common import checks
from fishtail.common.errors import InputError, SpecError
from fishtail.compute.records import Floats
from fishtail.spec.vehicle import VehicleSpec

# A new spec takes as long as a thousand ticks, so each range has only this many values.
STEPS = 16


class VehicleRandomiser:
    def __init__(self, specs: list[VehicleSpec], mass_scale: Any, grip_scale: Any) -> None:
        self.specs, self.draws = specs, 2 + (len(specs) > 1)
        self._masses, self._grips = _scales("mass_scale", mass_scale), _scales("grip_scale", grip_scale)
        self._variants = {(kind, 1.0, 1.0): spec for kind, spec in enumerate(specs)}
        self.is_plain = len(specs) == 1 and {*self._masses, *self._grips} == {1.0}
        for kind, spec in enumerate(specs):
            try:
                for end in (0, -1):
                    self._variant(kind, self._masses[end], self._grips[end])
            except SpecError as error:
                raise InputError(f"mass_scale or grip_scale takes the {spec.name} too far: {error}") from None

    def choose(self, draws: Floats) -> list[VehicleSpec]:
        """A spec for each row of `self.draws` numbers from 0 to 1: for the mass, the grip and any vehicle."""
        steps = (draws[:, :2] * STEPS).astype(int).tolist()
        kinds = (draws[:, -1] * len(self.specs)).astype(int).tolist()
        return [
            self._variant(kind, self._masses[mass], self._grips[grip])
            for kind, (mass, grip) in zip(kinds, steps, strict=True)
        ]

    def _variant(self, kind: int, mass: float, grip: float) -> VehicleSpec:
        if (kind, mass, grip) not in self._variants:
            spec = self.specs[kind]
            changes: dict[str, Any] = {"friction": spec.friction * grip}
            if spec.model == "sim":  # A measured tyre ignores `friction`.
                ends = {"front_tyre": spec.front_tyre, "rear_tyre": spec.rear_tyre}
                changes = {end: {"grip": tyre.grip * grip} for end, tyre in ends.items()}
            self._variants[kind, mass, grip] = spec.replace(mass=spec.mass * mass, **changes)
        return self._variants[kind, mass, grip]


def _scales(name: str, given: Any) -> list[float]:
    pair = (given, given) if np.isscalar(given) else given
    low, high = checks.numbers(name, pair, (2,), 0.01, 100)
    if low > high:
        raise InputError(f"{name} must give its lower end first, got ({low:g}, {high:g})")
    scales: list[float] = np.linspace(low, high, STEPS).tolist()
    return scales
