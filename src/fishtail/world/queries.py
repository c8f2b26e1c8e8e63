"""Asking a world what is where: arrays and filters in, results out."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fishtail.collision.shapes import ConvexShape, HullRange, hull_tables
from fishtail.collision.terrain import NO_SURFACE
from fishtail.collision.tree import EVERY_GROUP, Tree
from fishtail.common import checks
from fishtail.common.errors import InputError, brief, unknown_name
from fishtail.compute.kernels import bound_on_first_call
from fishtail.compute.records import Floats, Ints, Rows
from fishtail.level.level import Level
from fishtail.vehicle.tables import LEVEL_ID, PLATFORM, PROP, TRAILER, VEHICLE
from fishtail.world.game_extension import GameExtension
from fishtail.world.query_kernels import NOTHING, Probe, Targets, cast_probes, find_overlaps
from fishtail.world.storage.body_store import BodyStore

EVERYTHING = ("level", "vehicles", "props", "platforms", "people")

_KINDS = {"vehicles": (VEHICLE, TRAILER), "props": (PROP,), "platforms": (PLATFORM,)}
_FURTHEST = 1e8
_MOST_FILTERS_KEPT = 256

_cast: Any = bound_on_first_call(cast_probes)
_overlap = bound_on_first_call(find_overlaps)


@dataclass(frozen=True)
class Hits:
    """A result for each ray, in the shape that the rays had."""

    hit: NDArray[np.bool_]
    distance: Floats  # infinite for a miss
    point: Floats  # for a sweep, the shape's centre as it touches; for a miss, where the reach ended
    normal: Floats  # zero for a miss
    id: Ints  # LEVEL_ID for the level, and -1 for a miss
    surface: Ints  # an index into `level.surfaces`, or -1 unless it hit the level


@dataclass(frozen=True)
class Filter:
    against: Any
    group: Any
    ignore: Any


class Queries:
    def __init__(self, level: Level, body_store: BodyStore) -> None:
        self._level, self._body_store = level, body_store
        self._revision = -1
        self._hulls, self._points = HullRange.table(0), np.zeros((0, 3))
        self._shapes: tuple[ConvexShape, ...] = ()
        self._ranges = HullRange.table(0)  # of each of those
        self._tree: Tree | None = None
        self._filtered: dict[tuple[Any, ...], Targets] = {}
        self._corners = np.zeros((3, 3))
        self.game: GameExtension | None = None

    def cast(
        self, origins: Any, directions: Any, reach: Any, size: tuple[float, float], only: Filter
    ) -> Hits:
        starts, ways = _points("origins", origins), _points("directions", directions)
        lengths = np.sqrt((ways * ways).sum(axis=-1, keepdims=True))
        if not lengths.all():
            raise InputError("directions must not be zero")
        reaches, ignored = _reaches(reach), self._ignored(only.ignore)
        try:
            probes = np.zeros(np.broadcast(starts[..., 0], ways[..., 0], reaches, ignored).shape, Probe.dtype)
        except ValueError:
            shapes = (starts.shape[:-1], ways.shape[:-1], reaches.shape, ignored.shape)
            raise InputError(
                f"origins, directions, max_distance and ignore come in unlike numbers: {shapes}"
            ) from None
        ways /= lengths
        probes["origin"], probes["direction"] = starts, ways
        probes["distance"], probes["ignored"] = reaches, ignored
        probes["id"], probes["surface"] = NOTHING, NO_SURFACE
        for with_level, targets in self._passes(only):
            self.cast_at(with_level, targets, probes.reshape(-1), size)

        ids, distances = probes["id"].copy(), probes["distance"]
        hit, point = ids != NOTHING, starts + ways * distances[..., None]
        normal, surface = probes["normal"] * hit[..., None], probes["surface"].copy()
        return Hits(hit, np.where(hit, distances, np.inf)[()], point, normal, ids[()], surface[()])

    def overlap(self, at: Any, size: tuple[float, float], only: Filter) -> list[int]:
        centre, ignored = np.array(checks.numbers("at", at, (3,))), self._ignored(only.ignore)
        ids: list[int] = []
        for with_level, targets in self._passes(only):
            meets_face, rows = self.touching(targets, centre, size)
            body_params = np.asarray(targets.body_params)[rows]
            ids += body_params["id"][~np.isin(body_params["owner"], ignored)].tolist()
            ids += [LEVEL_ID] if with_level and (meets_face or self._level.is_solid_at(centre)) else []
        return sorted(ids)

    def cast_at(
        self, with_level: bool, targets: Targets, probes: Rows, size: tuple[float, float] = (0.0, 0.0)
    ) -> None:
        """Shorten each probe to what it hits, with no check of the arguments."""
        _cast(self._level.terrain, with_level, targets, *size, self._corners, probes)

    def touching(self, targets: Targets, centre: Floats, size: tuple[float, float]) -> tuple[bool, Ints]:
        """Whether a capsule meets a face of the level, and the rows of the targets that it meets."""
        meets_face, count = _overlap(self._level.terrain, targets, centre, *size, self._corners)
        return meets_face, np.sort(targets.tree.found[:count])

    def _ignored(self, ignore: Any) -> Ints:
        """Bodies or ids: one for all rays, or one for each."""
        if ignore is None:
            return np.array(NOTHING)
        if isinstance(ignore, Iterable) and not isinstance(ignore, np.ndarray | str):
            ignore = [getattr(item, "id", item) for item in ignore]
        ids = checks.finite_array("ignore", getattr(ignore, "id", ignore), 2**53)
        for trailer, owner in self._body_store.trailer_owners.items():
            ids[ids == trailer] = owner
        return ids.astype(np.int64)

    def _passes(self, only: Filter) -> list[tuple[bool, Targets]]:
        names = (only.against,) if isinstance(only.against, str) else only.against
        if not isinstance(names, Iterable):
            raise InputError(f"against must be a name or a list of names, got {brief(names)}")
        names = tuple(names)
        for name in names:
            if name not in EVERYTHING:
                raise InputError(unknown_name("kind of target", name, EVERYTHING))
        group = None if only.group is None else checks.whole_number("group", only.group, -(2**31), 2**31)
        people = [(False, self.game.people_targets(group))] if self.game and "people" in names else []
        return [("level" in names, self.bodies(names, group)), *people]

    def bodies(self, names: tuple[str, ...], group: int | None) -> Targets:
        """Good until a body is next added, moved or removed."""
        store = self._body_store
        tree, params = store.tree(), store.body_params.rows
        if (
            self._revision != store.revision
            or self._tree is not tree
            or len(self._filtered) > _MOST_FILTERS_KEPT
        ):
            self._gather_hulls()
            self._revision, self._tree, self._filtered = store.revision, tree, {}
        if (names, group) not in self._filtered:
            wanted = {kind for name in names for kind in _KINDS.get(name, ())}
            passes = np.array([kind in wanted for kind in range(PLATFORM + 1)])[params["kind"]]
            if group is not None:
                passes &= (params["group"] == group) | (params["kind"] == PLATFORM)
            tables = (
                passes[: len(passes) * bool(passes.any())],
                store.bodies.rows,
                params,
                self._hulls,
                self._points,
            )
            self._filtered[names, group] = Targets._make(
                (*tables, tree, EVERY_GROUP if group is None else group)
            )
        return self._filtered[names, group]

    def _gather_hulls(self) -> None:
        """Bodies of one shape share its points."""
        if (shapes := self._body_store.shapes()) != self._shapes:
            self._shapes, (self._ranges, self._points) = shapes, hull_tables(shapes)
        own = self._ranges[self._body_store.body_params.rows["shape"]]
        own["first_part"] += len(own) - len(shapes)
        self._hulls = np.concatenate([own, self._ranges[len(shapes) :]])


def capsule_size(radius: Any, height: Any) -> tuple[float, float]:
    """The radius and half the axis of an upright capsule of `height` in all, or of a ball."""
    plain = checks.number("radius", radius, 1e-4, 1e5)
    return plain, 0.0 if height is None else checks.number("height", height, 2 * plain, 1e5) / 2 - plain


def _points(name: str, value: Any) -> Floats:
    array = checks.finite_array(name, value)
    if array.shape[-1:] != (3,):
        raise InputError(f"{name} must have the shape (3,) or (n, 3), got {array.shape}")
    return array


def _reaches(value: Any) -> Floats:
    try:
        reaches: Floats = np.asarray(np.minimum(np.asarray(value, float), _FURTHEST))
    except (TypeError, ValueError):
        reaches = np.array(np.nan)
    if not (reaches >= 0).all():
        raise InputError(f"max_distance must be 0 or more, got {brief(value)}")
    return reaches
