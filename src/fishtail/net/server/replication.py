"""Interest management for one client: nearer entities are sent more often, within a byte budget."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from fishtail.city.state.tables import SIT
from fishtail.common.packing import encode
from fishtail.compute.records import Floats, Ints
from fishtail.net.protocol import messages, state_packets
from fishtail.net.protocol.joint_packets import pack_joints
from fishtail.net.protocol.messages import Update, ids_in
from fishtail.net.protocol.state_packets import snapshot_period
from fishtail.net.server.models import ModelLibrary, ModelSender
from fishtail.net.server.row_groups import RowGroups, row_groups
from fishtail.net.server.server_snapshot import PERSON_KIND, PROJECTILE_KIND, ServerSnapshot
from fishtail.net.transport.connection import MAX_DATAGRAM
from fishtail.vehicle.tables import LEVEL_ID, PLATFORM, PROP, TRAILER
from fishtail.world.events import AnyEvent, Decision
from fishtail.world.files.stored_state import store_entries
from fishtail.world.storage.entries import Entry, model_paths

BUDGET = 54_000  # bytes a second, with every header
RANGE = 250.0  # m

_OVERHEAD = 28 + 40  # bytes of IP, UDP and QUIC round a datagram
_PAYLOAD_BYTES = MAX_DATAGRAM - state_packets.HEADER.size
_METRES_PER_INTERVAL = 35.0  # m of distance that add one snapshot between an entity's samples
_MAX_INTERVAL, _RESTING_INTERVAL = 5, 10  # snapshots between samples
_RESTING_TIME = 0.5  # s
_HYSTERESIS = 0.9  # scales the distance of entities already sent, so none flickers at the edge
_SELECTION_INTERVAL = 5  # snapshots between selections of what is in range
_MAX_EVENTS = 24  # per snapshot, not counting the client's own


class Replicator:
    def __init__(self, snapshot: ServerSnapshot, library: ModelLibrary) -> None:
        self._models = ModelSender(library)
        self._snapshot, self._context = snapshot, snapshot.context
        self._period = snapshot_period(snapshot.context.hz)
        self._revision = self._snapshot_count = 0
        self._rows: Ints = np.zeros(0, np.int64)
        self._sent_at: Ints = np.zeros(0, np.int64)
        self._ids: list[int] = []
        self._known: dict[int, Entry | None] = {}  # a person's is None
        self._specs: set[bytes] = set()
        self._joints: dict[int, bytes] = {}
        self._row_groups: RowGroups = {}
        self._sent_fields: dict[str, Any] = {}
        self._debt = 0.0  # bytes
        self.centre: Floats = np.array((*snapshot.context.level.spawns[0].at, 0.0)[:3])
        self.events: list[AnyEvent] = []

    def build_update(self, focus: int, **fields: Any) -> bytes:
        """The encoded `Update`, or empty bytes if nothing changed. Call this before `build_packets`."""
        snapshot, update = self._snapshot, Update(self._snapshot.tick)
        if (row := snapshot.row_of.get(focus)) is not None:
            self.centre = snapshot.positions[row]
        person = self._context.person(focus)
        own = {focus, person.vehicle if person else focus} - {0}
        is_due = self._snapshot_count % _SELECTION_INTERVAL == 0
        if is_due or self._revision != snapshot.revision:
            self._select_relevant(update, own)
            fields["strips"] = self._strips()
        self._describe_joints(update)
        self._snapshot_count += 1
        for name, value in fields.items():
            if self._sent_fields.get(name) != value:
                self._sent_fields[name] = value
                setattr(update, name, value)
        update.events, self.events = self._relevant_events(own), []
        if is_due or any(focus in ids_in(event) for event in update.events):
            self._describe_rows(update, focus)
        message = b"" if update == Update(update.tick) else encode(update)
        self._debt += len(message)
        return message

    def build_model_update(self) -> bytes:
        """The next part of a model that the client lacks, or empty bytes. It is outside the budget."""
        if not (part := self._models.next_part()):
            return b""
        if part[1]:  # The bodies that have models are announced again.
            for each, entry in self._known.items():
                if entry and model_paths(entry.spec):
                    self._known[each], self._revision = None, -1
        return encode(Update(self._snapshot.tick, model=part))

    def build_packets(self, header: state_packets.PacketHeader, own_state: bytes) -> list[bytes]:
        allowance = BUDGET * self._period / self._context.hz
        # Updates are paid for from later snapshots, but from at most half of each one's budget.
        repaid = min(self._debt, allowance / 2)
        self._debt = min(self._debt - repaid, BUDGET)
        parts = [
            own_state[start : start + _PAYLOAD_BYTES] for start in range(0, len(own_state), _PAYLOAD_BYTES)
        ]
        payloads: list[list[int]] = [[] for _ in parts] or [[]]
        room = _PAYLOAD_BYTES - (len(parts[-1]) if parts else 0)
        left = allowance - repaid - len(own_state) - len(payloads) * (_OVERHEAD + state_packets.HEADER.size)
        sizes, rows, sent = self._snapshot.sizes, self._rows.tolist(), list[int]()
        for place in self._due():
            size = sizes[rows[place]]
            left -= size + (size > room) * (_OVERHEAD + state_packets.HEADER.size)
            if left < 0 and sent:
                break
            if size > room:
                payloads.append([])
                room = _PAYLOAD_BYTES
            room -= size
            payloads[-1].append(rows[place])
            sent.append(place)
        self._sent_at[sent] = header.tick
        return [
            state_packets.write_state(
                header._replace(part=i, parts=len(parts)),
                b"".join(parts[i : i + 1]),
                self._snapshot.samples(payload),
            )
            for i, payload in enumerate(payloads)
        ]

    def _due(self) -> list[int]:
        """The indices into `_rows` that are due a sample, most overdue first."""
        snapshot, owner_rows = self._snapshot, self._snapshot.owner_rows[self._rows]
        distances = self._distances(owner_rows)
        intervals = np.minimum(np.ceil(distances / _METRES_PER_INTERVAL + 1e-9), _MAX_INTERVAL)
        intervals[snapshot.tick - snapshot.changed_at[self._rows] > _RESTING_TIME * self._context.hz] = (
            _RESTING_INTERVAL
        )
        lateness = (snapshot.tick - self._sent_at) / (intervals * self._period)
        due: list[int] = np.lexsort((distances, -lateness))[: np.count_nonzero(lateness >= 1.0)].tolist()
        return due

    def _distances(self, rows: Ints | slice) -> Floats:
        offsets = self._snapshot.positions[rows] - self.centre
        distances: Floats = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        return np.maximum(distances - self._snapshot.radii[rows], 0.0)

    def _select_relevant(self, update: Update, own: set[int]) -> None:
        snapshot, people = self._snapshot, self._context.people
        distances, kinds = self._distances(slice(None)), snapshot.kinds
        distances[[snapshot.row_of[each] for each in self._ids if each in snapshot.row_of]] *= _HYSTERESIS
        distances[[snapshot.row_of[each] for each in own if each in snapshot.row_of]] = -1.0
        order = np.flatnonzero(distances < RANGE)
        order = order[np.argsort(distances[order], kind="stable")]
        sorts, chosen = kinds[order], np.zeros(len(kinds), bool)
        is_whole = snapshot.owner_rows == np.arange(len(kinds))
        chosen[order[(sorts <= TRAILER) & is_whole[order]][: messages.MAX_VEHICLES]] = True
        chosen[order[(sorts == PROP) | (sorts == PLATFORM)][: messages.MAX_PROPS]] = True
        chosen[order[sorts == PROJECTILE_KIND][: messages.MAX_PROJECTILES]] = True
        chosen = chosen[snapshot.owner_rows]
        near, vehicles = order[sorts == PERSON_KIND], set(snapshot.ids[chosen].tolist())
        seats = (people["vehicle"] * (people["act"] == SIT))[near - snapshot.first_person].tolist()
        chosen[near[[not seat or seat in vehicles for seat in seats]][: messages.MAX_PEOPLE]] = True

        sent_at = dict(zip(self._ids, self._sent_at.tolist(), strict=True))
        self._revision, self._rows = snapshot.revision, np.flatnonzero(chosen)
        self._ids = snapshot.ids[self._rows].tolist()
        announced = snapshot.ids[chosen & is_whole & (kinds != PROJECTILE_KIND)].tolist()
        for each in self._announce(update, announced):
            sent_at.pop(each, None)
        never = snapshot.tick - 1000 * self._period
        self._sent_at = np.array([sent_at.get(each, never) for each in self._ids], np.int64)

    def _announce(self, update: Update, ids: list[int]) -> Iterable[int]:
        """Add arrivals, departures and spec changes to the update. Yield the ids that need a new sample."""
        entries, before = self._context.body_store.entries, self._known
        self._known = {each: entries.get(each) for each in ids}
        update.gone = [each for each in before if each not in self._known]
        fresh = [
            each for each, entry in self._known.items() if each not in before or before[each] is not entry
        ]
        if len(self._specs) + len(fresh) > messages.MAX_SPECS:
            update.forget_specs, self._specs = True, set()
        for each in fresh:
            yield each
            if (entry := self._known[each]) is None:
                person = self._context.person(each)
                update.people.append((each, person.group if person else 0))
                continue
            digest, spec = self._models.described(entry.spec)
            if digest not in self._specs:
                self._specs.add(digest)
                update.specs[digest] = store_entries((Entry(each, 0, spec),)).specs[0]
            update.bodies.append((each, digest, entry.group, entry.trailer_id, entry.colour))
            yield entry.trailer_id

    def _describe_joints(self, update: Update) -> None:
        """Add the joints between bodies that the client has, as they come, change and go."""
        joints, before = self._context.body_store.joints.rows, self._joints
        if not (len(joints) or before):
            return
        known = [LEVEL_ID, *self._known]
        is_sent = np.isin(joints["body_key"] // 2, known) & np.isin(joints["base_key"] // 2, known)
        joints = joints[is_sent & ~joints["broken"]]
        self._joints = pack_joints(
            joints[np.argsort(~joints["is_hitch"], kind="stable")[: messages.MAX_JOINTS]]
        )
        update.joints = [packed for each, packed in self._joints.items() if before.get(each) != packed]
        update.joints_gone = [each for each in before if each not in self._joints]

    def _describe_rows(self, update: Update, focus: int) -> None:
        before, groups = self._row_groups, row_groups(self._context, focus, self.centre, self._known)
        update.rows = [(*key, b"") for key in before if key not in groups]
        update.rows += [(*key, rows) for key, rows in groups.items() if before.get(key) != rows]
        self._row_groups = groups

    def _strips(self) -> bytes:
        strips = self._context.store.strips.rows
        distances = np.linalg.norm(strips["start"] - self.centre, axis=1) - strips["length"]
        nearest = np.argsort(distances)[: min(np.count_nonzero(distances < RANGE), messages.MAX_STRIPS)]
        return strips[np.sort(nearest)].tobytes()

    def _relevant_events(self, own: set[int]) -> list[AnyEvent]:
        kept, others = [], 0
        for event in self.events:
            ids, point = ids_in(event), getattr(event, "point", None)
            if own & ids or isinstance(event, Decision):
                kept.append(event)
            elif others < _MAX_EVENTS and (
                not ids.isdisjoint(self._ids) or (point and math.dist(point, self.centre) < RANGE)
            ):
                kept.append(event)
                others += 1
        return kept
