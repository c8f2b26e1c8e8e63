"""A level: the fixed ground, with its spawn points, markers, routes and loose props."""

import collections
import dataclasses
import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fishtail.collision.quadtree import build_index, face_table
from fishtail.collision.terrain import NO_SOLID, SOLID_PLANES, Material, SolidPlane, Terrain, Water
from fishtail.common import checks
from fishtail.common.errors import LevelError, brief, unknown_name
from fishtail.compute import elementary
from fishtail.compute.records import Floats
from fishtail.level.fixtures import MAX_FIXTURES, Fixture, Pool
from fishtail.level.joints import LevelJoint
from fishtail.level.parts import MAX_TRIANGLES, Heights, Mesh, Part, Plane, Solid, Triangles, colliding
from fishtail.level.props import LevelProp
from fishtail.level.routes import Route, Routes
from fishtail.level.surfaces import BUILT_IN_SURFACES, Surface

STANDARD_GRAVITY = 9.81
MAX_GRAVITY = 100.0


@dataclass(frozen=True)
class Marker:
    """A named place or a spawn point: `at` in metres, and `heading` in radians anticlockwise from +x.

    If `at` has no z, the place is on the ground.
    """

    at: tuple[float, ...]
    heading: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "at", checks.numbers("at", self.at, (2, 3)))
        object.__setattr__(self, "heading", checks.number("heading", self.heading))


def _water_row(pool: Pool) -> tuple[Any, ...]:
    top, half = np.add(pool.at, (0, 0, pool.size[2])), np.divide(pool.size, 2)
    return top, half, elementary.cos(pool.heading), elementary.sin(pool.heading), (*pool.current, 0.0)


class Level:
    """Static ground made of `parts`: at most one `Plane`, and any `Box`, `Wedge`, `Mesh` or `Heights`.

    A level never changes, so any number of worlds can share it. `gravity` is in m/s². `spawns` are where
    vehicles start, by default the origin. `markers` and `routes` are by name, and the first route is the main
    one. Each new world gets its own `props`. `surfaces` add to the built-in surfaces, or replace those of the
    same name. `fixtures` are for a `City`. Every argument is also an attribute.

    Raises `LevelError` for an unknown surface, an item of the wrong type, or over 5,000,000 triangles.
    """

    def __init__(
        self,
        parts: Iterable[Part],
        *,
        name: str = "level",
        gravity: float = STANDARD_GRAVITY,
        spawns: Iterable[Marker] = (),
        markers: Mapping[str, Marker] | None = None,
        routes: Mapping[str, Route] | None = None,
        props: Iterable[LevelProp] = (),
        surfaces: Iterable[Surface] = (),
        fixtures: Iterable[Fixture] = (),
        joints: Iterable[LevelJoint] = (),
    ) -> None:
        self.name = checks.text("a level's name", name)
        self.gravity = checks.number("gravity", gravity, 0, MAX_GRAVITY)
        self.parts = _all_of(Part, "parts", "a Plane, Box, Wedge, Mesh or Heights", parts)
        self.spawns: tuple[Marker, ...] = _all_of(Marker, "spawns", "a Marker", spawns) or (Marker((0, 0)),)
        self.markers: Mapping[str, Marker] = MappingProxyType(dict(markers or {}))
        _all_of(Marker, "markers", "a Marker", self.markers.values())
        self.routes = Routes(routes or {})
        _all_of(Route, "routes", "a Route", self.routes.values())
        self.props: tuple[LevelProp, ...] = _all_of(LevelProp, "props", "a LevelProp", props)
        self.joints: tuple[LevelJoint, ...] = _all_of(LevelJoint, "joints", "a LevelJoint", joints)
        _check_names(self.props, self.joints)
        self.fixtures: tuple[Fixture, ...] = _all_of(Fixture, "fixtures", "such as a Ladder", fixtures)
        if len(self.fixtures) > MAX_FIXTURES:
            raise LevelError(f"the level passes the limit of {MAX_FIXTURES:,} fixtures")
        known = (*BUILT_IN_SURFACES, *_all_of(Surface, "surfaces", "a Surface", surfaces))
        self.surfaces: tuple[Surface, ...] = tuple({surface.name: surface for surface in known}.values())
        planes = [part for part in self.parts if isinstance(part, Plane)]
        if len(planes) > 1:
            raise LevelError("a level can have only one Plane")
        self.plane = planes[0] if planes else None
        self.terrain = self._compile()

    @classmethod
    def from_heights(
        cls, heights: ArrayLike, cell: float, *, surface: str = "tarmac", **options: Any
    ) -> "Level":
        """A level of one height field, centred on the origin. `options` are those of `Level`.

        `heights[i, j]` is in metres, with i along x and j along y. Samples are `cell` metres apart.
        """
        grid: Any = heights
        return cls([Heights(grid, cell, surface)], **options)

    @classmethod
    def from_mesh(
        cls, vertices: ArrayLike, triangles: ArrayLike, *, surface: str = "tarmac", **options: Any
    ) -> "Level":
        """A level of one triangle mesh. `options` are those of `Level`.

        `vertices` has the shape (n, 3), in metres with z up. `triangles` is (m, 3) indices into it.
        """
        arrays: Any = (vertices, triangles)
        return cls([Mesh(arrays[0], arrays[1], surface)], **options)

    def __repr__(self) -> str:
        return f"<Level {self.name!r} of {len(self.terrain.faces)} triangles>"

    def __deepcopy__(self, memo: object) -> "Level":
        """It never changes. Gymnasium copies the arguments of an environment."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """For another process, such as a worker of a pool, which builds its own index."""
        options = {
            key: getattr(self, key) for key in ("name", "gravity", "spawns", "props", "surfaces", "joints")
        }
        options |= {"markers": dict(self.markers), "routes": dict(self.routes), "fixtures": self.fixtures}
        return functools.partial(Level, **options), (self.parts,)

    def surface_id(self, name: object) -> int:
        """The index in `surfaces` of the surface called `name`. Raises `LevelError` if there is none."""
        names = [surface.name for surface in self.surfaces]
        if not isinstance(name, str) or name not in names:
            raise LevelError(unknown_name("surface", name, names))
        return names.index(name)

    def is_solid_at(self, point: ArrayLike) -> bool:
        """Whether (x, y, z) is inside a box or a wedge, or under the plane. Meshes have no inside."""
        place = np.asarray(point, dtype=np.float64)
        if self.plane and place[2] < self.plane.height:
            return True
        planes = np.asarray(self.terrain.solids).reshape(-1, SOLID_PLANES)
        return bool(((planes["normal"] * place).sum(axis=2) < planes["offset"]).all(axis=1).any())

    def _compile(self) -> Terrain:
        nothing = np.zeros(0, np.int32)
        vertices, triangles, surfaces, owners = (
            [np.zeros((0, 3))],
            [nothing.reshape(0, 3)],
            [nothing],
            [nothing],
        )
        solids: list[Any] = []
        vertex_count = triangle_count = 0
        for part in colliding(self.parts):
            corners, indices = part.geometry()
            vertices.append(corners)
            triangles.append(indices + vertex_count)
            surfaces.append(self._face_surfaces(part, len(indices)))
            owners.append(
                np.full(len(indices), len(solids) if isinstance(part, Solid) else NO_SOLID, np.int32)
            )
            if isinstance(part, Solid):
                sides = [*part._FIRST_TRIANGLES, 0][:SOLID_PLANES]  # A wedge repeats one.
                solids.append(corners[indices[sides]])
            vertex_count, triangle_count = vertex_count + len(corners), triangle_count + len(indices)
            if triangle_count > MAX_TRIANGLES:
                raise LevelError(f"the level passes the limit of {MAX_TRIANGLES:,} triangles")
        points = np.concatenate(vertices)
        faces = face_table(points, *(np.concatenate(each) for each in (triangles, surfaces, owners)))
        extent, *index = build_index(faces, points)
        extent["plane_height"] = self.plane.height if self.plane else -np.inf
        extent["plane_surface"] = self.surface_id(self.plane.surface) if self.plane else 0
        materials = np.array([(surface.grip, surface.drag) for surface in self.surfaces], Material.dtype)
        planes = _planes_through(np.array(solids).reshape(-1, 3, 3)).reshape(-1).view(SolidPlane.dtype)
        pools = [each for each in self.fixtures if isinstance(each, Pool) and each.liquid == "water"]
        return Terrain._make(
            (extent, *index, materials, planes, np.array([*map(_water_row, pools)], Water.dtype))
        )

    def _face_surfaces(self, part: Solid | Mesh | Heights, count: int) -> Triangles:
        if isinstance(part, Mesh) and part.face_surfaces is not None:
            return np.array([self.surface_id(name) for name in part.surface], np.int32)[part.face_surfaces]
        return np.full(count, self.surface_id(part.surface), np.int32)


def _planes_through(triangles: Floats) -> Floats:
    """A row for each: its unit normal n, and d. A point p is inside where n . p < d."""
    a, b, c = np.moveaxis(triangles, 1, 0)
    normals = np.cross(b - a, c - a)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return np.column_stack([normals, (normals * a).sum(axis=1)])


def fields_of(part: Part | Marker | Fixture) -> dict[str, Any]:
    """The arguments that would make `part` again."""
    return {field.name: getattr(part, field.name) for field in dataclasses.fields(part)}


def _check_names(props: tuple[LevelProp, ...], joints: tuple[LevelJoint, ...]) -> None:
    names = collections.Counter(prop.name for prop in props if prop.name is not None)
    if repeated := [name for name, count in names.items() if count > 1]:
        raise LevelError(f"more than one prop is named {repeated[0]!r}")
    for name in (name for joint in joints for name in (joint.a, joint.b)):
        if name is not None and name not in names:
            raise LevelError(f"a joint has an {unknown_name('prop', name, names)}")


def _all_of(kind: Any, name: str, wanted: str, items: Any) -> tuple[Any, ...]:
    if not isinstance(items, Iterable):
        raise LevelError(f"{name} must be a list, got {brief(items)}")
    listed = tuple(items)
    for item in listed:
        if not isinstance(item, kind):
            raise LevelError(f"each of {name} must be {wanted}, got {brief(item)}")
    return listed
