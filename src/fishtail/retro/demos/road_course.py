"""The road game's course: a loop of short segments, in metres."""

import math
import random
from dataclasses import dataclass, field
from typing import NamedTuple

from fishtail.retro import REFERENCE_CURVATURE, RoadEnv, RoadRamp, RoadWall, RoadWalls

SEGMENT = 4.0
HALF_WIDTH = 8.0
LANES = (-5.2, 0.0, 5.2)
SHORE = -22.0
TUNNEL_HALF_WIDTH = 9.0
TUNNEL_HEIGHT = 7.5
RAMP = RoadRamp(-2.7, 2.7, 0.15)
RAMP_SEGMENTS = 2

# The model keeps a vehicle's centre from a wall, so the walls stand half a body in from where they are drawn.
_TUNNEL_WALL = RoadWall(math.pi / 2, TUNNEL_HEIGHT)


class Section(NamedTuple):
    length: float
    bend: float = 0.0  # as a share of the hard bend that the presets are fitted to
    rise: float = 0.0
    feature: str = ""


SECTIONS = (
    Section(240),
    Section(360, 0.4, 6),
    Section(320, -0.55, 14),
    Section(280, 0.3, -20),
    Section(280, feature="jump"),
    Section(400, 0.8, 8),
    Section(160, 0, 4),
    Section(440, -0.4, 0, "tunnel"),
    Section(240, 0, -12),
    Section(360, -1.0),
    Section(160, 0, 7),
    Section(120, 0, -7),
    Section(320, 0.65, 10),
    Section(320, -0.3, -10),
)


class RoadsideProp(NamedTuple):
    kind: str
    x: float
    radius: float  # 0 for what cannot be hit


@dataclass
class Segment:
    height: float
    env: RoadEnv
    props: list[RoadsideProp] = field(default_factory=list)
    ramp_part: int | None = None  # which of the ramp's segments this is


class RoadCourse:
    def __init__(self, surface: str) -> None:
        self.surface = surface
        self.segments: list[Segment] = []
        chance, height = random.Random(1986), 0.0
        for section in SECTIONS:
            self._lay(section, height, chance)
            height += section.rise
        self.length = len(self.segments) * SEGMENT
        self.segments[8].props = [RoadsideProp("gantry", 0.0, 0.0)]

    def at(self, s: float) -> Segment:
        return self.segments[math.floor(s / SEGMENT) % len(self.segments)]

    def height_at(self, s: float) -> float:
        here = self.at(s).height
        return here + (self.at(s + SEGMENT).height - here) * (s / SEGMENT % 1)

    def gap(self, s: float, from_s: float) -> float:
        """How far `s` is ahead of `from_s`, the short way round the loop."""
        return math.remainder(s - from_s, self.length)

    def _lay(self, section: Section, base: float, chance: random.Random) -> None:
        count = round(section.length / SEGMENT)
        wave = math.pi / section.length  # hills are half cosines, so their slopes meet smoothly
        for index in range(count):
            along = index * SEGMENT
            ease = min(1.0, 4 * index / count, 4 * (count - index) / count)
            env = RoadEnv(
                curvature=section.bend * REFERENCE_CURVATURE * ease,
                grade=section.rise / 2 * wave * math.sin(wave * along),
                vertical=section.rise / 2 * wave * wave * math.cos(wave * along),
                half_width=HALF_WIDTH,
                road=self.surface,
                kerb=0.0 if self.surface == "water" else 0.8,
                min_x=SHORE + 2,
                max_x=30.0,
            )
            segment = Segment(base + section.rise * (1 - math.cos(wave * along)) / 2, env)
            if section.feature == "tunnel":
                env.tunnel, env.ceiling = True, TUNNEL_HEIGHT - 1.5
                env.walls = RoadWalls(_TUNNEL_WALL, _TUNNEL_WALL)
            else:
                segment.props = _scenery(section, index, chance)
            if section.feature == "jump" and 0 <= index - count // 3 < RAMP_SEGMENTS:
                env.ramps, segment.ramp_part = [RAMP], index - count // 3
            self.segments.append(segment)


def _scenery(section: Section, index: int, chance: random.Random) -> list[RoadsideProp]:
    props = []
    if index % 7 == 0:
        props.append(RoadsideProp("palm", -14.0 - chance.random() * 2, 0.4))
    if index % 7 == 3:
        props.append(RoadsideProp("palm", 14.0 + chance.random() * 2, 0.4))
    if abs(section.bend) > 0.5 and index % 7 == 5:
        props.append(
            RoadsideProp("right" if section.bend > 0 else "left", math.copysign(12.5, -section.bend), 0.8)
        )
    if index % 45 == 22:
        props.append(RoadsideProp("billboard", 22.0, 3.5))
    if chance.random() < 0.45:
        props.append(RoadsideProp(chance.choice(("bush", "bush", "flowers")), chance.uniform(17, 70), 0.0))
    if chance.random() < 0.1:
        props.append(RoadsideProp(chance.choice(("palm", "house")), chance.uniform(38, 110), 0.0))
    if chance.random() < 0.04:
        props.append(RoadsideProp("sail", chance.uniform(-150, -50), 0.0))
    return props
