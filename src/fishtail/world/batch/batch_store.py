"""A store in which every vehicle has the same room, so that any row can take any spec."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fishtail.compute.records import Ints, Rows
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.parameters import blueprint_of
from fishtail.vehicle.tables import AUTOMATIC_GEAR
from fishtail.world.bulk import check_controls
from fishtail.world.storage.body_store import STATE_RECORDS, BodyStore
from fishtail.world.storage.entries import Entry
from fishtail.world.storage.growing_table import GrowingTable

_TEMPLATES_KEPT = 4096


class StridedTable(GrowingTable):
    """A table with the same number of records for each row of the batch."""

    def __init__(self, dtype: np.dtype[np.void], count: int) -> None:
        self._dtype = dtype
        self.by_row: NDArray[np.uint8] = np.zeros((count, 0), np.uint8)
        self.widen(dtype.itemsize)

    def widen(self, size: int) -> None:
        """Make room for `size` bytes a row."""
        old, self.by_row = self.by_row, np.zeros((len(self.by_row), size), np.uint8)
        self.by_row[:, : old.shape[1]] = old
        self._bytes = self.by_row.reshape(-1, self._dtype.itemsize)
        self.rows = self._typed(len(self._bytes))


class BatchStore(BodyStore):
    def __init__(self, count: int) -> None:
        super().__init__()
        self._strided = {name: StridedTable(rows.dtype, count) for name, rows in _tables_of(self).items()}
        self._setups: dict[
            VehicleSpec, int
        ] = {}  # A setup is as large as the rest of a row, so rows share it.
        vars(self).update(self._strided)
        self._state = [
            table for name, table in self._strided.items() if name in (*STATE_RECORDS, "accepted_controls")
        ]

    def accept_controls(self) -> None:
        """Refuse a control that is not finite, or else keep a copy of them all to go back to."""
        check_controls(self)
        self.accepted_controls.as_floats()[:] = self.controls.as_floats()

    def export_state(self) -> list[NDArray[np.uint8]]:
        return [strided.by_row.copy() for strided in self._state]

    def import_state(self, tables: list[NDArray[np.uint8]]) -> None:
        """From a store with the same specs, which may have had room for larger ones."""
        for strided, by_row in zip(self._state, tables, strict=True):
            strided.by_row[:] = by_row[:, : strided.by_row.shape[1]]

    def clear(self, rows: Ints) -> None:
        for strided in self._state:
            strided.by_row[rows] = 0
        self.controls.rows["gear"][rows] = self.accepted_controls.rows["gear"][rows] = AUTOMATIC_GEAR

    def fit(self, rows: Ints, specs: Sequence[VehicleSpec], kinds: Ints) -> None:
        """Give `rows[i]` the parameters of `specs[kinds[i]]`. Rows must then be linked to their tables."""
        templates, setups = [_template_of(spec) for spec in specs], self._setup_rows(specs)
        for name, strided in self._strided.items():
            contents = [template[name] for template in templates]
            if (size := max(map(len, contents))) > strided.by_row.shape[1]:
                strided.widen(size)
                self._revise()
            if strided in self._state:
                continue
            size = strided.by_row.shape[1]
            filled = b"".join([content.ljust(size, b"\0") for content in contents])
            table = np.frombuffer(filled, np.uint8).reshape(-1, size)
            strided.by_row[rows] = table if len(specs) == 1 else table[kinds]
        shapes = self.body_params.rows["shape"].reshape(len(self.vehicles.rows), -1)
        numbers = [
            [*map(self._number_of, blueprint_of(spec).shapes * 2)][: shapes.shape[1]] for spec in specs
        ]
        shapes[rows] = np.array(numbers)[kinds]
        self.vehicle_params.rows["setup"][rows] = np.array(setups)[kinds]

    def _setup_rows(self, specs: Sequence[VehicleSpec]) -> list[int]:
        """Each spec's row of `sim_params`, or 0 if it needs none."""
        sims = [spec for spec in specs if spec.model == "sim"]
        if len(self._setups) + sum(spec not in self._setups for spec in sims) > len(self.sim_params.rows):
            self._drop_unused_setups()
            if (lacking := 2 * len(self._setups) + len(sims) - len(self.sim_params.rows)) > 0:
                self.sim_params.splice(len(self.sim_params.rows), 0, lacking)
                self._revise()
        table = self.sim_params.rows.view(np.uint8).reshape(-1, self.sim_params.rows.itemsize)
        for spec in sims:
            if spec not in self._setups:
                row = self._setups[spec] = len(self._setups)
                table[row] = blueprint_of(spec).setup.view(np.uint8)
        return [self._setups.get(spec, 0) for spec in specs]

    def _drop_unused_setups(self) -> None:
        tunings, known = self.vehicle_params.rows, list(self._setups)
        used, tunings["setup"][tunings["sim"]] = np.unique(
            tunings["setup"][tunings["sim"]], return_inverse=True
        )
        self.sim_params.rows[: len(used)] = self.sim_params.rows[used]
        self._setups = {known[old]: new for new, old in enumerate(used.tolist())}


def _tables_of(body_store: BodyStore) -> dict[str, Rows]:
    """Those with the same room for each row."""
    tables = {name: table for name, table in vars(body_store).items() if isinstance(table, GrowingTable)}
    return {name: table.rows for name, table in tables.items() if name != "sim_params"}


@functools.lru_cache(maxsize=_TEMPLATES_KEPT)
def _template_of(spec: VehicleSpec) -> dict[str, bytes]:
    """The tables of a world that holds only this vehicle."""
    body_store = BodyStore()
    body_store.add(Entry(1, 0, spec, 0, 0, 2 if spec.trailer else 0))
    return {name: rows.tobytes() for name, rows in _tables_of(body_store).items()}
