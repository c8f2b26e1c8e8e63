"""A city that holds copies of another's bodies and people, under the same ids."""

from collections.abc import Sequence

import msgspec
import numpy as np

from fishtail.city.city import City
from fishtail.city.state.store import CityConfig
from fishtail.level.level import Level
from fishtail.world.commands import Remove
from fishtail.world.storage.entries import Entry

_OWN_IDS = 2**40  # past any of the original's


class CityReplica:
    """Rows that it adds are blank, and its owner must write them before the city is read or stepped."""

    def __init__(self, level: Level, hz: float, gravity: float) -> None:
        self.city = City(level, hz, gravity=gravity)
        self.city.authoritative = False
        self.core, self.simulation = self.city._core, self.city._simulation
        self.body_store, self.store = self.core.body_store, self.core.store
        self.hold_bodies(())
        self.simulation.next_id = _OWN_IDS

    def set_up(self, setup: CityConfig) -> None:
        self.store.change_setup(rules=setup.rules, weapons=setup.weapons, left_out=setup.left_out)

    def hold_bodies(self, entries: Sequence[Entry]) -> None:
        """Keep these and no others. Their `index` is chosen here."""
        body_store, wanted = self.body_store, {entry.id: entry for entry in entries}
        for own in list(body_store.entries.values()):
            entry = wanted.get(own.id)
            if entry and entry.spec is own.spec and entry.trailer_id == own.trailer_id:
                del wanted[own.id]
                continue
            Remove(own.id).apply(self.simulation)
            if own.index >= 0:
                self.core.cars[own.index : own.index + 1].view(np.uint8)[:] = 0
        for entry in wanted.values():
            index = body_store.next_index() if entry.index >= 0 else -1
            body_store.add(msgspec.structs.replace(entry, index=index))
            if index >= 0:
                self.store.add_rows("cars", max(index + 1 - len(self.core.cars), 0))
                self.core.cars["id"][index] = entry.id
                self.city.controls._outdate()

    def hold_people(self, ids: Sequence[int]) -> None:
        """`ids` rise."""
        if list(ids) != self.core.people["id"].tolist():
            self.resize("people", len(ids))
            self.resize("births", len(ids))
            self.core.people.view(np.uint8)[:] = 0
            self.core.people["id"] = ids

    def resize(self, table: str, length: int) -> None:
        if length != len(self.store.tables[table].rows):
            self.store._resize(table, length)
            self.store.revision += table != "missiles"

    def forget_contacts(self) -> None:
        """After rows were written. The impulses that it kept are of a moment that never was."""
        self.body_store.manifolds.load(b"")
        self.body_store.mark_written()
