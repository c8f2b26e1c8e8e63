"""A city that holds copies of another's bodies and people, under the same ids."""

from collections.abc import Sequence

import msgspec
import numpy as np

from fishtail.city.city import City
from fishtail.city.state.store import UNCACHED_TABLES, CityConfig
from fishtail.city.state.tables import DOWN
from fishtail.compute.records import Floats, Rows
from fishtail.engine.ragdoll.skeleton import limb_positions
from fishtail.engine.ragdoll.tables import LIMB_COUNT
from fishtail.engine.tables import LEVEL_KEY
from fishtail.level.level import Level
from fishtail.world.commands import Remove
from fishtail.world.storage.entries import Entry

_FIRST_LOCAL_ID = 2**40  # above any id of the original


class CityReplica:
    """Added rows are blank. The owner must fill them before the city is read or stepped."""

    def __init__(self, level: Level, hz: float, gravity: float) -> None:
        self.city = City(level, hz, gravity=gravity)
        self.city.authoritative = False
        self.context, self.simulation = self.city._context, self.city._simulation
        self.body_store, self.store = self.context.body_store, self.context.store
        self.set_bodies(())
        self.simulation.next_id = _FIRST_LOCAL_ID

    def set_config(self, config: CityConfig) -> None:
        self.store.change_config(rules=config.rules, weapons=config.weapons, left_out=config.left_out)

    def set_bodies(self, entries: Sequence[Entry]) -> None:
        """Make these the only bodies. Their `index` is assigned here."""
        body_store, wanted = self.body_store, {entry.id: entry for entry in entries}
        for own in list(body_store.entries.values()):
            entry = wanted.get(own.id)
            if entry and entry.spec is own.spec and entry.trailer_id == own.trailer_id:
                body_store.paint(own.id, wanted.pop(own.id).colour)
                continue
            Remove(own.id).apply(self.simulation)
            if own.index >= 0:
                self.context.cars[own.index : own.index + 1].view(np.uint8)[:] = 0
        for entry in wanted.values():
            index = body_store.next_index() if entry.index >= 0 else -1
            body_store.add(msgspec.structs.replace(entry, index=index))
            if index >= 0:
                self.store.add_rows("cars", max(index + 1 - len(self.context.cars), 0))
                self.context.cars["id"][index] = entry.id
                self.city.controls._outdate()

    def set_joints(self, joints: Rows) -> None:
        """Make these the only joints, but for those whose bodies are not here."""
        store = self.body_store
        if len(joints) or len(store.joints.rows):
            keys = [LEVEL_KEY, *store.body_params.rows["key"].tolist()]
            store.load_joints(joints[np.isin(joints["body_key"], keys) & np.isin(joints["base_key"], keys)])

    def set_people(self, ids: Sequence[int]) -> None:
        """Make these the only people. `ids` must be sorted."""
        if list(ids) != self.context.people["id"].tolist():
            self.resize("people", len(ids))
            self.resize("births", len(ids))
            self.context.people.view(np.uint8)[:] = 0
            self.context.people["id"] = ids

    def pose_ragdolls(self, orientations: Floats | None = None) -> None:
        """Give limbs to all who are down. `orientations` has each person's, or zeros where none are known."""
        people, height = self.context.people, self.context.rules.person_height
        is_down = people["act"] == DOWN
        self.resize("limbs", LIMB_COUNT * int(is_down.sum()))
        if not is_down.any():
            return
        turns = people["orientation"][is_down, None].repeat(LIMB_COUNT, axis=1)
        if orientations is not None:
            turns = np.where(orientations[is_down].any(axis=2, keepdims=True), orientations[is_down], turns)
        limbs = self.store.limbs.rows.reshape(-1, LIMB_COUNT)
        limbs["id"], limbs["orientation"], limbs["previous_orientation"] = (
            people["id"][is_down, None],
            turns,
            turns,
        )
        for name in ("position", "previous_position"):
            limbs[name] = limb_positions(people[name][is_down], turns, height)

    def resize(self, table: str, length: int) -> None:
        if length != len(self.store.tables[table].rows):
            self.store._resize(table, length)
            self.store.revision += table not in (*UNCACHED_TABLES, "limbs")

    def clear_contacts(self) -> None:
        """Drop cached contacts after rows were overwritten, since their warm-start impulses are stale."""
        self.body_store.manifolds.load(b"")
        self.body_store.mark_written()
