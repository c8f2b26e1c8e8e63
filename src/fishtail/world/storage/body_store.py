"""The tables of a world, kept in step with its entries.

Bodies and wheels are dense and in the order of their entries' ids, with a trailer straight after its
tractor. Their layout thus follows from the entries alone, whatever came and went before. A vehicle's
index must last, so its tables have holes.
"""

import bisect
import hashlib
import heapq
from collections.abc import Iterable

import msgspec
import numpy as np
from numpy.typing import NDArray

from fishtail.collision.cached_rays import NO_FACE
from fishtail.collision.shapes import ConvexShape
from fishtail.collision.tree import Tree
from fishtail.common.packing import encode
from fishtail.compute.records import Ints, Record, Rows
from fishtail.compute.simd_records import aligned_table
from fishtail.engine.tables import LEVEL_KEY, JointState, Manifold, Touch
from fishtail.vehicle.sim.tables import SimParams, WheelScratch
from fishtail.vehicle.tables import (
    AUTOMATIC_GEAR,
    MOST_WHEELS,
    NO_BODY,
    BodyParams,
    BodyState,
    Controls,
    Model,
    Motion,
    Scratch,
    State,
    VehicleParams,
    VehicleState,
    WheelContact,
    WheelParams,
    WheelState,
)
from fishtail.world.storage.body_index import BodyIndex
from fishtail.world.storage.entries import Entry, blueprint_for, spec_digest
from fishtail.world.storage.growing_table import CountedTable, GrowingTable

MAX_BODIES = 1_000_000
STATE_RECORDS: dict[str, type[Record]] = {
    "bodies": BodyState,
    "wheels": WheelState,
    "vehicles": VehicleState,
    "controls": Controls,
    "manifolds": Manifold,
    "touches": Touch,
    "joints": JointState,
}

_GAPPED: dict[str, type[Record]] = {
    "bodies": BodyState,
    "body_params": BodyParams,
    "wheels": WheelState,
    "wheel_params": WheelParams,
    "vehicle_params": VehicleParams,
}
_SPARE_SHAPES = 256


def new_scratch(face_hints: Ints) -> Scratch:
    patches, corners = aligned_table(WheelContact, 2 * MOST_WHEELS), aligned_table(WheelScratch, MOST_WHEELS)
    return Scratch._make((face_hints, aligned_table(Motion, 2), patches, corners))


class _ClosedUp:
    """A table that removals leave gaps in. Reading it closes them, so many removals move each row once."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, store: "BodyStore", owner: type) -> GrowingTable:
        store.close_gaps()
        table: GrowingTable = vars(store)[self._name]
        return table


class BodyStore:
    # While there are no gaps, the store's own attributes hide these.
    bodies = _ClosedUp()
    body_params = _ClosedUp()
    wheels = _ClosedUp()
    wheel_params = _ClosedUp()
    vehicle_params = _ClosedUp()

    def __init__(self, dt: float = 0.0) -> None:
        self._gapped = {name: GrowingTable(record) for name, record in _GAPPED.items()}
        vars(self).update(self._gapped)
        self.vehicles, self.sim_params = GrowingTable(VehicleState), GrowingTable(SimParams)
        self.controls, self.accepted_controls = GrowingTable(Controls), GrowingTable(Controls)
        self.manifolds, self.touches = CountedTable(Manifold), CountedTable(Touch)
        self.joints = CountedTable(JointState)
        self.index = BodyIndex(dt)
        self.entries: dict[int, Entry] = {}
        self.trailer_owners: dict[int, int] = {}
        self.revision = 0  # rises whenever rows may have moved
        self.controls_revision = np.zeros(1, np.int64)  # rises when a row of the controls moves or is freed
        self._shapes: dict[ConvexShape, int] = {}  # with the row of each
        self._removed: list[int] = []  # the ids of those that have left gaps
        self._rows_found: dict[int, int] = {}  # by id, until rows next move
        self._free_indices: list[int] = []
        self._frozen: tuple[int, tuple[Entry, ...]] = (0, ())
        self._digest = (-1, b"")

    @property
    def state_tables(self) -> dict[str, GrowingTable | CountedTable]:
        return {name: getattr(self, name) for name in STATE_RECORDS}

    @property
    def has_props(self) -> bool:
        """Or platforms, or loose trailers."""
        return len(self.entries) > len(self.vehicles.rows) - len(self._free_indices)

    @property
    def has_ground(self) -> bool:
        """Whether wheels may find any body to stand on."""
        return self.has_props or bool(self.body_params.rows["has_deck"].any())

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

    def shapes(self) -> tuple[ConvexShape, ...]:
        """By the numbers that bodies give for them."""
        column = self.body_params.rows["shape"]
        if len(self._shapes) > 2 * len(column) + _SPARE_SHAPES:
            known, (used, column[:]) = list(self._shapes), np.unique(column, return_inverse=True)
            self._shapes = {known[old]: new for new, old in enumerate(used.tolist())}
        return tuple(self._shapes)

    def _number_of(self, shape: ConvexShape) -> int:
        return self._shapes.setdefault(shape, len(self._shapes))

    def tree(self) -> Tree:
        return self.index.tree(self.bodies.rows, self.body_params.rows)

    def mark_written(self, rows: slice | None = None) -> None:
        """Call for bodies whose state is written from outside a tick, or the tick may not look at them."""
        self.index.mark(*(rows or slice(None)).indices(len(self.bodies.rows))[:2])

    def disturb(self, entry: Entry) -> None:
        """Call before an entry is moved or changed: it wakes the props that may lean on it."""
        rows = self.rows_of(entry)
        self._wake_round(np.arange(rows.start, rows.stop))
        self.mark_written(rows)

    def _wake_round(self, rows: Ints) -> None:
        if self.has_props:
            self.index.tree(self.bodies.rows, self.body_params.rows, rows)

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
        if old.trailer_id and not entry.trailer_id:
            self._drop_joints_of(2 * entry.id + 1)
        self.trailer_owners.pop(old.trailer_id, None)
        self._splice(rows, self.wheels_of(rows), entry)
        kept = self.manifolds.rows
        self.manifolds.load(
            kept[(kept["key_a"] // 2 != entry.id) & (kept["key_b"] // 2 != entry.id)].tobytes()
        )

    def paint(self, body_id: int, colour: str | None) -> None:
        if self.entries[body_id].colour != colour:
            self.entries[body_id] = msgspec.structs.replace(self.entries[body_id], colour=colour)
            self._revise()

    def add_joint(self, joint: Rows) -> None:
        """Those that have broken go now, so that they do not pile up."""
        joints = self.joints
        if joints.rows["broken"].any():
            joints.load(joints.rows[~joints.rows["broken"]].tobytes())
        if len(joints.rows) == len(joints.room):
            joints.reserve(2 * len(joints.room) + 4)
            self._revise()
        joints.room[joints.count[0]] = joint[0]
        joints.count += 1
        self.wake_jointed(joint)

    def load_joints(self, joints: Rows) -> None:
        if len(joints) > len(self.joints.room):
            self.joints.reserve(2 * len(joints))
            self._revise()
        self.joints.load(joints.tobytes())

    def drop_joints(self, dropped: NDArray[np.bool_]) -> None:
        self.wake_jointed(self.joints.rows[dropped])
        self.joints.load(self.joints.rows[~dropped].tobytes())

    def wake_jointed(self, joints: Rows) -> None:
        for key in {*joints["body_key"].tolist(), *joints["base_key"].tolist()} - {LEVEL_KEY}:
            row = self.row_of(key // 2) + key % 2
            self.bodies.rows["still_time"][row] = 0.0
            self.mark_written(slice(row, row + 1))

    def _drop_joints_of(self, *keys: int) -> None:
        joints = self.joints.rows
        if (
            len(joints)
            and (dropped := np.isin(joints["body_key"], keys) | np.isin(joints["base_key"], keys)).any()
        ):
            self.drop_joints(dropped)

    def remove(self, entry: Entry) -> None:
        self._drop_joints_of(2 * entry.id, 2 * entry.id + 1)
        for name in _GAPPED:
            vars(self).pop(name, None)
        self._removed.append(entry.id)
        self._revise()
        del self.entries[entry.id]
        self.trailer_owners.pop(entry.trailer_id, None)
        if entry.index >= 0:
            self.controls_revision += 1
            self._clear_vehicle(entry.index)
            heapq.heappush(self._free_indices, entry.index)

    def close_gaps(self) -> None:
        vars(self).update(self._gapped)
        params, vehicle_rows = self.body_params.rows, self.vehicle_params.rows["body"]
        kept, self._removed = ~np.isin(params["owner"], self._removed), []
        self._wake_round(np.flatnonzero(~kept))
        kept_wheels = np.repeat(kept, params["wheel_count"])
        vehicle_rows[:] = np.append(kept.cumsum() - 1, NO_BODY)[vehicle_rows]
        for table in (self.bodies, self.body_params):
            table.keep(kept)
        for table in (self.wheels, self.wheel_params):
            table.keep(kept_wheels)
        params = self.body_params.rows
        params["first_wheel"] = params["wheel_count"].cumsum() - params["wheel_count"]
        self._rows_found = {}
        self.index.reset()

    def rebuild(self, entries: Iterable[Entry], vehicle_slots: int) -> None:
        """Lay the tables out for `entries`, ready for their state to be loaded."""
        for table in (
            self.bodies,
            self.body_params,
            self.wheels,
            self.wheel_params,
            self.vehicle_params,
        ):
            table.splice(0, len(table.rows), 0)
        self._resize_vehicles(vehicle_slots)
        self.vehicle_params.rows["body"] = NO_BODY
        self.entries, self.trailer_owners = {}, {}
        self.index.reset()
        self._revise()
        for entry in entries:
            body_count, wheel_count = len(self.bodies.rows), len(self.wheels.rows)
            self._splice(slice(body_count, body_count), slice(wheel_count, wheel_count), entry)
        self._free_indices = np.flatnonzero(self.vehicle_params.rows["body"] == NO_BODY).tolist()

    def tables(self, options: Rows) -> tuple[Model, State, Scratch]:
        """The tables as kernels take them, good until the next revision."""
        model = (self.body_params, self.wheel_params, self.vehicle_params, self.sim_params)
        state = (self.bodies, self.wheels, self.vehicles, self.controls)
        return (
            Model._make((options, *(table.rows for table in model))),
            State._make(table.rows for table in state),
            new_scratch(np.full(len(self.wheels.rows), NO_FACE, np.int64)),
        )

    def _revise(self) -> None:
        self.revision, self._rows_found = self.revision + 1, {}

    def _resize_vehicles(self, slots: int) -> None:
        self.controls_revision += 1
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
        vehicle_params = self._gapped["vehicle_params"]
        for table in (self.vehicles, vehicle_params, self.controls, self.accepted_controls):
            table.rows[index : index + 1].view(np.uint8)[:] = 0
        vehicle_params.rows["body"][index] = NO_BODY
        self.controls.rows["gear"][index] = self.accepted_controls.rows["gear"][index] = AUTOMATIC_GEAR

    def _splice(self, rows: slice, wheels: slice, entry: Entry) -> None:
        blueprint = blueprint_for(entry.spec)
        body_count, wheel_count = len(blueprint.body_params), len(blueprint.wheel_params)
        if rows.start < len(self.bodies.rows):
            self.index.reset()
            self.body_params.rows["first_wheel"][rows.stop :] += wheel_count - (wheels.stop - wheels.start)
            later = self.vehicle_params.rows["body"] >= rows.stop
            self.vehicle_params.rows["body"][later] += body_count - (rows.stop - rows.start)
        for table in (self.bodies, self.body_params):
            table.splice(rows.start, rows.stop - rows.start, body_count)
        for table in (self.wheels, self.wheel_params):
            table.splice(wheels.start, wheels.stop - wheels.start, wheel_count)
        self._revise()
        self.index.mark(rows.start, rows.start + body_count)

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
        body_params["key"], body_params["vehicle"] = (
            (2 * entry.id, 2 * entry.id + 1)[:body_count],
            entry.index,
        )
        body_params["shape"] = [self._number_of(shape) for shape in blueprint.shapes]
        if entry.trailer_id:
            self.trailer_owners[entry.trailer_id] = entry.id
        if entry.index >= 0:
            self.vehicle_params.rows[entry.index] = blueprint.tuning[0]
            if blueprint.tuning["sim"][0]:
                self.sim_params.rows[entry.index : entry.index + 1].view(np.uint8)[:] = blueprint.setup.view(
                    np.uint8
                )
            self.vehicle_params.rows["body"][entry.index] = rows.start
            self.vehicle_params.rows["setup"][entry.index] = entry.index
