"""The racing line: between the edges, the line whose curvature changes most gently.

Each point is moved across the road until its curvature is the mean of its neighbours', first among far
apart points and then among ever closer ones. This is Coulom's K1999 method.
"""

import math

from fishtail.compute.elementary import hypot
from fishtail.compute.kernels import entry_kernel, kernel
from fishtail.compute.records import Floats, Table
from fishtail.compute.vectors import clamp
from fishtail.pilot.tables import Station

COARSEST_STEP = 32  # stations; a plan has a multiple of it

_ITERATIONS = 120
_DIFFERENCE_STEP = 1e-4  # m
_STEP_SAFETY = 1 / 800  # a coarse step squared, times this, is kept clear for the points between


@entry_kernel
def relax_line(
    stations: Table[Station], closed: bool, margin: float, sweep: float, x: Floats, y: Floats
) -> None:
    """Set each `offset`. The line keeps `margin` from the edges, and `sweep` times its curvature more."""
    count = len(stations)
    for i in range(count):
        _set_offset(stations[i], 0.0, x, y, i)
    spacing, step = hypot(x[1] - x[0], y[1] - y[0]), COARSEST_STEP
    while step:
        safety = margin + (step * spacing) ** 2 * _STEP_SAFETY
        for _ in range(_ITERATIONS):
            for i in range(0, count, step):
                if closed or 2 * step <= i < count - 2 * step:
                    before, after = (i - step) % count, (i + step) % count
                    behind = curvature_through(x, y, (before - step) % count, before, i)
                    ahead = curvature_through(x, y, i, after, (after + step) % count)
                    _match_curvature(stations[i], (behind + ahead) / 2, safety, sweep, x, y, before, i, after)
        step //= 2
        for i in range(step, count if step else 0, max(2 * step, 1)):
            if closed or 3 * step <= i < count - 3 * step:
                before, after = i - step, (i + step) % count
                behind = curvature_through(x, y, (before - 2 * step) % count, before, after)
                ahead = curvature_through(x, y, before, after, (after + 2 * step) % count)
                _match_curvature(stations[i], (behind + ahead) / 2, margin, sweep, x, y, before, i, after)


@kernel
def curvature_through(x: Floats, y: Floats, a: int, b: int, c: int) -> float:
    ax, ay, cx, cy = x[a] - x[b], y[a] - y[b], x[c] - x[b], y[c] - y[b]
    sides = (ax * ax + ay * ay) * (cx * cx + cy * cy) * ((cx - ax) ** 2 + (cy - ay) ** 2)
    return float(2.0 * (cx * ay - cy * ax) / math.sqrt(sides + 1e-30))


@kernel
def _match_curvature(
    station: Station,
    curvature: float,
    margin: float,
    sweep: float,
    x: Floats,
    y: Floats,
    a: int,
    b: int,
    c: int,
) -> None:
    """One step of Newton's method toward `curvature`, from the chord, where it is zero."""
    chord_x, chord_y = x[c] - x[a], y[c] - y[a]
    crossing = chord_x * station.normal_y - chord_y * station.normal_x
    if crossing < 1e-6:
        return
    straight = (chord_y * (station.x - x[a]) - chord_x * (station.y - y[a])) / crossing
    _set_offset(station, straight + _DIFFERENCE_STEP, x, y, b)
    slope = curvature_through(x, y, a, b, c) / _DIFFERENCE_STEP
    clear = margin + sweep * abs(curvature)
    low, high = clear - station.right, station.left - clear
    wanted = straight + curvature / slope if slope else straight
    _set_offset(station, clamp(wanted, low, high) if low < high else (low + high) / 2, x, y, b)


@kernel
def _set_offset(station: Station, offset: float, x: Floats, y: Floats, i: int) -> None:
    station.offset, x[i], y[i] = (
        offset,
        station.x + station.normal_x * offset,
        station.y + station.normal_y * offset,
    )
