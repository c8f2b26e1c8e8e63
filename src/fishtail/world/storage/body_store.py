"""The tables of a world, kept in step with its entries.

Bodies and wheels are dense and in the order of their entries' ids, with a trailer straight after its
tractor. Their layout thus follows from the entries alone, whatever came and went before. A vehicle's
index must last, so its tables have holes.
"""

import bisect
import hashlib
import heapq
from collections.abc import Iterable

import numpy as np

from fishtail.collision.cached_rays import NO_FACE
from fishtail.collision.terrain import NO_SURFACE
from fishtail.common.packing import encode
from fishtail.compute.records import Floats, Record, Rows
from fishtail.compute.simd_records import aligned_table
from fishtail.vehicle.parameters import Shape
from fishtail.vehicle.sim.tables import Corner, SimParams
from fishtail.vehicle.tables import (
    AUTOMATIC_GEAR,
    MOST_WHEELS,
    NO_BODY,
    PLATFORM,
    PROP,
    BodyParams,
    BodyState,
    Controls,
    Model,
    Motion,
    Patch,
    Scratch,
    State,
    VehicleParams,
    VehicleState,
    WheelParams,
    WheelState,
)
from fishtail.world.proximity import Handover
from fishtail.world.storage.entries import Entry, blueprint_for, spec_digest

MAX_BODIES = 1_000_000


class GrowingTable:
    """An array of records, in `rows`, with room to grow."""

    def __init__(self, record: type[Record]) -> None:
        self._dtype = record.dtype
        self._bytes = np.zeros((4, record.dtype.itemsize), np.uint8)
        self.rows: Rows = self._typed(0)
        self.memory = self._bytes.reshape(-1).data

    def splice(self, start: int, removed: int, added: int) -> None:
        """Replace `removed` rows from `start` by `added` rows of zeros."""
        count = len(self.rows)
        total, old = count - removed + added, self._bytes
        if total > len(old):
            self._bytes = np.zeros((total + total // 2, old.shape[1]), np.uint8)
            self._bytes[:start] = old[:start]
            self.memory = self._bytes.reshape(-1).data
        self._bytes[start + added : total] = old[start + removed : count]
        self._bytes[start : start + added] = 0
        self.rows = self._typed(total)

    def to_bytes(self) -> bytes:
        return self._bytes[: len(self.rows)].tobytes()

    def load(self, content: bytes) -> None:
        self.memory[: len(content)] = content

    def as_floats(self) -> Floats:
        return self._bytes[: len(self.rows)].reshape(-1).view(np.float64)

    def _typed(self, count: int) -> Rows:
        return self._bytes[:count].reshape(-1).view(self._dtype)


class BodyStore:
    def __init__(self) -> None:
        self.bodies, self.body_params, self.handovers = (
            GrowingTable(BodyState),
            GrowingTable(BodyParams),
            GrowingTable(Handover),
        )
        self.wheels, self.wheel_params = GrowingTable(WheelState), GrowingTable(WheelParams)
        self.vehicles, self.vehicle_params, self.sim_params = (
            GrowingTable(VehicleState),
            GrowingTable(VehicleParams),
            GrowingTable(SimParams),
        )
        self.controls, self.accepted_controls = GrowingTable(Controls), GrowingTable(Controls)
        self.state_tables = {
            "bodies": self.bodies,
            "handovers": self.handovers,
            "wheels": self.wheels,
            "vehicles": self.vehicles,
            "controls": self.controls,
        }
        self.entries: dict[int, Entry] = {}
        self.trailer_owners: dict[int, int] = {}
        self.revision = 0  # rises whenever rows may have moved
        self._rows_found: dict[int, int] = {}  # by id, until rows next move
        self._free_indices: list[int] = []
        self._frozen: tuple[int, tuple[Entry, ...]] = (0, ())
        self._digest = (-1, b"")

    def frozen_entries(self) -> tuple[Entry, ...]:
        """One tuple for each revision, so that snapshots share it."""
        if self._frozen[0] != self.revision:
            self._frozen = (self.revision, tuple(self.entries.values()))
        return self._frozen[1]

    def digest(self) -> bytes:
        if self._digest[0] != self.revision:
            facts = [
                (e.id, spec_digest(e.spec), e.group, e.index, e.trailer_id) for e in self.entries.values()
            ]
            self._digest = (self.revision, hashlib.sha256(encode(facts)).digest())
        return self._digest[1]

    def next_index(self) -> int:
        return self._free_indices[0] if self._free_indices else len(self.vehicle_params.rows)

    def row_of(self, body_id: int) -> int:
        row = self._rows_found.get(body_id)
        if row is None:
            owner = self.trailer_owners.get(body_id, body_id)
            row = bisect.bisect_left(self.body_params.rows["owner"], owner) + (owner != body_id)
            self._rows_found[body_id] = row
        return row

    def rows_of(self, entry: Entry) -> slice:
        """The entry's body, and its trailer's."""
        row = self.row_of(entry.id)
        return slice(row, row + 1 + bool(entry.trailer_id))

    def wheels_of(self, rows: slice) -> slice:
        first, last = self.body_params.rows[rows.start], self.body_params.rows[rows.stop - 1]
        return slice(int(first["first_wheel"]), int(last["first_wheel"] + last["wheel_count"]))

    def shape_at(self, row: int) -> Shape:
        params = self.body_params.rows[row]
        return blueprint_for(self.entries[params["owner"]].spec).shapes[int(params["id"] != params["owner"])]

    def add(self, entry: Entry) -> None:
        """Its id must be new, and its index `next_index()`. Its state starts as zeros."""
        if entry.index == len(self.vehicle_params.rows):
            self._resize_vehicles(entry.index + 1)
        elif entry.index >= 0:
            heapq.heappop(self._free_indices)
        if entry.index >= 0:
            self._clear_vehicle(entry.index)
        is_last = entry.id > next(reversed(self.entries), 0)
        row = len(self.bodies.rows) if is_last else self.row_of(entry.id)
        wheel = len(self.wheels.rows) if is_last else int(self.body_params.rows["first_wheel"][row])
        self._splice(slice(row, row), slice(wheel, wheel), entry)
        if not is_last:
            self.entries = dict(sorted(self.entries.items()))

    def replace(self, entry: Entry) -> None:
        """Give the entry of this id a new spec. Its bodies and wheels start as zeros."""
        old = self.entries[entry.id]
        rows = self.rows_of(old)
        self.trailer_owners.pop(old.trailer_id, None)
        self._splice(rows, self.wheels_of(rows), entry)

    def remove(self, entry: Entry) -> None:
        rows = self.rows_of(entry)
        self._splice(rows, self.wheels_of(rows), None)
        del self.entries[entry.id]
        self.trailer_owners.pop(entry.trailer_id, None)
        if entry.index >= 0:
            self._clear_vehicle(entry.index)
            heapq.heappush(self._free_indices, entry.index)

    def rebuild(self, entries: Iterable[Entry], vehicle_slots: int) -> None:
        """Lay the tables out for `entries`, ready for their state to be loaded."""
        for table in (
            self.bodies,
            self.body_params,
            self.handovers,
            self.wheels,
            self.wheel_params,
            self.vehicle_params,
        ):
            table.splice(0, len(table.rows), 0)
        self._resize_vehicles(vehicle_slots)
        self.vehicle_params.rows["body"] = NO_BODY
        self.entries, self.trailer_owners = {}, {}
        self.revision, self._rows_found = self.revision + 1, {}
        for entry in entries:
            body_count, wheel_count = len(self.bodies.rows), len(self.wheels.rows)
            self._splice(slice(body_count, body_count), slice(wheel_count, wheel_count), entry)
        self._free_indices = np.flatnonzero(self.vehicle_params.rows["body"] == NO_BODY).tolist()

    def tables(self, options: Rows) -> tuple[Model, State, Scratch]:
        """The tables as kernels take them, good until the next revision."""
        decks = self.deck_rows()
        is_platform = self.body_params.rows["kind"][decks] == PLATFORM
        model = (self.body_params, self.wheel_params, self.vehicle_params, self.sim_params)
        state = (self.bodies, self.wheels, self.vehicles, self.controls)
        scratch = (
            decks[is_platform],
            decks[~is_platform],
            np.full(len(self.wheels.rows), NO_FACE, np.int64),
            Motion.table(2),
            aligned_table(Patch, 2 * MOST_WHEELS),
            aligned_table(Corner, MOST_WHEELS),
        )
        return (
            Model._make((options, *(table.rows for table in model))),
            State._make(table.rows for table in state),
            Scratch._make(scratch),
        )

    def deck_rows(self) -> Rows:
        """The platforms and crates."""
        if len(self.entries) == len(self.vehicle_params.rows) - len(self._free_indices):
            return np.zeros(0, np.int64)
        body_params = self.body_params.rows
        return np.flatnonzero((body_params["kind"] >= PROP) & (body_params["surface"] != NO_SURFACE))

    def _resize_vehicles(self, slots: int) -> None:
        for table in (
            self.vehicles,
            self.vehicle_params,
            self.sim_params,
            self.controls,
            self.accepted_controls,
        ):
            kept = min(len(table.rows), slots)
            table.splice(kept, len(table.rows) - kept, slots - kept)

    def _clear_vehicle(self, index: int) -> None:
        for table in (self.vehicles, self.vehicle_params, self.controls, self.accepted_controls):
            table.rows[index : index + 1].view(np.uint8)[:] = 0
        self.vehicle_params.rows["body"][index] = NO_BODY
        self.controls.rows["gear"][index] = self.accepted_controls.rows["gear"][index] = AUTOMATIC_GEAR

    def _splice(self, rows: slice, wheels: slice, entry: Entry | None) -> None:
        blueprint = blueprint_for(entry.spec) if entry else None
        body_count, wheel_count = (
            (len(blueprint.body_params), len(blueprint.wheel_params)) if blueprint else (0, 0)
        )
        if rows.stop < len(self.bodies.rows):
            self.body_params.rows["first_wheel"][rows.stop :] += wheel_count - (wheels.stop - wheels.start)
            later = self.vehicle_params.rows["body"] >= rows.stop
            self.vehicle_params.rows["body"][later] += body_count - (rows.stop - rows.start)
        for table in (self.bodies, self.body_params, self.handovers):
            table.splice(rows.start, rows.stop - rows.start, body_count)
        for table in (self.wheels, self.wheel_params):
            table.splice(wheels.start, wheels.stop - wheels.start, wheel_count)
        self.revision, self._rows_found = self.revision + 1, {}
        if entry is None or blueprint is None:
            return

        self.entries[entry.id] = entry
        self.wheel_params.rows[wheels.start : wheels.start + wheel_count] = blueprint.wheel_params
        body_params = self.body_params.rows[rows.start : rows.start + body_count]
        body_params[:] = blueprint.body_params
        body_params["id"], body_params["owner"], body_params["group"] = (
            (entry.id, entry.trailer_id)[:body_count],
            entry.id,
            entry.group,
        )
        body_params["first_wheel"] = (wheels.start, wheels.start + body_params["wheel_count"][0])[:body_count]
        if entry.trailer_id:
            self.trailer_owners[entry.trailer_id] = entry.id
        if entry.index >= 0:
            self.vehicle_params.rows[entry.index] = blueprint.tune[0]
            if blueprint.tune["sim"][0]:
                self.sim_params.rows[entry.index : entry.index + 1].view(np.uint8)[:] = blueprint.setup.view(
                    np.uint8
                )
            self.vehicle_params.rows["body"][entry.index] = rows.start
