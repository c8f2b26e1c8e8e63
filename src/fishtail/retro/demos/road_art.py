"""The road game's sky and roadside, drawn once."""

import math
import random
from collections.abc import Callable
from functools import cache

import pygame
from pygame import Surface, draw

from .shell import GOLD, HEIGHT, INK, RED, WHITE, WIDTH, Colour, mix, write

HORIZON = 340
HAZE = (255, 196, 150)
PROP_SCALE = 36  # pixels to a metre
PANORAMA_WIDTH = 3 * WIDTH

_SKY = ((38, 40, 128), (112, 72, 176), (238, 108, 150), (255, 168, 120), (255, 214, 150))


@cache
def panorama() -> Surface:
    """The whole horizon, as a strip that wraps round."""
    image, chance = Surface((PANORAMA_WIDTH, HEIGHT)), random.Random(7)
    image.fill(HAZE)
    for y in range(HORIZON):
        band, share = divmod(y / HORIZON * (len(_SKY) - 1), 1)
        image.fill(mix(_SKY[int(band)], _SKY[int(band) + 1], share), (0, y, PANORAMA_WIDTH, 1))
    sun_x, sun_y, radius = 560, HORIZON - 95, 105
    for dy in range(-radius, radius):
        if dy < 5 or dy % 16 > dy / 14:
            half = math.sqrt(radius * radius - dy * dy)
            colour = mix((255, 248, 180), (255, 130, 110), (dy + radius) / (2 * radius))
            image.fill(colour, (sun_x - half, sun_y + dy, 2 * half, 1))
    for _ in range(34):
        x, level, width = (
            chance.uniform(0, PANORAMA_WIDTH - 380),
            chance.uniform(40, 230),
            chance.uniform(110, 300),
        )
        colour = mix((150, 100, 196), (255, 200, 176), level / 230)
        draw.rect(image, colour, (x, level, width, 11), border_radius=6)
        draw.rect(image, colour, (x + width * 0.3, level - 8, width * 0.45, 11), border_radius=6)
    for colour, tallest, phase in (((196, 116, 164), 105, 0.0), ((140, 88, 156), 58, 2.0)):
        ridge = [(0.0, float(HORIZON))]
        for x in range(0, PANORAMA_WIDTH + 1, 40):
            turn = x / PANORAMA_WIDTH * math.tau
            swell = 0.5 + 0.3 * math.sin(5 * turn + phase + 1) + 0.2 * math.sin(17 * turn + phase)
            ridge.append((x, HORIZON - tallest * (swell + 0.12 * math.sin(41 * turn) * math.cos(11 * turn))))
        draw.polygon(image, colour, [*ridge, (PANORAMA_WIDTH, HORIZON)])
    return image


@cache
def prop(kind: str, halvings: int = 0) -> Surface:
    """A roadside object that stands on the middle of its lower edge. Halved copies are for the distance."""
    if halvings:
        return pygame.transform.smoothscale_by(prop(kind, halvings - 1), 0.5)
    width, height, paint = _PROPS[kind]
    image = Surface((width * PROP_SCALE, height * PROP_SCALE), pygame.SRCALPHA)
    paint(image)
    return image


def _palm(image: Surface) -> None:
    width, height = image.get_size()
    top = pygame.Vector2(width / 2 + 22, 92)
    for ring in range(26):
        up = ring / 25
        x, y, half = width / 2 + 22 * up * up, height - (height - top.y) * up, 13 - 5 * up
        draw.rect(image, (150, 98, 70) if ring % 2 else (118, 74, 62), (x - half, y - 14, 2 * half, 17), 0, 4)
    for colour, angles in (
        ((20, 98, 84), (-165, -125, -55, -15, 25, 155)),
        ((52, 160, 92), (-145, -100, -75, -35, 5, 175)),
    ):
        for angle in angles:
            spine = [
                top + pygame.Vector2(12 * i, 0).rotate(angle) + pygame.Vector2(0, 0.62 * i * i)
                for i in range(11)
            ]
            fringe = [
                p + pygame.Vector2(0, math.sin(math.pi * i / 10) * (28 if i % 2 else 15))
                for i, p in enumerate(spine)
            ]
            draw.polygon(image, colour, [*spine, *reversed(fringe)])
            draw.lines(image, mix(colour, GOLD, 0.3), False, spine, 3)


def _bush(blossom: Colour | None) -> Callable[[Surface], None]:
    def paint(image: Surface) -> None:
        width, height = image.get_size()
        for colour, lift in (((24, 104, 80), 0), ((48, 146, 88), 8)):
            for x, radius in ((0.24, 32), (0.76, 30), (0.5, 44)):
                draw.circle(
                    image, colour, (width * x - lift / 2, height - radius * 0.55 - lift), radius - lift
                )
        chance = random.Random(3)
        for _ in range(22 if blossom else 0):
            draw.circle(
                image, blossom or WHITE, (chance.uniform(22, width - 22), chance.uniform(30, height - 6)), 4
            )

    return paint


def _board(image: Surface, face_height: int, colour: Colour) -> pygame.Rect:
    width, height = image.get_size()
    for x in (0.18, 0.82):
        draw.rect(image, (70, 60, 84), (width * x - 4, 0, 8, height))
    face = pygame.Rect(0, 0, width, face_height)
    draw.rect(image, WHITE, face, border_radius=6)
    draw.rect(image, colour, face.inflate(-8, -8), border_radius=4)
    return face


def _chevrons(way: int) -> Callable[[Surface], None]:
    def paint(image: Surface) -> None:
        face = _board(image, 66, RED)
        for offset in (-22, 22):
            shape = ((-18, -22), (-2, -22), (18, 0), (-2, 22), (-18, 22), (2, 0))
            draw.polygon(
                image, WHITE, [(face.centerx + offset + way * x, face.centery + y) for x, y in shape]
            )

    return paint


def _billboard(image: Surface) -> None:
    face = _board(image, 130, (24, 150, 190))
    write(image, "FISHTAIL", (face.centerx, face.centery - 10), 78, GOLD, "center")
    write(image, "hang the tail out", (face.centerx, face.centery + 34), 34, WHITE, "center")


def _gantry(image: Surface) -> None:
    width, height = image.get_size()
    for x in (0, width - 26):
        draw.rect(image, (230, 226, 236), (x, 0, 26, height))
    for column in range(width // 22 + 1):
        for row in range(4):
            draw.rect(image, WHITE if (row + column) % 2 else INK, (column * 22, row * 22, 22, 22))
    draw.rect(image, RED, (width / 2 - 170, 0, 340, 88))
    write(image, "START", (width / 2, 47), 104, WHITE, "center")


def _house(image: Surface) -> None:
    width, height = image.get_size()
    draw.rect(image, (255, 232, 210), (20, 90, width - 40, height))
    draw.rect(image, (222, 180, 180), (width - 120, 90, 100, height))
    draw.polygon(image, (206, 88, 72), [(0, 96), (70, 10), (width - 70, 10), (width, 96)])
    for x in range(50, width - 60, 78):
        for y in (122, 196):
            draw.rect(
                image, (70, 90, 150), (x, y, 38, 48), border_top_left_radius=18, border_top_right_radius=18
            )


def _sail(image: Surface) -> None:
    width, height = image.get_size()
    middle, deck = width / 2, height - 26
    draw.polygon(image, WHITE, [(middle, 0), (middle, deck - 8), (14, deck - 8)])
    draw.polygon(image, (255, 110, 120), [(middle + 8, 40), (middle + 8, deck - 8), (width - 22, deck - 8)])
    draw.polygon(image, (60, 50, 100), [(0, deck), (width, deck), (width - 34, height), (24, height)])


_PROPS: dict[str, tuple[int, int, Callable[[Surface], None]]] = {
    "palm": (9, 12, _palm),
    "bush": (4, 2, _bush(None)),
    "flowers": (4, 2, _bush((255, 140, 190))),
    "left": (3, 3, _chevrons(-1)),
    "right": (3, 3, _chevrons(1)),
    "billboard": (8, 6, _billboard),
    "gantry": (22, 9, _gantry),
    "house": (11, 8, _house),
    "sail": (6, 8, _sail),
}
