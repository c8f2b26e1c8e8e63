"""Follows cars round a course: progress, the lines that they cross, wrong ways and cut corners."""

import math

from fishtail.compute.elementary import hypot
from fishtail.compute.kernels import entry_kernel, kernel
from fishtail.compute.records import Floats, Record, Table
from fishtail.compute.vectors import Vec3, axes_of, quat, to_world, vec
from fishtail.race.cones import NOBODY, PropHome, PropRecord, settle_cone
from fishtail.race.course import Course, locate, offset_from, route_point_at
from fishtail.vehicle.tables import Model, State

MARKS_A_LAP, MARKS = 64, 256  # at which the leader is timed, and how many of those times are kept
CROSSED, TURNED_ROUND, CUT = 1, 2, 4

_OFF_COURSE = 15.0  # m past the edge, where progress stops counting, so that no short cut pays
_LEAST_CUT = 2.0  # m
_WRONG_WAY = 8.0  # m driven back
_HEADWAY = 1.0  # m


class Racer(Record):
    """Distances are along the route, and run on through every lap. Saves hold these fields by name."""

    id: int
    progress: float
    x: float
    y: float
    next_line: float  # that ends a sector
    crossed_at: float  # the race time at which it passed that
    turned_at: float  # the progress at which it last changed its way
    furthest: float
    advanced_at: float  # the race time at which it last got further
    gained: float  # since it left the road
    road_speed: float  # as it left the road
    cut: float  # the metres of the cut that has just ended
    news: int  # of the last tick
    wrong_way: bool
    off_course: bool


class RacerParams(Record):
    vehicle: int  # its index, or -1 while there is no such vehicle
    scale: float


@kernel
def share_before(line: float, distance: float, gain: float) -> float:
    """The share of a step that was left when `line` was crossed, if `gain` brought a car to `distance`."""
    return min((distance - line) / gain, 1.0)


@kernel
def follow(course: Course, before: float, moved: float, x: float, y: float) -> float:
    """The progress of a car that has `moved` to (x, y) from `before`."""
    point = route_point_at(course, before)
    return locate(course, x, y, before, 2 * moved + point.left + point.right)


@entry_kernel
def update_racers(
    model: Model,
    state: State,
    course: Course,
    params: Table[RacerParams],
    homes: Table[PropHome],
    time: float,
    racers: Table[Racer],
    marks: Floats,
    props: Table[PropRecord],
) -> bool:
    """Return whether there is anything to report. The last of `marks` is how many the leader has passed."""
    has_news, dt = False, model.options[0].dt
    for number in range(len(racers)):
        racer = racers[number]
        racer.news = 0
        if params[number].vehicle >= 0:
            row = model.vehicles[params[number].vehicle].body
            body = state.bodies[row]
            centre = vec(body.position) + to_world(
                axes_of(quat(body.orientation)), vec(model.bodies[row].centre)
            )
            gain = _move(course, racer, centre, model.bodies[row].box_half[1], params[number].scale, dt)
            _time_lines(course, racer, gain, time, dt, marks)
            _check_way(racer, params[number].scale, time)
            has_news |= racer.news != 0
    for row in range(len(model.bodies) * (len(props) > 0)):
        has_news |= settle_cone(model, state, homes, props, row, len(model.vehicles), dt) != NOBODY
    return has_news


@kernel
def _move(course: Course, racer: Racer, centre: Vec3, half_width: float, scale: float, dt: float) -> float:
    """Return the progress that it has made."""
    moved, racer.x, racer.y = hypot(centre.x - racer.x, centre.y - racer.y), centre.x, centre.y
    progress = follow(course, racer.progress, min(moved, _OFF_COURSE * scale), centre.x, centre.y)
    point, gain = route_point_at(course, progress), progress - racer.progress
    side = point.left if offset_from(point, centre.x, centre.y) > 0.0 else point.right
    past_edge = hypot(centre.x - point.x, centre.y - point.y) - side
    racer.off_course = past_edge > _OFF_COURSE * scale
    if racer.off_course:
        racer.gained -= moved
        return 0.0
    if past_edge > half_width:
        racer.gained += gain - moved
    else:
        racer.cut, racer.gained = racer.gained + (gain - moved) * (racer.gained != 0.0), 0.0
        if racer.cut > _LEAST_CUT * scale:
            racer.news |= CUT
        else:
            racer.road_speed = moved / dt
    racer.progress = progress
    return gain


@kernel
def _time_lines(course: Course, racer: Racer, gain: float, time: float, dt: float, marks: Floats) -> None:
    if gain <= 0.0:
        return
    if racer.progress >= racer.next_line:
        racer.crossed_at = time - dt * share_before(racer.next_line, racer.progress, gain)
        racer.news |= CROSSED
    while racer.progress >= marks[MARKS] * course.length / MARKS_A_LAP:
        line = marks[MARKS] * course.length / MARKS_A_LAP
        marks[int(marks[MARKS]) % MARKS] = time - dt * share_before(line, racer.progress, gain)
        marks[MARKS] += 1.0


@kernel
def _check_way(racer: Racer, scale: float, time: float) -> None:
    back = math.copysign(1.0, 0.5 - racer.wrong_way) * (racer.turned_at - racer.progress)
    if back > (_HEADWAY if racer.wrong_way else _WRONG_WAY) * scale:
        racer.wrong_way, racer.turned_at = not racer.wrong_way, racer.progress
        racer.news |= TURNED_ROUND * racer.wrong_way
    elif back < 0.0:
        racer.turned_at = racer.progress
    if racer.progress > racer.furthest + _HEADWAY * scale:
        racer.furthest, racer.advanced_at = racer.progress, time
