"""Checks on state that came from a file. Kernels trust what they are given."""

import itertools
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from fishtail.collision.terrain import NO_SURFACE
from fishtail.common.errors import FileError, InputError
from fishtail.compute.records import Rows
from fishtail.compute.simd import LANES
from fishtail.engine.tables import LEVEL_KEY, ROPE
from fishtail.level.level import Level
from fishtail.spec.chassis import TrailerSpec, trailer_from_data
from fishtail.spec.vehicle import VehicleSpec, checked
from fishtail.vehicle.sim.tables import GEAR_SLOTS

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
    elif isinstance(value, TrailerSpec):
        trailer_from_data(value)
    elif isinstance(value, msgspec.Struct | tuple | list):
        for item in msgspec.structs.astuple(value) if isinstance(value, msgspec.Struct) else value:
            check_values(item)
    elif isinstance(value, float | int) and not abs(value) < LARGEST_COUNT:
        raise InputError(f"the number {value} is out of range")


def check_contacts(tables: Mapping[str, Rows], source: str) -> None:
    manifolds, touches = tables["manifolds"], tables["touches"]
    keys = [table[["key_a", "key_b"]].tolist() for table in (manifolds, touches)]
    if not (
        all(pairs == sorted(pairs) for pairs in keys)
        and ((manifolds["count"] >= 0) & (manifolds["count"] <= LANES)).all()
        and (manifolds["impulse"] >= 0).all()
        and are_orientations(manifolds["normal"])
        and are_orientations(manifolds["turn"])
    ):
        raise FileError(f"{source}: its contacts are not valid")


def check_joints(joints: Rows, keys: set[int], next_id: int, source: str) -> None:
    """`keys` are those of the world's bodies."""
    ids, bodies, bases = (joints[name].tolist() for name in ("id", "body_key", "base_key"))
    amounts = ("motor_force", "spring_frequency", "spring_damping", "break_force", "steady_force")
    if not (
        all(a < b for a, b in itertools.pairwise([0, *ids, next_id]))
        and set(bodies) <= keys
        and set(bases) <= keys | {LEVEL_KEY}
        and (joints["body_key"] != joints["base_key"]).all()
        and ((joints["kind"] >= 0) & (joints["kind"] <= ROPE)).all()
        and not (joints["is_hitch"] & (joints["base_key"] == LEVEL_KEY)).any()
        and (joints["low"] <= joints["high"]).all()
        and (joints["twist_low"] <= joints["twist_high"]).all()
        and all((joints[name] >= 0).all() for name in amounts)
        and are_orientations(joints["body_frame"])
        and are_orientations(joints["base_frame"])
    ):
        raise FileError(f"{source}: its joints are not valid")
