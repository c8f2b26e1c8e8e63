"""People enter and leave a world's zones as vehicles do."""

from fishtail.city.context import CityContext
from fishtail.city.queries import people_bodies
from fishtail.world.zones import Zones


def watch_zones(core: CityContext) -> None:
    boxes, inside = core.simulation.zones, core.store.setup.in_zones
    if boxes.all or inside:
        zones = Zones(boxes.all, inside)
        core.events += zones.survey(*people_bodies(core), core.tick)
        if (now := tuple(sorted(zones.inside))) != inside:
            core.store.change_setup(in_zones=now)
