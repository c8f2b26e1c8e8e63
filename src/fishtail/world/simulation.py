"""The physics of a world, without its handles, its systems or its recorder."""

import functools
import itertools
import struct
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from fishtail.collision.terrain import Terrain
from fishtail.common.errors import SimulationError
from fishtail.compute.background import compile_in_background
from fishtail.compute.kernels import bind_types
from fishtail.compute.records import Rows
from fishtail.engine.islands import step_contacts
from fishtail.engine.linking import link_contacts, link_scene, link_vehicles
from fishtail.engine.tables import BREAK, COLLISION, CROSSING, Scene
from fishtail.engine.tick import BAD_CONTROL, EVENTS, EVERY_STAGE, NOT_FINITE, STAGES, VEHICLES, run_ticks
from fishtail.level.level import Level
from fishtail.vehicle.tables import Model, Scratch, State, StepOptions
from fishtail.world.bulk import check_controls
from fishtail.world.events import AnyEvent, Collision, JointBroke, Landed
from fishtail.world.scene_memory import SceneMemory
from fishtail.world.storage.simulation_state import SimulationState
from fishtail.world.storage.spec_changes import grant_requests
from fishtail.world.zones import Zones

HZ_RANGE = (10, 2000)

_LONGEST_RUN = 1000  # ticks in one call of the kernel, so that Ctrl-C is heard
_MOST_BODY_TICKS = 2_000_000
_EVENT = struct.Struct("4q15d")  # a row of the tick's events


@functools.cache
def start_compiling() -> Callable[[], object]:
    """On a first start, have the contacts compiled on another core. Return a function that waits for them."""
    return compile_in_background("fishtail.world.precompile", step_contacts)


class Simulation(SimulationState):
    def __init__(self, level: Level, hz: float, gravity: float) -> None:
        super().__init__(level, hz, gravity)
        self._options = StepOptions.table(1)
        self._options["dt"], self._options["gravity"] = 1 / hz, gravity
        self.stage_times: dict[str, float] | None = None  # while it is being profiled
        self._memory = SceneMemory()
        self._revision = -1  # of the store, when `_arguments` were gathered
        self._arguments: Any = ()
        self._linked_revision = -1
        self._longest_run = _LONGEST_RUN
        self._run_ticks: Any = None

    def set_zones(self, zones: Zones) -> None:
        self.zones = zones
        self.body_store.mark_written()
        self.outdate()

    def outdate(self) -> None:
        """Some table is no longer where it was."""
        self._revision = self._linked_revision = -1

    def tables(self) -> tuple[Model, Terrain, State, Scratch, Scene]:
        """As the tick takes them. They are good until the store's next revision, or the next tick."""
        store = self.body_store
        if self._revision != store.revision:
            model, state, scratch = store.tables(self._options)
            tables = (model, self.level.terrain, state, scratch, self._memory.scene(store, self.zones.boxes))
            self._arguments = (*tables, store.controls.as_floats(), store.accepted_controls.as_floats())
            self._revision = store.revision
        gathered: tuple[Model, Terrain, State, Scratch, Scene] = self._arguments[:5]
        return gathered

    def check_controls(self) -> None:
        check_controls(self.body_store)

    def run(self, ticks: int) -> list[AnyEvent]:
        """It stays in the kernel, but for the tick at which a kept request is due, since that moves rows."""
        events: list[AnyEvent] = []
        while ticks:
            if self._linked_revision != self.body_store.revision:
                self._link()
            start, run = self.tick, min(ticks, self._longest_run)
            if self.requests:
                run = min(run, max(min(self.ready_ticks.get(each, 0) for each in self.requests) - start, 1))
            if self.stage_times is not None:
                self._run_timed(events, self.stage_times)
            elif self.outbox or self.zones.all:
                self._run_stages(run, EVERY_STAGE, events)
            else:
                done, stop, count = self._run_ticks(*self._arguments, start + 1, run, EVERY_STAGE)
                self.tick += done
                if stop or count:
                    self._take_result(stop, count, EVERY_STAGE, events, None)
            ticks -= self.tick - start
            if self.requests:
                grant_requests(self)
                events += self.outbox
                self.outbox = []
        return events

    def _link(self) -> None:
        model, terrain, state, scratch, scene = self.tables()
        link_vehicles(model, terrain, state, scratch, scene.broad_phase.awake)
        link_scene(model, terrain, state, scratch, scene)
        if self._run_ticks is None:
            bound = bind_types(run_ticks, *self._arguments, 0, 0, 0)
            start_compiling()()
            link_contacts(model, terrain, state, scene)
            self._run_ticks = bound
        self._longest_run = min(_LONGEST_RUN, _MOST_BODY_TICKS // (len(state.bodies) + 1))
        self._linked_revision = self._revision

    def _run_stages(self, ticks: int, stages: int, events: list[AnyEvent]) -> float:
        """Return the seconds spent in the kernel."""
        is_surveying = bool(self.zones.all and self.body_store.index.counts["is_surveying"][0])
        first, began = self.tick + 1, time.perf_counter()
        done, stop, count = self._run_ticks(*self._arguments, first, ticks, stages)
        seconds = time.perf_counter() - began
        if self.outbox and stop != BAD_CONTROL:
            events += self.outbox
            self.outbox = []
        ended = done if stages & EVENTS else 0
        self.tick += ended
        self._take_result(stop, count, stages, events, first if is_surveying and ended else None)
        return seconds

    def _run_timed(self, events: list[AnyEvent], times: dict[str, float]) -> None:
        """The clock stays outside the tick: each stage is a call, less the time of a call with none."""
        overhead = min(self._run_stages(1, 0, events) for _ in range(2))
        for number, name in enumerate(STAGES):
            times[name] += max(self._run_stages(1, 1 << number, events) - overhead, 0.0)

    def _take_result(
        self, stop: int, count: int, stages: int, events: list[AnyEvent], surveyed: int | None
    ) -> None:
        if count or surveyed:
            events += self._events_in(self._arguments[4].events[:count], surveyed)
        if stop == BAD_CONTROL:
            self.check_controls()
        elif stop & NOT_FINITE:
            self.tick += 1
            self._fail("suspension and tyres" if stop & VEHICLES else "contacts")
        elif stop:
            stage = stop & EVERY_STAGE
            # Events that have now been taken may have been all that filled the table.
            if not (stage == EVENTS and count):
                self._memory.grow(self.body_store.index, stage)
            self.outdate()
            self._link()
            self._run_stages(1, stages & -stage, events)

    def _events_in(self, rows: Rows, surveyed: int | None) -> list[AnyEvent]:
        """By tick: collisions, landings, breaks, and then zones."""
        found: list[tuple[int, int, int, int, AnyEvent]] = []
        for kind, tick, first, second, amount, _, _, *vectors in _EVENT.iter_unpack(rows.tobytes()):
            if kind == COLLISION:
                point, normal, *velocities = zip(*[iter(vectors)] * 3, strict=True)
                event = Collision(
                    tick, (first, second), point, normal, amount, (velocities[0], velocities[1])
                )
                found.append((tick, kind, first, second, event))
            elif kind != CROSSING:
                found.append(
                    (tick, kind, first, 0, (JointBroke if kind == BREAK else Landed)(tick, first, amount))
                )
        if self.zones.all:
            crossings, store = rows[rows["kind"] == CROSSING], self.body_store
            for tick in sorted({*crossings["tick"].tolist(), *([surveyed] if surveyed else [])}):
                noted = self.zones.note(
                    crossings[crossings["tick"] == tick], tick, store.entries if tick == surveyed else None
                )
                found += zip(
                    *map(itertools.repeat, (tick, CROSSING, 0)), itertools.count(), noted, strict=False
                )
        return [item[-1] for item in sorted(found)]

    def _fail(self, stage: str) -> None:
        store = self.body_store
        with np.errstate(all="ignore"):
            speeds = np.square(store.bodies.rows["velocity"] + store.bodies.rows["angular_velocity"]).sum(
                axis=1
            )
        entry = store.entries[store.body_params.rows["owner"][np.nan_to_num(speeds, nan=np.inf).argmax()]]
        name = (
            f"vehicle {entry.id} ({getattr(entry.spec, 'name', '')})"
            if entry.index >= 0
            else f"body {entry.id}"
        )
        store.index.reset()
        self.outdate()
        raise SimulationError(
            f"{name} is not finite after its {stage}, at tick {self.tick}; restore a snapshot, or remove it"
        )
