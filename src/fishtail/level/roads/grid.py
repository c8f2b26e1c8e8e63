"""Places on a route: a marker, and the starting grid."""

import numpy as np

from fishtail.compute import elementary
from fishtail.level.level import Marker
from fishtail.level.routes import Route

GRID_PLACES = 24

_GRID_PITCH = 8.0  # m from one place to the next, in the other column
_NARROWEST_FOR_TWO = 6.0  # m


def starting_grid(route: Route, scale: float = 1.0) -> list[Marker]:
    """Staggered places: back from a circuit's start line, or on from the beginning of an open road."""
    two_columns = float(np.median(route.left + route.right)) >= _NARROWEST_FOR_TWO * min(2 * scale, 1)
    pitch = scale * (_GRID_PITCH if two_columns else 1.5 * _GRID_PITCH)
    pitch = max(min(pitch, route.length / (GRID_PLACES + 1)), pitch / 2)
    places = []
    for place in range(max(min(GRID_PLACES, int(route.length / pitch) - 1), 1)):
        distance = -(place + 1) * pitch if route.closed else place * pitch
        left, right = (float(width) for width in route.widths(distance))
        aside = min((left + right) / 4.4, 3.0) * (-1 if place % 2 else 1) * two_columns
        places.append(marker_on(route, distance, (left - right) / 2 + aside))
    return places


def marker_on(route: Route, distance: float, offset: float = 0.0) -> Marker:
    (x, y, z), heading = route.sample(distance), float(route.headings(distance))
    z += offset * elementary.tan(float(route.bankings(distance)))
    return Marker((x - offset * elementary.sin(heading), y + offset * elementary.cos(heading), z), heading)
