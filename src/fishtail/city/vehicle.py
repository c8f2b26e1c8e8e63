"""The handle on a vehicle of a city."""

import math
from typing import Any, Protocol

import numpy as np

from fishtail.city.context import VehicleRows
from fishtail.city.damage.blasts import ignite
from fishtail.city.economy.items import item_named
from fishtail.city.economy.trunks import cargo_of, load_trunk
from fishtail.city.handle_owner import CityHandleOwner
from fishtail.city.hit_points import hurt_vehicle, repair
from fishtail.city.render_state import HATCH_SPEED
from fishtail.common import checks
from fishtail.common.errors import InputError
from fishtail.compute.records import Floats
from fishtail.world.vehicle import Vehicle


class PersonHandle(Protocol):
    """Stands for `Person`, whose module imports this one."""

    @property
    def id(self) -> int: ...


class CityVehicle(Vehicle):
    """A `Vehicle` in a `City`, from `City.spawn`. It also has hit points, occupants and fire."""

    __slots__ = ()
    _world: CityHandleOwner

    @property
    def health(self) -> float:
        """The hit points left, from `rules.vehicle_health` down to 0."""
        return float(self._world._context.cars["health"][self.index])

    @property
    def wrecked(self) -> bool:
        """Whether health is 0. A wreck ignores its controls and cannot be entered until it is repaired."""
        return self.health <= 0.0

    @property
    def burning(self) -> bool:
        """Whether it is on fire, either before its explosion or in the blaze afterward."""
        return self._car.state.burning

    @property
    def exploded(self) -> bool:
        """Whether it has blown up since it was last repaired."""
        return self._car.state.exploded

    @property
    def hatch_open(self) -> bool:
        """Whether it has a serving hatch, is at rest and is not wrecked."""
        stands = math.hypot(*self.velocity) < HATCH_SPEED
        return "hatch" in self.spec.features and stands and not self.wrecked

    @property
    def occupants(self) -> dict[int, Any]:
        """Each seated `Person` by seat index, including the dead."""
        aboard = sorted((person.seat, person.id) for person in self._world._context.occupants(self._car.id))
        return {seat: self._world.get(person_id) for seat, person_id in aboard}

    @property
    def driver(self) -> Any:
        """The `Person` in seat 0, or None."""
        return self.occupants.get(0)

    @property
    def trunk(self) -> list[tuple[str, int]]:
        """The name and the amount of each item in its trunk, which has `spec.trunk_slots` places."""
        context = self._world._context
        return [(item.name_in(context.weapons), item.amount) for item in cargo_of(context, self._car.id)]

    @property
    def dents(self) -> Floats:
        """A row for each dent, in metres: x, y and z in the vehicle's frame, and its depth."""
        dents = self._world._context.store.dents.rows
        own = dents[dents["vehicle"] == self._car.id]
        return np.column_stack([own["point"], own["depth"]])

    @property
    def kept_by(self) -> Any:
        """The `Person` for whom a garage keeps it, or None."""
        owner = self._car.state.kept_by
        return self._world.get(owner) if self._world._context.person(owner) else None

    def stow(self, item: str, amount: int | None = None) -> None:
        """Put an item, as for `Pickup`, in its trunk. Raises `InputError` if that is full."""
        if not load_trunk(self._world._context, self._car, item_named(self._world._context, item, amount)):
            raise InputError(f"the trunk of vehicle {self.id} is full, with {self.spec.trunk_slots} slots")

    def damage(self, hit_points: float, by: PersonHandle | None = None) -> None:
        """Take away hit points now, if `rules.damage` is on. Events name the person `by` as the cause."""
        amount = checks.number("hit_points", hit_points, 0, 1e9)
        hurt_vehicle(self._world._context, self._car, amount, "other", self._world._attacker_id(by))

    def ignite(self, by: PersonHandle | None = None) -> None:
        """Set it on fire, unless the rules forbid that, or it has no engine, is in water or has exploded.

        Events name the person `by` as the cause of the fire and of its explosion.
        """
        ignite(self._world._context, self._car, self._world._attacker_id(by))

    def repair(self) -> None:
        """Restore full health, mend dents and flat tyres, and put out any fire. The vehicle does not move."""
        repair(self._world._context, self._car)
        for body in filter(None, (self, self.trailer)):
            for number, wheel in enumerate(body.wheels):
                if wheel.flat:
                    body.set_flat(number, False)

    @property
    def _car(self) -> VehicleRows:
        return VehicleRows(self._world._context, self._current())
