"""Loose props and moving platforms, about their centres."""

import functools

import numpy as np

from fishtail.collision.shapes import hull_faces
from fishtail.spec.compounds import Shape
from fishtail.view import palette as p
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.mesh import MeshBuilder, about, circle
from fishtail.view.models.vehicle_model import VehicleModel
from fishtail.view.palette import Colour
from fishtail.world.storage.compounds import placed_core
from fishtail.world.storage.entries import PlatformSpec, PropSpec

# Bands of a turned shape: each runs up to a height, where it has a radius. Both are shares of the whole.
_Band = tuple[float, float, Colour]
_CONE: list[_Band] = [
    (0.06, 1.0, p.ORANGE),
    (0.06, 0.75, p.ORANGE),
    (0.45, 0.48, p.ORANGE),
    (0.7, 0.31, p.WHITE),
    (1, 0.1, p.ORANGE),
]
_BARREL: list[_Band] = [(0.35, 1.0, p.BLUE), (0.65, 1.0, p.WHITE), (1, 1.0, p.BLUE)]
_BALL: list[_Band] = [
    (0.15, 0.71, p.RED),
    (0.37, 0.97, p.RED),
    (0.63, 0.97, p.WHITE),
    (0.85, 0.71, p.RED),
    (1, 0.25, p.RED),
]
_PARTS = (p.TEAL, p.shade(p.TEAL, 0.8), p.CREAM)


@functools.lru_cache(maxsize=256)
def prop_model(spec: PropSpec | PlatformSpec, paint: Colour | None) -> VehicleModel:
    return VehicleModel(nodes.solid(prop(spec, paint)), [], (0.0, 0.0, 0.0))


def box_round(spec: PropSpec) -> tuple[Array, Array]:
    """Its lowest and highest corners."""
    if not spec.shapes:
        return np.divide(spec.size, -2), np.divide(spec.size, 2)
    reached = np.vstack(
        [points + side * radius for points, radius in map(placed_core, spec.shapes) for side in (-1, 1)]
    )
    return reached.min(axis=0), reached.max(axis=0)


def prop(spec: PropSpec | PlatformSpec, paint: Colour | None = None) -> MeshBuilder:
    mesh, (x, y, z) = MeshBuilder(), (side / 2 for side in spec.size)
    if isinstance(spec, PlatformSpec):
        mesh.box(about(0, x), about(0, y), about(0, z), paint or p.YELLOW, p.STEEL)
    elif spec.shape in ("compound", "capsule"):
        for number, part in enumerate(spec.parts):
            _add_part(mesh, part, paint or _PARTS[number % len(_PARTS)])
    elif spec.shape == "box":
        mesh.box(about(0, x * 0.96), about(0, y * 0.96), about(0, z * 0.99), paint or p.WOOD)
        for height in (-0.85 * z, 0.85 * z):
            mesh.box(about(0, x), about(0, y), about(height, 0.13 * z), p.shade(paint or p.WOOD, 0.75))
    else:
        low, wide = 0.0, 0.25 if spec.shape == "ball" else 1.0
        for high, radius, colour in {"cone": _CONE, "barrel": _BARREL, "ball": _BALL}[spec.shape]:
            if paint:  # A yellow cone has a black stripe.
                colour = paint if colour != p.WHITE else p.BLACK if paint == p.YELLOW else p.WHITE
            ends = ((low, wide), (high, radius))
            if high > low:
                mesh.loft(
                    [[(a * x, b * y, (2 * h - 1) * z) for a, b in circle(r, 10)] for h, r in ends], colour
                )
            low, wide = high, radius
    return mesh


def _add_part(mesh: MeshBuilder, part: Shape, colour: Colour) -> None:
    points, radius = placed_core(part)
    if not radius:
        for polygon in hull_faces(points):
            mesh.face([(x, y, z) for x, y, z in polygon.tolist()], colour)
        return
    ends = [(x, y, z) for x, y, z in points.tolist()]
    for end in ends:
        mesh.ball(end, (radius, radius, radius), colour, 10)
    if ends[0] != ends[-1]:
        mesh.rod(ends[0], ends[-1], radius, colour, 10)
