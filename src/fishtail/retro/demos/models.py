"""Vehicles as stacks of tapered blocks, drawn to sprites from any angle. Both games use them."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import pygame
from pygame import Vector2, Vector3

from fishtail.retro import VehicleSpec

from .shell import INK, WHITE, Colour, home_surface, mix

TYRE, GLASS, LAMP, BRAKE_LAMP = (38, 36, 46), (70, 110, 160), (255, 140, 70), (255, 235, 200)
_SUN = Vector3(-0.45, -0.35, 0.82)
_FACES = ((4, 5, 6, 7), (0, 1, 5, 4), (1, 2, 6, 5), (2, 3, 7, 6), (3, 0, 4, 7))
_SMOOTHING = 2


class ModelBox(NamedTuple):
    """x is to the right, y ahead and z up. Lower layers are drawn first."""

    layer: int
    colour: Colour
    x: float
    width: float
    y: tuple[float, float]
    z: tuple[float, float]
    taper: tuple[float, float, float] = (0.0, 0.0, 0.0)  # how far the top draws in: sides, tail, nose

    def corners(self) -> list[Vector3]:
        corners = []
        for z, (side, tail, nose) in zip(self.z, ((0.0, 0.0, 0.0), self.taper), strict=True):
            half, back, front = self.width / 2 - side, self.y[0] + tail, self.y[1] - nose
            ring = ((-half, back), (half, back), (half, front), (-half, front))
            corners += [Vector3(self.x + x, y, z) for x, y in ring]
        return corners


def model_for(spec: VehicleSpec) -> str:
    if spec.kind == "bike":
        return "bike"
    return {"water": "boat", "dirt": "buggy"}.get(home_surface(spec), "racer" if spec.mass < 0.9 else "coupe")


def _wheels(track: float, width: float, height: float, axles: tuple[float, ...]) -> list[ModelBox]:
    reach = height / 2
    return [
        ModelBox(0, TYRE, side * track, width, (y - reach, y + reach), (0, height), (0.03, 0.12, 0.12))
        for side in (-1, 1)
        for y in axles
    ]


def _lamps(x: float, width: float, y: float, z: float, colour: Colour) -> list[ModelBox]:
    return [ModelBox(1, colour, side * x, width, (y - 0.06, y), (z, z + 0.15)) for side in (-1, 1)]


def _blocks(model: str, paint: Colour, lamp: Colour) -> list[ModelBox]:
    dark = mix(paint, INK, 0.55)
    if model == "bike":
        return [
            *(
                ModelBox(0, TYRE, 0, 0.24, (y - 0.35, y + 0.35), (0, 0.66), (0.03, 0.12, 0.12))
                for y in (-0.75, 0.75)
            ),
            ModelBox(1, paint, 0, 0.56, (-0.95, 0.95), (0.5, 0.92), (0.08, 0, 0.1)),
            ModelBox(1, lamp, 0, 0.26, (-1.01, -0.95), (0.72, 0.86)),
            *(ModelBox(2, dark, side * 0.33, 0.2, (-0.4, 0.2), (0.45, 1.0)) for side in (-1, 1)),
            ModelBox(3, WHITE, 0, 0.66, (-0.5, 0.3), (0.92, 1.42), (0.03, 0.3, 0)),
            ModelBox(4, paint, 0, 0.34, (0, 0.36), (1.42, 1.72), (0.06, 0.06, 0.06)),
        ]
    if model == "boat":
        return [
            ModelBox(1, WHITE, 0, 1.6, (-2.3, 1.4), (0, 0.6), (-0.25, -0.1, -0.2)),
            ModelBox(1, WHITE, 0, 0.5, (1.4, 2.1), (0, 0.6), (-0.3, 0, -0.5)),
            ModelBox(1, TYRE, 0, 0.55, (-2.8, -2.4), (0.05, 0.85), (0.06, 0.05, 0.05)),
            ModelBox(2, paint, 0, 1.8, (-2.2, 1.9), (0.6, 0.72), (0.2, 0.1, 0.4)),
            ModelBox(3, GLASS, 0, 1.35, (-0.7, 0.8), (0.72, 1.15), (0.12, 0.1, 0.6)),
        ]
    if model in ("racer", "buggy"):
        lift = 0.3 if model == "buggy" else 0.0
        return [
            *_wheels(0.85, 0.5, 0.7 + lift, (-1.25, 1.2)),
            ModelBox(1, paint, 0, 0.6, (0.5, 2.0), (0.2 + lift, 0.5 + lift), (0.1, 0, 0.3)),
            ModelBox(1, paint, 0, 1.25, (-1.7, 0.7), (0.2 + lift, 0.7 + lift), (0.15, 0.1, 0.2)),
            ModelBox(1, WHITE, 0, 1.7, (1.75, 2.1), (0.15 + lift, 0.22 + lift)),
            *_lamps(0.3, 0.25, -1.7, 0.35 + lift, lamp),
            ModelBox(2, dark, 0, 0.5, (-1.5, -0.4), (0.7 + lift, 1.0 + lift), (0.12, 0.4, 0)),
            ModelBox(2, WHITE, 0, 0.42, (-0.35, 0.08), (0.7 + lift, 1.12 + lift), (0.07, 0.07, 0.07)),
            ModelBox(3, paint, 0, 1.7, (-2.0, -1.5), (1.0 + lift, 1.12 + lift)),
        ]
    lower = [
        *_wheels(0.8, 0.38, 0.62, (-1.45, 1.35)),
        ModelBox(1, paint, 0, 1.94, (-2.15, 2.2), (0.26, 0.8), (0.07, 0.0, 0.45)),
        ModelBox(1, dark, 0, 1.96, (-2.24, -2.15), (0.2, 0.38)),
        *_lamps(0.6, 0.55, -2.16, 0.54, lamp),
        ModelBox(1, WHITE, 0, 0.42, (-2.27, -2.2), (0.4, 0.55)),
    ]
    if model == "van":
        return [
            *lower,
            ModelBox(2, paint, 0, 1.8, (-2.15, 1.3), (0.8, 2.0), (0.08, 0.05, 0.5)),
            ModelBox(2, GLASS, 0, 1.4, (-2.2, -2.14), (1.3, 1.8), (0.04, 0.04, 0)),
        ]
    return [
        *lower,
        ModelBox(2, GLASS, 0, 1.64, (-1.35, 0.85), (0.8, 1.2), (0.2, 0.55, 0.65)),
        ModelBox(3, paint, 0, 1.28, (-0.84, 0.24), (1.2, 1.26), (0.04, 0.04, 0.04)),
        *([ModelBox(3, dark, 0, 1.8, (-2.2, -1.9), (0.9, 0.96))] if model == "coupe" else []),
    ]


@lru_cache(maxsize=512)
def sprite(
    model: str,
    paint: Colour,
    pixels_per_metre: int,
    look_down: int,
    yaw: int,
    roll: int = 0,
    braking: bool = False,
) -> pygame.Surface:
    """The model from behind and `look_down` degrees above, turned and leant right, with its foot centred."""
    cos, sin = math.cos(math.radians(look_down)), math.sin(math.radians(look_down))
    sight, up = Vector3(0, cos, -sin), Vector3(0, sin, cos)
    scale = pixels_per_metre * _SMOOTHING
    faces = [
        (colour, [Vector2(corner.x, -corner.dot(up)) * scale for corner in corners])
        for colour, corners in _visible_faces(
            _blocks(model, paint, BRAKE_LAMP if braking else LAMP), yaw, roll, sight
        )
    ]
    points = [point for _, outline in faces for point in outline]
    half = [math.ceil(max(abs(point[axis]) for point in points) / _SMOOTHING) + 1 for axis in (0, 1)]
    centre = Vector2(half) * _SMOOTHING
    image = pygame.Surface(centre * 2, pygame.SRCALPHA)
    for colour, outline in faces:
        pygame.draw.polygon(image, colour, [centre + point for point in outline])
    return pygame.transform.smoothscale(image, (2 * half[0], 2 * half[1]))


def _visible_faces(
    blocks: list[ModelBox], yaw: int, roll: int, sight: Vector3
) -> Iterator[tuple[Colour, list[Vector3]]]:
    """Shaded, and in the order to paint them."""
    posed = [
        (block, [corner.rotate_y(roll).rotate_z(-yaw) for corner in block.corners()]) for block in blocks
    ]
    sunk = Vector3(0, 0, min(corner.z for _, corners in posed for corner in corners))
    posed.sort(key=lambda entry: (entry[0].layer, -sum(corner.dot(sight) for corner in entry[1])))
    for block, corners in posed:
        for face in _FACES:
            a, b, c, d = (corners[index] - sunk for index in face)
            normal = (c - a).cross(d - b).normalize()
            if normal.dot(sight) < 0:
                light = normal.dot(_SUN) - 0.6
                yield mix(block.colour, WHITE if light > 0 else INK, abs(light) * 0.48), [a, b, c, d]


def in_steps(angle: float, step: int) -> int:
    """Radians as whole degrees, coarse enough for sprites to be reused."""
    return round(math.degrees(angle) / step) * step % 360
