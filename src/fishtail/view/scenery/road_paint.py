"""The paint on the built-in levels' ground."""

import itertools
import math
import random
from collections.abc import Callable

import numpy as np

from fishtail.level.built_in import city_plan, drift_pad, town
from fishtail.level.fixtures import Street
from fishtail.level.level import Level
from fishtail.view import palette as p
from fishtail.view.geometry.lettering import write
from fishtail.view.geometry.mesh import UP, MeshBuilder, Span, about, circle, placed, rectangle
from fishtail.view.palette import Colour
from fishtail.view.scenery.batches import MARKINGS, SceneryBatches

_LINE = 0.11  # half a line's width
_YELLOW = p.rgb(0xF2C94C)


def _stripe(mesh: MeshBuilder, x: Span, y: Span, colour: Colour = p.ROAD_PAINT) -> None:
    mesh.face(rectangle(x, y, 0.0), colour, UP)


def _dashes(mesh: MeshBuilder, span: Span, y: float) -> None:
    for x in np.arange(span[0], span[1] - 2.9, 7.0).tolist():
        _stripe(mesh, (x, x + 3), about(y, _LINE))


def _crossing(mesh: MeshBuilder, x: float, span: Span) -> None:
    for y in np.arange(span[0] + 0.9, span[1] - 0.6, 1.4).tolist():
        _stripe(mesh, about(x, 1.5), about(y, 0.35))


def _ring(mesh: MeshBuilder, radii: Span, colours: tuple[Colour, ...], sides: int = 64) -> None:
    inner, outer = ([(x, y, 0.0) for x, y in circle(radius, sides)] for radius in radii)
    for i in range(sides):
        mesh.face((inner[i - 1], outer[i - 1], outer[i], inner[i]), colours[i % len(colours)], UP)


def _wear(ground: MeshBuilder, half: float, count: int) -> None:
    """Patches and drain covers, which give bare tarmac a sense of speed."""
    rng, tarmac = random.Random(2), p.SURFACES["tarmac"]
    for i in range(count):
        x, y = rng.uniform(-half, half), rng.uniform(-half, half)
        if i % 6:
            spans = about(x, rng.uniform(0.6, 3.5)), about(y, rng.uniform(0.6, 3.5))
            _stripe(ground, *spans, p.shade(tarmac, rng.choice((0.94, 0.965, 1.04))))
        else:
            ground.face([(x + a, y + b, 0.0) for a, b in circle(0.45, 8)], p.shade(tarmac, 0.75))


def _town(ground: MeshBuilder) -> None:
    """One arm of the town, turned to each point of the compass."""
    arm, pitch, half = MeshBuilder(), town.BLOCK_PITCH, town.BLOCK_SIZE / 2 + town.PAVEMENT
    for middle in (pitch, 2 * pitch):
        start, end = about(middle, half)
        _crossing(arm, start + 1.5, about(0, town.AVENUE / 2))
        for side in (1, -1):
            _stripe(arm, (start + 4.5, end), about(side * 0.25, _LINE), _YELLOW)
            for lane in (5.0, 10.0):
                _dashes(arm, (start + 5, end), side * lane)
            for street in (0.5, 1.5, 2.5):
                _dashes(arm, (start + 5, end - 3), side * street * pitch)
            for x in (start + 1.5, end - 1.5):
                _crossing(arm, x, about(side * 1.5 * pitch, pitch / 2 - half))
    for x in range(int(town.EDGE), 460, 60):
        for y in (0.25, -0.25):
            _stripe(arm, (x, x + 60), about(y, _LINE), _YELLOW)
        for y in (5.0, 10.0, -5.0, -10.0):
            _dashes(arm, (x, x + 56), y)
    _wear(ground, town.EDGE, 650)
    for quarter in range(4):
        ground.add(arm, placed((0, 0, 0), quarter * town.NORTH))
    _ring(ground, (9.0, 15.0), (p.rgb(0x8C8E92),), 48)
    _ring(ground, (15.0, 15.7), (p.ROAD_PAINT, p.rgb(0xD9584A)), 48)
    _ring(ground, (8.7, 9.0), (p.ROAD_PAINT,), 48)
    west, south = -pitch - town.BLOCK_SIZE / 2, pitch - 9
    for bay, row in itertools.product(range(13), (0, 13)):
        _stripe(ground, about(west + 3 + 3 * bay, _LINE), (south + row, south + row + 5))


def _drift_pad(ground: MeshBuilder) -> None:
    _wear(ground, 96, 300)
    pad, radius = MeshBuilder(), drift_pad.CIRCLE_RADIUS
    _ring(pad, (radius - 5, radius + 5), (p.rgb(0x5A5E67),))
    _ring(pad, about(radius, 0.2), (_YELLOW,))
    _ring(pad, (radius + 5, radius + 5.3), (p.ROAD_PAINT,))
    _ring(pad, (radius - 6, radius - 5), (p.ROAD_PAINT, p.rgb(0xD9584A)), 40)
    write(pad, "FISHTAIL", (0, 0, 0), UP, 3.6, p.ROAD_PAINT, up=(0, 1, 0))
    ground.add(pad, placed((*drift_pad.CIRCLE_CENTRE, 0)))
    x, y = drift_pad.RAMP
    for side in (4, -4):
        _stripe(ground, (x - 75, x - 4), about(y + side, _LINE))
    _dashes(ground, (x - 75, x - 4), y)


ROAD_PAINT: dict[str, Callable[[MeshBuilder], None]] = {"town": _town, "drift-pad": _drift_pad}


def paint_streets(batches: SceneryBatches, level: Level) -> None:
    """Lines along a large level's streets, crossings at their ends, and patches."""
    rng, tarmac, half = random.Random(2), p.SURFACES["tarmac"], city_plan.STREET_HALF
    for street in (each for each in level.fixtures if isinstance(each, Street)):
        x, y, _ = np.subtract(street.to, street.at).tolist()
        length, place = math.hypot(x, y), placed(street.at, math.atan2(y, x))
        is_ring = min(max(map(abs, end[:2])) for end in (street.at, street.to)) == city_plan.RING
        pieces = math.ceil(length / city_plan.PITCH)
        for start, end in itertools.pairwise(np.linspace(half + 1, length - half - 1, pieces + 1).tolist()):
            mesh = MeshBuilder()
            for _ in range(5):
                spans = (
                    about(rng.uniform(start, end), rng.uniform(0.6, 3.5)),
                    about(rng.uniform(-4, 4), rng.uniform(0.5, 1.8)),
                )
                _stripe(mesh, *spans, p.shade(tarmac, rng.choice((0.94, 0.965, 1.04))))
            for side in (1, -1) if is_ring else ():
                _stripe(mesh, (start, end), about(side * 0.25, _LINE), _YELLOW)
                _stripe(mesh, (start, end), about(side * (half - 0.8), _LINE))
            if not is_ring:
                _dashes(mesh, (start + 5, end - 3), 0.0)
                for along in (each for each in (half + 2.5, length - half - 2.5) if start <= each <= end):
                    _crossing(mesh, along, about(0, half))
            batches.layer(place(((start + end) / 2, 0, 0)), MARKINGS).add(mesh, place)
