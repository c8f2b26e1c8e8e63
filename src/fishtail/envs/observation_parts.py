"""The parts that an observation is chosen from, and how they are laid out."""

import dataclasses
import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from fishtail.common.errors import InputError, brief, unknown_name
from fishtail.compute.records import Ints
from fishtail.envs.observations import LIMIT, MOTION, ROAD_POSITION, SIZE, SIZE_WITH_RIVALS, Float32s
from fishtail.level.level import Level
from fishtail.world.batch.batch import Batch
from fishtail.world.sensors.ranging import Camera, Grid, Lidar
from fishtail.world.sensors.tables import FIRST_SURFACE, PROP_LABEL, VEHICLE_LABEL
from fishtail.world.world import World
from fishtail.world.worlds.worlds import Worlds

Part = str | Lidar | Grid | Camera
Observation = Any  # an array, or a dict of arrays

_COLUMNS = {
    "motion": slice(MOTION, ROAD_POSITION),
    "route": slice(ROAD_POSITION, SIZE),
    "rivals": slice(SIZE, SIZE_WITH_RIVALS),
}
_SENSORS: dict[str, Part] = {"lidar": Lidar(), "grid": Grid(), "camera": Camera()}
_CHANNELS = 4  # of an image: depth or height, vehicles, props and grip


class Observer:
    """A car's observation is kept as one row of `size` numbers, and `shaped` when it is handed out."""

    def __init__(self, observation: Any, has_rivals: bool) -> None:
        usual = ["motion", "route", "rivals"][: 2 + has_rivals]
        chosen: Any = usual if observation is None else observation
        self._is_dict = isinstance(chosen, Mapping)
        if self._is_dict and (not chosen or not all(isinstance(key, str) for key in chosen)):
            raise InputError(f"observation, as a dict, must map names to parts, got {brief(chosen)}")
        self._parts: list[tuple[Part, slice]] = []
        self._entries: dict[str, tuple[slice, tuple[int, ...]]] = {}
        self.size = 0
        for key, given in (chosen if self._is_dict else {"": chosen}).items():
            self._add_entry(key, given, has_rivals)
        self.sees_route = any(part == "route" for part, _ in self._parts)
        self.has_flat_lidar = any(isinstance(part, Lidar) and not part.layers for part, _ in self._parts)
        self._is_usual = [part for part, _ in self._parts] == usual

    def _add_entry(self, key: str, given: Any, has_rivals: bool) -> None:
        is_list, first = isinstance(given, list | tuple), self.size
        if is_list and not given:
            raise InputError("observation must have at least one part in each list")
        for each in given if is_list else [given]:
            shape = _shape_of(part := _checked_part(each, has_rivals))
            self._parts.append((part, slice(self.size, self.size + math.prod(shape))))
            self.size += math.prod(shape)
        self._entries[key] = (slice(first, self.size), (self.size - first,) if is_list else shape)

    def space(self) -> "spaces.Space[Any]":
        boxes: dict[str, spaces.Space[Any]] = {key: box(*shape) for key, (_, shape) in self._entries.items()}
        return spaces.Dict(boxes) if self._is_dict else boxes[""]

    def new_rows(self, columns: Float32s) -> Float32s:
        """Room for the observations. The usual ones are the kernels' `columns` themselves."""
        is_same = self._is_usual and self.size == columns.shape[1]
        return columns if is_same else np.zeros((len(columns), self.size), np.float32)

    def gather(
        self,
        columns: Float32s,
        simulation: World | Batch | Worlds,
        rows: Ints,
        generators: Sequence[np.random.Generator],
        out: Float32s,
    ) -> None:
        """Fill `rows` of `out`. A row's noise comes from its own generator."""
        if out is columns:
            return
        for part, span in self._parts:
            if isinstance(part, str):
                out[rows, span] = columns[rows, _COLUMNS[part]]
            elif isinstance(part, Lidar):
                out[rows, span] = _scan(part, simulation, rows, generators)
            else:
                out[rows, span] = _image(part, simulation, rows)

    def shaped(self, rows: Float32s) -> Observation:
        """A copy of one row, or of many, as the space has it."""
        if not self._is_dict:
            return rows.reshape(rows.shape[:-1] + self._entries[""][1]).copy()
        return {
            key: rows[..., span].copy().reshape(*rows.shape[:-1], *shape)
            for key, (span, shape) in self._entries.items()
        }


def box(*shape: int) -> "spaces.Box[Any]":
    return spaces.Box(-LIMIT, LIMIT, shape, np.float32)


def _checked_part(given: Any, has_rivals: bool) -> Part:
    if isinstance(given, Lidar) and given.seed:
        raise InputError("observation: a Lidar's noise follows the environment's seed, so leave its seed out")
    if isinstance(given, Lidar | Grid | Camera):
        return given
    if not isinstance(given, str):
        raise InputError(f"observation takes names of parts, a Lidar, a Grid or a Camera, got {brief(given)}")
    if given not in _COLUMNS and given not in _SENSORS:
        raise InputError(unknown_name("observation part", given, [*_COLUMNS, *_SENSORS]))
    if given == "rivals" and not has_rivals:
        raise InputError("the observation part 'rivals' needs a race: make_vec with cars=, or parallel_env")
    return _SENSORS.get(given, given)


def _shape_of(part: Part) -> tuple[int, ...]:
    if isinstance(part, str):
        return (_COLUMNS[part].stop - _COLUMNS[part].start,)
    if isinstance(part, Lidar):
        return (len(part.layers), part.beams) if part.layers else (part.beams,)
    return (
        (_CHANNELS, part.size, part.size) if isinstance(part, Grid) else (_CHANNELS, part.height, part.width)
    )


@functools.lru_cache(16)
def _without_noise(lidar: Lidar) -> Lidar:
    return dataclasses.replace(lidar, noise=0.0)


def _scan(
    lidar: Lidar, simulation: World | Batch | Worlds, rows: Ints, generators: Sequence[np.random.Generator]
) -> Float32s:
    """A lidar's own noise follows the simulation's clock, which no seed of the environment would repeat."""
    size = math.prod(_shape_of(lidar))
    shares: Float32s = _without_noise(lidar).scan(simulation).reshape(-1, size)[rows]
    shares /= np.float32(lidar.max_distance)
    if lidar.noise:
        noise = np.array([generators[row].standard_normal(size, np.float32) for row in rows.tolist()])
        noisy = np.clip(shares + noise * np.float32(lidar.noise / lidar.max_distance), 0, 1)
        return np.where(shares < 1, noisy, shares)
    return shares


def _image(sensor: Grid | Camera, simulation: World | Batch | Worlds, rows: Ints) -> Float32s:
    size = math.prod(_shape_of(sensor)[1:])
    seen = sensor.render(simulation)
    metres, labels = seen[0].reshape(-1, size)[rows], seen.label.reshape(-1, size)[rows]
    image = np.empty((len(rows), _CHANNELS, size), np.float32)
    image[:, 0] = np.clip(metres / (sensor.max_distance if isinstance(sensor, Camera) else 1), -LIMIT, LIMIT)
    image[:, 1], image[:, 2] = labels == VEHICLE_LABEL, labels == PROP_LABEL
    image[:, 3] = _grips(simulation.level)[labels]
    return image.reshape(len(rows), -1)


def _grips(level: Level) -> Float32s:
    """By label. Labels differ from level to level, and grip means the same on all."""
    return np.array([0] * FIRST_SURFACE + [min(each.grip, LIMIT) for each in level.surfaces], np.float32)
