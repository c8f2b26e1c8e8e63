"""One body's state as bytes, which a body of the same spec in any world can take."""

import msgspec
import numpy as np

from fishtail.common.errors import InputError
from fishtail.common.packing import decode, encode
from fishtail.world.files.stored_state import conform
from fishtail.world.files.validation import check_tables
from fishtail.world.simulation import Simulation
from fishtail.world.storage.body_store import STATE_RECORDS
from fishtail.world.storage.entries import Entry, has_digest, spec_digest

_BODY_STATE_VERSION = 1


class _ExportedBody(msgspec.Struct):
    version: int
    spec: bytes
    tables: dict[str, np.ndarray]


def _state_rows(simulation: Simulation, entry: Entry) -> dict[str, np.ndarray]:
    body_store = simulation.body_store
    rows, index = body_store.rows_of(entry), slice(max(entry.index, 0), entry.index + 1)
    return {
        "bodies": body_store.bodies.rows[rows],
        "wheels": body_store.wheels.rows[body_store.wheels_of(rows)],
        "vehicles": body_store.vehicles.rows[index],
        "controls": body_store.controls.rows[index],
    }


def export_state(simulation: Simulation, entry: Entry) -> bytes:
    simulation.check_controls()
    return encode(_ExportedBody(_BODY_STATE_VERSION, spec_digest(entry.spec), _state_rows(simulation, entry)))


def import_state(simulation: Simulation, entry: Entry, content: bytes) -> None:
    source = "the body's state"
    state: _ExportedBody = decode(content, _ExportedBody, source)
    if state.version > _BODY_STATE_VERSION:
        raise InputError(f"{source} is of format version {state.version}, which needs a newer Fishtail")
    own = _state_rows(simulation, entry)
    tables = {name: conform(state.tables.get(name), STATE_RECORDS[name], source) for name in own}
    if not has_digest(entry.spec, state.spec) or any(len(tables[name]) != len(own[name]) for name in own):
        raise InputError(f"{source} is of a body with another spec; give this one that spec first")
    check_tables(tables, simulation.level, source)
    simulation.body_store.disturb(entry)
    tables["bodies"]["proxy"] = own["bodies"]["proxy"]
    for name, rows in own.items():
        rows[:] = tables[name]
