"""Ladders. A climber is on the nearest ladder, so no state records which."""

import math

from fishtail.city.context import CityContext
from fishtail.city.people.posture import feet_of, stand_at, start_act
from fishtail.city.people.walking import move_input
from fishtail.city.spatial.geometry import heading_vector, horizontal
from fishtail.city.state.tables import CLIMB, PersonState
from fishtail.compute.vectors import UP, ZERO, Vec3, clamp, dot, length, put
from fishtail.level.fixtures import Ladder

_STANDOFF = 0.1  # m between the climber and the wall
_LANDING = 0.3  # m past the edge, at the top
_TOP_GRAB_DEPTH = 0.3  # m below the top, where a climber starts when going down
_FULL_CLIMB_INPUT = 0.7  # the input for full speed, so that a diagonal key press reaches it


def ladder_in_reach(context: CityContext, person: PersonState) -> Ladder | None:
    feet, reach = feet_of(context, person), context.rules.ladder_reach
    for ladder in context.fixtures.ladders:
        if min(length(feet - _foot(context, ladder)), length(feet - _top(context, ladder))) <= reach:
            return ladder
    return None


def take_ladder(context: CityContext, person: PersonState, ladder: Ladder) -> None:
    height = clamp(feet_of(context, person).z - ladder.at[2], 0.0, ladder.height - _TOP_GRAB_DEPTH)
    stand_at(context, person, _foot(context, ladder) + UP * height, ladder.heading)
    start_act(context, person, CLIMB)
    person.grounded = False


def update_ladders(context: CityContext) -> None:
    """Moving toward the wall goes up, and away from it down."""
    if not context.fixtures.ladders:
        return
    rules = context.rules
    for person in context.people_where((context.people["act"] == CLIMB) & ~context.people["proxy"]):
        feet = feet_of(context, person)
        ladder = min(context.fixtures.ladders, key=lambda each: _distance(context, each, feet))
        into, height = heading_vector(ladder.heading), feet.z - ladder.at[2]
        speed = rules.fast_climb_speed if person.sprint else rules.climb_speed
        rise = speed * clamp(dot(move_input(person), into) / _FULL_CLIMB_INPUT, -1.0, 1.0)
        if person.jump_pressed:
            stand_at(context, person, feet, ladder.heading, into * -rules.ladder_push)
        elif rise > 0.0 and height + rise * context.dt >= ladder.height:
            stand_at(context, person, _top(context, ladder), ladder.heading)
        elif rise < 0.0 and height + rise * context.dt <= 0.0:
            stand_at(context, person, _foot(context, ladder), ladder.heading)
        else:
            put(person.velocity, UP * rise if rise else ZERO)


def _distance(context: CityContext, ladder: Ladder, feet: Vec3) -> float:
    offset = feet - _foot(context, ladder)
    return math.hypot(length(horizontal(offset)), offset.z - clamp(offset.z, 0.0, ladder.height))


def _foot(context: CityContext, ladder: Ladder) -> Vec3:
    return Vec3(*ladder.at) - heading_vector(ladder.heading) * (context.rules.person_radius + _STANDOFF)


def _top(context: CityContext, ladder: Ladder) -> Vec3:
    beyond = heading_vector(ladder.heading) * (context.rules.person_radius + _LANDING)
    return Vec3(*ladder.at) + beyond + UP * ladder.height
