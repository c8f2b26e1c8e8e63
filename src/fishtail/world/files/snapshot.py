"""A moment of a world, to go back to."""

import io
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from fishtail.common import container
from fishtail.common.errors import FileError
from fishtail.common.packing import decode, encode
from fishtail.level.level import Level
from fishtail.world.files.migrations import FORMAT_VERSION, read_migrated
from fishtail.world.files.physics_state import PhysicsState
from fishtail.world.files.stored_state import StoredPhysics, restore_physics, store_physics
from fishtail.world.sensors.memory import Samples, check_samples
from fishtail.world.systems import Attached, StoredSystem


class RandomState(msgspec.Struct, frozen=True):
    """A PCG64 generator's. Its numbers are too wide for MessagePack, so they are kept as text."""

    state: str
    increment: str
    has_half: int
    half: int

    @classmethod
    def of(cls, generator: np.random.Generator) -> "RandomState":
        fields: Any = generator.bit_generator.state
        return cls(
            hex(fields["state"]["state"]),
            hex(fields["state"]["inc"]),
            fields["has_uint32"],
            fields["uinteger"],
        )

    def apply_to(self, generator: np.random.Generator) -> None:
        generator.bit_generator.state = {
            "bit_generator": "PCG64",
            "state": {"state": int(self.state, 16), "inc": int(self.increment, 16)},
            "has_uint32": self.has_half,
            "uinteger": self.half,
        }


class StoredSnapshot(msgspec.Struct, forbid_unknown_fields=True):
    compatibility_id: str
    physics: StoredPhysics
    random: RandomState
    systems: tuple[StoredSystem, ...]
    samples: Samples = msgspec.field(default_factory=dict)


@dataclass(frozen=True, repr=False, eq=False)
class Snapshot:
    """A world's whole state at one tick, from `World.snapshot`.

    It never changes, so it can be restored any number of times. `bytes(snapshot)` can be sent to another
    process with the same `compatibility_id`.
    """

    compatibility_id: str
    _physics: PhysicsState
    _random: RandomState
    _system_states: tuple[StoredSystem, ...]
    _samples: Samples
    _systems: tuple[Attached, ...] | None = None  # the objects themselves, unless it came from bytes
    _origin: object = None  # stands for the world that they belong to

    @property
    def tick(self) -> int:
        """The world's tick when it was taken."""
        return self._physics.metadata.tick

    def __repr__(self) -> str:
        return f"<Snapshot of tick {self.tick}>"

    def __bytes__(self) -> bytes:
        return container.pack(encode(store_snapshot(self)), "snapshot", FORMAT_VERSION)


def store_snapshot(snapshot: Snapshot) -> StoredSnapshot:
    return StoredSnapshot(
        snapshot.compatibility_id,
        store_physics(snapshot._physics),
        snapshot._random,
        snapshot._system_states,
        snapshot._samples,
    )


def restore_snapshot(stored: StoredSnapshot, level: Level, source: str) -> Snapshot:
    try:
        stored.random.apply_to(np.random.default_rng(0))
    except (ValueError, OverflowError, TypeError):
        raise FileError(f"{source}: its random state is not valid") from None
    check_samples(stored.samples, source)
    physics = restore_physics(stored.physics, level, source)
    return Snapshot(stored.compatibility_id, physics, stored.random, stored.systems, stored.samples)


def stored_from_bytes(content: bytes) -> StoredSnapshot:
    source = "the snapshot"
    block = read_migrated(io.BytesIO(content), "snapshot", source)
    stored: StoredSnapshot = decode(block, StoredSnapshot, source)
    return stored
