"""Stars of cracks, where shots have met a vehicle's glass."""

import functools
import math
import random
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from panda3d import core as p3d

from fishtail.view import palette
from fishtail.view.actors import Actor
from fishtail.view.geometry import nodes
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.mesh import (
    MeshBuilder,
    Polygon,
    area_vector,
    circle,
    clipped,
    cross,
    dot,
    middle_of,
    minus,
    unit,
)
from fishtail.view.models.parts import Leaf

MAX_CRACKS = 96

_RADIUS = 0.3
_FROST = palette.rgb(0xF4FAFF, 0.9)


class Crack(NamedTuple):
    born: float
    actor: Actor
    node: nodes.NodePath


class Cracks:
    def __init__(self) -> None:
        self.cracks: deque[Crack] = deque()

    def shoot(self, time: float, actor: Actor, start: Array, end: Array) -> Array | None:
        """Crack the first pane between two points of the world, and return where that is."""
        if not (actor.model and (parts := actor.model.parts)):
            return None
        world = actor.node.get_parent()
        near, far = (tuple(actor.base.get_relative_point(world, p3d.Point3(*at))) for at in (start, end))
        panes = [(pane, panel) for panel in (parts, *parts.leaves) for pane in panel.glass.polygons]
        met = [(share, i) for i, (pane, _) in enumerate(panes) if (share := _crossing(pane, near, far))]
        if not met:
            return None
        share, first = min(met)
        (pane, panel), at = panes[first], np.add(near, np.subtract(far, near) * share)
        self._add(time, actor, pane, panel if isinstance(panel, Leaf) else None, at)
        point: Array = start + (end - start) * share
        return point

    def crack_windscreen(self, actor: Actor) -> None:
        panes = actor.model.parts.glass.polygons if actor.model and actor.model.parts else []
        if panes and area_vector(pane := max(panes, key=lambda pane: area_vector(pane)[0]))[0] > 0:
            self._add(
                -math.inf, actor, pane, None, np.multiply(middle_of(pane), 0.7) + np.multiply(pane[0], 0.3)
            )

    def clear(self, is_gone: Callable[[Crack], bool]) -> None:
        for crack in [crack for crack in self.cracks if is_gone(crack)]:
            crack.node.remove_node()
            self.cracks.remove(crack)

    def _add(self, time: float, actor: Actor, pane: Polygon, leaf: Leaf | None, at: Array) -> None:
        normal, mesh = unit(area_vector(pane)), MeshBuilder()
        across = unit(minus(pane[1], pane[0]))
        frame, edges = np.array([across, cross(normal, across)]), _edges(pane)
        for shard in _star(round(at.sum() * 1000) % 8):
            if (
                len(
                    inside := clipped(
                        (at + np.array(shard) @ frame + np.multiply(normal, 0.006)).tolist(), edges
                    )
                )
                > 2
            ):
                mesh.face(inside, _FROST)
        node = nodes.glazing(mesh)
        node.name = "crack"
        actor.fix_to(leaf, node)
        self.cracks.append(Crack(time, actor, node))
        if len(self.cracks) > MAX_CRACKS:
            self.cracks.popleft().node.remove_node()


def _edges(pane: Polygon) -> list[tuple[float, ...]]:
    """The planes that fence a pane in."""
    normal = area_vector(pane)
    outward = [unit(cross(minus(point, pane[i - 1]), normal)) for i, point in enumerate(pane)]
    return [(*way, dot(way, point)) for way, point in zip(outward, pane, strict=True) if any(way)]


def _crossing(pane: Polygon, near: tuple[float, ...], far: tuple[float, ...]) -> float | None:
    """The share of the way from `near` to `far` at which it is met."""
    normal = area_vector(pane)
    before, after = (dot(normal, minus((x, y, z), pane[0])) for x, y, z in (near, far))
    if before * after >= 0:
        return None
    share = before / (before - after)
    x, y, z = (a + (b - a) * share for a, b in zip(near, far, strict=True))
    return share if all(a * x + b * y + c * z <= d for a, b, c, d in _edges(pane)) else None


@functools.cache
def _star(seed: int) -> list[list[tuple[float, float]]]:
    rng, shards, knots = random.Random(seed), [circle(0.035, 6)], []
    for ray in range(9):
        angle, length = (ray + rng.uniform(-0.3, 0.3)) * math.tau / 9, _RADIUS * rng.uniform(0.55, 1)
        x, y = math.cos(angle), math.sin(angle)
        shards.append([(y * 0.011, -x * 0.011), (x * length, y * length), (-y * 0.011, x * 0.011)])
        knots.append((x * length * 0.4, y * length * 0.4))
    for i, (x, y) in enumerate(knots):
        shards.append([knots[i - 1], (x, y), (x * 0.88, y * 0.88)])
    return shards
