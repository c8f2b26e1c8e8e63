"""Client-side prediction: the player and nearby bodies, simulated ahead of the server."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from fishtail.city.replica import CityReplica
from fishtail.city.state.tables import BOARD, CARJACK, DOWN, ENTER, EXIT, SIT, CarState, PersonState
from fishtail.compute.records import Floats, Rows
from fishtail.compute.vectors import ZERO, Quat, Vec3, blend, clamp, compose, dot, length, vec
from fishtail.net.client.replicas import Replicas, body_ids_of, wheel_keys
from fishtail.net.protocol.authoritative_state import (
    OWN_BODY,
    OWN_PERSON,
    OWN_VEHICLE,
    OWN_WHEEL,
    AuthoritativeState,
)
from fishtail.net.protocol.player_input import MAX_CHANGES, InputChange, PlayerInput, apply_input
from fishtail.net.protocol.state_packets import BODY, WHEEL
from fishtail.vehicle.tables import BodyState, Controls, VehicleState, WheelState
from fishtail.world.events import AnyEvent, Collision, Landed
from fishtail.world.storage.entries import Entry, blueprint_for

NEIGHBOUR_GAP = 8.0  # m between bounding spheres, within which another body is simulated too

_MAX_NEIGHBOURS, _MAX_JOINTED = 8, 48
_PREDICTION_TIME = 0.4  # s of relative motion that count toward that gap
_SMOOTHING_TIME = 0.1  # s: the time constant at which a correction's offset decays
_TELEPORT_DISTANCE = 5.0  # m, past which a correction is not smoothed
_SERVER_ONLY_ACTS = (BOARD, CARJACK, ENTER, EXIT, DOWN)
_IDENTITY = Quat(0.0, 0.0, 0.0, 1.0)
_POSITION, _VELOCITY, _ORIENTATION = (
    BODY.column(BodyState, name) for name in ("position", "velocity", "orientation")
)


class Offset(NamedTuple):
    """The visual offset from a predicted pose to the drawn pose."""

    shift: Vec3 = ZERO
    rotation: Quat = _IDENTITY


class Prediction:
    def __init__(self, replica: CityReplica, replicas: Replicas) -> None:
        self.replica, self._replicas, self._hz = replica, replicas, replica.context.hz
        self.own_state: AuthoritativeState | None = None
        self.person_id = 0
        self.offsets: dict[int, Offset] = {}
        self.jointed: set[int] = set()  # the ids of the bodies that hang on the player's vehicle
        self._changes: deque[InputChange] = deque([(0, PlayerInput())])
        self._cached_entries: tuple[int, list[Entry], Floats] = (-1, [], np.zeros(0))

    @property
    def tick(self) -> int:
        return self.replica.simulation.tick

    @property
    def predicted_id(self) -> int:
        """The id of what is predicted, or 0 while the server alone moves the player."""
        if self.own_state is None or self.own_state.vehicle_id:
            return self.own_state.vehicle_id if self.own_state else 0
        return 0 if self.own_state.person_field("act") in (SIT, *_SERVER_ONLY_ACTS) else self.person_id

    @property
    def recent_changes(self) -> list[InputChange]:
        return [self._changes[i] for i in range(-min(len(self._changes), MAX_CHANGES), 0)]

    def can_apply(self, own_state: AuthoritativeState) -> bool:
        """Whether the updates that this state refers to have arrived."""
        replicas, vehicle = (
            self._replicas,
            own_state.person_field("vehicle") * (own_state.person_field("act") == SIT),
        )
        entry = replicas.entries.get(vehicle)
        if own_state.person_field("id") not in replicas.groups or own_state.person_field("weapon") >= len(
            replicas.config.weapons
        ):
            return False
        if not vehicle or entry is None:
            return own_state.person_field("act") != SIT
        blueprint = blueprint_for(entry.spec)
        is_same = (replicas.spec_tags[vehicle], len(blueprint.body_params), len(blueprint.wheel_params))
        return entry.index >= 0 and (
            not own_state.vehicle_id
            or is_same == (own_state.spec_tag, len(own_state.bodies), len(own_state.wheels))
        )

    def run_to(self, tick: int, player_input: PlayerInput) -> list[AnyEvent]:
        """Predict to `tick`. Only that tick gets the new input: the server may have run the others."""
        if player_input != self._changes[-1][1]:
            self._changes.append((tick, player_input))
        own = {self.predicted_id, *self._own_body_ids()}
        return [event for event in self._run(tick) if is_predicted(event, own)]

    def correct(self, own_state: AuthoritativeState) -> float | None:
        """Reset to the server's state and replay later inputs. Return how far the prediction moved."""
        tick, predicted_id, before = self.tick, self.predicted_id, self._poses()
        is_ahead = self.own_state is not None and tick >= own_state.tick
        self.own_state, self.person_id = own_state, own_state.person_field("id")
        while len(self._changes) > 1 and self._changes[1][0] <= own_state.tick:
            self._changes.popleft()
        self._load_own_state(own_state)
        if not is_ahead:
            self.offsets = {}
            return None
        self._run(tick)
        after, earlier = self._poses(), self.offsets
        self.offsets = {
            key: _carry_offset(earlier.get(key, Offset()), before[key], pose)
            for key, pose in after.items()
            if key in before
        }
        return (
            math.dist(before[predicted_id].shift, after[predicted_id].shift)
            if predicted_id and predicted_id == self.predicted_id
            else None
        )

    def decay_offsets(self, seconds: float) -> None:
        kept = math.exp(-seconds / _SMOOTHING_TIME)
        self.offsets = {
            key: Offset(shift * kept, blend(_IDENTITY, rotation, kept))
            for key, (shift, rotation) in self.offsets.items()
        }

    def gap_to(self, body_id: int) -> float:
        """The smallest gap between the player's bounding sphere and a body's within the prediction time."""
        body_store, person = self.replica.body_store, self.replica.context.person_at(0)
        body, _ = self.replica.context.body_at(body_store.row_of(body_id))
        offset, drift = vec(body.position) - vec(person.position), vec(body.velocity) - vec(person.velocity)
        soonest = clamp(-dot(offset, drift) / (dot(drift, drift) + 1e-9), 0.0, _PREDICTION_TIME)
        members = (*body_ids_of(body_store.entries[body_id]), *self._own_body_ids())
        return length(offset + drift * soonest) - sum(
            float(body_store.body_params.rows["radius"][body_store.row_of(each)]) for each in members
        )

    def _own_body_ids(self) -> tuple[int, ...]:
        entry = self.replica.body_store.entries.get(self.predicted_id)
        return body_ids_of(entry) if entry else ()

    def _run(self, last: int) -> list[AnyEvent]:
        city, events, changes = self.replica.city, [], iter(self._changes)
        person, (_, player_input), coming = city.get(self.person_id), next(changes), next(changes, None)
        applied = None
        for tick in range(self.tick + 1, last + 1):
            while coming and coming[0] <= tick:
                player_input, coming = coming[1], next(changes, None)
            if player_input is not applied:
                apply_input(person, applied := player_input)
            events += city.step()
        return events

    def _poses(self) -> dict[int, Offset]:
        body_store, people = self.replica.body_store, self.replica.context.people
        poses: dict[int, Offset] = {}
        for ids, rows in (
            (body_store.body_params.rows["id"], body_store.bodies.rows),
            (people["id"], people),
        ):
            columns = (ids.tolist(), rows["position"].tolist(), rows["orientation"].tolist())
            poses |= {
                key: Offset(Vec3(*at), Quat(*rotation)) for key, at, rotation in zip(*columns, strict=True)
            }
        return poses

    def _load_own_state(self, own_state: AuthoritativeState) -> None:
        replica, replicas = self.replica, self._replicas
        body_store, own = replica.body_store, replicas.entries.get(own_state.vehicle_id)
        if replica.store.config.rules is not replicas.config.rules:
            replica.set_config(replicas.config)
        neighbours = self._choose_neighbours(own_state) if self.predicted_id else []
        replica.set_bodies([*neighbours, own] if own else neighbours)
        replica.set_joints(replicas.joints)
        replica.set_people([self.person_id])
        replica.simulation.tick = own_state.tick
        people = replica.context.people
        OWN_PERSON.scatter(own_state.person, PersonState, people)
        people["proxy"] = not self.predicted_id
        if not self.predicted_id:
            people["velocity"] = 0.0
        replica.pose_ragdolls()
        if neighbours:
            self._place_neighbours(neighbours, own_state.tick)
        if own:
            rows, index = body_store.rows_of(own), body_store.entries[own.id].index
            OWN_BODY.scatter(own_state.bodies, BodyState, body_store.bodies.rows[rows])
            OWN_WHEEL.scatter(
                own_state.wheels, WheelState, body_store.wheels.rows[body_store.wheels_of(rows)]
            )
            for record, table in (
                (VehicleState, body_store.vehicles),
                (Controls, body_store.controls),
                (CarState, replica.store.cars),
            ):
                OWN_VEHICLE.scatter(own_state.vehicle, record, table.rows[index : index + 1])
        reset_interpolation(people)
        reset_interpolation(body_store.bodies.rows)
        replica.clear_contacts()

    def _choose_neighbours(self, own_state: AuthoritativeState) -> list[Entry]:
        """The bodies to simulate on their last controls. As kinematic proxies they would act like walls."""
        replicas = self._replicas
        if self._cached_entries[0] != replicas.revision:
            entries = list(replicas.entries.values())
            radii = [blueprint_for(entry.spec).body_params["radius"] for entry in entries]
            self._cached_entries = (
                replicas.revision,
                entries,
                np.array([2 * each.sum() - each[0] for each in radii]),
            )
        _, entries, reaches = self._cached_entries
        if not entries:
            return []
        here, velocity = (
            own_state.person[0, OWN_PERSON.column(PersonState, name)] for name in ("position", "velocity")
        )
        _, rows = replicas.bodies.newest(replicas.bodies.slots([entry.id for entry in entries]))
        is_own = np.array([entry.id == own_state.vehicle_id for entry in entries])
        gaps = np.linalg.norm(rows[:, _POSITION] - here, axis=1) - reaches - reaches[is_own].sum()
        gaps -= np.linalg.norm(rows[:, _VELOCITY] - velocity, axis=1) * _PREDICTION_TIME
        gaps[is_own] = math.inf
        near = [entries[i].id for i in np.argsort(gaps)[:_MAX_NEIGHBOURS].tolist() if gaps[i] < NEIGHBOUR_GAP]
        towed = _with_jointed(replicas.joints, [own_state.vehicle_id])[1:] if own_state.vehicle_id else []
        self.jointed = set(towed)
        chosen = _with_jointed(replicas.joints, list(dict.fromkeys(towed + near)))
        return [
            replicas.entries[each]
            for each in chosen
            if each in replicas.entries and each != own_state.vehicle_id
        ]

    def _place_neighbours(self, neighbours: list[Entry], tick: int) -> None:
        body_store, replicas = self.replica.body_store, self._replicas
        ids = [member for entry in neighbours for member in body_ids_of(entry)]
        at = np.array([body_store.row_of(each) for each in ids])
        ticks, rows = replicas.bodies.newest(replicas.bodies.slots(ids))
        rows[:, _POSITION] += rows[:, _VELOCITY] * np.clip((tick - ticks) / self._hz, -0.5, 0.5)[:, None]
        rows[:, _ORIENTATION] /= np.linalg.norm(rows[:, _ORIENTATION], axis=1, keepdims=True)
        BODY.scatter(rows, BodyState, body_store.bodies.rows, at)
        write_vehicle_fields(self.replica, ids, rows)
        spans = body_store.body_params.rows[["first_wheel", "wheel_count"]][at].tolist()
        keys = [key for each, (_, count) in zip(ids, spans, strict=True) for key in wheel_keys(each, count)]
        places = np.array([first + i for first, count in spans for i in range(count)], np.int64)
        WHEEL.scatter(
            replicas.wheels.newest(replicas.wheels.slots(keys))[1],
            WheelState,
            body_store.wheels.rows,
            places,
        )


def _with_jointed(joints: Rows, ids: list[int]) -> list[int]:
    """A body that is simulated without what it hangs on would fall, so those follow `ids`."""
    found, pairs = list(ids), [(a // 2, b // 2) for a, b in joints[["body_key", "base_key"]].tolist() if b]
    for each in found:
        for a, b in pairs if len(found) < _MAX_JOINTED else ():
            if each in (a, b) and a + b - each not in found:
                found.append(a + b - each)
    return found


def write_vehicle_fields(replica: CityReplica, ids: list[int], samples: Floats) -> None:
    """Write the driving state, the controls and the health of the bodies that are vehicles."""
    body_store = replica.body_store
    indices = np.array(
        [entry.index if (entry := body_store.entries.get(each)) else -1 for each in ids], np.int64
    )
    driven, at = samples[indices >= 0], indices[indices >= 0]
    for record, table in (
        (VehicleState, body_store.vehicles),
        (Controls, body_store.controls),
        (CarState, replica.store.cars),
    ):
        BODY.scatter(driven, record, table.rows, at)


def reset_interpolation(rows: Rows) -> None:
    """Set the previous pose to the current one."""
    rows["previous_position"], rows["previous_orientation"] = rows["position"], rows["orientation"]


def is_predicted(event: AnyEvent, own: set[int]) -> bool:
    if isinstance(event, Collision):
        return any(each and each in own for each in event.ids)
    return isinstance(event, Landed) and event.id in own


def _carry_offset(offset: Offset, before: Offset, after: Offset) -> Offset:
    """The offset that keeps the drawn pose unchanged across a correction."""
    shift, (x, y, z, w) = offset.shift + before.shift - after.shift, after.rotation
    rotation = compose(compose(offset.rotation, before.rotation), Quat(-x, -y, -z, w))
    return Offset(shift, rotation) if length(shift) < _TELEPORT_DISTANCE else Offset()
