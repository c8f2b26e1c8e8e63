"""The physics of a world, without its handles, its systems or its recorder."""

from typing import Any

import numpy as np

from fishtail.common.errors import SimulationError
from fishtail.level.level import Level
from fishtail.vehicle.step import ready_models
from fishtail.vehicle.tables import PROP, Model, Scratch, State, StepOptions
from fishtail.world.arena import is_solver_fault
from fishtail.world.broad_phase import new_grid
from fishtail.world.bulk import check_controls
from fishtail.world.contacts import Contacts
from fishtail.world.events import AnyEvent, Landed
from fishtail.world.game import Game
from fishtail.world.proximity import new_proximity
from fishtail.world.rams import lift_rammed
from fishtail.world.scenery import scenery_of
from fishtail.world.storage.body_store import BodyStore
from fishtail.world.storage.entries import Entry
from fishtail.world.storage.spawn_pose import Ground
from fishtail.world.storage.spec_changes import Request, grant_requests
from fishtail.world.tick import BAD_CONTROL, LANDED, NOT_FINITE, REGROUP, bound_run_ticks
from fishtail.world.zones import Zones

HZ_RANGE = (10, 2000)

_LONGEST_RUN = 1000  # ticks in one call of the kernel, so that Ctrl-C is heard
_WAKING_RANGE = 1.0  # m round a body that is taken away, in which props may have leaned on it


class Simulation:
    def __init__(self, level: Level, hz: float, gravity: float) -> None:
        self.level, self.hz, self.gravity = level, hz, gravity
        self._options = np.array([(1 / hz, gravity, 0)], StepOptions.dtype)
        self.body_store = BodyStore()
        self.contacts = Contacts(self.body_store, scenery_of(level), hz, self._options)
        self.zones = Zones()
        self.tick = 0
        self.next_id = 1
        self.ready_ticks: dict[int, int] = {}
        self.requests: dict[int, Request] = {}
        self.outbox: list[AnyEvent] = []  # from between ticks, for the next step to report
        self.birth = 0  # rises when a rewind frees ids for use again
        self.game: Game | None = None
        self._revision = -1
        self._arguments: Any = ()
        self._run_ticks: Any = None

    def new_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    def ground(self, group: int, placed_id: int = 0) -> Ground:
        return Ground(self.level, self.body_store, group, placed_id)

    def tables(self) -> tuple[Model, State, Scratch]:
        self._refresh()
        tables: tuple[Model, State, Scratch] = self._arguments[:3]
        return tables

    def disturb(self, entry: Entry) -> None:
        """Prepare to move, change or remove an entry from outside."""
        rows, bodies, body_params = (
            self.body_store.rows_of(entry),
            self.body_store.bodies.rows,
            self.body_store.body_params.rows,
        )
        self.contacts.evict(rows)
        props = np.flatnonzero(body_params["kind"] == PROP)
        for row in range(rows.start, rows.stop) if len(props) else ():
            distance = np.linalg.norm(bodies["position"][props] - bodies["position"][row], axis=1)
            bodies["still_time"][
                props[distance < body_params["radius"][props] + body_params["radius"][row] + _WAKING_RANGE]
            ] = 0

    def run(self, ticks: int) -> list[AnyEvent]:
        events: list[AnyEvent] = []
        while ticks:
            if self._revision != self.body_store.revision or self._run_ticks is None:
                self._refresh()
                self._run_ticks = self._run_ticks or bound_run_ticks(*self._arguments)
            watched = self.zones.all or self.requests
            done, flags, handed = self._run_ticks(
                *self._arguments, 1 if watched else min(ticks, _LONGEST_RUN)
            )
            self.tick += done
            ticks -= done
            if flags or handed or watched or self.outbox:
                try:
                    self._finish_tick(flags, handed, events)
                except BaseException as error:
                    if not is_solver_fault(error):
                        raise
                    raise SimulationError(
                        f"the contact solver failed at tick {self.tick} ({error}); restore a snapshot"
                    ) from None
        return events

    def check_controls(self) -> None:
        check_controls(self.body_store)

    def _refresh(self) -> None:
        body_store = self.body_store
        if self._revision != body_store.revision:
            self._revision = body_store.revision
            self._arguments = (
                *body_store.tables(self._options),
                self.level.terrain,
                new_grid(len(body_store.bodies.rows)),
                new_proximity(body_store.handovers.rows),
                body_store.controls.as_floats(),
                body_store.accepted_controls.as_floats(),
            )
            ready_models(*self._arguments[:4])

    def _finish_tick(self, flags: int, handed: int, events: list[AnyEvent]) -> None:
        """What the kernel left: the contacts, the events and the kept requests."""
        if flags & BAD_CONTROL:
            self.check_controls()
        if flags & NOT_FINITE:
            self._fail()
        proximity = self._arguments[5]
        rows = proximity.queue[:handed]
        if flags & REGROUP:
            self.contacts.regroup(rows, proximity.nearness)
        events += self.outbox
        self.outbox = []
        if handed:
            for collision in self.contacts.solve(rows, proximity.nearness, self.tick):
                lift_rammed(self.body_store, collision)
                events.append(collision)
        if flags & LANDED:
            events += self._landings()
        if self.zones.all:
            events += self.zones.update(
                self.body_store.bodies.rows, self.body_store.body_params.rows, self.tick
            )
        if self.requests:
            grant_requests(self)
            events += self.outbox
            self.outbox = []

    def _landings(self) -> list[Landed]:
        speeds = self.body_store.vehicles.rows["landing_speed"]
        landed = np.flatnonzero(speeds)
        ids = self.body_store.body_params.rows["id"][self.body_store.vehicle_params.rows["body"][landed]]
        events = [
            Landed(self.tick, *pair)
            for pair in sorted(zip(ids.tolist(), speeds[landed].tolist(), strict=True))
        ]
        speeds[landed] = 0.0
        return events

    def _fail(self) -> None:
        bodies = self.body_store.bodies.rows
        with np.errstate(all="ignore"):
            sound = np.isfinite(np.square(bodies["velocity"] + bodies["angular_velocity"]).sum(axis=1))
        entry = self.body_store.entries[self.body_store.body_params.rows["owner"][sound.argmin()]]
        raise SimulationError(
            f"vehicle {entry.id} ({getattr(entry.spec, 'name', '')}) is not finite after its suspension "
            f"and tyres, at tick {self.tick}; restore a snapshot, or remove it"
        )
