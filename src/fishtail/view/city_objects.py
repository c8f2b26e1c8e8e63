"""A city's small moving things: nail strips, rockets, grenades, pickups and the steps of escalators."""

import functools
import math
from collections.abc import Iterator

import numpy as np

from fishtail.city.render_state import CityRenderState
from fishtail.level.level import Level
from fishtail.level.parts import Escalator
from fishtail.view import palette as p
from fishtail.view.culling import Frustum, visible_rows
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import UPWARD, Array
from fishtail.view.geometry.box_batch import Boxes, unit
from fishtail.view.palette import Colour

MAX_BOXES = 1024

_MISSILE_RANGE, _STRIP_RANGE, _STEP_RANGE = 240.0, 120.0, 50.0  # m
_PICKUP_RANGE = 90.0
_MAX_PER_KIND = 16
_RISE, _LINK = 0.2, 0.4  # m, of a step and of a link of a strip
_OLIVE = p.rgb(0x5E7038)

_Batch = tuple[Array, Array, Array, Array | tuple[float, float, float], Array | Colour]

# By item, three boxes: x and z of each end, half the width and half the depth, and the colour.
_PICKUP_SHAPES = np.array(
    [
        [
            (-0.42, 0.1, 0.42, 0.1, 0.05, 0.08, *p.ORANGE),
            (-0.28, 0.1, -0.38, -0.28, 0.05, 0.08, *p.TRIM),
            (0.0, 0.05, 0.04, -0.16, 0.04, 0.05, *p.TRIM),
        ],
        [
            (-0.3, -0.1, 0.3, -0.1, 0.16, 0.15, *_OLIVE),
            (-0.12, 0.0, -0.12, 0.32, 0.06, 0.06, *p.YELLOW),
            (0.12, 0.0, 0.12, 0.32, 0.06, 0.06, *p.YELLOW),
        ],
        [
            (-0.32, 0.0, 0.32, 0.0, 0.1, 0.28, *p.WHITE),
            (-0.21, 0.0, 0.21, 0.0, 0.115, 0.065, *p.GREEN),
            (0.0, -0.21, 0.0, 0.21, 0.115, 0.065, *p.GREEN),
        ],
        [
            (-0.34, -0.08, 0.34, -0.08, 0.17, 0.07, *p.GREEN),
            (-0.3, 0.07, 0.38, 0.07, 0.17, 0.07, *p.LIME),
            (-0.07, 0.0, 0.07, 0.0, 0.18, 0.16, *p.CREAM),
        ],
    ]
)


class CityObjects:
    def __init__(self, parent: nodes.NodePath, level: Level | None) -> None:
        """With no level it leaves the escalators out."""
        self.boxes = Boxes(parent, "hardware", MAX_BOXES)
        self._flights = [part for part in (level.parts if level else ()) if isinstance(part, Escalator)]
        self._flight_places = np.array([flight.at for flight in self._flights]).reshape(-1, 3)

    def show(self, time: float, render_state: CityRenderState, frustum: Frustum | None) -> None:
        batches: list[_Batch] = []
        for row in visible_rows(
            frustum, render_state.projectiles["position"], _MISSILE_RANGE, 2 * _MAX_PER_KIND
        ):
            missile = render_state.projectiles[row]
            batches += _missile(time, missile, render_state.params.weapons[missile["weapon"]][1])
        for row in visible_rows(frustum, render_state.strips["start"], _STRIP_RANGE, _MAX_PER_KIND, 30.0):
            strip = render_state.strips[row]
            batches += _strip(tuple(strip["start"]), float(strip["heading"]), float(strip["length"]))
        for row in visible_rows(frustum, self._flight_places, _STEP_RANGE, _MAX_PER_KIND, 15.0):
            batches += _steps(self._flights[row], time * render_state.params.escalator_speed)
        pickups = render_state.gameplay.pickups
        if len(rows := visible_rows(frustum, pickups["position"], _PICKUP_RANGE, 2 * _MAX_PER_KIND)):
            batches.append(_pickups(time, pickups[rows]))
        if not batches:
            self.boxes.clear()
            return
        table, first = np.empty((sum(len(batch[0]) for batch in batches), 16)), 0
        columns = np.split(table, [3, 6, 9, 12], axis=1)
        for batch in batches:
            for column, values in zip(columns, batch, strict=True):
                column[first : first + len(batch[0])] = values
            first += len(batch[0])
        self.boxes.show(*(column[:MAX_BOXES] for column in columns))


def _across(heading: float) -> tuple[Array, Array]:
    cos, sin = math.cos(heading), math.sin(heading)
    return np.array([cos, sin, 0.0]), np.array([-sin, cos, 0.0])


def _pickups(time: float, pickups: Array) -> _Batch:
    """They turn and bob, to catch the eye."""
    shapes, (way, side) = _PICKUP_SHAPES[pickups["item"]].reshape(-1, 10), _across(2.0 * time)
    middles = pickups["position"].repeat(3, axis=0) + UPWARD * (0.85 + 0.08 * math.sin(3.0 * time))
    starts, ends = (middles + shapes[:, i : i + 2] @ (way, UPWARD) for i in (0, 2))
    return starts, ends, side, np.column_stack([shapes[:, 4:6], np.ones(len(shapes))]), shapes[:, 6:]


def _missile(time: float, missile: Array, kind: str) -> Iterator[_Batch]:
    at, velocity = missile["position"][None], missile["velocity"]
    side = _across(math.atan2(velocity[1], velocity[0]))[1]
    if kind == "rocket":
        way = unit(velocity)
        yield at - way * 0.7, at - way * 0.2, side, (0.06, 0.06, 1.0), _OLIVE
        yield at - way * 0.2, at, side, (0.085, 0.085, 0.15), p.RED
        yield at - way * 0.75, at - way * 0.5, side, (0.18, 0.012, 0.3), p.TRIM
        yield at - way * 0.75, at - way * 0.5, side, (0.012, 0.18, 0.3), p.TRIM
    else:
        turn = time * 11 * bool(velocity.any())
        way = np.cross(side, UPWARD) * math.cos(turn) - UPWARD * math.sin(turn)
        yield at - way * 0.09, at + way * 0.09, side, (0.07, 0.07, 1.0), _OLIVE
        yield (
            at + way * 0.09,
            at + way * 0.15,
            side,
            (0.035, 0.035, 1.0),
            p.RED if time % 0.3 < 0.15 else p.WHITE,
        )


@functools.lru_cache(maxsize=2 * _MAX_PER_KIND)
def _strip(start: tuple[float, ...], heading: float, length: float) -> list[_Batch]:
    way, side = _across(heading)
    edges = np.linspace(0, length, min(max(round(length / _LINK), 1), 60) + 1)
    points = start + np.outer(edges, way) + UPWARD * 0.025
    stripes = np.where(np.arange(len(edges) - 1)[:, None] % 2, p.BLACK, p.YELLOW)
    batches: list[_Batch] = [(points[:-1], points[1:], side, (0.25, 0.025, 1.0), stripes)]
    for offset, share in ((0.12, 0.25), (-0.12, 0.75)):
        feet = points[:-1] + (points[1:] - points[:-1]) * share + side * offset
        batches.append((feet, feet + UPWARD * 0.18, side, (0.035, 0.035, 0.05), p.CHROME))
    return batches


def _steps(flight: Escalator, travelled: float) -> Iterator[_Batch]:
    (length, width, height), (way, side) = flight.size, _across(flight.heading)
    count = min(max(round(height / _RISE), 1), 100)
    slid = travelled * (1 if flight.direction == "up" else -1) / math.hypot(length, height) * count % 1
    shares = (np.arange(-1, count + 1) + slid) / count
    edges, tops = np.clip(shares, 0, 1), np.clip(shares[:-1] + 0.5 / count, 0.005, 1) * height
    line = flight.at + np.outer((edges - 0.5) * length, way)
    rise = np.outer(tops - _RISE / 2, UPWARD)
    noses = line[:-1] + (line[1:] - line[:-1]) * 0.16 + rise
    size = (width / 2 - 0.08, _RISE / 2, 1.0)
    yield line[:-1] + rise, noses, side, size, p.YELLOW
    yield noses, line[1:] + rise, side, size, p.STEEL
