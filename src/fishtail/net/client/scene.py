"""Fills the client's displayed city: the player from prediction, and the rest by interpolation."""

import numpy as np

from fishtail.city.replica import CityReplica
from fishtail.city.state.tables import DOWN, SIT, STAND, PersonState, ProjectileState
from fishtail.compute.records import Floats, Ints, Rows
from fishtail.compute.vectors import Quat, Vec3, clamp, compose
from fishtail.engine.ragdoll.tables import LIMB_COUNT
from fishtail.net.client.interpolation import InterpolationBuffer, SamplePair
from fishtail.net.client.prediction import (
    NEIGHBOUR_GAP,
    Offset,
    Prediction,
    reset_interpolation,
    write_vehicle_fields,
)
from fishtail.net.client.replicas import Replicas, wheel_keys
from fishtail.net.protocol.authoritative_state import OWN_PERSON
from fishtail.net.protocol.codec import Codec
from fishtail.net.protocol.messages import ROW_TABLES
from fishtail.net.protocol.state_packets import BODY, LIMB, PERSON, PROJECTILE, WHEEL, snapshot_period
from fishtail.vehicle.tables import PLATFORM, BodyState, VehicleState, WheelState
from fishtail.world.drawing import blend, blend_turns, rotation_matrices

_JITTER_MARGIN, _INTERVALS_BEHIND = (
    0.04,
    1.5,
)  # the interpolation delay: seconds, plus sample intervals
_MAX_DELAY = 0.5  # s
_DELAY_SLEW = 0.15
_MAX_EXTRAPOLATION = 0.25  # s
_TELEPORT_DISTANCE = 5.0  # m of unexplained motion between samples, which is not interpolated
_BLEND_IN_RATE, _BLEND_OUT_RATE = (
    2.5,
    1.0,
)  # 1/s: from the interpolated pose to the predicted one, and back
_FULL_PREDICTION_GAP = 1.5  # m, within which only the predicted pose is used
_TICK_COLUMNS = [
    PERSON.column(PersonState, name) for name in ("since", "shot_tick", "fuse_tick", "ghost_until")
]
_POSE_FIELDS = (("position", "orientation"), ("previous_position", "previous_orientation"))


class _BlendedColumns:
    """The columns of a codec that are blended. The rest change at the next sample."""

    def __init__(self, codec: Codec, record: type, *others: tuple[type, str]) -> None:
        self.position, self.velocity = codec.column(record, "position"), codec.column(record, "velocity")
        self.columns = np.r_[(self.position, self.velocity, *(codec.column(*each) for each in others))]


_BODY = _BlendedColumns(
    BODY,
    BodyState,
    (BodyState, "angular_velocity"),
    (VehicleState, "curvature"),
    (VehicleState, "engine_speed"),
)
_PERSON, _PROJECTILE = _BlendedColumns(PERSON, PersonState), _BlendedColumns(PROJECTILE, ProjectileState)
_WHEEL_COLUMNS = [
    WHEEL.column(WheelState, name) for name in ("suspension_length", "spin_rate", "load", "slip")
]


class ClientScene:
    def __init__(self, replica: CityReplica, replicas: Replicas, prediction: Prediction) -> None:
        self._replica, self._replicas, self._prediction, self._hz = (
            replica,
            replicas,
            prediction,
            replica.context.hz,
        )
        self.min_delay = _JITTER_MARGIN * self._hz + _INTERVALS_BEHIND * snapshot_period(self._hz)  # ticks
        self._revision = -1
        self._row_groups: dict[tuple[str, int], bytes] | None = None
        self._ids: list[int] = []
        self._delays: dict[int, float] = {}
        # By body: the blend weight, and the offset to the predicted position.
        self._prediction_blends: dict[int, tuple[float, Floats]] = {}

    def show(self, predicted_tick: float, received_tick: float, seconds: float) -> None:
        """Update the displayed city. `received_tick` is the tick of the samples that are now arriving."""
        replica, replicas = self._replica, self._replicas
        ticks = int(predicted_tick) - replica.simulation.tick
        replica.simulation.tick, replica.city._blend = int(predicted_tick), predicted_tick % 1.0
        if replica.store.config.rules is not replicas.config.rules:
            replica.set_config(replicas.config)
        if self._revision != replicas.revision:
            self._rebuild_index()
        delays, self._delays = self._delays, {}
        if self._ids:
            times = received_tick - self._delay_of(replicas.bodies, _BODY, self._ids, delays, seconds)
            self._show_bodies(times[self._owner_rows], ticks)
            self._show_predicted(seconds)
        self._show_people(predicted_tick, received_tick, delays, seconds)
        self._show_projectiles(received_tick - self.min_delay)
        replica.resize("strips", len(replicas.strips))
        replica.store.strips.load(replicas.strips.tobytes())
        if self._row_groups is not replicas.row_groups:
            self._show_rows()

    def lag_of(self, target: int, predicted_tick: float, received_tick: float) -> float:
        """The ticks by which a target is drawn behind the player."""
        predicted_share = self._prediction_blends.get(target, (0.0,))[0]
        shown_tick = received_tick - self._delays.get(target, self.min_delay)
        return (predicted_tick - shown_tick) * (1.0 - predicted_share)

    def _show_rows(self) -> None:
        groups = self._row_groups = self._replicas.row_groups
        for name in ROW_TABLES:
            table = self._replica.store.tables[name]
            content = b"".join(rows for key, rows in sorted(groups.items()) if key[0] == name)
            self._replica.resize(name, len(content) // table.rows.itemsize)
            table.load(content)

    def _rebuild_index(self) -> None:
        replicas, body_store = self._replicas, self._replica.body_store
        self._revision = replicas.revision
        self._replica.set_bodies(list(replicas.entries.values()))
        self._replica.set_joints(replicas.joints)
        body_params = body_store.body_params.rows
        self._ids, counts = body_params["id"].tolist(), body_params["wheel_count"].tolist()
        self._rows = {each: row for row, each in enumerate(self._ids)}
        self._owner_rows = np.arange(len(body_params)) - (body_params["id"] != body_params["owner"])
        self._wheel_bodies = np.repeat(np.arange(len(body_params)), body_params["wheel_count"])
        self._slots = replicas.bodies.slots(self._ids)
        keys = [key for each, count in zip(self._ids, counts, strict=True) for key in wheel_keys(each, count)]
        self._wheel_slots = replicas.wheels.slots(keys)
        self._seats = {each.id: len(getattr(each.spec, "seats", ())) for each in replicas.entries.values()}

    def _delay_of(
        self,
        buffer: InterpolationBuffer,
        layout: _BlendedColumns,
        ids: list[int],
        delays: dict[int, float],
        seconds: float,
    ) -> Floats:
        """The interpolation delay in ticks. Distant entities have fewer samples, and so a longer delay."""
        slots = buffer.slots(ids)
        (last, _), (earlier, rows) = buffer.newest(slots), buffer.newest(slots, 2)
        gaps = (last - earlier) / 2 * rows[:, layout.velocity].any(axis=1)
        goals = np.clip(
            _JITTER_MARGIN * self._hz + _INTERVALS_BEHIND * gaps,
            self.min_delay,
            max(_MAX_DELAY * self._hz, self.min_delay),
        )
        now, max_change = (
            np.array([delays.get(each, self.min_delay) for each in ids]),
            _DELAY_SLEW * seconds * self._hz,
        )
        now += np.clip(goals - now, -max_change, max_change)
        self._delays.update(zip(ids, now.tolist(), strict=True))
        return now

    def _blended(
        self, at: SamplePair, layout: _BlendedColumns, rotation: slice | None, jumps: Rows | bool = False
    ) -> Floats:
        rows, (before, after) = at.before.copy(), at[:2]
        error = (
            after[:, layout.position]
            - before[:, layout.position]
            - after[:, layout.velocity] * at.span[:, None] / self._hz
        )
        fraction = (at.fraction * ~(jumps | (np.einsum("ij,ij->i", error, error) > _TELEPORT_DISTANCE**2)))[
            :, None
        ]
        rows[:, layout.columns] = blend(before[:, layout.columns], after[:, layout.columns], fraction)
        rows[:, layout.position] += (
            rows[:, layout.velocity] * np.minimum(at.overshoot / self._hz, _MAX_EXTRAPOLATION)[:, None]
        )
        if rotation:
            rows[:, rotation] = blend_turns(before[:, rotation], after[:, rotation], fraction)
        return rows

    def _bend(self, at: SamplePair) -> Floats:
        """From the chord to the arc of a body that turns steadily: (v0 - v1) T f (1 - f) / 2, across it."""
        before, after = at.before[:, _BODY.velocity], at.after[:, _BODY.velocity]
        speeds, later_speeds = (np.sqrt(np.einsum("ij,ij->i", each, each)) + 1e-9 for each in (before, after))
        turn = before / speeds[:, None] - after / later_speeds[:, None]
        speed = np.minimum(speeds, later_speeds) * (np.einsum("ij,ij->i", before, after) > 0.0)
        bend: Floats = turn * (speed * at.span / self._hz * at.fraction * (1.0 - at.fraction) / 2)[:, None]
        return bend

    def _show_bodies(self, times: Floats, ticks: int) -> None:
        body_store, replicas = self._replica.body_store, self._replicas
        bodies, wheels, vehicles = body_store.bodies.rows, body_store.wheels.rows, body_store.vehicles.rows
        samples = replicas.bodies.at(self._slots, times)
        rows = self._blended(samples, _BODY, BODY.column(BodyState, "orientation"))
        rows[:, _BODY.position] += self._bend(samples)
        BODY.scatter(rows, BodyState, bodies)
        body_store.mark_written()
        write_vehicle_fields(self._replica, self._ids, rows)
        reset_interpolation(bodies)
        bodies["previous_velocity"], vehicles["previous_curvature"] = (
            bodies["velocity"],
            vehicles["curvature"],
        )
        before, after, _, fraction, _ = replicas.wheels.at(self._wheel_slots, times[self._wheel_bodies])
        before[:, _WHEEL_COLUMNS] = blend(
            before[:, _WHEEL_COLUMNS], after[:, _WHEEL_COLUMNS], fraction[:, None]
        )
        WHEEL.scatter(before, WheelState, wheels)
        wheels["previous_length"] = wheels["suspension_length"]
        wheels["spin_angle"] += wheels["spin_rate"] * (ticks / self._hz)

    def _show_predicted(self, seconds: float) -> None:
        """Draw nearby bodies at their predicted poses, so that the player hits what it sees."""
        prediction, body_store = self._prediction, self._replica.body_store
        if prediction.own_state is None:
            return
        predicted_store, bodies, own_id = (
            prediction.replica.body_store,
            body_store.bodies.rows,
            prediction.own_state.vehicle_id,
        )
        if (
            own_id in body_store.entries
            and body_store.entries[own_id].spec is predicted_store.entries[own_id].spec
        ):
            self._show_own_vehicle(own_id)
        goals = dict.fromkeys(self._prediction_blends, 0.0)
        for row, (each, owner, kind) in enumerate(
            predicted_store.body_params.rows[["id", "owner", "kind"]].tolist()
        ):
            if owner != own_id and each in self._rows:
                proximity = (NEIGHBOUR_GAP - prediction.gap_to(owner)) / (
                    NEIGHBOUR_GAP - _FULL_PREDICTION_GAP
                )
                goals[each] = (
                    1.0 if kind == PLATFORM or owner in prediction.jointed else clamp(proximity, 0.0, 1.0)
                )
                self._blend_to_prediction(each, predicted_store.bodies.rows[row], bodies[self._rows[each]])
        for each, goal in goals.items():
            weight, shift = self._prediction_blends.pop(each)
            weight += clamp(goal - weight, -_BLEND_OUT_RATE * seconds, _BLEND_IN_RATE * seconds)
            if weight > 0.0 and each in self._rows:
                self._prediction_blends[each], shown = (weight, shift), bodies[self._rows[each]]
                shown["position"] = shown["previous_position"] = shown["position"] + shift * weight

    def _blend_to_prediction(self, body_id: int, predicted: np.void, shown: np.void) -> None:
        offset, weight = (
            self._prediction.offsets.get(body_id, Offset()),
            self._prediction_blends.get(body_id, (0.0,))[0],
        )
        place = blend(predicted["previous_position"], predicted["position"], self._replica.city._blend)
        self._prediction_blends[body_id] = (weight, place + offset.shift - shown["position"])
        rotation = np.array([compose(offset.rotation, Quat(*predicted["orientation"].tolist()))])
        shown["orientation"] = blend_turns(shown["orientation"][None], rotation, weight)[0]
        shown["previous_orientation"] = shown["orientation"]

    def _show_own_vehicle(self, vehicle_id: int) -> None:
        sides = []
        for body_store in (self._replica.body_store, self._prediction.replica.body_store):
            entry = body_store.entries[vehicle_id]
            rows, index = body_store.rows_of(entry), slice(entry.index, entry.index + 1)
            tables = (body_store.bodies, body_store.wheels, body_store.vehicles, body_store.controls)
            places = (rows, body_store.wheels_of(rows), index, index)
            sides.append(
                [table.rows[place].view(np.uint8) for table, place in zip(tables, places, strict=True)]
            )
        for shown, predicted in zip(*sides, strict=True):
            shown[:] = predicted
        body_store = self._replica.body_store
        rows = body_store.rows_of(body_store.entries[vehicle_id])
        for row in range(rows.start, rows.stop):
            self._offset(body_store.bodies.rows[row], self._ids[row])

    def _offset(self, row: np.void, key: int) -> None:
        shift, rotation = self._prediction.offsets.get(key, Offset())
        for position, orientation in _POSE_FIELDS:
            row[position] = Vec3(*row[position].tolist()) + shift
            row[orientation] = compose(rotation, Quat(*row[orientation].tolist()))

    def _show_people(
        self, predicted_tick: float, received_tick: float, delays: dict[int, float], seconds: float
    ) -> None:
        replica, buffer, prediction = self._replica, self._replicas.people, self._prediction
        # Its own ragdoll is not predicted, so it is shown as other people's are.
        is_down = prediction.own_state is not None and prediction.own_state.person_field("act") == DOWN
        ids = sorted({*buffer.keys} - (set() if is_down else {prediction.person_id}))
        if ids:
            times = received_tick - self._delay_of(buffer, _PERSON, ids, delays, seconds)
            ids, rows = self._interpolate_people(ids, times, predicted_tick)
        shown = sorted({*ids, *([prediction.person_id] if prediction.own_state else [])})
        replica.set_people(shown)
        people = replica.context.people
        if ids:
            PERSON.scatter(rows, PersonState, people, np.searchsorted(shown, ids))
            people["seat_at"] = people["position"]
            people["group"] = [self._replicas.groups.get(each, 0) for each in shown]
            reset_interpolation(people)
        if prediction.own_state:
            self._show_own_person(own := shown.index(prediction.person_id))
            sample = rows[ids.index(prediction.person_id)] if prediction.person_id in ids else None
            if sample is not None and sample[PERSON.column(PersonState, "act")] != SIT:
                for name in ("position", "orientation", "velocity"):
                    people[name][own] = sample[PERSON.column(PersonState, name)]
                reset_interpolation(people[own : own + 1])
        limbs = np.zeros((len(shown), LIMB_COUNT, LIMB.width))
        if ids:
            limbs[np.searchsorted(shown, ids)] = rows[:, PERSON.width :].reshape(len(ids), LIMB_COUNT, -1)
        replica.pose_ragdolls(limbs)
        people["weapon"] *= people["weapon"] < len(replica.context.weapons)
        self._attach_seated(people)

    def _interpolate_people(
        self, ids: list[int], times: Floats, predicted_tick: float
    ) -> tuple[list[int], Floats]:
        """Their ids and rows, leaving out those who sit in a vehicle that is not shown."""
        buffer = self._replicas.people
        act, vehicle, seat = (PERSON.column(PersonState, name) for name in ("act", "vehicle", "seat"))
        at = buffer.at(buffer.slots(ids), times)
        jumps = (at.before[:, act] == SIT) | (at.after[:, act] == SIT)
        rows = self._blended(at, _PERSON, PERSON.column(PersonState, "orientation"), jumps)
        if len(fallen := np.flatnonzero(at.before[:, act] == DOWN)):
            before, after = (each[fallen, PERSON.width :].reshape(-1, LIMB.width) for each in at[:2])
            shares = (at.fraction * (at.after[:, act] == DOWN))[fallen].repeat(LIMB_COUNT)[:, None]
            rows[fallen, PERSON.width :] = blend_turns(before, after, shares).reshape(len(fallen), -1)
        ticks = rows[:, _TICK_COLUMNS]  # These are shifted by the interpolation delay.
        rows[:, _TICK_COLUMNS] = ticks + np.rint(predicted_tick - times)[:, None] * (ticks > 0)
        kept = [
            i
            for i, (action, car, place) in enumerate(rows[:, [act, vehicle, seat]].tolist())
            if action != SIT or place < self._seats.get(car, 0)
        ]
        return [ids[i] for i in kept], rows[kept]

    def _show_own_person(self, row: int) -> None:
        prediction, people = self._prediction, self._replica.context.people
        assert prediction.own_state
        people[row : row + 1].view(np.uint8)[:] = prediction.replica.context.people.view(np.uint8)
        person, late = people[row], prediction.tick - prediction.own_state.tick
        self._offset(person, prediction.person_id)
        person["shot_tick"] += late * bool(person["shot_tick"])
        if not prediction.predicted_id:
            person["velocity"] = prediction.own_state.person[0, OWN_PERSON.column(PersonState, "velocity")]
            person["since"] += late

    def _attach_seated(self, people: Rows) -> None:
        """Place seated people relative to their vehicles' drawn poses."""
        seats = (
            np.array([self._seats.get(each, 0) for each in people["vehicle"].tolist()]) if self._ids else 0
        )
        lost = (people["seat"] >= seats) & ((people["vehicle"] != 0) | (people["act"] == SIT))
        people["vehicle"][lost], people["act"][lost] = 0, STAND
        seated: Ints = np.flatnonzero(people["act"] == SIT)
        if len(seated):
            bodies, rows = (
                self._replica.body_store.bodies.rows,
                [self._rows[each] for each in people["vehicle"][seated].tolist()],
            )
            axes = rotation_matrices(bodies["orientation"][rows])
            arms = np.einsum("nij,nj->ni", axes, people["seat_at"][seated])
            for name in ("position", "previous_position"):
                people[name][seated] = bodies[name][rows] + arms
            for name in ("orientation", "previous_orientation", "velocity"):
                people[name][seated] = bodies[name][rows]
            people["heading"][seated] = np.arctan2(axes[:, 1, 0], axes[:, 0, 0])

    def _show_projectiles(self, time: float) -> None:
        replica, buffer = self._replica, self._replicas.projectiles
        ids = sorted(key for key in buffer.keys if buffer.newest_tick(key) > time - snapshot_period(self._hz))
        replica.resize("missiles", len(ids))
        if ids:
            projectiles = replica.store.missiles.rows
            PROJECTILE.scatter(
                self._blended(buffer.at(buffer.slots(ids), time), _PROJECTILE, None),
                ProjectileState,
                projectiles,
            )
            projectiles["previous_position"] = projectiles["position"]
            projectiles["weapon"] *= projectiles["weapon"] < len(replica.context.weapons)
