"""Checks the rows of dents, items and missions that come from a file or a server."""

import numpy as np

from fishtail.city.state.tables import ITEMS
from fishtail.compute.records import Rows
from fishtail.level.fixtures import Mission

_MAX_DENT_REACH = 1e3  # m from a vehicle's centre


def are_rows_valid(name: str, rows: Rows, weapons: int, missions: list[Mission]) -> bool:
    """`weapons` is how many the city has. Other tables pass."""
    if name in ("pickups", "cargo"):
        limits = (("item", len(ITEMS)), ("weapon", weapons), ("amount", 2**31))
        return all(((rows[field] >= 0) & (rows[field] < limit)).all() for field, limit in limits)
    if name == "dents":
        sizes = np.column_stack([rows["depth"] / 2, rows["scuff"], np.abs(rows["direction"]) / 2])
        return bool(((sizes >= 0) & (sizes <= 1)).all() and (np.abs(rows["point"]) < _MAX_DENT_REACH).all())
    return name != "runs" or all(
        0 <= mission < len(missions)
        and 0 <= step < len(missions[mission].steps)
        and 0 <= checkpoint < max(len(missions[mission].steps[step].points), 1)
        for mission, step, checkpoint in rows[["mission", "step", "checkpoint"]].tolist()
    )
