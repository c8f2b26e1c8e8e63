"""Taking a whole world into `Worlds`, and making a world of one of them again."""

from typing import Any, NamedTuple

import msgspec
import numpy as np

from fishtail.common.errors import InputError, brief
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.files.physics_state import PhysicsState, WorldMetadata, capture
from fishtail.world.files.snapshot import RandomState
from fishtail.world.simulation import Simulation
from fishtail.world.storage.entries import Entry
from fishtail.world.systems import Attached, is_pilot
from fishtail.world.world import World
from fishtail.world.worlds.store import WorldsStore

NEVER = np.iinfo(np.int64).max


class Origin(NamedTuple):
    """The part of a world's state that is in no table, as it was when the world was last set."""

    metadata: WorldMetadata
    random: RandomState
    seed: int

    @property
    def due_tick(self) -> int:
        """After which a kept reset or change of class acts."""
        ready = dict(self.metadata.ready_ticks)
        due = (max(ready.get(vehicle, 0), self.metadata.tick + 1) for vehicle, _ in self.metadata.requests)
        return min(due, default=NEVER)


class PilotCopy(NamedTuple):
    name: str
    kind: Any  # its class, which belongs to a higher layer
    recipe: Any
    server_only: bool


def pilots_of(world: Any, name: str) -> tuple[Attached, ...]:
    """Refuse what is not a plain world, or has any other system."""
    if not isinstance(world, World):
        raise InputError(f"{name} must be a World, got {brief(world)}")
    if world._simulation.game:
        raise InputError(f"{name} is a {world._kind}, whose rules cannot be copied; use a plain World")
    for each in world._systems:
        if not is_pilot(each.system):
            raise InputError(
                f"{name} has the system {each.name!r} (a {type(each.system).__name__}), and only pilots "
                "can be copied; remove it first"
            )
        if each.server_only and not world.authoritative:
            raise InputError(f"{name} has the pilot {each.name!r}, which does not run there; remove it first")
    return world._systems


def copies_of(pilots: tuple[Attached, ...]) -> tuple[PilotCopy, ...]:
    return tuple(PilotCopy(p.name, type(p.system), p.system._recipe(), p.server_only) for p in pilots)


def tables_of(simulation: Simulation) -> tuple[PhysicsState, dict[str, bytes]]:
    """Its state, and that state's tables with which bodies are inside which zones."""
    physics, store, zones = capture(simulation), simulation.body_store, simulation.zones
    inside = np.zeros((len(store.bodies.rows), len(zones.all)), np.uint8)
    numbers = {zone.name: number for number, zone in enumerate(zones.all)}
    for name, body_id in zones.inside:
        if body_id in store.entries:
            inside[store.row_of(body_id), numbers[name]] = 1
    return physics, physics.tables | {"inside": inside.tobytes()}


def physics_of(store: WorldsStore, world: int, entries: tuple[Entry, ...], origin: Origin) -> PhysicsState:
    row, metadata = store.worlds[world], origin.metadata
    if row["tick"] != metadata.tick:
        zones, ids = metadata.zones, store.tables["body_params"].rows["id"][row["model"]]
        cells = np.flatnonzero(store.tables["inside"].rows[world, : row["bodies"] * len(zones)]).tolist()
        inside = sorted((zones[cell % len(zones)].name, int(ids[cell // len(zones)])) for cell in cells)
        metadata = msgspec.structs.replace(
            metadata, tick=int(row["tick"]), outbox=(), inside_zones=tuple(inside)
        )
    return PhysicsState(metadata, entries, store.state_of(world))


def other_bodies(given: tuple[Entry, ...], wanted: tuple[Entry, ...]) -> str | None:
    """The first way in which two worlds' bodies differ, or None."""
    if given == wanted:
        return None
    theirs, ours = ({entry.id: entry for entry in entries} for entries in (given, wanted))
    for body_id in sorted(theirs.keys() | ours.keys()):
        their, our = theirs.get(body_id), ours.get(body_id)
        if their is None or our is None:
            return f"it {'lacks' if our else 'also has'} {_described(theirs.get(body_id) or ours[body_id])}"
        if their.spec != our.spec:
            return f"it has {_described(their)} with another spec than {_described(our)}"
        if (their.group, their.index, their.trailer_id) != (our.group, our.index, our.trailer_id):
            return f"it has {_described(their)} with another group, index or trailer"
    return None


def _described(entry: Entry) -> str:
    spec = entry.spec
    if isinstance(spec, VehicleSpec):
        return f"vehicle {entry.id} ({spec.name})"
    return f"{type(spec).__name__.removesuffix('Spec').lower()} {entry.id}"
