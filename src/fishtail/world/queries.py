"""Asking a world what is where: arrays and filters in, results out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fishtail.common import checks
from fishtail.common.errors import InputError, brief, unknown_name
from fishtail.common.kernels import bind_types
from fishtail.common.records import Floats, Ints, Rows
from fishtail.dynamics.parameters import Shape
from fishtail.dynamics.tables import LEVEL_ID, PLATFORM, PROP, TRAILER, VEHICLE
from fishtail.level.level import Level
from fishtail.world.entries import blueprint_for
from fishtail.world.query_kernels import NOTHING, HullRange, Probe, Targets, cast_probes, find_overlaps
from fishtail.world.roster import Roster

EVERYTHING = ("level", "vehicles", "props", "platforms", "people")

_KINDS = {"vehicles": (VEHICLE, TRAILER), "props": (PROP,), "platforms": (PLATFORM,)}
_FURTHEST = 1e8
_MOST_FILTERS_KEPT = 256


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
    def __init__(self, level: Level, roster: Roster) -> None:
        self._level, self._roster = level, roster
        self._revision = -1
        self._hulls, self._points = HullRange.table(0), np.zeros((0, 3))
        self._filtered: dict[tuple[Any, ...], tuple[bool, Targets]] = {}
        self._corners = np.zeros((3, 3))
        self._cast: Any = None
        self.with_people: Callable[[Targets, int | None], Targets] | None = None
        """A city's way to add its people to a query's targets."""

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
        arguments = (self._level.terrain, *self._targets(only), *size, self._corners, probes.reshape(-1))
        self._cast = self._cast or bind_types(cast_probes, *arguments)
        self._cast(*arguments)

        ids, distances = probes["id"].copy(), probes["distance"]
        hit, point = ids != NOTHING, starts + ways * distances[..., None]
        normal, surface = probes["normal"] * hit[..., None], probes["surface"].copy()
        return Hits(hit, np.where(hit, distances, np.inf)[()], point, normal, ids[()], surface[()])

    def overlap(self, at: Any, size: tuple[float, float], only: Filter) -> list[int]:
        centre, ignored = np.array(checks.numbers("at", at, (3,))), self._ignored(only.ignore)
        with_level, targets = self._targets(only)
        touched = np.zeros(len(targets.rows), np.int64)
        meets_face = find_overlaps(self._level.terrain, targets, centre, *size, self._corners, touched)
        builds = np.asarray(targets.builds)[targets.rows[touched > 0]]
        ids: list[int] = sorted(builds["id"][~np.isin(builds["owner"], ignored)].tolist())
        return [LEVEL_ID, *ids] if with_level and (meets_face or self._level.is_solid_at(centre)) else ids

    def _ignored(self, ignore: Any) -> Ints:
        """Bodies or ids: one for all rays, or one for each."""
        if ignore is None:
            return np.array(NOTHING)
        if isinstance(ignore, Iterable) and not isinstance(ignore, np.ndarray | str):
            ignore = [getattr(item, "id", item) for item in ignore]
        ids = checks.finite_array("ignore", getattr(ignore, "id", ignore), 2**53)
        for trailer, owner in self._roster.trailer_owners.items():
            ids[ids == trailer] = owner
        return ids.astype(np.int64)

    def _targets(self, only: Filter) -> tuple[bool, Targets]:
        names = (only.against,) if isinstance(only.against, str) else only.against
        if not isinstance(names, Iterable):
            raise InputError(f"against must be a name or a list of names, got {brief(names)}")
        names = tuple(names)
        for name in names:
            if name not in EVERYTHING:
                raise InputError(unknown_name("kind of target", name, EVERYTHING))
        group = None if only.group is None else checks.whole_number("group", only.group)
        if self._revision != self._roster.revision or len(self._filtered) > _MOST_FILTERS_KEPT:
            self._hulls, self._points = self._gather_hulls()
            self._revision, self._filtered = self._roster.revision, {}
        if (names, group) not in self._filtered:
            builds = self._roster.builds.rows
            passes = np.isin(builds["kind"], [kind for name in names for kind in _KINDS.get(name, ())])
            if group is not None:
                passes &= (builds["group"] == group) | (builds["kind"] == PLATFORM)
            tables: Any = (
                np.flatnonzero(passes),
                self._roster.bodies.rows,
                builds,
                self._hulls,
                self._points,
            )
            self._filtered[names, group] = "level" in names, Targets(*tables)
        with_level, targets = self._filtered[names, group]
        return with_level, self.with_people(
            targets, group
        ) if self.with_people and "people" in names else targets

    def _gather_hulls(self) -> tuple[Rows, Floats]:
        """Bodies of one shape share its points."""
        ranges: dict[Shape, tuple[int, int, float]] = {}
        points: list[Any] = []
        rows = []
        for entry in self._roster.entries.values():
            for shape in blueprint_for(entry.spec).shapes:
                rows.append(
                    ranges.setdefault(shape, (len(points), len(points) + len(shape.points), shape.rounding))
                )
                points += shape.points if rows[-1][1] > len(points) else ()
        return np.array(rows, HullRange.dtype), np.array(points, float).reshape(-1, 3)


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
