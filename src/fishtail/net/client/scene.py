"""Writes the city that a client shows: its own player as predicted, and all else between two samples."""

import numpy as np

from fishtail.city.state.replica import CityReplica
from fishtail.city.state.tables import SIT, STAND, PersonState, ProjectileState
from fishtail.compute.records import Floats, Ints, Rows
from fishtail.compute.vectors import Quat, clamp, compose
from fishtail.net.client.interpolation import InterpolationBuffer, SamplePair
from fishtail.net.client.prediction import COMPANY_GAP, Offset, Prediction, stand_still, write_driving
from fishtail.net.client.replicas import Replicas, wheel_keys
from fishtail.net.protocol.authoritative_state import OWN_PERSON
from fishtail.net.protocol.codec import Codec
from fishtail.net.protocol.state_packets import BODY, MISSILE, PERSON, WHEEL
from fishtail.net.server.replication import period_of
from fishtail.vehicle.tables import PLATFORM, BodyState, VehicleState, WheelState
from fishtail.world.drawing import blend, blend_turns, rotation_matrices

_SLACK, _GAPS_BEHIND = 0.04, 1.5  # a thing is shown this many s, and gaps between its samples, in the past
_MOST_LAG = 0.5  # s
_LAG_SLEW = 0.15
_MOST_GUESS = 0.25  # s for which a thing flies on without a sample
_TELEPORT = 5.0  # m between two samples, past what its speed explains
_NEARING, _PARTING = 2.5, 1.0  # a second: how fast a body passes from its samples to its prediction, and back
_TOUCHING = 1.5  # m of gap, within which it is all prediction
_TICKS = ("since", "shot_tick", "fuse_tick", "ghost_until")


class _Smooth:
    """The columns of a codec that are blended. The rest change at the next sample."""

    def __init__(self, codec: Codec, record: type, *others: tuple[type, str]) -> None:
        self.position, self.velocity = codec.column(record, "position"), codec.column(record, "velocity")
        self.columns = np.r_[(self.position, self.velocity, *(codec.column(*each) for each in others))]


_BODY = _Smooth(
    BODY,
    BodyState,
    (BodyState, "angular_velocity"),
    (VehicleState, "curvature"),
    (VehicleState, "engine_speed"),
)
_PERSON, _MISSILE = _Smooth(PERSON, PersonState), _Smooth(MISSILE, ProjectileState)
_WHEEL_COLUMNS = [
    WHEEL.column(WheelState, name) for name in ("suspension_length", "spin_rate", "load", "slip")
]


class ClientScene:
    def __init__(self, mirror: CityReplica, sightings: Replicas, twin: Prediction) -> None:
        self._mirror, self._sightings, self._twin, self._hz = mirror, sightings, twin, mirror.core.hz
        self.least_lag = _SLACK * self._hz + _GAPS_BEHIND * period_of(self._hz)  # ticks
        self._edition = -1
        self._ids: list[int] = []
        self._lags: dict[int, float] = {}
        self._nearness: dict[
            int, tuple[float, Floats]
        ] = {}  # how far it is drawn toward a place, and the way

    def show(self, present: float, heard: float, seconds: float) -> None:
        """`present` is the tick that is predicted, and `heard` that of the samples that are arriving."""
        mirror, sightings = self._mirror, self._sightings
        ticks = int(present) - mirror.simulation.tick
        mirror.simulation.tick, mirror.city._blend = int(present), present % 1.0
        if mirror.store.setup.rules is not sightings.setup.rules:
            mirror.set_up(sightings.setup)
        if self._edition != sightings.edition:
            self._lay_out()
        lags, self._lags = self._lags, {}
        if self._ids:
            times = heard - self._lag_of(sightings.bodies, _BODY, self._ids, lags, seconds)
            self._show_bodies(times[self._leaders], ticks)
            self._show_predicted(seconds)
        ids = sorted({*sightings.people.keys} - {self._twin.person_id})
        self._show_people(ids, heard - self._lag_of(sightings.people, _PERSON, ids, lags, seconds), present)
        self._show_missiles(heard - self.least_lag)
        mirror.resize("strips", len(sightings.strips))
        mirror.store.strips.load(sightings.strips.tobytes())

    def _lay_out(self) -> None:
        sightings, body_store = self._sightings, self._mirror.body_store
        self._edition = sightings.edition
        self._mirror.hold_bodies(list(sightings.seen.values()))
        body_params = body_store.body_params.rows
        self._ids, counts = body_params["id"].tolist(), body_params["wheel_count"].tolist()
        self._rows = {each: row for row, each in enumerate(self._ids)}
        self._leaders = np.arange(len(body_params)) - (body_params["id"] != body_params["owner"])
        self._wheel_bodies = np.repeat(np.arange(len(body_params)), body_params["wheel_count"])
        self._slots = sightings.bodies.slots(self._ids)
        keys = [key for each, count in zip(self._ids, counts, strict=True) for key in wheel_keys(each, count)]
        self._wheel_slots = sightings.wheels.slots(keys)
        self._seats = {each.id: len(getattr(each.spec, "seats", ())) for each in sightings.seen.values()}

    def _lag_of(
        self,
        tracks: InterpolationBuffer,
        form: _Smooth,
        ids: list[int],
        lags: dict[int, float],
        seconds: float,
    ) -> Floats:
        """What is far has fewer samples, and so is shown further in the past."""
        slots = tracks.slots(ids)
        (last, _), (earlier, rows) = tracks.newest(slots), tracks.newest(slots, 2)
        gaps = (last - earlier) / 2 * rows[:, form.velocity].any(axis=1)
        goals = np.clip(
            _SLACK * self._hz + _GAPS_BEHIND * gaps, self.least_lag, max(_MOST_LAG * self._hz, self.least_lag)
        )
        now, most = np.array([lags.get(each, self.least_lag) for each in ids]), _LAG_SLEW * seconds * self._hz
        now += np.clip(goals - now, -most, most)
        self._lags.update(zip(ids, now.tolist(), strict=True))
        return now

    def _blended(
        self, at: SamplePair, form: _Smooth, turn: slice | None, jumps: Rows | bool = False
    ) -> Floats:
        rows, (before, after) = at.before.copy(), at[:2]
        flown = (
            after[:, form.position]
            - before[:, form.position]
            - after[:, form.velocity] * at.span[:, None] / self._hz
        )
        share = (at.share * ~(jumps | (np.einsum("ij,ij->i", flown, flown) > _TELEPORT**2)))[:, None]
        rows[:, form.columns] = blend(before[:, form.columns], after[:, form.columns], share)
        rows[:, form.position] += (
            rows[:, form.velocity] * np.minimum(at.beyond / self._hz, _MOST_GUESS)[:, None]
        )
        if turn:
            rows[:, turn] = blend_turns(before[:, turn], after[:, turn], share)
        return rows

    def _show_bodies(self, times: Floats, ticks: int) -> None:
        body_store, sightings = self._mirror.body_store, self._sightings
        bodies, wheels, vehicles = body_store.bodies.rows, body_store.wheels.rows, body_store.vehicles.rows
        rows = self._blended(
            sightings.bodies.at(self._slots, times), _BODY, BODY.column(BodyState, "orientation")
        )
        BODY.scatter(rows, BodyState, bodies)
        body_store.mark_written()
        write_driving(self._mirror, self._ids, rows)
        stand_still(bodies)
        bodies["previous_velocity"], vehicles["previous_curvature"] = (
            bodies["velocity"],
            vehicles["curvature"],
        )
        before, after, _, share, _ = sightings.wheels.at(self._wheel_slots, times[self._wheel_bodies])
        before[:, _WHEEL_COLUMNS] = blend(before[:, _WHEEL_COLUMNS], after[:, _WHEEL_COLUMNS], share[:, None])
        WHEEL.scatter(before, WheelState, wheels)
        wheels["previous_length"] = wheels["suspension_length"]
        wheels["spin_angle"] += wheels["spin_rate"] * (ticks / self._hz)

    def _show_predicted(self, seconds: float) -> None:
        """What the player may touch is drawn where it is predicted, so that it hits what it sees."""
        twin, body_store = self._twin, self._mirror.body_store
        if twin.word is None:
            return
        theirs, bodies, own_id = twin.mirror.body_store, body_store.bodies.rows, twin.word.vehicle_id
        if own_id in body_store.entries and body_store.entries[own_id].spec is theirs.entries[own_id].spec:
            self._show_own_vehicle(own_id)
        goals = dict.fromkeys(self._nearness, 0.0)
        for row, (each, owner, kind) in enumerate(theirs.body_params.rows[["id", "owner", "kind"]].tolist()):
            if owner != own_id and each in self._rows:
                nearness = (COMPANY_GAP - twin.gap_to(owner)) / (COMPANY_GAP - _TOUCHING)
                goals[each] = 1.0 if kind == PLATFORM else clamp(nearness, 0.0, 1.0)
                self._note_prediction(each, theirs.bodies.rows[row], bodies[self._rows[each]])
        for each, goal in goals.items():
            weight, way = self._nearness.pop(each)
            weight += clamp(goal - weight, -_PARTING * seconds, _NEARING * seconds)
            if weight > 0.0 and each in self._rows:
                self._nearness[each], shown = (weight, way), bodies[self._rows[each]]
                shown["position"] = shown["previous_position"] = shown["position"] + way * weight

    def _note_prediction(self, body_id: int, predicted: np.void, shown: np.void) -> None:
        offset, weight = self._twin.offsets.get(body_id, Offset()), self._nearness.get(body_id, (0.0,))[0]
        place = blend(predicted["previous_position"], predicted["position"], self._mirror.city._blend)
        self._nearness[body_id] = (weight, place + offset.shift - shown["position"])
        turn = np.array([compose(offset.turn, Quat(*predicted["orientation"].tolist()))])
        shown["orientation"] = blend_turns(shown["orientation"][None], turn, weight)[0]
        shown["previous_orientation"] = shown["orientation"]

    def _show_own_vehicle(self, vehicle_id: int) -> None:
        sides = []
        for body_store in (self._mirror.body_store, self._twin.mirror.body_store):
            entry = body_store.entries[vehicle_id]
            rows, index = body_store.rows_of(entry), slice(entry.index, entry.index + 1)
            tables = (body_store.bodies, body_store.wheels, body_store.vehicles, body_store.controls)
            places = (rows, body_store.wheels_of(rows), index, index)
            sides.append(
                [table.rows[place].view(np.uint8) for table, place in zip(tables, places, strict=True)]
            )
        for shown, predicted in zip(*sides, strict=True):
            shown[:] = predicted
        body_store = self._mirror.body_store
        rows = body_store.rows_of(body_store.entries[vehicle_id])
        for row in range(rows.start, rows.stop):
            self._offset(body_store.bodies.rows[row], self._ids[row])

    def _offset(self, row: np.void, key: int) -> None:
        shift, turn = self._twin.offsets.get(key, Offset())
        for prefix in ("", "previous_"):
            row[f"{prefix}position"] += shift
            row[f"{prefix}orientation"] = compose(turn, Quat(*row[f"{prefix}orientation"].tolist()))

    def _show_people(self, ids: list[int], times: Floats, present: float) -> None:
        mirror, tracks, twin = self._mirror, self._sightings.people, self._twin
        act, vehicle, seat = (PERSON.column(PersonState, name) for name in ("act", "vehicle", "seat"))
        at = tracks.at(tracks.slots(ids), times)
        jumps = (at.before[:, act] == SIT) | (at.after[:, act] == SIT)
        rows = self._blended(at, _PERSON, PERSON.column(PersonState, "orientation"), jumps)
        for name in _TICKS:  # Its acts are timed from when they are shown.
            column = rows[:, PERSON.column(PersonState, name)]
            column += np.rint(present - times) * (column > 0)
        there = [
            i
            for i, (doing, car, place) in enumerate(rows[:, [act, vehicle, seat]].tolist())
            if doing != SIT or place < self._seats.get(car, 0)
        ]
        shown = sorted([ids[i] for i in there] + ([twin.person_id] if twin.word else []))
        mirror.hold_people(shown)
        people, places = mirror.core.people, np.searchsorted(shown, [ids[i] for i in there])
        PERSON.scatter(rows[there], PersonState, people, places)
        people["seat_at"], people["group"] = (
            people["position"],
            [self._sightings.groups.get(each, 0) for each in shown],
        )
        stand_still(people)
        if twin.word:
            self._show_own_person(shown.index(twin.person_id))
        people["weapon"] *= people["weapon"] < len(mirror.core.weapons)
        self._seat(people)

    def _show_own_person(self, row: int) -> None:
        twin, people = self._twin, self._mirror.core.people
        assert twin.word
        people[row : row + 1].view(np.uint8)[:] = twin.mirror.core.people.view(np.uint8)
        person, late = people[row], twin.tick - twin.word.tick
        self._offset(person, twin.person_id)
        person["shot_tick"] += late * bool(person["shot_tick"])
        if not twin.subject:
            person["velocity"] = twin.word.person[0, OWN_PERSON.column(PersonState, "velocity")]
            person["since"] += late

    def _seat(self, people: Rows) -> None:
        """Those who sit go with their vehicles as these are drawn."""
        seats = (
            np.array([self._seats.get(each, 0) for each in people["vehicle"].tolist()]) if self._ids else 0
        )
        lost = (people["seat"] >= seats) & ((people["vehicle"] != 0) | (people["act"] == SIT))
        people["vehicle"][lost], people["act"][lost] = 0, STAND
        seated: Ints = np.flatnonzero(people["act"] == SIT)
        if len(seated):
            bodies, rows = (
                self._mirror.body_store.bodies.rows,
                [self._rows[each] for each in people["vehicle"][seated].tolist()],
            )
            axes = rotation_matrices(bodies["orientation"][rows])
            arms = np.einsum("nij,nj->ni", axes, people["seat_at"][seated])
            for name in ("position", "previous_position"):
                people[name][seated] = bodies[name][rows] + arms
            for name in ("orientation", "previous_orientation", "velocity"):
                people[name][seated] = bodies[name][rows]
            people["heading"][seated] = np.arctan2(axes[:, 1, 0], axes[:, 0, 0])

    def _show_missiles(self, time: float) -> None:
        mirror, tracks = self._mirror, self._sightings.missiles
        ids = sorted(key for key in tracks.keys if tracks.newest_tick(key) > time - period_of(self._hz))
        mirror.resize("missiles", len(ids))
        if ids:
            missiles = mirror.store.missiles.rows
            MISSILE.scatter(
                self._blended(tracks.at(tracks.slots(ids), time), _MISSILE, None), ProjectileState, missiles
            )
            missiles["previous_position"] = missiles["position"]
            missiles["weapon"] *= missiles["weapon"] < len(mirror.core.weapons)
