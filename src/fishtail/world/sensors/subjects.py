"""Finds the vehicles that a sensor is asked about, in a `World`, a `Batch` or `Worlds`."""

import weakref
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fishtail.collision.bvh import Bvh, build_bvh
from fishtail.collision.shapes import BARREL, CONE, HULL, ConvexShape, Shapes, shape_tables
from fishtail.collision.tree import Tree, new_tree
from fishtail.common.errors import InputError, brief
from fishtail.compute.records import Ints, Rows
from fishtail.compute.threads import run_together
from fishtail.compute.vectors import Quat, axes_of
from fishtail.level.level import Level
from fishtail.vehicle.tables import NO_BODY, BodyParams, BodyState
from fishtail.world.batch.batch import Batch
from fishtail.world.sensors.memory import SensorMemory
from fishtail.world.sensors.tables import PersonCapsule, Surroundings, Viewpoint
from fishtail.world.storage.body_store import BodyStore
from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World
from fishtail.world.worlds.worlds import Worlds

Subject = World | Batch | Worlds | Vehicle

_THREAD_WORTH = 20_000  # rays or cells: fewer are done before a thread wakes
_NOBODY = PersonCapsule.table(0)

_bvhs: weakref.WeakKeyDictionary[Level, Bvh] = weakref.WeakKeyDictionary()


class Sensed(NamedTuple):
    """The vehicles of one world, batch or set of worlds."""

    shape: tuple[int, ...]  # as of `state.speed`
    viewpoints: Rows
    bodies: Rows
    body_params: Rows
    wheels: Rows
    shapes: Shapes
    runs: Ints  # changes for a vehicle that starts afresh
    most_bodies: int  # in one world
    threads: int


class Sensing:
    """One reading of a subject. For a `Vehicle`, that is its world with the vehicle's `index`."""

    def __init__(self, subject: Subject) -> None:
        self.index = subject.index if isinstance(subject, Vehicle) else None
        owner: Any = subject._world if isinstance(subject, Vehicle) else subject
        if not isinstance(owner, World | Batch | Worlds):
            raise InputError(f"a sensor reads a World, a Batch, Worlds or a Vehicle, got {brief(subject)}")
        self.owner, self.memory = owner, owner._sensor_memory
        self.sensed = _sensed(owner, self.memory)
        self.clock = owner._clock if isinstance(owner, Worlds) else owner.tick
        self.shape = self.sensed.shape if self.index is None else ()

    def noise(self, sensor: object, size: int, dtype: Any = np.float64, at: int | None = None) -> Any:
        """`size` standard normal numbers for each vehicle that is read.

        They follow from the sensor's settings, the world's seed and the tick, or else `at`, so they rewind.
        """
        owner = self.owner
        seed = owner._copies.scene.origin.seed if isinstance(owner, Worlds) else getattr(owner, "seed", 0)
        keys = (zlib.crc32(repr(sensor).encode()), seed, self.clock if at is None else at)
        rows = len(self.sensed.viewpoints) if self.index is None else self.index + 1
        numbers = np.random.default_rng(keys).standard_normal((rows, size), dtype)
        return numbers if self.index is None else numbers[-1:]

    def run(self, kernel: Callable[..., None], size: int, arguments: Callable[[], tuple[Any, ...]]) -> None:
        """Share the viewpoints among threads. Each has `size` rays, and each thread its own `arguments`."""
        sensed, owner, taken = self.sensed, self.owner, np.zeros(1, np.int64)
        viewpoints = (
            sensed.viewpoints if self.index is None else sensed.viewpoints[self.index : self.index + 1]
        )
        if not len(sensed.bodies):
            sensed = sensed._replace(bodies=BodyState.table(1), body_params=BodyParams.table(1))
        if owner.level not in _bvhs:
            _bvhs[owner.level] = build_bvh(np.asarray(owner.level.terrain.faces))
        tree = owner._simulation.body_store.tree() if isinstance(owner, World) else None
        fixed: Any = (
            viewpoints,
            owner.level.terrain,
            _bvhs[owner.level],
            sensed.bodies,
            sensed.body_params,
            sensed.shapes,
        )
        people, threads = _people_of(owner), min(sensed.threads, len(viewpoints) * size // _THREAD_WORTH)
        calls = [
            (
                Surroundings._make((*fixed, tree or _empty_tree(sensed.most_bodies), people)),
                *arguments(),
                taken,
            )
            for _ in range(max(threads, 1))
        ]
        if len(calls) == 1:
            kernel(*calls[0])
        else:
            run_together(lambda thread: kernel(*calls[thread]), len(calls))


def _empty_tree(bodies: int) -> Tree:
    return new_tree(0)._replace(found=np.zeros(bodies + 16, np.int64))


def _sensed(owner: World | Batch | Worlds, memory: SensorMemory) -> Sensed:
    store: Any = owner._simulation.body_store if isinstance(owner, World) else owner._store
    key = store.revision
    if memory.cache[0] != key:
        if isinstance(owner, Worlds):
            memory.cache = (key, _of_worlds(owner))
        else:
            memory.cache = (key, _of_store(store, owner if isinstance(owner, Batch) else None))
    sensed: Sensed = memory.cache[1]
    return sensed


def _of_store(store: BodyStore, batch: Batch | None) -> Sensed:
    rows, params = store.vehicle_params.rows["body"], store.body_params.rows
    viewpoints, present, runs = Viewpoint.table(len(rows)), rows != NO_BODY, np.zeros(len(rows), np.int64)
    viewpoints["body"], viewpoints["params"] = rows, np.maximum(rows, 0)
    viewpoints["first_wheel"][present], runs[present] = (
        params[name][rows[present]] for name in ("first_wheel", "id")
    )
    tables = (viewpoints, store.bodies.rows, params, store.wheels.rows)
    if batch is not None:
        return Sensed((len(rows),), *tables, _shapes_of(()), batch._resets, 0, batch._threads)
    viewpoints["bodies"] = len(params)
    return Sensed((len(rows),), *tables, _shapes_of(store.shapes()), runs, len(params), 1)


def _of_worlds(worlds: Worlds) -> Sensed:
    store, found = worlds._store, worlds._copies.finder.find()
    bodies, params, wheels = (store.tables[name] for name in ("bodies", "body_params", "wheels"))
    viewpoints = Viewpoint.table(found.present.size).reshape(found.present.shape)
    viewpoints["body"] = np.where(found.present, found.rows["bodies"], NO_BODY)
    viewpoints["params"], viewpoints["first_wheel"] = found.rows["body_params"], found.rows["wheels"]
    viewpoints["first_body"] = np.arange(store.count)[:, None] * bodies.stride
    viewpoints["first_params"] = store.worlds["model"][:, None] * params.stride
    viewpoints["bodies"] = store.worlds["bodies"][:, None]
    tables = (viewpoints.reshape(-1), bodies.flat, params.flat, wheels.flat, _shapes_of(tuple(store.shapes)))
    return Sensed(found.present.shape, *tables, worlds._copies.resets, bodies.stride, worlds._threads)


def _shapes_of(shapes: tuple[ConvexShape, ...]) -> Shapes:
    """Barrels and cones are their hulls, as they are to `World.raycast`."""
    return shape_tables(
        [shape._replace(form=HULL) if shape.form in (BARREL, CONE) else shape for shape in shapes]
    )


def _people_of(owner: World | Batch | Worlds) -> Rows:
    if not isinstance(owner, World) or not (game := owner._simulation.game):
        return _NOBODY
    targets: Any = game.people_targets(None)
    bodies, params, hulls = (
        table[targets.passes] for table in (targets.bodies, targets.body_params, targets.hulls)
    )
    people = PersonCapsule.table(len(bodies))
    people["centre"], people["axis"] = (
        bodies["position"],
        np.transpose(axes_of(Quat(*bodies["orientation"].T)).up),
    )
    people["half_length"], people["radius"] = -targets.points[hulls["first"], 2], hulls["rounding"]
    people["id"], people["group"] = params["id"], params["group"]
    return people
