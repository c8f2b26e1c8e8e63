"""A simulation's state in the form that files hold.

Tables are stored with their field names. A field that a table lacks is zero, and an unknown one is an
error, so a field that is renamed or dropped needs a migration.
"""

import functools
import hashlib
from typing import Any

import msgspec
import numba
import numpy as np

from fishtail.common import checks
from fishtail.common.colours import checked_colour
from fishtail.common.errors import FileError, FishtailError, InputError, unknown_name
from fishtail.compute.records import Record, Rows
from fishtail.compute.sources import digest_of_packages
from fishtail.level.level import Level
from fishtail.spec.chassis import TrailerSpec, trailer_from_data
from fishtail.spec.compounds import checked_parts
from fishtail.spec.vehicle import VehicleSpec, checked
from fishtail.vehicle.tables import Controls
from fishtail.world.files.physics_state import PhysicsState, WorldMetadata
from fishtail.world.files.validation import (
    LARGEST_NUMBER,
    check_contacts,
    check_joints,
    check_tables,
    check_values,
)
from fishtail.world.storage.body_store import STATE_RECORDS
from fishtail.world.storage.entries import AnySpec, Entry, PlatformSpec, PropSpec, blueprint_for

_PHYSICS_PACKAGES = (
    "common",
    "compute",
    "spec",
    "collision",
    "level",
    "vehicle",
    "engine",
    "world",
    "race",
    "pilot",
    "city",
    "bench",
)


class StoredSpec(msgspec.Struct, omit_defaults=True):
    vehicle: VehicleSpec | None = None
    prop: PropSpec | None = None
    platform: PlatformSpec | None = None
    trailer: TrailerSpec | None = None


class StoredEntries(msgspec.Struct):
    specs: list[StoredSpec]
    # An `Entry`'s fields, with the spec by its place above.
    entries: list[tuple[int, int, int, int, int, int]]
    colours: dict[int, str] = {}  # by id


class StoredPhysics(msgspec.Struct, forbid_unknown_fields=True):
    build: str
    metadata: WorldMetadata
    entries: StoredEntries
    tables: dict[str, np.ndarray]


@functools.cache
def build_id() -> str:
    """Equal where simulations agree bit for bit: the same code, Numba and NumPy, on any machine."""
    facts = (digest_of_packages(_PHYSICS_PACKAGES), numba.__version__, np.__version__)
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def store_entries(entries: tuple[Entry, ...]) -> StoredEntries:
    places = {spec: place for place, spec in enumerate(dict.fromkeys(entry.spec for entry in entries))}
    kinds: dict[Any, str] = {
        VehicleSpec: "vehicle",
        PropSpec: "prop",
        PlatformSpec: "platform",
        TrailerSpec: "trailer",
    }
    specs: list[Any] = list(places)
    return StoredEntries(
        [StoredSpec(**{kinds[type(spec)]: spec}) for spec in specs],
        [(e.id, e.birth, places[e.spec], e.group, e.index, e.trailer_id) for e in entries],
        {entry.id: entry.colour for entry in entries if entry.colour},
    )


def restore_entries(stored: StoredEntries, level: Level, source: str) -> tuple[Entry, ...]:
    try:
        specs = [_checked_spec(spec, level) for spec in stored.specs]
        return tuple(
            Entry(id_, birth, specs[spec], group, index, trailer_id, checked_colour(stored.colours.get(id_)))
            for id_, birth, spec, group, index, trailer_id in stored.entries
        )
    except (FishtailError, IndexError) as error:
        raise FileError(f"{source}: one of its bodies is not valid: {error}") from None


def store_physics(state: PhysicsState) -> StoredPhysics:
    tables = {
        name: np.frombuffer(content, STATE_RECORDS[name].dtype) for name, content in state.tables.items()
    }
    entries = store_entries(state.entries)
    return StoredPhysics(build_id(), state.metadata, entries, tables)


def restore_physics(stored: StoredPhysics, level: Level, source: str) -> PhysicsState:
    """Kernels trust their tables, so all that they index by is checked here."""
    entries = restore_entries(stored.entries, level, source)
    tables = {
        name: conform(stored.tables.get(name), record, f"{source}: {name}")
        for name, record in STATE_RECORDS.items()
    }
    if unknown := stored.tables.keys() - tables.keys():
        raise FileError(f"{source}: {unknown_name('table', min(unknown), tables)}")
    if not _fits(entries, tables, stored.metadata, level):
        raise FileError(f"{source}: its state does not match its bodies")
    check_tables(tables, level, source)
    check_contacts(tables, source)
    keys = {2 * entry.id + member for entry in entries for member in range(1 + bool(entry.trailer_id))}
    check_joints(tables["joints"], keys, stored.metadata.next_id, source)
    try:
        check_values((stored.metadata, [entry.birth for entry in entries]))
    except InputError as error:
        raise FileError(f"{source}: its state is not valid: {error}") from None
    return PhysicsState(stored.metadata, entries, {name: table.tobytes() for name, table in tables.items()})


def conform(stored: Rows | None, record: type[Record], source: str) -> Rows:
    """A stored table in today's layout. A field that it lacks is zero."""
    if stored is None or stored.ndim != 1 or stored.dtype.names is None:
        raise FileError(f"{source}: the table is missing")
    known = (*(record.dtype.names or ()), "padding")
    if unknown := set(stored.dtype.names) - set(known):
        raise FileError(f"{source}: {unknown_name('field', min(unknown), known)}")
    table, largest = record.table(len(stored)), np.inf if record is Controls else LARGEST_NUMBER
    for name in record.dtype.names or ():
        if name == "padding" or name not in stored.dtype.names:
            continue
        column = stored[name]
        if (
            column.shape != table[name].shape
            or column.dtype.kind not in "fib"
            or not (np.abs(column) < (largest if column.dtype.kind == "f" else np.inf)).all()
        ):
            raise FileError(f"{source}: the field {name} is not valid")
        table[name] = column
    return table


def _checked_spec(stored: StoredSpec, level: Level) -> AnySpec:
    if stored.vehicle:
        return checked(stored.vehicle)
    if stored.trailer:
        return trailer_from_data(stored.trailer)
    spec = stored.prop or stored.platform
    if spec is None:
        raise FileError("it is of no known kind")
    return checked_shape(spec, level)


def checked_shape(spec: PropSpec | PlatformSpec, level: Level) -> AnySpec:
    checks.number("friction", getattr(spec, "friction", 1.0), 0, 100)
    checks.numbers("size", spec.size, (3,), 0.001, 1e5)
    checks.number("mass", getattr(spec, "mass", 1.0), 1e-3, 1e9)
    if isinstance(spec, PropSpec):
        checks.number("restitution", spec.restitution or 0, 0, 1)
        if (spec.shape == "compound") != (spec.shapes is not None):
            raise InputError("only a compound has shapes")
        if spec.shape in ("compound", "capsule"):
            checked_parts(spec.parts if spec.shapes is None else spec.shapes)
    checks.whole_number("surface", spec.surface, 0, len(level.surfaces) - 1)
    return spec


def _fits(entries: tuple[Entry, ...], tables: dict[str, Rows], metadata: WorldMetadata, level: Level) -> bool:
    blueprints = [blueprint_for(entry.spec) for entry in entries]
    vehicles = [entry for entry in entries if isinstance(entry.spec, VehicleSpec)]
    ids, indices = [entry.id for entry in entries], {entry.index for entry in vehicles}
    every_id = ids + [entry.trailer_id for entry in entries if entry.trailer_id]
    return (
        ids == sorted(ids)
        and len(set(every_id)) == len(every_id)
        and all(0 < body_id < metadata.next_id < 2**60 for body_id in every_id)
        and all(
            len(b.body_params) == 1 + bool(e.trailer_id) for e, b in zip(entries, blueprints, strict=True)
        )
        and all((e.index >= 0) == isinstance(e.spec, VehicleSpec) and abs(e.group) < 2**31 for e in entries)
        and len(indices) == len(vehicles)
        and max(indices, default=-1) < len(tables["vehicles"]) == len(tables["controls"])
        and len(tables["bodies"]) == len(every_id)
        and len(tables["wheels"]) == sum(len(blueprint.wheel_params) for blueprint in blueprints)
        and metadata.tick >= 0
        and metadata.next_id > 0
        and {vehicle_id for vehicle_id, _ in metadata.requests} <= {entry.id for entry in vehicles}
    )
