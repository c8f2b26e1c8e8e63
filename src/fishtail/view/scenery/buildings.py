"""Dresses a box as a building: shops at street level, storeys of windows, and a roof."""

import itertools
import math
import random

from fishtail.view import palette as p
from fishtail.view.geometry.lettering import write
from fishtail.view.geometry.mesh import MeshBuilder, Span, about, placed
from fishtail.view.palette import Colour

_WALLS = tuple(map(p.rgb, (0xF0DDB8, 0xD9805C, 0xF2C572, 0xB9604B, 0x9CC3BC, 0xEDE9E0, 0xE5A98E, 0xF0B27A)))
_AWNINGS = (p.RED, p.TEAL, p.ORANGE, p.GREEN, p.BLUE)
_SHOPS = ("CAFE", "TYRES", "BOOKS", "HOTEL", "DELI", "PARTS", "RADIO", "FRUIT", "TOYS", "DINER")
_TILES = tuple(map(p.rgb, (0xB5543C, 0x6A5148, 0x55606E)))
_PANE, _BRIGHT_PANE = p.rgb(0x3D5A78), p.rgb(0x8DB8D8)
_STREET_FLOOR, _STOREY = 4.2, 3.3
_PROUD = 0.05  # m from a wall to what is on it


def building(mesh: MeshBuilder, decals: MeshBuilder, size: tuple[float, ...], rng: random.Random) -> None:
    x, y, height = size[0] / 2, size[1] / 2, size[2]
    wall, street = rng.choice(_WALLS), min(_STREET_FLOOR, height / 2)
    style = rng.choice(("ribbons", "strips") if height > 22 else ("windows", "windows", "pairs", "ribbons"))
    cornice = p.mix(wall, p.WHITE, 0.6)
    mesh.box(about(0, x), about(0, y), (0, street), p.mix(wall, p.TRIM, 0.3))
    mesh.box(about(0, x), about(0, y), (street, height - 0.5), wall)
    mesh.box(about(0, x + 0.15), about(0, y + 0.15), about(street, 0.15), cornice)
    mesh.box(about(0, x + 0.3), about(0, y + 0.3), (height - 0.5, height), cornice, p.mix(wall, p.STEEL, 0.7))
    _roof(mesh, x, y, height, rng)
    for quarter, (depth, half) in enumerate(((x, y), (y, x)) * 2):
        front, flat = MeshBuilder(), MeshBuilder()
        _storeys(flat, depth + _PROUD, half, (street + 0.3, height - 0.8), style, rng)
        if street == _STREET_FLOOR and half > 4:
            _shop(front, flat, depth, half, rng)
        mesh.add(front, placed((0, 0, 0), quarter * math.pi / 2))
        decals.add(flat, placed((0, 0, 0), quarter * math.pi / 2))


def outline(size: tuple[float, ...], rng: random.Random, kind: str) -> MeshBuilder:
    """A building, a house or a warehouse from afar, where its windows only darken its walls."""
    mesh, (x, y, height) = MeshBuilder(), (size[0] / 2, size[1] / 2, size[2])
    if kind == "house":
        _house_shell(mesh, x, y, height, rng)
    else:
        wall = p.mix(rng.choice(_WALLS), _PANE, 0.3) if kind == "building" else _cladding(rng)
        mesh.box(about(0, x), about(0, y), (0, height), wall, p.mix(wall, p.STEEL, 0.7))
    return mesh


def _cladding(rng: random.Random) -> Colour:
    return p.mix(rng.choice(_AWNINGS), p.CHROME, 0.7)


def _house_shell(mesh: MeshBuilder, x: float, y: float, height: float, rng: random.Random) -> None:
    wall, tiles = p.mix(rng.choice(_WALLS), p.WHITE, 0.35), rng.choice(_TILES)
    mesh.box(about(0, x), about(0, y), (0, height), wall)
    gable = ((-y - 0.5, height), (y + 0.5, height), (0.0, height + y * 0.55))
    mesh.loft([[(end, *corner) for corner in gable] for end in (-x - 0.3, x + 0.3)], tiles, wall)


def house(mesh: MeshBuilder, decals: MeshBuilder, size: tuple[float, ...], rng: random.Random) -> None:
    x, y, height = size[0] / 2, size[1] / 2, size[2]
    _house_shell(mesh, x, y, height, rng)
    for quarter, (depth, half) in enumerate(((x, y), (y, x)) * 2):
        flat, count = MeshBuilder(), min(max(int(half / 2), 1), 8)
        for floor, bay in itertools.product(range(min(max(int(height / 3), 1), 4)), range(count)):
            middle, is_door = (
                half * ((2 * bay + 1) / count - 1),
                quarter % 2 and not floor and bay == count // 2,
            )
            span = (0.1, 2.3) if is_door else about(1.8 + 3 * floor, 0.6)
            _pane(flat, depth + _PROUD, about(middle, 0.6), span, p.WOOD if is_door else _PANE)
        decals.add(flat, placed((0, 0, 0), quarter * math.pi / 2))


def warehouse(mesh: MeshBuilder, decals: MeshBuilder, size: tuple[float, ...], rng: random.Random) -> None:
    x, y, height = size[0] / 2, size[1] / 2, size[2]
    wall, stripe = _cladding(rng), rng.choice(_AWNINGS)
    mesh.box(about(0, x), about(0, y), (0, height), wall, p.STEEL)
    for i in range(4):
        start, end = x * (i / 2 - 1), x * (i / 2 - 0.5)
        mesh.prism([(start, height), (end, height), (end, height + 2.5)], about(0, y), p.STEEL, wall)
    for quarter, (depth, half) in enumerate(((x, y), (y, x)) * 2):
        flat, count = MeshBuilder(), min(max(int(half / 7), 1), 10)
        _pane(flat, depth + _PROUD, about(0, half), (height * 0.78, height * 0.88), stripe)
        for bay in range(count):
            _pane(
                flat,
                depth + _PROUD,
                about(half * ((2 * bay + 1) / count - 1), 2.6),
                (0.1, height * 0.5),
                p.TRIM,
            )
        decals.add(flat, placed((0, 0, 0), quarter * math.pi / 2))


def _pane(mesh: MeshBuilder, x: float, y: Span, z: Span, colour: Colour) -> None:
    mesh.face([(x, y[0], z[0]), (x, y[1], z[0]), (x, y[1], z[1]), (x, y[0], z[1])], colour)


def _storeys(mesh: MeshBuilder, x: float, half: float, span: Span, style: str, rng: random.Random) -> None:
    floors, bays = min(int((span[1] - span[0]) / _STOREY + 0.3), 60), min(max(int(half / 2), 1), 20)
    bay = 2 * (half - 0.5) / bays
    middles = [(i - (bays - 1) / 2) * bay for i in range(bays)]
    if style == "strips":
        for y in middles:
            _pane(
                mesh,
                x,
                about(y, bay * 0.33),
                (span[0] + 0.6, span[1] - 0.3),
                p.mix(_PANE, _BRIGHT_PANE, 0.45),
            )
        return
    for floor in range(floors):
        z = span[0] + (span[1] - span[0]) * (floor + 0.5) / floors
        if style == "ribbons":
            _pane(
                mesh, x, about(0, half * 0.9), about(z, 0.8), p.mix(_PANE, _BRIGHT_PANE, floor / floors * 0.7)
            )
            continue
        for y in middles:
            colour = p.mix(_PANE, _BRIGHT_PANE, rng.random() ** 3)
            for offset, reach in ((-0.17, 0.13), (0.17, 0.13)) if style == "pairs" else ((0, 0.24),):
                _pane(mesh, x, about(y + offset * bay, reach * bay), about(z, 0.9), colour)


def _shop(mesh: MeshBuilder, decals: MeshBuilder, x: float, half: float, rng: random.Random) -> None:
    colour = rng.choice(_AWNINGS)
    for side in (1, -1):
        _pane(decals, x + _PROUD, about(side * half * 0.53, half * 0.36), (0.6, 2.9), _PANE)
    _pane(decals, x + _PROUD, about(0, 0.8), (0.1, 2.6), p.shade(colour, 0.7))
    if rng.random() < 0.5:
        write(decals, rng.choice(_SHOPS), (x + _PROUD, 0, 3.5), (1, 0, 0), 0.8, p.CREAM)
        return
    for side in (1, -1):
        mesh.prism(
            [(x, 3.0), (x + 1.0, 3.0), (x + 1.0, 3.2), (x, 3.8)],
            about(side * half * 0.53, half * 0.38),
            colour,
        )


def _roof(mesh: MeshBuilder, x: float, y: float, height: float, rng: random.Random) -> None:
    at = rng.uniform(-0.4, 0.4) * x, rng.uniform(-0.4, 0.4) * y
    kind = rng.random()
    if kind < 0.3:
        mesh.rod((*at, height), (*at, height + 1.2), 0.9, p.TRIM)
        mesh.rod((*at, height + 1.2), (*at, height + 3.8), 1.6, p.WOOD, 8)
        mesh.rod((*at, height + 3.8), (*at, height + 4.8), 1.8, p.TRIM, 8, 0.02)
    else:
        mesh.box(about(at[0], x * 0.35), about(at[1], y * 0.25), (height, height + 1 + 2 * kind), p.CONCRETE)
        if kind > 0.8:
            mesh.rod((*at, height), (*at, height + 9), 0.15, p.STEEL, 3, 0.3)
