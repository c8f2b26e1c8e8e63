"""Finds the ground to set something down on, and the pose in which it rests there."""

import math
from typing import Any, NamedTuple

import numpy as np

from fishtail.common.errors import InputError
from fishtail.common.kernels import entry_kernel
from fishtail.common.records import Floats, Ints, Table
from fishtail.common.vectors import UP, ZERO, Quat, Vec3, cross, from_angles, vec
from fishtail.dynamics.decks import box_of
from fishtail.dynamics.tables import PLATFORM, Body, Build
from fishtail.level.level import Level
from fishtail.level.rays import Hit, cast_at_box, cast_at_level
from fishtail.level.terrain import NO_SURFACE, Terrain
from fishtail.level.walking import NO_FACE
from fishtail.spec.chassis import ChassisSpec
from fishtail.world.roster import Roster

_SKY = 2e7  # m: above any level
_STEP_UP = 0.6  # m: ground this far above a given height is still the ground meant
_JUST_PAST = 1e-3
_MOST_FLOORS = 200
_STEEPEST_SLOPE = 2.0


class Floor(NamedTuple):
    height: float
    normal: Vec3
    surface: int
    deck: int  # its row, or -1


class Footing(NamedTuple):
    """A pose of a chassis or a prop, by its centre."""

    centre: Vec3
    orientation: Quat
    surface: int = NO_SURFACE  # none if it is in the air
    ground_velocity: Vec3 = ZERO
    ground_spin: Vec3 = ZERO


class Ground:
    """The level, the platforms and the crates of one group, but for the body being placed."""

    def __init__(self, level: Level, roster: Roster, group: int, placed_id: int) -> None:
        decks = roster.deck_rows()
        if len(decks):
            builds = roster.builds.rows[decks]
            decks = decks[
                ((builds["kind"] == PLATFORM) | (builds["group"] == group)) & (builds["id"] != placed_id)
            ]
        self._level, self._roster, self._decks = level, roster, decks
        self._is_bare = not len(self._decks) and not len(level.terrain.faces)

    def floor_at(self, at: tuple[float, ...], headroom: float) -> Floor | None:
        """The floor under a point. Without a z: the street under a bridge, but never under a mesh."""
        x, y = at[:2]
        chosen, ceiling = None, math.inf
        for _ in range(_MOST_FLOORS):
            floor = self.below(x, y, min(ceiling - _JUST_PAST, _SKY), 2 * _SKY)
            if floor is None:
                break
            is_open = not self._level.is_solid_at((x, y, floor.height + _JUST_PAST))
            if is_open and len(at) == 3:
                chosen = floor
                if floor.height <= at[2] + _STEP_UP:
                    break
            elif is_open:
                chosen = floor if ceiling - floor.height >= headroom else chosen
                if not self._level.is_solid_at((x, y, floor.height - _JUST_PAST)):
                    break
            ceiling = floor.height
        if chosen is None and len(at) == 2:
            raise InputError(
                f"there is no ground at ({x:g}, {y:g}); choose a place on the level, or give a z"
            )
        return chosen

    def below(self, x: float, y: float, z: float, reach: float) -> Floor | None:
        plane = self._level.plane
        if self._is_bare:
            found = plane is not None and 0 <= z - plane.height <= reach
            return (
                Floor(plane.height, UP, self._level.surface_id(plane.surface), -1)
                if plane and found
                else None
            )
        tables: Any = (self._roster.bodies.rows, self._roster.builds.rows)
        origin = np.array([x, y, z])
        distance, normal, surface, deck = _probe(
            self._level.terrain, tables[0], tables[1], self._decks, origin, reach
        )
        if surface == NO_SURFACE:
            return None
        if distance > 1e4:  # From far above, rounding would leave the height a hair off.
            return self.below(x, y, round(z - distance) + 2.0, 4.0)
        return Floor(z - distance, Vec3(*normal), surface, deck)

    def footing(self, chassis: ChassisSpec, at: tuple[float, ...], heading: float) -> Footing:
        """At ride height and tilted to the slope, or level in the air if `at` is higher than that."""
        x, y = at[:2]
        floor = self.floor_at(at, chassis.roof_height)
        if floor is None:
            return Footing(Vec3(*at), from_angles(heading))
        height, climb, camber = self._slope_under(chassis, x, y, heading, floor)
        height += chassis.ride_height * math.hypot(1.0, climb, camber)
        if len(at) == 3 and at[2] > height + _JUST_PAST:
            return Footing(Vec3(*at), from_angles(heading))
        roll = 0.0 if chassis.single_track else math.atan(camber / math.hypot(1.0, climb))
        centre = Vec3(x, y, height)
        return Footing(
            centre,
            from_angles(heading, -math.atan(climb), roll),
            floor.surface,
            *self.motion_of(floor, centre),
        )

    def motion_of(self, floor: Floor, point: Vec3) -> tuple[Vec3, Vec3]:
        if floor.deck < 0:
            return ZERO, ZERO
        deck = self._roster.bodies.rows[floor.deck]
        spin = vec(deck["angular_velocity"])
        return vec(deck["velocity"]) + cross(spin, point - vec(deck["position"])), spin

    def _slope_under(self, chassis: ChassisSpec, x: float, y: float, heading: float, floor: Floor) -> Vec3:
        """The plane through the ground under the wheels: its height, and its slope ahead and to the left."""
        if self._is_bare:
            return Vec3(floor.height, 0.0, 0.0)
        cos, sin = math.cos(heading), math.sin(heading)
        normal = floor.normal if floor.normal.z * _STEEPEST_SLOPE > 1 else UP
        climb, camber = (
            -(normal.x * cos + normal.y * sin) / normal.z,
            (normal.x * sin - normal.y * cos) / normal.z,
        )
        places, rises = [], []
        for axle in chassis.axles:
            for left in (axle.track / 2, -axle.track / 2):
                expected, leeway = floor.height + climb * axle.x + camber * left, _STEP_UP + 0.1 * abs(axle.x)
                found = self.below(
                    x + axle.x * cos - left * sin,
                    y + axle.x * sin + left * cos,
                    expected + leeway,
                    2 * leeway,
                )
                places.append((1.0, axle.x, left))
                rises.append(found.height - expected if found else 0.0)
        correction = np.linalg.lstsq(places, rises)[0] if max(map(abs, rises)) > 1e-6 else np.zeros(3)
        return Vec3(floor.height, climb, camber) + Vec3(*correction.tolist())


@entry_kernel
def _probe(
    terrain: Terrain, bodies: Table[Body], builds: Table[Build], decks: Ints, start: Floats, reach: float
) -> tuple[float, tuple[float, float, float], int, int]:
    down = Vec3(0.0, 0.0, -1.0)
    hit, _ = cast_at_level(terrain, vec(start), down, reach, NO_FACE)
    deck = -1
    for row in decks:
        distance, normal = cast_at_box(box_of(bodies[row], builds[row]), vec(start), down)
        if distance < hit.distance:
            hit, deck = Hit(distance, normal, builds[row].surface), row
    return hit.distance, (hit.normal.x, hit.normal.y, hit.normal.z), hit.surface, deck
