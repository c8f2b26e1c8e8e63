"""Checks on what a batch is given, each of which is one value for all its rows or one for each."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from fishtail.common import checks
from fishtail.common.errors import InputError, SpecError, brief
from fishtail.compute.records import Floats, Ints
from fishtail.spec.loading import load_vehicle
from fishtail.spec.vehicle import VehicleSpec

_MOST_KNOWN = 100_000


def chosen_rows(rows: Any, count: int, name: str = "rows") -> Ints:
    """From none for all, an index, a slice, indices or a mask."""
    try:
        chosen = np.arange(*(rows or slice(None)).indices(count)) if _is_range(rows) else np.atleast_1d(rows)
    except (TypeError, ValueError):
        chosen = np.array([None])
    if chosen.dtype == bool:
        if chosen.shape != (count,):
            raise InputError(f"{name}, as a mask, must have the shape ({count},), got {chosen.shape}")
        return np.flatnonzero(chosen)
    if chosen.ndim != 1 or (chosen.size and chosen.dtype.kind not in "iu"):
        raise InputError(f"{name} must be whole numbers, a slice or a mask, got {brief(rows)}")
    if (outside := (chosen < 0) | (chosen >= count)).any():
        raise InputError(f"{name} must be from 0 to {count - 1}, got {chosen[outside][0]}")
    return np.array(chosen, np.int64)


def _is_range(rows: Any) -> bool:
    return rows is None or isinstance(rows, slice)


def numbers_for(name: str, value: Any, count: int, limit: float) -> Floats:
    numbers = checks.finite_array(name, value, limit)
    if numbers.shape not in ((), (count,)):
        raise InputError(f"{name} takes one number or {count}, got the shape {numbers.shape}")
    return numbers if numbers.ndim else np.full(count, numbers)


def dials_for(assist: Any, count: int) -> Floats:
    dials = numbers_for("assist", assist, count, checks.MAX_COORDINATE)
    if (outside := (dials < 0) | (dials > 1)).any():
        raise InputError(f"assist must be from 0 to 1, got {dials[outside][0]:g}")
    return dials


def places_for(at: Any, count: int) -> Floats:
    places = checks.finite_array("at", at)
    if places.shape not in ((2,), (3,), (count, 2), (count, 3)):
        raise InputError(
            f"at takes one point or {count}, each of 2 or 3 numbers, got the shape {places.shape}"
        )
    return places if places.ndim == 2 else np.tile(places, (count, 1))


def listed_vehicles(vehicles: Any) -> list[Any]:
    is_many = isinstance(vehicles, Iterable) and not isinstance(vehicles, str | bytes | os.PathLike | dict)
    return list(vehicles) if is_many else [vehicles]


class SpecSorter:
    """Sorts the vehicles given for many rows into distinct specs. It checks each spec only once."""

    def __init__(self) -> None:
        self._sound: set[VehicleSpec] = set()

    def sort(self, vehicles: list[Any], count: int) -> tuple[list[VehicleSpec], Ints]:
        """The specs, and which of them each row has."""
        if len(vehicles) not in (1, count):
            raise InputError(f"specs takes one vehicle or {count}, got {len(vehicles)}")
        keys = [item if isinstance(item, str) else id(item) for item in vehicles]
        distinct = dict(zip(keys, vehicles, strict=True))
        numbers = {key: number for number, key in enumerate(distinct)}
        kinds = np.array([numbers[key] for key in keys], np.int64)
        specs = []
        for key, vehicle in distinct.items():
            try:
                specs.append(self._loaded(vehicle))
            except SpecError as error:
                raise error if len(keys) == 1 else SpecError(f"specs[{keys.index(key)}]: {error}") from None
        return specs, kinds if len(kinds) == count else np.zeros(count, np.int64)

    def _loaded(self, vehicle: Any) -> VehicleSpec:
        try:
            if isinstance(vehicle, VehicleSpec) and vehicle in self._sound:
                return vehicle
        except TypeError:  # One made by calling its class may hold a list.
            return load_vehicle(vehicle)
        spec = load_vehicle(vehicle)
        if len(self._sound) >= _MOST_KNOWN:
            self._sound.clear()
        # Keeping the caller's own object makes the next look a matter of identity.
        spec = vehicle if vehicle == spec else spec
        self._sound.add(spec)
        return spec
