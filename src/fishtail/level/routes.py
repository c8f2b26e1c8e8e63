"""Routes: the line that a road or a corridor follows, with its width to either side."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fishtail.common import checks
from fishtail.common.errors import LevelError, unknown_name
from fishtail.compute import array_math
from fishtail.compute.records import Floats
from fishtail.level.nearest_point import locate_on_line

MAX_ROUTE_POINTS = 1_000_000
MAX_BANKING = 1.0  # rad

_SAME_POINT = 1e-6  # m


class Location(NamedTuple):
    distance: Floats  # along the route
    offset: Floats  # to the left of it


class Route:
    """A road's centre line through `points`, of shape (n, 2) or (n, 3) in metres.

    Points are joined by straight lines, so they should be close together in bends. `left` and `right` are the
    distances to the edges in metres: one number, or one for each point. A `closed` route joins its end to its
    start. A pilot keeps to the middle of a `lane`, and takes a racing line on any other route. By default an
    open route is a lane. `banking` is in radians, and positive where the left edge is the higher. Raises
    `LevelError` for a wrong shape or too few distinct points.
    """

    def __init__(
        self,
        points: ArrayLike,
        left: ArrayLike = 2.0,
        right: ArrayLike = 2.0,
        *,
        closed: bool = False,
        lane: bool | None = None,
        banking: ArrayLike = 0.0,
    ) -> None:
        line = checks.finite_array("a route's points", points)
        if line.ndim != 2 or line.shape[1] not in (2, 3) or not 0 < len(line) <= MAX_ROUTE_POINTS:
            raise LevelError(
                f"a route's points must have the shape (n, 2) or (n, 3), with n to {MAX_ROUTE_POINTS:,}"
            )
        line = np.column_stack([line, np.zeros((len(line), 3 - line.shape[1]))])
        widths = [_widths(name, value, len(line)) for name, value in (("left", left), ("right", right))]
        self.closed, self.lane = bool(closed), not closed if lane is None else bool(lane)
        moves = np.linalg.norm(line[:, :2] - np.roll(line[:, :2], -1, axis=0), axis=1) > _SAME_POINT
        moves[-1] |= not closed
        if moves.sum() < 2 + self.closed:
            raise LevelError(f"a route needs at least {2 + self.closed} different points")
        self.points, self.left, self.right = line[moves], widths[0][moves], widths[1][moves]
        self.banking = checked_banking(banking, len(line))[moves]
        self._line = np.array(self._looped(self.points), order="C")
        self._steps = np.diff(self._line, axis=0)
        lengths = np.linalg.norm(self._steps, axis=1)
        self._distances = np.concatenate([[0.0], np.cumsum(lengths)])
        self._longest_step = float(lengths.max())
        for array in (self.points, self.left, self.right, self.banking):
            array.flags.writeable = False

    def __repr__(self) -> str:
        return f"<Route of {self.length:.0f} m, {'closed' if self.closed else 'open'}>"

    @property
    def length(self) -> float:
        """The length in metres, with the closing segment of a closed route."""
        return float(self._distances[-1])

    def sample(self, distances: ArrayLike) -> Floats:
        """The points at `distances` metres along the route, with the shape (..., 3).

        Distances wrap round a closed route, and are clamped to the ends of an open one.
        """
        along = self._wrapped(distances)
        return np.stack(
            [array_math.interp(along, self._distances, column) for column in self._line.T], axis=-1
        )

    def headings(self, distances: ArrayLike) -> Floats:
        """The route's direction at `distances` metres along it, in radians anticlockwise from +x."""
        step = np.searchsorted(self._distances, self._wrapped(distances), side="right") - 1
        direction = self._steps[np.clip(step, 0, len(self._steps) - 1)]
        headings: Floats = array_math.arctan2(direction[..., 1], direction[..., 0])
        return headings

    def widths(self, distances: ArrayLike) -> tuple[Floats, Floats]:
        """The metres to the left edge and to the right edge, at `distances` metres along the route."""
        along = self._wrapped(distances)
        left, right = (
            array_math.interp(along, self._distances, self._looped(side)) for side in (self.left, self.right)
        )
        return left, right

    def bankings(self, distances: ArrayLike) -> Floats:
        """The banking at `distances` metres along the route, in radians."""
        angles: Floats = array_math.interp(
            self._wrapped(distances), self._distances, self._looped(self.banking)
        )
        return angles

    def reversed(self) -> "Route":
        """The same road, the other way. A closed one keeps its start."""
        order = np.roll(np.arange(len(self.points))[::-1], self.closed)
        return Route(
            self.points[order],
            self.right[order],
            self.left[order],
            closed=self.closed,
            lane=self.lane,
            banking=-self.banking[order],
        )

    def starting_at(self, distance: float) -> "Route":
        """A closed route with its start `distance` metres further on."""
        if not self.closed:
            raise LevelError("only a closed route's start can be moved")
        along = distance + np.unique([0.0, *(self._distances[:-1] - distance) % self.length])
        return Route(
            self.sample(along), *self.widths(along), closed=True, lane=self.lane, banking=self.bankings(along)
        )

    def locate(self, points: ArrayLike) -> Location:
        """Project `points`, of shape (..., 2) or (..., 3), onto the route.

        Returns `(distance, offset)` in metres: along the route, and to the left of it. Give a z to choose
        between the two decks of a crossing.
        """
        places = checks.finite_array("points", points)
        if places.shape[-1:] not in ((2,), (3,)):
            raise LevelError(f"points must have 2 or 3 coordinates each, got the shape {places.shape}")
        flat = np.array(places.reshape(-1, places.shape[-1]), order="C")  # Each layout would compile anew.
        found = np.empty((2, len(flat)))
        locate_on_line(self._line, self._distances, self._longest_step, flat, found)
        return Location(*found.reshape(2, *places.shape[:-1]))

    def _wrapped(self, distances: ArrayLike) -> Floats:
        along = checks.finite_array("distances", distances, 1e12)
        return along % self.length if self.closed else along

    def _looped(self, values: Floats) -> Floats:
        return np.concatenate([values, values[:1]]) if self.closed else values


class Routes(Mapping[str, Route]):
    """A level's routes by name. A number picks one by its place, so `routes[0]` is the main one."""

    def __init__(self, routes: Mapping[str, Route]) -> None:
        self._routes = dict(routes)

    def __getitem__(self, key: str | int) -> Route:
        names = list(self._routes)
        name = names[key] if isinstance(key, int) and -len(names) <= key < len(names) else key
        if name not in self._routes:
            raise _UnknownRouteError(
                unknown_name("route", key, names) if names else "this level has no route"
            )
        return self._routes[str(name)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._routes)

    def __len__(self) -> int:
        return len(self._routes)

    def __repr__(self) -> str:
        return repr(self._routes)


class _UnknownRouteError(LevelError, KeyError):
    __str__ = Exception.__str__


def route_fields(route: Route) -> dict[str, Any]:
    """The arguments that would make `route` again."""
    names = ("points", "left", "right", "closed", "lane", *["banking"] * bool(route.banking.any()))
    return {name: getattr(route, name) for name in names}


def checked_banking(value: ArrayLike, count: int) -> Floats:
    angles = checks.finite_array("banking", value)
    if angles.shape not in ((), (count,)):
        raise LevelError(f"banking must be one angle, or one for each of the {count} points")
    if (steepest := np.abs(angles).max(initial=0)) > MAX_BANKING:
        raise LevelError(
            f"banking is in radians, up to {MAX_BANKING:g} (57 degrees) either way, got {steepest:g}"
        )
    return np.broadcast_to(angles, (count,))


def _widths(name: str, value: ArrayLike, count: int) -> Floats:
    widths = checks.finite_array(name, value, 1e4)
    if widths.shape not in ((), (count,)) or (widths < 0).any():
        raise LevelError(
            f"a route's {name} must be a width of 0 or more, or one for each of its {count} points"
        )
    return np.broadcast_to(widths, (count,))
