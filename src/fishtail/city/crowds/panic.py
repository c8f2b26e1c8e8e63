"""What makes bystanders run."""

import numpy as np

from fishtail.city.context import CityContext
from fishtail.city.lookup import heading_of
from fishtail.city.people.posture import is_bystander
from fishtail.city.state.tables import DRIVER, PEDESTRIAN, STAND, PersonState
from fishtail.compute.vectors import Vec3, vec


def scare(core: CityContext, person: PersonState, source: Vec3) -> None:
    """Have a bystander run from `source`, as soon as it is on its feet."""
    if is_bystander(person):
        person.course = heading_of(vec(person.position) - source)
        start = core.tick if person.act == STAND else max(person.until, core.tick)
        person.flee_until = start + core.ticks(core.rules.flee_time)


def scare_all(core: CityContext, source: Vec3) -> None:
    people = core.people
    offsets = people["position"] - source
    near = np.einsum("ij,ij->i", offsets, offsets) < core.rules.scare_radius**2
    for person in core.people_where(near & (people["act"] == STAND)):
        if person.kind in (PEDESTRIAN, DRIVER):
            scare(core, person, source)
