"""Makes bystanders flee from shots and blasts."""

from fishtail.city.context import CityContext
from fishtail.city.people.posture import is_bystander
from fishtail.city.spatial.geometry import heading_of
from fishtail.city.state.tables import DRIVER, PEDESTRIAN, STAND, PersonState
from fishtail.compute.elementary import square
from fishtail.compute.vectors import Vec3, vec


def scare(context: CityContext, person: PersonState, source: Vec3) -> None:
    """Have a bystander run from `source`, as soon as it is on its feet."""
    if is_bystander(person):
        person.course = heading_of(vec(person.position) - source)
        start = context.tick if person.act == STAND else max(person.until, context.tick)
        person.flee_until = start + context.ticks(context.rules.flee_time)


def scare_all(context: CityContext, source: Vec3) -> None:
    people = context.people
    offsets = people["position"] - source
    near = (offsets * offsets).sum(axis=1) < square(context.rules.scare_radius)
    for person in context.people_where(near & (people["act"] == STAND)):
        if person.kind in (PEDESTRIAN, DRIVER):
            scare(context, person, source)
