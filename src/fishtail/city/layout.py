"""A level's fixtures, sorted by kind and in the forms that the rules use."""

import math
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np

from fishtail.city.crowds.lanes import lanes_of
from fishtail.city.tables import Region
from fishtail.common.records import Rows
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
        self.pools = _regions(all_of(fixtures.Pool))
        # These two are read from Python, so their rows have attributes.
        self.water: Any = list(self.pools[~self.pools["lava"]].view(np.recarray))
        self.safe_zones: Any = list(_regions(all_of(fixtures.SafeZone)).view(np.recarray))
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
