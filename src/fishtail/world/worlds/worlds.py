"""Many copies of one world: what self-play and planning step by the thousand."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fishtail.common import checks
from fishtail.common.errors import InputError, SimulationError, brief
from fishtail.compute.kernels import bound_on_first_call
from fishtail.compute.records import Floats, Ints, Rows
from fishtail.compute.threads import checked_threads, run_together
from fishtail.engine.tables import EventRow
from fishtail.level.level import Level
from fishtail.level.stored_level import level_digest
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.tables import MAX_SPEED
from fishtail.world.batch.arguments import SpecSorter, chosen_rows, listed_vehicles, numbers_for, places_for
from fishtail.world.batch.batch import Vehicles
from fishtail.world.bulk import BulkControls, Flags, check_controls
from fishtail.world.commands import SetSpec
from fishtail.world.sensors.memory import SensorMemory
from fishtail.world.storage.spawn_pose import no_ground_at
from fishtail.world.storage.spec_changes import grant_requests
from fishtail.world.storage.state_vector import Rig, checked_vectors, read_vectors, state_names, write_vectors
from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World
from fishtail.world.worlds import events, stepping
from fishtail.world.worlds.copies import Copies, SceneCopy, copy_scene
from fishtail.world.worlds.origins import NEVER
from fishtail.world.worlds.readings import WorldsState
from fishtail.world.worlds.setting import set_state
from fishtail.world.worlds.snapshot import WorldsSnapshot, copy_tables, load_tables

Which = ArrayLike | slice | None
WhichVehicle = Vehicle | Sequence[Vehicle] | ArrayLike

MAX_TOTAL_BODIES = 2_000_000

_THREAD_WORTH = 400  # ticks of one body: less work than this is done before a thread wakes
_LONGEST_RUN = 500_000  # ticks of one body in one call of the kernel, so that Ctrl-C is heard

_step_worlds: Any = bound_on_first_call(stepping.step_worlds)
_move_vehicles: Any = bound_on_first_call(stepping.move_vehicles)


class Worlds:
    """`n` exact copies of the world `scene`, which are stepped together on all cores, or on `threads`.

    Each has the scene's vehicles, props, platforms, zones and pilots, and goes on as the scene itself would,
    bit for bit. Bodies meet only those of their own world. Wherever a method takes `which`, that is an
    index, indices, a slice or a mask of the worlds, or None for all.
    """

    def __init__(self, scene: World, n: int, threads: int | None = None) -> None:
        self._set_up(copy_scene(scene, "the scene"), n, threads)

    def _set_up(self, scene: SceneCopy, n: int, threads: int | None) -> None:
        bodies = sum(1 + bool(entry.trailer_id) for entry in scene.entries)
        count = checks.whole_number("n", n, 1)
        if count * max(bodies, 1) > MAX_TOTAL_BODIES:
            raise InputError(
                f"{count:,} worlds of {bodies:,} bodies pass the limit of {MAX_TOTAL_BODIES:,} in all"
            )
        self._given_threads, self._threads = threads, checked_threads(threads)
        self._copies = Copies(scene, count, self._threads)
        self._store, self._bodies = self._copies.store, count * max(bodies, 1)
        self._controls = BulkControls(self._store)
        self._state = WorldsState(self._copies.finder, scene.gravity, scene.hz)
        self._sorter, self._sensor_memory = SpecSorter(), SensorMemory()
        self._clock = 0  # ticks stepped, which no reset changes
        self._events: list[tuple[Ints, Rows]] = []

    def __repr__(self) -> str:
        return f"<{len(self)} Worlds on {self.level.name!r}>"

    def __len__(self) -> int:
        return self._store.count

    def __getstate__(self) -> tuple[Any, ...]:
        """Kernels' addresses and threads' scratch are of this process, so a copy makes its own."""
        return self._copies.scene, self._given_threads, self.snapshot()

    def __setstate__(self, stored: tuple[Any, ...]) -> None:
        scene, threads, snapshot = stored
        self._set_up(scene, len(snapshot._rows), threads)
        self._load(snapshot)

    @property
    def level(self) -> Level:
        """The level that all of them share."""
        return self._copies.scene.level

    @property
    def hz(self) -> float:
        """Ticks in a simulated second."""
        hz = self._copies.scene.hz
        return int(hz) if hz.is_integer() else hz

    @property
    def gravity(self) -> float:
        """In m/s^2."""
        return self._copies.scene.gravity

    @property
    def tick(self) -> Ints:
        """Each world's own tick. A reset gives it that of the source."""
        return self._store.worlds["tick"].copy()

    @property
    def controls(self) -> BulkControls:
        """Arrays of the shape (worlds, vehicles) to write into. A pilot writes over its own vehicle's."""
        return self._controls

    @property
    def state(self) -> WorldsState:
        """Read-only arrays of all that a `Vehicle` shows, by world and then by `vehicle.index`."""
        return self._state

    @property
    def failed(self) -> Flags:
        """For each world, whether it has stopped being finite. It then stands still until it is reset."""
        return self._store.worlds["failed"].copy()

    @property
    def collisions(self) -> Rows:
        """Those of the last step, with the fields `world`, `tick` and the others of a `Collision`."""
        return events.collisions_in(*self._last_events())

    @property
    def crossings(self) -> Rows:
        """The zones' events of the last step, with the fields `world`, `tick`, `id`, `zone` and `entered`."""
        names = tuple(zone.name for zone in self._copies.scene.origin.metadata.zones)
        return events.crossings_in(*self._last_events(), names)

    @property
    def landings(self) -> Rows:
        """Those of the last step, with the fields `world`, `tick`, `id` and `speed`."""
        return events.landings_in(*self._last_events())

    @property
    def breaks(self) -> Rows:
        """The joints that broke in the last step, with the fields `world`, `tick`, `id` and `force`."""
        return events.breaks_in(*self._last_events())

    def step(self, ticks: int = 1) -> None:
        """Advance every world by `ticks`. Events are then in `collisions`, `crossings` and `landings`."""
        if type(ticks) is not int or ticks < 0:
            ticks = checks.whole_number("ticks", ticks, 0)
        store, copies = self._store, self._copies
        check_controls(store)
        store.accepted_controls.bytes[:] = store.controls.bytes
        self._events = []
        while ticks:
            run = min(ticks, max(_LONGEST_RUN // self._bodies, 1))
            if copies.has_requests:
                waits = (copies.due_ticks - store.worlds["tick"])[~store.worlds["failed"]]
                run = max(min(run, int(waits.min(initial=NEVER))), 1)
            self._run(run)
            ticks, self._clock = ticks - run, self._clock + run
            if copies.has_requests:
                due = np.flatnonzero((copies.due_ticks <= store.worlds["tick"]) & ~store.worlds["failed"])
                for world in due.tolist():
                    copies.edit(world, _grant_requests)
                copies.has_requests = bool((copies.due_ticks < NEVER).any())
                copies.link()

    def reset(self, which: Which = None, source: World | None = None) -> None:
        """Put worlds back to the scene as it was copied, or make them exact copies of `source`.

        `source` must have the same level, settings, bodies, zones and pilots, as the scene later on has.
        """
        chosen, copies = self._chosen(which), self._copies
        if source is None:
            copies.load(chosen, copies.scene, True)
            return
        copy, scene = copy_scene(source, "the source"), copies.scene
        if copy.level is not scene.level and level_digest(copy.level) != self._level_digest:
            raise InputError(f"the source has another level ({copy.level.name!r}) than these worlds")
        if (copy.hz, copy.gravity) != (scene.hz, scene.gravity):
            raise InputError(
                f"the source has another hz or gravity ({copy.hz:g}, {copy.gravity:g}) than these worlds"
            )
        copies.load(chosen, copy, copies.check_source(chosen, copy))

    def set_state(self, which: Which = None, **values: ArrayLike) -> None:
        """Write the vehicles' state by name: shaped as `state` is for those worlds, or one value for all.

        The names are `position`, `orientation` or `heading`, `velocity` or `speed`, `angular_velocity` or
        `yaw_rate`, `steering`, `grip_front`, `grip_rear`, `boost_meter`, `stun_time`, `engine_speed`,
        `assist`, `parked` and `pursuit`, and the wheels' `spin_rate` and `flat`. All else stays as it is.
        """
        chosen = self._running(which)

        def wake() -> None:
            worlds, vehicles = np.nonzero(self._copies.finder.find().present[chosen])
            self._wake(chosen[worlds], vehicles)

        set_state(self._copies.finder, chosen, isinstance(which, int | np.integer), values, wake)

    def state_vector(self, vehicle: Vehicle | int = 0, which: Which = None) -> Floats:
        """One vehicle's `Vehicle.state_vector` in each of those worlds, as (worlds, entries)."""
        return read_vectors(self._rig(self._chosen(which), vehicle))

    def set_state_vector(self, which: Which, vehicle: Vehicle | int, vectors: ArrayLike) -> None:
        """Write one vehicle's `state_vector` in those worlds: one vector for all, or one for each."""
        rig = self._rig(worlds := self._running(which), vehicle)
        checked = checked_vectors(vectors, state_names(rig.spec), len(worlds))
        self._wake(worlds, self._vehicles(vehicle, len(worlds)))
        write_vectors(rig, checked)
        self._store.mark_written(worlds)

    def place(
        self,
        which: Which,
        vehicle: WhichVehicle,
        at: ArrayLike,
        heading: ArrayLike = 0.0,
        speed: ArrayLike = 0.0,
    ) -> None:
        """Move one vehicle in each of those worlds, as `Vehicle.place` does.

        `vehicle` is its index, or its handle in the scene. Each argument is one value, or one for each world.
        A world may be named twice, to move two of its vehicles.
        """
        self._move(stepping.PLACE, *self._placements(which, vehicle, at, heading, speed))

    def respawn(
        self,
        which: Which,
        vehicle: WhichVehicle,
        at: ArrayLike,
        heading: ArrayLike = 0.0,
        speed: ArrayLike = 0.0,
        spec: Vehicles | None = None,
    ) -> None:
        """As `place`, but it starts afresh: with released controls, full boost, new tyres and any `spec`."""
        worlds, vehicles, *placement = self._placements(which, vehicle, at, heading, speed)
        fitting = None if spec is None else self._sorter.sort(listed_vehicles(spec), len(worlds))
        if fitting and len(worlds):
            self._wake(worlds, vehicles)
            self._copies.refit(worlds, vehicles, *fitting)
            self._copies.link()
        self._copies.clear_vehicles(worlds, vehicles)
        self._copies.resets[worlds, vehicles] += 1
        self._move(stepping.RESPAWN, worlds, vehicles, *placement)

    def set_spec(self, which: Which, vehicle: WhichVehicle, spec: Vehicles) -> None:
        """Change one vehicle's spec in each of those worlds, as `Vehicle.set_spec` does. A reset undoes it.

        `spec` is one for all, or one for each world. With many worlds, `respawn` is far quicker.
        """
        worlds = self._running(which)
        vehicles, ids = self._vehicles(vehicle, len(worlds)), self._state.id[0]
        specs, kinds = self._sorter.sort(listed_vehicles(spec), len(worlds))
        check_controls(self._store)
        for world, index, kind in zip(worlds.tolist(), vehicles.tolist(), kinds.tolist(), strict=True):
            self._copies.edit(world, SetSpec(int(ids[index]), specs[kind]).apply)
        self._copies.link()

    def spec(self, world: int, vehicle: Vehicle | int = 0) -> VehicleSpec:
        """The spec that a vehicle has in one world."""
        entries, index = self._copies.entries[self._number(world)], self._vehicles(vehicle, 1)[0]
        spec: VehicleSpec = next(entry.spec for entry in entries if entry.index == index)
        return spec

    def world(self, number: int) -> World:
        """A new, ordinary `World` in the state of this one, to draw, save or step by itself."""
        number = int(self._running(self._number(number))[0])
        check_controls(self._store)
        return self._copies.world(number)

    def take(self, which: Which) -> "Worlds":
        """New `Worlds` with copies of some of these, such as a share to pickle for a worker."""
        if not len(chosen := self._chosen(which)):
            raise InputError("which must name at least one world")
        share = Worlds.__new__(Worlds)
        share.__setstate__((self._copies.scene, self._given_threads, self._snapshot_of(chosen)))
        return share

    def snapshot(self) -> WorldsSnapshot:
        """Copy the whole state of every world, for `restore`."""
        return self._snapshot_of(slice(None))

    def restore(self, snapshot: WorldsSnapshot) -> None:
        """Go back to a snapshot of these worlds, or of as many copies of the same scene."""
        if not isinstance(snapshot, WorldsSnapshot):
            raise InputError(f"restore takes a snapshot from Worlds.snapshot, got {brief(snapshot)}")
        if len(snapshot._rows) != len(self):
            raise InputError(f"the snapshot is of {len(snapshot._rows)} worlds, and these are {len(self)}")
        if snapshot._scene != self._scene_id:
            raise InputError(
                "the snapshot is of worlds with another level, hz, gravity, bodies, zones or pilots"
            )
        self._load(snapshot)

    @functools.cached_property
    def _level_digest(self) -> Any:
        return level_digest(self.level)

    @functools.cached_property
    def _scene_id(self) -> Any:
        return self._level_digest, self._copies.fingerprint()

    def _snapshot_of(self, which: Any) -> WorldsSnapshot:
        check_controls(self._store)
        copies, samples = self._copies, self._sensor_memory.of_worlds(which)
        own = (np.array(each[which]) for each in (copies.entries, copies.origins, copies.resets))
        rows, tables = np.array(self._store.worlds[which]), copy_tables(self._store, which)
        return WorldsSnapshot(
            self._scene_id, rows, tables, next(own), next(own), next(own), self._clock, samples
        )

    def _load(self, snapshot: WorldsSnapshot) -> None:
        store, copies = self._store, self._copies
        store.clear_caches(store.worlds["failed"] | (store.worlds["stages_left"] > 0))
        copies.take_entries(snapshot._entries)
        load_tables(store, snapshot._tables)
        models = store.worlds["model"].copy()
        store.worlds[:] = snapshot._rows
        store.worlds["model"] = models
        copies.take_origins(snapshot._origins)
        copies.resets[:], self._clock = snapshot._resets, snapshot._clock
        self._sensor_memory.samples, self._events = snapshot._samples, []
        copies.link()

    def _run(self, ticks: int) -> None:
        threads = max(min(self._threads, self._bodies * ticks // _THREAD_WORTH), 1)
        while True:
            workers, shortage = self._store.workers(threads), 0
            if len(workers) == 1:
                _step_worlds(workers[0], ticks)
            else:
                run_together(functools.partial(_work, workers, ticks), len(workers))
            for worker in workers:
                own: Any = worker.own
                count, short = own[0].tolist()
                if count or short:
                    found: Any = worker.scene.events
                    self._events.append((worker.event_worlds[:count].copy(), found[:count].copy()))
                    shortage, own[0] = shortage | short, (0, 0)
            if not shortage:
                return
            self._store.grow(shortage)
            ticks = 0

    def _last_events(self) -> tuple[Ints, Rows]:
        if len(self._events) != 1:
            worlds, rows = zip((np.zeros(0, np.int64), EventRow.table(0)), *self._events, strict=True)
            self._events = [(np.concatenate(worlds), np.concatenate(rows))]
        return self._events[0]

    def _number(self, world: Any) -> int:
        return checks.whole_number("a world's number", world, 0, len(self) - 1)

    def _chosen(self, which: Which) -> Ints:
        if isinstance(which, tuple) and len(which) == 1 and isinstance(which[0], np.ndarray):
            which = which[0]  # as np.nonzero and np.where give it
        return chosen_rows(which, len(self), "which")

    def _running(self, which: Which) -> Ints:
        chosen = self._chosen(which)
        if (failed := self._store.worlds["failed"][chosen]).any():
            raise SimulationError(f"world {chosen[failed][0]} is no longer finite; reset it first")
        return chosen

    def _vehicles(self, vehicle: Any, count: int) -> Ints:
        is_list = isinstance(vehicle, list | tuple | range)
        vehicle = [self._index_of(each) for each in vehicle] if is_list else self._index_of(vehicle)
        if not self._store.controls.stride:
            raise InputError("these worlds have no vehicles")
        is_array = isinstance(vehicle, np.ndarray) and vehicle.dtype.kind in "iu"
        if not is_array and not all(map(_is_index, vehicle if is_list else [vehicle])):
            raise InputError(f"vehicle must be an index or a handle, got {brief(vehicle)}")
        indices = chosen_rows(vehicle, self._store.controls.stride, "vehicle")
        if np.ndim(vehicle) and len(indices) != count:
            raise InputError(f"vehicle takes one index or {count}, got {len(indices)}")
        if not (present := self._copies.finder.find().present[0, indices]).all():
            raise InputError(
                f"the vehicle with the index {indices[~present][0]} had been removed from the scene"
            )
        return indices if np.ndim(vehicle) else np.repeat(indices, count)

    def _index_of(self, vehicle: Any) -> Any:
        if not isinstance(vehicle, Vehicle):
            return vehicle
        if not len(known := np.flatnonzero(self._state.id[0] == vehicle.id)):
            raise InputError(f"these worlds have no copy of {vehicle!r}")
        return known[0]

    def _placements(self, which: Which, vehicle: Any, at: Any, heading: Any, speed: Any) -> tuple[Any, ...]:
        count = len(worlds := self._running(which))
        motions = (numbers_for("heading", heading, count, 1e6), numbers_for("speed", speed, count, MAX_SPEED))
        placements = (
            worlds,
            self._vehicles(vehicle, count),
            places_for(at, count),
            np.stack(motions, axis=1),
        )
        has_edge = placements[2].shape[1] == 2 and not self.level.plane
        if has_edge and (lost := self._move(stepping.CHECK, *placements)) >= 0:
            raise no_ground_at(placements[2][lost])
        return placements

    def _rig(self, worlds: Ints, vehicle: Any) -> Rig:
        if not len(worlds) or isinstance(vehicle, Sequence) or np.ndim(vehicle):
            raise InputError("a state vector is of one vehicle, in at least one world")
        index, found = self._vehicles(vehicle, 1)[0], self._copies.finder.find()
        firsts = worlds[np.unique(self._store.worlds["model"][worlds], return_index=True)[1]]
        specs = [self.spec(world, index) for world in firsts]
        if len(set(map(state_names, set(specs)))) > 1:
            raise InputError("that vehicle has other wheels or another model in some of those worlds")
        tables = {name: self._store.tables[name].flat for name in found.rows}
        return Rig(specs[0], tables, {name: rows[worlds, index] for name, rows in found.rows.items()})

    def _wake(self, worlds: Ints, vehicles: Ints) -> None:
        if self._store.counts["has_props"][0]:
            self._move(stepping.WAKE, worlds, vehicles.copy(), np.zeros((0, 2)), np.zeros((0, 2)))

    def _move(self, action: int, *placements: Any) -> int:
        lost: int = _move_vehicles(self._store.workers(1)[0], action, *placements)
        return lost


def _is_index(value: Any) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def _work(workers: list[stepping.WorldsWorker], ticks: int, thread: int) -> None:
    _step_worlds(workers[thread], ticks)


def _grant_requests(simulation: Any) -> None:
    grant_requests(simulation)
    simulation.outbox = []
