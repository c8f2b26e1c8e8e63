"""The room that a world's tick works in. It grows whenever a stage says that it is full."""

from typing import Any

import numpy as np

from fishtail.collision.level_contacts import new_level_scratch
from fishtail.collision.manifolds import new_clipping
from fishtail.collision.shapes import ConvexShape, shape_tables
from fishtail.common.errors import SimulationError
from fishtail.compute.records import Record, Rows
from fishtail.compute.simd_records import aligned_table
from fishtail.engine.tables import (
    MOST_MANIFOLDS,
    Blocks,
    Closeness,
    Constraint,
    ConstraintBlock,
    Contacts,
    DriveBounds,
    EventRow,
    Islands,
    JointLink,
    Manifold,
    Pair,
    Scene,
    SolverBody,
    Touch,
    TreeBody,
    TreeJoint,
)
from fishtail.engine.tick import EVENTS
from fishtail.world.storage.body_index import BodyIndex
from fishtail.world.storage.body_store import BodyStore

MAX_PAIRS = 2**24  # of bodies that are near each other; an eighth as many may touch

_MANIFOLDS_EACH = 12  # to begin with, for each of the first thousand bodies
_SPARE_EVENTS = 4096


class SceneMemory:
    def __init__(self) -> None:
        self._tables: dict[str, Rows] = {}
        self._shapes: tuple[tuple[ConvexShape, ...], Any] = ((), shape_tables([]))
        self._geometry = (new_clipping(), new_level_scratch())
        self._roots = np.zeros(0, np.int64)
        self._manifolds, self._events = 64, _SPARE_EVENTS

    def scene(self, store: BodyStore, zones: Rows) -> Scene:
        """Good until the store's next revision, or until it grows."""
        sized = self._sized
        bodies, vehicles = len(store.bodies.rows), len(store.vehicles.rows)
        if (shapes := store.shapes()) != self._shapes[0]:
            self._shapes = (shapes, shape_tables(list(shapes)))
        broad_phase = store.index.broad_phase(bodies)
        store.index.counts["has_props"] = store.has_ground
        room = self._manifolds = max(self._manifolds, _MANIFOLDS_EACH * min(bodies, 1000))
        store.manifolds.reserve(room)
        store.touches.reserve(room + len(store.touches.rows))
        return Scene._make(
            (
                self._shapes[1],
                zones,
                Contacts._make(
                    (
                        store.manifolds.count,
                        store.manifolds.room,
                        store.touches.count,
                        store.touches.room,
                        store.joints.count,
                        store.joints.room,
                    )
                ),
                broad_phase,
                self.islands(bodies, vehicles, len(broad_phase.candidates), room, len(store.joints.room)),
                sized("touches", Touch, len(store.touches.room)),
                sized("events", EventRow, self._events + room + vehicles + len(store.joints.room)),
            )
        )

    def islands(self, bodies: int, vehicles: int, candidates: int, room: int, joints: int) -> Islands:
        """The narrow phase's and the solver's scratch, with `room` for so many manifolds."""
        sized = self._sized
        if len(self._roots) < room:
            self._roots = np.zeros(room, np.int64)
        islands = (
            sized("closeness", Closeness, candidates),
            sized("pairs", Pair, room),
            self._roots,
            sized("bodies", SolverBody, bodies + 1),
            sized("manifolds", Manifold, room)[:room],
            sized("earlier", Manifold, MOST_MANIFOLDS),
            sized("constraints", Constraint, room),
            Blocks._make(
                (
                    sized("normals", ConstraintBlock, room),
                    sized("frictions", ConstraintBlock, room),
                    sized("joints", ConstraintBlock, vehicles + 2 * joints),
                    sized("drives", ConstraintBlock, 2 * joints),
                    sized("bounds", DriveBounds, 2 * joints),
                    sized("tree", TreeJoint, joints),
                    sized("tree bodies", TreeBody, bodies + 1 if joints else 0),
                )
            ),
            sized("links", JointLink, joints),
        )
        return Islands._make((*islands, *self._geometry))

    def grow(self, index: BodyIndex, stage: int) -> None:
        """What earlier stages of the tick have written is kept."""
        candidates = len(index.broad_phase(0).candidates)
        if stage == EVENTS:
            self._events *= 2
        elif candidates >= MAX_PAIRS or self._manifolds >= MAX_PAIRS // 8:
            raise SimulationError("too many bodies are in one place; restore a snapshot, or remove some")
        elif index.counts["moved"][0]:
            index.reserve_candidates(2 * candidates)
        else:
            self._manifolds *= 2

    def _sized(self, name: str, record: type[Record], rows: int) -> Rows:
        if name not in self._tables or len(self._tables[name]) < rows:
            self._tables[name] = aligned_table(record, rows + rows // 2)
        return self._tables[name]
