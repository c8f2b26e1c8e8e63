"""A level's fixtures, sorted by kind and in the forms that the rules use."""

from collections.abc import Iterable
from typing import Any, TypeVar

from fishtail.city.spatial.lanes import lanes_of
from fishtail.city.state.row_view import row_at
from fishtail.city.state.tables import Region
from fishtail.compute import elementary
from fishtail.compute.vectors import Vec3, put
from fishtail.level import fixtures
from fishtail.level.level import Level
from fishtail.level.parts import Escalator
from fishtail.world.storage.growing_table import GrowingTable

F = TypeVar("F", bound=fixtures.Fixture)


class LevelFixtures:
    def __init__(self, level: Level) -> None:
        def all_of(kind: type[F]) -> list[F]:
            return [fixture for fixture in level.fixtures if isinstance(fixture, kind)]

        self.ladders, self.lifts = all_of(fixtures.Ladder), all_of(fixtures.Lift)
        self.dummies, self.spawners = all_of(fixtures.Dummy), all_of(fixtures.Spawner)
        self.strips = all_of(fixtures.NailStrip)
        self.lanes = lanes_of(all_of(fixtures.Street))
        pools = _regions(all_of(fixtures.Pool))
        self.pools, self.water = pools.rows, [pool for pool in _views(pools) if not pool.lava]
        self.safe_zones = _views(_regions(all_of(fixtures.SafeZone)))
        self.pickups, self.missions = all_of(fixtures.Pickup), all_of(fixtures.Mission)
        self.parking, self.resprays = (
            _views(_regions(garage for garage in all_of(fixtures.Garage) if garage.kind == kind))
            for kind in ("parking", "respray")
        )
        self.escalators = _regions(part for part in level.parts if isinstance(part, Escalator)).rows


def _regions(boxes: Iterable[Any]) -> GrowingTable:
    listed, regions = list(boxes), GrowingTable(Region)
    regions.splice(0, 0, len(listed))
    for region, box in zip(_views(regions), listed, strict=True):
        put(region.base, Vec3(*(*box.at, 0.0)[:3]))
        put(region.size, Vec3(*box.size))
        region.cos, region.sin = elementary.cos(box.heading), elementary.sin(box.heading)
        region.way = -1.0 if getattr(box, "direction", "up") == "down" else 1.0
        region.lava = getattr(box, "liquid", "") == "lava"
    return regions


def _views(regions: GrowingTable) -> list[Region]:
    return [row_at(Region, regions, row) for row in range(len(regions.rows))]
