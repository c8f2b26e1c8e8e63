"""The convex shapes that a compound prop is put together from."""

import math
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, get_args

import numpy as np

from fishtail.common import checks
from fishtail.common.errors import InputError, brief, unknown_name
from fishtail.compute import elementary
from fishtail.compute.records import Floats
from fishtail.spec.chassis import MAX_HULL_POINTS
from fishtail.spec.shapes import Hull, Point, barrel_hull, box_hull, cone_hull

ShapeKind = Literal["box", "ball", "capsule", "barrel", "cone", "hull"]

MAX_PARTS = 64
LEAST_SIZE, GREATEST_SIZE = 0.01, 100.0  # m

_ROUND_AXES = {"box": 1, "hull": 1, "ball": 3}
_KEPT_POINTS = 40  # of a hull that has too many
_THINNEST = 1e-3  # of a hull's greatest extent


@dataclass(frozen=True)
class Shape:
    """One part of a compound prop: a "box", "ball", "capsule", "barrel", "cone" or "hull".

    `size` is its length, width and height in m, with a round one standing along z. A ball takes a diameter
    too. For a hull, give its points instead. `at` and `orientation`, a quaternion, are in the prop's frame.
    """

    kind: ShapeKind
    size: tuple[float, ...]
    at: Point = (0.0, 0.0, 0.0)
    orientation: tuple[float, ...] | None = None
    _: KW_ONLY
    points: Hull | None = None
    """A hull's own. Of more than 64, the outermost are kept."""

    def __post_init__(self) -> None:
        if self.kind not in get_args(ShapeKind):
            raise InputError(unknown_name("kind of shape", self.kind, get_args(ShapeKind)))
        size: Any = self.size
        if self.kind == "hull":
            points = checked_hull(size if self.points is None else self.points)
            object.__setattr__(self, "points", tuple(map(tuple, points.tolist())))
            size = np.ptp(points, axis=0).tolist()
        elif self.points is not None:
            raise InputError(f"a {self.kind} takes no points")
        elif self.kind == "ball" and np.ndim(checks.finite_array("size", size)) == 0:
            size = (size,) * 3
        object.__setattr__(self, "size", checked_size(self.kind, size))
        object.__setattr__(self, "at", checks.numbers("at", self.at, (3,), -GREATEST_SIZE, GREATEST_SIZE))
        object.__setattr__(self, "orientation", checked_orientation(self.orientation))


def checked_parts(given: Any) -> tuple[Shape, ...]:
    shapes = tuple(given) if isinstance(given, Iterable) else (given,)
    if not (1 <= len(shapes) <= MAX_PARTS and all(isinstance(shape, Shape) for shape in shapes)):
        raise InputError(f"shapes must be a list of 1 to {MAX_PARTS} of Shape, got {brief(given)}")
    return shapes


def checked_size(kind: str, given: Any) -> tuple[float, ...]:
    size = checks.numbers("size", given, (3,), LEAST_SIZE, GREATEST_SIZE)
    if len(set(size[: _ROUND_AXES.get(kind, 2)])) > 1:
        raise InputError(f"a {kind} is round, so its size must repeat its diameter; got {size}")
    if kind == "capsule" and size[2] < size[0]:
        raise InputError(
            f"a capsule's height includes its two ends, so it is at least its diameter; got {size}"
        )
    return size


def checked_orientation(given: Any) -> tuple[float, ...] | None:
    if given is None:
        return None
    turn = checks.numbers("orientation", given, (4,))
    if (size := math.hypot(*turn)) < 1e-9:
        raise InputError("an orientation is a quaternion (x, y, z, w), and must not be all zeros")
    return turn if abs(size - 1) < 1e-12 else tuple(part / size for part in turn)


def checked_hull(given: Any) -> Floats:
    points = checks.finite_array("a hull's points", given, GREATEST_SIZE)
    if points.ndim != 2 or points.shape[1] != 3 or len(points) < 4:
        raise InputError(f"a hull takes at least four points of three numbers, got {brief(given)}")
    if len(points) > MAX_HULL_POINTS:
        points = _outermost(points)
    spreads = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    if not spreads[-1] > _THINNEST * spreads[0]:
        raise InputError("a hull's points must not lie in one plane")
    return points


def _outermost(points: Floats) -> Floats:
    """The furthest along each axis and diagonal, and along other directions spread evenly between them."""
    cube = [way for way in np.subtract(list(np.ndindex(3, 3, 3)), 1) if way.any()]
    heights = np.linspace(-0.93, 0.93, _KEPT_POINTS - len(cube))
    spiral = [
        (math.sqrt(1 - z * z) * elementary.cos(2.4 * i), math.sqrt(1 - z * z) * elementary.sin(2.4 * i), z)
        for i, z in enumerate(heights)
    ]
    scaled = points / np.maximum(np.ptp(points, axis=0), 1e-9)
    return points[sorted({int((scaled * way).sum(axis=1).argmax()) for way in (*cube, *spiral)})]


def core_of(shape: Shape) -> tuple[Hull, float]:
    """In its own frame, the points whose hull it is once that is grown by the radius."""
    x, y, z = shape.size
    if shape.kind in ("ball", "capsule"):
        return (((0.0, 0.0, (x - z) / 2), (0.0, 0.0, (z - x) / 2)) if z > x else ((0.0, 0.0, 0.0),)), x / 2
    return shape.points or {"box": box_hull, "barrel": barrel_hull, "cone": cone_hull}[shape.kind](
        (x, y, z)
    ), 0.0
