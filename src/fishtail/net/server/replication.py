"""What one client is sent: the things nearest to it, and the nearer the more often, within a budget."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from fishtail.city.state.tables import SIT
from fishtail.common.packing import encode
from fishtail.compute.records import Floats, Ints
from fishtail.net.protocol import messages, state_packets
from fishtail.net.protocol.messages import Update
from fishtail.net.server.server_snapshot import A_MISSILE, A_PERSON, ServerSnapshot
from fishtail.net.transport.connection import MAX_DATAGRAM
from fishtail.vehicle.tables import PLATFORM, PROP, TRAILER, VEHICLE
from fishtail.world.events import AnyEvent, Decision
from fishtail.world.files.stored_state import store_entries
from fishtail.world.storage.entries import Entry, spec_digest

RATE = 20.0  # states a second
BUDGET = 54_000  # bytes a second, with every header
RANGE = 250.0  # m

_OVERHEAD = 28 + 40  # bytes of IP, UDP and QUIC round a datagram
_ROOM = MAX_DATAGRAM - state_packets.HEADER.size
_METRES_A_BEAT = 35.0  # each of which makes a thing's samples one state rarer
_RAREST, _AT_REST = 5, 10  # states between two samples
_RESTING_TIME = 0.5  # s
_LOYALTY = 0.9  # of its distance, for what the client has already, so that nothing flickers at the edge
_CHOOSING = 5  # states between two choices of what is in range
_MOST_EVENTS = 24  # in one state, beside those about the client's own


def period_of(hz: float) -> int:
    """Ticks between two states."""
    return max(round(hz / RATE), 1)


class Replicator:
    def __init__(self, census: ServerSnapshot) -> None:
        self._census, self._core = census, census.core
        self._period = period_of(census.core.hz)
        self._edition = self._beats = 0
        self._rows: Ints = np.zeros(0, np.int64)
        self._sent_at: Ints = np.zeros(0, np.int64)
        self._ids: list[int] = []
        self._known: dict[int, Entry | None] = {}  # a person's is None
        self._specs: set[bytes] = set()
        self._told: dict[str, Any] = {}
        self._debt = 0.0  # bytes
        self.centre: Floats = np.array((*census.core.level.spawns[0].at, 0.0)[:3])
        self.events: list[AnyEvent] = []

    def news(self, focus: int, **facts: Any) -> bytes:
        """Call before `states`. It is empty if nothing has changed."""
        census, news = self._census, Update(self._census.tick)
        if (row := census.row_of.get(focus)) is not None:
            self.centre = census.positions[row]
        person = self._core.person(focus)
        own = {focus, person.vehicle if person else focus} - {0}
        if self._edition != census.edition or self._beats % _CHOOSING == 0:
            self._choose(news, own)
            facts["strips"] = self._strips()
        self._beats += 1
        for name, fact in facts.items():
            if self._told.get(name) != fact:
                self._told[name] = fact
                setattr(news, name, fact)
        news.events, self.events = self._events_of_note(own), []
        message = b"" if news == Update(news.tick) else encode(news)
        self._debt += len(message)
        return message

    def states(self, stamp: state_packets.PacketHeader, word: bytes) -> list[bytes]:
        allowance = BUDGET * self._period / self._core.hz
        # News borrows from the states that follow, but never so much that those near stand still.
        repaid = min(self._debt, allowance / 2)
        self._debt = min(self._debt - repaid, BUDGET)
        parts = [word[start : start + _ROOM] for start in range(0, len(word), _ROOM)]
        loads: list[list[int]] = [[] for _ in parts] or [[]]
        room = _ROOM - (len(parts[-1]) if parts else 0)
        left = allowance - repaid - len(word) - len(loads) * (_OVERHEAD + state_packets.HEADER.size)
        sizes, rows, sent = self._census.sizes, self._rows.tolist(), list[int]()
        for place in self._due():
            size = sizes[rows[place]]
            left -= size + (size > room) * (_OVERHEAD + state_packets.HEADER.size)
            if left < 0 and sent:
                break
            if size > room:
                loads.append([])
                room = _ROOM
            room -= size
            loads[-1].append(rows[place])
            sent.append(place)
        self._sent_at[sent] = stamp.tick
        return [
            state_packets.write_state(
                stamp._replace(part=i, parts=len(parts)),
                b"".join(parts[i : i + 1]),
                self._census.samples(load),
            )
            for i, load in enumerate(loads)
        ]

    def _due(self) -> list[int]:
        """Places in `_rows`, the most overdue first."""
        census, leaders = self._census, self._census.leaders[self._rows]
        distances = self._distances(leaders)
        beats = np.minimum(np.ceil(distances / _METRES_A_BEAT + 1e-9), _RAREST)
        beats[census.tick - census.stirred_at[self._rows] > _RESTING_TIME * self._core.hz] = _AT_REST
        lateness = (census.tick - self._sent_at) / (beats * self._period)
        due: list[int] = np.lexsort((distances, -lateness))[: np.count_nonzero(lateness >= 1.0)].tolist()
        return due

    def _distances(self, rows: Ints | slice) -> Floats:
        offsets = self._census.positions[rows] - self.centre
        distances: Floats = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        return np.maximum(distances - self._census.radii[rows], 0.0)

    def _choose(self, news: Update, own: set[int]) -> None:
        census, people = self._census, self._core.people
        distances, kinds = self._distances(slice(None)), census.kinds
        distances[[census.row_of[each] for each in self._ids if each in census.row_of]] *= _LOYALTY
        distances[[census.row_of[each] for each in own if each in census.row_of]] = -1.0
        order = np.flatnonzero(distances < RANGE)
        order = order[np.argsort(distances[order], kind="stable")]
        sorts, chosen = kinds[order], np.zeros(len(kinds), bool)
        chosen[order[sorts == VEHICLE][: messages.MOST_VEHICLES]] = True
        chosen[order[(sorts == PROP) | (sorts == PLATFORM)][: messages.MOST_THINGS]] = True
        chosen[order[sorts == A_MISSILE][: messages.MOST_MISSILES]] = True
        chosen = chosen[census.leaders]
        near, vehicles = order[sorts == A_PERSON], set(census.ids[chosen].tolist())
        seats = (people["vehicle"] * (people["act"] == SIT))[near - census.first_person].tolist()
        chosen[near[[not seat or seat in vehicles for seat in seats]][: messages.MOST_PEOPLE]] = True

        sent_at = dict(zip(self._ids, self._sent_at.tolist(), strict=True))
        self._edition, self._rows = census.edition, np.flatnonzero(chosen)
        self._ids = census.ids[self._rows].tolist()
        announced = census.ids[chosen & (kinds != TRAILER) & (kinds != A_MISSILE)].tolist()
        for each in self._announce(news, announced):
            sent_at.pop(each, None)
        never = census.tick - 1000 * self._period
        self._sent_at = np.array([sent_at.get(each, never) for each in self._ids], np.int64)

    def _announce(self, news: Update, ids: list[int]) -> Iterable[int]:
        """Tell of what comes, goes or changes its spec, and give the ids that now need a sample."""
        entries, before = self._core.body_store.entries, self._known
        self._known = {each: entries.get(each) for each in ids}
        news.gone = [each for each in before if each not in self._known]
        fresh = [
            each for each, entry in self._known.items() if each not in before or before[each] is not entry
        ]
        if len(self._specs) + len(fresh) > messages.MOST_SPECS:
            news.forget_specs, self._specs = True, set()
        for each in fresh:
            yield each
            if (entry := self._known[each]) is None:
                person = self._core.person(each)
                news.people.append((each, person.group if person else 0))
                continue
            digest = spec_digest(entry.spec)[:8]
            if digest not in self._specs:
                self._specs.add(digest)
                news.specs[digest] = store_entries((entry,)).specs[0]
            news.bodies.append((each, digest, entry.group, entry.trailer_id))
            yield entry.trailer_id

    def _strips(self) -> bytes:
        strips = self._core.store.strips.rows
        distances = np.linalg.norm(strips["start"] - self.centre, axis=1) - strips["length"]
        nearest = np.argsort(distances)[: min(np.count_nonzero(distances < RANGE), messages.MOST_STRIPS)]
        return strips[np.sort(nearest)].tobytes()

    def _events_of_note(self, own: set[int]) -> list[AnyEvent]:
        kept, others = [], 0
        for event in self.events:
            ids, point = ids_in(event), getattr(event, "point", None)
            if own & ids or isinstance(event, Decision):
                kept.append(event)
            elif others < _MOST_EVENTS and (
                not ids.isdisjoint(self._ids) or (point and math.dist(point, self.centre) < RANGE)
            ):
                kept.append(event)
                others += 1
        return kept


def ids_in(event: AnyEvent) -> set[int]:
    named = (getattr(event, name, None) for name in ("id", "by", "vehicle", "driver", "hit"))
    return {each for each in (*named, *getattr(event, "ids", ())) if each}
