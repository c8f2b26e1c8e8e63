"""The events of many worlds, as structured arrays in the order of world and then tick."""

from typing import Any

import numpy as np

from fishtail.compute.records import Ints, Rows
from fishtail.engine.tables import BREAK, COLLISION, CROSSING, LANDING

_WHEN: list[Any] = [("world", np.int64), ("tick", np.int64)]
_COLLISION = [
    *_WHEN,
    ("ids", np.int64, (2,)),
    ("point", float, (3,)),
    ("normal", float, (3,)),
    ("impulse", float),
    ("velocities", float, (2, 3)),
]


def collisions_in(worlds: Ints, events: Rows) -> Rows:
    worlds, events = _of_kind(COLLISION, worlds, events)
    ids = np.stack([events["first"], events["second"]], axis=1)
    velocities = np.stack([events["first_velocity"], events["second_velocity"]], axis=1)
    columns = (worlds, events["tick"], ids, events["point"], events["normal"], events["amount"], velocities)
    return _table(_COLLISION, columns)


def landings_in(worlds: Ints, events: Rows) -> Rows:
    worlds, events = _of_kind(LANDING, worlds, events)
    fields = [*_WHEN, ("id", np.int64), ("speed", float)]
    return _table(fields, (worlds, events["tick"], events["first"], events["amount"]))


def breaks_in(worlds: Ints, events: Rows) -> Rows:
    worlds, events = _of_kind(BREAK, worlds, events)
    fields = [*_WHEN, ("id", np.int64), ("force", float)]
    return _table(fields, (worlds, events["tick"], events["first"], events["amount"]))


def crossings_in(worlds: Ints, events: Rows, zone_names: tuple[str, ...]) -> Rows:
    """One row of the tick's may be an entry, an exit or both. Within a tick they are in the order of time."""
    worlds, events = _of_kind(CROSSING, worlds, events)
    entries, exits = np.flatnonzero(events["amount"] == 0), np.flatnonzero(events["leaves"] <= 1.0)
    rows, entered = np.concatenate([entries, exits]), np.arange(len(entries) + len(exits)) < len(entries)
    worlds, events = worlds[rows], events[rows]
    times = np.where(entered, events["enters"], np.maximum(events["enters"], events["leaves"]))
    names = np.array(zone_names, str)[events["second"]]
    order = np.lexsort((names, events["first"], ~entered, times, events["tick"], worlds))
    fields = [*_WHEN, ("id", np.int64), ("zone", names.dtype), ("entered", bool)]
    return _table(fields, (worlds, events["tick"], events["first"], names, entered))[order]


def _of_kind(kind: int, worlds: Ints, events: Rows) -> tuple[Ints, Rows]:
    rows = np.flatnonzero(events["kind"] == kind)
    rows = rows[np.lexsort((*(events[name][rows] for name in ("second", "first", "tick")), worlds[rows]))]
    return worlds[rows], events[rows]


def _table(fields: list[Any], columns: tuple[Any, ...]) -> Rows:
    table = np.zeros(len(columns[0]), fields)
    for (name, *_), column in zip(fields, columns, strict=True):
        table[name] = column
    return table
