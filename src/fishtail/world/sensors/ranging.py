"""The sensors that look round a vehicle: a lidar, a camera and a bird's-eye grid."""

import functools
import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fishtail.collision.bvh import MOST_DEPTH
from fishtail.common import checks
from fishtail.common.errors import InputError, brief
from fishtail.compute import array_math, elementary
from fishtail.compute.elementary import square
from fishtail.compute.kernels import bound_on_first_call
from fishtail.compute.records import Floats
from fishtail.compute.simd import LANES
from fishtail.compute.vectors import Vec3, axes_of, from_angles
from fishtail.level.level import Level
from fishtail.world.sensors.ray_fan import Fan, FanResults, cast_fans, new_fan, new_fan_scratch
from fishtail.world.sensors.subjects import Sensing, Subject
from fishtail.world.sensors.tables import LABELS
from fishtail.world.sensors.top_view import GridParams, GridResults, GridScratch, draw_grids

MAX_RAYS = 2**20  # of one sensor
MAX_READINGS = 2**30  # rays or cells of one reading, over all vehicles

_MOUNT_REACH = 1e3  # m

_cast_fans: Any = bound_on_first_call(cast_fans)
_draw_grids: Any = bound_on_first_call(draw_grids)


class Image(NamedTuple):
    """A camera's pictures. Each array ends in (height, width), from the top left."""

    depth: NDArray[np.float32]  # m along the camera's axis, or its `max_distance` for nothing
    label: NDArray[np.uint16]  # an index into `labels(level)`
    id: NDArray[np.int32]  # of the body, `LEVEL_ID` for the level, or -1 for nothing


class TopView(NamedTuple):
    """A grid's cells. Each array ends in (size, size), from the front left."""

    height: NDArray[np.float32]  # m over the chassis centre, or 0 for nothing
    label: NDArray[np.uint16]  # an index into `labels(level)`


def settle_fields(sensor: object, **checked: Any) -> None:
    for name, value in checked.items():
        object.__setattr__(sensor, name, value)


def labels(level: Level) -> tuple[str, ...]:
    """What each number of a `label` means: nothing, the kinds of body, and then the level's surfaces."""
    if not isinstance(level, Level):
        raise InputError(f"labels takes a Level, such as world.level, got {brief(level)}")
    return (*LABELS, *(surface.name for surface in level.surfaces))


def _count_of(sensing: Sensing, size: int) -> int:
    if (count := math.prod(sensing.shape) * size) > MAX_READINGS:
        raise InputError(f"{count:,} rays or cells in one reading pass the limit of {MAX_READINGS:,}")
    return count


def _cast(sensing: Sensing, fan: Fan, size: int, with_labels: bool) -> FanResults:
    count = _count_of(sensing, size)
    results = FanResults(
        np.empty(count, np.float32),
        np.empty(count * with_labels, np.uint16),
        np.empty(count * with_labels, np.int32),
    )
    sensing.run(_cast_fans, size, lambda: (fan, new_fan_scratch(fan), results))
    return results


@dataclass(frozen=True)
class Lidar:
    """A scanning rangefinder on every vehicle, which rolls and pitches with the body.

    Its `beams` are spread evenly over `fov` rad, from right to left. `at` is its place from the chassis
    centre: forward, left and up. `noise` is the standard deviation of a range, in m. `layers` lists
    elevations in rad, for a lidar with more than one plane.

    It sees the level, and the props, platforms, people and other vehicles of its own world and group.
    """

    beams: int = 1080
    fov: float = 4.7
    max_distance: float = 30.0
    at: Sequence[float] = (0, 0, 0)
    noise: float = 0.0
    _: KW_ONLY
    layers: Sequence[float] | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        layers = None if self.layers is None else checks.finite_array("layers", self.layers, 1.5)
        if layers is not None and (layers.ndim != 1 or not len(layers)):
            raise InputError(f"layers must be a list of elevations in rad, got {brief(self.layers)}")
        settle_fields(
            self,
            beams=checks.whole_number(
                "beams", self.beams, 1, MAX_RAYS // (1 if layers is None else len(layers))
            ),
            fov=checks.number("fov, in rad,", self.fov, 1e-6, math.tau),
            max_distance=checks.number("max_distance", self.max_distance, 1e-3, 1e5),
            at=checks.numbers("at", self.at, (3,), -_MOUNT_REACH, _MOUNT_REACH),
            noise=checks.number("noise", self.noise, 0, 1e3),
            layers=None if layers is None else tuple(layers.tolist()),
            seed=checks.whole_number("seed", self.seed, 0),
        )

    @property
    def angles(self) -> Floats:
        """Of each beam from the nose, in rad and positive to the left."""
        return np.linspace(-self.fov / 2, self.fov / 2, self.beams) if self.beams > 1 else np.zeros(1)

    @property
    def directions(self) -> Floats:
        """Each beam's unit vector in the vehicle's frame, shaped as one vehicle's scan and then 3."""
        azimuths, elevations = np.meshgrid(self.angles, self.layers or (0.0,))
        level = array_math.cos(elevations)
        directions = np.stack(
            [level * array_math.cos(azimuths), level * array_math.sin(azimuths), array_math.sin(elevations)],
            axis=-1,
        )
        return directions if self.layers else directions[0]

    @functools.cached_property
    def _fan(self) -> Fan:
        directions = self.directions.reshape(-1, self.beams, 3)
        return new_fan(directions, Vec3(*self.at), axes_of(from_angles(0.0)), self.max_distance)

    def scan(self, subject: Subject) -> NDArray[np.float32]:
        """The ranges from each vehicle of a `World`, a `Batch` or `Worlds`, or from one `Vehicle`.

        The shape is that of `state.speed`, then any layers, and then the beams. A miss reads `max_distance`.
        """
        sensing, own = Sensing(subject), (len(self.layers), self.beams) if self.layers else (self.beams,)
        ranges = _cast(sensing, self._fan, math.prod(own), False).distances.reshape(-1, math.prod(own))
        if self.noise:
            limit, shifts = np.float32(self.max_distance), sensing.noise(self, ranges.shape[1], np.float32)
            ranges = np.where(
                ranges < limit, np.clip(ranges + shifts * np.float32(self.noise), 0, limit), ranges
            )
        return ranges.reshape(*sensing.shape, *own)


@dataclass(frozen=True)
class Camera:
    """A small pinhole camera on every vehicle, which gives depth and segmentation and needs no graphics.

    `fov` is from its left edge to its right, in rad, and its pixels are square. `at` is its place from the
    chassis centre. `heading` turns it to the left, and `pitch` tilts it down. It sees what a `Lidar` does.
    """

    width: int = 64
    height: int = 48
    fov: float = 1.6
    max_distance: float = 100.0
    at: Sequence[float] = (0, 0, 0.5)
    _: KW_ONLY
    heading: float = 0.0
    pitch: float = 0.0

    labels = staticmethod(labels)

    def __post_init__(self) -> None:
        settle_fields(
            self,
            width=checks.whole_number("width", self.width, 1, 1024),
            height=checks.whole_number("height", self.height, 1, 1024),
            fov=checks.number("fov, in rad,", self.fov, 1e-3, 3.0),
            max_distance=checks.number("max_distance", self.max_distance, 1e-3, 1e5),
            at=checks.numbers("at", self.at, (3,), -_MOUNT_REACH, _MOUNT_REACH),
            heading=checks.number("heading", self.heading, -math.tau, math.tau),
            pitch=checks.number("pitch", self.pitch, -math.pi / 2, math.pi / 2),
        )

    @functools.cached_property
    def _rays(self) -> tuple[Fan, NDArray[np.float32]]:
        """Also each pixel's depth for each metre along its ray."""
        pixel = 2 * elementary.tan(self.fov / 2) / self.width
        lefts, ups = np.meshgrid(*((np.arange(n) - (n - 1) / 2) * pixel for n in (self.width, self.height)))
        shares = 1 / np.sqrt(1 + square(lefts) + square(ups))
        directions = np.stack([shares, lefts * shares, -ups * shares], axis=-1)
        axes, reach = axes_of(from_angles(self.heading, self.pitch)), self.max_distance / shares.min()
        return new_fan(directions, Vec3(*self.at), axes, reach), shares.astype(np.float32)

    def render(self, subject: Subject) -> Image:
        """The pictures of each vehicle of a `World`, a `Batch` or `Worlds`, or of one `Vehicle`."""
        sensing, (fan, shares) = Sensing(subject), self._rays
        found = _cast(sensing, fan, shares.size, True)
        ranges, label, ids = (each.reshape(*sensing.shape, *shares.shape)[..., ::-1] for each in found)
        depth = ranges * shares
        is_seen = (depth < self.max_distance) & (label != 0)
        return Image(
            np.where(is_seen, depth, np.float32(self.max_distance)),
            label * is_seen,
            np.where(is_seen, ids, -1),
        )


@dataclass(frozen=True)
class Grid:
    """A bird's-eye view round every vehicle: `size` by `size` cells of `cell` m, with its heading up.

    `at` is the grid's middle, forward and left of the chassis centre. A cell shows the highest thing at its
    middle, and a wall or a body shows however thin it is. What is more than `clearance` m over the chassis
    centre, such as a bridge, is left out. It sees what a `Lidar` does.
    """

    size: int = 64
    cell: float = 0.5
    at: Sequence[float] = (0, 0)
    clearance: float = 2.5

    labels = staticmethod(labels)

    def __post_init__(self) -> None:
        settle_fields(
            self,
            size=checks.whole_number("size", self.size, 1, 1024),
            cell=checks.number("cell", self.cell, 1e-3, 1e3),
            at=checks.numbers("at", self.at, (2,), -_MOUNT_REACH, _MOUNT_REACH),
            clearance=checks.number("clearance", self.clearance, 0, 400),
        )

    def render(self, subject: Subject) -> TopView:
        """The grid of each vehicle of a `World`, a `Batch` or `Worlds`, or of one `Vehicle`."""
        sensing, params, stride = Sensing(subject), GridParams.table(1), self.size + -self.size % LANES
        params[0] = (*self.at, self.cell, self.clearance, self.size, stride)
        count = _count_of(sensing, square(self.size))
        results = GridResults(np.empty(count, np.float32), np.empty(count, np.uint16))

        def arguments() -> tuple[Any, ...]:
            heights, codes = np.empty((2, self.size * stride))
            return params, GridScratch(heights, codes, np.zeros(LANES * MOST_DEPTH, np.int64)), results

        sensing.run(_draw_grids, square(self.size), arguments)
        return TopView._make(each.reshape(*sensing.shape, self.size, self.size) for each in results)
