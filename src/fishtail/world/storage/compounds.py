"""The collision shape and the mass of a prop that is made of `Shape`s, all of one density."""

import math
from typing import NamedTuple

import numpy as np

from fishtail.collision.shapes import BALL, CAPSULE, HULL, ConvexShape, hull_faces
from fishtail.compute.elementary import atan2, square
from fishtail.compute.records import Floats
from fishtail.compute.vectors import Quat, Vec3, axes_of, compose, normalised, rotation_by, to_world
from fishtail.spec.compounds import Shape, core_of
from fishtail.spec.shapes import Hull, Point, box_hull

_UNTURNED = Quat(0.0, 0.0, 0.0, 1.0)
_MOST_SWEEPS = 12


class Compound(NamedTuple):
    shape: ConvexShape  # about the centre of mass
    centre_of_mass: Vec3
    inertia: Point  # for each kg, about the principal axes
    principal_axes: Quat
    thinnest: float  # of its parts


def placed_core(shape: Shape) -> tuple[Floats, float]:
    """`core_of`, in the prop's frame."""
    (points, rounding), axes = core_of(shape), axes_of(Quat(*shape.orientation or _UNTURNED))
    return np.array([to_world(axes, Vec3(*point)) + Vec3(*shape.at) for point in points]), rounding


def bounds_of(shapes: tuple[Shape, ...]) -> tuple[Floats, Floats]:
    """The low and the high corner of the box round them."""
    corners = np.concatenate(
        [points + side * r for points, r in map(placed_core, shapes) for side in (-1, 1)]
    )
    return corners.min(axis=0), corners.max(axis=0)


def size_of(shapes: tuple[Shape, ...]) -> Point:
    low, high = bounds_of(shapes)
    x, y, z = (high - low).tolist()
    return x, y, z


def compound_of(shapes: tuple[Shape, ...]) -> Compound:
    cores = [placed_core(shape) for shape in shapes]
    volume, first, second = map(sum, zip(*(_moments(*core) for core in cores), strict=True))
    centre = np.asarray(first) / volume
    spread = np.asarray(second) / volume - np.outer(centre, centre)
    turn, (x, y, z) = _diagonalised(spread)
    parts = tuple(
        ConvexShape(_as_hull(points - centre), r, HULL if not r else CAPSULE if len(points) > 1 else BALL)
        for points, r in cores
    )
    low, high = bounds_of(shapes)
    box = _as_hull(np.array(box_hull(tuple(high - low))) + (low + high) / 2 - centre)
    form = HULL if all(part.form == HULL for part in parts) else CAPSULE
    whole = ConvexShape(box, 0.0, form, parts) if len(parts) > 1 else parts[0]
    if whole.form == BALL:
        whole = whole._replace(points=((0.0, 0.0, 0.0),))
    thinnest = min(min(shape.size) for shape in shapes)
    return Compound(whole, Vec3(*centre.tolist()), (y + z, x + z, x + y), turn, thinnest)


def _as_hull(points: Floats) -> Hull:
    return tuple(map(tuple, points.tolist()))


def _moments(points: Floats, radius: float) -> tuple[float, Floats, Floats]:
    """The integrals of 1, r and r r^T over its volume."""
    middle = points.mean(axis=0)
    if radius:
        axis = points[-1] - middle
        half = math.hypot(*axis)
        along = np.outer(axis, axis) / (square(half) or 1.0)
        ball, tube = 4 / 3 * math.pi * radius * radius * radius, 2 * half * math.pi * square(radius)
        across = ball * square(radius) / 5 + tube * square(radius) / 4
        lengthways = (
            ball * (square(radius) / 5 + square(half) + 0.75 * half * radius) + tube * square(half) / 3
        )
        volume, first, second = ball + tube, np.zeros(3), across * (np.eye(3) - along) + lengthways * along
    else:
        fans = [
            (face[0], face[i], face[i + 1]) for face in hull_faces(points) for i in range(1, len(face) - 1)
        ]
        corners = np.array(fans) - middle
        volumes, sums = (
            (np.cross(corners[:, 0], corners[:, 1]) * corners[:, 2]).sum(axis=1) / 6,
            corners.sum(axis=1),
        )
        products = (corners[..., None] * corners[..., None, :]).sum(axis=1) + sums[:, :, None] * sums[:, None]
        volume, first = float(volumes.sum()), (volumes[:, None] * sums).sum(axis=0) / 4
        second = (volumes[:, None, None] * products).sum(axis=0) / 20
    shift = np.outer(first, middle)
    return volume, first + volume * middle, second + shift + shift.T + volume * np.outer(middle, middle)


def _diagonalised(matrix: Floats) -> tuple[Quat, list[float]]:
    """By Jacobi's rotations, which turn as little as they can, and need no LAPACK."""
    turn = _UNTURNED
    for step in range(3 * _MOST_SWEEPS):
        axes = np.array(axes_of(turn))
        seen = (axes[:, None, :, None] * matrix * axes[None, :, None, :]).sum(axis=(2, 3))
        about, i, j = step % 3, (step + 1) % 3, (step + 2) % 3
        if abs(seen[i, j]) > 1e-9 * np.trace(seen):
            side = math.copysign(1.0, seen[i, i] - seen[j, j])
            angle = float(atan2(2 * seen[i, j] * side, abs(seen[i, i] - seen[j, j]))) / 2
            turn = normalised(
                compose(turn, rotation_by(Vec3(*(angle * (axis == about) for axis in range(3)))))
            )
    return turn, seen.diagonal().tolist()
