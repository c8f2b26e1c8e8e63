"""The backdrop: sky, sun, clouds and hills."""

import math
import random

import numpy as np
from panda3d import core as p3d

from fishtail.view import palette
from fishtail.view.geometry import nodes
from fishtail.view.geometry.mesh import MeshBuilder, circle
from fishtail.view.geometry.nodes import NodePath

_RADIUS = 3000.0
_SIDES = 24


def sky(all_round: bool) -> NodePath:
    """To be kept on the camera. It is drawn first, in order, and leaves no depth.

    `all_round` carries it on under the horizon, for a level whose ground has an edge.
    """
    root = p3d.NodePath("sky")
    for order, part in enumerate((_dome(all_round), nodes.glowing(_sun(), "sun"), _clouds(), _hills())):
        part.reparent_to(root)
        part.set_bin("background", order)
    root.set_depth_test(False)
    root.set_depth_write(False)
    root.set_fog_off(1)
    return root


def _band(
    name: str, points: list[list[tuple[float, float, float]]], colours: list[list[palette.Colour]]
) -> NodePath:
    """Rings round the eye, from the lowest up, with a colour at each point."""
    grid = np.arange(len(points) * len(points[0])).reshape(len(points), -1)
    a, b = grid[:-1], np.roll(grid, -1, axis=1)[:-1]
    triangles = np.stack([a, a + grid.shape[1], b, b, a + grid.shape[1], b + grid.shape[1]], axis=-1)
    return nodes.node_of(
        name, np.reshape(points, (-1, 3)), np.reshape(colours, (-1, 4)), triangles.reshape(-1, 3)
    )


def _dome(all_round: bool) -> NodePath:
    steps = (
        (-1.57 if all_round else -0.05, 0.0),
        (0.0, 0.0),
        (0.07, 0.22),
        (0.2, 0.55),
        (0.5, 0.88),
        (1.57, 1.0),
    )
    points = [
        [(x, y, _RADIUS * math.sin(rise)) for x, y in circle(_RADIUS * math.cos(rise), _SIDES)]
        for rise, _ in steps
    ]
    return _band(
        "dome", points, [[palette.mix(palette.HAZE, palette.ZENITH, blue)] * _SIDES for _, blue in steps]
    )


def ground_haze(height: float, density: float) -> NodePath:
    """A veil to keep under the camera. Fog is worked out at corners, and fails on a vast plane."""
    radii = (45, 90, 180, 350, 700, 1400, _RADIUS)
    shares = [1 - math.exp(-density * (radius - radii[0])) for radius in radii]
    points = [[(x, y, height) for x, y in circle(radius, _SIDES)] for radius in radii]
    veil = _band("haze", points, [[(*palette.HAZE[:3], share)] * _SIDES for share in shares])
    veil.set_two_sided(True)
    return nodes.see_through(veil)


def _sun() -> MeshBuilder:
    mesh, (x, y, z) = MeshBuilder(), palette.TO_SUN * _RADIUS
    for radius, share in ((330, 0.15), (220, 0.4), (130, 1.0)):
        colour = palette.mix(palette.ZENITH, palette.rgb(0xFFFBE6), share)
        mesh.rod((x, y, z), (x * 1.001, y * 1.001, z * 1.001), radius, colour, 20)
    return mesh


def _clouds() -> NodePath:
    mesh, rng = MeshBuilder(), random.Random(3)
    for i in range(13):
        bearing, height = math.tau * (i + rng.random() * 0.7) / 13, rng.uniform(330, 950)
        size = rng.uniform(70, 120)
        for along, scale in ((-1.2, 0.6), (1.3, 0.7), (0.0, 1.0)):
            angle = bearing + along * size / _RADIUS * 1.2
            at = (_RADIUS * math.cos(angle), _RADIUS * math.sin(angle), height + size * scale * 0.3)
            mesh.ball(at, (size * scale * 1.5, size * scale * 1.5, size * scale * 0.5), palette.WHITE, 7)
    points, owners, triangles, normals, colours = mesh.packed()
    colours[:, :3] = np.minimum(colours[:, :3] + np.outer(normals @ palette.TO_SUN, (0.07, 0.055, 0.03)), 1)
    return nodes.node_of("clouds", points, colours[owners], triangles)


def _hills() -> NodePath:
    root, rng = p3d.NodePath("hills"), random.Random(8)
    for height, sides, colour in ((250, 44, palette.rgb(0xA3BCD6)), (120, 60, palette.rgb(0x9DBDB4))):
        around = circle(_RADIUS, sides)
        peaks = [(x, y, height * rng.uniform(0.3, 1.0)) for x, y in around]
        feet = [(x, y, -10.0) for x, y in around]
        _band("ridge", [feet, peaks], [[palette.HAZE] * sides, [colour] * sides]).reparent_to(root)
    return root
