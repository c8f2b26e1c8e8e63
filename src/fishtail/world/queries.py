"""Asking a world what is where: arrays and filters in, results out."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fishtail.common import checks
from fishtail.common.errors import InputError, brief, unknown_name
from fishtail.common.records import Floats, Ints, Rows
from fishtail.dynamics.parameters import Shape
from fishtail.dynamics.tables import LEVEL_ID, PLATFORM, PROP, TRAILER, VEHICLE
from fishtail.level.level import Level
from fishtail.world.entries import blueprint_for
from fishtail.world.query_kernels import NOTHING, HullRange, Probe, Targets, cast_probes, find_overlaps
from fishtail.world.roster import Roster

EVERYTHING = ("level", "vehicles", "props", "platforms")

_KINDS = {"level": (), "vehicles": (VEHICLE, TRAILER), "props": (PROP,), "platforms": (PLATFORM,)}
_FURTHEST = 1e8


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

    def cast(
        self, origins: Any, directions: Any, reach: Any, size: tuple[float, float], only: Filter
    ) -> Hits:
        starts, ways = _points("origins", origins), _points("directions", directions)
        lengths = np.linalg.norm(ways, axis=-1, keepdims=True)
        if not lengths.all():
            raise InputError("directions must not be zero")
        reaches, ignored = _reaches(reach), self._ignored(only.ignore)
        shapes = (starts.shape[:-1], ways.shape[:-1], reaches.shape, ignored.shape)
        try:
            probes = np.zeros(np.broadcast_shapes(*shapes), Probe.dtype)
        except ValueError:
            raise InputError(
                f"origins, directions, max_distance and ignore come in unlike numbers: {shapes}"
            ) from None
        probes["origin"], probes["direction"], probes["distance"], probes["ignored"] = (
            starts,
            ways / lengths,
            reaches,
            ignored,
        )
        with_level, targets = self._targets(only)
        flat: Any = probes.reshape(-1)
        cast_probes(self._level.terrain, with_level, targets, *size, np.zeros((3, 3)), flat)
        hit = probes["id"] != NOTHING
        point = probes["origin"] + probes["direction"] * probes["distance"][..., None]
        distance = np.where(hit, probes["distance"], np.inf)[()]
        return Hits(
            hit,
            distance,
            point,
            probes["normal"] * hit[..., None],
            probes["id"].copy()[()],
            probes["surface"].copy()[()],
        )

    def overlap(self, at: Any, size: tuple[float, float], only: Filter) -> list[int]:
        centre, ignored = np.array(checks.numbers("at", at, (3,))), self._ignored(only.ignore)
        with_level, targets = self._targets(only)
        touched = np.zeros(len(targets.rows), np.int64)
        meets_face = find_overlaps(self._level.terrain, targets, centre, *size, np.zeros((3, 3)), touched)
        builds = self._roster.builds.rows[targets.rows[touched > 0]]
        ids: list[int] = sorted(builds["id"][~np.isin(builds["owner"], ignored)].tolist())
        return [LEVEL_ID, *ids] if with_level and (meets_face or self._level.is_solid_at(centre)) else ids

    def _ignored(self, ignore: Any) -> Ints:
        """Bodies or ids: one for all rays, or one for each."""
        if isinstance(ignore, Iterable) and not isinstance(ignore, np.ndarray | str):
            ignore = [getattr(item, "id", item) for item in ignore]
        ids = checks.finite_array(
            "ignore", NOTHING if ignore is None else getattr(ignore, "id", ignore), 2**53
        )
        for trailer, owner in self._roster.trailer_owners.items():
            ids[ids == trailer] = owner
        return ids.astype(np.int64)

    def _targets(self, only: Filter) -> tuple[bool, Targets]:
        names = (only.against,) if isinstance(only.against, str) else only.against
        if not isinstance(names, Iterable):
            raise InputError(f"against must be a name or a list of names, got {brief(names)}")
        wanted, with_level = np.zeros(PLATFORM + 1, bool), False
        for name in names:
            if name not in EVERYTHING:
                raise InputError(unknown_name("kind of target", name, EVERYTHING))
            wanted[list(_KINDS[name])], with_level = True, with_level or name == "level"
        builds = self._roster.builds.rows
        passes = wanted[builds["kind"]]
        if only.group is not None:
            passes &= (builds["group"] == checks.whole_number("group", only.group)) | (
                builds["kind"] == PLATFORM
            )
        if self._revision != self._roster.revision:
            self._hulls, self._points = self._gather_hulls()
            self._revision = self._roster.revision
        tables: Any = (np.flatnonzero(passes), self._roster.bodies.rows, builds, self._hulls, self._points)
        return with_level, Targets(*tables)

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
