"""The batch: what an agent or a bench steps by the thousand."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fishtail.collision.shapes import ConvexShape, hull_tables
from fishtail.common import checks
from fishtail.common.errors import SimulationError
from fishtail.compute.kernels import bind_types
from fishtail.compute.records import CACHE_LINE, Ints
from fishtail.compute.simd_records import aligned_table
from fishtail.compute.threads import checked_threads, even_spans, run_together
from fishtail.engine.linking import link_vehicles
from fishtail.engine.tables import Awake, Counts
from fishtail.level.level import MAX_GRAVITY, Level
from fishtail.level.loading import LevelLike, load_level
from fishtail.spec.chassis import MAX_HULL_POINTS
from fishtail.spec.loading import VehicleLike
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.tables import MAX_SPEED, StepOptions
from fishtail.world.batch import stepping
from fishtail.world.batch.arguments import (
    SpecSorter,
    chosen_rows,
    dials_for,
    listed_vehicles,
    numbers_for,
    places_for,
)
from fishtail.world.batch.batch_store import BatchStore
from fishtail.world.batch.stepping import NOT_FINITE, RUNNING, STOPPED, WorkerContext
from fishtail.world.bulk import BulkControls, BulkState
from fishtail.world.queries import Filter, Hits, Queries
from fishtail.world.sensors.memory import SensorMemory
from fishtail.world.simulation import HZ_RANGE
from fishtail.world.storage.body_store import MAX_BODIES, BodyStore
from fishtail.world.storage.placement import placeable
from fishtail.world.storage.spawn_pose import Ground, no_ground_at

Vehicles = VehicleLike | Iterable[VehicleLike]

_THREAD_WORTH = 400  # ticks of one row: less work than this is done before a thread wakes
_LONGEST_RUN = 200_000  # ticks of one row in one call of the kernel, so that Ctrl-C is heard
_LARGEST_CHUNK = 32


class Batch:
    """`n` vehicles that share a level and never meet, stepped `hz` times to the second on all cores.

    `spec_or_specs` is one vehicle for all rows, or one for each. All start at the level's first spawn point.
    A row whose body touches the level stops there until it is reset. Loose props are left out.
    """

    def __init__(
        self,
        spec_or_specs: Vehicles = "compact",
        n: int | None = None,
        level: LevelLike = "flat",
        hz: float = 60,
        *,
        gravity: float | None = None,
        assist: ArrayLike = 0.0,
        threads: int | None = None,
    ) -> None:
        vehicles = listed_vehicles(spec_or_specs)
        count = checks.whole_number("n", len(vehicles) if n is None else n, 1, MAX_BODIES)
        self._set_up(count, level, hz, gravity, threads)
        self.reset(specs=vehicles, assist=assist)

    def _set_up(
        self, count: int, level: LevelLike, hz: float, gravity: float | None, threads: int | None
    ) -> None:
        self._sorter = SpecSorter()
        self._threads = checked_threads(threads)
        self._level, self._hz = load_level(level), checks.number("hz", hz, *HZ_RANGE)
        pull = self._level.gravity if gravity is None else gravity
        self._gravity = checks.number("gravity", pull, 0, MAX_GRAVITY)
        self._options = StepOptions.table(1)
        self._options["dt"], self._options["gravity"] = 1 / self._hz, self._gravity

        self._store, self._specs = BatchStore(count), np.empty(count, object)
        self._status, self._fresh_spans = np.zeros(count, np.uint8), even_spans(count, self._threads)
        self._spans = self._fresh_spans.copy()
        self._controls, self._state = (
            BulkControls(self._store),
            BulkState(self._store, self._gravity, self._hz),
        )
        self._site, self._queries = (
            Ground(self._level, BodyStore(), 0, 0).site,
            Queries(self._level, BodyStore()),
        )
        self._bound: dict[Any, Callable[..., Any]] = {}
        self._workers: list[WorkerContext] = []
        self._shapes: tuple[ConvexShape, ...] = ()
        self._hulls = hull_tables(())
        self._tick, self._revision = 0, -1
        self._resets = np.zeros(count, np.int64)
        self._sensor_memory = SensorMemory()

    def __repr__(self) -> str:
        return f"<Batch of {len(self)} on {self.level.name!r} at tick {self.tick}>"

    def __getstate__(self) -> dict[str, Any]:
        """Kernels' addresses and threads' scratch are of this process, so a copy makes its own."""
        arguments = {"level": self._level, "hz": self._hz, "gravity": self._gravity, "threads": self._threads}
        state = (self._tick, self._status.copy(), self._store.export_state())
        sensors = (self._resets.copy(), self._sensor_memory.samples)
        return {"specs": self.specs, "arguments": arguments, "state": state, "sensors": sensors}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        self._set_up(len(stored["specs"]), **stored["arguments"])
        self._fit(np.arange(len(self)), *self._sorter.sort(stored["specs"], len(self)))
        self._tick, self._status[:], tables = stored["state"]
        self._store.import_state(tables)
        self._resets[:], self._sensor_memory.samples = stored["sensors"]

    def __len__(self) -> int:
        return len(self._status)

    @property
    def level(self) -> Level:
        """The level that all rows drive on."""
        return self._level

    @property
    def hz(self) -> float:
        """Ticks in a simulated second."""
        return int(self._hz) if self._hz.is_integer() else self._hz

    @property
    def gravity(self) -> float:
        """In m/s^2."""
        return self._gravity

    @property
    def tick(self) -> int:
        """How many ticks have run. No reset changes it."""
        return self._tick

    @property
    def time(self) -> float:
        """Simulated seconds since the batch was made. No reset changes it."""
        return self._tick / self._hz

    @property
    def controls(self) -> BulkControls:
        """Arrays to write the controls into, with a row for each vehicle: `controls.throttle[:] = 1`."""
        return self._controls

    @property
    def state(self) -> BulkState:
        """Read-only arrays of all that a `Vehicle` shows, with a row for each: `state.position`."""
        return self._state

    @property
    def specs(self) -> list[VehicleSpec]:
        """Each row's spec. `reset(specs=...)` changes them."""
        return list(self._specs)

    @property
    def stopped(self) -> NDArray[np.bool_]:
        """For each row, whether its body has touched the level since its last reset."""
        return self._status >= STOPPED

    def step(self, ticks: int = 1) -> Ints:
        """Run some ticks, and return the rows that stopped in them."""
        if type(ticks) is not int or ticks < 0:
            ticks = checks.whole_number("ticks", ticks, 0)
        self._store.accept_controls()
        while ticks:
            run = min(ticks, max(_LONGEST_RUN // len(self), 1))
            self._share(stepping.step_rows, run, work=run)
            self._tick, ticks = self._tick + run, ticks - run
        return self._newly_stopped()

    def reset(
        self,
        rows: ArrayLike | slice | None = None,
        *,
        at: ArrayLike | None = None,
        heading: ArrayLike | None = None,
        speed: ArrayLike = 0.0,
        specs: Vehicles | None = None,
        assist: ArrayLike | None = None,
    ) -> None:
        """Start some rows, or all, afresh: as `World.spawn` would, with their controls released.

        `rows` is indices, a slice or a mask. Each other argument is one value, or one for each of those rows.
        Without `specs` or `assist`, they keep the ones that they have.
        """
        chosen, start = chosen_rows(rows, len(self)), self._level.spawns[0]
        if heading is None:
            heading = start.heading if at is None else 0.0
        places = places_for(start.at if at is None else at, len(chosen))
        headings = numbers_for("heading", heading, len(chosen), checks.MAX_COORDINATE)
        speeds = numbers_for("speed", speed, len(chosen), MAX_SPEED)
        dials = (
            self._store.vehicles.rows["assist"][chosen] if assist is None else dials_for(assist, len(chosen))
        )
        fitting = None if specs is None else self._sorter.sort(listed_vehicles(specs), len(chosen))
        if not len(chosen):
            return
        has_edge = places.shape[1] == 2 and not self._level.plane
        if has_edge and (lost := self._call(stepping.first_without_ground, self._site, places)) >= 0:
            raise no_ground_at(places[lost])

        if fitting:
            self._fit(chosen, *fitting)
        self._store.clear(chosen)
        self._resets[chosen] += 1
        self._status[chosen], self._store.vehicles.rows["assist"][chosen] = RUNNING, dials
        self._call(
            stepping.set_rows_down, self._tables, self._site, chosen, places, headings, speeds, self._gravity
        )

    def raycast(self, origins: ArrayLike, directions: ArrayLike, max_distance: ArrayLike = math.inf) -> Hits:
        """The first of the level along each ray. Rays pass through the vehicles."""
        return self._queries.cast(origins, directions, max_distance, (0.0, 0.0), Filter("level", None, None))

    def _share(self, kernel: Callable[..., None], *arguments: Any, work: float = 1) -> None:
        """Run a `threaded_kernel` on all threads. It takes a `WorkerContext`, and rows from `next_rows`.

        `work` is what it spends on a row, in ticks.
        """
        threads = int(min(self._threads, len(self), len(self) * work // _THREAD_WORTH))
        self._spans[:] = self._fresh_spans
        if threads <= 1:
            self._call(kernel, self._workers[0], *arguments)
            return
        while len(self._workers) < threads:
            self._workers.append(self._new_worker())
        bound = self._bound_kernel(kernel, self._workers[0], *arguments)
        run_together(lambda thread: bound(self._workers[thread], *arguments), threads)

    def _call(self, kernel: Callable[..., Any], *arguments: Any) -> Any:
        return (self._bound.get(kernel) or self._bound_kernel(kernel, *arguments))(*arguments)

    def _bound_kernel(self, kernel: Callable[..., Any], *arguments: Any) -> Callable[..., Any]:
        if kernel not in self._bound:
            self._bound[kernel] = bind_types(kernel, *arguments)
        return self._bound[kernel]

    def _new_worker(self) -> WorkerContext:
        store = self._store
        model, state, scratch = store.tables(self._options)
        if self._workers:
            scratch = scratch._replace(face_hints=self._workers[0].scratch.face_hints)
        chunk = min(max(len(self) // (16 * self._threads), 1), _LARGEST_CHUNK)
        none = np.zeros(0, np.int64)
        awake = Awake._make(
            (aligned_table(Counts, 4), np.zeros(2 * chunk + CACHE_LINE, np.int64), none, none)
        )
        differences = np.zeros((3 * MAX_HULL_POINTS, 3))
        tables: Any = (self._status, *self._hulls, differences, self._spans)
        tables += (len(self._workers), chunk)
        return WorkerContext(model, self._level.terrain, state, scratch, awake, *tables)

    def _fit(self, rows: Ints, specs: list[VehicleSpec], kinds: Ints) -> None:
        self._store.fit(rows, specs, kinds)
        self._specs[rows] = np.fromiter(specs, object, len(specs))[kinds]
        if (shapes := self._store.shapes()) != self._shapes:
            self._shapes, self._hulls = shapes, hull_tables(shapes)
            hulls: Any = dict(zip(("hulls", "points"), self._hulls, strict=True))
            self._workers = [worker._replace(**hulls) for worker in self._workers]
        if self._revision != self._store.revision:  # Its tables have moved, to make room.
            self._revision, rows = self._store.revision, np.arange(len(self))
            self._tables = placeable(self._store)
            self._workers = []
            self._workers.append(self._new_worker())
        self._call(stepping.link_rows, self._tables, rows)
        link_vehicles(*self._workers[0][:5])

    def _newly_stopped(self) -> Ints:
        rows = (self._status > STOPPED).nonzero()[0]
        if len(rows):
            broken = rows[self._status[rows] == NOT_FINITE]
            self._status[rows] = STOPPED
            if len(broken):
                raise SimulationError(
                    f"row {broken[0]} ({self._specs[broken[0]].name}) is not finite after its suspension and "
                    f"tyres, by tick {self._tick}; it is stopped until it is reset"
                )
        return rows
