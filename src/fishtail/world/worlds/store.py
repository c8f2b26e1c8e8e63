"""The tables of many worlds, and the workers' views of them."""

from typing import Any

import numpy as np

from fishtail.collision.level_contacts import MOST_PATCHES
from fishtail.collision.shapes import ConvexShape, shape_tables
from fishtail.collision.terrain import Terrain
from fishtail.collision.tree import ROOT_HOLDER, Tree, TreeNode
from fishtail.common.errors import SimulationError
from fishtail.compute.records import Bytes, Floats, Ints, Record, Rows
from fishtail.compute.simd_records import aligned_table
from fishtail.compute.threads import even_spans
from fishtail.engine.linking import link_contacts, link_scene, link_vehicles
from fishtail.engine.tables import Awake, BroadPhase, Contacts, Counts, EventRow, Proxy, Scene, Touch
from fishtail.vehicle.sim.tables import SimParams
from fishtail.vehicle.tables import BodyParams, Model, State, StepOptions, VehicleParams, WheelParams
from fishtail.world.scene_memory import MAX_PAIRS, SceneMemory
from fishtail.world.simulation import start_compiling
from fishtail.world.storage.body_store import STATE_RECORDS, BodyStore, new_scratch
from fishtail.world.worlds import stepping
from fishtail.world.worlds.stepping import Pilots, Strides, WorkerState, WorldRow, WorldsWorker

MODEL_RECORDS: dict[str, type[Record]] = {
    "body_params": BodyParams,
    "wheel_params": WheelParams,
    "vehicle_params": VehicleParams,
    "sim_params": SimParams,
}
COUNTS = {"manifolds": "manifold_count", "touches": "touch_count", "joints": "joint_count"}
STATE_TABLES = (*STATE_RECORDS, *COUNTS.values(), "inside", "pilot_params", "pilot_states")

_CANDIDATES_EACH = 4  # to begin with, for each body
_SPARE_EVENTS = 1024
_LARGEST_CHUNK = 16


class WorldTable:
    """A table with a stretch of the same length for each world: `rows` is (worlds, stride)."""

    def __init__(self, dtype: Any, count: int, stride: int = 0) -> None:
        self.dtype = np.dtype(dtype)
        self.bytes: Bytes = np.zeros((count, 0), np.uint8)
        self.resize(count, stride)

    @property
    def stride(self) -> int:
        return int(self.rows.shape[1])

    def resize(self, count: int, stride: int) -> None:
        """It only grows, and keeps what it held."""
        old, self.bytes = self.bytes, np.zeros((count, stride * self.dtype.itemsize), np.uint8)
        self.bytes[: len(old), : old.shape[1]] = old
        self.flat: Rows = self.bytes.reshape(-1).view(self.dtype)
        self.rows: Rows = self.flat.reshape(count, stride)

    def as_floats(self) -> Floats:
        return self.bytes.reshape(-1).view(np.float64)

    def load(self, which: Any, content: Any) -> None:
        """Write the same bytes at the start of each of those worlds' stretches."""
        if len(content):
            self.bytes[which, : len(content)] = np.frombuffer(content, np.uint8)


class WorldsStore:
    """Stretch 0 of the parameter tables is the scene's. World i has stretch i + 1 once its specs differ."""

    def __init__(self, count: int, slots: int, terrain: Terrain, zones: Rows, threads: int) -> None:
        self.count, self._terrain, self._zones = count, terrain, zones
        self.worlds, self.counts = WorldRow.table(count), Counts.table(count)
        self.options, self._strides = StepOptions.table(1), Strides.table(1)
        dtypes: dict[str, Any] = {name: record.dtype for name, record in STATE_RECORDS.items()}
        dtypes |= {"accepted_controls": dtypes["controls"], "nodes": TreeNode.dtype, "proxies": Proxy.dtype}
        dtypes |= dict.fromkeys(("inside", "pilot_params", "pilot_states"), np.uint8)
        dtypes |= dict.fromkeys(
            ("face_hints", "awake", "moved", "candidates", "deck_links", "decks"), np.int64
        )
        self.tables = {name: WorldTable(dtype, count) for name, dtype in dtypes.items()}
        self.tables |= {name: WorldTable(np.int64, count, 1) for name in COUNTS.values()}
        self.tables |= {name: WorldTable(record.dtype, 1) for name, record in MODEL_RECORDS.items()}
        self.controls, self.accepted_controls = self.tables["controls"], self.tables["accepted_controls"]
        self.shapes: dict[ConvexShape, int] = {}
        self.pilots: tuple[int, Bytes] = (0, np.zeros(0, np.uint8))  # their kernel's address, and their plans
        self.revision = 0  # rises when a table moves, or a world's specs change
        self._threads, self._event_room = min(threads, count), _SPARE_EVENTS
        self._fresh_spans = even_spans(count, self._threads)
        self._spans = self._fresh_spans.copy()
        self._workers: list[WorldsWorker] = []
        self._is_stale = True
        self.reserve(vehicles=slots, controls=slots, accepted_controls=slots, vehicle_params=slots)

    def reserve(self, **strides: int) -> None:
        """Make room for so many rows a world, in the tables of these names."""
        for name, stride in strides.items():
            if stride > (table := self.tables[name]).stride:
                table.resize(len(table.bytes), stride)
                self.outdate()

    def reserve_bodies(self, bodies: int, wheels: int) -> None:
        bodies, had_none = max(bodies, 1), not self.tables["nodes"].stride
        self.reserve(bodies=bodies, body_params=bodies, proxies=bodies, awake=bodies, moved=bodies)
        self.reserve(nodes=2 * bodies, inside=bodies * len(self._zones))
        self.reserve(wheels=wheels, wheel_params=wheels, face_hints=wheels, manifolds=bodies + MOST_PATCHES)
        self._reserve_candidates(_CANDIDATES_EACH * bodies)
        self.reserve(touches=2 * self._most_pairs())
        if had_none:
            self.clear_caches(slice(None))

    def _reserve_candidates(self, count: int) -> None:
        bodies = self.tables["bodies"].stride
        count = min(count, bodies * (bodies - 1) // 2)
        self.reserve(candidates=count, deck_links=count, decks=count)

    def _most_pairs(self) -> int:
        tables = self.tables
        return min(tables["manifolds"].stride, tables["candidates"].stride + tables["bodies"].stride)

    def outdate(self) -> None:
        self._is_stale, self.revision = True, self.revision + 1

    def reserve_models(self) -> None:
        """Make room for each world to have specs of its own."""
        for table in map(self.tables.__getitem__, MODEL_RECORDS):
            if len(table.bytes) == 1:
                table.resize(self.count + 1, table.stride)
                self.outdate()

    def shape_numbers(self, shapes: tuple[ConvexShape, ...]) -> Ints:
        if any(shape not in self.shapes for shape in shapes):
            self.outdate()
        return np.array([self.shapes.setdefault(shape, len(self.shapes)) for shape in shapes], np.int64)

    def load_model(self, stretch: int, source: BodyStore) -> None:
        shapes, has_sims = source.shapes(), bool(source.vehicle_params.rows["sim"].any())
        self.reserve_bodies(len(source.bodies.rows), len(source.wheels.rows))
        self.reserve(sim_params=len(source.sim_params.rows) * has_sims)
        for name in MODEL_RECORDS:
            if has_sims or name != "sim_params":
                self.tables[name].load(stretch, getattr(source, name).to_bytes())
        numbers = source.body_params.rows["shape"]
        self.tables["body_params"].rows["shape"][stretch, : len(numbers)] = self.shape_numbers(shapes)[
            numbers
        ]
        self.counts["has_props"] = source.has_ground
        self.revision += 1

    def load_state(self, which: Any, tables: dict[str, bytes]) -> None:
        """Give those worlds one world's state."""
        counts = {name: len(content) // self.tables[name].dtype.itemsize for name, content in tables.items()}
        self.reserve(**{name: counts[name] for name in COUNTS})
        self.reserve(pilot_params=counts["pilot_params"], pilot_states=counts["pilot_states"])
        for name, content in tables.items():
            self.tables[name].load(which, content)
        self.accepted_controls.load(which, tables["controls"])
        for name, counter in COUNTS.items():
            self.tables[counter].flat[which] = counts[name]
        self.worlds["bodies"][which], self.worlds["wheels"][which] = counts["bodies"], counts["wheels"]
        self.worlds["ticks_left"][which] = self.worlds["stages_left"][which] = 0
        self.worlds["failed"][which] = False
        self.mark_written(which)

    def state_of(self, world: int) -> dict[str, bytes]:
        row, tables = self.worlds[world], self.tables
        counts = {"bodies": row["bodies"], "wheels": row["wheels"]}
        counts |= {name: tables[counter].flat[world] for name, counter in COUNTS.items()}
        return {name: tables[name].rows[world, : counts.get(name)].tobytes() for name in STATE_RECORDS}

    def mark_written(self, which: Any) -> None:
        counts = self.counts
        counts["dirty_first"][which], counts["dirty_end"][which] = 0, self.tables["bodies"].stride
        counts["is_surveying"][which] = True

    def clear_caches(self, which: Any) -> None:
        """For worlds whose rows have moved, or that stopped in the middle of a tick."""
        has_props = self.counts["has_props"][which]
        self.counts[which] = self.tables["proxies"].bytes[which] = 0
        self.counts["has_props"][which] = has_props
        self.tables["nodes"].rows["left"][which, ROOT_HOLDER] = -1
        self.mark_written(which)

    def grow(self, shortage: int) -> None:
        tables = self.tables
        bodies, manifolds = tables["bodies"].stride, tables["manifolds"].stride
        if shortage & stepping.PAIRS:
            if tables["candidates"].stride >= MAX_PAIRS or manifolds >= MAX_PAIRS // 8:
                raise SimulationError("too many bodies are in one place in one of the worlds; reset it")
            lacks_candidates = self.counts["moved"][self.worlds["stages_left"] > 0] > 0
            if lacks_candidates.any():
                self._reserve_candidates(2 * tables["candidates"].stride)
            if not lacks_candidates.all():
                most = (bodies + 1) * MOST_PATCHES + bodies * (bodies - 1) // 2
                most = most if most > manifolds else 2 * manifolds  # Compounds need more.
                self.reserve(manifolds=min(manifolds + manifolds // 2, most))
        if shortage & stepping.TOUCHES:
            self.reserve(touches=int(tables["touch_count"].flat.max()) + 2 * self._most_pairs())
        if shortage & stepping.EVENTS:
            self._event_room *= 2
            self.outdate()

    def workers(self, threads: int) -> list[WorldsWorker]:
        """With all the worlds still to be taken. They are good until a table next grows."""
        if self._is_stale:
            self._workers, self._is_stale = [], False
        while len(self._workers) < min(threads, self._threads):
            self._workers.append(self._new_worker())
        self._spans[:] = self._fresh_spans
        return self._workers[:threads]

    def link(self) -> None:
        """Compile or load what the tick calls. Call again whenever a `sim` vehicle may have been added."""
        worker = self.workers(1)[0]
        link_vehicles(
            worker.model, worker.terrain, worker.state, worker.scratch, worker.scene.broad_phase.awake
        )
        link_scene(worker.model, worker.terrain, worker.state, worker.scratch, worker.scene)
        if not self.options["contacts_step"][0]:
            start_compiling()()
            link_contacts(worker.model, worker.terrain, worker.state, worker.scene)

    def _new_worker(self) -> WorldsWorker:
        flat: Any = {name: table.flat for name, table in self.tables.items()}
        strides = {name: table.stride for name, table in self.tables.items()}
        strides["sims"] = strides["sim_params"]
        self._strides[0] = tuple(strides[name] for name in Strides.dtype.names or ())
        bodies, candidates = strides["bodies"], strides["candidates"]
        broad_phase: Any = (
            Awake._make((self.counts, flat["awake"], flat["deck_links"], flat["decks"])),
            Tree(flat["nodes"], *np.zeros((2, bodies + 16), np.int64)),
            *(flat["proxies"], flat["moved"], flat["candidates"], np.zeros(candidates + 16, np.int64)),
        )
        events = (
            self._event_room
            + self._most_pairs()
            + (len(self._zones) + 2) * bodies
            + strides["vehicles"]
            + strides["joints"]
        )
        scene: Any = (
            self._workers[0].scene.shapes if self._workers else shape_tables(list(self.shapes)),
            self._zones,
            Contacts._make(flat[name] for name in Contacts._fields),
            BroadPhase._make(broad_phase),
            SceneMemory().islands(
                bodies, strides["vehicles"], candidates, strides["manifolds"], strides["joints"]
            ),
            Touch.table(strides["touches"]),
            EventRow.table(events),
        )
        worker: Any = (
            self.worlds,
            self._strides,
            Model._make((self.options, *(flat[name] for name in MODEL_RECORDS))),
            self._terrain,
            State._make(flat[name] for name in State._fields),
            new_scratch(flat["face_hints"]),
            Scene._make(scene),
            flat["inside"],
            Pilots(self.pilots[0], flat["pilot_params"], flat["pilot_states"], self.pilots[1]),
            np.zeros(events, np.int64),
            aligned_table(WorkerState, 8),  # so that no other thread writes its cache line
            self._spans,
            len(self._workers),
            min(max(self.count // (16 * self._threads), 1), _LARGEST_CHUNK),
        )
        return WorldsWorker._make(worker)
