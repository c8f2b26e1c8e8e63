"""The handle on a vehicle of a city."""

from typing import TYPE_CHECKING

import numpy as np

from fishtail.city.context import VehicleRows
from fishtail.city.damage.blasts import light
from fishtail.city.damage.hit_points import hurt_vehicle, repair
from fishtail.city.render_state import HATCH_SPEED
from fishtail.common import checks
from fishtail.world.vehicle import Vehicle

if TYPE_CHECKING:
    from fishtail.city.city import City
    from fishtail.city.person import Person


class CityVehicle(Vehicle):
    __slots__ = ()
    _world: "City"

    @property
    def health(self) -> float:
        return float(self._world._core.cars["health"][self.index])

    @property
    def wrecked(self) -> bool:
        return self.health <= 0.0

    @property
    def burning(self) -> bool:
        return self._car.state.burning

    @property
    def exploded(self) -> bool:
        return self._car.state.exploded

    @property
    def hatch_open(self) -> bool:
        """Whether it has a hatch, and stands."""
        stands = float(np.linalg.norm(self.velocity)) < HATCH_SPEED
        return "hatch" in self.spec.features and stands and not self.wrecked

    @property
    def occupants(self) -> "dict[int, Person]":
        """By seat, the dead too."""
        aboard = sorted((person.seat, person.id) for person in self._world._core.occupants(self._car.id))
        return {seat: self._world.get(person_id) for seat, person_id in aboard}

    @property
    def driver(self) -> "Person | None":
        return self.occupants.get(0)

    def damage(self, hit_points: float, by: "Person | None" = None) -> None:
        amount = checks.number("hit_points", hit_points, 0, 1e9)
        hurt_vehicle(self._world._core, self._car, amount, "other", self._world._culprit(by))

    def ignite(self, by: "Person | None" = None) -> None:
        """Set it on fire, if the rules allow, it has an engine and it is out of the water."""
        light(self._world._core, self._car, self._world._culprit(by))

    def repair(self) -> None:
        """Give it full health and new tyres, and put out any fire, where it stands."""
        repair(self._world._core, self._car)
        for body in filter(None, (self, self.trailer)):
            for number, wheel in enumerate(body.wheels):
                if wheel.flat:
                    body.set_flat(number, False)

    @property
    def _car(self) -> VehicleRows:
        return VehicleRows(self._world._core, self._current())
