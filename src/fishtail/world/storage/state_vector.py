"""A vehicle's continuous state as one named vector."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fishtail.common import checks
from fishtail.common.errors import InputError
from fishtail.compute import array_math
from fishtail.compute.records import Floats, Ints, Rows
from fishtail.compute.vectors import Quat, Vec3, axes_of, compose, to_local, to_world
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.tables import MAX_SPEED

_MOTION = ("x", "y", "z", "roll", "pitch", "heading", "vx", "vy", "vz", "roll_rate", "pitch_rate", "yaw_rate")
_VEHICLE = {
    "street": ("steering", "curvature", "grip_front", "grip_rear", "wheelspin_front", "wheelspin_rear"),
    "sim": ("steering", "curvature", "engine_speed"),
}
_WHEEL = {"street": ("forward_force", "side_force"), "sim": ("spin_rate", "held_forward", "held_side")}
_LOADS = ("tyre_force", "tyre_torque")


class Rig(NamedTuple):
    """One vehicle in each of several worlds, all with the same spec: its tables, and its rows in them."""

    spec: VehicleSpec
    tables: dict[str, Rows]
    rows: dict[str, Ints]  # for the wheels, of its first


def _extras(spec: VehicleSpec) -> Iterator[tuple[str, str, str, int, Any]]:
    """What follows the bodies' motion: a name, a table, a field, how many rows on, and any axis."""
    yield from ((field, "vehicles", field, 0, ...) for field in _VEHICLE[spec.model])
    wheels = spec.wheel_count + (spec.trailer.wheel_count if spec.trailer else 0)
    for field in _WHEEL[spec.model]:
        yield from ((f"{field}_{wheel}", "wheels", field, wheel, ...) for wheel in range(wheels))
    for member, prefix in enumerate(_prefixes(spec)):
        for field in (*_LOADS, *["hitch_force"] * member):
            yield from (
                (f"{prefix}{field}_{'xyz'[axis]}", "bodies", field, member, axis) for axis in range(3)
            )


def _prefixes(spec: VehicleSpec) -> tuple[str, ...]:
    return ("", "trailer_") if spec.trailer else ("",)


def state_names(spec: VehicleSpec) -> tuple[str, ...]:
    return (
        *(prefix + name for prefix in _prefixes(spec) for name in _MOTION),
        *(each[0] for each in _extras(spec)),
    )


def read_vectors(rig: Rig) -> Floats:
    columns: list[Any] = []
    for member in range(len(_prefixes(rig.spec))):
        bodies = rig.tables["bodies"][rig.rows["bodies"] + member]
        axes = forward, left, up = axes_of(Quat(*bodies["orientation"].T))
        columns += Vec3(*bodies["position"].T) + to_world(axes, _centres(rig, member))
        pitch = array_math.arctan2(-forward.z, array_math.hypot(forward.x, forward.y))
        columns += (array_math.arctan2(left.z, up.z), pitch, array_math.arctan2(forward.y, forward.x))
        for field in ("velocity", "angular_velocity"):
            columns += to_local(axes, Vec3(*bodies[field].T))
    for _, table, field, offset, axis in _extras(rig.spec):
        columns.append(rig.tables[table][field][rig.rows[table] + offset, axis])
    return np.stack(columns, axis=-1)


def write_vectors(rig: Rig, vectors: Floats) -> None:
    columns, bodies = iter(vectors.T), rig.tables["bodies"]
    for member in range(len(_prefixes(rig.spec))):
        rows = rig.rows["bodies"] + member
        position, angles, velocity, spin = (Vec3(*(next(columns) for _ in range(3))) for _ in range(4))
        roll, pitch, heading = (
            Quat._make(
                [*(array_math.sin(angle / 2) * (axis == own) for axis in range(3)), array_math.cos(angle / 2)]
            )
            for own, angle in enumerate(angles)
        )
        orientation = compose(compose(heading, pitch), roll)
        axes = axes_of(orientation)
        fields = {"position": position - to_world(axes, _centres(rig, member)), "orientation": orientation}
        for field, value in (*fields.items(), ("velocity", to_world(axes, velocity))):
            bodies[field][rows] = bodies[f"previous_{field}"][rows] = np.transpose(value)
        bodies["angular_velocity"][rows] = np.transpose(to_world(axes, spin))
    for (_, table, field, offset, axis), column in zip(_extras(rig.spec), columns, strict=True):
        rig.tables[table][field][rig.rows[table] + offset, axis] = column


def _centres(rig: Rig, member: int) -> Vec3:
    return Vec3(*rig.tables["body_params"]["centre"][rig.rows["body_params"] + member].T)


def checked_vectors(value: ArrayLike, names: tuple[str, ...], count: int) -> Floats:
    vectors = checks.finite_array("the state vector", value, 1e9)
    if vectors.shape not in ((len(names),), (count, len(names))):
        raise InputError(
            f"the state vector takes {len(names)} numbers, or {count} such rows, got {vectors.shape}"
        )
    for column, name in enumerate(names):
        motion = name.removeprefix("trailer_")
        limit = checks.MAX_COORDINATE if motion in _MOTION[:6] else MAX_SPEED if motion in _MOTION else 1e9
        if (np.abs(vectors[..., column]) > limit).any():
            raise InputError(f"{name} must be from {-limit:g} to {limit:g}")
    return np.broadcast_to(vectors, (count, len(names)))
