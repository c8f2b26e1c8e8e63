"""Hands bodies to the contact solver and back, and reports what they hit."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from fishtail.common.errors import SimulationError
from fishtail.compute.records import Ints, Rows
from fishtail.vehicle.tables import PLATFORM, TRAILER
from fishtail.world.arena import Arena, ArenaState, launch, read_out
from fishtail.world.collisions import CollisionLog
from fishtail.world.events import Collision
from fishtail.world.nearness import PREDICTION_DISTANCE
from fishtail.world.proximity import ROAMING, SCENERY_REACH
from fishtail.world.scenery import Scenery
from fishtail.world.storage.body_store import BodyStore
from fishtail.world.tick import take_back

SUBSTEP_RATE = 240  # Hz, at most: four substeps of a 60 Hz tick

_JOINING_RANGE = 128.0  # m from an arena's origin, in which an island joins it
_LEAVING_RANGE = 256.0  # where single precision is down to 0.03 mm


class Contacts:
    def __init__(self, body_store: BodyStore, scenery: Scenery, hz: float, setting: Any) -> None:
        self._setting, self._gravity = setting, float(setting["gravity"][0])
        self._body_store, self._scenery, self._dt = body_store, scenery, 1 / hz
        self._most_substeps = math.ceil(SUBSTEP_RATE / hz)
        self.arenas: dict[int, Arena] = {}
        self.log = CollisionLog(body_store, hz)
        self.substeps = 0  # the most that an arena took on the last tick with any contact
        self._pieces: dict[int, list[int]] = {}  # near each member's anchor

    def states(self) -> tuple[ArenaState, ...]:
        return tuple(arena.state() for arena in self.arenas.values())

    def load(self, arenas: Iterable[Arena]) -> None:
        self.arenas, self._pieces = {arena.number: arena for arena in arenas}, {}

    def evict(self, rows: slice) -> None:
        """Forget what the solver knows of some bodies, because they are about to change."""
        for body_id in self._body_store.body_params.rows["id"][rows].tolist():
            self._pieces.pop(body_id, None)
            for arena in self.arenas.values():
                arena.remove(body_id)
        self._body_store.handovers.rows[rows] = (0, 1, 0.0)
        self.arenas = {number: arena for number, arena in self.arenas.items() if arena.members}

    def regroup(self, rows: Ints, nearness: Rows) -> None:
        """Make the arenas hold just the bodies at `rows`, with each island in one of them."""
        handovers, ids = self._body_store.handovers.rows, self._body_store.body_params.rows["id"]
        for row in np.flatnonzero((handovers["arena"] != 0) & ~nearness["handed"]).tolist():
            self.arenas[handovers["arena"][row]].remove(ids[row])
            self._pieces.pop(ids[row], None)
            handovers[row] = 0
        islands: dict[int, list[int]] = defaultdict(list)
        for row, island in zip(rows.tolist(), nearness["island"][rows].tolist(), strict=True):
            islands[island].append(row)
        for island_rows in islands.values():
            self._settle(island_rows)
        self.arenas = {number: arena for number, arena in sorted(self.arenas.items()) if arena.members}
        for arena in self.arenas.values():
            pieces = {piece for body_id in arena.members for piece in self._pieces_near(body_id)}
            arena.show_only(pieces, self._scenery)

    def solve(self, rows: Ints, nearness: Rows, tick: int) -> list[Collision]:
        """Move the bodies at `rows` through the tick."""
        guests = np.flatnonzero(nearness["near"] & ~nearness["handed"])
        homes = self._body_store.handovers.rows["arena"][rows]
        self.substeps = 0
        for arena in self.arenas.values():
            if len(guests) or arena.guests:
                self._receive_guests(arena, guests)
            self._solve_arena(arena, rows[homes == arena.number], nearness, tick)
        return self.log.report(tick, nearness["momentum_change"])

    def _solve_arena(self, arena: Arena, rows: Ints, nearness: Any, tick: int) -> None:
        bodies: Any = self._body_store.bodies.rows
        body_params: Any = self._body_store.body_params.rows
        ids = body_params["id"][rows]
        members = list(map(arena.members.__getitem__, ids.tolist()))
        launch(members, bodies["velocity"][rows], bodies["angular_velocity"][rows])
        arena.let_fall(set(ids[nearness["unsprung"][rows]].tolist()))
        # Enough substeps that no pair closes by more than the solver can see coming.
        closing_speed = float(nearness["closing_speed"][rows].max())
        substeps = min(max(math.ceil(closing_speed * self._dt / PREDICTION_DISTANCE), 1), self._most_substeps)
        dt = self._dt / substeps
        for _ in range(substeps):
            self.log.note(arena, arena.step(dt, closing_speed), dt, tick)
        self.substeps = max(self.substeps, substeps)
        failed = take_back(
            bodies, body_params, nearness, self._setting, rows, read_out(members), arena.origin
        )
        if failed >= 0:
            raise SimulationError(
                f"body {body_params['id'][failed]} is not finite after its contacts, at tick {tick}"
            )

    def _settle(self, rows: list[int]) -> None:
        bodies, body_params, handovers = (
            self._body_store.bodies.rows,
            self._body_store.body_params.rows,
            self._body_store.handovers.rows,
        )
        numbers = handovers["arena"][rows].tolist()
        arena = self._home(bodies["position"][rows[0]], int(body_params["group"][rows[0]]), numbers)
        roamed = np.linalg.norm(bodies["position"][rows] - handovers["anchor"][rows], axis=1) > ROAMING
        for row, number, has_roamed in zip(rows, numbers, roamed.tolist(), strict=True):
            if number == arena.number and not has_roamed:
                continue
            body, params = bodies[row], body_params[row]
            if number != arena.number:
                if number:
                    self.arenas[number].remove(params["id"])
                arena.insert(body, params, self._body_store.shape_at(row))
                if params["kind"] == TRAILER:
                    arena.hitch(body_params[row - 1], params)
            handovers["arena"][row], handovers["anchor"][row] = arena.number, body["position"]
            self._pieces.pop(params["id"], None)

    def _home(self, position: Any, group: int, present: list[int]) -> Arena:
        """The arena that already holds some of an island, or one close by, or a new one."""
        for numbers, reach in (
            (sorted(set(present) - {0}), _LEAVING_RANGE),
            (sorted(self.arenas), _JOINING_RANGE),
        ):
            for number in numbers:
                arena = self.arenas[number]
                if arena.group == group and np.abs(position - arena.origin).max() < reach:
                    return arena
        number = max(self.arenas, default=0) + 1
        x, y, z = np.round(position).tolist()
        self.arenas[number] = Arena.empty(number, group, (x, y, z), self._scenery, self._gravity)
        return self.arenas[number]

    def _pieces_near(self, body_id: int) -> list[int]:
        if body_id not in self._pieces:
            row = self._body_store.row_of(body_id)
            reach = self._body_store.body_params.rows["radius"][row] + SCENERY_REACH
            self._pieces[body_id] = self._scenery.pieces_near(
                self._body_store.handovers.rows["anchor"][row], reach
            )
        return self._pieces[body_id]

    def _receive_guests(self, arena: Arena, rows: Ints) -> None:
        """Platforms and proxies can be in several arenas at once, since none of those moves them."""
        bodies, body_params = self._body_store.bodies.rows, self._body_store.body_params.rows
        welcome = (body_params["kind"][rows] == PLATFORM) | (body_params["group"][rows] == arena.group)
        distance = np.abs(bodies["position"][rows] - arena.origin).max(axis=1) - body_params["radius"][rows]
        rows = rows[welcome & (distance < 2 * _LEAVING_RANGE)]
        ids = body_params["id"][rows].tolist()
        for body_id in sorted(arena.guests.keys() - set(ids)):
            arena.remove(body_id)
        for row, body_id in zip(rows.tolist(), ids, strict=True):
            if body_id not in arena.guests:
                arena.insert(bodies[row], body_params[row], self._body_store.shape_at(row), guest=True)
            arena.steer_guest(body_id, bodies[row])
