"""A roster in which every vehicle has the same room, so that any row can take any spec."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fishtail.common.records import Ints, Rows
from fishtail.dynamics.parameters import blueprint_of
from fishtail.dynamics.tables import AUTOMATIC_GEAR
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.batch.touching import HullPoint, Outline
from fishtail.world.bulk import check_controls
from fishtail.world.entries import Entry
from fishtail.world.roster import GrowingTable, Roster

_MOULDS_KEPT = 4096


class Shelf(GrowingTable):
    """A table with the same number of records for each row of the batch."""

    def __init__(self, dtype: np.dtype[np.void], count: int, records: int = 1) -> None:
        self._dtype = dtype
        self.by_row: NDArray[np.uint8] = np.zeros((count, 0), np.uint8)
        self.widen(records * dtype.itemsize)

    def widen(self, size: int) -> None:
        """Make room for `size` bytes a row."""
        old, self.by_row = self.by_row, np.zeros((len(self.by_row), size), np.uint8)
        self.by_row[:, : old.shape[1]] = old
        self._bytes = self.by_row.reshape(-1, self._dtype.itemsize)
        self.rows = self._typed(len(self._bytes))


class Rack(Roster):
    def __init__(self, count: int) -> None:
        super().__init__()
        self.hulls, self.outlines = Shelf(HullPoint.dtype, count), Shelf(Outline.dtype, count)
        # A setup is over a third of a row, so there is no room for one until a `sim` vehicle comes.
        self._shelves = {
            name: Shelf(rows.dtype, count, int(name != "setups")) for name, rows in _tables_of(self).items()
        }
        vars(self).update(self._shelves)
        self.state_tables = {name: self._shelves[name] for name in self.state_tables}
        self._state = [self._shelves[name] for name in (*self.state_tables, "accepted_controls")]

    def deck_rows(self) -> Rows:
        return np.zeros(0, np.int64)

    def accept_controls(self) -> None:
        """Refuse a control that is not finite, or else keep a copy of them all to go back to."""
        check_controls(self)
        self.accepted_controls.as_floats()[:] = self.controls.as_floats()

    def clear(self, rows: Ints) -> None:
        for shelf in self._state:
            shelf.by_row[rows] = 0
        self.controls.rows["gear"][rows] = self.accepted_controls.rows["gear"][rows] = AUTOMATIC_GEAR

    def fit(self, rows: Ints, specs: Sequence[VehicleSpec], kinds: Ints) -> None:
        """Give `rows[i]` the parameters of `specs[kinds[i]]`. Rows must then be linked to their tables."""
        moulds = [_mould_of(spec) for spec in specs]
        for name, shelf in self._shelves.items():
            contents = [mould[name] for mould in moulds]
            if (size := max(map(len, contents))) > shelf.by_row.shape[1]:
                shelf.widen(size)
                self.revision += 1
            if shelf in self._state or not (size := shelf.by_row.shape[1]):
                continue
            filled = b"".join([content.ljust(size, b"\0") for content in contents])
            table = np.frombuffer(filled, np.uint8).reshape(-1, size)
            shelf.by_row[rows] = table if len(specs) == 1 else table[kinds]


def _tables_of(roster: Roster) -> dict[str, Rows]:
    return {name: table.rows for name, table in vars(roster).items() if isinstance(table, GrowingTable)}


@functools.lru_cache(maxsize=_MOULDS_KEPT)
def _mould_of(spec: VehicleSpec) -> dict[str, bytes]:
    """The tables of a world that holds only this vehicle."""
    roster, blueprint = Roster(), blueprint_of(spec)
    roster.add(Entry(1, 0, spec, 0, 0, 2 if spec.trailer else 0))
    most = max(len(shape.points) for shape in blueprint.shapes)
    hulls = [
        np.resize(np.array(shape.points) - centre, (most, 3))
        for shape, centre in zip(blueprint.shapes, blueprint.builds["box_centre"], strict=True)
    ]
    mould = {name: rows.tobytes() for name, rows in _tables_of(roster).items()}
    return mould | {
        "setups": mould["setups"] if spec.model == "sim" else b"",
        "hulls": np.array(hulls).tobytes(),
        "outlines": np.array([(most,)], Outline.dtype).tobytes(),
    }
