"""All that the physics keeps from one tick to the next, taken out of a simulation and put back."""

import hashlib
from typing import NamedTuple

import msgspec

from fishtail.common.packing import encode
from fishtail.vehicle.tables import Controls
from fishtail.world.events import AnyEvent
from fishtail.world.simulation import Simulation
from fishtail.world.storage.entries import Entry
from fishtail.world.storage.growing_table import CountedTable
from fishtail.world.storage.simulation_state import PendingChange
from fishtail.world.zones import Zone, Zones


class WorldMetadata(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The state that is not in a table."""

    tick: int
    next_id: int
    ready_ticks: tuple[tuple[int, int], ...]
    requests: tuple[tuple[int, PendingChange], ...]
    outbox: tuple[AnyEvent, ...]
    zones: tuple[Zone, ...]
    inside_zones: tuple[tuple[str, int], ...]


class PhysicsState(NamedTuple):
    metadata: WorldMetadata
    entries: tuple[Entry, ...]
    tables: dict[str, bytes]


def capture(simulation: Simulation) -> PhysicsState:
    simulation.check_controls()
    tables = {name: table.to_bytes() for name, table in simulation.body_store.state_tables.items()}
    return PhysicsState(_metadata_of(simulation), simulation.body_store.frozen_entries(), tables)


def reinstate(simulation: Simulation, state: PhysicsState) -> None:
    body_store, metadata = simulation.body_store, state.metadata
    slots = len(state.tables["controls"]) // Controls.dtype.itemsize
    if slots != len(body_store.controls.rows) or state.entries != body_store.frozen_entries():
        body_store.rebuild(state.entries, slots)
        births = (entry.birth for entry in state.entries)
        simulation.birth = max(simulation.birth, max(births, default=0))
    for name, table in body_store.state_tables.items():
        if isinstance(table, CountedTable) and len(state.tables[name]) > table.room.nbytes:
            simulation.outdate()
        table.load(state.tables[name])
    body_store.accepted_controls.load(state.tables["controls"])
    body_store.mark_written()
    simulation.birth += metadata.next_id < simulation.next_id
    simulation.tick, simulation.next_id, simulation.outbox = (
        metadata.tick,
        metadata.next_id,
        list(metadata.outbox),
    )
    simulation.ready_ticks, simulation.requests = dict(metadata.ready_ticks), dict(metadata.requests)
    if metadata.zones == simulation.zones.all:
        simulation.zones.inside = set(metadata.inside_zones)
    else:
        simulation.set_zones(Zones(metadata.zones, metadata.inside_zones))


def physics_digest(simulation: Simulation) -> bytes:
    digest = hashlib.sha256(simulation.body_store.digest())
    digest.update(encode(_metadata_of(simulation)))
    for table in simulation.body_store.state_tables.values():
        digest.update(table.to_bytes())
    return digest.digest()


def _metadata_of(simulation: Simulation) -> WorldMetadata:
    return WorldMetadata(
        simulation.tick,
        simulation.next_id,
        tuple(sorted(simulation.ready_ticks.items())),
        tuple(sorted(simulation.requests.items())),
        tuple(simulation.outbox),
        simulation.zones.all,
        tuple(sorted(simulation.zones.inside)),
    )
