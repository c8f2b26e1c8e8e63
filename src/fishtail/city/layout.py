"""A level's fixtures, sorted by kind and in the forms that the rules use."""

import math
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fishtail.city.crowds.lanes import lanes_of
from fishtail.city.tables import Region
from fishtail.common.records import Floats, Rows
from fishtail.level import fixtures
from fishtail.level.level import Level
from fishtail.level.parts import Escalator

F = TypeVar("F", bound=fixtures.Fixture)


class Layout:
    def __init__(self, level: Level) -> None:
        def all_of(kind: type[F]) -> list[F]:
            return [fixture for fixture in level.fixtures if isinstance(fixture, kind)]

        self.ladders, self.lifts = all_of(fixtures.Ladder), all_of(fixtures.Lift)
        self.dummies, self.spawners = all_of(fixtures.Dummy), all_of(fixtures.Spawner)
        self.strips = all_of(fixtures.NailStrip)
        self.lanes = lanes_of(all_of(fixtures.Street))
        self.safe_zones = _regions(all_of(fixtures.SafeZone))
        self.pools = _regions(all_of(fixtures.Pool))
        self.water, self.lava = self.pools[~self.pools["lava"]], self.pools[self.pools["lava"]]
        self.escalators = _regions(part for part in level.parts if isinstance(part, Escalator))


def _regions(boxes: Iterable[Any]) -> Rows:
    listed = list(boxes)
    regions = Region.table(len(listed))
    for region, box in zip(regions, listed, strict=True):
        region["base"], region["size"] = (*box.at, 0.0)[:3], box.size
        region["cos"], region["sin"] = math.cos(box.heading), math.sin(box.heading)
        region["way"] = -1.0 if getattr(box, "direction", "up") == "down" else 1.0
        region["lava"] = getattr(box, "liquid", "") == "lava"
    return regions


def are_inside(regions: Rows, points: Floats, below: float = 0.0) -> NDArray[np.bool_]:
    """For each point, whether it is in any region, or at most `below` under one."""
    x, y, z = np.moveaxis(points[:, None] - regions["base"], -1, 0)
    cos, sin, size = regions["cos"], regions["sin"], regions["size"].T
    over = (2 * np.abs(x * cos + y * sin) <= size[0]) & (2 * np.abs(y * cos - x * sin) <= size[1])
    inside: NDArray[np.bool_] = np.asarray((over & (z >= -below) & (z < size[2])).any(axis=1))
    return inside
