"""The terrain under a road that has heights.

Road, kerbs and land all take their height from one smooth field. So where a road meets itself, both parts
agree, however much the logger did not. Only a true bridge has a height of its own.
"""

import math
from collections.abc import Iterator

import numpy as np

from fishtail.compute import array_math
from fishtail.compute.elementary import square
from fishtail.compute.records import Floats, Ints
from fishtail.level.parts import Mesh
from fishtail.level.roads.centre_line import CentreLine

BRIDGE_CLEARANCE = 4.0  # m: decks closer than this meet as a level crossing

_STATIONS_AT_ONCE = 48
_SHALLOWEST_CROSSING = 0.3  # the sine of the angle; roads nearer to parallel are one road driven twice
_SETTLING_ROUNDS = 3
_REACH = 5.0  # road widths, past which a station's weight is nothing to speak of
_TILE_CELLS = 8
_MARGIN_TILES = 2
_MAX_TILES_FILLED = 600


def batches(line: CentreLine, reach: float) -> Iterator[tuple[Ints, Ints]]:
    """Runs of stations, each with every station that may be within `reach` of it."""
    x, y = np.ascontiguousarray(line.points[:, :2].T)
    for first in range(0, len(x), _STATIONS_AT_ONCE):
        rows = np.arange(first, min(first + _STATIONS_AT_ONCE, len(x)))
        near = (x > x[rows].min() - reach) & (x < x[rows].max() + reach)
        near &= (y > y[rows].min() - reach) & (y < y[rows].max() + reach)
        yield rows, np.flatnonzero(near)


class RoadHeightField:
    def __init__(self, line: CentreLine, scale: float) -> None:
        self._line, self._clearance = line, BRIDGE_CLEARANCE * scale
        self._slopes = array_math.tan(line.banking + 0 * line.left)
        self._spread = max(line.width, 1.0) * 1.25
        self._heights = line.points[:, 2]
        self.is_flat = bool(np.ptp(self._heights) < 1e-6 and not self._slopes.any())
        self.on_bridge = np.zeros(len(line.points), np.bool_)
        if not self.is_flat:
            self._find_bridges()
            for _ in range(_SETTLING_ROUNDS):
                self._blend_heights()

    def beside(self, places: Floats) -> Floats:
        """The heights of (stations, k, 2) places, each on its own station's deck."""
        heights = np.full(places.shape[:2], self._heights[0])
        if self.is_flat:
            return heights
        widest = np.abs(places - self._line.points[:, None, :2]).max()
        for rows, near in batches(self._line, widest + _REACH * self._spread):
            weights = self._weights(places[rows], near) * self.same_deck(rows, near)[:, None]
            heights[rows] = array_math.matmul(weights, self._heights[near]) / weights.sum(axis=-1)
        return heights

    def rise_at(self, offsets: Floats, stations: Ints, kerb: float) -> Floats:
        """What banking adds to the height at `offsets` to the left of `stations`. Past a kerb it is level."""
        left, right = self._line.left[stations] + kerb, self._line.right[stations] + kerb
        rise: Floats = np.clip(offsets, -right, left) * self._slopes[stations]
        return rise

    def same_deck(self, rows: Ints, others: Ints) -> np.ndarray:
        same: np.ndarray = self.on_bridge[rows, None] == self.on_bridge[others]
        same |= self._same_stretch(rows, others)
        return same

    def land(self, surface: str, under: Floats) -> "Land":
        """Ground round the road, which stays below all the points of `under`."""
        cell = self._spread / 2
        tiles = _tiles_round(self._line.points[:, :2], cell * _TILE_CELLS)
        square = np.indices((_TILE_CELLS + 1,) * 2).reshape(2, -1).T
        corners = tiles[:, None] * _TILE_CELLS + square
        grounded = np.flatnonzero(~self.on_bridge | self.on_bridge.all())[::2]
        x, y = self._line.points[grounded, :2].T
        heights, normals = np.empty(corners.shape[:2]), self._line.normals
        # A sum's order follows its array's layout, and NumPy's choice among mixed ones differs by system.
        for tile, places in enumerate(np.ascontiguousarray(corners) * cell):
            middle = places.mean(axis=0)
            distance = array_math.hypot(x - middle[0], y - middle[1])
            near = grounded[distance < 2 * distance.min() + 2 * _TILE_CELLS * cell]
            weights = self._weights(places, near)
            heights[tile] = array_math.matmul(weights, self._heights[near]) / weights.sum(axis=-1)
            if self._slopes[near].any():
                offsets = ((places[:, None] - self._line.points[near, :2]) * normals[near]).sum(axis=-1)
                heights[tile] += (weights * self.rise_at(offsets, near, 0.0)).sum(axis=-1) / weights.sum(
                    axis=-1
                )
        land = Land(corners, heights, cell, surface)
        land.sink_below(under)
        return land

    def _blend_heights(self) -> None:
        """Draw together the heights of stretches that meet, and leave the rest as it is."""
        pulls = np.empty(len(self._heights))
        for rows, near in batches(self._line, _REACH * self._spread):
            weights = self._weights(self._line.points[rows, :2], near) * self.same_deck(rows, near)
            together, alone = (
                array_math.matmul(some, self._heights[near]) / some.sum(axis=-1)
                for some in (weights, weights * self._same_stretch(rows, near))
            )
            pulls[rows] = together - alone
        self._heights = self._heights + pulls

    def _same_stretch(self, rows: Ints, others: Ints) -> np.ndarray:
        apart = np.abs(rows[:, None] - others)
        if self._line.closed:
            apart = np.minimum(apart, len(self._heights) - apart)
        near: np.ndarray = apart < self._stations(3 * self._spread)
        return near

    def _weights(self, places: Floats, stations: Ints) -> Floats:
        x, y = self._line.points[stations, :2].T
        squared = square(places[..., :1] - x) + square(places[..., 1:] - y)
        weights: Floats = np.square(np.square(1 / (1 + squared / square(self._spread))))
        return weights

    def _find_bridges(self) -> None:
        points, normals = self._line.points, self._line.normals
        for rows, near in batches(self._line, self._spread):
            gap = points[rows, None] - points[near]
            crossing = (
                np.abs(array_math.matmul(normals[rows], (normals[near, ::-1] * (1, -1)).T))
                > _SHALLOWEST_CROSSING
            )
            over = (array_math.hypot(gap[..., 0], gap[..., 1]) < self._spread / 4) & (
                gap[..., 2] > self._clearance
            )
            self.on_bridge[rows] = (crossing & over).any(axis=1)
        span = self._stations(3 * self._spread)
        stations = np.flatnonzero(self.on_bridge)[:, None] + np.arange(-span, span + 1)
        self.on_bridge.put(stations, True, mode="wrap" if self._line.closed else "clip")

    def _stations(self, metres: float) -> int:
        return round(metres / math.dist(*self._line.points[:2, :2]))


class Land:
    """Square tiles of a grid of heights."""

    def __init__(self, corners: Ints, heights: Floats, cell: float, surface: str) -> None:
        self._cell, self._surface = cell, surface
        self._keys, first, nodes = np.unique(_keys(corners).ravel(), return_index=True, return_inverse=True)
        self._places, self._heights = corners.reshape(-1, 2)[first] * cell, heights.ravel()[first]
        self._tiles = nodes.reshape(-1, _TILE_CELLS + 1, _TILE_CELLS + 1)

    def heights_at(self, places: Floats) -> Floats:
        nodes, shares = self._triangles_under(places)
        heights: Floats = (self._heights[nodes] * shares).sum(axis=-1)
        return heights

    def sink_below(self, points: Floats) -> None:
        excess = self.heights_at(points[:, :2]) - points[:, 2]
        drop = np.zeros(len(self._heights))
        np.maximum.at(drop, self._triangles_under(points[:, :2])[0], excess[:, None])
        self._heights -= drop

    def mesh(self) -> Mesh:
        grid = self._tiles
        a, b, c, d = grid[:, :-1, :-1], grid[:, 1:, :-1], grid[:, 1:, 1:], grid[:, :-1, 1:]
        triangles = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3).astype(np.int32)
        return Mesh(np.column_stack([self._places, self._heights]), triangles, self._surface)

    def _triangles_under(self, places: Floats) -> tuple[Ints, Floats]:
        """The three nodes round each place, and the share that each has in its height."""
        low = np.floor(places / self._cell).astype(np.int64)
        within = places / self._cell - low
        side = np.where(within[:, :1] > within[:, 1:], (1, 0), (0, 1))
        nodes = np.searchsorted(self._keys, _keys(np.stack([low, low + side, low + 1], axis=1)))
        most, least = within.max(axis=1), within.min(axis=1)
        return np.minimum(nodes, len(self._keys) - 1), np.column_stack([1 - most, most - least, least])


def _keys(nodes: Ints) -> Ints:
    return nodes[..., 0] * 2**32 + nodes[..., 1]


def _tiles_round(places: Floats, side: float) -> Ints:
    """All the tiles of a small area, and in a large one those near the road."""
    crossed = np.unique(np.floor(places / side).astype(np.int64), axis=0)
    low, high = crossed.min(axis=0) - _MARGIN_TILES, crossed.max(axis=0) + _MARGIN_TILES
    if np.prod(high - low + 1) <= _MAX_TILES_FILLED:
        filled: Ints = np.indices(tuple(high - low + 1)).reshape(2, -1).T + low
        return filled
    around = np.indices((2 * _MARGIN_TILES + 1,) * 2).reshape(2, -1).T - _MARGIN_TILES
    return np.unique((crossed[:, None] + around).reshape(-1, 2), axis=0)
