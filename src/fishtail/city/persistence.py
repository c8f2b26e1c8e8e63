"""Exposes a city's state to the world's snapshots, recordings and queries."""

from typing import Any

import numpy as np

from fishtail.city.context import CityContext
from fishtail.city.queries import people_targets
from fishtail.city.render_state import render_state_of
from fishtail.city.rules import MAX_STARS
from fishtail.city.state import tables
from fishtail.city.state.item_checks import are_rows_valid
from fishtail.city.state.store import CityConfig, StoredCity, check_numbers
from fishtail.common.errors import FileError
from fishtail.compute.records import Floats, Rows
from fishtail.engine.ragdoll.tables import LIMB_COUNT
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.query_kernels import Targets
from fishtail.world.storage.entries import Entry


class CityPersistence:
    name = "city"
    _is_vital = True  # A snapshot without it would leave people in vehicles that are gone.

    def __init__(self, context: CityContext) -> None:
        self._context, self._store = context, context.store
        self._unpacked: tuple[StoredCity, CityConfig, dict[str, Rows]] | None = None
        self.is_patched = False  # changed by a recording, and not yet validated

    @property
    def state(self) -> StoredCity:
        return self._store.stored()

    @state.setter
    def state(self, stored: StoredCity) -> None:
        assert self._unpacked
        assert self._unpacked[0] is stored
        self._store.load(*self._unpacked[1:])
        simulation, self._unpacked = self._context.simulation, None
        simulation.birth = max(simulation.birth, int(self._store.births.rows["birth"].max(initial=0)))

    def _check_state(self, stored: StoredCity, source: str, physics: Any) -> None:
        config, unpacked = self._store.unpack(stored, source)
        if physics is not None:
            slots = len(physics.tables["controls"]) // self._context.body_store.controls.rows.itemsize
            _check_references(self._context, config, unpacked, physics.entries, slots, source)
        self._unpacked = (stored, config, unpacked)

    def check_patches(self) -> None:
        context, source = self._context, "the recording"
        rows = {name: table.rows for name, table in self._store.tables.items()}
        check_numbers(rows, source)
        _check_references(
            context,
            self._store.config,
            rows,
            context.body_store.frozen_entries(),
            len(context.body_store.vehicle_params.rows),
            source,
        )
        self.is_patched = False

    def _state_digest(self) -> bytes:
        return self._store.digest()

    digest = _state_digest

    def settle(self) -> None:
        self._store.settle()

    def changes(self, whole: bool) -> bytes:
        return self._store.changes(whole)

    def apply_changes(self, changes: bytes) -> None:
        self.is_patched = True
        self._store.apply_changes(changes, "the recording")

    def render_tables(self) -> dict[str, bytes]:
        return render_state_of(self._context, 1.0).to_tables()

    def people_targets(self, group: int | None) -> Targets:
        return people_targets(self._context, group)

    def bystanders(self, group: int) -> tuple[Floats, float]:
        people = self._context.people
        on_foot = (people["act"] != tables.SIT) & (people["group"] == group)
        return people["position"][on_foot], 2 * self._context.rules.person_radius


def _check_references(
    context: CityContext,
    config: CityConfig,
    rows: dict[str, Rows],
    entries: tuple[Entry, ...],
    slots: int,
    source: str,
) -> None:
    """Validate every id and index, because kernels do no bounds checks."""
    people, cars, fixtures = rows["people"], rows["cars"], context.fixtures
    ids, seats = np.zeros(slots, np.int64), {tables.NOBODY: np.inf}
    for entry in entries:
        if isinstance(entry.spec, VehicleSpec):
            ids[entry.index], seats[entry.id] = entry.id, len(entry.spec.seats)
    has_seat = np.isin(people["act"], (tables.BOARD, tables.CARJACK, tables.ENTER, tables.SIT))
    limits = (
        *((people["kind"], len(tables.KINDS)), (people["act"], len(tables.ACTS)), (people["way"], 2)),
        *((people["stars"], MAX_STARS + 1), (people["checkpoint"], 2**31), (people["money"], 2**31)),
        *((people["weapon"], len(config.weapons)), (rows["missiles"]["weapon"], len(config.weapons))),
        *((cars[name], max(len(fixtures.lanes), 1)) for name in ("lane", "next_lane")),
    )
    if not (
        np.array_equal(cars["id"], ids)
        and (np.diff(people["id"], prepend=0) > 0).all()
        and [len(rows[name]) for name in ("births", "ledger", "posts", "lifts")]
        == [len(people), 1, len(fixtures.spawners), len(fixtures.lifts)]
        and all(((column >= 0) & (column < limit)).all() for column, limit in limits)
        and np.array_equal(has_seat, people["vehicle"] != tables.NOBODY)
        and all(0 <= seat < seats.get(vehicle, 0) for vehicle, seat in people[["vehicle", "seat"]].tolist())
        and (len(fixtures.lanes) or not cars["on_lane"].any())
        and np.array_equal(rows["limbs"]["id"], people["id"][people["act"] == tables.DOWN].repeat(LIMB_COUNT))
        and all(are_rows_valid(*table, len(config.weapons), fixtures.missions) for table in rows.items())
        and np.abs(people["velocity"]).max(initial=0.0) < 1e4
        and np.abs(rows["strips"]["length"]).max(initial=0.0) <= 1e3
    ):
        raise FileError(f"{source}: its people and vehicles do not match")
