"""The pickups, dents, cargo and missions that one client needs, in groups that are sent when they change."""

from collections.abc import Container

import numpy as np

from fishtail.city.context import CityContext
from fishtail.compute.records import Floats, Rows
from fishtail.net.protocol import messages

_PICKUP_RANGE, _CARGO_RANGE = 150.0, 25.0  # m

RowGroups = dict[tuple[str, int], bytes]  # by table, and by the id of what the rows belong to


def row_groups(context: CityContext, focus: int, centre: Floats, known: Container[int]) -> RowGroups:
    store = context.store
    pickups, dents, cargo, runs = store.pickups.rows, store.dents.rows, store.cargo.rows, store.runs.rows
    distances = np.linalg.norm(pickups["position"] - centre, axis=1)
    distances[pickups["ready_tick"] > context.tick] = np.inf
    count = min(np.count_nonzero(distances < _PICKUP_RANGE), messages.MAX_PICKUPS)
    groups: dict[tuple[str, int], Rows] = {
        ("pickups", 0): pickups[np.sort(distances.argsort()[:count])],
        ("runs", focus): runs[runs["player"] == focus][::-1],
    }
    for vehicle in set(dents["vehicle"].tolist()):
        if vehicle in known:
            groups["dents", vehicle] = dents[dents["vehicle"] == vehicle]
    if len(cargo):
        near = context.cars["id"][np.linalg.norm(context.car_positions() - centre, axis=1) < _CARGO_RANGE]
        groups |= {
            ("cargo", each): cargo[cargo["vehicle"] == each] for each in near.tolist() if each in known
        }
    return {
        key: rows[: messages.MAX_GROUP_BYTES // rows.itemsize].tobytes()
        for key, rows in groups.items()
        if len(rows)
    }
