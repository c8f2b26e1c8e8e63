"""A client's copies of nearby entities. Stale, unknown and malformed samples are dropped here."""

import math
from collections import Counter
from typing import Any, NamedTuple

import msgspec
import numpy as np

from fishtail.city.state.item_checks import are_rows_valid
from fishtail.city.state.store import RECORDS, CityConfig, CityStore, check_numbers
from fishtail.city.state.tables import DOWN, PersonState, ProjectileState, StripState
from fishtail.common.colours import checked_colour
from fishtail.common.errors import FishtailError, NetError
from fishtail.compute.records import Floats, Rows
from fishtail.engine.ragdoll.tables import LIMB_COUNT
from fishtail.engine.tables import LEVEL_KEY, JointState
from fishtail.level.fixtures import Mission
from fishtail.level.level import Level
from fishtail.net.client.interpolation import InterpolationBuffer
from fishtail.net.client.models import ReceivedModels
from fishtail.net.protocol import messages
from fishtail.net.protocol.joint_packets import unpack_joint
from fishtail.net.protocol.state_packets import (
    BODY,
    LIMB,
    MAX_WHEELS,
    PERSON,
    PROJECTILE,
    WHEEL,
    StatePacket,
    are_unit_quaternions,
)
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.tables import BodyParams, BodyState, WheelState
from fishtail.world.files.stored_state import StoredEntries, restore_entries
from fishtail.world.files.validation import check_joints
from fishtail.world.storage.entries import AnySpec, Entry, blueprint_for, with_models

_BODY_KEY_COLUMNS = [
    BODY.column(BodyParams, "id"),
    BODY.column(None, "mark"),
    BODY.column(BodyParams, "wheel_count"),
]
_PROJECTILE_TIMEOUT = 1.0  # s


class BodyDescription(NamedTuple):
    """What the server announced about one body. A trailer has its own."""

    tick: int
    spec_tag: int
    wheel_count: int
    entry: Entry


def body_ids_of(entry: Entry) -> tuple[int, ...]:
    return (entry.id, entry.trailer_id) if entry.trailer_id else (entry.id,)


def wheel_keys(body_id: int, count: int) -> range:
    return range(body_id * MAX_WHEELS, body_id * MAX_WHEELS + count)


class Replicas:
    def __init__(self, level: Level, hz: float, store: CityStore) -> None:
        self._level, self._hz, self._store = level, hz, store
        self.config: CityConfig = store.config
        self.bodies, self.wheels = InterpolationBuffer(BODY.width), InterpolationBuffer(WHEEL.width)
        self.people, self.projectiles = (
            InterpolationBuffer(PERSON.width + LIMB_COUNT * LIMB.width),
            InterpolationBuffer(PROJECTILE.width),
        )
        self.entries: dict[int, Entry] = {}  # bodies that have samples
        self.spec_tags: dict[int, int] = {}  # by body id
        self.groups: dict[int, int] = {}  # by person id
        self.strips: Rows = StripState.table(0)
        self.joints: Rows = JointState.table(0)
        self.row_groups: dict[tuple[str, int], bytes] = {}  # replaced, and never changed
        self._missions = [each for each in level.fixtures if isinstance(each, Mission)]
        self.revision = 0  # rises when `entries` changes
        self.dropped: Counter[str] = Counter()
        self._specs: dict[bytes, AnySpec] = {}
        self._models = ReceivedModels()
        self._descriptions: dict[int, BodyDescription] = {}
        self._unsampled: set[int] = set()
        self._person_ticks: dict[int, int] = {}

    def receive_update(self, update: messages.Update) -> None:
        try:
            self._receive_definitions(update)
            for *_, colour in update.bodies:
                checked_colour(colour)
            if update.rows:
                self._receive_rows(update)
            if update.joints or update.joints_gone:
                self._receive_joints(update)
        except FishtailError as error:
            raise NetError(f"it sent an update that is not valid: {error}") from None
        if update.gone or update.bodies or update.people:
            self._receive_entities(update)

    def receive_state(self, state: StatePacket) -> None:
        tick = state.header.tick
        if len(state.bodies):
            self._receive_bodies(tick, state.bodies, state.wheels)
        if len(people := state.people):
            valid = PERSON.are_valid(people) & are_unit_quaternions(
                people[:, PERSON.column(PersonState, "orientation")]
            )
            is_down, limbs = (
                people[:, PERSON.column(PersonState, "act")] == DOWN,
                np.zeros((len(people), LIMB_COUNT, LIMB.width)),
            )
            limbs[is_down] = state.limbs.reshape(-1, LIMB_COUNT, LIMB.width)
            valid &= ~is_down | (np.abs(np.square(limbs).sum(axis=2) - 1.0) < 0.05).all(axis=1)
            people = np.hstack([people, limbs.reshape(len(people), -1)])
            ids = people[:, PERSON.column(PersonState, "id")].astype(np.int64).tolist()
            kept = self._accepted_samples(
                self.people, tick, ids, [self._person_ticks.get(each) for each in ids], valid
            )
            self.people.add([ids[i] for i in kept], tick, people[kept])
        if len(projectiles := state.projectiles):
            old = [
                key
                for key in self.projectiles.keys
                if self.projectiles.newest_tick(key) < tick - _PROJECTILE_TIMEOUT * self._hz
            ]
            self.projectiles.drop(old)
            ids = projectiles[:, PROJECTILE.column(ProjectileState, "id")].astype(np.int64).tolist()
            since = [0 if len(self.projectiles.keys) < 8 * messages.MAX_PROJECTILES else None] * len(ids)
            kept = self._accepted_samples(
                self.projectiles, tick, ids, since, PROJECTILE.are_valid(projectiles)
            )
            self.projectiles.add([ids[i] for i in kept], tick, projectiles[kept])

    def _accepted_samples(
        self, buffer: InterpolationBuffer, tick: int, ids: list[int], since: Any, valid: Any
    ) -> list[int]:
        """The indices of the samples to keep. `since` has each entity's announcement tick, or None."""
        kept: dict[int, int] = {}
        for place, (key, announced, is_valid) in enumerate(zip(ids, since, valid, strict=True)):
            if announced is None:
                self.dropped["unknown"] += 1
            elif tick < announced or tick <= buffer.newest_tick(key) or key in kept:
                self.dropped["stale"] += 1
            elif not is_valid:
                self.dropped["malformed"] += 1
            else:
                kept[key] = place
        return list(kept.values())

    def _receive_bodies(self, tick: int, bodies: Floats, wheels: Floats) -> None:
        ids, spec_tags, counts = bodies[:, _BODY_KEY_COLUMNS].astype(np.int64).T.tolist()
        owners = np.repeat(np.arange(len(ids)), counts)
        valid = BODY.are_valid(bodies) & are_unit_quaternions(
            bodies[:, BODY.column(BodyState, "orientation")]
        )
        has_surface = wheels[:, WHEEL.column(WheelState, "surface")] < len(self._level.surfaces)
        valid[owners[~(WHEEL.are_valid(wheels) & has_surface)]] = False
        since = [
            description.tick
            if (description := self._descriptions.get(each)) and description[1:3] == (spec_tag, count)
            else None
            for each, spec_tag, count in zip(ids, spec_tags, counts, strict=True)
        ]
        kept = self._accepted_samples(self.bodies, tick, ids, since, valid.tolist())
        firsts = [i for i in kept if ids[i] in self._unsampled]
        self.bodies.add([ids[i] for i in kept], tick, bodies[kept], {ids[i] for i in firsts})
        keys, restarted = (
            [key for i in places for key in wheel_keys(ids[i], counts[i])] for places in (kept, firsts)
        )
        self.wheels.add(
            keys, tick, wheels if len(kept) == len(ids) else wheels[np.isin(owners, kept)], set(restarted)
        )
        for i in firsts:
            self._unsampled.remove(ids[i])
            description = self._descriptions[ids[i]]
            if self._unsampled.isdisjoint(body_ids_of(description.entry)):
                self.entries[description.entry.id], self.spec_tags[description.entry.id] = (
                    description.entry,
                    description.spec_tag,
                )
                self.revision += 1

    def _receive_definitions(self, update: messages.Update) -> None:
        if update.setup is not None:
            self.config = self._store._decode_config(update.setup, "the rules")
        if update.strips is not None:
            if len(update.strips) % StripState.dtype.itemsize:
                raise NetError("its strips are cut short")
            strips = np.frombuffer(update.strips, StripState.dtype)
            check_numbers({"strips": strips}, "the server")
            self.strips = strips
        if update.model:
            self._models.receive(*update.model)
        if update.forget_specs:
            self._specs.clear()
        if len(self._specs) + len(update.specs) > messages.MAX_SPECS:
            raise NetError("it has too many specs")
        for digest, stored in update.specs.items():
            if stored.vehicle:
                stored.vehicle = msgspec.structs.replace(stored.vehicle, name=_name(stored.vehicle))
            (entry,) = restore_entries(StoredEntries([stored], [(1, 0, 0, 0, 0, 0)]), self._level, "a spec")
            # Only a model that was sent has a path here, so a server cannot name a file of this machine.
            self._specs[digest] = with_models(entry.spec, self._models.paths.get)

    def _receive_rows(self, update: messages.Update) -> None:
        groups = dict(self.row_groups)
        for table, owner, content in update.rows:
            if table not in messages.ROW_TABLES or len(content) % RECORDS[table].dtype.itemsize:
                raise NetError("its rows are cut short, or of no known table")
            rows = np.frombuffer(content, RECORDS[table].dtype)
            check_numbers({table: rows}, "the server")
            is_valid = are_rows_valid(table, rows, len(self.config.weapons), self._missions)
            if not is_valid or len(content) > messages.MAX_GROUP_BYTES:
                raise NetError(f"its {table} are out of range")
            groups[table, owner] = content
        self.row_groups = {key: content for key, content in groups.items() if content}
        if len(self.row_groups) > messages.MAX_ROW_GROUPS:
            raise NetError("it has too many rows")

    def _receive_joints(self, update: messages.Update) -> None:
        fresh = [unpack_joint(packed) for packed in update.joints]
        stale = np.isin(self.joints["id"], [*update.joints_gone, *(joint["id"][0] for joint in fresh)])
        joints = np.concatenate([self.joints[~stale], *fresh], dtype=JointState.dtype)
        joints = joints[np.argsort(joints["id"])]
        if len(joints) > messages.MAX_JOINTS:
            raise NetError("it has too many joints")
        keys = {*joints["body_key"].tolist(), *joints["base_key"].tolist()} - {LEVEL_KEY}
        check_joints(joints, keys, 2**31, "the server")
        self.joints, self.revision = joints, self.revision + 1

    def _receive_entities(self, update: messages.Update) -> None:
        if len(update.bodies) > messages.MAX_VEHICLES + messages.MAX_PROPS:
            raise NetError("it sent too many bodies")
        leaving = {*update.gone, *(body[0] for body in update.bodies)}
        self._descriptions = {
            key: each for key, each in self._descriptions.items() if each.entry.id not in leaving
        }
        for each in update.gone:
            for table in (self.entries, self.spec_tags, self.groups, self._person_ticks):
                table.pop(each, None)
        for body in update.bodies:
            self._describe_body(update.tick, *body)
        for person_id, group in update.people:
            self.groups[person_id], self._person_ticks[person_id] = group, update.tick
        owners = {key: each.entry.id for key, each in self._descriptions.items()}
        shown = {key: entry.id for entry in self.entries.values() for key in body_ids_of(entry)}
        if (
            len(set(owners.values())) > messages.MAX_VEHICLES + messages.MAX_PROPS
            or len(self.groups) > messages.MAX_PEOPLE
            or not self.groups.keys().isdisjoint((0, *owners, *shown))
            or any(owners.get(key, owner) != owner for key, owner in shown.items())
        ):
            raise NetError("it sent too many entities, or two with one id")
        self._unsampled &= owners.keys()
        self.bodies.drop([key for key in self.bodies.keys if key not in owners and key not in shown])
        self.wheels.drop([key for key in self.wheels.keys if key // MAX_WHEELS not in self.bodies])
        self.people.drop([key for key in self.people.keys if key not in self.groups])
        self.revision += 1

    def _describe_body(
        self, tick: int, body_id: int, digest: bytes, group: int, trailer_id: int, colour: str | None
    ) -> None:
        if (spec := self._specs.get(digest)) is None:
            raise NetError("it named a spec that it has not sent")
        index = 0 if isinstance(spec, VehicleSpec) else -1
        entry = Entry(body_id, 0, spec, group, index, trailer_id, checked_colour(colour))
        counts, members = blueprint_for(spec).body_params["wheel_count"].tolist(), body_ids_of(entry)
        if len(counts) != len(set(members) - {0} - self._descriptions.keys()) or len(counts) != len(members):
            raise NetError("it sent a body whose ids are not valid")
        for member, count in zip(members, counts, strict=True):
            self._descriptions[member] = BodyDescription(
                tick, int.from_bytes(digest[:2], signed=True), count, entry
            )
            self._unsampled.add(member)


def is_valid_event(value: Any) -> bool:
    """Whether an event's numbers are finite and in range, and its text is printable."""
    if isinstance(value, msgspec.Struct | tuple):
        return all(map(is_valid_event, value if isinstance(value, tuple) else msgspec.structs.astuple(value)))
    if isinstance(value, str):
        return value.isprintable() and len(value) <= 1000
    return value is None or (math.isfinite(value) and abs(value) < 1e15)


def _name(spec: VehicleSpec) -> str:
    return messages.printable_text(spec.name, 200) or "vehicle"
