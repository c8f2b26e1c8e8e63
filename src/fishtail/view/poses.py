"""Converts a `render_pose` to the conventions of other engines."""

import math
from collections.abc import Iterable

Triple = tuple[float, float, float]
PoseLike = tuple[Iterable[float], Iterable[float]]


def to_panda(pose: PoseLike) -> tuple[Triple, Triple]:
    """Convert a `render_pose` to the arguments of `NodePath.set_pos_hpr`, with angles in degrees.

    It is for a model that faces +y, as Panda3D's do.
    """
    x, y, z = map(float, pose[0])
    heading, pitch, roll = _angles(pose[1])
    return (x, y, z), (heading - 90.0, -pitch, roll)


def to_ursina(pose: PoseLike) -> tuple[Triple, Triple]:
    """Convert a `render_pose` to an Ursina `Entity`'s `position` and `rotation`, in degrees.

    It is for a model that faces +z. Fishtail's y becomes Ursina's z.
    """
    x, y, z = map(float, pose[0])
    heading, pitch, roll = _angles(pose[1])
    return (x, z, y), (pitch, 90.0 - heading, roll)


def to_screen(
    pose: PoseLike, scale: float, origin: Iterable[float] = (0.0, 0.0)
) -> tuple[tuple[float, float], float]:
    """Convert a `render_pose` to a pixel and an angle in degrees, for a top-down view.

    The angle is for `pygame.transform.rotate` of a sprite that faces right. `scale` is in pixels per metre,
    and `origin` is the pixel of the world's origin.
    """
    (x, y, _), (left, top) = map(float, pose[0]), origin
    return (left + x * scale, top - y * scale), _angles(pose[1])[0]


def _angles(orientation: Iterable[float]) -> Triple:
    """Heading, pitch and roll in degrees, as a vehicle shows them."""
    x, y, z, w = map(float, orientation)
    # From half-angle sums, which stay exact with the nose straight up, as a spinning wheel's often is.
    plus, minus = math.atan2(z + x, w - y), math.atan2(z - x, w + y)
    pitch = 2 * math.atan2(math.hypot(w + y, z - x), math.hypot(w - y, z + x)) - math.pi / 2
    heading, roll = (math.remainder(angle, math.tau) for angle in (plus + minus, plus - minus))
    return math.degrees(heading), math.degrees(pitch), math.degrees(roll)
