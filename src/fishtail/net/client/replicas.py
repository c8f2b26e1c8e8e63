"""What a client knows of the things round it. Samples that are stale, unknown or malformed stop here."""

import math
from collections import Counter
from typing import Any, NamedTuple

import msgspec
import numpy as np

from fishtail.city.state.store import CityConfig, CityStore, check_numbers
from fishtail.city.state.tables import PersonState, ProjectileState, StripState
from fishtail.common.errors import FishtailError, NetError
from fishtail.compute.records import Floats, Rows
from fishtail.level.level import Level
from fishtail.net.client.interpolation import InterpolationBuffer
from fishtail.net.protocol import messages
from fishtail.net.protocol.state_packets import (
    BODY,
    MISSILE,
    MOST_WHEELS,
    PERSON,
    WHEEL,
    StatePacket,
    are_turns,
)
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.tables import BodyParams, BodyState, WheelState
from fishtail.world.files.stored_state import StoredEntries, restore_entries
from fishtail.world.storage.entries import AnySpec, Entry, blueprint_for

_BODY_FACTS = [
    BODY.column(BodyParams, "id"),
    BODY.column(None, "mark"),
    BODY.column(BodyParams, "wheel_count"),
]
_MISSILE_MEMORY = 1.0  # s


class BodyDescription(NamedTuple):
    """Of one body: a trailer has its own."""

    tick: int
    mark: int
    wheel_count: int
    entry: Entry


def members_of(entry: Entry) -> tuple[int, ...]:
    return (entry.id, entry.trailer_id) if entry.trailer_id else (entry.id,)


def wheel_keys(body_id: int, count: int) -> range:
    return range(body_id * MOST_WHEELS, body_id * MOST_WHEELS + count)


class Replicas:
    def __init__(self, level: Level, hz: float, store: CityStore) -> None:
        self._level, self._hz, self._store = level, hz, store
        self.setup: CityConfig = store.setup
        self.bodies, self.wheels = InterpolationBuffer(BODY.width), InterpolationBuffer(WHEEL.width)
        self.people, self.missiles = InterpolationBuffer(PERSON.width), InterpolationBuffer(MISSILE.width)
        self.seen: dict[int, Entry] = {}  # those with samples
        self.marks: dict[int, int] = {}  # of those
        self.groups: dict[int, int] = {}  # of people
        self.strips: Rows = StripState.table(0)
        self.edition = 0  # rises when `seen` changes
        self.dropped: Counter[str] = Counter()
        self._specs: dict[bytes, AnySpec] = {}
        self._notices: dict[int, BodyDescription] = {}
        self._unsampled: set[int] = set()
        self._person_ticks: dict[int, int] = {}

    def take_news(self, news: messages.Update) -> None:
        try:
            self._take_facts(news)
        except FishtailError as error:
            raise NetError(f"it sent news that is not valid: {error}") from None
        if news.gone or news.bodies or news.people:
            self._take_cast(news)

    def take_state(self, state: StatePacket) -> None:
        tick = state.stamp.tick
        if len(state.bodies):
            self._take_bodies(tick, state.bodies, state.wheels)
        if len(people := state.people):
            sound = PERSON.are_sound(people) & are_turns(people[:, PERSON.column(PersonState, "orientation")])
            ids = people[:, PERSON.column(PersonState, "id")].astype(np.int64).tolist()
            kept = self._passed(self.people, tick, ids, [self._person_ticks.get(each) for each in ids], sound)
            self.people.add([ids[i] for i in kept], tick, people[kept])
        if len(missiles := state.missiles):
            old = [
                key
                for key in self.missiles.keys
                if self.missiles.newest_tick(key) < tick - _MISSILE_MEMORY * self._hz
            ]
            self.missiles.drop(old)
            ids = missiles[:, MISSILE.column(ProjectileState, "id")].astype(np.int64).tolist()
            since = [0 if len(self.missiles.keys) < 8 * messages.MOST_MISSILES else None] * len(ids)
            kept = self._passed(self.missiles, tick, ids, since, MISSILE.are_sound(missiles))
            self.missiles.add([ids[i] for i in kept], tick, missiles[kept])

    def _passed(
        self, tracks: InterpolationBuffer, tick: int, ids: list[int], since: Any, sound: Any
    ) -> list[int]:
        """The places of the samples to keep. `since` has when each thing was announced, or None."""
        kept: dict[int, int] = {}
        for place, (key, announced, is_sound) in enumerate(zip(ids, since, sound, strict=True)):
            if announced is None:
                self.dropped["unknown"] += 1
            elif tick < announced or tick <= tracks.newest_tick(key) or key in kept:
                self.dropped["stale"] += 1
            elif not is_sound:
                self.dropped["malformed"] += 1
            else:
                kept[key] = place
        return list(kept.values())

    def _take_bodies(self, tick: int, bodies: Floats, wheels: Floats) -> None:
        ids, marks, counts = bodies[:, _BODY_FACTS].astype(np.int64).T.tolist()
        owners = np.repeat(np.arange(len(ids)), counts)
        sound = BODY.are_sound(bodies) & are_turns(bodies[:, BODY.column(BodyState, "orientation")])
        has_surface = wheels[:, WHEEL.column(WheelState, "surface")] < len(self._level.surfaces)
        sound[owners[~(WHEEL.are_sound(wheels) & has_surface)]] = False
        since = [
            notice.tick if (notice := self._notices.get(each)) and notice[1:3] == (mark, count) else None
            for each, mark, count in zip(ids, marks, counts, strict=True)
        ]
        kept = self._passed(self.bodies, tick, ids, since, sound.tolist())
        firsts = [i for i in kept if ids[i] in self._unsampled]
        self.bodies.add([ids[i] for i in kept], tick, bodies[kept], {ids[i] for i in firsts})
        keys, anew = (
            [key for i in places for key in wheel_keys(ids[i], counts[i])] for places in (kept, firsts)
        )
        self.wheels.add(
            keys, tick, wheels if len(kept) == len(ids) else wheels[np.isin(owners, kept)], set(anew)
        )
        for i in firsts:
            self._unsampled.remove(ids[i])
            notice = self._notices[ids[i]]
            if self._unsampled.isdisjoint(members_of(notice.entry)):
                self.seen[notice.entry.id], self.marks[notice.entry.id] = notice.entry, notice.mark
                self.edition += 1

    def _take_facts(self, news: messages.Update) -> None:
        if news.setup is not None:
            self.setup = self._store._decoded_setup(news.setup, "the rules")
        if news.strips is not None:
            if len(news.strips) % StripState.dtype.itemsize:
                raise NetError("its strips are cut short")
            strips = np.frombuffer(news.strips, StripState.dtype)
            check_numbers({"strips": strips}, "the server")
            self.strips = strips
        if news.forget_specs:
            self._specs.clear()
        if len(self._specs) + len(news.specs) > messages.MOST_SPECS:
            raise NetError("it has too many specs")
        for digest, stored in news.specs.items():
            if stored.vehicle:  # A path on the server's disk is none on this one.
                stored.vehicle = msgspec.structs.replace(
                    stored.vehicle, gltf=None, gltf_forward=None, name=_name(stored.vehicle)
                )
            (entry,) = restore_entries(StoredEntries([stored], [(1, 0, 0, 0, 0, 0)]), self._level, "a spec")
            self._specs[digest] = entry.spec

    def _take_cast(self, news: messages.Update) -> None:
        if len(news.bodies) > messages.MOST_VEHICLES + messages.MOST_THINGS:
            raise NetError("it sent too many bodies")
        leaving = {*news.gone, *(body[0] for body in news.bodies)}
        self._notices = {key: each for key, each in self._notices.items() if each.entry.id not in leaving}
        for each in news.gone:
            for table in (self.seen, self.marks, self.groups, self._person_ticks):
                table.pop(each, None)
        for body in news.bodies:
            self._note_body(news.tick, *body)
        for person_id, group in news.people:
            self.groups[person_id], self._person_ticks[person_id] = group, news.tick
        owners = {key: each.entry.id for key, each in self._notices.items()}
        shown = {key: entry.id for entry in self.seen.values() for key in members_of(entry)}
        if (
            len(set(owners.values())) > messages.MOST_VEHICLES + messages.MOST_THINGS
            or len(self.groups) > messages.MOST_PEOPLE
            or not self.groups.keys().isdisjoint((0, *owners, *shown))
            or any(owners.get(key, owner) != owner for key, owner in shown.items())
        ):
            raise NetError("it sent news of too many things, or of two with one id")
        self._unsampled &= owners.keys()
        self.bodies.drop([key for key in self.bodies.keys if key not in owners and key not in shown])
        self.wheels.drop([key for key in self.wheels.keys if key // MOST_WHEELS not in self.bodies])
        self.people.drop([key for key in self.people.keys if key not in self.groups])
        self.edition += 1

    def _note_body(self, tick: int, body_id: int, digest: bytes, group: int, trailer_id: int) -> None:
        if (spec := self._specs.get(digest)) is None:
            raise NetError("it named a spec that it has not sent")
        entry = Entry(body_id, 0, spec, group, 0 if isinstance(spec, VehicleSpec) else -1, trailer_id)
        counts, members = blueprint_for(spec).body_params["wheel_count"].tolist(), members_of(entry)
        if len(counts) != len(set(members) - {0} - self._notices.keys()) or len(counts) != len(members):
            raise NetError("it sent a body whose ids are not valid")
        for member, count in zip(members, counts, strict=True):
            self._notices[member] = BodyDescription(
                tick, int.from_bytes(digest[:2], signed=True), count, entry
            )
            self._unsampled.add(member)


def is_plain(value: Any) -> bool:
    """Whether an event's numbers are of this world, and its text is only text."""
    if isinstance(value, msgspec.Struct | tuple):
        return all(map(is_plain, value if isinstance(value, tuple) else msgspec.structs.astuple(value)))
    if isinstance(value, str):
        return value.isprintable() and len(value) <= 1000
    return value is None or (math.isfinite(value) and abs(value) < 1e15)


def _name(spec: VehicleSpec) -> str:
    return messages.plain(spec.name, 200) or "vehicle"
