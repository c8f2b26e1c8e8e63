"""Ladders. A climber's is the one that it hangs from, so that needs no state."""

import math

from fishtail.city.context import CityContext
from fishtail.city.lookup import flat, toward
from fishtail.city.people.posture import begin, feet_of, stand_at
from fishtail.city.people.walking import stick_of
from fishtail.city.state.tables import CLIMB, PersonState
from fishtail.compute.vectors import UP, ZERO, Vec3, clamp, dot, length, put
from fishtail.level.fixtures import Ladder

_STANDOFF = 0.1  # m between the climber and the wall
_LANDING = 0.3  # m past the edge, at the top
_DIP = 0.3  # m under the top, where one who takes it there hangs
_FULL_PUSH = 0.7  # of the stick toward the wall, so that a key on the diagonal climbs at full speed


def ladder_in_reach(core: CityContext, person: PersonState) -> Ladder | None:
    feet, reach = feet_of(core, person), core.rules.ladder_reach
    for ladder in core.layout.ladders:
        if min(length(feet - _foot(core, ladder)), length(feet - _top(core, ladder))) <= reach:
            return ladder
    return None


def take_ladder(core: CityContext, person: PersonState, ladder: Ladder) -> None:
    height = clamp(feet_of(core, person).z - ladder.at[2], 0.0, ladder.height - _DIP)
    stand_at(core, person, _foot(core, ladder) + UP * height, ladder.heading)
    begin(core, person, CLIMB)
    person.grounded = False


def climb(core: CityContext) -> None:
    """Moving toward the wall goes up, and away from it down."""
    if not core.layout.ladders:
        return
    rules = core.rules
    for person in core.people_where((core.people["act"] == CLIMB) & ~core.people["proxy"]):
        feet = feet_of(core, person)
        ladder = min(core.layout.ladders, key=lambda each: _distance(core, each, feet))
        into, height = toward(ladder.heading), feet.z - ladder.at[2]
        pace = rules.fast_climb_speed if person.sprint else rules.climb_speed
        rise = pace * clamp(dot(stick_of(person), into) / _FULL_PUSH, -1.0, 1.0)
        if person.jump_pressed:
            stand_at(core, person, feet, ladder.heading, into * -rules.ladder_push)
        elif rise > 0.0 and height + rise * core.dt >= ladder.height:
            stand_at(core, person, _top(core, ladder), ladder.heading)
        elif rise < 0.0 and height + rise * core.dt <= 0.0:
            stand_at(core, person, _foot(core, ladder), ladder.heading)
        else:
            put(person.velocity, UP * rise if rise else ZERO)


def _distance(core: CityContext, ladder: Ladder, feet: Vec3) -> float:
    offset = feet - _foot(core, ladder)
    return math.hypot(length(flat(offset)), offset.z - clamp(offset.z, 0.0, ladder.height))


def _foot(core: CityContext, ladder: Ladder) -> Vec3:
    return Vec3(*ladder.at) - toward(ladder.heading) * (core.rules.person_radius + _STANDOFF)


def _top(core: CityContext, ladder: Ladder) -> Vec3:
    beyond = toward(ladder.heading) * (core.rules.person_radius + _LANDING)
    return Vec3(*ladder.at) + beyond + UP * ladder.height
