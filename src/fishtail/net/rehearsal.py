"""Compiles or loads every kernel beforehand: a stall in play would look like silence to the other side."""

import functools

from fishtail.city.city import City


@functools.cache
def rehearse(as_server: bool) -> None:
    city = City("town")
    city.authoritative = as_server
    city.spawn("semi", (0, 0), speed=10)
    city.spawn("gt", (6, 0)).reset()
    city.spawn("compact", (5.5, 0))
    walker = city.spawn_person((0, 8))
    walker.give("pistol")
    walker.control((1, 0), aim=0.0, fire=True, cover=True)
    if as_server:
        city.populate(traffic=1, pedestrians=1)
    city.step(12)
    city.raycast((0, 0, 1), (0, 0, -1))
    city.overlap((0, 0, 1), 1.0)
