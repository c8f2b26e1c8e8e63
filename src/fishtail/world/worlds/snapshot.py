"""A moment of many worlds, to go back to."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fishtail.compute.records import Bytes, Ints, Rows
from fishtail.world.sensors.memory import Samples
from fishtail.world.worlds.store import COUNTS, STATE_TABLES, WorldsStore


@dataclass(frozen=True, repr=False, eq=False)
class WorldsSnapshot:
    """The whole state of a `Worlds`. It never changes, so it can be restored any number of times."""

    _scene: Any  # equal for those that can restore it
    _rows: Rows
    _tables: dict[str, Bytes]
    _entries: Rows
    _origins: Rows
    _resets: Ints
    _clock: int
    _samples: Samples

    def __repr__(self) -> str:
        return f"<Snapshot of {len(self._rows)} worlds>"


def copy_tables(store: WorldsStore, which: Any) -> dict[str, Bytes]:
    """Without the room for contacts that none of those worlds uses."""
    copies = {}
    for name in STATE_TABLES:
        table = store.tables[name]
        used = store.tables[COUNTS[name]].flat[which].max() if name in COUNTS else table.stride
        copies[name] = np.array(table.bytes[which, : used * table.dtype.itemsize])
    return copies


def load_tables(store: WorldsStore, copies: dict[str, Bytes]) -> None:
    store.reserve_bodies(
        *(copies[name].shape[1] // store.tables[name].dtype.itemsize for name in ("bodies", "wheels"))
    )
    for name, copy in copies.items():
        store.reserve(**{name: copy.shape[1] // store.tables[name].dtype.itemsize})
        store.tables[name].bytes[:, : copy.shape[1]] = copy
    store.accepted_controls.bytes[:] = store.controls.bytes
    store.mark_written(slice(None))
