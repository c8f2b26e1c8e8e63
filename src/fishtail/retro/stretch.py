"""A `RoadEnv` checked and read at one lateral position, before a step changes anything."""

import math
from collections.abc import Sequence

from fishtail.common.errors import InputError, brief
from fishtail.retro.body import RetroBody
from fishtail.retro.checks import not_negative, number, switch
from fishtail.retro.inputs import (
    STEEPEST_RIDABLE_WALL,
    RoadDrop,
    RoadEnv,
    RoadRamp,
    RoadWall,
    RoadWalls,
    SurfaceBand,
)
from fishtail.retro.schema import R, as_record
from fishtail.retro.surfaces import SurfaceSpec

HALF_WIDTH = 6.0  # m


class Stretch:
    __slots__ = (
        "bank",
        "ceiling",
        "curvature",
        "drop",
        "grade",
        "left",
        "max_x",
        "min_x",
        "ramp_angle",
        "right",
        "surface",
        "tunnel",
        "vertical",
        "walls",
    )

    def __init__(self, body: RetroBody, env: RoadEnv) -> None:
        self.curvature = number(env.curvature, "curvature")
        self.grade = number(env.grade, "grade")
        self.vertical = number(env.vertical, "vertical")
        self.bank = number(env.bank, "bank")
        half = (
            HALF_WIDTH * body.metre if env.half_width is None else not_negative(env.half_width, "half_width")
        )
        self.left = -half if env.left is None else number(env.left, "left")
        self.right = half if env.right is None else number(env.right, "right")
        if self.left > self.right:
            raise InputError(f"the left edge, {self.left:g}, lies to the right of the right, {self.right:g}")
        self.min_x = -math.inf if env.min_x is None else number(env.min_x, "min_x")
        self.max_x = math.inf if env.max_x is None else number(env.max_x, "max_x")
        if self.min_x > self.max_x:
            raise InputError(f"min_x, {self.min_x:g}, is above max_x, {self.max_x:g}")
        self.tunnel = env.tunnel is not False and switch(env.tunnel, "tunnel")
        self.ceiling = None if env.ceiling is None else not_negative(env.ceiling, "ceiling")
        self.walls = None if env.walls is None else as_record(RoadWalls, env.walls, "walls")
        self.drop = None if env.drop is None else as_record(RoadDrop, env.drop, "drop")
        x = body.state.x
        self.ramp_angle: float | None = None
        if env.ramps:
            for ramp in _records(RoadRamp, env.ramps, "ramps"):
                if _spans(ramp, x):
                    self.ramp_angle = ramp.angle
        self.surface = self._surface_at(body, env, x)

    def side_at(self, x: float) -> int:
        """-1 or 1 beyond the left or right edge, and 0 between them."""
        return -1 if x < self.left else 1 if x > self.right else 0

    def edge(self, side: int) -> float:
        return self.left if side < 0 else self.right

    def wall_on(self, side: int) -> RoadWall | None:
        if self.walls is None or not side:
            return None
        return self.walls.left if side < 0 else self.walls.right

    def drop_on(self, side: int) -> float:
        if self.drop is None or not side or self.wall_on(side):
            return 0.0
        return (self.drop.left if side < 0 else self.drop.right) or 0.0

    def _surface_at(self, body: RetroBody, env: RoadEnv, x: float) -> SurfaceSpec:
        """Every surface is looked up, so that a misspelt one is found before anyone drives onto it."""
        table = body.surfaces
        surface, off, kerb_surface = table.find_three(env.road, env.off, env.kerb_surface)
        kerb = not_negative(env.kerb, "kerb")
        if body.internal.off_deck:
            return off if env.surface is None else table.find(env.surface)
        if x < self.left or x > self.right:
            if not self.wall_on(self.side_at(x)):
                surface = off
        elif x < self.left + kerb or x > self.right - kerb:
            surface = kerb_surface
        if env.bands:
            for band in _records(SurfaceBand, env.bands, "bands"):
                strip = table.find(band.surface)
                if _spans(band, x):
                    surface = strip
        return surface if env.surface is None else table.find(env.surface)


def is_ridable(wall: RoadWall) -> bool:
    wanted = wall.angle < STEEPEST_RIDABLE_WALL if wall.ridable is None else wall.ridable
    return wanted and wall.angle < math.pi / 2


def _spans(strip: SurfaceBand | RoadRamp, x: float) -> bool:
    return strip.from_ <= x <= strip.to or strip.to <= x <= strip.from_


def _records(kind: type[R], items: Sequence[object], name: str) -> list[R]:
    if not isinstance(items, (list, tuple)):
        raise InputError(f"{name} must be a list of {kind.__name__}, got {brief(items)}")
    return [as_record(kind, item, name) for item in items]
