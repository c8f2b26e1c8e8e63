"""All that the physics keeps from one tick to the next, taken out of a simulation and put back."""

import hashlib
from typing import NamedTuple

import msgspec

from fishtail.common.packing import encode
from fishtail.vehicle.tables import Controls
from fishtail.world.arena import Arena, ArenaState
from fishtail.world.events import AnyEvent
from fishtail.world.simulation import Simulation
from fishtail.world.storage.entries import Entry
from fishtail.world.storage.spec_changes import Request
from fishtail.world.zones import Zone, Zones


class WorldMetadata(msgspec.Struct, frozen=True):
    """The state that is not in a table."""

    tick: int
    next_id: int
    ready_ticks: tuple[tuple[int, int], ...]
    requests: tuple[tuple[int, Request], ...]
    outbox: tuple[AnyEvent, ...]
    zones: tuple[Zone, ...]
    inside_zones: tuple[tuple[str, int], ...]
    last_pushes: tuple[tuple[tuple[int, int], int], ...]


class PhysicsState(NamedTuple):
    ledger: WorldMetadata
    entries: tuple[Entry, ...]
    tables: dict[str, bytes]
    arenas: tuple[ArenaState, ...]


def capture(simulation: Simulation) -> PhysicsState:
    simulation.check_controls()
    tables = {name: table.to_bytes() for name, table in simulation.body_store.state_tables.items()}
    return PhysicsState(
        _metadata_of(simulation), simulation.body_store.frozen_entries(), tables, simulation.contacts.states()
    )


def reinstate(simulation: Simulation, state: PhysicsState) -> None:
    arenas = [Arena.from_state(arena) for arena in state.arenas]
    body_store, ledger = simulation.body_store, state.ledger
    slots = len(state.tables["controls"]) // Controls.dtype.itemsize
    if slots != len(body_store.controls.rows) or state.entries != body_store.frozen_entries():
        body_store.rebuild(state.entries, slots)
        births = (entry.birth for entry in state.entries)
        simulation.birth = max(simulation.birth, max(births, default=0))
    for name, table in body_store.state_tables.items():
        table.load(state.tables[name])
    body_store.accepted_controls.load(state.tables["controls"])
    simulation.contacts.load(arenas)
    simulation.contacts.log.last_pushes = dict(ledger.last_pushes)
    simulation.birth += ledger.next_id < simulation.next_id
    simulation.tick, simulation.next_id, simulation.outbox = ledger.tick, ledger.next_id, list(ledger.outbox)
    simulation.ready_ticks, simulation.requests = dict(ledger.ready_ticks), dict(ledger.requests)
    if ledger.zones == simulation.zones.all:
        simulation.zones.inside = set(ledger.inside_zones)
    else:
        simulation.zones = Zones(ledger.zones, ledger.inside_zones)


def physics_digest(simulation: Simulation) -> bytes:
    """The solver's caches are left out: any difference in them shows in the bodies a tick later."""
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
        tuple(sorted(simulation.contacts.log.last_pushes.items())),
    )
