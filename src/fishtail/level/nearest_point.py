"""Finds the nearest place on a line of many steps, without trying them all."""

import math

from fishtail.compute.kernels import entry_kernel, kernel
from fishtail.compute.records import Floats
from fishtail.compute.vectors import clamp

_SAME_DECK = 2.5  # m of height
_HEIGHT_WEIGHT = 10.0  # beyond that


@entry_kernel
def locate_on_line(
    line: Floats, distances: Floats, longest_step: float, places: Floats, found: Floats
) -> None:
    """Fill the two rows of `found` with each place's distance along the line, and its offset to the left."""
    for i in range(len(places)):
        step = _nearest_step(line, longest_step, places[i])
        share, offset, _ = _beside_step(line, step, places[i])
        found[0, i] = distances[step] + share * (distances[step + 1] - distances[step])
        found[1, i] = offset


@kernel
def _nearest_step(line: Floats, longest_step: float, place: Floats) -> int:
    count, bound = len(line) - 1, math.inf
    for step in range(0, count, int(math.sqrt(count))):
        bound = min(bound, _beside_step(line, step, place)[2])
    step, nearest, least = 0, 0, math.inf
    while step < count:
        _, offset, remoteness = _beside_step(line, step, place)
        if remoteness < least:
            nearest, least, bound = step, remoteness, min(bound, remoteness)
        # A step comes no nearer than by its own length, so from far off many cannot beat the bound.
        step += int(clamp((abs(offset) - bound) / longest_step, 1.0, count))
    return nearest


@kernel
def _beside_step(line: Floats, step: int, place: Floats) -> tuple[float, float, float]:
    """The share of the step at which it passes `place`, the offset to its left, and how remote that is."""
    start, end = line[step], line[step + 1]
    along_x, along_y, x, y = end[0] - start[0], end[1] - start[1], place[0] - start[0], place[1] - start[1]
    share = clamp((x * along_x + y * along_y) / (along_x**2 + along_y**2), 0.0, 1.0)
    squared = (x - share * along_x) ** 2 + (y - share * along_y) ** 2
    # Height picks the deck, but on a slope it must not slide the answer along the road.
    rise = abs(place[2] - start[2] - share * (end[2] - start[2])) if len(place) == 3 else 0.0
    remoteness = math.sqrt(squared + (max(rise - _SAME_DECK, 0.0) * _HEIGHT_WEIGHT) ** 2)
    return share, math.copysign(math.sqrt(squared), along_x * y - along_y * x), remoteness
