"""Boxes and wedges. A block's name says what it is drawn as, and any other name draws it as it is."""

import math
import random
from collections.abc import Callable

import numpy as np

from fishtail.level.parts import Escalator, Solid, Wedge
from fishtail.view import palette as p
from fishtail.view.geometry.mesh import UP, MeshBuilder, Point, about, placed, rectangle
from fishtail.view.palette import Colour
from fishtail.view.scenery.batches import OUTLINES, SceneryBatches
from fishtail.view.scenery.buildings import building, house, outline, warehouse

_KERB_HEIGHT = 0.2  # m; a box no higher than this, on the plane, is ground
_BRICK = p.rgb(0xBF7355)
_COLOURS = {
    "post": p.WHITE,
    "tunnel": p.rgb(0xC98F6B),
    "terrace": p.rgb(0xE0C9A0),
    "stairs": p.rgb(0xE0C9A0),
    "parapet": p.rgb(0xD8CDB8),
    "pylon": p.rgb(0xC8452F),
    "bridge": p.rgb(0xD8CDB8),
}


def add_block(batches: SceneryBatches, block: Solid, colour: Colour, plane_height: float | None) -> None:
    if block.name in _STAND_INS:
        _STAND_INS[block.name](batches, block)
    elif block.at[2] == plane_height and block.size[2] <= _KERB_HEIGHT and not isinstance(block, Wedge):
        _slab(batches, block, colour)
    else:
        if block.name != "bank":
            batches.casters.add(*block.geometry())
        mesh, decals = MeshBuilder(), MeshBuilder()
        dress = _escalator if isinstance(block, Escalator) else _BLOCK_STYLES.get(block.name, _plain)
        dress(mesh, decals, block, colour if block.surface == "tarmac" else _COLOURS.get(block.name, colour))
        has_outline = batches.is_large and block.name in ("building", "house", "warehouse", "container")
        (batches.details if has_outline else batches.solids)(block.at).add(
            mesh, placed(block.at, block.heading)
        )
        if has_outline and block.name != "container":
            plain = outline(block.size, _chance(block), block.name)
            batches.layer(block.at, OUTLINES).add(plain, placed(block.at, block.heading))
        batches.decals(block.at).add(decals, placed(block.at, block.heading))


def _chance(block: Solid) -> random.Random:
    return random.Random(repr(block.at + block.size))


def _slab(batches: SceneryBatches, block: Solid, colour: Colour) -> None:
    mesh, (x, y, z) = MeshBuilder(), (block.size[0] / 2, block.size[1] / 2, block.size[2])
    kerb = min(0.35, x / 2, y / 2)
    if block.name in ("pavement", "lawn"):
        mesh.box(about(0, x), about(0, y), (0, z), p.shade(p.CONCRETE, 0.85), p.shade(p.CONCRETE, 1.14))
        mesh.face(rectangle(about(0, x - kerb), about(0, y - kerb), z), colour)
    else:
        mesh.box(about(0, x), about(0, y), (0, z), colour)
    batches.ground.add(mesh, placed(block.at, block.heading))


def _plain(mesh: MeshBuilder, decals: MeshBuilder, block: Solid, colour: Colour) -> None:
    x, y, z = block.size[0] / 2, block.size[1] / 2, block.size[2]
    if isinstance(block, Wedge):
        mesh.prism([(-x, 0), (x, 0), (x, z)], about(0, y), colour)
    else:
        mesh.box(about(0, x), about(0, y), (0, z), colour)


def _on_top(block: Solid, x: float, y: float, lift: float = 0.04) -> Point:
    share = x / block.size[0] + 0.5 if isinstance(block, Wedge) else 1.0
    return x, y, block.size[2] * share + lift


def _ramp(mesh: MeshBuilder, decals: MeshBuilder, block: Solid, _: Colour) -> None:
    _plain(mesh, decals, block, p.YELLOW)
    length, half = block.size[0], block.size[1] / 2
    for i in range(3):
        x = length * (0.3 * i - 0.45)
        for side in (half * 0.85, -half * 0.85):
            chevron = ((x, side), (x + length * 0.12, side), (x + length * 0.3, 0), (x + length * 0.18, 0))
            decals.face([_on_top(block, *corner) for corner in chevron], p.TRIM, UP)


def _roadway(mesh: MeshBuilder, decals: MeshBuilder, block: Solid, colour: Colour) -> None:
    """Tarmac on top, with a dashed line along its longer side."""
    _plain(mesh, decals, block, colour)
    lengthways = block.size[0] >= block.size[1]
    long, short = max(block.size[:2]) / 2, min(block.size[:2]) / 2

    def paint(along: tuple[float, float], half: float, colour: Colour, lift: float) -> None:
        spans = (along, about(0, half)) if lengthways else (about(0, half), along)
        decals.face([_on_top(block, x, y, lift) for x, y, _ in rectangle(*spans, 0)], colour, UP)

    for side in (1, -1):
        spans = (-long, long), (side * (short - 0.7), side * (short - 0.3))
        corners = rectangle(*(spans if lengthways else spans[::-1]), 0)
        decals.face([_on_top(block, x, y) for x, y, _ in corners], p.YELLOW, UP)
    for along in np.arange(1 - long, long - 2.5, 6).tolist():
        paint((along, along + 2.5), 0.12, p.WHITE, 0.04)


def _tunnel(mesh: MeshBuilder, decals: MeshBuilder, block: Solid, colour: Colour) -> None:
    """Pale panels along the walls and lamps under the roof, which flick past at speed."""
    _plain(mesh, decals, block, colour)
    length, width, height = block.size
    for x in np.arange(2 - length / 2, length / 2 - 1, 4).tolist():
        if height < 1:
            mesh.pair(about(x, 0.7), about(width / 5, 0.15), (-0.12, 0.0), p.HEADLAMP)
        else:
            mesh.box(about(x, 1.5), about(0, width / 2 + 0.05), (0.7, 1.7), p.CREAM)


def _garage(mesh: MeshBuilder, decals: MeshBuilder, block: Solid, colour: Colour) -> None:
    x, y, z = block.size
    if isinstance(block, Wedge):
        _roadway(mesh, decals, block, colour)
    elif z < 1:
        mesh.box(about(0, x / 2), about(0, y / 2), (0, z), p.TEAL, colour)
    else:
        mesh.box(about(0, x / 2), about(0, y / 2), (0, 1.2), p.YELLOW)
        mesh.box(about(0, x / 2), about(0, y / 2), (1.2, z), colour)


def _stairs(mesh: MeshBuilder, decals: MeshBuilder, block: Solid, colour: Colour) -> None:
    (length, width, height), steps = block.size, min(max(round(block.size[2] / 0.2), 1), 100)
    for i in range(steps):
        mesh.box(
            (length * (i / steps - 0.5), length * ((i + 1) / steps - 0.5)),
            about(0, width / 2),
            (0, height * (i + 0.5) / steps),
            colour,
        )


def _escalator(mesh: MeshBuilder, decals: MeshBuilder, block: Solid, _: Colour) -> None:
    """Its sides and its bed. In a city, steps run over that."""
    x, y, z = block.size[0] / 2, block.size[1] / 2, block.size[2]
    mesh.prism([(-x * 0.9, 0), (x, 0), (x, z * 0.95)], about(0, y - 0.08), p.TRIM)
    for side in (y - 0.04, 0.04 - y):
        mesh.prism([(-x, 0), (x, 0), (x, z + 0.85), (-x, 0.85)], about(side, 0.04), p.CHROME, p.TEAL)
        mesh.rod((-x, side, 0.9), (x, side, z + 0.9), 0.07, p.BLACK)


def _wall(mesh: MeshBuilder, decals: MeshBuilder, block: Solid, colour: Colour) -> None:
    """Brick, under a pale coping."""
    if isinstance(block, Wedge):
        _plain(mesh, decals, block, _BRICK)
        return
    x, y, z = block.size[0] / 2, block.size[1] / 2, block.size[2]
    courses = min(max(round(z / 0.35), 1), 30)
    for i in range(courses):
        span = (z * 0.93 * i / courses, z * 0.93 * (i + 1) / courses)
        mesh.box(about(0, x), about(0, y), span, p.shade(_BRICK, 1 - 0.07 * (i % 2)))
    mesh.box(about(0, x + 0.03), about(0, y + 0.03), (z * 0.93, z), p.shade(p.CONCRETE, 1.1))


def _container(mesh: MeshBuilder, decals: MeshBuilder, block: Solid, _: Colour) -> None:
    colour, (x, y, z) = _chance(block).choice((p.RED, p.BLUE, p.TEAL, p.ORANGE)), block.size
    _plain(mesh, decals, block, colour)
    for along in np.arange(0.4 - x / 2, x / 2 - 0.2, 0.6).tolist():
        mesh.box(about(along, 0.12), about(0, y / 2 + 0.05), (0.15, z - 0.15), p.shade(colour, 0.85))


def _building(mesh: MeshBuilder, decals: MeshBuilder, block: Solid, _: Colour) -> None:
    building(mesh, decals, block.size, _chance(block))


def _house(mesh: MeshBuilder, decals: MeshBuilder, block: Solid, _: Colour) -> None:
    house(mesh, decals, block.size, _chance(block))


def _warehouse(mesh: MeshBuilder, decals: MeshBuilder, block: Solid, _: Colour) -> None:
    warehouse(mesh, decals, block.size, _chance(block))


def _pylon(mesh: MeshBuilder, decals: MeshBuilder, block: Solid, colour: Colour) -> None:
    """A bridge's mast, with stays that fan out along x."""
    _plain(mesh, decals, block, colour)
    top = block.size[2]
    for share in (-1.4, -0.95, -0.5, 0.5, 0.95, 1.4):
        mesh.rod((0, 0, top * (0.7 + 0.2 * abs(share))), (top * share, 0, top * 0.17), 0.09, p.WHITE, 3)


def _tree(batches: SceneryBatches, block: Solid) -> None:
    """The block is its trunk."""
    (x, y, z), height, rng = block.at, block.size[2], _chance(block)
    crown, size = MeshBuilder(), rng.uniform(0.6, 0.8) * height
    colour = p.mix(p.LEAVES, p.rgb(0xB5C247), rng.random() * 0.7) if rng.random() < 0.85 else p.rgb(0xE8963A)
    if rng.random() < 0.3:
        for base, radius in ((0.0, 0.85), (0.9, 0.6)):
            foot = z + height + base * size
            crown.rod((x, y, foot), (x, y, foot + size * 1.7), size * radius, p.shade(p.GREEN, 0.85), 7, 0.02)
    else:
        crown.ball((x, y, z + height + size * 0.8), (size, size, size), colour, 7)
    batches.details(block.at).add(crown)
    if batches.is_large:
        batches.layer(block.at, OUTLINES).rod(
            (x, y, z + height), (x, y, z + height + 2 * size), size, colour, 4, 0.4
        )
    batches.casters.add(crown.packed().points)
    _post(batches, block, p.rgb(0x7A5638))


def _lamp(batches: SceneryBatches, block: Solid) -> None:
    """The block is its post, and the arm reaches along its heading."""
    mesh, top = MeshBuilder(), block.size[2]
    mesh.rod((0, 0, top - 0.1), (1.6, 0, top + 0.3), 0.07, p.TRIM)
    mesh.box((1.4, 2.3), about(0, 0.18), (top + 0.22, top + 0.36), p.TRIM, p.CREAM)
    batches.details(block.at).add(mesh, placed(block.at, block.heading))
    _post(batches, block, p.TRIM)


def _post(batches: SceneryBatches, block: Solid, colour: Colour) -> None:
    x, y, z = block.at
    batches.details(block.at).rod(
        (x, y, z), (x, y, z + block.size[2] + 0.2), block.size[0] / math.sqrt(2), colour, 4, 0.7
    )
    batches.casters.add(*block.geometry())


_STAND_INS: dict[str, Callable[[SceneryBatches, Solid], None]] = {"tree": _tree, "lamp": _lamp}
_BLOCK_STYLES: dict[str, Callable[[MeshBuilder, MeshBuilder, Solid, Colour], None]] = {
    "building": _building,
    "house": _house,
    "warehouse": _warehouse,
    "pylon": _pylon,
    "ramp": _ramp,
    "bridge": _roadway,
    "garage": _garage,
    "tunnel": _tunnel,
    "stairs": _stairs,
    "wall": _wall,
    "container": _container,
}
