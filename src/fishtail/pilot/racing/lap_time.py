"""A point mass's speeds round a line, and a search for the line that makes its lap shortest.

The search adds smooth bumps to the line, one at a time, and keeps each that saves time nearby.
"""

import math

from fishtail.compute.elementary import hypot
from fishtail.compute.kernels import entry_kernel, kernel, outlined_kernel
from fishtail.compute.records import Floats, Record, Table
from fishtail.compute.spans import window
from fishtail.compute.vectors import clamp
from fishtail.pilot.racing.limits import SAMPLES, Limits

BEFORE, AFTER, WIDEST_BUMP = 50, 100, 64  # stations round a bump whose times count, and its half width

_NARROWEST_BUMP = 16
_ROUNDS = 10
_FIRST_BUMP, _SHRINKING = 0.25, 0.75  # spacings, for a bump of the widest kind, and from round to round
_ROUGHNESS = 0.004  # s^2: the cost of changing the cornering force quickly, which a car does with a lag
_REAR_SHARE = 0.97  # of its grip that the rear uses when the front has no more


class LinePoint(Record):
    x: float  # of the route
    y: float
    normal_x: float
    normal_y: float
    offset: float
    low: float
    high: float
    left_grip: float  # by which the surface and its banking scale the lateral limit, in a left bend
    right_grip: float
    grip: float
    grade: float  # m/s^2 that gravity takes
    most: float  # the speed that crests, jumps and the steering allow
    curvature: float
    step: float  # to the next
    speed: float  # from which it can still brake
    reach: float  # that it gets to


@kernel
def at_speed(limits: Limits, table: Floats, speed: float) -> float:
    place = min(speed / limits.step, SAMPLES - 1.001)
    return float(table[int(place)] + (table[int(place) + 1] - table[int(place)]) * (place - int(place)))


@kernel
def _demand(point: LinePoint) -> float:
    return abs(point.curvature) / (point.left_grip if point.curvature > 0.0 else point.right_grip)


@kernel
def spare_acceleration(most: float, used: float, transfer: float) -> float:
    """What is left of `most` when cornering has `used` a share of the grip.

    The friction circle bounds it, and so does the axle that it unloads by `transfer` for each m/s^2.
    """
    used = min(used, 0.999)
    return 1.0 / math.sqrt(1.0 / (most * most * (1.0 - used * used)) + (used * transfer / (1.0 - used)) ** 2)


@outlined_kernel
def _run(limits: Limits, points: Table[LinePoint], share: float) -> float:
    """Set the speeds between the last point's `speed` and the first's `reach`.

    Return the time, with the line's roughness. The lateral limits are a `share` of the car's own.
    """
    for i in range(len(points) - 2, -1, -1):
        point, later = points[i], points[i + 1].speed
        radius, corner = 1.0 / max(_demand(point), 1e-9), later
        for _ in range(2):
            corner = math.sqrt(at_speed(limits, limits.lateral, corner) * radius)
        used = share * min(later * later * _demand(point) / at_speed(limits, limits.lateral, later), 1.0)
        braking = at_speed(limits, limits.braking, later) * min(point.grip, 1.0)
        braking = spare_acceleration(braking, used * _REAR_SHARE, limits.rear_transfer)
        point.speed = min(
            corner, point.most, math.sqrt(later * later + 2.0 * max(braking + point.grade, 0.1) * point.step)
        )
    time = last = 0.0
    points[0].reach = min(points[0].reach, points[0].speed)
    for i in range(len(points) - 1):
        point, speed = points[i], points[i].reach
        lateral = at_speed(limits, limits.lateral, speed)
        used = share * speed * speed * _demand(point) / lateral
        traction = spare_acceleration(lateral * point.grip, used, limits.front_transfer)
        scrub = used * used * lateral * at_speed(limits, limits.slips[2], speed) * 0.5
        driving = max(min(at_speed(limits, limits.driving, speed) - scrub, traction), 0.0) - point.grade
        turning = math.copysign(used, point.curvature)
        time, last = time + _ROUGHNESS * (turning - last) ** 2 * speed / point.step * (i > 0), turning
        points[i + 1].reach = min(
            points[i + 1].speed, math.sqrt(max(speed * speed + 2.0 * driving * point.step, 0.25))
        )
        time += 2.0 * point.step / max(speed + points[i + 1].reach, 1e-3)
    return time


@entry_kernel
def set_speeds(limits: Limits, share: float, points: Table[LinePoint]) -> float:
    return _run(limits, points, share)


@kernel
def _place(point: LinePoint) -> tuple[float, float]:
    return point.x + point.normal_x * point.offset, point.y + point.normal_y * point.offset


@outlined_kernel
def _measure(points: Table[LinePoint], first: int, end: int) -> None:
    for i in range(first, end):
        (ax, ay), (x, y), (bx, by), (cx, cy) = (
            _place(points[i - 2]),
            _place(points[i]),
            _place(points[i + 1]),
            _place(points[i + 2]),
        )
        ax, ay, cx, cy = ax - x, ay - y, cx - x, cy - y
        sides = (ax * ax + ay * ay) * (cx * cx + cy * cy) * ((cx - ax) ** 2 + (cy - ay) ** 2)
        points[i].curvature = 2.0 * (cx * ay - cy * ax) / math.sqrt(sides + 1e-30)
        points[i].step = hypot(bx - x, by - y)


@kernel
def _add_bump(points: Table[LinePoint], half: int, height: float) -> bool:
    """Return whether the line is still between its bounds."""
    is_within = True
    for i in range(1, 2 * half):
        point = points[BEFORE + i]
        point.offset += height * (1.0 - (i / half - 1.0) ** 2) ** 4
        is_within &= clamp(point.offset, point.low, point.high) == point.offset
    return is_within


@entry_kernel
def shorten_lap(
    limits: Limits,
    share: float,
    closed: bool,
    spacing: float,
    points: Table[LinePoint],
    nearby: Table[LinePoint],
) -> None:
    """Change the offsets. `nearby` is scratch, with room for the widest bump and what counts round it."""
    count, height = len(points), _FIRST_BUMP * spacing
    for turn in range(_ROUNDS):
        half = WIDEST_BUMP
        while half >= _NARROWEST_BUMP:
            own = window(nearby, 0, BEFORE + 2 * half + AFTER)
            last = count if closed else count - len(own)
            for first in range(turn * 3 % half, last * (2 * half < count), half // 2):
                for i in range(len(own)):
                    own[i] = points[(first + i) % count]
                if _try_bump(limits, share, own, half, height * half / WIDEST_BUMP):
                    for i in range(BEFORE - 2, BEFORE + 2 * half + 2):
                        points[(first + i) % count] = own[i]
            half //= 2
        height *= _SHRINKING


@kernel
def _try_bump(limits: Limits, share: float, points: Table[LinePoint], half: int, height: float) -> bool:
    start, before = points[0].reach, math.inf
    for change in (0.0, height, -2.0 * height):
        if _add_bump(points, half, change) or not change:
            _measure(points, BEFORE - 2, BEFORE + 2 * half + 2)
            points[0].reach = start
            time = _run(limits, points, share)
            if change and time < before - 1e-6:
                return True
            before = before if change else time
    return False
