"""A city at one tick, sampled once for all of its clients."""

import numpy as np

from fishtail.city.context import CityContext
from fishtail.city.state.tables import SIT, CarState, PersonState, ProjectileState
from fishtail.compute.records import Floats, Rows
from fishtail.engine.ragdoll.tables import LIMB_COUNT, LimbState
from fishtail.net.protocol.state_packets import BODY, LIMB, PERSON, PROJECTILE, WHEEL, spec_tag_of
from fishtail.vehicle.tables import (
    NO_BODY,
    PLATFORM,
    VEHICLE,
    BodyParams,
    BodyState,
    Controls,
    VehicleState,
    WheelState,
)

PERSON_KIND, PROJECTILE_KIND = PLATFORM + 1, PLATFORM + 2  # beside the kinds of body

_REST_SPEED = 0.01  # m/s and rad/s, under which motion is sent as none
_MOTION = [BODY.column(BodyState, name) for name in ("velocity", "angular_velocity")]
_SIZES = {0: BODY.size, 2: PERSON.size, 3: PROJECTILE.size}  # by their places in a datagram
_WEIGHTS = np.random.default_rng(0).integers(1, 2**40, 256)
_SPEC_TAG = BODY.column(None, "mark")
_POSITION, _ORIENTATION = (PERSON.column(PersonState, name) for name in ("position", "orientation"))
_SEATED_ZERO_COLUMNS = np.r_[
    tuple(PERSON.column(PersonState, name) for name in ("velocity", "heading", "orientation"))
]


class ServerSnapshot:
    """Its arrays have a row for each body, then each person, then each projectile."""

    def __init__(self, context: CityContext) -> None:
        self.context, self.tick = context, -1
        self.revision = 0  # rises when rows come or go
        self._key: object = None
        self.ids: Rows = np.zeros(0, np.int64)
        self.changed_at: Rows = np.zeros(0, np.int64)  # when each sample last changed
        self._digests: Rows = np.zeros(0, np.int64)

    def take(self) -> None:
        context = self.context
        people, projectiles = context.people, context.store.missiles.rows
        self.tick, limbs = context.tick, context.store.limbs.rows
        key = (
            context.body_store.revision,
            context.store.revision,
            projectiles["id"].tobytes(),
            limbs["id"].tobytes(),
        )
        if key != self._key:
            self._key, self.revision = key, self.revision + 1
            self._rebuild_index()
        self._tables = (
            self._bodies(),
            self._wheels(),
            self._people(),
            self._projectiles(),
            LIMB.pack(LIMB.gather(LIMB.blank(len(limbs)), LimbState, limbs)),
        )
        places = (context.body_store.bodies.rows["position"], people["position"], projectiles["position"])
        self.positions: Floats = np.concatenate(places)
        digests = np.concatenate([_digests_of(self._tables[table], size) for table, size in _SIZES.items()])
        self.changed_at[digests != self._digests] = self.tick
        self._digests = digests

    def samples(self, rows: list[int]) -> list[bytes]:
        """The tables of a datagram."""
        parts: list[list[bytes]] = [[] for _ in self._tables]
        for row in rows:
            for table, start, end in self._spans[row]:
                parts[table].append(self._tables[table][start:end])
        return [b"".join(part) for part in parts]

    def _rebuild_index(self) -> None:
        context, body_params = self.context, self.context.body_store.body_params.rows
        people, projectiles = context.people, context.store.missiles.rows
        changed, before = (
            dict(zip(self.ids.tolist(), column.tolist(), strict=True))
            for column in (self.changed_at, self._digests)
        )
        self.ids = np.concatenate([body_params["id"], people["id"], projectiles["id"]])
        ids, others = self.ids.tolist(), len(people) + len(projectiles)
        self.row_of = {each: row for row, each in enumerate(ids)}
        self.first_person = len(body_params)
        self.kinds = np.concatenate(
            [body_params["kind"], [PERSON_KIND] * len(people), [PROJECTILE_KIND] * len(projectiles)]
        )
        self.radii = np.concatenate(
            [body_params["radius"] * (body_params["kind"] == PLATFORM), np.zeros(others)]
        )
        self.owner_rows = np.arange(len(ids))
        self.owner_rows[: self.first_person] -= body_params["id"] != body_params["owner"]
        self.changed_at = np.array([changed.get(each, self.tick) for each in ids], np.int64)
        self._digests = np.array([before.get(each, 0) for each in ids], np.int64)
        self._spec_tags = [
            spec_tag_of(context.body_store.entries[owner].spec) for owner in body_params["owner"].tolist()
        ]
        self._spans: list[tuple[tuple[int, int, int], ...]] = [
            (
                (0, row * BODY.size, (row + 1) * BODY.size),
                (1, first * WHEEL.size, (first + count) * WHEEL.size),
            )
            for row, (first, count) in enumerate(body_params[["first_wheel", "wheel_count"]].tolist())
        ] + [
            ((table, row * size, (row + 1) * size),)
            for table, size, count in ((2, PERSON.size, len(people)), (3, PROJECTILE.size, len(projectiles)))
            for row in range(count)
        ]
        size = LIMB_COUNT * LIMB.size
        for number, person in enumerate(context.store.limbs.rows["id"][::LIMB_COUNT].tolist()):
            self._spans[self.row_of[person]] += ((4, number * size, (number + 1) * size),)
        self.sizes = [sum(end - start for _, start, end in spans) for spans in self._spans]
        self.vehicle_rows = np.flatnonzero(self.kinds == VEHICLE)
        self._indices = np.flatnonzero(context.body_store.vehicle_params.rows["body"] != NO_BODY)

    def _bodies(self) -> bytes:
        body_store = self.context.body_store
        driving, matrix = BODY.blank(len(body_store.vehicle_params.rows)), BODY.blank(self.first_person)
        BODY.gather(driving, VehicleState, body_store.vehicles.rows)
        BODY.gather(driving, Controls, body_store.controls.rows)
        BODY.gather(driving, CarState, self.context.cars)
        matrix[body_store.vehicle_params.rows["body"][self._indices]] = driving[self._indices]
        BODY.gather(
            BODY.gather(matrix, BodyState, body_store.bodies.rows), BodyParams, body_store.body_params.rows
        )
        matrix[:, _SPEC_TAG] = self._spec_tags
        for columns in _MOTION:
            matrix[:, columns][np.abs(matrix[:, columns]) < _REST_SPEED] = 0.0
        return BODY.pack(matrix)

    def _wheels(self) -> bytes:
        wheels = self.context.body_store.wheels.rows
        return WHEEL.pack(WHEEL.gather(WHEEL.blank(len(wheels)), WheelState, wheels))

    def _people(self) -> bytes:
        people = self.context.people
        matrix = PERSON.gather(PERSON.blank(len(people)), PersonState, people)
        seated = np.flatnonzero(people["act"] == SIT)
        matrix[seated[:, None], _SEATED_ZERO_COLUMNS] = 0.0
        matrix[seated, _POSITION], matrix[seated, _ORIENTATION.stop - 1] = people["seat_at"][seated], 1.0
        return PERSON.pack(matrix)

    def _projectiles(self) -> bytes:
        rows = self.context.store.missiles.rows
        return (
            PROJECTILE.pack(PROJECTILE.gather(PROJECTILE.blank(len(rows)), ProjectileState, rows))
            if len(rows)
            else b""
        )


def _digests_of(table: bytes, size: int) -> Rows:
    """A hash of each row, to detect changes."""
    digests: Rows = np.frombuffer(table, np.uint8).reshape(-1, size) @ _WEIGHTS[:size]
    return digests
