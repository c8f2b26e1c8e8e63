"""Taking cover. Only its direction is stored; the rest is found by ray casts on each tick."""

import math

from fishtail.city.context import CityContext
from fishtail.city.people.posture import feet_of
from fishtail.city.people.walking import move_input
from fishtail.city.queries import SOLIDS, Ray, RayHit, cast
from fishtail.city.spatial.geometry import heading_of, heading_vector, horizontal
from fishtail.city.state.tables import STAND, PersonState
from fishtail.city.weapons.aiming import aim_of
from fishtail.compute.vectors import UP, clamp, dot, put
from fishtail.world.query_kernels import NOTHING

_HIP, _HEAD = 0.33, 0.92  # of a person's height
_PROBE_SPACING = 0.25  # m between rays in the search for its end
_BISECTIONS = 7
_GAP = 0.03  # m between the capsule and its cover
_TOLERANCE = 0.01
_HEAD_RAY_DEPTH = 1.0  # m beyond its face that a head-height ray must be clear for low cover


def update_cover(context: CityContext) -> None:
    people = context.people
    for person in context.people_where((people["cover_pressed"] | people["covered"]) & ~people["proxy"]):
        if person.cover_pressed:
            person.covered = not person.covered and person.act == STAND and _enter_cover(context, person)
        person.cover_pressed = person.peeking = False
        if person.covered:
            _follow_cover(context, person)


def _enter_cover(context: CityContext, person: PersonState) -> bool:
    hip = feet_of(context, person) + UP * (context.rules.person_height * _HIP)
    ways = [heading_vector(aim_of(person) + turn * math.tau / 8) for turn in range(8)]
    hits = cast(context, [Ray(hip, way, _reach(context)) for way in ways], SOLIDS, person.group)
    walls = [hit for hit in hits if _is_wall(context, hit)]
    if walls:
        person.cover_heading = heading_of(horizontal(min(walls, key=lambda hit: hit.distance).normal) * -1.0)
    return bool(walls) and person.grounded


class _Wall:
    """Probes the cover with rays from beside the person. Offsets are to the left."""

    def __init__(self, context: CityContext, person: PersonState) -> None:
        self._context, self._group = context, person.group
        self.into, self.left = (
            heading_vector(person.cover_heading),
            heading_vector(person.cover_heading + math.pi / 2),
        )
        self._feet = feet_of(context, person)

    def hit(self, offset: float, height: float = _HIP, further: float = 0.0) -> RayHit | None:
        context = self._context
        origin = self._feet + self.left * offset + UP * (context.rules.person_height * height)
        ray_hit = cast(context, [Ray(origin, self.into, _reach(context) + further)], SOLIDS, self._group)[0]
        return ray_hit if _is_wall(context, ray_hit) or (further and ray_hit.id != NOTHING) else None

    def edge(self, side: float, reach: float, starts_on: bool) -> float | None:
        """How far toward `side` the cover ends, or begins if the person is not behind it."""
        near = 0.0
        for step in range(1, round(reach / _PROBE_SPACING) + 1):
            far = step * _PROBE_SPACING
            if bool(self.hit(side * far)) != starts_on:
                for _ in range(_BISECTIONS):
                    middle = (near + far) / 2
                    near, far = (
                        (middle, far) if bool(self.hit(side * middle)) == starts_on else (near, middle)
                    )
                return (near + far) / 2
            near = far
        return None


def _follow_cover(context: CityContext, person: PersonState) -> None:
    rules, wall = context.rules, _Wall(context, person)
    ahead = wall.hit(0.0)
    if ahead:
        person.cover_low = not wall.hit(0.0, _HEAD, ahead.distance + _HEAD_RAY_DEPTH - _reach(context))
    lean = 1.0 if dot(heading_vector(aim_of(person)), wall.left) >= 0.0 else -1.0
    steps_out = person.pop_up and not person.cover_low
    slide = (
        _slide_speed_behind(context, person, wall, lean, steps_out)
        if ahead
        else _slide_speed_past_end(context, person, wall, lean)
    )
    if slide is None or not person.grounded:
        person.covered = person.peeking = False
        return
    closing = (
        min((ahead.distance - rules.person_radius - _GAP) * context.hz, rules.cover_speed) if ahead else 0.0
    )
    put(person.wish, wall.left * slide + wall.into * max(closing, 0.0))
    person.steered = True
    if not person.pop_up:
        person.heading = person.cover_heading


def _slide_speed_behind(
    context: CityContext, person: PersonState, wall: _Wall, lean: float, steps_out: bool
) -> float:
    """The leftward speed of a person who is behind the cover."""
    rules, radius = context.rules, context.rules.person_radius
    for side in (lean, -lean) if steps_out else ():
        if (end := wall.edge(side, rules.peek_reach, True)) is not None:
            return side * _approach_speed(context, end + rules.peek_clearance)
    open_sides = [side for side in (1.0, -1.0) if not wall.hit(side * (radius - _TOLERANCE))]
    if len(open_sides) == 1:
        end = wall.edge(open_sides[0], radius + _PROBE_SPACING, True) or 0.0
        return -open_sides[0] * _approach_speed(context, radius - end)
    speed = dot(move_input(person), wall.left) * rules.cover_speed
    return speed if speed and wall.hit(math.copysign(radius, speed) + speed * context.dt) else 0.0


def _slide_speed_past_end(
    context: CityContext, person: PersonState, wall: _Wall, lean: float
) -> float | None:
    """The leftward speed of a person who is past the cover's end, or None if it is out of reach."""
    rules = context.rules
    for side in () if person.cover_low else (-lean, lean):
        if (past := wall.edge(side, rules.peek_clearance + 2 * _PROBE_SPACING, False)) is not None:
            person.peeking = person.pop_up and past >= rules.peek_clearance - _TOLERANCE
            if person.pop_up:
                return (
                    0.0 if person.peeking else -side * _approach_speed(context, rules.peek_clearance - past)
                )
            return side * _approach_speed(context, past + rules.person_radius)
    return None


def _approach_speed(context: CityContext, distance: float) -> float:
    return clamp(distance * context.hz, 0.0, context.rules.peek_speed)


def _reach(context: CityContext) -> float:
    return context.rules.person_radius + context.rules.cover_reach


def _is_wall(context: CityContext, ray_hit: RayHit) -> bool:
    return ray_hit.id != NOTHING and abs(ray_hit.normal.z) < context.rules.steepest_floor
