"""Cover. Only the way into it is remembered: each tick decides the rest from where the person stands."""

import math

from fishtail.city.context import CityContext
from fishtail.city.lookup import flat, heading_of, toward
from fishtail.city.people.posture import feet_of
from fishtail.city.people.walking import stick_of
from fishtail.city.queries import SOLIDS, Ray, RayHit, cast
from fishtail.city.state.tables import STAND, PersonState
from fishtail.city.weapons.aiming import aim_of
from fishtail.compute.vectors import UP, clamp, dot, put
from fishtail.world.query_kernels import NOTHING

_HIP, _HEAD = 0.33, 0.92  # of a person's height
_PROBE_SPACING = 0.25  # m, in the search for its end
_HALVINGS = 7
_GAP = 0.03  # m between the capsule and its cover
_SLACK = 0.01
_DEEPEST_TOP = 1.0  # m past its face, in which the head's ray must be clear for it to be low


def use_cover(core: CityContext) -> None:
    people = core.people
    for person in core.people_where((people["cover_pressed"] | people["covered"]) & ~people["proxy"]):
        if person.cover_pressed:
            person.covered = not person.covered and person.act == STAND and _take(core, person)
        person.cover_pressed = person.peeking = False
        if person.covered:
            _keep_to(core, person)


def _take(core: CityContext, person: PersonState) -> bool:
    hip = feet_of(core, person) + UP * (core.rules.person_height * _HIP)
    ways = [toward(aim_of(person) + turn * math.tau / 8) for turn in range(8)]
    hits = cast(core, [Ray(hip, way, _reach(core)) for way in ways], SOLIDS, person.group)
    walls = [hit for hit in hits if _is_wall(core, hit)]
    if walls:
        person.cover_heading = heading_of(flat(min(walls, key=lambda hit: hit.distance).normal) * -1.0)
    return bool(walls) and person.grounded


class _Wall:
    """The cover, as rays into it from beside the person find it. Offsets are to the left."""

    def __init__(self, core: CityContext, person: PersonState) -> None:
        self._core, self._group = core, person.group
        self.into, self.left = toward(person.cover_heading), toward(person.cover_heading + math.pi / 2)
        self._feet = feet_of(core, person)

    def hit(self, offset: float, height: float = _HIP, further: float = 0.0) -> RayHit | None:
        core = self._core
        origin = self._feet + self.left * offset + UP * (core.rules.person_height * height)
        struck = cast(core, [Ray(origin, self.into, _reach(core) + further)], SOLIDS, self._group)[0]
        return struck if _is_wall(core, struck) or (further and struck.id != NOTHING) else None

    def edge(self, side: float, reach: float, starts_on: bool) -> float | None:
        """How far toward `side` the cover ends, or begins if the person is not behind it."""
        near = 0.0
        for step in range(1, round(reach / _PROBE_SPACING) + 1):
            far = step * _PROBE_SPACING
            if bool(self.hit(side * far)) != starts_on:
                for _ in range(_HALVINGS):
                    middle = (near + far) / 2
                    near, far = (
                        (middle, far) if bool(self.hit(side * middle)) == starts_on else (near, middle)
                    )
                return (near + far) / 2
            near = far
        return None


def _keep_to(core: CityContext, person: PersonState) -> None:
    rules, wall = core.rules, _Wall(core, person)
    ahead = wall.hit(0.0)
    if ahead:
        person.cover_low = not wall.hit(0.0, _HEAD, ahead.distance + _DEEPEST_TOP - _reach(core))
    lean = 1.0 if dot(toward(aim_of(person)), wall.left) >= 0.0 else -1.0
    steps_out = person.pop_up and not person.cover_low
    slide = (
        _from_behind(core, person, wall, lean, steps_out)
        if ahead
        else _from_outside(core, person, wall, lean)
    )
    if slide is None or not person.grounded:
        person.covered = person.peeking = False
        return
    closing = (
        min((ahead.distance - rules.person_radius - _GAP) * core.hz, rules.cover_speed) if ahead else 0.0
    )
    put(person.wish, wall.left * slide + wall.into * max(closing, 0.0))
    person.steered = True
    if not person.pop_up:
        person.heading = person.cover_heading


def _from_behind(core: CityContext, person: PersonState, wall: _Wall, lean: float, steps_out: bool) -> float:
    """The speed to its left, of one who has the cover in front of it."""
    rules, radius = core.rules, core.rules.person_radius
    for side in (lean, -lean) if steps_out else ():
        if (end := wall.edge(side, rules.peek_reach, True)) is not None:
            return side * _pace(core, end + rules.peek_clearance)
    open_sides = [side for side in (1.0, -1.0) if not wall.hit(side * (radius - _SLACK))]
    if len(open_sides) == 1:
        end = wall.edge(open_sides[0], radius + _PROBE_SPACING, True) or 0.0
        return -open_sides[0] * _pace(core, radius - end)
    speed = dot(stick_of(person), wall.left) * rules.cover_speed
    return speed if speed and wall.hit(math.copysign(radius, speed) + speed * core.dt) else 0.0


def _from_outside(core: CityContext, person: PersonState, wall: _Wall, lean: float) -> float | None:
    """The same for one who is past its end; None if it has lost it."""
    rules = core.rules
    for side in () if person.cover_low else (-lean, lean):
        if (past := wall.edge(side, rules.peek_clearance + 2 * _PROBE_SPACING, False)) is not None:
            person.peeking = person.pop_up and past >= rules.peek_clearance - _SLACK
            if person.pop_up:
                return 0.0 if person.peeking else -side * _pace(core, rules.peek_clearance - past)
            return side * _pace(core, past + rules.person_radius)
    return None


def _pace(core: CityContext, distance: float) -> float:
    return clamp(distance * core.hz, 0.0, core.rules.peek_speed)


def _reach(core: CityContext) -> float:
    return core.rules.person_radius + core.rules.cover_reach


def _is_wall(core: CityContext, struck: RayHit) -> bool:
    return struck.id != NOTHING and abs(struck.normal.z) < core.rules.steepest_floor
