"""What every city system is given: the tables, the simulation, the clock and the event queue."""

import bisect
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fishtail.city import random_hash
from fishtail.city.level_fixtures import LevelFixtures
from fishtail.city.rules import Rules
from fishtail.city.spatial import spatial_hash
from fishtail.city.state.row_view import row_at
from fishtail.city.state.store import CityStore
from fishtail.city.state.tables import (
    NOBODY,
    PLAYER,
    SIT,
    CarState,
    CityShapes,
    CityState,
    CityTables,
    MoveResult,
    PersonState,
)
from fishtail.city.weapon_definitions import Weapon
from fishtail.compute.kernels import bound_on_first_call
from fishtail.compute.records import Ints, Rows
from fishtail.compute.vectors import Vec3, axes_of, quat, to_world, vec
from fishtail.engine.ragdoll.skeleton import new_ragdoll_scratch
from fishtail.engine.ragdoll.tables import RagdollScratch
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.tables import NO_BODY, BodyParams, BodyState
from fishtail.world.commands import Command, Report
from fishtail.world.events import AnyEvent
from fishtail.world.queries import Queries
from fishtail.world.simulation import Simulation
from fishtail.world.storage.entries import Entry

_rebuild_spatial_hashes = bound_on_first_call(spatial_hash.rebuild_spatial_hashes)


class VehicleRows:
    """A view of one vehicle's table rows. Valid until a body or a person is added or removed."""

    __slots__ = ("body", "entry", "id", "index", "params", "row", "spec", "state")

    def __init__(self, context: "CityContext", entry: Entry) -> None:
        assert isinstance(entry.spec, VehicleSpec)
        body_store = context.body_store
        self.entry, self.id, self.index, self.spec = entry, entry.id, entry.index, entry.spec
        self.row = int(body_store.vehicle_params.rows["body"][entry.index])
        self.body, self.params = context.body_at(self.row)
        self.state = row_at(CarState, context.store.cars, entry.index)

    @property
    def centre(self) -> Vec3:
        """The world position of the chassis centre."""
        return self.point(vec(self.params.centre))

    @property
    def forward(self) -> Vec3:
        return axes_of(quat(self.body.orientation)).forward

    @property
    def ground_speed(self) -> float:
        return math.hypot(self.body.velocity[0], self.body.velocity[1])

    def is_locked_to(self, person: PersonState) -> bool:
        """Whether a garage keeps it for somebody else."""
        return self.state.kept_by not in (NOBODY, person.id)

    def point(self, from_centre_of_mass: Vec3) -> Vec3:
        return vec(self.body.position) + to_world(axes_of(quat(self.body.orientation)), from_centre_of_mass)


class CityContext:
    def __init__(
        self, simulation: Simulation, queries: Queries, store: CityStore, submit: Callable[[Command], None]
    ) -> None:
        self.simulation, self.body_store, self.queries = simulation, simulation.body_store, queries
        self.level, self.fixtures = simulation.level, LevelFixtures(simulation.level)
        self.store, self.submit = store, submit
        self.hz, self.dt = simulation.hz, 1 / simulation.hz
        self.running_tick: int | None = None  # None between ticks
        self.events: list[AnyEvent] = []
        self.overridden_controls: tuple[Ints, Rows] | None = None  # saved while wrecks are braked
        self._revisions = (-1, -1)
        self._arrays: dict[str, Any] = {}
        self._ragdoll_scratch = (self.rules.person_height, new_ragdoll_scratch(self.rules.person_height))

    @property
    def tick(self) -> int:
        """The tick being run, or the last one between ticks."""
        return self.simulation.tick if self.running_tick is None else self.running_tick

    @property
    def rules(self) -> Rules:
        return self.store.config.rules

    @property
    def weapons(self) -> tuple[Weapon, ...]:
        return self.store.config.weapons

    @property
    def people(self) -> Rows:
        return self.store.people.rows

    @property
    def cars(self) -> Rows:
        return self.store.cars.rows

    @property
    def globals(self) -> CityState:
        return row_at(CityState, self.store.tables["ledger"], 0)

    def ticks(self, seconds: float) -> int:
        return max(round(seconds * self.hz), 1)

    def after(self, seconds: float) -> int:
        return self.tick + self.ticks(seconds)

    def is_due(self, period: float) -> bool:
        return self.tick % self.ticks(period) == 0

    def random_unit(self, entity_id: int, draw: int = 0) -> float:
        return random_hash.random_unit(self.globals.seed, self.tick, entity_id, draw)

    def report(self, event: AnyEvent) -> None:
        if self.running_tick is None:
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

    def people_where(self, selected: Rows) -> list[PersonState]:
        return [self.person_at(row) for row in selected.nonzero()[0].tolist()]

    def living_players(self) -> list[PersonState]:
        players = (self.person_at(row) for row in self.players.tolist())
        return [player for player in players if player.health > 0.0]

    def vehicle_of(self, person: PersonState) -> VehicleRows | None:
        """The vehicle that a person sits in."""
        return self.car(person.vehicle) if person.act == SIT else None

    def occupants(self, vehicle_id: int) -> list[PersonState]:
        return self.people_where((self.people["vehicle"] == vehicle_id) & (self.people["act"] == SIT))

    def driver(self, vehicle_id: int) -> PersonState | None:
        return next((person for person in self.occupants(vehicle_id) if person.seat == 0), None)

    def body_at(self, row: int) -> tuple[BodyState, BodyParams]:
        return row_at(BodyState, self.body_store.bodies, row), row_at(
            BodyParams, self.body_store.body_params, row
        )

    def car(self, body_id: int) -> VehicleRows | None:
        """The vehicle with this id, or None. A trailer's id gives its tractor."""
        entry = self.body_store.entries.get(self.body_store.trailer_owners.get(body_id, body_id))
        return VehicleRows(self, entry) if entry and entry.index >= 0 else None

    def flat_tyres(self, car: VehicleRows) -> Rows:
        """A writable flag for each wheel, with its trailer's."""
        store = self.body_store
        flat: Rows = store.wheels.rows["flat"][store.wheels_of(store.rows_of(car.entry))]
        return flat

    def cars_where(self, selected: Rows) -> list[VehicleRows]:
        ids = self.cars["id"][selected].tolist()
        return [VehicleRows(self, self.body_store.entries[car_id]) for car_id in sorted(ids) if car_id]

    def car_positions(self) -> Rows:
        """Centres of mass by vehicle index. Rows at unused indices are meaningless."""
        positions = self.body_store.bodies.rows["position"]
        return (
            positions[self.body_store.vehicle_params.rows["body"]]
            if len(positions)
            else np.zeros((len(self.cars), 3))
        )

    # Kernel arguments, valid until a body or a person is added or removed

    @property
    def tables(self) -> CityTables:
        tables: CityTables = self._cached_arrays()["tables"]
        return tables

    @property
    def shapes(self) -> CityShapes:
        shapes: CityShapes = self._cached_arrays()["shapes"]
        return shapes

    @property
    def ragdoll_scratch(self) -> RagdollScratch:
        if self._ragdoll_scratch[0] != (height := self.rules.person_height):
            self._ragdoll_scratch = (height, new_ragdoll_scratch(height))
        return self._ragdoll_scratch[1]

    @property
    def move_results(self) -> Rows:
        move_results: Rows = self._cached_arrays()["move_results"]
        return move_results

    @property
    def players(self) -> Ints:
        """The players' rows in `people`."""
        players: Ints = self._cached_arrays()["players"]
        return players

    @property
    def has_crowd(self) -> bool:
        return len(self.players) < len(self.people)

    @property
    def car_indices(self) -> Ints:
        """The vehicle index of each body row, or -1 if it is neither a vehicle nor a trailer."""
        indices: Ints = self._cached_arrays()["car_indices"]
        return indices

    def rebuild_spatial_hashes(self) -> None:
        """Rebuild the spatial hashes of bodies and people from their current positions."""
        _rebuild_spatial_hashes(self.tables)

    def _cached_arrays(self) -> dict[str, Any]:
        if self._revisions != (self.body_store.revision, self.store.revision):
            self._revisions = (self.body_store.revision, self.store.revision)
            self._arrays = self._build_arrays()
            _rebuild_spatial_hashes(self._arrays["tables"])
        return self._arrays

    def _build_arrays(self) -> dict[str, Any]:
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
        regions: Any = (self.fixtures.escalators, self.fixtures.pools)
        used, car_indices = np.flatnonzero(vehicle_params["body"] != NO_BODY), np.full(len(bodies), -1)
        car_indices[vehicle_params["body"][used]] = car_indices[
            (vehicle_params["body"] + vehicle_params["towing"])[used]
        ] = used
        return {
            "tables": CityTables._make(
                (
                    *tables,
                    spatial_hash.new_spatial_hash(len(people)),
                    spatial_hash.new_spatial_hash(len(bodies)),
                )
            ),
            "shapes": CityShapes(hulls.hulls, hulls.points, np.zeros((3, 3)), regions[0], regions[1]),
            "move_results": MoveResult.table(len(people)),
            "players": np.flatnonzero(people["kind"] == PLAYER),
            "car_indices": car_indices,
        }
