"""The parts, spawns and routes from one file or road, before they are compiled into a level."""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from fishtail.compute import array_math, elementary
from fishtail.compute.records import Floats
from fishtail.level.fixtures import Fixture
from fishtail.level.joints import LevelJoint
from fishtail.level.level import STANDARD_GRAVITY, Level, Marker
from fishtail.level.parts import Art, Heights, Mesh, Part, Plane
from fishtail.level.props import LevelProp
from fishtail.level.routes import Route, route_fields
from fishtail.level.surfaces import Surface
from fishtail.level.top_view import starting_place


@dataclass
class Piece:
    parts: list[Part] = field(default_factory=list)
    spawns: list[Marker] = field(default_factory=list)
    markers: dict[str, Marker] = field(default_factory=dict)
    routes: dict[str, Route] = field(default_factory=dict)
    props: list[LevelProp] = field(default_factory=list)
    surfaces: list[Surface] = field(default_factory=list)
    fixtures: list[Fixture] = field(default_factory=list)
    joints: list[LevelJoint] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was assumed, for `fishtail level` to show
    files: list[Path] = field(default_factory=list)  # that it was read from
    name: str = ""
    gravity: float = STANDARD_GRAVITY
    has_guessed_route: bool = False  # which gives way to any other in a level file

    @classmethod
    def of(cls, level: Level) -> "Piece":
        return cls(
            list(level.parts),
            list(level.spawns),
            dict(level.markers),
            dict(level.routes),
            list(level.props),
            fixtures=list(level.fixtures),
            joints=list(level.joints),
            name=level.name,
            gravity=level.gravity,
        )

    def level(self, name: str) -> Level:
        """Compiled, and called `name` unless it has a name of its own."""
        level = Level(
            self.parts,
            name=self.name or name,
            gravity=self.gravity,
            spawns=self.spawns,
            markers=self.markers,
            routes=self.routes,
            props=self.props,
            surfaces=self.surfaces,
            fixtures=self.fixtures,
            joints=self.joints,
        )
        if not self.spawns:
            level.spawns = (starting_place(level),)
        return level

    def placed(self, at: tuple[float, float, float], heading: float) -> "Piece":
        """Turned about its origin by `heading`, which is then moved to `at`."""
        if not heading and not any(at):
            return self
        move = _Placement(at, heading)
        return dataclasses.replace(
            self,
            parts=[move.part(part) for part in self.parts],
            spawns=[move.marker(spawn) for spawn in self.spawns],
            markers={name: move.marker(marker) for name, marker in self.markers.items()},
            routes={
                name: Route(**{**route_fields(route), "points": move.points(route.points)})
                for name, route in self.routes.items()
            },
            props=[
                dataclasses.replace(prop, at=tuple(move.points(prop.at)), heading=prop.heading + heading)
                for prop in self.props
            ],
            fixtures=[fixture._moved(move.points, heading) for fixture in self.fixtures],
            joints=[move.joint(joint) for joint in self.joints],
        )


@dataclass(frozen=True)
class _Placement:
    at: tuple[float, float, float]
    heading: float

    def points(self, points: ArrayLike) -> Floats:
        given = np.asarray(points, dtype=np.float64)
        size = given.shape[-1]
        cos, sin = elementary.cos(self.heading), elementary.sin(self.heading)
        turn = np.array([[cos, sin, 0.0], [-sin, cos, 0.0], [0.0, 0.0, 1.0]])
        moved: Floats = array_math.matmul(given, turn[:size, :size]) + self.at[:size]
        return moved

    def marker(self, marker: Marker) -> Marker:
        return Marker(tuple(self.points(marker.at)), marker.heading + self.heading)

    def joint(self, joint: LevelJoint) -> LevelJoint:
        moved = {name: tuple(self.points(at)) for name in ("at", "to") if (at := getattr(joint, name))}
        axis = joint.axis and tuple(self.points(joint.axis) - self.at)
        return dataclasses.replace(joint, axis=axis, **cast(Any, moved))

    def art(self, art: Art) -> Art:
        rows = self.points(np.reshape(art.matrix, (4, 3)))
        rows[:3] -= self.at
        return msgspec.structs.replace(art, matrix=tuple(rows.ravel().tolist()))

    def part(self, part: Part) -> Part:
        if isinstance(part, Plane):
            return Plane(part.height + self.at[2], part.surface)
        if isinstance(part, Heights):
            part = Mesh(*part.geometry(), part.surface)
        if isinstance(part, Mesh):
            return dataclasses.replace(
                part, vertices=self.points(part.vertices), art=part.art and self.art(part.art)
            )
        return dataclasses.replace(part, at=tuple(self.points(part.at)), heading=part.heading + self.heading)
