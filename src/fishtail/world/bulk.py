"""All vehicles at once, as arrays with a row for each `vehicle.index`."""

import inspect
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fishtail.collision.terrain import NO_SURFACE
from fishtail.common import checks
from fishtail.common.errors import HandleError, InputError
from fishtail.compute.records import Floats, Ints, Rows
from fishtail.vehicle.tables import NO_BODY
from fishtail.world.readings import VehicleReadings, WheelReadings
from fishtail.world.storage.body_store import BodyStore

Flags = NDArray[np.bool_]
T = TypeVar("T")


class _ControlTable(Protocol):
    @property
    def rows(self) -> Rows: ...

    def as_floats(self) -> Floats: ...


class ControlStore(Protocol):
    @property
    def controls(self) -> _ControlTable: ...

    @property
    def accepted_controls(self) -> _ControlTable: ...


class _ControlArray(np.ndarray):
    """A live view of one control. It becomes an `_OutdatedArray` when its rows stop being the world's."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        # What is worked out from a control is an ordinary array.
        return array if array is self else array[()] if return_scalar else array.view(np.ndarray)


class _OutdatedError(HandleError, ValueError):
    pass


class _OutdatedArray(_ControlArray):
    def __setitem__(self, key: Any, value: Any) -> None:
        raise _OutdatedError("this control array is from before a spawn; read it from world.controls again")


class _Control:
    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, controls: "BulkControls", owner: type) -> Floats:
        if controls is None:
            return self
        views = controls._views
        if self._name not in views:
            views[self._name] = controls._body_store.controls.rows[self._name].view(_ControlArray)
        return views[self._name]

    def __set__(self, controls: "BulkControls", value: ArrayLike) -> None:
        values, view = (
            checks.finite_array(f"controls.{self._name}", value, np.finfo(float).max),
            self.__get__(controls, BulkControls),
        )
        each = view.shape[controls._body_store.controls.rows.ndim :]
        if values.shape not in ((), each, view.shape):
            wanted = " by ".join(map(str, view.shape))
            raise InputError(
                f"controls.{self._name} takes one number or {wanted}, got the shape {values.shape}"
            )
        view[:] = values


class BulkControls:
    """Each control as an array to write into. Buttons are down from 0.5, and `gear` is -2 for automatic.

    `wheel_torque` and `wheel_brake` have one more axis, for each vehicle's first four wheels.
    """

    __slots__ = ("_body_store", "_views")

    throttle = _Control()
    steer = _Control()
    brake = _Control()
    handbrake = _Control()
    boost = _Control()
    drift = _Control()
    siren = _Control()
    gear = _Control()
    wheel_torque = _Control()
    wheel_brake = _Control()
    full_lock = _Control()

    def __init__(self, body_store: ControlStore) -> None:
        self._body_store = body_store
        self._views: dict[str, Floats] = {}

    def _outdate(self) -> None:
        for view in self._views.values():
            view.flags.writeable = False
            view.__class__ = _OutdatedArray
        self._views = {}


def check_controls(body_store: ControlStore) -> None:
    """Refuse a control that was written in bulk and is not finite, and take it back."""
    controls = body_store.controls.as_floats()
    if not np.isfinite(controls).all():
        wrong = ~np.isfinite(controls)
        rows = body_store.controls.rows
        name = next(name for name in rows.dtype.names or () if not np.isfinite(rows[name]).all())
        place = tuple(np.argwhere(~np.isfinite(rows[name]))[0].tolist())
        message = f"controls.{name}{list(place)} must be a finite number, got {rows[name][place]}"
        controls[wrong] = body_store.accepted_controls.as_floats()[wrong]
        raise InputError(f"{message}; it keeps its earlier value")


def gathered_rows(column: Rows, rows: Ints, present: Flags) -> Any:
    """Zeros where there is nothing, and with a vector's components first."""
    if present.all():
        values = column[rows]
    else:
        values = np.zeros(rows.shape + column.shape[1:], column.dtype)
        values[present] = column[rows[present]]
    return np.moveaxis(values, -1, 0) if column.ndim > 1 else values


def read_only(kind: type[T]) -> type[T]:
    """Its arrays are copies, so a write to one would change nothing. Have that raise."""

    def locked(read: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def get(state: Any) -> Any:
            value = read(state)
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
            return value

        return get

    for name, member in inspect.getmembers(kind, lambda member: isinstance(member, property)):
        setattr(kind, name, property(locked(member.fget), doc=member.__doc__))
    return kind


class VehicleArrays(VehicleReadings[Floats, Flags, Ints]):
    """Readings as arrays. A subclass says where their rows are."""

    _world_gravity: float
    _world_hz: float

    def _plain(self, value: Any) -> Floats:
        return np.asarray(value)

    def _gravity(self) -> float:
        return self._world_gravity

    def _hz(self) -> float:
        return self._world_hz


class WheelArrays(WheelReadings[Floats, Flags]):
    """The same for wheels."""

    @property
    def surface(self) -> Ints:
        """An index into `level.surfaces`, or -1 in the air."""
        return np.where(self.contact, self._read("wheels", "surface"), NO_SURFACE)

    def _plain(self, value: Any) -> Floats:
        return np.asarray(value)


@read_only
class BulkState(VehicleArrays):
    """What a `Vehicle` shows, for all of them. The row of a removed vehicle holds zeros."""

    def __init__(self, body_store: BodyStore, gravity: float, hz: float) -> None:
        self._body_store, self._world_gravity, self._world_hz = body_store, gravity, hz

    @property
    def id(self) -> Ints:
        ids: Ints = self._read("body_params", "id")
        return ids

    @property
    def wheels(self) -> "BulkWheelState":
        return BulkWheelState(self._body_store)

    def _read(self, table: str, field: str) -> Any:
        column, rows = (
            getattr(self._body_store, table).rows[field],
            self._body_store.vehicle_params.rows["body"],
        )
        return (
            column.copy()
            if table in ("vehicles", "vehicle_params")
            else gathered_rows(column, rows, rows != NO_BODY)
        )


@read_only
class BulkWheelState(WheelArrays):
    """What a `Wheel` shows, by vehicle and then by wheel. One with fewer than the most ends in zeros."""

    def __init__(self, body_store: BodyStore) -> None:
        self._body_store = body_store

    def _read(self, table: str, field: str) -> Any:
        body_store = self._body_store
        bodies = body_store.vehicle_params.rows["body"]
        first, counts = (
            gathered_rows(body_store.body_params.rows[name], bodies, bodies != NO_BODY)
            for name in ("first_wheel", "wheel_count")
        )
        numbers = np.arange(counts.max(initial=0))
        starts = {"bodies": bodies, "vehicles": np.arange(len(bodies))}.get(table, first)
        rows = starts[:, None] + numbers * (table in ("wheels", "wheel_params"))
        return gathered_rows(getattr(body_store, table).rows[field], rows, numbers < counts[:, None])
