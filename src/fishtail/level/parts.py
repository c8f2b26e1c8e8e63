"""The pieces that a level is put together from."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from fishtail.common import checks
from fishtail.common.errors import LevelError, brief, unknown_name
from fishtail.compute import elementary

MAX_TRIANGLES = 5_000_000

Triangles = NDArray[np.int32]


def _set_fields(part: object, **fields: Any) -> None:
    """Replace a frozen part's fields with their checked forms."""
    for name, value in fields.items():
        if isinstance(value, np.ndarray):
            value.flags.writeable = False
        object.__setattr__(part, name, value)


@dataclass(frozen=True)
class Plane:
    """Endless flat ground at z = `height` metres. A level can have one."""

    height: float = 0.0
    surface: str = "tarmac"

    def __post_init__(self) -> None:
        limit = checks.MAX_COORDINATE
        _set_fields(self, height=checks.number("a plane's height", self.height, -limit, limit))


@dataclass(frozen=True)
class Solid:
    """A convex block. `at` is the middle of its base, and `size` its length, width and height."""

    _FIRST_TRIANGLES: ClassVar[tuple[int, ...]]  # of each face

    at: tuple[float, ...]
    size: tuple[float, ...]
    _: KW_ONLY
    heading: float = 0.0
    surface: str = "concrete"
    name: str = ""
    collides: bool = True  # if not, it is only there to be seen

    def __post_init__(self) -> None:
        _set_fields(
            self,
            at=checks.vector("at", self.at),
            size=checks.numbers("size", self.size, (3,), 0.001, 1e5),
            heading=checks.number("heading", self.heading),
            name=str(self.name),
            collides=bool(self.collides),
        )

    def geometry(self) -> tuple[NDArray[np.float64], Triangles]:
        """The (n, 3) vertices in the world, and the (m, 3) triangles, wound to face outward."""
        corners, triangles = self._unit_shape()
        cos, sin = elementary.cos(self.heading), elementary.sin(self.heading)
        x, y, z = (np.array(corners) * self.size).T
        turned = np.column_stack([x * cos - y * sin, x * sin + y * cos, z])
        return turned + self.at, np.array(triangles, dtype=np.int32)

    def _unit_shape(self) -> tuple[list[tuple[float, float, float]], list[tuple[int, int, int]]]:
        raise NotImplementedError


_BASE = [(-0.5, -0.5, 0.0), (0.5, -0.5, 0.0), (0.5, 0.5, 0.0), (-0.5, 0.5, 0.0)]


def _fan(*faces: tuple[int, ...]) -> list[tuple[int, int, int]]:
    return [(face[0], face[i], face[i + 1]) for face in faces for i in range(1, len(face) - 1)]


class Box(Solid):
    """A solid block, such as a wall, a building or a deck.

    `at` is the middle of its base, and `size` is its length, width and height, in metres. `heading` turns it
    about z, in radians. A `name` such as "building" chooses how it is drawn. With `collides=False` it is only
    drawn.
    """

    _FIRST_TRIANGLES = (0, 2, 4, 6, 8, 10)

    def _unit_shape(self) -> tuple[list[tuple[float, float, float]], list[tuple[int, int, int]]]:
        sides = [(i, (i + 1) % 4, (i + 1) % 4 + 4, i + 4) for i in range(4)]
        return _BASE + [(x, y, 1.0) for x, y, _ in _BASE], _fan((3, 2, 1, 0), (4, 5, 6, 7), *sides)


class Wedge(Solid):
    """A solid ramp that climbs along its `heading`, and ends in a wall. The arguments are those of `Box`."""

    _FIRST_TRIANGLES = (0, 2, 4, 6, 7)

    def _unit_shape(self) -> tuple[list[tuple[float, float, float]], list[tuple[int, int, int]]]:
        faces = _fan((3, 2, 1, 0), (0, 4, 5, 3), (1, 2, 5, 4), (0, 1, 4), (2, 3, 5))
        return [*_BASE, (0.5, -0.5, 1.0), (0.5, 0.5, 1.0)], faces


@dataclass(frozen=True)
class Escalator(Wedge):
    """A `Wedge` that, in a city, carries whoever stands on it in its `direction`, "up" or "down"."""

    direction: str = field(default="up", kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.direction not in ("up", "down"):
            raise LevelError(unknown_name("direction", self.direction, ("up", "down")))


class Art(msgspec.Struct, frozen=True):
    """How a mesh from a glTF file is drawn. It plays no part in the physics."""

    model: bytes  # a GLB that needs no other file
    matrix: tuple[float, ...]  # the model's three axes in the world, and then its origin
    drawn: tuple[int, ...]  # among the model's primitives
    bare: tuple[tuple[int, int], ...]  # the spans of the mesh's triangles that have their surface's colour

    def __repr__(self) -> str:
        return f"<Art of {len(self.model):,} bytes>"


@dataclass(frozen=True, eq=False)
class Mesh:
    """A triangle mesh that is solid from both sides.

    `vertices` has the shape (n, 3), in metres with z up. `triangles` is (m, 3) indices into it. `surface` is
    one name, or a list of names that `face_surfaces` indexes for each triangle. Raises `LevelError` for a
    wrong shape or an index out of range. A mesh from a glTF file has its textures and colours in `art`.
    """

    vertices: NDArray[np.float64]
    triangles: Triangles
    surface: str | tuple[str, ...] = "tarmac"
    face_surfaces: Triangles | None = None
    art: Art | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if self.art is not None:
            if not isinstance(self.art, Art):
                raise LevelError(f"art must be that of an imported mesh, got {brief(self.art)}")
            checks.numbers("the matrix of its art", self.art.matrix, (12,), -1e12, 1e12)
        vertices = checks.finite_array("vertices", self.vertices)
        if vertices.ndim != 2 or vertices.shape[1] != 3:
            raise LevelError(f"vertices must have the shape (n, 3), got {vertices.shape}")
        triangles = _indices("triangles", self.triangles, len(vertices))
        if triangles.ndim != 2 or triangles.shape[1] != 3 or not len(triangles):
            raise LevelError(f"triangles must have the shape (n, 3) with n above 0, got {triangles.shape}")
        _set_fields(self, vertices=vertices, triangles=triangles)
        if self.face_surfaces is not None:
            names = (self.surface,) if isinstance(self.surface, str) else tuple(self.surface)
            faces = _indices("face_surfaces", self.face_surfaces, len(names))
            if faces.shape != (len(triangles),):
                raise LevelError(f"face_surfaces must have one index for each of {len(triangles)} triangles")
            _set_fields(self, surface=names, face_surfaces=faces)

    def geometry(self) -> tuple[NDArray[np.float64], Triangles]:
        """The (n, 3) vertices and the (m, 3) triangles, as read-only arrays."""
        return self.vertices, self.triangles


@dataclass(frozen=True, eq=False)
class Heights:
    """A height field centred on the origin, of at least 2 by 2 samples that are `cell` metres apart.

    `heights[i, j]` is in metres, with i along x and j along y. There is no ground beyond its edge.
    """

    heights: NDArray[np.float64]
    cell: float
    surface: str = "tarmac"

    def __post_init__(self) -> None:
        heights = checks.finite_array("heights", self.heights)
        if heights.ndim != 2 or min(heights.shape) < 2:
            raise LevelError(f"heights must be a grid of at least 2 by 2, got the shape {heights.shape}")
        if 2 * (heights.shape[0] - 1) * (heights.shape[1] - 1) > MAX_TRIANGLES:
            raise LevelError(
                f"heights of the shape {heights.shape} pass the limit of {MAX_TRIANGLES:,} triangles"
            )
        widest = checks.MAX_COORDINATE / max(heights.shape)
        _set_fields(self, heights=heights, cell=checks.number("cell", self.cell, 0.001, widest))

    def geometry(self) -> tuple[NDArray[np.float64], Triangles]:
        """The (n, 3) vertices and the (m, 3) triangles, two for each cell."""
        x, y = ((np.arange(count) - (count - 1) / 2) * self.cell for count in self.heights.shape)
        vertices = np.stack([*np.meshgrid(x, y, indexing="ij"), self.heights], axis=-1).reshape(-1, 3)
        grid = np.arange(len(vertices), dtype=np.int32).reshape(self.heights.shape)
        a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
        return vertices, np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


Part = Plane | Solid | Mesh | Heights


def colliding(parts: Iterable[Part]) -> list[Solid | Mesh | Heights]:
    """The parts that have collision triangles."""
    return [part for part in parts if not isinstance(part, Plane) and getattr(part, "collides", True)]


def _indices(name: str, value: Any, count: int) -> Triangles:
    array = checks.finite_array(name, value, 2**31)
    if array.size > 3 * MAX_TRIANGLES:
        raise LevelError(f"{name} passes the limit of {MAX_TRIANGLES:,} triangles")
    wrong = (array < 0) | (array >= count) | (array != np.floor(array))
    if wrong.any():
        raise LevelError(f"{name} must hold whole numbers from 0 to {count - 1}, got {array[wrong][0]:g}")
    return array.astype(np.int32)
