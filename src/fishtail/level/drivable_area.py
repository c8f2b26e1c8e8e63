"""Flood-fills the area that a car could reach from a place, to tell a road from a roof or a gantry."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from fishtail.collision.rays import level_ray
from fishtail.collision.terrain import NO_SURFACE, Terrain
from fishtail.compute import elementary
from fishtail.compute.kernels import entry_kernel, kernel
from fishtail.compute.records import Floats, Ints
from fishtail.compute.vectors import UP, Vec3
from fishtail.level.level import Level

HEADROOM = 2.0  # m

_STEEPEST = 0.5  # rise over run
_BUMPER = 0.3  # m above the ground
_FAR = 4e7  # m
_REACH = 100  # steps of a metre each way, over which a floor is measured
_RUN_STEP, _LONGEST_RUN = 0.2, 60.0  # m
_MAX_STOREYS = 12


class DrivableArea(NamedTuple):
    area: int  # m² that can be driven to
    open_area: int  # of that, under the sky
    is_bounded: bool  # it ends all round, within the reach


def floor_at(level: Level, place: Floats) -> DrivableArea:
    heights = np.full((2 * _REACH + 1, 2 * _REACH + 1), np.nan)
    x, y, z = map(float, place)
    area, open_area = _flood(level.terrain, x, y, z, heights, np.empty((heights.size, 2), np.int64))
    return DrivableArea(area, open_area, bool(np.isnan([heights[[0, -1]], heights.T[[0, -1]]]).all()))


def clear_runs(level: Level, place: Floats, headings: Floats) -> Floats:
    """How far a car gets on each heading."""
    runs = np.empty(len(headings))
    x, y, z = map(float, place)
    _run(level.terrain, x, y, z, headings, runs)
    return runs


def storeys(level: Level, x: float, y: float) -> list[tuple[float, bool]]:
    """Downward, each height here with headroom, and whether it is a floor that faces a ceiling."""
    faces = np.asarray(level.terrain.faces)
    reach = np.maximum(np.abs(faces["edge_1"][:, 0]), np.abs(faces["edge_2"][:, 0]))
    faces = faces[(np.abs(faces["corner"][:, 0] - x) <= reach) & (faces["normal"][:, 2] != 0)]
    offsets, facing = (x, y) - faces["corner"][:, :2], faces["normal"][:, 2]
    u = (offsets[:, 0] * faces["edge_2"][:, 1] - offsets[:, 1] * faces["edge_2"][:, 0]) / facing
    v = (offsets[:, 1] * faces["edge_1"][:, 0] - offsets[:, 0] * faces["edge_1"][:, 1]) / facing
    heights = faces["corner"][:, 2] + u * faces["edge_1"][:, 2] + v * faces["edge_2"][:, 2]
    met = np.minimum(np.minimum(u, v), 1 - u - v) > -1e-9
    layers = sorted(zip(heights[met].tolist(), (facing[met] > 0).tolist(), strict=True), reverse=True)
    if level.plane:
        layers = [layer for layer in layers if layer[0] > level.plane.height] + [(level.plane.height, True)]
    found = [
        (height, faces_up and not cover_faces_up)
        for (cover, cover_faces_up), (height, faces_up) in itertools.pairwise(layers)
        if cover - height >= HEADROOM
    ]
    return found[:_MAX_STOREYS]


@kernel
def _stepped(terrain: Terrain, start: Vec3, along: Vec3, length: float) -> float:
    """The ground's height a step away, or NaN if there is a wall, a drop or too steep a slope."""
    rise, bumper = _STEEPEST * length, start + UP * _BUMPER
    slant = math.sqrt(1 + _STEEPEST * _STEEPEST)
    if (
        level_ray(terrain, bumper, (along + UP * _STEEPEST) * (1 / slant), length * slant).surface
        != NO_SURFACE
    ):
        return math.nan
    hit = level_ray(terrain, bumper + along * length + UP * rise, Vec3(0.0, 0.0, -1.0), _BUMPER + 2 * rise)
    if hit.surface == NO_SURFACE or hit.distance < _BUMPER:
        return math.nan
    return bumper.z + rise - hit.distance


@entry_kernel
def _flood(terrain: Terrain, x: float, y: float, z: float, heights: Floats, queue: Ints) -> tuple[int, int]:
    heights[_REACH, _REACH] = z
    queue[0, 0] = queue[0, 1] = _REACH
    done, count, open_count = 0, 1, 0
    while done < count:
        i, j = queue[done, 0], queue[done, 1]
        here = Vec3(x + i - _REACH, y + j - _REACH, heights[i, j])
        done += 1
        open_count += level_ray(terrain, here + UP * _BUMPER, UP, _FAR).surface == NO_SURFACE
        for di, dj in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            if (
                min(i + di, j + dj) >= 0
                and max(i + di, j + dj) <= 2 * _REACH
                and math.isnan(heights[i + di, j + dj])
            ):
                heights[i + di, j + dj] = _stepped(terrain, here, Vec3(float(di), float(dj), 0.0), 1.0)
                if not math.isnan(heights[i + di, j + dj]):
                    queue[count, 0], queue[count, 1] = i + di, j + dj
                    count += 1
    return count, open_count


@entry_kernel
def _run(terrain: Terrain, x: float, y: float, z: float, headings: Floats, runs: Floats) -> None:
    for i in range(len(headings)):
        along, height, run = Vec3(elementary.cos(headings[i]), elementary.sin(headings[i]), 0.0), z, 0.0
        while run < _LONGEST_RUN and not math.isnan(height):
            height = _stepped(terrain, Vec3(x, y, height) + along * run, along, _RUN_STEP)
            run += _RUN_STEP
        runs[i] = run
