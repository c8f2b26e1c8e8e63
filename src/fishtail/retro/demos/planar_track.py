"""The top-down game's track: a closed line with hazards on it, in pixels."""

import math
from typing import NamedTuple

from pygame import Vector2

from fishtail.retro import PlanarEnv, PlanarRamp

PIXELS_PER_METRE = 8
HALF_WIDTH = 46.0
BARRIER = 60.0  # from the centre line
SPACING = 8.0  # between the points of the centre line
RAMP_LENGTH = 36.0
RAMP_ANGLE = 0.24

_CORNERS = (
    (520, 640), (860, 640), (1110, 640), (1200, 560), (1200, 400), (1200, 230), (1130, 140), (1010, 140),
    (940, 220), (940, 350), (870, 440), (750, 440), (680, 350), (680, 230), (600, 140), (400, 140),
    (170, 140), (80, 210), (90, 320), (200, 350), (340, 340), (430, 380), (420, 480), (310, 500),
    (170, 480), (80, 530), (90, 630), (220, 640),
)  # fmt: skip


class Slick(NamedTuple):
    surface: str
    centre: Vector2
    radius: float


class Track:
    def __init__(self, surface: str) -> None:
        self.surface = surface
        self.points = _evenly_spaced(_rounded([Vector2(corner) for corner in _CORNERS]))
        count = len(self.points)
        self.tangents = [(self.point(i + 1) - self.point(i - 1)).normalize() for i in range(count)]
        self.curvatures = [
            abs(self.tangents[i - 3].cross(self.tangents[(i + 3) % count])) / (6 * SPACING)
            for i in range(count)
        ]
        self.ramp = self.nearest(Vector2(470, 140))
        self.slicks = [
            Slick("oil", self.point(self.nearest(Vector2(1200, 400)), 25), 16),
            Slick("oil", self.point(self.nearest(Vector2(350, 140)), 0), 17),
            Slick("puddle", self.point(self.nearest(Vector2(940, 290)), -24), 21),
        ]

    def point(self, index: int, offset: float = 0.0) -> Vector2:
        """A point of the centre line, moved `offset` to the driver's right."""
        index %= len(self.points)
        return self.points[index] + self.tangents[index].rotate(90) * offset if offset else self.points[index]

    def heading(self, index: int) -> float:
        tangent = self.tangents[index % len(self.points)]
        return math.atan2(tangent.y, tangent.x)

    def nearest(self, position: Vector2, near: int | None = None) -> int:
        """The closest point's index. Searching around `near` keeps counting past the end of a lap."""
        indices = range(len(self.points)) if near is None else range(near - 6, near + 7)
        return min(indices, key=lambda index: self.point(index).distance_squared_to(position))

    def offset(self, position: Vector2, index: int) -> float:
        return self.tangents[index % len(self.points)].cross(position - self.point(index))

    def env_at(self, position: Vector2, index: int) -> PlanarEnv:
        on_track = abs(self.offset(position, index)) <= HALF_WIDTH
        env = PlanarEnv(surface=self.surface if on_track else "verge")
        for slick in self.slicks:
            if slick.centre.distance_to(position) < slick.radius:
                env.surface = slick.surface
        if on_track and (self.ramp - index) % len(self.points) * SPACING < RAMP_LENGTH / 2:
            env.ramp = PlanarRamp(RAMP_ANGLE, self.heading(self.ramp))
        return env


def _rounded(corners: list[Vector2]) -> list[Vector2]:
    """Cut every corner, four times over (Chaikin's method)."""
    for _ in range(4):
        pairs = zip(corners, [*corners[1:], corners[0]], strict=True)
        corners = [a.lerp(b, share) for a, b in pairs for share in (0.25, 0.75)]
    return corners


def _evenly_spaced(line: list[Vector2]) -> list[Vector2]:
    points, owed = [], 0.0
    for a, b in zip(line, [*line[1:], line[0]], strict=True):
        length = a.distance_to(b)
        while owed < length:
            points.append(a.lerp(b, owed / length))
            owed += SPACING
        owed -= length
    return points
