"""Writes recordings.

A recording has two halves. Poses, wheels and events are plain data, which any later release can play back.
The starting state, the commands and the hashes let the same build run it again and check every tick.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import msgspec
import numpy as np

from fishtail.common.container import BlockWriter
from fishtail.common.errors import FileError, InputError
from fishtail.common.files import GrowingFile, PathLike, writing
from fishtail.common.packing import encode
from fishtail.compute.records import Rows, copied
from fishtail.compute.vectors import Quat, Vec3, axes_of, to_world
from fishtail.engine import tables
from fishtail.level.stored_level import StoredLevel, store_level
from fishtail.world.commands import ChangeGame, Command, Restore, SetControls
from fishtail.world.events import AnyEvent
from fishtail.world.files.models import ModelCollector
from fishtail.world.files.physics_state import capture, physics_digest
from fishtail.world.files.stored_state import StoredEntries, build_id, store_entries, store_physics
from fishtail.world.readings import wheel_steer
from fishtail.world.simulation import Simulation
from fishtail.world.storage.body_store import BodyStore
from fishtail.world.storage.joint_rows import id_of

FORMAT_VERSION = 2  # Version 1 lacks only fields that have defaults.
HASH_BYTES = 8

POSE = np.dtype(
    [
        ("id", "<i8"),
        ("position", "<f8", 3),
        ("orientation", "<f4", 4),
        ("velocity", "<f4", 3),
        ("angular_velocity", "<f4", 3),
    ]
)
WHEEL = np.dtype(
    [
        *(
            ("id", "<i8"),
            ("spin_angle", "<f8"),
            ("spin_rate", "<f4"),
            ("steer", "<f4"),
            ("suspension_length", "<f4"),
        ),
        *(("load", "<f4"), ("slip", "<f4"), ("surface", "<i4"), ("contact", "?"), ("flat", "?")),
    ]
)
DRIVING = np.dtype(
    [
        *(("id", "<i8"), ("throttle", "<f4"), ("steer", "<f4"), ("brake", "<f4"), ("handbrake", "<f4")),
        *(("boost_meter", "<f4"), ("stun_time", "<f4"), ("boosting", "?"), ("siren", "?")),
        *(("assist", "<f4"), ("engine_speed", "<f4"), ("gear", "<i4"), ("drifting", "?")),
        *(("abs_active", "?"), ("traction_control_active", "?"), ("stability_control_active", "?")),
    ]
)

ROPE = np.dtype([("ids", "<i8", 2), ("anchors", "<f8", (2, 3)), ("length", "<f4")])
"""Each anchor is in its body's chassis frame, or for `LEVEL_ID` in the world."""

_BLOCK_BYTES = 2**20
_BLOCK_SECONDS = 1.0  # the most that a kill can lose


def tick_hash(simulation: Simulation) -> bytes:
    digest, game = physics_digest(simulation), simulation.game
    return (hashlib.sha256(digest + game.digest()).digest() if game else digest)[:HASH_BYTES]


def ropes_in(store: BodyStore) -> Rows:
    joints = store.joints.rows
    joints = joints[(joints["kind"] == tables.ROPE) & ~joints["broken"]] if len(joints) else joints
    ropes = np.zeros(len(joints), ROPE)
    if len(joints):
        ropes["ids"] = [
            [id_of(store, key) for key in keys] for keys in joints[["body_key", "base_key"]].tolist()
        ]
        ropes["anchors"] = np.stack([joints["body_anchor"], joints["base_anchor"]], axis=1)
        ropes["length"] = joints["high"]
    return ropes


class Heading(msgspec.Struct):
    level: StoredLevel
    hz: float
    gravity: float
    build: str
    kind: str = "World"


class StoredFrame(msgspec.Struct, array_like=True):
    tick: int
    commands: bytes  # since the last frame; the first's begin with a `Restore` of the starting state
    hash: bytes
    entries: StoredEntries | None  # if they have changed
    poses: bytes
    wheels: bytes
    driving: bytes
    events: list[AnyEvent]
    game_picture: dict[str, bytes] = {}
    ropes: bytes = b""
    models: dict[str, bytes] = {}  # those that no earlier frame has


class Recorder:
    def __init__(self, output: GrowingFile, path: PathLike, simulation: Simulation, kind: str) -> None:
        self._output = output
        self._simulation, self._path, self._game = simulation, path, simulation.game
        self._commands: list[Command] = []
        self._frames: list[msgspec.Raw] = []
        self._buffered, self._revision, self._models = 0, -1, ModelCollector()
        self._controls = simulation.body_store.controls.rows.copy()
        with writing(path):
            self._writer = BlockWriter(output.file, "record", FORMAT_VERSION, is_growing=True)
            level = store_level(simulation.level)
            self._writer.write(encode(Heading(level, simulation.hz, simulation.gravity, build_id(), kind)))
        self.note_restore()

    def note_writes(self) -> None:
        """Make commands of what was written straight into tables. Call before anything that reads those."""
        self._simulation.check_controls()
        if self._game and (changes := self._game.changes(whole=False)):
            self._commands.append(ChangeGame(changes))
            self._game.settle()
        controls = self._simulation.body_store.controls.rows
        if controls.tobytes() != self._controls.tobytes():
            now, before = (
                table.view(np.int64).reshape(len(controls), -1) for table in (controls, self._controls)
            )
            changed = np.flatnonzero((now != before).any(axis=1))
            self._commands.append(SetControls(changed.tolist(), controls[changed].tobytes()))
            self._controls = controls.copy()

    def note(self, command: Command) -> None:
        self._commands.append(command)
        self._controls = self._simulation.body_store.controls.rows.copy()

    def note_restore(self) -> None:
        self._commands = []
        self.note(Restore(store_physics(capture(self._simulation))))
        if self._game:
            self._commands.append(ChangeGame(self._game.changes(whole=True)))
            self._game.settle()

    def note_tick(self, events: list[AnyEvent]) -> None:
        simulation, body_store = self._simulation, self._simulation.body_store
        entries = (
            store_entries(body_store.frozen_entries()) if self._revision != body_store.revision else None
        )
        digest = tick_hash(simulation)
        poses, wheels, driving = (
            table.tobytes() for table in (self._poses(), self._wheels(), self._driving())
        )
        stored = StoredFrame(
            simulation.tick, encode(self._commands), digest, entries, poses, wheels, driving, events
        )
        if entries:
            stored.models = self._models.new_models(body_store.frozen_entries())
        stored.ropes = ropes_in(body_store).tobytes()
        if self._game:
            stored.game_picture = self._game.render_tables()
            self._controls = body_store.controls.rows.copy()
            self._game.settle()
        frame = encode(stored)
        self._commands, self._revision = [], body_store.revision
        self._frames.append(msgspec.Raw(frame))
        self._buffered += len(frame)
        self._output.has_content = True
        if self._buffered > _BLOCK_BYTES or len(self._frames) >= _BLOCK_SECONDS * simulation.hz:
            self._flush()

    def close(self) -> None:
        self._flush()
        with writing(self._path):
            self._writer.close()

    def _flush(self) -> None:
        if self._frames:
            with writing(self._path):
                self._writer.write(encode(self._frames))
                self._frames, self._buffered = [], 0

    def _poses(self) -> Rows:
        bodies, body_params = (
            self._simulation.body_store.bodies.rows,
            self._simulation.body_store.body_params.rows,
        )
        poses = copied(POSE, len(bodies), body_params, bodies)
        offset = to_world(axes_of(Quat(*bodies["orientation"].T)), Vec3(*body_params["centre"].T))
        poses["position"] += np.array(offset).T
        return poses

    def _wheels(self) -> Rows:
        body_store = self._simulation.body_store
        body_params, wheel_params, vehicle_params = (
            body_store.body_params.rows,
            body_store.wheel_params.rows,
            body_store.vehicle_params.rows,
        )
        wheels = copied(WHEEL, len(wheel_params), body_store.wheels.rows)
        wheels["id"] = np.repeat(body_params["id"], body_params["wheel_count"])
        curvatures = np.zeros(len(body_params) + 1)  # The last takes the unused indices.
        curvatures[vehicle_params["body"]] = body_store.vehicles.rows["curvature"]
        curvature = np.repeat(curvatures[:-1], body_params["wheel_count"])
        wheels["steer"] = wheel_steer(
            curvature,
            wheel_params["steer_arm"],
            wheel_params["ackermann_arm"],
            body_store.wheels.rows["steer_offset"],
        )
        return wheels

    def _driving(self) -> Rows:
        body_store = self._simulation.body_store
        rows = body_store.vehicle_params.rows["body"]
        driving = copied(DRIVING, len(rows), body_store.vehicles.rows, body_store.controls.rows)[rows >= 0]
        driving["id"] = body_store.body_params.rows["id"][rows[rows >= 0]]
        return driving


@contextmanager
def record(world: Any, path: PathLike) -> Iterator[None]:
    """If an error ends the block, its ticks are kept, and so is a file that was already at `path`."""
    if world._recorder:
        raise InputError("this world is already being recorded")
    interruption = None
    with GrowingFile(path) as output:
        recorder = world._recorder = Recorder(output, path, world._simulation, world._kind)
        try:
            yield
        except (KeyboardInterrupt, SystemExit) as stop:  # These are how games end.
            interruption = stop
        except BaseException:
            with suppress(FileError):  # Its whole blocks open all the same.
                recorder.close()
            raise
        finally:
            world._recorder = None
        recorder.close()
    if interruption:
        raise interruption
