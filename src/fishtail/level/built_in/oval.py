"""The built-in oval: two straights and two banked turns, driven anticlockwise."""

import math

import numpy as np

from fishtail.compute import array_math
from fishtail.compute.complex_plane import direction
from fishtail.level.level import Level
from fishtail.level.roads.centre_line import CentreLine
from fishtail.level.roads.road import road

WIDTH, STRAIGHT, RADIUS = 18.0, 300.0, 110.0
STRAIGHT_BANKING, TURN_BANKING = math.radians(5), math.radians(20)

_TRANSITION = 110.0  # m over which the bend and its banking come on
_STEPS = 1000


def oval() -> Level:
    turn = math.pi * RADIUS
    along, step = np.linspace(0, 2 * (STRAIGHT + turn), _STEPS, endpoint=False, retstep=True)
    into_turn = turn / 2 - np.abs(along % (STRAIGHT + turn) - (STRAIGHT + turn) / 2)
    share = (1 + array_math.sin(math.pi * np.clip(into_turn / _TRANSITION, -0.5, 0.5))) / 2
    headings = (np.cumsum(share) - share / 2) * math.tau / share.sum()
    places = np.cumsum(direction(headings)) * step - step
    banking = -(STRAIGHT_BANKING + (TURN_BANKING - STRAIGHT_BANKING) * share)
    half = np.full(_STEPS, WIDTH / 2)
    # The inner edge is level, as on a real oval.
    points = np.column_stack([places.real, places.imag, -half * array_math.tan(banking)])
    return road(CentreLine(points, half, half, True, banking)).level("oval")
