"""The vehicles of many worlds, as arrays by world and then by `vehicle.index`."""

from typing import Any, NamedTuple

import numpy as np

from fishtail.compute.records import Ints
from fishtail.vehicle.tables import NO_BODY
from fishtail.world.bulk import Flags, VehicleArrays, WheelArrays, gathered_rows, read_only
from fishtail.world.worlds.store import WorldsStore


class VehicleLocations(NamedTuple):
    """Where each vehicle is in the store's flat tables, by the tables' names."""

    present: Flags
    rows: dict[str, Ints]  # for the wheels' tables, of its first wheel
    wheel_counts: Ints
    towing: Flags


class RowFinder:
    def __init__(self, store: WorldsStore) -> None:
        self.store = store
        self._found: tuple[int, Any] = (-1, None)

    def find(self) -> VehicleLocations:
        store, tables = self.store, self.store.tables
        if self._found[0] != store.revision:
            worlds, models = np.arange(store.count)[:, None], store.worlds["model"][:, None]
            slots, params = np.arange(store.controls.stride), tables["vehicle_params"].rows
            body, towing = params["body"][models, slots], params["towing"][models, slots]
            present, body = body != NO_BODY, np.maximum(body, 0)
            first, counts = (
                tables["body_params"].rows[name][models, body] for name in ("first_wheel", "wheel_count")
            )
            own = {"bodies": body, "vehicles": slots, "wheels": first}
            shared = {"body_params": body, "vehicle_params": slots, "wheel_params": first}
            rows = {name: worlds * tables[name].stride + row for name, row in own.items()}
            rows |= {name: models * tables[name].stride + row for name, row in shared.items()}
            self._found = (store.revision, VehicleLocations(present, rows, counts * present, towing))
        found: VehicleLocations = self._found[1]
        return found


@read_only
class WorldsState(VehicleArrays):
    """What a `Vehicle` shows, with the shape (worlds, vehicles). The row of a removed vehicle holds zeros."""

    def __init__(self, finder: RowFinder, gravity: float, hz: float) -> None:
        self._finder, self._world_gravity, self._world_hz = finder, gravity, hz

    @property
    def id(self) -> Ints:
        """The same in every world."""
        ids: Ints = self._read("body_params", "id")
        return ids

    @property
    def wheels(self) -> "WorldsWheelState":
        """What a `Wheel` shows, with the shape (worlds, vehicles, wheels)."""
        return WorldsWheelState(self._finder)

    def _read(self, table: str, field: str) -> Any:
        found = self._finder.find()
        return gathered_rows(self._finder.store.tables[table].flat[field], found.rows[table], found.present)


@read_only
class WorldsWheelState(WheelArrays):
    """A vehicle with fewer wheels than the most ends in zeros."""

    def __init__(self, finder: RowFinder) -> None:
        self._finder = finder

    def _read(self, table: str, field: str) -> Any:
        found = self._finder.find()
        numbers = np.arange(found.wheel_counts.max(initial=0))
        rows = found.rows[table][..., None] + numbers * (table in ("wheels", "wheel_params"))
        column = self._finder.store.tables[table].flat[field]
        return gathered_rows(column, rows, numbers < found.wheel_counts[..., None])
