"""Zone enter and leave events for people."""

from fishtail.city.context import CityContext
from fishtail.city.queries import people_bodies
from fishtail.world.zones import Zones


def update_zones(context: CityContext) -> None:
    boxes, inside = context.simulation.zones, context.store.config.in_zones
    if boxes.all or inside:
        zones = Zones(boxes.all, inside)
        context.events += zones.survey(*people_bodies(context), context.tick)
        if (now := tuple(sorted(zones.inside))) != inside:
            context.store.change_config(in_zones=now)
