"""Writes the vehicles' state in many worlds, by the names that it is read by."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fishtail.common import checks
from fishtail.common.errors import InputError, unknown_name
from fishtail.compute import array_math
from fishtail.compute.records import Floats, Ints, Rows
from fishtail.compute.vectors import Quat, Vec3, axes_of, compose, to_local, to_world
from fishtail.vehicle.tables import MAX_SPEED
from fishtail.world.storage.placement import change_velocity
from fishtail.world.worlds.readings import RowFinder

_FAR, _FAST, _HUGE = checks.MAX_COORDINATE, MAX_SPEED, 1e9

# With the shape of one vehicle's value, and its range.
_BODY: dict[str, tuple[tuple[int, ...], float, float]] = {
    "position": ((3,), -_FAR, _FAR),
    "orientation": ((4,), -_HUGE, _HUGE),
    "heading": ((), -1e6, 1e6),
    "velocity": ((3,), -_FAST, _FAST),
    "speed": ((), -_FAST, _FAST),
    "angular_velocity": ((3,), -_FAST, _FAST),
    "yaw_rate": ((), -_FAST, _FAST),
}
_VEHICLE = {
    "steering": (-1, 1),
    **dict.fromkeys(("grip_front", "grip_rear", "boost_meter", "assist", "parked", "pursuit"), (0, 1)),
    "engine_speed": (0, 1e4),
    "stun_time": (0, 1e3),
}
_WHEEL = {"spin_rate": (-1e5, 1e5), "flat": (0, 1)}
_RIVALS = (("orientation", "heading"), ("velocity", "speed"), ("angular_velocity", "yaw_rate"))


def set_state(
    finder: RowFinder, which: Ints, is_one: bool, given: dict[str, Any], wake: Callable[[], None]
) -> None:
    """Check all of it, and only then write. `wake` wakes the props that lean on the vehicles."""
    found, tables = finder.find(), finder.store.tables
    present, wheel_numbers = found.present[which], np.arange(found.wheel_counts.max(initial=0))
    forms = _BODY | {name: ((), *limits) for name, limits in _VEHICLE.items()}
    forms |= {name: ((len(wheel_numbers),), *limits) for name, limits in _WHEEL.items()}
    values = {name: _checked(name, value, forms, present.shape, is_one) for name, value in given.items()}
    for whole, part in _RIVALS:
        if whole in values and part in values:
            raise InputError(f"give {whole} or {part}, and not both")
    if "orientation" in values and (np.abs(values["orientation"][present]).max(axis=1) < 1e-9).any():
        raise InputError("an orientation must not be all zeros")

    if values.keys() & {"position", "orientation", "heading"}:
        wake()
    if values.keys() & _BODY.keys():
        rows, params = (found.rows[name][which][present] for name in ("bodies", "body_params"))
        motion = {name: value[present] for name, value in values.items() if name in _BODY}
        centres = tables["body_params"].flat["centre"][params]
        _move(tables["bodies"].flat, rows, centres, found.towing[which][present], motion)
        finder.store.mark_written(which)
    for name in values.keys() & _VEHICLE.keys():
        _write(tables["vehicles"].flat[name], found.rows["vehicles"][which][present], values[name][present])
    for name in values.keys() & _WHEEL.keys():
        has_wheel = wheel_numbers < found.wheel_counts[which][..., None]
        rows = found.rows["wheels"][which][..., None] + wheel_numbers
        _write(tables["wheels"].flat[name], rows[has_wheel], values[name][has_wheel])


def _write(column: Rows, rows: Ints, values: Floats) -> None:
    column[rows] = values >= 0.5 if column.dtype == bool else values


def _checked(name: str, value: Any, forms: dict[str, Any], shape: tuple[int, ...], is_one: bool) -> Floats:
    if name not in forms:
        raise InputError(unknown_name("state to set", name, forms))
    (own, low, high), array = forms[name], checks.finite_array(name, value, 1e300)
    wanted = (*shape[is_one:], *own)
    if array.shape not in (wanted, (*shape, *own), () if name in _WHEEL else own):
        raise InputError(
            f"{name} takes one value for all, or the shape {wanted}, got the shape {array.shape}"
        )
    if (outside := (array < low) | (array > high)).any():
        raise InputError(f"{name} must be from {low:g} to {high:g}, got {array[outside].flat[0]:g}")
    return np.broadcast_to(array, (*shape, *own))


def _move(table: Rows, rows: Ints, centres: Floats, towing: Any, values: dict[str, Floats]) -> None:
    """A trailer moves with its tractor, as if the two were one body."""
    bodies, trailers = table[rows], table[rows[towing] + 1]
    before, centre = bodies.copy(), Vec3(*centres.T)
    if values.keys() & {"position", "orientation", "heading"}:
        axes = axes_of(Quat(*bodies["orientation"].T))
        position = values.get("position", bodies["position"] + np.transpose(to_world(axes, centre)))
        if "heading" in values:
            half = (values["heading"] - array_math.arctan2(axes.forward.y, axes.forward.x)) / 2
            turn: Any = (0 * half, 0 * half, array_math.sin(half), array_math.cos(half))
            bodies["orientation"] = _unit(np.transpose(compose(Quat(*turn), Quat(*bodies["orientation"].T))))
        elif "orientation" in values:
            bodies["orientation"] = _unit(values["orientation"])
        bodies["position"] = position - np.transpose(
            to_world(axes_of(Quat(*bodies["orientation"].T)), centre)
        )
        _carry(trailers, before[towing], bodies[towing])
        for moved in (bodies, trailers):
            moved["previous_position"], moved["previous_orientation"] = (
                moved["position"],
                moved["orientation"],
            )
    if values.keys() - {"position", "orientation", "heading"}:
        axes = axes_of(Quat(*bodies["orientation"].T))
        velocity = _along(values.get("velocity", bodies["velocity"]), axes.forward, values.get("speed"))
        spin = _along(
            values.get("angular_velocity", bodies["angular_velocity"]), axes.up, values.get("yaw_rate")
        )
        change_velocity(bodies, velocity, spin)
        arms = trailers["position"] - bodies["position"][towing]
        change_velocity(trailers, np.cross(spin[towing], arms) + velocity[towing], spin[towing])
    table[rows], table[rows[towing] + 1] = bodies, trailers


def _unit(quaternions: Floats) -> Floats:
    """One that is of unit length already, as a reading is, stays bit for bit."""
    lengths = np.sqrt(np.square(quaternions).sum(axis=1, keepdims=True))
    return quaternions / np.where(np.abs(lengths - 1) < 1e-14, 1.0, lengths)


def _along(vectors: Floats, axis: Vec3, wanted: Floats | None) -> Floats:
    """With the part along `axis` replaced."""
    if wanted is None:
        return vectors
    axes = np.transpose(axis)
    replaced: Floats = vectors + axes * (wanted - (vectors * axes).sum(axis=1))[:, None]
    return replaced


def _carry(trailers: Rows, before: Rows, after: Rows) -> None:
    old, new = Quat(*before["orientation"].T), Quat(*after["orientation"].T)
    arms = to_local(axes_of(old), Vec3(*(trailers["position"] - before["position"]).T))
    trailers["position"] = after["position"] + np.transpose(to_world(axes_of(new), arms))
    relative = compose(Quat(-old.x, -old.y, -old.z, old.w), Quat(*trailers["orientation"].T))
    trailers["orientation"] = _unit(np.transpose(compose(new, relative)))
