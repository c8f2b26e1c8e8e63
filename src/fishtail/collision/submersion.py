"""How much of a shape is under a plane, and where the middle of that part is."""

import math
from typing import NamedTuple

from fishtail.collision.shapes import BALL, HULL, ShapeRange, Shapes
from fishtail.compute import elementary
from fishtail.compute.kernels import kernel
from fishtail.compute.simd import lane
from fishtail.compute.spans import window
from fishtail.compute.vectors import ZERO, Vec3, absolute, clamp, cross, dot, length, vec

_CAPSULE_BALLS = 6
_ROUND_SHARE = 16 * elementary.sin(math.tau / 16) / math.tau  # of a circle, that its polygon fills


class Submerged(NamedTuple):
    volume: float
    moment: Vec3  # that volume times its middle


@kernel
def submerged_shape(shapes: Shapes, row: int, up: Vec3, level: float) -> Submerged:
    """The plane is at `level` along `up`, in the shape's frame."""
    whole, volume, moment = shapes.ranges[row], 0.0, ZERO
    for part in window(shapes.ranges, whole.first_part, whole.parts):
        reach = length(absolute(vec(part.box_centre)) + vec(part.box_half))
        height = min(level - dot(vec(part.at), up), reach)
        own = _of_hull(shapes, part, up, height) if part.triangles else _of_round(shapes, part, up, height)
        volume, moment = volume + own.volume, moment + own.moment + vec(part.at) * own.volume
    return Submerged(volume, moment)


@kernel
def _of_hull(shapes: Shapes, part: ShapeRange, up: Vec3, level: float) -> Submerged:
    """By tetrahedra from a point of the plane to each triangle's wet part. The waterline then adds none."""
    apex, volume, moment = up * level, 0.0, ZERO
    end = part.corners + part.corner_rows
    for corner in range(end - 3 * part.triangles, end, 3):
        first, last, count = ZERO, ZERO, 0
        for step in range(6):
            point = vec(shapes.corners[corner + step // 2].at) - apex
            ahead = vec(shapes.corners[corner + (step // 2 + 1) % 3].at) - apex
            height, next_height = dot(point, up), dot(ahead, up)
            if step % 2 and (height < 0.0) != (next_height < 0.0):
                point += (ahead - point) * (height / (height - next_height))
            elif step % 2 or height >= 0.0:
                continue
            own = dot(first, cross(last, point)) / 6.0 if count > 1 else 0.0
            volume, moment = volume + own, moment + (apex + (first + last + point) * 0.25) * own
            first, last, count = first if count else point, point, count + 1
    scale = 1.0 if part.form == HULL else 1.0 / _ROUND_SHARE
    return Submerged(volume * scale, moment * scale)


@kernel
def _of_round(shapes: Shapes, part: ShapeRange, up: Vec3, level: float) -> Submerged:
    """A capsule counts as balls along its axis, which share its volume."""
    radius, start, way, count = part.radius, ZERO, ZERO, 1
    if part.form != BALL:
        ends, count = vec(shapes.vertices[part.vertices].at), _CAPSULE_BALLS
        start, way = lane(ends, 0), lane(ends, 1) - lane(ends, 0)
    share, volume, moment = (1.0 + 0.75 * length(way) / radius) / count, 0.0, ZERO
    for number in range(count):
        centre = start + way * (number / max(count - 1, 1))
        depth = clamp(level - dot(centre, up) + radius, 0.0, 2.0 * radius)
        cap = share * math.pi * depth**2 * (radius - depth / 3.0)
        below = 0.75 * (2.0 * radius - depth) ** 2 / (3.0 * radius - depth)
        volume, moment = volume + cap, moment + (centre - up * below) * cap
    return Submerged(volume, moment)


@kernel
def submerged_box(centre: Vec3, half: Vec3, up: Vec3, level: float) -> Submerged:
    """Roughly, as sixteen upright columns that each fill evenly."""
    cell = Vec3(half.x / 4, half.y / 4, half.z)
    reach, volume, moment = dot(absolute(up), cell), 0.0, ZERO
    for number in range(16):
        middle = centre + Vec3((number // 4 - 1.5) * 2 * cell.x, (number % 4 - 1.5) * 2 * cell.y, 0.0)
        share = clamp(0.5 + (level - dot(middle, up)) / (2.0 * reach), 0.0, 1.0)
        own = share * 8.0 * cell.x * cell.y * cell.z
        volume, moment = volume + own, moment + (middle - up * (reach * (1.0 - share))) * own
    return Submerged(volume, moment)
