"""A level seen from above: its extent, its heights, and a place to start on it."""

import math
from typing import NamedTuple

import numpy as np

from fishtail.collision.rays import cast_at_level
from fishtail.collision.terrain import NO_SURFACE, Terrain
from fishtail.compute import array_math
from fishtail.compute.elementary import square
from fishtail.compute.kernels import entry_kernel
from fishtail.compute.records import Floats, Ints
from fishtail.compute.vectors import Vec3
from fishtail.level.drivable_area import HEADROOM, clear_runs, floor_at, storeys
from fishtail.level.level import Level, Marker
from fishtail.level.parts import Plane

_CANDIDATES = 41  # along each side of the level
_FOOTPRINT = np.indices((5, 5)).reshape(2, -1).T * 1.25 - 2.5  # m round a place: room for a car
_GENTLE_SLOPE, _SMALL_BUMP = 0.15, 0.1  # rise over run, and m
_HEADINGS = np.arange(16) * math.tau / 16
_MAX_DESCENTS = 6


class GroundHits(NamedTuple):
    heights: Floats  # NaN where there is no ground
    normals: Floats
    surfaces: Ints


def bounds(level: Level) -> Floats | None:
    """The lowest and the highest corner of the parts that have an edge."""
    corners = [part.geometry()[0] for part in level.parts if not isinstance(part, Plane)]
    if not corners:
        return None
    points = np.concatenate(corners)
    return np.array([points.min(axis=0), points.max(axis=0)])


def tops(level: Level, places: Floats, sky: float) -> GroundHits:
    """The first ground below the height `sky`, at each of (..., 2) places."""
    flat = np.ascontiguousarray(places, np.float64).reshape(-1, 2)
    found = GroundHits(np.empty(len(flat)), np.empty((len(flat), 3)), np.empty(len(flat), np.int64))
    _look_down(level.terrain, flat, float(sky), *found)
    shape = places.shape[:-1]
    return GroundHits(
        found.heights.reshape(shape), found.normals.reshape(*shape, 3), found.surfaces.reshape(shape)
    )


def starting_place(level: Level) -> Marker:
    """The origin if a car can stand there, or else even ground near it, facing a clear run."""
    box = bounds(level)
    if box is None:
        return Marker((0.0, 0.0))
    sky = max(box[1, 2], level.plane.height if level.plane else -math.inf) + 1
    margin = 10.0 * (level.plane is not None)
    x, y = np.linspace(box[0, :2] - margin, box[1, :2] + margin, _CANDIDATES).T
    places = np.vstack([(0.0, 0.0), np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)])
    found = tops(level, places[:, None] + _FOOTPRINT, sky)
    middle = len(_FOOTPRINT) // 2
    heights, grips = found.heights[:, middle], np.array([surface.grip for surface in level.surfaces])
    if np.isnan(heights).all():
        # Ground too sparse for the grid to find: a thin road, or a few islands.
        faces = np.asarray(level.terrain.faces)
        if not len(faces):
            return Marker((0.0, 0.0))
        face = faces[np.abs(faces["normal"][:, 2]).argmax()]
        return Marker(tuple(face["corner"] + (face["edge_1"] + face["edge_2"]) / 3))
    faults = _unevenness(found.heights - heights[:, None])
    faults += 0.5 * (
        grips[found.surfaces[:, middle]] < 0.95 * grips[found.surfaces[~np.isnan(found.heights)]].max()
    )
    distances = np.linalg.norm(places, axis=1)
    if level.plane:
        # Where there is a plane, the tops of blocks are not the place to start.
        faults += 0.5 * (heights > np.nanmin(heights) + 1)
    scores = np.where(np.isnan(heights), np.inf, faults + 0.2 * distances / distances.max())
    place = _avoid_roofs(level, np.column_stack([places, heights])[np.argsort(scores, kind="stable")])
    return Marker(tuple(place), _clearest_heading(level, place))


def _avoid_roofs(level: Level, tops: Floats) -> Floats:
    """The first of `tops`, unless it is a gantry or a roof: then the ground under it, or else beside it."""
    place: Floats = tops[0]
    floor = floor_at(level, place)
    for _ in range(_MAX_DESCENTS):
        x, y, z = place
        lower = [
            (np.array([x, y, height]), indoors) for height, indoors in storeys(level, x, y) if height < z - 1
        ]
        lower += [(beside, False) for beside in tops[tops[:, 2] < z - HEADROOM][:1]]
        for other, is_indoors in lower:
            below = floor_at(level, other)
            # A long deck over open ground is a road itself, but the roof of a tunnel or a hall is not.
            is_outdoors = below.open_area > floor.area
            if floor.is_bounded if is_outdoors else is_indoors and 2 * below.area >= floor.area:
                place, floor = other, below
                break
        else:
            break
    return place


def _unevenness(rises: Floats) -> Floats:
    """For each footprint: 0 if a car sits well on it, and more for slope, bumps and missing ground."""
    missing, rises = np.isnan(rises).mean(axis=1), np.nan_to_num(rises)
    slopes = array_math.matmul(rises, _FOOTPRINT) / square(_FOOTPRINT).sum(axis=0)
    bumps = np.abs(rises - array_math.matmul(slopes, _FOOTPRINT.T)).max(axis=1)
    steepness = np.maximum(np.linalg.norm(slopes, axis=1) / _GENTLE_SLOPE - 1, 0)
    faults: Floats = steepness + np.maximum(bumps / _SMALL_BUMP - 1, 0) + 1000 * missing
    return faults


def _clearest_heading(level: Level, place: Floats) -> float:
    runs = clear_runs(level, place, _HEADINGS)
    # Roads mostly run along an axis, and a diagonal across one is longer only by a little.
    runs[::4] *= 1.5
    return math.remainder(_HEADINGS[runs.argmax()], math.tau)


@entry_kernel
def _look_down(
    terrain: Terrain, places: Floats, sky: float, heights: Floats, normals: Floats, surfaces: Ints
) -> None:
    for i in range(len(places)):
        hit = cast_at_level(terrain, Vec3(places[i, 0], places[i, 1], sky), Vec3(0.0, 0.0, -1.0), 4e7)
        heights[i] = math.nan if hit.surface == NO_SURFACE else sky - hit.distance
        normals[i, 0], normals[i, 1], normals[i, 2] = hit.normal.x, hit.normal.y, hit.normal.z
        surfaces[i] = hit.surface
