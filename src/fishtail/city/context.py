"""What every rule of a city works with: its tables, its physics, the time, and a way to act and report."""

import bisect
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fishtail.city import lookup
from fishtail.city.level_fixtures import LevelFixtures
from fishtail.city.rules import Rules
from fishtail.city.state.row_view import row_at
from fishtail.city.state.store import CityStore
from fishtail.city.state.tables import (
    PLAYER,
    SIT,
    CarState,
    CityShapes,
    CityState,
    CityTables,
    MoveResult,
    PersonState,
)
from fishtail.city.weapons.definitions import Weapon
from fishtail.compute.kernels import bound_on_first_call
from fishtail.compute.records import Ints, Rows
from fishtail.compute.vectors import Vec3, axes_of, quat, to_world, vec
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.tables import NO_BODY, BodyParams, BodyState
from fishtail.world.commands import Command, Report
from fishtail.world.events import AnyEvent
from fishtail.world.queries import Queries
from fishtail.world.simulation import Simulation
from fishtail.world.storage.entries import Entry

_refile = bound_on_first_call(lookup.refile)


class VehicleRows:
    """A vehicle as the rules see it. It is good until a body or a person comes or goes."""

    __slots__ = ("body", "entry", "id", "index", "params", "row", "spec", "state")

    def __init__(self, core: "CityContext", entry: Entry) -> None:
        assert isinstance(entry.spec, VehicleSpec)
        body_store = core.body_store
        self.entry, self.id, self.index, self.spec = entry, entry.id, entry.index, entry.spec
        self.row = int(body_store.vehicle_params.rows["body"][entry.index])
        self.body, self.params = core.body_at(self.row)
        self.state = row_at(CarState, core.store.cars, entry.index)

    @property
    def centre(self) -> Vec3:
        """Of its chassis."""
        return self.point(vec(self.params.centre))

    @property
    def forward(self) -> Vec3:
        return axes_of(quat(self.body.orientation)).forward

    @property
    def ground_speed(self) -> float:
        return math.hypot(self.body.velocity[0], self.body.velocity[1])

    def point(self, from_centre_of_mass: Vec3) -> Vec3:
        return vec(self.body.position) + to_world(axes_of(quat(self.body.orientation)), from_centre_of_mass)


class CityContext:
    def __init__(
        self, simulation: Simulation, queries: Queries, store: CityStore, submit: Callable[[Command], None]
    ) -> None:
        self.simulation, self.body_store, self.queries = simulation, simulation.body_store, queries
        self.level, self.layout = simulation.level, LevelFixtures(simulation.level)
        self.store, self.submit = store, submit
        self.hz, self.dt = simulation.hz, 1 / simulation.hz
        self.running: int | None = None  # the tick that is under way
        self.events: list[AnyEvent] = []
        self.held_controls: tuple[Ints, Rows] | None = None  # of wrecks, during the physics
        self._revisions = (-1, -1)
        self._arrays: dict[str, Any] = {}

    @property
    def tick(self) -> int:
        """The one under way, or else the last."""
        return self.simulation.tick if self.running is None else self.running

    @property
    def rules(self) -> Rules:
        return self.store.setup.rules

    @property
    def weapons(self) -> tuple[Weapon, ...]:
        return self.store.setup.weapons

    @property
    def people(self) -> Rows:
        return self.store.people.rows

    @property
    def cars(self) -> Rows:
        return self.store.cars.rows

    @property
    def ledger(self) -> CityState:
        return row_at(CityState, self.store.tables["ledger"], 0)

    def ticks(self, seconds: float) -> int:
        return max(round(seconds * self.hz), 1)

    def after(self, seconds: float) -> int:
        return self.tick + self.ticks(seconds)

    def is_due(self, period: float) -> bool:
        return self.tick % self.ticks(period) == 0

    def chance(self, who: int, draw: int = 0) -> float:
        return lookup.chance(self.ledger.seed, self.tick, who, draw)

    def report(self, event: AnyEvent) -> None:
        if self.running is None:
            self.submit(Report(event))
        else:
            self.events.append(event)

    def person_at(self, row: int) -> PersonState:
        return row_at(PersonState, self.store.people, row)

    def person_row(self, person_id: int) -> int | None:
        ids = self.people["id"]
        row = bisect.bisect_left(ids, person_id)
        return row if row < len(ids) and ids[row] == person_id else None

    def person(self, person_id: int) -> PersonState | None:
        row = self.person_row(person_id) if person_id > 0 else None
        return None if row is None else self.person_at(row)

    def people_where(self, chosen: Rows) -> list[PersonState]:
        return [self.person_at(row) for row in chosen.nonzero()[0].tolist()]

    def occupants(self, vehicle_id: int) -> list[PersonState]:
        return self.people_where((self.people["vehicle"] == vehicle_id) & (self.people["act"] == SIT))

    def driver(self, vehicle_id: int) -> PersonState | None:
        return next((person for person in self.occupants(vehicle_id) if person.seat == 0), None)

    def body_at(self, row: int) -> tuple[BodyState, BodyParams]:
        return row_at(BodyState, self.body_store.bodies, row), row_at(
            BodyParams, self.body_store.body_params, row
        )

    def car(self, body_id: int) -> VehicleRows | None:
        """For a trailer's id, its tractor."""
        entry = self.body_store.entries.get(self.body_store.trailer_owners.get(body_id, body_id))
        return VehicleRows(self, entry) if entry and entry.index >= 0 else None

    def cars_where(self, chosen: Rows) -> list[VehicleRows]:
        ids = self.cars["id"][chosen].tolist()
        return [VehicleRows(self, self.body_store.entries[car_id]) for car_id in sorted(ids) if car_id]

    def car_positions(self) -> Rows:
        """Of the centres of mass, by index. An unused index has any."""
        positions = self.body_store.bodies.rows["position"]
        return (
            positions[self.body_store.vehicle_params.rows["body"]]
            if len(positions)
            else np.zeros((len(self.cars), 3))
        )

    # For kernels, and good until a body or a person comes or goes

    @property
    def scene(self) -> CityTables:
        scene: CityTables = self._current()["scene"]
        return scene

    @property
    def shapes(self) -> CityShapes:
        shapes: CityShapes = self._current()["shapes"]
        return shapes

    @property
    def brushes(self) -> Rows:
        brushes: Rows = self._current()["brushes"]
        return brushes

    @property
    def players(self) -> Ints:
        """Their rows."""
        players: Ints = self._current()["players"]
        return players

    @property
    def has_crowd(self) -> bool:
        return len(self.players) < len(self.people)

    @property
    def car_indices(self) -> Ints:
        """For each body's row; -1 unless it is a vehicle or a trailer."""
        indices: Ints = self._current()["car_indices"]
        return indices

    def refile(self) -> None:
        """Bring the scene's indexes up to date."""
        _refile(self.scene)

    def _current(self) -> dict[str, Any]:
        if self._revisions != (self.body_store.revision, self.store.revision):
            self._revisions = (self.body_store.revision, self.store.revision)
            self._arrays = self._gather()
            _refile(self._arrays["scene"])
        return self._arrays

    def _gather(self) -> dict[str, Any]:
        people, bodies, vehicle_params = (
            self.people,
            self.body_store.bodies.rows,
            self.body_store.vehicle_params.rows,
        )
        tables: Any = (
            self.simulation._options,
            self.store.rules_row,
            people,
            bodies,
            self.body_store.body_params.rows,
        )
        hulls = self.queries.bodies((), None)
        regions: Any = (self.layout.escalators, self.layout.pools)
        used, car_indices = np.flatnonzero(vehicle_params["body"] != NO_BODY), np.full(len(bodies), -1)
        car_indices[vehicle_params["body"][used]] = car_indices[
            (vehicle_params["body"] + vehicle_params["towing"])[used]
        ] = used
        return {
            "scene": CityTables._make(
                (*tables, lookup.new_index(len(people)), lookup.new_index(len(bodies)))
            ),
            "shapes": CityShapes(hulls.hulls, hulls.points, np.zeros((3, 3)), regions[0], regions[1]),
            "brushes": MoveResult.table(len(people)),
            "players": np.flatnonzero(people["kind"] == PLAYER),
            "car_indices": car_indices,
        }
