"""The stunt park: a lane of things that swing, break and tip, with ramps and a lake beside it."""

import math

from fishtail.compute import elementary
from fishtail.level.fixtures import Dummy, Pool
from fishtail.level.joints import LevelJoint
from fishtail.level.level import Level, Marker
from fishtail.level.parts import Box, Part, Plane, Wedge
from fishtail.level.props import LevelProp
from fishtail.spec.compounds import Shape

_UP, _LEFT = (0.0, 0.0, 1.0), (0.0, 1.0, 0.0)
_LAKE_X, _LAKE_Y, _RIM = 90.0, -50.0, 3.0
_LINKS, _LINK = 10, 0.6


class _Park:
    def __init__(self) -> None:
        self.parts: list[Part] = [Plane()]
        self.props: list[LevelProp] = []
        self.joints: list[LevelJoint] = []

    def gates(self, x: float) -> None:
        for side in (1, -1):
            name = f"gate {side}"
            self.parts.append(Box((x, 4.4 * side), (0.4, 0.4, 2.0), name="wall"))
            self.props.append(LevelProp((x, 2.02 * side, 0.95), (0.1, 4.0, 1.3), 60, name=name))
            place = (x, 4.0 * side, 0.95)
            self.joints.append(
                LevelJoint("hinge", name, at=place, axis=_UP, limits=(-1.7, 1.7), spring=(0.25, 0.6))
            )

    def fence(self, x: float) -> None:
        rails = [Shape("box", (0.05, 1.9, 0.16), at=(0, 0, z)) for z in (-0.1, 0.4)]
        panel = (*rails, *(Shape("box", (0.1, 0.1, 1.2), at=(0, y, 0)) for y in (-0.9, 0.9)))
        for number in range(-3, 4):
            name = f"fence {number}"
            self.props.append(LevelProp((x, 2.0 * number, 0.62), mass=12, shapes=panel, name=name))
            self.joints.append(LevelJoint("weld", name, break_force=3000))

    def seesaw(self, x: float) -> None:
        lean = 0.085
        turn = (0.0, -elementary.sin(lean / 2), 0.0, elementary.cos(lean / 2))
        self.props.append(LevelProp((x, 0, 0.66), (14, 4, 0.12), 1200, orientation=turn, name="seesaw"))
        self.joints.append(LevelJoint("hinge", "seesaw", at=(x + 0.2, 0, 0.66), axis=_LEFT))

    def wrecking_ball(self, x: float) -> None:
        top, lean = 2.4 + _LINKS * _LINK, 1.0
        self.parts += [Box((x, y), (0.6, 0.6, top + 0.2), name="wall") for y in (-9, 9)]
        self.parts.append(Box((x, 0, top + 0.2), (0.6, 18.6, 0.6), name="wall"))
        turn = (elementary.sin(lean / 2), 0.0, 0.0, elementary.cos(lean / 2))

        def along(distance: float) -> tuple[float, float, float]:
            return x, distance * elementary.sin(lean), top - distance * elementary.cos(lean)

        for number in range(_LINKS + 1):
            name, above = f"link {number}", f"link {number - 1}" if number else None
            if number < _LINKS:
                size, middle = (0.14, 0.14, _LINK), along((number + 0.5) * _LINK)
                self.props.append(LevelProp(middle, size, 20, shape="capsule", orientation=turn, name=name))
            else:
                ball = along(number * _LINK + 0.9)
                self.props.append(LevelProp(ball, (1.8,) * 3, 2000, shape="ball", restitution=0.1, name=name))
            self.joints.append(LevelJoint("ball", name, above, at=along(number * _LINK)))

    def sweeper(self, x: float) -> None:
        self.parts.append(Box((x, 0), (0.8, 0.8, 0.45), name="wall"))
        self.props.append(LevelProp((x, 0, 0.75), (0.3, 12, 0.4), 400, name="sweeper"))
        self.joints.append(LevelJoint("hinge", "sweeper", axis=_UP, motor=(0.8, 20_000)))

    def ramps(self, y: float) -> None:
        self.parts += [
            Wedge((70, y), (14, 8, 3.5), name="ramp"),
            Wedge((125, y), (30, 12, 2.5), heading=math.pi, name="ramp"),
        ]
        self.props += [
            LevelProp((165, y + 1.05 * (column - (3 - row) / 2), 0.5 + row), mass=15)
            for row in range(4)
            for column in range(4 - row)
        ]
        self.props.append(LevelProp((30, y + 14), (3, 3, 3), 25, shape="ball", restitution=0.8))

    def dummies(self, x: float, y: float) -> list[Dummy]:
        """A ramp leads up to a row of them, at the top of a flight of stairs."""
        self.parts += [Wedge((x - 14, y), (24, 8, 2.4), name="ramp"), Box((x, y), (4, 8, 2.4))]
        self.parts += [Box((x + 2.2 + 0.4 * i, y), (0.4, 8, 2.2 - 0.2 * i)) for i in range(11)]
        return [Dummy((x + 1.5, y + side, 2.4), heading=math.pi) for side in (-2.4, -0.8, 0.8, 2.4)]

    def lake(self) -> Pool:
        """It stands on the ground, so a car goes in and out over a ramp at either end."""
        x, y = _LAKE_X, _LAKE_Y
        self.parts += [Box((x, y + side * 15.5), (80, 1, _RIM), name="wall") for side in (-1, 1)]
        for side, inward in ((-1, 0.0), (1, math.pi)):
            self.parts.append(Wedge((x + side * 52, y), (24, 32, _RIM), heading=inward, name="garage"))
            self.parts.append(
                Wedge((x + side * 30, y), (20, 30, _RIM), heading=math.pi - inward, name="garage")
            )
        self.props.append(LevelProp((x - 10, y + 6, 2.7), (6, 4, 0.6), 2500, name="raft"))
        self.joints.append(
            LevelJoint("rope", "raft", at=(x - 13, y + 6, 3), to=(x - 18, y + 15, _RIM), length=12)
        )
        self.props += [
            LevelProp((x - 15 + 3 * i, y - 8, 2.9), (0.6, 0.6, 0.9), 60, shape="barrel") for i in range(4)
        ]
        return Pool((x, y), (80, 30, _RIM - 0.3), current=(0.6, 0.0))


def stunt_park() -> Level:
    park = _Park()
    park.gates(30)
    park.fence(55)
    park.seesaw(85)
    park.wrecking_ball(120)
    park.sweeper(155)
    park.ramps(30)
    fixtures = [park.lake(), *park.dummies(50, -20)]
    places = {
        "ramps": (0, 30),
        "lake": (0, _LAKE_Y),
        "stairs": (0, -20),
        "seesaw": (68, 0),
        "wrecking-ball": (102, 0),
    }
    return Level(
        park.parts,
        name="stunt-park",
        spawns=[Marker((0, 0)), *(Marker((-8 * row, side)) for row in (1, 2) for side in (3, -3))],
        markers={name: Marker(at) for name, at in places.items()},
        props=park.props,
        joints=park.joints,
        fixtures=fixtures,
    )
