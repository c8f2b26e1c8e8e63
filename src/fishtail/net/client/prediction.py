"""Prediction: a small city with the player in it, and what it may touch, run ahead of the server."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from fishtail.city.state.replica import CityReplica
from fishtail.city.state.tables import BOARD, CARJACK, ENTER, EXIT, SIT, CarState, PersonState
from fishtail.compute.records import Floats, Rows
from fishtail.compute.vectors import ZERO, Quat, Vec3, blend, clamp, compose, dot, length, vec
from fishtail.net.client.replicas import Replicas, members_of, wheel_keys
from fishtail.net.protocol.authoritative_state import (
    OWN_BODY,
    OWN_PERSON,
    OWN_VEHICLE,
    OWN_WHEEL,
    AuthoritativeState,
)
from fishtail.net.protocol.player_input import MOST_CHANGES, Change, PlayerInput, obey
from fishtail.net.protocol.state_packets import BODY, WHEEL
from fishtail.vehicle.tables import BodyState, Controls, VehicleState, WheelState
from fishtail.world.events import AnyEvent, Collision, Landed
from fishtail.world.storage.entries import Entry, blueprint_for

COMPANY_GAP = 8.0  # m between two bodies' bounding balls, within which the other is simulated too

_MOST_COMPANY = 8
_FORESIGHT = 0.4  # s, at the speed that a gap may close at
_SMOOTHING = 0.1  # s, in which what is left of a correction falls to 1/e
_TELEPORT = 5.0  # m, past which a correction is not smoothed
_SERVERS_ACTS = (BOARD, CARJACK, ENTER, EXIT)
_NO_TURN = Quat(0.0, 0.0, 0.0, 1.0)
_POSITION, _VELOCITY, _ORIENTATION = (
    BODY.column(BodyState, name) for name in ("position", "velocity", "orientation")
)


class Offset(NamedTuple):
    """From where something is predicted to where it is drawn."""

    shift: Vec3 = ZERO
    turn: Quat = _NO_TURN


class Prediction:
    def __init__(self, mirror: CityReplica, sightings: Replicas) -> None:
        self.mirror, self._sightings, self._hz = mirror, sightings, mirror.core.hz
        self.word: AuthoritativeState | None = None
        self.person_id = 0
        self.offsets: dict[int, Offset] = {}
        self._changes: deque[Change] = deque([(0, PlayerInput())])
        self._listed: tuple[int, list[Entry], Floats] = (-1, [], np.zeros(0))

    @property
    def tick(self) -> int:
        return self.mirror.simulation.tick

    @property
    def subject(self) -> int:
        """The id of what is predicted, or 0 while the server alone moves the player."""
        if self.word is None or self.word.vehicle_id:
            return self.word.vehicle_id if self.word else 0
        return 0 if self.word.about("act") in (SIT, *_SERVERS_ACTS) else self.person_id

    @property
    def recent_changes(self) -> list[Change]:
        return [self._changes[i] for i in range(-min(len(self._changes), MOST_CHANGES), 0)]

    def fits(self, word: AuthoritativeState) -> bool:
        """Whether the news that it rests on has come."""
        sightings, vehicle = self._sightings, word.about("vehicle") * (word.about("act") == SIT)
        entry = sightings.seen.get(vehicle)
        if word.about("id") not in sightings.groups or word.about("weapon") >= len(sightings.setup.weapons):
            return False
        if not vehicle or entry is None:
            return word.about("act") != SIT
        blueprint = blueprint_for(entry.spec)
        is_same = (sightings.marks[vehicle], len(blueprint.body_params), len(blueprint.wheel_params))
        return entry.index >= 0 and (
            not word.vehicle_id or is_same == (word.mark, len(word.bodies), len(word.wheels))
        )

    def run_to(self, tick: int, orders: PlayerInput) -> list[AnyEvent]:
        """Only the last tick takes the new orders. The server may be past the others, with the old ones."""
        if orders != self._changes[-1][1]:
            self._changes.append((tick, orders))
        own = {self.subject, *self._own_members()}
        return [event for event in self._run(tick) if is_predicted(event, own)]

    def correct(self, word: AuthoritativeState) -> float | None:
        """Take the server's word, and replay the orders since. Give how far that moved the prediction."""
        tick, subject, before = self.tick, self.subject, self._poses()
        is_ahead = self.word is not None and tick >= word.tick
        self.word, self.person_id = word, word.about("id")
        while len(self._changes) > 1 and self._changes[1][0] <= word.tick:
            self._changes.popleft()
        self._adopt(word)
        if not is_ahead:
            self.offsets = {}
            return None
        self._run(tick)
        after, earlier = self._poses(), self.offsets
        self.offsets = {
            key: _carried(earlier.get(key, Offset()), before[key], pose)
            for key, pose in after.items()
            if key in before
        }
        return (
            math.dist(before[subject].shift, after[subject].shift)
            if subject and subject == self.subject
            else None
        )

    def ease(self, seconds: float) -> None:
        kept = math.exp(-seconds / _SMOOTHING)
        self.offsets = {
            key: Offset(shift * kept, blend(_NO_TURN, turn, kept))
            for key, (shift, turn) in self.offsets.items()
        }

    def gap_to(self, body_id: int) -> float:
        """Between the player's bounding ball and a body's, at their closest in the next moments."""
        body_store, person = self.mirror.body_store, self.mirror.core.person_at(0)
        body, _ = self.mirror.core.body_at(body_store.row_of(body_id))
        way, drift = vec(body.position) - vec(person.position), vec(body.velocity) - vec(person.velocity)
        soonest = clamp(-dot(way, drift) / (dot(drift, drift) + 1e-9), 0.0, _FORESIGHT)
        members = (*members_of(body_store.entries[body_id]), *self._own_members())
        return length(way + drift * soonest) - sum(
            float(body_store.body_params.rows["radius"][body_store.row_of(each)]) for each in members
        )

    def _own_members(self) -> tuple[int, ...]:
        entry = self.mirror.body_store.entries.get(self.subject)
        return members_of(entry) if entry else ()

    def _run(self, last: int) -> list[AnyEvent]:
        city, events, changes = self.mirror.city, [], iter(self._changes)
        person, (_, orders), coming = city.get(self.person_id), next(changes), next(changes, None)
        obeyed = None
        for tick in range(self.tick + 1, last + 1):
            while coming and coming[0] <= tick:
                orders, coming = coming[1], next(changes, None)
            if orders is not obeyed:
                obey(person, obeyed := orders)
            events += city.step()
        return events

    def _poses(self) -> dict[int, Offset]:
        body_store, people = self.mirror.body_store, self.mirror.core.people
        poses: dict[int, Offset] = {}
        for ids, rows in (
            (body_store.body_params.rows["id"], body_store.bodies.rows),
            (people["id"], people),
        ):
            columns = (ids.tolist(), rows["position"].tolist(), rows["orientation"].tolist())
            poses |= {key: Offset(Vec3(*at), Quat(*turn)) for key, at, turn in zip(*columns, strict=True)}
        return poses

    def _adopt(self, word: AuthoritativeState) -> None:
        mirror, sightings = self.mirror, self._sightings
        body_store, own = mirror.body_store, sightings.seen.get(word.vehicle_id)
        if mirror.store.setup.rules is not sightings.setup.rules:
            mirror.set_up(sightings.setup)
        company = self._company(word) if self.subject else []
        mirror.hold_bodies([*company, own] if own else company)
        mirror.hold_people([self.person_id])
        mirror.simulation.tick = word.tick
        people = mirror.core.people
        OWN_PERSON.scatter(word.person, PersonState, people)
        people["proxy"] = not self.subject
        if not self.subject:
            people["velocity"] = 0.0
        if company:
            self._place(company, word.tick)
        if own:
            rows, index = body_store.rows_of(own), body_store.entries[own.id].index
            OWN_BODY.scatter(word.bodies, BodyState, body_store.bodies.rows[rows])
            OWN_WHEEL.scatter(word.wheels, WheelState, body_store.wheels.rows[body_store.wheels_of(rows)])
            for record, table in (
                (VehicleState, body_store.vehicles),
                (Controls, body_store.controls),
                (CarState, mirror.store.cars),
            ):
                OWN_VEHICLE.scatter(word.vehicle, record, table.rows[index : index + 1])
        stand_still(people)
        stand_still(body_store.bodies.rows)
        mirror.forget_contacts()

    def _company(self, word: AuthoritativeState) -> list[Entry]:
        """As proxies they would stop a car like walls, so they are simulated, with their last controls."""
        sightings = self._sightings
        if self._listed[0] != sightings.edition:
            entries = list(sightings.seen.values())
            radii = [blueprint_for(entry.spec).body_params["radius"] for entry in entries]
            self._listed = (
                sightings.edition,
                entries,
                np.array([2 * each.sum() - each[0] for each in radii]),
            )
        _, entries, reaches = self._listed
        if not entries:
            return []
        here, pace = (
            word.person[0, OWN_PERSON.column(PersonState, name)] for name in ("position", "velocity")
        )
        _, rows = sightings.bodies.newest(sightings.bodies.slots([entry.id for entry in entries]))
        is_own = np.array([entry.id == word.vehicle_id for entry in entries])
        gaps = np.linalg.norm(rows[:, _POSITION] - here, axis=1) - reaches - reaches[is_own].sum()
        gaps -= np.linalg.norm(rows[:, _VELOCITY] - pace, axis=1) * _FORESIGHT
        gaps[is_own] = math.inf
        return [entries[i] for i in np.argsort(gaps)[:_MOST_COMPANY].tolist() if gaps[i] < COMPANY_GAP]

    def _place(self, company: list[Entry], tick: int) -> None:
        body_store, sightings = self.mirror.body_store, self._sightings
        ids = [member for entry in company for member in members_of(entry)]
        at = np.array([body_store.row_of(each) for each in ids])
        ticks, rows = sightings.bodies.newest(sightings.bodies.slots(ids))
        rows[:, _POSITION] += rows[:, _VELOCITY] * np.clip((tick - ticks) / self._hz, -0.5, 0.5)[:, None]
        rows[:, _ORIENTATION] /= np.linalg.norm(rows[:, _ORIENTATION], axis=1, keepdims=True)
        BODY.scatter(rows, BodyState, body_store.bodies.rows, at)
        write_driving(self.mirror, ids, rows)
        spans = body_store.body_params.rows[["first_wheel", "wheel_count"]][at].tolist()
        keys = [key for each, (_, count) in zip(ids, spans, strict=True) for key in wheel_keys(each, count)]
        places = np.array([first + i for first, count in spans for i in range(count)], np.int64)
        WHEEL.scatter(
            sightings.wheels.newest(sightings.wheels.slots(keys))[1],
            WheelState,
            body_store.wheels.rows,
            places,
        )


def write_driving(mirror: CityReplica, ids: list[int], samples: Floats) -> None:
    """The controls and the condition of those that are vehicles."""
    body_store = mirror.body_store
    indices = np.array(
        [entry.index if (entry := body_store.entries.get(each)) else -1 for each in ids], np.int64
    )
    driven, at = samples[indices >= 0], indices[indices >= 0]
    for record, table in (
        (VehicleState, body_store.vehicles),
        (Controls, body_store.controls),
        (CarState, mirror.store.cars),
    ):
        BODY.scatter(driven, record, table.rows, at)


def stand_still(rows: Rows) -> None:
    """Have no motion drawn from where they were."""
    rows["previous_position"], rows["previous_orientation"] = rows["position"], rows["orientation"]


def is_predicted(event: AnyEvent, own: set[int]) -> bool:
    if isinstance(event, Collision):
        return any(each and each in own for each in event.ids)
    return isinstance(event, Landed) and event.id in own


def _carried(offset: Offset, before: Offset, after: Offset) -> Offset:
    """The offset that leaves it drawn just where it was."""
    shift, (x, y, z, w) = offset.shift + before.shift - after.shift, after.turn
    turn = compose(compose(offset.turn, before.turn), Quat(-x, -y, -z, w))
    return Offset(shift, turn) if length(shift) < _TELEPORT else Offset()
