"""The top-down game's ground, drawn once at twice the size and smoothed down."""

import math
import random

import pygame
from pygame import Surface, Vector2, draw

from .planar_track import BARRIER, HALF_WIDTH, RAMP_LENGTH, SPACING, Slick, Track
from .shell import GOLD, HEIGHT, INK, RED, WHITE, WIDTH, Colour, mix

PAVING = {"tarmac": (84, 86, 104), "dirt": (176, 126, 82), "water": (50, 138, 200)}

_FINE = 2
_GRASS, _VERGE = (74, 160, 84), (214, 194, 138)
_CROWD = (RED, GOLD, WHITE, (70, 140, 240), (250, 150, 190), (250, 140, 50))
_STANDS = (pygame.Rect(560, 520, 440, 48), pygame.Rect(230, 222, 330, 48))


def paint_ground(track: Track) -> Surface:
    image, chance = Surface((WIDTH * _FINE, HEIGHT * _FINE)), random.Random(5)
    image.fill(_GRASS)
    for x in range(-HEIGHT, WIDTH, 96):
        _polygon(
            image,
            mix(_GRASS, INK, 0.06),
            [
                Vector2(x, 0),
                Vector2(x + 48, 0),
                Vector2(x + 48 + HEIGHT, HEIGHT),
                Vector2(x + HEIGHT, HEIGHT),
            ],
        )
    _paint_track(image, track, chance)
    _paint_markings(image, track)
    for slick in track.slicks:
        _paint_slick(image, slick, chance)
    for stand in _STANDS:
        _paint_stand(image, stand, chance)
    trees: list[Vector2] = []
    for _ in range(900):
        spot = Vector2(chance.uniform(0, WIDTH), chance.uniform(70, HEIGHT))
        is_clear = all(spot.distance_to(point) > BARRIER + 24 for point in track.points[::3])
        if (
            is_clear
            and not any(s.inflate(44, 44).collidepoint(spot) for s in _STANDS)
            and all(spot.distance_to(t) > 25 for t in trees)
        ):
            trees.append(spot)
    for spot in sorted(trees, key=lambda tree: tree.y):
        _paint_tree(image, spot, chance)
    return pygame.transform.smoothscale(image, (WIDTH, HEIGHT))


def _polygon(image: Surface, colour: Colour, corners: list[Vector2]) -> None:
    draw.polygon(image, colour, [corner * _FINE for corner in corners])


def _disc(image: Surface, colour: Colour, centre: Vector2, radius: float) -> None:
    draw.circle(image, colour, centre * _FINE, radius * _FINE)


def _patch(image: Surface, colour: Colour, track: Track, index: int, left: float, right: float) -> None:
    corners = [(index, left), (index, right), (index + 1, right), (index + 1, left)]
    _polygon(image, colour, [track.point(*corner) for corner in corners])


def _paint_track(image: Surface, track: Track, chance: random.Random) -> None:
    paving = PAVING[track.surface]
    for colour, reach, shift in (
        (mix(_GRASS, INK, 0.4), BARRIER + 5, (3, 4)),
        ((236, 238, 246), BARRIER + 5, (0, 0)),
        ((60, 96, 190), BARRIER + 1.5, (0, 0)),
        (_VERGE, BARRIER - 1, (0, 0)),
        (mix(paving, WHITE, 0.75), HALF_WIDTH + 1, (0, 0)),
        (paving, HALF_WIDTH - 1, (0, 0)),
        (mix(paving, INK, 0.05), 26, (0, 0)),
        (mix(paving, INK, 0.09), 15, (0, 0)),
    ):
        for point in track.points:
            _disc(image, colour, point + shift, reach)
    for index, bend in enumerate(track.curvatures):
        for _ in range(9):
            fleck = track.point(index, chance.uniform(-42, 42)) + Vector2(
                chance.uniform(-4, 4),
                chance.uniform(-4, 4),
            )
            _disc(image, mix(paving, chance.choice((WHITE, INK)), 0.13), fleck, 0.8)
        if bend > 1 / 260:
            for side in (-1, 1):
                _patch(
                    image,
                    RED if index % 2 else WHITE,
                    track,
                    index,
                    side * (HALF_WIDTH - 2),
                    side * (HALF_WIDTH + 4),
                )


def _paint_markings(image: Surface, track: Track) -> None:
    squares = 12
    size = 2 * HALF_WIDTH / squares
    for row in range(2):
        for square in range(squares):
            left = square * size - HALF_WIDTH
            _patch(image, WHITE if (row + square) % 2 else INK, track, row, left, left + size)
    lip, rows = track.ramp, round(RAMP_LENGTH / SPACING)
    _patch(image, mix(PAVING[track.surface], INK, 0.6), track, lip, -HALF_WIDTH, HALF_WIDTH)
    for row in range(rows):
        _patch(
            image,
            mix((196, 130, 30), GOLD, row / (rows - 1)),
            track,
            lip - rows + row,
            -HALF_WIDTH,
            HALF_WIDTH,
        )
    for x in (-28, 0, 28):
        arrow = [(lip - 3, x - 11), (lip - 1, x), (lip - 3, x + 11), (lip - 2, x)]
        _polygon(image, INK, [track.point(*corner) for corner in arrow])


def _paint_slick(image: Surface, slick: Slick, chance: random.Random) -> None:
    body, sheen = (
        ((20, 18, 30), (112, 78, 160)) if slick.surface == "oil" else ((84, 156, 220), (196, 230, 252))
    )
    for lobe in range(7):
        spot = slick.centre + Vector2(slick.radius * 0.55, 0).rotate_rad(lobe * math.tau / 7)
        _disc(image, body, spot, slick.radius * chance.uniform(0.42, 0.62))
    _disc(image, sheen, slick.centre - (2, 2), slick.radius * 0.5)
    _disc(image, body, slick.centre, slick.radius * 0.55)


def _paint_stand(image: Surface, stand: pygame.Rect, chance: random.Random) -> None:
    for colour, rect in (
        (mix(_GRASS, INK, 0.4), stand.move(4, 5)),
        ((206, 208, 222), stand),
        ((96, 98, 124), stand.inflate(-6, -6)),
    ):
        draw.rect(image, colour, [side * _FINE for side in rect], border_radius=8)
    for y in range(stand.top + 9, stand.bottom - 4, 10):
        for x in range(stand.left + 9, stand.right - 5, 8):
            if chance.random() < 0.85:
                _disc(image, chance.choice(_CROWD), Vector2(x, y + 1), 3.2)
                _disc(
                    image,
                    chance.choice(((244, 200, 160), (150, 100, 70), (60, 44, 40))),
                    Vector2(x, y - 1),
                    1.9,
                )


def _paint_tree(image: Surface, spot: Vector2, chance: random.Random) -> None:
    radius, leaf = chance.uniform(12, 18), chance.choice(((30, 112, 70), (40, 126, 64), (24, 100, 78)))
    _disc(image, mix(_GRASS, INK, 0.35), spot + Vector2(4, 5), radius)
    for lobe in range(6):
        _disc(image, leaf, spot + Vector2(radius * 0.5, 0).rotate(60 * lobe + radius * 9), radius * 0.55)
    _disc(image, mix(leaf, GOLD, 0.16), spot - Vector2(2, 3), radius * 0.6)
    _disc(image, mix(leaf, GOLD, 0.3), spot - Vector2(4, 5), radius * 0.28)
