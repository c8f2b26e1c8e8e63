"""Sets cars down on the grid, and back on the road."""

import math
from collections.abc import Sequence

from fishtail.common.errors import InputError
from fishtail.compute import elementary
from fishtail.level.level import Level, Marker
from fishtail.level.roads.grid import marker_on, starting_grid
from fishtail.level.routes import Route
from fishtail.spec.scale import scale_of
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.vehicle import Vehicle

_GAP = 0.5  # m between two cars on the grid
_RECOVERY_GAP = 1.5


def length_of(spec: VehicleSpec) -> float:
    return spec.length + (spec.trailer.length if spec.trailer else 0.0)


def grid_for(level: Level, route: Route, specs: Sequence[VehicleSpec]) -> list[Marker]:
    """The level's spawns if they are this route's grid, without the places that a long vehicle covers."""
    scale = max(map(scale_of, specs))
    length, width = (
        max(map(length_of, specs)) + _GAP * scale,
        max(spec.width for spec in specs) + _GAP * scale,
    )
    is_own = len(level.spawns) > 1 and route is next(iter(level.routes.values()), None)
    places: list[Marker] = []
    for spawn in (
        level.spawns if is_own else (_on_ground(route, each) for each in starting_grid(route, scale))
    ):
        cos, sin = elementary.cos(spawn.heading), elementary.sin(spawn.heading)
        offsets = ((place.at[0] - spawn.at[0], place.at[1] - spawn.at[1]) for place in places)
        if all(abs(x * cos + y * sin) > length or abs(y * cos - x * sin) > width for x, y in offsets):
            places.append(spawn)
    if len(places) < len(specs):
        longest = max(specs, key=length_of).name
        raise InputError(f"the grid has room for {len(places)} of the {longest}, not {len(specs)}")
    return places[: len(specs)][:: 1 if route.closed else -1]


def free_place(
    route: Route, distance: float, car: Vehicle, others: Sequence[Vehicle]
) -> tuple[Marker, float]:
    """The middle of the road at `distance`, or the first free place behind that, and its distance."""
    gap = _RECOVERY_GAP * scale_of(car.spec)
    for step in range(3 * len(others) + 1):
        along = distance - step * (length_of(car.spec) + gap)
        left, right = route.widths(along)
        place = _on_ground(route, marker_on(route, along, float(left - right) / 2))
        if all(math.dist(place.at[:2], other.position[:2]) > length_of(other.spec) + gap for other in others):
            break
    return place, along if route.closed else max(along, 0.0)


def _on_ground(route: Route, place: Marker) -> Marker:
    """A route without heights may still lie over hills."""
    return place if route.points[:, 2].any() else Marker(place.at[:2], place.heading)
