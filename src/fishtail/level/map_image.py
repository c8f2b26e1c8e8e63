"""A level from above, as a PNG: shaded ground in its surfaces' colours, with routes, spawns and markers."""

import io
import math
import zlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fishtail.common.extras import require_extra
from fishtail.common.files import PathLike, write_bytes
from fishtail.compute.records import Floats
from fishtail.level.level import Level, Marker
from fishtail.level.parts import Solid
from fishtail.level.top_view import bounds, tops

MAP_PIXELS = 1000  # along the longer side

_SUPERSAMPLING = 2  # drawn this much larger, then reduced, for smooth edges
_SMALLEST_VIEW = 10.0  # m
_SUN = np.array([-0.5, 0.5, math.sqrt(0.5)])  # from the north-west, as on printed maps
_VOID, _INK, _PAPER = (24, 26, 32), (20, 20, 24), (255, 255, 255)
_ROUTE, _SPAWN, _MARKER, _PROP = (255, 214, 64), (64, 170, 255), (255, 255, 255), (255, 128, 32)
_COLOURS = {
    "tarmac": (92, 94, 100),
    "concrete": (180, 178, 170),
    "wet-tarmac": (58, 68, 88),
    "dirt": (140, 106, 72),
    "gravel": (164, 152, 132),
    "grass": (104, 148, 84),
    "sand": (220, 198, 140),
    "snow": (240, 244, 248),
    "ice": (176, 218, 236),
    "kerb": (214, 72, 60),
}
_MAX_LABELS = 40


def save_map(level: Level, path: PathLike) -> None:
    require_extra("formats", "PIL")
    sheet = _Map(level)
    sheet.draw_overlays()
    sheet.draw_scale()
    png = io.BytesIO()
    sheet.image.reduce(_SUPERSAMPLING).save(png, "PNG")
    write_bytes(path, png.getvalue())


class _Map:
    def __init__(self, level: Level) -> None:
        from PIL import Image, ImageDraw, ImageFont

        self._level = level
        box = bounds(level)
        shown = [marker.at[:2] for marker in (*level.spawns, *level.markers.values())]
        shown += [prop.at[:2] for prop in level.props]
        points = np.vstack([shown, *(route.points[:, :2] for route in level.routes.values())])
        points = points if box is None else np.vstack([points, box[:, :2]])
        longest = max(np.ptp(points, axis=0).max(), _SMALLEST_VIEW)
        span = np.maximum(np.ptp(points, axis=0), max(longest / 4, _SMALLEST_VIEW)) + 0.12 * longest
        size = np.round(span / span.max() * MAP_PIXELS).astype(int) * _SUPERSAMPLING
        self._pixel = float(span.max() / size.max())  # m
        self._corner = (points.min(axis=0) + points.max(axis=0) + size * (-self._pixel, self._pixel)) / 2
        sky = max(0.0 if box is None else box[1, 2], level.plane.height if level.plane else 0.0) + 1
        self.image = Image.fromarray(self._ground(size, sky))
        self._pen, self._font = ImageDraw.Draw(self.image), ImageFont.load_default(13 * _SUPERSAMPLING)

    def draw_overlays(self) -> None:
        level, pen = self._level, self._pen
        for part in level.parts:
            if isinstance(part, Solid) and not part.collides:
                pen.polygon(self._pixels(part.geometry()[0][:4]), outline=_PAPER, width=_SUPERSAMPLING)
        for route in level.routes.values():
            pen.line(self._pixels([*route.points, *route.points[: route.closed]]), _ROUTE, _SUPERSAMPLING)
        for prop in level.props:
            self._dot(prop.at, 2.5, _PROP)
        for spawn in reversed(level.spawns):
            self._arrow(spawn)
        for i, (name, marker) in enumerate(level.markers.items()):
            self._dot(marker.at, 3, _MARKER)
            if i < _MAX_LABELS:
                x, y = self._pixels([marker.at])[0]
                self._label((x + 6 * _SUPERSAMPLING, y - 3 * _SUPERSAMPLING), name)

    def draw_scale(self) -> None:
        width, height = self.image.size
        most = width * self._pixel / 5
        power = 10 ** math.floor(math.log10(most))
        metres = max(step * power for step in (1, 2, 5) if step * power <= most)
        left, low, length = 14 * _SUPERSAMPLING, height - 14 * _SUPERSAMPLING, metres / self._pixel
        self._pen.rectangle(
            (left, low - 4 * _SUPERSAMPLING, left + length, low), _PAPER, _INK, _SUPERSAMPLING
        )
        self._label((left, low - 7 * _SUPERSAMPLING), f"{metres:,g} m")
        self._label((left, 26 * _SUPERSAMPLING), self._level.name)

    def _ground(self, size: Any, sky: float) -> Any:
        x, y = (self._corner[i] + (np.arange(size[i]) + 0.5) * self._pixel * (1, -1)[i] for i in range(2))
        heights, normals, surfaces = tops(self._level, np.stack(np.meshgrid(x, y), axis=-1), sky)
        missing = np.isnan(heights)
        light: Floats = 0.35 + 0.65 * np.clip(normals @ _SUN, 0, 1) / _SUN[2]
        if not missing.all():
            # Higher is paler, which sets a roof apart from the street.
            low, high = np.nanmin(heights), np.nanmax(heights)
            light *= 1 + 0.6 * np.nan_to_num(heights - low) / max(high - low, 0.02 * size.max() * self._pixel)
        palette = np.array([_colour(surface.name) for surface in self._level.surfaces], np.float32)
        colours = np.clip(palette[surfaces] * light[..., None].astype(np.float32), 0, 255).astype(np.uint8)
        colours[missing] = _VOID
        return colours

    def _pixels(self, points: ArrayLike) -> list[tuple[float, float]]:
        return [(x, -y) for x, y in ((np.asarray(points)[:, :2] - self._corner) / self._pixel).tolist()]

    def _dot(self, at: tuple[float, ...], radius: float, colour: tuple[int, int, int]) -> None:
        (x, y), reach = self._pixels([at])[0], radius * _SUPERSAMPLING
        self._pen.ellipse((x - reach, y - reach, x + reach, y + reach), colour, _INK)

    def _arrow(self, spawn: Marker) -> None:
        size = max(2.0, 5 * _SUPERSAMPLING * self._pixel)
        outline = np.array([1, -1 + 0.6j, -1 - 0.6j]) * size * np.exp(1j * spawn.heading) + complex(
            *spawn.at[:2]
        )
        self._pen.polygon(self._pixels(np.column_stack([outline.real, outline.imag])), _SPAWN, _INK)

    def _label(self, at: tuple[float, float], text: str) -> None:
        line = " ".join(text.split())[:60]
        self._pen.text(at, line, _PAPER, self._font, "ls", stroke_width=_SUPERSAMPLING, stroke_fill=_INK)


def _colour(surface: str) -> tuple[int, ...]:
    """A user's own surface gets a muted colour from its name."""
    return _COLOURS.get(surface) or tuple(
        80 + byte // 2 for byte in zlib.crc32(surface.encode()).to_bytes(4)[:3]
    )
