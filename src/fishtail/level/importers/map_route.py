"""The route on an occupancy map. Places are complex numbers, in metres from the map's lower left corner."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fishtail.common.extras import require_extra
from fishtail.compute.complex_plane import as_complex, modulus
from fishtail.compute.records import Floats
from fishtail.level.roads.centre_line import CentreLine, smoothed
from fishtail.level.routes import Route

Mask = NDArray[np.bool_]

_LEAK = 0.25  # of the room at the start: a gap in a wall that is narrower than twice this is no way through
_SHORTEST_LOOP = 6.0  # widths; anything less is a pillar in a room
_WIDEST = 2.0  # times the usual room to one side


def loop_through(room: Floats, cell: float, start: complex) -> CentreLine | None:
    """The middle of the corridor that `start` is in, if that goes round an island. `room` has a border."""
    require_extra("formats", "contourpy")
    from contourpy import contour_generator
    from scipy import ndimage

    row, column = int(start.imag / cell) + 1, int(start.real / cell) + 1
    areas = ndimage.label(room > _LEAK * room[row, column])[0]
    window = tuple(
        slice(max(each.start - 1, 0), each.stop + 1)
        for each in ndimage.find_objects(areas)[areas[row, column] - 1]
    )
    others, count = ndimage.label(areas[window] != areas[row, column], np.ones((3, 3)))
    if count < 2:
        return None
    outside, sizes = others[0, 0], np.bincount(others.ravel())
    sizes[[0, outside]] = 0
    inner, outer = (ndimage.distance_transform_edt(others != each) for each in (sizes.argmax(), outside))
    loops: Any = contour_generator(z=inner - outer).lines(0.0)
    loop = max(loops, key=len)
    pixels: Any = np.rint(loop).astype(np.int64)
    half = inner[pixels[:, 1], pixels[:, 0]] * cell + _LEAK * room[row, column]
    points = np.add(loop, (window[1].start - 0.5, window[0].start - 0.5)) * cell
    places = as_complex(points)
    nearest = modulus(places - start).argmin()
    is_short = modulus(np.diff(places)).sum() < _SHORTEST_LOOP * 2 * np.median(half)
    if is_short or modulus(places[nearest] - start) > _WIDEST * half[nearest]:
        return None
    return smoothed(CentreLine(np.pad(points, ((0, 0), (0, 1))), half, half, closed=True))


def between_walls(line: CentreLine, is_wall: Mask, cell: float) -> Route:
    """With the widths that the walls leave, up to twice the line's own."""
    places, left = as_complex(line.points), as_complex(line.normals)
    steps = np.linspace(0, _WIDEST * line.width / 2, min(int(_WIDEST * line.width / cell) + 2, 400))
    walls, widths = np.pad(is_wall, 1), []
    for side in (left, -left):
        probes = (places[:, None] + side[:, None] * steps) / cell + (1 + 1j)
        rows, columns = (
            np.clip(axis, 0, size - 1).astype(np.int64)
            for axis, size in zip((probes.imag, probes.real), walls.shape, strict=True)
        )
        clear = steps[np.maximum(np.cumprod(~walls[rows, columns], axis=1).sum(axis=1) - 1, 0)]
        widths.append(np.minimum.reduce([np.roll(clear, shift) for shift in (-1, 0, 1)]))
    return Route(line.points[:, :2], *widths, closed=line.closed)
