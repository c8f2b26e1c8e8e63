"""Checks on state that came from a file. Kernels and the contact solver trust what they are given."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from fishtail.collision.terrain import NO_SURFACE
from fishtail.common.errors import FileError, InputError
from fishtail.compute.records import Rows
from fishtail.level.level import Level
from fishtail.spec.vehicle import VehicleSpec, checked
from fishtail.vehicle.sim.tables import GEAR_SLOTS
from fishtail.world.arena import Arena, ArenaState, is_solver_fault
from fishtail.world.storage.entries import Entry

LARGEST_NUMBER = 1e12
LARGEST_COUNT = 2**53


def check_tables(tables: Mapping[str, Rows], level: Level, source: str) -> None:
    bodies, surfaces, gears = tables["bodies"], tables["wheels"]["surface"], tables["vehicles"]["gear"]
    if not are_surfaces_of(level, surfaces):
        raise FileError(f"{source}: a wheel is on a surface that this level does not have")
    if not ((gears >= -1) & (gears <= GEAR_SLOTS)).all():
        raise FileError(f"{source}: a vehicle's gear is not valid")
    for name in ("orientation", "previous_orientation"):
        if not are_orientations(bodies[name]):
            raise FileError(f"{source}: a body's {name} is not valid")


def are_surfaces_of(level: Level, surfaces: Rows) -> bool:
    return bool(((surfaces >= NO_SURFACE) & (surfaces < len(level.surfaces))).all())


def are_orientations(quaternions: Rows) -> bool:
    return bool((np.abs(np.square(quaternions).sum(axis=1) - 1) < 0.01).all())


def is_in_range(rows: Rows) -> bool:
    columns = (rows[name] for name in rows.dtype.names or ())
    return all((np.abs(column) < LARGEST_NUMBER).all() for column in columns if column.dtype.kind == "f")


def check_values(value: Any) -> None:
    """Every number and spec in a struct, at any depth."""
    if isinstance(value, VehicleSpec):
        checked(value)
    elif isinstance(value, msgspec.Struct | tuple | list):
        for item in msgspec.structs.astuple(value) if isinstance(value, msgspec.Struct) else value:
            check_values(item)
    elif isinstance(value, float | int) and not abs(value) < LARGEST_COUNT:
        raise InputError(f"the number {value} is out of range")


def check_arenas(
    states: Sequence[ArenaState], entries: Sequence[Entry], handovers: Rows, source: str
) -> None:
    """The solver must hold just the bodies that the tables say are handed to it."""
    ids = [body_id for entry in entries for body_id in (entry.id, entry.trailer_id) if body_id]
    trailers = {entry.trailer_id for entry in entries}
    homes, numbers = handovers["arena"].tolist(), [state.number for state in states]
    damaged = FileError(f"{source}: its contacts are not valid")
    # A trailer is handed over with its tractor, which is in the row before it.
    standings = list(zip(homes, handovers["linger"].clip(1).tolist(), strict=True))
    if any(standings[row - 1] != standings[row] for row, body_id in enumerate(ids) if body_id in trailers):
        raise damaged
    if len(set(numbers)) < len(numbers) or set(numbers) != set(homes) - {0}:
        raise damaged
    for state in states:
        members = {body_id for body_id, home in zip(ids, homes, strict=True) if home == state.number}
        try:
            if set(Arena.from_state(state).members) != members:
                raise damaged
        except BaseException as error:
            if is_solver_fault(error):
                raise damaged from None
            raise
